// glslang spoils the bytes that follow one outside ASCII, as it writes a string to SPIR-V. So such
// bytes go through it as a mark and two hex digits, in the formats of prints.
#pragma once

#include "base/arena.h"

const char *hide_non_ascii(Arena *arena, const char *text);
// The same for a string literal, in which an escape may stand for such a byte.
const char *hide_non_ascii_in_literal(Arena *arena, const char *literal);

// Works in place.
void restore_non_ascii(char *text);
