// What the files of the OpenGL back end share.
//
// A context belongs to one thread, so each device has a worker that makes every OpenGL call. A
// function marked "worker" runs only there.
#pragma once

#include "backend/opengl/driver.h"
#include "backend/opengl/translate.h"
#include "os/os.h"

#include <stdatomic.h>

// A quarter of the loose uniforms that every context allows a vertex shader.
enum { MAX_INLINE_BLOCK = 1024 };

typedef struct GlDevice GlDevice;

typedef struct GlProgram {
    GLuint name;
    GLint launch_block; // its location
} GlProgram;

typedef struct GlPipeline {
    Plan plan;
    GlProgram programs[]; // one for each pass
} GlPipeline;

// The commands of one tick, each followed by its bindings and its launch block.
typedef struct Batch {
    uint8_t *data;
    size_t size, capacity;
    GLsync fence;
    uint64_t timestamps[TIMESTAMP_SLOTS / 64]; // a bit for each slot that it writes
} Batch;

typedef shoal_status Task(GlDevice *device, void *state);

typedef struct Worker {
    Thread thread;
    Mutex mutex;
    Condition has_work, progress;
    _Atomic(struct Call *) call; // one at a time
    _Atomic(struct Disposal *) disposals;
    bool closing;
} Worker;

// What drawing vertices needs, on a device without compute shaders.
typedef struct Stage {
    GLuint captured; // a buffer
    uint64_t captured_size;
    uint32_t rows[MAX_SLOTS]; // of the texture on each unit
} Stage;

struct GlDevice {
    const EglFunctions *egl;
    EGLDisplay display;
    EGLContext context;
    EGLSurface surface; // only where a context cannot go without one
    GlFunctions gl;
    Dialect dialect;
    bool has_buffer_storage, has_buffer_clear, has_binaries, has_labels;
    bool hides_resets;   // it gives no error after one until it is asked about it
    bool is_zink;        // Mesa's OpenGL on Vulkan
    uint32_t max_inputs; // without compute shaders
    Adapter adapter;
    Worker worker;

    Batch batches[MAX_IN_FLIGHT + 1]; // by tick
    _Atomic uint64_t submitted, reached;
    _Atomic shoal_status failure; // once set, with its message, nothing more runs
    char message[512];
    GLuint64 times[TIMESTAMP_SLOTS]; // each is set before its tick is reached

    // The worker's own.
    uint64_t started;
    const Command *last_dispatch; // of this batch: what it set need not be set again
    bool needs_barrier;           // a kernel has run since the last one
    GLuint timestamps[TIMESTAMP_SLOTS];
    GLuint log_image; // made for the first kernel that needs the fault log so
    Stage stage;
};

// adapter.c
void opengl_describe(GlDevice *device); // worker

// displays.c
shoal_status opengl_list_adapters(GlDriver *driver, AdapterList *list);

// identity.c. Sets the vendor and the type. `own_memory` is 0 if it is not known.
void opengl_identify(const char *vendor, const char *renderer, uint64_t own_memory,
                     shoal_device_info *info);

// device.c
shoal_status opengl_device_create(const GlDriver *driver, EGLDisplay display, GlDevice **created);
shoal_status opengl_device_open(void *state, uint32_t index, void **opened);
void opengl_device_close(void *state);
void opengl_native(void *state, shoal_native_device *native);

// worker.c
shoal_status opengl_worker_start(GlDevice *device);
void opengl_worker_join(GlDevice *device); // once a task has set `closing`
// Runs `task` on the worker, and brings back its status and message.
shoal_status opengl_call(GlDevice *device, Task *task, void *state);
// Has the worker run `task` on a copy of `state` when it is next free. It may be inside a kernel.
void opengl_dispose(GlDevice *device, Task *task, void *state, size_t size);
void opengl_wake(Worker *worker, Condition *condition);

// memory.c
shoal_status opengl_memory_create(void *state, Memory *memory);
void opengl_memory_destroy(void *state, Memory *memory);
void opengl_bind(const GlDevice *device, GLenum target, const Memory *memory); // worker
// Worker. These two do nothing unless the memory is mirrored.
void opengl_upload(const GlDevice *device, const Binding *range);
void opengl_download(GlDevice *device, const Binding *range);

// pipeline.c
void opengl_translate(Arena *arena, void *state, Program *program);
void *opengl_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary);
void opengl_pipeline_destroy(void *state, void *pipeline);

// queue.c
shoal_status opengl_execute(void *state, const Command *command);
shoal_status opengl_submit(void *state, uint64_t tick);
shoal_status opengl_completed(void *state, uint64_t *tick);
shoal_status opengl_wait(void *state, uint64_t tick, uint64_t nanoseconds);
shoal_status opengl_elapsed(void *state, uint32_t from, uint32_t to, double *seconds);
// Worker. Starts a batch and retires the complete ones; false if there was nothing to do.
bool opengl_advance(GlDevice *device);

// commands.c, all on the worker
void opengl_run(GlDevice *device, const Command *command);
// Lets later commands, and the host, see what kernels have written.
void opengl_barrier(GlDevice *device);
void opengl_use_program(const GlDevice *device, const GlPipeline *pipeline, uint32_t pass,
                        const void *block);

// feedback.c, both on the worker
void opengl_prepare_stage(const GlDevice *device);
void opengl_draw(GlDevice *device, const Command *command);
