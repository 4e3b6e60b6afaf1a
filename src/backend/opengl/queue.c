// Callers gather commands into batches. The worker runs each, and follows it with a fence.
#include "backend/opengl/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Batch *batch_of(GlDevice *device, uint64_t tick) {
    return &device->batches[tick % COUNT_OF(device->batches)];
}

static size_t bindings_size(const Command *command) {
    return command->dispatch.binding_count * sizeof(Binding);
}

// A launch block is padded to the whole vectors that it is loaded as.
static size_t queued_size(const Command *command) {
    if (command->kind != COMMAND_DISPATCH)
        return sizeof *command;
    return sizeof *command + bindings_size(command) + round_up(command->dispatch.block_size, 16);
}

shoal_status opengl_execute(void *state, const Command *command) {
    GlDevice *device = state;
    Batch *batch = batch_of(device, device->submitted + 1);
    size_t size = queued_size(command);
    if (batch->capacity - batch->size < size) {
        size_t capacity = 2 * (batch->size + size);
        uint8_t *data = realloc(batch->data, capacity);
        if (!data)
            return FAIL_NO_MEMORY();
        batch->data = data;
        batch->capacity = capacity;
    }
    uint8_t *to = memset(batch->data + batch->size, 0, size);
    batch->size += size;
    memcpy(to, command, sizeof *command);
    if (command->kind != COMMAND_DISPATCH)
        return SHOAL_OK;
    to += sizeof *command;
    if (command->dispatch.binding_count)
        memcpy(to, command->dispatch.bindings, bindings_size(command));
    if (command->dispatch.block_size)
        memcpy(to + bindings_size(command), command->dispatch.block, command->dispatch.block_size);
    return SHOAL_OK;
}

static shoal_status report_failure(const GlDevice *device) {
    shoal_status failure = device->failure;
    return failure ? FAIL(failure, "%s", device->message) : SHOAL_OK;
}

shoal_status opengl_submit(void *state, uint64_t tick) {
    GlDevice *device = state;
    TRY(report_failure(device));
    device->submitted = tick;
    opengl_wake(&device->worker, &device->worker.has_work);
    return SHOAL_OK;
}

shoal_status opengl_completed(void *state, uint64_t *tick) {
    const GlDevice *device = state;
    *tick = device->reached;
    return report_failure(device);
}

shoal_status opengl_wait(void *state, uint64_t tick, uint64_t nanoseconds) {
    GlDevice *device = state;
    Worker *worker = &device->worker;
    mutex_lock(&worker->mutex);
    if (!device->failure && device->reached < tick)
        condition_wait(&worker->progress, &worker->mutex, nanoseconds);
    mutex_unlock(&worker->mutex);
    return report_failure(device);
}

static shoal_status start_batch(GlDevice *device) {
    Batch *batch = batch_of(device, ++device->started);
    for (size_t at = 0; at < batch->size;) {
        Command *command = (Command *)(batch->data + at);
        if (command->kind == COMMAND_DISPATCH) {
            command->dispatch.bindings = (const Binding *)(command + 1);
            command->dispatch.block = command->dispatch.bindings + command->dispatch.binding_count;
        }
        if (command->kind == COMMAND_TIMESTAMP)
            batch->timestamps[command->timestamp / 64] |= UINT64_C(1) << command->timestamp % 64;
        opengl_run(device, command);
        at += queued_size(command);
    }
    batch->size = 0;
    device->last_dispatch = NULL;
    // The core asks for no barrier against work that it knows to be complete.
    opengl_barrier(device);
    // Once in some thousands, Zink reports as passed a fence that is flushed together with its
    // work, before that work has run. It does not if two flushes come between them.
    for (int i = 0; i < 2 && device->is_zink; i++)
        device->gl.Flush();
    batch->fence = device->gl.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    device->gl.Flush();
    return opengl_check(&device->gl, "start its work");
}

// Later, the worker might be inside another kernel when the core asks for them.
static void read_timestamps(GlDevice *device, Batch *batch) {
    for (uint32_t word = 0; word < COUNT_OF(batch->timestamps); word++) {
        for (uint32_t slot = word * 64; batch->timestamps[word]; slot++) {
            if (batch->timestamps[word] & 1)
                device->gl.GetQueryObjectui64v(device->timestamps[slot], GL_QUERY_RESULT,
                                               &device->times[slot]);
            batch->timestamps[word] >>= 1;
        }
    }
}

static shoal_status retire_batches(GlDevice *device, uint64_t *reached) {
    const GlFunctions *gl = &device->gl;
    while (*reached < device->started) {
        GLsync fence = batch_of(device, *reached + 1)->fence;
        if (gl->ClientWaitSync(fence, 0, 0) == GL_TIMEOUT_EXPIRED)
            break;
        read_timestamps(device, batch_of(device, *reached + 1));
        // A lost context signals every fence, and then fails this call.
        gl->DeleteSync(fence);
        TRY(opengl_check(gl, "finish its work"));
        if (device->hides_resets && gl->GetGraphicsResetStatus())
            return opengl_fail(GL_CONTEXT_LOST, "finish its work");
        ++*reached;
    }
    return SHOAL_OK;
}

bool opengl_advance(GlDevice *device) {
    if (device->failure)
        return false;
    bool starts = device->started < device->submitted;
    uint64_t reached = device->reached;
    // Where a batch holds the worker until it ends, those before it must be reported first.
    shoal_status status = SHOAL_OK;
    if (starts && device->adapter.blocks_when_busy)
        status = retire_batches(device, &reached);
    if (!status && starts && reached == device->reached)
        status = start_batch(device);
    if (!status)
        status = retire_batches(device, &reached);
    if (status) {
        device->gl.Finish(); // the core will now free what was in flight
        snprintf(device->message, sizeof device->message, "%s", shoal_error());
        device->failure = status;
    } else if (reached == device->reached) {
        return starts;
    }
    device->reached = reached;
    opengl_wake(&device->worker, &device->worker.progress);
    return true;
}

shoal_status opengl_elapsed(void *state, uint32_t from, uint32_t to, double *seconds) {
    const GlDevice *device = state;
    *seconds = (double)(device->times[to] - device->times[from]) * 1e-9;
    return SHOAL_OK;
}
