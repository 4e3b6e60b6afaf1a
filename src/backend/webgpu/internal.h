// The WebGPU back end. docs/webgpu.md gives its design.
#pragma once

#include "backend/webgpu/gpu.h"
#include "os/os.h"

// WebGPU asks that a binding hold all of its type, whose size is rounded up to at most this.
enum { BINDING_STEP = 32, MAX_IMMEDIATE_SIZE = 256 };

typedef struct WebgpuDriver {
    Gpu *gpu;
    GpuFacts facts[MAX_ADAPTERS];
} WebgpuDriver;

typedef struct WebgpuPipeline {
    GpuPipeline *handle;
    GpuLayout layout;
    bool warm; // it has been dispatched
} WebgpuPipeline;

// A buffer through which bytes go to the device or come from it.
typedef struct Staging {
    struct Staging *next;
    GpuBuffer *buffer;
    GpuUsage usage;
    size_t size, used;
    GpuSignal mapped;
} Staging;

// Bytes that are to be copied from staging to the host's memory once their batch is complete.
typedef struct Download {
    struct Download *next;
    Staging *from;
    size_t offset, size;
    void *to;
} Download;

// The commands of one submit.
typedef struct Batch {
    struct Batch *next;
    uint64_t tick; // that it ends; 0 for one that was submitted early
    Staging *staging;
    Download *first_download, *last_download;
    GpuSignal done;
} Batch;

// A buffer of the back end's own, which grows as needed.
typedef struct Scratch {
    GpuBuffer *buffer;
    uint64_t size;
} Scratch;

typedef struct KeptGroup {
    GpuBindGroup *group;
    const WebgpuPipeline *pipeline;
    GpuRange ranges[MAX_SLOTS];
} KeptGroup;

enum { KEPT_GROUPS = 16 };

typedef struct WebgpuDevice {
    GpuDevice *gpu;
    const GpuFacts *facts;
    Adapter adapter;
    Copier copier;

    // The core's lock guards these.
    Batch *open;        // that commands are being added to, or NULL
    uint64_t submitted; // counts batches
    uint64_t last_tick; // that was submitted
    KeptGroup groups[KEPT_GROUPS];
    uint32_t next_group;
    Scratch snapshots[MAX_SLOTS], between, resolved;
    WebgpuPipeline mover;                             // see transfers.c
    uint32_t stamped[TIMESTAMP_SLOTS], stamped_count; // the open batch's timestamps

    // Any thread may finish batches, so these have a lock of their own.
    Mutex lock;
    Batch *oldest, *newest;
    Staging *spare;
    _Atomic uint64_t finished; // counts batches
    _Atomic uint64_t reached;  // the timeline
    _Atomic size_t staged;     // the bytes of staging that batches hold
    size_t spare_size;
    uint64_t times[TIMESTAMP_SLOTS];
} WebgpuDevice;

static inline bool is_on_host(const Memory *memory) {
    return memory->kind == MEMORY_HOST;
}

// adapter.c
void webgpu_describe(const GpuFacts *facts, Adapter *adapter);

// memory.c
shoal_status webgpu_memory_create(void *state, Memory *memory);
void webgpu_memory_destroy(void *state, Memory *memory);
static inline shoal_status webgpu_out_of_memory(uint64_t size) {
    return FAIL(SHOAL_ERROR_OUT_OF_MEMORY,
                "WebGPU could not allocate %llu bytes: out of device memory; destroy buffers that "
                "are no longer needed",
                (unsigned long long)size);
}

// Its content is undefined afterwards.
shoal_status webgpu_reserve(WebgpuDevice *device, Scratch *scratch, uint64_t size);

// pipeline.c
void webgpu_translate(Arena *arena, void *state, Program *program);
void *webgpu_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary);
void webgpu_pipeline_destroy(void *state, void *pipeline);

// dispatch.c
// `block` is as long as the pipeline's immediates.
shoal_status webgpu_bind(WebgpuDevice *device, WebgpuPipeline *pipeline, const GpuRange *ranges,
                         const void *block);
shoal_status webgpu_dispatch(WebgpuDevice *device, const Command *command);
// Comes before a buffer or a pipeline is released.
void webgpu_forget_groups(WebgpuDevice *device);

// transfers.c
shoal_status webgpu_copy(WebgpuDevice *device, const Command *command);
shoal_status webgpu_fill(WebgpuDevice *device, const Command *command);

// staging.c. These add commands to the open batch.
// The offset and the size are multiples of 4.
shoal_status webgpu_upload(WebgpuDevice *device, GpuBuffer *to, uint64_t offset, const void *data,
                           uint64_t size);
shoal_status webgpu_download(WebgpuDevice *device, void *to, GpuBuffer *from, uint64_t offset,
                             uint64_t size);
// With the back end's lock, for a batch that is complete: delivers its downloads, and frees it.
void webgpu_retire_batch(WebgpuDevice *device, Batch *batch, bool deliver);
void webgpu_trim_staging(WebgpuDevice *device, size_t keep);

// queue.c
shoal_status webgpu_open_batch(WebgpuDevice *device);
// Submits the open batch, and waits until at most `staged` bytes of staging are in use.
shoal_status webgpu_drain(WebgpuDevice *device, size_t staged);
shoal_status webgpu_execute(void *state, const Command *command);
shoal_status webgpu_submit(void *state, uint64_t tick);
shoal_status webgpu_completed(void *state, uint64_t *tick);
shoal_status webgpu_wait(void *state, uint64_t tick, uint64_t nanoseconds);
shoal_status webgpu_elapsed(void *state, uint32_t from, uint32_t to, double *seconds);
