#include "core/device/drivers.h"

#include "backend/host/host.h"
#include "backend/webgpu/webgpu.h"
#include "core/device/context.h"
#include "core/device/device.h"
#include "os/driver.h"
#include "os/exit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const Backend *backend_built_in(shoal_backend backend) {
    static const Backend *const built[LAST_BACKEND + 1] = {
        [SHOAL_BACKEND_HOST] = &host_backend,
#ifdef SHOAL_HAS_VULKAN
        [SHOAL_BACKEND_VULKAN] = &vulkan_backend,
#endif
#ifdef SHOAL_HAS_CUDA
        [SHOAL_BACKEND_CUDA] = &cuda_backend,
#endif
#ifdef SHOAL_HAS_OPENCL
        [SHOAL_BACKEND_OPENCL] = &opencl_backend,
#endif
#ifdef SHOAL_HAS_OPENGL
        [SHOAL_BACKEND_OPENGL] = &opengl_backend,
#endif
#ifdef SHOAL_HAS_WEBGPU
        [SHOAL_BACKEND_WEBGPU] = &webgpu_backend,
#endif
    };
    return built[backend];
}

// 1 + the generation of the process that first loaded a driver.
static atomic_uint loaded_in;

shoal_status drivers_check_process(void) {
    unsigned generation = loaded_in;
    if (generation && generation != process_generation() + 1)
        return FAIL(SHOAL_ERROR_USAGE, "GPU drivers do not survive a fork; fork before using "
                                       "Shoal, or exec a new program in the child");
    return SHOAL_OK;
}

void drivers_init(Drivers *drivers) {
    mutex_init(&drivers->lock);
    drivers->may_have_gpu = system_may_have_gpu();
}

void drivers_close(Drivers *drivers) {
    for (int backend = 1; backend <= LAST_BACKEND; backend++) {
        Driver *driver = &drivers->by_backend[backend];
        for (uint32_t i = 0; i < driver->device_count; i++)
            device_close(&driver->devices[i]);
        if (driver->device_count)
            driver->backend->close(driver->state);
        free(driver->devices);
    }
    mutex_destroy(&drivers->lock);
}

DeviceList drivers_loaded(Drivers *drivers) {
    DeviceList list;
    list.count = 0;
    for (int backend = 1; backend <= LAST_BACKEND; backend++) {
        Driver *driver = &drivers->by_backend[backend];
        for (uint32_t i = 0; driver->loaded && i < driver->device_count; i++)
            list.devices[list.count++] = &driver->devices[i];
    }
    return list;
}

static bool same_processor(const Adapter *a, const Adapter *b) {
    static const uint8_t unknown[sizeof a->uuid];
    if (a->info.type == SHOAL_DEVICE_CPU || b->info.type == SHOAL_DEVICE_CPU)
        return a->info.type == b->info.type;
    if (memcmp(a->uuid, unknown, sizeof unknown) != 0 &&
        memcmp(b->uuid, unknown, sizeof unknown) != 0)
        return memcmp(a->uuid, b->uuid, sizeof unknown) == 0;
    return a->info.index == b->info.index &&
           (strstr(a->info.name, b->info.name) || strstr(b->info.name, a->info.name));
}

static uint32_t processor_of(Drivers *drivers, const Adapter *adapter) {
    DeviceList known = drivers_loaded(drivers);
    for (uint32_t i = 0; i < known.count; i++)
        if (same_processor(&known.devices[i]->adapter, adapter))
            return known.devices[i]->adapter.info.processor;
    return drivers->processor_count++;
}

static shoal_status add_devices(shoal_context *context, shoal_backend backend, AdapterList *list) {
    Driver *driver = &context->drivers.by_backend[backend];
    driver->devices = calloc(list->count, sizeof *driver->devices);
    if (!driver->devices) {
        driver->backend->close(driver->state);
        return FAIL_NO_MEMORY();
    }
    for (uint32_t i = 0; i < list->count; i++) {
        Adapter *adapter = &list->adapters[i];
        adapter->info.backend = backend;
        adapter->info.index = i;
        adapter->info.processor = processor_of(&context->drivers, adapter);
        device_init(&driver->devices[i], context, driver, adapter);
    }
    driver->device_count = list->count;
    snprintf(driver->problem, sizeof driver->problem, "%s", list->problem);
    return SHOAL_OK;
}

typedef struct Opening {
    Driver *driver;
    AdapterList *list;
} Opening;

static shoal_status open_driver(void *state) {
    const Opening *opening = state;
    return opening->driver->backend->open(&opening->driver->state, opening->list);
}

static shoal_status load(shoal_context *context, shoal_backend backend) {
    Driver *driver = &context->drivers.by_backend[backend];
    driver->backend = backend_built_in(backend);
    AdapterList *list = calloc(1, sizeof *list);
    if (!list)
        return FAIL_NO_MEMORY();
    loaded_in = process_generation() + 1;
    shoal_status status =
        driver->backend ? driver_call(backend, DRIVER_LOADS, open_driver, &(Opening){driver, list})
                        : FAIL(SHOAL_ERROR_UNSUPPORTED, "this build of Shoal leaves it out");
    if (!status)
        status = add_devices(context, backend, list);
    free(list);
    if (status == SHOAL_ERROR_OUT_OF_MEMORY)
        return status;
    if (status)
        snprintf(driver->problem, sizeof driver->problem, "%s", shoal_error());
    if (*driver->problem)
        context_log(context, SHOAL_LOG_INFO, "%s: %s", shoal_backend_name(backend),
                    driver->problem);
    driver->loaded = true;
    return SHOAL_OK;
}

shoal_status drivers_load(shoal_context *context, shoal_backend backend, Driver **driver) {
    *driver = &context->drivers.by_backend[backend];
    if ((*driver)->loaded)
        return SHOAL_OK;
    TRY(drivers_check_process());
    if (exit_has_begun())
        exit_hold_thread();
    mutex_lock(&context->drivers.lock);
    shoal_status status = (*driver)->loaded ? SHOAL_OK : load(context, backend);
    mutex_unlock(&context->drivers.lock);
    return status;
}
