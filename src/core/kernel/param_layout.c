#include "core/kernel/param_layout.h"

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

// False when there are too many runs.
static bool add_runs(Packing *packing, const shoal_layout *layout, uint64_t offset) {
    if (layout->kind == SHOAL_LAYOUT_SCALAR || layout->kind == SHOAL_LAYOUT_OPAQUE) {
        uint32_t last = packing->run_count - 1;
        if (!packing->run_count ||
            packing->runs[last].offset + packing->runs[last].size != offset) {
            if (packing->run_count == MAX_RUNS)
                return false;
            last = packing->run_count++;
            packing->runs[last].offset = offset;
        }
        packing->runs[last].size += layout->size;
        return true;
    }
    bool is_struct = layout->kind == SHOAL_LAYOUT_STRUCT;
    for (uint64_t i = 0; i < layout->count; i++)
        if (!add_runs(packing, is_struct ? layout->members[i].layout : layout->element,
                      offset + (is_struct ? layout->members[i].offset : i * layout->stride)))
            return false;
    return true;
}

ParamLayout param_layout_of(Arena *arena, const shoal_layout *layout) {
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
    param_layout.packed_size = sum_scalars(param_layout.element, true);
    if (param_layout.packed_size && param_layout.packed_size < param_layout.stride &&
        param_layout.stride <= KIB(64) && !(param_layout.runtime && param_layout.prefix)) {
        Packing *packing = NEW(arena, Packing);
        *packing =
            (Packing){.stride = param_layout.stride, .packed_size = param_layout.packed_size};
        param_layout.packing = add_runs(packing, param_layout.element, 0) ? packing : NULL;
    }
    return param_layout;
}
