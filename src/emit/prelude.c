#include "emit/prelude.h"

#include <stdlib.h>
#include <string.h>

typedef struct Prelude {
    Text *text;
    Dialect dialect;
    Map seen;
} Prelude;

static void add_native_name(Text *text, NumberType type, Dialect dialect) {
    const Syntax *syntax = syntax_of(dialect);
    if (type.letter == 'f') {
        text_add(text, type.bits == 64 ? "double" : "float");
    } else {
        if (type.letter == 'u')
            text_add(text, syntax->unsigned_prefix);
        text_add(text, type.bits == 8    ? "char"
                       : type.bits == 16 ? "short"
                       : type.bits == 32 ? "int"
                                         : syntax->long_name);
    }
    if (type.lanes > 1)
        text_format(text, "%u", type.lanes);
}

void expand_type(Text *text, char placeholder, NumberType type, Dialect dialect) {
    switch (placeholder) {
    case 'B':
    case 'N':
        text_format(text, "%u", placeholder == 'B' ? type.bits : type.lanes);
        return;
    case 'L':
        if (type.lanes > 1)
            text_format(text, "x%u", type.lanes);
        return;
    case '#':
        for (uint32_t lane = 0; lane < type.lanes; lane++)
            text_format(text, "%s%u", lane ? ", " : "", lane);
        return;
    case '$':
        text_add(text, "$");
        return;
    case 'C':
        add_native_name(text, type, dialect);
        return;
    case 'S':
        type.lanes = 1;
        break;
    case 'U':
    case 'I':
    case 'F':
        type.letter = (char)(placeholder - 'A' + 'a');
        break;
    case 'M':
    case 'X':
        type = (NumberType){placeholder == 'M' ? 'i' : 'u', 32, type.lanes};
        break;
    default:
        break;
    }
    text_format(text, "%c%u", type.letter, type.bits);
    expand_type(text, 'L', type, dialect);
}

void expand_types(Text *text, const char *pattern, NumberType type, Dialect dialect) {
    for (const char *at = pattern; *at; at++)
        if (*at == '$')
            expand_type(text, *++at, type, dialect);
        else
            text_add_bytes(text, at, 1);
}

static bool parse_type(const char *name, NumberType *type) {
    if (!*name || !strchr("uif", *name))
        return false;
    char *end = NULL;
    *type = (NumberType){*name, strtoul(name + 1, &end, 10), 1};
    if (*end == 'x')
        type->lanes = strtoul(end + 1, &end, 10);
    return !*end && type->bits;
}

// The first helper that is named `name`, or is generic and has it as an instance.
static const Helper *find_helper(Dialect dialect, const char *name, NumberType *type,
                                 bool *is_common) {
    const char *underscore = strrchr(name, '_');
    size_t stem = underscore ? (size_t)(underscore + 1 - name) : 0;
    bool typed = parse_type(name + stem, type);
    const Syntax *syntax = syntax_of(dialect);
    const Helper *tables[] = {syntax->helpers[0], syntax->helpers[1], half_helpers, common_helpers};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Helper *helper = tables[i]; helper && helper->name; helper++) {
            *is_common = tables[i] == common_helpers;
            if (strncmp(helper->name, name, stem) != 0)
                continue;
            const char *ending = helper->name + stem;
            if (!strcmp(ending, name + stem) || (typed && !strcmp(ending, "$T")) ||
                (typed && type->lanes > 1 && !strcmp(ending, "$V")))
                return helper;
        }
    return NULL;
}

bool has_helper(Dialect dialect, const char *name) {
    NumberType type;
    bool is_common = false;
    return find_helper(dialect, name, &type, &is_common);
}

static void write_used(Prelude *prelude, const char *code);

static void write_helper(Prelude *prelude, const char *name) {
    NumberType type = {0};
    bool is_common = false;
    const Helper *helper = find_helper(prelude->dialect, name, &type, &is_common);
    if (!helper)
        return;
    Text text = text_new(prelude->text->arena);
    const char *pattern = is_common && syntax_of(prelude->dialect)->plain_c
                              ? helper_in_plain_c(text.arena, helper->text, type.lanes > 1)
                              : helper->text;
    expand_types(&text, pattern, type, prelude->dialect);
    write_used(prelude, text.data);
    text_format(prelude->text, "%s\n", text.data);
}

static void write_used(Prelude *prelude, const char *code) {
    Arena *arena = prelude->text->arena;
    while (*code) {
        size_t size = strspn(code, WORD_LETTERS);
        // Numbers start with a digit, and the user's names end with an underscore.
        if (size && *code > '9' && code[size - 1] != '_' && !map_get(&prelude->seen, code, size)) {
            *map_slot(arena, &prelude->seen, code, size) = prelude;
            write_helper(prelude, arena_copy(arena, code, size));
        }
        code += MAX(size, 1);
    }
}

void write_prelude(Text *text, const char *code, Dialect dialect) {
    write_used(&(Prelude){text, dialect}, code);
}
