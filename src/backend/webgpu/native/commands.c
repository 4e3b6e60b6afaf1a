// Commands, in one encoder for each submit.
#include "backend/webgpu/native/native.h"

static void end_pass(GpuDevice *device) {
    if (!device->pass)
        return;
    wgpu.ComputePassEncoderEnd(device->pass);
    wgpu.ComputePassEncoderRelease(device->pass);
    device->pass = NULL;
    device->bound_pipeline = NULL;
}

// The encoder, outside any pass.
static WGPUCommandEncoder encoder(GpuDevice *device) {
    end_pass(device);
    if (!device->encoder)
        device->encoder = wgpu.DeviceCreateCommandEncoder(device->device, NULL);
    return device->encoder;
}

void wgpu_release_encoder(GpuDevice *device) {
    end_pass(device);
    if (device->encoder)
        wgpu.CommandEncoderRelease(device->encoder);
    device->encoder = NULL;
}

void gpu_bind(GpuDevice *device, GpuPipeline *pipeline, GpuBindGroup *group, Bytes immediates) {
    if (!device->pass)
        device->pass = wgpu.CommandEncoderBeginComputePass(encoder(device), NULL);
    if (device->bound_pipeline != pipeline)
        wgpu.ComputePassEncoderSetPipeline(device->pass, pipeline->pipeline);
    device->bound_pipeline = pipeline;
    wgpu.ComputePassEncoderSetBindGroup(device->pass, 0, (WGPUBindGroup)group, 0, NULL);
    if (immediates.size)
        wgpu.ComputePassEncoderSetImmediates(device->pass, 0, immediates.data, immediates.size);
}

void gpu_dispatch(GpuDevice *device, const uint32_t groups[3]) {
    wgpu.ComputePassEncoderDispatchWorkgroups(device->pass, groups[0], groups[1], groups[2]);
}

void gpu_dispatch_indirect(GpuDevice *device, GpuBuffer *buffer, uint64_t offset) {
    wgpu.ComputePassEncoderDispatchWorkgroupsIndirect(device->pass, (WGPUBuffer)buffer, offset);
}

void gpu_copy(GpuDevice *device, GpuBuffer *to, uint64_t to_offset, GpuBuffer *from,
              uint64_t from_offset, uint64_t size) {
    wgpu.CommandEncoderCopyBufferToBuffer(encoder(device), (WGPUBuffer)from, from_offset,
                                          (WGPUBuffer)to, to_offset, size);
}

void gpu_clear(GpuDevice *device, GpuBuffer *buffer, uint64_t offset, uint64_t size) {
    wgpu.CommandEncoderClearBuffer(encoder(device), (WGPUBuffer)buffer, offset, size);
}

// Only a pass can write a timestamp, so it has an empty one.
void gpu_write_timestamp(GpuDevice *device, uint32_t slot) {
    if (!device->timestamps)
        device->timestamps = wgpu.DeviceCreateQuerySet(
            device->device,
            &(WGPUQuerySetDescriptor){.type = WGPUQueryType_Timestamp, .count = TIMESTAMP_SLOTS});
    WGPUPassTimestampWrites writes = {NULL, device->timestamps, WGPU_QUERY_SET_INDEX_UNDEFINED,
                                      slot};
    device->pass = wgpu.CommandEncoderBeginComputePass(
        encoder(device), &(WGPUComputePassDescriptor){.timestampWrites = &writes});
    end_pass(device);
}

void gpu_resolve_timestamp(GpuDevice *device, uint32_t slot, GpuBuffer *to) {
    wgpu.CommandEncoderResolveQuerySet(encoder(device), device->timestamps, slot, 1, (WGPUBuffer)to,
                                       0);
}

double gpu_timestamp_nanoseconds(GpuDevice *device) {
    return wgpu.QueueGetTimestampPeriod(device->queue);
}

static void on_done(WGPUQueueWorkDoneStatus status, WGPUStringView message, void *done,
                    void *unused) {
    (void)status, (void)message, (void)unused;
    *(GpuSignal *)done = 1;
}

static void submit(GpuDevice *device) {
    WGPUCommandBuffer commands = wgpu.CommandEncoderFinish(encoder(device), NULL);
    // wgpu-native ends the process if it is given commands that it has refused.
    if (!device->failed)
        wgpu.QueueSubmit(device->queue, 1, &commands);
    wgpu.CommandBufferRelease(commands);
    wgpu_release_encoder(device);
}

void gpu_submit(GpuDevice *device, GpuSignal *done) {
    submit(device);
    if (!device->failed)
        wgpu.QueueOnSubmittedWorkDone(
            device->queue, (WGPUQueueWorkDoneCallbackInfo){NULL, WGPUCallbackMode_AllowSpontaneous,
                                                           on_done, (void *)done});
}

void gpu_dispatch_nothing(GpuDevice *device, GpuPipeline *pipeline, GpuBindGroup *group,
                          Bytes immediates, bool wait) {
    end_pass(device);
    WGPUCommandEncoder held = device->encoder;
    device->encoder = NULL;
    gpu_bind(device, pipeline, group, immediates);
    gpu_dispatch(device, (uint32_t[]){0, 1, 1});
    submit(device);
    device->encoder = held;
    if (wait && !device->failed)
        wgpu.DevicePoll(device->device, true, NULL);
}
