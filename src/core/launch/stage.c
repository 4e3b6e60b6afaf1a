#include "core/launch/stage.h"

#include <string.h>

// Below this, copying an array costs less than telling the driver about it.
#define WORTH_WRAPPING KIB(64)

static const Placement *placement_of(const Call *call, uint32_t param) {
    return &call->pipeline->lowered->params[param];
}

// The fewest bytes that a binding can have: a failed bounds check may still read element 0.
static uint64_t least_size(const Call *call, uint32_t param) {
    const ParamLayout *param_layout = &call->kernel->param_layouts[param];
    const Argument *argument = &call->bound.arguments[param];
    if (argument->texture)
        return argument->size;
    return param_layout->prefix + (param_layout->runtime ? argument->stride : 0);
}

static uint64_t bound_size(const Call *call, uint32_t param) {
    return round_up(MAX(MAX(call->bound.arguments[param].size, least_size(call, param)), 1), 4);
}

// Starts a binding a whole number of elements early, where that makes it aligned.
static bool align_by_shift(const Call *call, uint32_t param, ArgumentPlace *place) {
    uint64_t alignment = call->pipeline->device->adapter.binding_alignment;
    uint64_t stride = call->bound.arguments[param].stride;
    uint64_t start = place->span.block->offset + place->span.offset;
    uint64_t room = place->span.block->offset % alignment + place->span.offset;
    if (start % alignment == 0)
        return true;
    if (placement_of(call, param)->shift == NOWHERE)
        return false;
    for (uint64_t shift = 1; shift <= alignment && shift * stride <= room; shift++)
        if ((start - shift * stride) % alignment == 0) {
            place->span.offset -= shift * stride; // wraps where the block itself is not aligned
            place->size += shift * stride;
            place->shift = shift;
            return true;
        }
    return false;
}

// Puts `size` bytes in a new block, with zeros after them up to the size of the binding.
static Span new_device_block(Job *job, uint64_t size, uint64_t bound) {
    Span span = {job_borrow(job, MEMORY_DEVICE, bound)};
    job_fill(job, span_after(span, size / 4 * 4), bound - size / 4 * 4, 0);
    return span;
}

// A detour would hide one parameter's writes from another that overlaps it, unless they are the
// same bytes and share it. Returns the block of an earlier such parameter, if there is one.
static Span find_shared_bounce(Staged *staged, uint32_t param) {
    const Call *call = staged->call;
    const Param *params = call->kernel->signature->params;
    const Argument *own = &call->bound.arguments[param];
    Span shared = {0};
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Argument *other = &call->bound.arguments[i];
        if (i == param || other->buffer != own->buffer || placement_of(call, i)->slot == NOWHERE ||
            !(may_write(&params[i]) || may_write(&params[param])) || !arguments_overlap(own, other))
            continue;
        if (other->offset != own->offset || other->size != own->size)
            arena_fail(staged->job->arena, SHOAL_ERROR_ARGUMENT,
                       "`%s` and `%s` overlap, and the kernel writes one; on %s they must then be "
                       "whole words, from a multiple of %u bytes",
                       params[param].info.name, params[i].info.name, staged->job->device->label,
                       staged->job->device->adapter.binding_alignment);
        if (i < param)
            shared = staged->places[i].span;
    }
    return shared;
}

// Starts `place` where the range lies, if the device can bind it there.
static bool bind_in_place(const Staged *staged, uint32_t param, ArgumentPlace *place) {
    const Call *call = staged->call;
    const Argument *argument = &call->bound.arguments[param];
    const shoal_buffer *buffer = argument->buffer;
    *place = (ArgumentPlace){{buffer->block, argument->offset}, bound_size(call, param)};
    bool ends_with_buffer = argument->offset + argument->size == buffer->size && !buffer->wrapped;
    bool whole_words = argument->size % 4 == 0 || (ends_with_buffer && argument->offset % 4 == 0);
    bool far_atomics = buffer->block->memory->kind == MEMORY_HOST &&
                       !staged->job->device->adapter.unified && placement_of(call, param)->atomic;
    return whole_words && place->size == round_up(argument->size, 4) && !far_atomics &&
           align_by_shift(call, param, place);
}

// Any other range takes a detour through a block of its own, and so do its twins.
static void stage_buffer(Staged *staged, uint32_t param) {
    const Call *call = staged->call;
    const Argument *arguments = call->bound.arguments, *argument = &arguments[param];
    ArgumentPlace *place = &staged->places[param];
    bool direct = bind_in_place(staged, param, place);
    for (uint32_t i = 0; call->may_alias && direct && i < call->kernel->signature->info.param_count;
         i++)
        if (arguments[i].buffer == argument->buffer && arguments[i].offset == argument->offset &&
            arguments[i].size == argument->size && placement_of(call, i)->slot != NOWHERE)
            direct = bind_in_place(staged, i, &(ArgumentPlace){0});
    if (direct)
        return;
    Span home = {argument->buffer->block, argument->offset};
    *place = (ArgumentPlace){find_shared_bounce(staged, param), bound_size(call, param)};
    if (!place->span.block) {
        place->span = new_device_block(staged->job, argument->size, place->size);
        job_copy(staged->job, place->span, home, argument->size);
    }
    if (may_write(&call->kernel->signature->params[param]))
        place->home = home;
}

static bool overlaps_across_a_write(const Call *call, uint32_t param) {
    const Argument *arguments = call->bound.arguments;
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++)
        if (i != param && is_host_array(arguments[i].kind) &&
            (is_host_output(arguments[i].kind) || is_host_output(arguments[param].kind)) &&
            host_arrays_overlap(arguments[i].host, arguments[param].host))
            return true;
    return false;
}

// The user's own array as the kernel's, if that gives the answer that a copy would.
static Span find_in_place(Staged *staged, uint32_t param) {
    const Call *call = staged->call;
    const Argument *argument = &call->bound.arguments[param];
    const shoal_device *device = staged->job->device;
    HostArray array = argument->host;
    bool spoils_input =
        argument->kind == SHOAL_ARG_IN && may_write(&call->kernel->signature->params[param]);
    // A GPU's driver can refuse a native launch, by which time an output would have been zeroed.
    bool may_be_refused = argument->kind == SHOAL_ARG_OUT && kernel_is_native(call->kernel) &&
                          !device->adapter.unified;
    if (argument->kind == SHOAL_ARG_VALUE || array.packing || spoils_input || may_be_refused ||
        array.size != staged->places[param].size || overlaps_across_a_write(call, param))
        return (Span){0};
    Span pinned = find_pinned(device, array);
    if (pinned.block && pinned.offset % device->adapter.binding_alignment == 0 &&
        call_works_on_host(call, param, array.size))
        return pinned;
    uint64_t natural = argument->stride & -argument->stride;
    uint64_t alignment =
        kernel_is_native(call->kernel) ? MAX(MIN(natural, 128), 16) : MIN(natural, 8);
    if (pinned.block || !device->adapter.wraps_host || array.size < WORTH_WRAPPING ||
        call->options->asynchronous || (uintptr_t)array.data % MAX(alignment, 4))
        return (Span){0};
    Memory memory = {.kind = MEMORY_USER_HOST, .size = array.size, .mapped = array.data};
    return (Span){job_wrap(staged->job, memory, 0)};
}

Start start_of(const Staged *staged, uint32_t param) {
    shoal_arg_kind kind = staged->call->bound.arguments[param].kind;
    if (is_host_output(kind) && is_overwritten(staged, param))
        return START_ANYHOW;
    return kind == SHOAL_ARG_OUT || kind == SHOAL_ARG_NONE ? START_ZEROS : START_COPY;
}

static void stage_host_array(Staged *staged, uint32_t param) {
    Job *job = staged->job;
    const Call *call = staged->call;
    const Argument *argument = &call->bound.arguments[param];
    ArgumentPlace *place = &staged->places[param];
    HostArray array = argument->host;
    Start start = start_of(staged, param);
    bool input = start == START_COPY, clear = start == START_ZEROS;
    bool later = call->options->asynchronous;
    bool pinned = find_pinned(job->device, array).block && !overlaps_across_a_write(call, param);
    transfer_await_array(job, array);
    if ((place->span = find_in_place(staged, param)).block) {
        place->in_place = staged->reads_host = true;
        fault_clear(job->device, place->span.block);
        if (clear)
            job_fill(job, place->span, place->size, 0);
    } else if (!pinned && (array.size <= STREAMED_SIZE || later) &&
               call_works_on_host(call, param, array.size)) {
        place->span = (Span){job_borrow(job, MEMORY_HOST, place->size)};
        if (input || clear)
            transfer_now(job, array, place->span, input ? TO_STAGING : CLEAR_STAGING);
        memset(span_address(place->span) + array.size, 0, place->size - array.size);
    } else {
        place->span = new_device_block(job, clear ? 0 : array.size, place->size);
        if (input && later && !pinned)
            transfer_upload_whole(job, place->span, array);
        else if (input)
            staged->reads_host |= transfer_upload(job, place->span, array);
    }
}

Staged stage_call(Job *job, const Call *call) {
    uint32_t count = call->kernel->signature->info.param_count;
    Staged staged = {job, call, NEW_ARRAY(job->arena, ArgumentPlace, count),
                     write_launch_block(job->arena, call)};
    // Outputs last: a large upload queues the steps so far, and zeroing in place cannot be undone.
    for (int outputs = 0; outputs < 2; outputs++)
        for (uint32_t i = 0; i < count; i++) {
            const Argument *argument = &call->bound.arguments[i];
            if (placement_of(call, i)->slot == NOWHERE || call_streams(call, i) ||
                (argument->kind == SHOAL_ARG_OUT) != outputs)
                continue;
            staged.places[i].size = bound_size(call, i);
            (argument->buffer ? stage_buffer : stage_host_array)(&staged, i);
        }
    if (call->pipeline->lowered->fault_slot != NOWHERE) {
        staged.fault_record = job_borrow(job, MEMORY_HOST, sizeof(FaultRecord));
        memset(span_address((Span){staged.fault_record}), 0, sizeof(FaultRecord));
    }
    return staged;
}

Readback *stage_outputs(Staged *staged, uint32_t *count) {
    const Call *call = staged->call;
    uint32_t param_count = call->kernel->signature->info.param_count;
    Readback *readbacks = NULL;
    *count = 0;
    for (uint32_t i = 0; i < param_count; i++) {
        const Argument *argument = &call->bound.arguments[i];
        const ArgumentPlace *place = &staged->places[i];
        if (place->home.block)
            job_copy(staged->job, place->home, place->span, argument->size);
        if (!is_host_output(argument->kind) || !place->span.block || call_streams(call, i))
            continue;
        if (!readbacks)
            readbacks = NEW_ARRAY(staged->job->arena, Readback, param_count - i);
        bool near = place->in_place || (place->span.block->memory->kind == MEMORY_HOST);
        readbacks[(*count)++] =
            near ? (Readback){argument->host, place->span, place->in_place, !place->in_place}
                 : transfer_fetch(staged->job, place->span, argument->host,
                                  call->options->asynchronous);
    }
    return readbacks;
}
