// NVRTC starts each definition at the start of a line, and indents what is inside a function.
#include "backend/cuda/ptx.h"

#include "base/prefix.h"

#include <string.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_$"

static const char *after_linkage(const char *line) {
    bool has_linkage = starts_with(line, ".visible ") || starts_with(line, ".weak ") ||
                       starts_with(line, ".extern ");
    return has_linkage ? strchr(line, ' ') + 1 : line;
}

static bool starts_definition(const char *directive) {
    return starts_with(directive, ".entry ") || starts_with(directive, ".func ") ||
           starts_with(directive, ".global ") || starts_with(directive, ".const ");
}

// Ahead of it come directives, their numbers, and a function's result in parentheses.
static const char *find_name(const char *at) {
    while (*at == '.' || *at == '(' || (*at >= '0' && *at <= '9')) {
        at += strcspn(at, *at == '(' ? ")\n" : " \n");
        at += strspn(at, ") ");
    }
    return at;
}

static PtxSymbol *add_symbol(Arena *arena, Ptx *ptx, const char *directive) {
    const char *name = find_name(directive);
    size_t size = strspn(name, NAME_LETTERS);
    void **slot = map_slot(arena, &ptx->by_name, name, size);
    // A function's definition takes the place of its declaration.
    if (!*slot) {
        *slot = NEW(arena, PtxSymbol);
        PUSH(arena, ptx->symbols, *slot);
    }
    PtxSymbol *symbol = *slot;
    *symbol = (PtxSymbol){arena_copy(arena, name, size), name + size, name + size,
                          starts_with(directive, ".entry "), starts_with(directive, ".const ")};
    return symbol;
}

bool ptx_lower_version(char *text) {
    char *directive = strstr(text, "\n.version ");
    char *point = directive ? strchr(directive + strlen("\n.version "), '.') : NULL;
    if (!point || point[1] <= '0')
        return false;
    point[1]--;
    return true;
}

Ptx ptx_read(Arena *arena, const char *text) {
    Ptx ptx = {0};
    PtxSymbol *current = NULL;
    for (const char *line = text; *line && !starts_with(line + strspn(line, "\t"), ".section");) {
        if (starts_definition(after_linkage(line)))
            current = add_symbol(arena, &ptx, after_linkage(line));
        line += strcspn(line, "\n");
        if (current)
            current->end = line;
        line += *line != 0;
    }
    return ptx;
}

PtxSymbols ptx_constants_of(Arena *arena, const Ptx *ptx, PtxSymbol *kernel) {
    PtxSymbols reached = {0}, constants = {0};
    PUSH(arena, reached, kernel);
    kernel->reached_from = kernel;
    for (uint32_t i = 0; i < reached.count; i++) {
        for (const char *at = reached.items[i]->text; at < reached.items[i]->end;) {
            // A register starts with %, and each part of an instruction's name with a dot.
            size_t size = strspn(at, NAME_LETTERS "%.");
            PtxSymbol *symbol = size ? map_get(&ptx->by_name, at, size) : NULL;
            if (symbol && symbol->reached_from != kernel) {
                symbol->reached_from = kernel;
                PUSH(arena, reached, symbol);
            }
            at += starts_with(at, "//") ? strcspn(at, "\n") : MAX(size, 1);
        }
    }
    for (uint32_t i = 0; i < ptx->symbols.count; i++)
        if (ptx->symbols.items[i]->is_constant && ptx->symbols.items[i]->reached_from == kernel)
            PUSH(arena, constants, ptx->symbols.items[i]);
    return constants;
}
