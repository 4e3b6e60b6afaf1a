#include "spirv/type_layout.h"
#include "spirv/cooperative.h"

enum { MAX_TYPE_DEPTH = 255 };

typedef struct Placed {
    const shoal_layout *layout;
    uint64_t alignment;
} Placed;

// A matrix takes its layout from the struct member that holds it.
typedef struct Question {
    Inst *type;
    uint32_t matrix_stride, row_major;
} Question;

shoal_type scalar_type_of(const Inst *scalar) {
    if (scalar->op == SpvOpTypeBool)
        return SHOAL_TYPE_BOOL;
    uint32_t bits = literal(scalar, 0), doublings = (bits > 8) + (bits > 16) + (bits > 32);
    if (scalar->op == SpvOpTypeFloat)
        return SHOAL_TYPE_F16 + doublings - 1;
    return SHOAL_TYPE_I8 + 2 * doublings + !literal(scalar, 1);
}

Inst *type_of_scalar(Module *module, shoal_type type) {
    uint32_t bits = 8 * (uint32_t)shoal_type_size(type);
    if (type == SHOAL_TYPE_BOOL)
        return type_u32(module);
    if (scalar_is_real(type))
        return type_float(module, bits);
    return type_int(module, bits, scalar_is_signed(type));
}

uint64_t default_integer(Module *module, Inst *constant) {
    uint64_t value;
    if (!constant_value(constant_default(module, constant), &value))
        arena_fail(module->arena, SHOAL_ERROR_COMPILE, "a size in the kernel is not a constant");
    return value;
}

uint32_t decorated_value(const Inst *inst, uint32_t member, SpvDecoration kind) {
    const Decoration *decoration = find_decoration(inst, member, kind);
    return decoration ? decoration->value : 0;
}

static uint64_t stride_of(Placed placed) {
    uint64_t size = placed.layout->size;
    return MAX(size, round_up(size, placed.alignment));
}

static Placed place(Layouts *layouts, Question question);

static Placed place_struct(Layouts *layouts, Inst *type) {
    Arena *arena = layouts->arena;
    shoal_member *members = NEW_ARRAY(arena, shoal_member, type->count);
    uint64_t end = 0, alignment = 1;
    for (uint32_t i = 0; i < type->count; i++) {
        Question question = {operand(type, i), decorated_value(type, i, SpvDecorationMatrixStride),
                             find_decoration(type, i, SpvDecorationRowMajor) != NULL};
        Placed member = place(layouts, question);
        const char *name = type->member_names ? type->member_names[i] : NULL;
        members[i].name = name && *name ? arena_string(arena, name) : arena_format(arena, "%u", i);
        members[i].layout = member.layout;
        members[i].offset = layouts->packing == PACKING_DECORATED
                                ? decorated_value(type, i, SpvDecorationOffset)
                                : round_up(end, member.alignment);
        // Only a vec3 lends its padding to the next member.
        bool vector = member.layout->kind == SHOAL_LAYOUT_VECTOR;
        end = members[i].offset + MIN(vector ? member.layout->size : stride_of(member), 1ull << 48);
        alignment = MAX(alignment, member.alignment);
    }
    const char *name = type->name && *type->name ? arena_string(arena, type->name) : "struct";
    return (Placed){layout_struct(arena, name, members, type->count), alignment};
}

// An array of about what one thread holds of a cooperative matrix.
static Inst *share_of_matrix(Module *module, const Inst *type) {
    enum { USUAL_SUBGROUP = 32 };
    Cooperative matrix = cooperative_of(type);
    uint32_t count = divide_up(matrix.rows * matrix.columns, USUAL_SUBGROUP);
    return type_array(module, matrix.component, constant_u32(module, count), 0);
}

static Placed place_new(Layouts *layouts, Question question) {
    Arena *arena = layouts->arena;
    Inst *type = question.type;
    bool as_decorated = layouts->packing == PACKING_DECORATED;
    if (is_cooperative(type) && layouts->packing == PACKING_TIGHT)
        return place(layouts, (Question){share_of_matrix(layouts->module, type)});
    switch (type->op) {
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
    case SpvOpTypeVector: {
        uint32_t count = type_components(type);
        const shoal_layout *layout = layout_vector(arena, scalar_type_of(type_scalar(type)), count);
        uint32_t aligned = layouts->packing == PACKING_TIGHT ? 1 : count + (count == 3);
        return (Placed){layout, layout->size / count * aligned};
    }
    case SpvOpTypeMatrix: {
        Placed column = place(layouts, (Question){operand(type, 0)});
        uint64_t stride = as_decorated ? question.matrix_stride : stride_of(column);
        return (Placed){layout_matrix(arena, column.layout->type, literal(type, 1),
                                      (uint32_t)column.layout->count, stride,
                                      as_decorated && question.row_major),
                        column.alignment};
    }
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: {
        question.type = operand(type, 0);
        Placed element = place(layouts, question);
        uint64_t count =
            type->op == SpvOpTypeArray ? default_integer(layouts->module, operand(type, 1)) : 0;
        uint64_t stride =
            as_decorated ? decorated_value(type, NO_MEMBER, SpvDecorationArrayStride) : 0;
        return (Placed){layout_array(arena, element.layout, count,
                                     stride ? stride : MAX(stride_of(element), 1)),
                        element.alignment};
    }
    case SpvOpTypeStruct:
        return place_struct(layouts, type);
    default:
        arena_fail(layouts->module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "a parameter holds a pointer, texture or sampler inside a block, struct or "
                   "array; declare each buffer, texture and sampler as a variable of its own");
    }
}

static Placed place(Layouts *layouts, Question question) {
    Arena *scratch = layouts->module->arena;
    const Placed *known = map_get(&layouts->known, &question, sizeof question);
    if (known)
        return *known;
    if (++layouts->depth > MAX_TYPE_DEPTH)
        arena_fail(scratch, SHOAL_ERROR_LIMIT, "a type is nested more than %d deep; flatten it",
                   MAX_TYPE_DEPTH);
    Placed placed = place_new(layouts, question);
    layouts->depth--;
    *map_slot(scratch, &layouts->known, &question, sizeof question) =
        arena_copy(scratch, &placed, sizeof placed);
    return placed;
}

const shoal_layout *layout_of(Layouts *layouts, Inst *type) {
    return place(layouts, (Question){type}).layout;
}

uint64_t layout_stride_of(Layouts *layouts, Inst *type) {
    return stride_of(place(layouts, (Question){type}));
}

// What is left of an alignment at each multiple of `step` from it.
static uint64_t alignment_after(uint64_t alignment, uint64_t step) {
    uint64_t both = alignment | step;
    return both & (0 - both);
}

static Inst *struct_of_layout(Module *module, const shoal_layout *layout, uint64_t alignment) {
    uint32_t count = (uint32_t)layout->count;
    Inst **members = NEW_ARRAY(module->arena, Inst *, count);
    const char **names = NEW_ARRAY(module->arena, const char *, count);
    for (uint32_t i = 0; i < count; i++) {
        const shoal_member *member = &layout->members[i];
        members[i] =
            type_of_layout(module, member->layout, alignment_after(alignment, member->offset));
        names[i] = arena_string(module->arena, member->name);
    }
    Inst *type = type_struct(module, members, count);
    type->name = arena_string(module->arena, layout->name);
    type->member_names = names;
    for (uint32_t i = 0; i < count; i++)
        decorate_member(module, type, i, SpvDecorationOffset, (uint32_t)layout->members[i].offset);
    return type;
}

Inst *type_of_layout(Module *module, const shoal_layout *layout, uint64_t alignment) {
    if (layout->kind == SHOAL_LAYOUT_SCALAR)
        return type_of_scalar(module, layout->type);
    if (layout->kind == SHOAL_LAYOUT_STRUCT)
        return struct_of_layout(module, layout, alignment);
    uint32_t count = (uint32_t)layout->count;
    Inst *element =
        type_of_layout(module, layout->element, alignment_after(alignment, layout->stride));
    if (layout->kind == SHOAL_LAYOUT_VECTOR && alignment >= layout->size)
        return type_vector(module, element, count);
    return type_array(module, element, count ? constant_u32(module, count) : NULL,
                      (uint32_t)layout->stride);
}
