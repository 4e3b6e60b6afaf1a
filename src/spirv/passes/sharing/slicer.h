// What the files that build a slice share.
#pragma once

#include "spirv/passes/sharing/slice.h"

// One round of a loop, as one thread sees it; or the code outside all loops.
typedef struct Scope {
    struct Scope *outer;
    const Block *header; // NULL outside all loops
    SliceLoop *loop;
    bool finished; // it is the last visit to the header, which leaves the loop
    const GridThread *thread;
    Map known; // from the kernel's values, blocks and inner loops to what they became
} Scope;

typedef struct Slicer {
    Lowering *lowering;
    const Cfg *cfg;
    Slice *slice;
    Builder builder;
    GridThread thread; // the one whose loops these are
    Scope common;      // of the values that are the same for all threads; it has no thread
    bool to_unroll;
    uint32_t fuel;
    bool failed; // whatever is built from then on is of no use
} Slicer;

// slice.c
Inst *slice_value(Slicer *slicer, Scope *scope, Inst *value);
// Whether a thread goes on from `from` to a block that it dominates, in the same round.
Inst *slice_path(Slicer *slicer, Scope *scope, const Block *from, const Block *to);
// Gives up, and returns a value of that type so that the caller need not check.
Inst *slice_fail(Slicer *slicer, Inst *type);
// Whether `first` stands ahead of `second` in the function.
bool stands_before(const Cfg *cfg, const Inst *first, const Inst *second);

// division.c
// Sets the slice's cuts, and the condition under which it holds.
void slice_cuts(Slicer *slicer);
// The value in terms of the thread's place, if it is some digits of the id that the grid divides.
// Otherwise NULL.
Inst *slice_digits(Slicer *slicer, const GridThread *thread, Inst *value);

// forward.c. The value that a load from workgroup memory gets, as its writer computed it.
Inst *forward_tile_load(Slicer *slicer, Scope *scope, Inst *load);
