#include "spirv/passes/steps.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

// Values may share parts, so the work can double with each level.
enum { MAX_DEPTH = 8, MAX_MODEST_STEP = 1 << 24 };

static bool is_inside(const SteppedLoop *loop, const Inst *value) {
    return value->parent && construct_holds(loop->header, block_of(loop->cfg, value->parent));
}

static bool is_phi_of(const SteppedLoop *loop, const Inst *value) {
    return value->op == SpvOpPhi && value->parent == loop->header->label;
}

static Inst *counter_step(const SteppedLoop *loop, Inst *phi);

// With `counters`, it may follow those too.
static bool is_made_of_fixed(const SteppedLoop *loop, Inst *value, bool counters, int depth) {
    if (!is_inside(loop, value))
        return true;
    if (is_phi_of(loop, value))
        return counters && counter_step(loop, value);
    if (depth == MAX_DEPTH || !is_speculable(value))
        return false;
    for (uint32_t i = 0; value->op != SpvOpLoad && i < value->count; i++)
        if (operand(value, i) && !is_made_of_fixed(loop, operand(value, i), counters, depth + 1))
            return false;
    return true;
}

static bool is_fixed(const SteppedLoop *loop, Inst *value) {
    return is_made_of_fixed(loop, value, false, 0);
}

bool is_predictable(const SteppedLoop *loop, Inst *value) {
    return is_made_of_fixed(loop, value, true, 0);
}

Inst *build_ahead(const SteppedLoop *loop, Builder *builder, Inst *const *state, Inst *value,
                  uint32_t rounds) {
    if (!is_inside(loop, value))
        return value;
    for (uint32_t i = 0; i < loop->phis.count; i++)
        if (loop->phis.items[i] == value) {
            Inst *growth = build_with(builder, SpvOpIMul, counter_step(loop, value), rounds);
            return build_cast(builder, value->type,
                              build_binary(builder, SpvOpIAdd, state[i], growth));
        }
    Inst *copy = inst_clone(loop->module, value);
    if (value->op == SpvOpLoad && access_depth(value))
        inst_set_operand(copy, 0, inst_clone(loop->module, operand(value, 0)));
    for (uint32_t i = 0; value->op != SpvOpLoad && i < value->count; i++)
        if (operand(value, i))
            inst_set_operand(copy, i, build_ahead(loop, builder, state, operand(value, i), rounds));
    move_to(builder, copy);
    return copy;
}

static Inst *in_preheader(const SteppedLoop *loop, SpvOp op, Inst *a, Inst *b) {
    if (!a || !b)
        return NULL;
    Builder builder = builder_at_end(loop->module, loop->preheader);
    return build_binary(&builder, op, a, build_ahead(loop, &builder, loop->phis.items, b, 0));
}

static Inst *counter_step(const SteppedLoop *loop, Inst *phi) {
    const Inst *next = without_casts(phi_value(phi, loop->latch));
    if (!is_int32(phi->type) || (next->op != SpvOpIAdd && next->op != SpvOpISub))
        return NULL;
    for (uint32_t side = 0; side <= (next->op == SpvOpIAdd); side++)
        if (without_casts(operand(next, side)) == phi && is_fixed(loop, operand(next, !side)))
            return in_preheader(loop, next->op, constant_u32(loop->module, 0),
                                operand(next, !side));
    return NULL;
}

static Inst *step_at_depth(const SteppedLoop *loop, Inst *value, int depth) {
    value = without_casts(value);
    SpvOp op = value->op;
    if (is_fixed(loop, value))
        return constant_u32(loop->module, 0);
    if (is_phi_of(loop, value))
        return counter_step(loop, value);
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

// Each limit need only be enough to keep the loop going, so `k != n` may be taken for `k < n`.
static bool add_limits(SteppedLoop *loop, Inst *condition, bool outcome, int depth) {
    SpvOp op = condition->op;
    if (depth == MAX_DEPTH)
        return false;
    if (op == SpvOpLogicalNot)
        return add_limits(loop, operand(condition, 0), !outcome, depth + 1);
    if (op == (outcome ? SpvOpLogicalAnd : SpvOpLogicalOr))
        return add_limits(loop, operand(condition, 0), outcome, depth + 1) &&
               add_limits(loop, operand(condition, 1), outcome, depth + 1);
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
    PUSH(loop->module->arena, loop->limits,
         (LoopLimit){holds, in_preheader(loop, SpvOpISub, rise, fall)});
    return true;
}

bool find_stepped_loop(Module *module, const Cfg *cfg, const Block *header, SteppedLoop *loop) {
    const Block *exit =
        header->continuing && header->reachable ? loop_sole_exit(cfg, header) : NULL;
    if (!exit)
        return false;
    for (const Block *block = header + 1; block < header->merge; block++)
        if (block->continuing)
            return false;
    *loop = (SteppedLoop){module,
                          cfg,
                          header,
                          loop_preheader(cfg, header),
                          loop_latch(cfg, header),
                          exit->label,
                          operand(exit->label->last, 1) == header->merge->label ? 2 : 1};
    for (Inst *phi = header->label->first; phi->op == SpvOpPhi; phi = phi->next)
        PUSH(module->arena, loop->phis, phi);
    return loop->preheader->last->op == SpvOpBranch && !block_merge(loop->preheader) &&
           add_limits(loop, operand(loop->exit->last, 0), loop->stay == 1, 0);
}

bool runs_every_round(const SteppedLoop *loop, const Inst *inst) {
    return dominates(block_of(loop->cfg, inst->parent), block_of(loop->cfg, loop->latch));
}

Inst *build_is_modest_step(Builder *builder, Inst *step) {
    return build_with(builder, SpvOpULessThan, build_with(builder, SpvOpISub, step, 1),
                      MAX_MODEST_STEP);
}

Inst *build_will_run(const SteppedLoop *loop, Builder *builder, Inst *const *state,
                     uint32_t rounds) {
    Inst *all = constant_bits(loop->module, type_bool(loop->module), true);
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
