// Builds the terms of an IndexModel.
#pragma once

#include "spirv/index_model.h"
#include "spirv/passes/lowering.h"

// The number of the term TERM_UNKNOWN.
enum { NO_TERM = 0 };

typedef struct Modeller {
    Lowering *lowering;
    Cfg cfg;
    uint32_t most_terms;
    LIST(Term) terms;
    LIST(uint32_t) of_value; // by Inst.id: 1 + its term, or 0 until it is asked for
    uint32_t *of_block;      // by Block.index: likewise, for whether it is reached
    uint32_t depth;
} Modeller;

Modeller modeller_new(Lowering *lowering, uint32_t most_terms);
// A model with these terms, and no accesses or premises yet.
IndexModel *modeller_finish(const Modeller *modeller);

// The term for a value, as it is in a block.
uint32_t term_at(Modeller *modeller, Inst *value, const Block *at);
// True only if a thread is sure to reach the block. Ask about all earlier blocks first, in order,
// which keeps the recursion shallow.
uint32_t term_reached(Modeller *modeller, const Block *block);
// The threads that the user asked for.
uint32_t term_threads(Modeller *modeller, uint32_t axis);
uint32_t term_operation(Modeller *modeller, SpvOp op, uint32_t a, uint32_t b);
uint32_t term_and(Modeller *modeller, uint32_t a, uint32_t b);
