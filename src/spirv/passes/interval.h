// Writes code, ahead of a loop, for the least and greatest values that an integer takes inside it.
#pragma once

#include "spirv/analysis/range.h"
#include "spirv/passes/edit.h"

// Signed, and each NULL where it is unknown. They are true only if IntervalWriter.assumed is.
typedef struct Interval {
    Inst *low, *high;
} Interval;

typedef struct IntervalWriter {
    Builder builder; // at the end of the block that leads to the loop
    Ranges *ranges;
    const Block *loop;
    Inst *assumed; // a bool, which grows with each call
    uint32_t fuel; // the steps that it may still take
} IntervalWriter;

Interval write_interval(IntervalWriter *writer, Inst *value, const Block *at);
// Assumes whatever keeps an index below a limit from outside the loop. False if it knows no way,
// and what is then assumed is of no use.
bool assume_index_below(IntervalWriter *writer, Inst *index, Inst *limit, const Block *at);
