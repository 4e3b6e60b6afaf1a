// The queues are in order, so a command's `barrier` needs nothing.
#include "backend/backoff.h"
#include "backend/opencl/internal.h"

#include <stdlib.h>

enum { SECOND = 1000000000 };

static cl_int switch_queue(OpenclDevice *device, cl_command_queue queue) {
    const OpenclFunctions *cl = &device->cl;
    if (device->current == queue)
        return CL_SUCCESS;
    cl_event done;
    cl_int result = cl->EnqueueMarkerWithWaitList(device->current, 0, NULL, &done);
    if (result)
        return result;
    if (!(result = cl->Flush(device->current)) &&
        !(result = cl->EnqueueBarrierWithWaitList(queue, 1, &done, NULL)))
        device->current = queue;
    cl->ReleaseEvent(done);
    return result;
}

void opencl_exclude_compile(OpenclDevice *device, cl_event earlier, cl_event launch) {
    OpenclCompile **list = &device->compiles[device->last_timestamp];
    OpenclCompile *compile =
        device->current == device->timed_queue ? malloc(sizeof *compile) : NULL;
    if (compile) {
        *compile = (OpenclCompile){*list, earlier, launch};
        *list = compile;
    } else {
        device->cl.ReleaseEvent(earlier);
        device->cl.ReleaseEvent(launch);
    }
}

void opencl_forget_compiles(OpenclDevice *device, uint32_t timestamp) {
    for (OpenclCompile *compile; (compile = device->compiles[timestamp]); free(compile)) {
        device->compiles[timestamp] = compile->next;
        device->cl.ReleaseEvent(compile->earlier);
        device->cl.ReleaseEvent(compile->launch);
    }
}

static shoal_status add_timestamp(OpenclDevice *device, uint32_t slot) {
    cl_event *timestamp = &device->timestamps[slot];
    device->last_timestamp = slot;
    opencl_forget_compiles(device, slot);
    if (*timestamp)
        device->cl.ReleaseEvent(*timestamp);
    *timestamp = NULL;
    cl_int result = switch_queue(device, device->timed_queue);
    if (!result)
        result = device->cl.EnqueueMarkerWithWaitList(device->current, 0, NULL, timestamp);
    return opencl_check(result, "start a timer");
}

static shoal_status enqueue(OpenclDevice *device, const Command *command) {
    switch (command->kind) {
    case COMMAND_DISPATCH:
        return opencl_dispatch(device, command);
    case COMMAND_COPY:
        return opencl_copy(device, command);
    case COMMAND_FILL:
        return opencl_fill(device, command);
    default: // there are no recordings to replay
        return add_timestamp(device, command->timestamp);
    }
}

shoal_status opencl_execute(void *state, const Command *command) {
    OpenclDevice *device = state;
    TRY(enqueue(device, command));
    // The command is queued whatever this gives, and the next submit flushes again.
    if (!command->last && !device->adapter->described.holds_commands)
        device->cl.Flush(device->current);
    return SHOAL_OK;
}

// From the end of one event to the start or the end of another, in nanoseconds.
static shoal_status time_between(const OpenclDevice *device, cl_event from, cl_event to,
                                 cl_profiling_info moment, cl_ulong *time) {
    const OpenclFunctions *cl = &device->cl;
    cl_ulong start = 0, end = 0;
    cl_int result =
        cl->GetEventProfilingInfo(from, CL_PROFILING_COMMAND_END, sizeof start, &start, NULL);
    if (!result)
        result = cl->GetEventProfilingInfo(to, moment, sizeof end, &end, NULL);
    *time = end - MIN(start, end);
    return opencl_check(result, "read a timer");
}

shoal_status opencl_elapsed(void *state, uint32_t from, uint32_t to, double *seconds) {
    const OpenclDevice *device = state;
    cl_ulong time, compiling;
    TRY(time_between(device, device->timestamps[from], device->timestamps[to],
                     CL_PROFILING_COMMAND_END, &time));
    for (const OpenclCompile *compile = device->compiles[from]; compile; compile = compile->next) {
        TRY(time_between(device, compile->earlier, compile->launch, CL_PROFILING_COMMAND_START,
                         &compiling));
        time -= MIN(compiling, time);
    }
    *seconds = (double)time / SECOND;
    return SHOAL_OK;
}

// When the timeline fails, the core gives the device up and frees what is in flight.
static shoal_status check_timeline(const OpenclDevice *device, cl_int result, const char *action) {
    if (result) {
        device->cl.Finish(device->timed_queue);
        device->cl.Finish(device->queue);
    }
    return opencl_check(result, action);
}

shoal_status opencl_submit(void *state, uint64_t tick) {
    OpenclDevice *device = state;
    OpenclTimeline *timeline = &device->timeline;
    cl_event marker = NULL;
    cl_int result = switch_queue(device, device->queue);
    if (!result)
        result = device->cl.EnqueueMarkerWithWaitList(device->queue, 0, NULL, &marker);
    if (!result)
        result = device->cl.Flush(device->queue);
    if (!result) {
        mutex_lock(&timeline->lock);
        cl_event spent = timeline->events[tick % MAX_IN_FLIGHT];
        timeline->events[tick % MAX_IN_FLIGHT] = marker;
        timeline->submitted = tick;
        mutex_unlock(&timeline->lock);
        marker = spent;
    }
    // The one replaced is released only now, while the device is busy.
    if (marker)
        device->cl.ReleaseEvent(marker);
    return check_timeline(device, result, "start its work");
}

shoal_status opencl_completed(void *state, uint64_t *tick) {
    OpenclDevice *device = state;
    OpenclTimeline *timeline = &device->timeline;
    cl_int result = CL_SUCCESS, progress = CL_COMPLETE;
    mutex_lock(&timeline->lock);
    while (timeline->reached < timeline->submitted && !result && progress == CL_COMPLETE) {
        result = device->cl.GetEventInfo(timeline->events[(timeline->reached + 1) % MAX_IN_FLIGHT],
                                         CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof progress,
                                         &progress, NULL);
        timeline->reached += !result && progress == CL_COMPLETE;
    }
    *tick = timeline->reached;
    mutex_unlock(&timeline->lock);
    if (progress < 0)
        return FAIL(SHOAL_ERROR_DEVICE_LOST,
                    "the OpenCL device stopped with error %d, as happens when a kernel leaves its "
                    "arrays or outlasts the system's time limit; check its indices",
                    (int)progress);
    return check_timeline(device, result, "tell how far the device has come");
}

static void CL_CALLBACK wake_waiters(cl_event event, cl_int status, void *state) {
    (void)event, (void)status;
    OpenclTimeline *timeline = state;
    mutex_lock(&timeline->wake_lock);
    timeline->callbacks_made++;
    condition_wake_all(&timeline->wake);
    mutex_unlock(&timeline->wake_lock);
}

// Has the driver wake the waiters when a tick is complete. False if it will not.
static bool watch(OpenclDevice *device, uint64_t tick) {
    OpenclTimeline *timeline = &device->timeline;
    uint64_t *watched = &timeline->watched[tick % MAX_IN_FLIGHT];
    mutex_lock(&timeline->lock);
    if (*watched != tick && tick > timeline->reached && tick <= timeline->submitted &&
        !device->cl.SetEventCallback(timeline->events[tick % MAX_IN_FLIGHT], CL_COMPLETE,
                                     wake_waiters, timeline)) {
        *watched = tick;
        timeline->callbacks_set++;
    }
    bool watching = *watched == tick;
    mutex_unlock(&timeline->lock);
    return watching;
}

shoal_status opencl_wait(void *state, uint64_t tick, uint64_t nanoseconds) {
    OpenclDevice *device = state;
    OpenclTimeline *timeline = &device->timeline;
    // A GPU's driver can be milliseconds late with a callback. On a CPU, polling would take a core
    // from the kernel.
    if (!device->adapter->described.unified || !watch(device, tick))
        return poll_with_backoff(opencl_completed, device, tick, nanoseconds);
    uint64_t made = timeline->callbacks_made, reached;
    TRY(opencl_completed(device, &reached));
    mutex_lock(&timeline->wake_lock);
    // A failed event need not call back, so look again from time to time.
    if (reached < tick && made == timeline->callbacks_made)
        condition_wait(&timeline->wake, &timeline->wake_lock, MIN(nanoseconds, SECOND / 10));
    mutex_unlock(&timeline->wake_lock);
    return SHOAL_OK;
}

bool opencl_await_callbacks(OpenclTimeline *timeline) {
    uint64_t start = clock_nanoseconds();
    mutex_lock(&timeline->wake_lock);
    while (timeline->callbacks_made < timeline->callbacks_set &&
           clock_nanoseconds() - start < SECOND)
        condition_wait(&timeline->wake, &timeline->wake_lock, SECOND);
    bool all = timeline->callbacks_made == timeline->callbacks_set;
    mutex_unlock(&timeline->wake_lock);
    return all;
}
