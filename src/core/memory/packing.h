// Copies between a host array and the kernel's layout, where the two do not have the same bytes.
//
// Take `array<vec3f>` and every second row of a (6, 3) array of f32. That is one segment of three
// elements, which lie 24 bytes apart on the host and 16 apart on the device, and each element is
// one run of 12 bytes. A struct that ends in a runtime array has a segment for each member.
#pragma once

#include "base/arena.h"

typedef struct ArrayAxis {
    uint64_t extent;
    int64_t stride; // in bytes, on the host
} ArrayAxis;

// Bytes of one element that lie together both on the host and on the device.
typedef struct ByteRun {
    int64_t host;
    uint64_t device, size;
    uint32_t swap; // the size of its scalars, if the host has them in the other byte order; else 0
    bool is_bool;  // it is one bool, which has one byte on the host and four on the device
} ByteRun;

// Elements that are evenly spaced on the device, and lie along some axes on the host.
typedef struct Segment {
    int64_t host;
    uint64_t device, stride, count;
    uint32_t first_axis, rank;
    uint32_t first_run, run_count;
} Segment;

// Host memory that belongs to the array: `size` bytes at each index of some axes.
typedef struct Footprint {
    int64_t host;
    uint64_t size;
    uint32_t first_axis, rank;
} Footprint;

// Offsets on the host count from the array's first item, so they may be negative.
typedef struct Packing {
    LIST(Segment) segments;
    LIST(Footprint) footprints;
    LIST(ByteRun) runs;
    LIST(ArrayAxis) axes;
    bool has_padding; // some bytes on the device are in no run
} Packing;

typedef enum Direction { TO_STAGING, FROM_STAGING, CLEAR_STAGING, CLEAR_HOST } Direction;

// The offset of an item, by its index in C order.
int64_t offset_along(const ArrayAxis *axes, uint32_t rank, uint64_t index);

// Moves the bytes that the device holds from `start` to `start + size`, which are at `staging`.
// It leaves the device's padding alone. The range may cut an element anywhere but within a bool.
void packing_move(const Packing *packing, uint8_t *host, uint8_t *staging, uint64_t start,
                  uint64_t size, Direction direction);

// A copy in one block of packing_copy_size bytes, for work that outlives the call's arena.
size_t packing_copy_size(const Packing *packing);
const Packing *packing_copy(void *block, const Packing *packing);
