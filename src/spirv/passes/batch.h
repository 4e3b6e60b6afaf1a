// What batch_rounds.c knows of a loop.
#pragma once

#include "spirv/analysis/neighbours.h"
#include "spirv/passes/lowering.h"
#include "spirv/passes/steps.h"

// After a long batch comes a loop of short ones, for what is left.
enum { SHORT_BATCH = 4 };

// The accesses whose last indices are constants apart, and go through an array without gaps.
typedef struct Run {
    Inst *root;    // the index, less its constant
    int32_t least; // of those constants
    int32_t step;
    uint32_t accesses;
    bool scattered; // neighbouring threads are far apart in it
} Run;

// A load that can be made at the start of a batch, or a store that can wait for its end.
typedef struct MovableAccess {
    Inst *inst;
    Run *run;       // or NULL
    int32_t offset; // from the run's root
} MovableAccess;

typedef struct BatchedLoop {
    SteppedLoop stepped;
    LIST(MovableAccess) accesses;
    LIST(Run *) runs;
    InstList written_steps; // which must be modest, or two rounds might touch one element
    uint32_t size;          // instructions in a round
    uint32_t words;         // that a round's movable accesses hold
    bool walks_rows;        // one goes through memory in short steps, far from its neighbours
    bool own_loads;         // one of those is not the same for all threads
} BatchedLoop;

// batch_accesses.c. False if there is nothing to gain.
bool find_movable_accesses(Lowering *lowering, const Dependence *dependence, BatchedLoop *loop);
// batch_loops.c. It leaves the blocks out of order.
void add_batches(const BatchedLoop *loop, uint32_t rounds);
