// Checking host arrays, buffers and textures against a parameter.
#pragma once

#include "core/kernel/bind.h"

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
void check_array_type(Arena *arena, const ParamBinding *binding, shoal_type given, bool exact);
// Checks `size` bytes in the kernel's layout.
void check_array_size(Arena *arena, const ParamBinding *binding, uint64_t size);
