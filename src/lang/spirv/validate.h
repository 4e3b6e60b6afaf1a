// The gate for SPIR-V that Shoal did not write.
#pragma once

#include "base/arena.h"

// Fails with SHOAL_ERROR_COMPILE, naming `name` and the fault.
void spirv_validate(Arena *arena, const char *name, Bytes words);
