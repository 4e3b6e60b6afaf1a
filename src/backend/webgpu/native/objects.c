// Buffers, pipelines and bind groups.
#include "backend/webgpu/native/native.h"

#include "emit/wgsl/write.h"

#include <stdlib.h>
#include <string.h>

GpuBuffer *gpu_buffer_create(GpuDevice *device, uint64_t size, GpuUsage usage) {
    WGPUBufferDescriptor descriptor = {.size = size, .mappedAtCreation = usage == GPU_FOR_UPLOADS};
    if (usage == GPU_FOR_KERNELS)
        descriptor.usage = WGPUBufferUsage_Storage | WGPUBufferUsage_Uniform |
                           WGPUBufferUsage_Indirect | WGPUBufferUsage_QueryResolve |
                           WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
    else if (usage == GPU_FOR_UPLOADS)
        descriptor.usage = WGPUBufferUsage_MapWrite | WGPUBufferUsage_CopySrc;
    else
        descriptor.usage = WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst;
    Attempt attempt = {0};
    wgpu_attempt(&attempt);
    WGPUBuffer buffer = wgpu.DeviceCreateBuffer(device->device, &descriptor);
    wgpu_attempt(NULL);
    if (!attempt.error && !device->failed)
        return (GpuBuffer *)buffer;
    if (buffer)
        wgpu.BufferRelease(buffer);
    return NULL;
}

void gpu_buffer_release(GpuBuffer *buffer, bool idle) {
    if (idle)
        wgpu.BufferDestroy((WGPUBuffer)buffer);
    wgpu.BufferRelease((WGPUBuffer)buffer);
}

static void on_map(WGPUMapAsyncStatus status, WGPUStringView message, void *device, void *mapped) {
    if (status == WGPUMapAsyncStatus_Success)
        *(GpuSignal *)mapped = 1;
    else
        wgpu_fail(device, message);
}

void gpu_buffer_map(GpuDevice *device, GpuBuffer *buffer, GpuUsage usage, size_t size,
                    GpuSignal *mapped) {
    wgpu.BufferMapAsync((WGPUBuffer)buffer,
                        usage == GPU_FOR_UPLOADS ? WGPUMapMode_Write : WGPUMapMode_Read, 0, size,
                        (WGPUBufferMapCallbackInfo){NULL, WGPUCallbackMode_AllowSpontaneous, on_map,
                                                    device, (void *)mapped});
}

void gpu_buffer_unmap(GpuBuffer *buffer) {
    wgpu.BufferUnmap((WGPUBuffer)buffer);
}

void gpu_buffer_write(GpuBuffer *buffer, size_t offset, const void *data, size_t size,
                      const Copier *copier) {
    size_t skew = offset % 8;
    uint8_t *range =
        wgpu.BufferGetMappedRange((WGPUBuffer)buffer, offset - skew, round_up(skew + size, 4));
    copier->copy(copier->state, range + skew, data, size);
}

void gpu_buffer_read(GpuBuffer *buffer, size_t offset, void *data, size_t size,
                     const Copier *copier) {
    size_t skew = offset % 8;
    const uint8_t *range =
        wgpu.BufferGetConstMappedRange((WGPUBuffer)buffer, offset - skew, round_up(skew + size, 4));
    copier->copy(copier->state, data, range + skew, size);
}

static WGPUBindGroupLayout create_bindings(const GpuDevice *device, const GpuLayout *layout) {
    static const uint32_t types[] = {[SLOT_READ_ONLY] = WGPUBufferBindingType_ReadOnlyStorage,
                                     [SLOT_WRITABLE] = WGPUBufferBindingType_Storage,
                                     [SLOT_UNIFORM] = WGPUBufferBindingType_Uniform};
    WGPUBindGroupLayoutEntry entries[MAX_SLOTS] = {0};
    for (uint32_t i = 0; i < layout->slot_count; i++) {
        entries[i].binding = i;
        entries[i].visibility = WGPUShaderStage_Compute;
        entries[i].buffer.type = types[layout->slots[i]];
    }
    return wgpu.DeviceCreateBindGroupLayout(
        device->device,
        &(WGPUBindGroupLayoutDescriptor){.entryCount = layout->slot_count, .entries = entries});
}

// Lowering has checked every index, so wgpu need not. It would also count the rounds of each loop.
static void compile(const GpuDevice *device, const char *code, const GpuLayout *layout,
                    const Attempt *attempt, GpuPipeline *pipeline) {
    WGPUShaderSourceWGSL source = {{.sType = WGPUSType_ShaderSourceWGSL}, {code, WGPU_STRLEN}};
    WGPUShaderModule module = wgpu.DeviceCreateShaderModuleTrusted(
        device->device, &(WGPUShaderModuleDescriptor){.nextInChain = &source.chain},
        WGPUShaderRuntimeChecks_None);
    pipeline->bindings = create_bindings(device, layout);
    WGPUPipelineLayout arguments = wgpu.DeviceCreatePipelineLayout(
        device->device, &(WGPUPipelineLayoutDescriptor){.bindGroupLayoutCount = 1,
                                                        .bindGroupLayouts = &pipeline->bindings,
                                                        .immediateSize = layout->immediate_size});
    if (!attempt->error)
        pipeline->pipeline = wgpu.DeviceCreateComputePipeline(
            device->device,
            &(WGPUComputePipelineDescriptor){
                .layout = arguments,
                .compute = {.module = module, .entryPoint = {WRITTEN_KERNEL, WGPU_STRLEN}}});
    wgpu.PipelineLayoutRelease(arguments);
    wgpu.ShaderModuleRelease(module);
}

shoal_status gpu_pipeline_create(GpuDevice *device, const char *code, const GpuLayout *layout,
                                 GpuPipeline **created) {
    GpuPipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline)
        return FAIL_NO_MEMORY();
    Attempt attempt = {0};
    wgpu_attempt(&attempt);
    compile(device, code, layout, &attempt, pipeline);
    wgpu_attempt(NULL);
    if (!attempt.error && !device->failed) {
        *created = pipeline;
        return SHOAL_OK;
    }
    gpu_pipeline_release(pipeline);
    if (device->failed)
        return gpu_poll(device);
    return FAIL(attempt.error == WGPUErrorType_OutOfMemory ? SHOAL_ERROR_OUT_OF_MEMORY
                                                           : SHOAL_ERROR_COMPILE,
                "%s", attempt.message);
}

void gpu_pipeline_release(GpuPipeline *pipeline) {
    if (pipeline->pipeline)
        wgpu.ComputePipelineRelease(pipeline->pipeline);
    wgpu.BindGroupLayoutRelease(pipeline->bindings);
    free(pipeline);
}

GpuBindGroup *gpu_bind_group_create(GpuDevice *device, GpuPipeline *pipeline,
                                    const GpuRange *ranges, uint32_t count) {
    WGPUBindGroupEntry entries[MAX_SLOTS];
    for (uint32_t i = 0; i < count; i++)
        entries[i] = (WGPUBindGroupEntry){.binding = i,
                                          .buffer = (WGPUBuffer)ranges[i].buffer,
                                          .offset = ranges[i].offset,
                                          .size = ranges[i].size};
    return (GpuBindGroup *)wgpu.DeviceCreateBindGroup(
        device->device, &(WGPUBindGroupDescriptor){
                            .layout = pipeline->bindings, .entryCount = count, .entries = entries});
}

void gpu_bind_group_release(GpuBindGroup *group) {
    wgpu.BindGroupRelease((WGPUBindGroup)group);
}
