// The bins of a histogram, in the form that its kernel finds them by.
#pragma once

#include "core/operations/operation.h"

typedef struct BinRange {
    double low, high;
} BinRange;

typedef struct Bins {
    const char *file;  // the WGSL that has bin_of
    shoal_arg args[3]; // for its bindings
    bool is_unit;      // each bin is one integer
    bool are_empty;    // no element of that type can be in any
} Bins;

// `type` is the wide type of the elements. The range is finite and not empty.
Bins plan_bins(Operation *op, shoal_type type, BinRange range, uint32_t count);
