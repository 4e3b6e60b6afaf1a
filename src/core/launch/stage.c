#include "core/launch/stage.h"

#include <string.h>

// Puts `size` bytes in a new block, with zeros after them up to the size of the binding.
static Span new_device_block(Job *job, uint64_t size, uint64_t bound) {
    Span span = {job_borrow(job, MEMORY_DEVICE, bound)};
    job_fill(job, span_after(span, size / 4 * 4), bound - size / 4 * 4, 0);
    return span;
}

// A bounce buffer would hide one parameter's writes from another that overlaps it, unless they are
// the same bytes and share it. Returns the block of an earlier such parameter, if there is one.
static Span find_shared_bounce(Staged *staged, uint32_t param) {
    const Call *call = staged->call;
    const Param *params = call->kernel->signature->params;
    const Argument *own = &call->bound.arguments[param];
    Span shared = {0};
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Argument *other = &call->bound.arguments[i];
        if (i == param || other->buffer != own->buffer ||
            call_placement(call, i)->slot == NOWHERE ||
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

Start start_of(const Staged *staged, uint32_t param) {
    const Argument *argument = &staged->call->bound.arguments[param];
    shoal_arg_kind kind = argument->kind;
    if (is_host_output(kind) && !argument->shared && is_overwritten(staged, param))
        return START_ANYHOW;
    return kind == SHOAL_ARG_OUT || kind == SHOAL_ARG_NONE ? START_ZEROS : START_COPY;
}

static void stage_bounce(Staged *staged, uint32_t param) {
    const Argument *argument = &staged->call->bound.arguments[param];
    ArgumentPlace *place = &staged->places[param];
    place->span = find_shared_bounce(staged, param);
    if (place->span.block)
        return;
    place->span = new_device_block(staged->job, argument->size, place->size);
    job_copy(staged->job, place->span, (Span){argument->buffer->block, argument->offset},
             argument->size);
}

static void stage_in_place(Staged *staged, uint32_t param) {
    Job *job = staged->job;
    HostArray array = staged->call->bound.arguments[param].host;
    ArgumentPlace *place = &staged->places[param];
    if (place->route == ROUTE_WRAPPED)
        place->span.block =
            job_wrap(job, (Memory){MEMORY_USER_HOST, array.size, .mapped = array.data}, 0);
    staged->reads_host = true;
    fault_clear(job->device, place->span, array.size);
    if (start_of(staged, param) == START_ZEROS)
        job_fill(job, place->span, place->size, 0);
}

static void stage_host_copy(Staged *staged, uint32_t param) {
    HostArray array = staged->call->bound.arguments[param].host;
    ArgumentPlace *place = &staged->places[param];
    Start start = start_of(staged, param);
    MemoryKind kind = is_host_output(staged->call->bound.arguments[param].kind)
                          ? pool_readback_kind(staged->job->device)
                          : MEMORY_HOST;
    place->span.block = job_borrow(staged->job, kind, place->size);
    if (start != START_ANYHOW)
        transfer_now(staged->job, array, place->span,
                     start == START_COPY ? TO_STAGING : CLEAR_STAGING);
    memset(span_address(place->span) + array.size, 0, place->size - array.size);
}

static void stage_device_copy(Staged *staged, uint32_t param) {
    Job *job = staged->job;
    HostArray array = staged->call->bound.arguments[param].host;
    ArgumentPlace *place = &staged->places[param];
    Start start = start_of(staged, param);
    place->span = new_device_block(job, start == START_ZEROS ? 0 : array.size, place->size);
    if (start != START_COPY)
        return;
    if (staged->call->options->asynchronous && !place->pinned)
        transfer_upload_whole(job, place->span, array);
    else
        staged->reads_host |= transfer_upload(job, place->span, array);
}

static void stage_argument(Staged *staged, uint32_t param) {
    const Argument *argument = &staged->call->bound.arguments[param];
    if (!argument->buffer && call_placement(staged->call, param)->slot != NOWHERE)
        transfer_await_array(staged->job, argument->host);
    staged->places[param] = route_argument(staged->call, param);
    switch (staged->places[param].route) {
    case ROUTE_BOUNCE:
        stage_bounce(staged, param);
        break;
    case ROUTE_PINNED:
    case ROUTE_WRAPPED:
        stage_in_place(staged, param);
        break;
    case ROUTE_HOST_COPY:
        stage_host_copy(staged, param);
        break;
    case ROUTE_DEVICE_COPY:
        stage_device_copy(staged, param);
        break;
    case ROUTE_VIEW:
        staged->places[param] = staged->places[route_first_sharer(staged->call, param)];
        staged->places[param].route = ROUTE_VIEW;
        break;
    case ROUTE_NONE:
    case ROUTE_BUFFER:
    case ROUTE_HOST_STREAM:
    case ROUTE_DEVICE_STREAM:
        break;
    }
}

Staged stage_call(Job *job, const Call *call) {
    uint32_t count = call->kernel->signature->info.param_count;
    Staged staged = {job, call, NEW_ARRAY(job->arena, ArgumentPlace, count),
                     write_launch_block(job->arena, call)};
    // Outputs last: a large upload queues the steps so far, and zeroing in place cannot be undone.
    for (int outputs = 0; outputs < 2; outputs++)
        for (uint32_t i = 0; i < count; i++)
            if ((call->bound.arguments[i].kind == SHOAL_ARG_OUT) == outputs)
                stage_argument(&staged, i);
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
        if (place->route == ROUTE_BOUNCE && may_write(&call->kernel->signature->params[i]))
            job_copy(staged->job, (Span){argument->buffer->block, argument->offset}, place->span,
                     argument->size);
        if (!is_host_output(argument->kind) || place->route == ROUTE_NONE ||
            place->route == ROUTE_VIEW || route_streams(call, i))
            continue;
        if (!readbacks)
            readbacks = NEW_ARRAY(staged->job->arena, Readback, param_count - i);
        bool copied = place->route == ROUTE_HOST_COPY;
        readbacks[(*count)++] =
            place->route == ROUTE_DEVICE_COPY
                ? transfer_fetch(staged->job, place->span, argument->host,
                                 call->options->asynchronous)
                : (Readback){argument->host, place->span, .in_place = !copied, .staged = copied};
    }
    return readbacks;
}
