// A whole WGSL or GLSL kernel, written round the user's parts.
#pragma once

#include "lang/source.h"
#include "spirv/module.h"

// A stretch of one of the user's parts. It starts a line of the whole text.
typedef struct Excerpt {
    const Source *part;
    size_t start, end;              // in the part
    uint32_t line, column;          // of `start`
    uint32_t first_line, last_line; // in the whole text
} Excerpt;

typedef struct Composed {
    const char *name; // that the whole text is compiled under
    Bytes text;
    LIST(Excerpt) excerpts;
} Composed;

// `parts` names its language. `name` may be NULL.
Composed *compose_kernel(Arena *arena, const shoal_kernel_parts *parts, const char *name);

// These two turn places in the whole text into places in the parts.
const char *relocate_message(Arena *arena, const Composed *composed, const char *message);
void relocate_module(Module *module, const Composed *composed);

// The parameter that holds an array's shape has the array's name after this.
#define SHAPE_PREFIX "shape_of_"
// The type of that parameter.
const char *shape_type(Arena *arena, uint32_t rank, bool glsl);

// The length of the identifier that `text` starts with, or 0.
size_t identifier_length(const char *text);
