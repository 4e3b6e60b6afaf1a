// Lays a launch's threads out in columns and rows, so that a rectangle of them, a tile, can share
// its loads. The threads of a column share what depends only on the column, and likewise for rows.
#pragma once

#include "spirv/passes/lowering.h"

enum { COLUMN, ROW, DIRECTIONS };
enum { NO_AXIS = 3 };

typedef enum GridKind {
    GRID_AXES,  // columns and rows are two of the launch's axes, or there is only one row
    GRID_SPLIT, // the kernel splits its id in x: the column is id % n, and the row is id / n
    GRID_FOLDED // each flat workgroup is a rectangle: local id % n and local id / n lie within it
} GridKind;

typedef struct Grid {
    GridKind kind;
    uint32_t axes[DIRECTIONS];      // of the launch, or NO_AXIS
    Inst *divisor;                  // that n, as the kernel has it
    bool is_signed;                 // its division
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
    Inst *divisor;   // the value of Grid.divisor
    Inst *first_row; // of its tile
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
// The value of `inst` in terms of the column or the row alone, if it is the division that the grid
// comes from, or its remainder. Otherwise NULL.
Inst *grid_division(Builder *builder, const Grid *grid, const GridThread *thread, Inst *inst);

// The code that takes a workgroup of the device to its tile.
typedef struct TileWalk {
    Place origin;
    Inst *count[DIRECTIONS]; // of the columns and rows from there on that may be the tile's
    Counter tiles;           // where a workgroup may take several
    Inst *step;              // between those, or NULL
} TileWalk;

// What is built between these two runs once for each tile of `size` columns and rows. The first
// also says in Lowered how many of the user's threads a workgroup stands for.
TileWalk begin_tiles(Lowering *lowering, Builder *builder, const Grid *grid, Inst *divisor,
                     const uint32_t size[DIRECTIONS]);
void end_tiles(Builder *builder, const TileWalk *walk);
// Whether a thread of the tile is one of the dispatch's.
Inst *is_in_dispatch(Lowering *lowering, Builder *builder, const Grid *grid, const TileWalk *walk,
                     const GridThread *thread);
