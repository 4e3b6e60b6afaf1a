// A parameter named shape_of_NAME that is given nothing receives the shape of the array NAME.
#include "core/kernel/bind_array.h"

#include "lang/builder/compose.h"

#include <string.h>

// The array's extents, without the axes that lie within an element. Gives how many there are.
static uint32_t read_extents(Arena *arena, const shoal_kernel *kernel, Named array,
                             const Argument *argument, const shoal_arg *arg,
                             const size_t **extents) {
    const char *name = kernel->signature->params[array.param].info.name;
    size_t *count = NEW(arena, size_t);
    *count = argument->size / kernel->param_layouts[array.param].stride;
    *extents = count;
    if (!is_described(arg))
        return 1;
    ArrayMatch match = match_arg(arena, kernel, array, arg, name);
    uint64_t counted = 1;
    for (uint32_t axis = 0; axis < match.rank; axis++)
        counted *= arg->value.array->shape[axis];
    if (counted != match.count)
        return 1;
    *extents = arg->value.array->shape;
    return match.rank;
}

// The argument that was given for a parameter, by name or by position.
static shoal_arg given_for(const shoal_kernel *kernel, ArgList list, uint32_t param) {
    uint32_t position = 0;
    for (size_t i = 0; i < list.count; i++) {
        shoal_arg arg = arg_at(list, i);
        Named named = {position};
        position += !arg.name;
        if ((!arg.name || find_name(kernel, arg.name, &named)) && named.param == param && arg.kind)
            return arg;
    }
    return (shoal_arg){0};
}

bool find_shape(Arena *arena, const shoal_kernel *kernel, Bound bound, ArgList list, uint32_t param,
                shoal_arg *shape) {
    const shoal_param *info = &kernel->signature->params[param].info;
    Named array;
    if (strncmp(info->name, SHAPE_PREFIX, strlen(SHAPE_PREFIX)) != 0 || !info->layout ||
        info->layout->type != SHOAL_TYPE_U32 || !info->layout->count || info->written ||
        find_name(kernel, info->name + strlen(SHAPE_PREFIX), &array) != 1)
        return false;
    const char *name = info->name + strlen(SHAPE_PREFIX);
    const Argument *argument = &bound.arguments[array.param];
    shoal_arg arg = given_for(kernel, list, array.param);
    if (!arg.kind || argument->pipe || array.layout->kind != SHOAL_LAYOUT_ARRAY)
        return false;
    const size_t *extents;
    uint64_t rank = read_extents(arena, kernel, array, argument, &arg, &extents);
    uint64_t wanted = info->layout->count;
    if (rank > wanted)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` has %u axes, and the kernel gives it %u indices; reshape it", name,
                   (unsigned)rank, (unsigned)wanted);
    uint64_t *numbers = NEW_ARRAY(arena, uint64_t, wanted);
    for (uint64_t axis = 0; axis < wanted; axis++)
        numbers[axis] = axis < rank ? extents[axis] : 1;
    *shape = SHOAL_VALUES(numbers, wanted);
    return true;
}
