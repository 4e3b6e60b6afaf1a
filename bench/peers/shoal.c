// Shoal, through its public API. The variant names a back end; without one, Shoal chooses.
#include "peer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(call) ((call) ? fail("%s", shoal_error()) : (void)0)

typedef struct Launch {
    shoal_kernel *kernel;
    shoal_launch_options options;
    shoal_arg args[MAX_BINDINGS + 1];
    size_t arg_count;
} Launch;

static shoal_device *device; // NULL leaves the choice to Shoal
static const Task *task;
static shoal_buffer *buffers[MAX_ARRAYS];
static Launch launches[MAX_PASSES];
static shoal_sequence *sequence;

static const char *open_device(const char *backend, bool gpu) {
    static char name[600];
    if (!backend)
        return "the device that Shoal chooses";
    if (shoal_device_find(
            &(shoal_device_query){sizeof(shoal_device_query), .name = backend, .no_cpu = gpu},
            &device))
        return NULL;
    CHECK(shoal_device_use(device));
    const shoal_device_info *info = shoal_device_get_info(device);
    snprintf(name, sizeof name, "%s, %s", info->name, info->driver);
    return name;
}

// The variant is a tier of the built-in CPU device, or "" to leave that to Shoal.
static const char *open_host(const char *tier, bool gpu) {
    (void)gpu;
    setenv("SHOAL_HOST_TIER", tier, true);
    return open_device("host", false);
}

static const char *open_pocl(const char *variant, bool gpu) {
    (void)variant, (void)gpu;
    shoal_device *devices[32];
    size_t count = 0;
    CHECK(shoal_devices(NULL, devices, COUNT_OF(devices), &count));
    for (size_t i = 0; i < count && i < COUNT_OF(devices); i++) {
        const shoal_device_info *info = shoal_device_get_info(devices[i]);
        if (info->backend == SHOAL_BACKEND_OPENCL && info->type == SHOAL_DEVICE_CPU)
            return open_device(info->name, false);
    }
    return NULL;
}

// In a round trip, an array that only one pass uses is given to it as a host array.
static bool needs_buffer(unsigned array) {
    unsigned uses = 0;
    for (unsigned p = 0; p < task->pass_count; p++)
        for (unsigned i = 0; i < task->passes[p].array_count; i++)
            uses += task->passes[p].arrays[i] == array;
    bool from_host = task->mode == ROUND_TRIP || task->mode == FIRST_RESULT;
    return !from_host || uses > 1 || task->arrays[array].role == SCRATCH;
}

static shoal_arg array_arg(unsigned index) {
    const Array *array = &task->arrays[index];
    if (buffers[index])
        return SHOAL_BUFFER(buffers[index]);
    return shoal_make_arg(array->role == INPUT ? SHOAL_ARG_IN : SHOAL_ARG_OUT, array->type,
                          array->data, array->size / array->element_size, array->element_size);
}

static void prepare(const Pass *pass, Launch *launch) {
    *launch = (Launch){.options = {sizeof launch->options,
                                   {pass->threads[0], pass->threads[1],
                                    pass->threads[2] > 1 ? pass->threads[2] : 0}}};
    char *source = task_source(task, pass, task->language);
    shoal_kernel_options options = {sizeof options, .entry = pass->entry, .name = pass->kernel,
                                    .fast = task->fast};
    CHECK(shoal_kernel_create(source, &options, &launch->kernel));
    free(source);
    for (unsigned i = 0; i < pass->array_count; i++)
        launch->args[launch->arg_count++] = array_arg(pass->arrays[i]);
    if (pass->value_size)
        launch->args[launch->arg_count++] =
            shoal_make_arg(SHOAL_ARG_VALUE, SHOAL_TYPE_ANY, &pass->values, pass->value_size, 1);
    if (launch->arg_count < shoal_kernel_get_info(launch->kernel)->param_count &&
        !strcmp(task->language, "cl"))
        launch->args[launch->arg_count++] = SHOAL_VALUE(pass->threads[0]);
}

static void record(void) {
    static const char *const names[MAX_PASSES] = {"0", "1", "2", "3", "4", "5", "6", "7"};
    CHECK(shoal_sequence_create(NULL, &sequence));
    for (unsigned p = 0; p < task->pass_count; p++)
        CHECK(shoal_sequence_add(sequence, names[p], launches[p].kernel, &launches[p].options,
                                 launches[p].args, launches[p].arg_count, sizeof(shoal_arg)));
    shoal_repeat_options repeat = {sizeof repeat, names[0], names[task->pass_count - 1],
                                   task->repeats};
    CHECK(shoal_sequence_repeat(sequence, &repeat));
}

static void load(const Task *new_task) {
    task = new_task;
    for (unsigned i = 0; i < task->array_count; i++)
        if (needs_buffer(i))
            CHECK(shoal_buffer_create(NULL, task->arrays[i].size, NULL, &buffers[i]));
    for (unsigned p = 0; p < task->pass_count; p++)
        prepare(&task->passes[p], &launches[p]);
    if (task->mode == REPLAY)
        record();
}

static void write_array(unsigned index) {
    const Array *array = &task->arrays[index];
    if (buffers[index])
        CHECK(shoal_buffer_write(buffers[index], 0, array->data, array->size, NULL));
}

static void launch(unsigned repeats) {
    if (sequence) {
        CHECK(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
        return;
    }
    while (repeats--)
        for (const Launch *next = launches; next < launches + task->pass_count; next++)
            CHECK(shoal_launch_with(next->kernel, &next->options, next->args, next->arg_count,
                                    sizeof(shoal_arg)));
}

static void wait_for_device(void) {
    CHECK(shoal_finish(device, SHOAL_FOREVER));
}

static void read_array(unsigned index) {
    const Array *array = &task->arrays[index];
    if (buffers[index])
        CHECK(shoal_buffer_read(buffers[index], 0, array->result, array->size, NULL));
}

static void unload(void) {
    shoal_sequence_destroy(sequence);
    sequence = NULL;
    for (unsigned p = 0; p < task->pass_count; p++)
        shoal_kernel_destroy(launches[p].kernel);
    for (unsigned i = 0; i < task->array_count; i++) {
        shoal_buffer_destroy(buffers[i]);
        buffers[i] = NULL;
    }
    // A cached kernel would bring this case's unfinished tuning into the next.
    CHECK(shoal_trim(NULL));
}

static void *host_alloc(size_t size) {
    void *memory;
    CHECK(shoal_host_alloc(device, size, &memory));
    return memory;
}

static void host_free(void *memory) {
    shoal_host_free(device, memory);
}

static uint64_t pinned(void) {
    shoal_device *used;
    shoal_memory_use use = {sizeof use};
    CHECK(shoal_prepare(launches->kernel, &launches->options, launches->args, launches->arg_count,
                        sizeof(shoal_arg), &used));
    CHECK(shoal_device_get_memory(used, &use));
    return use.pinned;
}

static bool is_tuning(void) {
    bool tuning = false;
    for (unsigned p = 0; p < task->pass_count; p++)
        tuning |= shoal_kernel_is_tuning(launches[p].kernel);
    return tuning;
}

#define SHOAL_API_WITH(open) \
    { \
        open, load, write_array, launch, wait_for_device, read_array, unload, NULL, host_alloc, \
            host_free, pinned, is_tuning \
    }

const Api shoal_api = SHOAL_API_WITH(open_device), host_api = SHOAL_API_WITH(open_host),
          pocl_api = SHOAL_API_WITH(open_pocl);
