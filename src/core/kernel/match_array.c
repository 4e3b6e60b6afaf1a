// An array holds numbers, records or raw bytes, and the kernel wants an array of elements or one
// block. Matching first parts the array's axes into those that count the elements and those within
// one, and then works out where each scalar of one element lies on both sides.
//
//     kernel   array<Body>, where struct Body { mass: f32, place: vec3f } has a stride of 32
//     given    (100,) records of {place: f32 (3,), mass: f32}, of 16 bytes
//     result   100 elements, each of two runs: 4 bytes from 12 to 0, and 12 bytes from 0 to 16
#include "core/kernel/matcher.h"

#include "core/kernel/value.h"
#include "spirv/layout.h"

#include <string.h>

// ---- Raw bytes ----

// Only its size tells what a raw item is, such as a C struct, so one of another size is refused.
static bool holds_kernel_bytes(const ParamLayout *wanted, ArrayView view) {
    uint64_t size = view.item_size, stride = MAX(wanted->stride, 1);
    if (size == 1 || size == stride || (view.count == 1 && wanted->prefix))
        return true;
    if (wanted->element->kind == SHOAL_LAYOUT_OPAQUE)
        return stride == 1 || view.item->type || size % stride == 0;
    return wanted->element->kind == SHOAL_LAYOUT_SCALAR && wanted->packed_size == stride &&
           size % stride == 0;
}

static void match_bytes(Matcher *matcher, ArrayView view) {
    const ArrayTarget *target = matcher->target;
    const ParamLayout *wanted = target->param_layout;
    bool is_array = wanted->layout->kind == SHOAL_LAYOUT_ARRAY;
    matcher->size = view.count * view.item_size;
    if (can_repack_by_size(wanted) && view.item_size == wanted->packed_size && view.item_size > 1) {
        plan_segment(&matcher->planner, view, 0, wanted->stride);
        ArrayView item = {view.item, view.item_size, .count = 1};
        plan_numbers(&matcher->planner, wanted->element, view_as_bytes(matcher->arena, item),
                     READ_PACKED, 0, 0);
        matcher->size = view.count * wanted->stride;
    } else if (holds_kernel_bytes(wanted, view)) {
        plan_in_c_order(&matcher->planner, view);
    } else {
        refuse_item_size(matcher->arena, target->name, wanted, view.item_size);
    }
    if (target->is_value && !wanted->runtime)
        value_check_bytes(matcher->arena, wanted->layout, matcher->size, wanted->declared_size,
                          target->name);
    uint64_t head = wanted->runtime ? MIN(wanted->prefix, matcher->size) : 0;
    if (is_array || wanted->runtime)
        matcher->result.count = divide_up(matcher->size - head, wanted->stride);
    ArrayView outer, inner;
    if (is_array && wanted->stride % view.item_size == 0 &&
        view_split(matcher->arena, view, wanted->stride / view.item_size, false, &outer, &inner))
        matcher->result.rank = outer.rank;
}

// ---- Other forms ----

HostArray array_in_c_order(Arena *arena, ArrayView view, const void *data, const char *name) {
    Planner planner = {arena, name};
    plan_in_c_order(&planner, view);
    return plan_finish(&planner, view, data, view.count * view.item_size);
}

// A vertex kernel also takes bytes, and vectors of another length, as a vertex fetch would.
// Gives the layout that the array is then matched to.
static const shoal_layout *adopt_vertex_format(Matcher *matcher, const shoal_layout *layout,
                                               ArrayView view) {
    shoal_type type = view.item->type;
    bool is_bytes = type == SHOAL_TYPE_U8 || type == SHOAL_TYPE_I8;
    if (layout->element->kind > SHOAL_LAYOUT_VECTOR || (!is_bytes && type != layout->type))
        return layout;
    uint64_t own = count_scalars(layout->element);
    uint64_t last = view.rank > 1 ? view.axes[view.rank - 1].extent : 0;
    uint32_t channels = (uint32_t)(own > 1 && last >= 2 && last <= 4 ? last : own);
    if (type == layout->type && channels == own)
        return layout;
    matcher->result.format_type = type;
    matcher->result.format_channels = channels;
    const shoal_layout *vertex = layout_vector(matcher->arena, type, channels);
    return layout_array(matcher->arena, vertex, 0, vertex->size);
}

// ---- Any array ----

// A block of one member has that member's layout, so a record of one field stands for the field.
static ArrayView unwrap_sole_field(Arena *arena, const shoal_layout *layout, ArrayView view) {
    const shoal_layout *inner = innermost_element(layout);
    if (view.item->field_count != 1)
        return view;
    for (uint64_t i = 0; inner->kind == SHOAL_LAYOUT_STRUCT && i < inner->count; i++)
        if (strcmp(inner->members[i].name, view.item->fields->name) == 0)
            return view;
    return view_of_field(arena, view, view.item->fields);
}

bool match_plain_array(const ParamLayout *wanted, const shoal_array *array, const void *data,
                       ArrayMatch *match) {
    uint64_t width = wanted->plain_width;
    if (!width || !wanted->stride || !array || !data || array->type != wanted->layout->type ||
        array->flags || array->field_count || array->offset || !array->shape ||
        array->rank - 1 >= MAX_ARRAY_RANK)
        return false;
    uint64_t size = wanted->stride / width, last = array->shape[array->rank - 1];
    if ((array->item_size && array->item_size != size) || (width > 1 && last != width))
        return false;
    for (uint32_t i = array->rank; i--;) {
        if (array->strides && size && (uint64_t)array->strides[i] != size)
            return false;
        size = multiply_saturating(size, array->shape[i]);
    }
    *match =
        (ArrayMatch){{(uint8_t *)data, size}, size / wanted->stride, array->rank - (width > 1)};
    return size <= LARGEST_ARRAY;
}

// A buffer may be longer than its block needs. So may an array for a block that is written, unless
// the block has padding, which would leave in doubt where the array's numbers belong.
static bool takes_any_length(const ArrayTarget *target, ArrayView view) {
    const ParamLayout *wanted = target->param_layout;
    uint64_t size = view.count * view.item_size;
    if (target->in_place)
        return wanted->runtime || size > padded_size_of(wanted->layout) ||
               (size > wanted->layout->size && view.rank < 2);
    return !target->converts && view.item_size == scalar_size_in(wanted->layout) &&
           wanted->packed_size == wanted->layout->size && size > wanted->layout->size;
}

static void match_view(Matcher *matcher, const MemberPath *path, ArrayView view) {
    const ArrayTarget *target = matcher->target;
    const ParamLayout *wanted = target->param_layout;
    const shoal_layout *layout = wanted->layout;
    bool numbers = !view_has_records(view);
    if (is_raw(layout, view)) {
        match_bytes(matcher, view);
    } else if (layout->kind == SHOAL_LAYOUT_ARRAY && wanted->runtime) {
        layout = target->is_attribute ? adopt_vertex_format(matcher, layout, view) : layout;
        match_block(matcher, path, layout, view, 0);
    } else if (layout->kind == SHOAL_LAYOUT_ARRAY) {
        match_fixed_array(matcher, path, layout, view);
    } else if (wanted->runtime && numbers && !target->in_place) {
        match_open_struct(matcher, path, view);
    } else if (numbers && takes_any_length(target, view)) {
        check_type(matcher, path, layout, view);
        plan_in_c_order(&matcher->planner, view);
        matcher->size = view.count * view.item_size;
        if (wanted->runtime)
            matcher->result.count =
                (matcher->size - MIN(matcher->size, wanted->prefix)) / wanted->stride;
    } else {
        match_block(matcher, path, layout, view, 0);
    }
}

ArrayMatch match_array(Arena *arena, const ArrayTarget *target, const shoal_array *array,
                       const void *data) {
    ArrayMatch plain;
    if (match_plain_array(target->param_layout, array, data, &plain))
        return plain;
    const shoal_layout *layout = target->param_layout->layout;
    const MemberPath path = {NULL, target->name};
    Matcher matcher = {arena, target, data, {arena, target->name}, layout->size};
    matcher.result.count = 1;
    ArrayView view = view_of_array(arena, array, data, target->name);
    view = unwrap_sole_field(arena, layout, view);
    if (needs_conversion(&matcher, view)) {
        matcher.result.array = convert_array(&matcher, &path, view);
        return matcher.result;
    }
    match_view(&matcher, &path, view);
    matcher.result.array = plan_finish(&matcher.planner, view, data, matcher.size);
    if (target->is_written && matcher.result.array.packing && view_overlaps_itself(view, data))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the output `%s` overlaps itself, as a broadcast array does; give each element "
                   "its own memory",
                   target->name);
    if (target->in_place && (matcher.result.array.packing || view.offset))
        fail_shape(&matcher, &path, layout, view,
                   "a buffer is never repacked, so lay it out as the kernel does, padding and all "
                   "(Python's Kernel.dtype gives that form)");
    matcher.result.rank = MIN(matcher.result.rank, array->rank);
    return matcher.result;
}
