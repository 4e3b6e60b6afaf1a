// Bounds an index in a loop by code that runs ahead of the loop, for hoist.c, or in a launch
// by code that the host evaluates, for assume.c:
//
//     for (k = 0; k < n; k++)          low = row * n;  high = row * n + (n - 1);
//         sum += a[row * n + k];  =>   assumed = "none of that wraps";
//
// Every end of an interval is assumed to be within a quarter of the integers' range of zero, which
// is 2^30, so no sum of two overflows. tests/spirv/test_intervals.c holds this arithmetic to every
// value of integers that are a few bits wide.
#include "spirv/passes/interval.h"

#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"

enum { LOOP_FUEL = 60, LAUNCH_FUEL = 200 };

static const Interval unknown = {0};

static int64_t small_limit(const IntervalWriter *writer) {
    return (int64_t)1 << (writer->ranges->bits - 2);
}

// A constant end that is farther from zero than this, 2^24, would pass no array's length.
static int64_t useful_limit(const IntervalWriter *writer) {
    return MIN((int64_t)1 << (writer->ranges->bits * 3 / 4), small_limit(writer) - 1);
}

static Inst *number(const IntervalWriter *writer, int64_t value) {
    Module *module = writer->builder.module;
    return constant_bits(module, type_int(module, writer->ranges->bits, false), (uint64_t)value);
}

static int64_t signed_value(const Inst *constant) {
    return sign_extend(literal(constant, 0), type_bits(constant->type));
}

// As build_binary, whose integer results are 32 bits wide, but at the width of the ranges.
static Inst *compute(IntervalWriter *writer, SpvOp op, Inst *a, Inst *b) {
    Builder *builder = &writer->builder;
    Inst *type = number(writer, 0)->type;
    if (op_has(op, TRAIT_INTEGER_COMPARISON))
        return build_binary(builder, op, a, b);
    Inst *simple = fold(builder->module, &(Operation){op, 0, type, (Operand[]){{a}, {b}}, 2});
    simple = simple ? simple : identity_of(op, a, b);
    return simple ? simple : BUILD(builder, op, type, a, b);
}

static Inst *with(IntervalWriter *writer, SpvOp op, Inst *a, int64_t b) {
    return compute(writer, op, a, number(writer, b));
}

static void assume(IntervalWriter *writer, Inst *condition) {
    writer->assumed = build_binary(&writer->builder, SpvOpLogicalAnd, writer->assumed, condition);
}

static void assume_at_most(IntervalWriter *writer, Inst *a, Inst *b) {
    assume(writer, build_binary(&writer->builder, SpvOpSLessThanEqual, a, b));
}

static Inst *small(IntervalWriter *writer, Inst *value) {
    assume(writer, with(writer, SpvOpULessThan, with(writer, SpvOpIAdd, value, small_limit(writer)),
                        2 * small_limit(writer)));
    return value;
}

// Moves it ahead of the loop, if it is the same in every round.
static bool is_invariant(IntervalWriter *writer, Inst *value) {
    if (writer->launch)
        return value->op == SpvOpConstant ||
               (value->id < writer->ranges->bound && writer->launch->known[value->id]);
    return move_out_of_loop(&writer->builder, writer->ranges->cfg, writer->loop, value);
}

static Inst *add(IntervalWriter *writer, SpvOp op, Inst *a, Inst *b) {
    return a && b ? small(writer, compute(writer, op, a, b)) : NULL;
}

// On a device, floats tell whether it overflows more cheaply than a wide product or a quotient
// would. `b` is not negative, unless it is a constant.
static Inst *multiply(IntervalWriter *writer, Inst *a, Inst *b) {
    Builder *builder = &writer->builder;
    Module *module = builder->module;
    Inst *product = compute(writer, SpvOpIMul, a, b);
    if (b->op == SpvOpConstant || a->op == SpvOpConstant) {
        Inst *other = b->op == SpvOpConstant ? a : b;
        int64_t factor = signed_value(b->op == SpvOpConstant ? b : a);
        int64_t most = (small_limit(writer) - 1) / MAX(1, MAX(factor, -factor));
        assume(writer,
               with(writer, SpvOpULessThanEqual, with(writer, SpvOpIAdd, other, most), 2 * most));
        return product;
    }
    if (writer->launch) {
        Inst *factor = build_glsl(builder, GLSLstd450SMax, b->type, INSTS(b, number(writer, 1)));
        Inst *most = compute(writer, SpvOpUDiv, number(writer, small_limit(writer) - 1), factor);
        assume(writer, compute(writer, SpvOpULessThanEqual, compute(writer, SpvOpIAdd, a, most),
                               compute(writer, SpvOpIAdd, most, most)));
        return product;
    }
    Inst *real = type_float(module, 32);
    Inst *first = BUILD(builder, SpvOpConvertSToF, real, a);
    Inst *estimate =
        BUILD(builder, SpvOpFMul, real, first, BUILD(builder, SpvOpConvertSToF, real, b));
    assume(writer, BUILD(builder, SpvOpFOrdLessThan, type_bool(module),
                         build_glsl(builder, GLSLstd450FAbs, real, &estimate, 1),
                         constant_float(module, real, (double)small_limit(writer) * 0.999)));
    return product;
}

// The lesser or greater of two ends. With `either`, one that is unknown does not count.
static Inst *pick(IntervalWriter *writer, enum GLSLstd450 op, Inst *a, Inst *b, bool either) {
    if (!a || !b || a == b)
        return either || a == b ? (a ? a : b) : NULL;
    if (a->op == SpvOpConstant && b->op == SpvOpConstant)
        return (signed_value(a) < signed_value(b)) == (op == GLSLstd450SMin) ? a : b;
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

// Whether an end is a constant that is at least, or at most, `limit`.
static bool is_at_least(const Inst *end, int64_t limit) {
    return end && end->op == SpvOpConstant && signed_value(end) >= limit;
}

static bool is_at_most(const Inst *end, int64_t limit) {
    return end && end->op == SpvOpConstant && signed_value(end) <= limit;
}

// A sum that is open at one end may wrap round to the other, unless a term only leads away from it.
// The least integer has no negative, so `0 - b` can wrap upward where `-1 - b` cannot.
static Interval sum_of(IntervalWriter *writer, SpvOp op, Interval a, Interval b) {
    bool adds = op == SpvOpIAdd, whole = is_whole(a) && is_whole(b);
    bool b_lowers = adds ? is_at_most(b.high, 0) : is_at_least(b.low, 0);
    bool b_raises = adds ? is_at_least(b.low, 0) : is_at_most(b.high, 0);
    Interval sum = unknown;
    if (whole || b_lowers || is_at_most(a.high, adds ? 0 : -1))
        sum.low = add(writer, op, a.low, adds ? b.low : b.high);
    if (whole || b_raises || is_at_least(a.low, 0))
        sum.high = add(writer, op, a.high, adds ? b.high : b.low);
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

static Interval quotient_of(IntervalWriter *writer, Interval a, Interval b) {
    if (!is_whole(b) || !assume_natural(writer, a))
        return unknown;
    assume_at_most(writer, number(writer, 1), b.low);
    Inst *low = compute(writer, SpvOpUDiv, a.low, b.high);
    return (Interval){low, compute(writer, SpvOpUDiv, a.high, b.low)};
}

static Interval binary_interval(IntervalWriter *writer, const Inst *inst, const Block *at) {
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
        if (!constant || amount >= writer->ranges->bits - 2)
            return unknown;
        low = number(writer, (int64_t)1 << amount);
        return product_of(writer, a, (Interval){low, low});
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        if (!amount || amount >= writer->ranges->bits || !assume_natural(writer, a))
            return unknown;
        low = with(writer, SpvOpShiftRightLogical, a.low, amount);
        return (Interval){low, with(writer, SpvOpShiftRightLogical, a.high, amount)};
    case SpvOpUDiv:
    case SpvOpSDiv:
        // A device must not divide by what may be zero.
        return amount || writer->launch ? quotient_of(writer, a, b) : unknown;
    case SpvOpUMod:
    case SpvOpSRem:
    case SpvOpSMod:
        if (!is_whole(b) || (op != SpvOpUMod && !assume_natural(writer, a)))
            return unknown;
        assume_at_most(writer, number(writer, 1), b.low);
        return (Interval){number(writer, 0), with(writer, SpvOpISub, b.high, 1)};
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

// The other side of a comparison, as far as bounding it cannot lead back to `value` again and
// again.
static Interval other_side(IntervalWriter *writer, const Inst *value, Inst *other,
                           const Block *at) {
    bool simple =
        other->op == SpvOpPhi ? other->parent != value->parent : is_invariant(writer, other);
    bool was_comparing = writer->comparing;
    if (!simple && (!writer->launch || was_comparing))
        return unknown;
    writer->comparing = true;
    Interval interval = write_interval(writer, other, at);
    writer->comparing = was_comparing;
    return interval;
}

// What the branches on the way say of it.
static Interval compared_interval(IntervalWriter *writer, Inst *value, const Block *at) {
    Interval known = unknown;
    for (const Fact *fact = NULL;
         writer->fuel && (fact = fact_at(writer->ranges, value, at, fact));) {
        const Comparison *holds = &fact->holds;
        bool is_below = holds->small == value;
        if (!is_below && !holds->is_signed)
            continue;
        Interval limit = other_side(writer, value, is_below ? holds->large : holds->small, at);
        Inst *gap = number(writer, holds->gap);
        if (!is_below) {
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

// An unsigned `x > 0` holds for negative numbers too, so it raises only an end that is not one.
// What is below such a number, unsigned, is not negative either.
static Inst *raised_low(IntervalWriter *writer, Inst *value, Inst *low, const Block *at) {
    for (const Fact *fact = NULL;
         writer->fuel && (fact = fact_at(writer->ranges, value, at, fact));) {
        const Comparison *holds = &fact->holds;
        if (holds->is_signed || holds->small == value)
            continue;
        Inst *least = other_side(writer, value, holds->small, at).low;
        if (!least)
            continue;
        assume_at_most(writer, number(writer, 0), low);
        low = pick(writer, GLSLstd450SMax, low,
                   add(writer, SpvOpIAdd, least, number(writer, holds->gap)), true);
    }
    return low;
}

// A variable that steps one way, and is stopped by a comparison before it can wrap, never passes
// its first value going the other.
static Interval loop_interval(IntervalWriter *writer, Inst *phi) {
    const Cfg *cfg = writer->ranges->cfg;
    const Block *header = block_of(cfg, phi->parent);
    const Block *before = block_of(cfg, loop_preheader(cfg, header));
    const Block *latch = block_of(cfg, loop_latch(cfg, header));
    const Inst *next = without_casts(phi_value(phi, latch->label));
    if ((next->op != SpvOpIAdd && next->op != SpvOpISub) ||
        without_casts(operand(next, 0)) != phi || !is_invariant(writer, operand(next, 1)))
        return unknown;
    Interval step = write_interval(writer, operand(next, 1), latch);
    bool falls = next->op == SpvOpISub;
    if (step.low && step.low->op == SpvOpConstant && signed_value(step.low) < 0)
        falls = !falls;
    else if (!assume_natural(writer, step))
        return unknown;
    Interval stop = compared_interval(writer, phi, latch);
    if (!(falls ? stop.low : stop.high))
        return unknown;
    Interval first = write_interval(writer, phi_value(phi, before->label), before);
    return falls ? (Interval){NULL, first.high} : (Interval){first.low, NULL};
}

static Interval merged_interval(IntervalWriter *writer, const Inst *phi) {
    Interval all = unknown;
    for (uint32_t i = 0; i < phi->count; i += 2) {
        const Block *from = block_of(writer->ranges->cfg, operand(phi, i + 1));
        Interval one = from ? write_interval(writer, operand(phi, i), from) : unknown;
        all = i ? unite(writer, all, one) : one;
    }
    return all;
}

static Interval id_interval(IntervalWriter *writer, ThreadId id) {
    Inst *count = (id.kind == ID_GROUP ? writer->launch->groups : writer->launch->threads)[id.axis];
    Inst *last = with(writer, SpvOpISub, count, 1);
    assume(writer, with(writer, SpvOpULessThan, last, small_limit(writer)));
    return (Interval){number(writer, 0), last};
}

static Interval own_interval(IntervalWriter *writer, Inst *value, const Block *at) {
    SpvOp op = value->op;
    if (op == SpvOpPhi && block_of(writer->ranges->cfg, value->parent)->continuing)
        return loop_interval(writer, value);
    if (op == SpvOpPhi && writer->launch)
        return merged_interval(writer, value);
    if (id_of(value).kind && id_of(value).kind != ID_LOCAL && writer->launch)
        return id_interval(writer, id_of(value));
    if (op == SpvOpExtInst)
        return extended_interval(writer, value, at);
    if (op == SpvOpSelect) {
        Interval first = write_interval(writer, operand(value, 1), at);
        return unite(writer, first, write_interval(writer, operand(value, 2), at));
    }
    bool binary = op_has(op, TRAIT_INTEGER_MATH | TRAIT_SHIFT | TRAIT_BITWISE) && value->count == 2;
    return binary && has_width(operand(value, 1), writer->ranges->bits)
               ? binary_interval(writer, value, at)
               : unknown;
}

Interval write_interval(IntervalWriter *writer, Inst *value, const Block *at) {
    Builder *builder = &writer->builder;
    value = without_casts(value);
    if (!writer->fuel)
        return unknown;
    writer->fuel--;
    Range range = range_as_width(writer->ranges->bits, range_at(writer->ranges, value, at), true);
    Interval fixed = {range.low >= -useful_limit(writer) && range.low < small_limit(writer)
                          ? number(writer, range.low)
                          : NULL,
                      range.high <= useful_limit(writer) && range.high >= -small_limit(writer)
                          ? number(writer, range.high)
                          : NULL};
    if (is_invariant(writer, value)) {
        Inst *point = build_cast(builder, number(writer, 0)->type, value);
        return (Interval){is_whole(fixed) ? point : small(writer, point), point};
    }
    Interval known = compared_interval(writer, value, at);
    // An unsigned comparison gives 0 as the least, where a loop's first value says more.
    if (writer->launch || !(known.low || fixed.low) || !known.high ||
        (value->op == SpvOpPhi && !is_whole(fixed))) {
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
    if (writer->launch && known.low)
        known.low = raised_low(writer, value, known.low, at);
    return known;
}

bool assume_index_below(IntervalWriter *writer, Inst *index, Inst *limit, const Block *at) {
    writer->fuel = writer->launch ? LAUNCH_FUEL : LOOP_FUEL;
    Interval interval = write_interval(writer, index, at);
    if (!assume_natural(writer, interval))
        return false;
    assume(writer, build_binary(&writer->builder, SpvOpULessThan, interval.high, limit));
    return true;
}
