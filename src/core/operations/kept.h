// The small buffers that a device keeps from one operation to the next.
//
// A call that repeats an earlier one then names the same buffers, so its launches are found in the
// launch cache. And a kernel that puts its own state in order needs no launch to zero that first.
#pragma once

#include "core/memory/buffer.h"

// Indices into KeptBuffers.buffers. Plain scratch memory takes the rest.
typedef enum KeptRole { KEPT_LOOK_BACK, KEPT_BINS, FIRST_KEPT_SCRATCH } KeptRole;

// One operation at a time has the use of them. False if another has.
bool kept_claim(shoal_device *device);
void kept_unclaim(shoal_device *device);
// A new reference to the buffer at that index. If it has fewer than `size` bytes, it is first
// replaced by that many zeros. The caller has claimed them.
shoal_status kept_obtain(shoal_device *device, uint32_t index, uint64_t size,
                         shoal_buffer **buffer);
// Gives them back to the pool, unless they are claimed.
void kept_release(shoal_device *device);
