// Choosing a device.
#pragma once

#include "core/device/context.h"

// What some work needs of a device.
typedef struct Needs {
    shoal_device_query query;
    uint32_t workgroup_size[3];
    uint32_t bindings;
    const DeviceList *unfit; // have been tried, and a search leaves them out; or NULL
} Needs;

// False, with a message, when the device cannot do it.
bool device_meets(const shoal_device *device, const Needs *needs, bool explain);
// The best match that will open, within the context's own choice of device where the query names
// none. The caller holds no device's lock.
shoal_status select_device(shoal_context *context, const Needs *needs, shoal_device **device);
// Loads every back end. The best device comes first.
shoal_status list_devices(shoal_context *context, DeviceList *list);
void set_thread_device(shoal_device *device);
// What shoal_device_use chose on this thread, if that is of this context.
shoal_device *thread_device(const shoal_context *context);
// Replaces NULL with this thread's device, or the best one.
shoal_status default_device(shoal_context *context, shoal_device **device);
