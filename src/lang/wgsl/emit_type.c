// Types and constants.
#include "lang/wgsl/emit.h"

#include <inttypes.h>

static Inst *emit_scalar(Module *module, ScalarKind scalar) {
    if (scalar == SCALAR_BOOL)
        return type_bool(module);
    if (scalar == SCALAR_F16)
        module_add_capability(module, SpvCapabilityFloat16);
    return is_float(scalar) ? type_float(module, scalar_bits(scalar))
                            : type_int(module, scalar_bits(scalar), !is_unsigned(scalar));
}

static Inst *emit_struct(Emitter *e, const char *name, const Member *members, uint32_t count,
                         Layout layout) {
    Inst **types = NEW_ARRAY(e->c->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        types[i] = wgsl_emit_type(e, members[i].type, layout ? LAYOUT_EXPLICIT : LAYOUT_NONE);
    Inst *type = type_struct(e->module, types, count);
    type->name = name;
    type->member_names = NEW_ARRAY(e->c->arena, const char *, count);
    if (layout == LAYOUT_BLOCK)
        decorate(e->module, type, SpvDecorationBlock, 0);
    for (uint32_t i = 0; i < count; i++) {
        type->member_names[i] = members[i].name;
        if (!layout)
            continue;
        decorate_member(e->module, type, i, SpvDecorationOffset, members[i].offset);
        const Type *inner = members[i].type;
        while (inner->kind == TYPE_ARRAY)
            inner = inner->element;
        if (inner->kind == TYPE_MATRIX) {
            decorate_member(e->module, type, i, SpvDecorationColMajor, 0);
            decorate_member(e->module, type, i, SpvDecorationMatrixStride, inner->align);
        }
    }
    return type;
}

static Inst *emit_image(Emitter *e, const Type *type) {
    uint32_t flags = type->shape->flags;
    if (type->shape->dim == SpvDimCube && flags & TEXTURE_ARRAYED)
        module_add_capability(e->module, SpvCapabilitySampledCubeArray);
    return type_image(e->module, emit_scalar(e->module, type->scalar), type->shape->dim,
                      flags & TEXTURE_DEPTH, flags & TEXTURE_ARRAYED, flags & TEXTURE_MULTISAMPLED,
                      type->format, type->format ? type->format->format : SpvImageFormatUnknown);
}

static uint32_t evaluate_size(Emitter *e, const Expr *size, uint32_t unit) {
    const Constant *value = (e->pipeline ? wgsl_known : wgsl_try_evaluate)(e, size);
    int64_t count = value ? value->lanes[0].i : 0;
    if (e->pipeline && (count < 1 || count % unit))
        wgsl_fail(e->c, size->at, "with these overrides, this size is %" PRId64 "; it must be %s",
                  count, count < 1 ? "at least 1" : "a whole number of scalars");
    return MAX(count / unit, 1);
}

static Inst *emit_buffer(Emitter *e, const Type *type, Layout layout) {
    uint32_t units =
        type->length ? evaluate_size(e, type->length, type->align) : type->count / type->align;
    return type_array(e->module, type_int(e->module, type->align * 8, false),
                      units ? constant_u32(e->module, units) : NULL, layout ? type->align : 0);
}

static Inst *emit_new_type(Emitter *e, Type *type, Layout layout) {
    Inst *element = wgsl_emit_type(e, type->element, layout);
    switch (type->kind) {
    case TYPE_SCALAR:
        return type->unpacked ? type_int(e->module, type->size * 8, type->scalar == SCALAR_I32)
                              : emit_scalar(e->module, type->scalar);
    case TYPE_VECTOR:
        return type_vector(e->module, element, type->rows);
    case TYPE_MATRIX:
        return type_matrix(e->module, element, type->columns);
    case TYPE_ARRAY: {
        Inst *length = type->length  ? wgsl_emit_size(e, type->length)
                       : type->count ? constant_u32(e->module, type->count)
                                     : NULL;
        return type_array(e->module, element, length, layout ? element_stride(type) : 0);
    }
    case TYPE_BUFFER:
        return emit_buffer(e, type, layout);
    case TYPE_STRUCT:
        return emit_struct(e, type->name, type->members, type->count, layout);
    case TYPE_SUBGROUP_MATRIX:
        return wgsl_emit_matrix_type(e, type);
    case TYPE_ATOMIC:
        return element;
    case TYPE_TEXTURE:
        return emit_image(e, type);
    default:
        return type_sampler(e->module);
    }
}

Inst *wgsl_emit_type(Emitter *e, Type *type, Layout layout) {
    if (!type)
        return type_void(e->module);
    if (!type->emitted[layout])
        type->emitted[layout] = emit_new_type(e, type, layout);
    return type->emitted[layout];
}

Inst *wgsl_emit_block_type(Emitter *e, const Decl *variable) {
    if (variable->type->kind == TYPE_STRUCT)
        return wgsl_emit_type(e, variable->type, LAYOUT_BLOCK);
    return emit_struct(e, NULL, &(Member){variable->name->text, variable->type}, 1, LAYOUT_BLOCK);
}

Inst *wgsl_emit_constant(Emitter *e, Constant *value) {
    if (value->emitted)
        return value->emitted;
    const Type *type = value->type;
    Inst *emitted = wgsl_emit_type(e, value->type, LAYOUT_NONE);
    bool repeated = type->kind <= TYPE_VECTOR;
    for (uint32_t i = 1; i < type->rows; i++)
        repeated &= value->lanes[i].u == value->lanes[0].u;
    if (repeated)
        return value->emitted =
                   constant_bits(e->module, emitted, wgsl_to_bits(type->scalar, value->lanes[0]));
    if (!has_lanes(type) && !value->parts)
        return value->emitted = constant_null(e->module, emitted);
    Inst **parts = NEW_ARRAY(e->c->arena, Inst *, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        parts[i] = wgsl_emit_constant(e, wgsl_part(e->c, value, i));
    return value->emitted = constant_composite(e->module, emitted, parts, type->count);
}

Constant *wgsl_known(Emitter *e, const Expr *expr) {
    return expr->phase == PHASE_OVERRIDE && e->pipeline ? wgsl_evaluate(e->c, expr) : expr->value;
}

typedef struct Attempt {
    Compiler *c;
    const Expr *expr;
    Constant *value;
} Attempt;

static void attempt_evaluation(Arena *arena, void *state) {
    (void)arena;
    Attempt *attempt = state;
    attempt->value = wgsl_evaluate(attempt->c, attempt->expr);
}

Constant *wgsl_try_evaluate(Emitter *e, const Expr *expr) {
    Attempt attempt = {e->c, expr};
    e->c->tentative = true;
    shoal_status status = arena_try(e->c->arena, attempt_evaluation, &attempt);
    e->c->tentative = false;
    if (status != SHOAL_ERROR_COMPILE)
        arena_check(e->c->arena, status);
    return attempt.value;
}

Inst *wgsl_emit_size(Emitter *e, const Expr *size) {
    bool named = !e->pipeline && size->phase == PHASE_OVERRIDE && size->kind == EXPR_NAME;
    if (named && (!size->decl->value || size->decl->value->lanes[0].i > 0))
        return size->decl->emitted;
    return constant_u32(e->module, evaluate_size(e, size, 1));
}
