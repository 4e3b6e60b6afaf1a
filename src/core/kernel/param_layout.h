// What a parameter's layout asks of the data given for it, worked out once for each kernel.
#pragma once

#include "spirv/reflect.h"

typedef struct ParamLayout {
    const shoal_layout *layout;
    // It is `prefix` bytes and then a runtime array; or else of a fixed size, which is `prefix`.
    bool runtime;
    uint64_t prefix;
    // Of the runtime array, or of the fixed array that it is; else the whole of it.
    const shoal_layout *element;
    uint64_t stride;
    uint64_t packed_size; // of an element without its padding
    // Of a runtime array of scalars or vectors with no padding, the numbers in an element; else 0.
    uint32_t plain_width;
    uint64_t declared_size; // as in Param
} ParamLayout;

// The layout may be NULL.
ParamLayout param_layout_of(const shoal_layout *layout);
// A copy of an array, or of a struct that ends in one, in which that is a runtime array.
const shoal_layout *with_open_end(Arena *arena, const shoal_layout *layout);
// These two leave out a runtime array.
uint64_t count_scalars(const shoal_layout *layout);
uint64_t packed_size_of(const shoal_layout *layout);
// Its size with all the padding that a host's type could count as part of it.
uint64_t padded_size_of(const shoal_layout *layout);
// The size of its first scalar.
uint64_t scalar_size_in(const shoal_layout *layout);

static inline bool is_row_major(const shoal_layout *layout) {
    return layout->kind == SHOAL_LAYOUT_MATRIX && layout->element &&
           layout->element->stride > layout->stride;
}

// Whether elements that lack their padding can be told by their size alone.
static inline bool can_repack_by_size(const ParamLayout *param_layout) {
    return param_layout->packed_size && param_layout->packed_size < param_layout->stride &&
           !(param_layout->runtime && param_layout->prefix);
}

static inline bool may_write(const Param *param) {
    return param->info.written || param->info.maybe_written;
}
