// Opening and closing, and the table of calls.
#include "backend/webgpu/internal.h"
#include "backend/webgpu/webgpu.h"

#include <stdlib.h>

static shoal_status open_driver(void **opened, AdapterList *list) {
    WebgpuDriver *driver = calloc(1, sizeof *driver);
    if (!driver)
        return FAIL_NO_MEMORY();
    shoal_status status = gpu_open(&driver->gpu, driver->facts, &list->count);
    if (status) {
        free(driver);
        return status;
    }
    for (uint32_t i = 0; i < list->count; i++)
        webgpu_describe(&driver->facts[i], &list->adapters[i]);
    *opened = driver;
    return SHOAL_OK;
}

static void close_driver(void *state) {
    WebgpuDriver *driver = state;
    gpu_close(driver->gpu);
    free(driver);
}

static shoal_status open_device(void *state, uint32_t index, void **opened) {
    WebgpuDriver *driver = state;
    WebgpuDevice *device = calloc(1, sizeof *device);
    if (!device)
        return FAIL_NO_MEMORY();
    shoal_status status = gpu_device_open(driver->gpu, index, &device->gpu);
    if (status) {
        free(device);
        return status;
    }
    device->facts = &driver->facts[index];
    webgpu_describe(device->facts, &device->adapter);
    mutex_init(&device->lock);
    *opened = device;
    return SHOAL_OK;
}

static void release_scratch(const Scratch *scratch) {
    if (scratch->buffer)
        gpu_buffer_release(scratch->buffer, true);
}

static void close_device(void *state) {
    WebgpuDevice *device = state;
    webgpu_forget_groups(device);
    for (size_t i = 0; i < COUNT_OF(device->snapshots); i++)
        release_scratch(&device->snapshots[i]);
    release_scratch(&device->between);
    release_scratch(&device->resolved);
    if (device->mover.handle)
        gpu_pipeline_release(device->mover.handle);
    // Only a lost device leaves batches, and it may set their signals until it is closed.
    gpu_device_close(device->gpu);
    if (device->open)
        webgpu_retire_batch(device, device->open, false);
    for (Batch *batch = device->oldest, *next; batch; batch = next) {
        next = batch->next;
        webgpu_retire_batch(device, batch, false);
    }
    webgpu_trim_staging(device, 0);
    mutex_destroy(&device->lock);
    free(device);
}

static void get_native(void *state, shoal_native_device *native) {
    const WebgpuDevice *device = state;
    gpu_native(device->gpu, native);
}

static void use_copier(void *state, Copier copier) {
    ((WebgpuDevice *)state)->copier = copier;
}

const Backend webgpu_backend = {
    .open = open_driver,
    .close = close_driver,
    .device_open = open_device,
    .device_close = close_device,
    .use_copier = use_copier,
    .native = get_native,
    .memory_create = webgpu_memory_create,
    .memory_destroy = webgpu_memory_destroy,
    .translate = webgpu_translate,
    .pipeline_create = webgpu_pipeline_create,
    .pipeline_destroy = webgpu_pipeline_destroy,
    .execute = webgpu_execute,
    .submit = webgpu_submit,
    .completed = webgpu_completed,
    .wait = webgpu_wait,
    .elapsed = webgpu_elapsed,
};
