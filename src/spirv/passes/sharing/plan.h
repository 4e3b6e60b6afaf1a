// How a workgroup of the device runs a slice: the size of its tile, and what it stages.
#pragma once

#include "spirv/passes/sharing/slice.h"

enum { MAX_COPIES = 32, WHOLE_TILE = DIRECTIONS };

// A value that many threads of a tile need in each round. They compute it once between them, for a
// chunk of rounds, and keep it in an array in workgroup memory. That has a line for each round.
typedef struct Staged {
    Inst *value;
    uint32_t way;           // COLUMN or ROW, if it differs by that; or WHOLE_TILE
    const SliceLoop *loop;  // whose rounds are taken in chunks
    const SliceLoop *inner; // the innermost that it depends on. Those between have constant trips.
    uint32_t lines;         // for each round of `loop`
    bool along_rounds;      // its loads run along the rounds, so neighbouring threads fill a column
    uint32_t width;    // a thread's copies in each element, which is a vector if there are several
    uint32_t elements; // in a line
    uint32_t pitch;    // from one line to the next
    Inst *variable;
} Staged;

typedef struct TilePlan {
    Slice *slice;
    uint32_t lanes[DIRECTIONS];  // threads of the device
    uint32_t copies[DIRECTIONS]; // of the user's threads in each of those, `lanes` apart
    LIST(Staged) staged;
    uint32_t
        chunks[MAX_SLICE_LOOPS]; // rounds that are staged at once; 0 if the loop stages nothing
    uint32_t buffers; // with 2, a chunk is written while other threads still read the last
    uint64_t memory;  // bytes of workgroup memory
} TilePlan;

// Finds what the slice could stage. False if its threads share too little.
bool find_staged(Module *module, TilePlan *plan);
// Chooses the sizes, and offers others. False if the launch is better off without tiles.
bool size_tiles(Lowering *lowering, TilePlan *plan);

static inline uint32_t plan_threads(const TilePlan *plan) {
    return plan->lanes[COLUMN] * plan->lanes[ROW];
}

static inline uint32_t constant_trips(const SliceLoop *loop) {
    return loop->trips->op == SpvOpConstant ? literal(loop->trips, 0) : 0;
}
