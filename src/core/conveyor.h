// Moves large host arrays past the device in chunks, through a small ring of staging, so that
// filling one chunk, the device's work on another and draining a third overlap.
#pragma once

#include "core/host_array.h"
#include "core/job.h"

// One array's part in each chunk.
typedef struct Belt {
    HostArray array;
    uint64_t chunk_size; // whole elements
    bool fill, clear;    // staging starts as the array's bytes, or as zeros
    bool drain;          // and is copied back afterwards
} Belt;

// Adds one chunk's steps to the job. `staging` has a block for each belt.
typedef void (*ChunkWork)(Job *job, void *state, uint64_t chunk, Block *const *staging);

// Returns when every array has been read and, where it drains, written. Releases the device's lock
// while it copies.
void conveyor_run(Job *job, const Belt *belts, uint32_t belt_count, uint64_t chunk_count,
                  ChunkWork work, void *state);

// A good chunk size for arrays of `size` bytes in all.
uint64_t conveyor_chunk_size(uint64_t size);

static inline HostArray belt_part(const Belt *belt, uint64_t chunk) {
    return host_array_part(belt->array, chunk * belt->chunk_size, belt->chunk_size);
}
