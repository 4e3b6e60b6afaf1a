#include "core/launch/launch.h"

#include "core/launch/indirect.h"
#include "core/launch/measure.h"

#include <string.h>

// A launch that has no buffers and no outputs is there for its prints and asserts, and leaves the
// user nothing to read that would wait for them.
static bool only_reports(const Share *share, uint32_t outputs) {
    const Call *call = share->call;
    const Lowered *lowered = call->pipeline->lowered;
    for (uint32_t i = 0; i < call->kernel->signature->info.param_count; i++)
        if (call->bound.arguments[i].buffer)
            return false;
    return !outputs && !share->ticket &&
           (lowered->print_slot != NOWHERE || lowered->fault_slot != NOWHERE);
}

void launch_share(Job *job, void *state) {
    const Share *share = state;
    Call own = *share->call, *call = &own;
    if ((job->stream = call->options->stream) && !job->device->backend->order_stream)
        arena_fail(job->arena, SHOAL_ERROR_UNSUPPORTED, "%s has no CUDA streams; choose cuda",
                   job->device->label);
    Tuning *tuning = call_tuning(call);
    Turn turn = call_take_turn(job, call, tuning);
    Staged staged = stage_call(job, call);
    double part = share->end ? (double)(share->end - share->first) / (double)call->threads[0] : 0;
    Tallies tallies = {share->seconds, call_profile(job, call, part)};
    bool streams = route_any_streams(call);
    if (streams) {
        stream_threads(&staged, share->first, share->end, tallies);
    } else {
        bool timed = has_tallies(tallies) || turn.timed;
        uint32_t timer = timed ? job_start_timer(job) : 0;
        if (share->indirect)
            dispatch_counted(&staged, share->indirect, share->counts, share->counts_offset);
        else
            dispatch_threads(&staged, share->first, share->end);
        tallies.tuning = turn.timed ? tuning_expect_time(tuning, &turn) : NULL;
        if (timed)
            job_end_timer(job, timer, tallies);
    }
    uint32_t count;
    const Readback *readbacks = stage_outputs(&staged, &count);
    bool later = call->options->asynchronous;
    bool reports = !later && staged.dispatched && only_reports(share, count);
    if (share->key && !reports && job->steps.count == 1 && !job->borrowed.count &&
        (!tuning || turn.pipeline == tuning_best(tuning)))
        launch_cache_add(job->device, share->key, job->steps.items, turn.credit);
    if (count)
        (later ? transfer_collect_later : transfer_collect)(job, readbacks, count);
    if (!later && (staged.reads_host || reports || (share->seconds && (count || streams))))
        job_finish(job);
    if (reports && call->pipeline->lowered->fault_slot != NOWHERE)
        arena_check(job->arena, fault_check_launch(job->device, &staged));
    job_settle(job, share->ticket);
}

typedef struct Launch {
    shoal_kernel *kernel;
    const shoal_launch_options *options;
    ArgList args;
    bool prepare_only;
    const LaunchKey *key;
    Call call;
    shoal_device *device;
} Launch;

static void run_on_buffers(Arena *arena, const Call *call, const LaunchKey *key) {
    shoal_device *device = call->pipeline->device;
    uint32_t param_count = call->kernel->signature->info.param_count, count = 0;
    shoal_buffer **buffers = NEW_ARRAY(arena, shoal_buffer *, param_count);
    for (uint32_t i = 0; i < param_count; i++)
        if (call->bound.arguments[i].buffer && call->pipeline->lowered->params[i].slot != NOWHERE)
            buffers[count++] = call->bound.arguments[i].buffer;
    arena_check(arena, buffers_hold(buffers, &count, device));
    Share share = {call,
                   0,
                   call_thread_count(call) ? call->threads[0] : 0,
                   call->options->device_seconds,
                   call->options->ticket,
                   key};
    if (share.seconds)
        *share.seconds = 0;
    shoal_status status = job_run(device, launch_share, &share);
    buffers_end_hold(buffers, count);
    if (status && share.seconds)
        job_cancel_timers(device, share.seconds);
    arena_check(arena, status);
}

static void prepare(Arena *arena, void *state) {
    Launch *launch = state;
    call_prepare(arena, &launch->call, launch->device);
}

static bool is_refusal(shoal_status status) {
    return status == SHOAL_ERROR_LIMIT || status == SHOAL_ERROR_UNSUPPORTED;
}

// Some limits show only once the kernel is lowered for a device, such as the bindings that it
// takes there. If every device refuses, the best one's reason is given.
static void prepare_elsewhere(Arena *arena, Launch *launch, shoal_status refusal) {
    const char *reason = arena_string(arena, shoal_error());
    call_shape(arena, &launch->call); // what this refuses, every device would
    DeviceList *unfit = NEW(arena, DeviceList);
    shoal_status status = refusal;
    while (is_refusal(status)) {
        unfit->devices[unfit->count++] = launch->device;
        if (!(launch->device = choose_other_device(&launch->call, unfit)))
            arena_fail(arena, refusal, "%s", reason);
        status = arena_try(arena, prepare, launch);
    }
    arena_check(arena, status);
}

static void run_launch(Arena *arena, void *state) {
    Launch *launch = state;
    Call *call = &launch->call;
    const shoal_launch_options *options = launch->options;
    call_begin(arena, call, launch->kernel, options, launch->args, false);
    if (options->device_count && options->stream)
        arena_fail(arena, SHOAL_ERROR_USAGE, "a launch in a stream runs on one device");
    if (options->device_count) {
        launch->device = launch_on_devices(arena, call, launch->prepare_only);
        return;
    }
    // Only lowering tells which arrays stream. If the rest do not fit, another device may hold
    // them.
    launch->device = choose_device(arena, options->device, (const Call *[]){call}, 1, true);
    call->hurried = !launch->prepare_only;
    shoal_status status = arena_try(arena, prepare, launch);
    if (status == SHOAL_ERROR_LIMIT) {
        launch->device = choose_device(arena, options->device, (const Call *[]){call}, 1, false);
        status = arena_try(arena, prepare, launch);
    }
    if (is_refusal(status))
        prepare_elsewhere(arena, launch, status);
    else
        arena_check(arena, status);
    if (launch->prepare_only)
        return;
    run_on_buffers(arena, call, call->stands_in ? NULL : launch->key);
    clear_unreached_outputs(call);
}

static shoal_status try_launch(Launch *launch) {
    TRY(drivers_check_process());
    shoal_status status = arena_try_once(run_launch, launch);
    call_end(&launch->call);
    return status;
}

shoal_status launch_run(shoal_kernel *kernel, const shoal_launch_options *options, ArgList args) {
    LaunchKey key;
    shoal_status status;
    launch_key(&key, kernel, options, args);
    if (launch_cache_run(&key, options->ticket, &status))
        return status;
    return try_launch(&(Launch){kernel, options, args, .key = &key});
}

shoal_status launch_prepare(shoal_kernel *kernel, const shoal_launch_options *options, ArgList args,
                            shoal_device **device) {
    Launch launch = {kernel, options, args, .prepare_only = true};
    TRY(try_launch(&launch));
    if (options->prepared_local_size)
        memcpy(options->prepared_local_size, launch.call.local_size, sizeof launch.call.local_size);
    if (device)
        *device = launch.device;
    return SHOAL_OK;
}
