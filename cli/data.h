// Describes the command's arrays to the library, and chooses the form in which results are saved.
#pragma once

#include "array.h"

// The runtime array that a layout is, or ends with; else NULL.
const shoal_layout *layout_open_end(const shoal_layout *layout);

// The dtype and shape of a result, which has no padding. `shape` is that of the layout's array.
Array result_form(const shoal_layout *layout, Shape shape);
// The bytes that the kernel has for it, where that array has `count` elements.
uint64_t size_in_kernel(const shoal_layout *layout, uint64_t count);

Array raw_array(Bytes bytes);
shoal_arg array_argument(shoal_arg_kind kind, const char *name, const Array *array);
