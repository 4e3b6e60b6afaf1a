// Integer dot products. A module keeps only the kind that GPUs have an instruction for: of four
// bytes in a word, with a 32-bit result and no accumulator. Other kinds become products and sums as
// they are read, and so does that kind when it is lowered for a device without the instruction.
//
//     SDot(a, b), packed      sum of BitFieldSExtract(a, 8k, 8) * BitFieldSExtract(b, 8k, 8)
//
// As the extension says, each component is extended to the width of the result first, the sum
// wraps, and only the addition of an accumulator saturates.
#include "spirv/integer_dot.h"

#include "spirv/builder.h"

bool is_integer_dot(SpvOp op) {
    return op >= SpvOpSDot && op <= SpvOpSUDotAccSat;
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

static bool is_left_signed(SpvOp op) {
    return op != SpvOpUDot;
}

static Inst *build_sum_of_products(Builder *builder, SpvOp op, Inst *result, Inst *a, Inst *b) {
    Module *module = builder->module;
    uint32_t count = a->type->op == SpvOpTypeVector ? type_components(a->type) : 4;
    Inst *type = type_int(module, type_bits(result), false), *sum = constant_null(module, type);
    for (uint32_t i = 0; i < count; i++) {
        Inst *left = component(builder, a, i, type, is_left_signed(op));
        Inst *right = component(builder, b, i, type, op == SpvOpSDot);
        sum = BUILD(builder, SpvOpIAdd, type, sum, BUILD(builder, SpvOpIMul, type, left, right));
    }
    return build_resized(builder, sum, result, false);
}

static bool holds_four_bytes(Inst *type) {
    return type->op == SpvOpTypeVector ? type_components(type) == 4 && type_bits(type) == 8
                                       : type_bits(type) == 32;
}

static Inst *as_word(Builder *builder, Inst *value) {
    Inst *word = type_u32(builder->module);
    return value->type == word ? value : BUILD(builder, SpvOpBitcast, word, value);
}

Inst *build_integer_dot(Builder *builder, SpvOp op, Inst *type, Inst *a, Inst *b) {
    if (type_bits(type) != 32 || !holds_four_bytes(a->type))
        return build_sum_of_products(builder, op, type, a, b);
    a = as_word(builder, a);
    b = as_word(builder, b);
    Inst *dot = BUILD(builder, op, is_left_signed(op) ? type : a->type, a, b);
    inst_add_literal(builder->module, dot, SpvPackedVectorFormatPackedVectorFormat4x8Bit);
    return build_resized(builder, dot, type, false);
}

static bool types_suit(const Inst *inst, const Inst *accumulator) {
    Inst *a = operand(inst, 0)->type, *b = operand(inst, 1)->type;
    return inst->type->op == SpvOpTypeInt && a && b && type_scalar(a)->op == SpvOpTypeInt &&
           type_scalar(b)->op == SpvOpTypeInt && type_components(a) == type_components(b) &&
           type_bits(a) == type_bits(b) && (a->op == SpvOpTypeVector || holds_four_bytes(a)) &&
           (!accumulator || accumulator->type == inst->type);
}

void normalize_integer_dot(Module *module, Inst *inst) {
    Builder builder = builder_before(module, inst);
    bool saturates = inst->op >= SpvOpSDotAccSat;
    Inst *accumulator = saturates ? operand(inst, 2) : NULL;
    if (!types_suit(inst, accumulator))
        arena_fail(module->arena, SHOAL_ERROR_COMPILE,
                   "an integer dot product has operands of the wrong types");
    SpvOp op = saturates ? inst->op - SpvOpSDotAccSat + SpvOpSDot : inst->op;
    Inst *sum = build_integer_dot(&builder, op, inst->type, operand(inst, 0), operand(inst, 1));
    if (saturates)
        sum = build_saturating_sum(&builder, sum, accumulator, is_left_signed(op));
    inst_replace(inst, sum);
}

void expand_integer_dots(Module *module, Inst *function) {
    EACH_IN_FUNCTION (dot, function) {
        if (!is_integer_dot(dot->op))
            continue;
        Builder builder = builder_before(module, dot);
        inst_replace(dot, build_sum_of_products(&builder, dot->op, dot->type, operand(dot, 0),
                                                operand(dot, 1)));
    }
}
