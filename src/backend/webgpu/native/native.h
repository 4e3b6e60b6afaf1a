// gpu.h on wgpu-native, which is opened at run time. It calls back before a request returns, or
// else from within wgpuDevicePoll, and on the thread whose call went wrong.
#pragma once

#include "backend/webgpu/gpu.h"
#include "backend/webgpu/native/api.h"

// The library is loaded once, and stays for the life of the process.
extern WgpuFunctions wgpu;

struct GpuDevice {
    WGPUInstance instance;
    WGPUAdapter adapter;
    WGPUDevice device;
    WGPUQueue queue;
    WGPUQuerySet timestamps; // or NULL
    // These are NULL until a command needs them.
    WGPUCommandEncoder encoder;
    WGPUComputePassEncoder pass;
    const GpuPipeline *bound_pipeline;
    atomic_bool failing, failed; // `failure` is being written, and has been
    char failure[512];
    GpuDevice *next_lost;
};

struct GpuPipeline {
    WGPUComputePipeline pipeline;
    WGPUBindGroupLayout bindings;
};

// Where this thread's errors go while it makes a call that may fail without harm.
typedef struct Attempt {
    WGPUErrorType error; // the first, or 0
    char message[1024];
} Attempt;

// NULL ends it.
void wgpu_attempt(Attempt *attempt);
// The device can do no more.
void wgpu_fail(GpuDevice *device, WGPUStringView message);
// Drops the commands that have not been submitted.
void wgpu_release_encoder(GpuDevice *device);

// Loads the library if need be, and gives the process's one instance.
shoal_status wgpu_load(WGPUInstance *instance);
