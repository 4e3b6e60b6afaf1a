// Whether two parameters that share a pipe would find the same numbers in it.
#include "core/sequence/sequence.h"

#include <inttypes.h>
#include <string.h>

// Arrays repeat themselves, so their first elements stand for the rest.
enum { COMPARED_ELEMENTS = 16 };

typedef struct Comparison {
    Arena *arena;
    const char *difference; // the first that was found, or NULL
} Comparison;

static bool is_one_number(const shoal_layout *layout) {
    return layout->kind == SHOAL_LAYOUT_SCALAR || layout->kind == SHOAL_LAYOUT_OPAQUE;
}

static const shoal_layout *child_of(const shoal_layout *layout, uint64_t index, uint64_t *offset) {
    bool is_struct = layout->kind == SHOAL_LAYOUT_STRUCT;
    *offset = is_struct ? layout->members[index].offset : index * layout->stride;
    return is_struct ? layout->members[index].layout : layout->element;
}

// The scalar that holds a byte, and in `start` where that begins. NULL for padding.
static const shoal_layout *scalar_at(const shoal_layout *layout, uint64_t byte, uint64_t *start) {
    if (is_one_number(layout)) {
        *start = 0;
        return byte < layout->size ? layout : NULL;
    }
    bool is_array = layout->kind == SHOAL_LAYOUT_ARRAY;
    uint64_t first = is_array ? byte / MAX(layout->stride, 1) : 0;
    uint64_t end =
        is_array && (!layout->count || first < layout->count) ? first + 1 : layout->count;
    for (uint64_t i = first, offset; i < end; i++) {
        const shoal_layout *child = child_of(layout, i, &offset);
        const shoal_layout *found = byte >= offset ? scalar_at(child, byte - offset, start) : NULL;
        if (found) {
            *start += offset;
            return found;
        }
    }
    return NULL;
}

// Looks up each scalar of `part`, which starts at `at`, in the whole of the other layout.
static void compare_scalars(Comparison *comparison, const shoal_layout *part, uint64_t at,
                            const shoal_layout *other) {
    if (is_one_number(part)) {
        uint64_t start;
        const shoal_layout *found = scalar_at(other, at, &start);
        if (found && found->type && part->type && (found->type != part->type || start != at))
            comparison->difference = arena_format(
                comparison->arena, "byte %" PRIu64 " is in %s for one, and in %s for the other", at,
                part->name, found->name);
        return;
    }
    uint64_t count = part->count;
    if (part->kind == SHOAL_LAYOUT_ARRAY)
        count = count ? MIN(count, COMPARED_ELEMENTS) : COMPARED_ELEMENTS;
    for (uint64_t i = 0, offset; i < count && !comparison->difference; i++) {
        const shoal_layout *child = child_of(part, i, &offset);
        compare_scalars(comparison, child, at + offset, other);
    }
}

// Scalars of one type can still be misread, if members trade places or a matrix is transposed.
static void compare_shapes(Comparison *comparison, const shoal_layout *a, const shoal_layout *b) {
    if (a->kind == SHOAL_LAYOUT_ARRAY || b->kind == SHOAL_LAYOUT_ARRAY) {
        compare_shapes(comparison, a->kind == SHOAL_LAYOUT_ARRAY ? a->element : a,
                       b->kind == SHOAL_LAYOUT_ARRAY ? b->element : b);
    } else if (a->kind == SHOAL_LAYOUT_MATRIX && b->kind == a->kind) {
        if (a->stride != b->stride || a->element->stride != b->element->stride)
            comparison->difference = "their matrices are laid out differently";
    } else if (a->kind == SHOAL_LAYOUT_STRUCT && b->kind == a->kind) {
        for (const shoal_member *one = a->members; one < a->members + a->count; one++)
            for (const shoal_member *other = b->members; other < b->members + b->count; other++)
                if (one->offset == other->offset)
                    compare_shapes(comparison, one->layout, other->layout);
                else if (one->name && other->name && *one->name &&
                         strcmp(one->name, other->name) == 0)
                    comparison->difference = arena_format(comparison->arena,
                                                          "`%s` is at offset %" PRIu64
                                                          " in one and %" PRIu64 " in the other",
                                                          one->name, one->offset, other->offset);
    }
}

static bool is_array(const ParamLayout *param) {
    return param->element != param->layout;
}

// Elements may be regrouped, as four f32 into a vec4, where neither side has padding.
static bool strides_agree(const ParamLayout *a, const ParamLayout *b) {
    bool regroups = a->packed_size == a->stride && b->packed_size == b->stride &&
                    (a->layout->type == b->layout->type || is_one_number(a->element) ||
                     is_one_number(b->element));
    return a->stride == b->stride || !is_array(a) || !is_array(b) || regroups;
}

void check_pipe_types(Arena *arena, const char *pipe, PipeUse first, PipeUse second) {
    const ParamLayout *a = pipe_use_layout(first), *b = pipe_use_layout(second);
    Comparison comparison = {arena};
    if (!strides_agree(a, b))
        comparison.difference =
            arena_format(arena, "their strides are %" PRIu64 " and %" PRIu64, a->stride, b->stride);
    else if (a->layout->type && b->layout->type && a->layout->type != b->layout->type)
        comparison.difference = "their numbers have different types";
    if (!comparison.difference)
        compare_shapes(&comparison, a->layout, b->layout);
    if (!comparison.difference && !(a->layout->type && b->layout->type)) {
        compare_scalars(&comparison, a->layout, 0, b->layout);
        compare_scalars(&comparison, b->layout, 0, a->layout);
    }
    if (comparison.difference)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "pipe `%s` holds %s in pass `%s`, and `%s` takes %s; %s, so declare them alike",
                   pipe, a->element->name, first.pass->name,
                   second.pass->call.kernel->signature->info.params[second.param]->name,
                   b->element->name, comparison.difference);
}
