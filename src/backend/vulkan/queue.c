// Batches of commands, and the timeline that tells when they are complete.
#include "backend/vulkan/internal.h"

#include "os/os.h"

#include <stdlib.h>
#include <string.h>

shoal_status vulkan_queue_open(VulkanDevice *device) {
    if (device->abilities.timeline.timelineSemaphore) {
        VkSemaphoreTypeCreateInfo type = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                          .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
        VkSemaphoreCreateInfo info = {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &type};
        VULKAN_CREATE(device, Semaphore, &info, device->timeline, "create a semaphore");
        device->hides_hangs = vulkan_is_mesa(&device->abilities);
        return SHOAL_OK;
    }
    VkFenceCreateInfo info = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    for (size_t i = 0; i < COUNT_OF(device->fences); i++)
        VULKAN_CREATE(device, Fence, &info, device->fences[i].fence, "create a fence");
    return SHOAL_OK;
}

void vulkan_queue_close(VulkanDevice *device) {
    for (size_t i = 0; i < COUNT_OF(device->batches) && device->batches[i]; i++) {
        vulkan_encoder_destroy(device, &device->batches[i]->encoder);
        free(device->batches[i]);
    }
    for (size_t i = 0; i < COUNT_OF(device->fences); i++)
        device->vk.DestroyFence(device->device, device->fences[i].fence, NULL);
    device->vk.DestroySemaphore(device->device, device->timeline, NULL);
    device->vk.DestroyQueryPool(device->device, device->timestamps, NULL);
    if (device->times.state)
        vulkan_memory_destroy(device, &device->times);
}

static shoal_status check_queue(VulkanDevice *device, VkResult result, const char *action) {
    if (result < 0)
        device->failed = true;
    return vulkan_check(result, action);
}

void vulkan_drain_if_failed(const VulkanDevice *device) {
    if (device->failed)
        device->vk.DeviceWaitIdle(device->device);
}

static void note_reached(VulkanDevice *device, uint64_t tick) {
    uint64_t known = device->reached;
    while (known < tick && !atomic_compare_exchange_weak(&device->reached, &known, tick))
        continue;
}

// A fence is reused once its tick is known to be reached, so a waiter signs in before it looks.
static VkResult wait_for_fence(VulkanDevice *device, uint64_t tick, uint64_t nanoseconds) {
    TickFence *fence = &device->fences[tick % MAX_IN_FLIGHT];
    VkResult result = VK_SUCCESS;
    fence->waiters++;
    if (device->reached < tick)
        result = device->vk.WaitForFences(device->device, 1, &fence->fence, true, nanoseconds);
    fence->waiters--;
    return result;
}

static VkResult wait_for_timeline(const VulkanDevice *device, uint64_t tick, uint64_t nanoseconds) {
    VkSemaphoreWaitInfo info = {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                .semaphoreCount = 1,
                                .pSemaphores = &device->timeline,
                                .pValues = &tick};
    return device->vk.WaitSemaphoresKHR(device->device, &info, nanoseconds);
}

static VkResult read_timeline(const VulkanDevice *device, uint64_t *tick) {
    VkResult result =
        device->vk.GetSemaphoreCounterValueKHR(device->device, device->timeline, tick);
    if (result)
        return result;
    // Some drivers report a lost device only by setting its semaphores to the highest value.
    if (*tick == UINT64_MAX)
        return VK_ERROR_DEVICE_LOST;
    return device->hides_hangs && *tick > device->reached ? wait_for_timeline(device, *tick, 0)
                                                          : VK_SUCCESS;
}

shoal_status vulkan_completed(void *state, uint64_t *tick) {
    VulkanDevice *device = state;
    VkResult result = VK_SUCCESS;
    uint64_t reached = device->reached;
    if (device->timeline) {
        result = read_timeline(device, &reached);
    } else {
        while (reached < device->submitted && !(result = wait_for_fence(device, reached + 1, 0)))
            reached++;
    }
    TRY(check_queue(device, result, "tell how far the device has come"));
    note_reached(device, reached);
    *tick = reached;
    return SHOAL_OK;
}

shoal_status vulkan_wait(void *state, uint64_t tick, uint64_t nanoseconds) {
    VulkanDevice *device = state;
    return check_queue(device,
                       device->timeline ? wait_for_timeline(device, tick, nanoseconds)
                                        : wait_for_fence(device, tick, nanoseconds),
                       "wait for the device");
}

// The first that is free, so that a program with little in flight keeps to a few warm batches.
static Batch **find_batch(VulkanDevice *device) {
    Batch **batch = device->batches;
    uint64_t reached = device->reached;
    while (*batch && (*batch)->tick > reached)
        batch++;
    return batch;
}

static shoal_status open_batch(VulkanDevice *device) {
    Batch **place = find_batch(device);
    if (!*place) {
        uint64_t reached;
        TRY(vulkan_completed(device, &reached));
        place = find_batch(device);
    }
    if (!*place && !(*place = calloc(1, sizeof **place)))
        return FAIL_NO_MEMORY();
    Batch *batch = *place;
    TRY(vulkan_encoder_begin(device, &batch->encoder, false));
    batch->encoder.order = device->order;
    device->open = batch;
    return SHOAL_OK;
}

shoal_status vulkan_execute(void *state, const Command *command) {
    VulkanDevice *device = state;
    if (vulkan_needs_warm_up(command))
        TRY(vulkan_warm_up(device, command));
    if (!device->open)
        TRY(open_batch(device));
    Encoder *encoder = &device->open->encoder;
    // Submitting makes visible all that was complete before it.
    if (!encoder->work && device->reached == device->submitted)
        encoder->order = (Order){0};
    return vulkan_encode(device, encoder, command);
}

static VkResult submit_with_fence(VulkanDevice *device, const VkSubmitInfo *info, uint64_t tick) {
    TickFence *fence = &device->fences[tick % MAX_IN_FLIGHT];
    while (fence->waiters) // their tick is complete, so they are leaving
        thread_yield();
    VkResult result = device->vk.ResetFences(device->device, 1, &fence->fence);
    return result ? result : device->vk.QueueSubmit(device->queue, 1, info, fence->fence);
}

static VkResult submit_with_timeline(VulkanDevice *device, const VkSubmitInfo *info,
                                     uint64_t tick) {
    VkTimelineSemaphoreSubmitInfo value = {.sType =
                                               VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                           .signalSemaphoreValueCount = 1,
                                           .pSignalSemaphoreValues = &tick};
    VkSubmitInfo signalling = *info;
    signalling.pNext = &value;
    signalling.signalSemaphoreCount = 1;
    signalling.pSignalSemaphores = &device->timeline;
    return device->vk.QueueSubmit(device->queue, 1, &signalling, VK_NULL_HANDLE);
}

shoal_status vulkan_submit(void *state, uint64_t tick) {
    VulkanDevice *device = state;
    VkSubmitInfo info = {VK_STRUCTURE_TYPE_SUBMIT_INFO};
    VkResult result = VK_SUCCESS;
    Batch *batch = device->open;
    device->open = NULL;
    if (batch) {
        vulkan_encode_host_barrier(device, &batch->encoder);
        result = device->vk.EndCommandBuffer(batch->encoder.commands);
        info.commandBufferCount = 1;
        info.pCommandBuffers = &batch->encoder.commands;
    }
    if (!result)
        result = device->timeline ? submit_with_timeline(device, &info, tick)
                                  : submit_with_fence(device, &info, tick);
    TRY(check_queue(device, result, "start its work"));
    if (batch) {
        batch->tick = tick;
        device->order = batch->encoder.order;
    }
    device->submitted = tick;
    // Now, while the device is busy. A failure comes up again at the next command.
    open_batch(device);
    return SHOAL_OK;
}

shoal_status vulkan_elapsed(void *state, uint32_t from, uint32_t to, double *seconds) {
    const VulkanDevice *device = state;
    const uint32_t slots[] = {from, to};
    uint64_t times[2];
    for (size_t i = 0; i < COUNT_OF(slots); i++)
        if (device->times.state)
            times[i] = ((const uint64_t *)device->times.mapped)[slots[i]];
        else
            TRY(vulkan_check(
                device->vk.GetQueryPoolResults(device->device, device->timestamps, slots[i], 1,
                                               sizeof *times, &times[i], sizeof *times,
                                               VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT),
                "read a timer"));
    const Abilities *abilities = &device->abilities;
    uint64_t ticks = (times[1] - times[0]) & UINT64_MAX >> (64 - abilities->timestamp_bits);
    *seconds = (double)ticks * abilities->properties.properties.limits.timestampPeriod * 1e-9;
    return SHOAL_OK;
}
