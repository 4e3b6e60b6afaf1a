// For `shoal map`, the data comes first, and decides the kernel's parameters.
#pragma once

#include "binding.h"

// Loads the bindings' data, fills `args`, and gives each binding its parameter of the new kernel.
shoal_kernel *map_load(const Options *options, Binding *bindings, size_t count, shoal_arg *args);
