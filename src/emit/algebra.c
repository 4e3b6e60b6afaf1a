// Products of vectors and matrices, and geometry. A matrix's scalars run down each column in turn.
#include "emit/emitter.h"

// Each scalar of an operand is read several times here.
static Value kept_operand(Emitter *out, const Inst *inst, uint32_t index) {
    Value value = c_operand(out, inst, index);
    for (uint32_t i = 0; i < value.count; i++)
        code_keep(out->code, value.parts[i]);
    return value;
}

static Scalar *strided_dot(Emitter *out, Scalar **a, uint32_t stride, Scalar **b, uint32_t count) {
    Scalar *sum = c_multiply(out, a[0], b[0]);
    for (uint32_t i = 1; i < count; i++)
        sum = c_add(out, sum, c_multiply(out, a[i * stride], b[i]));
    return sum;
}

static Scalar *dot(Emitter *out, Value a, Value b) {
    return strided_dot(out, a.parts, 1, b.parts, a.count);
}

static Value transpose(Emitter *out, Value matrix, uint32_t columns) {
    Value result = c_value_new(out, matrix.count);
    for (uint32_t i = 0, rows = matrix.count / columns; i < matrix.count; i++)
        result.parts[i % rows * columns + i / rows] = matrix.parts[i];
    return result;
}

Value c_matrix_operation(Emitter *out, const Inst *inst) {
    Value a = kept_operand(out, inst, 0);
    uint32_t inner = inst->op == SpvOpOuterProduct ? 1 : type_components(operand(inst, 0)->type);
    if (inst->op == SpvOpTranspose)
        return transpose(out, a, inner);
    Value b = kept_operand(out, inst, 1);
    uint32_t rows = a.count / inner;
    Value result = c_value_new(out, rows * (b.count / inner));
    for (uint32_t i = 0; i < result.count; i++)
        result.parts[i] =
            strided_dot(out, a.parts + i % rows, rows, b.parts + i / rows * inner, inner);
    return result;
}

static Scalar *negate(Emitter *out, Scalar *scalar) {
    return APPLY(out->code, scalar->kind, "-$0", scalar);
}

// Of what is left of a square matrix without some rows and columns, each named by a bit.
static Scalar *determinant(Emitter *out, Value matrix, uint32_t size, uint32_t rows,
                           uint32_t columns) {
    uint32_t column = 0, terms = 0;
    while (columns >> column & 1)
        column++;
    columns |= 1U << column;
    Scalar *sum = NULL;
    for (uint32_t row = 0; row < size; row++) {
        if (rows >> row & 1)
            continue;
        Scalar *term = matrix.parts[column * size + row];
        if (columns + 1 != 1U << size)
            term = c_multiply(out, term, determinant(out, matrix, size, rows | 1U << row, columns));
        sum = !sum ? term : terms % 2 ? c_subtract(out, sum, term) : c_add(out, sum, term);
        terms++;
    }
    return sum;
}

static Value scale(Emitter *out, Value value, Scalar *factor) {
    Value result = c_value_new(out, value.count);
    for (uint32_t i = 0; i < value.count; i++)
        result.parts[i] = c_multiply(out, value.parts[i], code_keep(out->code, factor));
    return result;
}

static Value inverse(Emitter *out, Value matrix, uint32_t size) {
    Value adjugate = c_value_new(out, matrix.count);
    for (uint32_t i = 0; i < matrix.count; i++) {
        Scalar *minor = determinant(out, matrix, size, 1U << i / size, 1U << i % size);
        adjugate.parts[i] =
            code_keep(out->code, (i / size + i % size) % 2 ? negate(out, minor) : minor);
    }
    Scalar *whole = strided_dot(out, adjugate.parts, size, matrix.parts, size);
    return scale(out, adjugate, c_divide(out, code_real(out->code, whole->kind, 1), whole));
}

static Value subtract(Emitter *out, Value a, Value b) {
    Value result = c_value_new(out, a.count);
    for (uint32_t i = 0; i < a.count; i++)
        result.parts[i] = code_keep(out->code, c_subtract(out, a.parts[i], b.parts[i]));
    return result;
}

static Scalar *length(Emitter *out, Value value) {
    if (value.count == 1)
        return APPLY(out->code, value.parts[0]->kind, "fabs($0)", value.parts[0]);
    return c_call(out, "sqrt", SCALARS(dot(out, value, value)));
}

static Value cross(Emitter *out, Value a, Value b) {
    Value result = c_value_new(out, 3);
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t next = (i + 1) % 3, last = (i + 2) % 3;
        Scalar *forward = c_multiply(out, a.parts[next], b.parts[last]);
        result.parts[i] = c_subtract(out, forward, c_multiply(out, a.parts[last], b.parts[next]));
    }
    return result;
}

static Scalar *is_negative(Emitter *out, Scalar *scalar) {
    return code_keep(out->code, APPLY(out->code, KIND_BOOL, "$0 < 0", scalar));
}

static Value face_forward(Emitter *out, Value normal, Value incident, Value reference) {
    Scalar *facing = is_negative(out, dot(out, reference, incident));
    Value result = c_value_new(out, normal.count);
    for (uint32_t i = 0; i < result.count; i++)
        result.parts[i] =
            code_choose(out->code, facing, normal.parts[i], negate(out, normal.parts[i]));
    return result;
}

static Value reflect_ray(Emitter *out, Value incident, Value normal) {
    Scalar *cosine = dot(out, normal, incident);
    Scalar *twice = c_multiply(out, code_real(out->code, cosine->kind, 2), cosine);
    return subtract(out, incident, scale(out, normal, twice));
}

static Value refract_ray(Emitter *out, Value incident, Value normal, Scalar *ratio) {
    Code *code = out->code;
    Kind kind = normal.parts[0]->kind;
    Scalar *one = code_real(code, kind, 1), *cosine = code_keep(code, dot(out, normal, incident));
    ratio = code_keep(code, COMPUTE(code, kind, "to_$R($0)", ratio));
    Scalar *sine = c_subtract(out, one, c_multiply(out, cosine, cosine));
    Scalar *square = c_subtract(out, one, c_multiply(out, c_multiply(out, ratio, ratio), sine));
    Scalar *reflected = is_negative(out, code_keep(code, square));
    Scalar *root = c_call(out, "sqrt", SCALARS(square));
    Value bend = scale(out, normal, c_add(out, c_multiply(out, ratio, cosine), root));
    Value result = subtract(out, scale(out, incident, ratio), bend);
    for (uint32_t i = 0; i < result.count; i++)
        result.parts[i] = code_choose(code, reflected, code_real(code, kind, 0), result.parts[i]);
    return result;
}

Value c_geometry(Emitter *out, const Inst *inst) {
    Value a = kept_operand(out, inst, 2), b = kept_operand(out, inst, MIN(3, inst->count - 1));
    Value c = kept_operand(out, inst, inst->count - 1);
    uint32_t size = type_components(operand(inst, 2)->type);
    switch (literal(inst, 1)) {
    case GLSLstd450Determinant:
        return c_single(out, determinant(out, a, size, 0, 0));
    case GLSLstd450MatrixInverse:
        return inverse(out, a, size);
    case GLSLstd450Length:
        return c_single(out, length(out, a));
    case GLSLstd450Distance:
        return c_single(out, length(out, subtract(out, a, b)));
    case GLSLstd450Cross:
        return cross(out, a, b);
    case GLSLstd450Normalize:
        return scale(out, a, c_inverse_root(out, dot(out, a, a)));
    case GLSLstd450FaceForward:
        return face_forward(out, a, b, c);
    case GLSLstd450Reflect:
        return reflect_ray(out, a, b);
    default:
        return refract_ray(out, a, b, c.parts[0]);
    }
}
