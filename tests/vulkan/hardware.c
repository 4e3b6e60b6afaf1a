#include "vulkan/hardware.h"

#include "shim/shim.h"

#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIB(count) ((uint64_t)(count) << 20)

static _Atomic(VkInstance) real_instance;
static PFN_vkGetInstanceProcAddr find;
#define REAL(name) ((PFN_vk##name)find(real_instance, "vk" #name))

static void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "Validation of the played hardware failed: %s\n", what);
    shim.complaints++;
}

uint32_t played_openings;

static VkResult played_EnumeratePhysicalDevices(VkInstance instance, uint32_t *count,
                                                VkPhysicalDevice *devices) {
    VkResult result = REAL(EnumeratePhysicalDevices)(instance, count, devices);
    if (!result && shim_hides("availability")) {
        devices[1] = devices[0];
        *count = 2;
    }
    return result;
}

static VkResult played_CreateDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                                    const VkAllocationCallbacks *own, VkDevice *device) {
    if (shim_hides("availability") && !played_openings++)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    return REAL(CreateDevice)(physical, info, own, device);
}

// ---- Limits ----

// From the table "Required Limits" of the specification.
enum {
    STORAGE_BUFFERS = 4,
    UNIFORM_BUFFERS = 12,
    STORAGE_RANGE = 1 << 27,
    UNIFORM_RANGE = 16384,
    TEXELS = 65536,
    PUSH_CONSTANTS = 128,
    SHARED_MEMORY = 16384,
    GROUP_THREADS = 128,
    GROUP_DEPTH = 64,
    GROUPS = 65535,
    ALIGNMENT = 256,
};

static void within_limits(bool holds, const char *limit) {
    require(holds || !shim_hides("limits"), limit);
}

static void take_least_limits(VkPhysicalDeviceLimits *limits) {
    limits->maxPerStageDescriptorStorageBuffers = STORAGE_BUFFERS;
    limits->maxPerStageDescriptorUniformBuffers = UNIFORM_BUFFERS;
    limits->maxStorageBufferRange = STORAGE_RANGE;
    limits->maxUniformBufferRange = UNIFORM_RANGE;
    limits->maxTexelBufferElements = TEXELS;
    limits->maxPushConstantsSize = PUSH_CONSTANTS;
    limits->maxComputeSharedMemorySize = SHARED_MEMORY;
    limits->maxComputeWorkGroupInvocations = GROUP_THREADS;
    for (int axis = 0; axis < 3; axis++) {
        limits->maxComputeWorkGroupSize[axis] = axis < 2 ? GROUP_THREADS : GROUP_DEPTH;
        limits->maxComputeWorkGroupCount[axis] = GROUPS;
    }
    limits->minStorageBufferOffsetAlignment = limits->minUniformBufferOffsetAlignment = ALIGNMENT;
}

static void played_GetPhysicalDeviceProperties2(VkPhysicalDevice physical,
                                                VkPhysicalDeviceProperties2 *properties) {
    REAL(GetPhysicalDeviceProperties2)(physical, properties);
    properties->properties.limits.nonCoherentAtomSize = ALIGNMENT;
    if (shim_hides("cpu"))
        properties->properties.deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
    if (!shim_hides("limits"))
        return;
    take_least_limits(&properties->properties.limits);
    for (VkBaseOutStructure *link = properties->pNext; link; link = link->pNext) {
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)
            ((VkPhysicalDeviceSubgroupProperties *)link)->supportedOperations =
                VK_SUBGROUP_FEATURE_BASIC_BIT;
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
            ((VkPhysicalDeviceMaintenance3Properties *)link)->maxMemoryAllocationSize = MIB(1024);
    }
}

// The validation layer complains of a kernel that uses a feature which the device was not given.
static void played_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical,
                                              VkPhysicalDeviceFeatures2 *features) {
    if (!shim_hides("limits"))
        REAL(GetPhysicalDeviceFeatures2)(physical, features);
}

static void played_GetPhysicalDeviceQueueFamilyProperties(VkPhysicalDevice physical,
                                                          uint32_t *count,
                                                          VkQueueFamilyProperties *families) {
    REAL(GetPhysicalDeviceQueueFamilyProperties)(physical, count, families);
    for (uint32_t i = 0; families && i < *count && shim_hides("timestamps"); i++)
        families[i].timestampValidBits = 0;
}

static VkResult played_CreateDescriptorSetLayout(VkDevice device,
                                                 const VkDescriptorSetLayoutCreateInfo *info,
                                                 const VkAllocationCallbacks *own,
                                                 VkDescriptorSetLayout *layout) {
    uint32_t storage = 0, uniforms = 0;
    for (uint32_t i = 0; i < info->bindingCount; i++) {
        storage += info->pBindings[i].descriptorType == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
        uniforms += info->pBindings[i].descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
    }
    within_limits(storage <= STORAGE_BUFFERS && uniforms <= UNIFORM_BUFFERS, "descriptors");
    return REAL(CreateDescriptorSetLayout)(device, info, own, layout);
}

static void played_UpdateDescriptorSets(VkDevice device, uint32_t count,
                                        const VkWriteDescriptorSet *writes, uint32_t copy_count,
                                        const VkCopyDescriptorSet *copies) {
    for (uint32_t i = 0; i < count; i++) {
        const VkDescriptorBufferInfo *buffer = writes[i].pBufferInfo;
        bool uniform = writes[i].descriptorType == VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER;
        within_limits(buffer->offset % ALIGNMENT == 0, "a binding's offset");
        within_limits(buffer->range <= (uniform ? UNIFORM_RANGE : STORAGE_RANGE), "its range");
    }
    REAL(UpdateDescriptorSets)(device, count, writes, copy_count, copies);
}

static VkResult played_CreatePipelineLayout(VkDevice device, const VkPipelineLayoutCreateInfo *info,
                                            const VkAllocationCallbacks *own,
                                            VkPipelineLayout *layout) {
    within_limits(!info->pushConstantRangeCount ||
                      info->pPushConstantRanges->size <= PUSH_CONSTANTS,
                  "push constants");
    return REAL(CreatePipelineLayout)(device, info, own, layout);
}

static VkResult played_CreateShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                                          const VkAllocationCallbacks *own,
                                          VkShaderModule *shader) {
    enum { HEADER_WORDS = 5, OP_EXECUTION_MODE = 16, LOCAL_SIZE = 17 };
    const uint32_t *end = info->pCode + info->codeSize / sizeof *end;
    for (const uint32_t *words = info->pCode + HEADER_WORDS; words < end; words += *words >> 16)
        if ((*words & UINT16_MAX) == OP_EXECUTION_MODE && words[2] == LOCAL_SIZE)
            within_limits(words[3] * words[4] * words[5] <= GROUP_THREADS &&
                              words[5] <= GROUP_DEPTH,
                          "the workgroup's size");
    return REAL(CreateShaderModule)(device, info, own, shader);
}

static VkResult played_CreateBufferView(VkDevice device, const VkBufferViewCreateInfo *info,
                                        const VkAllocationCallbacks *own, VkBufferView *view) {
    within_limits(info->range <= TEXELS * sizeof(uint32_t), "a view's texels");
    return REAL(CreateBufferView)(device, info, own, view);
}

// ---- Memory ----

// The real driver has one type, which serves for all that are played.
enum {
    LOCAL = VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT,
    VISIBLE = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT,
    COHERENT = VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
    CACHED = VK_MEMORY_PROPERTY_HOST_CACHED_BIT
};

static const VkPhysicalDeviceMemoryProperties *played_memory(void) {
    static const VkPhysicalDeviceMemoryProperties phone = {
        2,
        {{LOCAL | VISIBLE | COHERENT}, {LOCAL | VISIBLE | CACHED}},
        1,
        {{MIB(4096), VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
    static const VkPhysicalDeviceMemoryProperties apu = {
        3,
        {{LOCAL, 0}, {VISIBLE | COHERENT, 1}, {VISIBLE | COHERENT | CACHED, 1}},
        2,
        {{MIB(256), VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}, {MIB(8192)}}};
    return shim_hides("coherent") ? &phone : shim_hides("local_memory") ? &apu : NULL;
}

// Where it is not coherent, the host is given `cache` instead of the memory. A word there that the
// host has neither written since the last flush nor invalidated holds STALE.
#define STALE 0xdeadc0deU
typedef struct Allocation {
    struct Allocation *next;
    VkDeviceMemory handle;
    VkMemoryType type;
    uint64_t size;
    uint32_t *memory, *cache;
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Allocation *allocations;
static _Atomic uint64_t heap_used[2];
uint32_t played_invalidations;

static Allocation *find_allocation(VkDeviceMemory handle, bool remove) {
    pthread_mutex_lock(&lock);
    Allocation **link = &allocations, *found;
    while ((found = *link) && found->handle != handle)
        link = &found->next;
    if (found && remove)
        *link = found->next;
    pthread_mutex_unlock(&lock);
    return found;
}

static void played_GetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical,
                                                     VkPhysicalDeviceMemoryProperties *memory) {
    REAL(GetPhysicalDeviceMemoryProperties)(physical, memory);
    if (played_memory())
        *memory = *played_memory();
}

static void played_GetBufferMemoryRequirements(VkDevice device, VkBuffer buffer,
                                               VkMemoryRequirements *needs) {
    REAL(GetBufferMemoryRequirements)(device, buffer, needs);
    if (played_memory())
        needs->memoryTypeBits = (1U << played_memory()->memoryTypeCount) - 1;
}

static VkResult played_AllocateMemory(VkDevice device, const VkMemoryAllocateInfo *info,
                                      const VkAllocationCallbacks *own, VkDeviceMemory *handle) {
    const VkPhysicalDeviceMemoryProperties *memory = played_memory();
    if (!memory)
        return REAL(AllocateMemory)(device, info, own, handle);
    VkMemoryType type = memory->memoryTypes[info->memoryTypeIndex];
    uint64_t size = info->allocationSize, heap_size = memory->memoryHeaps[type.heapIndex].size;
    require(size <= heap_size, "an allocation must fit its heap");
    if (heap_used[type.heapIndex] + size > heap_size)
        return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    VkResult result =
        REAL(AllocateMemory)(device, &(VkMemoryAllocateInfo){info->sType, NULL, size}, own, handle);
    if (result)
        return result;
    heap_used[type.heapIndex] += size;
    Allocation *allocation = malloc(sizeof *allocation);
    pthread_mutex_lock(&lock);
    *allocation = (Allocation){allocations, *handle, type, size};
    allocations = allocation;
    pthread_mutex_unlock(&lock);
    return VK_SUCCESS;
}

static void played_FreeMemory(VkDevice device, VkDeviceMemory handle,
                              const VkAllocationCallbacks *own) {
    Allocation *allocation = find_allocation(handle, true);
    if (allocation) {
        heap_used[allocation->type.heapIndex] -= allocation->size;
        free(allocation->cache);
        free(allocation);
    }
    REAL(FreeMemory)(device, handle, own);
}

static VkResult played_MapMemory(VkDevice device, VkDeviceMemory handle, VkDeviceSize offset,
                                 VkDeviceSize size, VkMemoryMapFlags flags, void **mapped) {
    VkResult result = REAL(MapMemory)(device, handle, offset, size, flags, mapped);
    Allocation *allocation = find_allocation(handle, false);
    if (result || !allocation || allocation->type.propertyFlags & COHERENT)
        return result;
    require(allocation->type.propertyFlags & VISIBLE, "only visible memory can be mapped");
    allocation->memory = *mapped;
    *mapped = allocation->cache = malloc(allocation->size);
    for (uint64_t i = 0; i < allocation->size / sizeof(uint32_t); i++)
        allocation->cache[i] = STALE;
    return result;
}

static const Allocation *check_range(uint32_t count, const VkMappedMemoryRange *range) {
    const Allocation *allocation = find_allocation(range->memory, false);
    uint64_t end = range->offset + range->size;
    require(count == 1 && range->offset % ALIGNMENT == 0 && end <= allocation->size &&
                (end % ALIGNMENT == 0 || end == allocation->size),
            "a range must be whole atoms");
    return allocation;
}

static VkResult played_FlushMappedMemoryRanges(VkDevice device, uint32_t count,
                                               const VkMappedMemoryRange *range) {
    (void)device;
    const Allocation *allocation = check_range(count, range);
    for (uint64_t i = range->offset / 4; i < (range->offset + range->size) / 4; i++) {
        if (allocation->cache[i] != STALE)
            allocation->memory[i] = allocation->cache[i];
        allocation->cache[i] = STALE;
    }
    return VK_SUCCESS;
}

static VkResult played_InvalidateMappedMemoryRanges(VkDevice device, uint32_t count,
                                                    const VkMappedMemoryRange *range) {
    (void)device;
    const Allocation *allocation = check_range(count, range);
    memcpy(allocation->cache + range->offset / 4, allocation->memory + range->offset / 4,
           range->size);
    played_invalidations++;
    return VK_SUCCESS;
}

// ---- Time ----

// Commands are given their times as they are written, which for the primary command buffers is in
// the order that they run. A secondary one's time passes when it is executed.
PlayedClock played_clock;
static uint64_t now, last_submission, timestamps[2048];
static struct Secondary {
    VkCommandBuffer commands;
    uint64_t time;
} secondaries[64];

static struct Secondary *find_secondary(VkCommandBuffer commands) {
    for (size_t i = 0; i < COUNT_OF(secondaries); i++)
        if (secondaries[i].commands == commands)
            return &secondaries[i];
    return NULL;
}

static VkResult played_BeginCommandBuffer(VkCommandBuffer commands,
                                          const VkCommandBufferBeginInfo *info) {
    struct Secondary *secondary = shim_hides("clock") ? find_secondary(commands) : NULL;
    if (secondary) // a handle may be used again
        secondary->commands = NULL;
    if (shim_hides("clock") && info->pInheritanceInfo)
        *find_secondary(NULL) = (struct Secondary){commands};
    return REAL(BeginCommandBuffer)(commands, info);
}

static void played_CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
    within_limits(x <= GROUPS && y <= GROUPS && z <= GROUPS, "the number of workgroups");
    if (shim_hides("stability"))
        raise(SIGKILL);
    if (shim_hides("clock")) {
        struct Secondary *secondary = find_secondary(commands);
        *(secondary ? &secondary->time : &now) += played_clock.group_time * x * y * z;
        played_clock.dispatches++;
    }
    if (!shim_hides("dispatches"))
        REAL(CmdDispatch)(commands, x, y, z);
}

static void played_CmdExecuteCommands(VkCommandBuffer commands, uint32_t count,
                                      const VkCommandBuffer *executed) {
    if (shim_hides("clock"))
        now += find_secondary(*executed)->time;
    REAL(CmdExecuteCommands)(commands, count, executed);
}

static void played_CmdWriteTimestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage,
                                     VkQueryPool pool, uint32_t slot) {
    if (shim_hides("clock"))
        timestamps[slot] = now;
    REAL(CmdWriteTimestamp)(commands, stage, pool, slot);
}

static VkResult played_GetQueryPoolResults(VkDevice device, VkQueryPool pool, uint32_t slot,
                                           uint32_t count, size_t size, void *times,
                                           VkDeviceSize stride, VkQueryResultFlags flags) {
    if (!shim_hides("clock"))
        return REAL(GetQueryPoolResults)(device, pool, slot, count, size, times, stride, flags);
    memcpy(times, &timestamps[slot], size);
    return VK_SUCCESS;
}

static VkResult played_QueueSubmit(VkQueue queue, uint32_t count, const VkSubmitInfo *info,
                                   VkFence fence) {
    if (shim_hides("clock")) {
        if (now - last_submission > played_clock.longest_submission)
            played_clock.longest_submission = now - last_submission;
        last_submission = now;
        played_clock.submissions++;
    }
    return REAL(QueueSubmit)(queue, count, info, fence);
}

PFN_vkVoidFunction hardware_function(VkInstance instance, const char *name) {
#define ENTRY(function) \
    { "vk" #function, (PFN_vkVoidFunction)played_##function }
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } own[] = {ENTRY(AllocateMemory),
               ENTRY(BeginCommandBuffer),
               ENTRY(CmdDispatch),
               ENTRY(CmdExecuteCommands),
               ENTRY(CmdWriteTimestamp),
               ENTRY(CreateBufferView),
               ENTRY(CreateDescriptorSetLayout),
               ENTRY(CreateDevice),
               ENTRY(CreatePipelineLayout),
               ENTRY(CreateShaderModule),
               ENTRY(EnumeratePhysicalDevices),
               ENTRY(FlushMappedMemoryRanges),
               ENTRY(FreeMemory),
               ENTRY(GetBufferMemoryRequirements),
               ENTRY(GetPhysicalDeviceFeatures2),
               ENTRY(GetPhysicalDeviceMemoryProperties),
               ENTRY(GetPhysicalDeviceProperties2),
               ENTRY(GetPhysicalDeviceQueueFamilyProperties),
               ENTRY(GetQueryPoolResults),
               ENTRY(InvalidateMappedMemoryRanges),
               ENTRY(MapMemory),
               ENTRY(QueueSubmit),
               ENTRY(UpdateDescriptorSets)};
    if (!find)
        *(void **)&find = dlsym(dlopen(REAL_LIBRARY, RTLD_NOW), "vkGetInstanceProcAddr");
    if (instance)
        real_instance = instance;
    for (size_t i = 0; i < COUNT_OF(own); i++)
        if (!strcmp(own[i].name, name))
            return own[i].function;
    return find(instance, name);
}
