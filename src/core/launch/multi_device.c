// A map shared between devices, in proportion to the speed that each last showed.
#include "core/launch/launch.h"

#include <stdio.h>

// A device of unknown speed is first timed on this fraction of the threads.
enum { TRIAL_FRACTION = 64, MAX_DEVICES = 64 };

typedef struct Worker {
    Call call;
    Share share;
    Thread thread;
    bool threaded;
    struct MultiDevice *multi;
    shoal_status status;
    char message[1024];
} Worker;

typedef struct MultiDevice {
    const Call *call;
    Worker *workers;
    uint32_t count;
    uint64_t unit; // every device's share starts at a multiple of this
    bool prepare_only;
    // The caller alone asks the user whether to stop, and passes the answer on to its threads.
    atomic_bool stop;
    Mutex lock;
    Condition finished;
    uint32_t running;
} MultiDevice;

static void work(void *state) {
    Worker *worker = state;
    Pipeline *pipeline = worker->call.pipeline;
    uint64_t start = clock_nanoseconds();
    worker->status = job_run(pipeline->device, launch_share, &worker->share);
    double seconds = (double)(clock_nanoseconds() - start + 1) * 1e-9;
    if (worker->status)
        snprintf(worker->message, sizeof worker->message, "%s", shoal_error());
    else
        pipeline->threads_per_second =
            1 + (double)(worker->share.end - worker->share.first) / seconds;
}

static void work_on_thread(void *state) {
    MultiDevice *multi = ((Worker *)state)->multi;
    context_follow(&multi->stop);
    work(state);
    mutex_lock(&multi->lock);
    multi->running--;
    condition_wake_all(&multi->finished);
    mutex_unlock(&multi->lock);
}

static bool start_worker(MultiDevice *multi, Worker *worker) {
    worker->multi = multi;
    mutex_lock(&multi->lock);
    bool started = !thread_start(&worker->thread, work_on_thread, worker);
    multi->running += started;
    mutex_unlock(&multi->lock);
    return started;
}

static void await_workers(MultiDevice *multi) {
    enum { LONGEST_SLEEP = 50000000 };
    for (;;) {
        mutex_lock(&multi->lock);
        if (multi->running)
            condition_wait(&multi->finished, &multi->lock, LONGEST_SLEEP);
        bool done = !multi->running;
        mutex_unlock(&multi->lock);
        if (done)
            return;
        if (!multi->stop && context_interrupted(multi->call->kernel->context, clock_nanoseconds()))
            multi->stop = true;
    }
}

// Runs threads [first, end), shared evenly or by speed.
static void run_round(Arena *arena, MultiDevice *multi, uint64_t first, uint64_t end, bool evenly) {
    double weights[MAX_DEVICES], total = 0, passed = 0;
    for (uint32_t i = 0; i < multi->count; i++)
        total += weights[i] =
            evenly ? 1 : (double)multi->workers[i].call.pipeline->threads_per_second;
    uint64_t start = first;
    for (uint32_t i = 0; i < multi->count; i++) {
        Worker *worker = &multi->workers[i];
        passed += weights[i];
        uint64_t stop = first + round_up((double)(end - first) * (passed / total), multi->unit);
        stop = i + 1 == multi->count ? end : MIN(stop, end);
        worker->share = (Share){&worker->call, start, stop};
        worker->threaded = start < stop && i && start_worker(multi, worker);
        start = stop;
    }
    for (uint32_t i = 0; i < multi->count; i++) {
        Worker *worker = &multi->workers[i];
        if (!worker->threaded && worker->share.first < worker->share.end && !multi->stop) {
            work(worker);
            multi->stop = worker->status == SHOAL_ERROR_TIMEOUT;
        }
    }
    await_workers(multi);
    for (uint32_t i = 0; i < multi->count; i++)
        if (multi->workers[i].threaded)
            thread_join(&multi->workers[i].thread);
    if (multi->stop)
        arena_fail(arena, SHOAL_ERROR_TIMEOUT, "the launch was interrupted");
    for (uint32_t i = 0; i < multi->count; i++)
        if (multi->workers[i].status)
            arena_fail(arena, multi->workers[i].status, "%s", multi->workers[i].message);
}

static void check_is_map(Arena *arena, const Call *call) {
    const Signature *signature = call->kernel->signature;
    const Argument *arguments = call->bound.arguments;
    for (uint32_t i = 0; i < signature->info.param_count; i++) {
        const char *name = signature->params[i].info.name;
        if (arguments[i].buffer)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                       "a launch on several devices takes host arrays, and `%s` is not one", name);
        if (call->pipeline->lowered->params[i].slot == NOWHERE || route_streams(call, i))
            continue;
        bool overwritten = may_write(&signature->params[i]);
        for (uint32_t j = 0; j < signature->info.param_count; j++)
            overwritten |= is_host_output(arguments[j].kind) &&
                           host_arrays_overlap(arguments[i].host, arguments[j].host);
        if (overwritten)
            arena_fail(
                arena, SHOAL_ERROR_UNSUPPORTED,
                "the kernel is not a map that devices can share: it must be a 1-D WGSL, GLSL "
                "or SPIR-V kernel whose threads write only their own elements of `%s`",
                name);
    }
}

static void run_on_devices(Arena *arena, void *state) {
    MultiDevice *multi = state;
    const shoal_launch_options *options = multi->call->options;
    uint32_t param_count = multi->call->kernel->signature->info.param_count;
    bool known = true;
    for (uint32_t i = 0; i < multi->count; i++) {
        if (!options->devices[i])
            arena_unwind(arena, FAIL_NULL("one of the devices"));
        Call *call = &multi->workers[i].call;
        *call = *multi->call;
        call->bound.params =
            arena_copy(arena, call->bound.params, param_count * sizeof(ParamVariant));
        call->streamed = NEW_ARRAY(arena, bool, param_count);
        call_prepare(arena, call, choose_device(arena, options->devices[i], &multi->call, 1, true));
        check_is_map(arena, call);
        known &= call->pipeline->threads_per_second != 0;
        uint64_t step = multi->unit;
        while (multi->unit % MAX(dispatch_unit(call, 0), 1))
            multi->unit += step;
    }
    if (multi->prepare_only)
        return;
    const Call *first = &multi->workers[0].call;
    uint64_t threads = call_thread_count(first) ? first->threads[0] : 0, tried = 0;
    if (!known) {
        tried = MIN(round_up(threads / TRIAL_FRACTION + 1, multi->unit) * multi->count, threads);
        run_round(arena, multi, 0, tried, true);
    }
    if (tried < threads)
        run_round(arena, multi, tried, threads, false);
    clear_unreached_outputs(first);
}

shoal_device *launch_on_devices(Arena *arena, const Call *call, bool prepare_only) {
    const shoal_launch_options *options = call->options;
    if (!options->devices || options->device_count > MAX_DEVICES || options->device ||
        options->asynchronous || options->device_seconds)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "a launch on several devices takes at most %d of them, and no `device`, "
                   "`asynchronous` or `device_seconds`",
                   MAX_DEVICES);
    MultiDevice multi = {call, NEW_ARRAY(arena, Worker, options->device_count),
                         options->device_count, 1, prepare_only};
    mutex_init(&multi.lock);
    condition_init(&multi.finished);
    shoal_status status = arena_try(arena, run_on_devices, &multi);
    condition_destroy(&multi.finished);
    mutex_destroy(&multi.lock);
    for (uint32_t i = 0; i < multi.count; i++)
        call_end(&multi.workers[i].call);
    arena_check(arena, status);
    return options->devices[0];
}
