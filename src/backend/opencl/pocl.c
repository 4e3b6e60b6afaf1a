// PoCL compiles a kernel twice: when it is built, and again for each shape of launch, on one of its
// own threads, just before the launch runs. Each time it runs a linker and writes to its cache
// folder, and it aborts the process if either fails. This file keeps those compiles few, and makes
// them happen while Shoal is there to guard them.
#include "backend/opencl/internal.h"

#include "os/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL_GRID =
        65535,    // PoCL has a second variant for launches of this many threads in a dimension
    NAP = 200000, // nanoseconds
    PATIENCE = 50000000,
};

// By PoCL's own rule, which it applies once, as it loads.
void pocl_find_cache(char *folder, size_t size) {
    const char *chosen = getenv("POCL_CACHE_DIR"), *caches = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME"), *keeps = getenv("POCL_KERNEL_CACHE");
    const char *last = keeps && *keeps != '1' ? "uncached" : "kcache";
    if (chosen)
        snprintf(folder, size, "%s", chosen);
    else if (caches && *caches)
        snprintf(folder, size, "%s/pocl/%s", caches, last);
    else if (home)
        snprintf(folder, size, "%s/.cache/pocl/%s", home, last);
    else
        snprintf(folder, size, "/tmp/pocl/%s", last);
}

static void make_cache(Arena *arena, void *adapter) {
    folder_make_private(arena, ((const OpenclAdapter *)adapter)->pocl_cache);
}

bool pocl_begin_compile(const OpenclDevice *device) {
    if (!device->adapter->pocl)
        return false;
    arena_try_once(make_cache, (void *)device->adapter); // the user may have deleted it since
    return linker_begin();
}

void pocl_end_compile(const OpenclDevice *device) {
    if (device->adapter->pocl)
        linker_end();
}

// Left to itself PoCL picks a divisor of the launch's size, so nearly every new size is a compile.
// It keeps that choice for a kernel's first sizes, as a program often has no others.
static bool lets_driver_choose(PoclShapes *shapes, const OpenclRange *range) {
    for (uint32_t i = 0; i < shapes->size_count; i++)
        if (memcmp(shapes->sizes[i], range->global, sizeof range->global) == 0)
            return true;
    if (shapes->size_count == COUNT_OF(shapes->sizes))
        return false;
    memcpy(shapes->sizes[shapes->size_count++], range->global, sizeof range->global);
    return true;
}

// The widest workgroup that divides the launch, and leaves every core some.
static void choose_workgroup(const OpenclDevice *device, OpenclRange *range, bool among_few) {
    size_t threads = range->global[0] * range->global[1] * range->global[2], width = 512;
    while (width > 1 && (range->global[0] % width || threads / width < device->adapter->cores ||
                         width > device->adapter->described.info.max_workgroup_threads))
        width = among_few ? width / 8 : width - 1;
    range->local[0] = width;
    range->local[1] = range->local[2] = 1;
}

shoal_status pocl_plan_launch(OpenclDevice *device, OpenclPipeline *pipeline, OpenclRange *range) {
    if (!*range->local) {
        // PoCL does not tell what it would choose, and pocl_loops.c must know.
        bool among_few = !lets_driver_choose(&pipeline->shapes, range);
        if (among_few || pipeline->loops)
            choose_workgroup(device, range, among_few);
    }
    return pipeline->loops && range->local[0] == 1
               ? pocl_loops_kernel(device, pipeline->loops, &range->kernel)
               : SHOAL_OK;
}

static bool is_new_shape(PoclShapes *shapes, const OpenclRange *range) {
    PoclShape shape = {{0}};
    for (int axis = 0; axis < 3; axis++) {
        shape.extent[axis] = *range->local ? range->local[axis] : range->global[axis];
        shape.flags |= range->global[axis] >= SMALL_GRID;
    }
    shape.flags |= *range->local ? 0 : 2;
    for (uint32_t i = 0; i < MIN(shapes->count, COUNT_OF(shapes->seen)); i++)
        if (memcmp(&shapes->seen[i], &shape, sizeof shape) == 0)
            return false;
    shapes->seen[shapes->count++ % COUNT_OF(shapes->seen)] = shape;
    return true;
}

typedef struct FirstLaunch {
    OpenclDevice *device;
    const OpenclRange *range;
    cl_int result;
} FirstLaunch;

// An event's state counts down, to CL_COMPLETE and on to errors.
static bool await_state(const OpenclFunctions *cl, cl_event event, cl_int wanted, uint64_t limit) {
    for (uint64_t start = clock_nanoseconds(); clock_nanoseconds() - start < limit;) {
        cl_int state;
        if (cl->GetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state,
                             NULL) ||
            state <= wanted)
            return true;
        thread_sleep(MIN(NAP, (clock_nanoseconds() - start) / 8));
    }
    return false;
}

// A launch is running only once it is compiled. Behind a long kernel this does not wait for that,
// unless the linker depends on it.
static shoal_status launch_and_await_compile(void *state) {
    FirstLaunch *first = state;
    OpenclDevice *device = first->device;
    const OpenclFunctions *cl = &device->cl;
    cl_event earlier, launch = NULL;
    if ((first->result = cl->EnqueueMarkerWithWaitList(device->current, 0, NULL, &earlier)))
        return SHOAL_OK;
    bool must_wait = pocl_begin_compile(device);
    first->result = opencl_enqueue_kernel(device, first->range, &launch);
    if (!first->result && !cl->Flush(device->current) &&
        (must_wait || await_state(cl, earlier, CL_COMPLETE, PATIENCE)))
        await_state(cl, launch, CL_RUNNING, UINT64_MAX);
    pocl_end_compile(device);
    if (first->result)
        cl->ReleaseEvent(earlier);
    else
        opencl_exclude_compile(device, earlier, launch);
    return SHOAL_OK;
}

shoal_status pocl_enqueue_kernel(OpenclDevice *device, OpenclPipeline *pipeline,
                                 const OpenclRange *range, cl_int *result) {
    if (!is_new_shape(&pipeline->shapes, range)) {
        *result = opencl_enqueue_kernel(device, range, NULL);
        return SHOAL_OK;
    }
    FirstLaunch first = {device, range};
    shoal_status status =
        driver_call(SHOAL_BACKEND_OPENCL, DRIVER_LAUNCHES, launch_and_await_compile, &first);
    *result = first.result;
    if (status || first.result)
        pipeline->shapes.count = 0;
    return status;
}
