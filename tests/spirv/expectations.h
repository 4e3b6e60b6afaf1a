// Compares printed text with the lines that a test expects of it. docs/extending.md has the rules.
#pragma once

#include "base/arena.h"

typedef LIST(char *) Lines;

Lines split_lines(Arena *arena, const char *text);
// The first expectation that the text does not meet, or NULL.
const char *unmet_expectation(Arena *arena, const char *text, Lines expectations);
