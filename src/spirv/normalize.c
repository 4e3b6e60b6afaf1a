#include "spirv/normalize.h"

#include "spirv/builder.h"
#include "spirv/integer_dot.h"
#include "spirv/opcodes.h"

static void normalize_buffer_blocks(Module *module) {
    EACH_CHILD (global, module->globals) {
        if (global->op != SpvOpVariable || pointer_storage(global) != SpvStorageClassUniform)
            continue;
        Inst *block = type_child(global->type, 0);
        while (block->op == SpvOpTypeArray || block->op == SpvOpTypeRuntimeArray)
            block = type_child(block, 0);
        if (find_decoration(block, NO_MEMBER, SpvDecorationBufferBlock))
            pointer_set_storage(module, global, SpvStorageClassStorageBuffer);
    }
    EACH_CHILD (global, module->globals) {
        Decoration *old = find_decoration(global, NO_MEMBER, SpvDecorationBufferBlock);
        if (old)
            old->kind = SpvDecorationBlock;
    }
}

// Where the image operands' mask stands, or 0.
static uint32_t image_mask_position(const Inst *inst) {
    if (op_has(inst->op, TRAIT_IMAGE_ACCESS))
        for (uint32_t i = 0; i < inst->count; i++)
            if (!operand(inst, i))
                return i;
    return 0;
}

// Before SPIR-V 1.5 a broadcast's lane had to be a constant, which a shuffle's need not be.
static void broadcast_by_shuffle(Builder *builder, Inst *inst) {
    Module *module = builder->module;
    if (inst->op == SpvOpGroupNonUniformQuadBroadcast) {
        Inst *u32 = type_u32(module), *lane = operand(inst, 2);
        Inst *own = build_load_builtin(builder, SpvBuiltInSubgroupLocalInvocationId);
        Inst *quad = BUILD(builder, SpvOpBitwiseAnd, u32, own, constant_u32(module, ~3U));
        if (type_bits(lane->type) != 32)
            lane = BUILD(builder, SpvOpUConvert, u32, lane);
        inst_set_operand(inst, 2, BUILD(builder, SpvOpBitwiseOr, u32, quad, lane));
    }
    inst->op = SpvOpGroupNonUniformShuffle;
}

// A thread takes the value of the one that is `delta` further round its cluster or its subgroup.
static void rotate_by_shuffle(Builder *builder, Inst *inst) {
    Module *module = builder->module;
    Inst *u32 = type_u32(module);
    Inst *own = build_load_builtin(builder, SpvBuiltInSubgroupLocalInvocationId);
    Inst *size = inst->count > 3 ? build_resized(builder, operand(inst, 3), u32, false)
                                 : build_load_builtin(builder, SpvBuiltInSubgroupSize);
    Inst *further =
        BUILD(builder, SpvOpIAdd, u32, own, build_resized(builder, operand(inst, 2), u32, false));
    Inst *first = BUILD(builder, SpvOpISub, u32, own, BUILD(builder, SpvOpUMod, u32, own, size));
    Inst *lane =
        BUILD(builder, SpvOpIAdd, u32, first, BUILD(builder, SpvOpUMod, u32, further, size));
    inst_replace(inst, BUILD(builder, SpvOpGroupNonUniformShuffle, inst->type, operand(inst, 0),
                             operand(inst, 1), lane));
}

static void normalize_instruction(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    switch (inst->op) {
    case SpvOpCopyLogical:
        inst_replace(inst, build_copy_logical(&builder, inst->type, operand(inst, 0)));
        break;
    case SpvOpSelect:
        if (type_child_count(inst->type) && operand(inst, 0)->type->op == SpvOpTypeBool)
            inst_replace(
                inst, build_select(&builder, operand(inst, 0), operand(inst, 1), operand(inst, 2)));
        break;
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformQuadBroadcast:
        if (inst_effect(operand(inst, 2)) != EFFECT_CONSTANT)
            broadcast_by_shuffle(&builder, inst);
        break;
    case SpvOpGroupNonUniformRotateKHR:
        rotate_by_shuffle(&builder, inst);
        break;
    case SpvOpInBoundsAccessChain:
        inst->op = SpvOpAccessChain;
        break;
    case SpvOpLoopMerge:
        inst->operands[2].literal &= SpvLoopControlUnrollMask | SpvLoopControlDontUnrollMask;
        inst_erase_operands(inst, 3, inst->count - 3);
        break;
    case SpvOpBranchConditional:
        inst_erase_operands(inst, 3, inst->count - 3);
        break;
    case SpvOpVariable:
        if (pointer_storage(inst) == SpvStorageClassFunction ||
            pointer_storage(inst) == SpvStorageClassPrivate)
            remove_decoration(inst, NO_MEMBER, SpvDecorationNonWritable);
        // Only this form of zero may stand here, even for a scalar.
        if (pointer_storage(inst) == SpvStorageClassWorkgroup && inst->count > 1) {
            inst_set_operand(inst, 1, inst_new(module, SpvOpConstantNull, operand(inst, 1)->type));
            inst_move(operand(inst, 1), module->globals,
                      inst->parent == module->globals ? inst : NULL);
        }
        break;
    default:
        if (is_integer_dot(inst->op))
            normalize_integer_dot(module, inst);
        else if (image_mask_position(inst))
            inst->operands[image_mask_position(inst)].literal &=
                ~(uint32_t)(SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask |
                            SpvImageOperandsNontemporalMask);
    }
}

void normalize_module(Module *module) {
    normalize_buffer_blocks(module);
    EACH_CHILD (global, module->globals)
        normalize_instruction(module, global);
    EACH_CHILD (function, module->functions)
        EACH_IN_FUNCTION (inst, function)
            normalize_instruction(module, inst);
}
