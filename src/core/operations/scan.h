// One launch of the scan kernel, which select and sort use too.
#pragma once

#include "core/operations/elements.h"
#include "core/operations/operator.h"

typedef struct Scan {
    const Elements *elements; // ready for a launch, and at least one
    Operator combiner;
    shoal_type number; // that it combines
    ArrayRef results;
    bool exclusive;
    // The elements are conditions, and the results are the first array's items for which they hold.
    bool selects;
    // Each is one number, or has a count of 0: what the results start from, and where they end.
    ArrayRef carry_in, carry_out;
} Scan;

void launch_scan(Operation *op, const Scan *scan);
