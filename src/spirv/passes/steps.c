#include "spirv/passes/steps.h"

#include "spirv/analysis/counted_loop.h"
#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

// Values may share parts, so the work can double with each level.
enum { MAX_DEPTH = 8, MAX_MODEST_STEP = 1 << 24 };

static bool is_inside(const SteppedLoop *loop, const Inst *value) {
    return value->parent && construct_holds(loop->header, block_of(loop->cfg, value->parent));
}

// Such a value then stands in the preheader.
static bool is_fixed(const SteppedLoop *loop, Inst *value) {
    Builder builder = builder_at_end(loop->module, loop->preheader);
    return move_out_of_loop(&builder, loop->cfg, loop->header, value);
}

static Inst *in_preheader(const SteppedLoop *loop, SpvOp op, Inst *a, Inst *b) {
    Builder builder = builder_at_end(loop->module, loop->preheader);
    return a && b ? build_binary(&builder, op, a, b) : NULL;
}

static Inst *counter_step(const SteppedLoop *loop, const Inst *phi) {
    Induction induction;
    if (!find_induction(loop->cfg, loop->header, phi, &induction) ||
        !is_fixed(loop, induction.step))
        return NULL;
    return in_preheader(loop, induction.op, constant_u32(loop->module, 0), induction.step);
}

// The phi's step, or NULL if the value is no counter of this loop.
static Inst *step_of_counter(const SteppedLoop *loop, const Inst *value) {
    for (uint32_t i = 0; i < loop->phis.count; i++)
        if (loop->phis.items[i] == value)
            return loop->steps[i];
    return NULL;
}

static bool is_made_of_counters(const SteppedLoop *loop, Inst *value, int depth) {
    if (is_fixed(loop, value) || step_of_counter(loop, value))
        return true;
    if (depth == MAX_DEPTH || !is_speculable(value))
        return false;
    for (uint32_t i = 0; i < value->count; i++)
        if (operand(value, i) && !is_made_of_counters(loop, operand(value, i), depth + 1))
            return false;
    return true;
}

bool is_predictable(const SteppedLoop *loop, Inst *value) {
    return is_made_of_counters(loop, value, 0);
}

Inst *build_ahead(const SteppedLoop *loop, Builder *builder, Inst *const *state, Inst *value,
                  uint32_t rounds) {
    if (!is_inside(loop, value))
        return value;
    for (uint32_t i = 0; i < loop->phis.count; i++)
        if (loop->phis.items[i] == value) {
            Inst *growth = build_with(builder, SpvOpIMul, loop->steps[i], rounds);
            return build_cast(builder, value->type,
                              build_binary(builder, SpvOpIAdd, state[i], growth));
        }
    Inst *copy = inst_clone(loop->module, value);
    for (uint32_t i = 0; i < value->count; i++)
        if (operand(value, i))
            inst_set_operand(copy, i, build_ahead(loop, builder, state, operand(value, i), rounds));
    move_to(builder, copy);
    return copy;
}

static Inst *step_at_depth(const SteppedLoop *loop, Inst *value, int depth) {
    value = without_casts(value);
    SpvOp op = value->op;
    if (is_fixed(loop, value))
        return constant_u32(loop->module, 0);
    if (op == SpvOpPhi)
        return step_of_counter(loop, value);
    bool adds = op == SpvOpIAdd || op == SpvOpISub;
    if (depth == MAX_DEPTH || (!adds && op != SpvOpIMul && op != SpvOpShiftLeftLogical))
        return NULL;
    Inst *a = operand(value, 0), *b = operand(value, 1);
    if (op == SpvOpIMul && is_fixed(loop, a))
        return in_preheader(loop, op, step_at_depth(loop, b, depth + 1), a);
    Inst *other = adds ? step_at_depth(loop, b, depth + 1) : is_fixed(loop, b) ? b : NULL;
    return in_preheader(loop, op, step_at_depth(loop, a, depth + 1), other);
}

Inst *step_of(const SteppedLoop *loop, Inst *value) {
    return is_int32(value->type) && is_predictable(loop, value) ? step_at_depth(loop, value, 0)
                                                                : NULL;
}

static bool is_constant(const Inst *value, uint32_t number) {
    uint64_t bits = 0;
    return value && constant_value(value, &bits) && bits == number;
}

// Each limit need only be enough to give that outcome, so `k != n` may be taken for `k < n`.
static bool add_limits(SteppedLoop *loop, const Block *at, Inst *condition, bool outcome,
                       int depth) {
    SpvOp op = condition->op;
    if (depth == MAX_DEPTH)
        return false;
    if (is_fixed(loop, condition)) {
        Builder builder = builder_at_end(loop->module, loop->preheader);
        PUSH(loop->module->arena, loop->conditions,
             outcome ? condition : build_not(&builder, condition));
        return true;
    }
    if (op == SpvOpLogicalNot)
        return add_limits(loop, at, operand(condition, 0), !outcome, depth + 1);
    if (op == (outcome ? SpvOpLogicalAnd : SpvOpLogicalOr))
        return add_limits(loop, at, operand(condition, 0), outcome, depth + 1) &&
               add_limits(loop, at, operand(condition, 1), outcome, depth + 1);
    Comparison holds;
    if (op == (outcome ? SpvOpINotEqual : SpvOpIEqual)) {
        bool falls = is_constant(step_of(loop, operand(condition, 0)), UINT32_MAX);
        holds = (Comparison){operand(condition, falls), operand(condition, !falls), 1};
    } else if (!comparison_of(condition, outcome, &holds)) {
        return false;
    }
    // With both sides moving, either could wrap.
    Inst *rise = step_of(loop, holds.small), *fall = step_of(loop, holds.large);
    if (!rise || !fall || is_constant(rise, 0) == is_constant(fall, 0))
        return false;
    Inst *closing = in_preheader(loop, SpvOpISub, rise, fall);
    uint64_t known = 0;
    if (constant_value(closing, &known) && known > MAX_MODEST_STEP)
        return false;
    PUSH(loop->module->arena, loop->limits, (LoopLimit){holds, closing, at});
    return true;
}

// Whether a branch to this block is sure to end the loop.
static bool leaves_at(const SteppedLoop *loop, const Block *block) {
    while (construct_holds(loop->header, block) && block != loop->header &&
           block->label->last->op == SpvOpBranch)
        block = block_of(loop->cfg, operand(block->label->last, 0));
    return !construct_holds(loop->header, block) || !is_branch(block->label->last);
}

// The loop's accesses to buffers that can be reached only through this block.
static uint32_t accesses_behind(const SteppedLoop *loop, const Block *first) {
    uint32_t count = 0;
    if (first != loop->header && !sole_predecessor(first->label))
        return 0;
    for (const Block *block = first; block < loop->header->merge; block++)
        EACH_CHILD (inst, block->label)
            count += is_access_to(inst, SpvStorageClassStorageBuffer) && !is_speculable(inst) &&
                     dominates(first, block);
    return count;
}

static const Block *target_of(const SteppedLoop *loop, const Block *block, uint32_t operand) {
    const Inst *label = branch_target(block->label->last, operand);
    return label ? block_of(loop->cfg, label) : NULL;
}

// The side that an exit, or a guard round accesses, takes within the limits that this adds. 0 for
// any other branch.
static uint32_t settle_branch(SteppedLoop *loop, const Block *block) {
    const Block *if_true = target_of(loop, block, 1), *if_false = target_of(loop, block, 2);
    bool exits = leaves_at(loop, if_true) || leaves_at(loop, if_false);
    uint32_t guarded[] = {accesses_behind(loop, if_true), accesses_behind(loop, if_false)};
    if (!exits && !guarded[0] == !guarded[1])
        return 0;
    bool outcome = exits ? leaves_at(loop, if_false) : guarded[0];
    Inst *condition = operand(block->label->last, 0);
    // A thread that always fails this guard should not lose its batches of other accesses.
    if (!exits && is_fixed(loop, condition) &&
        guarded[!outcome] < accesses_behind(loop, loop->header))
        return 0;
    uint32_t limits = loop->limits.count, conditions = loop->conditions.count;
    if (!add_limits(loop, block, condition, outcome, 0)) {
        loop->limits.count = limits;
        loop->conditions.count = conditions;
        return 0;
    }
    uint32_t side = outcome ? 1 : 2;
    PUSH(loop->module->arena, loop->settled, (SettledBranch){block->label, side});
    loop->has_guards |= !exits;
    return side;
}

// Follows every way through a round, and settles what branches it can. False if one way leaves the
// loop. A block is sure where no way jumps over it.
static bool follow_round(SteppedLoop *loop) {
    const Block *header = loop->header, *furthest = header;
    size_t count = (size_t)(header->merge - header);
    bool *reached = NEW_ARRAY(loop->module->arena, bool, count);
    loop->sure = NEW_ARRAY(loop->module->arena, bool, count);
    reached[0] = true;
    for (const Block *block = header; block < header->merge; block++) {
        const Inst *branch = block->label->last;
        if (!reached[block - header])
            continue;
        if (!is_branch(branch))
            return false;
        loop->sure[block - header] = block == furthest;
        uint32_t side = block == furthest && branch->op == SpvOpBranchConditional
                            ? settle_branch(loop, block)
                            : 0;
        for (uint32_t i = 0; i < branch->count; i++) {
            const Block *target = !side || i == side ? target_of(loop, block, i) : NULL;
            if (!target)
                continue;
            bool continues = target == header->continuing &&
                             (block->construct != header || (!side && branch->count > 1));
            // A copy of the round could not say `continue` from inside a switch.
            if (!construct_holds(header, target) ||
                (continues && block != header &&
                 (block->breakable != header || branch->op == SpvOpSwitch)))
                return false;
            loop->has_continue |= continues && block != header;
            reached[target - header] = true;
            furthest = MAX(furthest, target);
        }
    }
    return loop->sure[block_of(loop->cfg, loop->latch) - header];
}

bool find_stepped_loop(Module *module, const Cfg *cfg, const Block *header, SteppedLoop *loop) {
    if (!header->continuing || !header->reachable || !header->continuing->reachable)
        return false;
    for (const Block *block = header + 1; block < header->merge; block++)
        if (block->continuing)
            return false;
    *loop =
        (SteppedLoop){module, cfg, header, loop_preheader(cfg, header), loop_latch(cfg, header)};
    for (Inst *phi = header->label->first; phi->op == SpvOpPhi; phi = phi->next)
        PUSH(module->arena, loop->phis, phi);
    if (loop->preheader->last->op != SpvOpBranch || block_merge(loop->preheader))
        return false;
    loop->steps = NEW_ARRAY(module->arena, Inst *, loop->phis.count);
    for (uint32_t i = 0; i < loop->phis.count; i++)
        loop->steps[i] = counter_step(loop, loop->phis.items[i]);
    return follow_round(loop) && loop->limits.count;
}

bool runs_every_round(const SteppedLoop *loop, const Inst *inst) {
    return loop->sure[block_of(loop->cfg, inst->parent) - loop->header];
}

Inst *build_is_modest_step(Builder *builder, Inst *step) {
    return build_with(builder, SpvOpULessThan, build_with(builder, SpvOpISub, step, 1),
                      MAX_MODEST_STEP);
}

Inst *build_will_run(const SteppedLoop *loop, Builder *builder, Inst *const *state,
                     uint32_t rounds) {
    Inst *all = constant_bits(loop->module, type_bool(loop->module), true);
    for (uint32_t i = 0; i < loop->conditions.count; i++)
        all = build_binary(builder, SpvOpLogicalAnd, all, loop->conditions.items[i]);
    for (uint32_t i = 0; i < loop->limits.count; i++) {
        LoopLimit limit = loop->limits.items[i];
        Inst *small = build_ahead(loop, builder, state, limit.holds.small, 0);
        Inst *large = build_ahead(loop, builder, state, limit.holds.large, 0);
        Inst *needed =
            build_with(builder, SpvOpIAdd,
                       build_with(builder, SpvOpIMul, limit.closing, rounds - 1), limit.holds.gap);
        Inst *tests[] = {
            build_is_modest_step(builder, limit.closing),
            build_binary(builder, limit.holds.is_signed ? SpvOpSLessThanEqual : SpvOpULessThanEqual,
                         small, large),
            build_binary(builder, SpvOpUGreaterThanEqual,
                         build_binary(builder, SpvOpISub, large, small), needed)};
        for (size_t test = 0; test < COUNT_OF(tests); test++)
            all = build_binary(builder, SpvOpLogicalAnd, all, tests[test]);
    }
    return all;
}
