// What calls need of a device, and so which device they get.
#include "core/launch/call.h"

static bool has_given_constants(const Call *call) {
    const shoal_kernel_info *info = &call->kernel->signature->info;
    for (uint32_t i = 0; i < info->param_count; i++)
        if (info->params[i]->kind == SHOAL_PARAM_CONSTANT && call->bound.params[i].given)
            return true;
    return false;
}

static void add_needs(const Call *call, bool may_stream, Needs *needs) {
    const shoal_kernel_info *info = &call->kernel->signature->info;
    shoal_device_query *query = &needs->query;
    query->features |= info->features;
    query->features |= call->options->device_seconds ? SHOAL_FEATURE_TIMESTAMPS : 0;
    query->no_cpu |= call->options->no_cpu;
    // Constants may change the sizes that reflection saw; lowering checks those.
    if (!has_given_constants(call)) {
        uint64_t threads = 1;
        for (int d = 0; d < 3 && !call->kernel->vertex; d++) {
            needs->workgroup_size[d] = MAX(needs->workgroup_size[d], call->local_size[d]);
            threads = MIN(threads * call->local_size[d], UINT32_MAX);
        }
        query->max_workgroup_threads = MAX(query->max_workgroup_threads, threads);
        query->max_workgroup_memory =
            MAX(query->max_workgroup_memory, MIN(info->workgroup_memory, UINT32_MAX));
    }
    uint32_t bindings = 0;
    for (uint32_t i = 0; i < info->param_count; i++) {
        const Argument *argument = &call->bound.arguments[i];
        if (!info->params[i]->used || argument->kind == SHOAL_ARG_VALUE || !argument->kind)
            continue;
        bindings += info->params[i]->kind != SHOAL_PARAM_UNIFORM; // those have a limit of their own
        if (!is_host_array(argument->kind) || !may_stream)
            query->max_binding = MAX(query->max_binding, argument->size);
        query->memory += is_host_array(argument->kind) && !may_stream ? argument->size : 0;
    }
    needs->bindings = MAX(needs->bindings, bindings);
}

// The buffer whose device matters most: one that is fixed, else the largest.
static const shoal_buffer *anchor_of(const Call *const *calls, uint32_t count) {
    const shoal_buffer *anchor = NULL;
    for (uint32_t c = 0; c < count; c++)
        for (uint32_t i = 0; i < calls[c]->kernel->signature->info.param_count; i++) {
            const shoal_buffer *buffer = calls[c]->bound.arguments[i].buffer;
            if (buffer &&
                (!anchor || (!anchor->fixed && (buffer->fixed || buffer->size > anchor->size))))
                anchor = buffer;
        }
    return anchor;
}

// The device that was named; or if none was, and a call has `races`, the one that can look for
// them.
static shoal_device *watching_device(Arena *arena, shoal_device *named, const Call *const *calls,
                                     uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (!calls[i]->options->races)
            continue;
        if (kernel_is_native(calls[i]->kernel))
            arena_fail(
                arena, SHOAL_ERROR_UNSUPPORTED,
                "`races` cannot apply to %s; leave it out, or write the kernel in WGSL or GLSL",
                shoal_language_name(calls[i]->kernel->language));
        if (calls[i]->options->device_count > 1)
            arena_fail(arena, SHOAL_ERROR_USAGE, "a launch with `races` runs on one device");
        if (!named)
            arena_check(arena,
                        select_device(calls[i]->kernel->context,
                                      &(Needs){.query.backend = SHOAL_BACKEND_HOST}, &named));
        if (!named->adapter.finds_races)
            arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                       "%s cannot look for races; name the host device, or none", named->label);
    }
    return named;
}

shoal_device *choose_device(Arena *arena, shoal_device *named, const Call *const *calls,
                            uint32_t count, bool may_stream) {
    shoal_context *context = calls[0]->kernel->context;
    Needs needs = {0};
    for (uint32_t i = 0; i < count; i++)
        add_needs(calls[i], may_stream, &needs);
    const shoal_buffer *anchor = anchor_of(calls, count);
    shoal_device *device = watching_device(arena, named, calls, count);
    if (!device)
        device = thread_device(context);
    if (!device && anchor && (anchor->fixed || device_meets(anchor->device, &needs, false)))
        device = anchor->device;
    // A device that must hold all the arrays should also have room for the binding of the fault
    // log.
    needs.bindings += !may_stream;
    if (!device && select_device(context, &needs, &device) == SHOAL_ERROR_OUT_OF_MEMORY)
        arena_unwind(arena, SHOAL_ERROR_OUT_OF_MEMORY);
    needs.bindings -= !may_stream;
    // Where no device has room, call_prepare has the better message.
    needs.query.max_binding = needs.query.memory = 0;
    if (!device)
        arena_check(arena, select_device(context, &needs, &device));
    if (device->context != context)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "the device and the kernel belong to different contexts");
    if (!device_meets(device, &needs, true))
        arena_fail(arena,
                   device->queue.lost                                      ? SHOAL_ERROR_DEVICE_LOST
                   : needs.query.features & ~device->adapter.info.features ? SHOAL_ERROR_UNSUPPORTED
                   : needs.query.no_cpu && device->adapter.info.type == SHOAL_DEVICE_CPU
                       ? SHOAL_ERROR_NO_DEVICE
                       : SHOAL_ERROR_LIMIT,
                   "cannot run the kernel: %s; choose another device", shoal_error());
    return device;
}

shoal_device *choose_other_device(const Call *call, const DeviceList *unfit) {
    shoal_context *context = call->kernel->context;
    const shoal_buffer *anchor = anchor_of(&call, 1);
    if (call->options->device || thread_device(context) || (anchor && anchor->fixed))
        return NULL;
    Needs needs = {.unfit = unfit};
    add_needs(call, true, &needs);
    shoal_device *device;
    return select_device(context, &needs, &device) ? NULL : device;
}
