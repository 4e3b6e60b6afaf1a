// Integer dot products came with SPIR-V 1.6, and a module is in the forms of 1.3.
//
//     SDot(a, b), packed      sum of BitFieldSExtract(a, 8k, 8) * BitFieldSExtract(b, 8k, 8)
//
// As the extension says, each component is extended to the width of the result first, the sum
// wraps, and only the addition of an accumulator saturates.
#include "spirv/integer_dot.h"

#include "spirv/builder.h"

bool is_integer_dot(SpvOp op) {
    return op == SpvOpSDot || op == SpvOpUDot || op == SpvOpSUDot || op == SpvOpSDotAccSat ||
           op == SpvOpUDotAccSat || op == SpvOpSUDotAccSat;
}

Inst *build_resized(Builder *builder, Inst *value, Inst *type, bool is_signed) {
    if (value->type == type)
        return value;
    bool same_width = type_bits(value->type) == type_bits(type);
    return BUILD(builder,
                 same_width  ? SpvOpBitcast
                 : is_signed ? SpvOpSConvert
                             : SpvOpUConvert,
                 type, value);
}

static Inst *component(Builder *builder, Inst *vector, uint32_t index, Inst *type, bool is_signed) {
    Module *module = builder->module;
    Inst *part =
        vector->type->op == SpvOpTypeVector
            ? build_extract(builder, vector, index)
            : BUILD(builder, is_signed ? SpvOpBitFieldSExtract : SpvOpBitFieldUExtract,
                    vector->type, vector, constant_u32(module, 8 * index), constant_u32(module, 8));
    return build_resized(builder, part, type, is_signed);
}

Inst *build_saturating_sum(Builder *builder, Inst *a, Inst *b, bool is_signed) {
    Module *module = builder->module;
    Inst *type = a->type, *boolean = type_bool(module), *zero = constant_null(module, type);
    uint64_t sign = (uint64_t)1 << (type_bits(type) - 1);
    Inst *sum = BUILD(builder, SpvOpIAdd, type, a, b);
    if (!is_signed)
        return build_select(builder, BUILD(builder, SpvOpULessThan, boolean, sum, a),
                            constant_bits(module, type, sign | (sign - 1)), sum);
    // Adding a negative number must give less, and adding any other must not.
    Inst *negative = BUILD(builder, SpvOpSLessThan, boolean, b, zero);
    Inst *less = BUILD(builder, SpvOpSLessThan, boolean, sum, a);
    Inst *limit = build_select(builder, negative, constant_bits(module, type, sign),
                               constant_bits(module, type, sign - 1));
    return build_select(builder, BUILD(builder, SpvOpLogicalEqual, boolean, negative, less), sum,
                        limit);
}

void expand_integer_dot(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    Inst *a = operand(inst, 0), *b = operand(inst, 1);
    Inst *accumulator = inst->count > 2 ? operand(inst, 2) : NULL;
    uint32_t count = type_components(a->type);
    if (inst->type->op != SpvOpTypeInt || type_scalar(a->type)->op != SpvOpTypeInt ||
        type_scalar(b->type)->op != SpvOpTypeInt || type_components(b->type) != count ||
        (accumulator && accumulator->type != inst->type))
        arena_fail(module->arena, SHOAL_ERROR_COMPILE,
                   "an integer dot product has operands of the wrong types");
    bool a_signed = inst->op != SpvOpUDot && inst->op != SpvOpUDotAccSat;
    bool b_signed = inst->op == SpvOpSDot || inst->op == SpvOpSDotAccSat;
    Inst *type = type_int(module, type_bits(inst->type), false), *sum = constant_null(module, type);
    for (uint32_t i = 0; i < (count == 1 ? 4 : count); i++) {
        Inst *left = component(&builder, a, i, type, a_signed);
        Inst *product =
            BUILD(&builder, SpvOpIMul, type, left, component(&builder, b, i, type, b_signed));
        sum = BUILD(&builder, SpvOpIAdd, type, sum, product);
    }
    if (accumulator)
        sum = build_saturating_sum(&builder, sum,
                                   build_resized(&builder, accumulator, type, a_signed), a_signed);
    inst_replace(inst, build_resized(&builder, sum, inst->type, a_signed));
}
