// Where the value of a read goes, which decides whether it matters that the read was outside its
// array.
//
// A value is used when it leaves the thread or steers it: it is stored to a buffer, picks the place
// of a write, goes to a subgroup operation, or decides a branch that has such effects. Until then
// it only flows: through arithmetic, selects and phis, into the index of another read, through a
// local array, and from a branch with no effects to the values that come out of it.
#pragma once

#include "spirv/analysis/cfg.h"
#include "spirv/capabilities.h"

enum {
    // On every path from here, all of the value is used. A bad one can be reported at once.
    FLOW_SURE = 1,
    // It may hold a read that only some paths use, so the kernel must track that as it runs.
    FLOW_TRACKED = 2,
    // A vector whose components may hold different reads.
    FLOW_SPLIT = 4
};

typedef struct ReadFlow {
    const Cfg *cfg;
    // By Inst.id. A local variable stands for its content, and the label of a quiet construct's
    // header for the branches in it.
    uint8_t *flags;
    uint32_t bound;
    uint8_t *effects; // by a header's index
} ReadFlow;

// With `tiles_count`, a store to workgroup memory may be a use too, though never a sure one.
ReadFlow find_read_flow(Module *module, const Cfg *cfg, InstList reads, bool tiles_count);

static inline uint8_t flow_of(const ReadFlow *flow, const Inst *inst) {
    return inst->id < flow->bound ? flow->flags[inst->id] : 0;
}

// The least construct round a block's branch that has no effect but on its own values and on
// workgroup memory, and that threads leave only by its merge. NULL where the branch is a use.
const Block *quiet_construct(const ReadFlow *flow, const Block *block);
bool stores_to_tiles(const ReadFlow *flow, const Block *header);
// A branch between two copies of the user's code does not use its condition.
void mark_equal_code(Module *module, Inst *branch);
bool picks_equal_code(const Inst *inst);
// Whether all that it does with its value is to put it in workgroup memory.
bool is_tile_store(const Inst *inst);
// Of a left shift that may move all of its operand past the bits that a mask then keeps: those
// bits. For any other instruction, UINT32_MAX.
uint32_t masked_shift_bits(const Inst *inst);
// Whether each component of its result comes from that component of its vector operands.
bool is_componentwise(const Inst *inst);
// Whether threads leave the construct only by its merge block.
bool construct_is_closed(const Cfg *cfg, const Block *header);
