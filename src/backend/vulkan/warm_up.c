// lavapipe makes a pipeline's machine code at its first dispatch, on a thread of its own. There the
// compile would count towards the launch's time, and exit could destroy the compiler under it. So a
// dispatch of no workgroups goes first, in a submission of its own.
#include "backend/vulkan/internal.h"

#include "os/driver.h"

#include <stdlib.h>

// How long earlier work may take before the launch goes on without waiting for the compile.
enum { PATIENCE = 50000000 };

typedef struct WarmUp {
    Encoder encoder;
    VkFence done;
    bool submitted;
} WarmUp;

typedef struct FirstDispatch {
    VulkanDevice *device;
    Command command;
    WarmUp *warm_up;
} FirstDispatch;

static shoal_status dispatch_nothing(void *state) {
    FirstDispatch *first = state;
    VulkanDevice *device = first->device;
    WarmUp *warm_up = first->warm_up;
    VULKAN_CREATE(device, Fence, &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                  warm_up->done, "create a fence");
    TRY(vulkan_encoder_begin(device, &warm_up->encoder, false));
    TRY(vulkan_encode(device, &warm_up->encoder, &first->command));
    TRY(vulkan_check(device->vk.EndCommandBuffer(warm_up->encoder.commands), "compile a kernel"));
    uint64_t reached;
    TRY(vulkan_wait(device, device->submitted, PATIENCE));
    TRY(vulkan_completed(device, &reached));
    VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                         .commandBufferCount = 1,
                         .pCommandBuffers = &warm_up->encoder.commands};
    TRY(vulkan_check(device->vk.QueueSubmit(device->queue, 1, &info, warm_up->done),
                     "compile a kernel"));
    warm_up->submitted = true;
    if (reached < device->submitted)
        return SHOAL_OK;
    return vulkan_check(
        device->vk.WaitForFences(device->device, 1, &warm_up->done, true, UINT64_MAX),
        "compile a kernel");
}

shoal_status vulkan_warm_up(VulkanDevice *device, const Command *command) {
    VulkanPipeline *pipeline = command->dispatch.pipeline;
    if (!(pipeline->warm_up = calloc(1, sizeof(WarmUp))))
        return FAIL_NO_MEMORY();
    FirstDispatch first = {device, *command, pipeline->warm_up};
    first.command.dispatch.indirect = NULL;
    first.command.dispatch.groups[0] = 0;
    shoal_status status =
        driver_call(SHOAL_BACKEND_VULKAN, DRIVER_LAUNCHES, dispatch_nothing, &first);
    if (status)
        vulkan_warm_up_destroy(device, pipeline);
    pipeline->cold = status != SHOAL_OK;
    return status;
}

void vulkan_warm_up_destroy(VulkanDevice *device, VulkanPipeline *pipeline) {
    WarmUp *warm_up = pipeline->warm_up;
    if (!warm_up)
        return;
    if (warm_up->submitted &&
        device->vk.WaitForFences(device->device, 1, &warm_up->done, true, UINT64_MAX))
        device->vk.DeviceWaitIdle(device->device);
    device->vk.DestroyFence(device->device, warm_up->done, NULL);
    vulkan_encoder_destroy(device, &warm_up->encoder);
    free(warm_up);
    pipeline->warm_up = NULL;
}
