// glslang works out constant expressions in f64 whatever their type, and its conversions to
// integers do not saturate, so `mod(1.0, 0.1)` would differ from the same thing in variables.
// This leaves it no arithmetic on floats. Scalars and vectors are worked out here. Anything else is
// hidden behind a comma, which makes it no constant, and is left to the device.
//
//     const float rest = mod(1.0, 0.1);           const float rest = float(0.09999998658895493);
//     const vec2 turned = TURN * vec2(1, 0);  =>  vec2 turned = (0, TURN) * vec2(1, 0);
#pragma once

#include "lang/glsl/tokens.h"

// The text for glslang.
const char *settle_constants(Arena *arena, const GlslFiles *files, GlslTokens tokens);
