// Host arrays that a device reaches with no staging copy.
#include "core/device/select.h"
#include "core/memory/transfer.h"

typedef struct Request {
    uint64_t size;
    void **array;
} Request;

static void allocate(Job *job, void *state) {
    const Request *request = state;
    Block *block = job_keep(job, job_borrow(job, MEMORY_HOST, request->size));
    transfer_now(job, (HostArray){.size = request->size}, (Span){block}, CLEAR_STAGING);
    list_insert(&job->device->host_arrays, &block->link, true);
    *request->array = span_address((Span){block});
}

shoal_status shoal_host_alloc(shoal_device *device, uint64_t size, void **array) {
    shoal_context *context = NULL;
    TRY(context_resolve(&context, device));
    if (!array)
        return context_report(context, FAIL_NULL("the result"));
    *array = NULL;
    shoal_status status = default_device(context, &device);
    if (!status)
        status = job_run(device, allocate, &(Request){size, array});
    return context_report(context, status);
}

static void release(shoal_device *device, void *array) {
    if (!device_lock_to_free(device))
        return;
    Span found = find_pinned(device, (HostArray){array});
    if (found.block && !found.offset) {
        list_remove(&device->host_arrays, &found.block->link);
        pool_give(device, found.block);
        pool_trim(device, TRIM_TO_USUAL);
    }
    device_unlock(device);
}

void shoal_host_free(shoal_device *device, void *array) {
    shoal_context *context = NULL;
    if (!array || context_resolve(&context, device))
        return;
    // The default device may be another by now.
    DeviceList list = drivers_loaded(&context->drivers);
    for (uint32_t i = 0; i < list.count; i++)
        if (!device || device == list.devices[i])
            release(list.devices[i], array);
}
