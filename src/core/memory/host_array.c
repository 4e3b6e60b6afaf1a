#include "core/memory/host_array.h"

#include "core/memory/overlap.h"
#include "os/os.h"

#include <string.h>

// Padding is cleared this much at a time, so that the copy finds those bytes still in the cache.
#define CLEARED_AT_ONCE KIB(128)

HostArray host_array_part(HostArray array, uint64_t offset, uint64_t size) {
    offset = MIN(offset, array.size);
    if (array.packing)
        array.start += offset;
    else if (offset)
        array.data += offset;
    array.size = MIN(size, array.size - offset);
    return array;
}

static uint32_t count_footprints(HostArray array) {
    return array.packing ? array.packing->footprints.count : 1;
}

static StridedBytes footprint_of(HostArray array, uint32_t index) {
    if (!array.packing)
        return (StridedBytes){array.data, array.size};
    const Footprint *footprint = &array.packing->footprints.items[index];
    return (StridedBytes){array.data + footprint->host, footprint->size,
                          footprint->rank ? &array.packing->axes.items[footprint->first_axis]
                                          : NULL,
                          footprint->rank};
}

bool host_arrays_overlap(HostArray a, HostArray b) {
    uintptr_t a_start = (uintptr_t)a.data, b_start = (uintptr_t)b.data;
    if (!a.size || !b.size)
        return false;
    if (!a.packing && !b.packing)
        return a_start < b_start + b.size && b_start < a_start + a.size;
    for (uint32_t i = 0; i < count_footprints(a); i++)
        for (uint32_t j = 0; j < count_footprints(b); j++)
            if (strided_bytes_overlap(footprint_of(a, i), footprint_of(b, j)))
                return true;
    return false;
}

// Padding must not show what the staging held for an earlier call.
static void pack_with_padding(HostArray array, uint8_t *staging) {
    for (uint64_t done = 0; done < array.size; done += CLEARED_AT_ONCE) {
        uint64_t size = MIN(CLEARED_AT_ONCE, array.size - done);
        memset(staging + done, 0, size);
        packing_move(array.packing, array.data, staging + done, array.start + done, size,
                     TO_STAGING);
    }
}

void host_array_move(HostArray array, uint8_t *staging, Direction direction) {
    if (!array.size)
        return;
    if (direction == CLEAR_STAGING)
        memset(staging, 0, array.size);
    else if (array.packing && array.packing->has_padding && direction == TO_STAGING)
        pack_with_padding(array, staging);
    else if (array.packing)
        packing_move(array.packing, array.data, staging, array.start, array.size, direction);
    else if (direction == TO_STAGING && array.outgrows_cache)
        copy_past_cache(staging, array.data, array.size);
    else if (direction == TO_STAGING)
        memcpy(staging, array.data, array.size);
    else if (direction == FROM_STAGING)
        memcpy(array.data, staging, array.size);
    else
        memset(array.data, 0, array.size);
}
