// A kernel may give each thread a whole row of results, which it stores one in each round of an
// outer loop. If nothing else passes from round to round, the rounds can be the rows of a tile. The
// rest of the kernel then runs once for each round, in order, and its loop goes round only once:
//
//     for j in 0..n {                            for each 16 of the j {
//         sum = the dot product of i and j           the 16 sums, through workgroup memory
//         c[i, j] = sum                    =>        for each of those j { c[i, j] = its sum }
//     }                                          }
#include "spirv/opcodes.h"
#include "spirv/passes/sharing/plan.h"

// The code outside the loop is repeated for each round, so it must neither do nor see anything.
static bool is_repeatable(const Cfg *cfg, const Block *loop, const Block *exit, const Inst *inst) {
    const Block *block = block_of(cfg, inst->parent);
    if (is_access_to(inst, SpvStorageClassFunction))
        return false;
    bool in_round = construct_holds(loop, block) && block != exit && dominates(exit, block);
    return in_round ||
           (inst_effect(inst) != EFFECT_WRITES && (inst->op != SpvOpLoad || is_stable_load(inst)));
}

bool has_separate_rounds(const Lowering *lowering, const Cfg *cfg, const Block *loop) {
    LoopCount count;
    if (lowering->lowered->whole_workgroups || !find_loop_count(cfg, loop, &count))
        return false;
    EACH_CHILD (inst, loop->label)
        if (inst->op == SpvOpPhi && !find_induction(cfg, loop, inst, &(Induction){0}))
            return false;
    EACH_IN_FUNCTION (inst, lowering->function)
        if (!is_repeatable(cfg, loop, block_of(cfg, count.exit), inst))
            return false;
    return true;
}

void leave_after_one_round(Module *module, const Cfg *cfg, const SliceLoop *loop) {
    Inst *branch = loop->count.exit->last, *boolean = type_bool(module);
    const Block *header = block_of(cfg, loop->count.counter->parent);
    bool leaves_if = operand(branch, 1) == header->merge->label;
    Builder builder = builder_before(module, header->label->first);
    inst_set_operand(branch, 0,
                     BUILD(&builder, SpvOpPhi, boolean, constant_bits(module, boolean, !leaves_if),
                           loop_preheader(cfg, header), constant_bits(module, boolean, leaves_if),
                           loop_latch(cfg, header)));
    block_merge(header->label)->operands[2].literal = SpvLoopControlUnrollMask;
}
