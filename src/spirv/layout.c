#include "spirv/layout.h"

#include <inttypes.h>

static shoal_layout *keep(Arena *arena, shoal_layout layout) {
    return arena_copy(arena, &layout, sizeof layout);
}

static uint64_t add_saturating(uint64_t a, uint64_t b) {
    return a > UINT64_MAX - b ? UINT64_MAX : a + b;
}

static shoal_layout *repeat(Arena *arena, shoal_layout_kind kind, const char *name,
                            const shoal_layout *element, uint64_t count, uint64_t stride) {
    uint64_t size =
        count ? add_saturating(multiply_saturating(count - 1, stride), element->size) : 0;
    return keep(arena, (shoal_layout){kind, element->type, name, size, count, stride, element});
}

shoal_layout *layout_scalar(Arena *arena, shoal_type type) {
    uint64_t size = type == SHOAL_TYPE_BOOL ? 4 : shoal_type_size(type);
    return keep(arena, (shoal_layout){SHOAL_LAYOUT_SCALAR, type, shoal_type_name(type), size});
}

static shoal_layout *spread_vector(Arena *arena, const shoal_layout *scalar, uint32_t count,
                                   uint64_t stride) {
    const char *name = arena_format(arena, "vec%u<%s>", count, scalar->name);
    return repeat(arena, SHOAL_LAYOUT_VECTOR, name, scalar, count, stride);
}

shoal_layout *layout_vector(Arena *arena, shoal_type type, uint32_t count) {
    shoal_layout *scalar = layout_scalar(arena, type);
    return count == 1 ? scalar : spread_vector(arena, scalar, count, scalar->size);
}

shoal_layout *layout_matrix(Arena *arena, shoal_type type, uint32_t columns, uint32_t rows,
                            uint64_t stride, bool row_major) {
    const shoal_layout *scalar = layout_scalar(arena, type);
    const shoal_layout *column =
        spread_vector(arena, scalar, rows, row_major ? stride : scalar->size);
    const char *name = arena_format(arena, "mat%ux%u<%s>", columns, rows, scalar->name);
    return repeat(arena, SHOAL_LAYOUT_MATRIX, name, column, columns,
                  row_major ? scalar->size : stride);
}

shoal_layout *layout_array(Arena *arena, const shoal_layout *element, uint64_t count,
                           uint64_t stride) {
    const char *name = count ? arena_format(arena, "array<%s, %" PRIu64 ">", element->name, count)
                             : arena_format(arena, "array<%s>", element->name);
    return repeat(arena, SHOAL_LAYOUT_ARRAY, name, element, count, stride);
}

shoal_layout *layout_struct(Arena *arena, const char *name, const shoal_member *members,
                            uint32_t count) {
    shoal_layout layout = {.kind = SHOAL_LAYOUT_STRUCT, .name = name, .count = count};
    layout.members = members;
    for (uint32_t i = 0; i < count; i++) {
        const shoal_layout *member = members[i].layout;
        layout.type = i == 0 || member->type == layout.type ? member->type : SHOAL_TYPE_ANY;
        layout.size = MAX(layout.size, add_saturating(members[i].offset, member->size));
    }
    return keep(arena, layout);
}

shoal_layout *layout_opaque(Arena *arena, const char *name, uint64_t size) {
    return keep(arena, (shoal_layout){SHOAL_LAYOUT_OPAQUE, SHOAL_TYPE_ANY, name, size});
}
