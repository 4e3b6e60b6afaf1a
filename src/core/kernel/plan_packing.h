// Builds the Packing for an array, once match_array.c has decided what its items mean.
#pragma once

#include "core/kernel/array_view.h"
#include "core/memory/host_array.h"

// How a run of numbers fills a layout.
typedef enum Reading {
    READ_PACKED,   // one for each scalar, with no padding, and matrices by column
    READ_AS_STORED // as the kernel stores them, padding and all
} Reading;

typedef struct Planner {
    Arena *arena;
    const char *name; // the parameter's
    Packing packing;
} Planner;

// Starts a segment with an element for each item of `outer`. The runs that follow are its own.
void plan_segment(Planner *planner, ArrayView outer, uint64_t device, uint64_t stride);
// Adds the runs that fill one layout, at `device` in the element, from a view of numbers or bytes.
// `tail` is the length of the runtime array in the layout, if it has one.
void plan_numbers(Planner *planner, const shoal_layout *layout, ArrayView view, Reading reading,
                  uint64_t device, uint64_t tail);
// Adds the runs that put a view's items side by side, from `device` in the element.
void plan_items(Planner *planner, ArrayView view, uint64_t device);
// A whole segment that does the same.
void plan_in_c_order(Planner *planner, ArrayView view);
// The array with its packing; or with none, where its bytes are already the device's.
HostArray plan_finish(Planner *planner, ArrayView view, const void *data, uint64_t size);
