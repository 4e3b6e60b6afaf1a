// Where a kernel divides 64-bit integers, NVIDIA's Vulkan can give one division the result of
// another, or fail to compile it. A GPU has no instruction for this anyway, so this pass writes it
// out. It makes a quotient that is right or one too small, and then looks at what is left:
//
//     a / b    =>    q = estimate(a, b);  a - q * b >= b ? q + 1 : q
#include "spirv/passes/shader_forms.h"

#include "spirv/opcodes.h"
#include "spirv/passes/reals.h"

// An estimate in f32 goes through two conversions, a division and a product, whose errors come to
// at most 5.5 ULP. This factor takes off 8 ULP, so the estimate is never too large, and its first
// 19 bits are right. Four of them, each of what the last has left, are enough for 64 bits.
#define UNDERESTIMATE (1 - 0x1p-20)
enum { ESTIMATES = 4 };

// The values here are all u64, unless they are floats or bools.
static Inst *combine(Builder *builder, SpvOp op, Inst *a, Inst *b) {
    return BUILD(builder, op, a->type, a, b);
}

static Inst *combine_with(Builder *builder, SpvOp op, Inst *a, uint64_t b) {
    return combine(builder, op, a, constant_bits(builder->module, a->type, b));
}

static Inst *rest_of(Builder *builder, Inst *a, Inst *b, Inst *quotient) {
    return combine(builder, SpvOpISub, a, combine(builder, SpvOpIMul, quotient, b));
}

static Inst *estimate_in_floats(Builder *builder, Inst *a, Inst *b) {
    Inst *f32 = type_float(builder->module, 32), *quotient = NULL;
    Inst *inverse = combine(builder, SpvOpFDiv, constant_float(builder->module, f32, UNDERESTIMATE),
                            BUILD(builder, SpvOpConvertUToF, f32, b));
    for (int i = 0; i < ESTIMATES; i++) {
        Inst *rest = quotient ? rest_of(builder, a, b, quotient) : a;
        Inst *more = build_multiply(builder, BUILD(builder, SpvOpConvertUToF, f32, rest), inverse);
        more = BUILD(builder, SpvOpConvertFToU, a->type, more);
        quotient = quotient ? combine(builder, SpvOpIAdd, quotient, more) : more;
    }
    return quotient;
}

static Inst *high_word(Builder *builder, Inst *value) {
    return combine(builder, SpvOpShiftRightLogical, value, constant_u32(builder->module, 32));
}

static Inst *low_word(Builder *builder, Inst *value) {
    return combine_with(builder, SpvOpBitwiseAnd, value, UINT32_MAX);
}

static Inst *multiply_add(Builder *builder, Inst *a, uint32_t factor, Inst *more) {
    return combine(builder, SpvOpIAdd, combine_with(builder, SpvOpIMul, a, factor), more);
}

// The upper half of a * (2^64 / b). Rounding that inverse down costs the result less than 1.
static Inst *estimate_by_inverse(Builder *builder, Inst *a, uint64_t b) {
    uint32_t high = (uint32_t)(UINT64_MAX / b >> 32), low = (uint32_t)(UINT64_MAX / b);
    Inst *a0 = low_word(builder, a), *a1 = high_word(builder, a);
    Inst *carry = high_word(builder, combine_with(builder, SpvOpIMul, a0, low));
    Inst *first = multiply_add(builder, a1, low, carry);
    Inst *second = multiply_add(builder, a0, high, low_word(builder, first));
    carry = combine(builder, SpvOpIAdd, high_word(builder, first), high_word(builder, second));
    return multiply_add(builder, a1, high, carry);
}

static Inst *divide_unsigned(Builder *builder, Inst *a, Inst *b, bool wants_rest) {
    uint64_t divisor = 0;
    Inst *quotient = constant_value(b, &divisor) && divisor
                         ? estimate_by_inverse(builder, a, divisor)
                         : estimate_in_floats(builder, a, b);
    Inst *rest = rest_of(builder, a, b, quotient);
    Inst *is_short = BUILD(builder, SpvOpUGreaterThanEqual, type_bool(builder->module), rest, b);
    return wants_rest ? build_select(builder, is_short, combine(builder, SpvOpISub, rest, b), rest)
                      : build_select(builder, is_short,
                                     combine_with(builder, SpvOpIAdd, quotient, 1), quotient);
}

static Inst *is_negative(Builder *builder, Inst *value) {
    return BUILD(builder, SpvOpUGreaterThan, type_bool(builder->module), value,
                 constant_bits(builder->module, value->type, INT64_MAX));
}

static Inst *negate_if(Builder *builder, Inst *condition, Inst *value) {
    Inst *zero = constant_null(builder->module, value->type);
    return build_select(builder, condition, combine(builder, SpvOpISub, zero, value), value);
}

static Inst *magnitude(Builder *builder, Inst *value) {
    uint64_t bits = 0;
    if (constant_value(value, &bits))
        return constant_bits(builder->module, value->type, bits > INT64_MAX ? -bits : bits);
    return negate_if(builder, is_negative(builder, value), value);
}

static Inst *divide(Builder *builder, SpvOp op, Inst *a, Inst *b) {
    if (op == SpvOpUDiv || op == SpvOpUMod)
        return divide_unsigned(builder, a, b, op == SpvOpUMod);
    Inst *top = magnitude(builder, a), *bottom = magnitude(builder, b);
    Inst *result = divide_unsigned(builder, top, bottom, op != SpvOpSDiv);
    if (op == SpvOpSRem)
        return negate_if(builder, is_negative(builder, a), result);
    Inst *signs_differ = is_negative(builder, combine(builder, SpvOpBitwiseXor, a, b));
    if (op == SpvOpSDiv)
        return negate_if(builder, signs_differ, result);
    // A modulus has the divisor's sign, and so is counted from the other end if the signs differ.
    Inst *is_inexact = BUILD(builder, SpvOpINotEqual, signs_differ->type, result,
                             constant_null(builder->module, a->type));
    Inst *turns = combine(builder, SpvOpLogicalAnd, signs_differ, is_inexact);
    result = build_select(builder, turns, combine(builder, SpvOpISub, bottom, result), result);
    return negate_if(builder, is_negative(builder, b), result);
}

static Inst *as_unsigned(Builder *builder, Inst *value) {
    Inst *u64 = type_int(builder->module, 64, false);
    uint64_t bits = 0;
    return constant_value(value, &bits) ? constant_bits(builder->module, u64, bits)
                                        : build_cast(builder, u64, value);
}

void expand_wide_divisions(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        if (!op_has(inst->op, TRAIT_DIVIDES) || !op_has(inst->op, TRAIT_INTEGER_MATH) ||
            type_bits(inst->type) != 64)
            continue;
        Builder builder = builder_before(module, inst);
        Inst *a = as_unsigned(&builder, operand(inst, 0));
        Inst *b = as_unsigned(&builder, operand(inst, 1));
        inst_replace(inst, build_cast(&builder, inst->type, divide(&builder, inst->op, a, b)));
    }
}
