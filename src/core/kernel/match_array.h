// Matches a described array to a parameter's layout. These rules exist here alone, so that an array
// means the same from C, the command and Python. docs/arrays.md gives them in words.
#pragma once

#include "core/kernel/array_view.h"
#include "core/kernel/param_layout.h"
#include "core/memory/host_array.h"

// What an array is given for.
typedef struct ArrayTarget {
    const char *name;
    const ParamLayout *param_layout;
    bool is_value;     // a uniform, push constant or constant, whose matrices always go by column
    bool converts;     // numbers of another type are converted to the kernel's
    bool is_attribute; // it takes other vertex formats too
    bool in_place;     // the array is in a buffer, where it cannot be repacked
    bool is_written;   // so no two of its items may share a byte
} ArrayTarget;

typedef struct ArrayMatch {
    HostArray array;
    uint64_t count; // elements of the kernel's array; 1 where it has none
    uint32_t rank;  // of the leading axes that count them
    // An attribute's vertex format, where that is not the kernel's own type.
    shoal_type format_type;
    uint32_t format_channels;
} ArrayMatch;

// It reads `data` only to convert numbers. A refusal names the cure.
ArrayMatch match_array(Arena *arena, const ArrayTarget *target, const shoal_array *array,
                       const void *data);
// Its first step. Most arrays are the kernel's own scalars or vectors in C order, which need no
// plan and no memory, and cannot fail. False for any other.
bool match_plain_array(const ParamLayout *wanted, const shoal_array *array, const void *data,
                       ArrayMatch *match);
// An array's items side by side, in C order and this machine's byte order.
HostArray array_in_c_order(Arena *arena, ArrayView view, const void *data, const char *name);

// ---- array_advice.c ----

// These refuse an array for `layout`, which is the parameter's or a member's, and say what to do.
// `name` is as the user would write it: "bodies", or "bodies.position".
_Noreturn void refuse_type(Arena *arena, const char *name, const shoal_layout *layout,
                           ArrayView view);
_Noreturn void refuse_fields(Arena *arena, const char *name, const shoal_layout *layout,
                             const shoal_array *record);
_Noreturn void refuse_shape(Arena *arena, const char *name, const shoal_layout *layout,
                            ArrayView view, const char *cure);
// For a shape that does not hold whole elements of the array `layout`.
_Noreturn void refuse_elements(Arena *arena, const char *name, const shoal_layout *layout,
                               ArrayView view);
// For raw items, or bytes, that are not whole elements of `stride` bytes.
_Noreturn void refuse_stride(Arena *arena, const char *name, const ParamLayout *param_layout,
                             uint64_t stride, const char *problem);
_Noreturn void refuse_item_size(Arena *arena, const char *name, const ParamLayout *param_layout,
                                uint64_t size);
