// wgpu-native. A batch is one compute pass; the variant "split" submits it in parts, so that the
// device runs one while the host encodes the next.
#include "peer.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wgpu.h>

enum { SPLIT_REPEATS = 50 };

typedef struct Dispatch {
    WGPUComputePipeline pipeline;
    WGPUBindGroup bindings;
    WGPUBuffer values;
    uint32_t groups[3];
} Dispatch;

static WGPUDevice device;
static WGPUQueue queue;
static WGPULimits limits;
static bool split, writes_pending;
static const Task *task;
static WGPUBuffer buffers[MAX_ARRAYS], readbacks[MAX_ARRAYS];
static Dispatch dispatches[MAX_PASSES];

static void on_adapter(WGPURequestAdapterStatus status, WGPUAdapter adapter, WGPUStringView message,
                       void *result, void *unused) {
    (void)message, (void)unused;
    *(WGPUAdapter *)result = status == WGPURequestAdapterStatus_Success ? adapter : NULL;
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice result, WGPUStringView message,
                      void *first, void *second) {
    (void)first, (void)second;
    if (status != WGPURequestDeviceStatus_Success)
        fail("%.*s", (int)message.length, message.data);
    device = result;
}

static void on_error(const WGPUDevice *source, WGPUErrorType type, WGPUStringView message,
                     void *first, void *second) {
    (void)source, (void)type, (void)first, (void)second;
    fail("%.*s", (int)message.length, message.data);
}

static void on_map(WGPUMapAsyncStatus status, WGPUStringView message, void *first, void *second) {
    (void)first, (void)second;
    if (status != WGPUMapAsyncStatus_Success)
        fail("%.*s", (int)message.length, message.data);
}

// wgpu-native calls back before its requests return.
static const char *open_device(const char *variant, bool gpu) {
    static char name[512];
    split = variant != NULL;
    WGPUInstanceExtras extras = {{.sType = (WGPUSType)WGPUSType_InstanceExtras},
                                 .backends = WGPUInstanceBackend_Primary};
    WGPUInstance instance = wgpuCreateInstance(&(WGPUInstanceDescriptor){&extras.chain});
    WGPUAdapter adapter = NULL;
    WGPURequestAdapterOptions options = {.powerPreference = WGPUPowerPreference_HighPerformance};
    wgpuInstanceRequestAdapter(
        instance, &options,
        (WGPURequestAdapterCallbackInfo){.callback = on_adapter, .userdata1 = &adapter});
    if (!adapter)
        return NULL;
    WGPUAdapterInfo info = {0};
    wgpuAdapterGetInfo(adapter, &info);
    if (gpu && info.adapterType == WGPUAdapterType_CPU)
        return NULL;
    snprintf(name, sizeof name, "%.*s, %.*s", (int)info.device.length, info.device.data,
             (int)info.description.length, info.description.data);
    wgpuAdapterInfoFreeMembers(info);
    wgpuAdapterGetLimits(adapter, &limits);
    WGPUDeviceDescriptor descriptor = {.requiredLimits = &limits,
                                       .uncapturedErrorCallbackInfo.callback = on_error};
    wgpuAdapterRequestDevice(adapter, &descriptor,
                             (WGPURequestDeviceCallbackInfo){.callback = on_device});
    queue = wgpuDeviceGetQueue(device);
    return name;
}

static WGPUBuffer make_buffer(WGPUBufferUsage usage, uint64_t size) {
    return wgpuDeviceCreateBuffer(
        device, &(WGPUBufferDescriptor){.usage = usage | WGPUBufferUsage_CopyDst, .size = size});
}

static void prepare(const Pass *pass, Dispatch *dispatch) {
    *dispatch = (Dispatch){0};
    dispatch->groups[2] = pass->local[2] ? groups_of(pass->threads[2], pass->local[2]) : 1;
    char *source = pass_fold(pass, task_source(task, pass, "wgsl"), "id", "group",
                             limits.maxComputeWorkgroupsPerDimension, dispatch->groups);
    WGPUShaderSourceWGSL wgsl = {{.sType = WGPUSType_ShaderSourceWGSL}, {source, WGPU_STRLEN}};
    WGPUShaderModule module =
        wgpuDeviceCreateShaderModule(device, &(WGPUShaderModuleDescriptor){&wgsl.chain});
    WGPUComputePipelineDescriptor pipeline = {
        .compute = {.module = module, .entryPoint = {pass->entry, WGPU_STRLEN}}};
    dispatch->pipeline = wgpuDeviceCreateComputePipeline(device, &pipeline);
    wgpuShaderModuleRelease(module);
    free(source);

    if (pass->value_size) {
        dispatch->values = make_buffer(WGPUBufferUsage_Uniform, sizeof pass->values);
        wgpuQueueWriteBuffer(queue, dispatch->values, 0, &pass->values, sizeof pass->values);
    }
    WGPUBindGroupEntry entries[MAX_BINDINGS + 1];
    WGPUBindGroupDescriptor group = {
        .layout = wgpuComputePipelineGetBindGroupLayout(dispatch->pipeline, 0),
        .entryCount = pass->array_count + (pass->value_size > 0),
        .entries = entries};
    for (unsigned i = 0; i < group.entryCount; i++) {
        WGPUBuffer buffer = i < pass->array_count ? buffers[pass->arrays[i]] : dispatch->values;
        entries[i] = (WGPUBindGroupEntry){.binding = i, .buffer = buffer, .size = WGPU_WHOLE_SIZE};
    }
    dispatch->bindings = wgpuDeviceCreateBindGroup(device, &group);
    wgpuBindGroupLayoutRelease(group.layout);
}

static void load(const Task *new_task) {
    task = new_task;
    for (unsigned i = 0; i < task->array_count; i++) {
        const Array *array = &task->arrays[i];
        buffers[i] = make_buffer(WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc, array->size);
        readbacks[i] = array->result ? make_buffer(WGPUBufferUsage_MapRead, array->size) : NULL;
    }
    for (unsigned p = 0; p < task->pass_count; p++)
        prepare(&task->passes[p], &dispatches[p]);
}

static void write_array(unsigned index) {
    wgpuQueueWriteBuffer(queue, buffers[index], 0, task->arrays[index].data,
                         task->arrays[index].size);
    writes_pending = true;
}

static WGPUCommandEncoder encode(unsigned repeats) {
    WGPUCommandEncoder encoder = wgpuDeviceCreateCommandEncoder(device, NULL);
    WGPUComputePassEncoder pass = wgpuCommandEncoderBeginComputePass(encoder, NULL);
    for (unsigned i = 0; i < repeats * task->pass_count; i++) {
        const Dispatch *dispatch = &dispatches[i % task->pass_count];
        if (i == 0 || task->pass_count > 1) {
            wgpuComputePassEncoderSetPipeline(pass, dispatch->pipeline);
            wgpuComputePassEncoderSetBindGroup(pass, 0, dispatch->bindings, 0, NULL);
        }
        wgpuComputePassEncoderDispatchWorkgroups(pass, dispatch->groups[0], dispatch->groups[1],
                                                 dispatch->groups[2]);
    }
    wgpuComputePassEncoderEnd(pass);
    wgpuComputePassEncoderRelease(pass);
    return encoder;
}

static void submit(WGPUCommandEncoder encoder) {
    WGPUCommandBuffer commands = wgpuCommandEncoderFinish(encoder, NULL);
    wgpuQueueSubmit(queue, 1, &commands);
    writes_pending = false;
    wgpuCommandBufferRelease(commands);
    wgpuCommandEncoderRelease(encoder);
}

static void launch(unsigned repeats) {
    unsigned batch = task->mode == EACH ? 1 : split ? SPLIT_REPEATS : repeats;
    for (; repeats > batch; repeats -= batch)
        submit(encode(batch));
    submit(encode(repeats));
}

static void wait_for_device(void) {
    // Writes reach the device only with a submit.
    if (writes_pending)
        wgpuQueueSubmit(queue, 0, NULL);
    writes_pending = false;
    wgpuDevicePoll(device, true, NULL);
}

// Ends `encoder` with the copy, so that a round trip is one submit.
static void read_after(WGPUCommandEncoder encoder, unsigned index) {
    const Array *array = &task->arrays[index];
    WGPUBuffer readback = readbacks[index];
    wgpuCommandEncoderCopyBufferToBuffer(encoder, buffers[index], 0, readback, 0, array->size);
    submit(encoder);
    wgpuBufferMapAsync(readback, WGPUMapMode_Read, 0, array->size,
                       (WGPUBufferMapCallbackInfo){.callback = on_map});
    wait_for_device();
    memcpy(array->result, wgpuBufferGetConstMappedRange(readback, 0, array->size), array->size);
    wgpuBufferUnmap(readback);
}

static void read_array(unsigned index) {
    read_after(wgpuDeviceCreateCommandEncoder(device, NULL), index);
}

static void round_trip(void) {
    for (unsigned i = 0; i < task->array_count; i++)
        if (task->arrays[i].role == INPUT)
            write_array(i);
    unsigned output = 0;
    while (!task->arrays[output].result)
        output++;
    read_after(encode(1), output);
}

static void release(WGPUBuffer buffer) {
    if (buffer)
        wgpuBufferRelease(buffer);
}

static void unload(void) {
    for (unsigned p = 0; p < task->pass_count; p++) {
        wgpuBindGroupRelease(dispatches[p].bindings);
        wgpuComputePipelineRelease(dispatches[p].pipeline);
        release(dispatches[p].values);
    }
    for (unsigned i = 0; i < task->array_count; i++) {
        release(buffers[i]);
        release(readbacks[i]);
    }
    wait_for_device();
}

const Api wgpu_api = {open_device,     load,       write_array, launch,
                      wait_for_device, read_array, unload,      round_trip};
