#include "layout.h"

#include <inttypes.h>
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

// All but the bytes themselves.
static KernelData describe(const shoal_layout *layout, Shape shape) {
    KernelData data = {.item = layout, .count = 1};
    if (layout->kind == SHOAL_LAYOUT_ARRAY) {
        data = (KernelData){.item = layout->element, shape_count(shape), layout->stride};
    } else {
        if (layout_open_end(layout))
            data.item = close_struct(layout, shape_count(shape));
        data.stride = data.item->size;
        shape = (Shape){0};
    }
    data.form = packed_form(data.item);
    data.form.shape = shape_join(shape, data.form.shape);
    data.bytes.size = multiply(data.count, data.stride);
    return data;
}

Array data_form(const shoal_layout *layout, Shape shape) {
    return describe(layout, shape).form;
}

KernelData data_of_shape(const shoal_layout *layout, Shape shape) {
    KernelData data = describe(layout, shape);
    data.bytes.data = allocate(data.count, data.stride);
    return data;
}

KernelData data_from_bytes(const shoal_layout *layout, Bytes bytes) {
    const shoal_layout *end = layout->kind == SHOAL_LAYOUT_ARRAY ? layout : layout_open_end(layout);
    uint64_t head = end == layout ? 0 : layout->size;
    KernelData data =
        describe(layout, SHAPE(end && bytes.size > head ? (bytes.size - head) / end->stride : 0));
    data.bytes = bytes;
    return data;
}

// ---- Copying ----

typedef struct Run {
    uint64_t kernel_offset, array_offset, size;
} Run;

// The runs of bytes that one item has in common with its dtype.
typedef struct Plan {
    Run *runs;
    size_t count;
    uint64_t array_stride;
} Plan;

// Tries the same position first, so that matching a whole struct takes linear time.
static const Field *find_field(const Dtype *dtype, const char *name, size_t position) {
    for (size_t i = 0; i < dtype->field_count; i++) {
        const Field *field = &dtype->fields[(position + i) % dtype->field_count];
        if (!strcmp(field->name, name))
            return field;
    }
    return NULL;
}

// Returns the array offset at which the layout's data ends. A bool is the low byte of its four.
static uint64_t plan_add(Plan *plan, const shoal_layout *layout, const Dtype *dtype, Run at) {
    if (repeats(layout)) {
        for (uint64_t i = 0; i < layout->count; i++, at.kernel_offset += layout->stride)
            at.array_offset = plan_add(plan, layout->element, dtype, at);
        return at.array_offset;
    }
    if (layout->kind == SHOAL_LAYOUT_STRUCT) {
        for (uint64_t i = 0; i < layout->count; i++) {
            const shoal_member *member = &layout->members[i];
            const Field *field = find_field(dtype, member->name, i);
            plan_add(plan, member->layout, &field->dtype,
                     (Run){at.kernel_offset + member->offset, at.array_offset + field->offset});
        }
    } else {
        Run *last = plan->count ? &plan->runs[plan->count - 1] : NULL;
        if (!last || last->kernel_offset + last->size != at.kernel_offset ||
            last->array_offset + last->size != at.array_offset)
            *(last = APPEND(plan->runs, plan->count)) = at;
        last->size += dtype->size;
    }
    return at.array_offset + dtype->size;
}

static Plan plan_for(const KernelData *data, const Dtype *dtype) {
    Plan plan = {0};
    plan.array_stride = plan_add(&plan, data->item, dtype, (Run){0});
    return plan;
}

static bool plan_is_identity(const Plan *plan, const KernelData *data) {
    return plan->count == 1 && plan->runs[0].size == data->stride &&
           plan->array_stride == data->stride;
}

static void copy_items(const Plan *plan, const KernelData *data, char *array, bool to_kernel) {
    char *kernel = data->bytes.data;
    for (uint64_t i = 0; i < data->count; i++, kernel += data->stride, array += plan->array_stride)
        for (const Run *run = plan->runs; run < plan->runs + plan->count; run++) {
            char *sides[] = {array + run->array_offset, kernel + run->kernel_offset};
            memcpy(sides[to_kernel], sides[!to_kernel], run->size);
        }
}

Array data_to_array(const KernelData *data) {
    Dtype dtype = packed_form(data->item).dtype;
    Plan plan = plan_for(data, &dtype);
    Array array = data->form;
    array.data = data->bytes.data;
    if (!plan_is_identity(&plan, data)) {
        array.data = allocate(data->count, plan.array_stride);
        copy_items(&plan, data, array.data, false);
    }
    return array;
}

static KernelData fill(KernelData data, const Dtype *dtype, char *items) {
    Plan plan = plan_for(&data, dtype);
    data.bytes.data = items;
    if (!plan_is_identity(&plan, &data)) {
        data.bytes.data = allocate(data.count, data.stride);
        copy_items(&plan, &data, items, true);
    }
    return data;
}

// ---- Matching an array with a layout ----

typedef struct Match {
    const shoal_layout *layout;
    const Array *array;
    const char *path, *name;
} Match;

static _Noreturn void refuse_dtype(const Match *match, const Dtype *wanted) {
    const Dtype *dtype = &match->array->dtype;
    const char *text = dtype_text(wanted);
    fail("%s holds %s, but %s is %s; %s", match->path, dtype_text(dtype), match->name,
         match->layout->name,
         dtype->type == SHOAL_TYPE_ANY || wanted->type == SHOAL_TYPE_ANY
             ? format("save it with the dtype %s", text)
             : format("convert it with .astype(numpy.%s)", text));
}

static _Noreturn void refuse_shape(const Match *match, const char *cure) {
    fail("%s has the shape %s, but %s is %s; %s", match->path, shape_text(match->array->shape),
         match->name, match->layout->name, cure);
}

static bool dtype_fits(const Dtype *dtype, const Dtype *wanted) {
    if (dtype->type != wanted->type || dtype->field_count != wanted->field_count ||
        (!wanted->field_count && dtype->size != wanted->size))
        return false;
    for (size_t i = 0; i < wanted->field_count; i++) {
        const Field *want = &wanted->fields[i], *field = find_field(dtype, want->name, i);
        if (!field || !dtype_fits(&field->dtype, &want->dtype) ||
            shape_count(field->shape) != shape_count(want->shape) ||
            (field->shape.rank > 1 &&
             strcmp(shape_text(field->shape), shape_text(want->shape)) != 0))
            return false;
    }
    return true;
}

// Whether the array's last axes together take exactly `size` bytes. Gives the axes before them.
static bool split_axes(const Array *array, uint64_t size, Shape *outer) {
    uint64_t inner = array->dtype.size;
    for (*outer = array->shape; inner < size && outer->rank;)
        inner = multiply(inner, outer->extents[--outer->rank]);
    return inner == size;
}

// A struct that is not in an array, from one record.
static KernelData match_record(const Match *match) {
    const shoal_layout *layout = match->layout, *end = layout_open_end(layout);
    const Array *array = match->array;
    uint64_t length = 0;
    if (end) {
        const Field *field = find_field(&array->dtype, layout->members[layout->count - 1].name, 0);
        length = field && field->shape.rank ? field->shape.extents[0] : 1;
    }
    KernelData data = describe(layout, SHAPE(length));
    if (!dtype_fits(&array->dtype, &data.form.dtype))
        refuse_dtype(match, &data.form.dtype);
    if (shape_count(array->shape) != shape_count(data.form.shape))
        refuse_shape(match, "save one record");
    data.form.shape = array->shape;
    return fill(data, &array->dtype, array->data);
}

// Anything else that is not an array, from its scalars in order.
static KernelData match_scalars(const Match *match) {
    const shoal_layout *layout = match->layout, *end = layout_open_end(layout);
    const Array *array = match->array;
    Array head = packed_form(layout), element = packed_form(end ? end->element : layout);
    uint64_t size = array_size(array), fixed = array_size(&head);
    uint64_t length = end && size > fixed ? (size - fixed) / array_size(&element) : 0;
    KernelData data = describe(layout, SHAPE(length));
    if (array->dtype.type != layout->type || layout->type == SHOAL_TYPE_ANY)
        refuse_dtype(match, &data.form.dtype);
    if (size != array_size(&data.form))
        refuse_shape(match, format("give %" PRIu64 " numbers, with no padding",
                                   array_size(&data.form) / array->dtype.size));
    data = fill(data, &data.form.dtype, array->data);
    data.form = *array;
    return data;
}

// Rows and then columns would fit as well, and be misread.
static void refuse_transposed(const Match *match, const shoal_layout *matrix) {
    Shape shape = match->array->shape;
    if (matrix->kind != SHOAL_LAYOUT_MATRIX || shape.rank < 2)
        return;
    uint64_t columns = matrix->count, rows = matrix->element->count;
    if (columns != rows && shape.extents[shape.rank - 2] == rows &&
        shape.extents[shape.rank - 1] == columns)
        refuse_shape(match, "matrices go by column, so save it after .swapaxes(-1, -2)");
}

// An array, from records or from scalars.
static KernelData match_elements(const Match *match) {
    const shoal_layout *layout = match->layout;
    const Array *array = match->array;
    Array element = packed_form(layout->element);
    bool records = array->dtype.type == SHOAL_TYPE_ANY;
    if (records ? !dtype_fits(&array->dtype, &element.dtype) : array->dtype.type != layout->type)
        refuse_dtype(match, &element.dtype);
    uint64_t size = records ? array->dtype.size * shape_count(element.shape) : array_size(&element);
    Shape outer;
    if (!split_axes(array, size, &outer)) {
        if (split_axes(array, layout->stride, &outer) && !records) { // padded already
            KernelData data = describe(layout, outer);
            data.bytes.data = array->data;
            return data;
        }
        uint64_t row = array->shape.rank ? array->shape.extents[array->shape.rank - 1] : 1;
        if (size != layout->stride || multiply(row, array->dtype.size) % size)
            refuse_shape(match, format("its elements are %" PRIu64 " bytes apart, so reshape it "
                                       "to (-1, %" PRIu64 ")",
                                       layout->stride, size / array->dtype.size));
        outer = SHAPE(array_size(array) / size);
    }
    KernelData data = describe(layout, outer);
    data = fill(data, records ? &array->dtype : &element.dtype, array->data);
    data.form.shape = array->shape;
    if (!records)
        data.form.dtype = array->dtype;
    return data;
}

// A type of which the kernel's compiler tells only the size.
static KernelData match_bytes(const Match *match) {
    const Array *array = match->array;
    KernelData data = data_from_bytes(match->layout, (Bytes){array->data, array_size(array)});
    if (data.count * data.stride != data.bytes.size)
        refuse_shape(match, format("give whole elements of %" PRIu64 " bytes", data.stride));
    data.form = *array;
    return data;
}

// A block of one member has that member's layout, so a record of one field stands for the field.
static Array unwrap(const shoal_layout *layout, Array array) {
    const Field *field = array.dtype.fields;
    Dtype wanted = packed_form(layout).dtype;
    if (array.dtype.field_count != 1 || find_field(&wanted, field->name, 0) ||
        multiply(field->dtype.size, shape_count(field->shape)) != array.dtype.size)
        return array;
    return (Array){field->dtype, shape_join(array.shape, field->shape), array.data};
}

KernelData data_from_array(const shoal_layout *layout, const Array *given, const char *path,
                           const char *name) {
    Array array = unwrap(layout, *given);
    Match match = {layout, &array, path, name};
    bool is_array = layout->kind == SHOAL_LAYOUT_ARRAY;
    if ((is_array ? layout->element : layout)->kind == SHOAL_LAYOUT_OPAQUE)
        return match_bytes(&match);
    refuse_transposed(&match, is_array ? layout->element : layout);
    if (is_array)
        return match_elements(&match);
    return array.dtype.type == SHOAL_TYPE_ANY ? match_record(&match) : match_scalars(&match);
}
