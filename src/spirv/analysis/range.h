// The values that a 32-bit integer can take, from its arithmetic and the branches that lead to it.
#pragma once

#include "spirv/analysis/cfg.h"

// The value is congruent, modulo 2^32, to one of these. So wrapping needs no special care.
typedef struct Range {
    int64_t low, high;
} Range;

// small + gap <= large, without wrapping. Both are without_casts.
typedef struct Comparison {
    Inst *small, *large;
    uint32_t gap;
    bool is_signed;
} Comparison;

typedef struct Fact {
    struct Fact *next;
    Comparison holds;
    const Block *from; // in every block that this dominates
} Fact;

typedef struct Ranges {
    Module *module;
    const Cfg *cfg;
    uint32_t bits; // of the integers: 32, but fewer where a test tries every value
    uint32_t bound;
    Fact **facts;  // by Inst.id: a list of those that name it
    Range **loops; // by Inst.id: of the phis in loops' headers
    uint32_t fuel;
} Ranges;

Ranges find_ranges(Module *module, const Cfg *cfg);
Ranges find_ranges_of_width(Module *module, const Cfg *cfg, uint32_t bits);
Range range_at(Ranges *ranges, Inst *value, const Block *at);
// The same set, or a larger one, within the limits of u32 or i32.
Range range_as(Range range, bool is_signed);
Range range_as_width(uint32_t bits, Range range, bool is_signed);
// What an operation on two integers of that width can give. `op` is an opcode or, with `extended`,
// an instruction of GLSL.std.450.
Range range_of_operation(uint32_t bits, uint32_t op, bool extended, Range first, Range second);
// Whether index < limit, unsigned.
bool proves_below(Ranges *ranges, Inst *index, Inst *limit, const Block *at);

static inline bool has_width(const Inst *value, uint32_t bits) {
    return value->type && value->type->op == SpvOpTypeInt && literal(value->type, 0) == bits;
}

// The first fact about `value` that holds at a block, or the next after `after`. NULL at the end.
const Fact *fact_at(const Ranges *ranges, const Inst *value, const Block *at, const Fact *after);
// What an integer comparison says when it comes out as `outcome`. False for anything else.
bool comparison_of(Inst *condition, bool outcome, Comparison *comparison);
// Likewise, for integers of any one width.
bool comparison_at_width(uint32_t bits, Inst *condition, bool outcome, Comparison *comparison);
