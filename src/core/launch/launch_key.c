// The key under which a launch on buffers is found in its device's launch cache.
#include "core/launch/launch.h"

#include <string.h>

static bool add_to_key(LaunchKey *key, const void *data, uint64_t size) {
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
    return add_to_key(key, facts, sizeof facts) &&
           (!array->rank || add_to_key(key, array->shape, array->rank * sizeof *array->shape));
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
    return add_to_key(key, &arg, sizeof arg) && (!described || add_description(key, array)) &&
           (!arg.name || add_to_key(key, name, strlen(name) + 1)) &&
           (!value || add_to_key(key, value, multiply_saturating(arg.count, arg.element_size)));
}

void launch_key(LaunchKey *key, const shoal_kernel *kernel, const shoal_launch_options *options,
                ArgList list) {
    const shoal_buffer *buffer = NULL;
    key->device = NULL;
    key->size = 0;
    if (options->device_count || options->device_seconds || check_arg_list(list))
        return;
    for (size_t i = 0; i < list.count; i++) {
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
