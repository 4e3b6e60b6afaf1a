#include "core/device/launch_cache.h"

#include "core/device/device.h"
#include "core/device/pacing.h"
#include "core/device/recovery.h"

#include <string.h>

static CachedLaunch *find(LaunchCache *cache, const LaunchKey *key) {
    for (CachedLaunch *launch = cache->launches; launch < cache->launches + cache->count; launch++)
        if (launch->key.size == key->size && memcmp(launch->key.bytes, key->bytes, key->size) == 0)
            return launch;
    return NULL;
}

bool launch_cache_run(const LaunchKey *key, shoal_ticket *ticket, shoal_status *status) {
    shoal_device *device = key->device;
    if (!device || device_lock(device))
        return false;
    // A wait for room would release the lock, and nothing else holds the buffers here.
    CachedLaunch *found = queue_has_room(&device->queue) ? find(&device->launch_cache, key) : NULL;
    if (found && ((found->credit && !*found->credit) ||
                  !fault_log_has_room(&device->faults.log, found->step.faults.records) ||
                  recovery_is_due(device, &found->step, 1) ||
                  (device->adapter.watchdog && pacing_is_due(device, &found->step))))
        found = NULL;
    if (found && found->credit)
        --*found->credit;
    if (found && !(*status = queue_run(device, &found->step, 1, ticket)))
        *status = queue_settle(device, ticket);
    device_unlock(device);
    return found;
}

void launch_cache_add(shoal_device *device, const LaunchKey *key, const Step *step,
                      uint64_t *credit) {
    const Command *command = &step->command;
    if (key->device != device || command->kind != COMMAND_DISPATCH || step->faults.prints ||
        command->dispatch.binding_count > CACHED_SLOTS ||
        command->dispatch.block_size > CACHED_BLOCK)
        return;
    LaunchCache *cache = &device->launch_cache;
    CachedLaunch *launch = find(cache, key);
    if (!launch) {
        launch = &cache->launches[cache->next];
        cache->next = (cache->next + 1) % CACHED_LAUNCHES;
        cache->count = MIN(cache->count + 1, CACHED_LAUNCHES);
    }
    launch->credit = credit;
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

void launch_cache_rename(const LaunchKey *from, const LaunchKey *to) {
    shoal_device *device = from->device;
    if (!device || to->device != device || device_lock(device))
        return;
    CachedLaunch *launch = find(&device->launch_cache, from);
    CachedLaunch *earlier = launch ? find(&device->launch_cache, to) : NULL;
    if (earlier)
        earlier->key.size = 0;
    if (launch) {
        launch->key.size = to->size;
        memcpy(launch->key.bytes, to->bytes, to->size);
    }
    device_unlock(device);
}

void launch_cache_clear(shoal_device *device) {
    device->launch_cache.count = device->launch_cache.next = 0;
}
