// Rewrites the emitter's patterns, which are written as OpenCL C, for plain C.
//
// C has no overloaded functions, and GCC's vectors have no logical or conditional operators and no
// cast from a scalar. So, for vectors,
//
//     $0 > 0 && !$1 ? ($T)1 : fabs($0)    becomes    choose($0 > 0 & ~$1, splat_$T(1), fabs_$T($0))
#include "emit/prelude.h"

#include <string.h>

static const char *const overloaded[] = {"min", "max",  "fmin",  "fmax",  "fabs", "sqrt",
                                         "fma", "ceil", "floor", "trunc", "rint", "isinf"};

// The first of `stops` that is outside all brackets, or else the end of the text or its bracket.
static const char *find_outside(const char *at, const char *stops) {
    for (int depth = 0; *at && (depth || !strchr(stops, *at)); at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (depth < 0)
            break;
    }
    return at;
}

static bool is_overloaded(const char *name, size_t size) {
    for (size_t i = 0; i < COUNT_OF(overloaded); i++)
        if (strlen(overloaded[i]) == size && !strncmp(overloaded[i], name, size))
            return name[size] == '(';
    return false;
}

static const char *add_word(Text *text, const char *at, size_t size) {
    text_add_bytes(text, at, size);
    if (is_overloaded(at, size)) {
        const char *arguments = at + size + 1;
        bool is_signed = memchr(arguments, '@', find_outside(arguments, "") - arguments);
        text_add(text, is_signed ? "_$I" : "_$T");
    }
    return at + size;
}

static const char *add_expression(Text *text, const char *at, bool vectors);

// One word, operator or bracketed list.
static const char *add_piece(Text *text, const char *at, bool vectors) {
    size_t word = strspn(at, WORD_LETTERS "$");
    if (word)
        return add_word(text, at, word);
    if (vectors && at[0] == '(' && at[1] == '$' && at[2] && at[3] == ')' &&
        (word = strspn(at + 4, "-" WORD_LETTERS))) {
        text_format(text, "splat_$%c(%.*s)", at[2], (int)word, at + 4);
        return at + 4 + word;
    }
    if (vectors && at[0] == '!' && at[1] != '=') {
        text_add(text, "~");
        return at + 1;
    }
    if (vectors && (at[0] == '&' || at[0] == '|') && at[1] == at[0])
        at++;
    text_add_bytes(text, at, 1);
    if (*at != '(' && *at != '[')
        return at + 1;
    for (at = add_expression(text, at + 1, vectors); *at == ',' || *at == ';';) {
        text_add_bytes(text, at, 1);
        at = add_expression(text, at + 1, vectors);
    }
    text_add_bytes(text, at, 1);
    return at + 1;
}

// Goes as far as a comma, colon, semicolon or closing bracket.
static const char *add_expression(Text *text, const char *at, bool vectors) {
    const char *end = find_outside(at, vectors ? ",:;?" : ",;");
    bool chooses = *end == '?';
    for (; at < end && strchr(" \n", *at); at++)
        text_add_bytes(text, at, 1);
    if (chooses)
        text_add(text, "choose(");
    while (at < end - (chooses && end[-1] == ' '))
        at = add_piece(text, at, vectors);
    for (int arm = 0; chooses && arm < 2; arm++) {
        text_add(text, ",");
        end = add_expression(text, end + 1, vectors);
    }
    if (chooses)
        text_add(text, ")");
    return end;
}

const char *pattern_in_plain_c(Arena *arena, const char *pattern, bool vectors) {
    Text text = text_new(arena);
    add_expression(&text, pattern, vectors);
    return text.data;
}

const char *helper_in_plain_c(Arena *arena, const char *helper, bool vectors) {
    static const char *const openings[] = {"return ", " = "};
    Text text = text_new(arena);
    while (*helper) {
        size_t opening = 0;
        for (size_t i = 0; i < COUNT_OF(openings); i++)
            if (!strncmp(helper, openings[i], strlen(openings[i])))
                opening = strlen(openings[i]);
        text_add_bytes(&text, helper, MAX(opening, 1));
        helper = opening ? add_expression(&text, helper + opening, vectors) : helper + 1;
    }
    return text.data;
}
