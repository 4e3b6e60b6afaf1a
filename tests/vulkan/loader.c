// The shim for Vulkan's loader. It also turns on the validation layer, and counts what that says.
#include "shim/shim.h"
#include "vulkan/hardware.h"

#include <stdio.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

// One real instance serves every test, since making one is slow.
static VkInstance instance;
#define REAL(name) ((PFN_vk##name)hardware_function(instance, "vk" #name))

static VkResult injected(int function, const char *name) {
    bool on_queue = strstr("QueueSubmit GetSemaphoreCounterValueKHR WaitSemaphoresKHR "
                           "WaitForFences GetQueryPoolResults",
                           name);
    // After a hang, Mesa's semaphores move on as if all were well, and only a wait tells.
    if (!strcmp(name, "WaitSemaphoresKHR") && shim_hides("hang"))
        return VK_ERROR_DEVICE_LOST;
    bool fails = shim_fails(function, name);
    if (shim.loses_device) // from any moment on, but only the queue's functions report it
        return shim.failed && on_queue ? VK_ERROR_DEVICE_LOST : VK_SUCCESS;
    return fails ? VK_ERROR_OUT_OF_DEVICE_MEMORY : VK_SUCCESS;
}

// Each is a name, the objects that it makes, its parameters and its arguments.
#define CREATES(X, Type) \
    X(Create##Type, 1, \
      (VkDevice a, const Vk##Type##CreateInfo *b, const VkAllocationCallbacks *c, Vk##Type *d), \
      (a, b, c, d))
#define OBJECTS(X, Y) \
    X(Y, Buffer) \
    X(Y, BufferView) \
    X(Y, CommandPool) \
    X(Y, DescriptorPool) \
    X(Y, DescriptorSetLayout) \
    X(Y, Fence) \
    X(Y, PipelineCache) \
    X(Y, PipelineLayout) \
    X(Y, QueryPool) \
    X(Y, Semaphore) \
    X(Y, ShaderModule)
// clang-format off
#define FALLIBLE(X) \
    OBJECTS(CREATES, X) \
    X(AllocateCommandBuffers, 0, (VkDevice a, const VkCommandBufferAllocateInfo *b, VkCommandBuffer *c), (a, b, c)) \
    X(AllocateDescriptorSets, 0, (VkDevice a, const VkDescriptorSetAllocateInfo *b, VkDescriptorSet *c), (a, b, c)) \
    X(AllocateMemory, 1, (VkDevice a, const VkMemoryAllocateInfo *b, const VkAllocationCallbacks *c, VkDeviceMemory *d), (a, b, c, d)) \
    X(BeginCommandBuffer, 0, (VkCommandBuffer a, const VkCommandBufferBeginInfo *b), (a, b)) \
    X(BindBufferMemory, 0, (VkDevice a, VkBuffer b, VkDeviceMemory c, VkDeviceSize d), (a, b, c, d)) \
    X(CreateComputePipelines, 1, (VkDevice a, VkPipelineCache b, uint32_t c, const VkComputePipelineCreateInfo *d, const VkAllocationCallbacks *e, VkPipeline *f), (a, b, c, d, e, f)) \
    X(CreateDevice, 1, (VkPhysicalDevice a, const VkDeviceCreateInfo *b, const VkAllocationCallbacks *c, VkDevice *d), (a, b, c, d)) \
    X(EndCommandBuffer, 0, (VkCommandBuffer a), (a)) \
    X(EnumeratePhysicalDevices, 0, (VkInstance a, uint32_t *b, VkPhysicalDevice *c), (a, b, c)) \
    X(GetPipelineCacheData, 0, (VkDevice a, VkPipelineCache b, size_t *c, void *d), (a, b, c, d)) \
    X(GetQueryPoolResults, 0, (VkDevice a, VkQueryPool b, uint32_t c, uint32_t d, size_t e, void *f, VkDeviceSize g, VkQueryResultFlags h), (a, b, c, d, e, f, g, h)) \
    X(GetSemaphoreCounterValueKHR, 0, (VkDevice a, VkSemaphore b, uint64_t *c), (a, b, c)) \
    X(MapMemory, 0, (VkDevice a, VkDeviceMemory b, VkDeviceSize c, VkDeviceSize d, VkMemoryMapFlags e, void **f), (a, b, c, d, e, f)) \
    X(QueueSubmit, 0, (VkQueue a, uint32_t b, const VkSubmitInfo *c, VkFence d), (a, b, c, d)) \
    X(ResetCommandPool, 0, (VkDevice a, VkCommandPool b, VkCommandPoolResetFlags c), (a, b, c)) \
    X(ResetFences, 0, (VkDevice a, uint32_t b, const VkFence *c), (a, b, c)) \
    X(WaitForFences, 0, (VkDevice a, uint32_t b, const VkFence *c, VkBool32 d, uint64_t e), (a, b, c, d, e)) \
    X(WaitSemaphoresKHR, 0, (VkDevice a, const VkSemaphoreWaitInfo *b, uint64_t c), (a, b, c))
// clang-format on

#define INDEX(name, made, parameters, arguments) INDEX_##name,
enum { FALLIBLE(INDEX) INDEX_CreateInstance, INDEX_EnumerateDeviceExtensionProperties };

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_FALLIBLE(name, made, parameters, arguments) \
    static VkResult shim_##name parameters { \
        VkResult result = injected(INDEX_##name, #name); \
        if (!result && !(result = REAL(name) arguments)) \
            shim.objects += (made); \
        return result; \
    }
// NOLINTEND(bugprone-macro-parentheses)
FALLIBLE(DEFINE_FALLIBLE)

#define DESTROYS(X, Type) X(Destroy##Type, Type)
#define DESTROYERS(X) OBJECTS(DESTROYS, X) DESTROYS(X, Pipeline) X(FreeMemory, DeviceMemory)
#define DEFINE_DESTROYER(name, Type) \
    static void shim_##name(VkDevice device, Vk##Type object, const VkAllocationCallbacks *own) { \
        shim.objects -= object != VK_NULL_HANDLE; \
        REAL(name)(device, object, own); \
    }
DESTROYERS(DEFINE_DESTROYER)

static void shim_DestroyDevice(VkDevice device, const VkAllocationCallbacks *own) {
    shim.objects--;
    REAL(DestroyDevice)(device, own);
}

static VkBool32 complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity,
                         VkDebugUtilsMessageTypeFlagsEXT types,
                         const VkDebugUtilsMessengerCallbackDataEXT *data, void *user) {
    (void)severity, (void)types, (void)user;
    fprintf(stderr, "%s\n", data->pMessage);
    shim.complaints++;
    return VK_FALSE;
}

static VkResult create_validated_instance(VkInstanceCreateInfo info) {
    const char *layer = "VK_LAYER_KHRONOS_validation";
    const char *extensions[] = {"VK_KHR_portability_enumeration", "VK_EXT_debug_utils",
                                "VK_EXT_validation_features"};
    VkValidationFeatureEnableEXT synchronization =
        VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
    VkValidationFeaturesEXT features = {VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, NULL, 1,
                                        &synchronization};
    info.pNext = &features;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &layer;
    info.enabledExtensionCount = COUNT_OF(extensions);
    info.ppEnabledExtensionNames = extensions;
    VkResult result = REAL(CreateInstance)(&info, NULL, &instance);
    VkDebugUtilsMessengerCreateInfoEXT listener = {
        .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
        .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT |
                           VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT,
        .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
        .pfnUserCallback = complain};
    static VkDebugUtilsMessengerEXT messenger;
    return result ? result
                  : REAL(CreateDebugUtilsMessengerEXT)(instance, &listener, NULL, &messenger);
}

static VkResult shim_CreateInstance(const VkInstanceCreateInfo *info,
                                    const VkAllocationCallbacks *own, VkInstance *created) {
    (void)own;
    if (shim_hides("driver"))
        return VK_ERROR_INCOMPATIBLE_DRIVER;
    if (info->enabledExtensionCount && shim_hides(info->ppEnabledExtensionNames[0]))
        return VK_ERROR_EXTENSION_NOT_PRESENT;
    VkResult result = injected(INDEX_CreateInstance, "CreateInstance");
    if (!result && !instance)
        result = create_validated_instance(*info);
    shim.objects += !result;
    *created = instance;
    return result;
}

static void shim_DestroyInstance(VkInstance destroyed, const VkAllocationCallbacks *own) {
    (void)destroyed, (void)own;
    shim.objects--;
}

static VkResult shim_EnumerateDeviceExtensionProperties(VkPhysicalDevice physical,
                                                        const char *layer, uint32_t *count,
                                                        VkExtensionProperties *extensions) {
    VkResult result =
        injected(INDEX_EnumerateDeviceExtensionProperties, "EnumerateDeviceExtensionProperties");
    if (!result)
        result = REAL(EnumerateDeviceExtensionProperties)(physical, layer, count, extensions);
    for (uint32_t i = 0; !result && extensions && i < *count; i++) {
        if (shim_hides("extensions") || shim_hides(extensions[i].extensionName))
            *extensions[i].extensionName = 0;
    }
    return result;
}

static void shim_GetPhysicalDeviceProperties(VkPhysicalDevice physical,
                                             VkPhysicalDeviceProperties *properties) {
    REAL(GetPhysicalDeviceProperties)(physical, properties);
    if (shim_hides("1.1"))
        properties->apiVersion = VK_API_VERSION_1_0;
}

static void shim_GetPhysicalDeviceFeatures2(VkPhysicalDevice physical,
                                            VkPhysicalDeviceFeatures2 *features) {
    REAL(GetPhysicalDeviceFeatures2)(physical, features);
    if (shim_hides("shaderFloat64"))
        features->features.shaderFloat64 = VK_FALSE;
    for (VkBaseOutStructure *link = features->pNext; link && shim_hides("sharedAtomics");
         link = link->pNext) {
        if (link->sType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT)
            ((VkPhysicalDeviceShaderAtomicFloatFeaturesEXT *)link)->shaderSharedFloat32AtomicAdd =
                VK_FALSE;
    }
}

static void shim_GetPhysicalDeviceMemoryProperties(VkPhysicalDevice physical,
                                                   VkPhysicalDeviceMemoryProperties *memory) {
    REAL(GetPhysicalDeviceMemoryProperties)(physical, memory);
    for (uint32_t i = 0; i < memory->memoryTypeCount && shim_hides("cached"); i++)
        memory->memoryTypes[i].propertyFlags &= ~VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance owner, const char *name);

// A function of a hidden extension is missing, so that calling it crashes the test.
static PFN_vkVoidFunction shim_GetDeviceProcAddr(VkDevice device, const char *name) {
    return REAL(GetDeviceProcAddr)(device, name) ? vkGetInstanceProcAddr(instance, name) : NULL;
}

PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance owner, const char *name) {
#define ENTRY(function, ...) {"vk" #function, (PFN_vkVoidFunction)shim_##function},
    static const struct {
        const char *name;
        PFN_vkVoidFunction function;
    } own[] = {
        // clang-format off
        FALLIBLE(ENTRY)
        DESTROYERS(ENTRY)
        ENTRY(CreateInstance, )
        ENTRY(DestroyDevice, )
        ENTRY(DestroyInstance, )
        ENTRY(EnumerateDeviceExtensionProperties, )
        ENTRY(GetDeviceProcAddr, )
        ENTRY(GetPhysicalDeviceFeatures2, )
        ENTRY(GetPhysicalDeviceMemoryProperties, )
        ENTRY(GetPhysicalDeviceProperties, )
        // clang-format on
    };
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (!strcmp(own[i].name, name))
            return own[i].function;
    }
    return hardware_function(owner, name);
}
