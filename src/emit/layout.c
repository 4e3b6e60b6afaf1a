// Where in a variable each scalar lies.
#include "emit/emitter.h"

#include "spirv/opcodes.h"
#include "spirv/type_layout.h"

Kind c_stored_kind(Kind kind) {
    return kind == KIND_BOOL ? KIND_U32 : kind == KIND_F16 ? KIND_U16 : kind;
}

NumberType c_stored_type(Kind kind, uint32_t lanes) {
    kind = c_stored_kind(kind);
    return (NumberType){kind_is_float(kind) ? 'f' : 'u', kind_bits(kind), lanes};
}

static void measure_struct(Emitter *out, Shape *shape, const Inst *type) {
    shape->offsets = NEW_ARRAY(out->code->arena, uint64_t, type->count);
    shape->alignment = 1;
    for (uint32_t i = 0; i < type->count; i++) {
        const Shape *member = c_shape(out, type_child(type, i));
        shape->offsets[i] = round_up(shape->size, member->alignment);
        shape->size = shape->offsets[i] + member->size;
        shape->scalars = MIN(shape->scalars + member->scalars, MAX_SCALARS + 1);
        shape->kinds |= member->kinds;
        shape->alignment = MAX(shape->alignment, member->alignment);
    }
    shape->size = round_up(shape->size, shape->alignment);
}

const Shape *c_shape(Emitter *out, Inst *type) {
    if (out->shapes[type->id])
        return out->shapes[type->id];
    Shape *shape = out->shapes[type->id] = NEW(out->code->arena, Shape);
    if (type->op == SpvOpTypeStruct) {
        measure_struct(out, shape, type);
    } else if (op_has(type->op, TRAIT_SCALAR_TYPE)) {
        Kind kind = c_stored_kind(kind_of(type));
        *shape = (Shape){1, 1U << kind, kind_bits(kind) / 8, kind_bits(kind) / 8};
    } else if (type_child_count(type) || type->op == SpvOpTypeRuntimeArray) {
        uint64_t count = type_child_count(type);
        *shape = *c_shape(out, type_child(type, 0));
        shape->scalars = MIN(shape->scalars * count, MAX_SCALARS + 1);
        shape->size = MIN(multiply_saturating(shape->size, count), (uint64_t)1 << 40);
        if (type->op == SpvOpTypeVector && count != 3)
            shape->alignment = MIN(shape->size, 16);
    } else {
        c_unsupported(out, "type", type->op);
    }
    return shape;
}

bool c_is_large(Emitter *out, Inst *type) {
    return c_shape(out, type)->scalars > MAX_SCALARS;
}

static bool is_volatile(const Inst *inst, uint32_t member) {
    return find_decoration(inst, member, SpvDecorationCoherent) ||
           find_decoration(inst, member, SpvDecorationVolatile);
}

static MemoryPlace member_place(Emitter *out, MemoryPlace place, uint32_t index) {
    Inst *type = place.type;
    place.type = type_child(type, index);
    if (type->member_names && type->member_names[index])
        place.member = type->member_names[index];
    if (!place.root || !place.root->explicit_layout) {
        place.offset += c_shape(out, type)->offsets[index];
        return place;
    }
    place.offset += decorated_value(type, index, SpvDecorationOffset);
    place.is_volatile |= is_volatile(type, index);
    uint32_t stride = decorated_value(type, index, SpvDecorationMatrixStride);
    bool row_major = find_decoration(type, index, SpvDecorationRowMajor);
    place.column_stride = row_major ? 0 : stride;
    place.row_stride = row_major ? stride : 0;
    return place;
}

static uint64_t element_stride(Emitter *out, const MemoryPlace *place) {
    Inst *type = place->type, *element = type_child(type, 0);
    uint64_t stride = 0;
    if (type->op == SpvOpTypeVector)
        stride = place->row_stride;
    else if (type->op == SpvOpTypeMatrix)
        stride = place->row_stride ? type_bits(type) / 8 : place->column_stride;
    else if (place->root && place->root->explicit_layout)
        stride = decorated_value(type, NO_MEMBER, SpvDecorationArrayStride);
    return stride ? stride : c_shape(out, element)->size;
}

MemoryPlace c_child(Emitter *out, MemoryPlace place, uint32_t index) {
    if (place.type->op == SpvOpTypeStruct)
        return member_place(out, place, index);
    place.offset += index * element_stride(out, &place);
    place.type = type_child(place.type, 0);
    return place;
}

MemoryPlace c_element(Emitter *out, MemoryPlace place, Scalar *index) {
    if (index->constant)
        return c_child(out, place, index->bits);
    Term *term = NEW(out->code->arena, Term);
    *term = (Term){place.terms, code_keep(out->code, index), element_stride(out, &place)};
    place.terms = term;
    place.type = type_child(place.type, 0);
    return place;
}

MemoryPlace c_place(Emitter *out, Inst *pointer) {
    if (pointer->op == SpvOpVariable) {
        const Root *root = c_root(out, pointer);
        return (MemoryPlace){root, type_child(pointer->type, 0),
                             .is_volatile = root->is_volatile || is_volatile(pointer, NO_MEMBER)};
    }
    if (!is_access_chain(pointer))
        c_unsupported(out, "pointer from instruction", pointer->op);
    MemoryPlace place = c_place(out, operand(pointer, 0));
    for (uint32_t i = 1; i < pointer->count; i++)
        place = c_element(out, place, c_scalar(out, operand(pointer, i)));
    return place;
}

uint32_t c_leaves(Emitter *out, MemoryPlace place, MemoryPlace leaves[MAX_SCALARS]) {
    if (op_has(place.type->op, TRAIT_SCALAR_TYPE)) {
        leaves[0] = place;
        return 1;
    }
    uint32_t count = 0;
    for (uint32_t i = 0; count < c_shape(out, place.type)->scalars; i++)
        count += c_leaves(out, c_child(out, place, i), leaves + count);
    return count;
}
