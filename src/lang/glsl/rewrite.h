// Changes a text into GLSL that glslang compiles to SPIR-V, keeping its lines.
#pragma once

#include "base/map.h"
#include "lang/source.h"

// Put before a name that means something else in the version that is really compiled.
#define RENAMED "shoal_renamed_"

typedef struct Dialect {
    uint32_t version; // as written
    bool es, vertex, vulkan;
    bool extended;     // it has an #extension
    bool old_sampling; // it calls a function such as texture2D
    Map structs;       // the names of struct types, once they are known
} Dialect;

// Reads the #version, and guesses whether the text is meant for Vulkan.
Dialect find_dialect(Arena *arena, const Source *source, bool vertex);

// The version of desktop GLSL that glslang is told, unless the text is for OpenGL ES 3.1 or later.
uint32_t compiled_version(const Dialect *dialect);

// What glslang is given ahead of the text: a #version that it takes, and extensions.
const char *dialect_heading(Arena *arena, const Dialect *dialect);
// A #define for each macro that the kernel was given.
const char *given_macros(Arena *arena, const Source *source, const Dialect *dialect);

typedef struct Rewritten {
    const char *text;
    LIST(size_t) lines; // for each line, the offset in the source of its first token
    bool once;          // it has #pragma once
    bool spread;
} Rewritten;

// With `spread`, each token has a line of its own, so that a line number from glslang is exact.
Rewritten rewrite_text(Arena *arena, const Source *source, const Dialect *dialect, bool spread);
