// A caller's shoal_array, checked, and with all that it leaves to defaults filled in.
#pragma once

#include "core/memory/packing.h"
#include "shoal.h"

enum { MAX_ARRAY_RANK = 64 };
#define LARGEST_ARRAY ((uint64_t)1 << (sizeof(size_t) == 8 ? 47 : 31))

// An item of several numbers, such as a complex one, counts here as one more axis.
typedef struct ArrayView {
    const shoal_array *item; // for its type, flags and fields
    uint64_t item_size;
    int64_t offset;
    const ArrayAxis *axes;
    uint32_t rank;
    uint64_t count; // of items
} ArrayView;

static inline bool view_has_records(ArrayView view) {
    return view.item->field_count != 0;
}

// Fails where the description cannot be right. `name` is the parameter's.
ArrayView view_of_array(Arena *arena, const shoal_array *array, const void *data, const char *name);
// One field of every record, with the field's own axes last.
ArrayView view_of_field(Arena *arena, ArrayView records, const shoal_array *field);
// One item, by its index in C order.
ArrayView view_of_item(ArrayView view, uint64_t index);
// The same memory as single bytes, along one more axis.
ArrayView view_as_bytes(Arena *arena, ArrayView view);

// Parts a view into groups of `size` items: `outer` has an item for each group, and `inner` is the
// first group, at offset 0. A group is the last axes or, with `cut`, a piece of the last axis.
bool view_split(Arena *arena, ArrayView view, uint64_t size, bool cut, ArrayView *outer,
                ArrayView *inner);

// Whether its items lie in C order, with no gaps.
bool view_is_contiguous(ArrayView view);
// Whether two of its items, or two fields of a record, share a byte.
bool view_overlaps_itself(ArrayView view, const void *data);

// As a Python tuple: "(2, 3)".
const char *view_shape_text(Arena *arena, ArrayView view);
