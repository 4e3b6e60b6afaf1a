// Writes commands, and the barriers between them, into a command buffer.
#include "backend/vulkan/internal.h"

#include <stdlib.h>
#include <string.h>

enum { POOL_SETS = 256, POOL_DESCRIPTORS = 2048 };

// For a pipeline that cannot push its descriptors. Counting what is taken keeps within the pool,
// which not every driver can be trusted to refuse cleanly.
typedef struct DescriptorPool {
    struct DescriptorPool *next;
    VkDescriptorPool pool;
    uint32_t sets, descriptors;
} DescriptorPool;

static const struct {
    VkPipelineStageFlags stage;
    VkAccessFlags reads, writes;
} scopes[WORK_KINDS] = {
    [WORK_KERNEL] = {VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                     VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_UNIFORM_READ_BIT,
                     VK_ACCESS_SHADER_WRITE_BIT},
    [WORK_TRANSFER] = {VK_PIPELINE_STAGE_TRANSFER_BIT, VK_ACCESS_TRANSFER_READ_BIT,
                       VK_ACCESS_TRANSFER_WRITE_BIT},
    [WORK_COUNTS] = {VK_PIPELINE_STAGE_DRAW_INDIRECT_BIT, VK_ACCESS_INDIRECT_COMMAND_READ_BIT},
};

static void encode_barrier(const VulkanDevice *device, const Encoder *encoder, unsigned earlier,
                           VkPipelineStageFlags later_stage, VkAccessFlags later_access) {
    VkMemoryBarrier barrier = {.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .dstAccessMask = later_access};
    VkPipelineStageFlags stages = 0;
    for (Work work = 0; work < WORK_KINDS; work++) {
        if (earlier & 1U << work) {
            stages |= scopes[work].stage;
            barrier.srcAccessMask |= scopes[work].writes;
        }
    }
    if (stages)
        device->vk.CmdPipelineBarrier(encoder->commands, stages, later_stage, 0, 1, &barrier, 0,
                                      NULL, 0, NULL);
}

void vulkan_encode_host_barrier(VulkanDevice *device, const Encoder *encoder) {
    encode_barrier(device, encoder, encoder->host_writes, VK_PIPELINE_STAGE_HOST_BIT,
                   VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
}

// The barriers themselves wait until work of each kind comes.
static void await_all(Order *order) {
    memcpy(order->awaited, order->unordered, sizeof order->awaited);
}

// Comes before each command, which does the set of work `coming`.
static void start_work(const VulkanDevice *device, Encoder *encoder, unsigned coming) {
    Order *order = &encoder->order;
    unsigned earlier = 0;
    VkPipelineStageFlags stages = 0;
    VkAccessFlags access = 0;
    for (Work work = 0; work < WORK_KINDS; work++) {
        if (coming & 1U << work) {
            earlier |= order->awaited[work];
            stages |= scopes[work].stage;
            access |= scopes[work].reads | scopes[work].writes;
            order->unordered[work] &= ~order->awaited[work];
            order->awaited[work] = 0;
        }
        order->unordered[work] |= coming;
    }
    encode_barrier(device, encoder, earlier, stages, access);
    encoder->work |= coming;
}

static VkBuffer use_buffer(Encoder *encoder, const Memory *memory, Work work, bool written) {
    if (written && memory->mapped)
        encoder->host_writes |= 1U << work;
    return ((const VulkanMemory *)memory->state)->buffer;
}

static shoal_status find_descriptor_pool(VulkanDevice *device, Encoder *encoder, uint32_t count) {
    DescriptorPool **link = &encoder->descriptor_pools;
    DescriptorPool *pool = encoder->descriptor_pool;
    if (pool && pool->sets < POOL_SETS && pool->descriptors + count <= POOL_DESCRIPTORS)
        return SHOAL_OK;
    if (pool)
        link = &pool->next;
    if (!*link && !(*link = calloc(1, sizeof *pool)))
        return FAIL_NO_MEMORY();
    pool = *link;
    if (pool->pool) {
        device->vk.ResetDescriptorPool(device->device, pool->pool, 0);
        pool->sets = pool->descriptors = 0;
    } else {
        VkDescriptorPoolSize sizes[] = {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, POOL_DESCRIPTORS},
                                        {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, POOL_DESCRIPTORS},
                                        {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, POOL_SETS}};
        VkDescriptorPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                           .maxSets = POOL_SETS,
                                           .poolSizeCount = COUNT_OF(sizes),
                                           .pPoolSizes = sizes};
        VULKAN_CREATE(device, DescriptorPool, &info, pool->pool, "create a descriptor pool");
    }
    encoder->descriptor_pool = pool;
    return SHOAL_OK;
}

static shoal_status allocate_set(VulkanDevice *device, Encoder *encoder,
                                 const VulkanPipeline *pipeline, uint32_t count,
                                 VkDescriptorSet *set) {
    TRY(find_descriptor_pool(device, encoder, count));
    DescriptorPool *pool = encoder->descriptor_pool;
    pool->sets++;
    pool->descriptors += count;
    VkDescriptorSetAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                        .descriptorPool = pool->pool,
                                        .descriptorSetCount = 1,
                                        .pSetLayouts = &pipeline->set_layout};
    return vulkan_check(device->vk.AllocateDescriptorSets(device->device, &info, set),
                        "allocate a descriptor set");
}

static shoal_status view_as_image(const VulkanDevice *device, VulkanMemory *log) {
    VkBufferViewCreateInfo info = {.sType = VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO,
                                   .buffer = log->buffer,
                                   .format = VK_FORMAT_R32_UINT,
                                   .range = sizeof(FaultLog)};
    if (!log->view)
        VULKAN_CREATE(device, BufferView, &info, log->view, "bind its log of faults");
    return SHOAL_OK;
}

static shoal_status bind_buffers(VulkanDevice *device, Encoder *encoder, const Command *command,
                                 const VkDescriptorBufferInfo *buffers) {
    const VulkanPipeline *pipeline = command->dispatch.pipeline;
    uint32_t count = command->dispatch.binding_count;
    VkDescriptorSet set = VK_NULL_HANDLE;
    if (!pipeline->pushes_descriptors)
        TRY(allocate_set(device, encoder, pipeline, count, &set));
    VkWriteDescriptorSet writes[MAX_SLOTS];
    for (uint32_t i = 0; i < count; i++)
        writes[i] = (VkWriteDescriptorSet){.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                           .dstSet = set,
                                           .dstBinding = i,
                                           .descriptorCount = 1,
                                           .descriptorType = pipeline->types[i],
                                           .pBufferInfo = &buffers[i]};
    if (pipeline->types[count - 1] == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER) {
        VulkanMemory *log = command->dispatch.bindings[count - 1].memory->state;
        TRY(view_as_image(device, log));
        writes[count - 1].pTexelBufferView = &log->view;
    }
    if (pipeline->pushes_descriptors) {
        device->vk.CmdPushDescriptorSetKHR(encoder->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                           pipeline->layout, 0, count, writes);
    } else {
        device->vk.UpdateDescriptorSets(device->device, count, writes, 0, NULL);
        device->vk.CmdBindDescriptorSets(encoder->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                         pipeline->layout, 0, 1, &set, 0, NULL);
    }
    memcpy(encoder->bound_buffers, buffers, count * sizeof *buffers);
    return SHOAL_OK;
}

static shoal_status encode_dispatch(VulkanDevice *device, Encoder *encoder,
                                    const Command *command) {
    const VulkanPipeline *pipeline = command->dispatch.pipeline;
    uint32_t count = command->dispatch.binding_count;
    VkDescriptorBufferInfo buffers[MAX_SLOTS];
    for (uint32_t i = 0; i < count; i++) {
        const Binding *binding = &command->dispatch.bindings[i];
        buffers[i] = (VkDescriptorBufferInfo){
            use_buffer(encoder, binding->memory, WORK_KERNEL, binding->written), binding->offset,
            binding->size};
    }
    bool switches = encoder->bound != pipeline;
    if (count &&
        (switches || memcmp(buffers, encoder->bound_buffers, count * sizeof *buffers) != 0))
        TRY(bind_buffers(device, encoder, command, buffers));
    if (switches)
        device->vk.CmdBindPipeline(encoder->commands, VK_PIPELINE_BIND_POINT_COMPUTE,
                                   pipeline->pipeline);
    encoder->bound = pipeline;
    if (pipeline->block_size)
        device->vk.CmdPushConstants(encoder->commands, pipeline->layout,
                                    VK_SHADER_STAGE_COMPUTE_BIT, 0, pipeline->block_size,
                                    command->dispatch.block);
    const Memory *counts = command->dispatch.indirect;
    const uint32_t *groups = command->dispatch.groups;
    start_work(device, encoder, 1U << WORK_KERNEL | (counts ? 1U << WORK_COUNTS : 0));
    if (counts)
        device->vk.CmdDispatchIndirect(encoder->commands,
                                       use_buffer(encoder, counts, WORK_COUNTS, false),
                                       command->dispatch.indirect_offset);
    else
        device->vk.CmdDispatch(encoder->commands, groups[0], groups[1], groups[2]);
    return SHOAL_OK;
}

static shoal_status encode_timestamp(VulkanDevice *device, Encoder *encoder, uint32_t slot) {
    if (!device->timestamps) {
        VkQueryPoolCreateInfo info = {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                      .queryType = VK_QUERY_TYPE_TIMESTAMP,
                                      .queryCount = TIMESTAMP_SLOTS};
        VULKAN_CREATE(device, QueryPool, &info, device->timestamps, "create its timers");
    }
    if (!device->times.state &&
        device->abilities.properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU) {
        device->times = (Memory){MEMORY_HOST, TIMESTAMP_SLOTS * sizeof(uint64_t)};
        TRY(vulkan_memory_create(device, &device->times));
    }
    if (device->times.state) { // the slot's last copy must be over
        await_all(&encoder->order);
        start_work(device, encoder, 1U << WORK_TRANSFER);
    }
    device->vk.CmdResetQueryPool(encoder->commands, device->timestamps, slot, 1);
    device->vk.CmdWriteTimestamp(encoder->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT,
                                 device->timestamps, slot);
    if (device->times.state)
        device->vk.CmdCopyQueryPoolResults(encoder->commands, device->timestamps, slot, 1,
                                           use_buffer(encoder, &device->times, WORK_TRANSFER, true),
                                           slot * sizeof(uint64_t), sizeof(uint64_t),
                                           VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
    return SHOAL_OK;
}

static void encode_replay(const VulkanDevice *device, Encoder *encoder, const Encoder *recording) {
    await_all(&encoder->order);
    start_work(device, encoder, recording->work);
    device->vk.CmdExecuteCommands(encoder->commands, 1, &recording->commands);
    await_all(&encoder->order);
    encoder->host_writes |= recording->host_writes;
    encoder->bound = NULL;
}

// What the device only writes is flushed too, or the host's cache could later write an older
// content over it.
static shoal_status flush_ranges(const VulkanDevice *device, const Command *command) {
    if (command->kind == COMMAND_COPY) {
        TRY(vulkan_flush(device, command->copy.from, command->copy.from_offset,
                         command->copy.size));
        return vulkan_flush(device, command->copy.to, command->copy.to_offset, command->copy.size);
    }
    if (command->kind == COMMAND_FILL)
        return vulkan_flush(device, command->fill.memory, command->fill.offset, command->fill.size);
    for (uint32_t i = 0; command->kind == COMMAND_DISPATCH && i < command->dispatch.binding_count;
         i++) {
        const Binding *binding = &command->dispatch.bindings[i];
        TRY(vulkan_flush(device, binding->memory, binding->offset, binding->size));
    }
    return SHOAL_OK;
}

shoal_status vulkan_encode(VulkanDevice *device, Encoder *encoder, const Command *command) {
    if (device->abilities.has_readback)
        TRY(flush_ranges(device, command));
    if (command->barrier)
        await_all(&encoder->order);
    switch (command->kind) {
    case COMMAND_DISPATCH:
        return encode_dispatch(device, encoder, command);
    case COMMAND_COPY: {
        VkBufferCopy region = {command->copy.from_offset, command->copy.to_offset,
                               command->copy.size};
        start_work(device, encoder, 1U << WORK_TRANSFER);
        device->vk.CmdCopyBuffer(
            encoder->commands, use_buffer(encoder, command->copy.from, WORK_TRANSFER, false),
            use_buffer(encoder, command->copy.to, WORK_TRANSFER, true), 1, &region);
        break;
    }
    case COMMAND_FILL:
        start_work(device, encoder, 1U << WORK_TRANSFER);
        device->vk.CmdFillBuffer(encoder->commands,
                                 use_buffer(encoder, command->fill.memory, WORK_TRANSFER, true),
                                 command->fill.offset, command->fill.size, command->fill.pattern);
        break;
    case COMMAND_TIMESTAMP:
        return encode_timestamp(device, encoder, command->timestamp);
    case COMMAND_REPLAY:
        encode_replay(device, encoder, command->recording);
        break;
    }
    return SHOAL_OK;
}

static shoal_status create_commands(VulkanDevice *device, Encoder *encoder, bool replayable) {
    VkCommandPoolCreateInfo pool = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = replayable ? 0 : VK_COMMAND_POOL_CREATE_TRANSIENT_BIT,
                                    .queueFamilyIndex = device->abilities.queue_family};
    if (!encoder->pool)
        VULKAN_CREATE(device, CommandPool, &pool, encoder->pool, "create a command pool");
    VkCommandBufferAllocateInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = encoder->pool,
                                        .level = replayable ? VK_COMMAND_BUFFER_LEVEL_SECONDARY
                                                            : VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                        .commandBufferCount = 1};
    return vulkan_check(
        device->vk.AllocateCommandBuffers(device->device, &info, &encoder->commands),
        "allocate a command buffer");
}

shoal_status vulkan_encoder_begin(VulkanDevice *device, Encoder *encoder, bool replayable) {
    if (encoder->commands)
        TRY(vulkan_check(device->vk.ResetCommandPool(device->device, encoder->pool, 0),
                         "reuse a command buffer"));
    else
        TRY(create_commands(device, encoder, replayable));
    encoder->descriptor_pool = NULL;
    encoder->bound = NULL;
    encoder->work = encoder->host_writes = 0;

    VkCommandBufferInheritanceInfo inherited = {
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
    VkCommandBufferBeginInfo info = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                     .flags = replayable
                                                  ? VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT
                                                  : VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
                                     .pInheritanceInfo = replayable ? &inherited : NULL};
    return vulkan_check(device->vk.BeginCommandBuffer(encoder->commands, &info),
                        "begin a command buffer");
}

void vulkan_encoder_destroy(VulkanDevice *device, Encoder *encoder) {
    device->vk.DestroyCommandPool(device->device, encoder->pool, NULL);
    for (DescriptorPool *pool = encoder->descriptor_pools, *next; pool; pool = next) {
        next = pool->next;
        device->vk.DestroyDescriptorPool(device->device, pool->pool, NULL);
        free(pool);
    }
}
