// The instructions of GLSL.std.450.
#include "emit/emitter.h"
#include "spirv/opcodes.h"

#include <math.h>

static const char *const patterns[GLSLstd450Count] = {
    [GLSLstd450Round] = "rint($0)",
    [GLSLstd450RoundEven] = "rint($0)",
    [GLSLstd450Trunc] = "trunc($0)",
    [GLSLstd450FAbs] = "fabs($0)",
    [GLSLstd450SAbs] = "@0 < 0 ? 0 - $0 : $0",
    [GLSLstd450FSign] = "$0 > 0 ? ($T)1 : $0 < 0 ? ($T)-1 : $0",
    [GLSLstd450SSign] = "as_$T(min(max(@0, ($I)-1), ($I)1))",
    [GLSLstd450Floor] = "floor($0)",
    [GLSLstd450Ceil] = "ceil($0)",
    [GLSLstd450Fract] = "$0 - floor($0)",
    [GLSLstd450FMin] = "fmin($0, $1)",
    [GLSLstd450NMin] = "fmin($0, $1)",
    [GLSLstd450UMin] = "min($0, $1)",
    [GLSLstd450SMin] = "as_$T(min(@0, @1))",
    [GLSLstd450FMax] = "fmax($0, $1)",
    [GLSLstd450NMax] = "fmax($0, $1)",
    [GLSLstd450UMax] = "max($0, $1)",
    [GLSLstd450SMax] = "as_$T(max(@0, @1))",
    [GLSLstd450FClamp] = "fmin(fmax($0, $1), $2)",
    [GLSLstd450NClamp] = "fmin(fmax($0, $1), $2)",
    [GLSLstd450UClamp] = "min(max($0, $1), $2)",
    [GLSLstd450SClamp] = "as_$T(min(max(@0, @1), @2))",
    [GLSLstd450Step] = "$1 < $0 ? ($T)0 : ($T)1",
    [GLSLstd450Fma] = "fma($0, $1, $2)",
    [GLSLstd450Ldexp] = "ldexp($0, to_$M(@1))",
    [GLSLstd450FindILsb] = "to_$R(highest_bit_$T($0 & (0 - $0)))",
    [GLSLstd450FindSMsb] = "to_$R(highest_bit_$T(as_$T(@0 < 0 ? ~@0 : @0)))",
    [GLSLstd450FindUMsb] = "to_$R(highest_bit_$T($0))",
};

static const char *const functions[GLSLstd450Count] = {
    [GLSLstd450Sin] = "sin",     [GLSLstd450Cos] = "cos",     [GLSLstd450Tan] = "tan",
    [GLSLstd450Asin] = "asin",   [GLSLstd450Acos] = "acos",   [GLSLstd450Atan] = "atan",
    [GLSLstd450Sinh] = "sinh",   [GLSLstd450Cosh] = "cosh",   [GLSLstd450Tanh] = "tanh",
    [GLSLstd450Asinh] = "asinh", [GLSLstd450Acosh] = "acosh", [GLSLstd450Atanh] = "atanh",
    [GLSLstd450Atan2] = "atan2", [GLSLstd450Exp] = "exp",     [GLSLstd450Log] = "log",
    [GLSLstd450Exp2] = "exp2",   [GLSLstd450Log2] = "log2",   [GLSLstd450Sqrt] = "sqrt",
};

static Scalar *clamp_real(Emitter *out, Scalar *x, double low, double high) {
    Code *code = out->code;
    return APPLY(code, x->kind, patterns[GLSLstd450FClamp], x, code_real(code, x->kind, low),
                 code_real(code, x->kind, high));
}

static Scalar *mix(Emitter *out, Scalar *x, Scalar *y, Scalar *share) {
    Scalar *rest = c_subtract(out, code_real(out->code, x->kind, 1), code_keep(out->code, share));
    Scalar *first = c_multiply(out, x, rest);
    return c_add(out, first, c_multiply(out, y, share));
}

static Scalar *smooth_step(Emitter *out, Scalar *low, Scalar *high, Scalar *x) {
    Code *code = out->code;
    Scalar *above = c_subtract(out, x, code_keep(code, low));
    Scalar *t =
        code_keep(code, clamp_real(out, c_divide(out, above, c_subtract(out, high, low)), 0, 1));
    Scalar *rest = c_subtract(out, code_real(code, t->kind, 3),
                              c_multiply(out, code_real(code, t->kind, 2), t));
    return c_multiply(out, c_multiply(out, t, t), rest);
}

// As both languages define it, which is ten times as fast as C's.
static Scalar *power(Emitter *out, Scalar *x, Scalar *y) {
    if (out->exact || x->kind != KIND_F32)
        return c_call(out, "pow", SCALARS(x, y));
    return c_call(out, "exp2", SCALARS(c_multiply(out, c_call(out, "log2", SCALARS(x)), y)));
}

static Scalar *component(Emitter *out, const Inst *inst, Scalar *const *operands, uint32_t count) {
    Code *code = out->code;
    uint32_t op = literal(inst, 1);
    Kind kind = kind_of(inst->type);
    switch (op) {
    case GLSLstd450Radians:
    case GLSLstd450Degrees:
        return c_multiply(out, operands[0],
                          code_real(code, kind, op == GLSLstd450Radians ? M_PI / 180 : 180 / M_PI));
    case GLSLstd450InverseSqrt:
        return c_inverse_root(out, operands[0]);
    case GLSLstd450Pow:
        return power(out, operands[0], operands[1]);
    case GLSLstd450FMix:
        return mix(out, operands[0], operands[1], operands[2]);
    case GLSLstd450SmoothStep:
        return smooth_step(out, operands[0], operands[1], operands[2]);
    default:
        if (op >= GLSLstd450Count || (!functions[op] && !patterns[op]))
            c_unsupported(out, "extended instruction", op);
        return functions[op]
                   ? c_call(out, functions[op], operands, count)
                   : code_narrow(code, code_apply(code, kind, patterns[op], operands, count));
    }
}

// The structs of modf and frexp.
static Value split(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    Value value = c_operand(out, inst, 2), result = c_value_new(out, 2 * value.count);
    Kind kind = kind_of(type_child(inst->type, 1));
    for (uint32_t i = 0; i < value.count; i++) {
        Scalar *x = code_keep(code, value.parts[i]), **second = &result.parts[value.count + i];
        if (literal(inst, 1) == GLSLstd450ModfStruct) {
            *second = code_keep(code, APPLY(code, kind, "trunc($0)", x));
            result.parts[i] = APPLY(code, kind, "copysign($0 - $1, $0)", x, *second);
            continue;
        }
        Scalar *ordinary = APPLY(code, KIND_BOOL, "$0 != 0 && $0 - $0 == 0", x);
        Scalar *exponent = code_keep(
            code, code_choose(code, ordinary, APPLY(code, KIND_U32, "as_$X(ilogb($0)) + 1", x),
                              code_constant(code, KIND_U32, 0)));
        result.parts[i] = APPLY(code, x->kind, "ldexp($0, -@1)", x, exponent);
        *second = COMPUTE(code, kind, "to_$R(@0)", exponent);
    }
    return result;
}

static bool is_signed_packing(uint32_t op) {
    return op == GLSLstd450PackSnorm4x8 || op == GLSLstd450PackSnorm2x16 ||
           op == GLSLstd450UnpackSnorm4x8 || op == GLSLstd450UnpackSnorm2x16;
}

static Value pack(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    Value value = c_operand(out, inst, 2), fields = c_value_new(out, value.count);
    uint32_t op = literal(inst, 1), bits = 32 / value.count;
    bool is_signed = is_signed_packing(op);
    Scalar *top = code_real(code, KIND_F32, (1 << (bits - is_signed)) - 1);
    for (uint32_t i = 0; i < value.count; i++)
        fields.parts[i] = op == GLSLstd450PackHalf2x16
                              ? APPLY(code, KIND_U16, "to_half_$T($0)", value.parts[i])
                              : COMPUTE(code, integer_kind(bits), "as_$U(to_$I(rint($0 * $1)))",
                                        clamp_real(out, value.parts[i], -is_signed, 1), top);
    return c_bitcast(out, fields, KIND_U32);
}

static Value unpack(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    uint32_t op = literal(inst, 1), bits = 32 / type_components(inst->type);
    bool is_signed = is_signed_packing(op);
    Value word = c_operand(out, inst, 2), value = c_bitcast(out, word, integer_kind(bits));
    uint32_t most = (1U << (bits - is_signed)) - 1;
    Scalar *top = code_real(code, KIND_F32, most);
    for (uint32_t i = 0; i < value.count; i++) {
        Scalar **part = &value.parts[i];
        if (op == GLSLstd450UnpackHalf2x16) {
            *part = APPLY(code, KIND_F32, "from_half_$T($0)", *part);
            continue;
        }
        if (op == GLSLstd450UnpackUnorm4x8 && c_is_quick(out, "unorm", KIND_F32)) {
            *part = APPLY(code, KIND_F32, "quick_unorm_f32($0, $1)", word.parts[0],
                          code_constant(code, KIND_U32, i));
            continue;
        }
        *part = APPLY(code, KIND_F32, is_signed ? "to_$R(@0)" : "to_$R(as_$I($0))", *part);
        *part = out->exact ? c_divide(out, *part, top)
                           : c_multiply(out, *part, code_real(code, KIND_F32, 1.0 / most));
        if (is_signed)
            *part = APPLY(code, KIND_F32, "fmax($0, ($T)-1)", *part);
    }
    return value;
}

Value c_extended(Emitter *out, const Inst *inst) {
    uint32_t op = literal(inst, 1);
    if (op == GLSLstd450PackDouble2x32 || op == GLSLstd450UnpackDouble2x32)
        return c_bitcast(out, c_operand(out, inst, 2), kind_of(inst->type));
    if (glsl_family(op) == GLSL_PACK)
        return pack(out, inst);
    if (glsl_family(op) == GLSL_UNPACK)
        return unpack(out, inst);
    if (op == GLSLstd450ModfStruct || op == GLSLstd450FrexpStruct)
        return split(out, inst);
    if (glsl_family(op) == GLSL_MATRIX || glsl_family(op) == GLSL_GEOMETRY)
        return c_geometry(out, inst);
    return c_each_component(out, inst, 2, component);
}
