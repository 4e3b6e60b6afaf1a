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
    bool untraced; // no fault can spoil it, so it is never poisoned

    // It stays where it is while anyone holds it.
    Mutex lock;
    Condition released;
    uint32_t holders;
    bool moving;
    atomic_uint fixed; // by its creator, by a handle given out, or by each sequence that uses it
    _Atomic(shoal_device *) device;
    Block *block;
};

// `options` names a context, and may leave the device out. Content with no data is zeros.
shoal_status buffer_create(HostArray content, shoal_buffer_options options, shoal_buffer **buffer);
// The same, with undefined content.
shoal_status buffer_allocate(uint64_t size, shoal_buffer_options options, shoal_buffer **buffer);
// `options` names a device.
shoal_status buffer_wrap(uint64_t handle, uint64_t size, shoal_buffer_options options,
                         shoal_buffer **buffer);
shoal_buffer *buffer_retain(shoal_buffer *buffer);
void buffer_release(shoal_buffer *buffer);
// Fixes it to its device for good, so that its handle can be given out.
shoal_status buffer_export(shoal_buffer *buffer);

// The caller has checked the ranges. `ticket` may be NULL.
shoal_status buffer_write(shoal_buffer *buffer, uint64_t offset, HostArray array,
                          shoal_ticket *ticket);
shoal_status buffer_read(shoal_buffer *buffer, uint64_t offset, HostArray array,
                         shoal_ticket *ticket);
shoal_status buffer_fill(shoal_buffer *buffer, uint64_t offset, uint32_t pattern, uint64_t size,
                         shoal_ticket *ticket);
shoal_status buffer_copy(shoal_buffer *to, uint64_t to_offset, shoal_buffer *from,
                         uint64_t from_offset, uint64_t size, shoal_ticket *ticket);

// Moves buffers to `device` and keeps them there until the hold ends. The list may repeat a
// buffer; it is sorted, and `count` shrinks. The caller holds no device's lock.
shoal_status buffers_hold(shoal_buffer **buffers, uint32_t *count, shoal_device *device);
void buffers_end_hold(shoal_buffer *const *buffers, uint32_t count);
// Runs a job on the device that holds the buffer.
shoal_status buffer_run_job(shoal_buffer *buffer, JobWork work, void *state);

// Whether two buffers can be the same memory, as one that is wrapped can.
bool buffers_may_alias(const shoal_buffer *a, const shoal_buffer *b);
shoal_status buffer_check_range(const shoal_buffer *buffer, uint64_t offset, uint64_t size);
