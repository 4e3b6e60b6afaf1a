// Loops whose rounds can be counted before they start.
#pragma once

#include "spirv/analysis/cfg.h"

// A 32-bit phi that moves by the same step in each round.
typedef struct Induction {
    SpvOp op; // SpvOpIAdd or SpvOpISub
    Inst *step;
} Induction;

// The loop goes on while a counter plus `offset` is below the limit, or above it if it falls.
typedef struct LoopCount {
    Inst *exit;          // the block that compares them
    Inst *counter;       // a phi
    Inst *first, *limit; // the counter's first value, and what it is compared with
    uint32_t offset;
    uint32_t stride; // how far it moves in a round
    uint32_t gap;    // 1 if it may not equal the limit
    bool rises, is_signed;
    bool until_equal; // the comparison is !=, and the stride is 1
} LoopCount;

// Whether a value has nothing in it that changes from round to round. It may stand inside the loop.
bool is_loop_invariant(const Cfg *cfg, const Block *header, const Inst *value);
bool find_induction(const Cfg *cfg, const Block *header, const Inst *phi, Induction *induction);
// False unless that comparison is the loop's one way out, and each round passes it. If the counter
// wraps before it meets the limit, such a loop never ends.
bool find_loop_count(const Cfg *cfg, const Block *header, LoopCount *count);
// Whether a block's branch may leave its loop, and otherwise stays in it.
bool is_loop_exit(const Block *block);
