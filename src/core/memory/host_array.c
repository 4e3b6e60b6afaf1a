#include "core/memory/host_array.h"

#include <string.h>

uint64_t host_array_own_size(HostArray array) {
    const Packing *packing = array.packing;
    return packing ? array.size / packing->stride * packing->packed_size : array.size;
}

HostArray host_array_part(HostArray array, uint64_t offset, uint64_t size) {
    HostArray before = {.size = MIN(offset, array.size), .packing = array.packing};
    if (before.size)
        array.data += host_array_own_size(before);
    array.size = MIN(size, array.size - before.size);
    return array;
}

bool host_arrays_overlap(HostArray a, HostArray b) {
    uintptr_t a_start = (uintptr_t)a.data, b_start = (uintptr_t)b.data;
    return a.size && b.size && a_start < b_start + host_array_own_size(b) &&
           b_start < a_start + host_array_own_size(a);
}

static void repack(HostArray array, uint8_t *staging, bool to_staging) {
    const Packing *packing = array.packing;
    uint8_t *packed = array.data;
    for (uint8_t *element = staging; element < staging + array.size; element += packing->stride)
        for (uint32_t i = 0; i < packing->run_count; i++) {
            uint8_t *padded = element + packing->runs[i].offset;
            uint8_t *to = to_staging ? padded : packed, *from = to_staging ? packed : padded;
            // A vec3 is the common case, and a constant size copies it without a call.
            if (packing->runs[i].size == 12)
                memcpy(to, from, 12);
            else
                memcpy(to, from, packing->runs[i].size);
            packed += packing->runs[i].size;
        }
}

void host_array_move(HostArray array, uint8_t *staging, Direction direction) {
    if (!array.size)
        return;
    // Padding must not show what the staging held for an earlier call.
    if (direction == CLEAR_STAGING || (array.packing && direction == TO_STAGING))
        memset(staging, 0, array.size);
    if (direction == CLEAR_STAGING)
        return;
    if (array.packing)
        repack(array, staging, direction == TO_STAGING);
    else if (direction == TO_STAGING)
        memcpy(staging, array.data, array.size);
    else
        memcpy(array.data, staging, array.size);
}
