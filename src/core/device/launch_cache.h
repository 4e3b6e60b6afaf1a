// A device's last few launches on buffers, kept as finished steps. A loop makes the same calls
// again and again, and checking each afresh would add a quarter to the driver's own cost.
#pragma once

#include "core/device/queue.h"

enum { CACHED_LAUNCHES = 8, CACHED_SLOTS = 9, CACHED_BLOCK = 256, LAUNCH_KEY_SIZE = 1024 };

// All that a call said, with names and values in place of their addresses.
typedef struct LaunchKey {
    shoal_device *device; // that holds its buffers; NULL for a call that cannot be kept
    size_t size;
    uint8_t bytes[LAUNCH_KEY_SIZE];
} LaunchKey;

typedef struct CachedLaunch {
    LaunchKey key;
    uint64_t *credit; // how many more times it may run, or NULL for any number
    Step step;
    Use uses[CACHED_SLOTS];
    Binding bindings[CACHED_SLOTS];
    uint8_t block[CACHED_BLOCK];
} CachedLaunch;

// Guarded by the device's lock.
typedef struct LaunchCache {
    CachedLaunch launches[CACHED_LAUNCHES];
    uint32_t count, next;
} LaunchCache;

// Queues the launch if it is in the cache. It takes the device's lock.
bool launch_cache_run(const LaunchKey *key, shoal_ticket *ticket, shoal_status *status);
// `step` is the whole of the launch, and its buffers are held. `credit` is its tuning's, or NULL.
void launch_cache_add(shoal_device *device, const LaunchKey *key, const Step *step,
                      uint64_t *credit);
// Gives a launch another key, if it is in the cache. It takes the device's lock.
void launch_cache_rename(const LaunchKey *from, const LaunchKey *to);
// Before a buffer leaves the device, or a pipeline goes or is replaced. The caller holds the lock.
void launch_cache_clear(shoal_device *device);
