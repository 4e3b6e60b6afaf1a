// Subgroup matrices: their types, and calls of the functions on them.
#include "lang/wgsl/check.h"

#include <string.h>

static ScalarKind check_component(Compiler *c, Expr *name, bool *of_bytes) {
    const char *word = name->kind == EXPR_NAME && !name->decl ? name->name->text : "";
    *of_bytes = strcmp(word, "i8") == 0 || strcmp(word, "u8") == 0;
    if (*of_bytes)
        return *word == 'i' ? SCALAR_I32 : SCALAR_U32;
    const Type *type = wgsl_check_type(c, name);
    if (type->kind != TYPE_SCALAR || type->scalar == SCALAR_BOOL)
        wgsl_fail(c, name->at, "a subgroup matrix holds f16, f32, i8, u8, i32 or u32, not %s",
                  wgsl_type_name(c, type));
    return type->scalar;
}

Type *wgsl_check_subgroup_matrix(Compiler *c, Expr *name, MatrixUse use) {
    if (!c->matrices_enabled)
        wgsl_fail(c, name->at,
                  "to use subgroup matrices, start the file with 'enable "
                  "chromium_experimental_subgroup_matrix;'");
    if (name->count != 3)
        wgsl_fail(c, name->at, "this type is written like %s<f16, COLUMNS, ROWS>",
                  name->name->text);
    SubgroupMatrix matrix = {use};
    ScalarKind scalar = check_component(c, name->operands[0], &matrix.of_bytes);
    matrix.columns = wgsl_check_count(c, &name->operands[1], PHASE_CONSTANT, 1, "a size");
    matrix.rows = wgsl_check_count(c, &name->operands[2], PHASE_CONSTANT, 1, "a size");
    if (MAX(matrix.rows, matrix.columns) > MAX_MATRIX_SIDE)
        wgsl_fail_limit(c, name->at, "rows or columns in a subgroup matrix", MAX_MATRIX_SIDE);
    return wgsl_subgroup_matrix(c, scalar, matrix);
}

static Type *matrix_operand(Compiler *c, const Expr *call, uint32_t index) {
    Type *type = call->operands[index]->type;
    if (type->kind != TYPE_SUBGROUP_MATRIX)
        wgsl_fail(c, call->operands[index]->at, "this must be a subgroup matrix, not %s",
                  wgsl_type_name(c, type));
    return type;
}

static void check_distance(Compiler *c, Expr *distance) {
    ScalarKind scalar = distance->type->scalar == SCALAR_I32 ? SCALAR_I32 : SCALAR_U32;
    wgsl_convert(c, distance, wgsl_scalar(c, scalar), "this argument");
}

// The last two arguments are the same for a load and a store.
static void check_transfer(Compiler *c, Expr *call, Access access) {
    const Expr *pointer = call->operands[0];
    const Type *type = pointer->type, *array = type->kind == TYPE_POINTER ? type->element : type;
    if (type->kind != TYPE_POINTER || array->kind != TYPE_ARRAY ||
        array->element->kind > TYPE_VECTOR || array->element->rows == 3 ||
        array->scalar == SCALAR_BOOL ||
        (type->space != SPACE_STORAGE && type->space != SPACE_WORKGROUP))
        wgsl_fail(
            c, pointer->at,
            "this must point to an array of numbers in storage or workgroup memory, and not be %s",
            wgsl_type_name(c, type));
    if (access & ~type->access)
        wgsl_fail(c, pointer->at, "this array is read-only; declare it 'read_write'");
    wgsl_note_access(c, pointer->root, access);
    Expr *by_columns = call->operands[call->count - 2];
    check_distance(c, call->operands[1]);
    check_distance(c, call->operands[call->count - 1]);
    wgsl_convert(c, by_columns, wgsl_scalar(c, SCALAR_BOOL), "this argument");
    wgsl_require_phase(c, by_columns, PHASE_OVERRIDE, "the choice of columns or rows");
}

// Its template argument is the result's type, or only that of the result's components.
static Type *product_type(Compiler *c, const Expr *call, const Type *left, const Type *right) {
    if (call->count == 3)
        return matrix_operand(c, call, 2);
    Type *given = wgsl_check_type(c, call->callee->operands[0]);
    SubgroupMatrix matrix = {MATRIX_RESULT, right->matrix.columns, left->matrix.rows};
    return given->kind == TYPE_SCALAR ? wgsl_subgroup_matrix(c, given->scalar, matrix) : given;
}

static Type *check_product(Compiler *c, const Expr *call) {
    const Type *left = matrix_operand(c, call, 0), *right = matrix_operand(c, call, 1);
    Type *result = product_type(c, call, left, right);
    SubgroupMatrix a = left->matrix, b = right->matrix, sum = result->matrix;
    if (result->kind != TYPE_SUBGROUP_MATRIX || a.use != MATRIX_LEFT || b.use != MATRIX_RIGHT ||
        sum.use != MATRIX_RESULT || a.columns != b.rows || a.rows != sum.rows ||
        b.columns != sum.columns || left->element != right->element || a.of_bytes != b.of_bytes ||
        result->element->scalar == SCALAR_BOOL ||
        is_float(left->element->scalar) != is_float(result->element->scalar))
        wgsl_fail(
            c, call->at,
            "%s times %s cannot give %s; a product takes a left<T, K, M> and a right<T, N, K>, "
            "and gives a result<R, N, M>",
            wgsl_type_name(c, left), wgsl_type_name(c, right), wgsl_type_name(c, result));
    return result;
}

void wgsl_check_matrix_call(Compiler *c, Expr *call) {
    const Builtin *builtin = call->builtin;
    SpvOp op = builtin->codes[0];
    bool takes_type =
        op == OP_COOPERATIVE_LOAD || (op == OP_COOPERATIVE_MULADD && call->count == 2);
    if (call->count != builtin->detail || (takes_type && call->callee->count != 1))
        wgsl_fail(c, call->at, "this is written like %s%s", builtin->name, builtin->forms);
    if (op == OP_COOPERATIVE_LOAD) {
        call->type = wgsl_check_type(c, call->callee->operands[0]);
        if (call->type->kind != TYPE_SUBGROUP_MATRIX)
            wgsl_fail(c, call->at, "this loads a subgroup matrix, not %s",
                      wgsl_type_name(c, call->type));
        check_transfer(c, call, ACCESS_READ);
    } else if (op == OP_COOPERATIVE_STORE) {
        matrix_operand(c, call, 2);
        check_transfer(c, call, ACCESS_WRITE);
    } else if (op == OP_COOPERATIVE_MULADD) {
        call->type = check_product(c, call);
    } else {
        call->type = matrix_operand(c, call, 0);
        wgsl_convert(c, call->operands[1], call->type->element, "this argument");
    }
}

void wgsl_check_matrix_constructor(Compiler *c, Expr *call) {
    if (call->count > 1)
        wgsl_fail(c, call->at, "a subgroup matrix is made from one number, or from another matrix");
    const Type *given = call->operands[0]->type;
    SubgroupMatrix from = given->matrix, to = call->type->matrix;
    if (given->kind != TYPE_SUBGROUP_MATRIX)
        wgsl_convert(c, call->operands[0], call->type->element, "this argument");
    else if (from.use != to.use || from.rows != to.rows || from.columns != to.columns)
        wgsl_fail(c, call->at, "%s cannot be made from %s, which has another shape",
                  wgsl_type_name(c, call->type), wgsl_type_name(c, given));
    call->phase = PHASE_RUNTIME;
}
