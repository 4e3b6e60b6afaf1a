// Creating and destroying contexts, and bringing them to a stop as the process exits.
#include "base/debug.h"
#include "core/api/api.h"
#include "core/device/device.h"
#include "core/kernel/background.h"
#include "core/kernel/disk_cache.h"
#include "core/kernel/kernel_cache.h"
#include "core/memory/copy_threads.h"
#include "os/exit.h"

#include <stdlib.h>
#include <string.h>

// A context and the parts that it points to, in one allocation.
typedef struct ContextStorage {
    shoal_context context;
    KernelCache kernels;
    DiskCache disk;
    CopyThreads copy_threads;
    Background background;
} ContextStorage;

// Guarded by process_lock.
static shoal_context *all_contexts;
static uint64_t last_serial;
static _Atomic(shoal_context *) default_context;

static bool environment_is(const char *name, const char *value) {
    const char *found = getenv(name);
    return found && strcmp(found, value) == 0;
}

static const char *setting(Arena *arena, const char *given, const char *variable) {
    return given ? arena_string(arena, given) : environment_get(arena, variable);
}

static uint32_t node_rank(void) {
    static const char *const launchers[] = {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                                            "MV2_COMM_WORLD_LOCAL_RANK", "SLURM_LOCALID"};
    for (size_t i = 0; i < COUNT_OF(launchers); i++) {
        const char *rank = getenv(launchers[i]);
        if (rank)
            return (uint32_t)strtoul(rank, NULL, 10);
    }
    return 0;
}

static void resolve_options(Arena *arena, void *state) {
    shoal_context *context = state;
    shoal_context_options *options = &context->options;
    options->device = setting(arena, options->device, "SHOAL_DEVICE");
    if (options->device && !*options->device)
        options->device = NULL;
    options->cache_folder = setting(arena, options->cache_folder, "SHOAL_CACHE");
    const char *caches = options->cache_folder ? NULL : folder_for_caches(arena);
    if (caches)
        options->cache_folder = arena_format(arena, "%s/shoal", caches);
    if (!options->cached_kernels)
        options->cached_kernels = 256;
    if (!options->copy_threads)
        options->copy_threads = MIN(cpu_count(), 16);
    if (!options->disk_cache_size)
        options->disk_cache_size = MIB(256);
    if (options->checked && options->lenient)
        arena_fail(arena, SHOAL_ERROR_USAGE, "a context is checked or lenient, not both");
    options->checked |= !options->lenient && environment_is("SHOAL_CHECK", "1");
    options->lenient |= !options->checked && environment_is("SHOAL_LENIENT", "1");
    options->unoptimized |= environment_is("SHOAL_OPTIMIZE", "0");
    options->untuned |= environment_is("SHOAL_TUNE", "0") ||
                        !choices_equal(choices_forced(arena, debug_settings()), (Choices){0});
    const char *profile = setting(arena, NULL, "SHOAL_PROFILE");
    context->profiling = profile && *profile && strcmp(profile, "0") != 0;
    context->profile_path = context->profiling ? profile : NULL;
}

// Destroying a device while the process exits can hang, so this only lets its work end.
static void drain_at_exit(void) {
    if (drivers_check_process())
        return;
    process_lock();
    for (shoal_context *context = all_contexts; context; context = context->next) {
        shoal_set_interrupt(context, NULL, NULL);
        DeviceList list = drivers_loaded(&context->drivers);
        for (uint32_t i = 0; i < list.count; i++)
            device_drain_at_exit(list.devices[i]);
        copy_threads_stop(context->copy_threads);
        profile_write(context);
    }
    process_unlock();
}

// The caller holds process_lock.
static shoal_status context_new(const shoal_context_options *given, shoal_context **result) {
    shoal_context_options options;
    TRY(READ_OPTIONS(&options, given));
    ContextStorage *storage = calloc(1, sizeof *storage);
    if (!storage)
        return FAIL_NO_MEMORY();
    shoal_context *context = &storage->context;
    context->options = options;
    shoal_status status = arena_try(&context->strings, resolve_options, context);
    if (status) {
        arena_free(&context->strings);
        free(context);
        return status;
    }
    options = context->options;
    context->node_rank = node_rank();
    context->kernels = &storage->kernels;
    context->disk = &storage->disk;
    context->copy_threads = &storage->copy_threads;
    context->copier = (Copier){context->copy_threads, copy_threads_copy};
    context->background = &storage->background;
    exit_set_drain(drain_at_exit);
    mutex_init(&context->callback_lock);
    drivers_init(&context->drivers);
    kernel_cache_init(context->kernels, options.cached_kernels);
    disk_cache_init(context->disk, options.cache_folder, options.disk_cache_size);
    copy_threads_init(context->copy_threads, options.copy_threads);
    background_init(context->background);
    context->serial = ++last_serial;
    context->next = all_contexts;
    all_contexts = *result = context;
    return SHOAL_OK;
}

shoal_status shoal_context_create(const shoal_context_options *options, shoal_context **context) {
    if (!context)
        return FAIL_NULL("the result");
    *context = NULL;
    process_lock();
    shoal_status status = context_new(options, context);
    process_unlock();
    return status;
}

shoal_status context_resolve(shoal_context **context, const shoal_device *device) {
    if (device && *context && *context != device->context)
        return FAIL(SHOAL_ERROR_USAGE, "the device belongs to another context");
    if (!*context)
        *context = device ? device->context : default_context;
    if (*context)
        return SHOAL_OK;
    process_lock();
    *context = default_context;
    shoal_status status = *context ? SHOAL_OK : context_new(NULL, context);
    default_context = *context;
    process_unlock();
    return status;
}

void shoal_context_destroy(shoal_context *context) {
    if (exit_has_destroyed(SHOAL_BACKEND_ANY)) // the system is about to free everything
        return;
    process_lock();
    if (!context)
        context = atomic_exchange(&default_context, NULL);
    for (shoal_context **link = &all_contexts; *link; link = &(*link)->next)
        if (*link == context) {
            *link = context->next;
            break;
        }
    process_unlock();
    if (!context || drivers_check_process())
        return;
    shoal_set_interrupt(context, NULL, NULL);
    profile_write(context);
    background_destroy(context->background);
    kernel_cache_destroy(context->kernels);
    drivers_close(&context->drivers);
    copy_threads_stop(context->copy_threads);
    copy_threads_destroy(context->copy_threads);
    disk_cache_destroy(context->disk);
    mutex_destroy(&context->callback_lock);
    arena_free(&context->strings);
    free(context);
}

shoal_status shoal_trim(shoal_context *context) {
    TRY(context_resolve(&context, NULL));
    TRY(context_report(context, drivers_check_process()));
    kernel_cache_clear(context->kernels);
    DeviceList list = drivers_loaded(&context->drivers);
    for (uint32_t i = 0; i < list.count; i++)
        device_trim(list.devices[i]);
    return SHOAL_OK;
}

shoal_status shoal_set_log(shoal_context *context, shoal_log_callback callback, void *user) {
    TRY(context_resolve(&context, NULL));
    mutex_lock(&context->callback_lock);
    context->log = callback;
    context->log_user = user;
    mutex_unlock(&context->callback_lock);
    return SHOAL_OK;
}

shoal_status shoal_set_interrupt(shoal_context *context, bool (*interrupted)(void *user),
                                 void *user) {
    TRY(context_resolve(&context, NULL));
    mutex_lock(&context->callback_lock);
    context->interrupted = interrupted;
    context->interrupt_user = user;
    mutex_unlock(&context->callback_lock);
    return SHOAL_OK;
}

shoal_status context_report(shoal_context *context, shoal_status status) {
    if (status && status != SHOAL_ERROR_TIMEOUT) {
        context = context ? context : default_context;
        if (context)
            context_log_text(context, SHOAL_LOG_ERROR, shoal_error());
    }
    return status;
}
