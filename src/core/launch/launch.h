// A whole launch: from a kernel, options and arguments to queued work and written outputs.
#pragma once

#include "core/launch/stage.h"

shoal_status launch_run(shoal_kernel *kernel, const shoal_launch_options *options, ArgList args);
// Checks a launch and compiles for it, but runs nothing. `device` may be NULL.
shoal_status launch_prepare(shoal_kernel *kernel, const shoal_launch_options *options, ArgList args,
                            shoal_device **device);

// launch_key.c
void launch_key(LaunchKey *key, const shoal_kernel *kernel, const shoal_launch_options *options,
                ArgList list);
// Starts a key, and gives the device that it will have once it is whole; or NULL if it can have
// none.
shoal_device *launch_key_of_args(LaunchKey *key, ArgList list);
// False if there is no room.
bool launch_key_add(LaunchKey *key, const void *data, uint64_t size);

// The part of a launch that one device runs: threads [first, end) in x.
typedef struct Share {
    const Call *call;
    uint64_t first, end;
    double *seconds; // or NULL; added to
    shoal_ticket *ticket;
    const LaunchKey *key; // under which to keep it, or NULL

    // If not NULL, it takes its threads from `counts` instead.
    const struct IndirectSetup *indirect;
    shoal_buffer *counts;
    uint64_t counts_offset;
} Share;

// A job that runs the threads of a Share, and ends as a launch does.
void launch_share(Job *job, void *state);
// multi_device.c: runs a map on several devices, and returns the first of them.
shoal_device *launch_on_devices(Arena *arena, const Call *call, bool prepare_only);
