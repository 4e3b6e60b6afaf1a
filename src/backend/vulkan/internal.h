// What the files of the Vulkan back end share.
#pragma once

#include "backend/vulkan/driver.h"

#include <stdatomic.h>
#include <string.h>

enum { MAX_EXTENSIONS = 32 };

// What a physical device offers. It points into itself, so it must not be copied.
typedef struct Abilities {
    const char *extensions[MAX_EXTENSIONS]; // those that Shoal uses
    uint32_t extension_count;

    // Two chains. A link is left as zeros where the device lacks its extension.
    VkPhysicalDeviceFeatures2 features;
    VkPhysicalDevice16BitStorageFeatures storage_16;
    VkPhysicalDevice8BitStorageFeatures storage_8;
    VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices;
    VkPhysicalDeviceScalarBlockLayoutFeatures scalar_layout;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float;
    VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT atomic_float_2;
    VkPhysicalDeviceShaderAtomicInt64Features atomic_int64;
    VkPhysicalDeviceShaderFloat16Int8Features narrow_types;
    VkPhysicalDeviceShaderIntegerDotProductFeatures dot_product;
    VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures subgroup_types;
    VkPhysicalDeviceSubgroupSizeControlFeatures subgroup_control;
    VkPhysicalDeviceTimelineSemaphoreFeatures timeline;
    VkPhysicalDeviceUniformBufferStandardLayoutFeatures uniform_layout;
    VkPhysicalDeviceVariablePointersFeatures variable_pointers;
    VkPhysicalDeviceVulkanMemoryModelFeatures memory_model;
    VkPhysicalDeviceZeroInitializeWorkgroupMemoryFeatures zeroed_workgroups;

    VkPhysicalDeviceProperties2 properties;
    VkPhysicalDeviceDriverProperties driver;
    VkPhysicalDeviceFloatControlsProperties float_controls;
    VkPhysicalDeviceIDProperties identity;
    VkPhysicalDeviceMaintenance3Properties allocation_limit;
    VkPhysicalDeviceMaintenance4Properties buffer_limit;
    VkPhysicalDevicePushDescriptorPropertiesKHR push_descriptors;
    VkPhysicalDeviceSubgroupProperties subgroups;

    VkPhysicalDeviceMemoryProperties memory;
    bool unified, has_readback; // as in Adapter
    uint32_t queue_family;      // or NOWHERE
    uint32_t timestamp_bits;
} Abilities;

static inline bool vulkan_is_mesa(const Abilities *abilities) {
    return strstr(abilities->driver.driverInfo, "Mesa");
}

typedef struct VulkanMemory {
    VkBuffer buffer;
    VkDeviceMemory allocation;
    VkDeviceSize allocated;
    VkBufferView view; // of the fault log, once a kernel has needed it as an image
} VulkanMemory;

typedef struct VulkanPipeline {
    VkPipeline pipeline;
    VkPipelineLayout layout;
    VkDescriptorSetLayout set_layout;
    uint32_t block_size; // of its push constants
    bool pushes_descriptors;
    bool cold; // the driver has still to compile it; see warm_up.c
    struct WarmUp *warm_up;
    VkDescriptorType types[]; // one for each slot
} VulkanPipeline;

// Reading a dispatch's counts from a buffer is work of its own kind. A set of them has the bit 1 <<
// kind for each.
typedef enum Work { WORK_KERNEL, WORK_TRANSFER, WORK_COUNTS, WORK_KINDS } Work;

// Lets a barrier name only the kinds of work that it stands between.
typedef struct Order {
    uint8_t unordered[WORK_KINDS]; // earlier work that work of this kind would not wait for
    uint8_t awaited[WORK_KINDS];   // the part of it that the next work of this kind must wait for
} Order;

// A command buffer, and what must live as long as its commands.
typedef struct Encoder {
    VkCommandPool pool;
    VkCommandBuffer commands;
    struct DescriptorPool *descriptor_pools, *descriptor_pool; // a list, and the one in use
    Order order;
    uint8_t work, host_writes; // all the work in it, and that which writes to mapped memory
    const VulkanPipeline *bound;
    VkDescriptorBufferInfo bound_buffers[MAX_SLOTS];
} Encoder;

typedef struct Batch {
    Encoder encoder;
    uint64_t tick; // it is free once the timeline reaches this
} Batch;

// Stands for one tick on a device that has no timeline semaphores.
typedef struct TickFence {
    VkFence fence;
    atomic_uint waiters;
} TickFence;

typedef struct VulkanDevice {
    DeviceFunctions vk;
    VkDevice device;
    VkQueue queue;
    const VulkanDriver *driver;
    VkPhysicalDevice physical;
    Abilities abilities;

    VkSemaphore timeline; // or else `fences`, by tick
    bool hides_hangs;     // `timeline` passes work that was cut short, and only a wait tells
    TickFence fences[MAX_IN_FLIGHT];
    _Atomic uint64_t submitted, reached;
    atomic_bool failed;
    Batch *batches[MAX_IN_FLIGHT + 1]; // made as they are needed
    Batch *open;                       // has the commands that are not yet submitted
    Order order;                       // as the last batch left it
    VkQueryPool timestamps;
    // A CPU device copies them here, since asking lavapipe for one waits for all work in flight.
    Memory times;
} VulkanDevice;

// Creates a VkType, or returns the failure. A call that fails may leave anything in its output, so
// `handle` is set only on success.
#define VULKAN_CREATE(owner, Type, info, handle, action) \
    do { \
        Vk##Type created; \
        TRY(vulkan_check((owner)->vk.Create##Type((owner)->device, info, NULL, &created), \
                         action)); \
        (handle) = created; \
    } while (0)

// adapter.c
shoal_status vulkan_query(const VulkanDriver *driver, VkPhysicalDevice physical,
                          Abilities *abilities);
shoal_status vulkan_list_adapters(VulkanDriver *driver, AdapterList *list);

// float_controls.c
void vulkan_preserve_special_floats(const Abilities *abilities, Module *module);

// matrix_shapes.c
void vulkan_list_matrix_shapes(const VulkanDriver *driver, VkPhysicalDevice physical,
                               const Abilities *abilities, shoal_device_info *info);

// device.c
shoal_status vulkan_device_open(void *driver, uint32_t index, void **opened);
void vulkan_device_close(void *state);
void vulkan_native(void *state, shoal_native_device *native);

// features.c. The module has been written.
const char *vulkan_missing_feature(const Abilities *abilities, const Module *module);

// layouts.c. Whether a block keeps the rules of Vulkan 1.1, with its arrays, matrices and structs
// aligned to at least that much.
bool vulkan_block_is_aligned(const Inst *variable, uint32_t least_alignment);

// memory.c
bool vulkan_is_unified(const Abilities *abilities);
bool vulkan_has_readback(const Abilities *abilities);
// The bytes that buffers can have in all, and the most that lie in one heap.
void vulkan_measure_memory(const Abilities *abilities, uint64_t *total, uint64_t *largest);
// Lets the device see what the host wrote to a range, if that is of MEMORY_READBACK.
shoal_status vulkan_flush(const VulkanDevice *device, const Memory *memory, uint64_t offset,
                          uint64_t size);
shoal_status vulkan_invalidate(void *state, const Memory *memory, uint64_t offset, uint64_t size);
shoal_status vulkan_memory_create(void *state, Memory *memory);
void vulkan_memory_destroy(void *state, Memory *memory);

// pipeline.c
void vulkan_translate(Arena *arena, void *state, Program *program);
void *vulkan_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary);
void vulkan_pipeline_destroy(void *state, void *pipeline);

// encoder.c. An encoder starts as zeros, and may begin again once its commands are complete.
shoal_status vulkan_encoder_begin(VulkanDevice *device, Encoder *encoder, bool replayable);
shoal_status vulkan_encode(VulkanDevice *device, Encoder *encoder, const Command *command);
// Lets the host see what the commands so far wrote to mapped memory.
void vulkan_encode_host_barrier(VulkanDevice *device, const Encoder *encoder);
void vulkan_encoder_destroy(VulkanDevice *device, Encoder *encoder);

// queue.c
shoal_status vulkan_queue_open(VulkanDevice *device);
void vulkan_queue_close(VulkanDevice *device);
// Comes before anything is destroyed. The core gives up on a device whose queue fails, though
// earlier work may still be running.
void vulkan_drain_if_failed(const VulkanDevice *device);
shoal_status vulkan_execute(void *state, const Command *command);
shoal_status vulkan_submit(void *state, uint64_t tick);
shoal_status vulkan_completed(void *state, uint64_t *tick);
shoal_status vulkan_wait(void *state, uint64_t tick, uint64_t nanoseconds);
shoal_status vulkan_elapsed(void *state, uint32_t from, uint32_t to, double *seconds);

// recording.c. A recording is an Encoder.
shoal_status vulkan_record(void *state, const Command *commands, size_t count, void **recording);
void vulkan_recording_destroy(void *state, void *recording);

// warm_up.c
shoal_status vulkan_warm_up(VulkanDevice *device, const Command *command);
void vulkan_warm_up_destroy(VulkanDevice *device, VulkanPipeline *pipeline);

static inline bool vulkan_needs_warm_up(const Command *command) {
    return command->kind == COMMAND_DISPATCH &&
           ((const VulkanPipeline *)command->dispatch.pipeline)->cold;
}
