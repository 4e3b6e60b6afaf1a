#include "core/kernel/stand_in.h"

#include "core/kernel/rivals.h"
#include "core/kernel/saved_binary.h"

#include <stdlib.h>

// This much work takes a large GPU as long as the compiling does. Past it, a launch waits; or a
// program that queues all its launches at once would never get the quicker code.
#define WORTH_WAITING ((uint64_t)1 << 39)

typedef struct Errand {
    BackgroundTask task;
    shoal_kernel *kernel;
    Pipeline *pipeline;
} Errand;

// If this fails, the launch that ends up waiting builds it again, and reports why.
static void build(BackgroundTask *task, bool cancelled) {
    Errand *errand = OWNER(task, Errand, task);
    shoal_kernel *kernel = errand->kernel;
    mutex_lock(&kernel->compiling);
    if (!cancelled && !errand->pipeline->handle)
        pipeline_build_rival(kernel, errand->pipeline);
    mutex_unlock(&kernel->compiling);
    pipeline_release(errand->pipeline);
    kernel_release(kernel);
    free(errand);
}

static bool build_later(shoal_kernel *kernel, Pipeline *pipeline) {
    Errand *errand = malloc(sizeof *errand);
    if (!errand)
        return false;
    *errand = (Errand){{.run = build}, kernel, pipeline};
    kernel->references++;
    pipeline->references++;
    if (background_add(kernel->context->background, &errand->task))
        return true;
    build(&errand->task, true);
    return false;
}

static bool was_compiled_before(Arena *arena, const shoal_kernel *kernel,
                                const Pipeline *pipeline) {
    return saved_binary_find(arena, kernel, pipeline).data ||
           disk_cache_get(kernel->context->disk, arena, pipeline->key).data;
}

static bool can_wait(Arena *arena, shoal_kernel *kernel, Pipeline *wanted, uint64_t work) {
    if (wanted->handle || kernel->context->options.untuned ||
        debug_has(debug_settings(), "tune_at_once", NULL))
        return false;
    uint32_t earlier = wanted->stand_ins++;
    if (!earlier)
        wanted->unsettled++;
    if (multiply_saturating(work, earlier + 1) >= WORTH_WAITING)
        return false;
    // Nothing starts yet, since a program that ends after one launch would have to wait for it.
    if (!earlier)
        return !was_compiled_before(arena, kernel, wanted);
    return compiles_unnoticed(wanted->device) && (earlier > 1 || build_later(kernel, wanted));
}

bool needs_stand_in(Arena *arena, shoal_kernel *kernel, Pipeline *wanted, uint64_t work) {
    if (can_wait(arena, kernel, wanted, work))
        return true;
    if (wanted->stand_ins && atomic_exchange(&wanted->stand_ins, 0))
        wanted->unsettled--;
    return false;
}
