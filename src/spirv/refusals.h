// What Shoal cannot run of SPIR-V, under the names that a kernel's author knows.
#pragma once

#include "spirv/module.h"

_Noreturn void refuse_feature(Arena *arena, const char *what);

// Refuses a module for the capabilities and extensions that it declares. This needs only its first
// words, so it can come before a validator that is too old to know them.
void refuse_declared(Arena *arena, const uint32_t *words, size_t count);

// For an opcode that the module's reader does not know.
_Noreturn void refuse_instruction(const Module *module, SpvOp op);

// What an extension of GLSL or SPIR-V adds, where Shoal cannot run that; or NULL.
const char *refused_extension(const char *name);
