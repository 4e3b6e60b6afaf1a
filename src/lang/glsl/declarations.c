#include "lang/glsl/declarations.h"

#include "lang/scan.h"

#include <string.h>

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
        if (token.directive)
            continue;
        found.has_local_size |=
            token.word && !strncmp(token.start, "local_size_", strlen("local_size_"));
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

static bool is_size_id(Token token) {
    return token_is(token, "local_size_x_id") || token_is(token, "local_size_y_id") ||
           token_is(token, "local_size_z_id");
}

const char *find_derived_constant(Arena *arena, const char *preprocessed) {
    static char size_name[] = "gl_WorkGroupSize";
    Map varying = {0}; // the names whose values specialization can change
    Token previous = {""}, name = {0};
    bool has_id = false;
    int depth = 0;
    for (Token token = first_token(preprocessed); token.size; token = skip_token(token)) {
        depth += token_nesting(token);
        bool varies = name.size && token.word && !token_is(previous, ".") &&
                      map_get(&varying, token.start, token.size);
        if (varies && has_id)
            return token_string(arena, name);
        if (!depth && *token.start == '=')
            name = previous;
        if (name.size && (varies || has_id))
            *map_slot(arena, &varying, name.start, name.size) = size_name;
        if (is_size_id(token))
            *map_slot(arena, &varying, size_name, sizeof size_name - 1) = size_name;
        has_id |= token_is(token, "constant_id");
        if (!depth && (token_is(token, ";") || token_is(token, ",")))
            name.size = 0;
        has_id &= depth || !token_is(token, ";");
        previous = token;
    }
    return NULL;
}
