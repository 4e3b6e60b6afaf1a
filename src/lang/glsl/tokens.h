// Just enough of GLSL's grammar to adjust a text and to list its declarations.
#pragma once

#include "base/base.h"

typedef struct Token {
    const char *start;
    size_t size;    // 0 at the end of the text
    bool word;      // an identifier or a keyword
    bool directive; // in a preprocessor line
    bool leads;     // the first on its line
} Token;

Token first_token(const char *text);
// Operators that touch come as one token.
Token next_token(Token token);
bool token_is(Token token, const char *text);
// Whether it is the # of that directive.
bool token_starts_directive(Token token, const char *name);
// The first token that is not in the same directive.
Token token_after_directive(Token token);
// 1 for an opening bracket of any kind, -1 for a closing one, else 0.
int token_nesting(Token token);
