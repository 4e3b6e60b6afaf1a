#include "lang/scan.h"

#include <string.h>

static bool is_one_of(char character, const char *set) {
    return character && strchr(set, character);
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

static bool is_in_word(char character) {
    return is_digit(character) || character == '_' || character & 0x80 ||
           ((character | 0x20) >= 'a' && (character | 0x20) <= 'z');
}

static bool starts_comment(const char *at) {
    return at[0] == '/' && (at[1] == '/' || at[1] == '*');
}

// Skips spaces and comments, up to the end of the line. A backslash joins the next line to it.
static const char *skip_blanks(const char *at, bool plain) {
    for (;;) {
        if (at[0] == '/' && at[1] == '/') {
            while (*at && (*at != '\n' || (at[-1] == '\\' && !plain)))
                at++;
        } else if (starts_comment(at)) {
            const char *end = strstr(at + 2, "*/");
            at = end ? end + 2 : at + strlen(at);
        } else if (at[0] == '\\' && at[1] == '\n') {
            at += 2;
        } else if (is_one_of(*at, " \t\f\v")) {
            at++;
        } else {
            return at;
        }
    }
}

// An open quote ends with its line, since code under #if 0 may be prose.
static size_t measure_literal(const char *at) {
    size_t size = 1;
    while (at[size] && at[size] != *at && at[size] != '\n')
        size += 1 + (at[size] == '\\' && at[size + 1]);
    return size + (at[size] == *at);
}

// A number may have a sign in its exponent, and in C++ an apostrophe between its digits.
static size_t measure_number(const char *at) {
    size_t size = 1;
    while (is_in_word(at[size]) || at[size] == '.' ||
           (at[size] == '\'' && is_in_word(at[size + 1])) ||
           (is_one_of(at[size], "+-") && is_one_of(at[size - 1], "eE")))
        size++;
    return size;
}

static size_t measure(const char *at, bool plain) {
    static const char operators[] = "+-*/%<>=!&|^";
    if (is_digit(at[0]) || (at[0] == '.' && is_digit(at[1])))
        return measure_number(at);
    if (!plain && is_one_of(*at, "\"'"))
        return measure_literal(at);
    size_t size = *at != 0;
    if (is_in_word(*at)) {
        while (is_in_word(at[size]))
            size++;
    } else if (is_one_of(*at, operators)) {
        while (is_one_of(at[size], operators) && !starts_comment(at + size))
            size++;
    }
    return size;
}

static Token scan(const char *at, bool leads, bool directive, bool plain) {
    for (at = skip_blanks(at, plain); *at == '\n'; at = skip_blanks(at + 1, plain))
        leads = true;
    return (Token){.start = at,
                   .size = measure(at, plain),
                   .word = is_in_word(*at) && !is_digit(*at),
                   .directive = leads ? *at == '#' : directive && *at,
                   .leads = leads,
                   .plain = plain};
}

Token first_token(const char *text) {
    return scan(text, true, false, false);
}

Token first_plain_token(const char *text) {
    return scan(text, true, false, true);
}

Token next_token(Token token) {
    return scan(token.start + token.size, false, token.directive, token.plain);
}

char *token_string(Arena *arena, Token token) {
    return arena_copy(arena, token.start, token.size);
}

bool token_is(Token token, const char *text) {
    return *token.start == *text && !strncmp(token.start, text, token.size) && !text[token.size];
}

bool token_starts_directive(Token token, const char *name) {
    if (!token.directive || !token.leads)
        return false;
    token = next_token(token);
    return !token.leads && token_is(token, name);
}

Token token_after_directive(Token token) {
    return first_token(directive_end(token));
}

const char *directive_end(Token token) {
    for (Token next = next_token(token); next.size && !next.leads; next = next_token(next))
        token = next;
    return skip_blanks(token.start + token.size, token.plain);
}

Token skip_token(Token token) {
    return token.directive ? token_after_directive(token) : next_token(token);
}

int token_nesting(Token token) {
    return token.directive ? 0 : is_one_of(*token.start, "([{") - is_one_of(*token.start, ")]}");
}

Token token_closing(Token open) {
    Token token = open;
    for (ptrdiff_t depth = token_nesting(open); depth > 0 && token.size;
         depth += token_nesting(token))
        token = next_token(token);
    return token;
}
