// The kernel of a one-line map, whose arguments declare its parameters.
#pragma once

#include "core/kernel/bind.h"

shoal_status kernel_for_map(const char *body, ArgList args, const shoal_kernel_options *options,
                            shoal_kernel **kernel);
