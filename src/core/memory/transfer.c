#include "core/memory/transfer.h"

#include "core/device/context.h"
#include "core/memory/copy_threads.h"
#include "core/memory/pinned.h"
#include "core/memory/staging_ring.h"

#include <stdlib.h>

// Up to this size, an array is staged in one piece.
#define ONE_PIECE MIB(1)
#define LONG_UPLOAD MIB(32)

void transfer_now(Job *job, HostArray array, Span span, Direction direction) {
    uint8_t *staging = span_address(span);
    if (array.size < WORTH_SHARING) {
        host_array_move(array, staging, direction);
        return;
    }
    device_unlock(job->device);
    copy_threads_move(job->device->context->copy_threads, array, staging, direction);
    device_relock(job->device);
}

typedef struct Chunked {
    RingArray ring_array;
    Span device_side;
} Chunked;

static void copy_chunk(Job *job, void *state, uint64_t chunk, Block *const *staging) {
    const Chunked *chunked = state;
    const RingArray *ring_array = &chunked->ring_array;
    Span far = span_after(chunked->device_side, chunk * ring_array->chunk_size),
         near = {staging[0]};
    job_copy(job, ring_array->fill ? far : near, ring_array->fill ? near : far,
             ring_array_chunk(ring_array, chunk).size);
}

static void transfer_in_chunks(Job *job, Span device_side, HostArray array, bool upload) {
    uint64_t chunk_size = staging_chunk_size(array.size);
    array.outgrows_cache = array.size >= LONG_UPLOAD;
    Chunked chunked = {{array, chunk_size, .fill = upload, .drain = !upload}, device_side};
    staging_ring_run(job, &chunked.ring_array, 1, divide_up(array.size, chunk_size), copy_chunk,
                     &chunked);
}

// Whether the host can reach it, and can tell when the device is done with it.
static bool is_near(Span span) {
    return span_address(span) && !span.block->exported;
}

static bool is_planned(const Job *job, const Block *block) {
    for (uint32_t i = 0; i < job->steps.count; i++)
        for (uint32_t j = 0; j < job->steps.items[i].use_count; j++)
            if (job->steps.items[i].uses[j].block == block)
                return true;
    return false;
}

void transfer_upload_whole(Job *job, Span to, HostArray array) {
    Span staging = {job_borrow(job, MEMORY_HOST, array.size)};
    transfer_now(job, array, staging, TO_STAGING);
    job_copy(job, to, staging, array.size);
}

bool transfer_upload(Job *job, Span to, HostArray array) {
    shoal_device *device = job->device;
    if (!array.size)
        return false;
    transfer_await_array(job, array);
    Span pinned = find_pinned(device, array);
    if (pinned.block) {
        fault_clear(device, pinned,
                    array.size); // it is the caller's array, and holds what they say
        job_copy(job, to, pinned, array.size);
        return true;
    }
    if (is_near(to))
        arena_check(job->arena, queue_poll(device));
    if (is_near(to) && to.block->used_until <= device->queue.retired &&
        !is_planned(job, to.block)) {
        transfer_now(job, array, to, TO_STAGING);
        fault_clear(device, to, array.size);
    } else if (array.size <= ONE_PIECE) {
        transfer_upload_whole(job, to, array);
    } else {
        transfer_in_chunks(job, to, array, true);
    }
    return false;
}

Readback transfer_fetch(Job *job, Span from, HostArray array, bool later) {
    Span pinned = find_pinned(job->device, array);
    if (pinned.block) {
        job_copy(job, pinned, from, array.size);
        return (Readback){array, pinned, .in_place = true};
    }
    if (!later && (is_near(from) || array.size > ONE_PIECE))
        return (Readback){array, from};
    Span staging = {job_borrow(job, pool_readback_kind(job->device), array.size)};
    job_copy(job, staging, from, array.size);
    return (Readback){array, staging, .staged = true};
}

void transfer_collect(Job *job, const Readback *readbacks, uint32_t count) {
    shoal_device *device = job->device;
    for (uint32_t i = 0; i < count; i++)
        transfer_await_array(job, readbacks[i].array);
    if (job->steps.count)
        job_flush(job, true);
    for (uint32_t i = 0; i < count; i++) {
        Span from = readbacks[i].from;
        // A chunked download is queued behind the kernel, and its chunks show a late fault.
        if (is_near(from) || fault_at(device, from, readbacks[i].array.size))
            arena_check(job->arena, queue_wait(device, from.block->written_until));
        arena_check(job->arena, fault_check(device, from, readbacks[i].array.size));
        arena_check(job->arena, pool_begin_reading(device, from, readbacks[i].array.size));
    }
    for (uint32_t i = 0; i < count; i++) {
        if (readbacks[i].in_place)
            continue;
        if (is_near(readbacks[i].from))
            transfer_now(job, readbacks[i].array, readbacks[i].from, FROM_STAGING);
        else
            transfer_in_chunks(job, readbacks[i].from, readbacks[i].array, false);
    }
}

typedef struct Delivery {
    Deferred deferred;
    Readback readback;
    uint64_t packing[]; // a copy of the array's, since the call's arena is gone by then
} Delivery;

static void deliver(shoal_device *device, Deferred *deferred) {
    const Readback *readback = &((Delivery *)deferred)->readback;
    Fault *fault = fault_at(device, readback->from, readback->array.size);
    if (fault)
        fault_blame(device, fault, deferred->segment, deferred->segment);
    else if (!readback->in_place && !device->queue.lost &&
             !pool_begin_reading(device, readback->from, readback->array.size))
        copy_threads_move(device->context->copy_threads, readback->array,
                          span_address(readback->from), FROM_STAGING);
    if (readback->staged)
        pool_give(device, readback->from.block);
    device->deliveries--;
    free(deferred);
}

void transfer_collect_later(Job *job, const Readback *readbacks, uint32_t count) {
    Delivery **deliveries = NEW_ARRAY(job->arena, Delivery *, count);
    job_flush(job, false);
    for (uint32_t i = 0; i < count; i++) {
        const Packing *packing = readbacks[i].array.packing;
        if ((deliveries[i] = malloc(sizeof(Delivery) + (packing ? packing_copy_size(packing) : 0))))
            continue;
        while (i--)
            free(deliveries[i]);
        arena_unwind(job->arena, FAIL_NO_MEMORY());
    }
    for (uint32_t i = 0; i < count; i++) {
        Delivery *delivery = deliveries[i];
        delivery->readback = readbacks[i];
        if (readbacks[i].array.packing)
            delivery->readback.array.packing =
                packing_copy(delivery->packing, readbacks[i].array.packing);
        if (readbacks[i].staged)
            job_keep(job, readbacks[i].from.block);
        job->device->deliveries++;
        queue_defer(job->device, &delivery->deferred, deliver);
    }
}

void transfer_await_array(Job *job, HostArray array) {
    shoal_device *device = job->device;
    uint64_t segment = 0;
    for (Deferred *next = device->deliveries ? device->queue.first_deferred : NULL; next;
         next = next->next)
        if (next->run == deliver && host_arrays_overlap(((Delivery *)next)->readback.array, array))
            segment = next->segment;
    if (segment) {
        arena_check(job->arena, queue_wait(device, tick_of(segment)));
        arena_check(job->arena, faults_report(device, segment, true));
    }
}
