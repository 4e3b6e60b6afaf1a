// The Vulkan loader, opened at run time, and the functions that Shoal takes from it.
#pragma once

#include "backend/backend.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

// Older headers have only NVIDIA's extension, whose features and enums this one took over.
#ifndef VK_KHR_cooperative_matrix
#define VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR \
    ((VkStructureType)1000506000)
#define VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR ((VkStructureType)1000506001)
typedef VkPhysicalDeviceCooperativeMatrixFeaturesNV VkPhysicalDeviceCooperativeMatrixFeaturesKHR;
typedef struct VkCooperativeMatrixPropertiesKHR {
    VkStructureType sType;
    void *pNext;
    uint32_t MSize, NSize, KSize;
    VkComponentTypeNV AType, BType, CType, ResultType;
    VkBool32 saturatingAccumulation;
    VkScopeNV scope;
} VkCooperativeMatrixPropertiesKHR;
typedef VkResult(VKAPI_PTR *PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)(
    VkPhysicalDevice, uint32_t *, VkCooperativeMatrixPropertiesKHR *);
#endif

#define VULKAN_DRIVER_ADVICE \
    "your GPU's Vulkan driver (NVIDIA's also needs libegl1), or mesa-vulkan-drivers"

#define INSTANCE_FUNCTIONS(X) \
    X(CreateDevice) \
    X(DestroyInstance) \
    X(EnumerateDeviceExtensionProperties) \
    X(EnumeratePhysicalDevices) \
    X(GetDeviceProcAddr) \
    X(GetPhysicalDeviceCooperativeMatrixPropertiesKHR) \
    X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceMemoryProperties) \
    X(GetPhysicalDeviceProperties) \
    X(GetPhysicalDeviceProperties2) \
    X(GetPhysicalDeviceQueueFamilyProperties)

// Those of an extension are NULL on a device that lacks it.
#define DEVICE_FUNCTIONS(X) \
    X(AllocateCommandBuffers) \
    X(AllocateDescriptorSets) \
    X(AllocateMemory) \
    X(BeginCommandBuffer) \
    X(BindBufferMemory) \
    X(CmdBindDescriptorSets) \
    X(CmdBindPipeline) \
    X(CmdCopyBuffer) \
    X(CmdCopyQueryPoolResults) \
    X(CmdDispatch) \
    X(CmdDispatchIndirect) \
    X(CmdExecuteCommands) \
    X(CmdFillBuffer) \
    X(CmdPipelineBarrier) \
    X(CmdPushConstants) \
    X(CmdPushDescriptorSetKHR) \
    X(CmdResetQueryPool) \
    X(CmdWriteTimestamp) \
    X(CreateBuffer) \
    X(CreateBufferView) \
    X(CreateCommandPool) \
    X(CreateComputePipelines) \
    X(CreateDescriptorPool) \
    X(CreateDescriptorSetLayout) \
    X(CreateFence) \
    X(CreatePipelineCache) \
    X(CreatePipelineLayout) \
    X(CreateQueryPool) \
    X(CreateSemaphore) \
    X(CreateShaderModule) \
    X(DestroyBuffer) \
    X(DestroyBufferView) \
    X(DestroyCommandPool) \
    X(DestroyDescriptorPool) \
    X(DestroyDescriptorSetLayout) \
    X(DestroyDevice) \
    X(DestroyFence) \
    X(DestroyPipeline) \
    X(DestroyPipelineCache) \
    X(DestroyPipelineLayout) \
    X(DestroyQueryPool) \
    X(DestroySemaphore) \
    X(DestroyShaderModule) \
    X(DeviceWaitIdle) \
    X(EndCommandBuffer) \
    X(FlushMappedMemoryRanges) \
    X(FreeMemory) \
    X(GetBufferMemoryRequirements) \
    X(GetDeviceQueue) \
    X(GetPipelineCacheData) \
    X(GetQueryPoolResults) \
    X(GetSemaphoreCounterValueKHR) \
    X(InvalidateMappedMemoryRanges) \
    X(MapMemory) \
    X(QueueSubmit) \
    X(ResetCommandPool) \
    X(ResetDescriptorPool) \
    X(ResetFences) \
    X(UpdateDescriptorSets) \
    X(WaitForFences) \
    X(WaitSemaphoresKHR)

#define DECLARE_FUNCTION(name) PFN_vk##name name;
typedef struct InstanceFunctions {
    INSTANCE_FUNCTIONS(DECLARE_FUNCTION)
} InstanceFunctions;
typedef struct DeviceFunctions {
    DEVICE_FUNCTIONS(DECLARE_FUNCTION)
} DeviceFunctions;
#undef DECLARE_FUNCTION

typedef struct VulkanDriver {
    InstanceFunctions vk;
    VkInstance instance;
    VkPhysicalDevice physical[MAX_ADAPTERS]; // one for each adapter
} VulkanDriver;

// Straight into the device's own driver, past the loader's dispatch.
void vulkan_load_device(const VulkanDriver *driver, VkDevice device, DeviceFunctions *functions);

// `action` completes "Vulkan could not ...".
shoal_status vulkan_fail(VkResult result, const char *action);

// Results above zero, such as a time-out, are no failure.
static inline shoal_status vulkan_check(VkResult result, const char *action) {
    return result < 0 ? vulkan_fail(result, action) : SHOAL_OK;
}
