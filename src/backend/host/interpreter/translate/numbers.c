// Arithmetic, comparisons and conversions. Lowering has left only the basic operations on floats.
#include "backend/host/interpreter/translate/translator.h"

#include "base/half.h"

enum {
    SIGNED = 1,    // narrow operands need their signs
    OVERFLOWS = 2, // a narrow result needs cutting, or rounding, to its width
    SWAPPED = 4,
    NEGATED = 8,
    SHIFTS = 16,
};

typedef struct Rule {
    Opcode code;
    uint8_t flags;
} Rule;

// An operation that is not listed has OP_COPY.
static const Rule binary_rules[] = {
    [SpvOpIAdd] = {OP_ADD, OVERFLOWS},
    [SpvOpISub] = {OP_SUBTRACT, OVERFLOWS},
    [SpvOpIMul] = {OP_MULTIPLY, OVERFLOWS},
    [SpvOpUDiv] = {OP_UNSIGNED_DIVIDE},
    [SpvOpSDiv] = {OP_SIGNED_DIVIDE, SIGNED | OVERFLOWS},
    [SpvOpUMod] = {OP_UNSIGNED_REMAINDER},
    [SpvOpSRem] = {OP_SIGNED_REMAINDER, SIGNED | OVERFLOWS},
    [SpvOpFAdd] = {OP_FLOAT_ADD, OVERFLOWS},
    [SpvOpFSub] = {OP_FLOAT_SUBTRACT, OVERFLOWS},
    [SpvOpFMul] = {OP_FLOAT_MULTIPLY, OVERFLOWS},
    [SpvOpFDiv] = {OP_FLOAT_DIVIDE, OVERFLOWS},
    [SpvOpLogicalEqual] = {OP_EQUAL},
    [SpvOpLogicalNotEqual] = {OP_XOR},
    [SpvOpLogicalOr] = {OP_OR},
    [SpvOpLogicalAnd] = {OP_AND},
    [SpvOpIEqual] = {OP_EQUAL},
    [SpvOpINotEqual] = {OP_NOT_EQUAL},
    [SpvOpUGreaterThan] = {OP_UNSIGNED_LESS, SWAPPED},
    [SpvOpSGreaterThan] = {OP_SIGNED_LESS, SIGNED | SWAPPED},
    [SpvOpUGreaterThanEqual] = {OP_UNSIGNED_AT_MOST, SWAPPED},
    [SpvOpSGreaterThanEqual] = {OP_SIGNED_AT_MOST, SIGNED | SWAPPED},
    [SpvOpULessThan] = {OP_UNSIGNED_LESS},
    [SpvOpSLessThan] = {OP_SIGNED_LESS, SIGNED},
    [SpvOpULessThanEqual] = {OP_UNSIGNED_AT_MOST},
    [SpvOpSLessThanEqual] = {OP_SIGNED_AT_MOST, SIGNED},
    [SpvOpFOrdEqual] = {OP_FLOAT_EQUAL},
    [SpvOpFUnordNotEqual] = {OP_FLOAT_NOT_EQUAL},
    [SpvOpFOrdLessThan] = {OP_FLOAT_LESS},
    [SpvOpFUnordLessThan] = {OP_FLOAT_AT_MOST, SWAPPED | NEGATED},
    [SpvOpFOrdGreaterThan] = {OP_FLOAT_LESS, SWAPPED},
    [SpvOpFUnordGreaterThan] = {OP_FLOAT_AT_MOST, NEGATED},
    [SpvOpFOrdLessThanEqual] = {OP_FLOAT_AT_MOST},
    [SpvOpFUnordLessThanEqual] = {OP_FLOAT_LESS, SWAPPED | NEGATED},
    [SpvOpFOrdGreaterThanEqual] = {OP_FLOAT_AT_MOST, SWAPPED},
    [SpvOpFUnordGreaterThanEqual] = {OP_FLOAT_LESS, NEGATED},
    [SpvOpShiftRightLogical] = {OP_SHIFT_RIGHT, SHIFTS},
    [SpvOpShiftRightArithmetic] = {OP_SHIFT_RIGHT_SIGNED, SHIFTS | SIGNED | OVERFLOWS},
    [SpvOpShiftLeftLogical] = {OP_SHIFT_LEFT, SHIFTS | OVERFLOWS},
    [SpvOpBitwiseOr] = {OP_OR},
    [SpvOpBitwiseXor] = {OP_XOR},
    [SpvOpBitwiseAnd] = {OP_AND},
};

static const Rule extended_rules[GLSLstd450Count] = {
    [GLSLstd450Round] = {OP_ROUND_EVEN},
    [GLSLstd450RoundEven] = {OP_ROUND_EVEN},
    [GLSLstd450Trunc] = {OP_TRUNC},
    [GLSLstd450Floor] = {OP_FLOOR},
    [GLSLstd450Ceil] = {OP_CEIL},
    [GLSLstd450Sqrt] = {OP_SQRT, OVERFLOWS},
    [GLSLstd450FMin] = {OP_FLOAT_MIN},
    [GLSLstd450NMin] = {OP_FLOAT_MIN},
    [GLSLstd450FMax] = {OP_FLOAT_MAX},
    [GLSLstd450NMax] = {OP_FLOAT_MAX},
    [GLSLstd450UMin] = {OP_UNSIGNED_MIN},
    [GLSLstd450UMax] = {OP_UNSIGNED_MAX},
    [GLSLstd450SMin] = {OP_SIGNED_MIN, SIGNED | OVERFLOWS},
    [GLSLstd450SMax] = {OP_SIGNED_MAX, SIGNED | OVERFLOWS},
    [GLSLstd450FindUMsb] = {OP_HIGHEST_BIT},
};

static bool is_half(Inst *type) {
    return type->op == SpvOpTypeFloat && type_bits(type) == 16;
}

static bool is_narrow_integer(Inst *type) {
    return type->op == SpvOpTypeInt && type_bits(type) < 32;
}

static uint64_t all_ones(Inst *type) {
    return UINT64_MAX >> (64 - type_bits(type));
}

static uint64_t sign_bit(Inst *type) {
    return (uint64_t)1 << (is_wide(type) ? 63 : 31);
}

Register from_bits(Translator *t, Inst *type, Register bits) {
    return is_half(type) ? compute(t, OP_FROM_HALF_BITS, bits, 0) : bits;
}

Register to_bits(Translator *t, Inst *type, Register value) {
    return is_half(type) ? compute(t, OP_HALF_BITS, value, 0) : value;
}

Register scalar_constant(Translator *t, Inst *type, uint64_t bits) {
    if (type->op == SpvOpTypeBool)
        return constant(t, false, bits ? UINT32_MAX : 0);
    if (!is_half(type))
        return constant(t, is_wide(type), bits & all_ones(type));
    // A NaN keeps its payload, as in OP_FROM_HALF_BITS.
    bool finite = (bits & 0x7c00) != 0x7c00;
    return constant(t, false,
                    finite ? real_bits(half_to_double((uint16_t)bits), 32)
                           : (bits & 0x8000) << 16 | 0x7f800000 | (bits & 0x3ff) << 13);
}

Register sign_extend(Translator *t, Inst *type, Register value) {
    if (!is_narrow_integer(type))
        return value;
    uint32_t spare = 32 - type_bits(type);
    return compute_with(t, OP_SHIFT_RIGHT_SIGNED, compute_with(t, OP_SHIFT_LEFT, value, spare),
                        spare);
}

// Brings a result back to the values that its type can have.
static Register fit(Translator *t, Inst *type, Register value) {
    if (is_half(type))
        return compute(t, OP_ROUND_TO_HALF, value, 0);
    value = resize(t, value, is_wide(type));
    return is_narrow_integer(type) ? compute_with(t, OP_AND, value, all_ones(type)) : value;
}

static Register apply(Translator *t, Rule rule, Inst *type, Register a, Register b) {
    if (rule.flags & SHIFTS) {
        b = resize(t, b, is_wide(type));
        b = is_narrow_integer(type) ? compute_with(t, OP_AND, b, type_bits(type) - 1) : b;
    } else if (rule.flags & SIGNED) {
        b = sign_extend(t, type, b);
    }
    a = rule.flags & SIGNED ? sign_extend(t, type, a) : a;
    Register result =
        rule.flags & SWAPPED ? compute(t, rule.code, b, a) : compute(t, rule.code, a, b);
    return rule.flags & NEGATED     ? logical_not(t, result)
           : rule.flags & OVERFLOWS ? fit(t, type, result)
                                    : result;
}

// The remainder with the divisor's sign.
static Register modulo(Translator *t, Inst *type, Register a, Register b) {
    b = sign_extend(t, type, b);
    Register rest = compute(t, OP_SIGNED_REMAINDER, sign_extend(t, type, a), b);
    Register differs = compute_with(t, OP_SIGNED_LESS, compute(t, OP_XOR, rest, b), 0);
    Register moves = compute(t, OP_AND, differs, compute_with(t, OP_NOT_EQUAL, rest, 0));
    return fit(t, type, choose(t, moves, compute(t, OP_ADD, rest, b), rest));
}

Register binary_operation(Translator *t, SpvOp op, Inst *type, Register a, Register b) {
    if (op == SpvOpSMod)
        return modulo(t, type, a, b);
    if (op == SpvOpFOrdNotEqual || op == SpvOpFUnordEqual) {
        Register below = compute(t, OP_FLOAT_LESS, a, b);
        Register differ = compute(t, OP_OR, below, compute(t, OP_FLOAT_LESS, b, a));
        return op == SpvOpFOrdNotEqual ? differ : logical_not(t, differ);
    }
    if (op >= COUNT_OF(binary_rules) || binary_rules[op].code == OP_COPY)
        fail_unsupported(t, "instruction", op);
    return apply(t, binary_rules[op], type, a, b);
}

static Register negate(Translator *t, Register value) {
    return compute(t, OP_SUBTRACT, constant(t, info_of(t, value)->wide, 0), value);
}

static Register magnitude(Translator *t, Inst *type, Register real) {
    return compute_with(t, OP_AND, real, sign_bit(type) - 1);
}

Register extended_operation(Translator *t, enum GLSLstd450 op, Inst *type, Register a, Register b,
                            Register c) {
    switch (op) {
    case GLSLstd450Fma:
        return fit(t, type, compute_3(t, OP_FMA, a, b, c));
    case GLSLstd450FAbs:
        return magnitude(t, type, a);
    case GLSLstd450SAbs:
        a = sign_extend(t, type, a);
        return fit(t, type, compute(t, OP_SIGNED_MAX, a, negate(t, a)));
    case GLSLstd450SSign:
        a = compute_with(t, OP_SIGNED_MAX, sign_extend(t, type, a), UINT64_MAX);
        return fit(t, type, compute_with(t, OP_SIGNED_MIN, a, 1));
    case GLSLstd450UClamp:
        return compute(t, OP_UNSIGNED_MIN, compute(t, OP_UNSIGNED_MAX, a, b), c);
    case GLSLstd450SClamp:
        a = extended_operation(t, GLSLstd450SMax, type, a, b, 0);
        return extended_operation(t, GLSLstd450SMin, type, a, c, 0);
    case GLSLstd450FindILsb:
        return compute(t, OP_HIGHEST_BIT, compute(t, OP_AND, a, negate(t, a)), 0);
    case GLSLstd450FindSMsb:
        a = sign_extend(t, type, a);
        a = compute(t, OP_XOR, a, compute_with(t, OP_SHIFT_RIGHT_SIGNED, a, UINT64_MAX));
        return compute(t, OP_HIGHEST_BIT, a, 0);
    default:
        if (op >= GLSLstd450Count || extended_rules[op].code == OP_COPY)
            fail_unsupported(t, "extended instruction", op);
        return apply(t, extended_rules[op], type, a, b);
    }
}

// The lowest `count` bits, where the count may be the whole width or more.
static Register low_bits(Translator *t, Inst *type, Register count) {
    bool wide = is_wide(type);
    Register ones = constant(t, wide, UINT64_MAX);
    Register some = compute(t, OP_XOR, compute(t, OP_SHIFT_LEFT, ones, count), ones);
    return choose(t, compute_with(t, OP_UNSIGNED_LESS, count, wide ? 64 : 32), some, ones);
}

static Register insert_bits(Translator *t, Inst *type, const Register *operands) {
    Register offset = resize(t, operands[2], is_wide(type));
    Register mask = low_bits(t, type, resize(t, operands[3], is_wide(type)));
    mask = compute(t, OP_SHIFT_LEFT, mask, offset);
    Register changes =
        compute(t, OP_XOR, operands[0], compute(t, OP_SHIFT_LEFT, operands[1], offset));
    return fit(t, type, compute(t, OP_XOR, operands[0], compute(t, OP_AND, changes, mask)));
}

static Register extract_bits(Translator *t, Inst *type, const Register *operands, bool is_signed) {
    Register mask = low_bits(t, type, resize(t, operands[2], is_wide(type)));
    Register shifted =
        compute(t, OP_SHIFT_RIGHT, operands[0], resize(t, operands[1], is_wide(type)));
    Register field = compute(t, OP_AND, shifted, mask);
    if (!is_signed)
        return field;
    Register sign = compute(t, OP_XOR, mask, compute_with(t, OP_SHIFT_RIGHT, mask, 1));
    return fit(t, type, compute(t, OP_SUBTRACT, compute(t, OP_XOR, field, sign), sign));
}

// Saturates, and gives 0 for NaN.
static Register float_to_integer(Translator *t, Inst *type, Register real, bool is_signed) {
    if (is_wide(type))
        return compute(t, is_signed ? OP_FLOAT_TO_I64 : OP_FLOAT_TO_U64, real, 0);
    Register whole = compute(t, is_signed ? OP_FLOAT_TO_I32 : OP_FLOAT_TO_U32, real, 0);
    if (!is_narrow_integer(type))
        return whole;
    if (!is_signed)
        return compute_with(t, OP_UNSIGNED_MIN, whole, all_ones(type));
    whole = compute_with(t, OP_SIGNED_MIN, whole, all_ones(type) / 2);
    return fit(t, type, compute_with(t, OP_SIGNED_MAX, whole, ~(all_ones(type) / 2)));
}

static Register convert_float(Translator *t, Inst *type, Register real) {
    if (is_half(type) || is_wide(type) == info_of(t, real)->wide)
        return fit(t, type, real);
    return compute(t, is_wide(type) ? OP_FLOAT_TO_F64 : OP_FLOAT_TO_F32, real, 0);
}

static Register quantize_to_half(Translator *t, Inst *type, Register real) {
    Register tiny =
        compute_with(t, OP_FLOAT_LESS, magnitude(t, type, real), real_bits(0x1p-14, 32));
    Register zero = compute_with(t, OP_AND, real, sign_bit(type));
    return choose(t, tiny, zero, compute(t, OP_ROUND_TO_HALF, real, 0));
}

// `from` is the type of the first operand, and `to` that of the result.
static Register core_operation(Translator *t, SpvOp op, Inst *from, Inst *to,
                               const Register *operands) {
    Register a = operands[0];
    switch (op) {
    case SpvOpConvertFToU:
    case SpvOpConvertFToS:
        return float_to_integer(t, to, a, op == SpvOpConvertFToS);
    case SpvOpConvertSToF:
        a = sign_extend(t, from, a);
        return fit(t, to, compute(t, is_wide(to) ? OP_SIGNED_TO_F64 : OP_SIGNED_TO_F32, a, 0));
    case SpvOpConvertUToF:
        return fit(t, to, compute(t, is_wide(to) ? OP_UNSIGNED_TO_F64 : OP_UNSIGNED_TO_F32, a, 0));
    case SpvOpUConvert:
        return fit(t, to, a);
    case SpvOpSConvert:
        a = sign_extend(t, from, a);
        return fit(t, to, is_wide(to) && !is_wide(from) ? compute(t, OP_EXTEND_SIGNED, a, 0) : a);
    case SpvOpFConvert:
        return convert_float(t, to, a);
    case SpvOpQuantizeToF16:
        return quantize_to_half(t, to, a);
    case SpvOpSNegate:
        return fit(t, to, negate(t, a));
    case SpvOpFNegate:
        return compute_with(t, OP_XOR, a, sign_bit(to));
    case SpvOpIsNan:
        return compute(t, OP_FLOAT_NOT_EQUAL, a, a);
    case SpvOpIsInf:
        return compute_with(t, OP_EQUAL, magnitude(t, from, a),
                            real_bits(__builtin_inf(), is_wide(from) ? 64 : 32));
    case SpvOpLogicalNot:
        return logical_not(t, a);
    case SpvOpNot:
        return compute_with(t, OP_XOR, a, all_ones(to));
    case SpvOpSelect:
        return choose(t, a, operands[1], operands[2]);
    case SpvOpBitFieldInsert:
        return insert_bits(t, to, operands);
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract:
        return extract_bits(t, to, operands, op == SpvOpBitFieldSExtract);
    case SpvOpBitReverse:
        a = compute(t, OP_REVERSE_BITS, a, 0);
        return is_narrow_integer(to) ? compute_with(t, OP_SHIFT_RIGHT, a, 32 - type_bits(to)) : a;
    case SpvOpBitCount:
        return resize(t, compute(t, OP_COUNT_BITS, a, 0), is_wide(to));
    default:
        return binary_operation(t, op, from, a, operands[1]);
    }
}

// The second member of the struct that OpIAddCarry and its kind give.
static Register high_word(Translator *t, SpvOp op, Inst *type, Register a, Register b,
                          Register low) {
    if (op == SpvOpIAddCarry || op == SpvOpISubBorrow) {
        Register carries = op == SpvOpIAddCarry ? compute(t, OP_UNSIGNED_LESS, low, a)
                                                : compute(t, OP_UNSIGNED_LESS, a, b);
        return resize(t, compute_with(t, OP_AND, carries, 1), is_wide(type));
    }
    bool is_signed = op == SpvOpSMulExtended;
    if (!is_narrow_integer(type))
        return compute(t, is_signed ? OP_SIGNED_HIGH_PRODUCT : OP_UNSIGNED_HIGH_PRODUCT, a, b);
    Register product = apply(t, (Rule){OP_MULTIPLY, is_signed ? SIGNED : 0}, type, a, b);
    return fit(t, type, compute_with(t, OP_SHIFT_RIGHT, product, type_bits(type)));
}

static Value low_and_high_words(Translator *t, Inst *inst) {
    Value a = value_of(t, operand(inst, 0)), b = value_of(t, operand(inst, 1));
    Value result = new_value(t, 2 * a.count);
    Inst *type = type_scalar(operand(inst, 0)->type);
    SpvOp op = inst->op == SpvOpIAddCarry    ? SpvOpIAdd
               : inst->op == SpvOpISubBorrow ? SpvOpISub
                                             : SpvOpIMul;
    for (uint32_t i = 0; i < a.count; i++) {
        Register low = result.parts[i] = binary_operation(t, op, type, a.parts[i], b.parts[i]);
        result.parts[a.count + i] = high_word(t, inst->op, type, a.parts[i], b.parts[i], low);
    }
    return result;
}

static Value any_or_all(Translator *t, Inst *inst) {
    Value value = value_of(t, operand(inst, 0));
    Register result = value.parts[0];
    for (uint32_t i = 1; i < value.count; i++)
        result = compute(t, inst->op == SpvOpAny ? OP_OR : OP_AND, result, value.parts[i]);
    return single(t, result);
}

// An operand that is one scalar goes with each component of the others.
static Value each_component(Translator *t, Inst *inst) {
    uint32_t first = inst->op == SpvOpExtInst ? 2 : 0;
    Inst *from = type_scalar(operand(inst, first)->type), *to = type_scalar(inst->type);
    Value result = new_value(t, scalar_count(t, inst->type));
    for (uint32_t i = 0; i < result.count; i++) {
        Register operands[4] = {0};
        for (uint32_t k = 0; k < MIN(inst->count - first, COUNT_OF(operands)); k++) {
            Value value = value_of(t, operand(inst, first + k));
            operands[k] = value.parts[value.count > 1 ? i : 0];
        }
        result.parts[i] = first ? extended_operation(t, literal(inst, 1), from, operands[0],
                                                     operands[1], operands[2])
                                : core_operation(t, inst->op, from, to, operands);
    }
    return result;
}

Value translate_arithmetic(Translator *t, Inst *inst) {
    if (inst->op == SpvOpExtInst && literal(inst, 1) >= GLSLstd450PackSnorm4x8 &&
        literal(inst, 1) <= GLSLstd450UnpackDouble2x32)
        return translate_packing(t, inst);
    if (inst->op == SpvOpBitcast)
        return translate_bitcast(t, operand(inst, 0), inst->type);
    if (op_has(inst->op, TRAIT_TWO_RESULTS))
        return low_and_high_words(t, inst);
    if (inst->op == SpvOpAny || inst->op == SpvOpAll)
        return any_or_all(t, inst);
    if (inst->op != SpvOpExtInst && (inst->op < SpvOpConvertFToU || inst->op > SpvOpBitCount))
        fail_unsupported(t, "instruction", inst->op);
    return each_component(t, inst);
}
