// A buffer: a block on one device at a time.
#pragma once

#include "core/device/job.h"
#include "core/memory/host_array.h"

struct shoal_buffer {
    atomic_uint references;
    // Constant.
    shoal_context *context;
    uint64_t size;
    uint64_t skew; // how far a wrapped address is from an aligned one
    shoal_type type;
    shoal_usage usage;
    bool constant, wrapped, piped;

    // It stays where it is while anyone holds it.
    Mutex lock;
    Condition released;
    uint32_t holders;
    atomic_uint fixed; // by its creator, by a handle given out, or by each sequence that uses it
    _Atomic(shoal_device *) device;
    Block *block;
};

struct shoal_texture {
    shoal_buffer *buffer;
    TextureShape shape;
};

// As shoal_buffer_create, with options already read, and without a report.
shoal_status buffer_create(HostArray content, shoal_buffer_options options, shoal_buffer **buffer);
shoal_buffer *buffer_retain(shoal_buffer *buffer);

// Moves buffers to `device` and keeps them there until they are let go. The list may repeat a
// buffer; it is sorted, and `count` shrinks. The caller holds no device's lock.
shoal_status buffers_hold(shoal_buffer **buffers, uint32_t *count, shoal_device *device);
void buffers_release(shoal_buffer *const *buffers, uint32_t count);
// Runs a job on the device that holds the buffer.
shoal_status buffer_run_job(shoal_buffer *buffer, JobWork work, void *state);

// Whether two buffers can be the same memory, as one that is wrapped can.
bool buffers_may_alias(const shoal_buffer *a, const shoal_buffer *b);
shoal_status buffer_check_range(const shoal_buffer *buffer, uint64_t offset, uint64_t size);
shoal_status check_sampling(uint64_t flags);
