// Dispatches and their bind groups. WebGPU places its own barriers.
#include "backend/webgpu/internal.h"

#include "os/driver.h"

#include <string.h>

void webgpu_forget_groups(WebgpuDevice *device) {
    for (KeptGroup *kept = device->groups; kept < device->groups + KEPT_GROUPS; kept++) {
        if (kept->pipeline)
            gpu_bind_group_release(kept->group);
        kept->pipeline = NULL;
    }
}

static bool is_for(const KeptGroup *kept, const WebgpuPipeline *pipeline, const GpuRange *ranges) {
    if (kept->pipeline != pipeline)
        return false;
    for (uint32_t i = 0; i < pipeline->layout.slot_count; i++)
        if (kept->ranges[i].buffer != ranges[i].buffer ||
            kept->ranges[i].offset != ranges[i].offset || kept->ranges[i].size != ranges[i].size)
            return false;
    return true;
}

// Making a group costs as much as a dispatch, so the last few are kept.
static GpuBindGroup *find_group(WebgpuDevice *device, const WebgpuPipeline *pipeline,
                                const GpuRange *ranges) {
    for (const KeptGroup *kept = device->groups; kept < device->groups + KEPT_GROUPS; kept++)
        if (is_for(kept, pipeline, ranges))
            return kept->group;
    KeptGroup *kept = &device->groups[device->next_group++ % KEPT_GROUPS];
    uint32_t count = pipeline->layout.slot_count;
    if (kept->pipeline)
        gpu_bind_group_release(kept->group);
    kept->group = gpu_bind_group_create(device->gpu, pipeline->handle, ranges, count);
    kept->pipeline = pipeline;
    memcpy(kept->ranges, ranges, count * sizeof *ranges);
    return kept->group;
}

typedef struct Bound {
    WebgpuDevice *device;
    GpuPipeline *pipeline;
    GpuBindGroup *group;
    Bytes immediates;
} Bound;

// lavapipe compiles at a pipeline's first dispatch, which vulkan/warm_up.c deals with in this way.
static shoal_status warm_up(void *state) {
    enum { PATIENCE = 50000000 }; // for earlier work, past which the compile is not waited for
    const Bound *bound = state;
    WebgpuDevice *device = bound->device;
    TRY(webgpu_wait(device, device->last_tick, PATIENCE));
    gpu_dispatch_nothing(device->gpu, bound->pipeline, bound->group, bound->immediates,
                         device->finished == device->submitted);
    return SHOAL_OK;
}

shoal_status webgpu_bind(WebgpuDevice *device, WebgpuPipeline *pipeline, const GpuRange *ranges,
                         const void *block) {
    Bound bound = {device, pipeline->handle, find_group(device, pipeline, ranges),
                   (Bytes){block, pipeline->layout.immediate_size}};
    if (!pipeline->warm && device->facts->on_vulkan && device->facts->type == SHOAL_DEVICE_CPU)
        TRY(driver_call(SHOAL_BACKEND_WEBGPU, DRIVER_LAUNCHES, warm_up, &bound));
    pipeline->warm = true;
    gpu_bind(device->gpu, bound.pipeline, bound.group, bound.immediates);
    return SHOAL_OK;
}

// WebGPU does not let a dispatch have one buffer both read-only and writable, even in different
// parts. The read-only part is then bound as a copy.
static bool needs_snapshot(const GpuLayout *layout, const Binding *bindings, uint32_t slot) {
    for (uint32_t i = 0; layout->slots[slot] != SLOT_WRITABLE && i < layout->slot_count; i++)
        if (layout->slots[i] == SLOT_WRITABLE && bindings[i].memory == bindings[slot].memory)
            return true;
    return false;
}

shoal_status webgpu_dispatch(WebgpuDevice *device, const Command *command) {
    WebgpuPipeline *pipeline = command->dispatch.pipeline;
    const Binding *bindings = command->dispatch.bindings;
    GpuRange ranges[MAX_SLOTS];
    for (uint32_t i = 0; i < pipeline->layout.slot_count; i++) {
        ranges[i] = (GpuRange){bindings[i].memory->state, bindings[i].offset,
                               round_up(bindings[i].size, BINDING_STEP)};
        if (!needs_snapshot(&pipeline->layout, bindings, i))
            continue;
        Scratch *snapshot = &device->snapshots[i];
        TRY(webgpu_reserve(device, snapshot, ranges[i].size));
        gpu_copy(device->gpu, snapshot->buffer, 0, ranges[i].buffer, ranges[i].offset,
                 ranges[i].size);
        ranges[i] = (GpuRange){snapshot->buffer, 0, ranges[i].size};
    }
    uint8_t block[MAX_IMMEDIATE_SIZE] = {0};
    if (command->dispatch.block_size)
        memcpy(block, command->dispatch.block, command->dispatch.block_size);
    TRY(webgpu_bind(device, pipeline, ranges, block));
    if (command->dispatch.indirect)
        gpu_dispatch_indirect(device->gpu, command->dispatch.indirect->state,
                              command->dispatch.indirect_offset);
    else
        gpu_dispatch(device->gpu, command->dispatch.groups);
    return SHOAL_OK;
}
