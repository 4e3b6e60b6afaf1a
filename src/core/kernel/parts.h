// Kernels made from parts, and from the arguments of a one-line map.
#pragma once

#include "core/kernel/bind.h"
#include "lang/builder/compose.h"

// As kernel_compile, but messages and lines point into the user's parts of the text.
void kernel_compile_composed(Arena *scratch, shoal_kernel *kernel,
                             const shoal_kernel_options *options, Composed *composed);
shoal_status kernel_from_parts(shoal_kernel_parts parts, const shoal_kernel_options *options,
                               shoal_kernel **kernel);
// The arguments declare the kernel's parameters.
shoal_status kernel_for_map(const char *body, ArgList args, const shoal_kernel_options *options,
                            shoal_kernel **kernel);
