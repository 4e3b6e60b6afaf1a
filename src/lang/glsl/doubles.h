// GLSL has no sin, exp or pow of a double. A kernel that calls one is given it.
#pragma once

#include "base/text.h"
#include "spirv/module.h"

// `wanted` has a bit for each function. This adds those that glslang's log says are missing, and
// returns whether any is new. So a kernel that defines its own keeps them.
bool find_missing_doubles(Arena *arena, const char *log, uint32_t *wanted);
// Their definitions, which compute in f32, since glslang takes nothing else.
const char *define_doubles(Arena *arena, uint32_t wanted);
// Makes those definitions compute in f64.
void widen_doubles(Module *module);
