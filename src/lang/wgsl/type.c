#include "lang/wgsl/compiler.h"

#include <string.h>

const char *const wgsl_scalar_names[SCALAR_COUNT] = {NULL,    "integer", "i32", "u32", "i64", "u64",
                                                     "float", "f32",     "f16", "f64", "bool"};
const char *const wgsl_space_names[] = {"function", "private",   "workgroup", "uniform",
                                        "storage",  "immediate", "handle"};
const char *const wgsl_access_names[] = {NULL, "read", "write", "read_write"};
const char *const wgsl_matrix_names[] = {"subgroup_matrix_left", "subgroup_matrix_right",
                                         "subgroup_matrix_result"};

Type *wgsl_intern(Compiler *c, TypeKind kind, const void *first, const void *second,
                  uint64_t number) {
    const uint64_t key[] = {kind, (uintptr_t)first, (uintptr_t)second, number};
    Type **slot = (Type **)map_slot(c->arena, &c->types, key, sizeof key);
    if (!*slot) {
        *slot = NEW(c->arena, Type);
        (*slot)->kind = kind;
    }
    return *slot;
}

Type *wgsl_matrix(Compiler *c, ScalarKind scalar, uint32_t columns, uint32_t rows) {
    Type **slot = &c->numeric_types[scalar][columns][rows];
    if (*slot)
        return *slot;
    Type *type = *slot = NEW(c->arena, Type);
    *type = (Type){.scalar = scalar, .columns = columns, .rows = rows};
    type->holds = scalar == SCALAR_BOOL ? HOLDS_BOOL : 0;
    type->align = scalar_bits(scalar) / 8 * (rows == 3 ? 4 : rows);
    type->size = columns > 1 ? columns * type->align : scalar_bits(scalar) / 8 * rows;
    if (rows > 1) {
        type->kind = columns > 1 ? TYPE_MATRIX : TYPE_VECTOR;
        type->count = columns > 1 ? columns : rows;
        type->element = wgsl_vector(c, scalar, columns > 1 ? rows : 1);
        type->holds |= columns > 1 && type->align % 16 ? HOLDS_LOOSE_LAYOUT : 0;
    }
    return type;
}

Type *wgsl_vector(Compiler *c, ScalarKind scalar, uint32_t rows) {
    return wgsl_matrix(c, scalar, 1, rows);
}

Type *wgsl_scalar(Compiler *c, ScalarKind scalar) {
    return wgsl_matrix(c, scalar, 1, 1);
}

static void contain(Compiler *c, Position at, Type *type, const Type *part, uint64_t size) {
    if (part->depth == MAX_TYPE_DEPTH)
        wgsl_fail_limit(c, at, "levels of types within types", MAX_TYPE_DEPTH);
    if (size > UINT32_MAX)
        wgsl_fail_limit(c, at, "bytes in a type", UINT32_MAX);
    type->depth = MAX(type->depth, part->depth + 1);
    type->holds |= part->holds;
    type->size = size;
}

// Types that an override sizes are the same only if it is named alone in both.
static Type *intern_sized(Compiler *c, TypeKind kind, Type *element, uint64_t count, Expr *length) {
    const void *sizer = length && length->kind == EXPR_NAME ? (void *)length->decl : length;
    Type *type = wgsl_intern(c, kind, element, sizer, count);
    type->element = element;
    type->count = count;
    type->length = length;
    type->holds |= length ? HOLDS_OVERRIDE_ARRAY : count ? 0 : HOLDS_RUNTIME_ARRAY;
    return type;
}

Type *wgsl_buffer(Compiler *c, uint32_t size, Expr *length) {
    Type *type = intern_sized(c, TYPE_BUFFER, NULL, size, length);
    type->align = c->f16_enabled ? 2 : 4;
    type->holds |= HOLDS_LOOSE_LAYOUT;
    return type;
}

Type *wgsl_array(Compiler *c, Position at, Type *element, uint64_t count, Expr *length) {
    Type *type = intern_sized(c, TYPE_ARRAY, element, count, length);
    type->scalar = element->scalar;
    type->align = element->align;
    contain(c, at, type, element, multiply_saturating(element_stride(type), MAX(count, 1)));
    type->holds |= element_stride(type) % 16 ? HOLDS_LOOSE_LAYOUT : 0;
    return type;
}

Type *wgsl_atomic(Compiler *c, ScalarKind scalar) {
    Type *type = wgsl_intern(c, TYPE_ATOMIC, NULL, NULL, scalar);
    type->element = wgsl_scalar(c, scalar);
    type->size = type->align = type->element->size;
    type->holds = HOLDS_ATOMIC;
    return type;
}

Type *wgsl_subgroup_matrix(Compiler *c, ScalarKind scalar, SubgroupMatrix matrix) {
    Type *element = wgsl_scalar(c, scalar);
    Type *type = wgsl_intern(c, TYPE_SUBGROUP_MATRIX, element, wgsl_matrix_names[matrix.use],
                             matrix.rows << 16 | matrix.columns << 1 | matrix.of_bytes);
    type->element = element;
    type->matrix = matrix;
    type->size = type->align = element->size;
    type->holds = HOLDS_SUBGROUP_MATRIX;
    return type;
}

Type *wgsl_pointer(Compiler *c, Space space, Type *element, Access access) {
    Type *type = wgsl_intern(c, TYPE_POINTER, element, NULL, space << 8 | access);
    type->element = element;
    type->space = space;
    type->access = access;
    return type;
}

Type *wgsl_sampler(Compiler *c, TypeKind kind) {
    Type *type = wgsl_intern(c, kind, NULL, NULL, 0);
    type->name = kind == TYPE_SAMPLER ? "sampler" : "sampler_comparison";
    return type;
}

Type *wgsl_texture(Compiler *c, const TextureShape *shape, ScalarKind scalar,
                   const TexelFormat *format, Access access) {
    Type *type = wgsl_intern(c, TYPE_TEXTURE, shape, format, scalar << 8 | access);
    type->shape = shape;
    type->scalar = scalar;
    type->format = format;
    type->access = access;
    return type;
}

Type *wgsl_struct(Compiler *c, const char *name, uint32_t capacity) {
    Type *type = NEW(c->arena, Type);
    *type = (Type){.kind = TYPE_STRUCT, .name = name, .align = 1};
    type->members = NEW_ARRAY(c->arena, Member, capacity);
    return type;
}

void wgsl_add_member(Compiler *c, Position at, Type *type, Member member, uint64_t size,
                     uint64_t align) {
    Member *added = &type->members[type->count];
    const Member *previous = type->count ? added - 1 : NULL;
    void **slot = map_slot(c->arena, &type->member_index, member.name, strlen(member.name));
    if (*slot)
        wgsl_fail(c, at, "'%s' already has a member named '%s'", type->name, member.name);
    *slot = added;

    align = align ? align : member.type->align;
    uint64_t offset = round_up(previous ? previous->end : 0, align);
    uint64_t end = offset + (size ? size : member.type->size);
    contain(c, at, type, member.type, round_up(end, MAX(type->align, align)));
    type->align = MAX(type->align, align);
    type->count++;
    member.offset = offset;
    member.end = end;
    *added = member;

    // std140 gives structs and arrays whole 16-byte slots.
    if ((!has_lanes(member.type) && offset % 16) ||
        (previous && !has_lanes(previous->type) &&
         offset < previous->offset + round_up(previous->type->size, 16)))
        type->holds |= HOLDS_LOOSE_LAYOUT;
}

Type *wgsl_result_struct(Compiler *c, ResultStruct which, Type *first) {
    static const char *const names[][3] = {{"frexp", "fract", "exp"},
                                           {"modf", "fract", "whole"},
                                           {"atomic_compare_exchange", "old_value", "exchanged"}};
    Type *type = wgsl_intern(c, TYPE_STRUCT, first, NULL, which);
    if (type->count)
        return type;
    ScalarKind exponent = is_abstract(first->scalar) ? SCALAR_ABSTRACT_INT : SCALAR_I32;
    Type *second = which == RESULT_MODF    ? first
                   : which == RESULT_FREXP ? wgsl_vector(c, exponent, first->rows)
                                           : wgsl_scalar(c, SCALAR_BOOL);
    const char *shape = first->rows > 1 ? arena_format(c->arena, "vec%u_", first->rows) : "";
    *type = *wgsl_struct(c,
                         arena_format(c->arena, "__%s_result_%s%s", names[which][0], shape,
                                      wgsl_scalar_names[first->scalar]),
                         2);
    type->scalar = first->scalar;
    type->result = which;
    wgsl_add_member(c, (Position){0}, type, (Member){names[which][1], first}, 0, 0);
    wgsl_add_member(c, (Position){0}, type, (Member){names[which][2], second}, 0, 0);
    return type;
}

static bool converts(ScalarKind from, ScalarKind to) {
    return from == to || (from == SCALAR_ABSTRACT_INT && is_integer(to)) ||
           (is_abstract(from) && is_float(to));
}

ScalarKind wgsl_common_scalar(ScalarKind a, ScalarKind b) {
    return converts(a, b) ? b : converts(b, a) ? a : SCALAR_NONE;
}

Type *wgsl_with_scalar(Compiler *c, Type *type, ScalarKind scalar) {
    if (type->scalar == scalar)
        return type;
    if (type->kind == TYPE_STRUCT)
        return wgsl_result_struct(c, type->result,
                                  wgsl_with_scalar(c, type->members[0].type, scalar));
    if (type->kind == TYPE_ARRAY)
        return wgsl_array(c, (Position){0}, wgsl_with_scalar(c, type->element, scalar), type->count,
                          NULL);
    return wgsl_matrix(c, scalar, type->columns, type->rows);
}

Type *wgsl_common_type(Compiler *c, Type *a, Type *b) {
    if (a == b)
        return a;
    if (is_abstract(a->scalar) && converts(a->scalar, b->scalar))
        return wgsl_with_scalar(c, a, b->scalar) == b ? b : NULL;
    return is_abstract(b->scalar) && converts(b->scalar, a->scalar) ? wgsl_common_type(c, b, a)
                                                                    : NULL;
}

Type *wgsl_concrete(Compiler *c, Type *type) {
    if (!is_abstract(type->scalar))
        return type;
    return wgsl_with_scalar(c, type, is_float(type->scalar) ? SCALAR_F32 : SCALAR_I32);
}

static const char *texture_name(Compiler *c, const Type *type) {
    if (type->format)
        return arena_format(c->arena, "%s<%s, %s>", type->shape->name, type->format->name,
                            wgsl_access_names[type->access]);
    if (type->shape->flags & TEXTURE_SAMPLED)
        return arena_format(c->arena, "%s<%s>", type->shape->name, wgsl_scalar_names[type->scalar]);
    return type->shape->name;
}

// Empty for a runtime-sized type.
static const char *size_name(Compiler *c, const Type *type, const char *format) {
    if (type->length)
        return arena_format(c->arena, format,
                            type->length->kind == EXPR_NAME ? type->length->name->text : "...");
    return type->count ? arena_format(c->arena, format, arena_format(c->arena, "%u", type->count))
                       : "";
}

const char *wgsl_type_name(Compiler *c, const Type *type) {
    if (type->unpacked)
        return type->name;
    const char *scalar = wgsl_scalar_names[type->scalar];
    const char *element = type->element ? wgsl_type_name(c, type->element) : "";
    switch (type->kind) {
    case TYPE_SCALAR:
        return scalar;
    case TYPE_VECTOR:
        return arena_format(c->arena, "vec%u<%s>", type->rows, scalar);
    case TYPE_MATRIX:
        return arena_format(c->arena, "mat%ux%u<%s>", type->columns, type->rows, scalar);
    case TYPE_ARRAY:
        return arena_format(c->arena, "array<%s%s>", element, size_name(c, type, ", %s"));
    case TYPE_BUFFER:
        return arena_format(c->arena, "buffer%s", size_name(c, type, "<%s>"));
    case TYPE_SUBGROUP_MATRIX:
        if (type->matrix.of_bytes)
            element = *element == 'u' ? "u8" : "i8";
        return arena_format(c->arena, "%s<%s, %u, %u>", wgsl_matrix_names[type->matrix.use],
                            element, type->matrix.columns, type->matrix.rows);
    case TYPE_ATOMIC:
        return arena_format(c->arena, "atomic<%s>", element);
    case TYPE_POINTER:
        if (type->space == SPACE_STORAGE)
            return arena_format(c->arena, "ptr<storage, %s, %s>", element,
                                wgsl_access_names[type->access]);
        return arena_format(c->arena, "ptr<%s, %s>", wgsl_space_names[type->space], element);
    case TYPE_TEXTURE:
        return texture_name(c, type);
    default:
        return type->name;
    }
}
