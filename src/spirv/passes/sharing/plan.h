// How a workgroup of the device runs a slice: the size of its tile, and what it stages.
#pragma once

#include "spirv/index_model.h"
#include "spirv/passes/sharing/slice.h"

enum { WARP = 32, MAX_COPIES = 32, WHOLE_TILE = DIRECTIONS };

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

// A value of the slice that comes with the launch, and what it was in the one that was compiled
// for.
typedef struct KnownValue {
    Inst *value;
    uint32_t number;
} KnownValue;

typedef struct TilePlan {
    Slice *slice;
    // The grid's columns and rows, and the rounds that are staged, as Variant.sizes has them.
    uint32_t extents[DIRECTIONS], rounds;
    bool is_doubtful;            // tiles may well be slower, so they are only offered to the tuner
    uint32_t lanes[DIRECTIONS];  // threads of the device
    uint32_t copies[DIRECTIONS]; // of the user's threads in each of those, `lanes` apart
    // Threads share their loads in one of two ways. Either their windows overlap, and a thread's
    // copies are neighbours, and the loops are unrolled for these values;
    bool has_windows;
    LIST(KnownValue) known;
    // or values are staged.
    LIST(Staged) staged;
    uint32_t
        chunks[MAX_SLICE_LOOPS]; // rounds that are staged at once; 0 if the loop stages nothing
    uint32_t buffers; // with 2, a chunk is written while other threads still read the last
    uint64_t memory;  // bytes of workgroup memory
} TilePlan;

// Finds the values to stage, unless the plan has windows. False if the threads share too little.
bool find_sharing(Module *module, TilePlan *plan);
// Chooses the sizes, and offers others. False if the launch is better off without tiles.
bool size_tiles(Lowering *lowering, TilePlan *plan);

// The choice, as a power of two of at most `most`; or the guess if there is none.
uint32_t chosen(uint8_t choice, uint32_t guess, uint32_t most);
uint32_t chosen_threads(const Lowering *lowering, uint32_t warps);
// The most of the user's threads that a tile can have, if there are to be enough to fill the
// device.
uint32_t tile_area(const Lowering *lowering);

// sizes.c. Fills in the plan's `extents`, `rounds` and `known`.
void ask_for_sizes(Lowering *lowering, TilePlan *plan);

// rounds.c
// Whether all that the kernel does is in this outermost loop, whose rounds share only counters.
bool has_separate_rounds(const Lowering *lowering, const Cfg *cfg, const Block *loop);
// For the kernel's own loop, once the slice gives its counters.
void leave_after_one_round(Module *module, const Cfg *cfg, const SliceLoop *loop);

// windows.c
// Of a minimum or maximum that keeps a coordinate inside an edge, that coordinate. Otherwise NULL.
Inst *arm_inside_edge(const Slice *slice, const Inst *inst);
bool size_windows(Lowering *lowering, TilePlan *plan);

static inline uint32_t plan_threads(const TilePlan *plan) {
    return plan->lanes[COLUMN] * plan->lanes[ROW];
}

static inline uint32_t constant_trips(const SliceLoop *loop) {
    return loop->trips->op == SpvOpConstant ? literal(loop->trips, 0) : 0;
}
