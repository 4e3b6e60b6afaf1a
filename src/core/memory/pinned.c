#include "core/memory/pinned.h"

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

shoal_status pinned_alloc(shoal_device *device, uint64_t size, void **array) {
    return job_run(device, allocate, &(Request){size, array});
}

void pinned_free(shoal_device *device, void *array) {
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

Span find_pinned(const shoal_device *device, HostArray array) {
    for (Link *link = device->host_arrays.first; link && !array.packing; link = link->next) {
        Block *block = OWNER(link, Block, link);
        uint64_t offset = (uintptr_t)array.data - (uintptr_t)span_address((Span){block});
        if (offset < block->capacity && range_fits(offset, array.size, block->size))
            return (Span){block, offset};
    }
    return (Span){0};
}

bool is_pinned(shoal_device *device, HostArray array) {
    mutex_lock(&device->lock);
    bool pinned = find_pinned(device, array).block;
    device_unlock(device);
    return pinned;
}
