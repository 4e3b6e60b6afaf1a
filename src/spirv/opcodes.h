// What Shoal knows of each SPIR-V instruction that can stand in a module's tree.
#pragma once

#include "spirv/module.h"

typedef enum Effect {
    EFFECT_TYPE,
    EFFECT_CONSTANT,
    EFFECT_NONE,       // a function of its operands alone
    EFFECT_PINNED,     // changes nothing, but its value depends on where it stands
    EFFECT_WRITES,     // to memory, or orders accesses to it
    EFFECT_STRUCTURE,  // a function, parameter, label or merge
    EFFECT_TERMINATOR, // ends a block
} Effect;

typedef struct OpInfo {
    uint32_t first, last; // opcodes
    bool has_type, has_result;
    Effect effect;
    // A letter for each operand: i for an id, l for a literal word, m for memory operands and s for
    // a switch's cases. Those after a / are optional, and the last of them repeats.
    const char *operands;
} OpInfo;

// NULL for an instruction that Shoal does not take.
const OpInfo *op_info(SpvOp op);
// Also knows the extended instructions that write through a pointer.
Effect inst_effect(const Inst *inst);
bool op_is_atomic(SpvOp op);
// Whether its result depends on the other threads of a subgroup.
bool op_is_subgroup(SpvOp op);
