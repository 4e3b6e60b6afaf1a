// Shoal's own functions of f32 and f64, for devices whose drivers' are not accurate enough. They
// are written in WGSL, in src/lang/math, which also defines this interface.
#pragma once

#include "spirv/lower.h"

// The function `real_NAME`, for floats of 32 or 64 bits, in a module of its own. It may call
// others.
Inst *math_library_compile(Arena *arena, const char *name, uint32_t bits,
                           const Arithmetic *arithmetic, Module **module);
