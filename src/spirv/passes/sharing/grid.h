// Lays a launch's threads out in columns and rows, so that a rectangle of them, a tile, can share
// its loads. The threads of a column share what depends only on the column, and likewise for rows.
#pragma once

#include "spirv/passes/lowering.h"
#include "spirv/passes/sharing/digits.h"

enum { COLUMN, ROW, DIRECTIONS };
enum { NO_AXIS = 3 };
// A split grid with fewer columns or rows than this would leave most of each tile empty.
enum { MIN_SPLIT = 16 };

typedef enum GridKind {
    GRID_AXES,  // columns and rows are two of the launch's axes, or there is only one row
    GRID_SPLIT, // the kernel splits its id in x: the column is id % n, and the row is id / n
    GRID_FOLDED // each flat workgroup is a rectangle: local id % n and local id / n lie within it
} GridKind;

typedef struct Grid {
    GridKind kind;
    uint32_t axes[DIRECTIONS]; // of the launch, or NO_AXIS
    // That n. Unless the second is endless, a split grid has planes of that many threads, and the
    // rows start again in each.
    Product cuts[2];
    ProductList divisors;           // all that the kernel divides the id of a split grid by
    uint32_t workgroup[DIRECTIONS]; // the columns and rows of a user's workgroup, if it has a shape
} Grid;

typedef LIST(Grid) GridList;

static inline bool is_line(const Grid *grid) {
    return grid->kind == GRID_AXES && grid->axes[ROW] == NO_AXIS;
}

// Where a thread is. Only the column and the row differ between the threads of a tile.
typedef struct Place {
    Inst *at[DIRECTIONS];
    Inst *others[3]; // its global id along each axis that the grid does not use
    Inst *plane;
    Inst *cuts[2]; // the values of the grid's
} Place;

typedef struct GridThread {
    Place place;
    Inst *ids[ID_KINDS][3];
    Inst *within[DIRECTIONS]; // its column and row in the user's workgroup
} GridThread;

// The layouts that the kernel's own arithmetic suggests, with the likeliest first.
GridList find_grids(Lowering *lowering);
GridThread grid_thread(Lowering *lowering, Builder *builder, const Grid *grid, Place place);
// The thread of the same workgroup that has that column and row in it.
GridThread grid_neighbour(Lowering *lowering, Builder *builder, const Grid *grid,
                          const GridThread *thread, Inst *const within[DIRECTIONS]);
