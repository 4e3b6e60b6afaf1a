// Each Memory is one allocation under one buffer. The core divides it further.
#include "backend/vulkan/internal.h"

#include <stdlib.h>

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = MAPPED | VK_MEMORY_PROPERTY_HOST_CACHED_BIT
};

// Drivers list the plainest and fastest types first, so the first match is the best.
static uint32_t find_type(const Abilities *abilities, uint32_t allowed,
                          VkMemoryPropertyFlags wanted) {
    for (uint32_t i = 0; i < abilities->memory.memoryTypeCount; i++) {
        if (allowed >> i & 1 && (abilities->memory.memoryTypes[i].propertyFlags & wanted) == wanted)
            return i;
    }
    return NOWHERE;
}

bool vulkan_is_unified(const Abilities *abilities) {
    return abilities->properties.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU &&
           find_type(abilities, UINT32_MAX, LOCAL | CACHED) != NOWHERE;
}

// Vulkan promises every buffer a local type and a mapped one.
static uint32_t choose_type(const Abilities *abilities, uint32_t allowed, MemoryKind kind) {
    if (kind == MEMORY_DEVICE && !abilities->unified)
        return find_type(abilities, allowed, LOCAL);
    uint32_t best = find_type(abilities, allowed, abilities->unified ? LOCAL | CACHED : CACHED);
    return best != NOWHERE ? best : find_type(abilities, allowed, MAPPED);
}

static shoal_status allocate(const VulkanDevice *device, Memory *memory, VulkanMemory *own) {
    const DeviceFunctions *vk = &device->vk;
    VkBufferCreateInfo buffer_info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = memory->size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
    VULKAN_CREATE(device, Buffer, &buffer_info, own->buffer, "create a buffer");
    memory->handle = (uint64_t)own->buffer;

    VkMemoryRequirements needs;
    vk->GetBufferMemoryRequirements(device->device, own->buffer, &needs);
    VkMemoryAllocateInfo info = {
        .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
        .allocationSize = needs.size,
        .memoryTypeIndex = choose_type(&device->abilities, needs.memoryTypeBits, memory->kind)};
    VkDeviceMemory allocation;
    TRY(vulkan_check(vk->AllocateMemory(device->device, &info, NULL, &allocation),
                     "allocate a buffer"));
    own->allocation = allocation;
    TRY(vulkan_check(vk->BindBufferMemory(device->device, own->buffer, allocation, 0),
                     "bind a buffer's memory"));
    if (memory->kind == MEMORY_DEVICE && !device->abilities.unified)
        return SHOAL_OK;
    void *mapped;
    TRY(vulkan_check(vk->MapMemory(device->device, allocation, 0, VK_WHOLE_SIZE, 0, &mapped),
                     "map a buffer"));
    memory->mapped = mapped;
    return SHOAL_OK;
}

shoal_status vulkan_memory_create(void *state, Memory *memory) {
    memory->state = calloc(1, sizeof(VulkanMemory));
    if (!memory->state)
        return FAIL_NO_MEMORY();
    shoal_status status = allocate(state, memory, memory->state);
    if (status)
        vulkan_memory_destroy(state, memory);
    return status;
}

void vulkan_memory_destroy(void *state, Memory *memory) {
    const VulkanDevice *device = state;
    VulkanMemory *own = memory->state;
    vulkan_drain_if_failed(device);
    device->vk.DestroyBuffer(device->device, own->buffer, NULL);
    device->vk.FreeMemory(device->device, own->allocation, NULL);
    free(own);
    memory->state = NULL;
}
