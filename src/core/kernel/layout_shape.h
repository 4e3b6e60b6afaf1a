// The two shapes that a layout has as an array of numbers. Packed, a mat3x3f is (3, 3), by column.
// As the kernel stores it, it is (3, 4), since each column is padded to 16 bytes.
#pragma once

#include "core/kernel/array_view.h"

typedef struct LayoutShape {
    uint64_t extents[MAX_ARRAY_RANK];
    uint32_t rank; // of its innermost axes, where it has more than these
} LayoutShape;

// A struct is one axis, of all its scalars; or, with `records`, an item.
LayoutShape packed_shape(const shoal_layout *layout, bool records);
// The layout is padded to `room` bytes, as an element is to its array's stride.
LayoutShape stored_shape(const shoal_layout *layout, uint64_t room);

bool view_ends_with(ArrayView view, const LayoutShape *shape);
// Whether the view ends with the shape's last two axes, the other way round.
bool view_ends_transposed(ArrayView view, const LayoutShape *shape);

// What is left of a layout without the arrays round it.
const shoal_layout *innermost_element(const shoal_layout *layout);
