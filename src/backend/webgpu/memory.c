// Device memory is one buffer, which is its state. WebGPU cannot keep a buffer mapped while the
// device uses it, so host memory is a plain array, which copies reach through staging.c.
#include "backend/webgpu/internal.h"

#include "os/driver.h"

#include <inttypes.h>
#include <stdlib.h>

static shoal_status create_on_host(Memory *memory) {
    // The state counts the batches up to the last one that writes to it.
    memory->state = calloc(1, sizeof(uint64_t));
    memory->mapped = memory->size <= SIZE_MAX ? pages_allocate(memory->size, false) : NULL;
    if (memory->state && memory->mapped)
        return SHOAL_OK;
    free(memory->state);
    if (memory->mapped)
        pages_free(memory->mapped, memory->size);
    return FAIL_NO_MEMORY();
}

shoal_status webgpu_memory_create(void *state, Memory *memory) {
    const WebgpuDevice *device = state;
    if (is_on_host(memory))
        return create_on_host(memory);
    uint64_t size = round_up(memory->size, BINDING_STEP);
    memory->state = gpu_buffer_create(device->gpu, size, GPU_FOR_KERNELS);
    memory->handle = (uintptr_t)memory->state;
    return memory->state ? SHOAL_OK : webgpu_out_of_memory(size);
}

void webgpu_memory_destroy(void *state, Memory *memory) {
    if (is_on_host(memory)) {
        pages_free(memory->mapped, memory->size);
        free(memory->state);
        return;
    }
    webgpu_forget_groups(state);
    gpu_buffer_release(memory->state, true);
}

shoal_status webgpu_reserve(WebgpuDevice *device, Scratch *scratch, uint64_t size) {
    if (size <= scratch->size)
        return SHOAL_OK;
    size = MIN(round_up(size, KIB(64)), device->adapter.info.max_buffer);
    GpuBuffer *buffer = gpu_buffer_create(device->gpu, size, GPU_FOR_KERNELS);
    if (!buffer)
        return webgpu_out_of_memory(size);
    if (scratch->buffer) {
        webgpu_forget_groups(device);
        gpu_buffer_release(scratch->buffer, false);
    }
    *scratch = (Scratch){buffer, size};
    return SHOAL_OK;
}
