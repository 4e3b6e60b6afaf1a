// What a parameter's layout asks of the data given for it, worked out once for each kernel.
#pragma once

#include "core/memory/host_array.h"
#include "spirv/reflect.h"

typedef struct ParamLayout {
    const shoal_layout *layout;
    // It is `prefix` bytes and then a runtime array; or else of a fixed size, which is `prefix`.
    bool runtime;
    uint64_t prefix;
    // Of the runtime array, or of the fixed array that it is; else the whole of it.
    const shoal_layout *element;
    uint64_t stride;
    uint64_t packed_size;   // of an element without its padding
    const Packing *packing; // where there is padding that can be put in
} ParamLayout;

// The layout may be NULL.
ParamLayout param_layout_of(Arena *arena, const shoal_layout *layout);
// Those of a runtime array are not counted.
uint64_t count_scalars(const shoal_layout *layout);

static inline bool may_write(const Param *param) {
    return param->info.written || param->info.maybe_written;
}
