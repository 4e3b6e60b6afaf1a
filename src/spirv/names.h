// The names of SPIR-V's enumerators, for people to read. opcodes.h has those of the opcodes.
#pragma once

#include "spirv/module.h"

typedef enum Enumeration { STORAGE_CLASSES, DECORATIONS, BUILT_INS, GLSL_FUNCTIONS } Enumeration;

// An enumerator that kernels rarely have is given as its number.
const char *spirv_name(Arena *arena, Enumeration enumeration, uint32_t value);
