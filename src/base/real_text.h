// Floating-point numbers as text, with a point whatever the locale.
#pragma once

#include "base/arena.h"

// The fewest digits that read back as `value`, which is a float of 16, 32 or 64 `bits`. A finite
// number always has a point, as in "2.0" and "1.0e+20".
const char *exact_real_text(Arena *arena, double value, uint32_t bits);
// A number that printf wrote, with "." in place of the locale's decimal point.
const char *with_plain_point(Arena *arena, const char *number);
// The reverse, for strtod.
const char *with_local_point(Arena *arena, const char *number);
