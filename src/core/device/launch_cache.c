#include "core/device/launch_cache.h"

#include "core/device/select.h"
#include "core/kernel/bind.h"

#include <string.h>

static bool add_to_key(LaunchKey *key, const void *data, uint64_t size) {
    if (!range_fits(key->size, size, sizeof key->bytes))
        return false;
    memcpy(key->bytes + key->size, data, size);
    key->size += size;
    return true;
}

static bool add_arg(LaunchKey *key, shoal_arg arg) {
    const char *name = arg.name ? arg.name : "";
    const void *value = arg.kind == SHOAL_ARG_VALUE ? arg.data : NULL;
    arg.name = arg.name ? "" : NULL;
    arg.data = value ? "" : arg.data;
    return add_to_key(key, &arg, sizeof arg) &&
           (!arg.name || add_to_key(key, name, strlen(name) + 1)) &&
           (!value || add_to_key(key, value, multiply_saturating(arg.count, arg.element_size)));
}

void launch_key(LaunchKey *key, const shoal_kernel *kernel, const shoal_launch_options *options,
                const shoal_arg *args, size_t count, size_t stride) {
    ArgList list = {args, count, stride};
    const shoal_buffer *buffer = NULL;
    key->device = NULL;
    key->size = 0;
    if (options->device_count || options->device_seconds || check_arg_list(list))
        return;
    for (size_t i = 0; i < count; i++) {
        shoal_arg arg = arg_at(list, i);
        if (arg.kind == SHOAL_ARG_BUFFER || arg.kind == SHOAL_ARG_RANGE)
            buffer = arg.data;
        else if (arg.kind != SHOAL_ARG_VALUE && arg.kind != SHOAL_ARG_NONE)
            return;
        if (!add_arg(key, arg))
            return;
    }
    const void *objects[] = {kernel, thread_device(kernel->context)};
    if (buffer && add_to_key(key, objects, sizeof objects) &&
        add_to_key(key, options, sizeof *options))
        key->device = buffer->device;
}

bool launch_cache_run(const LaunchKey *key, shoal_ticket *ticket, shoal_status *status) {
    shoal_device *device = key->device;
    if (!device || device_lock(device))
        return false;
    CachedLaunch *found = NULL;
    // A wait for room would release the lock, and nothing else holds the buffers here.
    for (uint32_t i = 0; i < device->recent.count && !found && queue_has_room(&device->queue);
         i++) {
        CachedLaunch *launch = &device->recent.launches[i];
        if (launch->key.size == key->size && memcmp(launch->key.bytes, key->bytes, key->size) == 0)
            found = launch;
    }
    if (found && !(*status = queue_run(device, &found->step, 1, ticket)))
        *status = queue_settle(device, ticket);
    device_unlock(device);
    return found;
}

void launch_cache_add(shoal_device *device, const LaunchKey *key, const Step *step) {
    const Command *command = &step->command;
    if (key->device != device || command->kind != COMMAND_DISPATCH ||
        step->use_count > CACHED_SLOTS || command->dispatch.block_size > CACHED_BLOCK)
        return;
    LaunchCache *recent = &device->recent;
    CachedLaunch *launch = &recent->launches[recent->next];
    recent->next = (recent->next + 1) % CACHED_LAUNCHES;
    recent->count = MIN(recent->count + 1, CACHED_LAUNCHES);
    launch->key.size = key->size;
    memcpy(launch->key.bytes, key->bytes, key->size);
    launch->step = *step;
    launch->step.uses = memcpy(launch->uses, step->uses, step->use_count * sizeof(Use));
    launch->step.command.dispatch.bindings =
        memcpy(launch->bindings, command->dispatch.bindings,
               command->dispatch.binding_count * sizeof(Binding));
    launch->step.command.dispatch.block =
        memcpy(launch->block, command->dispatch.block, command->dispatch.block_size);
}

void launch_cache_clear(shoal_device *device) {
    device->recent.count = device->recent.next = 0;
}
