#include "backend/vulkan/internal.h"

#include <stdlib.h>

static shoal_status create_device(VulkanDevice *device) {
    Abilities *abilities = &device->abilities;
    TRY(vulkan_query(device->driver, device->physical, abilities));
    // All that the extensions offer is enabled. Of the core features, robust buffer access is not:
    // it costs time, and kernels check their own indices.
    const VkPhysicalDeviceFeatures *offered = &abilities->features.features;
    VkPhysicalDeviceFeatures core = {.shaderFloat64 = offered->shaderFloat64,
                                     .shaderInt64 = offered->shaderInt64,
                                     .shaderInt16 = offered->shaderInt16};
    float priority = 1;
    VkDeviceQueueCreateInfo queue = {.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                     .queueFamilyIndex = abilities->queue_family,
                                     .queueCount = 1,
                                     .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               .pNext = abilities->features.pNext,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = abilities->extension_count,
                               .ppEnabledExtensionNames = abilities->extensions,
                               .pEnabledFeatures = &core};
    VkDevice created;
    TRY(vulkan_check(device->driver->vk.CreateDevice(device->physical, &info, NULL, &created),
                     "open the device"));
    device->device = created;
    vulkan_load_device(device->driver, created, &device->vk);
    device->vk.GetDeviceQueue(created, abilities->queue_family, 0, &device->queue);
    return vulkan_queue_open(device);
}

shoal_status vulkan_device_open(void *driver, uint32_t index, void **opened) {
    VulkanDevice *device = calloc(1, sizeof *device);
    if (!device)
        return FAIL_NO_MEMORY();
    device->driver = driver;
    device->physical = device->driver->physical[index];
    shoal_status status = create_device(device);
    if (status)
        vulkan_device_close(device);
    else
        *opened = device;
    return status;
}

void vulkan_device_close(void *state) {
    VulkanDevice *device = state;
    if (device->device) {
        device->vk.DeviceWaitIdle(device->device);
        vulkan_queue_close(device);
        device->vk.DestroyDevice(device->device, NULL);
    }
    free(device);
}

void vulkan_native(void *state, shoal_native_device *native) {
    const VulkanDevice *device = state;
    native->instance = device->driver->instance;
    native->physical = device->physical;
    native->device = device->device;
    native->queue = device->queue;
    native->queue_family = device->abilities.queue_family;
}
