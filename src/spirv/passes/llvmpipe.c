// Works round the faults of Mesa's CPU drivers, lavapipe and llvmpipe, before Mesa 25. They run
// several threads in the lanes of a vector, under a mask, and stop all loops after 65,535 rounds.
//
//     loop {                            if (this lane is spare) return;
//         x = a[i++];                   loop {
//         if (x > 5) break;     =>          if (never) break;
//     }                                     x = a[i++];
//     use(x);                               if (x > 5) break;
//                                       }
//                                       use(x);
//                                       if (a loop of two rounds ran only one) report it;
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"
#include "spirv/passes/shader_forms.h"

enum { MAX_LANES = 16 };

// Their compiler aborts the process on the first lane of some computed values.
static void broadcast_by_shuffling(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        if (inst->op != SpvOpGroupNonUniformBroadcastFirst)
            continue;
        Builder builder = builder_before(module, inst);
        Inst *lane = build_load_builtin(&builder, SpvBuiltInSubgroupLocalInvocationId);
        inst_add_operand(module, inst,
                         BUILD(&builder, inst->op, lane->type, operand(inst, 0), lane));
        inst->op = SpvOpGroupNonUniformShuffle;
    }
}

// The lanes that a workgroup leaves spare still go round loops, with zeros for all that they read,
// and so could use up the rounds. Their ids may be those of real threads, so they are told by such
// a zero. Transform feedback has no workgroups, and no need of this.
static void stop_spare_lanes(Lowering *lowering) {
    Module *module = lowering->module;
    const Lowered *lowered = lowering->lowered;
    if (!(lowering->target->features & SHOAL_FEATURE_COMPUTE) ||
        lowered->physical_size[0] % MAX_LANES == 0 ||
        lowered->workgroup_memory + sizeof(uint32_t) > lowering->target->max_workgroup_memory)
        return;
    Builder builder = builder_at_top(module, lowering->function);
    Inst *u32 = type_u32(module), *seen = NULL;
    Inst *cell = global_variable(module, SpvStorageClassWorkgroup, u32, NULL);
    cell->name = "present";
    for (int i = 0; i < 2; i++)
        seen = BUILD(&builder, SpvOpAtomicOr, u32, cell, constant_u32(module, SpvScopeWorkgroup),
                     constant_u32(module, 0), constant_u32(module, 1));
    build_if(&builder, build_with(&builder, SpvOpIEqual, seen, 0));
    build(&builder, SpvOpReturn, NULL, NULL, 0);
}

// A lane that has left a loop goes on computing while others stay, and so loses what it held,
// unless that is in a phi. It still gets the same values from pure code, if its counters stand.
static bool is_lost_on_leaving(const Inst *inst, const Block *loop) {
    if (is_access(inst) || op_is_subgroup(inst->op))
        return inst->type;
    EACH_USE (use, inst)
        if (use->user->op == SpvOpPhi && use->user->parent == loop->label)
            return true;
    return false;
}

// Any value on the way to every exit counts, since the driver reuses it for equal code that
// follows.
static bool loses_values(const Block *loop) {
    for (const Block *block = loop->merge->dominator; block && block > loop;
         block = block->dominator) {
        EACH_CHILD (inst, block->label)
            if (is_lost_on_leaving(inst, loop))
                return true;
    }
    return false;
}

// With an exit at its top, which is never taken, whatever leaves a loop must go through a phi.
void keep_values_of_loops(Module *module, Inst *function) {
    Cfg cfg = find_cfg(module, function);
    InstList headers = {0};
    for (const Block *block = cfg.blocks; block < cfg.blocks + cfg.count; block++)
        if (block->continuing && loses_values(block))
            PUSH(module->arena, headers, block->label);
    demote_phis(module, function);
    for (uint32_t i = 0; i < headers.count; i++) {
        Inst *header = headers.items[i], *body = operand(header->last, 0);
        Builder builder = {module, header};
        build_block(&builder, block_new(module));
        inst_set_operand(header->last, 0, builder.block);
        // Demoting the phis has put loads here, and a header may hold no code.
        while (header->first != block_merge(header))
            inst_move(header->first, builder.block, NULL);
        // Each loop tests a number of its own, or an outer loop's test would settle an inner one's.
        Inst *stays = build_with(&builder, SpvOpINotEqual,
                                 physical_id(&builder, SpvBuiltInNumWorkgroups, 0), UINT32_MAX - i);
        BUILD(&builder, SpvOpBranchConditional, NULL, stays, body, operand(block_merge(header), 0));
    }
    repair_dominance(module, function);
}

// They have one count of rounds for all of a kernel's loops. Once that is spent every loop
// ends after one round, so a last loop of two rounds finds out.
static void detect_cut_loops(Lowering *lowering) {
    Module *module = lowering->module;
    Inst *function = lowering->function;
    FaultSite site = {FAULT_LOOP_CUT, block_merge(first_loop(function))->line, ""};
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
    if (!first_loop(lowering->function))
        return;
    keep_values_of_loops(lowering->module, lowering->function);
    stop_spare_lanes(lowering);
    detect_cut_loops(lowering);
}
