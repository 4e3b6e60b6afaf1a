#include "spirv/analysis/range.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

// Each question gets this many steps, and each value this many facts, so that time stays linear.
enum { FUEL = 200, MAX_FACTS = 64, MAX_CONDITION_DEPTH = 8 };

static Range anything(uint32_t bits) {
    return (Range){0, ((int64_t)1 << bits) - 1};
}

Range range_as_width(uint32_t bits, Range range, bool is_signed) {
    int64_t wrap = (int64_t)1 << bits, first = is_signed ? -wrap / 2 : 0;
    int64_t low = first + (int64_t)((uint64_t)(range.low - first) & (uint64_t)(wrap - 1));
    int64_t high = low + (range.high - range.low);
    return high < first + wrap ? (Range){low, high} : (Range){first, first + wrap - 1};
}

Range range_as(Range range, bool is_signed) {
    return range_as_width(32, range, is_signed);
}

static Range narrower(Range a, Range b) {
    return a.high - a.low <= b.high - b.low ? a : b;
}

// Keeps the ends small enough to multiply.
static Range settle(uint32_t bits, Range range) {
    return narrower(range_as_width(bits, range, false), range_as_width(bits, range, true));
}

static Range unite_as(uint32_t bits, Range a, Range b, bool is_signed) {
    a = range_as_width(bits, a, is_signed);
    b = range_as_width(bits, b, is_signed);
    return (Range){MIN(a.low, b.low), MAX(a.high, b.high)};
}

static Range unite(uint32_t bits, Range a, Range b) {
    return narrower(unite_as(bits, a, b, false), unite_as(bits, a, b, true));
}

bool comparison_at_width(uint32_t bits, Inst *condition, bool outcome, Comparison *comparison) {
    SpvOp op = condition->op;
    if (!op_has(op, TRAIT_INTEGER_ORDER) || !has_width(operand(condition, 0), bits))
        return false;
    // The opcodes run >, >=, <, <=, each unsigned and then signed.
    uint32_t position = op - SpvOpUGreaterThan;
    bool first_is_small = (position >= 4) == outcome;
    *comparison = (Comparison){without_casts(operand(condition, !first_is_small)),
                               without_casts(operand(condition, first_is_small)),
                               !(position & 2) == outcome, position & 1};
    return true;
}

bool comparison_of(Inst *condition, bool outcome, Comparison *comparison) {
    return comparison_at_width(32, condition, outcome, comparison);
}

static void add_fact(Ranges *ranges, Comparison holds, const Block *from) {
    Inst *sides[] = {holds.small, holds.large};
    for (int i = 0; i < 2; i++) {
        if (sides[i]->op == SpvOpConstant)
            continue;
        Fact fact = {ranges->facts[sides[i]->id], holds, from};
        ranges->facts[sides[i]->id] = arena_copy(ranges->module->arena, &fact, sizeof fact);
    }
}

static void learn(Ranges *ranges, Inst *condition, bool outcome, const Block *from, int depth) {
    SpvOp op = condition->op;
    Comparison comparison;
    if (depth > MAX_CONDITION_DEPTH)
        return;
    if (op == SpvOpLogicalNot) {
        learn(ranges, operand(condition, 0), !outcome, from, depth + 1);
    } else if (op == (outcome ? SpvOpLogicalAnd : SpvOpLogicalOr)) {
        learn(ranges, operand(condition, 0), outcome, from, depth + 1);
        learn(ranges, operand(condition, 1), outcome, from, depth + 1);
    } else if (comparison_at_width(ranges->bits, condition, outcome, &comparison)) {
        add_fact(ranges, comparison, from);
    } else if ((op == SpvOpIEqual || op == SpvOpINotEqual) &&
               has_width(operand(condition, 0), ranges->bits)) {
        Inst *a = without_casts(operand(condition, 0));
        Inst *b = without_casts(operand(condition, 1));
        if (outcome == (op == SpvOpIEqual)) {
            add_fact(ranges, (Comparison){a, b}, from);
            add_fact(ranges, (Comparison){b, a}, from);
        } else if (b->op == SpvOpConstant && !literal(b, 0)) {
            add_fact(ranges, (Comparison){b, a, 1}, from);
        }
    }
}

const Fact *fact_at(const Ranges *ranges, const Inst *value, const Block *at, const Fact *after) {
    const Fact *fact = after                       ? after->next
                       : value->id < ranges->bound ? ranges->facts[value->id]
                                                   : NULL;
    for (int looked = 0; fact && looked < MAX_FACTS; looked++, fact = fact->next)
        if (dominates(fact->from, at))
            return fact;
    return NULL;
}

static Range evaluate(Ranges *ranges, Inst *value, const Block *at, bool compare);

static Range multiply(uint32_t bits, Range a, Range b) {
    a = settle(bits, a);
    b = settle(bits, b);
    if (multiply_saturating(MAX(-a.low, a.high), MAX(-b.low, b.high)) >> bits >> 8)
        return anything(bits);
    int64_t products[] = {a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high};
    return (Range){MIN(MIN(products[0], products[1]), MIN(products[2], products[3])),
                   MAX(MAX(products[0], products[1]), MAX(products[2], products[3]))};
}

static int64_t fill_bits(int64_t value) {
    int64_t filled = 0;
    while (filled < value)
        filled = filled * 2 + 1;
    return filled;
}

static Range extended_range(uint32_t bits, uint32_t op, Range first, Range second) {
    bool is_signed = op == GLSLstd450SMin || op == GLSLstd450SMax;
    Range a = range_as_width(bits, first, is_signed), b = range_as_width(bits, second, is_signed);
    if (op == GLSLstd450SMin || op == GLSLstd450UMin)
        return (Range){MIN(a.low, b.low), MIN(a.high, b.high)};
    if (op == GLSLstd450SMax || op == GLSLstd450UMax)
        return (Range){MAX(a.low, b.low), MAX(a.high, b.high)};
    return anything(bits);
}

Range range_of_operation(uint32_t bits, uint32_t op, bool extended, Range first, Range second) {
    if (extended)
        return extended_range(bits, op, first, second);
    Range a = range_as_width(bits, first, false), b = range_as_width(bits, second, false);
    bool natural = !((a.high | b.high) >> (bits - 1));
    switch (op) {
    case SpvOpIAdd:
        return (Range){first.low + second.low, first.high + second.high};
    case SpvOpISub:
        return (Range){first.low - second.high, first.high - second.low};
    case SpvOpIMul:
        return multiply(bits, first, second);
    case SpvOpSDiv:
    case SpvOpUDiv:
        return b.low && (natural || op == SpvOpUDiv) ? (Range){a.low / b.high, a.high / b.low}
                                                     : anything(bits);
    case SpvOpSRem:
    case SpvOpSMod:
    case SpvOpUMod:
        return b.low && (natural || op == SpvOpUMod) ? (Range){0, MIN(a.high, b.high - 1)}
                                                     : anything(bits);
    case SpvOpShiftLeftLogical:
        return b.high < bits
                   ? multiply(bits, first, (Range){(int64_t)1 << b.low, (int64_t)1 << b.high})
                   : anything(bits);
    case SpvOpShiftRightArithmetic:
    case SpvOpShiftRightLogical:
        return b.high < bits && (natural || op == SpvOpShiftRightLogical)
                   ? (Range){a.low >> b.high, a.high >> b.low}
                   : anything(bits);
    case SpvOpBitwiseAnd:
        return (Range){0, MIN(a.high, b.high)};
    case SpvOpBitwiseOr:
    case SpvOpBitwiseXor:
        return (Range){0, fill_bits(MAX(a.high, b.high))};
    default:
        return anything(bits);
    }
}

// The comparison that shows a difference not to be negative, or NULL.
static const Comparison *order_of_terms(const Ranges *ranges, const Inst *difference,
                                        const Block *at) {
    Inst *first = without_casts(operand(difference, 0));
    for (const Fact *fact = NULL; (fact = fact_at(ranges, first, at, fact));)
        if (fact->holds.large == first &&
            fact->holds.small == without_casts(operand(difference, 1)))
            return &fact->holds;
    return NULL;
}

static Range binary_range(Ranges *ranges, const Inst *inst, const Block *at) {
    uint32_t bits = ranges->bits;
    bool extended = inst->op == SpvOpExtInst;
    Range a = evaluate(ranges, operand(inst, inst->count - 2), at, true);
    Range b = evaluate(ranges, operand(inst, inst->count - 1), at, true);
    const Comparison *order = inst->op == SpvOpISub ? order_of_terms(ranges, inst, at) : NULL;
    if (!order)
        return range_of_operation(bits, extended ? literal(inst, 1) : inst->op, extended, a, b);
    return (Range){0, MAX(0, range_as_width(bits, a, order->is_signed).high -
                                 range_as_width(bits, b, order->is_signed).low)};
}

static Range phi_range(Ranges *ranges, const Inst *phi) {
    const Block *home = block_of(ranges->cfg, phi->parent);
    if (phi->id < ranges->bound && ranges->loops[phi->id])
        return *ranges->loops[phi->id];
    if (!home || home->continuing)
        return anything(ranges->bits);
    Range all = anything(ranges->bits);
    for (uint32_t i = 0; i < phi->count; i += 2) {
        const Block *from = block_of(ranges->cfg, operand(phi, i + 1));
        Range one = from ? evaluate(ranges, operand(phi, i), from, true) : anything(ranges->bits);
        all = i ? unite(ranges->bits, all, one) : one;
    }
    return all;
}

static Range own_range(Ranges *ranges, const Inst *inst, const Block *at) {
    SpvOp op = inst->op;
    if (id_of(inst).kind == ID_LOCAL)
        return (Range){0, id_of(inst).local_size - 1};
    if (op == SpvOpPhi)
        return phi_range(ranges, inst);
    if (op == SpvOpSelect) {
        Range first = evaluate(ranges, operand(inst, 1), at, true);
        return unite(ranges->bits, first, evaluate(ranges, operand(inst, 2), at, true));
    }
    if (op == SpvOpUConvert && type_bits(operand(inst, 0)->type) < ranges->bits)
        return (Range){0, (1 << type_bits(operand(inst, 0)->type)) - 1};
    bool binary =
        op == SpvOpExtInst
            ? glsl_family(literal(inst, 1)) == GLSL_MIN_MAX && inst->count == 4
            : op_has(op, TRAIT_INTEGER_MATH | TRAIT_SHIFT | TRAIT_BITWISE) && inst->count == 2;
    return binary && has_width(operand(inst, inst->count - 1), ranges->bits)
               ? binary_range(ranges, inst, at)
               : anything(ranges->bits);
}

// A counter that goes from 0 in steps of 16, and is below 64, is at most 48. Only the power of two
// in its step counts, since those bits stay the same even if it wraps.
static Range keep_to_steps(const Inst *value, Range range) {
    for (uint32_t i = 0; value->op == SpvOpPhi && value->count == 4 && i < 4; i += 2) {
        const Inst *next = without_casts(operand(value, 2 - i));
        uint64_t start, step;
        if (constant_value(operand(value, i), &start) && next->op == SpvOpIAdd &&
            without_casts(operand(next, 0)) == value && constant_value(operand(next, 1), &step) &&
            step) {
            int64_t high = range.high - (int64_t)((range.high - start) & ((step & -step) - 1));
            range.high = MAX(range.low, high);
        }
    }
    return range;
}

// The other side of a comparison is judged without its own, since those lead back here.
static Range evaluate(Ranges *ranges, Inst *value, const Block *at, bool compare) {
    value = without_casts(value);
    if (value->op == SpvOpConstant)
        return settle(ranges->bits, (Range){literal(value, 0), literal(value, 0)});
    if (!ranges->fuel)
        return anything(ranges->bits);
    ranges->fuel--;
    Range range = settle(ranges->bits, own_range(ranges, value, at));
    for (const Fact *fact = NULL; ranges->fuel && (fact = fact_at(ranges, value, at, fact));) {
        const Comparison *holds = &fact->holds;
        Inst *other = holds->small == value ? holds->large : holds->small;
        if (!compare && other->op != SpvOpConstant)
            continue;
        Range limit =
            range_as_width(ranges->bits, evaluate(ranges, other, at, false), holds->is_signed);
        Range known = range_as_width(ranges->bits, range, holds->is_signed);
        if (holds->small == value)
            known.high = MIN(known.high, limit.high - holds->gap);
        else
            known.low = MAX(known.low, limit.low + holds->gap);
        if (known.low <= known.high)
            range = narrower(known, range);
    }
    return keep_to_steps(value, range);
}

Range range_at(Ranges *ranges, Inst *value, const Block *at) {
    ranges->fuel = FUEL;
    return evaluate(ranges, value, at, true);
}

// Guesses that the variable moves only up or only down, and keeps a guess that a round preserves.
static void bound_loop_variable(Ranges *ranges, const Block *header, const Inst *phi) {
    const Block *before = block_of(ranges->cfg, loop_preheader(ranges->cfg, header));
    const Block *latch = block_of(ranges->cfg, loop_latch(ranges->cfg, header));
    Range start = range_at(ranges, phi_value(phi, before->label), before);
    Range *guess = ranges->loops[phi->id] = NEW(ranges->module->arena, Range);
    Range best = anything(ranges->bits);
    for (int attempt = 0; attempt < 4; attempt++) {
        bool is_signed = attempt & 1;
        Range limits = range_as_width(ranges->bits, anything(ranges->bits), is_signed);
        Range first = range_as_width(ranges->bits, start, is_signed);
        *guess = attempt & 2 ? (Range){limits.low, first.high} : (Range){first.low, limits.high};
        Range next = range_as_width(
            ranges->bits, range_at(ranges, phi_value(phi, latch->label), latch), is_signed);
        if (next.low >= guess->low && next.high <= guess->high)
            best = narrower(best, unite_as(ranges->bits, first, next, is_signed));
    }
    *guess = best;
}

Ranges find_ranges_of_width(Module *module, const Cfg *cfg, uint32_t bits) {
    Ranges ranges = {module,
                     cfg,
                     bits,
                     module->bound,
                     NEW_ARRAY(module->arena, Fact *, module->bound),
                     NEW_ARRAY(module->arena, Range *, module->bound)};
    // Backward, so that each list starts with the facts that reach furthest.
    for (const Block *block = cfg->blocks + cfg->count; block-- > cfg->blocks;) {
        const Inst *before = sole_predecessor(block->label);
        if (before && before->last->op == SpvOpBranchConditional)
            learn(&ranges, operand(before->last, 0), operand(before->last, 1) == block->label,
                  block, 0);
    }
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++)
        for (Inst *phi = block->label->first; block->continuing && phi->op == SpvOpPhi;
             phi = phi->next)
            if (has_width(phi, bits))
                bound_loop_variable(&ranges, block, phi);
    return ranges;
}

Ranges find_ranges(Module *module, const Cfg *cfg) {
    return find_ranges_of_width(module, cfg, 32);
}

// Whether value + gap <= limit, unsigned, by a short chain of comparisons.
static bool leads_to(Ranges *ranges, Inst *value, uint32_t gap, Inst *limit, const Block *at,
                     int depth) {
    value = without_casts(value);
    if (value == limit || !depth)
        return value == limit && !gap;
    if (value->op == SpvOpExtInst && literal(value, 1) == GLSLstd450UMin &&
        (leads_to(ranges, operand(value, 2), gap, limit, at, depth - 1) ||
         leads_to(ranges, operand(value, 3), gap, limit, at, depth - 1)))
        return true;
    int tried = 0;
    for (const Fact *fact = NULL; tried < 8 && (fact = fact_at(ranges, value, at, fact)); tried++) {
        const Comparison *holds = &fact->holds;
        if (holds->small == value &&
            leads_to(ranges, holds->large, gap && !holds->gap, limit, at, depth - 1) &&
            (!holds->is_signed ||
             range_as_width(ranges->bits, range_at(ranges, value, at), true).low >= 0))
            return true;
    }
    return false;
}

bool proves_below(Ranges *ranges, Inst *index, Inst *limit, const Block *at) {
    int64_t largest = range_as_width(ranges->bits, range_at(ranges, index, at), false).high;
    return largest < range_as_width(ranges->bits, range_at(ranges, limit, at), false).low ||
           leads_to(ranges, index, 1, without_casts(limit), at, 3);
}
