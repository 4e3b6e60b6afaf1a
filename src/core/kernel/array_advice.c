// What to tell the owner of an array that does not fit. The advice must keep the data's meaning: a
// cast of RGBA bytes to u32 makes four numbers of each pixel, and a cast of complex numbers to f32
// drops their imaginary parts, so where the bytes are already right the advice is a view.
#include "core/kernel/match_array.h"

#include "base/text.h"
#include "core/kernel/layout_shape.h"
#include "spirv/layout.h"

#include <inttypes.h>

static const char *numpy_name(Arena *arena, shoal_type type) {
    if (type == SHOAL_TYPE_BOOL)
        return "numpy.bool_";
    const char *stem = scalar_is_real(type) ? "float" : scalar_is_signed(type) ? "int" : "uint";
    return arena_format(arena, "numpy.%s%zu", stem, 8 * shoal_type_size(type));
}

static const char *list_members(Arena *arena, const shoal_layout *layout) {
    Text text = text_new(arena);
    for (uint64_t i = 0; i < layout->count; i++)
        text_format(&text, "%s%s: %s", i ? ", " : "", layout->members[i].name,
                    layout->members[i].layout->name);
    return text.data;
}

static const char *advise_records(Arena *arena, const shoal_layout *record) {
    return arena_format(arena, "give records with the fields %s (Python's Kernel.dtype has them)",
                        list_members(arena, record));
}

static const char *advise_for_complex(Arena *arena, const shoal_layout *layout, shoal_type given) {
    if (given == layout->type)
        return arena_format(arena,
                            "to pass the real and imaginary parts in turn, use .view(%s); to pass "
                            "the real parts, use .real",
                            numpy_name(arena, given));
    if (layout->type > SHOAL_TYPE_F16)
        return arena_format(arena,
                            "convert it with .astype(numpy.complex%zu), which is pairs of %s",
                            16 * shoal_type_size(layout->type), shoal_type_name(layout->type));
    return arena_format(arena, "take its parts with .view(%s), and convert those to %s",
                        numpy_name(arena, given), shoal_type_name(layout->type));
}

static const char *advise_for_numbers(Arena *arena, const shoal_layout *layout, ArrayView view) {
    shoal_type given = view.item->type, wanted = layout->type;
    const shoal_layout *element = layout->kind == SHOAL_LAYOUT_ARRAY ? layout->element : layout;
    uint64_t size = shoal_type_size(wanted), element_size = packed_size_of(element);
    uint64_t row = view.item_size * (view.rank ? view.axes[view.rank - 1].extent : 1);
    const char *name = shoal_type_name(wanted), *dtype = numpy_name(arena, wanted);
    bool integers = wanted > SHOAL_TYPE_BOOL && !scalar_is_real(wanted) && given != SHOAL_TYPE_BOOL;
    // Each row is one packed word, as a pixel is; or each word is one vector of narrow numbers.
    bool packs = integers && view.item_size < size && view.rank > 1 && row == size;
    bool unpacks = integers && !scalar_is_real(given) && view.item_size > size &&
                   view.item_size == element_size && row != view.item_size * element->count;
    if (packs || unpacks)
        return arena_format(arena,
                            "its bytes are those of %s, so describe it as that type (in NumPy, "
                            ".view(%s))",
                            name, dtype);
    const char *cast = arena_format(arena, "convert it to %s (in NumPy, .astype(%s))", name, dtype);
    bool may_be_bits = (given == SHOAL_TYPE_U8 && row % size == 0) ||
                       (given == SHOAL_TYPE_U16 && wanted == SHOAL_TYPE_F16) ||
                       (integers && view.item_size <= size && row % size == 0 &&
                        (view.item_size < size || scalar_is_real(given)));
    if (!may_be_bits || wanted == SHOAL_TYPE_BOOL)
        return cast;
    return arena_format(arena, "%s; or, if it holds the bits of %s already, use .view(%s)", cast,
                        name, dtype);
}

void refuse_type(Arena *arena, const char *name, const shoal_layout *layout, ArrayView view) {
    const shoal_layout *inner = innermost_element(layout);
    const char *given = shoal_type_name(view.item->type), *cure;
    bool is_complex = view.item->flags & SHOAL_ARRAY_COMPLEX;
    if (view_has_records(view)) {
        given = "records";
        cure = arena_format(arena, "give numbers of %s, such as one of its fields",
                            shoal_type_name(layout->type));
    } else if (!layout->type) {
        cure = inner->kind == SHOAL_LAYOUT_STRUCT ? advise_records(arena, inner) : "give bytes";
        if (view.item->type == SHOAL_TYPE_U8)
            cure = arena_format(arena, "%s; or, for the kernel's own bytes, use .view('V1')", cure);
    } else {
        cure = is_complex ? advise_for_complex(arena, layout, view.item->type)
                          : advise_for_numbers(arena, layout, view);
    }
    if (view.item->name && *view.item->name)
        cure =
            arena_format(arena, "%s, in the record's own dtype, such as Kernel.dtype gives", cure);
    arena_fail(arena, SHOAL_ERROR_ARGUMENT, "`%s` is %s in the kernel, and the data is %s%s; %s",
               name, layout->name, is_complex ? "complex " : "", given, cure);
}

void refuse_fields(Arena *arena, const char *name, const shoal_layout *layout,
                   const shoal_array *record) {
    Text fields = text_new(arena);
    for (size_t i = 0; i < record->field_count; i++)
        text_format(&fields, "%s%s", i ? ", " : "", record->fields[i].name);
    arena_fail(arena, SHOAL_ERROR_ARGUMENT,
               "`%s` holds %s in the kernel, and the data has the fields %.300s; %s", name,
               layout->name, fields.data, advise_records(arena, layout));
}

void refuse_shape(Arena *arena, const char *name, const shoal_layout *layout, ArrayView view,
                  const char *cure) {
    arena_fail(arena, SHOAL_ERROR_ARGUMENT,
               "`%s` is %s in the kernel, and the data has the shape %s; %s", name, layout->name,
               view_shape_text(arena, view), cure);
}

void refuse_elements(Arena *arena, const char *name, const shoal_layout *layout, ArrayView view) {
    Text cure = text_new(arena);
    text_format(&cure, "its elements are %" PRIu64 " bytes apart, so give the shape (%s",
                layout->stride,
                layout->count ? arena_format(arena, "%" PRIu64, layout->count) : "n");
    const shoal_layout *element = layout->element;
    for (; element->element; element = element->element)
        text_format(&cure, ", %" PRIu64, element->count);
    if (element->kind == SHOAL_LAYOUT_STRUCT && !view_has_records(view))
        text_format(&cure, ", %" PRIu64, count_scalars(element));
    text_add(&cure, ")");
    refuse_shape(arena, name, layout, view, cure.data);
}

void refuse_stride(Arena *arena, const char *name, const ParamLayout *param_layout, uint64_t stride,
                   const char *problem) {
    const char *repack = can_repack_by_size(param_layout)
                             ? arena_format(arena, ", or of %" PRIu64 " to have them repacked",
                                            param_layout->packed_size)
                             : "";
    arena_fail(arena, SHOAL_ERROR_ARGUMENT,
               "`%s` holds %s with a stride of %" PRIu64 " bytes, and %s; pass elements of %" PRIu64
               " bytes%s",
               name, param_layout->element->name, stride, problem, stride, repack);
}

void refuse_item_size(Arena *arena, const char *name, const ParamLayout *param_layout,
                      uint64_t size) {
    refuse_stride(arena, name, param_layout, param_layout->stride,
                  arena_format(arena, "the array's elements have %" PRIu64, size));
}
