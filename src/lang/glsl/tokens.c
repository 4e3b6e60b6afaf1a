#include "lang/glsl/tokens.h"

#include <string.h>

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_in_word(char character) {
    return is_digit(character) || character == '_' ||
           ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
}

static bool starts_comment(const char *at) {
    return at[0] == '/' && (at[1] == '/' || at[1] == '*');
}

static const char *skip_blanks(const char *at, bool *new_line) {
    for (;;) {
        if (at[0] == '/' && at[1] == '/') {
            at += strcspn(at, "\n");
        } else if (starts_comment(at)) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (at[0] == '\\' && at[1] == '\n') {
            at += 2;
        } else if (is_one_of(*at, " \t\n\f\v")) {
            *new_line |= *at++ == '\n';
        } else {
            return at;
        }
    }
}

static size_t measure(const char *at) {
    static const char operators[] = "+-*/%<>=!&|^";
    size_t size = *at != 0;
    if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1]))) {
        while (is_in_word(at[size]) || at[size] == '.' ||
               (is_one_of(at[size], "+-") && is_one_of(at[size - 1], "eE")))
            size++;
    } else if (is_in_word(*at)) {
        while (is_in_word(at[size]))
            size++;
    } else if (is_one_of(*at, operators)) {
        while (is_one_of(at[size], operators) && !starts_comment(at + size))
            size++;
    } else if (*at == '"') {
        size += strcspn(at + 1, "\"\n");
        size += at[size] == '"';
    }
    return size;
}

static Token scan(const char *at, bool leads, bool directive) {
    at = skip_blanks(at, &leads);
    return (Token){at, measure(at), is_in_word(*at) && !is_digit(*at),
                   leads ? *at == '#' : directive && *at, leads};
}

Token first_token(const char *text) {
    return scan(text, true, false);
}

Token next_token(Token token) {
    return scan(token.start + token.size, false, token.directive);
}

bool token_is(Token token, const char *text) {
    return *token.start == *text && !strncmp(token.start, text, token.size) && !text[token.size];
}

bool token_starts_directive(Token token, const char *name) {
    return token.directive && token.leads && token_is(next_token(token), name);
}

Token token_after_directive(Token token) {
    do
        token = next_token(token);
    while (token.directive && !token.leads);
    return token;
}

int token_nesting(Token token) {
    return token.directive ? 0 : is_one_of(*token.start, "([{") - is_one_of(*token.start, ")]}");
}
