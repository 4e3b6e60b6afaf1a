// Kernels made from parts.
#pragma once

#include "core/kernel/bind.h"
#include "lang/builder/compose.h"

// As kernel_compile, but messages and lines point into the user's parts of the text.
void kernel_compile_composed(Arena *scratch, shoal_kernel *kernel,
                             const shoal_kernel_options *options, Composed *composed);
shoal_status kernel_from_parts(shoal_kernel_parts parts, const shoal_kernel_options *options,
                               shoal_kernel **kernel);
// The KernelMaker whose input is a shoal_kernel_parts that names its language.
void kernel_make_from_parts(Arena *scratch, shoal_kernel *kernel,
                            const shoal_kernel_options *options, const void *input);
