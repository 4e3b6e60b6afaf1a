#include "lang/glsl/declarations.h"

#include "lang/scan.h"

static void add_name(Arena *arena, Map *names, Token token, const Declaration *declaration) {
    void **slot = map_slot(arena, names, token.start, token.size);
    if (!*slot) {
        Declaration *copy = arena_copy(arena, declaration, sizeof *declaration);
        copy->order = names->count;
        *slot = copy;
    }
}

// The names of layout qualifiers are the only ones whose case does not count.
static bool is_binding(Token token) {
    static const char name[] = "binding";
    size_t same = 0;
    while (same < token.size && (token.start[same] | 0x20) == name[same])
        same++;
    return same == token.size && !name[same];
}

Declarations find_declarations(Arena *arena, const char *preprocessed) {
    Declarations found = {0};
    Declaration declaration = {0};
    int depth = 0;
    bool in_function = false;
    Token previous = {""};
    for (Token token = first_token(preprocessed); token.size; token = next_token(token)) {
        found.token_count++;
        if (token.directive)
            continue;
        in_function = depth ? in_function : token_is(previous, ")") && token_is(token, "{");
        depth += token_nesting(token);
        if (in_function || (!depth && token_is(token, ";"))) {
            declaration = (Declaration){0};
        } else if (depth) {
            declaration.has_binding |= is_binding(previous) && *token.start == '=';
        } else if (token.word) {
            declaration.is_input |= token_is(token, "in");
            add_name(arena, &found.names, token, &declaration);
            if (token_is(previous, "struct"))
                add_name(arena, &found.structs, token, &declaration);
        }
        previous = token;
    }
    return found;
}
