// A user's array, seen as the bytes that the device holds for it.
#pragma once

#include "core/memory/packing.h"

typedef struct HostArray {
    uint8_t *data;
    uint64_t size;          // on the device
    const Packing *packing; // NULL when the host's bytes are the device's
    uint64_t start;         // with a packing: where this part begins among the device's bytes
    // A device reads staging fastest from the host's caches, but this is part of an upload that is
    // too long to stay there.
    bool outgrows_cache;
} HostArray;

// A part, clipped to the array.
HostArray host_array_part(HostArray array, uint64_t offset, uint64_t size);
// Whether they share a byte. A part of an array with a packing stands for all of it.
bool host_arrays_overlap(HostArray a, HostArray b);
// CLEAR_HOST takes no staging.
void host_array_move(HostArray array, uint8_t *staging, Direction direction);
