// What each kernel has cost on a device since its context began to keep a profile.
#pragma once

#include "base/hash.h"
#include "base/map.h"

// Guarded by the device's lock. An entry stays until the device closes, since a launch in flight
// holds the address of its time.
typedef struct DeviceProfile {
    Arena arena;
    Map by_kernel;
    LIST(shoal_profile_entry *) entries;
} DeviceProfile;

// Adds it if it is new. The caller holds the lock.
shoal_profile_entry *profile_entry(Arena *arena, shoal_device *device, Digest kernel,
                                   const char *name, const char *entry);

// The caller of these holds no device's lock.
shoal_status profile_start(shoal_context *context);
shoal_status profile_stop(shoal_context *context, shoal_profile **profile);
void profile_destroy(shoal_profile *profile);
// Writes the profile that SHOAL_PROFILE asked for, once, as the context closes or the process
// exits.
void profile_write(shoal_context *context);
