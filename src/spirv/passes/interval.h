// Writes code for the least and greatest values that an integer takes in a loop, or in all the
// threads of a launch.
#pragma once

#include "spirv/analysis/range.h"
#include "spirv/passes/edit.h"

// Signed, and each NULL where it is unknown. They are true only if IntervalWriter.assumed is.
typedef struct Interval {
    Inst *low, *high;
} Interval;

// What the intervals of a whole launch are made from.
typedef struct LaunchInputs {
    const bool *known;            // by Inst.id, below Ranges.bound: the host can work it out
    Inst *threads[3], *groups[3]; // their counts
} LaunchInputs;

typedef struct IntervalWriter {
    Builder builder; // at the end of the block that leads to the loop, if there is one
    Ranges *ranges;
    const Block *loop;
    Inst *assumed; // a bool, which grows with each call
    uint32_t fuel; // the steps that it may still take
    // In place of a loop. The host runs this code once for all threads, so it may be longer for the
    // sake of tighter intervals.
    const LaunchInputs *launch;
    bool comparing; // it is bounding the other side of a comparison
} IntervalWriter;

Interval write_interval(IntervalWriter *writer, Inst *value, const Block *at);
// Assumes whatever keeps an index below a limit that is the same throughout. False if it knows no
// way, and what is then assumed is of no use.
bool assume_index_below(IntervalWriter *writer, Inst *index, Inst *limit, const Block *at);
