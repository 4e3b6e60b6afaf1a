// Checking host arrays, buffers and textures against a parameter.
#pragma once

#include "core/kernel/bind.h"
#include "core/kernel/match_array.h"

// One parameter, and what is being bound to it.
typedef struct ParamBinding {
    const shoal_kernel *kernel;
    const Param *param;
    const ParamLayout *param_layout;
    Argument *argument;
    ParamVariant *variant;
} ParamBinding;

static inline ParamBinding param_binding(const shoal_kernel *kernel, Bound bound, uint32_t index) {
    return (ParamBinding){kernel, &kernel->signature->params[index], &kernel->param_layouts[index],
                          &bound.arguments[index], &bound.params[index]};
}

void bind_memory(Arena *arena, const ParamBinding *binding, const shoal_arg *arg);
// A host array in the parameter's own layout, whichever way it goes.
HostArray read_host_array(Arena *arena, const ParamBinding *binding, const shoal_arg *arg);
// Matches a described argument to a parameter or a member. `name` is for messages.
ArrayMatch match_arg(Arena *arena, const shoal_kernel *kernel, Named named, const shoal_arg *arg,
                     const char *name);
// Checks the type of a buffer, of which `size` bytes are given, and its description if it has one.
void check_buffer_content(Arena *arena, const ParamBinding *binding, const shoal_arg *arg,
                          uint64_t size);
// Checks `size` bytes in the kernel's layout.
void check_array_size(Arena *arena, const ParamBinding *binding, uint64_t size);

// bind_shape.c: false unless the parameter is for the shape of an array that is among `list`.
bool find_shape(Arena *arena, const shoal_kernel *kernel, Bound bound, ArgList list, uint32_t param,
                shoal_arg *shape);
