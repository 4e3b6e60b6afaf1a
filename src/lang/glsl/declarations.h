// What a preprocessed text says of its global names, and glslang's SPIR-V does not.
#pragma once

#include "base/map.h"

typedef struct Declaration {
    uint32_t order; // from 1
    bool has_binding, is_input;
} Declaration;

typedef struct Declarations {
    Map names; // to a Declaration; a block is there by its name and by its instance's
    Map structs;
    bool has_local_size;
} Declarations;

Declarations find_declarations(Arena *arena, const char *preprocessed);
// The name of a specialization constant whose default depends on another, or NULL.
const char *find_derived_constant(Arena *arena, const char *preprocessed);
