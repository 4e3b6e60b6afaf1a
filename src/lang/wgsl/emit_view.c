// Buffers, which are arrays of small integers, and views of them as other types.
#include "lang/wgsl/emit.h"

static Inst *number(Emitter *e, uint32_t value) {
    return constant_u32(e->module, value);
}

static Inst *compute(Emitter *e, SpvOp op, Inst *a, Inst *b) {
    return BUILD(&e->builder, op, a->type, a, b);
}

// The view stays valid only if `a op b`.
static void demand(Emitter *e, WgslPlace *place, Inst *a, SpvOp op, Inst *b) {
    place->view[VIEW_VALID] = compute(e, SpvOpLogicalAnd, place->view[VIEW_VALID],
                                      BUILD(&e->builder, op, type_bool(e->module), a, b));
}

static WgslPlace advance(Emitter *e, WgslPlace place, Type *type, Inst *bytes) {
    place.viewed = type;
    place.view[VIEW_OFFSET] = compute(e, SpvOpIAdd, place.view[VIEW_OFFSET], bytes);
    if (type->holds & HOLDS_RUNTIME_ARRAY)
        place.view[VIEW_SIZE] = compute(e, SpvOpISub, place.view[VIEW_SIZE], bytes);
    return place;
}

WgslPlace wgsl_view_buffer(Emitter *e, const Decl *variable) {
    WgslPlace place = *variable->place;
    Inst *array = wgsl_emit_type(e, variable->type, LAYOUT_NONE);
    Inst *units = array->count > 1 ? operand(array, 1) : wgsl_emit_array_length(e, place);
    place.viewed = variable->type;
    place.view[VIEW_OFFSET] = number(e, 0);
    place.view[VIEW_SIZE] = compute(e, SpvOpIMul, units, number(e, variable->type->align));
    place.view[VIEW_VALID] = constant_bits(e->module, type_bool(e->module), true);
    return place;
}

static Inst *emit_bytes(Emitter *e, const Expr *argument, Constant **known) {
    *known = wgsl_known(e, argument);
    return wgsl_emit_conversion(e, wgsl_emit_value(e, argument), argument->type->scalar,
                                SCALAR_U32);
}

WgslPlace wgsl_view(Emitter *e, const Expr *call) {
    WgslPlace place = wgsl_emit_place(e, call->operands[0]);
    Type *type = call->type->element;
    Constant *known[3] = {0};
    Inst *start = emit_bytes(e, call->operands[1], &known[1]);
    Inst *length = call->count > 2 ? emit_bytes(e, call->operands[2], &known[2]) : NULL;
    wgsl_check_known_operands(e->c, call, known);
    wgsl_emit_at(e, call->at);
    Inst *offset = compute(e, SpvOpBitwiseAnd, start, number(e, ~(type->align - 1)));
    demand(e, &place, offset, SpvOpULessThanEqual, place.view[VIEW_SIZE]);
    Inst *size = compute(e, SpvOpISub, place.view[VIEW_SIZE], offset);
    if (length) {
        demand(e, &place, length, SpvOpULessThanEqual, size);
        size = length;
    }
    demand(e, &place, number(e, least_size(type)), SpvOpULessThanEqual, size);
    place.viewed = type;
    place.view[VIEW_OFFSET] = offset;
    place.view[VIEW_SIZE] = size;
    return place;
}

Inst *wgsl_view_length(Emitter *e, WgslPlace place) {
    if (place.viewed->count)
        return number(e, place.viewed->count);
    Inst *length =
        compute(e, SpvOpUDiv, place.view[VIEW_SIZE], number(e, element_stride(place.viewed)));
    return BUILD(&e->builder, SpvOpSelect, length->type, place.view[VIEW_VALID], length,
                 number(e, 0));
}

WgslPlace wgsl_view_part(Emitter *e, WgslPlace place, uint32_t index) {
    const Type *type = place.viewed;
    uint32_t offset =
        type->kind == TYPE_STRUCT ? type->members[index].offset : index * element_stride(type);
    return advance(e, place, part_type(type, index), number(e, offset));
}

WgslPlace wgsl_view_element(Emitter *e, WgslPlace place, Inst *index, ScalarKind kind) {
    Inst *length = wgsl_emit_conversion(e, wgsl_view_length(e, place), SCALAR_U32, kind);
    demand(e, &place, index, SpvOpULessThan, length);
    Inst *bytes = compute(e, SpvOpIMul, wgsl_emit_conversion(e, index, kind, SCALAR_U32),
                          number(e, element_stride(place.viewed)));
    return advance(e, place, place.viewed->element, bytes);
}

// Points to the units that a scalar fills, and returns the type of all of them together. In a view
// that is not valid they lie outside the buffer, where accesses have no effect.
static Inst *point_to_units(Emitter *e, WgslPlace place, Inst **pointers) {
    Inst *array = type_child(place.base->type, 0);
    Inst *unit = type_child(place.count ? type_child(array, 0) : array, 0);
    uint32_t size = type_bits(unit) / 8, count = place.viewed->size / size;
    Inst *first = compute(e, SpvOpUDiv, place.view[VIEW_OFFSET], number(e, size));
    first = BUILD(&e->builder, SpvOpSelect, first->type, place.view[VIEW_VALID], first,
                  number(e, UINT32_MAX - count));
    for (uint32_t i = 0; i < count; i++) {
        Inst *path[] = {number(e, 0), compute(e, SpvOpIAdd, first, number(e, i))};
        pointers[i] =
            build_access(&e->builder, place.base, path + 1 - place.count, place.count + 1);
    }
    return type_vector(e->module, unit, count);
}

static Inst *reinterpret(Emitter *e, Inst *value, Inst *type) {
    return value->type == type ? value : BUILD(&e->builder, SpvOpBitcast, type, value);
}

Inst *wgsl_view_load(Emitter *e, WgslPlace place) {
    Inst *type = wgsl_emit_type(e, place.viewed, LAYOUT_NONE);
    uint32_t count = place.viewed->count;
    Inst **parts = NEW_ARRAY(e->c->arena, Inst *, MAX(count, 4));
    wgsl_check_size(e);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = wgsl_view_load(e, wgsl_view_part(e, place, i));
    if (count)
        return build(&e->builder, SpvOpCompositeConstruct, type, parts, count);
    Inst *units = point_to_units(e, place, parts);
    count = type_components(units);
    for (uint32_t i = 0; i < count; i++)
        parts[i] = build_load(&e->builder, parts[i]);
    return reinterpret(
        e, count > 1 ? build(&e->builder, SpvOpCompositeConstruct, units, parts, count) : parts[0],
        type);
}

void wgsl_view_store(Emitter *e, WgslPlace place, Inst *value) {
    wgsl_check_size(e);
    for (uint32_t i = 0; i < place.viewed->count; i++) {
        Inst *part = build_extract(&e->builder, value, i);
        wgsl_view_store(e, wgsl_view_part(e, place, i), part);
    }
    if (place.viewed->count)
        return;
    Inst *pointers[4] = {0}, *units = reinterpret(e, value, point_to_units(e, place, pointers));
    uint32_t count = type_components(units->type);
    for (uint32_t i = 0; i < count; i++)
        build_store(&e->builder, pointers[i],
                    count > 1 ? build_extract(&e->builder, units, i) : units);
}
