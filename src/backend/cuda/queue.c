// A stream is in order, so a command's `barrier` needs nothing. Commands run in Shoal's own stream
// or in one of the user's, and each change of stream is ordered by an event.
#include "backend/backoff.h"
#include "backend/cuda/internal.h"

#define LEGACY_STREAM ((CudaStream)1)
#define ORDERING "order its work against the stream"

static CudaResult launch_node(const CudaFunctions *cu, const CudaKernelNode *node,
                              bool waits_itself, CudaStream stream) {
    const unsigned *grid = node->grid, *block = node->block;
    if (!waits_itself || !cu->LaunchKernelEx)
        return cu->LaunchKernel(node->function, grid[0], grid[1], grid[2], block[0], block[1],
                                block[2], node->shared_memory, stream, node->parameters, NULL);
    CudaLaunchAttribute overlap = {CUDA_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION, {true}};
    CudaLaunchConfig config = {{grid[0], grid[1], grid[2]},
                               {block[0], block[1], block[2]},
                               node->shared_memory,
                               stream,
                               &overlap,
                               1};
    return cu->LaunchKernelEx(&config, node->function, node->parameters, NULL);
}

static shoal_status launch_kernel(const CudaDevice *device, const Command *command,
                                  CudaStream stream) {
    CudaLaunch launch;
    TRY(cuda_prepare_launch(device, command, &launch));
    const CudaPipeline *pipeline = command->dispatch.pipeline;
    for (uint32_t i = 0; i < pipeline->constant_count; i++) {
        const CudaConstant *constant = &pipeline->constants[i];
        CudaAddress from = cuda_slot_address(command, constant->slot);
        TRY(cuda_check(&device->cu,
                       device->cu.MemcpyAsync(constant->address, from, constant->size, stream),
                       "set a __constant__ variable"));
    }
    return cuda_check(&device->cu,
                      launch_node(&device->cu, &launch.node, pipeline->waits_itself, stream),
                      "launch the kernel");
}

static CudaResult add_timestamp(const CudaDevice *device, CudaEvent *event, CudaStream stream) {
    CudaResult result = *event ? 0 : device->cu.EventCreate(event, 0);
    return result ? result : device->cu.EventRecord(*event, stream);
}

static shoal_status execute(CudaDevice *device, const Command *command, CudaStream stream) {
    const CudaFunctions *cu = &device->cu;
    switch (command->kind) {
    case COMMAND_DISPATCH:
        return launch_kernel(device, command, stream);
    case COMMAND_COPY:
        return cuda_check(cu,
                          cu->MemcpyAsync(command->copy.to->handle + command->copy.to_offset,
                                          command->copy.from->handle + command->copy.from_offset,
                                          command->copy.size, stream),
                          "copy data");
    case COMMAND_FILL:
        return cuda_check(cu,
                          cu->MemsetD32Async(command->fill.memory->handle + command->fill.offset,
                                             command->fill.pattern, command->fill.size / 4, stream),
                          "fill a buffer");
    case COMMAND_TIMESTAMP:
        return cuda_check(cu,
                          add_timestamp(device, &device->timestamps[command->timestamp], stream),
                          "start a timer");
    default:
        return cuda_check(
            cu, cu->GraphLaunch(((const CudaRecording *)command->recording)->ready, stream),
            "replay a sequence");
    }
}

// Makes a stream follow the last command, which ran in one of the user's. The default stream is
// never destroyed, so its event can wait until it is needed, which saves a call for each launch.
static CudaResult follow_guest(const CudaDevice *device, CudaStream stream) {
    CudaResult result = device->guest == LEGACY_STREAM
                            ? device->cu.EventRecord(device->guest_done, LEGACY_STREAM)
                            : 0;
    return result ? result : device->cu.StreamWaitEvent(stream, device->guest_done, 0);
}

// Makes Shoal's own stream follow every command so far.
static CudaResult return_to_own_stream(CudaDevice *device) {
    CudaResult result = device->guest ? follow_guest(device, device->stream) : 0;
    if (!result)
        device->guest = NULL;
    return result;
}

static CudaResult hand_over(const CudaDevice *device, CudaStream from, CudaStream to) {
    CudaResult result = device->cu.EventRecord(device->handover, from);
    return result ? result : device->cu.StreamWaitEvent(to, device->handover, 0);
}

// Makes the user's stream follow every command so far. Any handle but the default stream's may
// name another stream than it did last time.
static CudaResult move_to_stream(const CudaDevice *device, CudaStream stream) {
    if (!device->guest)
        return hand_over(device, device->stream, stream);
    if (device->guest == stream && stream == LEGACY_STREAM)
        return 0;
    return follow_guest(device, stream);
}

static shoal_status execute_in_order(CudaDevice *device, const Command *command) {
    CudaStream stream = command->stream;
    if (!stream) {
        if (device->guest)
            TRY(cuda_check(&device->cu, return_to_own_stream(device), ORDERING));
        return execute(device, command, device->stream);
    }
    TRY(cuda_check(&device->cu, move_to_stream(device, stream), ORDERING));
    TRY(execute(device, command, stream));
    device->guest = stream;
    if (stream == LEGACY_STREAM)
        return SHOAL_OK;
    CudaResult result = device->cu.EventRecord(device->guest_done, stream);
    if (result) // nothing else would wait for the command
        device->cu.StreamSynchronize(stream);
    return cuda_check(&device->cu, result, ORDERING);
}

shoal_status cuda_execute(void *state, const Command *command) {
    bool entered = cuda_enter(state);
    shoal_status status = execute_in_order(state, command);
    cuda_leave(state, entered);
    return status;
}

shoal_status cuda_submit(void *state, uint64_t tick) {
    CudaDevice *device = state;
    device->submitted = tick; // first, so that the flag is never ahead of it
    bool entered = cuda_enter(device);
    CudaResult result = return_to_own_stream(device);
    if (!result)
        result =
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
    CudaDevice *device = state;
    bool entered = cuda_enter(device);
    CudaResult result = return_to_own_stream(device);
    if (!result)
        result = stream_first ? hand_over(device, stream, device->stream)
                              : hand_over(device, device->stream, stream);
    cuda_leave(device, entered);
    return cuda_check(&device->cu, result, ORDERING);
}
