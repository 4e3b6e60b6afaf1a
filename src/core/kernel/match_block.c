// Plans that fill each kind of layout from a view of numbers or records.
#include "core/kernel/matcher.h"

#include <inttypes.h>
#include <string.h>

// ---- One element ----

// Tries the member's own position first, so that fields in the kernel's order take linear time.
ArrayView find_field(const Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                     uint64_t member, ArrayView record) {
    const shoal_array *item = record.item;
    for (size_t i = 0; item->field_count == layout->count && i < item->field_count; i++) {
        const shoal_array *field = &item->fields[(member + i) % item->field_count];
        if (strcmp(field->name, layout->members[member].name) == 0)
            return view_of_field(matcher->arena, record, field);
    }
    refuse_fields(matcher->arena, path_text(matcher, path), layout, item);
}

// Fills a struct, or arrays of them, from a view's records. Returns the next record's index.
static uint64_t plan_records(Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                             ArrayView view, uint64_t next, uint64_t device) {
    if (layout->kind == SHOAL_LAYOUT_ARRAY) {
        for (uint64_t i = 0; i < layout->count; i++)
            next = plan_records(matcher, path, layout->element, view, next,
                                device + i * layout->stride);
        return next;
    }
    for (uint64_t i = 0; i < layout->count; i++) {
        const shoal_member *member = &layout->members[i];
        match_element(matcher, &(MemberPath){path, member->name}, member->layout,
                      find_field(matcher, path, layout, i, view_of_item(view, next)),
                      device + member->offset);
    }
    return next + 1;
}

static void plan_element(Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                         ArrayView view, Reading reading, uint64_t device) {
    if (view_has_records(view))
        plan_records(matcher, path, layout, view, 0, device);
    else
        plan_numbers(&matcher->planner, layout, view, reading, device, 0);
}

void match_element(Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                   ArrayView view, uint64_t device) {
    if (matcher->converted && view.item->type && view.item->type != layout->type &&
        !is_raw(layout, view)) {
        HostArray bytes = convert_numbers(matcher, path, layout, view);
        memcpy(matcher->converted + device, bytes.data, bytes.size);
        return;
    }
    if (!is_raw(layout, view)) {
        check_type(matcher, path, layout, view);
        plan_element(matcher, path, layout, view, read_block(matcher, path, layout, view), device);
        return;
    }
    uint64_t size = view.count * view.item_size;
    if (size < layout->size || size > padded_size_of(layout))
        fail_shape(matcher, path, layout, view,
                   arena_format(matcher->arena, "it takes %" PRIu64 " bytes, not %" PRIu64,
                                layout->size, size));
    if (size == layout->size)
        plan_items(&matcher->planner, view, device);
    else
        plan_numbers(&matcher->planner, layout, view_as_bytes(matcher->arena, view), READ_AS_STORED,
                     device, 0);
}

// ---- Arrays and blocks ----

static void plan_elements(Matcher *matcher, const MemberPath *path, const shoal_layout *array,
                          const Elements *elements, uint64_t device) {
    plan_segment(&matcher->planner, elements->outer, device, array->stride);
    plan_element(matcher, path, array->element, elements->inner, elements->reading, 0);
}

// The array has as many elements as the view gives it.
static void take_elements(Matcher *matcher, const MemberPath *path, const shoal_layout *array,
                          const Elements *elements, uint64_t device) {
    plan_elements(matcher, path, array, elements, device);
    matcher->size = device + elements->outer.count * array->stride;
    matcher->result.count = elements->outer.count;
    matcher->result.rank = path->parent ? 0 : elements->outer.rank;
}

static void match_runtime_array(Matcher *matcher, const MemberPath *path, const shoal_layout *array,
                                ArrayView view, uint64_t device) {
    if (is_raw(array, view)) {
        plan_segment(&matcher->planner, view, device, view.item_size);
        plan_items(&matcher->planner, (ArrayView){view.item, view.item_size, .count = 1}, 0);
        matcher->size = device + view.count * view.item_size;
        matcher->result.count = view.count * view.item_size / array->stride;
        return;
    }
    Elements elements;
    check_type(matcher, path, array, view);
    if (!split_elements(matcher, path, array, view, &elements))
        refuse_elements(matcher->arena, path_text(matcher, path), array, view);
    take_elements(matcher, path, array, &elements, device);
}

void match_block(Matcher *matcher, const MemberPath *path, const shoal_layout *layout,
                 ArrayView view, uint64_t device) {
    if (layout->kind == SHOAL_LAYOUT_ARRAY && !layout->count) {
        match_runtime_array(matcher, path, layout, view, device);
        return;
    }
    if (layout->kind == SHOAL_LAYOUT_STRUCT && view_has_records(view)) {
        if (view.count != 1)
            fail_shape(matcher, path, layout, view, "it takes one record");
        for (uint64_t i = 0; i < layout->count; i++) {
            const shoal_member *member = &layout->members[i];
            match_block(matcher, &(MemberPath){path, member->name}, member->layout,
                        find_field(matcher, path, layout, i, view_of_item(view, 0)),
                        device + member->offset);
        }
        return;
    }
    if (layout->kind == SHOAL_LAYOUT_ARRAY && !is_raw(layout, view)) {
        check_type(matcher, path, layout, view);
        Elements elements = {.reading = read_block(matcher, path, layout, view)};
        uint64_t each = elements.reading == READ_PACKED ? count_items(layout->element, view)
                                                        : layout->stride / scalar_size_in(layout);
        if (view_split(matcher->arena, view, each, true, &elements.outer, &elements.inner) &&
            elements.outer.count == layout->count) {
            plan_elements(matcher, path, layout, &elements, device);
            return;
        }
    }
    plan_segment(&matcher->planner, (ArrayView){.count = 1}, device, layout->size);
    match_element(matcher, path, layout, view, 0);
}

void match_fixed_array(Matcher *matcher, const MemberPath *path, const shoal_layout *array,
                       ArrayView view) {
    Elements elements;
    check_type(matcher, path, array, view);
    bool longer_is_taken = !matcher->target->is_value && view.count != count_items(array, view) &&
                           (view_has_records(view) || !is_stored_form(array, view));
    if (split_elements(matcher, path, array, view, &elements) &&
        (elements.outer.count == array->count ||
         (longer_is_taken && elements.outer.count > array->count))) {
        if (matcher->target->is_value && elements.reading == READ_PACKED)
            read_block(matcher, path, array, view);
        take_elements(matcher, path, array, &elements, 0);
        return;
    }
    match_block(matcher, path, array, view, 0);
    matcher->result.count = array->count;
}

void match_open_struct(Matcher *matcher, const MemberPath *path, ArrayView view) {
    const ParamLayout *wanted = matcher->target->param_layout;
    const shoal_layout *layout = wanted->layout;
    check_type(matcher, path, layout, view);
    uint64_t scalar = scalar_size_in(layout), size = view.count * scalar;
    uint64_t head = packed_size_of(layout), each = MAX(wanted->packed_size, 1);
    bool dense = head == wanted->prefix && each == wanted->stride;
    bool as_stored = size >= wanted->prefix && (size - wanted->prefix) % wanted->stride == 0;
    bool packed = size >= head && (size - head) % each == 0;
    if (!dense && as_stored == packed)
        fail_shape(matcher, path, layout, view,
                   "that does not tell whether it holds the padding, so give one record, or bytes");
    if (!as_stored && !packed)
        fail_shape(matcher, path, layout, view, "its array would not have whole elements");
    uint64_t count = as_stored ? (size - wanted->prefix) / wanted->stride : (size - head) / each;
    matcher->result.count = count;
    matcher->size = wanted->prefix + count * wanted->stride;
    if (as_stored && view.item_size == scalar) {
        plan_in_c_order(&matcher->planner, view);
        return;
    }
    plan_segment(&matcher->planner, (ArrayView){.count = 1}, 0, matcher->size);
    plan_numbers(&matcher->planner, layout, view, as_stored ? READ_AS_STORED : READ_PACKED, 0,
                 count);
}
