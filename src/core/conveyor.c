#include "core/conveyor.h"

#include "core/context.h"

#include <string.h>

#define LONGEST_CHUNK MIB(4)
// Staging that is reused sooner is still in a copier's own cache, where the device is slow to reach
// it.
enum { RING_BLOCKS = 12, FEWEST_TRAYS = 4 };

typedef struct Tray {
    Block **staging;
    Outstanding copies;
    uint64_t tick;
} Tray;

typedef struct Conveyor {
    Job *job;
    Copier *copier;
    const Belt *belts;
    uint32_t belt_count;
    ChunkWork work;
    void *state;

    Tray trays[RING_BLOCKS];
    uint32_t depth;
    // How many chunks have reached each stage.
    uint64_t filling, queued, draining, done;
} Conveyor;

uint64_t conveyor_chunk_size(uint64_t size) {
    // Short chunks fill the pipeline sooner; long ones spread the cost of a submit.

    return size >= MIB(16) ? LONGEST_CHUNK : size >= MIB(4) ? MIB(2) : MIB(1);
}

static Tray *tray_of(Conveyor *conveyor, uint64_t chunk) {
    return &conveyor->trays[chunk % conveyor->depth];
}

static void start_copies(Conveyor *conveyor, uint64_t chunk, bool draining) {
    Tray *tray = tray_of(conveyor, chunk);
    for (uint32_t i = 0; i < conveyor->belt_count; i++) {
        const Belt *belt = &conveyor->belts[i];
        if (draining ? !belt->drain : !belt->fill && !belt->clear)
            continue;
        HostArray part = belt_part(belt, chunk);
        uint8_t *staging = span_address((Span){tray->staging[i]});
        if (!draining) // a kernel reads the last word whole
            memset(staging + part.size, 0, -part.size % 4);
        Direction direction = draining ? FROM_STAGING : belt->fill ? TO_STAGING : CLEAR_STAGING;

        copier_start(conveyor->copier, &tray->copies, part, staging, direction);
    }
}

static void queue_chunk(Arena *arena, void *state) {
    (void)arena;
    Conveyor *conveyor = state;
    Tray *tray = tray_of(conveyor, conveyor->queued);
    conveyor->work(conveyor->job, conveyor->state, conveyor->queued, tray->staging);
    tray->tick = job_flush(conveyor->job, true);
    conveyor->queued++;
}

// Whether the oldest chunk on the device is back. With nothing else to do, it waits for that.
static shoal_status collect_chunk(Conveyor *conveyor, bool wait, bool *back) {
    shoal_device *device = conveyor->job->device;
    Tray *tray = tray_of(conveyor, conveyor->draining);
    TRY(wait ? queue_wait(device, tray->tick) : queue_poll(device));
    *back = device->queue.retired >= tray->tick;
    for (uint32_t i = 0; *back && i < conveyor->belt_count; i++)
        if (conveyor->belts[i].drain)
            TRY(fault_check(tray->staging[i]));
    return SHOAL_OK;
}

// Moves whichever chunk can move on to its next stage. Called without the lock.
static shoal_status advance(Conveyor *conveyor, uint64_t chunk_count) {
    Job *job = conveyor->job;
    shoal_status status = SHOAL_OK;
    if (conveyor->queued < conveyor->filling && !tray_of(conveyor, conveyor->queued)->copies) {
        mutex_lock(&job->device->lock);
        status = arena_try(job->arena, queue_chunk, conveyor);
        device_unlock(job->device);
    } else if (conveyor->filling < MIN(chunk_count, conveyor->done + conveyor->depth)) {
        start_copies(conveyor, conveyor->filling++, false);
    } else if (conveyor->done < conveyor->draining && !tray_of(conveyor, conveyor->done)->copies) {
        conveyor->done++;
    } else {
        bool back = false;
        if (conveyor->draining < conveyor->queued) {
            bool idle =
                conveyor->queued == conveyor->filling && conveyor->done == conveyor->draining;
            mutex_lock(&job->device->lock);
            status = collect_chunk(conveyor, idle, &back);
            device_unlock(job->device);
        }
        if (back && !status)
            start_copies(conveyor, conveyor->draining++, true);
        else if (!copier_help(conveyor->copier))
            thread_yield();
    }
    return status;
}

void conveyor_run(Job *job, const Belt *belts, uint32_t belt_count, uint64_t chunk_count,
                  ChunkWork work, void *state) {
    Conveyor conveyor = {
        .job = job, .belts = belts, .belt_count = belt_count, .work = work, .state = state};
    uint64_t size = 0, tray_size = 0;
    bool drains = false;
    for (uint32_t i = 0; i < belt_count; i++) {
        size += belts[i].array.size;
        tray_size += MAX(belts[i].chunk_size, LONGEST_CHUNK);
        drains |= belts[i].drain;
    }
    conveyor.depth = MIN(chunk_count, MAX(FEWEST_TRAYS, RING_BLOCKS * LONGEST_CHUNK /
                                                            MAX(tray_size, LONGEST_CHUNK)));
    for (uint32_t i = 0; i < conveyor.depth; i++) {
        Block **staging = conveyor.trays[i].staging = NEW_ARRAY(job->arena, Block *, belt_count);
        for (uint32_t j = 0; j < belt_count; j++)
            staging[j] = job_borrow(job, MEMORY_HOST, belts[j].chunk_size);
    }

    device_unlock(job->device);
    conveyor.copier = copier_acquire(&job->device->context->copier, size);
    shoal_status status = SHOAL_OK;
    while (!status && (drains ? conveyor.done : conveyor.queued) < chunk_count)
        status = advance(&conveyor, chunk_count);
    for (uint32_t i = 0; i < conveyor.depth; i++)
        copier_finish(conveyor.copier, &conveyor.trays[i].copies);
    copier_release(conveyor.copier);
    mutex_lock(&job->device->lock);
    arena_check(job->arena, status);

    // The next array of the same call can then use the same staging.
    for (uint32_t i = 0; i < conveyor.depth; i++)
        for (uint32_t j = 0; j < belt_count; j++)
            pool_give(job->device, job_keep(job, conveyor.trays[i].staging[j]));
}
