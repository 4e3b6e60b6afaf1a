// Kernels made from parts, and from the arguments of a one-line map.
#pragma once

#include "core/kernel/bind.h"

shoal_status kernel_from_parts(shoal_kernel_parts parts, const shoal_kernel_options *options,
                               shoal_kernel **kernel);
// The arguments declare the kernel's parameters.
shoal_status kernel_for_map(const char *body, ArgList args, const shoal_kernel_options *options,
                            shoal_kernel **kernel);
