// A value, and a block that the kernel only reads, take numbers of any type that fit. So a Python
// dict, which arrives as a record of f64 and i64 fields, fills a struct of f32 and u32 by name.
#include "core/kernel/matcher.h"

#include "core/kernel/value.h"
#include "spirv/layout.h"

#include <string.h>

static bool has_other_types(const shoal_layout *layout, const shoal_array *item) {
    layout = innermost_element(layout);
    if (!item->field_count)
        return item->type && item->type != layout->type && layout->kind != SHOAL_LAYOUT_OPAQUE;
    for (uint64_t i = 0; layout->kind == SHOAL_LAYOUT_STRUCT && i < layout->count; i++)
        for (size_t j = 0; j < item->field_count; j++) {
            const shoal_array *field = &item->fields[(i + j) % item->field_count];
            if (strcmp(field->name, layout->members[i].name) != 0)
                continue;
            if (has_other_types(layout->members[i].layout, field))
                return true;
            break;
        }
    return false;
}

bool needs_conversion(const Matcher *matcher, ArrayView view) {
    const ArrayTarget *target = matcher->target;
    const ParamLayout *wanted = target->param_layout;
    // As a value, a flat list never holds padding, which lets it fill an array of any length.
    bool flat_list = target->is_value && wanted->runtime && view.item->type && view.rank < 2 &&
                     !is_raw(wanted->layout, view);
    return target->converts && (flat_list || has_other_types(wanted->layout, view.item));
}

HostArray convert_numbers(const Matcher *matcher, const MemberPath *path,
                          const shoal_layout *layout, ArrayView view) {
    Arena *arena = matcher->arena;
    const char *name = path_text(matcher, path);
    ParamLayout wanted = param_layout_of(layout);
    uint64_t each = count_scalars(wanted.element);
    ArrayView outer, inner;
    if (view.item->flags & SHOAL_ARRAY_COMPLEX && each % 2)
        refuse_type(arena, name, layout, view);
    if (layout->kind == SHOAL_LAYOUT_ARRAY && view.rank > 1 &&
        !view_split(arena, view, each, true, &outer, &inner))
        refuse_elements(arena, name, layout, view);
    if (wanted.runtime && layout->kind == SHOAL_LAYOUT_ARRAY &&
        wanted.element->kind > SHOAL_LAYOUT_VECTOR)
        layout = layout_array(arena, layout->element, view.count / MAX(each, 1), layout->stride);
    // Matrices must go the same way round as they would in the kernel's own type.
    if (view.count && view.count == count_scalars(layout) &&
        read_block(matcher, path, layout, view) == READ_AS_STORED && layout->type)
        wanted = param_layout_of(layout_array(arena, layout_scalar(arena, layout->type), view.count,
                                              scalar_size_in(layout)));
    value_check_limit(arena, view.count, name);
    uint8_t *gathered = arena_alloc(arena, view.count, view.item_size);
    host_array_move(array_in_c_order(arena, view, matcher->data, name), gathered, TO_STAGING);
    shoal_arg numbers =
        shoal_make_arg(SHOAL_ARG_VALUE, view.item->type, gathered, view.count, view.item_size);
    return value_encode(arena, &wanted, &numbers, name);
}

// The layout, with the length that the view gives to its runtime array.
static const shoal_layout *close_layout(Matcher *matcher, const MemberPath *path,
                                        const shoal_layout *layout, ArrayView view) {
    Arena *arena = matcher->arena;
    if (layout->kind == SHOAL_LAYOUT_ARRAY) {
        matcher->result.count = view.count / MAX(count_items(layout->element, view), 1);
        return layout_array(arena, layout->element, matcher->result.count, layout->stride);
    }
    if (!view_has_records(view) || view.count != 1)
        fail_shape(matcher, path, layout, view, "it takes one record");
    shoal_member *members = arena_copy(arena, layout->members, layout->count * sizeof *members);
    shoal_member *last = &members[layout->count - 1];
    last->layout = close_layout(matcher, &(MemberPath){path, last->name}, last->layout,
                                find_field(matcher, path, layout, layout->count - 1, view));
    return layout_struct(arena, layout->name, members, (uint32_t)layout->count);
}

HostArray convert_array(Matcher *matcher, const MemberPath *path, ArrayView view) {
    const ParamLayout *wanted = matcher->target->param_layout;
    const shoal_layout *layout = wanted->layout;
    if (layout->kind == SHOAL_LAYOUT_ARRAY)
        matcher->result.count = layout->count;
    if (!view_has_records(view)) {
        HostArray value = convert_numbers(matcher, path, layout, view);
        if (wanted->runtime)
            matcher->result.count = (value.size - wanted->prefix) / wanted->stride;
        return value;
    }
    uint64_t size = wanted->prefix;
    if (wanted->runtime) {
        layout = close_layout(matcher, path, layout, view);
        size += multiply_saturating(matcher->result.count, wanted->stride);
    }
    value_check_limit(matcher->arena, size, path->name);
    matcher->converted = arena_alloc(matcher->arena, size, 1);
    // Fields of another type are written as they are met, and the plan then brings the rest.
    plan_segment(&matcher->planner, (ArrayView){.count = 1}, 0, size);
    match_element(matcher, path, layout, view, 0);
    if (matcher->planner.packing.runs.count)
        packing_move(&matcher->planner.packing, (uint8_t *)matcher->data, matcher->converted, 0,
                     size, TO_STAGING);
    return (HostArray){matcher->converted, size};
}
