// NVIDIA's shader compilers get a bit field wrong when only its place differs between threads.
// This pass makes shifts of one whose place is not a constant:
//
//     extract(x, at, count)    =>    count == 0 ? 0 : x << 32 - at - count >> 32 - count
#include "spirv/passes/shader_forms.h"

#include "spirv/analysis/values.h"
#include "spirv/passes/edit.h"
#include "spirv/passes/packed.h"

static bool is_varying_bit_field(const Inst *inst) {
    return (inst->op == SpvOpBitFieldInsert || inst->op == SpvOpBitFieldSExtract ||
            inst->op == SpvOpBitFieldUExtract) &&
           (operand(inst, inst->count - 2)->op != SpvOpConstant ||
            operand(inst, inst->count - 1)->op != SpvOpConstant);
}

static Inst *as_u32(Builder *builder, Inst *value) {
    return is_int32(value->type) ? value
                                 : BUILD(builder, SpvOpUConvert, type_u32(builder->module), value);
}

// By a scalar count, modulo 32.
static Inst *build_shift(Builder *builder, SpvOp op, Inst *value, Inst *count) {
    count = build_with(builder, SpvOpBitwiseAnd, count, 31);
    count =
        build_vector(builder, (Inst *[]){count, count, count, count}, type_components(value->type));
    return BUILD(builder, op, value->type, value, count);
}

// Vulkan has bit fields of 32-bit integers only.
static void shift_bit_field(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    Inst *type = inst->type, *base = operand(inst, 0);
    Inst *offset = as_u32(&builder, operand(inst, inst->count - 2));
    Inst *count = as_u32(&builder, operand(inst, inst->count - 1));
    Inst *rest = build_binary(&builder, SpvOpISub, constant_u32(module, 32), count);
    Inst *result, *if_empty = base;
    if (inst->op == SpvOpBitFieldInsert) {
        Inst *mask = constant_bits(module, type, UINT32_MAX);
        mask = build_shift(&builder, SpvOpShiftRightLogical, mask, rest);
        mask = build_shift(&builder, SpvOpShiftLeftLogical, mask, offset);
        Inst *field = build_shift(&builder, SpvOpShiftLeftLogical, operand(inst, 1), offset);
        Inst *changes = BUILD(&builder, SpvOpBitwiseXor, type, base, field);
        changes = BUILD(&builder, SpvOpBitwiseAnd, type, changes, mask);
        result = BUILD(&builder, SpvOpBitwiseXor, type, base, changes);
    } else {
        bool is_signed = inst->op == SpvOpBitFieldSExtract;
        Inst *above = build_binary(&builder, SpvOpISub, rest, offset);
        result = build_shift(&builder, SpvOpShiftLeftLogical, base, above);
        result = build_shift(
            &builder, is_signed ? SpvOpShiftRightArithmetic : SpvOpShiftRightLogical, result, rest);
        if_empty = constant_null(module, type);
    }
    Inst *empty = build_with(&builder, SpvOpIEqual, count, 0);
    inst_replace(inst, build_select(&builder, empty, if_empty, result));
}

void simplify_odd_integers(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function)
        if (is_varying_bit_field(inst) && type_bits(inst->type) == 32)
            shift_bit_field(module, inst);
    split_wide_vectors(module, function);
    expand_wide_divisions(module, function);
}
