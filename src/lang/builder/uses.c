#include "lang/builder/uses.h"

#include <string.h>

Token end_of_index(Token before) {
    Token token = next_token(before);
    for (int depth = 0; token.size; token = next_token(token)) {
        depth += token_nesting(token);
        if (depth < 0 || (!depth && token_is(token, ",")))
            break;
    }
    return token;
}

uint32_t count_indices(Token open) {
    uint32_t count = 1;
    Token end = end_of_index(open);
    for (; token_is(end, ","); end = end_of_index(end))
        count++;
    return token_is(end, "]") ? count : 0;
}

Token shape_argument(Token token) {
    if (!token_is(token, "shape"))
        return (Token){""};
    Token open = next_token(token), name = next_token(open);
    return token_is(open, "(") && name.word && token_is(next_token(name), ")") ? name : (Token){""};
}

Token next_free_token(Token token) {
    token = next_token(token_is(token, ".") ? next_token(token) : token);
    while (token.directive)
        token = next_token(token);
    return token;
}

// The token NAME, if `token` starts `atomicAdd(&NAME` or its like. Otherwise an empty one.
static Token atomic_argument(Token token) {
    if (strncmp(token.start, "atomic", strlen("atomic")) != 0)
        return (Token){""};
    Token open = next_token(token), address = next_token(open);
    return token_is(open, "(") && token_is(address, "&") ? next_token(address) : (Token){""};
}

void find_array_uses(const char *text, const char *name, ArrayUses *uses) {
    for (Token token = first_plain_token(text); token.size; token = next_free_token(token)) {
        if (token_is(token, name) && token_is(next_token(token), "[")) {
            uint32_t count = count_indices(next_token(token));
            uses->indices = MAX(uses->indices, count);
        }
        uses->shape |= token_is(shape_argument(token), name);
        Token target = atomic_argument(token);
        if (token_is(target, name))
            *(token_is(next_token(target), "[") ? &uses->atomic : &uses->whole_atomic) = true;
    }
}
