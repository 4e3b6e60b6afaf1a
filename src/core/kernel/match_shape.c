// What an array's type and shape mean for a layout: which axes count the elements, whether the
// numbers include the kernel's padding, and which way round the matrices go.
#include "core/kernel/matcher.h"

#include "spirv/layout.h"

#include <inttypes.h>

const char *path_text(const Matcher *matcher, const MemberPath *path) {
    if (!path->parent)
        return path->name;
    return arena_format(matcher->arena, "%s.%s", path_text(matcher, path->parent), path->name);
}

void fail_shape(const Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                ArrayView view, const char *cure) {
    refuse_shape(matcher->arena, path_text(matcher, path), layout, view, cure);
}

// Raw bytes say nothing of their type, and an opaque type says nothing of its own.
bool is_raw(const shoal_layout *layout, ArrayView view) {
    return (!view.item->type && !view_has_records(view)) ||
           innermost_element(layout)->kind == SHOAL_LAYOUT_OPAQUE;
}

bool types_agree(const shoal_layout *layout, ArrayView view) {
    if (view_has_records(view))
        return innermost_element(layout)->kind == SHOAL_LAYOUT_STRUCT;
    shoal_type given = view.item->type;
    return given == layout->type || (given == SHOAL_TYPE_BOOL && layout->type == SHOAL_TYPE_U8) ||
           (layout->type == SHOAL_TYPE_BOOL && scalar_size_in(layout) == view.item_size &&
            !scalar_is_real(given));
}

void check_type(const Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                ArrayView view) {
    if (!types_agree(layout, view))
        refuse_type(matcher->arena, path_text(matcher, path), layout, view);
}

uint64_t count_items(const shoal_layout *layout, ArrayView view) {
    if (!view_has_records(view))
        return count_scalars(layout);
    uint64_t count = 1;
    for (; layout->element; layout = layout->element)
        count = multiply_saturating(count, layout->count);
    return count;
}

// For a view with one number for each scalar of `item`, in each `room` bytes of the kernel's. Only
// a row-major matrix makes the readings differ. Where it has no padding, the view is taken as the
// kernel stores it, as a buffer would be, unless its shape can only be columns and then rows.
static Reading choose_order(const Matcher *matcher, const MemberPath *path,
                            const shoal_layout *layout, const shoal_layout *item, uint64_t room,
                            ArrayView view) {
    const shoal_layout *inner = innermost_element(item);
    bool dense = packed_size_of(item) == room;
    bool by_column = matcher->target->is_value;
    if (inner->kind != SHOAL_LAYOUT_MATRIX)
        return dense && !by_column ? READ_AS_STORED : READ_PACKED;
    LayoutShape columns = packed_shape(inner, false);
    if (view_ends_transposed(view, &columns)) {
        if (!dense || !is_row_major(inner))
            fail_shape(matcher, path, layout, view,
                       "matrices go by column, so swap its last two axes (.swapaxes(-1, -2))");
        return READ_AS_STORED;
    }
    by_column |= inner->count != inner->element->count && view_ends_with(view, &columns);
    return dense && !by_column ? READ_AS_STORED : READ_PACKED;
}

bool is_stored_form(const shoal_layout *layout, ArrayView view) {
    uint64_t size = view.count * scalar_size_in(layout);
    bool solid = layout->kind == SHOAL_LAYOUT_STRUCT && packed_size_of(layout) == layout->size;
    if (size < layout->size || size > padded_size_of(layout) || solid)
        return false;
    LayoutShape stored = stored_shape(layout, size);
    return view.rank < 2 || innermost_element(layout)->kind == SHOAL_LAYOUT_STRUCT ||
           view.axes[view.rank - 1].extent == stored.extents[stored.rank - 1] ||
           view.axes[view.rank - 1].extent == view.count;
}

Reading read_block(const Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                   ArrayView view) {
    bool records = view_has_records(view);
    uint64_t wanted = count_items(layout, view);
    if (view.count != wanted && !records && is_stored_form(layout, view))
        return READ_AS_STORED;
    if (view.count != wanted)
        fail_shape(matcher, path, layout, view,
                   arena_format(matcher->arena, "it takes %" PRIu64 " %s%s", wanted,
                                records ? "record" : "number", wanted == 1 ? "" : "s"));
    LayoutShape packed = packed_shape(layout, records);
    bool matrices = innermost_element(layout)->kind == SHOAL_LAYOUT_MATRIX;
    if (!matrices && view_ends_transposed(view, &packed))
        fail_shape(matcher, path, layout, view, "swap its last two axes (.swapaxes(-1, -2))");
    return records ? READ_PACKED : choose_order(matcher, path, layout, layout, layout->size, view);
}

// Under std140, an array of f32 is stored as (n, 4), and any (n, 4) array is also 4n packed
// elements. This decides between the two, for a view that ends with both shapes.
static bool includes_padding(const Matcher *matcher, const MemberPath *path,
                             const shoal_layout *array, ArrayView view, const LayoutShape *stored) {
    if (matcher->target->in_place)
        return true;
    if (view.rank == stored->rank)
        return false;
    if (array->count)
        return view.count != count_scalars(array);
    if (!path->parent)
        fail_shape(matcher, path, array, view,
                   "its last axis may be padding, so give array[..., 0] if it is, or else make its "
                   "first two axes one");
    return true;
}

bool split_elements(const Matcher *matcher, const MemberPath *path, const shoal_layout *array,
                    ArrayView view, Elements *elements) {
    Arena *arena = matcher->arena;
    const shoal_layout *element = array->element;
    ArrayView *outer = &elements->outer, *inner = &elements->inner;
    uint64_t count = count_items(element, view);
    elements->reading = READ_PACKED;
    if (view_has_records(view))
        return view_split(arena, view, count, true, outer, inner);
    if (view.item->flags & SHOAL_ARRAY_COMPLEX && count % 2)
        refuse_type(arena, path_text(matcher, path), array, view);

    uint64_t room = array->stride / scalar_size_in(element);
    bool padded = room != count, as_stored = false;
    if (padded) {
        LayoutShape stored = stored_shape(element, array->stride);
        LayoutShape packed = packed_shape(element, false);
        as_stored = view_ends_with(view, &stored) &&
                    (!view_ends_with(view, &packed) ||
                     includes_padding(matcher, path, array, view, &stored));
    }
    // A struct has no shape of its own, so rows of any length can hold its padding in a buffer.
    as_stored |= padded && matcher->target->in_place && element->kind == SHOAL_LAYOUT_STRUCT;
    // A flat run of numbers does not tell whether it holds the padding, so none is cut up here.
    if (!as_stored && view_split(arena, view, count, !padded || !view.count, outer, inner)) {
        elements->reading = choose_order(matcher, path, array, element, array->stride, view);
        return true;
    }
    elements->reading = READ_AS_STORED;
    return padded && (as_stored || (view.rank && view.axes[view.rank - 1].extent == room)) &&
           view_split(arena, view, room, false, outer, inner);
}
