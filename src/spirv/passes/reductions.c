// NVIDIA's GPUs reduce a subgroup's integers in one instruction. Inside a branch, its shader
// compilers can make that depend on the wrong condition, so that it is left out. This pass reduces
// by shuffles instead. In each round, blocks of lanes that already share a result are joined in
// pairs. Any lane may be inactive, so a thread asks whichever lane of the other block is active:
//
//     subgroupAdd(x)    =>    for size in 1, 2, 4, 8, 16:
//                                 others = the active lanes of the next block of `size`
//                                 if others != 0 { x += subgroupShuffle(x, last of others) }
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"
#include "spirv/passes/subgroup_lanes.h"

static Inst *reduce_by_shuffles(Builder *builder, const Inst *inst, uint32_t lanes) {
    Module *module = builder->module;
    Inst *u32 = type_u32(module), *value = operand(inst, 2);
    Inst *lane = build_load_builtin(builder, SpvBuiltInSubgroupLocalInvocationId);
    Inst *active = build_ballot(builder, constant_bits(module, type_bool(module), true));
    active = build_extract(builder, active, 0);
    for (uint32_t size = 1; size < lanes; size *= 2) {
        Inst *first = build_with(builder, SpvOpBitwiseXor, lane, size);
        first = build_with(builder, SpvOpBitwiseAnd, first, lanes - size);
        Inst *others = build_binary(builder, SpvOpShiftRightLogical, active, first);
        others = build_with(builder, SpvOpBitwiseAnd, others, (1U << size) - 1);
        // Where there are none, this names the block's first lane, whose value is then not used.
        Inst *last = build_glsl(builder, GLSLstd450FindUMsb, u32,
                                INSTS(build_with(builder, SpvOpBitwiseOr, others, 1)));
        Inst *theirs = build_shuffle(builder, value, build_binary(builder, SpvOpIAdd, first, last));
        value = build_select(builder, build_with(builder, SpvOpINotEqual, others, 0),
                             build_combination(builder, inst->op, value, theirs), value);
    }
    return value;
}

// There is no such instruction for products, or for 64 bits. A cluster may be the whole subgroup.
static bool takes_one_instruction(const Inst *inst, uint32_t lanes) {
    uint32_t bits = type_integer_bits(inst->type);
    if (!op_has(inst->op, TRAIT_REDUCTION) || inst->op == SpvOpGroupNonUniformIMul || !bits ||
        bits > 32)
        return false;
    uint64_t cluster = 0;
    return literal(inst, 1) == SpvGroupOperationReduce ||
           (literal(inst, 1) == SpvGroupOperationClusteredReduce &&
            constant_value(operand(inst, 3), &cluster) && cluster == lanes);
}

void expand_integer_reductions(Lowering *lowering) {
    uint32_t lanes = lowering->target->subgroup_size;
    EACH_IN_FUNCTION (inst, lowering->function) {
        if (!takes_one_instruction(inst, lanes))
            continue;
        Builder builder = builder_before(lowering->module, inst);
        inst_replace(inst, reduce_by_shuffles(&builder, inst, lanes));
    }
}
