// NVIDIA's shader compilers get some operations on integers wrong. This pass does those on vectors
// of 64 bits a component at a time, as the hardware does anyway. It also makes shifts of a bit
// field whose place is not a constant, which goes wrong when only the place differs between
// threads:
//
//     a + b                     =>    vec2(a.x + b.x, a.y + b.y)
//     extract(x, at, count)     =>    count == 0 ? 0 : x << 32 - at - count >> 32 - count
#include "spirv/passes/shader_forms.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"
#include "spirv/passes/edit.h"
#include "spirv/passes/packed.h"

static bool is_wide_vector(Inst *type) {
    return type && type->op == SpvOpTypeVector && type_scalar(type)->op == SpvOpTypeInt &&
           type_bits(type) == 64;
}

static bool is_call_of(const Inst *inst, uint32_t function) {
    return inst->op == SpvOpExtInst && literal(inst, 1) == function;
}

static bool works_on_wide_components(const Inst *inst) {
    bool listed = inst->op == SpvOpSelect || is_call_of(inst, GLSLstd450SAbs) ||
                  is_call_of(inst, GLSLstd450SSign) ||
                  (inst->op == SpvOpExtInst && glsl_family(literal(inst, 1)) == GLSL_MIN_MAX) ||
                  op_has(inst->op, TRAIT_INTEGER_MATH | TRAIT_INTEGER_COMPARISON | TRAIT_SHIFT |
                                       TRAIT_BITWISE | TRAIT_CONVERTS | TRAIT_RESIZES);
    if (!listed || inst->type->op != SpvOpTypeVector)
        return false;
    bool wide = is_wide_vector(inst->type);
    for (uint32_t i = 0; i < inst->count; i++)
        wide |= operand(inst, i) && is_wide_vector(operand(inst, i)->type);
    return wide;
}

static void split_components(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    Inst *parts[4];
    for (uint32_t i = 0; i < type_components(inst->type); i++) {
        parts[i] = inst_clone(module, inst);
        parts[i]->type = type_scalar(inst->type);
        for (uint32_t k = inst->op == SpvOpExtInst ? 2 : 0; k < inst->count; k++)
            inst_set_operand(parts[i], k, build_extract(&builder, operand(inst, k), i));
        inst_move(parts[i], inst->parent, inst);
    }
    inst_replace(inst, build(&builder, SpvOpCompositeConstruct, inst->type, parts,
                             type_components(inst->type)));
}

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
    EACH_IN_FUNCTION (inst, function) {
        if (is_varying_bit_field(inst) && type_bits(inst->type) == 32)
            shift_bit_field(module, inst);
        else if (works_on_wide_components(inst))
            split_components(module, inst);
    }
}
