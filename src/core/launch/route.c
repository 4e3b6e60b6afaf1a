#include "core/launch/route.h"

#include "core/kernel/views.h"
#include "core/memory/pinned.h"

// Host arrays past this size go through a ring of staging instead of one block.
#define STREAMED_SIZE MIB(1)
// A kernel may touch host memory in any pattern while that costs less than a copy command would.
#define SMALL_ARRAY KIB(256)
#define SMALL_LAUNCH 65536
// Below this, copying an array costs less than telling the driver about it.
#define WORTH_WRAPPING KIB(64)

// Whether the kernel may read and write a parameter across the link, rather than in a copy.
static bool works_on_host(const Call *call, uint32_t param, uint64_t size) {
    const Adapter *adapter = &call->pipeline->device->adapter;
    const Placement *placement = &call->pipeline->lowered->params[param];
    if (!adapter->binds_host || adapter->unified)
        return adapter->binds_host;
    return !placement->atomic && !placement->reread && !call->bound.arguments[param].shared &&
           (placement->own_elements ||
            (size <= SMALL_ARRAY && call_thread_count(call) <= SMALL_LAUNCH));
}

static bool wants_streaming(const Call *call, uint32_t param) {
    shoal_device *device = call->pipeline->device;
    const Argument *argument = &call->bound.arguments[param];
    const Placement *placement = &call->pipeline->lowered->params[param];
    if (!is_host_array(argument->kind) || argument->shared ||
        (argument->size <= STREAMED_SIZE && !call->options->device_count) ||
        !placement->own_elements || placement->slot == NOWHERE ||
        call->threads[0] * placement->own_elements > (uint64_t)1 << 32)
        return false;
    // An input that an output would overwrite, other than element for element, must be read first.
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Argument *other = &call->bound.arguments[i];
        bool in_step = other->host.data == argument->host.data && !other->host.packing &&
                       !argument->host.packing &&
                       other->stride * call->pipeline->lowered->params[i].own_elements ==
                           argument->stride * placement->own_elements;
        if (i != param && is_host_output(other->kind) && !in_step &&
            host_arrays_overlap(argument->host, other->host))
            return false;
    }
    if (call->options->device_count || argument->size > device->adapter.info.max_binding)
        return true;
    return !call->options->asynchronous && !device->adapter.wraps_host &&
           !is_pinned(device, argument->host);
}

// Whether a range that is not aligned can be bound from earlier, with its indices shifted.
static bool wants_shift(const Call *call, const shoal_device *device, uint32_t param) {
    const Argument *argument = &call->bound.arguments[param];
    const ParamLayout *param_layout = &call->kernel->param_layouts[param];
    if (kernel_is_native(call->kernel) || !argument->buffer || argument->texture ||
        !param_layout->runtime || param_layout->prefix)
        return false;
    // A binding is whole words, and some devices reach narrow attributes only through those.
    shoal_type format = call->bound.params[param].type;
    uint64_t start = argument->buffer->skew + argument->offset;
    return start % device->adapter.binding_alignment && start % 4 == 0 &&
           (!format || shoal_type_size(format) >= 4);
}

void route_before_lowering(Call *call, const shoal_device *device) {
    call->over_link = false;
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++)
        call->bound.params[i].shifted = wants_shift(call, device, i);
}

bool route_after_lowering(Call *call) {
    const Pipeline *pipeline = call->pipeline;
    bool changed = false;
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++) {
        const Argument *argument = &call->bound.arguments[i];
        call->streamed[i] = wants_streaming(call, i);
        // Each chunk starts at element 0 of its block, so the kernel must shift its indices.
        call->bound.params[i].shifted |= call->streamed[i];
        call->over_link |= pipeline->variant.large && is_host_array(argument->kind) &&
                           call_placement(call, i)->own_elements &&
                           !pipeline->device->adapter.unified &&
                           works_on_host(call, i, argument->size);
        changed |= call->streamed[i] || call->over_link;
    }
    return changed;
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
    const Argument *arguments = call->bound.arguments;
    uint64_t size = MAX(MAX(arguments[param].size, least_size(call, param)), 1);
    for (uint32_t i = 0; arguments[param].shared && i < call->kernel->signature->info.param_count;
         i++)
        if (share_an_argument(&arguments[param], &arguments[i]) &&
            call_placement(call, i)->slot != NOWHERE)
            size = MAX(size, least_size(call, i));
    return round_up(size, 4);
}

// Starts a binding a whole number of elements early, where that makes it aligned.
static bool align_by_shift(const Call *call, uint32_t param, ArgumentPlace *place) {
    uint64_t alignment = call->pipeline->device->adapter.binding_alignment;
    uint64_t stride = call->bound.arguments[param].stride;
    uint64_t start = place->span.block->offset + place->span.offset;
    uint64_t room = place->span.block->offset % alignment + place->span.offset;
    if (start % alignment == 0)
        return true;
    if (call_placement(call, param)->shift == NOWHERE)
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

// Starts `place` where the range lies, if the device can bind it there.
static bool bind_in_place(const Call *call, uint32_t param, ArgumentPlace *place) {
    const Argument *argument = &call->bound.arguments[param];
    const shoal_buffer *buffer = argument->buffer;
    *place =
        (ArgumentPlace){.span = {buffer->block, argument->offset}, .size = bound_size(call, param)};
    bool ends_with_buffer = argument->offset + argument->size == buffer->size && !buffer->wrapped;
    bool whole_words = argument->size % 4 == 0 || (ends_with_buffer && argument->offset % 4 == 0);
    bool far_atomics = buffer->block->memory->kind == MEMORY_HOST &&
                       !call->pipeline->device->adapter.unified &&
                       call_placement(call, param)->atomic;
    return whole_words && place->size == round_up(argument->size, 4) && !far_atomics &&
           align_by_shift(call, param, place);
}

static bool overlaps_across_a_write(const Call *call, uint32_t param) {
    const Argument *arguments = call->bound.arguments;
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++)
        if (i != param && is_host_array(arguments[i].kind) &&
            !share_an_argument(&arguments[i], &arguments[param]) &&
            (is_host_output(arguments[i].kind) || is_host_output(arguments[param].kind)) &&
            host_arrays_overlap(arguments[i].host, arguments[param].host))
            return true;
    return false;
}

// Parameters that are given the very same range take the same route, so that each sees what the
// others write.
static Route route_buffer(const Call *call, uint32_t param, ArgumentPlace *place) {
    const Argument *arguments = call->bound.arguments, *argument = &arguments[param];
    bool direct = bind_in_place(call, param, place);
    for (uint32_t i = 0; call->may_alias && direct && i < call->kernel->signature->info.param_count;
         i++)
        if (arguments[i].buffer == argument->buffer && arguments[i].offset == argument->offset &&
            arguments[i].size == argument->size && call_placement(call, i)->slot != NOWHERE)
            direct = bind_in_place(call, i, &(ArgumentPlace){0});
    if (!direct)
        *place = (ArgumentPlace){.size = bound_size(call, param)};
    return direct ? ROUTE_BUFFER : ROUTE_BOUNCE;
}

// Whether working on the user's own array gives the answer that a copy would.
static bool may_work_in_place(const Call *call, uint32_t param) {
    const Argument *argument = &call->bound.arguments[param];
    bool spoils_input =
        argument->kind == SHOAL_ARG_IN && may_write(&call->kernel->signature->params[param]);
    // A GPU's driver can refuse a native launch, by which time an output would have been zeroed.
    bool may_be_refused = argument->kind == SHOAL_ARG_OUT && kernel_is_native(call->kernel) &&
                          !call->pipeline->device->adapter.unified;
    return argument->kind != SHOAL_ARG_VALUE && !argument->host.packing && !spoils_input &&
           !may_be_refused && argument->host.size == bound_size(call, param) &&
           !overlaps_across_a_write(call, param);
}

static bool is_worth_wrapping(const Call *call, const Argument *argument) {
    uint64_t natural = argument->shared ? 8 : argument->stride & -argument->stride;
    uint64_t alignment =
        kernel_is_native(call->kernel) ? MAX(MIN(natural, 128), 16) : MIN(natural, 8);
    return call->pipeline->device->adapter.wraps_host && argument->host.size >= WORTH_WRAPPING &&
           !call->options->asynchronous && (uintptr_t)argument->host.data % MAX(alignment, 4) == 0;
}

static Route route_host_array(const Call *call, uint32_t param, ArgumentPlace *place) {
    const Argument *argument = &call->bound.arguments[param];
    const shoal_device *device = call->pipeline->device;
    bool on_host = works_on_host(call, param, argument->host.size);
    if (route_streams(call, param))
        return on_host ? ROUTE_HOST_STREAM : ROUTE_DEVICE_STREAM;

    Span pinned = find_pinned(device, argument->host);
    place->size = bound_size(call, param);
    place->pinned = pinned.block && !overlaps_across_a_write(call, param);
    if (pinned.block && pinned.offset % device->adapter.binding_alignment == 0 && on_host &&
        may_work_in_place(call, param)) {
        place->span = pinned;
        return ROUTE_PINNED;
    }
    if (!pinned.block && is_worth_wrapping(call, argument) && may_work_in_place(call, param))
        return ROUTE_WRAPPED;
    bool one_block = argument->host.size <= STREAMED_SIZE || call->options->asynchronous;
    return on_host && one_block && !place->pinned ? ROUTE_HOST_COPY : ROUTE_DEVICE_COPY;
}

uint32_t route_first_sharer(const Call *call, uint32_t param) {
    const Argument *arguments = call->bound.arguments;
    for (uint32_t i = 0; arguments[param].shared && i < call->kernel->signature->info.param_count;
         i++)
        if (share_an_argument(&arguments[param], &arguments[i]) &&
            call_placement(call, i)->slot != NOWHERE)
            return i;
    return param;
}

ArgumentPlace route_argument(const Call *call, uint32_t param) {
    ArgumentPlace place = {ROUTE_NONE};
    if (call_placement(call, param)->slot == NOWHERE)
        return place;
    if (!call->bound.arguments[param].buffer && route_first_sharer(call, param) != param)
        return (ArgumentPlace){ROUTE_VIEW};
    Route route = call->bound.arguments[param].buffer ? route_buffer(call, param, &place)
                                                      : route_host_array(call, param, &place);
    place.route = route;
    return place;
}
