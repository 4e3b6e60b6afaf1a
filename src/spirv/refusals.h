// What Shoal cannot run of SPIR-V, under the names that a kernel's author knows.
#pragma once

#include "spirv/module.h"

_Noreturn void refuse_feature(Arena *arena, const char *what);

typedef struct Declared {
    LIST(uint32_t) capabilities;
    LIST(const char *) extensions;
} Declared;

// This needs only a module's first words, so it can come before a validator that is too old to know
// them.
Declared read_declared(Arena *arena, const uint32_t *words, size_t count);
void refuse_declared(Arena *arena, Declared declared);
// For something that Shoal does not know, such as "an instruction".
_Noreturn void refuse_from_extension(const Module *module, const char *what);

// For an opcode that the module's reader does not know.
_Noreturn void refuse_instruction(const Module *module, SpvOp op);

// What an extension of GLSL or SPIR-V adds, where Shoal cannot run that; or NULL.
const char *refused_extension(const char *name);
bool is_for_one_vendor(const char *name);
