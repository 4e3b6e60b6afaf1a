#pragma once

#include "backend/opencl/driver.h"
#include "lang/native/native.h"
#include "os/os.h"

#include <stdatomic.h>

// PoCL puts this before each name that is also that of a built-in function, such as `step`.
#define POCL_PREFIX "_cl_"

// The name of the layout of an image whose texels the kernel never reads or writes.
#define UNUSED_TEXEL "unused texel"

enum { SAMPLER_KINDS = 32 }; // every combination of the SHOAL_SAMPLE_ flags

// Each tick is a marker's event. Threads poll them without the device's lock.
typedef struct OpenclTimeline {
    Mutex lock;
    cl_event events[MAX_IN_FLIGHT];
    uint64_t watched[MAX_IN_FLIGHT]; // the ticks that have a callback
    uint64_t submitted, reached, callbacks_set;
    // A driver may hold an event's own lock during a callback, so that takes a separate lock, under
    // which the driver is never called.
    Mutex wake_lock;
    Condition wake;
    _Atomic uint64_t callbacks_made;
} OpenclTimeline;

// A timed launch that the driver compiled between the end of `earlier` and the start of `launch`.
typedef struct OpenclCompile {
    struct OpenclCompile *next;
    cl_event earlier, launch;
} OpenclCompile;

typedef struct OpenclDevice {
    OpenclFunctions cl;
    const OpenclAdapter *adapter;
    cl_context context;
    // Profiling slows every event of a queue, so work goes to `timed_queue` only from a timestamp
    // to the next submit. `current` is the one in use.
    cl_command_queue queue, timed_queue, current;
    cl_command_queue side_queue; // for what blocks, and must not wait for the user's work
    OpenclTimeline timeline;
    cl_event timestamps[TIMESTAMP_SLOTS];
    // By the timestamp before them, the time that the driver spent compiling launches.
    OpenclCompile *compiles[TIMESTAMP_SLOTS];
    uint32_t last_timestamp;
    cl_sampler samplers[SAMPLER_KINDS];
} OpenclDevice;

// A copy of a texture that OpenCL C can read and write.
typedef struct OpenclImage {
    TextureShape shape;
    cl_channel_type channel_type;
    cl_mem image;
    bool widened;  // to four channels, as the device lacks the texture's format
    cl_mem padded; // the texels on their way, if so
} OpenclImage;

typedef struct OpenclMemory {
    cl_mem buffer;
    OpenclImage image;
} OpenclMemory;

typedef struct OpenclArgument {
    shoal_param_kind kind;
    uint32_t place; // a slot, or a position in the launch block
    uint32_t size;  // of a value
    // Of an image: how the kernel sees it.
    shoal_type texel;
    bool written, texels_unused;
} OpenclArgument;

// A kernel, and the threads that it is to run on.
typedef struct OpenclRange {
    cl_kernel kernel;
    cl_uint dimensions;
    size_t global[3], local[3]; // the driver chooses a workgroup of zeros
} OpenclRange;

// What PoCL compiles a launch for: its workgroup, or its whole size where PoCL chooses that.
typedef struct PoclShape {
    size_t extent[3], flags;
} PoclShape;

typedef struct PoclShapes {
    PoclShape seen[16]; // the most recent
    size_t sizes[2][3]; // of the launches whose workgroup PoCL chooses
    uint32_t count, size_count;
} PoclShapes;

typedef struct PoclLoops PoclLoops;

typedef struct OpenclPipeline {
    PoclShapes shapes;
    PoclLoops *loops; // or NULL
    cl_kernel kernel;
    bool native;
    uint32_t local_size[3]; // of emitted code
    uint64_t workgroup_memory;
    size_t most_threads; // in a workgroup, given its registers; 0 for OpenCL C
    uint32_t argument_count;
    OpenclArgument arguments[];
} OpenclPipeline;

// adapter.c
shoal_status opencl_list_adapters(OpenclDriver *driver, AdapterList *list);

// device.c
shoal_status opencl_device_open(void *driver, uint32_t index, void **opened);
void opencl_device_close(void *state);
void opencl_native(void *state, shoal_native_device *native);

// memory.c
shoal_status opencl_memory_create(void *state, Memory *memory); // and memory_wrap
void opencl_memory_destroy(void *state, Memory *memory);
shoal_status opencl_copy(OpenclDevice *device, const Command *command);
shoal_status opencl_fill(OpenclDevice *device, const Command *command);

// image.c
// Copies a texture into its image, which the memory owns; and back.
shoal_status opencl_image_load(OpenclDevice *device, const Binding *binding, shoal_type texel,
                               cl_mem *loaded);
shoal_status opencl_image_store(OpenclDevice *device, const Binding *binding);
void opencl_image_destroy(OpenclDevice *device, OpenclImage *image);
shoal_status opencl_sampler(OpenclDevice *device, uint32_t flags, cl_sampler *sampler);

// pipeline.c
// What the driver's compiler gave, which must be released even when the arena unwinds.
typedef struct OpenclBuild {
    OpenclDevice *device;
    const char *options;
    cl_program program;
} OpenclBuild;
// Sets `options` for a program.
OpenclBuild opencl_build_begin(Arena *arena, OpenclDevice *device, const Program *program);
// Replaces `program`. False if the text has errors.
bool opencl_build_try(Arena *arena, OpenclBuild *build, const char *text);
// Fails with the errors instead.
void opencl_build(Arena *arena, OpenclBuild *build, const char *name, const char *text);
void opencl_build_end(OpenclBuild *build);
cl_kernel opencl_load_kernel(Arena *arena, const OpenclBuild *build, const char *symbol);
void opencl_translate(Arena *arena, void *state, Program *program);
void *opencl_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary);
uint32_t opencl_pipeline_threads(const void *pipeline);
void opencl_pipeline_destroy(void *state, void *pipeline);

// inspect.c
Bytes opencl_inspect(Arena *arena, void *state, const Program *program);

// probe.c
typedef struct OpenclType {
    const char *name; // as the driver spells it
    bool by_value;    // so its size must be found
    const shoal_layout *layout;
    uint64_t size;
} OpenclType;
// Fills `layout` and `size`, asking the compiler about types that are not built in. Replaces
// `build->program`.
void opencl_find_layouts(Arena *arena, OpenclBuild *build, const char *text, OpenclType **types,
                         uint32_t count);

// dispatch.c
shoal_status opencl_dispatch(OpenclDevice *device, const Command *command);
cl_int opencl_enqueue_kernel(const OpenclDevice *device, const OpenclRange *range, cl_event *event);

// pocl.c
void pocl_find_cache(char *folder, size_t size);
// These stand round all that may compile, and do nothing for another driver. The first is true if
// the compile would fail outside them.
bool pocl_begin_compile(const OpenclDevice *device);
void pocl_end_compile(const OpenclDevice *device);
// It may choose the workgroup, and another build of the kernel.
shoal_status pocl_plan_launch(OpenclDevice *device, OpenclPipeline *pipeline, OpenclRange *range);
// Where it gives SHOAL_OK, `result` is the driver's.
shoal_status pocl_enqueue_kernel(OpenclDevice *device, OpenclPipeline *pipeline,
                                 const OpenclRange *range, cl_int *result);

// pocl_loops.c
// NULL for a program that needs no second build.
PoclLoops *pocl_loops_new(Arena *arena, const OpenclBuild *build, const Program *program);
void pocl_loops_destroy(const OpenclDevice *device, PoclLoops *loops);
// The build for workgroups whose size in x is 1.
shoal_status pocl_loops_kernel(OpenclDevice *device, PoclLoops *loops, cl_kernel *kernel);

// queue.c
// Takes both events, and leaves the time between them out of a timer that is running.
void opencl_exclude_compile(OpenclDevice *device, cl_event earlier, cl_event launch);
void opencl_forget_compiles(OpenclDevice *device, uint32_t timestamp);
shoal_status opencl_execute(void *state, const Command *command);
shoal_status opencl_submit(void *state, uint64_t tick);
shoal_status opencl_completed(void *state, uint64_t *tick);
shoal_status opencl_wait(void *state, uint64_t tick, uint64_t nanoseconds);
shoal_status opencl_elapsed(void *state, uint32_t from, uint32_t to, double *seconds);
// False if the driver may yet call back, and so the device must stay in memory.
bool opencl_await_callbacks(OpenclTimeline *timeline);
