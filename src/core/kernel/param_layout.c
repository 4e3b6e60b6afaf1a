#include "core/kernel/param_layout.h"

#include "spirv/layout.h"

static uint64_t sum_scalars(const shoal_layout *layout, bool sizes) {
    uint64_t sum = 0;
    switch (layout->kind) {
    case SHOAL_LAYOUT_SCALAR:
    case SHOAL_LAYOUT_OPAQUE:
        return sizes ? layout->size : 1;
    case SHOAL_LAYOUT_STRUCT:
        for (uint64_t i = 0; i < layout->count; i++)
            sum += sum_scalars(layout->members[i].layout, sizes);
        return sum;
    default:
        return layout->count ? layout->count * sum_scalars(layout->element, sizes) : 0;
    }
}

uint64_t count_scalars(const shoal_layout *layout) {
    return sum_scalars(layout, false);
}

uint64_t packed_size_of(const shoal_layout *layout) {
    return sum_scalars(layout, true);
}

uint64_t padded_size_of(const shoal_layout *layout) {
    if (layout->kind == SHOAL_LAYOUT_STRUCT)
        return round_up(layout->size, 16);
    if (layout->kind == SHOAL_LAYOUT_VECTOR && layout->count == 3)
        return 4 * layout->stride;
    if (is_row_major(layout))
        return layout->element->count * layout->element->stride;
    return MAX(layout->size, layout->count * layout->stride);
}

uint64_t scalar_size_in(const shoal_layout *layout) {
    while (layout->element || (layout->kind == SHOAL_LAYOUT_STRUCT && layout->count))
        layout = layout->element ? layout->element : layout->members[0].layout;
    return MAX(layout->size, 1);
}

const shoal_layout *with_open_end(Arena *arena, const shoal_layout *layout) {
    if (layout->kind == SHOAL_LAYOUT_ARRAY)
        return layout_array(arena, layout->element, 0, layout->stride);
    shoal_member *members = arena_copy(arena, layout->members, layout->count * sizeof *members);
    members[layout->count - 1].layout = with_open_end(arena, members[layout->count - 1].layout);
    return layout_struct(arena, layout->name, members, (uint32_t)layout->count);
}

ParamLayout param_layout_of(const shoal_layout *layout) {
    if (!layout)
        return (ParamLayout){0};
    const shoal_layout *tail = layout;
    uint64_t tail_offset = 0;
    while (tail->kind == SHOAL_LAYOUT_STRUCT && tail->count) {
        tail_offset += tail->members[tail->count - 1].offset;
        tail = tail->members[tail->count - 1].layout;
    }
    ParamLayout param_layout = {.layout = layout,
                                .runtime = tail->kind == SHOAL_LAYOUT_ARRAY && !tail->count};
    const shoal_layout *array = param_layout.runtime ? tail : layout;
    bool is_array = array->kind == SHOAL_LAYOUT_ARRAY;
    param_layout.prefix = param_layout.runtime ? tail_offset : layout->size;
    param_layout.element = is_array ? array->element : layout;
    param_layout.stride = MAX(is_array ? array->stride : layout->size, 1);
    param_layout.packed_size = packed_size_of(param_layout.element);
    if (layout == tail && param_layout.runtime && layout->type > SHOAL_TYPE_BOOL &&
        param_layout.element->kind <= SHOAL_LAYOUT_VECTOR &&
        param_layout.packed_size == param_layout.stride)
        param_layout.plain_width = (uint32_t)count_scalars(param_layout.element);
    return param_layout;
}
