#include "spirv/analysis/counted_loop.h"

#include "spirv/analysis/range.h"
#include "spirv/analysis/values.h"

enum { MAX_DEPTH = 8, MAX_WRAPLESS_LIMIT = 1 << 30 };

static bool is_invariant(const Cfg *cfg, const Block *header, const Inst *value, int depth) {
    if (!value->parent || !construct_holds(header, block_of(cfg, value->parent)))
        return true;
    if (!depth || !(is_speculable(value) || is_stable_load(value) || is_access_chain(value)))
        return false;
    for (uint32_t i = 0; i < value->count; i++)
        if (operand(value, i) && !is_invariant(cfg, header, operand(value, i), depth - 1))
            return false;
    return true;
}

bool is_loop_invariant(const Cfg *cfg, const Block *header, const Inst *value) {
    return is_invariant(cfg, header, value, MAX_DEPTH);
}

bool find_induction(const Cfg *cfg, const Block *header, const Inst *phi, Induction *induction) {
    if (phi->op != SpvOpPhi || phi->parent != header->label || !is_int32(phi->type))
        return false;
    const Inst *next = without_casts(phi_value(phi, loop_latch(cfg, header)));
    if (next->op != SpvOpIAdd && next->op != SpvOpISub)
        return false;
    uint32_t side = next->op == SpvOpIAdd && without_casts(operand(next, 1)) == phi;
    *induction = (Induction){next->op, operand(next, !side)};
    return without_casts(operand(next, side)) == phi &&
           is_loop_invariant(cfg, header, induction->step);
}

bool is_loop_exit(const Block *block) {
    const Inst *branch = block->label->last;
    const Inst *merge = block->loop ? block->loop->merge->label : NULL;
    return branch->op == SpvOpBranchConditional &&
           (operand(branch, 1) == merge || operand(branch, 2) == merge);
}

// Unlike loop_sole_exit, this lets a round skip to the next once it has passed the exit.
static const Block *find_exit(const Cfg *cfg, const Block *header) {
    const Inst *label = sole_predecessor(header->merge->label);
    const Block *exit = label ? block_of(cfg, label) : NULL;
    if (!exit || exit->construct != header || exit->merge || !is_loop_exit(exit) ||
        !dominates(exit, block_of(cfg, loop_latch(cfg, header))))
        return NULL;
    for (const Block *block = header; block < header->merge; block++)
        if (block->reachable && !is_branch(block->label->last))
            return NULL;
    return exit;
}

// Fills in what follows from the counter, if `value` is one with a constant step and offset.
static bool read_counter(const Cfg *cfg, const Block *header, Inst *value, LoopCount *count) {
    uint64_t offset = 0, step = 0;
    if ((value->op == SpvOpIAdd || value->op == SpvOpISub) &&
        constant_value(operand(value, 1), &offset)) {
        offset = value->op == SpvOpISub ? 0 - offset : offset;
        value = without_casts(operand(value, 0));
    }
    Induction induction;
    if (!find_induction(cfg, header, value, &induction) || !constant_value(induction.step, &step))
        return false;
    uint32_t rise = (uint32_t)(induction.op == SpvOpISub ? 0 - step : step);
    count->counter = value;
    count->first = phi_value(value, loop_preheader(cfg, header));
    count->offset = (uint32_t)offset;
    count->rises = !(rise >> 31);
    count->stride = count->rises ? rise : 0 - rise;
    return count->stride && count->stride < MAX_WRAPLESS_LIMIT;
}

// A counter whose stride is a power of two meets the same values again once it has wrapped. Any
// other might then end the loop, and so must be seen not to wrap.
static bool ends_without_wrapping(const LoopCount *count) {
    uint64_t limit = 0;
    return !(count->stride & (count->stride - 1)) ||
           (count->rises && constant_value(count->limit, &limit) && limit < MAX_WRAPLESS_LIMIT);
}

bool find_loop_count(const Cfg *cfg, const Block *header, LoopCount *count) {
    const Block *exit = find_exit(cfg, header);
    if (!exit)
        return false;
    Inst *condition = operand(exit->label->last, 0);
    bool stays_if = operand(exit->label->last, 1) != header->merge->label;
    for (; condition->op == SpvOpLogicalNot; stays_if = !stays_if)
        condition = operand(condition, 0);
    *count = (LoopCount){.until_equal = condition->op == (stays_if ? SpvOpINotEqual : SpvOpIEqual)};
    Comparison holds = {0};
    if (count->until_equal && is_int32(operand(condition, 0)->type))
        holds = (Comparison){without_casts(operand(condition, 0)),
                             without_casts(operand(condition, 1))};
    else if (!comparison_of(condition, stays_if, &holds))
        return false;
    count->exit = exit->label;
    count->gap = holds.gap;
    count->is_signed = holds.is_signed;
    bool is_small = read_counter(cfg, header, holds.small, count);
    if (!is_small && !read_counter(cfg, header, holds.large, count))
        return false;
    count->limit = is_small ? holds.large : holds.small;
    return is_loop_invariant(cfg, header, count->limit) && ends_without_wrapping(count) &&
           (count->until_equal ? count->stride == 1 : count->rises == is_small);
}
