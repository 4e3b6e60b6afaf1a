// One thread of C, for orbits alone.
#include "peer.h"
#include "workloads.h"

static const Task *task;

static const char *open_host(const char *variant, bool gpu) {
    (void)variant, (void)gpu;
    return "one host thread";
}

static void load(const Task *new_task) {
    task = new_task;
}

static void launch(unsigned repeats) {
    const float *velocities = task->arrays[0].data;
    float *positions = task->arrays[1].result;
    while (repeats--)
        for (size_t i = 0; i < task->size; i++)
            orbit(velocities + 4 * i, task->passes[0].values.f, positions + 4 * i);
}

static void in_place(unsigned array) {
    (void)array;
}

static void nothing(void) {
}

const Api serial_api = {open_host, load, in_place, launch, nothing, in_place, nothing};
