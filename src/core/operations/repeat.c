#include "core/operations/repeat.h"

#include "core/launch/launch.h"

#include <string.h>

static bool add_text(LaunchKey *key, const char *text) {
    return !text || launch_key_add(key, text, strlen(text) + 1);
}

void repeat_key(LaunchKey *key, const Operation *op) {
    shoal_operation_options options = op->options;
    options.expression = options.expression ? "" : NULL;
    // A launch's key has its kernel where this one has the name, so the two cannot be equal.
    const void *objects[] = {op->name, thread_device(options.context)};
    shoal_device *device = launch_key_of_args(key, op->args);
    if (device && op->request_size && !options.sequence &&
        launch_key_add(key, objects, sizeof objects) &&
        launch_key_add(key, &options, sizeof options) && add_text(key, op->options.expression) &&
        launch_key_add(key, op->request, op->request_size))
        key->device = device;
}

bool repeat_run(const LaunchKey *key, shoal_ticket *ticket, shoal_status *status) {
    if (!key->device || !kept_claim(key->device))
        return false;
    bool found = launch_cache_run(key, ticket, status);
    kept_unclaim(key->device);
    return found;
}
