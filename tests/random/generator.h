// Random kernels that are valid, end soon, have no race, never leave an array, and have one right
// result, to the bit, whatever the device and its subgroup size. Most come in both WGSL and GLSL,
// so that each front end checks the other.
//
// Their parameters, in order:
//   words   read: an array of GENERATED_WORDS u32s, of which the first is zero
//   given   read: a value of some random type
//   own     read and written: an array of a random type, with an element for each thread
//   whole   written: a value of a random type
//   sums    read and written: atomic integers
//   totals  written: a u32 for each thread
// Floats in them must be whole numbers from -16 to 15.
#pragma once

#include "base/arena.h"

enum { GENERATED_WORDS = 61 };
enum { PARAM_WORDS, PARAM_GIVEN, PARAM_OWN, PARAM_WHOLE, PARAM_SUMS, PARAM_TOTALS, PARAM_COUNT };

// A statement or an expression, in the order that they were begun.
typedef struct Node {
    bool is_statement;
    bool omitted; // by the recipe, or because a node that it needs is
} Node;

typedef struct Recipe {
    uint64_t seed;
    uint32_t functions; // besides the entry point; each has some 20 lines
    // NULL, or by node: leave out the statement, or put a plain value for the expression. The rest
    // of the program stays as it was.
    const bool *omitted;
    bool plain; // WGSL that needs no extension, for other compilers
} Recipe;

typedef struct Generated {
    const char *wgsl, *glsl; // one may be NULL
    uint32_t threads[3];
    LIST(Node) nodes;
} Generated;

Generated generate_program(Arena *arena, Recipe recipe);
