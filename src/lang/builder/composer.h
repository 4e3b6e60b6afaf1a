// What compose.c and shapes.c share as they write a kernel.
#pragma once

#include "lang/builder/compose.h"
#include "lang/builder/uses.h"

// A parameter as the user declared it.
typedef struct NamedParam {
    const char *name;
    bool is_array;
    ArrayUses uses;
} NamedParam;

typedef struct Composer {
    Arena *arena;
    const char *name;
    bool glsl;
    Composed *composed;
    Text text;
    size_t counted; // the lines of `text` are known up to here
    uint32_t lines;
    LIST(NamedParam) params;
} Composer;

// Copies a stretch of a part, so that errors in it can be traced back.
void add_excerpt(Composer *composer, const Source *part, size_t start, size_t end);
// NULL if there is none. The name is `size` bytes long.
NamedParam *find_param(const Composer *composer, const char *name, size_t size);

// shapes.c
// Declares the shape of each array for which the helpers or the body need one.
void add_shapes(Composer *composer, const Source *helpers, const Source *body);
// Copies a part, with `a[y, x]` and `shape(a)` rewritten.
void add_code(Composer *composer, const Source *part);
