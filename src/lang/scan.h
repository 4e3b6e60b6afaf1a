// Just enough of the tokens of GLSL, OpenCL C and CUDA C++ to find directives, declarations and
// calls in text that is not preprocessed. The text's lines end with \n alone.
#pragma once

#include "base/arena.h"

typedef struct Token {
    const char *start;
    size_t size;    // 0 at the end of the text
    bool word;      // an identifier or a keyword
    bool directive; // in a preprocessor line
    bool leads;     // the first on its line
    bool plain;     // see first_plain_token
} Token;

Token first_token(const char *text);
// For text that may be WGSL, in which a quote or a backslash means nothing.
Token first_plain_token(const char *text);
// Operators that touch come as one token, and so does a literal in quotes.
Token next_token(Token token);
bool token_is(Token token, const char *text);
char *token_string(Arena *arena, Token token);

// Whether it is the # of that directive.
bool token_starts_directive(Token token, const char *name);
// The first token that is not in the same directive.
Token token_after_directive(Token token);
// The newline, or the NUL, that ends the token's directive.
const char *directive_end(Token token);
// The next token, where a whole directive counts as one.
Token skip_token(Token token);

// 1 for an opening bracket of any kind, -1 for a closing one, else 0.
int token_nesting(Token token);
// The token that closes that bracket; or the end.
Token token_closing(Token open);
