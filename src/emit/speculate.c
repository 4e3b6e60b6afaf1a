// Writes the fast form of a kernel, which assumes that guards and bounds checks pass.
//
// Nearly all threads of a launch are far from its edges and inside their arrays. The fast form
// tests that once for all of its lanes, and then needs no masks. If a test fails it gives up, and
// the general form runs the same threads from the start. So it may assume things only as long as
// it has written nothing that cannot be written again.
//
//     if i >= n { return; }    becomes    if (!stays_within(i, 1, 64, 0, n - 1)) return false;
#include "emit/emitter.h"

#include "spirv/analysis/values.h"

enum { NO_GUESS = -1 };

static bool is_user_access(const Emitter *out, const Inst *inst) {
    return is_access_to(inst, SpvStorageClassStorageBuffer) &&
           access_variable(inst) != out->fault_log;
}

bool c_can_repeat_stores(const Emitter *out, Inst *function) {
    EACH_IN_FUNCTION (inst, function)
        if (is_user_access(out, inst) && inst->op != SpvOpStore &&
            (out->options->aliased || is_written(access_variable(inst))))
            return false;
    return true;
}

void c_note_effect(Emitter *out, const Inst *inst) {
    Speculation *speculation = &out->speculation;
    // Workgroup memory starts afresh only if the whole workgroup does.
    bool lasts = is_access_to(inst, SpvStorageClassWorkgroup)
                     ? !out->turns.interleaved
                     : !speculation->repeats_stores && is_user_access(out, inst);
    if (!lasts || !access_writes(inst))
        return;
    speculation->allowed = false;
    // One turn must not get here while another has still to make a test.
    if (c_frame_count(out) > 1 && speculation->count > speculation->settled) {
        speculation->most = speculation->settled;
        out->stale = true;
    }
}

uint32_t c_count_jumps(const Node *node, const Node *construct, const Join *target) {
    uint32_t count = 0;
    for (; node; node = node->next) {
        if (node->kind == NODE_JUMP) {
            const Node *owner = node->target->owner;
            while (owner && owner != construct)
                owner = owner->parent;
            count += target ? node->target == target
                            : !owner && node->target->owner->kind != NODE_KERNEL;
        }
        for (uint32_t arm = 0; arm < 2; arm++)
            count += c_count_jumps(node->arms[arm], construct, target);
        for (uint32_t i = 0; i < node->cases.count; i++)
            count += c_count_jumps(node->cases.items[i]->code, construct, target);
    }
    return count;
}

// Later code must still be reached without it, or it might use values that were never made.
static bool can_leave_out(const Node *branch, const Node *arm) {
    uint32_t arrivals = c_count_jumps(arm, branch, &branch->end);
    return !c_count_jumps(arm, branch, NULL) && (!arrivals || arrivals < branch->end.arrivals);
}

static bool reports_fault(const Emitter *out, const Node *arm) {
    for (; arm; arm = arm->next)
        if (arm->kind == NODE_BLOCK)
            EACH_CHILD (inst, arm->block)
                if (is_access(inst) && access_variable(inst) == out->fault_log)
                    return true;
    return false;
}

// hoist_bounds_checks marks the copy of a loop that keeps its checks as not to be unrolled.
static bool has_loop(const Node *arm, bool checked) {
    for (; arm; arm = arm->next)
        if (arm->kind == NODE_LOOP)
            return !(literal(block_merge(arm->block), 2) & SpvLoopControlDontUnrollMask) != checked;
    return false;
}

// Whether `condition` only compares the access's indices with their limits, and has `part` in it.
static bool checks_indices(Inst *condition, const Inst *access, const Inst *part, bool *found,
                           uint32_t depth) {
    *found |= condition == part;
    if (condition->op == SpvOpLogicalAnd && depth < MAX_TEST_DEPTH)
        return checks_indices(operand(condition, 0), access, part, found, depth + 1) &&
               checks_indices(operand(condition, 1), access, part, found, depth + 1);
    for (uint32_t i = 0; condition->op == SpvOpULessThan && i < access_depth(access); i++) {
        uint64_t limit = 0;
        constant_value(operand(condition, 1), &limit);
        if (without_casts(access_index(access, i)) == without_casts(operand(condition, 0)) &&
            limit == type_child_count(access_container(access, i)))
            return true;
    }
    return false;
}

// Whether the block ends with a bounds check, of which `part` is a part.
static bool is_bounds_check(const Inst *block, const Inst *part) {
    const Inst *merge = block_merge(block), *branch = block->last;
    if (!merge || merge->op != SpvOpSelectionMerge || branch->op != SpvOpBranchConditional)
        return false;
    const Inst *first = operand(branch, 1)->first;
    bool found = false;
    return is_access_chain(first) && is_access(first->next) &&
           checks_indices(operand(branch, 0), first->next, part, &found, 0) && found;
}

// The arm that the compiler's own checks take when nothing is wrong.
static int usual_arm(const Emitter *out, const Node *branch) {
    for (int arm = 0; arm < 2; arm++)
        if (reports_fault(out, branch->arms[!arm]) ||
            (has_loop(branch->arms[arm], false) && has_loop(branch->arms[!arm], true)))
            return arm;
    return is_bounds_check(branch->block, operand(branch->block->last, 0)) ? 0 : NO_GUESS;
}

static bool returns(const Node *arm) {
    while (arm->next)
        arm = arm->next;
    return arm->kind == NODE_JUMP && arm->target->owner->kind == NODE_KERNEL;
}

// Of a branch on a thread's place in the launch, the arm that does the work.
static int working_arm(const Node *branch, const Scalar *condition) {
    if (condition->test == SpvOpIEqual || condition->test == SpvOpINotEqual)
        return (condition->test == SpvOpIEqual) != branch->inverted;
    for (int arm = 0; arm < 2; arm++)
        if (returns(branch->arms[!arm]) && !returns(branch->arms[arm]))
            return arm;
    for (int arm = 0; arm < 2; arm++)
        if (branch->arms[!arm]->kind == NODE_JUMP || (branch->arms[!arm]->next->kind == NODE_JUMP &&
                                                      !branch->arms[!arm]->block->first->next))
            return arm;
    // Several limits at once mark off the inside of a grid, or the indices of a loop.
    if (condition->test == SpvOpLogicalAnd || condition->test == SpvOpLogicalOr)
        return (condition->test == SpvOpLogicalOr) != branch->inverted;
    return NO_GUESS;
}

static void give_up_unless(Emitter *out, Scalar *holds) {
    code_line(out->code, "if (unlikely(!(%s))) return false;",
              code_join(out->code, code_use(holds), " && "));
    out->speculation.allowed &= ++out->speculation.count < out->speculation.most;
}

// Tests that every active lane has that outcome, unless that takes vectors and they are not wanted.
static bool assume(Emitter *out, Scalar *condition, bool outcome, bool with_vectors) {
    Code *code = out->code;
    bool cheap = c_all_active(out) || !c_differs(condition);
    Scalar *holds = cheap ? c_in_every_lane(out, condition, outcome) : NULL;
    if (!holds && with_vectors) {
        Scalar *fails =
            APPLY(code, KIND_BOOL, outcome ? "$0 && !$1" : "$0 && $1", out->active, condition);
        holds = APPLY(code, KIND_BOOL, "!$0", c_any(out, fails));
    }
    if (holds)
        give_up_unless(out, holds);
    return holds;
}

int c_speculate(Emitter *out, const Node *branch, Scalar *condition) {
    if (branch->kind != NODE_IF || branch->masked)
        return NO_GUESS;
    if (condition->constant) {
        int arm = !condition->bits != branch->inverted;
        return out->options->cpu_lanes && can_leave_out(branch, branch->arms[!arm]) ? arm
                                                                                    : NO_GUESS;
    }
    if (!out->speculation.allowed || c_is_known_to_vary(out, condition))
        return NO_GUESS;
    int arm = usual_arm(out, branch);
    bool is_check = arm != NO_GUESS;
    if (!is_check && c_differs(condition) && condition->placed && !condition->loaded)
        arm = working_arm(branch, condition);
    bool taken = arm != NO_GUESS && can_leave_out(branch, branch->arms[!arm]) &&
                 assume(out, condition, arm == branch->inverted, is_check);
    return taken ? arm : NO_GUESS;
}

// The code that notes a fault comes between a check and its branch, and goes too if this is known.
void c_assume_check(Emitter *out, const Inst *inst, Value *value) {
    if (out->speculation.allowed && inst->op == SpvOpULessThan &&
        is_bounds_check(inst->parent, inst) && !c_is_known_to_vary(out, value->parts[0]) &&
        assume(out, value->parts[0], true, true))
        *value = c_single(out, code_constant(out->code, KIND_BOOL, true));
}

Scalar *c_assume_unclamped(Emitter *out, uint32_t op, Scalar *const *operands) {
    bool clamps = op == GLSLstd450UClamp || op == GLSLstd450SClamp;
    bool raises = clamps || op == GLSLstd450UMax || op == GLSLstd450SMax;
    bool lowers = clamps || op == GLSLstd450UMin || op == GLSLstd450SMin;
    bool is_signed = op == GLSLstd450SClamp || op == GLSLstd450SMax || op == GLSLstd450SMin;
    if (!out->speculation.allowed || !c_all_active(out) || !(raises || lowers))
        return NULL;
    bool swapped = !clamps && !operands[0]->varying;
    Scalar *value = operands[swapped], *low = operands[!swapped],
           *high = operands[clamps ? 2 : !swapped];
    if (!c_is_consecutive(value) || !value->placed || value->base->loaded || low->varying ||
        high->varying)
        return NULL;
    if (raises)
        assume(out,
               c_operation(out, is_signed ? SpvOpSGreaterThanEqual : SpvOpUGreaterThanEqual,
                           KIND_BOOL, SCALARS(value, low)),
               true, true);
    if (lowers)
        assume(out,
               c_operation(out, is_signed ? SpvOpSLessThanEqual : SpvOpULessThanEqual, KIND_BOOL,
                           SCALARS(value, high)),
               true, true);
    return value;
}

Scalar *c_assume_one_quotient(Emitter *out, SpvOp op, Scalar *value, Scalar *divisor) {
    Code *code = out->code;
    bool is_signed = op == SpvOpSDiv || op == SpvOpSRem || op == SpvOpSMod;
    if (!out->speculation.allowed || !c_all_active(out) || !c_is_consecutive(value) ||
        !value->placed || !(is_signed || op == SpvOpUDiv || op == SpvOpUMod) || divisor->varying ||
        (divisor->constant && divisor->bits < (uint64_t)4 * code_span(code)))
        return NULL;
    Scalar *span = code_constant(code, KIND_U32, code_span(code));
    code_keep(code, divisor);
    Scalar *quotient =
        code_keep(code, c_operation(out, SpvOpUDiv, KIND_U32, SCALARS(value->base, divisor)));
    Scalar *rest =
        code_keep(code, APPLY(code, KIND_U32, "$0 - $1 * $2", value->base, quotient, divisor));
    // Below 2^30, signs and wrapping do not matter.
    give_up_unless(out, APPLY(code, KIND_BOOL, "($0 | $1) >> 30 == 0 && $2 + $3 <= $1", value->base,
                              divisor, rest, span));
    return op == SpvOpUDiv || op == SpvOpSDiv ? quotient : c_affine(out, rest, value->step);
}
