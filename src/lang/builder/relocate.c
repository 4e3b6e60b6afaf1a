#include "lang/builder/compose.h"

#include <stdlib.h>
#include <string.h>

// The excerpt that holds a line or, for a line that Shoal wrote, the one before. NULL if none is.
static const Excerpt *find_excerpt(const Composed *composed, uint32_t line) {
    uint32_t low = 0, high = composed->excerpts.count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (composed->excerpts.items[middle].first_line <= line)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? &composed->excerpts.items[low - 1] : NULL;
}

static size_t offset_in_part(const Excerpt *excerpt, uint32_t line, uint32_t column) {
    const char *text = excerpt->part->text;
    size_t at = excerpt->start;
    for (uint32_t passed = excerpt->first_line; passed < line && at < excerpt->end; at++)
        passed += text[at] == '\n';
    for (; column > 1 && at < excerpt->end; column--)
        do
            at++;
        while ((text[at] & 0xc0) == 0x80);
    return at;
}

// Rewrites "NAME:LINE:COL: label: message", the line and the caret. Gives what follows, or NULL.
static const char *relocate_report(Text *out, const Composed *composed, const char *report) {
    size_t size = strlen(composed->name);
    if (strncmp(report, composed->name, size) != 0 || report[size] != ':')
        return NULL;
    char *at;
    uint32_t line = (uint32_t)strtoul(report + size + 1, &at, 10);
    uint32_t column = *at == ':' ? (uint32_t)strtoul(at + 1, &at, 10) : 0;
    const Excerpt *excerpt = find_excerpt(composed, line);
    const char *message = column && !strncmp(at, ": ", 2) ? strstr(at + 2, ": ") : NULL;
    if (!excerpt || !message)
        return NULL;
    source_report(out, excerpt->part, offset_in_part(excerpt, line, column),
                  arena_copy(out->arena, at + 2, message - at - 2),
                  arena_copy(out->arena, message + 2, strcspn(message + 2, "\n")));
    const char *caret = next_line(next_line(message));
    return caret + strcspn(caret, "\n");
}

const char *relocate_message(Arena *arena, const Composed *composed, const char *message) {
    Text out = text_new(arena);
    while (*message) {
        const char *rest = relocate_report(&out, composed, message);
        if (!rest) {
            rest = next_line(message);
            text_add_bytes(&out, message, rest - message);
        }
        message = rest;
    }
    return out.data;
}

static void relocate_tree(const Composed *composed, Inst *inst) {
    SourceLine *place = &inst->line;
    if (place->file && !strcmp(place->file, composed->name)) {
        const Excerpt *excerpt = find_excerpt(composed, place->line);
        if (!excerpt || place->line > excerpt->last_line)
            *place = (SourceLine){0};
        else
            *place =
                (SourceLine){excerpt->part->name, excerpt->line + place->line - excerpt->first_line,
                             place->column + (place->column && place->line == excerpt->first_line
                                                  ? excerpt->column - 1
                                                  : 0)};
    }
    EACH_CHILD (child, inst)
        relocate_tree(composed, child);
}

void relocate_module(Module *module, const Composed *composed) {
    relocate_tree(composed, module->globals);
    relocate_tree(composed, module->functions);
}
