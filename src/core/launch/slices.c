#include "core/launch/slices.h"

static Effort effort_of(const Call *call, const uint8_t *block, uint64_t threads) {
    const shoal_kernel *kernel = call->kernel;
    Pipeline *pipeline = call->pipeline;
    bool loops = kernel_is_native(kernel) ? !kernel->simple_native : pipeline->lowered->has_loops;
    return pacing_effort(&pipeline->pace, loops, threads, block, pipeline->lowered->block_size);
}

static uint64_t volume(const uint32_t size[3]) {
    return (uint64_t)size[0] * size[1] * size[2];
}

// A slice is whole rows and planes where it can be, as the device would have run them.
Slicing slice_launch(const Staged *staged, uint64_t width, uint64_t step[3]) {
    const Call *call = staged->call;
    uint64_t group_threads = volume(call->pipeline->lowered->physical_size);
    const uint32_t *tile = call->pipeline->lowered->tile;
    uint64_t groups[3], threads = group_threads;
    for (uint32_t d = 0; d < 3; d++) {
        groups[d] = divide_up(d ? call->threads[d] : width, tile[d]);
        threads *= groups[d];
    }
    Slicing slicing = {effort_of(call, staged->block, threads), group_threads, threads};
    uint64_t most = pacing_slice(staged->job->device, &slicing.launch) / group_threads;
    for (uint32_t d = 0; d < 3; d++) {
        // Equal parts leave no small one at the end, which would not fill the device.
        uint64_t taken = divide_up(groups[d], divide_up(groups[d], MAX(most, 1)));
        step[d] = MIN(step[d], round_up(taken * tile[d], dispatch_unit(call, d)));
        most /= groups[d];
    }
    return slicing;
}

void slice_next(Slicing *slicing, Step *step) {
    Effort *effort = &step->effort;
    *effort = slicing->launch;
    effort->threads = volume(step->command.dispatch.groups) * slicing->group_threads;
    effort->opens = slicing->threads_left == slicing->launch.threads;
    slicing->threads_left -= effort->threads;
    effort->closes = !slicing->threads_left;
}

void slice_whole(const Staged *staged) {
    if (!staged->job->device->adapter.watchdog)
        return;
    const Call *call = staged->call;
    Effort *effort = &job_last_step(staged->job)->effort;
    *effort = effort_of(call, staged->block, call_thread_count(call));
    // An indirect launch may run far fewer threads than that, so its time says nothing of theirs.
    effort->opens = effort->closes = kernel_is_native(call->kernel);
}

bool may_need_slices(const Job *job, const Call *call) {
    if (!job->device->adapter.watchdog)
        return false;
    Effort effort = effort_of(call, write_launch_block(job->arena, call), call_thread_count(call));
    return pacing_slice(job->device, &effort) < effort.threads;
}
