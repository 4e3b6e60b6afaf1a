// Moves data between NumPy's form of it and a kernel's layout, which may have padding.
#pragma once

#include "array.h"

// A parameter's data in the kernel's layout.
typedef struct KernelData {
    Bytes bytes;
    // It is `count` items. A struct that ends in a runtime array is one item.
    const shoal_layout *item;
    uint64_t count, stride;
    Array form; // the dtype and shape that it has as an output
} KernelData;

// The runtime array that a layout is, or ends with; else NULL.
const shoal_layout *layout_open_end(const shoal_layout *layout);

// In these two, `shape` is that of the layout's array, in elements.
Array data_form(const shoal_layout *layout, Shape shape);
// Zeros.
KernelData data_of_shape(const shoal_layout *layout, Shape shape);
KernelData data_from_bytes(const shoal_layout *layout, Bytes bytes);
// Points into the array if that is already in the kernel's layout. A refusal names the cure.
KernelData data_from_array(const shoal_layout *layout, const Array *given, const char *path,
                           const char *name);
Array data_to_array(const KernelData *data);
