// Checking host arrays, buffers and textures against a parameter.
#pragma once

#include "core/bind.h"

// One parameter, and what is being bound to it.
typedef struct Subject {
    const shoal_kernel *kernel;
    const Param *param;
    const Form *form;
    Argument *argument;
    ParamVariant *variant;
} Subject;

static inline Subject subject_of(const shoal_kernel *kernel, Bound bound, uint32_t index) {
    return (Subject){kernel, &kernel->signature->params[index], &kernel->forms[index],
                     &bound.arguments[index], &bound.params[index]};
}

void bind_memory(Arena *arena, const Subject *subject, const shoal_arg *arg);
// A host array in the parameter's own layout, whichever way it goes.
HostArray read_host_array(Arena *arena, const Subject *subject, const shoal_arg *arg);
void check_array_type(Arena *arena, const Subject *subject, shoal_type given, bool exact);
// Checks `size` bytes in the kernel's layout.
void check_array_size(Arena *arena, const Subject *subject, uint64_t size);
