#include "core/kernel/array_view.h"

#include "base/text.h"
#include "core/memory/overlap.h"

#include <inttypes.h>

enum { MAX_FIELD_DEPTH = 32 };

static uint64_t item_size_of(const shoal_array *array) {
    return array->item_size ? array->item_size : shoal_type_size(array->type);
}

// The bytes of its items. An extent of 0 counts as 1 with `nonempty`, to bound the other extents.
static uint64_t size_of(const shoal_array *array, bool nonempty) {
    uint64_t size = item_size_of(array);
    for (uint32_t i = 0; i < array->rank; i++)
        size = multiply_saturating(size, MAX(array->shape[i], nonempty));
    return size;
}

static bool has_sane_strides(const shoal_array *array) {
    uint64_t span = 0;
    for (uint32_t i = 0; array->strides && i < array->rank && span <= LARGEST_ARRAY; i++) {
        int64_t stride = array->strides[i];
        uint64_t length = stride < 0 ? -(uint64_t)stride : (uint64_t)stride;
        span += MIN(multiply_saturating(length, MAX(array->shape[i], 1) - 1), 2 * LARGEST_ARRAY);
    }
    return span <= LARGEST_ARRAY;
}

// NULL if there is none.
static const char *find_problem(const shoal_array *array, uint32_t depth) {
    size_t scalar = shoal_type_size(array->type);
    uint32_t known = SHOAL_ARRAY_SWAPPED | SHOAL_ARRAY_COMPLEX | SHOAL_ARRAY_SHARED_GAPS;
    if (!scalar || array->flags & ~known)
        return "a type or a flag that Shoal does not know";
    if (array->rank > MAX_ARRAY_RANK || (array->rank && !array->shape))
        return "no shape, or more than 64 axes";
    if (array->item_size % scalar)
        return "an item size that is not a multiple of its type's";
    if (size_of(array, true) > LARGEST_ARRAY || !has_sane_strides(array))
        return "a shape or strides that are larger than any memory";
    if (array->field_count && (!array->fields || array->type || !array->item_size))
        return "records, which need fields, an item size and SHOAL_TYPE_ANY";
    if (array->field_count && depth == MAX_FIELD_DEPTH)
        return "records that are nested more than 32 deep";
    for (size_t i = 0; i < array->field_count; i++) {
        const shoal_array *field = &array->fields[i];
        const char *problem = find_problem(field, depth + 1);
        if (problem)
            return problem;
        if (!field->name || field->strides)
            return "a field with no name, or with strides";
        if (!range_fits(field->offset, size_of(field, false), array->item_size))
            return "a field that ends after its record does";
    }
    return NULL;
}

ArrayView view_of_field(Arena *arena, ArrayView records, const shoal_array *field) {
    uint64_t size = item_size_of(field), scalar = field->type ? shoal_type_size(field->type) : size;
    uint32_t rank = records.rank + field->rank + (size > scalar);
    ArrayAxis *axes = NEW_ARRAY(arena, ArrayAxis, rank);
    ArrayView view = {field, scalar, records.offset + (int64_t)field->offset,
                      axes,  rank,   records.count * (size / scalar)};
    for (uint32_t i = 0; i < records.rank; i++)
        axes[i] = records.axes[i];
    if (size > scalar)
        axes[rank - 1] = (ArrayAxis){size / scalar, (int64_t)scalar};
    for (uint32_t i = field->rank; i--;) {
        // Only an axis that is stepped along has a stride that was checked.
        bool given = field->strides && field->shape[i] > 1;
        axes[records.rank + i] =
            (ArrayAxis){field->shape[i], given ? field->strides[i] : (int64_t)size};
        size *= field->shape[i];
        view.count *= field->shape[i];
    }
    return view;
}

ArrayView view_of_array(Arena *arena, const shoal_array *array, const void *data,
                        const char *name) {
    const char *problem = array ? find_problem(array, 0) : "a NULL pointer in place of it";
    if (problem)
        arena_fail(arena, SHOAL_ERROR_USAGE, "the description of the array for `%s` has %s", name,
                   problem);
    if (array->offset)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "only a field has an offset; add it to the pointer to the array for `%s`", name);
    if (!data && size_of(array, false))
        arena_fail(arena, SHOAL_ERROR_USAGE, "the array for `%s` is NULL", name);
    return view_of_field(arena, (ArrayView){.count = 1}, array);
}

ArrayView view_of_item(ArrayView view, uint64_t index) {
    int64_t offset = view.offset + offset_along(view.axes, view.rank, index);
    return (ArrayView){view.item, view.item_size, offset, view.axes, .count = 1};
}

ArrayView view_as_bytes(Arena *arena, ArrayView view) {
    static const shoal_array byte = {SHOAL_TYPE_ANY};
    shoal_array bytes = {SHOAL_TYPE_U8, .item_size = view.item_size};
    view = view_of_field(arena, view, &bytes);
    view.item = &byte;
    return view;
}

static uint64_t count_along(const ArrayAxis *axes, uint32_t rank) {
    uint64_t count = 1;
    for (uint32_t i = 0; i < rank; i++)
        count *= axes[i].extent;
    return count;
}

bool view_split(Arena *arena, ArrayView view, uint64_t size, bool cut, ArrayView *outer,
                ArrayView *inner) {
    uint32_t rank = view.rank;
    uint64_t count = 1;
    while (count && count < size && rank)
        count *= view.axes[--rank].extent;
    if (count != size) {
        if (!cut || !size || !view.rank || view.axes[view.rank - 1].extent % size)
            return false;
        ArrayAxis *axes = NEW_ARRAY(arena, ArrayAxis, view.rank + 1),
                  last = view.axes[view.rank - 1];
        for (rank = 0; rank < view.rank; rank++)
            axes[rank] = view.axes[rank];
        axes[rank - 1] = (ArrayAxis){last.extent / size, last.stride * (int64_t)size};
        axes[rank] = (ArrayAxis){size, last.stride};
        view.axes = axes;
        view.rank++;
    }
    *outer = *inner = view;
    outer->rank = rank;
    outer->count = count_along(view.axes, rank);
    inner->offset = 0;
    inner->axes = view.axes + rank;
    inner->rank = view.rank - rank;
    inner->count = size;
    return true;
}

bool view_is_contiguous(ArrayView view) {
    uint64_t size = view.item_size;
    for (uint32_t i = view.rank; i-- && view.count;) {
        if (view.axes[i].extent > 1 && view.axes[i].stride != (int64_t)size)
            return false;
        size *= view.axes[i].extent;
    }
    return true;
}

static bool fields_overlap(const shoal_array *record) {
    uint64_t reached = 0; // fields that come in order need no comparison with those before them
    for (size_t i = 0; i < record->field_count; i++) {
        const shoal_array *field = &record->fields[i];
        uint64_t end = field->offset + size_of(field, false);
        for (size_t j = 0; field->offset < reached && j < i; j++) {
            const shoal_array *other = &record->fields[j];
            if (MAX(field->offset, other->offset) < MIN(end, other->offset + size_of(other, false)))
                return true;
        }
        if (fields_overlap(field))
            return true;
        reached = MAX(reached, end);
    }
    return false;
}

bool view_overlaps_itself(ArrayView view, const void *data) {
    StridedBytes items = {data, view.item_size, view.axes, view.rank};
    return view.count && (strided_bytes_repeat(items) || fields_overlap(view.item));
}

const char *view_shape_text(Arena *arena, ArrayView view) {
    Text text = text_new(arena);
    text_add(&text, "(");
    for (uint32_t i = 0; i < view.rank; i++)
        text_format(&text, "%s%" PRIu64, i ? ", " : "", view.axes[i].extent);
    text_add(&text, view.rank == 1 ? ",)" : ")");
    return text.data;
}
