// What each physical device can do.
#include "backend/arithmetic.h"
#include "backend/vulkan/internal.h"

#include "backend/mesa.h"
#include "backend/subgroups.h"
#include "backend/watchdog.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// An extension that Shoal uses where it exists, and the link of Abilities that describes it.
typedef struct Extension {
    const char *name; // NULL for a part of Vulkan 1.1
    enum { CHAIN_NONE, CHAIN_FEATURES, CHAIN_PROPERTIES } chain;
    VkStructureType type;
    size_t offset;
} Extension;

#define FEATURES(member, type) \
    CHAIN_FEATURES, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(Abilities, member)
#define PROPERTIES(member, type) \
    CHAIN_PROPERTIES, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_##type, offsetof(Abilities, member)

static const Extension extensions[] = {
    {NULL, FEATURES(storage_16, 16BIT_STORAGE_FEATURES)},
    {NULL, FEATURES(variable_pointers, VARIABLE_POINTERS_FEATURES)},
    {NULL, PROPERTIES(allocation_limit, MAINTENANCE_3_PROPERTIES)},
    {NULL, PROPERTIES(identity, ID_PROPERTIES)},
    {NULL, PROPERTIES(subgroups, SUBGROUP_PROPERTIES)},
    {"VK_EXT_scalar_block_layout", FEATURES(scalar_layout, SCALAR_BLOCK_LAYOUT_FEATURES)},
    {"VK_EXT_shader_atomic_float", FEATURES(atomic_float, SHADER_ATOMIC_FLOAT_FEATURES_EXT)},
    {"VK_EXT_shader_atomic_float2", FEATURES(atomic_float_2, SHADER_ATOMIC_FLOAT_2_FEATURES_EXT)},
    {"VK_EXT_shader_subgroup_ballot"},
    {"VK_EXT_shader_subgroup_vote"},
    {"VK_EXT_subgroup_size_control", FEATURES(subgroup_control, SUBGROUP_SIZE_CONTROL_FEATURES)},
    {"VK_KHR_8bit_storage", FEATURES(storage_8, 8BIT_STORAGE_FEATURES)},
    {"VK_KHR_cooperative_matrix", FEATURES(matrices, COOPERATIVE_MATRIX_FEATURES_KHR)},
    {"VK_KHR_driver_properties", PROPERTIES(driver, DRIVER_PROPERTIES)},
    {"VK_KHR_maintenance4", PROPERTIES(buffer_limit, MAINTENANCE_4_PROPERTIES)},
    {"VK_KHR_portability_subset"},
    {"VK_KHR_push_descriptor", PROPERTIES(push_descriptors, PUSH_DESCRIPTOR_PROPERTIES_KHR)},
    {"VK_KHR_shader_atomic_int64", FEATURES(atomic_int64, SHADER_ATOMIC_INT64_FEATURES)},
    {"VK_KHR_shader_float16_int8", FEATURES(narrow_types, SHADER_FLOAT16_INT8_FEATURES)},
    {"VK_KHR_shader_float_controls", PROPERTIES(float_controls, FLOAT_CONTROLS_PROPERTIES)},
    {"VK_KHR_shader_integer_dot_product",
     FEATURES(dot_product, SHADER_INTEGER_DOT_PRODUCT_FEATURES)},
    {"VK_KHR_shader_subgroup_extended_types",
     FEATURES(subgroup_types, SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES)},
    {"VK_KHR_timeline_semaphore", FEATURES(timeline, TIMELINE_SEMAPHORE_FEATURES)},
    {"VK_KHR_uniform_buffer_standard_layout",
     FEATURES(uniform_layout, UNIFORM_BUFFER_STANDARD_LAYOUT_FEATURES)},
    {"VK_KHR_vulkan_memory_model", FEATURES(memory_model, VULKAN_MEMORY_MODEL_FEATURES)},
    {"VK_KHR_zero_initialize_workgroup_memory",
     FEATURES(zeroed_workgroups, ZERO_INITIALIZE_WORKGROUP_MEMORY_FEATURES)},
};
_Static_assert(COUNT_OF(extensions) <= MAX_EXTENSIONS, "Abilities.extensions is too short");

static void add_extension(Abilities *abilities, const Extension *extension) {
    if (extension->name)
        abilities->extensions[abilities->extension_count++] = extension->name;
    if (extension->chain == CHAIN_NONE)
        return;
    void **head = extension->chain == CHAIN_FEATURES ? &abilities->features.pNext
                                                     : &abilities->properties.pNext;
    VkBaseOutStructure header = {extension->type, *head};
    *head = memcpy((char *)abilities + extension->offset, &header, sizeof header);
}

static shoal_status find_extensions(const VulkanDriver *driver, VkPhysicalDevice physical,
                                    Abilities *abilities) {
    const char *action = "list a device's extensions";
    uint32_t count;
    TRY(vulkan_check(driver->vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, NULL),
                     action));
    VkExtensionProperties *offered = calloc(count + 1, sizeof *offered);
    if (!offered)
        return FAIL_NO_MEMORY();
    VkResult result =
        driver->vk.EnumerateDeviceExtensionProperties(physical, NULL, &count, offered);
    for (size_t i = 0; result >= 0 && i < COUNT_OF(extensions); i++) {
        bool found = !extensions[i].name;
        for (uint32_t j = 0; j < count && !found; j++)
            found = !strcmp(offered[j].extensionName, extensions[i].name);
        if (found)
            add_extension(abilities, &extensions[i]);
    }
    free(offered);
    return vulkan_check(result, action);
}

// A family without graphics is the best: it runs beside the desktop, and NVIDIA's starts a batch in
// half the time.
static void choose_queue_family(const VulkanDriver *driver, VkPhysicalDevice physical,
                                Abilities *abilities) {
    VkQueueFamilyProperties families[16];
    uint32_t count = COUNT_OF(families);
    driver->vk.GetPhysicalDeviceQueueFamilyProperties(physical, &count, families);
    abilities->queue_family = NOWHERE;
    for (uint32_t i = 0; i < count; i++) {
        VkQueueFlags flags = families[i].queueFlags;
        bool better = abilities->queue_family == NOWHERE ||
                      (!(flags & VK_QUEUE_GRAPHICS_BIT) && families[i].timestampValidBits &&
                       families[abilities->queue_family].queueFlags & VK_QUEUE_GRAPHICS_BIT);
        if (flags & VK_QUEUE_COMPUTE_BIT && better) {
            abilities->queue_family = i;
            abilities->timestamp_bits = families[i].timestampValidBits;
        }
    }
}

shoal_status vulkan_query(const VulkanDriver *driver, VkPhysicalDevice physical,
                          Abilities *abilities) {
    *abilities = (Abilities){.features.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2,
                             .properties.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
    TRY(find_extensions(driver, physical, abilities));
    driver->vk.GetPhysicalDeviceFeatures2(physical, &abilities->features);
    driver->vk.GetPhysicalDeviceProperties2(physical, &abilities->properties);
    driver->vk.GetPhysicalDeviceMemoryProperties(physical, &abilities->memory);
    abilities->matrices.cooperativeMatrixRobustBufferAccess = false; // kernels check their own
    abilities->unified = vulkan_is_unified(abilities);
    abilities->has_readback = vulkan_has_readback(abilities);
    choose_queue_family(driver, physical, abilities);
    return SHOAL_OK;
}

static uint64_t feature_flags(const Abilities *abilities) {
    const VkPhysicalDeviceFeatures *core = &abilities->features.features;
    const struct {
        uint64_t flag;
        bool present;
    } features[] = {
        {SHOAL_FEATURE_COMPUTE, true},
        {SHOAL_FEATURE_F64, core->shaderFloat64},
        {SHOAL_FEATURE_I64, core->shaderInt64},
        {SHOAL_FEATURE_F16, abilities->narrow_types.shaderFloat16},
        {SHOAL_FEATURE_I16, core->shaderInt16},
        {SHOAL_FEATURE_I8, abilities->narrow_types.shaderInt8},
        {SHOAL_FEATURE_STORAGE_16, abilities->storage_16.storageBuffer16BitAccess},
        {SHOAL_FEATURE_STORAGE_8, abilities->storage_8.storageBuffer8BitAccess},
        {SHOAL_FEATURE_ATOMIC_I64, abilities->atomic_int64.shaderBufferInt64Atomics},
        {SHOAL_FEATURE_ATOMIC_F32, abilities->atomic_float.shaderBufferFloat32AtomicAdd},
        {SHOAL_FEATURE_ATOMIC_F64, abilities->atomic_float.shaderBufferFloat64AtomicAdd},
        {SHOAL_FEATURE_ATOMIC_FLOAT_MIN_MAX,
         abilities->atomic_float_2.shaderBufferFloat32AtomicMinMax},
        {SHOAL_FEATURE_TIMESTAMPS, abilities->timestamp_bits != 0},
    };
    uint64_t flags = 0;
    if (abilities->subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT)
        flags = subgroup_features(abilities->subgroups.supportedOperations);
    for (size_t i = 0; i < COUNT_OF(features); i++)
        flags |= features[i].present ? features[i].flag : 0;
    return flags;
}

static shoal_device_type device_type(VkPhysicalDeviceType type) {
    switch (type) {
    case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
        return SHOAL_DEVICE_DISCRETE_GPU;
    case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
        return SHOAL_DEVICE_INTEGRATED_GPU;
    case VK_PHYSICAL_DEVICE_TYPE_CPU:
        return SHOAL_DEVICE_CPU;
    default:
        return SHOAL_DEVICE_OTHER;
    }
}

static void describe_memory(const Abilities *abilities, shoal_device_info *info) {
    uint64_t largest_heap;
    vulkan_measure_memory(abilities, &info->memory, &largest_heap);
    info->max_buffer = MIN(largest_heap, abilities->allocation_limit.maxMemoryAllocationSize);
    if (abilities->buffer_limit.maxBufferSize)
        info->max_buffer = MIN(info->max_buffer, abilities->buffer_limit.maxBufferSize);
    uint32_t range = abilities->properties.properties.limits.maxStorageBufferRange;
    info->max_binding = MIN(info->max_buffer, range / 4 * 4);
}

static void describe(const Abilities *abilities, Adapter *adapter) {
    const VkPhysicalDeviceProperties *properties = &abilities->properties.properties;
    const VkPhysicalDeviceLimits *limits = &properties->limits;
    bool cpu = properties->deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    bool is_nvidia = properties->vendorID == VENDOR_NVIDIA;
    bool is_llvmpipe = properties->vendorID == VK_VENDOR_ID_MESA;
    *adapter = (Adapter){
        .info = {.type = device_type(properties->deviceType),
                 .vendor_id = properties->vendorID,
                 .device_id = properties->deviceID,
                 .features = feature_flags(abilities),
                 .max_bindings = MIN(limits->maxPerStageDescriptorStorageBuffers, MAX_SLOTS),
                 .max_workgroup_threads = limits->maxComputeWorkGroupInvocations,
                 .max_workgroup_memory = limits->maxComputeSharedMemorySize,
                 .subgroup_size = abilities->subgroups.subgroupSize},
        .max_inline_block = limits->maxPushConstantsSize,
        .cpu_lanes = cpu ? abilities->subgroups.subgroupSize : 0,
        .cuts_loops = is_llvmpipe && is_old_mesa(abilities->driver.driverInfo),
        .arithmetic = shader_arithmetic(properties->vendorID, is_llvmpipe),
        .quirks = shader_quirks(properties->vendorID),
        .binding_alignment = (uint32_t)MAX(16, MAX(limits->minStorageBufferOffsetAlignment,
                                                   limits->minUniformBufferOffsetAlignment)),
        .max_uniform_binding = limits->maxUniformBufferRange,
        .max_uniform_blocks = limits->maxPerStageDescriptorUniformBuffers,
        .binds_log_as_image = true,
        .binds_block_as_uniform = true,
        .has_readback = abilities->has_readback,
        .holds_commands = true,
        .binds_host = true,
        .indirect_dispatch = true,
        .unified = abilities->unified,
    };
    adapter->quirks.drops_zeros = vulkan_is_mesa(abilities);
    adapter->quirks.skips_half_rounding = adapter->quirks.misreads_low_bits = is_nvidia;
    shoal_device_info *info = &adapter->info;
    adapter->arithmetic.integer_dots = abilities->dot_product.shaderIntegerDotProduct;
    describe_memory(abilities, info);
    memcpy(info->max_workgroup_size, limits->maxComputeWorkGroupSize,
           sizeof info->max_workgroup_size);
    memcpy(info->max_groups, limits->maxComputeWorkGroupCount, sizeof info->max_groups);
    snprintf(info->name, sizeof info->name, "%s", properties->deviceName);
    if (*abilities->driver.driverName)
        snprintf(info->driver, sizeof info->driver, "%.64s %.190s", abilities->driver.driverName,
                 abilities->driver.driverInfo);
    else
        snprintf(info->driver, sizeof info->driver, "version %#x", properties->driverVersion);
    adapter->watchdog = assume_watchdog(info);
    if (!cpu)
        memcpy(adapter->uuid, abilities->identity.deviceUUID, sizeof adapter->uuid);
}

shoal_status vulkan_list_adapters(VulkanDriver *driver, AdapterList *list) {
    VkPhysicalDevice found[MAX_ADAPTERS];
    uint32_t count = MAX_ADAPTERS;
    VkResult result = driver->vk.EnumeratePhysicalDevices(driver->instance, &count, found);
    if (result == VK_ERROR_INITIALIZATION_FAILED) // how a loader says that no driver has a device
        count = 0;
    else
        TRY(vulkan_check(result, "list its devices"));

    list->count = 0;
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        driver->vk.GetPhysicalDeviceProperties(found[i], &properties);
        if (properties.apiVersion < VK_API_VERSION_1_1) {
            snprintf(list->problem, sizeof list->problem,
                     "%s has only Vulkan 1.0; update its driver", properties.deviceName);
            continue;
        }
        Abilities abilities;
        TRY(vulkan_query(driver, found[i], &abilities));
        if (abilities.queue_family == NOWHERE)
            continue;
        driver->physical[list->count] = found[i];
        Adapter *adapter = &list->adapters[list->count++];
        describe(&abilities, adapter);
        vulkan_list_matrix_shapes(driver, found[i], &abilities, &adapter->info);
    }
    if (list->count)
        return SHOAL_OK;
    return FAIL(SHOAL_ERROR_NO_DEVICE, "%s",
                *list->problem ? list->problem
                               : "Vulkan found no device; install " VULKAN_DRIVER_ADVICE);
}
