// Reads cases, each a kernel and the lines expected of some text that is made from it, and compares
// the two. docs/extending.md has the rules.
#pragma once

#include "base/text.h"

typedef LIST(char *) Lines;

typedef struct Case {
    const char *title; // with its file and line
    const char *pass;  // or a part of one
    const char *after; // the pass whose output is compared; NULL for that one
    Lines settings;
    Text kernel;
    Lines expectations;
} Case;

typedef LIST(Case) CaseList;

// From every file in the folder.
CaseList read_cases(Arena *arena, const char *folder);
bool starts_with(const char *text, const char *start);
Lines split_words(Arena *arena, const char *text);
Lines split_lines(Arena *arena, const char *text);
// The first expectation that the text does not meet, or NULL.
const char *unmet_expectation(Arena *arena, const char *text, Lines expectations);
