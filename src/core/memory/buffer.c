#include "core/memory/buffer.h"

#include "core/device/select.h"
#include "core/memory/transfer.h"

#include <inttypes.h>
#include <stdlib.h>

// One end of a transfer: a range of a buffer's block, and the host's side if there is one.
typedef struct Access {
    shoal_buffer *buffer;
    uint64_t offset;
    HostArray array;
    shoal_ticket *ticket;
    uint32_t pattern;
    const shoal_buffer *source;
    uint64_t source_offset;
} Access;

static Span span_of(const Access *access) {
    return (Span){access->buffer->block, access->offset};
}

static void upload(Job *job, Span to, HostArray array, shoal_ticket *ticket) {
    if (transfer_upload(job, to, array))
        job_finish(job);
    job_settle(job, ticket);
}

static void write_range(Job *job, void *state) {
    const Access *access = state;
    upload(job, span_of(access), access->array, access->ticket);
}

static void read_range(Job *job, void *state) {
    const Access *access = state;
    Readback readback = transfer_fetch(job, span_of(access), access->array, access->ticket);
    (access->ticket ? transfer_collect_later : transfer_collect)(job, &readback, 1);
    job_settle(job, access->ticket);
}

static void fill_range(Job *job, void *state) {
    const Access *access = state;
    job_fill(job, span_of(access), access->array.size, access->pattern);
    job_settle(job, access->ticket);
}

static void copy_range(Job *job, void *state) {
    const Access *access = state;
    Span to = span_of(access), from = {access->source->block, access->source_offset};
    uint64_t size = access->array.size;
    if (to.block == from.block ? MAX(to.offset, from.offset) < MIN(to.offset, from.offset) + size
                               : buffers_may_alias(access->buffer, access->source)) {
        Span between = {job_borrow(job, MEMORY_DEVICE, size)};
        job_copy(job, between, from, size);
        from = between;
    }
    job_copy(job, to, from, size);
    job_settle(job, access->ticket);
}

static Block *borrow_block(Job *job, const shoal_buffer *buffer) {
    bool on_host = buffer->usage == SHOAL_USAGE_HOST && job->device->adapter.binds_host;
    return job_borrow(job, on_host ? MEMORY_HOST : MEMORY_DEVICE, buffer->size);
}

// Gives the buffer a block on the job's device, holding `array` or zeros.
static void place(Job *job, void *state) {
    const Access *access = state;
    shoal_buffer *buffer = access->buffer;
    Span span = {borrow_block(job, buffer)};
    uint64_t given = access->array.data ? buffer->size / 4 * 4 : 0;
    job_fill(job, span_after(span, given), round_up(buffer->size, 4) - given, 0);
    upload(job, span, access->array.data ? access->array : (HostArray){0}, NULL);
    buffer->block = job_keep(job, span.block);
    buffer->device = job->device;
}

// With no block, it only keeps cached launches from reaching the buffers that are there.
static void give_block(shoal_device *device, Block *block) {
    if (device_lock_to_free(device)) {
        launch_cache_clear(device);
        if (block)
            pool_give(device, block);
        device_unlock(device);
    }
}

static shoal_status new_buffer(uint64_t size, const shoal_buffer_options *options, JobWork work,
                               Access *access) {
    if (!shoal_type_size(options->type) || (unsigned)options->usage > SHOAL_USAGE_HOST)
        return FAIL(SHOAL_ERROR_USAGE, "the buffer's type or usage is not one of Shoal's");
    shoal_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer)
        return FAIL_NO_MEMORY();
    buffer->references = 1;
    buffer->context = options->device->context;
    buffer->size = size;
    buffer->type = options->type;
    buffer->usage = options->usage;
    buffer->constant = options->constant;
    buffer->fixed = options->fixed;
    access->buffer = buffer;
    shoal_status status = job_run(options->device, work, access);
    if (status) {
        free(buffer);
        access->buffer = NULL;
        return status;
    }
    mutex_init(&buffer->lock);
    condition_init(&buffer->released);
    return SHOAL_OK;
}

shoal_status buffer_create(HostArray content, shoal_buffer_options options, shoal_buffer **buffer) {
    TRY(default_device(options.context, &options.device));
    Access access = {.array = content};
    TRY(new_buffer(content.size, &options, place, &access));
    *buffer = access.buffer;
    return SHOAL_OK;
}

static void reserve(Job *job, void *state) {
    shoal_buffer *buffer = ((const Access *)state)->buffer;
    Block *block = borrow_block(job, buffer);
    // A kernel reads the last word whole.
    if (buffer->size % 4) {
        job_fill(job, (Span){block, buffer->size / 4 * 4}, 4, 0);
        job_settle(job, NULL);
    }
    buffer->block = job_keep(job, block);
    buffer->device = job->device;
}

shoal_status buffer_allocate(uint64_t size, shoal_buffer_options options, shoal_buffer **buffer) {
    TRY(default_device(options.context, &options.device));
    Access access = {0};
    TRY(new_buffer(size, &options, reserve, &access));
    *buffer = access.buffer;
    return SHOAL_OK;
}

static void wrap(Job *job, void *state) {
    const Access *access = state;
    shoal_buffer *buffer = access->buffer;
    const shoal_device *device = job->device;
    if (!device->backend->memory_wrap)
        arena_fail(job->arena, SHOAL_ERROR_UNSUPPORTED,
                   "%s cannot wrap memory; choose cuda or opencl", device->label);
    // A CUDA handle is an address, which may lie anywhere in its allocation.
    if (device->adapter.info.backend == SHOAL_BACKEND_CUDA)
        buffer->skew = access->offset % device->adapter.binding_alignment;
    buffer->wrapped = true;
    Memory memory = {.kind = MEMORY_USER_DEVICE,
                     .size = buffer->size + buffer->skew,
                     .handle = access->offset - buffer->skew};
    buffer->block = job_keep(job, job_wrap(job, memory, buffer->skew));
    buffer->device = job->device;
}

shoal_status buffer_wrap(uint64_t handle, uint64_t size, shoal_buffer_options options,
                         shoal_buffer **buffer) {
    options.fixed = true;
    Access access = {.offset = handle};
    TRY(new_buffer(size, &options, wrap, &access));
    *buffer = access.buffer;
    return SHOAL_OK;
}

shoal_buffer *buffer_retain(shoal_buffer *buffer) {
    buffer->references++;
    return buffer;
}

void buffer_release(shoal_buffer *buffer) {
    if (!buffer || --buffer->references)
        return;
    give_block(buffer->device, buffer->block);
    condition_destroy(&buffer->released);
    mutex_destroy(&buffer->lock);
    free(buffer);
}

// Reads a range of a held buffer into new host memory, for another device.
static shoal_status read_out(shoal_buffer *buffer, uint64_t offset, uint64_t size,
                             HostArray *array) {
    *array = (HostArray){malloc(MAX(size, 1)), size};
    if (!array->data)
        return FAIL_NO_MEMORY();
    return job_run(buffer->device, read_range, &(Access){buffer, offset, *array});
}

static shoal_status move(shoal_buffer *buffer, shoal_device *to) {
    shoal_device *from = buffer->device;
    Block *old = buffer->block;
    HostArray content;
    give_block(from, NULL);
    shoal_status status = read_out(buffer, 0, buffer->size, &content);
    if (!status)
        status = job_run(to, place, &(Access){buffer, .array = content});
    free(content.data);
    TRY(status);
    give_block(from, old);
    context_log(buffer->context, SHOAL_LOG_INFO,
                "moved a buffer of %" PRIu64 " bytes from %s to %s", buffer->size, from->label,
                to->label);
    return SHOAL_OK;
}

static bool must_wait(const shoal_buffer *buffer, const shoal_device *device) {
    return buffer->moving ||
           (device && buffer->device != device && buffer->holders && !buffer->fixed);
}

// The caller holds the buffer's lock, which this releases as it waits.
static shoal_status await_turn(shoal_buffer *buffer, const shoal_device *device) {
    enum { LONGEST_SLEEP = 50000000 };
    while (must_wait(buffer, device)) {
        // What it would wait for may be the very call that was interrupted, further up this stack.
        if (context_is_asking())
            return FAIL(SHOAL_ERROR_USAGE,
                        "the buffer is in use by an interrupted call, and has to move between "
                        "devices; use it once the signal handler has returned");
        condition_wait(&buffer->released, &buffer->lock, LONGEST_SLEEP);
        mutex_unlock(&buffer->lock);
        bool interrupted = context_interrupted(buffer->context, clock_nanoseconds());
        mutex_lock(&buffer->lock);
        if (interrupted)
            return FAIL(SHOAL_ERROR_TIMEOUT, "the wait for a buffer was interrupted");
    }
    return SHOAL_OK;
}

// The lock is released meanwhile, as a move waits for devices, and so may call back to the user.
static shoal_status move_unlocked(shoal_buffer *buffer, shoal_device *to) {
    if (buffer->fixed)
        return FAIL(SHOAL_ERROR_USAGE, "a buffer is fixed to %s, so %s cannot use it; copy it",
                    buffer->device->label, to->label);
    buffer->moving = true;
    mutex_unlock(&buffer->lock);
    shoal_status status = move(buffer, to);
    mutex_lock(&buffer->lock);
    buffer->moving = false;
    condition_wake_all(&buffer->released);
    return status;
}

// A NULL device holds it where it is.
static shoal_status hold(shoal_buffer *buffer, shoal_device *device) {
    mutex_lock(&buffer->lock);
    shoal_status status = await_turn(buffer, device);
    if (!status && device && buffer->device != device)
        status = move_unlocked(buffer, device);
    buffer->holders += !status;
    mutex_unlock(&buffer->lock);
    return status;
}

void buffers_end_hold(shoal_buffer *const *buffers, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        mutex_lock(&buffers[i]->lock);
        if (!--buffers[i]->holders)
            condition_wake_all(&buffers[i]->released);
        mutex_unlock(&buffers[i]->lock);
    }
}

shoal_status buffers_hold(shoal_buffer **buffers, uint32_t *count, shoal_device *device) {
    TRY(drivers_check_process());
    // In order of address, so that two threads never wait for each other.
    for (uint32_t i = 1; i < *count; i++)
        for (uint32_t j = i; j && (uintptr_t)buffers[j] < (uintptr_t)buffers[j - 1]; j--) {
            shoal_buffer *lower = buffers[j];
            buffers[j] = buffers[j - 1];
            buffers[j - 1] = lower;
        }
    uint32_t held = 0;
    for (uint32_t i = 0; i < *count; i++) {
        if (held && buffers[i] == buffers[held - 1])
            continue;
        shoal_status status = hold(buffers[i], device);
        if (status) {
            buffers_end_hold(buffers, held);
            return status;
        }
        buffers[held++] = buffers[i];
    }
    *count = held;
    return SHOAL_OK;
}

shoal_status buffer_run_job(shoal_buffer *buffer, JobWork work, void *state) {
    uint32_t count = 1;
    TRY(buffers_hold(&buffer, &count, NULL));
    shoal_status status = job_run(buffer->device, work, state);
    buffers_end_hold(&buffer, count);
    return status;
}

bool buffers_may_alias(const shoal_buffer *a, const shoal_buffer *b) {
    if (!(a->wrapped || b->wrapped) || !a->fixed || !b->fixed)
        return false;
    if (a->device->adapter.info.backend != SHOAL_BACKEND_CUDA)
        return true; // two handles may be parts of one allocation
    uint64_t a_start = a->block->memory->handle + a->block->offset;
    uint64_t b_start = b->block->memory->handle + b->block->offset;
    return a_start < b_start + b->size && b_start < a_start + a->size;
}

shoal_status buffer_check_range(const shoal_buffer *buffer, uint64_t offset, uint64_t size) {
    if (!buffer)
        return FAIL_NULL("the buffer");
    if (!range_fits(offset, size, buffer->size))
        return FAIL(SHOAL_ERROR_USAGE,
                    "%" PRIu64 " bytes from offset %" PRIu64 " do not fit in a buffer of %" PRIu64,
                    size, offset, buffer->size);
    return SHOAL_OK;
}

shoal_status buffer_write(shoal_buffer *buffer, uint64_t offset, HostArray array,
                          shoal_ticket *ticket) {
    return buffer_run_job(buffer, write_range, &(Access){buffer, offset, array, ticket});
}

shoal_status buffer_read(shoal_buffer *buffer, uint64_t offset, HostArray array,
                         shoal_ticket *ticket) {
    return buffer_run_job(buffer, read_range, &(Access){buffer, offset, array, ticket});
}

shoal_status buffer_fill(shoal_buffer *buffer, uint64_t offset, uint32_t pattern, uint64_t size,
                         shoal_ticket *ticket) {
    return buffer_run_job(buffer, fill_range,
                          &(Access){buffer, offset, {NULL, size}, ticket, pattern});
}

shoal_status buffer_copy(shoal_buffer *to, uint64_t to_offset, shoal_buffer *from,
                         uint64_t from_offset, uint64_t size, shoal_ticket *ticket) {
    Access access = {to,     to_offset,      {NULL, size},
                     ticket, .source = from, .source_offset = from_offset};
    shoal_buffer *both[] = {to, from};
    uint32_t count = COUNT_OF(both);
    TRY(buffers_hold(both, &count, NULL));
    bool apart = from->device != to->device;
    shoal_status status = apart ? read_out(from, from_offset, size, &access.array) : SHOAL_OK;
    if (!status)
        status = job_run(to->device, apart ? write_range : copy_range, &access);
    free(access.array.data);
    buffers_end_hold(both, count);
    return status;
}

static void mark_exported(Job *job, void *state) {
    (void)job;
    shoal_buffer *buffer = state;
    buffer->fixed |= 1U << 31;
    buffer->block->exported = true;
}

shoal_status buffer_export(shoal_buffer *buffer) {
    return buffer_run_job(buffer, mark_exported, buffer);
}
