#include "core/memory/staging_ring.h"

#include "core/device/context.h"
#include "core/memory/copy_threads.h"

#include <string.h>

#define LONGEST_CHUNK MIB(4)
// Staging that is reused sooner is still in a copy thread's cache, where the device is slow to
// reach it.
enum { RING_BLOCKS = 12, FEWEST_SLOTS = 4 };

typedef struct RingSlot {
    Block **staging;
    Outstanding copies;
    uint64_t tick;
} RingSlot;

typedef struct StagingRing {
    Job *job;
    CopyThreads *copy_threads;
    const RingArray *ring_arrays;
    uint32_t array_count;
    ChunkWork work;
    void *state;

    RingSlot slots[RING_BLOCKS];
    uint32_t depth;
    // How many chunks have reached each stage.
    uint64_t filling, queued, draining, done;
} StagingRing;

uint64_t staging_chunk_size(uint64_t size) {
    // Short chunks fill the pipeline sooner; long ones spread the cost of a submit.

    return size >= MIB(16) ? LONGEST_CHUNK : size >= MIB(4) ? MIB(2) : MIB(1);
}

static RingSlot *slot_of(StagingRing *ring, uint64_t chunk) {
    return &ring->slots[chunk % ring->depth];
}

static void start_copies(StagingRing *ring, uint64_t chunk, bool draining) {
    RingSlot *slot = slot_of(ring, chunk);
    for (uint32_t i = 0; i < ring->array_count; i++) {
        const RingArray *ring_array = &ring->ring_arrays[i];
        if (draining ? !ring_array->drain : !ring_array->fill && !ring_array->clear)
            continue;
        HostArray part = ring_array_chunk(ring_array, chunk);
        uint8_t *staging = span_address((Span){slot->staging[i]});
        if (!draining) // a kernel reads the last word whole
            memset(staging + part.size, 0, -part.size % 4);
        Direction direction = draining           ? FROM_STAGING
                              : ring_array->fill ? TO_STAGING
                                                 : CLEAR_STAGING;

        copy_threads_start(ring->copy_threads, &slot->copies, part, staging, direction);
    }
}

static void queue_chunk(Arena *arena, void *state) {
    (void)arena;
    StagingRing *ring = state;
    RingSlot *slot = slot_of(ring, ring->queued);
    ring->work(ring->job, ring->state, ring->queued, slot->staging);
    slot->tick = job_flush(ring->job, true);
    ring->queued++;
}

// Whether the oldest chunk on the device is back. With nothing else to do, it waits for that.
static shoal_status collect_chunk(StagingRing *ring, bool wait, bool *back) {
    shoal_device *device = ring->job->device;
    RingSlot *slot = slot_of(ring, ring->draining);
    TRY(wait ? queue_wait(device, slot->tick) : queue_poll(device));
    *back = device->queue.retired >= slot->tick;
    for (uint32_t i = 0; *back && i < ring->array_count; i++) {
        if (!ring->ring_arrays[i].drain)
            continue;
        uint64_t size = ring_array_chunk(&ring->ring_arrays[i], ring->draining).size;
        TRY(fault_check(device, (Span){slot->staging[i]}, size));
        TRY(pool_begin_reading(device, (Span){slot->staging[i]}, size));
    }
    return SHOAL_OK;
}

// Moves whichever chunk can move on to its next stage. Called without the lock.
static shoal_status advance(StagingRing *ring, uint64_t chunk_count) {
    Job *job = ring->job;
    shoal_status status = SHOAL_OK;
    if (ring->queued < ring->filling && !slot_of(ring, ring->queued)->copies) {
        device_relock(job->device);
        status = arena_try(job->arena, queue_chunk, ring);
        device_unlock(job->device);
    } else if (ring->filling < MIN(chunk_count, ring->done + ring->depth)) {
        start_copies(ring, ring->filling++, false);
    } else if (ring->done < ring->draining && !slot_of(ring, ring->done)->copies) {
        ring->done++;
    } else {
        bool back = false;
        if (ring->draining < ring->queued) {
            bool idle = ring->queued == ring->filling && ring->done == ring->draining;
            device_relock(job->device);
            status = collect_chunk(ring, idle, &back);
            device_unlock(job->device);
        }
        if (back && !status)
            start_copies(ring, ring->draining++, true);
        else if (!copy_threads_help(ring->copy_threads))
            thread_yield();
    }
    return status;
}

void staging_ring_run(Job *job, const RingArray *ring_arrays, uint32_t array_count,
                      uint64_t chunk_count, ChunkWork work, void *state) {
    StagingRing ring = {.job = job,
                        .ring_arrays = ring_arrays,
                        .array_count = array_count,
                        .work = work,
                        .state = state};
    uint64_t size = 0, slot_size = 0;
    bool drains = false;
    for (uint32_t i = 0; i < array_count; i++) {
        size += ring_arrays[i].array.size;
        slot_size += MAX(ring_arrays[i].chunk_size, LONGEST_CHUNK);
        drains |= ring_arrays[i].drain;
    }
    ring.depth = MIN(chunk_count, MAX(FEWEST_SLOTS,
                                      RING_BLOCKS * LONGEST_CHUNK / MAX(slot_size, LONGEST_CHUNK)));
    for (uint32_t i = 0; i < ring.depth; i++) {
        Block **staging = ring.slots[i].staging = NEW_ARRAY(job->arena, Block *, array_count);
        for (uint32_t j = 0; j < array_count; j++)
            staging[j] = job_borrow(
                job, ring_arrays[j].drain ? pool_readback_kind(job->device) : MEMORY_HOST,
                ring_arrays[j].chunk_size);
    }

    device_unlock(job->device);
    ring.copy_threads = copy_threads_acquire(job->device->context->copy_threads, size);
    shoal_status status = SHOAL_OK;
    while (!status && (drains ? ring.done : ring.queued) < chunk_count)
        status = advance(&ring, chunk_count);
    for (uint32_t i = 0; i < ring.depth; i++)
        copy_threads_finish(ring.copy_threads, &ring.slots[i].copies);
    copy_threads_release(ring.copy_threads);
    device_relock(job->device);
    arena_check(job->arena, status);

    // The next array of the same call can then use the same staging.
    for (uint32_t i = 0; i < ring.depth; i++)
        for (uint32_t j = 0; j < array_count; j++)
            pool_give(job->device, job_keep(job, ring.slots[i].staging[j]));
}
