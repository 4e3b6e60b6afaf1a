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

static bool is_fault_record(const Emitter *out, const Inst *variable) {
    const Decoration *binding = find_decoration(variable, NO_MEMBER, SpvDecorationBinding);
    return binding && binding->value == out->lowered->fault_slot;
}

static bool is_user_access(const Emitter *out, const Inst *inst) {
    return is_access_to(inst, SpvStorageClassStorageBuffer) &&
           !is_fault_record(out, access_variable(inst));
}

bool c_can_repeat_stores(const Emitter *out, Inst *function) {
    EACH_IN_FUNCTION (inst, function)
        if (is_user_access(out, inst) && inst->op != SpvOpStore &&
            (out->options->aliased || is_written(access_variable(inst))))
            return false;
    return true;
}

void c_note_effect(Emitter *out, const Inst *inst) {
    if (!out->speculation.repeats_stores && is_user_access(out, inst) && access_writes(inst))
        out->speculation.allowed = false;
}

// The jumps in a list of statements that lead out of `construct`, other than by returning.
static uint32_t count_jumps(const Node *node, const Node *construct, const Join *target) {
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
            count += count_jumps(node->arms[arm], construct, target);
        for (uint32_t i = 0; i < node->cases.count; i++)
            count += count_jumps(node->cases.items[i]->code, construct, target);
    }
    return count;
}

// Later code must still be reached without it, or it might use values that were never made.
static bool can_leave_out(const Node *branch, const Node *arm) {
    uint32_t arrivals = count_jumps(arm, branch, &branch->end);
    return !count_jumps(arm, branch, NULL) && (!arrivals || arrivals < branch->end.arrivals);
}

static bool reports_fault(const Emitter *out, const Node *arm) {
    for (; arm; arm = arm->next)
        if (arm->kind == NODE_BLOCK)
            EACH_CHILD (inst, arm->block)
                if (is_access(inst) && is_fault_record(out, access_variable(inst)))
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

static bool checks_index(Inst *condition, const Inst *access, uint32_t depth) {
    if (condition->op == SpvOpLogicalAnd && depth < MAX_TEST_DEPTH)
        return checks_index(operand(condition, 0), access, depth + 1) &&
               checks_index(operand(condition, 1), access, depth + 1);
    for (uint32_t i = 0; condition->op == SpvOpULessThan && i < access_depth(access); i++) {
        uint64_t limit = 0;
        constant_value(operand(condition, 1), &limit);
        if (without_casts(access_index(access, i)) == without_casts(operand(condition, 0)) &&
            limit == type_child_count(access_container(access, i)))
            return true;
    }
    return false;
}

static bool is_bounds_check(const Node *branch) {
    const Node *arm = branch->arms[0];
    if (branch->inverted || arm->kind != NODE_BLOCK)
        return false;
    const Inst *first = arm->block->first;
    return is_access_chain(first) && is_access(first->next) &&
           checks_index(operand(branch->block->last, 0), first->next, 0);
}

// The arm that the compiler's own checks take when nothing is wrong.
static int usual_arm(const Emitter *out, const Node *branch) {
    for (int arm = 0; arm < 2; arm++)
        if (reports_fault(out, branch->arms[!arm]) ||
            (has_loop(branch->arms[arm], false) && has_loop(branch->arms[!arm], true)))
            return arm;
    return is_bounds_check(branch) ? 0 : NO_GUESS;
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
    return NO_GUESS;
}

static void give_up_unless(Emitter *out, Scalar *holds) {
    code_line(out->code, "if (unlikely(!(%s))) return false;",
              code_join(out->code, code_use(holds), " && "));
    out->speculation.count++;
}

int c_speculate(Emitter *out, const Node *branch, Scalar *condition) {
    Code *code = out->code;
    if (branch->kind != NODE_IF || branch->masked)
        return NO_GUESS;
    if (condition->constant) {
        int arm = !condition->bits != branch->inverted;
        return code->lanes > 1 && can_leave_out(branch, branch->arms[!arm]) ? arm : NO_GUESS;
    }
    if (!out->speculation.allowed)
        return NO_GUESS;
    bool differs = c_differs(condition);
    int arm = usual_arm(out, branch);
    bool is_check = arm != NO_GUESS;
    if (!is_check && differs && condition->placed && !condition->loaded)
        arm = working_arm(branch, condition);
    if (arm == NO_GUESS || !can_leave_out(branch, branch->arms[!arm]))
        return NO_GUESS;
    bool outcome = arm == branch->inverted;
    Scalar *holds = c_all_active(out) || !differs ? c_in_every_lane(out, condition, outcome) : NULL;
    if (!holds && !is_check)
        return NO_GUESS;
    if (!holds) {
        Scalar *fails =
            APPLY(code, KIND_BOOL, outcome ? "$0 && !$1" : "$0 && $1", out->active, condition);
        holds = APPLY(code, KIND_BOOL, "!$0", c_any(out, fails));
    }
    give_up_unless(out, holds);
    return arm;
}

Scalar *c_assume_inside(Emitter *out, Scalar *value, Scalar *limit, SpvOp order) {
    if (!out->speculation.allowed || !c_all_active(out) || !c_is_consecutive(value) ||
        !value->placed || limit->varying || limit->loaded)
        return NULL;
    Scalar *test = c_operation(out, order, KIND_BOOL, SCALARS(value, limit));
    give_up_unless(out, c_in_every_lane(out, test, true));
    return value;
}
