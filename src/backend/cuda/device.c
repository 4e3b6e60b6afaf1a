#include "backend/cuda/internal.h"

#include "backend/watchdog.h"

#include <stdlib.h>
#include <string.h>

static shoal_status create_stream(CudaDevice *device) {
    const CudaFunctions *cu = &device->cu;
    bool entered = cuda_enter(device);
    CudaResult result = cu->StreamCreate(&device->stream, CUDA_STREAM_NON_BLOCKING);
    if (!result)
        result = cu->EventCreate(&device->handover, CUDA_EVENT_DISABLE_TIMING);
    if (!result)
        result = cu->EventCreate(&device->guest_done, CUDA_EVENT_DISABLE_TIMING);
    cuda_leave(device, entered);
    TRY(cuda_check(cu, result, "create a stream"));
    device->flag = (Memory){MEMORY_HOST, sizeof(uint32_t)};
    TRY(cuda_memory_create(device, &device->flag));
    memset(device->flag.mapped, 0, device->flag.size);
    return SHOAL_OK;
}

// No attribute tells whether the driver gathers commands until it is asked about them, so one is
// given to it and watched. A GPU that is merely busy passes for such a one, which is harmless.
static CudaResult watch_for_start(CudaDevice *device) {
    enum { PATIENCE = 20000000 };
    _Atomic uint32_t *flag = (_Atomic uint32_t *)device->flag.mapped;
    *flag = 1;
    CudaResult result = device->cu.StreamWriteValue32(device->stream, device->flag.handle, 0, 0);
    for (uint64_t start = clock_nanoseconds();
         !result && *flag && clock_nanoseconds() - start < PATIENCE;)
        thread_yield();
    device->holds_commands = *flag;
    return result ? result : device->cu.StreamSynchronize(device->stream);
}

static shoal_status find_whether_it_holds(CudaDevice *device) {
    if ((device->holds_commands = system_uses_wddm()))
        return SHOAL_OK;
    bool entered = cuda_enter(device);
    CudaResult result = watch_for_start(device);
    cuda_leave(device, entered);
    return cuda_check(&device->cu, result, "start its stream");
}

bool cuda_holds_commands(void *state) {
    return ((const CudaDevice *)state)->holds_commands;
}

shoal_status cuda_device_open(void *driver, uint32_t index, void **opened) {
    CudaDriver *cuda = driver;
    CudaDevice *device = calloc(1, sizeof *device);
    if (!device)
        return FAIL_NO_MEMORY();
    device->cu = cuda->cu;
    device->adapter = &cuda->adapters[index];
    device->nvrtc = &cuda->nvrtc;
    CudaResult result = device->cu.DevicePrimaryCtxRetain(&device->context, device->adapter->id);
    if (result) {
        free(device);
        return cuda_fail(&cuda->cu, result, "open the device");
    }
    shoal_status status = create_stream(device);
    if (!status)
        status = find_whether_it_holds(device);
    if (status)
        cuda_device_close(device);
    else
        *opened = device;
    return status;
}

void cuda_device_close(void *state) {
    CudaDevice *device = state;
    const CudaFunctions *cu = &device->cu;
    bool entered = cuda_enter(device);
    for (size_t i = 0; i < TIMESTAMP_SLOTS; i++)
        if (device->timestamps[i])
            cu->EventDestroy(device->timestamps[i]);
    if (device->handover)
        cu->EventDestroy(device->handover);
    if (device->guest_done)
        cu->EventDestroy(device->guest_done);
    if (device->stream)
        cu->StreamDestroy(device->stream);
    cuda_memory_destroy(device, &device->flag);
    cuda_leave(device, entered);
    cu->DevicePrimaryCtxRelease(device->adapter->id);
    free(device);
}

void cuda_native(void *state, shoal_native_device *native) {
    const CudaDevice *device = state;
    native->physical = (void *)(intptr_t)device->adapter->id;
    native->device = device->context;
    native->queue = device->stream;
}
