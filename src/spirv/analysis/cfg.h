// A function's control flow: its order, dominators and constructs. Editing a branch makes it stale.
#pragma once

#include "spirv/module.h"

typedef struct Block {
    Inst *label;
    uint32_t index;
    bool reachable;          // a merge or continue block need not be
    struct Block *dominator; // the nearest; NULL for the first block and unreachable ones
    uint32_t enter, size;    // its run in Cfg.by_dominance
    // The headers of the innermost constructs round it, or NULL. A header is outside its own.
    struct Block *construct, *loop, *breakable;
    struct Block *merge, *continuing; // of a header; only a loop has the second
} Block;

typedef struct BlockSlot {
    const Inst *label;
    Block *block;
} BlockSlot;

typedef struct Cfg {
    // In structured order: only a loop's back edge leads to an earlier block, and a construct is
    // the run from its header up to its merge.
    Block *blocks;
    uint32_t count;
    Block **by_dominance; // the reachable blocks, each followed by all that it dominates
    uint32_t reachable_count;
    // A hash table. An array by id would be as long as the module, for each of its functions; and
    // a Map makes lowering a quarter slower.
    BlockSlot *slots;
    uint32_t slot_count;
} Cfg;

// Leaves out the blocks that neither a branch nor a merge instruction leads to.
Cfg find_cfg(Module *module, Inst *function);

// The label's slot, or the empty one that it would take.
static inline BlockSlot *block_slot_of(const Cfg *cfg, const Inst *label) {
    uint32_t hash = label->id * 0x9e3779b9U;
    uint32_t at = (uint32_t)((uint64_t)hash * cfg->slot_count >> 32);
    while (cfg->slots[at].label && cfg->slots[at].label != label)
        at = at ? at - 1 : cfg->slot_count - 1;
    return &cfg->slots[at];
}

// NULL for a block that is left out, or new; and for the parent of a global.
static inline Block *block_of(const Cfg *cfg, const Inst *label) {
    return block_slot_of(cfg, label)->block;
}

static inline bool dominates(const Block *a, const Block *b) {
    return a->reachable && b->reachable && b->enter - a->enter < a->size;
}

// With the header, and without the merge block.
static inline bool construct_holds(const Block *header, const Block *block) {
    return block && block >= header && block < header->merge;
}

static inline bool is_branch(const Inst *inst) {
    return inst->op == SpvOpBranch || inst->op == SpvOpBranchConditional || inst->op == SpvOpSwitch;
}

// The label that a terminator's operand names, or NULL.
static inline Inst *branch_target(const Inst *terminator, uint32_t index) {
    Inst *def = operand(terminator, index);
    return def && def->op == SpvOpLabel ? def : NULL;
}

// Its OpLoopMerge or OpSelectionMerge, or NULL.
Inst *block_merge(const Inst *label);
// NULL unless exactly one edge leads to it.
Inst *sole_predecessor(const Inst *label);
Inst *first_block(const Inst *function);
// What a phi takes from that predecessor, or NULL.
Inst *phi_value(const Inst *phi, const Inst *predecessor);

// The blocks that lead to the header of a loop in normal form: from outside, and from its end.
Inst *loop_preheader(const Cfg *cfg, const Block *header);
Inst *loop_latch(const Cfg *cfg, const Block *header);
// The block whose conditional branch is the one way out of a loop. NULL unless every round passes
// through it, and nothing returns or skips to the next round.
Block *loop_sole_exit(const Cfg *cfg, const Block *header);
