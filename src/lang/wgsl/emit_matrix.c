// Subgroup matrices, as SPIR-V's cooperative matrices.
#include "lang/wgsl/emit.h"

Inst *wgsl_emit_matrix_type(Emitter *e, const Type *type) {
    SubgroupMatrix matrix = type->matrix;
    Inst *component = matrix.of_bytes ? type_int(e->module, 8, !is_unsigned(type->element->scalar))
                                      : wgsl_emit_type(e, type->element, LAYOUT_NONE);
    return type_cooperative(e->module,
                            (Cooperative){component, matrix.rows, matrix.columns, matrix.use});
}

// A number for a matrix of bytes is clamped to their range.
static Inst *emit_filled(Emitter *e, Type *type, const Expr *number) {
    Builder *b = &e->builder;
    Inst *matrix = wgsl_emit_type(e, type, LAYOUT_NONE), *value = wgsl_emit_value(e, number);
    if (type->matrix.of_bytes) {
        bool is_signed = !is_unsigned(type->element->scalar);
        value = build_glsl(b, is_signed ? GLSLstd450SClamp : GLSLstd450UClamp, value->type,
                           INSTS(value, constant_bits(e->module, value->type, is_signed ? -128 : 0),
                                 constant_bits(e->module, value->type, is_signed ? 127 : 255)));
        value = BUILD(b, is_signed ? SpvOpSConvert : SpvOpUConvert, type_child(matrix, 0), value);
    }
    return BUILD(b, SpvOpCompositeConstruct, matrix, value);
}

Inst *wgsl_emit_matrix_constructor(Emitter *e, const Expr *call) {
    const Expr *given = call->operands[0];
    if (given->type->kind != TYPE_SUBGROUP_MATRIX)
        return emit_filled(e, call->type, given);
    Inst *value = wgsl_emit_value(e, given), *type = wgsl_emit_type(e, call->type, LAYOUT_NONE);
    if (value->type == type)
        return value;
    ScalarKind from = given->type->element->scalar, to = call->type->element->scalar;
    if (!is_float(from) && !is_float(to) && is_unsigned(from) != is_unsigned(to))
        wgsl_fail(e->c, call->at, "a subgroup matrix cannot change between signed and unsigned");
    SpvOp op = is_unsigned(from) ? SpvOpUConvert : SpvOpSConvert;
    if (is_float(from))
        op = is_float(to) ? SpvOpFConvert : is_unsigned(to) ? SpvOpConvertFToU : SpvOpConvertFToS;
    else if (is_float(to))
        op = is_unsigned(from) ? SpvOpConvertUToF : SpvOpConvertSToF;
    return BUILD(&e->builder, op, type, value);
}

// An offset or stride counts the array's elements, but bytes where a matrix has those.
static Inst *emit_distance(Emitter *e, const Expr *call, const Type *matrix, uint32_t index) {
    const Expr *given = call->operands[index];
    Inst *value =
        wgsl_emit_conversion(e, wgsl_emit_value(e, given), given->type->scalar, SCALAR_U32);
    if (!matrix->matrix.of_bytes)
        return value;
    uint32_t size = call->operands[0]->type->element->element->size;
    return BUILD(&e->builder, SpvOpUDiv, value->type, value, constant_u32(e->module, size));
}

static Inst *emit_transfer(Emitter *e, const Expr *call) {
    bool stores = !call->type;
    Type *matrix = stores ? call->operands[2]->type : call->type;
    WgslPlace array = wgsl_emit_place(e, call->operands[0]);
    if (array.viewed)
        wgsl_fail(e->c, call->at,
                  "a subgroup matrix cannot go to or from a view of a buffer; declare an array");
    Inst *offset = emit_distance(e, call, matrix, 1);
    Inst *value = stores ? wgsl_emit_value(e, call->operands[2]) : NULL;
    Inst *stride = emit_distance(e, call, matrix, call->count - 1);
    // Without a pipeline an override may have no value, and the code is then only for reflection.
    const Constant *by_columns =
        (e->pipeline ? wgsl_known : wgsl_try_evaluate)(e, call->operands[call->count - 2]);
    Inst *layout = constant_u32(e->module, by_columns && by_columns->lanes[0].u);
    wgsl_emit_at(e, call->at);
    Inst *pointer = build_access(&e->builder, wgsl_emit_pointer(e, array), INSTS(offset));
    if (!stores)
        return BUILD(&e->builder, OP_COOPERATIVE_LOAD, wgsl_emit_type(e, matrix, LAYOUT_NONE),
                     pointer, layout, stride);
    BUILD(&e->builder, OP_COOPERATIVE_STORE, NULL, pointer, value, layout, stride);
    return NULL;
}

static bool is_signed_matrix(const Type *type) {
    return is_integer(type->element->scalar) && !is_unsigned(type->element->scalar);
}

static Inst *emit_product(Emitter *e, const Expr *call) {
    Inst *type = wgsl_emit_type(e, call->type, LAYOUT_NONE);
    Inst *left = wgsl_emit_value(e, call->operands[0]);
    Inst *right = wgsl_emit_value(e, call->operands[1]);
    Inst *sums =
        call->count == 3 ? wgsl_emit_value(e, call->operands[2]) : constant_null(e->module, type);
    wgsl_emit_at(e, call->at);
    Inst *product = BUILD(&e->builder, OP_COOPERATIVE_MULADD, type, left, right, sums);
    uint32_t flags = is_signed_matrix(call->type) ? PRODUCT_SUMS_SIGNED : 0;
    if (is_signed_matrix(call->operands[0]->type))
        flags |= PRODUCT_LEFT_SIGNED | PRODUCT_RIGHT_SIGNED;
    inst_add_literal(e->module, product, flags);
    return product;
}

Inst *wgsl_emit_matrix_call(Emitter *e, const Expr *call) {
    SpvOp op = call->builtin->codes[0];
    if (op == OP_COOPERATIVE_LOAD || op == OP_COOPERATIVE_STORE)
        return emit_transfer(e, call);
    if (op == OP_COOPERATIVE_MULADD)
        return emit_product(e, call);
    Inst *matrix = wgsl_emit_value(e, call->operands[0]);
    Inst *numbers = emit_filled(e, call->type, call->operands[1]);
    return BUILD(&e->builder, builtin_code(call->builtin, call->type->element->scalar),
                 matrix->type, matrix, numbers);
}
