// Mesa simplifies an extended product by 1 or -1 as if it had 32 bits, and so loses its high word.
// The factor may become a constant only inside Mesa, and WGSL has no such product at all, so this
// pass builds every one from 16-bit halves:
//
//     umulExtended(a, b, high, low)    =>    low = a * b;  high = (a >> 16) * (b >> 16) + carries
#include "spirv/passes/shader_forms.h"

#include "spirv/passes/edit.h"
#include "spirv/passes/packed.h"

static Inst *upper_half(Builder *builder, Inst *word) {
    return build_with(builder, SpvOpShiftRightLogical, word, 16);
}

static Inst *lower_half(Builder *builder, Inst *word) {
    return build_with(builder, SpvOpBitwiseAnd, word, 0xffff);
}

static Inst *multiply_add(Builder *builder, Inst *a, Inst *b, Inst *more) {
    return build_binary(builder, SpvOpIAdd, build_binary(builder, SpvOpIMul, a, b), more);
}

static Inst *high_word(Builder *builder, Inst *a, Inst *b, bool is_signed) {
    Inst *a0 = lower_half(builder, a), *a1 = upper_half(builder, a);
    Inst *b0 = lower_half(builder, b), *b1 = upper_half(builder, b);
    Inst *carry = upper_half(builder, build_binary(builder, SpvOpIMul, a0, b0));
    Inst *first = multiply_add(builder, a1, b0, carry);
    Inst *second = multiply_add(builder, a0, b1, lower_half(builder, first));
    carry = upper_half(builder, second);
    carry = build_binary(builder, SpvOpIAdd, carry, upper_half(builder, first));
    Inst *high = multiply_add(builder, a1, b1, carry);
    // Taken as unsigned, a negative factor is 2^32 too large.
    for (int i = 0; is_signed && i < 2; i++) {
        Inst *negative = build_with(builder, SpvOpShiftRightArithmetic, i ? a : b, 31);
        high = multiply_add(builder, negative, i ? b : a, high);
    }
    return high;
}

void expand_extended_products(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        if ((inst->op != SpvOpUMulExtended && inst->op != SpvOpSMulExtended) ||
            type_bits(operand(inst, 0)->type) != 32)
            continue;
        Builder builder = builder_before(module, inst);
        Inst *type = type_child(inst->type, 0), *parts[4];
        for (uint32_t i = 0; i < type_components(type); i++) {
            Inst *a = build_component(&builder, operand(inst, 0), i);
            Inst *b = build_component(&builder, operand(inst, 1), i);
            parts[i] = build_cast(&builder, type_scalar(type),
                                  high_word(&builder, a, b, inst->op == SpvOpSMulExtended));
        }
        Inst *high = build_vector(&builder, parts, type_components(type));
        Inst *low = BUILD(&builder, SpvOpIMul, type, operand(inst, 0), operand(inst, 1));
        inst_replace(inst, BUILD(&builder, SpvOpCompositeConstruct, inst->type, low, high));
    }
}
