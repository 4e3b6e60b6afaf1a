// Every end of an interval is assumed to be within 2^30 of zero, so no sum of two overflows.
#include "spirv/passes/interval.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

enum { SMALL = 1 << 30, USEFUL = 1 << 24, MAX_DEPTH = 8 };

static const Interval unknown = {0};

static Inst *number(const IntervalWriter *writer, int64_t value) {
    return constant_u32(writer->builder.module, (uint32_t)value);
}

static void assume(IntervalWriter *writer, Inst *condition) {
    writer->assumed = build_binary(&writer->builder, SpvOpLogicalAnd, writer->assumed, condition);
}

void assume_at_most(IntervalWriter *writer, Inst *a, Inst *b) {
    assume(writer, build_binary(&writer->builder, SpvOpSLessThanEqual, a, b));
}

static Inst *small(IntervalWriter *writer, Inst *value) {
    Builder *builder = &writer->builder;
    assume(writer, build_with(builder, SpvOpULessThan, build_with(builder, SpvOpIAdd, value, SMALL),
                              2U * SMALL));
    return value;
}

// Moves it ahead of the loop, if it is the same in every round.
static bool is_invariant(IntervalWriter *writer, Inst *value, int depth) {
    if (!value->parent ||
        !construct_holds(writer->loop, block_of(writer->ranges->cfg, value->parent)))
        return true;
    if (depth == MAX_DEPTH || !is_speculable(value))
        return false;
    for (uint32_t i = 0; value->op != SpvOpLoad && i < value->count; i++)
        if (operand(value, i) && !is_invariant(writer, operand(value, i), depth + 1))
            return false;
    move_to(&writer->builder, value);
    return true;
}

static Inst *add(IntervalWriter *writer, SpvOp op, Inst *a, Inst *b) {
    return a && b ? small(writer, build_binary(&writer->builder, op, a, b)) : NULL;
}

// Floats tell whether it overflows more cheaply than a wide product would.
static Inst *multiply(IntervalWriter *writer, Inst *a, Inst *b) {
    Builder *builder = &writer->builder;
    Module *module = builder->module;
    Inst *product = build_binary(builder, SpvOpIMul, a, b);
    if (b->op == SpvOpConstant || a->op == SpvOpConstant) {
        Inst *other = b->op == SpvOpConstant ? a : b;
        int64_t factor = (int32_t)literal(b->op == SpvOpConstant ? b : a, 0);
        int64_t most = (SMALL - 1) / MAX(1, MAX(factor, -factor));
        assume(writer, build_with(builder, SpvOpULessThanEqual,
                                  build_with(builder, SpvOpIAdd, other, most), 2 * most));
        return product;
    }
    Inst *real = type_float(module, 32);
    Inst *first = BUILD(builder, SpvOpConvertSToF, real, a);
    Inst *estimate =
        BUILD(builder, SpvOpFMul, real, first, BUILD(builder, SpvOpConvertSToF, real, b));
    assume(writer, BUILD(builder, SpvOpFOrdLessThan, type_bool(module),
                         build_glsl(builder, GLSLstd450FAbs, real, &estimate, 1),
                         constant_float(module, real, SMALL * 0.999)));
    return product;
}

// The lesser or greater of two ends. With `either`, one that is unknown does not count.
static Inst *pick(IntervalWriter *writer, enum GLSLstd450 op, Inst *a, Inst *b, bool either) {
    if (!a || !b || a == b)
        return either || a == b ? (a ? a : b) : NULL;
    if (a->op == SpvOpConstant && b->op == SpvOpConstant)
        return ((int32_t)literal(a, 0) < (int32_t)literal(b, 0)) == (op == GLSLstd450SMin) ? a : b;
    return build_glsl(&writer->builder, op, a->type, INSTS(a, b));
}

static Interval unite(IntervalWriter *writer, Interval a, Interval b) {
    Inst *low = pick(writer, GLSLstd450SMin, a.low, b.low, false);
    return (Interval){low, pick(writer, GLSLstd450SMax, a.high, b.high, false)};
}

static bool is_whole(Interval interval) {
    return interval.low && interval.high;
}

static bool assume_natural(IntervalWriter *writer, Interval interval) {
    if (is_whole(interval))
        assume_at_most(writer, number(writer, 0), interval.low);
    return is_whole(interval);
}

// Whether an end is a constant with that sign, or zero.
static bool has_sign(const Inst *end, int sign) {
    return end && end->op == SpvOpConstant && (int64_t)(int32_t)literal(end, 0) * sign >= 0;
}

// A sum that is open at one end may wrap round to the other, unless a term only leads away from it.
static Interval sum_of(IntervalWriter *writer, SpvOp op, Interval a, Interval b) {
    int sign = op == SpvOpIAdd ? 1 : -1;
    Interval term = op == SpvOpIAdd ? b : (Interval){b.high, b.low};
    bool whole = is_whole(a) && is_whole(b);
    Interval sum = unknown;
    if (whole || has_sign(a.high, -1) || has_sign(term.high, -sign))
        sum.low = add(writer, op, a.low, term.low);
    if (whole || has_sign(a.low, 1) || has_sign(term.low, sign))
        sum.high = add(writer, op, a.high, term.high);
    return sum;
}

static Interval product_of(IntervalWriter *writer, Interval a, Interval b) {
    if (a.low == a.high && b.low != b.high)
        return product_of(writer, b, a);
    if (!is_whole(a) || !assume_natural(writer, b))
        return unknown;
    Interval by_least = {multiply(writer, a.low, b.low)};
    by_least.high = multiply(writer, a.high, b.low);
    if (b.low == b.high)
        return by_least;
    Interval by_most = {multiply(writer, a.low, b.high)};
    by_most.high = multiply(writer, a.high, b.high);
    return unite(writer, by_least, by_most);
}

static Interval binary_interval(IntervalWriter *writer, const Inst *inst, const Block *at) {
    Builder *builder = &writer->builder;
    SpvOp op = inst->op;
    Interval a = write_interval(writer, operand(inst, 0), at);
    Interval b = write_interval(writer, operand(inst, 1), at);
    bool constant = operand(inst, 1)->op == SpvOpConstant;
    uint32_t amount = constant ? literal(operand(inst, 1), 0) : 0;
    Inst *low = NULL;
    switch (op) {
    case SpvOpIAdd:
    case SpvOpISub:
        return sum_of(writer, op, a, b);
    case SpvOpIMul:
        return product_of(writer, a, b);
    case SpvOpShiftLeftLogical:
        low = number(writer, 1 << MIN(amount, 30));
        return constant && amount < 30 ? product_of(writer, a, (Interval){low, low}) : unknown;
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
    case SpvOpUDiv:
    case SpvOpSDiv:
        if (!amount || amount >= (op == SpvOpUDiv || op == SpvOpSDiv ? SMALL : 32) ||
            !assume_natural(writer, a))
            return unknown;
        op = op == SpvOpUDiv || op == SpvOpSDiv ? SpvOpUDiv : SpvOpShiftRightLogical;
        low = build_with(builder, op, a.low, amount);
        return (Interval){low, build_with(builder, op, a.high, amount)};
    case SpvOpUMod:
    case SpvOpSRem:
    case SpvOpSMod:
        if (!is_whole(b) || (op != SpvOpUMod && !assume_natural(writer, a)))
            return unknown;
        assume_at_most(writer, number(writer, 1), b.low);
        return (Interval){number(writer, 0), build_with(builder, SpvOpISub, b.high, 1)};
    case SpvOpBitwiseAnd:
        return assume_natural(writer, b) ? (Interval){number(writer, 0), b.high} : unknown;
    default:
        return unknown;
    }
}

static Interval extended_interval(IntervalWriter *writer, const Inst *inst, const Block *at) {
    uint32_t op = literal(inst, 1);
    if (op != GLSLstd450UMin && op != GLSLstd450SMin && op != GLSLstd450SMax)
        return unknown;
    Interval last = write_interval(writer, operand(inst, 3), at);
    if (op == GLSLstd450UMin) {
        if (!is_whole(last))
            last = write_interval(writer, operand(inst, 2), at);
        return assume_natural(writer, last) ? (Interval){number(writer, 0), last.high} : unknown;
    }
    Interval first = write_interval(writer, operand(inst, 2), at);
    Inst *low = pick(writer, (enum GLSLstd450)op, first.low, last.low, op == GLSLstd450SMax);
    return (Interval){
        low, pick(writer, (enum GLSLstd450)op, first.high, last.high, op == GLSLstd450SMin)};
}

// What the branches on the way say of it. Their other sides must not lead back to it.
static Interval compared_interval(IntervalWriter *writer, Inst *value, const Block *at) {
    Interval known = unknown;
    for (const Fact *fact = NULL;
         writer->fuel && (fact = fact_at(writer->ranges, value, at, fact));) {
        const Comparison *holds = &fact->holds;
        Inst *other = holds->small == value ? holds->large : holds->small;
        bool simple =
            other->op == SpvOpPhi ? other->parent != value->parent : is_invariant(writer, other, 0);
        if (!simple || (holds->small != value && !holds->is_signed))
            continue;
        Interval limit = write_interval(writer, other, at);
        Inst *gap = number(writer, holds->gap);
        if (holds->small != value) {
            known.low = pick(writer, GLSLstd450SMax, known.low,
                             add(writer, SpvOpIAdd, limit.low, gap), true);
        } else if (holds->is_signed || assume_natural(writer, limit)) {
            known.high = pick(writer, GLSLstd450SMin, known.high,
                              add(writer, SpvOpISub, limit.high, gap), true);
            known.low = known.low || holds->is_signed ? known.low : number(writer, 0);
        }
    }
    return known;
}

// A variable that steps one way, and is stopped by a comparison before it can wrap, never passes
// its first value going the other.
static Interval loop_interval(IntervalWriter *writer, Inst *phi) {
    const Cfg *cfg = writer->ranges->cfg;
    const Block *header = block_of(cfg, phi->parent);
    if (!header->continuing)
        return unknown;
    const Block *before = block_of(cfg, loop_preheader(cfg, header));
    const Block *latch = block_of(cfg, loop_latch(cfg, header));
    const Inst *next = without_casts(phi_value(phi, latch->label));
    if ((next->op != SpvOpIAdd && next->op != SpvOpISub) ||
        without_casts(operand(next, 0)) != phi || !is_invariant(writer, operand(next, 1), 0))
        return unknown;
    Interval step = write_interval(writer, operand(next, 1), latch);
    bool falls = next->op == SpvOpISub;
    if (step.low && step.low->op == SpvOpConstant && (int32_t)literal(step.low, 0) < 0)
        falls = !falls;
    else if (!assume_natural(writer, step))
        return unknown;
    Interval stop = compared_interval(writer, phi, latch);
    if (!(falls ? stop.low : stop.high))
        return unknown;
    Interval first = write_interval(writer, phi_value(phi, before->label), before);
    return falls ? (Interval){NULL, first.high} : (Interval){first.low, NULL};
}

static Interval own_interval(IntervalWriter *writer, Inst *value, const Block *at) {
    SpvOp op = value->op;
    if (op == SpvOpPhi)
        return loop_interval(writer, value);
    if (op == SpvOpExtInst)
        return extended_interval(writer, value, at);
    if (op == SpvOpSelect) {
        Interval first = write_interval(writer, operand(value, 1), at);
        return unite(writer, first, write_interval(writer, operand(value, 2), at));
    }
    bool binary = op_has(op, TRAIT_INTEGER_MATH | TRAIT_SHIFT | TRAIT_BITWISE) && value->count == 2;
    return binary && is_int32(operand(value, 1)->type) ? binary_interval(writer, value, at)
                                                       : unknown;
}

Interval write_interval(IntervalWriter *writer, Inst *value, const Block *at) {
    Builder *builder = &writer->builder;
    value = without_casts(value);
    if (!writer->fuel)
        return unknown;
    writer->fuel--;
    Range range = range_as(range_at(writer->ranges, value, at), true);
    Interval fixed = {range.low >= -USEFUL && range.low < SMALL ? number(writer, range.low) : NULL,
                      range.high <= USEFUL && range.high >= -SMALL ? number(writer, range.high)
                                                                   : NULL};
    if (is_invariant(writer, value, 0)) {
        Inst *point = build_cast(builder, type_u32(builder->module), value);
        return (Interval){is_whole(fixed) ? point : small(writer, point), point};
    }
    Interval known = compared_interval(writer, value, at);
    // An unsigned comparison gives 0 as the least, where a loop's first value says more.
    if (!(known.low || fixed.low) || !known.high || (value->op == SpvOpPhi && !is_whole(fixed))) {
        Inst *assumed = writer->assumed;
        Interval own = own_interval(writer, value, at);
        if (!own.low && !own.high)
            writer->assumed = assumed;
        known.low = pick(writer, GLSLstd450SMax, known.low, own.low, true);
        known.high = pick(writer, GLSLstd450SMin, known.high, own.high, true);
    }
    if (!known.low || known.low->op == SpvOpConstant)
        known.low = pick(writer, GLSLstd450SMax, known.low, fixed.low, true);
    if (!known.high || known.high->op == SpvOpConstant)
        known.high = pick(writer, GLSLstd450SMin, known.high, fixed.high, true);
    return known;
}
