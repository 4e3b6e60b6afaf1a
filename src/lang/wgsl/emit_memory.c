// Places, loads and stores.
#include "lang/wgsl/emit.h"

// A longer array is copied between layouts by a loop.
enum { MAX_UNROLLED_COPY = 16 };

static WgslPlace descend(Emitter *e, WgslPlace place, Inst *index) {
    Inst **indices = NEW_ARRAY(e->c->arena, Inst *, place.count + 1);
    for (uint32_t i = 0; i < place.count; i++)
        indices[i] = place.indices[i];
    indices[place.count] = index;
    return (WgslPlace){place.base, indices, place.count + 1};
}

Inst *wgsl_emit_pointer(Emitter *e, WgslPlace place) {
    return place.count ? build_access(&e->builder, place.base, place.indices, place.count)
                       : place.base;
}

WgslPlace wgsl_emit_local(Emitter *e, Inst *value) {
    Inst *variable = build_variable(&e->builder, value->type);
    build_store(&e->builder, variable, value);
    return (WgslPlace){variable};
}

// An array's elements are copied by a loop, from one variable to another.
static Inst *copy_elements(Emitter *e, Inst *array, Inst *type) {
    Builder *b = &e->builder;
    Inst *from = wgsl_emit_local(e, array).base, *to = build_variable(b, type);
    Inst *start = b->block, *header = block_new(e->module), *body = block_new(e->module);
    Inst *continuing = block_new(e->module), *merge = block_new(e->module);
    build_branch(b, header);
    build_block(b, header);
    Inst *index = BUILD(b, SpvOpPhi, type_u32(e->module), constant_u32(e->module, 0), start);
    build_loop_header(b, body, continuing, merge);
    build_block(b, body);
    wgsl_emit_store(e, (WgslPlace){to, &index, 1}, build_load(b, build_access(b, from, &index, 1)));
    build_branch(b, continuing);
    build_block(b, continuing);
    Inst *next = BUILD(b, SpvOpIAdd, index->type, index, constant_u32(e->module, 1));
    inst_add_operand(e->module, index, next);
    inst_add_operand(e->module, index, continuing);
    Inst *more = BUILD(b, SpvOpULessThan, type_bool(e->module), next, operand(type, 1));
    BUILD(b, SpvOpBranchConditional, NULL, more, header, merge);
    build_block(b, merge);
    return build_load(b, to);
}

// Between a bool or 32-bit integer, and the 8 or 16 bits that a packed element has for it.
static Inst *change_width(Emitter *e, Inst *value, Inst *type) {
    Builder *b = &e->builder;
    Inst *word = type_u32(e->module), *zero = constant_u32(e->module, 0);
    if (type->op == SpvOpTypeBool)
        return BUILD(b, SpvOpINotEqual, type, BUILD(b, SpvOpUConvert, word, value), zero);
    if (value->type->op == SpvOpTypeBool)
        value = BUILD(b, SpvOpSelect, word, value, constant_u32(e->module, 1), zero);
    return BUILD(b, literal(type, 1) ? SpvOpSConvert : SpvOpUConvert, type, value);
}

// The same value in a type that differs only in its layout.
static Inst *change_layout(Emitter *e, Inst *value, Inst *type) {
    if (value->type == type)
        return value;
    if (value->op == SpvOpConstantNull)
        return constant_null(e->module, type);
    if (type->op == SpvOpTypeBool || type->op == SpvOpTypeInt)
        return change_width(e, value, type);
    Builder *b = &e->builder;
    uint32_t count = type_child_count(type);
    wgsl_check_size(e);
    if (type->op == SpvOpTypeArray && count > MAX_UNROLLED_COPY)
        return copy_elements(e, value, type);
    Inst **parts = NEW_ARRAY(e->c->arena, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = change_layout(e, build_extract(b, value, i), type_child(type, i));
    return build(b, SpvOpCompositeConstruct, type, parts, count);
}

Inst *wgsl_emit_load(Emitter *e, WgslPlace place, Type *type) {
    if (place.viewed)
        return wgsl_view_load(e, place);
    Inst *loaded = build_load(&e->builder, wgsl_emit_pointer(e, place));
    return change_layout(e, loaded, wgsl_emit_type(e, type, LAYOUT_NONE));
}

void wgsl_emit_store(Emitter *e, WgslPlace place, Inst *value) {
    if (place.viewed) {
        wgsl_view_store(e, place, value);
        return;
    }
    Inst *pointer = wgsl_emit_pointer(e, place);
    build_store(&e->builder, pointer, change_layout(e, value, type_child(pointer->type, 0)));
}

Inst *wgsl_emit_array_length(Emitter *e, WgslPlace place) {
    if (place.viewed)
        return wgsl_view_length(e, place);
    Inst *length = BUILD(&e->builder, SpvOpArrayLength, type_u32(e->module), place.base);
    inst_add_literal(e->module, length, type_child(place.base->type, 0)->count - 1);
    return length;
}

void wgsl_bind_place(Emitter *e, Decl *decl, WgslPlace place) {
    decl->place = arena_copy(e->c->arena, &place, sizeof place);
}

void wgsl_bind(Emitter *e, Decl *decl, Inst *value) {
    decl->emitted = value;
    if (!value->name && value->parent != e->module->globals)
        value->name = decl->name->text;
    if (!decl->indexed)
        return;
    wgsl_bind_place(e, decl, wgsl_emit_local(e, value));
    decl->place->base->name = decl->name->text;
}

static WgslPlace constant_place(Emitter *e, Constant *value, const Expr *expr) {
    if (!value->table) {
        Inst *initial = wgsl_emit_constant(e, value);
        value->table = global_variable(e->module, SpvStorageClassPrivate, initial->type, initial);
        value->table->name = expr->kind == EXPR_NAME ? expr->name->text : NULL;
    }
    return (WgslPlace){value->table};
}

static WgslPlace index_place(Emitter *e, const Expr *expr) {
    WgslPlace base = wgsl_emit_place(e, expr->operands[0]);
    Constant *known[] = {NULL, wgsl_known(e, expr->operands[1])};
    wgsl_check_known_operands(e->c, expr, known);
    Inst *index = wgsl_emit_value(e, expr->operands[1]);
    return base.viewed ? wgsl_view_element(e, base, index, expr->operands[1]->type->scalar)
                       : descend(e, base, index);
}

WgslPlace wgsl_emit_member(Emitter *e, WgslPlace base, uint32_t member) {
    return base.viewed ? wgsl_view_part(e, base, member)
                       : descend(e, base, constant_u32(e->module, member));
}

WgslPlace wgsl_emit_place(Emitter *e, const Expr *expr) {
    Constant *known = wgsl_known(e, expr);
    if (known)
        return constant_place(e, known, expr);
    switch (expr->kind) {
    case EXPR_NAME:
        return expr->type->kind == TYPE_BUFFER ? wgsl_view_buffer(e, expr->decl)
                                               : *expr->decl->place;
    case EXPR_TARGET:
        return e->target;
    case EXPR_ADDRESS:
    case EXPR_DEREFERENCE:
        return wgsl_emit_place(e, expr->operands[0]);
    case EXPR_INDEX:
        return index_place(e, expr);
    case EXPR_MEMBER:
        return wgsl_emit_member(e, wgsl_emit_place(e, expr->operands[0]), expr->member);
    default:
        return expr->type->kind == TYPE_POINTER ? wgsl_view(e, expr)
                                                : wgsl_emit_local(e, wgsl_emit_value(e, expr));
    }
}
