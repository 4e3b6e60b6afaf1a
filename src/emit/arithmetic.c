// SPIR-V's own operations on numbers, free of C's undefined behaviour.
#include "emit/emitter.h"
#include "spirv/integer_dot.h"
#include "spirv/opcodes.h"

#include <math.h>
#include <string.h>

static const char *const patterns[] = {
    [SpvOpConvertSToF] = "to_$R(@0)",
    [SpvOpConvertUToF] = "to_$R($0)",
    [SpvOpSConvert] = "to_$R(@0)",
    [SpvOpFConvert] = "to_$R($0)",
    [SpvOpQuantizeToF16] = "fabs($0) < 6.10351562e-5f ? $0 * 0.0f : round_half_$T($0)",
    [SpvOpSNegate] = "0 - $0",
    [SpvOpFNegate] = "-$0",
    [SpvOpIAdd] = "$0 + $1",
    [SpvOpISub] = "$0 - $1",
    [SpvOpIMul] = "$0 * $1",
    [SpvOpUDiv] = "divide_$T($0, $1)",
    [SpvOpUMod] = "remainder_$T($0, $1)",
    [SpvOpSDiv] = "signed_divide_$T(@0, @1)",
    [SpvOpSRem] = "signed_remainder_$T(@0, @1)",
    [SpvOpSMod] = "modulo_$T(@0, @1)",
    [SpvOpIsNan] = "$0 != $0",
    [SpvOpIsInf] = "isinf($0) != 0",
    [SpvOpLogicalEqual] = "$0 == $1",
    [SpvOpLogicalNotEqual] = "$0 != $1",
    [SpvOpLogicalOr] = "$0 || $1",
    [SpvOpLogicalAnd] = "$0 && $1",
    [SpvOpLogicalNot] = "!$0",
    [SpvOpIEqual] = "$0 == $1",
    [SpvOpINotEqual] = "$0 != $1",
    [SpvOpUGreaterThan] = "$0 > $1",
    [SpvOpSGreaterThan] = "@0 > @1",
    [SpvOpUGreaterThanEqual] = "$0 >= $1",
    [SpvOpSGreaterThanEqual] = "@0 >= @1",
    [SpvOpULessThan] = "$0 < $1",
    [SpvOpSLessThan] = "@0 < @1",
    [SpvOpULessThanEqual] = "$0 <= $1",
    [SpvOpSLessThanEqual] = "@0 <= @1",
    [SpvOpFOrdEqual] = "$0 == $1",
    [SpvOpFUnordEqual] = "!($0 < $1 || $0 > $1)",
    [SpvOpFOrdNotEqual] = "$0 < $1 || $0 > $1",
    [SpvOpFUnordNotEqual] = "$0 != $1",
    [SpvOpFOrdLessThan] = "$0 < $1",
    [SpvOpFUnordLessThan] = "!($0 >= $1)",
    [SpvOpFOrdGreaterThan] = "$0 > $1",
    [SpvOpFUnordGreaterThan] = "!($0 <= $1)",
    [SpvOpFOrdLessThanEqual] = "$0 <= $1",
    [SpvOpFUnordLessThanEqual] = "!($0 > $1)",
    [SpvOpFOrdGreaterThanEqual] = "$0 >= $1",
    [SpvOpFUnordGreaterThanEqual] = "!($0 < $1)",
    [SpvOpShiftRightLogical] = "$0 >> $1",
    [SpvOpShiftRightArithmetic] = "as_$T(@0 >> @1)",
    [SpvOpShiftLeftLogical] = "$0 << $1",
    [SpvOpBitwiseOr] = "$0 | $1",
    [SpvOpBitwiseXor] = "$0 ^ $1",
    [SpvOpBitwiseAnd] = "$0 & $1",
    [SpvOpNot] = "~$0",
    [SpvOpBitFieldInsert] = "insert_bits_$T($0, $1, $2, $3)",
    [SpvOpBitFieldSExtract] = "extract_signed_$T($0, $1, $2)",
    [SpvOpBitFieldUExtract] = "extract_bits_$T($0, $1, $2)",
    [SpvOpBitCount] = "to_$R(count_bits_$T($0))",
};

// Division by a positive constant needs no guard.
static const char *const by_constant[] = {
    [SpvOpUDiv] = "$0 / $1",
    [SpvOpSDiv] = "as_$T(@0 / @1)",
    [SpvOpUMod] = "$0 % $1",
    [SpvOpSRem] = "as_$T(@0 % @1)",
};

// CUDA fuses every product and sum that it can, except these intrinsics.
static Scalar *binary(Emitter *out, const char *symbol, const char *intrinsic, Scalar *a,
                      Scalar *b) {
    Code *code = out->code;
    const char *pattern = out->exact && code->dialect == DIALECT_CUDA
                              ? arena_format(code->arena, "__%c%s_rn($0, $1)",
                                             a->kind == KIND_F64 ? 'd' : 'f', intrinsic)
                              : arena_format(code->arena, "$0 %s $1", symbol);
    return COMPUTE(code, a->kind, pattern, a, b);
}

Scalar *c_multiply(Emitter *out, Scalar *a, Scalar *b) {
    return binary(out, "*", "mul", a, b);
}

// A CPU has no approximate instructions worth the name.
bool c_is_quick(Emitter *out, const char *name, Kind kind) {
    return !out->exact && !out->options->cpu_lanes && kind != KIND_F64 &&
           has_helper(out->code->dialect, arena_format(out->code->arena, "quick_%s_f32", name));
}

Scalar *c_call(Emitter *out, const char *name, Scalar *const *operands, uint32_t count) {
    Code *code = out->code;
    Kind kind = operands[0]->kind;
    c_charge(out, 70, 4);
    const char *pattern =
        arena_format(code->arena, c_is_quick(out, name, kind) ? "quick_%s_$T(%s)" : "%s(%s)", name,
                     count > 1 ? "$0, $1" : "$0");
    return code_narrow(code, code_apply(code, kind, pattern, operands, count));
}

Scalar *c_divide(Emitter *out, Scalar *a, Scalar *b) {
    c_charge(out, 50, 4);
    if (!c_is_quick(out, "divide", a->kind))
        return COMPUTE(out->code, a->kind, "$0 / $1", a, b);
    return b->constant ? COMPUTE(out->code, a->kind, "$0 * (1.0f / $1)", a, b)
                       : c_call(out, "divide", SCALARS(a, b));
}

// Saturates, and gives 0 for NaN.
static Scalar *to_integer(Emitter *out, Scalar *real, Kind kind, bool is_signed) {
    Code *code = out->code;
    uint32_t bits = kind_bits(kind);
    // CUDA's own conversion gives 0 for NaN only where neither side has 64 bits.
    if (code->dialect == DIALECT_CUDA && bits == 32 && real->kind != KIND_F64)
        return APPLY(code, kind,
                     is_signed ? "to_$R(__float2int_rz($0))" : "to_$R(__float2uint_rz($0))", real);
    Kind wide = MAX(real->kind, KIND_F32);
    double limit = ldexp(1, (int)bits - is_signed);
    Scalar *top = code_real(code, wide, limit),
           *bottom = code_real(code, wide, is_signed ? -limit : 0);
    code_keep(code, real);
    Scalar *safe =
        APPLY(code, wide, "$0 >= $1 && $0 < $2 ? $0 : $0 < $1 ? $1 : ($T)0", real, bottom, top);
    const char *pattern = !is_signed   ? "to_$R($0)"
                          : bits == 64 ? "to_$R(to_i64$L($0))"
                                       : "to_$R(to_$M($0))";
    return code_choose(code, APPLY(code, KIND_BOOL, "$0 >= $1", real, top),
                       code_constant(code, kind, UINT64_MAX >> (64 - bits + is_signed)),
                       COMPUTE(code, kind, pattern, safe));
}

static Scalar *shift_count(Emitter *out, Scalar *count) {
    uint32_t most = kind_bits(count->kind) - 1;
    if (count->constant)
        return code_constant(out->code, count->kind, count->bits & most);
    return APPLY(out->code, count->kind, "$0 & $1", count,
                 code_constant(out->code, count->kind, most));
}

// With AVX-512, LLVM joins two bitwise operations and a choice between lanes into one masked
// vpternlog, and gets its truth table wrong if an operand is broadcast from memory. PoCL 7 has such
// an LLVM, so the result of two operations is hidden from what follows.
static Scalar *keep_from_masks(Code *code, SpvOp op, Scalar *result, Scalar *const *operands,
                               uint32_t count) {
    if (op < SpvOpBitwiseOr || op > SpvOpNot || code->dialect != DIALECT_OPENCL ||
        !result->varying || code->lanes < 4)
        return result;
    if (operands[0]->bitwise || operands[count > 1]->bitwise)
        result = APPLY(code, result->kind, "hidden_$T($0)", result);
    else
        result->bitwise = true;
    return result;
}

static Scalar *from_pattern(Emitter *out, SpvOp op, Kind kind, Scalar *const *operands,
                            uint32_t count) {
    Code *code = out->code;
    const char *pattern = op < COUNT_OF(patterns) ? patterns[op] : NULL;
    if (!pattern)
        c_unsupported(out, "instruction", op);
    // Counts and offsets may have another width.
    Scalar *alike[4] = {0};
    for (uint32_t i = 0; i < count; i++)
        alike[i] = code_resize(code, operands[i], operands[0]->kind);
    if (count == 2 && op_has(op, TRAIT_SHIFT))
        alike[1] = shift_count(out, alike[1]);
    if (count == 2 && alike[1]->constant && op < COUNT_OF(by_constant) && by_constant[op] &&
        alike[1]->bits && !(alike[1]->bits >> (kind_bits(kind) - 1)))
        pattern = by_constant[op];
    Scalar *result = c_fold_test(out, op, alike[0], alike[count > 1]);
    if (!result && count == 2)
        result = c_affine_operation(out, op, alike[0], alike[1]);
    if (!result && count == 2)
        result = c_assume_one_quotient(out, op, alike[0], alike[1]);
    if (result)
        return result;
    result = code_narrow(code, code_apply(code, kind, pattern, alike, count));
    result = keep_from_masks(code, op, result, alike, count);
    c_note_test(out, op, result, alike, count);
    // A large constant factor is most often the size of a workgroup or a row.
    if (op == SpvOpIMul && result->varying && MAX(alike[0]->bits, alike[1]->bits) < 16)
        result->irregular = true;
    return result;
}

Scalar *c_operation(Emitter *out, SpvOp op, Kind kind, Scalar *const *operands, uint32_t count) {
    Code *code = out->code;
    Scalar *a = operands[0], *b = operands[count > 1];
    switch (op) {
    case SpvOpFAdd:
        return binary(out, "+", "add", a, b);
    case SpvOpFSub:
        return binary(out, "-", "sub", a, b);
    case SpvOpFMul:
        return c_multiply(out, a, b);
    case SpvOpFDiv:
        return c_divide(out, a, b);
    case SpvOpFRem:
        return c_call(out, "fmod", SCALARS(a, b));
    case SpvOpConvertFToU:
    case SpvOpConvertFToS:
        return to_integer(out, a, kind, op == SpvOpConvertFToS);
    case SpvOpUConvert:
        return code_resize(code, a, kind);
    case SpvOpSelect:
        return code_choose(code, a, b, operands[2]);
    case SpvOpBitReverse:
        return APPLY(code, kind, "reverse_bits_$T($0) >> $1", a,
                     code_constant(code, kind, 32 - MIN(kind_bits(kind), 32)));
    default:
        return from_pattern(out, op, kind, operands, count);
    }
}

Value c_each_component(Emitter *out, const Inst *inst, uint32_t first, Componentwise *compute) {
    Value result = c_value_new(out, c_shape(out, inst->type)->scalars);
    uint32_t count = MIN(inst->count - first, 4);
    for (uint32_t i = 0; i < result.count; i++) {
        Scalar *operands[4];
        for (uint32_t k = 0; k < COUNT_OF(operands); k++) {
            Value value = c_operand(out, inst, MIN(first + k, inst->count - 1));
            operands[k] =
                value.count < result.count ? code_keep(out->code, value.parts[0]) : value.parts[i];
        }
        result.parts[i] = compute(out, inst, operands, count);
    }
    return result;
}

static Scalar *component(Emitter *out, const Inst *inst, Scalar *const *operands, uint32_t count) {
    return c_operation(out, inst->op, kind_of(inst->type), operands, count);
}

Value c_bitcast(Emitter *out, Value from, Kind kind) {
    Code *code = out->code;
    uint32_t from_bits = kind_bits(from.parts[0]->kind), to_bits = kind_bits(kind);
    Value to = c_value_new(out, from.count * from_bits / to_bits);
    Kind source = integer_kind(from_bits), target = integer_kind(to_bits);
    for (uint32_t i = 0; i < to.count; i++) {
        Scalar *bits = NULL;
        for (uint32_t at = 0; at < to_bits; at += from_bits) {
            uint32_t position = i * to_bits + at;
            Scalar *piece = from.parts[position / from_bits];
            piece = code_reinterpret(code, to_bits < from_bits ? code_keep(code, piece) : piece,
                                     source);
            if (position % from_bits)
                piece = APPLY(code, source, "$0 >> $1", piece,
                              code_constant(code, source, position % from_bits));
            piece = code_resize(code, piece, target);
            bits = at ? APPLY(code, target, "$0 | $1 << $2", bits, piece,
                              code_constant(code, target, at))
                      : piece;
        }
        to.parts[i] = code_reinterpret(code, bits, kind);
    }
    return to;
}

static const char *high_pattern(Emitter *out, SpvOp op, uint32_t bits) {
    if (op == SpvOpIAddCarry)
        return bits < 32 ? arena_format(out->code->arena, "($0 + $1) >> %u", bits)
                         : "$0 + $1 < $0 ? ($T)1 : ($T)0";
    if (op == SpvOpISubBorrow)
        return "$0 < $1 ? ($T)1 : ($T)0";
    if (bits >= 32)
        return op == SpvOpUMulExtended ? "high_product_$T($0, $1)"
                                       : "as_$T(high_product_$I(@0, @1))";
    return arena_format(out->code->arena,
                        op == SpvOpUMulExtended ? "$0 * $1 >> %u" : "as_$T(@0 * @1) >> %u", bits);
}

// The operations that give a low and a high word.
static Value extended_integers(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    Value a = c_operand(out, inst, 0), b = c_operand(out, inst, 1);
    Value result = c_value_new(out, 2 * a.count);
    SpvOp low = inst->op == SpvOpIAddCarry    ? SpvOpIAdd
                : inst->op == SpvOpISubBorrow ? SpvOpISub
                                              : SpvOpIMul;
    for (uint32_t i = 0; i < a.count; i++) {
        Scalar *x = code_keep(code, a.parts[i]), *y = code_keep(code, b.parts[i]);
        result.parts[i] = c_operation(out, low, x->kind, SCALARS(x, y));
        result.parts[a.count + i] =
            COMPUTE(code, x->kind, high_pattern(out, inst->op, kind_bits(x->kind)), x, y);
    }
    return result;
}

static Value any_or_all(Emitter *out, const Inst *inst) {
    Value value = c_operand(out, inst, 0);
    Scalar *result = value.parts[0];
    for (uint32_t i = 1; i < value.count; i++)
        result = c_operation(out, inst->op == SpvOpAny ? SpvOpLogicalOr : SpvOpLogicalAnd,
                             KIND_BOOL, SCALARS(result, value.parts[i]));
    return c_single(out, result);
}

// A GPU's dot product also adds a third operand, but its compiler does not move a sum there. So a
// product that only a sum uses is left for that sum, and its value is its two operands.
static bool is_left_for_sum(const Inst *dot) {
    const Inst *user = dot->uses && !dot->uses->next_use ? dot->uses->user : NULL;
    return is_integer_dot(dot->op) && user && user->op == SpvOpIAdd &&
           user->parent == dot->parent && !dot->name;
}

static Scalar *add_dot(Emitter *out, SpvOp op, Value factors, Scalar *sum) {
    bool has_ptx = out->code->dialect == DIALECT_CUDA || out->options->halves == HALVES_PTX;
    const char *signs = op == SpvOpSDot ? "ss" : op == SpvOpUDot ? "uu" : "su";
    const char *pattern =
        arena_format(out->code->arena, "%s_dot_%s($0, $1, $2)", has_ptx ? "ptx" : "khr", signs);
    return APPLY(out->code, sum->kind, pattern, factors.parts[0], factors.parts[1], sum);
}

static Value integer_dot(Emitter *out, const Inst *dot) {
    Value factors = c_value_new(out, 2);
    for (uint32_t i = 0; i < 2; i++)
        factors.parts[i] = c_scalar(out, operand(dot, i));
    Scalar *zero = code_constant(out->code, kind_of(dot->type), 0);
    return is_left_for_sum(dot) ? factors : c_single(out, add_dot(out, dot->op, factors, zero));
}

static Value sum_with_dots(Emitter *out, const Inst *inst) {
    Scalar *sum = code_constant(out->code, kind_of(inst->type), 0);
    for (uint32_t i = 0; i < 2; i++)
        if (!is_left_for_sum(operand(inst, i)))
            sum = c_scalar(out, operand(inst, i));
    for (uint32_t i = 0; i < 2; i++)
        if (is_left_for_sum(operand(inst, i)))
            sum = add_dot(out, operand(inst, i)->op, c_operand(out, inst, i), sum);
    return c_single(out, sum);
}

Value c_arithmetic(Emitter *out, const Inst *inst) {
    if (is_integer_dot(inst->op))
        return integer_dot(out, inst);
    if (inst->op == SpvOpIAdd &&
        (is_left_for_sum(operand(inst, 0)) || is_left_for_sum(operand(inst, 1))))
        return sum_with_dots(out, inst);
    if (op_has(inst->op, TRAIT_TWO_RESULTS))
        return extended_integers(out, inst);
    if (inst->op == SpvOpAny || inst->op == SpvOpAll)
        return any_or_all(out, inst);
    if (inst->op == SpvOpBitcast)
        return c_bitcast(out, c_operand(out, inst, 0), kind_of(inst->type));
    if (inst_effect(inst) != EFFECT_NONE)
        c_unsupported(out, "instruction", inst->op);
    return c_each_component(out, inst, 0, component);
}
