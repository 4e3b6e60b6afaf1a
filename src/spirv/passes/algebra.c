// Writes products of vectors and matrices, and the functions of geometry, as the sums and products
// that define them. A driver would choose its own order for those sums, and what to fuse.
//
//     d = dot(a, b)        becomes        d = (a.x * b.x + a.y * b.y) + a.z * b.z
#include "spirv/passes/reals.h"

static Inst *dot(Builder *builder, Inst *a, Inst *b) {
    Inst *sum = NULL;
    for (uint32_t i = 0; i < type_components(a->type); i++) {
        Inst *left = build_component(builder, a, i);
        Inst *product = build_multiply(builder, left, build_component(builder, b, i));
        sum = sum ? build_add(builder, sum, product) : product;
    }
    return sum;
}

static Inst *matrix_times_vector(Builder *builder, Inst *matrix, Inst *vector) {
    Inst *sum = NULL;
    for (uint32_t i = 0; i < type_components(vector->type); i++) {
        Inst *column = build_extract(builder, matrix, i);
        Inst *product = build_multiply(builder, column, build_extract(builder, vector, i));
        sum = sum ? build_add(builder, sum, product) : product;
    }
    return sum;
}

// The products whose result is made a column, or a component, at a time.
static Inst *product_by_parts(Builder *builder, const Inst *inst) {
    Inst *a = operand(inst, 0), *b = operand(inst, 1), *parts[4];
    uint32_t count = type_child_count(inst->type);
    for (uint32_t i = 0; i < count; i++) {
        Inst *part = build_extract(builder, inst->op == SpvOpMatrixTimesScalar ? a : b, i);
        parts[i] = inst->op == SpvOpMatrixTimesScalar   ? build_multiply(builder, part, b)
                   : inst->op == SpvOpVectorTimesMatrix ? dot(builder, a, part)
                   : inst->op == SpvOpOuterProduct      ? build_multiply(builder, a, part)
                                                        : matrix_times_vector(builder, a, part);
    }
    return build(builder, SpvOpCompositeConstruct, inst->type, parts, count);
}

static Inst *transpose(Builder *builder, const Inst *inst) {
    Inst *matrix = operand(inst, 0), *columns[4], *parts[4];
    uint32_t count = type_child_count(inst->type), rows = type_child_count(matrix->type);
    for (uint32_t column = 0; column < count; column++) {
        for (uint32_t row = 0; row < rows; row++)
            parts[row] = build_extract(builder, build_extract(builder, matrix, row), column);
        columns[column] = build_vector(builder, parts, rows);
    }
    return build(builder, SpvOpCompositeConstruct, inst->type, columns, count);
}

// Of what is left of a square matrix without some rows and columns, each named by a bit.
static Inst *determinant(Builder *builder, Inst *matrix, uint32_t rows, uint32_t columns) {
    uint32_t size = type_child_count(matrix->type), column = 0, terms = 0;
    while (columns >> column & 1)
        column++;
    columns |= 1U << column;
    Inst *sum = NULL;
    for (uint32_t row = 0; row < size; row++) {
        if (rows >> row & 1)
            continue;
        Inst *term = build_extract(builder, build_extract(builder, matrix, column), row);
        if (columns + 1 != 1U << size)
            term = build_multiply(builder, term,
                                  determinant(builder, matrix, rows | 1U << row, columns));
        sum = sum ? build_real(builder, terms % 2 ? SpvOpFSub : SpvOpFAdd, sum, term) : term;
        terms++;
    }
    return sum;
}

static Inst *inverse(Builder *builder, Inst *matrix) {
    uint32_t size = type_child_count(matrix->type);
    Inst *whole = determinant(builder, matrix, 0, 0);
    Inst *factor = build_real(builder, SpvOpFDiv, real_like(builder, whole, 1), whole);
    Inst *columns[4];
    for (uint32_t column = 0; column < size; column++) {
        Inst *cofactors[4];
        for (uint32_t row = 0; row < size; row++) {
            Inst *minor = determinant(builder, matrix, 1U << column, 1U << row);
            cofactors[row] = (column + row) % 2 ? build_negate(builder, minor) : minor;
        }
        columns[column] = build_multiply(builder, build_vector(builder, cofactors, size), factor);
    }
    return build(builder, SpvOpCompositeConstruct, matrix->type, columns, size);
}

static Inst *cross(Builder *builder, Inst *a, Inst *b) {
    Inst *parts[3];
    for (uint32_t i = 0; i < 3; i++) {
        Inst *products[2];
        for (uint32_t k = 0; k < 2; k++) {
            Inst *left = build_extract(builder, a, (i + 1 + k) % 3);
            products[k] = build_multiply(builder, left, build_extract(builder, b, (i + 2 - k) % 3));
        }
        parts[i] = build_subtract(builder, products[0], products[1]);
    }
    return build_vector(builder, parts, 3);
}

static Inst *face_forward(Builder *builder, Inst *normal, Inst *incident, Inst *reference) {
    Inst *facing =
        build_comparison(builder, SpvOpFOrdLessThan, dot(builder, reference, incident), 0);
    return build_select(builder, facing, normal, build_negate(builder, normal));
}

static Inst *reflect_ray(Builder *builder, Inst *incident, Inst *normal) {
    Inst *cosine = dot(builder, normal, incident);
    Inst *twice = build_add(builder, cosine, cosine);
    return build_subtract(builder, incident, build_multiply(builder, normal, twice));
}

static Inst *refract_ray(Builder *builder, Inst *incident, Inst *normal, Inst *ratio) {
    Inst *cosine = dot(builder, normal, incident), *one = real_like(builder, cosine, 1);
    ratio = build_convert(builder, cosine->type, ratio);
    Inst *sine = build_subtract(builder, one, build_multiply(builder, cosine, cosine));
    Inst *square = build_multiply(builder, build_multiply(builder, ratio, ratio), sine);
    square = build_subtract(builder, one, square);
    Inst *root = BUILD_MATH(builder, Sqrt, square);
    Inst *bend = build_add(builder, build_multiply(builder, ratio, cosine), root);
    bend = build_multiply(builder, normal, bend);
    Inst *ray = build_subtract(builder, build_multiply(builder, incident, ratio), bend);
    return build_select(builder, build_comparison(builder, SpvOpFOrdLessThan, square, 0),
                        real_like(builder, ray, 0), ray);
}

// The math library has the forms of these two that survive squares beyond a float's range.
static Inst *length_or_direction(const Lowering *lowering, Builder *builder, const Inst *inst) {
    Inst *x = argument(inst, 0);
    bool length = called_function(inst) == GLSLstd450Length;
    if (x->type->op == SpvOpTypeFloat)
        return length ? BUILD_MATH(builder, FAbs, x)
                      : build_real(builder, SpvOpFDiv, x, BUILD_MATH(builder, FAbs, x));
    if (!may_approximate(lowering, inst))
        return NULL;
    Inst *square = dot(builder, x, x);
    return length ? BUILD_MATH(builder, Sqrt, square)
                  : build_multiply(builder, x, BUILD_MATH(builder, InverseSqrt, square));
}

static Inst *expand_geometry(const Lowering *lowering, Builder *builder, const Inst *inst) {
    Inst *a = argument(inst, 0);
    switch (called_function(inst)) {
    case GLSLstd450Determinant:
        return determinant(builder, a, 0, 0);
    case GLSLstd450MatrixInverse:
        return inverse(builder, a);
    case GLSLstd450Length:
    case GLSLstd450Normalize:
        return length_or_direction(lowering, builder, inst);
    case GLSLstd450Distance:
        return build_glsl(builder, GLSLstd450Length, inst->type,
                          (Inst *[]){build_subtract(builder, a, argument(inst, 1))}, 1);
    case GLSLstd450Cross:
        return cross(builder, a, argument(inst, 1));
    case GLSLstd450FaceForward:
        return face_forward(builder, a, argument(inst, 1), argument(inst, 2));
    case GLSLstd450Reflect:
        return reflect_ray(builder, a, argument(inst, 1));
    case GLSLstd450Refract:
        return refract_ray(builder, a, argument(inst, 1), argument(inst, 2));
    default:
        return NULL;
    }
}

Inst *expand_algebra(const Lowering *lowering, Builder *builder, Inst *inst) {
    switch (inst->op) {
    case SpvOpVectorTimesScalar:
        return build_multiply(builder, operand(inst, 0), operand(inst, 1));
    case SpvOpDot:
        return dot(builder, operand(inst, 0), operand(inst, 1));
    case SpvOpMatrixTimesVector:
        return matrix_times_vector(builder, operand(inst, 0), operand(inst, 1));
    case SpvOpMatrixTimesScalar:
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesMatrix:
    case SpvOpOuterProduct:
        return product_by_parts(builder, inst);
    case SpvOpTranspose:
        return transpose(builder, inst);
    case SpvOpExtInst:
        return expand_geometry(lowering, builder, inst);
    default:
        return NULL;
    }
}
