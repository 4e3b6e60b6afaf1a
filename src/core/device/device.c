#include "core/device/device.h"

#include "base/debug.h"
#include "core/device/context.h"
#include "os/driver.h"
#include "os/exit.h"

#include <stdio.h>
#include <string.h>

// No driver states this. NVIDIA's GPUs have 512 KiB, and Mesa's CPU drivers take half a minute and
// 2 GB to compile a kernel with 256 KiB. wgpu has every variable zeroed element by element, which
// takes those drivers 18 s for 4 KiB. WGSL promises only 8 KiB, and at twice that wgpu has lost an
// NVIDIA device.
static uint32_t max_thread_memory(const shoal_device_info *info) {
    if (info->type != SHOAL_DEVICE_CPU)
        return info->backend == SHOAL_BACKEND_WEBGPU ? KIB(8) : KIB(512);
    if (!strstr(info->name, "llvmpipe"))
        return 0;
    return info->backend == SHOAL_BACKEND_WEBGPU ? KIB(2) : KIB(256);
}

void device_init(shoal_device *device, shoal_context *context, const Driver *driver,
                 const Adapter *adapter) {
    shoal_device_info *info = &device->adapter.info;
    device->context = context;
    device->backend = driver->backend;
    device->driver = driver->state;
    device->adapter = *adapter;
    device->adapter.watchdog |= debug_has(debug_settings(), "watchdog", NULL);
    if (info->features & SHOAL_FEATURE_COMPUTE) // which brings storage buffers and atomics
        info->features |= SHOAL_FEATURE_PRINT;
    device->target = (Target){
        .features = info->features,
        .max_inline_block = adapter->max_inline_block,
        .max_workgroup_threads = info->max_workgroup_threads,
        .max_workgroup_memory = info->max_workgroup_memory,
        .subgroup_size = info->subgroup_size,
        .cpu_lanes = adapter->cpu_lanes,
        .cuts_loops = adapter->cuts_loops,
        .counts_rounds = strstr(info->name, "llvmpipe"),
        .max_thread_memory = max_thread_memory(info),
        .arithmetic = adapter->arithmetic,
        .quirks = adapter->quirks,
        .copies_accumulators = info->backend == SHOAL_BACKEND_HOST,
        .matrix_units = {info->matrix_shapes, info->matrix_shape_count,
                         .fragments = info->backend == SHOAL_BACKEND_CUDA},
    };
    memcpy(device->target.max_workgroup_size, info->max_workgroup_size,
           sizeof info->max_workgroup_size);
    uint64_t ids[] = {info->backend, info->vendor_id, info->device_id, info->features};
    device->identity = digest_add_string(
        digest_add_string(digest_add((Digest){0}, ids, sizeof ids), info->name), info->driver);
    snprintf(device->label, sizeof device->label, "%s:%u (%s)", shoal_backend_name(info->backend),
             info->index, info->name);
    mutex_init(&device->lock);
    queue_init(&device->queue, adapter);
}

void device_relock(shoal_device *device) {
    mutex_lock(&device->lock);
    if (exit_has_begun()) {
        mutex_unlock(&device->lock);
        exit_hold_thread();
        mutex_lock(&device->lock);
    }
}

static shoal_status open_state(void *state) {
    shoal_device *device = state;
    const Backend *backend = device->backend;
    TRY(backend->device_open(device->driver, device->adapter.info.index, &device->state));
    if (backend->use_copier)
        backend->use_copier(device->state, device->context->copier);
    if (backend->holds_commands)
        device->adapter.holds_commands = backend->holds_commands(device->state);
    return SHOAL_OK;
}

shoal_status device_lock(shoal_device *device) {
    TRY(drivers_check_process());
    device_relock(device);
    shoal_status status = queue_check(device);
    if (!device->open) {
        status = driver_call(device->adapter.info.backend, DRIVER_OPENS, open_state, device);
        device->open = !status;
        if (!status)
            context_log(device->context, SHOAL_LOG_INFO, "opened %s", device->label);
    }
    if (status)
        mutex_unlock(&device->lock);
    return status;
}

bool device_lock_to_free(shoal_device *device) {
    if (!device->open || drivers_check_process() ||
        (exit_has_begun() && exit_has_destroyed(device->adapter.info.backend)))
        return false;
    device_relock(device);
    return true;
}

static bool lock_within(shoal_device *device, uint64_t nanoseconds) {
    enum { NAP = 100000 };
    for (uint64_t start = clock_nanoseconds(); !mutex_try_lock(&device->lock); thread_sleep(NAP))
        if (clock_nanoseconds() - start >= nanoseconds)
            return false;
    return true;
}

shoal_status device_await_lock(shoal_device *device, uint64_t nanoseconds) {
    enum { GRACE = 50000000 }; // far longer than a call that does not compile holds it
    if (nanoseconds == UINT64_MAX || drivers_check_process())
        return SHOAL_OK;
    if (!lock_within(device, MAX(nanoseconds, GRACE)))
        return FAIL(SHOAL_ERROR_TIMEOUT, "the work is not done yet");
    device_unlock(device);
    return SHOAL_OK;
}

typedef struct Compilation {
    Arena *arena;
    void (*work)(Arena *arena, void *state);
    void *state;
} Compilation;

static shoal_status run_compiler(void *state) {
    const Compilation *compilation = state;
    return arena_try(compilation->arena, compilation->work, compilation->state);
}

void device_compile(shoal_device *device, Arena *arena, void (*work)(Arena *arena, void *state),
                    void *state) {
    arena_check(arena, driver_call(device->adapter.info.backend, DRIVER_COMPILES, run_compiler,
                                   &(Compilation){arena, work, state}));
}

void device_unlock(shoal_device *device) {
    mutex_unlock(&device->lock);
}

shoal_status device_open(shoal_device *device) {
    TRY(device_lock(device));
    device_unlock(device);
    return SHOAL_OK;
}

shoal_status device_await_driver(shoal_device *device) {
    enum { TRIES = 3 }; // other threads can keep the device busy for ever
    for (int i = 0; i < TRIES && device->adapter.blocks_when_busy; i++)
        TRY(queue_wait(device, device->queue.submitted));
    return SHOAL_OK;
}

void device_drain_at_exit(shoal_device *device) {
    enum { PATIENCE = 2000000000 };
    // A signal handler may be calling exit on the very thread that has the lock.
    if (!lock_within(device, PATIENCE))
        return;
    if (!device->open) {
        device_unlock(device);
        return;
    }
    queue_stop_flusher(device);
    // Threads of the driver's, or of the back end's, run code that exit is about to tear down.
    if (device->adapter.info.type == SHOAL_DEVICE_CPU ||
        device->adapter.info.backend == SHOAL_BACKEND_OPENGL)
        queue_drain_at_exit(device, PATIENCE);
    device_unlock(device);
}

static void release_kept(shoal_device *device) {
    if (device->kept.release)
        device->kept.release(device);
}

void device_close(shoal_device *device) {
    release_kept(device);
    if (device_lock_to_free(device)) {
        queue_close(device);
        pool_close(device);
        faults_close(device);
        print_log_close(device);
        device->backend->device_close(device->state);
        device_unlock(device);
    }
    arena_free(&device->profile.arena);
    queue_destroy(&device->queue);
    mutex_destroy(&device->lock);
}

void device_trim(shoal_device *device) {
    release_kept(device);
    if (!device_lock_to_free(device))
        return;
    if (!queue_submit(device))
        queue_poll(device);
    pool_trim(device, TRIM_ALL);
    device_unlock(device);
}
