// The CPU as a device: what it offers, and its memory.
#include "backend/host/internal.h"
#include "os/driver.h"
#include "os/machine.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static shoal_status read_tier(HostTier *tier) {
    const char *name = getenv("SHOAL_HOST_TIER");
    if (!name || !*name)
        *tier = HOST_TIER_AUTOMATIC;
    else if (strcmp(name, "interpreter") == 0)
        *tier = HOST_TIER_INTERPRETER;
    else if (strcmp(name, "compiled") == 0)
        *tier = HOST_TIER_COMPILED;
    else
        return FAIL(SHOAL_ERROR_USAGE,
                    "SHOAL_HOST_TIER is '%.100s'; set it to interpreter or compiled, or unset it",
                    name);
    return SHOAL_OK;
}

static shoal_status open_backend(void **driver, AdapterList *list) {
    *driver = NULL;
    Adapter *adapter = &list->adapters[list->count++];
    uint64_t memory = machine_memory();
    *adapter = (Adapter){
        .info = {.type = SHOAL_DEVICE_CPU,
                 // Every flag below those of the languages that need a driver's compiler.
                 .features = SHOAL_FEATURE_OPENCL_C - 1,
                 .memory = memory,
                 .max_buffer = MIN(memory, SIZE_MAX / 2),
                 .max_binding = MIN(memory, SIZE_MAX / 2),
                 .max_bindings = MAX_SLOTS,
                 .max_workgroup_threads = 1024,
                 .max_workgroup_size = {1024, 1024, 1024},
                 .max_workgroup_memory = MIB(16),
                 .max_groups = {INT32_MAX, UINT16_MAX, UINT16_MAX},
                 .subgroup_size = HOST_SUBGROUP_SIZE},
        .max_inline_block = HOST_INLINE_BLOCK,
        .cpu_lanes = machine_vector_size() / sizeof(uint32_t),
        .arithmetic = {.fused_fma = true, .ieee_division = true, .saturates = true},
        .binding_alignment = 16,
        .max_uniform_binding = INT32_MAX,
        .binds_host = true,
        .unified = true,
        .wraps_host = true,
        .indirect_dispatch = true,
        .finds_races = true,
    };
    machine_processor_name(adapter->info.name, sizeof adapter->info.name);
    snprintf(adapter->info.driver, sizeof adapter->info.driver, "built into Shoal %s",
             SHOAL_VERSION);
    return SHOAL_OK;
}

static void close_backend(void *driver) {
    (void)driver;
}

static shoal_status open_device(void *driver, uint32_t index, void **state) {
    (void)driver, (void)index;
    HostTier tier;
    TRY(read_tier(&tier));
    // Its alignment keeps what different threads write in different cache lines.
    uint8_t *allocation = calloc(1, sizeof(HostDevice) + _Alignof(HostDevice));
    if (!allocation)
        return FAIL_NO_MEMORY();
    HostDevice *device = *state = allocation + -(uintptr_t)allocation % _Alignof(HostDevice);
    device->allocation = allocation;
    device->threads = machine_thread_count();
    device->compiler = tier == HOST_TIER_INTERPRETER ? NULL : host_compiler_create(tier);
    host_queue_init(&device->queue);
    workers_init(&device->workers, device->threads - 1);
    return SHOAL_OK;
}

static void close_device(void *state) {
    HostDevice *device = state;
    host_queue_destroy(&device->queue);
    workers_destroy(&device->workers);
    host_compiler_destroy(device->compiler);
    free(device->allocation);
}

static void describe_native(void *device, shoal_native_device *native) {
    (void)device, (void)native;
}

static shoal_status create_memory(void *device, Memory *memory) {
    (void)device;
    memory->mapped = memory->size <= SIZE_MAX ? pages_allocate(memory->size, false) : NULL;
    memory->handle = (uintptr_t)memory->mapped;
    return memory->mapped ? SHOAL_OK
                          : FAIL(SHOAL_ERROR_OUT_OF_MEMORY,
                                 "the system refused %" PRIu64 " bytes of memory", memory->size);
}

// A native handle is an address.
static shoal_status wrap_memory(void *device, Memory *memory) {
    (void)device;
    if (memory->kind == MEMORY_USER_DEVICE)
        memory->mapped = (uint8_t *)(uintptr_t)memory->handle;
    memory->handle = (uintptr_t)memory->mapped;
    return SHOAL_OK;
}

static void destroy_memory(void *device, Memory *memory) {
    (void)device;
    if (memory->kind == MEMORY_DEVICE || memory->kind == MEMORY_HOST)
        pages_free(memory->mapped, memory->size);
}

static shoal_status elapsed(void *state, uint32_t from, uint32_t to, double *seconds) {
    const HostDevice *device = state;
    *seconds = (double)(device->timestamps[to] - device->timestamps[from]) * 1e-9;
    return SHOAL_OK;
}

const Backend host_backend = {
    .open = open_backend,
    .close = close_backend,
    .device_open = open_device,
    .device_close = close_device,
    .native = describe_native,
    .memory_create = create_memory,
    .memory_wrap = wrap_memory,
    .memory_destroy = destroy_memory,
    .translate = host_translate,
    .pipeline_create = host_pipeline_create,
    .pipeline_destroy = host_pipeline_destroy,
    .pipeline_is_improving = host_pipeline_is_improving,
    .execute = host_execute,
    .submit = host_submit,
    .completed = host_completed,
    .wait = host_wait,
    .cancel = host_cancel,
    .elapsed = elapsed,
};
