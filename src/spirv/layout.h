// Layouts as reflection gives them, with their names. They live in an arena.
#pragma once

#include "base/arena.h"

// A bool takes 4 bytes.
shoal_layout *layout_scalar(Arena *arena, shoal_type type);
// A count of 1 gives the scalar.
shoal_layout *layout_vector(Arena *arena, shoal_type type, uint32_t count);
// A row-major matrix has its columns one scalar apart, and their components a row apart.
shoal_layout *layout_matrix(Arena *arena, shoal_type type, uint32_t columns, uint32_t rows,
                            uint64_t stride, bool row_major);
// A count of 0 makes a runtime array.
shoal_layout *layout_array(Arena *arena, const shoal_layout *element, uint64_t count,
                           uint64_t stride);
// Keeps `name` and `members`.
shoal_layout *layout_struct(Arena *arena, const char *name, const shoal_member *members,
                            uint32_t count);
// Keeps `name`.
shoal_layout *layout_opaque(Arena *arena, const char *name, uint64_t size);

static inline bool scalar_is_real(shoal_type type) {
    return type >= SHOAL_TYPE_F16;
}

// Of an integer.
static inline bool scalar_is_signed(shoal_type type) {
    return type >= SHOAL_TYPE_I8 && (type - SHOAL_TYPE_I8) % 2 == 0;
}
