// Host arrays that a device reaches with no staging copy, as shoal_host_alloc gives them.
#pragma once

#include "core/device/device.h"
#include "core/memory/host_array.h"

shoal_status pinned_alloc(shoal_device *device, uint64_t size, void **array);
// Does nothing if the array is not this device's.
void pinned_free(shoal_device *device, void *array);
// Where an array lies in pinned memory; a NULL block if it does not. The caller holds the lock.
Span find_pinned(const shoal_device *device, HostArray array);
// The same question, for a caller that does not hold the lock.
bool is_pinned(shoal_device *device, HostArray array);
