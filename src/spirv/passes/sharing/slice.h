// What some of a kernel's loops compute, as pure expressions of a thread's column and row.
//
// A slice has no branch and no store, and each of its indices is clamped to its array. So it can be
// evaluated for any thread, in any order, by any other thread. Where the kernel's own thread runs a
// loop, the slice gives the same bits as that loop; elsewhere it gives something harmless.
#pragma once

#include "spirv/analysis/counted_loop.h"
#include "spirv/passes/sharing/grid.h"

// Beside speculable instructions and loads, a slice has these.
#define OP_PLACE ((SpvOp)0x10100)   // a member of a Place; literal: a PlacePart
#define OP_ROUND ((SpvOp)0x10101)   // counts from 0; literal: the loop's index
#define OP_CARRIED ((SpvOp)0x10102) // at the start of a round; the loop's index, first and next
#define OP_FINAL ((SpvOp)0x10103)   // after the loop; its index, and an OP_CARRIED
#define OP_TRIPS ((SpvOp)0x10104)   // the most that a thread of the tile has; the loop's index

typedef enum PlacePart { PART_OTHERS = DIRECTIONS, PART_PLANE = PART_OTHERS + 3 } PlacePart;

enum { MAX_SLICE_LOOPS = 16 };

typedef struct SliceLoop {
    uint32_t index;
    const struct SliceLoop *outer;
    LoopCount count; // in the kernel
    Inst *round, *trips;
    // Where this is not `trips`, the thread sits out the other rounds, which are its first if the
    // loop `ends_together` and else its last.
    Inst *own_trips;
    bool ends_together;
    // Whether a thread comes to it, from the start of the outer loop's round or of the kernel. If
    // none does, `trips` may be huge, as n - 1 is under `if n > 0`.
    Inst *reached;
    InstList carried;
} SliceLoop;

// What a value depends on. Loops are bits, by their index.
typedef struct SliceFacts {
    uint8_t directions; // bits COLUMN and ROW
    uint16_t carried;   // on what a thread has carried round a loop, so no other can compute it
    uint16_t loops;     // on which round it is
    uint16_t loaded;    // on a load whose place changes with the round
} SliceFacts;

// A value of the kernel that a sliced loop makes for the code after it.
typedef struct SliceResult {
    Inst *original, *value;
} SliceResult;

typedef struct Slice {
    Grid grid;
    Inst *block; // holds its instructions, outside any function
    Inst *cuts[2];
    // Whether the kernel's divisors are as digits.h takes them to be. If not, the slice is wrong.
    Inst *holds;
    bool divides_rows; // a column or a row is itself divided
    Map originals;     // from its values to the kernel's
    SliceLoop loops[MAX_SLICE_LOOPS];
    uint32_t loop_count;
    LIST(SliceResult) results;
    SliceFacts *facts;       // by Inst.id
    const SliceLoop *jammed; // NULL, or the loop whose rounds take the place of rows
    bool by_rounds; // the results are those of each round of its first loop, and include its
                    // counters
} Slice;

// The slice of these loops, given by their headers. They are outermost, or all lie in one that
// has_separate_rounds. NULL unless they are all that it can
// stand for: counted loops with no effects. All the threads of a tile go round them alike, unless
// they are `to_unroll`.
Slice *slice_loops(Lowering *lowering, const Cfg *cfg, Grid grid, InstList headers, bool to_unroll);
// In a grid of one row, makes the rounds of an outermost loop its rows, so that the loops inside it
// run for several of them at once. False if those depend on what an earlier round has left.
bool slice_jam(Module *module, Slice *slice, const SliceLoop *loop);
// Until this, the slice's instructions count among the uses of variables.
void slice_discard(Slice *slice);

// The rounds that go past a loop's exit, given the values of its count's `first` and `limit`.
Inst *build_trips(Builder *builder, const LoopCount *count, Inst *first, Inst *limit);

static inline SliceFacts facts_of(const Slice *slice, const Inst *value) {
    return value->parent == slice->block ? slice->facts[value->id] : (SliceFacts){0};
}
