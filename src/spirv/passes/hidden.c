#include "spirv/passes/hidden.h"

#include "spirv/analysis/values.h"
#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/reals.h"

static bool may_fold(const Inst *value, int *steps_left) {
    if (is_plain_constant(value) || --*steps_left < 0)
        return true;
    if (value->op == SpvOpLoad)
        return is_access_to(value, SpvStorageClassFunction) ||
               is_access_to(value, SpvStorageClassPrivate);
    bool chooses =
        value->op == SpvOpPhi || value->op == SpvOpSelect || op_has(value->op, TRAIT_MOVES);
    if (!chooses && value->op != SpvOpBitcast &&
        !op_has(value->op, TRAIT_INTEGER_MATH | TRAIT_BITWISE | TRAIT_SHIFT | TRAIT_RESIZES))
        return false;
    // A choice needs one input that folds, and arithmetic needs all of them.
    for (uint32_t i = value->op == SpvOpSelect; i < value->count; i++) {
        const Inst *input = operand(value, i);
        if (input && input->op != SpvOpLabel && may_fold(input, steps_left) == chooses)
            return chooses;
    }
    return !chooses;
}

bool driver_may_fold(const Inst *value) {
    enum { MOST_STEPS = 64 };
    return may_fold(value, &(int){MOST_STEPS});
}

Inst *build_hidden_zero(Lowering *lowering, Inst *type) {
    Inst *zero = launch_field(lowering, &lowering->zero_position, "hidden_zero", 1);
    Builder builder = builder_after(lowering->module, zero);
    if (type_bits(type) != 32)
        zero = BUILD(&builder, SpvOpSConvert, type_scalar(type), zero);
    return build_splat(&builder, type, zero);
}

void hide_integer_operand(Lowering *lowering, Inst *inst, uint32_t index, SpvOp op) {
    Inst *value = operand(inst, index), *zero = build_hidden_zero(lowering, value->type);
    Builder builder = builder_before(lowering->module, inst);
    inst_set_operand(inst, index, BUILD(&builder, op, value->type, value, zero));
}

// Two sums with the zero can cancel out, and so can two exclusive ors. A shift cannot be undone.
void hide_integer_result(Lowering *lowering, Inst *inst) {
    Inst *zero = build_hidden_zero(lowering, inst->type);
    Builder builder = builder_before(lowering->module, inst);
    Inst *plain = inst_clone(lowering->module, inst);
    move_to(&builder, plain);
    inst_replace(inst, BUILD(&builder, SpvOpShiftRightLogical, inst->type, plain, zero));
}

// It is made from an f32, as a device may lack integers of the other widths.
Inst *build_hidden_real(Lowering *lowering, Builder *builder, Inst *type, double number) {
    Module *module = lowering->module;
    bool is_sum = type_bits(type) == 64 && number != 0;
    Inst *word = build_with(builder, SpvOpBitwiseXor, build_hidden_zero(lowering, type_u32(module)),
                            (uint32_t)real_bits(is_sum ? 0 : number, 32));
    Inst *value = build_cast(builder, type_float(module, 32), word);
    if (value->type != type)
        value = BUILD(builder, SpvOpFConvert, type, value);
    return is_sum ? build_add(builder, value, constant_float(module, type, number)) : value;
}
