// The shim for OpenCL's loader. Hiding "pocl" renames the platform, so that Shoal treats the CPU as
// it treats a GPU with memory of its own.
#include "shim/shim.h"

#include <dlfcn.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// Every parameter of every OpenCL function is an integer or a pointer, so one type serves for all.
typedef intptr_t Word;
#define PARAMETERS \
    Word a, Word b, Word c, Word d, Word e, Word f, Word g, Word h, Word i, Word j, Word k, \
        Word l, Word m
#define ARGUMENTS a, b, c, d, e, f, g, h, i, j, k, l, m
typedef Word Function(PARAMETERS);

enum { DEVICE_NOT_AVAILABLE = -2, OUT_OF_HOST_MEMORY = -6, INVALID_WORK_GROUP_SIZE = -54 };
enum { PLATFORM_NAME = 0x902, DEVICE_TYPE = 0x1000, DEVICE_VERSION = 0x102f };
enum { KERNEL_WORK_GROUP_SIZE = 0x11b0, TYPE_GPU = 4, FEW_THREADS = 64 };

static Function *real(const char *name) {
    Function *function;
    *(void **)&function = dlsym(dlopen(REAL_LIBRARY, RTLD_LAZY | RTLD_LOCAL), name);
    return function;
}

// `made` is what it adds to the count of objects.
#define RETURNS_STATUS(name, made) \
    int32_t cl##name(PARAMETERS) { \
        if (shim_fails(__COUNTER__, #name)) \
            return OUT_OF_HOST_MEMORY; \
        int32_t status = (int32_t)real("cl" #name)(ARGUMENTS); \
        shim.objects += status ? 0 : (made); \
        return status; \
    }
#define RETURNS_OBJECT(name, status) \
    Word cl##name(PARAMETERS) { \
        if (shim_fails(__COUNTER__, #name)) { \
            *(int32_t *)(status) = OUT_OF_HOST_MEMORY; \
            return 0; \
        } \
        Word object = real("cl" #name)(ARGUMENTS); \
        shim.objects += object != 0; \
        return object; \
    }
#define RELEASES(name) \
    int32_t cl##name(PARAMETERS) { \
        int32_t status = (int32_t)real("cl" #name)(ARGUMENTS); \
        shim.objects--; \
        shim.complaints += status != 0; \
        return status; \
    }

RETURNS_STATUS(BuildProgram, 0)
RETURNS_STATUS(CreateKernelsInProgram, c ? (int32_t)b : 0)
RETURNS_STATUS(EnqueueBarrierWithWaitList, 0)
RETURNS_STATUS(EnqueueCopyBuffer, 0)
RETURNS_STATUS(EnqueueCopyBufferRect, 0)
RETURNS_STATUS(EnqueueCopyBufferToImage, 0)
RETURNS_STATUS(EnqueueCopyImageToBuffer, 0)
RETURNS_STATUS(EnqueueFillBuffer, 0)
RETURNS_STATUS(EnqueueMarkerWithWaitList, 1)
RETURNS_STATUS(EnqueueMigrateMemObjects, 0)
RETURNS_STATUS(EnqueueReadBuffer, 0)
RETURNS_STATUS(EnqueueWriteBuffer, 0)
RETURNS_STATUS(Flush, 0)
RETURNS_STATUS(GetDeviceIDs, 0)
RETURNS_STATUS(GetEventInfo, 0)
RETURNS_STATUS(GetEventProfilingInfo, 0)
RETURNS_STATUS(GetKernelArgInfo, 0)
RETURNS_STATUS(GetKernelInfo, 0)
RETURNS_STATUS(GetMemObjectInfo, 0)
RETURNS_STATUS(GetProgramBuildInfo, 0)
RETURNS_STATUS(GetProgramInfo, 0)
RETURNS_STATUS(RetainMemObject, 1)
RETURNS_STATUS(SetEventCallback, 0)
RETURNS_STATUS(SetKernelArg, 0)

RETURNS_OBJECT(CreateBuffer, e)
RETURNS_OBJECT(CreateCommandQueue, d)
RETURNS_OBJECT(CreateImage, f)
RETURNS_OBJECT(CreateKernel, c)
RETURNS_OBJECT(CreateProgramWithBinary, g)
RETURNS_OBJECT(CreateProgramWithSource, e)
RETURNS_OBJECT(CreateSampler, e)
RETURNS_OBJECT(CreateSubBuffer, e)
RETURNS_OBJECT(EnqueueMapBuffer, j)

RELEASES(EnqueueUnmapMemObject)
RELEASES(ReleaseCommandQueue)
RELEASES(ReleaseContext)
RELEASES(ReleaseEvent)
RELEASES(ReleaseKernel)
RELEASES(ReleaseMemObject)
RELEASES(ReleaseProgram)
RELEASES(ReleaseSampler)

// Without "availability", another process holds the device.
Word clCreateContext(PARAMETERS) {
    bool fails = shim_fails(__COUNTER__, "CreateContext");
    if (fails || shim_hides("availability")) {
        *(int32_t *)f = fails ? OUT_OF_HOST_MEMORY : DEVICE_NOT_AVAILABLE;
        return 0;
    }
    Word context = real("clCreateContext")(ARGUMENTS);
    shim.objects += context != 0;
    return context;
}

// Without "registers", every kernel takes fewer threads than the device does.
int32_t clGetKernelWorkGroupInfo(PARAMETERS) {
    if (shim_fails(__COUNTER__, "GetKernelWorkGroupInfo"))
        return OUT_OF_HOST_MEMORY;
    int32_t status = (int32_t)real("clGetKernelWorkGroupInfo")(ARGUMENTS);
    if (!status && (int32_t)c == KERNEL_WORK_GROUP_SIZE && shim_hides("registers"))
        *(size_t *)e = FEW_THREADS;
    return status;
}

int32_t clEnqueueNDRangeKernel(PARAMETERS) {
    if (shim_fails(__COUNTER__, "EnqueueNDRangeKernel"))
        return OUT_OF_HOST_MEMORY;
    size_t threads = 1;
    for (int32_t axis = 0; f && axis < (int32_t)c; axis++)
        threads *= ((const size_t *)f)[axis];
    if (threads > FEW_THREADS && shim_hides("registers"))
        return INVALID_WORK_GROUP_SIZE;
    int32_t status = (int32_t)real("clEnqueueNDRangeKernel")(ARGUMENTS);
    shim.objects += !status && i;
    return status;
}

// A driver that fails here has stopped, so nothing of it may still be running.
int32_t clFinish(PARAMETERS) {
    int32_t status = (int32_t)real("clFinish")(ARGUMENTS);
    return shim_fails(__COUNTER__, "Finish") ? OUT_OF_HOST_MEMORY : status;
}

// Like Khronos's loader, it splits its list of drivers in the environment itself.
int32_t clGetPlatformIDs(PARAMETERS) {
    char *drivers = getenv("OCL_ICD_FILENAMES");
    if (drivers)
        drivers[strcspn(drivers, ":")] = 0;
    return shim_fails(__COUNTER__, "GetPlatformIDs") ? OUT_OF_HOST_MEMORY
                                                     : (int32_t)real("clGetPlatformIDs")(ARGUMENTS);
}

int32_t clGetPlatformInfo(PARAMETERS) {
    if (shim_fails(__COUNTER__, "GetPlatformInfo"))
        return OUT_OF_HOST_MEMORY;
    int32_t status = (int32_t)real("clGetPlatformInfo")(ARGUMENTS);
    if (!status && (int32_t)b == PLATFORM_NAME && shim_hides("pocl"))
        *(char *)d = '_';
    return status;
}

int32_t clGetDeviceInfo(PARAMETERS) {
    if (shim_fails(__COUNTER__, "GetDeviceInfo"))
        return OUT_OF_HOST_MEMORY;
    int32_t status = (int32_t)real("clGetDeviceInfo")(ARGUMENTS);
    if (!status && (int32_t)b == DEVICE_VERSION && d && shim_hides("1.2"))
        memcpy((char *)d, "OpenCL 1.1", sizeof "OpenCL 1.1");
    if (!status && (int32_t)b == DEVICE_TYPE && d && shim_hides("cpu"))
        *(uint64_t *)d = TYPE_GPU;
    return status;
}

void *clGetExtensionFunctionAddressForPlatform(void) {
    return NULL;
}
