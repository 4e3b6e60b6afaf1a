#include "core/launch/slices.h"

static Effort effort_of(const Staged *staged, uint64_t threads) {
    const shoal_kernel *kernel = staged->call->kernel;
    Pipeline *pipeline = staged->call->pipeline;
    bool loops = kernel_is_native(kernel) ? !kernel->simple_native : pipeline->lowered->has_loops;
    return pacing_effort(&pipeline->pace, loops, threads, staged->block,
                         pipeline->lowered->block_size);
}

static uint64_t volume(const uint32_t size[3]) {
    return (uint64_t)size[0] * size[1] * size[2];
}

// A slice is whole rows and planes where it can be, as the device would have run them.
Slicing slice_launch(const Staged *staged, uint64_t width, uint64_t step[3]) {
    const Call *call = staged->call;
    uint64_t group_threads = volume(call->pipeline->lowered->physical_size);
    uint64_t groups[3], threads = group_threads;
    for (uint32_t d = 0; d < 3; d++) {
        groups[d] = divide_up(d ? call->threads[d] : width, dispatch_unit(call, d));
        threads *= groups[d];
    }
    Slicing slicing = {effort_of(staged, threads), group_threads, threads};
    uint64_t most = pacing_slice(staged->job->device, &slicing.launch) / group_threads;
    for (uint32_t d = 0; d < 3; d++) {
        // Equal parts leave no small one at the end, which would not fill the device.
        uint64_t taken = divide_up(groups[d], divide_up(groups[d], MAX(most, 1)));
        step[d] = MIN(step[d], taken * dispatch_unit(call, d));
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
    Effort *effort = &job_last_step(staged->job)->effort;
    *effort = effort_of(staged, call_thread_count(staged->call));
    effort->opens = effort->closes = true;
}
