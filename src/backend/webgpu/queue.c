// Batches of commands, and the timeline. A batch is complete when WebGPU has said that its work is
// done and has mapped all of its staging.
#include "backend/webgpu/internal.h"

#include "backend/backoff.h"

#include <stdlib.h>

shoal_status webgpu_open_batch(WebgpuDevice *device) {
    if (!device->open && !(device->open = calloc(1, sizeof *device->open)))
        return FAIL_NO_MEMORY();
    return SHOAL_OK;
}

// At the end of a tick, so that it is in nothing that is being timed.
static shoal_status download_timestamps(WebgpuDevice *device) {
    for (; device->stamped_count; device->stamped_count--) {
        uint32_t slot = device->stamped[device->stamped_count - 1];
        TRY(webgpu_reserve(device, &device->resolved, sizeof *device->times));
        gpu_resolve_timestamp(device->gpu, slot, device->resolved.buffer);
        TRY(webgpu_download(device, &device->times[slot], device->resolved.buffer, 0,
                            sizeof *device->times));
    }
    return SHOAL_OK;
}

shoal_status webgpu_execute(void *state, const Command *command) {
    WebgpuDevice *device = state;
    switch (command->kind) {
    case COMMAND_DISPATCH:
        return webgpu_dispatch(device, command);
    case COMMAND_COPY:
        return webgpu_copy(device, command);
    case COMMAND_FILL:
        return webgpu_fill(device, command);
    case COMMAND_TIMESTAMP:
        if (device->stamped_count == COUNT_OF(device->stamped))
            TRY(download_timestamps(device));
        device->stamped[device->stamped_count++] = command->timestamp;
        gpu_write_timestamp(device->gpu, command->timestamp);
        break;
    case COMMAND_REPLAY: // there are no recordings
        break;
    }
    return SHOAL_OK;
}

static shoal_status submit_batch(WebgpuDevice *device, uint64_t tick) {
    TRY(webgpu_open_batch(device));
    Batch *batch = device->open;
    batch->tick = tick;
    for (const Staging *staging = batch->staging; staging; staging = staging->next)
        if (staging->usage == GPU_FOR_UPLOADS)
            gpu_buffer_unmap(staging->buffer);
    gpu_submit(device->gpu, &batch->done);
    for (Staging *staging = batch->staging; staging; staging = staging->next) {
        staging->mapped = 0;
        gpu_buffer_map(device->gpu, staging->buffer, staging->usage,
                       staging->usage == GPU_FOR_UPLOADS ? staging->size : staging->used,
                       &staging->mapped);
    }
    device->open = NULL;
    device->submitted++;
    mutex_lock(&device->lock);
    *(device->oldest ? &device->newest->next : &device->oldest) = batch;
    device->newest = batch;
    mutex_unlock(&device->lock);
    return SHOAL_OK;
}

shoal_status webgpu_submit(void *state, uint64_t tick) {
    WebgpuDevice *device = state;
    TRY(download_timestamps(device));
    TRY(submit_batch(device, tick));
    device->last_tick = tick;
    return SHOAL_OK;
}

static bool is_complete(const Batch *batch) {
    for (const Staging *staging = batch->staging; staging; staging = staging->next)
        if (!staging->mapped)
            return false;
    return batch->done;
}

shoal_status webgpu_completed(void *state, uint64_t *tick) {
    WebgpuDevice *device = state;
    shoal_status status = SHOAL_OK;
    // Another thread that has the lock is doing this very work.
    if (mutex_try_lock(&device->lock)) {
        status = gpu_poll(device->gpu);
        for (Batch *batch; !status && (batch = device->oldest) && is_complete(batch);) {
            uint64_t reached = MAX(batch->tick, device->reached);
            device->oldest = batch->next;
            webgpu_retire_batch(device, batch, true);
            device->finished++;
            device->reached = reached;
        }
        mutex_unlock(&device->lock);
    }
    *tick = device->reached;
    return status;
}

shoal_status webgpu_wait(void *state, uint64_t tick, uint64_t nanoseconds) {
    return poll_with_backoff(webgpu_completed, state, tick, nanoseconds);
}

shoal_status webgpu_drain(WebgpuDevice *device, size_t staged) {
    enum { NAP = 20000 };
    TRY(submit_batch(device, 0));
    for (uint64_t tick;; thread_sleep(NAP)) {
        TRY(webgpu_completed(device, &tick));
        if (device->staged <= staged)
            return SHOAL_OK;
    }
}

shoal_status webgpu_elapsed(void *state, uint32_t from, uint32_t to, double *seconds) {
    const WebgpuDevice *device = state;
    // A browser's clock is coarse, and may even go back.
    uint64_t start = device->times[from], end = MAX(device->times[to], start);
    *seconds = (double)(end - start) * gpu_timestamp_nanoseconds(device->gpu) * 1e-9;
    return SHOAL_OK;
}
