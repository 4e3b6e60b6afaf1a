// The stream is in order, so a command's `barrier` needs nothing.
#include "backend/backoff.h"
#include "backend/cuda/internal.h"

static shoal_status launch_kernel(const CudaDevice *device, const Command *command) {
    CudaLaunch launch;
    TRY(cuda_prepare_launch(device, command, &launch));
    const unsigned *grid = launch.node.grid, *block = launch.node.block;
    CudaResult result = device->cu.LaunchKernel(
        launch.node.function, grid[0], grid[1], grid[2], block[0], block[1], block[2],
        launch.node.shared_memory, device->stream, launch.parameters, NULL);
    return cuda_check(&device->cu, result, "launch the kernel");
}

static CudaResult add_timestamp(const CudaDevice *device, CudaEvent *event) {
    CudaResult result = *event ? 0 : device->cu.EventCreate(event, 0);
    return result ? result : device->cu.EventRecord(*event, device->stream);
}

static shoal_status execute(CudaDevice *device, const Command *command) {
    const CudaFunctions *cu = &device->cu;
    switch (command->kind) {
    case COMMAND_DISPATCH:
        return launch_kernel(device, command);
    case COMMAND_COPY:
        return cuda_check(cu,
                          cu->MemcpyAsync(command->copy.to->handle + command->copy.to_offset,
                                          command->copy.from->handle + command->copy.from_offset,
                                          command->copy.size, device->stream),
                          "copy data");
    case COMMAND_FILL:
        return cuda_check(cu,
                          cu->MemsetD32Async(command->fill.memory->handle + command->fill.offset,
                                             command->fill.pattern, command->fill.size / 4,
                                             device->stream),
                          "fill a buffer");
    case COMMAND_TIMESTAMP:
        return cuda_check(cu, add_timestamp(device, &device->timestamps[command->timestamp]),
                          "start a timer");
    default:
        return cuda_check(
            cu, cu->GraphLaunch(((const CudaRecording *)command->recording)->ready, device->stream),
            "replay a sequence");
    }
}

shoal_status cuda_execute(void *state, const Command *command) {
    bool entered = cuda_enter(state);
    shoal_status status = execute(state, command);
    cuda_leave(state, entered);
    return status;
}

shoal_status cuda_submit(void *state, uint64_t tick) {
    CudaDevice *device = state;
    device->submitted = tick; // first, so that the flag is never ahead of it
    bool entered = cuda_enter(device);
    CudaResult result =
        device->cu.StreamWriteValue32(device->stream, device->flag.handle, (uint32_t)tick, 0);
    if (result) // the core now gives the device up, and frees what is in flight
        device->cu.StreamSynchronize(device->stream);
    else if (device->holds_commands) // a fault that this finds comes up again at the next poll
        device->cu.StreamQuery(device->stream);
    cuda_leave(device, entered);
    return cuda_check(&device->cu, result, "mark the end of its work");
}

// After a fault the flag never comes. Asking costs a microsecond, so it is done seldom.
static shoal_status look_for_fault(CudaDevice *device) {
    enum { INTERVAL = 1000000 };
    uint64_t now = clock_nanoseconds();
    if (now < device->next_query)
        return SHOAL_OK;
    device->next_query = now + INTERVAL;
    bool entered = cuda_enter(device);
    CudaResult result = device->cu.StreamQuery(device->stream);
    cuda_leave(device, entered);
    return result && result != CUDA_RESULT_NOT_READY ? cuda_lost(&device->cu, result) : SHOAL_OK;
}

shoal_status cuda_completed(void *state, uint64_t *tick) {
    CudaDevice *device = state;
    uint32_t low = *(_Atomic uint32_t *)device->flag.mapped;
    uint64_t submitted = device->submitted;
    *tick = submitted - (uint32_t)(submitted - low);
    return *tick == submitted ? SHOAL_OK : look_for_fault(device);
}

shoal_status cuda_wait(void *state, uint64_t tick, uint64_t nanoseconds) {
    return poll_with_backoff(cuda_completed, state, tick, nanoseconds);
}

shoal_status cuda_elapsed(void *state, uint32_t from, uint32_t to, double *seconds) {
    const CudaDevice *device = state;
    float milliseconds = 0;
    bool entered = cuda_enter(device);
    // The driver may learn of an event a moment after the flag that follows it.
    CudaResult result = device->cu.EventSynchronize(device->timestamps[to]);
    if (!result)
        result = device->cu.EventElapsedTime(&milliseconds, device->timestamps[from],
                                             device->timestamps[to]);
    cuda_leave(device, entered);
    *seconds = milliseconds * 1e-3;
    return cuda_check(&device->cu, result, "read a timer");
}

shoal_status cuda_order_stream(void *state, void *stream, bool stream_first) {
    const CudaDevice *device = state;
    bool entered = cuda_enter(device);
    CudaResult result =
        device->cu.EventRecord(device->handover, stream_first ? stream : device->stream);
    if (!result)
        result =
            device->cu.StreamWaitEvent(stream_first ? device->stream : stream, device->handover, 0);
    cuda_leave(device, entered);
    return cuda_check(&device->cu, result, "order its work against the stream");
}
