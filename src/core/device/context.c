#include "core/device/context.h"

#include "core/device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGEST_OPTIONS = 4096 };

// Guarded by process_lock.
static shoal_context *all_contexts;
static uint64_t last_serial;
static _Atomic(shoal_context *) default_context;

shoal_status options_read(void *ours, size_t our_size, const void *theirs) {
    size_t size = theirs ? *(const size_t *)theirs : 0;
    if (theirs && !size)
        size = our_size; // no struct has grown since 0.1
    if (theirs && (size < sizeof size || size > LARGEST_OPTIONS))
        return FAIL(SHOAL_ERROR_USAGE, "an option struct gives its size as %zu; use sizeof", size);
    for (size_t i = our_size; i < size; i++)
        if (((const char *)theirs)[i])
            return FAIL(SHOAL_ERROR_UNSUPPORTED, "an option is newer than this Shoal, %s",
                        SHOAL_VERSION);
    size = MIN(size, our_size);
    if (size)
        memcpy(ours, theirs, size);
    memset((char *)ours + size, 0, our_size - size);
    return SHOAL_OK;
}

shoal_status options_write(void *theirs, const void *ours, size_t our_size) {
    if (!theirs)
        return FAIL_NULL("the result");
    size_t size = *(size_t *)theirs ? MIN(*(size_t *)theirs, our_size) : our_size;
    if (size < sizeof size)
        return FAIL(SHOAL_ERROR_USAGE, "the result gives its size as %zu; use sizeof", size);
    memcpy((size_t *)theirs + 1, (const size_t *)ours + 1, size - sizeof size);
    return SHOAL_OK;
}

static bool environment_is(const char *name, const char *value) {
    const char *found = getenv(name);
    return found && strcmp(found, value) == 0;
}

static const char *setting(Arena *arena, const char *given, const char *variable) {
    const char *value = given ? given : getenv(variable);
    return value ? arena_string(arena, value) : NULL;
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
    shoal_context_options *options = state;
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
    options->checked |= environment_is("SHOAL_CHECK", "1");
    options->unoptimized |= environment_is("SHOAL_OPTIMIZE", "0");
}

// The caller holds process_lock.
static shoal_status context_new(const shoal_context_options *given, shoal_context **result) {
    shoal_context_options options;
    TRY(options_read(&options, sizeof options, given));
    shoal_context *context = calloc(1, sizeof *context);
    if (!context)
        return FAIL_NO_MEMORY();
    shoal_status status = arena_try(&context->strings, resolve_options, &options);
    if (status) {
        arena_free(&context->strings);
        free(context);
        return status;
    }
    context->options = options;
    context->node_rank = node_rank();
    mutex_init(&context->callback_lock);
    drivers_init(&context->drivers);
    kernel_cache_init(&context->kernels, options.cached_kernels);
    disk_cache_init(&context->disk, options.cache_folder, options.disk_cache_size);
    copy_threads_init(&context->copy_threads, options.copy_threads);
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
    kernel_cache_destroy(&context->kernels);
    drivers_close(&context->drivers);
    copy_threads_stop(&context->copy_threads);
    copy_threads_destroy(&context->copy_threads);
    disk_cache_destroy(&context->disk);
    mutex_destroy(&context->callback_lock);
    arena_free(&context->strings);
    free(context);
}

// Destroying a device while the process exits can hang, so this only lets things come to rest.
static void drain_at_exit(void) {
    if (drivers_check_process())
        return;
    process_lock();
    for (shoal_context *context = all_contexts; context; context = context->next) {
        shoal_set_interrupt(context, NULL, NULL);
        DeviceList list = drivers_loaded(&context->drivers);
        for (uint32_t i = 0; i < list.count; i++)
            device_drain_at_exit(list.devices[i]);
        copy_threads_stop(&context->copy_threads);
    }
    process_unlock();
}

void context_prepare_exit(void) {
    enum { MOST_HANDLERS = 16 };
    static atomic_uint registered;
    if (registered < MOST_HANDLERS && atexit(drain_at_exit) == 0)
        registered++;
}

shoal_status shoal_trim(shoal_context *context) {
    TRY(context_resolve(&context, NULL));
    TRY(context_report(context, drivers_check_process()));
    kernel_cache_clear(&context->kernels);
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

bool context_interrupted(shoal_context *context, uint64_t now) {
    enum { INTERVAL = 40000000 };
    static _Thread_local uint64_t last_asked;
    if (now - last_asked < INTERVAL)
        return false;
    last_asked = now;
    mutex_lock(&context->callback_lock);
    bool (*interrupted)(void *user) = context->interrupted;
    void *user = context->interrupt_user;
    mutex_unlock(&context->callback_lock);
    return interrupted && interrupted(user);
}

static void deliver(shoal_context *context, shoal_log_level level, const char *message) {
    mutex_lock(&context->callback_lock);
    if (context->log)
        context->log(context->log_user, level, message);
    mutex_unlock(&context->callback_lock);
}

void context_log(shoal_context *context, shoal_log_level level, const char *format, ...) {
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    deliver(context, level, message);
}

shoal_status context_report(shoal_context *context, shoal_status status) {
    if (status && status != SHOAL_ERROR_TIMEOUT) {
        context = context ? context : default_context;
        if (context)
            deliver(context, SHOAL_LOG_ERROR, shoal_error());
    }
    return status;
}
