#include "core/kernel/kernel.h"

#include "core/device/select.h"
#include "core/kernel/bind.h"
#include "core/kernel/pipeline.h"
#include "os/call.h"

#include <stdlib.h>
#include <string.h>

static Digest key_of(const shoal_kernel_options *options, Digest key) {
    uint64_t settings[] = {options->language,
                           (uintptr_t)options->device,
                           options->first_entry,
                           options->strict,
                           options->fast,
                           options->checked,
                           options->macro_count,
                           options->entry != 0,
                           options->include_folder_count,
                           options->lenient};
    key = digest_add(key, settings, sizeof settings);
    if (options->entry || options->name || options->build_options)
        key = digest_add_string(
            digest_add_string(digest_add_string(key, options->entry), options->name),
            options->build_options);
    for (size_t i = 0; i < options->macro_count; i++)
        key = digest_add_string(key, options->macros[i]);
    for (size_t i = 0; i < options->include_folder_count; i++)
        key = digest_add_string(key, options->include_folders[i]);
    ArgList constants = {options->constants, options->constant_count, options->constant_stride};
    for (size_t i = 0; i < constants.count; i++) {
        shoal_arg arg = arg_at(constants, i);
        uint64_t facts[] = {arg.kind, arg.type, arg.count, arg.element_size, arg.value.u};
        uint64_t size = multiply_saturating(arg.count, arg.element_size);
        // A constant is one number, so anything larger is refused, and never cached.
        if ((arg.kind == SHOAL_ARG_VALUE || arg.kind == SHOAL_ARG_IN) && arg.data &&
            size <= sizeof facts[4])
            memcpy(&facts[4], arg.data, size);
        key = digest_add(digest_add_string(key, arg.name), facts, sizeof facts);
    }
    return key;
}

static void check_includes(Arena *arena, void *state) {
    const shoal_kernel *kernel = state;
    for (uint32_t i = 0; i < kernel->source.dependencies.count; i++)
        if (!dependency_is_current(arena, &kernel->source.dependencies.items[i]))
            arena_unwind(arena, SHOAL_ERROR_FILE);
}

static bool is_current(shoal_kernel *kernel) {
    return !kernel->source.dependencies.count || !arena_try_once(check_includes, kernel);
}

typedef struct Making {
    shoal_kernel *kernel;
    const shoal_kernel_options *options;
    KernelMaker make;
    const void *input;
} Making;

static void make_kernel(Arena *scratch, void *state) {
    const Making *making = state;
    shoal_kernel *kernel = making->kernel;
    const shoal_kernel_options *options = making->options;
    arena_join(&kernel->arena, scratch);
    kernel->source.name = arena_string(&kernel->arena, options->name ? options->name : "kernel");
    kernel->build_options =
        arena_string(&kernel->arena, options->build_options ? options->build_options : "");
    making->make(scratch, kernel, options, making->input);
    bind_constants(
        scratch, kernel,
        (ArgList){options->constants, options->constant_count, options->constant_stride});
}

shoal_status kernel_obtain(const shoal_kernel_options *options, Digest digest, KernelMaker make,
                           const void *input, shoal_kernel **result) {
    TRY(drivers_check_process());
    KernelCache *cache = options->context->kernels;
    Digest key = key_of(options, digest);
    shoal_kernel *kernel = kernel_cache_get(cache, key);
    if (kernel && is_current(kernel)) {
        *result = kernel;
        return SHOAL_OK;
    }
    kernel_release(kernel);
    if (!(kernel = calloc(1, sizeof *kernel)))
        return FAIL_NO_MEMORY();
    kernel->references = 1;
    kernel->context = options->context;
    kernel->strict = options->strict;
    kernel->fast = options->fast;
    kernel->checked = options->checked;
    kernel->lenient = options->lenient;
    mutex_init(&kernel->compiling);
    mutex_init(&kernel->lock);
    shoal_kernel_options chosen = *options; // the work may move to another thread
    chosen.device = options->device ? options->device : thread_device(options->context);
    shoal_status status = arena_try_deep(make_kernel, &(Making){kernel, &chosen, make, input});
    if (status) {
        kernel_release(kernel);
        return status;
    }
    kernel_cache_put(cache, key, kernel);
    *result = kernel;
    return SHOAL_OK;
}

shoal_status kernel_from_bytes(Bytes bytes, const shoal_kernel_options *options,
                               shoal_kernel **kernel) {
    if (!bytes.data)
        return FAIL_NULL("the kernel's source");
    if (bytes.size > KERNEL_FILE_LIMIT)
        return FAIL(SHOAL_ERROR_LIMIT, "the kernel is larger than the limit of 256 MiB");
    return kernel_obtain(options, digest_add((Digest){0}, bytes.data, bytes.size),
                         is_saved_kernel(bytes) ? kernel_load : kernel_compile, &bytes, kernel);
}

shoal_kernel *kernel_retain(shoal_kernel *kernel) {
    kernel->references++;
    return kernel;
}

void kernel_release(shoal_kernel *kernel) {
    if (!kernel || --kernel->references)
        return;
    for (Pipeline *pipeline = kernel->pipelines, *next; pipeline; pipeline = next) {
        next = pipeline->next;
        pipeline_release(pipeline);
    }
    mutex_destroy(&kernel->lock);
    mutex_destroy(&kernel->compiling);
    arena_free(&kernel->indices.arena);
    arena_free(&kernel->arena);
    free(kernel);
}
