// The part of WebGPU that the back end uses. native/ has it from webgpu.h, and browser/ from
// JavaScript. Each call is the WebGPU call of the like name, with WebGPU's rules.
//
// A call that gives no status reports a failure later, through gpu_poll. Any thread may call, but
// only one at a time may give commands.
#pragma once

#include "backend/backend.h"

#include <stdatomic.h>

typedef struct Gpu Gpu;
typedef struct GpuDevice GpuDevice;
typedef struct GpuBuffer GpuBuffer;
typedef struct GpuPipeline GpuPipeline;
typedef struct GpuBindGroup GpuBindGroup;

// An adapter's limits and features. A device is opened with all of them.
typedef struct GpuFacts {
    char name[256], driver[256];
    shoal_device_type type;
    uint32_t vendor_id, device_id;
    uint64_t max_buffer, max_storage_binding, max_uniform_binding;
    uint32_t max_storage_buffers, max_uniform_buffers, binding_alignment, max_immediate_size;
    uint32_t max_workgroup_memory, max_workgroup_threads, max_workgroup_size[3], max_groups;
    uint32_t subgroup_size; // 0 unless it says that they have only one size
    bool has_subgroups, has_f16, has_64_bits, has_timestamps;
    bool is_wgpu;   // see WgslOptions. It also lets writable bindings overlap.
    bool on_vulkan; // so what is known of that driver holds
} GpuFacts;

// Fills at most MAX_ADAPTERS of `facts`, and fails if there is none.
shoal_status gpu_open(Gpu **opened, GpuFacts *facts, uint32_t *count);
void gpu_close(Gpu *gpu);
shoal_status gpu_device_open(Gpu *gpu, uint32_t index, GpuDevice **opened);
void gpu_device_close(GpuDevice *device);
void gpu_native(GpuDevice *device, shoal_native_device *native);

// 0 until something that was asked for has happened. gpu_poll, or the browser, sets it.
typedef atomic_uint GpuSignal;
// Fails if the device is lost, or has refused a call.
shoal_status gpu_poll(GpuDevice *device);

typedef enum GpuUsage {
    GPU_FOR_KERNELS,
    GPU_FOR_UPLOADS, // it starts mapped
    GPU_FOR_DOWNLOADS
} GpuUsage;

// NULL when there is no memory.
GpuBuffer *gpu_buffer_create(GpuDevice *device, uint64_t size, GpuUsage usage);
// A buffer that is not `idle` lasts for as long as commands need it.
void gpu_buffer_release(GpuBuffer *buffer, bool idle);
void gpu_buffer_map(GpuDevice *device, GpuBuffer *buffer, GpuUsage usage, size_t size,
                    GpuSignal *mapped);
void gpu_buffer_unmap(GpuBuffer *buffer);
// The bytes may lie anywhere in the mapped range, but no two calls may touch the same 8.
void gpu_buffer_write(GpuBuffer *buffer, size_t offset, const void *data, size_t size,
                      const Copier *copier);
void gpu_buffer_read(GpuBuffer *buffer, size_t offset, void *data, size_t size,
                     const Copier *copier);

typedef struct GpuLayout {
    SlotKind slots[MAX_SLOTS];
    uint32_t slot_count, immediate_size;
} GpuLayout;

// `code` ends with a NUL. The message of a failure is the compiler's own.
shoal_status gpu_pipeline_create(GpuDevice *device, const char *code, const GpuLayout *layout,
                                 GpuPipeline **created);
void gpu_pipeline_release(GpuPipeline *pipeline);

typedef struct GpuRange {
    GpuBuffer *buffer;
    uint64_t offset, size;
} GpuRange;

GpuBindGroup *gpu_bind_group_create(GpuDevice *device, GpuPipeline *pipeline,
                                    const GpuRange *ranges, uint32_t count);
void gpu_bind_group_release(GpuBindGroup *group);

// Commands. Dispatches that follow each other share a compute pass.
void gpu_bind(GpuDevice *device, GpuPipeline *pipeline, GpuBindGroup *group, Bytes immediates);
// Dispatches no workgroups, ahead of the commands that have not been submitted. With `wait` it
// returns when all submitted work is done.
void gpu_dispatch_nothing(GpuDevice *device, GpuPipeline *pipeline, GpuBindGroup *group,
                          Bytes immediates, bool wait);
void gpu_dispatch(GpuDevice *device, const uint32_t groups[3]);
void gpu_dispatch_indirect(GpuDevice *device, GpuBuffer *buffer, uint64_t offset);
void gpu_copy(GpuDevice *device, GpuBuffer *to, uint64_t to_offset, GpuBuffer *from,
              uint64_t from_offset, uint64_t size);
void gpu_clear(GpuDevice *device, GpuBuffer *buffer, uint64_t offset, uint64_t size);
// There are TIMESTAMP_SLOTS. Resolving one writes a u64 at the start of a buffer.
void gpu_write_timestamp(GpuDevice *device, uint32_t slot);
void gpu_resolve_timestamp(GpuDevice *device, uint32_t slot, GpuBuffer *to);
double gpu_timestamp_nanoseconds(GpuDevice *device);
void gpu_submit(GpuDevice *device, GpuSignal *done);
