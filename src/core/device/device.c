#include "core/device/device.h"

#include "core/device/context.h"

#include <stdio.h>
#include <string.h>

void device_init(shoal_device *device, shoal_context *context, const Driver *driver,
                 const Adapter *adapter) {
    const shoal_device_info *info = &adapter->info;
    device->context = context;
    device->backend = driver->backend;
    device->driver = driver->state;
    device->adapter = *adapter;
    device->target = (Target){
        .features = info->features,
        .max_inline_block = adapter->max_inline_block,
        .max_workgroup_threads = info->max_workgroup_threads,
        .max_workgroup_memory = info->max_workgroup_memory,
        .subgroup_size = info->subgroup_size,
        .cpu_lanes = adapter->cpu_lanes,
        .cuts_loops = adapter->cuts_loops,
    };
    memcpy(device->target.max_workgroup_size, info->max_workgroup_size,
           sizeof info->max_workgroup_size);
    uint64_t ids[] = {info->backend, info->vendor_id, info->device_id, info->features};
    device->identity = digest_add_string(
        digest_add_string(digest_add((Digest){0}, ids, sizeof ids), info->name), info->driver);
    snprintf(device->label, sizeof device->label, "%s:%u (%s)", shoal_backend_name(info->backend),
             info->index, info->name);
    mutex_init(&device->lock);
    queue_init(&device->queue);
}

shoal_status device_lock(shoal_device *device) {
    TRY(drivers_check_process());
    mutex_lock(&device->lock);
    shoal_status status = queue_check(device);
    if (!device->open) {
        status = device->backend->device_open(device->driver, device->adapter.info.index,
                                              &device->state);
        device->open = !status;
        if (!status) {
            device->context->device_opened();
            context_log(device->context, SHOAL_LOG_INFO, "opened %s", device->label);
        }
    }
    if (status)
        mutex_unlock(&device->lock);
    return status;
}

bool device_lock_to_free(shoal_device *device) {
    if (!device->open || drivers_check_process())
        return false;
    mutex_lock(&device->lock);
    return true;
}

void device_unlock(shoal_device *device) {
    mutex_unlock(&device->lock);
}

shoal_status device_open(shoal_device *device) {
    TRY(device_lock(device));
    device_unlock(device);
    return SHOAL_OK;
}

void device_drain_at_exit(shoal_device *device) {
    enum { PATIENCE = 2000000000 };
    if (!device_lock_to_free(device))
        return;
    queue_stop_flusher(device);
    // Threads of the driver's, or of the back end's, run code that exit is about to tear down.
    if (device->adapter.info.type == SHOAL_DEVICE_CPU ||
        device->adapter.info.backend == SHOAL_BACKEND_OPENGL)
        queue_drain_at_exit(device, PATIENCE);
    device_unlock(device);
}

void device_close(shoal_device *device) {
    if (device_lock_to_free(device)) {
        queue_close(device);
        pool_close(device);
        faults_close(device);
        device->backend->device_close(device->state);
        device_unlock(device);
    }
    queue_destroy(&device->queue);
    mutex_destroy(&device->lock);
}

void device_trim(shoal_device *device) {
    if (!device_lock_to_free(device))
        return;
    if (!queue_submit(device))
        queue_poll(device);
    pool_trim(device, TRIM_ALL);
    device_unlock(device);
}
