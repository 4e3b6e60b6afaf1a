// Whether strided views of memory share a byte. Comparing their ends is not enough: two columns of
// one table lie between each other, and share nothing.
#pragma once

#include "core/memory/packing.h"

// `size` bytes at each index of the axes. It is not empty, and spans less than 2^48 bytes.
typedef struct StridedBytes {
    const uint8_t *first;
    uint64_t size;
    const ArrayAxis *axes;
    uint32_t rank;
} StridedBytes;

// The answers are exact. In general the question is as hard as subset sum, so for strides that take
// over four million steps to decide, the answer is the safe one, true.
bool strided_bytes_overlap(StridedBytes a, StridedBytes b);
// Whether two of its own indices share a byte, as they do along an axis whose stride is 0.
bool strided_bytes_repeat(StridedBytes bytes);
