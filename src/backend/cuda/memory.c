// A Memory's handle is its address on the device.
#include "backend/cuda/internal.h"
#include "os/driver.h"

#include <inttypes.h>

// Pinning huge pages takes half as long as asking the driver for pinned memory.
static bool uses_own_pages(const CudaDevice *device, const Memory *memory) {
    return memory->size >= MIB(2) && device->adapter->registers_host;
}

static CudaResult pin(const CudaDevice *device, const Memory *memory, void **host) {
    if (!uses_own_pages(device, memory))
        return device->cu.MemHostAlloc(host, memory->size, CUDA_MEMHOSTALLOC_DEVICEMAP);
    *host = pages_allocate(memory->size, true);
    CudaResult result =
        *host ? device->cu.MemHostRegister(*host, memory->size, CUDA_MEMHOSTREGISTER_DEVICEMAP)
              : CUDA_RESULT_OUT_OF_MEMORY;
    if (result)
        pages_free(*host, memory->size);
    return result;
}

shoal_status cuda_memory_create(void *state, Memory *memory) {
    const CudaDevice *device = state;
    bool entered = cuda_enter(device), on_host = memory->kind == MEMORY_HOST;
    CudaAddress address = 0;
    void *host = NULL;
    CudaResult result =
        on_host ? pin(device, memory, &host) : device->cu.MemAlloc(&address, memory->size);
    if (!result && on_host) {
        memory->mapped = host;
        if ((result = device->cu.MemHostGetDevicePointer(&address, host, 0)))
            cuda_memory_destroy(state, memory);
    }
    memory->handle = result ? 0 : address;
    cuda_leave(device, entered);
    return cuda_check(&device->cu, result, on_host ? "pin host memory" : "allocate a buffer");
}

shoal_status cuda_memory_wrap(void *state, Memory *memory) {
    const CudaDevice *device = state;
    const CudaFunctions *cu = &device->cu;
    CudaAddress given = memory->handle, seen = 0, start = 0;
    size_t size = 0;
    bool entered = cuda_enter(device);
    CudaResult result =
        cu->PointerGetAttribute(&seen, CUDA_POINTER_ATTRIBUTE_DEVICE_POINTER, given);
    if (!result)
        result = cu->PointerGetAttribute(&start, CUDA_POINTER_ATTRIBUTE_RANGE_START_ADDR, given);
    if (!result)
        result = cu->PointerGetAttribute(&size, CUDA_POINTER_ATTRIBUTE_RANGE_SIZE, given);
    cuda_leave(device, entered);
    if (result == CUDA_RESULT_INVALID_VALUE || (!result && seen != given))
        return FAIL(SHOAL_ERROR_USAGE,
                    "%#llx is no address that this GPU can reach; pass one from cudaMalloc on the "
                    "same device",
                    given);
    TRY(cuda_check(cu, result, "look up an address"));
    if (!range_fits(given - start, memory->size, size))
        return FAIL(SHOAL_ERROR_USAGE,
                    "the allocation ends %llu bytes after %#llx, so %" PRIu64 " cannot be wrapped",
                    start + size - given, given, memory->size);
    return SHOAL_OK;
}

void cuda_memory_destroy(void *state, Memory *memory) {
    const CudaDevice *device = state;
    bool entered = cuda_enter(device);
    if (memory->kind == MEMORY_DEVICE && memory->handle) {
        device->cu.MemFree(memory->handle);
    } else if (memory->mapped && uses_own_pages(device, memory)) {
        device->cu.MemHostUnregister(memory->mapped);
        pages_free(memory->mapped, memory->size);
    } else if (memory->mapped) {
        device->cu.MemFreeHost(memory->mapped);
    }
    memory->mapped = NULL;
    cuda_leave(device, entered);
}
