// GLSL compute and vertex shaders in, a module out.
#pragma once

#include "lang/source.h"
#include "spirv/module.h"

// Takes Vulkan's dialect and OpenGL's. What is written from the module reflects as the module
// does, names and defaults included, so the words are all that a cache needs to keep.
Module *glsl_compile(Arena *arena, Source *source, bool vertex);

// Names the compiler and its version, for cache keys, without starting it.
const char *glsl_compiler(void);
