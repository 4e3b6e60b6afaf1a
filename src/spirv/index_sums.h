// The terms of an IndexModel as sums of a thread's ids, for one launch's lengths and values.
#pragma once

#include "spirv/index_model.h"

enum { MAX_QUOTIENTS = 4 };

// What a sum can be made of. A quotient is a term that has been divided by a known number, which
// lets `i / w * w + i % w` come out as `i`.
enum {
    SYMBOL_ONE,
    SYMBOL_LOCAL,                          // plus the axis
    SYMBOL_GROUP = SYMBOL_LOCAL + 3,       // likewise
    SYMBOL_GROUP_COUNT = SYMBOL_GROUP + 3, // along x
    SYMBOL_QUOTIENT,
    SYMBOLS = SYMBOL_QUOTIENT + MAX_QUOTIENTS
};

typedef struct Sum {
    bool known;
    int32_t factors[SYMBOLS]; // modulo 2^32
    uint32_t spread;          // later rounds of loops add up to this much
    uint8_t flat_axes;        // it holds only if the launch has one workgroup along these
    bool strides;             // it holds only in the first round of a loop that steps by the launch
} Sum;

// One for each term. `values` holds the inputs, and is overwritten.
Sum *model_sums(Arena *arena, const IndexModel *model, uint64_t *values);
// Whether it is a constant, plus each global id or each workgroup id times a factor.
bool sum_follows_ids(const IndexModel *model, const Sum *sum, bool of_groups);
