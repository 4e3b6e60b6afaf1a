// gpu.h in a browser. webgpu.js has most of its calls, and this file those that read a struct or
// set a message. An object is a number that stands for one of JavaScript's.
#include "backend/webgpu/gpu.h"

#include "emit/wgsl/write.h"
#include "os/os.h"

#include <stdio.h>

// In webgpu.js. One that takes `message` gives NULL or false for a failure, and says why there.
enum { MESSAGE_SIZE = 1024 };
Gpu *shoal_web_open(char *message, size_t size);
double shoal_web_number(Gpu *gpu, const char *name);
void shoal_web_text(Gpu *gpu, const char *name, char *text, size_t size);
GpuDevice *shoal_web_device_open(Gpu *gpu, char *message, size_t size);
bool shoal_web_device_works(GpuDevice *device, char *message, size_t size);
// How many times it has been called since the device's last submit.
uint32_t shoal_web_count_poll(GpuDevice *device);
GpuPipeline *shoal_web_pipeline_create(GpuDevice *device, const char *code, const char *entry,
                                       const char *const *types, uint32_t count, char *message,
                                       size_t size);
// `ranges` has a buffer, an offset and a size for each binding.
GpuBindGroup *shoal_web_bind_group_create(GpuDevice *device, GpuPipeline *pipeline,
                                          const double *ranges, uint32_t count);
void shoal_web_bind(GpuDevice *device, GpuPipeline *pipeline, GpuBindGroup *group);
void shoal_web_write_timestamp(GpuDevice *device, uint32_t slot, uint32_t slot_count);

static uint32_t number(Gpu *gpu, const char *name) {
    return (uint32_t)MIN(shoal_web_number(gpu, name), UINT32_MAX);
}

static void read_limits(Gpu *gpu, GpuFacts *facts) {
    facts->max_buffer = number(gpu, "maxBufferSize");
    facts->max_storage_binding = number(gpu, "maxStorageBufferBindingSize");
    facts->max_uniform_binding = number(gpu, "maxUniformBufferBindingSize");
    facts->max_storage_buffers = number(gpu, "maxStorageBuffersPerShaderStage");
    facts->max_uniform_buffers = number(gpu, "maxUniformBuffersPerShaderStage");
    facts->binding_alignment = MAX(number(gpu, "minStorageBufferOffsetAlignment"),
                                   number(gpu, "minUniformBufferOffsetAlignment"));
    facts->max_workgroup_memory = number(gpu, "maxComputeWorkgroupStorageSize");
    facts->max_workgroup_threads = number(gpu, "maxComputeInvocationsPerWorkgroup");
    facts->max_workgroup_size[0] = number(gpu, "maxComputeWorkgroupSizeX");
    facts->max_workgroup_size[1] = number(gpu, "maxComputeWorkgroupSizeY");
    facts->max_workgroup_size[2] = number(gpu, "maxComputeWorkgroupSizeZ");
    facts->max_groups = number(gpu, "maxComputeWorkgroupsPerDimension");
}

// A browser offers one adapter, and does not say whether it is discrete.
shoal_status gpu_open(Gpu **opened, GpuFacts *facts, uint32_t *count) {
    char message[MESSAGE_SIZE];
    Gpu *gpu = *opened = shoal_web_open(message, sizeof message);
    if (!gpu)
        return FAIL(SHOAL_ERROR_NO_DEVICE, "%s", message);
    shoal_web_text(gpu, "name", facts->name, sizeof facts->name);
    snprintf(facts->driver, sizeof facts->driver, "the browser's WebGPU");
    facts->type = number(gpu, "isFallback") ? SHOAL_DEVICE_CPU : SHOAL_DEVICE_OTHER;
    facts->subgroup_size = number(gpu, "subgroupSize");
    facts->has_subgroups = number(gpu, "subgroups");
    facts->has_f16 = number(gpu, "shader-f16");
    facts->has_timestamps = number(gpu, "timestamp-query");
    read_limits(gpu, facts);
    *count = 1;
    return SHOAL_OK;
}

shoal_status gpu_device_open(Gpu *gpu, uint32_t index, GpuDevice **opened) {
    (void)index;
    char message[MESSAGE_SIZE];
    *opened = shoal_web_device_open(gpu, message, sizeof message);
    return *opened ? SHOAL_OK
                   : FAIL(SHOAL_ERROR_DRIVER, "WebGPU could not open the device: %s", message);
}

void gpu_native(GpuDevice *device, shoal_native_device *native) {
    (void)device, (void)native;
}

static shoal_status check_device(GpuDevice *device) {
    char message[MESSAGE_SIZE];
    return shoal_web_device_works(device, message, sizeof message)
               ? SHOAL_OK
               : FAIL(SHOAL_ERROR_DEVICE_LOST, "WebGPU failed: %s", message);
}

// No signal can be set until the browser has had a turn, which costs as much as several launches.
// Each launch polls too, so only more polls than that show that the caller is waiting.
shoal_status gpu_poll(GpuDevice *device) {
    enum { POLLS_OF_A_LAUNCH = 2 };
    if (shoal_web_count_poll(device) > POLLS_OF_A_LAUNCH)
        thread_sleep(0);
    return check_device(device);
}

shoal_status gpu_pipeline_create(GpuDevice *device, const char *code, const GpuLayout *layout,
                                 GpuPipeline **created) {
    static const char *const names[] = {[SLOT_READ_ONLY] = "read-only-storage",
                                        [SLOT_WRITABLE] = "storage",
                                        [SLOT_UNIFORM] = "uniform"};
    const char *types[MAX_SLOTS];
    for (uint32_t i = 0; i < layout->slot_count; i++)
        types[i] = names[layout->slots[i]];
    char message[MESSAGE_SIZE];
    *created = shoal_web_pipeline_create(device, code, WRITTEN_KERNEL, types, layout->slot_count,
                                         message, sizeof message);
    if (*created)
        return SHOAL_OK;
    TRY(check_device(device));
    return FAIL(SHOAL_ERROR_COMPILE, "%s", message);
}

GpuBindGroup *gpu_bind_group_create(GpuDevice *device, GpuPipeline *pipeline,
                                    const GpuRange *ranges, uint32_t count) {
    double numbers[MAX_SLOTS][3];
    for (uint32_t i = 0; i < count; i++) {
        numbers[i][0] = (double)(uintptr_t)ranges[i].buffer;
        numbers[i][1] = (double)ranges[i].offset;
        numbers[i][2] = (double)ranges[i].size;
    }
    return shoal_web_bind_group_create(device, pipeline, numbers[0], count);
}

// Few browsers have immediates, so the facts claim none.
void gpu_bind(GpuDevice *device, GpuPipeline *pipeline, GpuBindGroup *group, Bytes immediates) {
    (void)immediates;
    shoal_web_bind(device, pipeline, group);
}

// A browser has compiled a pipeline by the time that it gives it.
void gpu_dispatch_nothing(GpuDevice *device, GpuPipeline *pipeline, GpuBindGroup *group,
                          Bytes immediates, bool wait) {
    (void)device, (void)pipeline, (void)group, (void)immediates, (void)wait;
}

void gpu_write_timestamp(GpuDevice *device, uint32_t slot) {
    shoal_web_write_timestamp(device, slot, TIMESTAMP_SLOTS);
}

double gpu_timestamp_nanoseconds(GpuDevice *device) {
    (void)device;
    return 1;
}

_Static_assert(GPU_FOR_KERNELS == 0 && GPU_FOR_UPLOADS == 1 && GPU_FOR_DOWNLOADS == 2,
               "webgpu.js knows these by number");
