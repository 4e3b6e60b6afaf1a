// The code that takes a workgroup of the device to its tile.
#pragma once

#include "spirv/passes/sharing/grid.h"

typedef struct TileWalk {
    Place origin;
    Inst *count[DIRECTIONS]; // of the columns and rows from there on that may be the tile's
    Counter tiles;           // where a workgroup may take several
    Inst *step;              // between those, or NULL
} TileWalk;

// What is built between these two runs once for each tile of `size` columns and rows. The first
// also says in Lowered how many of the user's threads a workgroup stands for.
TileWalk begin_tiles(Lowering *lowering, Builder *builder, const Grid *grid, Inst *const cuts[2],
                     const uint32_t size[DIRECTIONS]);
void end_tiles(Builder *builder, const TileWalk *walk);
// Whether a thread of the tile is one of the dispatch's.
Inst *is_in_dispatch(Lowering *lowering, Builder *builder, const Grid *grid, const TileWalk *walk,
                     const GridThread *thread);
