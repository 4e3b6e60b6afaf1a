// Works round the faults of Mesa's CPU drivers, lavapipe and llvmpipe.
#include "spirv/passes/lowering.h"

// Their compiler aborts the process on the first lane of some computed values.
static void broadcast_by_shuffling(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        if (inst->op != SpvOpGroupNonUniformBroadcastFirst)
            continue;
        Builder builder = builder_before(module, inst);
        Inst *lane =
            build_load(&builder, builtin_variable(module, SpvBuiltInSubgroupLocalInvocationId,
                                                  type_u32(module)));
        inst_add_operand(module, inst,
                         BUILD(&builder, inst->op, lane->type, operand(inst, 0), lane));
        inst->op = SpvOpGroupNonUniformShuffle;
    }
}

// They have one count of rounds for all of a kernel's loops. Once that is spent every loop
// ends after one round, so a last loop of two rounds finds out.
static void detect_cut_loops(Lowering *lowering) {
    Module *module = lowering->module;
    Inst *function = lowering->function;
    const Inst *loop = first_loop(function);
    if (!loop)
        return;
    FaultSite site = {FAULT_LOOP_CUT, block_merge(loop)->line, ""};
    merge_returns(module, function);
    Builder builder = builder_before(module, function->last->last);
    // No dispatch has 2^31 workgroups, but the driver's compiler does not know that.
    Inst *hidden_zero = build_with(&builder, SpvOpShiftRightLogical,
                                   physical_id(&builder, SpvBuiltInNumWorkgroups, 0), 31);
    Inst *rounds = build_with(&builder, SpvOpIAdd, hidden_zero, 2);
    Inst *done = build_variable(&builder, type_u32(module));
    build_store(&builder, done, hidden_zero);
    Counter counter = build_count(&builder, constant_u32(module, 0), rounds);
    // Not the counter itself, whose last value a compiler can work out.
    Inst *tripled = build_with(&builder, SpvOpIMul, build_load(&builder, done), 3);
    build_store(&builder, done, build_with(&builder, SpvOpIAdd, tripled, 1));
    build_end_count(&builder, counter, 1);
    Conditional cut =
        build_if(&builder, build_with(&builder, SpvOpINotEqual, build_load(&builder, done), 4));
    claim_fault_record(lowering, &builder, site);
    build_end_if(&builder, cut, NULL);
}

void work_round_llvmpipe(Lowering *lowering) {
    if (lowering->target->features & SHOAL_FEATURE_SUBGROUP_SHUFFLE)
        broadcast_by_shuffling(lowering->module, lowering->function);
    detect_cut_loops(lowering);
}
