// What the passes that check indices share.
#pragma once

#include "spirv/analysis/read_flow.h"
#include "spirv/passes/interval.h"
#include "spirv/passes/lowering.h"
#include "spirv/passes/probes.h"

// An index that must be below a limit, as unsigned numbers.
typedef struct IndexTest {
    Inst *index, *limit;
} IndexTest;

// bounds.c
// How many indices an instruction has: it may be an access, or pick a vector's component.
uint32_t index_count(const Inst *inst);
// Its limit is NULL if that index cannot go wrong.
IndexTest index_test(Lowering *lowering, const Inst *inst, uint32_t position);
bool writes_at_index(const Inst *inst);
// The read or write that `test` guards, for a message.
FaultSite site_of(const Lowering *lowering, const Inst *inst, IndexTest test);
void test_texel_coordinates(Lowering *lowering);

// Where code goes that must run just before an instruction, which its access chain must adjoin.
static inline Inst *access_start(Inst *inst) {
    return is_access(inst) && access_depth(inst) ? operand(inst, 0) : inst;
}

static inline bool may_need_check(const Inst *inst) {
    return is_access(inst) && operand(inst, 0)->op == SpvOpAccessChain && !is_speculable(inst);
}

// hoist.c. True if the access needed a check, and what the writer now assumes makes that needless.
bool assume_inside(Lowering *lowering, IntervalWriter *writer, const Inst *access);

// assume.c. Sets Lowered.premises.
void assume_indices(Lowering *lowering);

// track_reads.c
typedef struct TrackedRead {
    Inst *read;
    Inst *inside; // whether one of its indices is
    uint32_t site;
} TrackedRead;

void track_reads(Lowering *lowering, const ReadFlow *flow, const TrackedRead *reads,
                 uint32_t count);

// model_indices.c. Sets Lowered.model.
void model_indices(Lowering *lowering);

// added_threads.c
// Bit n is set if the instruction writes to a buffer at a place that follows the thread's global id
// in dimension n, and Variant.rounded has that bit.
uint8_t rounded_own_axes(const Lowering *lowering, const Dependence *dependence, const Inst *inst);
// Whether the thread is past those that the user asked for, along any of these axes.
Inst *is_added_thread(Lowering *lowering, Builder *builder, uint8_t axes);

// prints.c: the number of an OP_ASSERT's site, as add_fault_site gives it.
uint32_t add_assert_site(Lowering *lowering, const Inst *assertion);
