// Moves large host arrays past the device in chunks, through a small ring of staging, so that
// filling one chunk, the device's work on another and draining a third overlap.
#pragma once

#include "core/device/job.h"
#include "core/memory/host_array.h"

// One array's part in each chunk.
typedef struct RingArray {
    HostArray array;
    uint64_t chunk_size; // whole elements
    bool fill, clear;    // staging starts as the array's bytes, or as zeros
    bool drain;          // and is copied back afterwards
} RingArray;

// Adds one chunk's steps to the job. `staging` has a block for each array.
typedef void (*ChunkWork)(Job *job, void *state, uint64_t chunk, Block *const *staging);

// Returns when every array has been read and, where it drains, written. Releases the device's lock
// while it copies.
void staging_ring_run(Job *job, const RingArray *ring_arrays, uint32_t array_count,
                      uint64_t chunk_count, ChunkWork work, void *state);

// A good chunk size for arrays of `size` bytes in all.
uint64_t staging_chunk_size(uint64_t size);

static inline HostArray ring_array_chunk(const RingArray *ring_array, uint64_t chunk) {
    return host_array_part(ring_array->array, chunk * ring_array->chunk_size,
                           ring_array->chunk_size);
}
