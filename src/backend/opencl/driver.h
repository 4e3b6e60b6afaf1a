// The OpenCL loader, opened at run time, and the functions that Shoal takes from it.
#pragma once

#include "backend/backend.h"
#include "emit/emit.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#define OPENCL_DRIVER_ADVICE "your GPU's OpenCL driver, or pocl-opencl-icd to run on the CPU"

#define OPENCL_FUNCTIONS(X) \
    X(BuildProgram) \
    X(CreateBuffer) \
    X(CreateCommandQueue) \
    X(CreateContext) \
    X(CreateImage) \
    X(CreateKernel) \
    X(CreateKernelsInProgram) \
    X(CreateProgramWithBinary) \
    X(CreateProgramWithSource) \
    X(CreateSampler) \
    X(CreateSubBuffer) \
    X(EnqueueBarrierWithWaitList) \
    X(EnqueueCopyBuffer) \
    X(EnqueueCopyBufferRect) \
    X(EnqueueCopyBufferToImage) \
    X(EnqueueCopyImageToBuffer) \
    X(EnqueueFillBuffer) \
    X(EnqueueMapBuffer) \
    X(EnqueueMarkerWithWaitList) \
    X(EnqueueMigrateMemObjects) \
    X(EnqueueNDRangeKernel) \
    X(EnqueueReadBuffer) \
    X(EnqueueUnmapMemObject) \
    X(EnqueueWriteBuffer) \
    X(Finish) \
    X(Flush) \
    X(GetDeviceIDs) \
    X(GetDeviceInfo) \
    X(GetEventInfo) \
    X(GetEventProfilingInfo) \
    X(GetExtensionFunctionAddressForPlatform) \
    X(GetKernelArgInfo) \
    X(GetKernelInfo) \
    X(GetKernelWorkGroupInfo) \
    X(GetMemObjectInfo) \
    X(GetPlatformIDs) \
    X(GetPlatformInfo) \
    X(GetProgramBuildInfo) \
    X(GetProgramInfo) \
    X(ReleaseCommandQueue) \
    X(ReleaseContext) \
    X(ReleaseEvent) \
    X(ReleaseKernel) \
    X(ReleaseMemObject) \
    X(ReleaseProgram) \
    X(ReleaseSampler) \
    X(RetainMemObject) \
    X(SetEventCallback) \
    X(SetKernelArg)

typedef struct OpenclFunctions {
#define DECLARE(name) __typeof__(cl##name) *(name);
    OPENCL_FUNCTIONS(DECLARE)
#undef DECLARE
} OpenclFunctions;

// cl_nv_create_buffer, which Khronos's headers lack.
typedef cl_mem(CL_API_CALL *CreateBufferNv)(cl_context context, cl_mem_flags flags,
                                            cl_bitfield nv_flags, size_t size, void *host,
                                            cl_int *result);
enum { NV_LOCATION_HOST = 1, NV_PINNED = 2 };

typedef struct OpenclAdapter {
    cl_platform_id platform;
    cl_device_id id;
    Adapter described;
    CreateBufferNv create_buffer_nv; // or NULL
    bool pocl;
    bool repeats_groups; // see pocl_loops.c
    Halves halves;
    uint64_t nvidia_generation; // its major compute capability, or 0 for another vendor
    uint32_t cores;
    const char *pocl_cache; // the folder that PoCL compiles in
} OpenclAdapter;

typedef struct OpenclDriver {
    OpenclFunctions cl;
    OpenclAdapter adapters[MAX_ADAPTERS];
    char pocl_cache[1024]; // PoCL takes no longer path
} OpenclDriver;

// `action` completes "OpenCL could not ...".
shoal_status opencl_fail(cl_int result, const char *action);

static inline shoal_status opencl_check(cl_int result, const char *action) {
    return result == CL_SUCCESS ? SHOAL_OK : opencl_fail(result, action);
}
