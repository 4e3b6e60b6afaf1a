// Listing, choosing, configuring and waiting for devices.
#include "core/device/device.h"
#include "core/api/api.h"
#include "core/device/select.h"
#include "os/packages.h"

#include <math.h>

shoal_status shoal_devices(shoal_context *context, shoal_device **devices, size_t capacity,
                           size_t *count) {
    if (!count || (capacity && !devices))
        return context_report(context, FAIL_NULL("the result"));
    TRY(context_resolve(&context, NULL));
    DeviceList list;
    TRY(context_report(context, list_devices(context, &list)));
    for (size_t i = 0; i < MIN(capacity, list.count); i++)
        devices[i] = list.devices[i];
    *count = list.count;
    return SHOAL_OK;
}

const char *shoal_backend_problem(shoal_context *context, shoal_backend backend) {
    if (backend <= SHOAL_BACKEND_ANY || (int)backend > LAST_BACKEND)
        return "there is no such back end";
    Driver *driver;
    if (context_resolve(&context, NULL) || drivers_load(context, backend, &driver))
        return shoal_error();
    return *driver->problem ? driver->problem : NULL;
}

shoal_status shoal_add_package_folder(const char *folder) {
    return context_report(NULL, folder ? package_folders_add(folder) : FAIL_NULL("the folder"));
}

static shoal_status find_device(Needs *needs, shoal_device **device) {
    shoal_device_query *query = &needs->query;
    if (!device)
        return FAIL_NULL("the result");
    *device = NULL;
    if ((unsigned)query->backend > LAST_BACKEND || (unsigned)query->power > SHOAL_POWER_LOW)
        return FAIL(SHOAL_ERROR_USAGE, "the query's back end or power is not one of Shoal's");
    TRY(context_resolve(&query->context, NULL));
    bool empty = !query->name && !query->backend && !query->power && !query->no_cpu &&
                 !query->turn && !query->features && !query->memory && !query->max_binding &&
                 !query->max_workgroup_threads && !query->max_workgroup_memory;
    return empty ? default_device(query->context, device)
                 : select_device(query->context, needs, device);
}

shoal_status shoal_device_find(const shoal_device_query *query, shoal_device **device) {
    Needs needs = {0};
    shoal_status status = READ_OPTIONS(&needs.query, query);
    if (!status)
        status = find_device(&needs, device);
    return context_report(needs.query.context, status);
}

shoal_status shoal_device_use(shoal_device *device) {
    set_thread_device(device);
    return SHOAL_OK;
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
    shoal_status status = READ_OPTIONS(&ours, policy);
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
                             .pinned = heaps[MEMORY_HOST].held + heaps[MEMORY_READBACK].held};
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

static shoal_status wait_for(shoal_device *device, const uint64_t *segment, double seconds) {
    if (device)
        TRY(device_await_lock(device, limit_of(seconds)));
    TRY(enter(device));
    uint64_t last = queue_last_segment(device), wanted = segment ? *segment : last;
    if (wanted > last || isnan(seconds))
        return leave(device, FAIL(SHOAL_ERROR_USAGE, "%s",
                                  isnan(seconds) ? "the time limit is not a number"
                                                 : "the ticket is not one that Shoal gave"));
    shoal_status status = queue_wait_for(device, tick_of(wanted), limit_of(seconds));
    return leave(device, status ? status : faults_report(device, wanted, segment != NULL));
}

shoal_status shoal_wait(const shoal_ticket *ticket, double seconds) {
    if (!ticket)
        return context_report(NULL, FAIL_NULL("the ticket"));
    return ticket->device ? wait_for(ticket->device, &ticket->tick, seconds) : SHOAL_OK;
}

shoal_status shoal_cancel(shoal_device *device) {
    TRY(enter(device));
    if (!device->backend->cancel)
        return leave(device, FAIL(SHOAL_ERROR_UNSUPPORTED,
                                  "%s cannot end work that it has begun; only the host device can",
                                  device->label));
    return leave(device, queue_cancel(device, false));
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
        TRY(device_await_lock(device, limit_of(time_left(seconds, start))));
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
