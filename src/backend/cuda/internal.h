#pragma once

#include "backend/cuda/driver.h"
#include "lang/native/native.h"

#include <stdatomic.h>

enum { WARP_THREADS = 32 };

typedef struct CudaDevice {
    CudaFunctions cu;
    const CudaAdapter *adapter;
    Nvrtc *nvrtc;
    CudaContext context; // the primary one
    CudaStream stream;
    // The stream writes the low half of each tick to this host memory, so a poll is a load.
    Memory flag;
    bool holds_commands; // they start only when the stream is asked about them
    _Atomic uint64_t submitted;
    _Atomic uint64_t next_query; // the time at which a poll next asks the driver about faults
    CudaEvent handover;          // between Shoal's stream and the user's
    // The user's stream that the last command ran in, or NULL if that was Shoal's own. The user may
    // have destroyed it since, so the event marks the end of that command.
    CudaStream guest;
    CudaEvent guest_done;
    CudaEvent timestamps[TIMESTAMP_SLOTS];
} CudaDevice;

typedef struct CudaArgument {
    bool value;
    uint32_t place; // a position in the launch block, or else a slot
} CudaArgument;

// A __constant__ variable, which is copied from a slot ahead of each dispatch.
typedef struct CudaConstant {
    CudaAddress address;
    size_t size;
    uint32_t slot;
} CudaConstant;

typedef struct CudaPipeline {
    CudaModule module;
    CudaFunction function;
    uint32_t local_size[3]; // zeros for CUDA C++
    int max_threads;
    bool waits_itself;      // as in EmitOptions
    uint32_t shared_memory; // the most dynamic shared memory that it has been allowed
    CudaConstant *constants;
    uint32_t constant_count, argument_count;
    CudaArgument arguments[];
} CudaPipeline;

// A dispatch as the driver takes it. It points into itself and into its command.
typedef struct CudaLaunch {
    CudaKernelNode node;
    void *parameters[MAX_SLOTS + 1];
    CudaAddress addresses[MAX_SLOTS + 1];
} CudaLaunch;

// Calls on a device go between these two, which leave the thread's own context as it was.
static inline bool cuda_enter(const CudaDevice *device) {
    CudaContext current = NULL;
    device->cu.CtxGetCurrent(&current);
    return current != device->context && !device->cu.CtxPushCurrent(device->context);
}

static inline void cuda_leave(const CudaDevice *device, bool entered) {
    if (entered)
        device->cu.CtxPopCurrent(&(CudaContext){0});
}

// adapter.c
shoal_status cuda_list_adapters(CudaDriver *driver, AdapterList *list);

// device.c
shoal_status cuda_device_open(void *driver, uint32_t index, void **opened);
void cuda_device_close(void *state);
bool cuda_holds_commands(void *state);
void cuda_native(void *state, shoal_native_device *native);

// memory.c
shoal_status cuda_memory_create(void *state, Memory *memory);
shoal_status cuda_memory_wrap(void *state, Memory *memory);
void cuda_memory_destroy(void *state, Memory *memory);

// nvrtc.c
// Looks for the newest NVRTC whose major version is at most `newest`.
shoal_status nvrtc_find(Nvrtc *nvrtc, int newest);
void nvrtc_load(Arena *arena, Nvrtc *nvrtc);

// compile.c
// A cubin, or PTX where NVRTC is older than the GPU. With `debug`, PTX with debugging information.
Bytes cuda_compile(Arena *arena, Nvrtc *nvrtc, int architecture, const Program *program,
                   const char *text, bool debug);

// inspect.c
Bytes cuda_inspect(Arena *arena, void *state, const Program *program);

// pipeline.c
void cuda_translate(Arena *arena, void *state, Program *program);
void *cuda_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary);
void cuda_pipeline_destroy(void *state, void *pipeline);

// dispatch.c
static inline CudaAddress cuda_slot_address(const Command *command, uint32_t slot) {
    const Binding *binding = &command->dispatch.bindings[slot];
    return binding->memory->handle + binding->offset;
}

// A kernel must be allowed more than 48 KiB of shared memory.
shoal_status cuda_allow_shared_memory(const CudaDevice *device, CudaPipeline *pipeline,
                                      uint32_t size);
shoal_status cuda_prepare_launch(const CudaDevice *device, const Command *command,
                                 CudaLaunch *launch);

// queue.c
shoal_status cuda_execute(void *state, const Command *command);
shoal_status cuda_submit(void *state, uint64_t tick);
shoal_status cuda_completed(void *state, uint64_t *tick);
shoal_status cuda_wait(void *state, uint64_t tick, uint64_t nanoseconds);
shoal_status cuda_elapsed(void *state, uint32_t from, uint32_t to, double *seconds);
shoal_status cuda_order_stream(void *state, void *stream, bool stream_first);

// recording.c
typedef struct CudaRecording {
    CudaGraph graph; // kept, as its nodes name those of `ready`
    CudaGraphExec ready;
    CudaNode nodes[]; // one for each command, which follows any copies to constant memory
} CudaRecording;
shoal_status cuda_record(void *state, const Command *commands, size_t count, void **recorded);
shoal_status cuda_record_update(void *state, void *recorded, size_t index, const Command *command);
void cuda_recording_destroy(void *state, void *recorded);
