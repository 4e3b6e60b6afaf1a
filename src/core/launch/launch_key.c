// The key under which a launch on buffers is found in its device's launch cache.
#include "core/launch/launch.h"

#include <string.h>

bool launch_key_add(LaunchKey *key, const void *data, uint64_t size) {
    if (!range_fits(key->size, size, sizeof key->bytes))
        return false;
    memcpy(key->bytes + key->size, data, size);
    key->size += size;
    return true;
}

// A description may change while its address stays the same. Only the simplest are kept.
static bool add_description(LaunchKey *key, const shoal_array *array) {
    if (!array || array->strides || array->field_count || (array->rank && !array->shape))
        return false;
    uint64_t facts[] = {array->type, array->rank, array->item_size, array->offset, array->flags};
    return launch_key_add(key, facts, sizeof facts) &&
           (!array->rank || launch_key_add(key, array->shape, array->rank * sizeof *array->shape));
}

static bool add_arg(LaunchKey *key, shoal_arg arg) {
    bool described = is_described(&arg);
    const shoal_array *array = arg.value.array;
    if (described && arg.kind == SHOAL_ARG_VALUE)
        return false;
    if (described)
        arg.value.u = 0;
    const char *name = arg.name ? arg.name : "";
    const void *value = arg.kind == SHOAL_ARG_VALUE ? arg.data : NULL;
    arg.name = arg.name ? "" : NULL;
    arg.data = value ? "" : arg.data;
    return launch_key_add(key, &arg, sizeof arg) && (!described || add_description(key, array)) &&
           (!arg.name || launch_key_add(key, name, strlen(name) + 1)) &&
           (!value || launch_key_add(key, value, multiply_saturating(arg.count, arg.element_size)));
}

shoal_device *launch_key_of_args(LaunchKey *key, ArgList list) {
    const shoal_buffer *buffer = NULL;
    key->device = NULL;
    key->size = 0;
    if (check_arg_list(list))
        return NULL;
    for (size_t i = 0; i < list.count; i++) {
        shoal_arg arg = arg_at(list, i);
        if (arg.kind == SHOAL_ARG_BUFFER || arg.kind == SHOAL_ARG_RANGE)
            buffer = arg.data;
        else if (arg.kind != SHOAL_ARG_VALUE && arg.kind != SHOAL_ARG_NONE)
            return NULL;
        if (!add_arg(key, arg))
            return NULL;
    }
    return buffer ? buffer->device : NULL;
}

void launch_key(LaunchKey *key, const shoal_kernel *kernel, const shoal_launch_options *options,
                ArgList list) {
    shoal_device *device = launch_key_of_args(key, list);
    const void *objects[] = {kernel, thread_device(kernel->context)};
    if (device && !options->device_count && !options->device_seconds &&
        launch_key_add(key, objects, sizeof objects) &&
        launch_key_add(key, options, sizeof *options))
        key->device = device;
}
