// A user's array, seen as the bytes that the device holds for it.
#pragma once

#include "base/base.h"

enum { MAX_RUNS = 32 };

// Where the scalars of one element lie among its padding.
typedef struct Packing {
    uint32_t stride, packed_size;
    uint32_t run_count;
    struct {
        uint32_t offset, size;
    } runs[MAX_RUNS];
} Packing;

typedef struct HostArray {
    uint8_t *data;
    uint64_t size;          // on the device
    const Packing *packing; // NULL when the host's bytes are the device's
} HostArray;

typedef enum Direction { TO_STAGING, FROM_STAGING, CLEAR_STAGING } Direction;

// A part, clipped to the array. With a packing, it is whole elements.
HostArray host_array_part(HostArray array, uint64_t offset, uint64_t size);
uint64_t host_array_own_size(HostArray array);
bool host_arrays_overlap(HostArray a, HostArray b);
// A device reads staging fastest from the host's caches, so this uses no streaming stores.
void host_array_move(HostArray array, uint8_t *staging, Direction direction);
