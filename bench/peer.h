// One way of running a task. A peer has a process to itself and one task at a time, and calls
// fail() when anything goes wrong.
#pragma once

#include "task.h"

typedef struct Api {
    // Gives the device's name, or NULL if there is none. Without `gpu`, a CPU will do.
    const char *(*open)(const char *variant, bool gpu);
    // Compiles the kernels and makes the buffers. The task outlives the next unload.
    void (*load)(const Task *task);
    void (*write)(unsigned array);
    // Gives the device every pass, `repeats` times, in the way that the task's mode asks for.
    void (*launch)(unsigned repeats);
    void (*wait)(void);
    // Blocks until the array's result is on the host.
    void (*read)(unsigned array);
    void (*unload)(void);

    // The rest may be NULL.
    void (*round_trip)(void); // where the API can do better than write, launch and read
    void *(*host_alloc)(size_t size);
    void (*host_free)(void *memory);
    uint64_t (*pinned)(void); // bytes of host memory that it holds pinned
    bool (*is_tuning)(void);  // whether more launches may yet make it quicker
} Api;

typedef struct Peer {
    const char *name;
    const Api *api;
    const char *variant;
} Peer;

extern const Api shoal_api, command_api, wgpu_api, cuda_api, cuda_tuned_api, opencl_api, opengl_api,
    serial_api, host_api, pocl_api, plain_api;
