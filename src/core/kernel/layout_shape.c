#include "core/kernel/layout_shape.h"

#include "core/kernel/param_layout.h"

#include <string.h>

const shoal_layout *innermost_element(const shoal_layout *layout) {
    while (layout->kind == SHOAL_LAYOUT_ARRAY)
        layout = layout->element;
    return layout;
}

static void add_axis(LayoutShape *shape, uint64_t extent) {
    if (shape->rank == MAX_ARRAY_RANK)
        memmove(shape->extents, shape->extents + 1, --shape->rank * sizeof *shape->extents);
    shape->extents[shape->rank++] = extent;
}

LayoutShape packed_shape(const shoal_layout *layout, bool records) {
    LayoutShape shape;
    shape.rank = 0;
    for (; layout->element; layout = layout->element)
        add_axis(&shape, layout->count);
    if (layout->kind == SHOAL_LAYOUT_STRUCT && !records)
        add_axis(&shape, count_scalars(layout));
    return shape;
}

LayoutShape stored_shape(const shoal_layout *layout, uint64_t room) {
    LayoutShape shape;
    shape.rank = 0;
    for (; layout->element && !is_row_major(layout); layout = layout->element) {
        add_axis(&shape, MAX(layout->count, room / layout->stride));
        room = layout->stride;
    }
    uint64_t scalar = scalar_size_in(layout);
    if (is_row_major(layout)) {
        add_axis(&shape, layout->element->count);
        add_axis(&shape, layout->element->stride / scalar);
    } else if (layout->kind == SHOAL_LAYOUT_STRUCT || room > scalar) {
        add_axis(&shape, MAX(room, layout->size) / scalar);
    }
    return shape;
}

bool view_ends_with(ArrayView view, const LayoutShape *shape) {
    if (view.rank < shape->rank)
        return false;
    for (uint32_t i = 1; i <= shape->rank; i++)
        if (view.axes[view.rank - i].extent != shape->extents[shape->rank - i])
            return false;
    return true;
}

bool view_ends_transposed(ArrayView view, const LayoutShape *shape) {
    if (view.rank < 2 || shape->rank < 2)
        return false;
    uint64_t outer = shape->extents[shape->rank - 2], inner = shape->extents[shape->rank - 1];
    return outer != inner && view.axes[view.rank - 2].extent == inner &&
           view.axes[view.rank - 1].extent == outer;
}
