#include "lang/wgsl/emit.h"

// A longer right side of && or || gets a branch, even if evaluating it is harmless.
enum { MAX_EAGER_DEPTH = 6 };

Inst *wgsl_emit_splat(Emitter *e, Inst *value, uint32_t rows) {
    if (rows == 1 || value->type->op == SpvOpTypeVector)
        return value;
    Inst *type = type_vector(e->module, value->type, rows);
    uint64_t bits;
    if (constant_value(value, &bits))
        return constant_bits(e->module, type, bits);
    return build(&e->builder, SpvOpCompositeConstruct, type, (Inst *[]){value, value, value, value},
                 rows);
}

static Inst *integer_conversion(Emitter *e, Inst *value, ScalarKind from, ScalarKind to,
                                Inst *type) {
    if (scalar_bits(from) != scalar_bits(to)) {
        bool is_signed = !is_unsigned(from);
        Inst *resized = type_vector(e->module, type_int(e->module, scalar_bits(to), is_signed),
                                    type_components(type));
        value = BUILD(&e->builder, is_signed ? SpvOpSConvert : SpvOpUConvert, resized, value);
    }
    return value->type == type ? value : BUILD(&e->builder, SpvOpBitcast, type, value);
}

Inst *wgsl_emit_conversion(Emitter *e, Inst *value, ScalarKind from, ScalarKind to) {
    if (from == to)
        return value;
    Builder *b = &e->builder;
    Inst *type =
        wgsl_emit_type(e, wgsl_vector(e->c, to, type_components(value->type)), LAYOUT_NONE);
    if (to == SCALAR_BOOL)
        return BUILD(b, is_float(from) ? SpvOpFUnordNotEqual : SpvOpINotEqual, type, value,
                     constant_null(e->module, value->type));
    if (from == SCALAR_BOOL) {
        Inst *one =
            is_float(to) ? constant_float(e->module, type, 1) : constant_bits(e->module, type, 1);
        return BUILD(b, SpvOpSelect, type, value, one, constant_null(e->module, type));
    }
    if (is_float(to))
        return BUILD(b,
                     is_float(from)      ? SpvOpFConvert
                     : is_unsigned(from) ? SpvOpConvertUToF
                                         : SpvOpConvertSToF,
                     type, value);
    if (!is_float(from))
        return integer_conversion(e, value, from, to, type);
    double low, high;
    wgsl_conversion_range(from, to, &low, &high);
    Inst *least = constant_float(e->module, value->type, low);
    Inst *operands[] = {value, least, constant_float(e->module, value->type, high)};
    Inst *clamped = build_glsl(b, GLSLstd450FClamp, value->type, operands, 3);
    if (is_unsigned(to))
        return BUILD(b, SpvOpConvertFToU, type, clamped);
    // A NaN clamps to the least value, but should give 0.
    Inst *whole = BUILD(b, SpvOpConvertFToS, type, clamped);
    Inst *bools = type_vector(e->module, type_bool(e->module), type_components(type));
    return BUILD(b, SpvOpSelect, type, BUILD(b, SpvOpIsNan, bools, value),
                 constant_null(e->module, type), whole);
}

static Inst *emit_convert(Emitter *e, const Expr *expr, Inst *value, Inst *type) {
    ScalarKind from = expr->operands[0]->type->scalar, to = expr->type->scalar;
    if (expr->type->kind != TYPE_MATRIX || from == to)
        return wgsl_emit_conversion(e, value, from, to);
    Inst *columns[4];
    for (uint32_t i = 0; i < expr->type->columns; i++)
        columns[i] = wgsl_emit_conversion(e, build_extract(&e->builder, value, i), from, to);
    return build(&e->builder, SpvOpCompositeConstruct, type, columns, expr->type->columns);
}

static Inst *emit_construct(Emitter *e, const Expr *expr) {
    Type *type = expr->type;
    uint32_t count = expr->count;
    Inst **parts = NEW_ARRAY(e->c->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = wgsl_emit_value(e, expr->operands[i]);
    wgsl_emit_at(e, expr->at);
    if (type->kind == TYPE_VECTOR && count == 1)
        return wgsl_emit_splat(e, parts[0], type->rows);
    if (type->kind == TYPE_MATRIX && count > type->columns) {
        count = type->columns;
        for (uint32_t i = 0; i < count; i++)
            parts[i] = build(&e->builder, SpvOpCompositeConstruct,
                             wgsl_emit_type(e, type->element, LAYOUT_NONE), parts + i * type->rows,
                             type->rows);
    }
    return build(&e->builder, SpvOpCompositeConstruct, wgsl_emit_type(e, type, LAYOUT_NONE), parts,
                 count);
}

static Inst *emit_logical(Emitter *e, const Expr *expr) {
    Builder *b = &e->builder;
    const Expr *second = expr->operands[1];
    Constant *known = wgsl_known(e, expr->operands[0]);
    if (known)
        return short_circuits(expr, known) ? wgsl_emit_constant(e, known)
                                           : wgsl_emit_value(e, second);
    bool either = expr->kind == EXPR_OR;
    Inst *left = wgsl_emit_value(e, expr->operands[0]);
    if (!second->effects && second->depth <= MAX_EAGER_DEPTH) {
        Inst *right = wgsl_emit_value(e, second);
        return BUILD(b, either ? SpvOpLogicalOr : SpvOpLogicalAnd, left->type, left, right);
    }
    Inst *start = b->block, *rest = block_new(e->module), *merge = block_new(e->module);
    build_selection(b, left, either ? merge : rest, either ? rest : merge, merge);
    build_block(b, rest);
    Inst *right = wgsl_emit_value(e, second), *end = b->block;
    build_branch(b, merge);
    build_block(b, merge);
    return BUILD(b, SpvOpPhi, left->type, constant_bits(e->module, left->type, either), start,
                 right, end);
}

// Whether a part of a value is reached through an array or matrix that is indexed at run time.
static bool needs_memory(const Expr *expr) {
    for (; expr->kind == EXPR_INDEX || expr->kind == EXPR_MEMBER; expr = expr->operands[0])
        if (expr->kind == EXPR_INDEX && !expr->operands[1]->value &&
            expr->operands[0]->type->kind != TYPE_VECTOR)
            return true;
    return false;
}

static Inst *emit_part(Emitter *e, const Expr *expr) {
    if (needs_memory(expr)) {
        WgslPlace place = wgsl_emit_place(e, expr);
        wgsl_emit_at(e, expr->at);
        return wgsl_emit_load(e, place, expr->type);
    }
    Inst *whole = wgsl_emit_value(e, expr->operands[0]);
    if (expr->kind == EXPR_MEMBER)
        return build_extract(&e->builder, whole, expr->member);
    Constant *known[] = {NULL, wgsl_known(e, expr->operands[1])};
    wgsl_check_known_operands(e->c, expr, known);
    if (known[1])
        return build_extract(&e->builder, whole, known[1]->lanes[0].u);
    Inst *index = wgsl_emit_value(e, expr->operands[1]);
    wgsl_emit_at(e, expr->at);
    return BUILD(&e->builder, SpvOpVectorExtractDynamic, type_child(whole->type, 0), whole, index);
}

static Inst *emit_unary(Emitter *e, const Expr *expr) {
    Inst *value = wgsl_emit_value(e, expr->operands[0]);
    Inst *type = wgsl_emit_type(e, expr->type, LAYOUT_NONE);
    wgsl_emit_at(e, expr->at);
    if (expr->kind == EXPR_CONVERT)
        return emit_convert(e, expr, value, type);
    if (expr->kind == EXPR_BITCAST)
        return value->type == type ? value : BUILD(&e->builder, SpvOpBitcast, type, value);
    Inst *shuffle = BUILD(&e->builder, SpvOpVectorShuffle, type, value, value);
    for (uint32_t i = 0; i < expr->type->rows; i++)
        inst_add_literal(e->module, shuffle, expr->swizzle[i]);
    return shuffle;
}

Inst *wgsl_emit_value(Emitter *e, const Expr *expr) {
    Constant *known = wgsl_known(e, expr);
    if (known)
        return wgsl_emit_constant(e, known);
    switch (expr->kind) {
    case EXPR_NAME:
        return expr->decl->emitted;
    case EXPR_LOAD: {
        WgslPlace place = wgsl_emit_place(e, expr->operands[0]);
        wgsl_emit_at(e, expr->at);
        return wgsl_emit_load(e, place, expr->type);
    }
    case EXPR_INDEX:
    case EXPR_MEMBER:
        return emit_part(e, expr);
    case EXPR_AND:
    case EXPR_OR:
        return emit_logical(e, expr);
    case EXPR_CONSTRUCT:
        return expr->type->kind == TYPE_SUBGROUP_MATRIX ? wgsl_emit_matrix_constructor(e, expr)
                                                        : emit_construct(e, expr);
    case EXPR_CALL:
        return wgsl_emit_call(e, expr);
    case EXPR_TEXTURE:
        return wgsl_emit_texture(e, expr);
    case EXPR_BUILTIN:
        return expr->builtin->op < OP_FIRST_RUNTIME ? wgsl_emit_builtin(e, expr)
                                                    : wgsl_emit_runtime_builtin(e, expr);
    default:
        return emit_unary(e, expr);
    }
}
