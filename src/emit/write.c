// Writes out a kernel's lines, repeating those that hold a COLUMN or ROW mark for each vector.
#include "emit/code.h"

#include <string.h>

enum { MAX_INDENT = 32, UNBOUND = -1 };

// Which of the vectors some text is being written for.
typedef struct Copy {
    int column, row;
} Copy;

typedef struct Copies {
    Copy first, end;
} Copies;

// Those that `text` tells apart, within `outer`.
static Copies copies_of(const Code *code, const char *text, Copy outer, uint32_t first_column,
                        uint32_t end_column) {
    Copies copies = {outer, {outer.column + 1, outer.row + 1}};
    if (outer.column == UNBOUND && strchr(text, *COLUMN)) {
        copies.first.column = (int)first_column;
        copies.end.column = (int)end_column;
    }
    if (outer.row == UNBOUND && strchr(text, *ROW)) {
        copies.first.row = 0;
        copies.end.row = (int)code->rows;
    }
    return copies;
}

static Copies all_copies(const Code *code, const char *text) {
    return copies_of(code, text, (Copy){UNBOUND, UNBOUND}, 0, code->columns);
}

#define EACH_COPY(copy, copies) \
    for (Copy copy = (copies).first; (copy).row < (copies).end.row; /* NOLINT */ \
         (copy).column = (copies).first.column, (copy).row++) \
        for (; (copy).column < (copies).end.column; (copy).column++)

static void add_copy(Text *text, const char *marked, Copy copy) {
    while (*marked) {
        size_t size = strcspn(marked, COLUMN ROW);
        text_add_bytes(text, marked, size);
        marked += size;
        if (*marked)
            text_format(text, "%d", *marked++ == *COLUMN ? copy.column : copy.row);
    }
}

const char *code_join(Code *code, const char *marked, const char *separator) {
    if (!strpbrk(marked, COLUMN ROW))
        return marked;
    Text text = text_new(code->arena);
    Copies copies =
        copies_of(code, marked, (Copy){UNBOUND, UNBOUND}, code->first_column, code->end_column);
    EACH_COPY(copy, copies) {
        text_format(&text, "%s(", text.size ? separator : "");
        add_copy(&text, marked, copy);
        text_add(&text, ")");
    }
    return text.data;
}

void code_repeat(Code *code, Text *text, const char *marked) {
    Copies copies = all_copies(code, marked);
    EACH_COPY(copy, copies)
    add_copy(text, marked, copy);
}

void code_place(Code *code, Text *text, const char *name, const char *cast, Area *area,
                uint64_t size) {
    uint64_t alignment = size > 8 ? 64 : 8;
    Copies copies = all_copies(code, name);
    EACH_COPY(copy, copies) {
        area->size = round_up(area->size, alignment);
        text_add(text, "#define ");
        add_copy(text, name, copy);
        text_format(text, " (%s(%s + %llu))\n", cast, area->pointer,
                    (unsigned long long)area->size);
        area->size += size;
    }
}

static bool is_needed(const Line *line) {
    return line->declared ? !line->optional || line->declared->used : line->text != NULL;
}

static bool is_declared_at_top(const Scalar *variable) {
    return variable->hoisted || variable->saved;
}

// NULL if there is nothing to write.
static const char *statement_of(Code *code, const Line *line) {
    const Scalar *variable = line->declared;
    if (!is_needed(line))
        return NULL;
    if (!variable)
        return line->text;
    if (is_declared_at_top(variable))
        return line->text ? arena_format(code->arena, "%s = %s;", variable->text, line->text)
                          : NULL;
    const char *type = code_type(code, variable->kind, variable->varying);
    return line->text ? arena_format(code->arena, "%s %s = %s;", type, variable->text, line->text)
                      : arena_format(code->arena, "%s %s;", type, variable->text);
}

// A marked line that opens a brace is repeated with all that is inside the brace.
static void write_lines(Code *code, Text *text, uint32_t first, uint32_t end, Copy outer) {
    for (uint32_t i = first, next = 0; i < end; i = next) {
        const Line *line = &code->lines.items[i];
        const char *statement = statement_of(code, line);
        next = i + 1;
        if (!statement)
            continue;
        if (strpbrk(statement, COLUMN ROW) && statement[strlen(statement) - 1] == '{')
            while (code->lines.items[next++].depth > line->depth) {
            }
        Copies copies = copies_of(code, statement, outer, line->first_column, line->end_column);
        EACH_COPY(copy, copies) {
            text_format(text, "%*s", 4 + 4 * (int)MIN(line->depth, MAX_INDENT), "");
            add_copy(text, statement, copy);
            text_add(text, "\n");
            write_lines(code, text, i + 1, next, copy);
        }
    }
}

void code_write(Code *code, Text *text) {
    for (uint32_t i = 0; i < code->lines.count; i++) {
        const Scalar *variable = code->lines.items[i].declared;
        if (!variable || !is_declared_at_top(variable))
            continue;
        const char *type = code_type(code, variable->kind, variable->varying);
        if (variable->saved)
            code_place(code, text, variable->text, arena_format(code->arena, "*(%s *)", type),
                       &code->frame,
                       MAX(kind_bits(variable->kind), 32) / 8 *
                           (variable->varying ? code->lanes : 1));
        else
            code_repeat(code, text,
                        arena_format(code->arena, "    %s %s%s;\n", type, variable->text,
                                     code->syntax->plain_c ? " = {0}" : ""));
    }
    write_lines(code, text, 0, code->lines.count, (Copy){UNBOUND, UNBOUND});
}
