// Adapters and devices, and their errors.
#include "backend/webgpu/native/native.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Gpu {
    WGPUInstance instance;
    size_t count;
    WGPUAdapter adapters[];
};

// The arguments of "%.*s".
#define VIEW(string) (int)(string).length, (string).data ? (string).data : ""

static _Thread_local Attempt *current_attempt;

void wgpu_attempt(Attempt *attempt) {
    current_attempt = attempt;
}

void wgpu_fail(GpuDevice *device, WGPUStringView message) {
    if (atomic_exchange(&device->failing, true))
        return;
    snprintf(device->failure, sizeof device->failure, "%.*s", VIEW(message));
    device->failed = true;
}

static void on_error(const WGPUDevice *source, WGPUErrorType type, WGPUStringView message,
                     void *device, void *unused) {
    (void)source, (void)unused;
    Attempt *attempt = current_attempt;
    if (!attempt) {
        wgpu_fail(device, message);
    } else if (!attempt->error) {
        attempt->error = type;
        snprintf(attempt->message, sizeof attempt->message, "%.*s", VIEW(message));
        // wgpu calls this an invalid use, and tells of the loss itself only later.
        if (strstr(attempt->message, "Parent device is lost"))
            wgpu_fail(device, message);
    }
}

static void on_loss(const WGPUDevice *source, WGPUDeviceLostReason reason, WGPUStringView message,
                    void *device, void *unused) {
    (void)source, (void)reason, (void)unused;
    wgpu_fail(device, message);
}

shoal_status gpu_poll(GpuDevice *device) {
    if (!device->failed)
        wgpu.DevicePoll(device->device, false, NULL);
    return device->failed ? FAIL(SHOAL_ERROR_DEVICE_LOST, "WebGPU failed: %s", device->failure)
                          : SHOAL_OK;
}

static bool has(WGPUAdapter adapter, uint32_t feature) {
    return wgpu.AdapterHasFeature(adapter, (WGPUFeatureName)feature);
}

static void read_limits(WGPUAdapter adapter, GpuFacts *facts) {
    WGPULimits limits = {0};
    wgpu.AdapterGetLimits(adapter, &limits);
    facts->max_buffer = limits.maxBufferSize;
    facts->max_storage_binding = limits.maxStorageBufferBindingSize;
    facts->max_uniform_binding = limits.maxUniformBufferBindingSize;
    facts->max_storage_buffers = limits.maxStorageBuffersPerShaderStage;
    facts->max_uniform_buffers = limits.maxUniformBuffersPerShaderStage;
    facts->binding_alignment =
        MAX(limits.minStorageBufferOffsetAlignment, limits.minUniformBufferOffsetAlignment);
    facts->max_immediate_size =
        has(adapter, WGPUNativeFeature_Immediates) ? limits.maxImmediateSize : 0;
    facts->max_workgroup_memory = limits.maxComputeWorkgroupStorageSize;
    facts->max_workgroup_threads = limits.maxComputeInvocationsPerWorkgroup;
    facts->max_workgroup_size[0] = limits.maxComputeWorkgroupSizeX;
    facts->max_workgroup_size[1] = limits.maxComputeWorkgroupSizeY;
    facts->max_workgroup_size[2] = limits.maxComputeWorkgroupSizeZ;
    facts->max_groups = limits.maxComputeWorkgroupsPerDimension;
}

static void describe(WGPUAdapter adapter, GpuFacts *facts) {
    WGPUAdapterInfo info = {0};
    wgpu.AdapterGetInfo(adapter, &info);
    snprintf(facts->name, sizeof facts->name, "%.*s", VIEW(info.device));
    snprintf(facts->driver, sizeof facts->driver, "wgpu-native on %.*s %.*s", VIEW(info.vendor),
             VIEW(info.description));
    facts->type = info.adapterType == WGPUAdapterType_DiscreteGPU     ? SHOAL_DEVICE_DISCRETE_GPU
                  : info.adapterType == WGPUAdapterType_IntegratedGPU ? SHOAL_DEVICE_INTEGRATED_GPU
                  : info.adapterType == WGPUAdapterType_CPU           ? SHOAL_DEVICE_CPU
                                                                      : SHOAL_DEVICE_OTHER;
    facts->vendor_id = info.vendorID;
    facts->device_id = info.deviceID;
    facts->has_subgroups = has(adapter, WGPUNativeFeature_Subgroup);
    if (info.subgroupMinSize == info.subgroupMaxSize)
        facts->subgroup_size = info.subgroupMinSize;
    facts->has_f16 = has(adapter, WGPUFeatureName_ShaderF16);
    // The writer reaches an f64's bits through a u64.
    facts->has_64_bits =
        has(adapter, WGPUNativeFeature_ShaderF64) && has(adapter, WGPUNativeFeature_ShaderInt64);
    facts->has_timestamps = has(adapter, WGPUFeatureName_TimestampQuery);
    facts->is_wgpu = true;
    facts->on_vulkan = info.backendType == WGPUBackendType_Vulkan;
    wgpu.AdapterInfoFreeMembers(info);
    read_limits(adapter, facts);
}

shoal_status gpu_open(Gpu **opened, GpuFacts *facts, uint32_t *count) {
    WGPUInstance instance;
    TRY(wgpu_load(&instance));
    size_t found = wgpu.InstanceEnumerateAdapters(instance, NULL, NULL);
    if (!found)
        return FAIL(SHOAL_ERROR_NO_DEVICE,
                    "wgpu-native found no GPU; install a driver for Vulkan, Direct3D 12 or Metal");
    // It takes no limit, and lists the adapters afresh, so there is room for more.
    Gpu *gpu = calloc(1, sizeof *gpu + (found + MAX_ADAPTERS) * sizeof(WGPUAdapter));
    if (!gpu)
        return FAIL_NO_MEMORY();
    gpu->instance = instance;
    gpu->count = wgpu.InstanceEnumerateAdapters(instance, NULL, gpu->adapters);
    *count = (uint32_t)MIN(gpu->count, MAX_ADAPTERS);
    for (uint32_t i = 0; i < *count; i++)
        describe(gpu->adapters[i], &facts[i]);
    *opened = gpu;
    return SHOAL_OK;
}

void gpu_close(Gpu *gpu) {
    for (size_t i = 0; i < gpu->count; i++)
        wgpu.AdapterRelease(gpu->adapters[i]);
    free(gpu);
}

static void on_device(WGPURequestDeviceStatus status, WGPUDevice result, WGPUStringView message,
                      void *state, void *unused) {
    (void)unused;
    GpuDevice *device = state;
    if (status == WGPURequestDeviceStatus_Success)
        device->device = result;
    else
        wgpu_fail(device, message);
}

static void request_device(GpuDevice *device) {
    static const uint32_t wanted[] = {
        WGPUFeatureName_ShaderF16,        WGPUFeatureName_TimestampQuery,
        WGPUNativeFeature_Immediates,     WGPUNativeFeature_ShaderF64,
        WGPUNativeFeature_ShaderInt64,    WGPUNativeFeature_Subgroup,
        WGPUNativeFeature_SubgroupBarrier};
    WGPUFeatureName features[COUNT_OF(wanted)];
    WGPULimits limits = {0};
    wgpu.AdapterGetLimits(device->adapter, &limits);
    WGPUDeviceDescriptor descriptor = {
        .requiredFeatures = features,
        .requiredLimits = &limits,
        .deviceLostCallbackInfo = {NULL, WGPUCallbackMode_AllowSpontaneous, on_loss, device},
        .uncapturedErrorCallbackInfo = {NULL, on_error, device}};
    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (has(device->adapter, wanted[i]))
            features[descriptor.requiredFeatureCount++] = (WGPUFeatureName)wanted[i];
    wgpu.AdapterRequestDevice(device->adapter, &descriptor,
                              (WGPURequestDeviceCallbackInfo){
                                  NULL, WGPUCallbackMode_AllowSpontaneous, on_device, device});
}

shoal_status gpu_device_open(Gpu *gpu, uint32_t index, GpuDevice **opened) {
    GpuDevice *device = calloc(1, sizeof *device);
    if (!device)
        return FAIL_NO_MEMORY();
    device->instance = gpu->instance;
    device->adapter = gpu->adapters[index];
    request_device(device);
    if (!device->device) {
        error_set("WebGPU could not open the device: %s", device->failure);
        free(device);
        return SHOAL_ERROR_DRIVER;
    }
    device->queue = wgpu.DeviceGetQueue(device->device);
    *opened = device;
    return SHOAL_OK;
}

void gpu_device_close(GpuDevice *device) {
    wgpu_release_encoder(device);
    if (device->timestamps)
        wgpu.QuerySetRelease(device->timestamps);
    wgpu.QueueRelease(device->queue);
    wgpu.DeviceRelease(device->device);
    // The buffers of a lost device's batches outlive it, and their release may call back. So it is
    // kept for as long as the process lasts.
    static _Atomic(GpuDevice *) lost;
    if (device->failed)
        device->next_lost = atomic_exchange(&lost, device);
    else
        free(device);
}

void gpu_native(GpuDevice *device, shoal_native_device *native) {
    native->instance = device->instance;
    native->physical = device->adapter;
    native->device = device->device;
    native->queue = device->queue;
}
