#include "lang/glsl/declarations.h"

#include "lang/glsl/tokens.h"

#include <string.h>

enum { MAX_NESTING = 256, MAX_CHAIN = 2000 };

// glslang recurses once for each operator in a chain such as a + b + c.
static void check_depth(Arena *arena, const char *name, const char *text) {
    uint32_t outside[MAX_NESTING] = {0}, depth = 0, chain = 0;
    for (Token token = first_token(text); token.size; token = next_token(token)) {
        int nesting = token_nesting(token);
        if (nesting > 0 && depth + 1 < MAX_NESTING)
            outside[++depth] = ++chain;
        else if (nesting > 0 || chain > MAX_CHAIN)
            arena_fail(arena, SHOAL_ERROR_LIMIT,
                       "%s has brackets more than %d deep, or an expression of more than %d "
                       "operators; split it into several statements",
                       name, MAX_NESTING - 1, MAX_CHAIN);
        else if (nesting < 0 && depth)
            chain = outside[depth--] - !token_is(token, "]");
        else if (strchr(";,", *token.start))
            chain = outside[depth];
        else
            chain += strchr("+-*/%<>=!&|^?", *token.start) != NULL;
    }
}

static void add_name(Arena *arena, Map *names, Token token, const Declaration *declaration) {
    void **slot = map_slot(arena, names, token.start, token.size);
    if (!*slot) {
        Declaration *copy = arena_copy(arena, declaration, sizeof *declaration);
        copy->order = names->count;
        *slot = copy;
    }
}

Declarations find_declarations(Arena *arena, const char *name, const char *preprocessed) {
    check_depth(arena, name, preprocessed);
    Declarations found = {0};
    Declaration declaration = {0};
    int depth = 0;
    Token previous = {""};
    for (Token token = first_token(preprocessed); token.size; token = next_token(token)) {
        if (token.directive)
            continue;
        depth += token_nesting(token);
        bool starts_body = token_is(previous, ")") && token_is(token, "{");
        if (starts_body || (!depth && token_is(token, ";")))
            declaration = (Declaration){0};
        // A member of a block could have this name too, but not between these.
        if (depth == 1 && token_is(token, "binding") && strchr("(,", *previous.start) &&
            token_is(next_token(token), "="))
            declaration.has_binding = true;
        if (!depth && token.word) {
            declaration.is_input |= token_is(token, "in");
            add_name(arena, &found.names, token, &declaration);
            if (token_is(previous, "struct"))
                add_name(arena, &found.structs, token, &declaration);
        }
        if (starts_body && depth == 1) {
            while (depth && token.size) {
                token = next_token(token);
                depth += token_nesting(token);
            }
        }
        previous = token;
    }
    return found;
}
