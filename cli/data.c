#include "data.h"

#include <string.h>

static bool repeats(const shoal_layout *layout) {
    return layout->kind == SHOAL_LAYOUT_VECTOR || layout->kind == SHOAL_LAYOUT_MATRIX ||
           layout->kind == SHOAL_LAYOUT_ARRAY;
}

const shoal_layout *layout_open_end(const shoal_layout *layout) {
    if (layout->kind == SHOAL_LAYOUT_STRUCT && layout->count)
        layout = layout->members[layout->count - 1].layout;
    return layout->kind == SHOAL_LAYOUT_ARRAY && !layout->count ? layout : NULL;
}

// The layout without its padding. Vectors, matrices and arrays become the shape.
static Array packed_form(const shoal_layout *layout) {
    Array form = {0};
    for (; repeats(layout); layout = layout->element)
        *APPEND(form.shape.extents, form.shape.rank) = layout->count;
    if (layout->kind != SHOAL_LAYOUT_STRUCT) {
        form.dtype = layout->kind == SHOAL_LAYOUT_SCALAR ? dtype_of(layout->type)
                                                         : (Dtype){.size = layout->size};
        return form;
    }
    for (uint64_t i = 0; i < layout->count; i++) {
        Array member = packed_form(layout->members[i].layout);
        *APPEND(form.dtype.fields, form.dtype.field_count) =
            (Field){layout->members[i].name, form.dtype.size, member.dtype, member.shape};
        form.dtype.size = add(form.dtype.size, array_size(&member));
    }
    return form;
}

// A copy of a struct, in which the runtime array at its end has a length.
static const shoal_layout *close_struct(const shoal_layout *open, uint64_t length) {
    shoal_layout *copies = allocate(2, sizeof *copies), *closed = &copies[0], *end = &copies[1];
    shoal_member *members = allocate(open->count, sizeof *members);
    memcpy(members, open->members, open->count * sizeof *members);
    *end = *layout_open_end(open);
    end->count = length;
    members[open->count - 1].layout = end;
    *closed = *open;
    closed->members = members;
    closed->size = add(open->size, multiply(length, end->stride));
    return closed;
}

Array result_form(const shoal_layout *layout, Shape shape) {
    if (layout->kind != SHOAL_LAYOUT_ARRAY)
        return packed_form(layout_open_end(layout) ? close_struct(layout, shape_count(shape))
                                                   : layout);
    Array form = packed_form(layout->element);
    form.shape = shape_join(shape, form.shape);
    return form;
}

uint64_t size_in_kernel(const shoal_layout *layout, uint64_t count) {
    const shoal_layout *end = layout_open_end(layout);
    if (layout->kind == SHOAL_LAYOUT_ARRAY)
        return multiply(count, layout->stride);
    return add(layout->size, end ? multiply(count, end->stride) : 0);
}

Array raw_array(Bytes bytes) {
    return (Array){{.size = 1}, SHAPE(bytes.size), bytes.data};
}

static shoal_array describe_items(const Dtype *dtype, Shape shape) {
    size_t *extents = allocate(shape.rank, sizeof *extents);
    for (size_t i = 0; i < shape.rank; i++)
        extents[i] = shape.extents[i];
    shoal_array *fields = allocate(dtype->field_count, sizeof *fields);
    for (size_t i = 0; i < dtype->field_count; i++) {
        fields[i] = describe_items(&dtype->fields[i].dtype, dtype->fields[i].shape);
        fields[i].name = dtype->fields[i].name;
        fields[i].offset = dtype->fields[i].offset;
    }
    return (shoal_array){.type = dtype->type,
                         .rank = shape.rank,
                         .shape = extents,
                         .item_size = dtype->size,
                         .fields = fields,
                         .field_count = dtype->field_count,
                         .flags = (dtype->swapped ? SHOAL_ARRAY_SWAPPED : 0) |
                                  (dtype->is_complex ? SHOAL_ARRAY_COMPLEX : 0)};
}

shoal_arg array_argument(shoal_arg_kind kind, const char *name, const Array *array) {
    shoal_array *described = allocate(1, sizeof *described);
    *described = describe_items(&array->dtype, array->shape);
    if (array->fortran_order && shape_count(array->shape)) {
        ptrdiff_t *strides = allocate(array->shape.rank, sizeof *strides);
        for (size_t i = 0; i < array->shape.rank; i++)
            strides[i] =
                (ptrdiff_t)(i ? strides[i - 1] * array->shape.extents[i - 1] : array->dtype.size);
        described->strides = strides;
    }
    shoal_arg arg = shoal_make_arg(kind, SHOAL_TYPE_ANY, array->data, 0, 0);
    return SHOAL_NAMED(name, SHOAL_DESCRIBED(arg, described));
}
