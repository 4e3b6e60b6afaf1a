// The instructions of GLSL.std.450.
#include "emit/emitter.h"
#include "spirv/opcodes.h"

static const char *const patterns[GLSLstd450Count] = {
    [GLSLstd450RoundEven] = "rint($0)",
    [GLSLstd450Trunc] = "trunc($0)",
    [GLSLstd450FAbs] = "fabs($0)",
    [GLSLstd450SAbs] = "@0 < 0 ? 0 - $0 : $0",
    [GLSLstd450SSign] = "as_$T(min(max(@0, ($I)-1), ($I)1))",
    [GLSLstd450Floor] = "floor($0)",
    [GLSLstd450Ceil] = "ceil($0)",
    [GLSLstd450FMin] = "fmin($0, $1)",
    [GLSLstd450NMin] = "fmin($0, $1)",
    [GLSLstd450UMin] = "min($0, $1)",
    [GLSLstd450SMin] = "as_$T(min(@0, @1))",
    [GLSLstd450FMax] = "fmax($0, $1)",
    [GLSLstd450NMax] = "fmax($0, $1)",
    [GLSLstd450UMax] = "max($0, $1)",
    [GLSLstd450SMax] = "as_$T(max(@0, @1))",
    [GLSLstd450UClamp] = "min(max($0, $1), $2)",
    [GLSLstd450SClamp] = "as_$T(min(max(@0, @1), @2))",
    [GLSLstd450Fma] = "fma($0, $1, $2)",
    [GLSLstd450Ldexp] = "ldexp($0, to_$M(@1))",
    [GLSLstd450FindILsb] = "to_$R(highest_bit_$T($0 & (0 - $0)))",
    [GLSLstd450FindSMsb] = "to_$R(highest_bit_$T(as_$T(@0 < 0 ? ~@0 : @0)))",
    [GLSLstd450FindUMsb] = "to_$R(highest_bit_$T($0))",
};

// Lowering leaves only those that the driver is trusted with.
static const char *const functions[GLSLstd450Count] = {
    [GLSLstd450Sin] = "sin",     [GLSLstd450Cos] = "cos",           [GLSLstd450Tan] = "tan",
    [GLSLstd450Asin] = "asin",   [GLSLstd450Acos] = "acos",         [GLSLstd450Atan] = "atan",
    [GLSLstd450Sinh] = "sinh",   [GLSLstd450Cosh] = "cosh",         [GLSLstd450Tanh] = "tanh",
    [GLSLstd450Asinh] = "asinh", [GLSLstd450Acosh] = "acosh",       [GLSLstd450Atanh] = "atanh",
    [GLSLstd450Atan2] = "atan2", [GLSLstd450Exp] = "exp",           [GLSLstd450Log] = "log",
    [GLSLstd450Exp2] = "exp2",   [GLSLstd450Log2] = "log2",         [GLSLstd450Sqrt] = "sqrt",
    [GLSLstd450Pow] = "pow",     [GLSLstd450InverseSqrt] = "rsqrt",
};

static Scalar *clamp_real(Emitter *out, Scalar *x, double low, double high) {
    Code *code = out->code;
    return APPLY(code, x->kind, "fmin(fmax($0, $1), $2)", x, code_real(code, x->kind, low),
                 code_real(code, x->kind, high));
}

static Scalar *component(Emitter *out, const Inst *inst, Scalar *const *operands, uint32_t count) {
    Code *code = out->code;
    uint32_t op = literal(inst, 1);
    if (op >= GLSLstd450Count || (!functions[op] && !patterns[op]))
        c_unsupported(out, "extended instruction", op);
    if (functions[op])
        return c_call(out, functions[op], operands, count);
    // The code that follows faults is full of these, once its checks are known to pass.
    if (op == GLSLstd450UMax && operands[0]->constant && operands[1]->constant)
        return operands[operands[1]->bits > operands[0]->bits];
    Scalar *unclamped = c_assume_unclamped(out, op, operands);
    if (unclamped)
        return unclamped;
    return code_narrow(code, code_apply(code, kind_of(inst->type), patterns[op], operands, count));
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

// The built-in CPU device divides. With the reciprocal in two parts, a fused multiply-add gives the
// same for every 8-bit and 16-bit field.
static Scalar *normalize(Emitter *out, Scalar *field, uint32_t most) {
    Code *code = out->code;
    Scalar *reciprocal = code_real(code, KIND_F32, 1.0 / most);
    if (c_is_host(out) && out->options->cpu_lanes >= 8)
        return APPLY(code, KIND_F32, "fma($0, $1, $0 * $2)", field, reciprocal,
                     code_real(code, KIND_F32, 1.0 / most - (float)(1.0 / most)));
    return out->exact || c_is_host(out) ? c_divide(out, field, code_real(code, KIND_F32, most))
                                        : c_multiply(out, field, reciprocal);
}

static Value unpack(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    uint32_t op = literal(inst, 1), bits = 32 / type_components(inst->type);
    bool is_signed = is_signed_packing(op);
    Value word = c_operand(out, inst, 2), value = c_bitcast(out, word, integer_kind(bits));
    uint32_t most = (1U << (bits - is_signed)) - 1;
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
        *part = normalize(out, *part, most);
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
    return c_each_component(out, inst, 2, component);
}
