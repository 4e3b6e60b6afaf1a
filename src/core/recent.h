// A device's last few launches on buffers, kept as finished steps. A loop makes the same calls
// again and again, and checking each afresh would add a quarter to the driver's own cost.
#pragma once

#include "core/queue.h"

enum { RECENT_LAUNCHES = 8, RECENT_SLOTS = 8, RECENT_BLOCK = 256, RECENT_KEY = 1024 };

// All that a call said, with names and values in place of their addresses.
typedef struct LaunchKey {
    shoal_device *device; // that holds its buffers; NULL for a call that cannot be kept
    size_t size;
    uint8_t bytes[RECENT_KEY];
} LaunchKey;

typedef struct RecentLaunch {
    LaunchKey key;
    Step step;
    Use uses[RECENT_SLOTS];
    Binding bindings[RECENT_SLOTS];
    uint8_t block[RECENT_BLOCK];
} RecentLaunch;

// Guarded by the device's lock.
typedef struct Recent {
    RecentLaunch launches[RECENT_LAUNCHES];
    uint32_t count, next;
} Recent;

void recent_key(LaunchKey *key, const shoal_kernel *kernel, const shoal_launch_options *options,
                const shoal_arg *args, size_t count, size_t stride);
// Queues the launch if it is a recent one. It takes the device's lock.
bool recent_run(const LaunchKey *key, shoal_ticket *ticket, shoal_status *status);
// `step` is the whole of the launch, and its buffers are held.
void recent_keep(shoal_device *device, const LaunchKey *key, const Step *step);
// Before a buffer leaves the device, or a pipeline goes. The caller holds the lock.
void recent_forget(shoal_device *device);
