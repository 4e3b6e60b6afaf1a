// Grows the templates of grammar.h into text.
#pragma once

#include "base/text.h"
#include "random/generator.h"
#include "random/grammar.h"

// Something that an expression can name, and select parts from.
typedef struct Name {
    const char *text;
    const Type *type;
    bool writable;
    bool uniform;
    bool omitted; // its declaration is, so whatever uses it must be
} Name;

typedef struct Expander {
    Arena *arena;
    Text text;
    uint64_t random;
    Types types;
    Recipe recipe;
    Generated *result;
    uint32_t facts; // of the program and of the place in it
    uint32_t workgroup_size;
    LIST(Name) names; // in scope
    uint32_t next_name, indent, loops;
    uint32_t calls_left;
    bool uses_omitted;            // the node in hand names a variable that is not declared
    bool *function_is_collective; // of each that has been written: it may hold barriers
    uint32_t function_count;
    bool shares_loads; // it has a loop that may run in tiles, and enough threads for them
    uint32_t layout;   // of those threads
} Expander;

// `subject` may be NULL for a template that chooses its own.
void expand(Expander *expander, const char *pattern, const Type *subject);
// A statement begins a line of its own, and is a node that a recipe can omit.
void expand_statement(Expander *expander, const char *pattern, const Type *subject);
void expand_statements(Expander *expander, uint32_t count);

// sharing.c
void choose_sharing_shape(Expander *expander);
void write_sharing_functions(Expander *expander);
void write_sharing_loop(Expander *expander);
