// The parts of webgpu.h and of wgpu-native's wgpu.h that Shoal uses, so that building it needs
// neither. A test compiles this folder against both these and the real ones, and compares the code.
#pragma once

#ifdef SHOAL_REAL_WGPU_HEADER
#include <wgpu.h>
#else

#include <stddef.h>
#include <stdint.h>

typedef struct WGPUAdapterImpl *WGPUAdapter;
typedef struct WGPUBindGroupImpl *WGPUBindGroup;
typedef struct WGPUBindGroupLayoutImpl *WGPUBindGroupLayout;
typedef struct WGPUBufferImpl *WGPUBuffer;
typedef struct WGPUCommandBufferImpl *WGPUCommandBuffer;
typedef struct WGPUCommandEncoderImpl *WGPUCommandEncoder;
typedef struct WGPUComputePassEncoderImpl *WGPUComputePassEncoder;
typedef struct WGPUComputePipelineImpl *WGPUComputePipeline;
typedef struct WGPUDeviceImpl *WGPUDevice;
typedef struct WGPUInstanceImpl *WGPUInstance;
typedef struct WGPUPipelineLayoutImpl *WGPUPipelineLayout;
typedef struct WGPUQuerySetImpl *WGPUQuerySet;
typedef struct WGPUQueueImpl *WGPUQueue;
typedef struct WGPUShaderModuleImpl *WGPUShaderModule;

typedef uint64_t WGPUFlags;
typedef uint32_t WGPUBool, WGPUDeviceLostReason, WGPUErrorType, WGPUFeatureName, WGPUMapAsyncStatus,
    WGPUQueueWorkDoneStatus, WGPURequestDeviceStatus, WGPUSType;

#define WGPU_STRLEN SIZE_MAX
#define WGPU_QUERY_SET_INDEX_UNDEFINED UINT32_MAX

enum {
    WGPUAdapterType_DiscreteGPU = 1,
    WGPUAdapterType_IntegratedGPU = 2,
    WGPUAdapterType_CPU = 3,
    WGPUBackendType_Vulkan = 6,
    WGPUBufferBindingType_Uniform = 2,
    WGPUBufferBindingType_Storage = 3,
    WGPUBufferBindingType_ReadOnlyStorage = 4,
    WGPUBufferUsage_MapRead = 0x1,
    WGPUBufferUsage_MapWrite = 0x2,
    WGPUBufferUsage_CopySrc = 0x4,
    WGPUBufferUsage_CopyDst = 0x8,
    WGPUBufferUsage_Uniform = 0x40,
    WGPUBufferUsage_Storage = 0x80,
    WGPUBufferUsage_Indirect = 0x100,
    WGPUBufferUsage_QueryResolve = 0x200,
    WGPUCallbackMode_AllowSpontaneous = 3,
    WGPUErrorType_OutOfMemory = 3,
    WGPUFeatureName_TimestampQuery = 9,
    WGPUFeatureName_ShaderF16 = 11,
    WGPUMapAsyncStatus_Success = 1,
    WGPUMapMode_Read = 1,
    WGPUMapMode_Write = 2,
    WGPUQueryType_Timestamp = 2,
    WGPURequestDeviceStatus_Success = 1,
    WGPUShaderStage_Compute = 4,
    WGPUSType_ShaderSourceWGSL = 2,
    // wgpu.h
    WGPUInstanceBackend_Vulkan = 1,
    WGPUInstanceBackend_Metal = 4,
    WGPUInstanceBackend_DX12 = 8,
    WGPUNativeFeature_Immediates = 0x30001,
    WGPUNativeFeature_ShaderF64 = 0x3001d,
    WGPUNativeFeature_Subgroup = 0x30021,
    WGPUNativeFeature_SubgroupBarrier = 0x30023,
    WGPUNativeFeature_ShaderInt64 = 0x30026,
    WGPUShaderRuntimeChecks_None = 0,
    WGPUSType_InstanceExtras = 0x30004,
};

typedef struct WGPUStringView {
    const char *data;
    size_t length;
} WGPUStringView;

typedef struct WGPUChainedStruct {
    struct WGPUChainedStruct *next;
    WGPUSType sType;
} WGPUChainedStruct;

typedef struct WGPUFuture {
    uint64_t id;
} WGPUFuture;

#define CALLBACK_INFO(name, ...) \
    typedef struct WGPU##name##CallbackInfo { \
        WGPUChainedStruct *nextInChain; \
        uint32_t mode; \
        void (*callback)(__VA_ARGS__, WGPUStringView message, void *userdata1, void *userdata2); \
        void *userdata1, *userdata2; \
    } WGPU##name##CallbackInfo

CALLBACK_INFO(BufferMap, WGPUMapAsyncStatus status);
CALLBACK_INFO(DeviceLost, const WGPUDevice *device, WGPUDeviceLostReason reason);
CALLBACK_INFO(QueueWorkDone, WGPUQueueWorkDoneStatus status);
CALLBACK_INFO(RequestDevice, WGPURequestDeviceStatus status, WGPUDevice device);

typedef struct WGPUUncapturedErrorCallbackInfo {
    WGPUChainedStruct *nextInChain;
    void (*callback)(const WGPUDevice *device, WGPUErrorType type, WGPUStringView message,
                     void *userdata1, void *userdata2);
    void *userdata1, *userdata2;
} WGPUUncapturedErrorCallbackInfo;

// A field whose name starts with `other` stands for some that Shoal leaves as they are.
typedef struct WGPUInstanceDescriptor {
    WGPUChainedStruct *nextInChain;
    void *others[3];
} WGPUInstanceDescriptor;

typedef struct WGPUInstanceExtras {
    WGPUChainedStruct chain;
    WGPUFlags backends, flags;
    uint32_t other_choices[3];
    WGPUStringView dxcPath;
    uint32_t other_versions[2];
    void *others[5];
} WGPUInstanceExtras;

typedef struct WGPUAdapterInfo {
    WGPUChainedStruct *nextInChain;
    WGPUStringView vendor, architecture, device, description;
    uint32_t backendType, adapterType, vendorID, deviceID, subgroupMinSize, subgroupMaxSize;
} WGPUAdapterInfo;

typedef struct WGPULimits {
    WGPUChainedStruct *nextInChain;
    uint32_t others_of_textures[11], maxStorageBuffersPerShaderStage, other_of_textures;
    uint32_t maxUniformBuffersPerShaderStage;
    uint64_t maxUniformBufferBindingSize, maxStorageBufferBindingSize;
    uint32_t minUniformBufferOffsetAlignment, minStorageBufferOffsetAlignment, other_of_vertices;
    uint64_t maxBufferSize;
    uint32_t others_of_drawing[5], maxComputeWorkgroupStorageSize;
    uint32_t maxComputeInvocationsPerWorkgroup, maxComputeWorkgroupSizeX, maxComputeWorkgroupSizeY;
    uint32_t maxComputeWorkgroupSizeZ, maxComputeWorkgroupsPerDimension, maxImmediateSize;
} WGPULimits;

// Most descriptors start with these.
#define DESCRIPTOR \
    WGPUChainedStruct *nextInChain; \
    WGPUStringView label

typedef struct WGPUDeviceDescriptor {
    DESCRIPTOR;
    size_t requiredFeatureCount;
    const WGPUFeatureName *requiredFeatures;
    const WGPULimits *requiredLimits;
    struct {
        DESCRIPTOR;
    } defaultQueue;
    WGPUDeviceLostCallbackInfo deviceLostCallbackInfo;
    WGPUUncapturedErrorCallbackInfo uncapturedErrorCallbackInfo;
} WGPUDeviceDescriptor;

typedef struct WGPUBufferDescriptor {
    DESCRIPTOR;
    WGPUFlags usage;
    uint64_t size;
    WGPUBool mappedAtCreation;
} WGPUBufferDescriptor;

typedef struct WGPUQuerySetDescriptor {
    DESCRIPTOR;
    uint32_t type, count;
} WGPUQuerySetDescriptor;

typedef struct WGPUPassTimestampWrites {
    WGPUChainedStruct *nextInChain;
    WGPUQuerySet querySet;
    uint32_t beginningOfPassWriteIndex, endOfPassWriteIndex;
} WGPUPassTimestampWrites;

typedef struct WGPUComputePassDescriptor {
    DESCRIPTOR;
    const WGPUPassTimestampWrites *timestampWrites;
} WGPUComputePassDescriptor;

typedef struct WGPUShaderSourceWGSL {
    WGPUChainedStruct chain;
    WGPUStringView code;
} WGPUShaderSourceWGSL;

typedef struct WGPUShaderModuleDescriptor {
    DESCRIPTOR;
} WGPUShaderModuleDescriptor;

typedef struct WGPUBindGroupLayoutEntry {
    WGPUChainedStruct *nextInChain;
    uint32_t binding;
    WGPUFlags visibility;
    uint32_t bindingArraySize;
    struct {
        WGPUChainedStruct *nextInChain;
        uint32_t type;
        WGPUBool hasDynamicOffset;
        uint64_t minBindingSize;
    } buffer;
    void *others[8];
} WGPUBindGroupLayoutEntry;

typedef struct WGPUBindGroupLayoutDescriptor {
    DESCRIPTOR;
    size_t entryCount;
    const WGPUBindGroupLayoutEntry *entries;
} WGPUBindGroupLayoutDescriptor;

typedef struct WGPUPipelineLayoutDescriptor {
    DESCRIPTOR;
    size_t bindGroupLayoutCount;
    const WGPUBindGroupLayout *bindGroupLayouts;
    uint32_t immediateSize;
} WGPUPipelineLayoutDescriptor;

typedef struct WGPUComputePipelineDescriptor {
    DESCRIPTOR;
    WGPUPipelineLayout layout;
    struct {
        WGPUChainedStruct *nextInChain;
        WGPUShaderModule module;
        WGPUStringView entryPoint;
        void *others[2];
    } compute;
} WGPUComputePipelineDescriptor;

typedef struct WGPUBindGroupEntry {
    WGPUChainedStruct *nextInChain;
    uint32_t binding;
    WGPUBuffer buffer;
    uint64_t offset, size;
    void *others[2];
} WGPUBindGroupEntry;

typedef struct WGPUBindGroupDescriptor {
    DESCRIPTOR;
    WGPUBindGroupLayout layout;
    size_t entryCount;
    const WGPUBindGroupEntry *entries;
} WGPUBindGroupDescriptor;

#endif

// Each function's result, its name without "wgpu", and its parameters.
#define WGPU_FUNCTIONS(X) \
    X(WGPUInstance, CreateInstance, const WGPUInstanceDescriptor *) \
    X(uint32_t, AdapterGetInfo, WGPUAdapter, WGPUAdapterInfo *) \
    X(uint32_t, AdapterGetLimits, WGPUAdapter, WGPULimits *) \
    X(WGPUBool, AdapterHasFeature, WGPUAdapter, WGPUFeatureName) \
    X(void, AdapterInfoFreeMembers, WGPUAdapterInfo) \
    X(void, AdapterRelease, WGPUAdapter) \
    X(WGPUFuture, AdapterRequestDevice, WGPUAdapter, const WGPUDeviceDescriptor *, \
      WGPURequestDeviceCallbackInfo) \
    X(void, BindGroupLayoutRelease, WGPUBindGroupLayout) \
    X(void, BindGroupRelease, WGPUBindGroup) \
    X(void, BufferDestroy, WGPUBuffer) \
    X(const void *, BufferGetConstMappedRange, WGPUBuffer, size_t, size_t) \
    X(void *, BufferGetMappedRange, WGPUBuffer, size_t, size_t) \
    X(WGPUFuture, BufferMapAsync, WGPUBuffer, WGPUFlags, size_t, size_t, \
      WGPUBufferMapCallbackInfo) \
    X(void, BufferRelease, WGPUBuffer) \
    X(void, BufferUnmap, WGPUBuffer) \
    X(void, CommandBufferRelease, WGPUCommandBuffer) \
    X(WGPUComputePassEncoder, CommandEncoderBeginComputePass, WGPUCommandEncoder, \
      const WGPUComputePassDescriptor *) \
    X(void, CommandEncoderClearBuffer, WGPUCommandEncoder, WGPUBuffer, uint64_t, uint64_t) \
    X(void, CommandEncoderCopyBufferToBuffer, WGPUCommandEncoder, WGPUBuffer, uint64_t, \
      WGPUBuffer, uint64_t, uint64_t) \
    X(WGPUCommandBuffer, CommandEncoderFinish, WGPUCommandEncoder, \
      const struct WGPUCommandBufferDescriptor *) \
    X(void, CommandEncoderRelease, WGPUCommandEncoder) \
    X(void, CommandEncoderResolveQuerySet, WGPUCommandEncoder, WGPUQuerySet, uint32_t, uint32_t, \
      WGPUBuffer, uint64_t) \
    X(void, ComputePassEncoderDispatchWorkgroups, WGPUComputePassEncoder, uint32_t, uint32_t, \
      uint32_t) \
    X(void, ComputePassEncoderDispatchWorkgroupsIndirect, WGPUComputePassEncoder, WGPUBuffer, \
      uint64_t) \
    X(void, ComputePassEncoderEnd, WGPUComputePassEncoder) \
    X(void, ComputePassEncoderRelease, WGPUComputePassEncoder) \
    X(void, ComputePassEncoderSetBindGroup, WGPUComputePassEncoder, uint32_t, WGPUBindGroup, \
      size_t, const uint32_t *) \
    X(void, ComputePassEncoderSetImmediates, WGPUComputePassEncoder, uint32_t, const void *, \
      size_t) \
    X(void, ComputePassEncoderSetPipeline, WGPUComputePassEncoder, WGPUComputePipeline) \
    X(void, ComputePipelineRelease, WGPUComputePipeline) \
    X(WGPUBindGroup, DeviceCreateBindGroup, WGPUDevice, const WGPUBindGroupDescriptor *) \
    X(WGPUBindGroupLayout, DeviceCreateBindGroupLayout, WGPUDevice, \
      const WGPUBindGroupLayoutDescriptor *) \
    X(WGPUBuffer, DeviceCreateBuffer, WGPUDevice, const WGPUBufferDescriptor *) \
    X(WGPUCommandEncoder, DeviceCreateCommandEncoder, WGPUDevice, \
      const struct WGPUCommandEncoderDescriptor *) \
    X(WGPUComputePipeline, DeviceCreateComputePipeline, WGPUDevice, \
      const WGPUComputePipelineDescriptor *) \
    X(WGPUPipelineLayout, DeviceCreatePipelineLayout, WGPUDevice, \
      const WGPUPipelineLayoutDescriptor *) \
    X(WGPUQuerySet, DeviceCreateQuerySet, WGPUDevice, const WGPUQuerySetDescriptor *) \
    X(WGPUQueue, DeviceGetQueue, WGPUDevice) \
    X(void, DeviceRelease, WGPUDevice) \
    X(void, PipelineLayoutRelease, WGPUPipelineLayout) \
    X(void, QuerySetRelease, WGPUQuerySet) \
    X(WGPUFuture, QueueOnSubmittedWorkDone, WGPUQueue, WGPUQueueWorkDoneCallbackInfo) \
    X(void, QueueRelease, WGPUQueue) \
    X(void, QueueSubmit, WGPUQueue, size_t, const WGPUCommandBuffer *) \
    X(void, ShaderModuleRelease, WGPUShaderModule) \
    /* These are in wgpu.h. */ \
    X(WGPUShaderModule, DeviceCreateShaderModuleTrusted, WGPUDevice, \
      const WGPUShaderModuleDescriptor *, WGPUFlags) \
    X(WGPUBool, DevicePoll, WGPUDevice, WGPUBool, const uint64_t *) \
    X(size_t, InstanceEnumerateAdapters, WGPUInstance, \
      const struct WGPUInstanceEnumerateAdapterOptions *, WGPUAdapter *) \
    X(float, QueueGetTimestampPeriod, WGPUQueue)

struct WGPUCommandBufferDescriptor;
struct WGPUCommandEncoderDescriptor;
struct WGPUInstanceEnumerateAdapterOptions;

typedef struct WgpuFunctions {
#define DECLARE(result, name, ...) \
    result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    WGPU_FUNCTIONS(DECLARE)
#undef DECLARE
} WgpuFunctions;
