#include "measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MIN_SAMPLES = 3, MAX_SAMPLES = 2001, MAX_RESIDENT_REPEATS = 200 };

// Enough to hide the cost of starting and waiting.
static const double RESIDENT_SECONDS = 0.025;
// Tuning takes a fraction of the first once its variants are in the cache. The second is for
// putting them there.
static const double LONGEST_TUNING = 3, LONGEST_WARMING = 15;

static void write_arrays(const Task *task, const Api *api, Role role) {
    for (unsigned i = 0; i < task->array_count; i++)
        if (task->arrays[i].role == role)
            api->write(i);
}

static void read_results(const Task *task, const Api *api) {
    for (unsigned i = 0; i < task->array_count; i++)
        if (task->arrays[i].result)
            api->read(i);
}

static void round_trip(const Task *task, const Api *api) {
    if (api->round_trip) {
        api->round_trip();
        return;
    }
    write_arrays(task, api, INPUT);
    api->launch(1);
    read_results(task, api);
}

static double sample(const Task *task, const Api *api, unsigned repeats) {
    double start = shoal_clock();
    if (task->mode == ROUND_TRIP) {
        round_trip(task, api);
    } else {
        api->launch(repeats);
        api->wait();
    }
    return (shoal_clock() - start) / repeats;
}

// Leaves nothing of earlier runs in the results, on the host or on the device.
static void reset(const Task *task, const Api *api) {
    task_poison(task);
    write_arrays(task, api, OUTPUT);
    write_arrays(task, api, STATE);
    api->wait();
}

// Gives the repeats that make one sample.
static unsigned warm_up(const Case *what, const Task *task, const Api *api, double budget) {
    double least = what->once ? 0 : budget / 4;
    double start = shoal_clock();
    write_arrays(task, api, STATE);
    if (task->mode != ROUND_TRIP)
        write_arrays(task, api, INPUT);
    api->wait();
    // wgpu's kernels run slower for a while after a large upload, so let that pass too.
    double length = task->mode == RESIDENT ? fmax(least, shoal_clock() - start) : least;
    double seconds = sample(task, api, task->repeats); // which compiles
    bool tunes = task->mode == RESIDENT && api->is_tuning && !what->hasty;
    for (double end = shoal_clock() + (what->once ? LONGEST_WARMING : LONGEST_TUNING);
         tunes && api->is_tuning() && shoal_clock() < end;) {
        seconds = sample(task, api, task->repeats);
        if (what->once) // other processes are filling the cache too, and need the device and cores
            usleep(2000);
    }
    for (double end = shoal_clock() + length; shoal_clock() < end;)
        seconds = sample(task, api, task->repeats);
    if (task->mode != RESIDENT)
        return task->repeats;
    return (unsigned)fmin(ceil(RESIDENT_SECONDS / seconds), MAX_RESIDENT_REPEATS);
}

// Moves the host arrays into memory from `alloc`.
static void relocate(Task *task, void *(*alloc)(size_t), void (*release)(void *)) {
    for (Array *array = task->arrays; array < task->arrays + task->array_count; array++) {
        void *moved = memcpy(alloc(array->size), array->data, array->size);
        release(array->data);
        array->data = moved;
        array->result = array->result ? moved : NULL;
    }
}

static int by_time(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

void summarize(double *times, unsigned count, Result *result) {
    qsort(times, count, sizeof *times, by_time);
    result->seconds = (times[(count - 1) / 2] + times[count / 2]) / 2;
    result->spread = (times[count * 3 / 4] - times[count / 4]) / result->seconds;
    result->samples = count;
}

Result measure(const Case *what, const Api *api, double budget) {
    Task task = what->task;
    what->make(&task);
    if (task.pinned)
        relocate(&task, api->host_alloc, free);
    api->load(&task);
    unsigned repeats = warm_up(what, &task, api, budget), count = 0;

    static double times[MAX_SAMPLES];
    double end = shoal_clock() + budget;
    while (!what->once && count < MAX_SAMPLES && (count < MIN_SAMPLES || shoal_clock() < end))
        times[count++] = sample(&task, api, repeats);
    reset(&task, api);
    double checked = sample(&task, api, task.repeats);
    if (what->once)
        times[count++] = checked;
    if (task.mode != ROUND_TRIP)
        read_results(&task, api);
    task_check(&task);

    Result result = {.pinned = api->pinned ? api->pinned() : 0};
    summarize(times, count, &result);
    for (unsigned i = 0; i < task.array_count; i++)
        result.bytes += task.arrays[i].size;
    api->unload();
    if (task.pinned)
        relocate(&task, allocate, api->host_free);
    task_free(&task);
    return result;
}

Result measure_first_result(const Case *what, const Peer *peer, bool gpu) {
    Task task = what->task;
    what->make(&task);
    task_poison(&task);
    Result result = {0};
    if (task.cold) {
        setenv("SHOAL_CACHE", "", true);
        setenv("POCL_KERNEL_CACHE", "0", true);
    }
    double start = shoal_clock();
    if (peer->api->open(peer->variant, gpu)) {
        peer->api->load(&task);
        round_trip(&task, peer->api);
        result.seconds = shoal_clock() - start;
        task_check(&task);
        peer->api->unload();
    }
    task_free(&task);
    return result;
}
