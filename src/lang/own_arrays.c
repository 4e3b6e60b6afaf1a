#include "lang/own_arrays.h"

#include "lang/scan.h"

#include <ctype.h>
#include <string.h>

static const char *const global_ids[] = {
    "get_global_id(0)",
    "blockIdx.x*blockDim.x+threadIdx.x",
    "blockDim.x*blockIdx.x+threadIdx.x",
    "threadIdx.x+blockIdx.x*blockDim.x",
    "threadIdx.x+blockDim.x*blockIdx.x",
};

static const char *const id_words[] = {
    "get_global_id", "get_local_id",         "get_group_id",        "get_global_size", "threadIdx",
    "blockIdx",      "get_global_linear_id", "get_local_linear_id", "get_num_groups",  "gridDim"};

// What follows `pattern`, if the text starts with that but for white space; else NULL.
static const char *after(const char *text, const char *pattern) {
    for (; text && *pattern; pattern++, text++) {
        while (isspace((unsigned char)*text))
            text++;
        if (*text != *pattern)
            return NULL;
    }
    return text;
}

static const char *after_global_id(const char *text) {
    const char *end = NULL;
    for (size_t i = 0; !end && i < COUNT_OF(global_ids); i++)
        end = after(text, global_ids[i]);
    return end;
}

static const char *end_of(Token token) {
    return token.start + token.size;
}

static bool is_same(Token a, Token b) {
    return a.size == b.size && memcmp(a.start, b.start, a.size) == 0;
}

static bool is_id_word(Token token) {
    for (size_t i = 0; i < COUNT_OF(id_words); i++)
        if (token_is(token, id_words[i]))
            return true;
    return false;
}

// The variable that holds the global id, which has no size if there is none. False if the text
// uses an id in any other way than to set it, or as a whole index.
static bool find_id_variable(const char *text, Token *variable) {
    const char *explained = text;
    for (Token token = first_token(text); token.size; token = next_token(token)) {
        const char *set = token.word ? after_global_id(after(end_of(token), "=")) : NULL;
        const char *index = token.word ? after_global_id(after(end_of(token), "[")) : NULL;
        if ((after(set, ";") || after(set, ",")) &&
            (!variable->size || is_same(*variable, token))) {
            *variable = token;
            explained = set;
        } else if (after(index, "]")) {
            explained = index;
        } else if (token.start >= explained && is_id_word(token)) {
            return false;
        }
    }
    return true;
}

static bool changes(Token before, Token token) {
    static const char *const operators[] = {
        "++", "--", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="};
    const char *assigned = after(end_of(token), "=");
    bool found = (assigned && *assigned != '=' && !after_global_id(assigned)) ||
                 token_is(before, "++") || token_is(before, "--") || token_is(before, "&");
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        found |= after(end_of(token), operators[i]) != NULL;
    return found;
}

static bool is_parameter(Token before, Token token) {
    return !token.directive &&
           (token_is(before, "*") || token_is(before, "restrict") ||
            token_is(before, "__restrict__") || token_is(before, "const")) &&
           (after(end_of(token), ",") || after(end_of(token), ")"));
}

bool native_array_is_own(const char *text, const char *name) {
    Token variable = {0}, before = {""};
    if (!find_id_variable(text, &variable))
        return false;
    bool indexed = false;
    for (Token token = first_token(text); token.size; before = token, token = next_token(token)) {
        if (variable.size && is_same(token, variable) && changes(before, token))
            return false;
        if (!token_is(token, name))
            continue;
        const char *inside = after(end_of(token), "[");
        Token index = next_token(next_token(token));
        bool own =
            after(after_global_id(inside), "]") ||
            (inside && variable.size && is_same(index, variable) && after(end_of(index), "]"));
        if ((!own && !is_parameter(before, token)) || (own && token_is(before, "&")))
            return false;
        indexed |= own;
    }
    return indexed;
}

static bool is_element_assigned(Token name) {
    Token open = next_token(name);
    const char *value = token_is(open, "[") ? after(end_of(token_closing(open)), "=") : NULL;
    return value && *value != '=';
}

bool native_array_is_never_read(const char *text, const char *name) {
    Token earlier = {""}, before = {""};
    for (Token token = first_token(text); token.size; token = next_token(token)) {
        if (token_is(token, "##"))
            return false;
        // `(*y)` and `a * *y)` end as a parameter does, but no type stands before their star.
        bool declared = is_parameter(before, token) && (before.word || earlier.word) &&
                        !token_is(earlier, "return");
        if (token_is(token, name) && !declared && !is_element_assigned(token))
            return false;
        earlier = before;
        before = token;
    }
    return true;
}
