// Defines and expands the macros of GLSL, with a bound on the work.
#pragma once

#include "lang/glsl/tokens.h"

// The most tokens that a kernel may have, once its macros are expanded.
enum { MAX_TOKENS = 2000000 };

typedef struct Macros {
    Arena *arena;
    const GlslFiles *files; // for errors
    // The value that glslang gives a name such as GL_EXT_debug_printf, or NULL if it gives none.
    const char *(*predefined)(void *state, const char *name);
    void *state;
    Map defined;
    uint64_t work;  // the tokens that macros have given so far, by weight
    uint32_t depth; // of calls in the arguments of calls
} Macros;

// The tokens are those after "#define", of which there is at least one.
void define_macro(Macros *macros, const GlslToken *tokens, uint32_t count);
void undefine_macro(Macros *macros, GlslToken name);
bool is_macro(Macros *macros, GlslToken name);
// Adds the expansion to `out`. In the condition of an #if, `defined` is an operator.
void expand_macros(Macros *macros, const GlslToken *tokens, uint32_t count, bool condition,
                   GlslTokens *out);
