// Compiles WGSL inside the library, and holds the result to Vulkan 1.1's strictest rules.
#pragma once

#include "lang/wgsl/wgsl.h"

typedef struct Compiled {
    shoal_status status; // with a message in shoal_error()
    Module *module;
    Bytes words;
} Compiled;

// `pipeline` may be NULL. All memory is the arena's.
Compiled compile_wgsl(Arena *arena, const char *name, Bytes text, const WgslPipeline *pipeline);
// What SPIRV-Tools finds wrong with the words, or NULL.
const char *spirv_problem(Arena *arena, Bytes words);
