#include "backend/opencl/internal.h"

#include <stdlib.h>

static shoal_status create_queues(OpenclDevice *device) {
    const OpenclAdapter *adapter = device->adapter;
    const cl_context_properties properties[] = {CL_CONTEXT_PLATFORM,
                                                (cl_context_properties)adapter->platform, 0};
    cl_int result;
    device->context = device->cl.CreateContext(properties, 1, &adapter->id, NULL, NULL, &result);
    cl_command_queue *queues[] = {&device->queue, &device->timed_queue, &device->side_queue};
    for (size_t i = 0; i < COUNT_OF(queues) && !result; i++)
        *queues[i] = device->cl.CreateCommandQueue(
            device->context, adapter->id,
            queues[i] == &device->timed_queue ? CL_QUEUE_PROFILING_ENABLE : 0, &result);
    device->current = device->queue;
    return opencl_check(result, "open the device");
}

shoal_status opencl_device_open(void *driver, uint32_t index, void **opened) {
    const OpenclDriver *opencl = driver;
    OpenclDevice *device = calloc(1, sizeof *device);
    if (!device)
        return FAIL_NO_MEMORY();
    device->cl = opencl->cl;
    device->adapter = &opencl->adapters[index];
    mutex_init(&device->timeline.lock);
    mutex_init(&device->timeline.wake_lock);
    condition_init(&device->timeline.wake);
    shoal_status status = create_queues(device);
    if (status)
        opencl_device_close(device);
    else
        *opened = device;
    return status;
}

static void release_events(const OpenclDevice *device, const cl_event *events, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (events[i])
            device->cl.ReleaseEvent(events[i]);
}

void opencl_device_close(void *state) {
    OpenclDevice *device = state;
    const cl_command_queue queues[] = {device->side_queue, device->timed_queue, device->queue};
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        if (queues[i]) {
            device->cl.Finish(queues[i]);
            device->cl.ReleaseCommandQueue(queues[i]);
        }
    }
    release_events(device, device->timeline.events, MAX_IN_FLIGHT);
    release_events(device, device->timestamps, TIMESTAMP_SLOTS);
    for (uint32_t i = 0; i < TIMESTAMP_SLOTS; i++)
        opencl_forget_compiles(device, i);
    for (size_t i = 0; i < SAMPLER_KINDS; i++)
        if (device->samplers[i])
            device->cl.ReleaseSampler(device->samplers[i]);
    if (device->context)
        device->cl.ReleaseContext(device->context);
    if (!opencl_await_callbacks(&device->timeline))
        return;
    condition_destroy(&device->timeline.wake);
    mutex_destroy(&device->timeline.wake_lock);
    mutex_destroy(&device->timeline.lock);
    free(device);
}

void opencl_native(void *state, shoal_native_device *native) {
    const OpenclDevice *device = state;
    native->instance = device->adapter->platform;
    native->physical = device->adapter->id;
    native->device = device->context;
    native->queue = device->queue;
}
