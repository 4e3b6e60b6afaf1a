// The functions and variables that PTX defines, and which of them each one mentions.
#pragma once

#include "base/map.h"

typedef struct PtxSymbol {
    const char *name;
    const char *text, *end; // of its definition, from just after the name
    bool is_kernel, is_constant;
    const struct PtxSymbol *reached_from; // the latest kernel that ptx_constants_of found it from
} PtxSymbol;

typedef LIST(PtxSymbol *) PtxSymbols;

typedef struct Ptx {
    PtxSymbols symbols; // in the order of their definitions
    Map by_name;
} Ptx;

// Takes 1 from the minor version that the text declares, unless that is 0.
bool ptx_lower_version(char *text);
Ptx ptx_read(Arena *arena, const char *text);
// The variables in constant memory that a kernel, or a function that it may call, mentions.
PtxSymbols ptx_constants_of(Arena *arena, const Ptx *ptx, PtxSymbol *kernel);
