// Operations on numbers, each as a pattern for writer_expand.
#include "emit/wgsl/writer.h"

#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/reals.h"

// By its bits, since a compiler may take it that there are no NaNs.
#define MAGNITUDE(x) "(bitcast<$U>($F(" x ")) & $U(0x7fffffffu))"
#define IS_NAN(x) "(" MAGNITUDE(x) " > $U(0x7f800000u))"
#define IGNORING_FIRST_NAN(function) "select(" function "($0, $1), $1, " IS_NAN("$0") ")"
#define IGNORING_NAN(function) \
    "select(select(" function "($0, $1), $0, " IS_NAN("$1") "), $1, " IS_NAN("$0") ")"

static const char *const operations[] = {
    [SpvOpConvertFToU] = "$T($0)",
    [SpvOpConvertFToS] = "$T($S($0))",
    [SpvOpConvertSToF] = "$T(@0)",
    [SpvOpConvertUToF] = "$T($0)",
    [SpvOpUConvert] = "$T($0)",
    [SpvOpSConvert] = "$T($S(@0))",
    [SpvOpFConvert] = "$T($0)",
    [SpvOpQuantizeToF16] = "quantizeToF16($0)",
    [SpvOpSNegate] = "$T() - $0",
    [SpvOpFNegate] = "-$0",
    [SpvOpIAdd] = "$0 + $1",
    [SpvOpFAdd] = "$0 + $1",
    [SpvOpISub] = "$0 - $1",
    [SpvOpFSub] = "$0 - $1",
    [SpvOpIMul] = "$0 * $1",
    [SpvOpFMul] = "$0 * $1",
    [SpvOpVectorTimesScalar] = "$0 * $1",
    [SpvOpUDiv] = "$0 / $1",
    [SpvOpSDiv] = "$T(@0 / @1)",
    [SpvOpFDiv] = "$0 / $1",
    [SpvOpUMod] = "$0 % $1",
    [SpvOpSRem] = "$T(@0 % @1)",
    [SpvOpSMod] = "$T(@0 % @1) + select($T(), $1, (@0 % @1 != $S()) & (((@0 % @1) ^ @1) < $S()))",
    [SpvOpIAddCarry] = "$T($0 + $1, $A($0 + $1 < $0))",
    [SpvOpISubBorrow] = "$T($0 - $1, $A($0 < $1))",
    [SpvOpAny] = "any($0)",
    [SpvOpAll] = "all($0)",
    [SpvOpIsNan] = IS_NAN("$0"),
    [SpvOpIsInf] = (MAGNITUDE("$0") " == $U(0x7f800000u)"),
    [SpvOpLogicalEqual] = "$0 == $1",
    [SpvOpLogicalNotEqual] = "$0 != $1",
    [SpvOpLogicalOr] = "$0 | $1",
    [SpvOpLogicalAnd] = "$0 & $1",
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
    [SpvOpFUnordEqual] = "!(($0 < $1) | ($0 > $1))",
    [SpvOpFOrdNotEqual] = "($0 < $1) | ($0 > $1)",
    [SpvOpFUnordNotEqual] = "!($0 == $1)",
    [SpvOpFOrdLessThan] = "$0 < $1",
    [SpvOpFUnordLessThan] = "!($0 >= $1)",
    [SpvOpFOrdGreaterThan] = "$0 > $1",
    [SpvOpFUnordGreaterThan] = "!($0 <= $1)",
    [SpvOpFOrdLessThanEqual] = "$0 <= $1",
    [SpvOpFUnordLessThanEqual] = "!($0 > $1)",
    [SpvOpFOrdGreaterThanEqual] = "$0 >= $1",
    [SpvOpFUnordGreaterThanEqual] = "!($0 < $1)",
    [SpvOpShiftRightLogical] = "$0 >> $C",
    [SpvOpShiftRightArithmetic] = "$T(@0 >> $C)",
    [SpvOpShiftLeftLogical] = "$0 << $C",
    [SpvOpBitwiseOr] = "$0 | $1",
    [SpvOpBitwiseXor] = "$0 ^ $1",
    [SpvOpBitwiseAnd] = "$0 & $1",
    [SpvOpNot] = "~$0",
    [SpvOpBitFieldInsert] = "insertBits($0, $1, u32($2), u32($3))",
    [SpvOpBitFieldSExtract] = "$T(extractBits(@0, u32($1), u32($2)))",
    [SpvOpBitFieldUExtract] = "extractBits($0, u32($1), u32($2))",
    [SpvOpBitReverse] = "reverseBits($0)",
    [SpvOpBitCount] = "$T(countOneBits($0))",
};

// Lowering leaves the elementary functions only in a kernel that is fast.
static const char *const functions[GLSLstd450Count] = {
    [GLSLstd450RoundEven] = "round($0)",
    [GLSLstd450Trunc] = "trunc($0)",
    [GLSLstd450FAbs] = "abs($0)",
    [GLSLstd450SAbs] = "$T(abs(@0))",
    [GLSLstd450SSign] = "$T(sign(@0))",
    [GLSLstd450Floor] = "floor($0)",
    [GLSLstd450Ceil] = "ceil($0)",
    [GLSLstd450Sin] = "sin($0)",
    [GLSLstd450Cos] = "cos($0)",
    [GLSLstd450Tan] = "tan($0)",
    [GLSLstd450Asin] = "asin($0)",
    [GLSLstd450Acos] = "acos($0)",
    [GLSLstd450Atan] = "atan($0)",
    [GLSLstd450Sinh] = "sinh($0)",
    [GLSLstd450Cosh] = "cosh($0)",
    [GLSLstd450Tanh] = "tanh($0)",
    [GLSLstd450Asinh] = "asinh($0)",
    [GLSLstd450Acosh] = "acosh($0)",
    [GLSLstd450Atanh] = "atanh($0)",
    [GLSLstd450Atan2] = "atan2($0, $1)",
    [GLSLstd450Pow] = "pow($0, $1)",
    [GLSLstd450Exp] = "exp($0)",
    [GLSLstd450Log] = "log($0)",
    [GLSLstd450Exp2] = "exp2($0)",
    [GLSLstd450Log2] = "log2($0)",
    [GLSLstd450Sqrt] = "sqrt($0)",
    [GLSLstd450InverseSqrt] = "inverseSqrt($0)",
    [GLSLstd450FMin] = "min($0, $1)",
    [GLSLstd450UMin] = "min($0, $1)",
    [GLSLstd450SMin] = "$T(min(@0, @1))",
    [GLSLstd450NMin] = IGNORING_NAN("min"),
    [GLSLstd450FMax] = "max($0, $1)",
    [GLSLstd450UMax] = "max($0, $1)",
    [GLSLstd450SMax] = "$T(max(@0, @1))",
    [GLSLstd450NMax] = IGNORING_NAN("max"),
    [GLSLstd450UClamp] = "min(max($0, $1), $2)",
    [GLSLstd450SClamp] = "$T(min(max(@0, @1), @2))",
    [GLSLstd450Fma] = "fma($0, $1, $2)",
    [GLSLstd450Ldexp] = "ldexp($0, @1)",
    [GLSLstd450PackSnorm4x8] = "pack4x8snorm($0)",
    [GLSLstd450PackUnorm4x8] = "pack4x8unorm($0)",
    [GLSLstd450PackSnorm2x16] = "pack2x16snorm($0)",
    [GLSLstd450PackUnorm2x16] = "pack2x16unorm($0)",
    [GLSLstd450PackHalf2x16] = "pack2x16float($0)",
    [GLSLstd450UnpackSnorm2x16] = "unpack2x16snorm($0)",
    [GLSLstd450UnpackUnorm2x16] = "unpack2x16unorm($0)",
    [GLSLstd450UnpackHalf2x16] = "unpack2x16float($0)",
    [GLSLstd450UnpackSnorm4x8] = "unpack4x8snorm($0)",
    [GLSLstd450UnpackUnorm4x8] = "unpack4x8unorm($0)",
    [GLSLstd450FindILsb] = "firstTrailingBit($0)",
    [GLSLstd450FindSMsb] = "$T(firstLeadingBit(@0))",
    [GLSLstd450FindUMsb] = "firstLeadingBit($0)",
};

enum { MAX_OPERANDS = 4, MAX_MOVES = 3 };

typedef struct Operands {
    Inst *const *values;
    bool hidden[MAX_OPERANDS];
    bool distinct; // the second must not be taken to equal the first
} Operands;

static const char *operand_text(Writer *out, const Operands *operands, uint32_t index) {
    Inst *value = operands->values[index];
    const char *text = writer_value(out, value);
    if (index == 1 && operands->distinct)
        return writer_hide_by(out, text, value->type, '+');
    return operands->hidden[index] ? writer_hide(out, text, value->type) : text;
}

static const char *signed_type(Writer *out, Inst *type) {
    return writer_shaped(out, type_bits(type) == 64 ? "i64" : "i32", type);
}

// WGSL takes a count modulo the width, but refuses a constant one that is too large.
static const char *shift_count(Writer *out, const Operands *operands) {
    Inst *count = operands->values[1];
    uint32_t mask = type_bits(operands->values[0]->type) - 1;
    uint64_t known = 0;
    if (constant_value(count, &known))
        return arena_format(out->arena, "%uu", (uint32_t)known & mask);
    const char *words = writer_shaped(out, "u32", count->type);
    return arena_format(out->arena, "(%s(%s) & %s(%uu))", words, writer_value(out, count), words,
                        mask);
}

static const char *substitute(Writer *out, char letter, Inst *result, const Operands *operands) {
    switch (letter) {
    case 'T':
        return writer_type(out, result);
    case 'S':
        return signed_type(out, result);
    case 'A':
        return writer_type(out, operands->values[0]->type);
    case 'U':
        return writer_shaped(out, "u32", operands->values[0]->type);
    case 'F':
        return writer_shaped(out, "f32", operands->values[0]->type);
    case 'C':
        return shift_count(out, operands);
    default:
        return operand_text(out, operands, (uint32_t)(letter - '0'));
    }
}

static const char *expand(Writer *out, const char *pattern, Inst *result,
                          const Operands *operands) {
    Text text = text_new(out->arena);
    for (const char *next = pattern; *next; next++) {
        if (*next == '$') {
            text_add(&text, substitute(out, *++next, result, operands));
        } else if (*next == '@') {
            uint32_t index = (uint32_t)(*++next - '0');
            text_format(&text, "%s(%s)", signed_type(out, operands->values[index]->type),
                        operand_text(out, operands, index));
        } else {
            text_add_bytes(&text, next, 1);
        }
    }
    return text.data;
}

const char *writer_expand(Writer *out, const char *pattern, Inst *result, Inst *const *operands) {
    return expand(out, pattern, result, &(Operands){operands});
}

// Of a constant, or of a choice between two.
static bool has_zero_component(const Inst *constant) {
    uint64_t bits = 0;
    if (constant->op == SpvOpSelect && is_plain_constant(operand(constant, 1)) &&
        is_plain_constant(operand(constant, 2)))
        return has_zero_component(operand(constant, 1)) || has_zero_component(operand(constant, 2));
    if (constant_value(constant, &bits))
        return !bits;
    for (uint32_t i = 0; constant->op == SpvOpConstantComposite && i < constant->count; i++)
        if (has_zero_component(operand(constant, i)))
            return true;
    return constant->op == SpvOpConstantNull;
}

static bool overruns_word(const Inst *inst) {
    uint64_t offset = 0, count = 0;
    return inst->op >= SpvOpBitFieldInsert && inst->op <= SpvOpBitFieldUExtract &&
           constant_value(operand(inst, inst->count - 2), &offset) &&
           constant_value(operand(inst, inst->count - 1), &count) && offset + count > 32;
}

// WGSL evaluates what it can as it compiles, and makes an error of what overflows or is undefined.
// A driver also drops a sum or product with zero, and takes x - x for 0 and x / x for 1, which
// matters to infinities and zeros.
static void hide_constants(const Inst *inst, Operands *operands) {
    bool zero_matters = op_has(inst->op, TRAIT_DIVIDES) ||
                        (is_precise(inst) && (op_has(inst->op, TRAIT_FLOAT_MATH) ||
                                              called_function(inst) == GLSLstd450Fma));
    bool all_constant = true;
    for (uint32_t i = 0; i < argument_count(inst); i++) {
        all_constant &= is_plain_constant(operands->values[i]);
        operands->hidden[i] = zero_matters && has_zero_component(operands->values[i]);
    }
    bool tests_for_nan =
        called_function(inst) == GLSLstd450NMin || called_function(inst) == GLSLstd450NMax;
    operands->hidden[0] |=
        all_constant || (tests_for_nan && is_plain_constant(operands->values[0]));
    operands->hidden[argument_count(inst) - 1] |= overruns_word(inst);
    bool subtracts = inst->op == SpvOpFSub ||
                     (inst->op == SpvOpFAdd && (operands->values[0]->op == SpvOpFNegate ||
                                                operands->values[1]->op == SpvOpFNegate));
    operands->distinct = is_precise(inst) && (subtracts || inst->op == SpvOpFDiv) &&
                         (all_constant || !(is_plain_constant(operands->values[0]) ||
                                            is_plain_constant(operands->values[1])));
}

// Whether it is converted to another float, perhaps as part of a vector.
static bool is_resized(const Inst *value, int moves) {
    EACH_USE (use, value)
        if (use->user->op == SpvOpFConvert ||
            (moves && op_has(use->user->op, TRAIT_MOVES) && is_resized(use->user, moves - 1)))
            return true;
    return false;
}

// Whether a driver could fuse it with what follows, or regroup it, and so skip its rounding.
static bool must_round(const Inst *inst) {
    if (inst->op == SpvOpFConvert)
        return type_bits(inst->type) < type_bits(operand(inst, 0)->type);
    if (inst->op == SpvOpConvertSToF || inst->op == SpvOpConvertUToF)
        return is_resized(inst, MAX_MOVES);
    return is_precise(inst) && inst->op != SpvOpFNegate &&
           (op_has(inst->op, TRAIT_FLOAT_MATH) || called_function(inst) == GLSLstd450Fma ||
            called_function(inst) == GLSLstd450Sqrt);
}

static const char *find_pattern(Writer *out, const Inst *inst) {
    enum GLSLstd450 function = called_function(inst);
    if (inst->op == SpvOpIsInf && type_bits(operand(inst, 0)->type) == 64)
        return "abs($0) > $A(1.7976931348623157e308lf)";
    // A constant that is a number needs no test, and a compiler would want it to fit in an f32.
    if ((function == GLSLstd450NMin || function == GLSLstd450NMax) &&
        is_plain_constant(argument(inst, 1)) && writer_is_literal(argument(inst, 1)))
        return function == GLSLstd450NMin ? IGNORING_FIRST_NAN("min") : IGNORING_FIRST_NAN("max");
    const char *pattern = NULL;
    if (function && function < GLSLstd450Count)
        pattern = functions[function];
    else if ((size_t)inst->op < COUNT_OF(operations))
        pattern = operations[inst->op];
    if (!pattern)
        writer_refuse(out->module, inst,
                      function
                          ? arena_format(out->arena, "instruction %u of GLSL.std.450", function)
                          : arena_format(out->arena, "Op%s", op_info(inst->op)->name));
    return pattern;
}

static bool only_casts(const Inst *inst) {
    return inst->op == SpvOpBitcast || called_function(inst) == GLSLstd450PackDouble2x32 ||
           called_function(inst) == GLSLstd450UnpackDouble2x32;
}

void writer_add_arithmetic(Writer *out, const Inst *inst) {
    const char *pattern = only_casts(inst) ? "$0" : find_pattern(out, inst);
    Inst *values[MAX_OPERANDS] = {0};
    for (uint32_t i = 0; i < argument_count(inst); i++)
        values[i] = argument(inst, i);
    Operands operands = {values};
    hide_constants(inst, &operands);
    const char *text = expand(out, pattern, inst->type, &operands);
    if (only_casts(inst))
        text = writer_bitcast(out, text, argument(inst, 0)->type, inst->type);
    writer_define(out, inst, must_round(inst) ? writer_hide(out, text, inst->type) : text);
}
