// A cooperative matrix as the parts, or fragments, that a subgroup's threads hold.
//
// The threads form a grid, which is laid over the matrix again and again. Wherever it lies, each
// thread takes a run of neighbours in a row. With 8 × 4 threads and runs of 2, this is the layout
// that NVIDIA's matrix units want:
//
//            column  0 1 2 3 4 5 6 7  8 9 ...
//     row 0, thread  0 0 1 1 2 2 3 3  0 0
//     row 1, thread  4 4 5 5 6 6 7 7  4 4
//
// The right operand of a product is held transposed, so the columns of both operands go along k.
#pragma once

#include "spirv/passes/matrices.h"

// What the grid covers at once, where each run is a word.
enum { TILE_LINES = 8, TILE_BYTES = 16 };

typedef struct Fragment {
    Inst *type; // an array, of elements or of the words that they are packed in
    Inst *component;
    MatrixUse use;
    uint32_t rows, columns; // of the matrix as it is held
    uint32_t run;
    // A thread has `down` rows of `across` elements. If the grid overhangs the matrix, some of
    // these are spare.
    uint32_t down, across;
    uint32_t per_word; // the elements in each part of `type`
} Fragment;

typedef struct Fragmenter {
    Lowering *lowering;
    Builder builder;
    uint32_t grid_rows, grid_columns;
    Inst *lane, *row, *column;   // the thread's place in its subgroup, and in the grid
    const Fragment **fragments;  // by the id of a matrix's type
    uint32_t on_units, emulated; // products so far
} Fragmenter;

static inline const Fragment *fragment_of(const Fragmenter *fragmenter, const Inst *type) {
    return fragmenter->fragments[type->id];
}

static inline uint32_t element_count(const Fragment *fragment) {
    return fragment->down * fragment->across;
}

// The column of the first thread's element `index` in a row. Each later thread's is a run further.
static inline uint32_t first_column(const Fragmenter *fragmenter, const Fragment *fragment,
                                    uint32_t index) {
    return index / fragment->run * fragment->run * fragmenter->grid_columns + index % fragment->run;
}

// The reverse: where in its row a thread has that column, and which column of the grid does.
static inline uint32_t index_of_column(const Fragmenter *fragmenter, const Fragment *fragment,
                                       uint32_t column) {
    return column / (fragment->run * fragmenter->grid_columns) * fragment->run +
           column % fragment->run;
}

static inline uint32_t holder_of_column(const Fragmenter *fragmenter, const Fragment *fragment,
                                        uint32_t column) {
    return column / fragment->run % fragmenter->grid_columns;
}

// fragments.c
// A thread's elements, row by row; and the fragment that is made of them.
Inst **unpack_fragment(Fragmenter *fragmenter, Inst *value);
Inst *pack_fragment(Fragmenter *fragmenter, const Fragment *fragment, Inst *const *elements);
// The value of a scalar in another lane.
Inst *build_from_lane(Fragmenter *fragmenter, Inst *value, Inst *lane);

// fragment_product.c and fragment_memory.c. Each gives the fragment that replaces the instruction,
// or NULL for a store.
Inst *build_fragment_product(Fragmenter *fragmenter, const Inst *product);
Inst *build_fragment_access(Fragmenter *fragmenter, const Inst *access);
