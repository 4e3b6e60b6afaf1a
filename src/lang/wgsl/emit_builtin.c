// Operators and numeric functions, with the results that WGSL defines where SPIR-V has none.
#include "lang/wgsl/emit.h"

#include "spirv/integer_dot.h"

typedef struct Call {
    Module *module;
    Builder *builder;
    const Builtin *builtin;
    ScalarKind kind; // of the first operand
    Inst *type;
    Inst *in[4];
    Constant *known[4];
    uint32_t count;
} Call;

Inst *wgsl_emit_code(Builder *builder, uint32_t code, Inst *type, Inst *const *in, uint32_t count) {
    return code & EXTENDED ? build_glsl(builder, code & ~EXTENDED, type, in, count)
                           : build(builder, code, type, in, count);
}

// The instruction that the table gives.
static Inst *emit_direct(const Call *call) {
    return wgsl_emit_code(call->builder, builtin_code(call->builtin, call->kind), call->type,
                          call->in, call->count);
}

// `code` applied to two operands of the result's type.
static Inst *apply(const Call *call, uint32_t code, Inst *a, Inst *b) {
    return wgsl_emit_code(call->builder, code, a->type, INSTS(a, b));
}

static Inst *like(const Call *call, const Inst *value, int64_t number) {
    uint64_t mask = UINT64_MAX >> (64 - type_bits(value->type));
    return constant_bits(call->module, value->type, number & mask);
}

static Inst *equals(const Call *call, Inst *value, int64_t number) {
    Inst *type = type_vector(call->module, type_bool(call->module), type_components(value->type));
    return BUILD(call->builder, SpvOpIEqual, type, value, like(call, value, number));
}

static Inst *emit_matrix_operator(Call *call) {
    SpvOp left = call->in[0]->type->op, right = call->in[1]->type->op;
    if (call->builtin->op != OP_MULTIPLY) {
        Inst *columns[4];
        uint32_t count = type_child_count(call->type);
        for (uint32_t i = 0; i < count; i++) {
            Inst *column = build_extract(call->builder, call->in[0], i);
            columns[i] = apply(call, call->builtin->codes[0], column,
                               build_extract(call->builder, call->in[1], i));
        }
        return build(call->builder, SpvOpCompositeConstruct, call->type, columns, count);
    }
    if (left == SpvOpTypeFloat || right == SpvOpTypeFloat)
        return BUILD(call->builder, SpvOpMatrixTimesScalar, call->type,
                     call->in[left == SpvOpTypeFloat], call->in[right == SpvOpTypeFloat]);
    SpvOp op = left == right             ? SpvOpMatrixTimesMatrix
               : left == SpvOpTypeMatrix ? SpvOpMatrixTimesVector
                                         : SpvOpVectorTimesMatrix;
    return build(call->builder, op, call->type, call->in, 2);
}

static bool may_equal(const Constant *known, int64_t number) {
    for (uint32_t i = 0; known && i < known->type->rows; i++)
        if (known->lanes[i].i == number)
            return true;
    return !known;
}

// Where the quotient would be undefined, the divisor becomes 1.
static Inst *emit_integer_division(Call *call) {
    Inst *a = call->in[0], *b = call->in[1];
    if (is_unsigned(call->kind)) {
        if (!call->known[1])
            call->in[1] = apply(call, EXTENDED | GLSLstd450UMax, b, like(call, b, 1));
        return emit_direct(call);
    }
    Inst *undefined = call->known[1] ? NULL : equals(call, b, 0);
    if (may_equal(call->known[0], wgsl_lowest(call->kind)) && may_equal(call->known[1], -1)) {
        Inst *lowest = equals(call, a, wgsl_lowest(call->kind));
        Inst *overflows = apply(call, SpvOpLogicalAnd, lowest, equals(call, b, -1));
        undefined = undefined ? apply(call, SpvOpLogicalOr, undefined, overflows) : overflows;
    }
    if (undefined)
        b = BUILD(call->builder, SpvOpSelect, b->type, undefined, like(call, b, 1), b);
    Inst *quotient = apply(call, SpvOpSDiv, a, b);
    // Vulkan leaves OpSRem undefined for negative operands.
    return call->builtin->op == OP_DIVIDE
               ? quotient
               : apply(call, SpvOpISub, a, apply(call, SpvOpIMul, quotient, b));
}

// SPIR-V's own needs its bounds in order.
static Inst *emit_clamp(const Call *call) {
    if (call->known[1] && call->known[2])
        return emit_direct(call);
    uint32_t code = builtin_code(call->builtin, call->kind) - GLSLstd450FClamp;
    Inst *raised = apply(call, code + GLSLstd450FMax, call->in[0], call->in[1]);
    return apply(call, code + GLSLstd450FMin, raised, call->in[2]);
}

static Inst *saturate(const Call *call, Inst *value) {
    Inst *zero = constant_float(call->module, value->type, 0);
    return build_glsl(call->builder, GLSLstd450FClamp, value->type,
                      INSTS(value, zero, constant_float(call->module, value->type, 1)));
}

// SPIR-V's own needs its edges in order.
static Inst *emit_smoothstep(const Call *call) {
    Inst *along = apply(call, SpvOpFSub, call->in[2], call->in[0]);
    Inst *t = saturate(
        call, apply(call, SpvOpFDiv, along, apply(call, SpvOpFSub, call->in[1], call->in[0])));
    Inst *twice = apply(call, SpvOpFAdd, t, t);
    Inst *rest = apply(call, SpvOpFSub, constant_float(call->module, t->type, 3), twice);
    return apply(call, SpvOpFMul, apply(call, SpvOpFMul, t, t), rest);
}

static Inst *emit_bit_field(Call *call) {
    uint32_t last = call->count - 1;
    Inst **offset = &call->in[last - 1], **count = &call->in[last], *width = like(call, *count, 32);
    if (!call->known[last - 1] || !call->known[last]) {
        *offset = apply(call, EXTENDED | GLSLstd450UMin, *offset, width);
        *count =
            apply(call, EXTENDED | GLSLstd450UMin, *count, apply(call, SpvOpISub, width, *offset));
    }
    return emit_direct(call);
}

// Combines a vector's components.
static Inst *reduce(const Call *call, SpvOp op, Inst *vector) {
    Inst *result = build_extract(call->builder, vector, 0);
    for (uint32_t i = 1; i < type_components(vector->type); i++)
        result = apply(call, op, result, build_extract(call->builder, vector, i));
    return result;
}

static Inst *byte_shifts(const Call *call, uint32_t first, int step) {
    Inst *parts[4];
    for (int i = 0; i < 4; i++)
        parts[i] = constant_u32(call->module, first + i * step);
    return constant_composite(call->module, type_vector(call->module, parts[0]->type, 4), parts, 4);
}

static Inst *unpack_bytes(const Call *call, Inst *word) {
    bool is_signed = call->builtin->detail & PACK_SIGNED;
    Inst *shifts = byte_shifts(call, 24, -8);
    Inst *words =
        BUILD(call->builder, SpvOpCompositeConstruct, shifts->type, word, word, word, word);
    Inst *raised = apply(call, SpvOpShiftLeftLogical, words, shifts);
    if (is_signed)
        raised = BUILD(call->builder, SpvOpBitcast,
                       type_vector(call->module, type_int(call->module, 32, true), 4), raised);
    return apply(call, is_signed ? SpvOpShiftRightArithmetic : SpvOpShiftRightLogical, raised,
                 like(call, shifts, 24));
}

static Inst *pack_bytes(const Call *call) {
    Inst *bytes = call->in[0], *shifts = byte_shifts(call, 0, 8);
    bool is_signed = call->builtin->detail & PACK_SIGNED;
    if (call->builtin->detail & PACK_CLAMPED) {
        Inst *low = like(call, bytes, is_signed ? INT8_MIN : 0);
        bytes =
            build_glsl(call->builder, is_signed ? GLSLstd450SClamp : GLSLstd450UClamp, bytes->type,
                       INSTS(bytes, low, like(call, bytes, is_signed ? INT8_MAX : UINT8_MAX)));
    }
    if (is_signed)
        bytes = BUILD(call->builder, SpvOpBitcast, shifts->type, bytes);
    bytes = apply(call, SpvOpBitwiseAnd, bytes, like(call, bytes, UINT8_MAX));
    return reduce(call, SpvOpBitwiseOr, apply(call, SpvOpShiftLeftLogical, bytes, shifts));
}

static Inst *emit_operation(Call *call) {
    Inst **in = call->in;
    switch (call->builtin->op) {
    case OP_DIVIDE:
    case OP_REMAINDER:
        return is_float(call->kind) ? emit_direct(call) : emit_integer_division(call);
    case OP_SHIFT_LEFT:
    case OP_SHIFT_RIGHT:
        if (!call->known[1])
            in[1] =
                apply(call, SpvOpBitwiseAnd, in[1], like(call, in[1], scalar_bits(call->kind) - 1));
        return emit_direct(call);
    case OP_SELECT:
        return BUILD(call->builder, SpvOpSelect, call->type, in[2], in[1], in[0]);
    case OP_ABS:
        return is_unsigned(call->kind) ? in[0] : emit_direct(call);
    case OP_CLAMP:
        return emit_clamp(call);
    case OP_SATURATE:
        return saturate(call, in[0]);
    case OP_SMOOTHSTEP:
        return emit_smoothstep(call);
    case OP_COUNT_LEADING:
        return apply(call, SpvOpISub, like(call, in[0], 31), emit_direct(call));
    case OP_COUNT_TRAILING:
        return apply(call, EXTENDED | GLSLstd450UMin, like(call, in[0], 32), emit_direct(call));
    case OP_EXTRACT_BITS:
    case OP_INSERT_BITS:
        return emit_bit_field(call);
    case OP_ALL:
    case OP_ANY:
        return in[0]->type == call->type ? in[0] : emit_direct(call);
    case OP_DOT_PACKED:
        return build_integer_dot(call->builder,
                                 call->builtin->detail & PACK_SIGNED ? SpvOpSDot : SpvOpUDot,
                                 call->type, in[0], in[1]);
    case OP_DOT:
        return is_float(call->kind) ? emit_direct(call)
                                    : reduce(call, SpvOpIAdd, apply(call, SpvOpIMul, in[0], in[1]));
    case OP_PACK:
        return call->builtin->codes[0] ? emit_direct(call) : pack_bytes(call);
    case OP_UNPACK:
        return call->builtin->codes[0] ? emit_direct(call) : unpack_bytes(call, in[0]);
    default:
        return emit_direct(call);
    }
}

Inst *wgsl_emit_builtin(Emitter *e, const Expr *expr) {
    BuiltinOp op = expr->builtin->op;
    Call call = {e->module,
                 &e->builder,
                 expr->builtin,
                 expr->operands[0]->type->scalar,
                 wgsl_emit_type(e, expr->type, LAYOUT_NONE),
                 .count = expr->count};
    bool matrix = false;
    for (uint32_t i = 0; i < call.count; i++) {
        call.known[i] = wgsl_known(e, expr->operands[i]);
        call.in[i] = call.known[i] ? wgsl_emit_constant(e, call.known[i])
                                   : wgsl_emit_value(e, expr->operands[i]);
        matrix |= expr->operands[i]->type->kind == TYPE_MATRIX;
    }
    wgsl_check_known_operands(e->c, expr, call.known);
    wgsl_emit_at(e, expr->at);
    if (matrix && op < OP_FIRST_WHOLE)
        return emit_matrix_operator(&call);
    for (uint32_t i = 0; op < OP_EXTRACT_BITS && i < call.count; i++)
        call.in[i] = wgsl_emit_splat(e, call.in[i], expr->type->rows);
    return emit_operation(&call);
}
