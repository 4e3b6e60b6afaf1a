// GLSL's preprocessor. glslang has one, but it cannot be stopped, and forty lines of macros that
// each repeat the last would keep it busy until memory ran out.
#pragma once

#include "lang/glsl/macros.h"

typedef struct Preprocessor {
    Source *source; // gains the dependencies
    const Dialect *dialect;
    bool spread; // as for rewrite_text
    GlslFiles files;
    Macros macros; // the caller sets `predefined` and `state`
} Preprocessor;

// The tokens of the kernel and of what it includes. #extension and #pragma lines are left for
// glslang.
GlslTokens preprocess(Arena *arena, Preprocessor *preprocessor);
