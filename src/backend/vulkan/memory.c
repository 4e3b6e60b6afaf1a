// Each Memory is one allocation under one buffer. The core divides it further.
#include "backend/vulkan/internal.h"

#include <stdlib.h>

enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    MAPPED = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    READABLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT,
    CACHED = MAPPED | READABLE,
    // The other flags mark types that need a feature, or that are not for buffers.
    PLAIN = LOCAL | CACHED
};

// Drivers list the plainest and fastest types first, so the first match is the best.
static uint32_t find_type(const Abilities *abilities, uint32_t allowed,
                          VkMemoryPropertyFlags wanted) {
    for (uint32_t i = 0; i < abilities->memory.memoryTypeCount; i++) {
        VkMemoryPropertyFlags flags = abilities->memory.memoryTypes[i].propertyFlags;
        if (allowed >> i & 1 && (flags & wanted) == wanted && !(flags & ~PLAIN))
            return i;
    }
    return NOWHERE;
}

// An integrated GPU's local heap may be a small part of the system's memory that firmware has set
// aside. It reaches the rest about as fast.
static bool shares_memory(const Abilities *abilities) {
    return abilities->properties.properties.deviceType != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
}

bool vulkan_is_unified(const Abilities *abilities) {
    return shares_memory(abilities) && find_type(abilities, UINT32_MAX, LOCAL | CACHED) != NOWHERE;
}

// Mali and Adreno offer memory that is cached or coherent, but not both. Reading memory that is not
// cached is many times slower.
bool vulkan_has_readback(const Abilities *abilities) {
    return find_type(abilities, UINT32_MAX, CACHED) == NOWHERE &&
           find_type(abilities, UINT32_MAX, READABLE) != NOWHERE;
}

// The best of the allowed types, or NOWHERE. Vulkan promises every buffer a local type and a mapped
// one.
static uint32_t choose_type(const Abilities *abilities, uint32_t allowed, MemoryKind kind) {
    if (kind == MEMORY_DEVICE && !abilities->unified) {
        uint32_t local = find_type(abilities, allowed, LOCAL);
        return local == NOWHERE && shares_memory(abilities) ? find_type(abilities, allowed, 0)
                                                            : local;
    }
    const VkMemoryPropertyFlags choices[] = {abilities->unified ? LOCAL | CACHED : CACHED,
                                             kind == MEMORY_READBACK ? READABLE : CACHED, MAPPED};
    uint32_t type = NOWHERE;
    for (size_t i = 0; i < COUNT_OF(choices) && type == NOWHERE; i++)
        type = find_type(abilities, allowed, choices[i]);
    return type;
}

// Chooses a type, and strikes from `allowed` all that share its heap.
static uint32_t next_heap(const Abilities *abilities, uint32_t *allowed, MemoryKind kind,
                          uint64_t *heap_size) {
    const VkPhysicalDeviceMemoryProperties *memory = &abilities->memory;
    uint32_t type = choose_type(abilities, *allowed, kind);
    if (type == NOWHERE)
        return NOWHERE;
    uint32_t heap = memory->memoryTypes[type].heapIndex;
    *heap_size = memory->memoryHeaps[heap].size;
    for (uint32_t i = 0; i < memory->memoryTypeCount; i++)
        if (memory->memoryTypes[i].heapIndex == heap)
            *allowed &= ~(1U << i);
    return type;
}

void vulkan_measure_memory(const Abilities *abilities, uint64_t *total, uint64_t *largest) {
    uint32_t allowed = UINT32_MAX;
    uint64_t sum = 0, size;
    for (*largest = 0; next_heap(abilities, &allowed, MEMORY_DEVICE, &size) != NOWHERE; sum += size)
        *largest = MAX(*largest, size);
    // A card's small second heap is only a window on its first.
    *total = shares_memory(abilities) ? sum : *largest;
}

// From the best heap that has room.
static VkResult allocate_from_heaps(const VulkanDevice *device, MemoryKind kind,
                                    VkMemoryRequirements needs, VkDeviceMemory *allocation) {
    VkResult result = VK_ERROR_OUT_OF_DEVICE_MEMORY;
    while (result == VK_ERROR_OUT_OF_DEVICE_MEMORY) {
        uint64_t heap_size;
        VkMemoryAllocateInfo info = {
            .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
            .allocationSize = needs.size,
            .memoryTypeIndex =
                next_heap(&device->abilities, &needs.memoryTypeBits, kind, &heap_size)};
        if (info.memoryTypeIndex == NOWHERE)
            break;
        if (needs.size <= heap_size)
            result = device->vk.AllocateMemory(device->device, &info, NULL, allocation);
    }
    return result;
}

static shoal_status allocate(const VulkanDevice *device, Memory *memory, VulkanMemory *own) {
    const DeviceFunctions *vk = &device->vk;
    VkBufferCreateInfo buffer_info = {
        .sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
        .size = memory->size,
        .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                 VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT};
    if (memory->kind == MEMORY_HOST) // as the fault log is
        buffer_info.usage |= VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT;
    VULKAN_CREATE(device, Buffer, &buffer_info, own->buffer, "create a buffer");
    memory->handle = (uint64_t)own->buffer;

    VkMemoryRequirements needs;
    vk->GetBufferMemoryRequirements(device->device, own->buffer, &needs);
    VkDeviceMemory allocation = VK_NULL_HANDLE;
    TRY(vulkan_check(allocate_from_heaps(device, memory->kind, needs, &allocation),
                     "allocate a buffer"));
    own->allocation = allocation;
    own->allocated = needs.size;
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
    device->vk.DestroyBufferView(device->device, own->view, NULL);
    device->vk.DestroyBuffer(device->device, own->buffer, NULL);
    device->vk.FreeMemory(device->device, own->allocation, NULL);
    free(own);
    memory->state = NULL;
}

// Whole atoms, or up to the allocation's end. An atom has at most 256 bytes, and blocks start at
// multiples of that, so the range takes in nothing of another block.
static VkMappedMemoryRange atoms_round(const VulkanDevice *device, const Memory *memory,
                                       uint64_t offset, uint64_t size) {
    const VulkanMemory *own = memory->state;
    uint64_t atom = device->abilities.properties.properties.limits.nonCoherentAtomSize;
    uint64_t start = offset / atom * atom, end = MIN(round_up(offset + size, atom), own->allocated);
    return (VkMappedMemoryRange){VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, NULL, own->allocation,
                                 start, end - start};
}

shoal_status vulkan_flush(const VulkanDevice *device, const Memory *memory, uint64_t offset,
                          uint64_t size) {
    if (memory->kind != MEMORY_READBACK)
        return SHOAL_OK;
    VkMappedMemoryRange range = atoms_round(device, memory, offset, size);
    return vulkan_check(device->vk.FlushMappedMemoryRanges(device->device, 1, &range),
                        "pass data to the device");
}

shoal_status vulkan_invalidate(void *state, const Memory *memory, uint64_t offset, uint64_t size) {
    const VulkanDevice *device = state;
    // What the host wrote would be lost where no command has flushed it, as after an empty launch.
    TRY(vulkan_flush(device, memory, offset, size));
    VkMappedMemoryRange range = atoms_round(device, memory, offset, size);
    return vulkan_check(device->vk.InvalidateMappedMemoryRanges(device->device, 1, &range),
                        "take data from the device");
}
