// What a back end does for the core. Checks, hazards, staging, pools and caches are the core's.
//
// A device has one queue and one timeline. The core holds the device's lock round each call on a
// device, from whichever thread the user called on, except where a comment says "no lock". It
// calls open, device_open, inspect and pipeline_create through driver_call, on a thread of their
// own.
#pragma once

#include "backend/vendors.h"
#include "base/hash.h"
#include "spirv/lower.h"

enum { MAX_ADAPTERS = 32, MAX_SLOTS = MAX_PARAMS + 3, TIMESTAMP_SLOTS = 1024 + 64 };

// A device as it is known before it is opened.
typedef struct Adapter {
    shoal_device_info info;               // the core fills `backend`, `index` and `processor`
    uint8_t uuid[16];                     // tells one GPU under several back ends; zeros if unknown
    uint32_t max_inline_block, cpu_lanes; // as in Target
    bool cuts_loops;                      // likewise
    Arithmetic arithmetic;                // likewise
    Quirks quirks;                        // likewise
    uint32_t binding_alignment;           // of the offset of a binding: a power of two, at least 16
    uint32_t max_uniform_binding;
    uint32_t max_uniform_blocks; // besides info.max_bindings; 0 where they count among those
    bool watchdog;               // the system resets the GPU if one submission runs for long
    bool has_readback;      // MEMORY_HOST is not cached, so the host reads from MEMORY_READBACK
    bool holds_commands;    // nothing starts before submit, so the core batches and flushes
    bool binds_host;        // kernels can bind MEMORY_HOST
    bool copies_host;       // it does that by copying all of a binding there and back
    bool unified;           // MEMORY_DEVICE is mapped, cached and coherent too
    bool wraps_host;        // memory_wrap takes host pointers, at no cost for their size
    bool indirect_dispatch; // a dispatch can take its groups from memory
    bool binds_log_as_image, binds_block_as_uniform; // see Program
    bool finds_races;                                // it can run a variant with `races`
    bool whole_allocations; // binding at an offset is slow, so the core does not sub-allocate
    // memory_create and pipeline_create wait for work in flight. So the core waits for that first,
    // where it can be interrupted and holds no lock.
    bool blocks_when_busy;
    bool submit_blocks; // likewise, so the core keeps only one tick in flight
} Adapter;

typedef struct AdapterList {
    Adapter adapters[MAX_ADAPTERS];
    uint32_t count;
    char problem[512]; // what a back end with devices still lacks, and the cure; or ""
} AdapterList;

typedef enum MemoryKind {
    MEMORY_DEVICE,
    // Mapped for its whole life, cached where possible, and coherent: the device sees what the host
    // wrote before execute, and the host sees what the device wrote once the tick is complete.
    MEMORY_HOST,
    // Likewise, but always cached, and the host sees what the device wrote only after `invalidate`.
    // Host and device must take turns with the whole of a block.
    MEMORY_READBACK,
    MEMORY_USER_HOST,  // for memory_wrap: the caller's own host array, coherent likewise
    MEMORY_USER_DEVICE // for memory_wrap: the caller's native handle
} MemoryKind;

// The core sets `kind` and `size`, and for memory_wrap `mapped` or `handle`.
typedef struct Memory {
    MemoryKind kind;
    uint64_t size;
    uint8_t *mapped;
    uint64_t handle; // as shoal_buffer_get_native gives it
    void *state;     // the back end's own
    // Where a wrapped handle that is no address names part of another: that one, and the offset.
    uint64_t parent, parent_offset;
} Memory;

// A texture is a buffer of tightly packed texels. Only OpenCL C and transform feedback, whose
// kernels no pass can rewrite, need to know more.
typedef struct TextureShape {
    uint32_t extent[3]; // at least 1 each; layers follow the last dimension
    uint32_t dimensions;
    bool layered;
    shoal_type type;
    uint32_t channels, sampling;
} TextureShape;

typedef struct Binding {
    Memory *memory;
    uint64_t offset, size; // the size is a multiple of 4, and not 0
    bool written;
    const TextureShape *texture; // or NULL
} Binding;

// For a back end that goes on compiling after pipeline_create. Any thread may call these until
// pipeline_destroy returns. `key` holds what the result depends on besides the program's code.
typedef struct Keeper {
    void *state;
    // The disk cache, and never a saved kernel. No data on a miss.
    Bytes (*get)(void *state, Arena *arena, Digest key);
    void (*put)(void *state, Digest key, Bytes value);
    // For the log, where it follows the kernel's name.
    void (*note)(void *state, const char *text);
} Keeper;

// One kernel for the driver's compiler.
typedef struct Program {
    const char *name; // the user's file, for messages
    // A variant of a module, or else `source` as native_expand gave it.
    Module *module;
    Bytes source;
    // A native kernel's own. For a module, an identifier such as main_of_blur, which the driver is
    // to know it by, so that a profiler shows it.
    const char *symbol;
    const char *build_options; // of a native kernel; "" for none
    // A native kernel is given a Lowered as well, with a Placement for each parameter in order: a
    // slot for a pointer or image, a value, or a value that is a u32 (bytes of local memory; a
    // sampler's flags). Its sizes are zeros.
    const Lowered *lowered;
    const Signature *signature;
    const Variant *variant;
    const ParamVariant *params;
    // Where the kernel's own arrays leave too few storage bindings, its fault slot is to be a texel
    // buffer, and then the slot of its launch block a uniform buffer.
    bool log_is_image, block_is_uniform;
    // Set by translate, which need not call the driver. The core's cache is keyed on `code`,
    // `symbol`, the options and the adapter.
    Bytes code;
    Bytes readable_code; // for SHOAL_DEBUG, if `code` is more than source text or SPIR-V
    uint32_t local_size[3];
    uint32_t shared_memory; // as in Emitted
    Keeper keeper;
    bool hot; // it stands in for one that has run for long, so it should be made quick at once
} Program;

// What the race detector has to say of one dispatch. Each is empty or a whole message.
typedef struct Findings {
    char fault[1024], warning[1024];
} Findings;

typedef enum CommandKind {
    COMMAND_DISPATCH,
    COMMAND_COPY,
    COMMAND_FILL,
    COMMAND_TIMESTAMP, // when all earlier commands are complete
    COMMAND_REPLAY
} CommandKind;

typedef struct Command {
    CommandKind kind;
    // It depends on an earlier command, of this batch or another. It, and all after it, must wait
    // for every earlier command and see what they wrote. Other commands may overlap.
    bool barrier;
    bool last; // submit follows at once
    // With `order_stream`: the user's stream that it is to run in, or NULL. It keeps its place
    // among the device's other commands.
    void *stream;
    union {
        struct {
            void *pipeline;
            const Binding *bindings; // one for each slot
            uint32_t binding_count;
            const void *block; // the launch block, unless that is in a slot
            uint32_t block_size;
            uint32_t groups[3]; // of a module: none is 0 or above max_groups
            // If not NULL: three u32s in MEMORY_DEVICE that stand for `groups`, and may be 0.
            Memory *indirect;
            uint64_t indirect_offset;
            Findings *findings; // for a variant with `races`; it lasts until the tick is complete
            // Of a native kernel instead: the exact size, and the workgroup or zeros.
            uint64_t threads[3];
            uint32_t local_size[3], dimensions, shared_memory;
        } dispatch;
        struct {
            Memory *to, *from; // the ranges do not overlap; any alignment
            uint64_t to_offset, from_offset, size;
        } copy;
        struct {
            Memory *memory;
            uint64_t offset, size; // multiples of 4
            uint32_t pattern;
        } fill;
        uint32_t timestamp; // a slot
        void *recording;    // ordered after all before it and before all after it
    };
} Command;

// A status other than SHOAL_OK comes with a message. No size is 0. The core destroys nothing that
// is in flight. A function marked optional may be NULL.
// Like memcpy, but a long copy is shared among the core's threads. Any thread may call it.
typedef struct Copier {
    void *state;
    void (*copy)(void *state, void *to, const void *from, size_t size);
} Copier;

typedef struct Backend {
    // Loads the driver and lists its devices, doing as little as it can. With no device it fails,
    // with a message that says what to install.
    shoal_status (*open)(void **driver, AdapterList *list);
    void (*close)(void *driver);
    shoal_status (*device_open)(void *driver, uint32_t index, void **device);
    void (*device_close)(void *device);
    // Optional: for a driver that shows only once it is open whether it `holds_commands`.
    bool (*holds_commands)(void *device);
    // Optional, and called as the device opens: for a back end that copies on the host itself.
    void (*use_copier)(void *device, Copier copier);
    void (*native)(void *device, shoal_native_device *native);

    shoal_status (*memory_create)(void *device, Memory *memory);
    shoal_status (*memory_wrap)(void *device, Memory *memory); // optional
    void (*memory_destroy)(void *device, Memory *memory);
    // With `has_readback`: drops the host's cached copy of a range of MEMORY_READBACK.
    shoal_status (*invalidate)(void *device, const Memory *memory, uint64_t offset, uint64_t size);

    // These three run inside arena_try, with no lock.
    // Optional. Compiles native source and describes its kernels, for native_signature.
    Bytes (*inspect)(Arena *arena, void *device, const Program *program);
    // Fills `code` and `local_size`. `device` is NULL when the code is only to be shown.
    void (*translate)(Arena *arena, void *device, Program *program);
    // `binary` holds what an earlier call left there for the same code, or nothing. If the driver
    // rejects it, compile afresh. Having compiled, set it to a new binary in the arena, or leave
    // it. `module` is no longer valid, and `program` does not outlive the call.
    void *(*pipeline_create)(Arena *arena, void *device, const Program *program, Bytes *binary);
    void (*pipeline_destroy)(void *device, void *pipeline);
    // Optional: the most threads in a workgroup of this pipeline, if its registers set a limit; or
    // 0.
    uint32_t (*pipeline_threads)(const void *pipeline);
    // Optional: whether quicker code for it is still being compiled.
    bool (*pipeline_is_improving)(const void *pipeline);

    // Queues a command, keeping none of its pointers but the Memory and the pipeline.
    shoal_status (*execute)(void *device, const Command *command);
    // Starts all that is queued. The timeline reaches `tick`, one more than the last, when that is
    // complete. The core keeps fewer than MAX_IN_FLIGHT ticks outstanding.
    shoal_status (*submit)(void *device, uint64_t tick);
    // The timeline's value, as cheaply as it can be had: the core polls this. No lock.
    shoal_status (*completed)(void *device, uint64_t *tick);
    // Sleeps until the timeline reaches `tick`, or for at most that long. Returning early is no
    // error; a lost device is. No lock.
    shoal_status (*wait)(void *device, uint64_t tick, uint64_t nanoseconds);
    // Optional: ends what is running and drops what has not started, so that every tick is
    // complete. Gives how many commands, the last that execute took, were left undone or half done.
    uint64_t (*cancel)(void *device);
    // Between two timestamps whose tick is complete.
    shoal_status (*elapsed)(void *device, uint32_t from, uint32_t to, double *seconds);

    // Optional: dispatches, copies and fills, made ready to replay any number of times, also while
    // an earlier replay is in flight.
    shoal_status (*record)(void *device, const Command *commands, size_t count, void **recording);
    // Optional: gives one dispatch a new launch block, for later replays only.
    shoal_status (*record_update)(void *device, void *recording, size_t index,
                                  const Command *command);
    void (*recording_destroy)(void *device, void *recording);

    // Optional: see shoal_device_after_stream.
    shoal_status (*order_stream)(void *device, void *stream, bool stream_first);
} Backend;

enum { MAX_IN_FLIGHT = 64 };

extern const Backend vulkan_backend, cuda_backend, opencl_backend, opengl_backend;
