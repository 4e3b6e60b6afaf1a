// NVIDIA's assembler unrolls a loop whose counter has a constant step, and works out the rounds as
// if neither the counter nor its distance from the limit could wrap. All of its compilers end in
// that assembler, and Mesa makes a like mistake. This pass hides the counter, by mixing in a
// zero that comes with the launch, wherever that could go wrong:
//
//     for (at = start; at < limit; at += 0x7fffffff)    =>    (at >> zero) < limit
//
// Most loops are proved safe and stay as they are. An inner loop that only extreme bounds would
// break keeps its speed too: it stays for other bounds, beside a copy whose counter is hidden.
#include "spirv/analysis/range.h"
#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/hidden.h"
#include "spirv/passes/packed.h"

enum {
    MAX_DEPTH = 6,
    // Unrolling multiplies a step by at most 64, and the product must stay below 2^31.
    MAX_SMALL_STEP = 1 << 24,
    // Two signed values within this of zero are less than 2^31 apart, with a small step to spare.
    MODERATE = 1 << 30
};

// A comparison of a counter with a limit, which keeps a loop going.
typedef struct Bound {
    const Block *loop;
    Inst *comparison;
    Inst *counter, *limit;
    int64_t step;
    bool is_signed, rises; // the counter is to stay below the limit, not above it
    uint32_t gap;          // 1 if it may not equal the limit
    Inst *guard;           // NULL, or whether the loop may run as it is
} Bound;

typedef struct Finder {
    Module *module;
    Cfg cfg;
    Ranges ranges;
    LIST(Bound) bounds;
} Finder;

static bool is_inside(const Finder *finder, const Block *loop, const Inst *value) {
    return value->parent && construct_holds(loop, block_of(&finder->cfg, value->parent));
}

// By how much a value grows in each round. With `from`, by how much it exceeds that phi instead.
// What does not follow a counter counts as 0.
static uint64_t step_of(const Finder *finder, const Block *loop, Inst *value, const Inst *from,
                        int depth) {
    value = without_casts(value);
    uint64_t constant = 0;
    if (from && constant_value(value, &constant))
        return constant;
    if (!depth || value == from || !is_inside(finder, loop, value))
        return 0;
    if (value->op == SpvOpPhi && value->parent == loop->label && !from)
        return step_of(finder, loop, phi_value(value, loop_latch(&finder->cfg, loop)), value,
                       MAX_DEPTH);
    if (value->op == SpvOpIAdd || value->op == SpvOpISub) {
        uint64_t a = step_of(finder, loop, operand(value, 0), from, depth - 1);
        uint64_t b = step_of(finder, loop, operand(value, 1), from, depth - 1);
        return value->op == SpvOpIAdd ? a + b : a - b;
    }
    if (from || (value->op != SpvOpIMul && value->op != SpvOpShiftLeftLogical))
        return 0;
    bool swapped = value->op == SpvOpIMul && constant_value(operand(value, 0), &constant);
    if (!swapped && !constant_value(operand(value, 1), &constant))
        return 0;
    uint64_t step = step_of(finder, loop, operand(value, swapped), NULL, depth - 1);
    return value->op == SpvOpIMul ? step * constant : step << constant % 64;
}

// What a value is in the first round, computed ahead of the loop. NULL if that cannot be done.
static Inst *first_value(const Finder *finder, Builder *builder, const Block *loop, Inst *value,
                         int depth) {
    if (!is_inside(finder, loop, value))
        return value;
    if (value->op == SpvOpPhi && value->parent == loop->label)
        return phi_value(value, loop_preheader(&finder->cfg, loop));
    if (!depth || !(is_speculable(value) || is_access_chain(value)))
        return NULL;
    InstList operands = {0};
    for (uint32_t i = 0; i < value->count; i++) {
        Inst *first = operand(value, i);
        if (first && !(first = first_value(finder, builder, loop, first, depth - 1)))
            return NULL;
        PUSH(finder->module->arena, operands, first);
    }
    Inst *copy = inst_clone(finder->module, value);
    for (uint32_t i = 0; i < value->count; i++)
        if (operands.items[i])
            inst_set_operand(copy, i, operands.items[i]);
    inst_move(copy, builder->block, builder->before);
    return copy;
}

// Whether the value, signed or not as the bound is, lies from `low` to `high`.
static Inst *build_within(Finder *finder, Builder *builder, const Bound *bound, Inst *value,
                          Range wanted) {
    Range known = range_as(range_at(&finder->ranges, value, bound->loop), bound->is_signed);
    if (known.low >= wanted.low && known.high <= wanted.high)
        return constant_bits(finder->module, type_bool(finder->module), true);
    return build_with(builder, SpvOpULessThanEqual,
                      build_with(builder, SpvOpISub, value, (uint32_t)wanted.low),
                      (uint32_t)(wanted.high - wanted.low));
}

// Whether the loop is safe, as a value ahead of it; or NULL. Its step is small.
static Inst *build_guard(Finder *finder, const Bound *bound, uint32_t stride) {
    Builder builder = builder_at_end(finder->module, loop_preheader(&finder->cfg, bound->loop));
    Inst *start = first_value(finder, &builder, bound->loop, bound->counter, MAX_DEPTH);
    Inst *limit = first_value(finder, &builder, bound->loop, bound->limit, MAX_DEPTH);
    if (!start || !limit)
        return NULL;
    if (!bound->is_signed)
        return build_within(finder, &builder, bound, limit,
                            bound->rises ? (Range){0, UINT32_MAX - stride + bound->gap}
                                         : (Range){stride - bound->gap, UINT32_MAX});
    if (!(stride & (stride - 1))) {
        Inst *lower = bound->rises ? start : limit;
        Inst *guard = build_within(finder, &builder, bound, lower, (Range){0, INT32_MAX});
        if (guard->op == SpvOpConstantTrue)
            return guard;
    }
    Range moderate = {1 - MODERATE, MODERATE - 1};
    Inst *start_is_safe = build_within(finder, &builder, bound, start, moderate);
    return build_binary(&builder, SpvOpLogicalAnd, start_is_safe,
                        build_within(finder, &builder, bound, limit, moderate));
}

// Mesa takes 2^31 rounds for a negative number of them, and sets out to unroll them all. It counts
// from 0 where the start is not a constant, and it may count one round more or less than this does.
static bool overflows_count(Finder *finder, const Bound *bound) {
    uint64_t start = 0, limit = 0;
    if (bound->gap || !constant_value(bound->limit, &limit))
        return false;
    Builder builder = builder_at_end(finder->module, loop_preheader(&finder->cfg, bound->loop));
    Inst *first = first_value(finder, &builder, bound->loop, bound->counter, MAX_DEPTH);
    if (first)
        constant_value(without_casts(split_offset(first).base), &start);
    uint32_t distance = (uint32_t)(bound->rises ? limit - start : start - limit);
    return distance - (INT32_MAX - 1U) <= 2;
}

static void judge(Finder *finder, Bound bound) {
    uint32_t bits = type_bits(bound.counter->type);
    uint64_t stride = bound.step < 0 ? -(uint64_t)bound.step : (uint64_t)bound.step;
    bool approaches = bound.rises == (bound.step > 0);
    // A counter that moves by 1 is counted right, unless it is signed and may equal its limit. No
    // loop lasts until 64 bits have wrapped.
    bool is_counted = approaches && (bound.gap || !bound.is_signed);
    if (stride == 1 && bits == 32 && overflows_count(finder, &bound)) {
        PUSH(finder->module->arena, finder->bounds, bound);
        return;
    }
    if ((stride == 1 && is_counted) || (approaches && bits == 64 && stride <= MAX_SMALL_STEP))
        return;
    if (approaches && bits == 32 && stride <= MAX_SMALL_STEP) {
        // A counter that moves by a power of two never stops once it has wrapped, so only a signed
        // distance can go wrong.
        if (!bound.is_signed && !(stride & (stride - 1)))
            return;
        bound.guard = build_guard(finder, &bound, (uint32_t)stride);
        if (bound.guard && bound.guard->op == SpvOpConstantTrue)
            return;
    }
    PUSH(finder->module->arena, finder->bounds, bound);
}

// With a large step, a counter may wrap several times on its way to a limit that it must equal.
static void judge_equality(Finder *finder, const Block *loop, Inst *condition) {
    for (uint32_t side = 0; side < 2; side++) {
        Inst *counter = without_casts(operand(condition, side));
        int64_t step =
            sign_extend(step_of(finder, loop, counter, NULL, MAX_DEPTH), type_bits(counter->type));
        if (step > MAX_SMALL_STEP || step < -MAX_SMALL_STEP) {
            PUSH(finder->module->arena, finder->bounds, (Bound){loop, condition, counter});
            return;
        }
    }
}

// `stays` is the condition's outcome that keeps the loop going.
static void find_bounds(Finder *finder, const Block *loop, Inst *condition, bool stays, int depth) {
    bool negates = condition->op == SpvOpLogicalNot;
    if (depth && (negates || condition->op == (stays ? SpvOpLogicalAnd : SpvOpLogicalOr))) {
        for (uint32_t i = 0; i < condition->count; i++)
            find_bounds(finder, loop, operand(condition, i), stays != negates, depth - 1);
        return;
    }
    if (condition->op == (stays ? SpvOpINotEqual : SpvOpIEqual) &&
        is_inside(finder, loop, condition))
        judge_equality(finder, loop, condition);
    if (!op_has(condition->op, TRAIT_INTEGER_ORDER) || !is_inside(finder, loop, condition))
        return;
    Comparison holds;
    uint32_t bits = type_bits(operand(condition, 0)->type);
    if (!comparison_at_width(bits, condition, stays, &holds))
        return;
    int64_t rise = sign_extend(step_of(finder, loop, holds.small, NULL, MAX_DEPTH), bits);
    int64_t fall = sign_extend(step_of(finder, loop, holds.large, NULL, MAX_DEPTH), bits);
    if (rise || fall)
        judge(finder, (Bound){loop, condition, rise ? holds.small : holds.large,
                              rise ? holds.large : holds.small, rise ? rise : fall, holds.is_signed,
                              rise, holds.gap});
}

static bool leaves(const Block *loop, const Inst *label) {
    const Inst *merge = loop->merge->label;
    return label == merge || label->last->op == SpvOpReturn ||
           (label->last->op == SpvOpBranch && operand(label->last, 0) == merge);
}

// Threads that act together must stay in one copy, and only an inner loop gains from unrolling.
static bool is_worth_copying(const Block *loop) {
    for (const Block *block = loop + 1; block < loop->merge; block++) {
        EACH_CHILD (inst, block->label)
            if (is_collective(inst) || inst->op == SpvOpLoopMerge)
                return false;
    }
    return loop->merge->reachable;
}

// `comparison` is the bound's own, or a copy of it. A shift cannot be undone, whereas a compiler
// turns `(at ^ zero) != 0` into `at != zero`, and so sees the counter again. Without the sum, it
// could solve the first round's comparison for the zero, and so know that inside the loop.
static void hide(Lowering *lowering, const Bound *bound, Inst *comparison) {
    uint32_t side = without_casts(operand(bound->comparison, 0)) != bound->counter;
    hide_integer_operand(lowering, comparison, side, SpvOpShiftRightLogical);
    hide_integer_operand(lowering, comparison, side, SpvOpIAdd);
}

void hide_wrapping_counters(Lowering *lowering) {
    Module *module = lowering->module;
    if (!first_loop(lowering->function))
        return;
    Finder finder = {module, tidy_blocks(module, lowering->function)};
    finder.ranges = find_ranges(module, &finder.cfg);
    for (const Block *block = finder.cfg.blocks; block < finder.cfg.blocks + finder.cfg.count;
         block++) {
        const Inst *branch = block->label->last;
        for (uint32_t side = 1; block->loop && branch->op == SpvOpBranchConditional && side < 3;
             side++)
            if (leaves(block->loop, operand(branch, side)))
                find_bounds(&finder, block->loop, operand(branch, 0), side == 2, MAX_DEPTH);
    }

    // A loop is copied for at most one of its bounds, once the others are hidden.
    LIST(const Bound *) copied = {0};
    for (const Bound *bound = finder.bounds.items;
         bound < finder.bounds.items + finder.bounds.count; bound++) {
        if (bound->guard && is_worth_copying(bound->loop) &&
            !(copied.count && copied.items[copied.count - 1]->loop == bound->loop))
            PUSH(module->arena, copied, bound);
        else
            hide(lowering, bound, bound->comparison);
    }
    // Backward, so that a guard is in use before a phi takes the place of a value in it.
    for (uint32_t i = copied.count; i--;) {
        const Bound *bound = copied.items[i];
        LoopCopy copy = copy_loop(module, bound->loop, bound->guard);
        hide(lowering, bound, bound->comparison->scratch);
        forget_copies(copy.entrance, copy.merge);
    }
    // Judging a loop may leave values that nothing uses.
    simplify(module, lowering->function);
}
