#include "core/device/device.h"

#include "core/device/context.h"

#include <math.h>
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
            context_prepare_exit();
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

const shoal_device_info *shoal_device_get_info(const shoal_device *device) {
    return device ? &device->adapter.info : NULL;
}

static shoal_status enter(shoal_device *device) {
    if (device)
        return context_report(device->context, device_lock(device));
    context_report(NULL, FAIL_NULL("the device"));
    return SHOAL_ERROR_USAGE;
}

static shoal_status leave(shoal_device *device, shoal_status status) {
    device_unlock(device);
    return context_report(device->context, status);
}

shoal_status shoal_device_set_memory(shoal_device *device, const shoal_memory_policy *policy) {
    TRY(enter(device));
    shoal_memory_policy ours;
    shoal_status status = options_read(&ours, sizeof ours, policy);
    if (!status) {
        device->pool.policy = ours;
        pool_trim(device, TRIM_ALL);
    }
    return leave(device, status);
}

shoal_status shoal_device_get_memory(shoal_device *device, shoal_memory_use *use) {
    TRY(enter(device));
    const Heap *heaps = device->pool.heaps;
    shoal_memory_use ours = {.used = heaps[MEMORY_DEVICE].used,
                             .held = heaps[MEMORY_DEVICE].held,
                             .pinned = heaps[MEMORY_HOST].held};
    return leave(device, options_write(use, &ours, sizeof ours));
}

shoal_status shoal_device_get_native(shoal_device *device, shoal_native_device *native) {
    TRY(enter(device));
    shoal_native_device ours = {.size = sizeof ours};
    device->backend->native(device->state, &ours);
    return leave(device, options_write(native, &ours, sizeof ours));
}

static shoal_status order_stream(shoal_device *device, void *stream, bool stream_first) {
    TRY(enter(device));
    if (!device->backend->order_stream)
        return leave(device, FAIL(SHOAL_ERROR_UNSUPPORTED, "%s has no CUDA streams; choose cuda",
                                  device->label));
    return leave(device, device->backend->order_stream(device->state, stream, stream_first));
}

shoal_status shoal_device_after_stream(shoal_device *device, void *stream) {
    return order_stream(device, stream, true);
}

shoal_status shoal_device_before_stream(shoal_device *device, void *stream) {
    return order_stream(device, stream, false);
}

static uint64_t limit_of(double seconds) {
    return seconds >= 0 && seconds < 1e9 ? (uint64_t)(seconds * 1e9) : UINT64_MAX;
}

static shoal_status wait_for(shoal_device *device, const uint64_t *tick, double seconds) {
    TRY(enter(device));
    uint64_t last = queue_last_tick(device), wanted = tick ? *tick : last;
    if (wanted > last || isnan(seconds))
        return leave(device, FAIL(SHOAL_ERROR_USAGE, "%s",
                                  isnan(seconds) ? "the time limit is not a number"
                                                 : "the ticket is not one that Shoal gave"));
    shoal_status status = queue_wait_for(device, wanted, limit_of(seconds));
    return leave(device, status ? status : faults_report(device, wanted, tick != NULL));
}

shoal_status shoal_wait(const shoal_ticket *ticket, double seconds) {
    if (!ticket)
        return context_report(NULL, FAIL_NULL("the ticket"));
    return ticket->device ? wait_for(ticket->device, &ticket->tick, seconds) : SHOAL_OK;
}

static double time_left(double seconds, double start) {
    return seconds > 0 ? fmax(seconds - (shoal_clock() - start), 0) : seconds;
}

shoal_status shoal_finish(shoal_device *device, double seconds) {
    if (device)
        return wait_for(device, NULL, seconds);
    shoal_context *context = NULL;
    TRY(context_resolve(&context, NULL));
    DeviceList list = drivers_loaded(&context->drivers);
    double start = shoal_clock();
    // One device's failure is told only once the others are done with the arrays that they borrow.
    for (uint32_t i = 0; i < list.count && !isnan(seconds); i++) {
        device = list.devices[i];
        if (!device_lock_to_free(device))
            continue;
        shoal_status status =
            queue_wait_for(device, queue_last_tick(device), limit_of(time_left(seconds, start)));
        device_unlock(device);
        if (status == SHOAL_ERROR_TIMEOUT)
            return status;
    }
    for (uint32_t i = 0; i < list.count; i++)
        if (list.devices[i]->open)
            TRY(wait_for(list.devices[i], NULL, time_left(seconds, start)));
    return SHOAL_OK;
}
