// `shoal devices --test`.
#pragma once

#include "options.h"

// One check of a device, which gives NULL or what is wrong.
typedef struct Trial {
    const char *name;
    uint64_t features; // without these it does not apply
    const char *(*run)(shoal_device *device);
} Trial;

// trials.c. The list ends with a NULL name. They use the default context.
extern const Trial trials[];

// Tests each device, or the one that the options name. It must come before any driver is loaded.
void self_test(const Options *options);
// devices.c
void print_device(const shoal_device_info *info, bool is_default);
