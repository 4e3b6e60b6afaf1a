// What an adapter can do.
#include "backend/arithmetic.h"
#include "backend/webgpu/internal.h"

#include "backend/mesa.h"
#include "backend/watchdog.h"
#include "emit/wgsl/write.h"

#include <stdio.h>

// WebGPU does not say how much memory there is, and its limit on a buffer can be petabytes.
#define LARGEST_BUFFER MIB(4096)

// Lowering needs to know it, so a device whose size may vary is given no subgroups. wgpu-native
// does not say, but NVIDIA's have one size, and llvmpipe's name has the width of its vectors.
static uint32_t subgroup_size_of(const GpuFacts *facts, bool is_llvmpipe) {
    const char *width = is_llvmpipe ? strrchr(facts->name, ',') : NULL;
    if (!facts->has_subgroups)
        return 0;
    if (width)
        return (uint32_t)strtoul(width + 1, NULL, 10) / 32;
    return facts->vendor_id == VENDOR_NVIDIA ? 32 : facts->subgroup_size;
}

static uint64_t features_of(const GpuFacts *facts, uint32_t subgroup_size) {
    // The writer makes atomics on floats out of exchanges.
    uint64_t features =
        SHOAL_FEATURE_COMPUTE | SHOAL_FEATURE_ATOMIC_F32 | SHOAL_FEATURE_ATOMIC_FLOAT_MIN_MAX;
    if (facts->has_f16)
        features |= SHOAL_FEATURE_F16 | SHOAL_FEATURE_STORAGE_16;
    if (facts->has_64_bits)
        features |= SHOAL_FEATURE_F64 | SHOAL_FEATURE_I64;
    if (subgroup_size)
        features |=
            SHOAL_FEATURE_SUBGROUPS | SHOAL_FEATURE_SUBGROUP_SHUFFLE | SHOAL_FEATURE_SUBGROUP_QUADS;
    return features | (facts->has_timestamps ? SHOAL_FEATURE_TIMESTAMPS : 0);
}

void webgpu_describe(const GpuFacts *facts, Adapter *adapter) {
    bool is_llvmpipe = facts->on_vulkan && strstr(facts->name, "llvmpipe");
    bool is_nvidia = facts->vendor_id == VENDOR_NVIDIA;
    uint32_t subgroup_size = subgroup_size_of(facts, is_llvmpipe);
    uint32_t alignment = MAX(facts->binding_alignment, BINDING_STEP);
    uint64_t max_buffer = MIN(facts->max_buffer, LARGEST_BUFFER) / alignment * alignment;
    *adapter = (Adapter){
        .info = {.type = facts->type,
                 .vendor_id = facts->vendor_id,
                 .device_id = facts->device_id,
                 .features = features_of(facts, subgroup_size),
                 .memory = max_buffer,
                 .max_buffer = max_buffer,
                 .max_binding = MIN(max_buffer, facts->max_storage_binding / alignment * alignment),
                 .max_bindings = MIN(facts->max_storage_buffers, MAX_SLOTS),
                 .max_workgroup_threads = facts->max_workgroup_threads,
                 .max_workgroup_memory = facts->max_workgroup_memory,
                 .subgroup_size = subgroup_size},
        .max_inline_block =
            MIN(facts->max_immediate_size, MAX_IMMEDIATE_SIZE) / BINDING_STEP * BINDING_STEP,
        .cpu_lanes = facts->type == SHOAL_DEVICE_CPU ? MAX(subgroup_size, 4) : 0,
        .cuts_loops = is_llvmpipe && is_old_mesa(facts->driver),
        .arithmetic = shader_arithmetic(facts->on_vulkan ? facts->vendor_id : 0, is_llvmpipe),
        .quirks = shader_quirks(facts->vendor_id),
        .binding_alignment = alignment,
        .max_uniform_binding = (uint32_t)MIN(facts->max_uniform_binding, MIB(1024)),
        .max_uniform_blocks = facts->max_uniform_buffers,
        .binds_block_as_uniform = true,
        .holds_commands = true,
        // wgpu chains its submits by semaphores, which lavapipe waits for on the caller's thread.
        .submit_blocks = is_llvmpipe,
        .indirect_dispatch = true,
        // A dispatch cannot have one part of a buffer read-only and another writable.
        .whole_allocations = true,
    };
    // WGSL lets any driver forget NaN. Its writer sees to zeros, and to the rounding of f16.
    adapter->quirks.forgets_nan = true;
    adapter->quirks.misreads_low_bits = is_nvidia;
    shoal_device_info *info = &adapter->info;
    snprintf(info->name, sizeof info->name, "%s", facts->name);
    snprintf(info->driver, sizeof info->driver, "%s", facts->driver);
    for (int axis = 0; axis < 3; axis++) {
        info->max_workgroup_size[axis] = facts->max_workgroup_size[axis];
        info->max_groups[axis] = MIN(facts->max_groups, (1U << WGSL_GROUP_BITS) - 1);
    }
    adapter->watchdog = assume_watchdog(info);
}
