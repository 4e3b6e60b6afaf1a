// Shoal's own functions of f32 and f64, for devices whose drivers' are not accurate enough. They
// are written in WGSL, in src/lang/math, which also defines the first function here.
#pragma once

#include "spirv/lower.h"

// The function `real_NAME`, for floats of 32 or 64 bits, in a module of its own. It may call
// others.
Inst *math_library_compile(Arena *arena, const char *name, uint32_t bits,
                           const Arithmetic *arithmetic, Module **module);

// SPIR-V has no exponentials or trigonometry of f64, though Shoal's own modules do. This makes them
// calls of the library, for a module that is to leave Shoal. It returns whether there were any.
bool link_wide_functions(Module *module);
