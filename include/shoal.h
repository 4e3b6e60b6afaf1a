/* Shoal: run a kernel on whatever processor the machine has, from one call.
 *
 *     float a[N], b[N], c[N];
 *     if (shoal_run(source, N, SHOAL_ARGS(SHOAL_IN(a, N), SHOAL_IN(b, N), SHOAL_OUT(c, N))))
 *         fprintf(stderr, "%s\n", shoal_error());
 *
 * What holds for every call:
 * - It returns SHOAL_OK or an error, with a message in shoal_error(). The library never aborts or
 *   exits, and prints only if SHOAL_DEBUG or SHOAL_PROFILE asks. A call that is refused changes
 *   nothing.
 * - Any thread may call. One sequence takes one call at a time.
 * - It keeps no pointer that it was given, unless its comment says that it borrows.
 * - Work on a device takes effect in the order in which it was given.
 * - An object may be destroyed while work that uses it is in flight. Destroying NULL does nothing.
 * - In an option struct zero means the default, and NULL stands for a struct of defaults. It begins
 *   with its own size, so that it can grow. C and C++ may leave that 0, and this header fills it
 *   in; to the library itself, 0 means the fields that the struct had in 0.1.
 *   A struct that the library owns may gain fields at its end.
 * - Strings and paths are UTF-8. Offsets and sizes are in bytes.
 * - The macros and inline functions only fill in structs, so any FFI can do without them.
 */
#ifndef SHOAL_H
#define SHOAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHOAL_VERSION "0.2.0"

#if defined(_WIN32) && defined(SHOAL_BUILDING)
#define SHOAL_API __declspec(dllexport)
#elif defined(__GNUC__) && !defined(_WIN32)
#define SHOAL_API __attribute__((visibility("default")))
#else
#define SHOAL_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct shoal_context shoal_context;
typedef struct shoal_device shoal_device;
typedef struct shoal_kernel shoal_kernel;
typedef struct shoal_buffer shoal_buffer;
typedef struct shoal_texture shoal_texture;
typedef struct shoal_sequence shoal_sequence;

/* ---- Errors ---------------------------------------------------------------------------------- */

typedef enum shoal_status {
    SHOAL_OK,
    SHOAL_ERROR_USAGE,         /* the call itself is wrong: a NULL, a range outside its buffer */
    SHOAL_ERROR_COMPILE,       /* the kernel is not a valid program */
    SHOAL_ERROR_ARGUMENT,      /* the arguments do not match the kernel */
    SHOAL_ERROR_UNSUPPORTED,   /* the device, or this build, lacks a feature */
    SHOAL_ERROR_NO_DEVICE,     /* no device matches */
    SHOAL_ERROR_LIMIT,         /* past a limit of the device, the language or Shoal */
    SHOAL_ERROR_OUT_OF_MEMORY, /* on the host, on the device, or of the budget */
    SHOAL_ERROR_FAULT,         /* a kernel went wrong as it ran */
    SHOAL_ERROR_DEVICE_LOST,   /* the device stopped; its buffers are gone */
    SHOAL_ERROR_DRIVER,        /* the driver refused something else */
    SHOAL_ERROR_TIMEOUT,       /* the work is not done yet, and goes on */
    SHOAL_ERROR_FILE           /* a file cannot be read or written, or is damaged */
} shoal_status;

/* The message of this thread's last failure, valid until its next call. */
SHOAL_API const char *shoal_error(void);
SHOAL_API const char *shoal_status_name(shoal_status status);
/* The version of the library that is loaded. */
SHOAL_API const char *shoal_version(void);
/* Seconds on a steady host clock. */
SHOAL_API double shoal_clock(void);

/* ---- Arguments ------------------------------------------------------------------------------- */

typedef enum shoal_type {
    SHOAL_TYPE_ANY, /* raw bytes or a struct: only sizes are checked */
    SHOAL_TYPE_BOOL,
    SHOAL_TYPE_I8,
    SHOAL_TYPE_U8,
    SHOAL_TYPE_I16,
    SHOAL_TYPE_U16,
    SHOAL_TYPE_I32,
    SHOAL_TYPE_U32,
    SHOAL_TYPE_I64,
    SHOAL_TYPE_U64,
    SHOAL_TYPE_F16,
    SHOAL_TYPE_F32,
    SHOAL_TYPE_F64
} shoal_type;

/* "f32" and so on; "any". */
SHOAL_API const char *shoal_type_name(shoal_type type);
/* Bytes on the host: 1 for a bool and for SHOAL_TYPE_ANY; 0 for what is no type. */
SHOAL_API size_t shoal_type_size(shoal_type type);

enum {
    SHOAL_ARRAY_SWAPPED = 1, /* its numbers are in the other byte order */
    SHOAL_ARRAY_COMPLEX = 2, /* each item is a pair of numbers, which one element must hold */
    /* What lies between its records' fields is other data, even where the kernel has padding. */
    SHOAL_ARRAY_SHARED_GAPS = 4
};

/* Describes an array of any shape and strides, whose items are numbers, records or raw bytes. Shoal
 * matches it to the kernel's layout, and repacks it where the two differ. The same struct describes
 * each field of a record. docs/arrays.md has the rules. */
typedef struct shoal_array {
    shoal_type type; /* SHOAL_TYPE_ANY for records, or with no fields for raw bytes */
    uint32_t rank;   /* 0 is a single item */
    const size_t *shape;
    const ptrdiff_t *strides; /* in bytes, and of any sign; NULL is C order */
    size_t item_size;         /* the type's; a multiple of that is an item of several numbers */
    const struct shoal_array *fields;
    size_t field_count;
    const char *name; /* of a field */
    size_t offset;    /* of a field, which has no strides */
    uint32_t flags;
} shoal_array;

#ifndef __cplusplus
/* Parts of its initializer: {SHOAL_TYPE_F32, SHOAL_SHAPE(rows, 3), SHOAL_STRIDES(pitch, 4)}, or
 * {SHOAL_SHAPE(count), SHOAL_RECORDS(Body, SHOAL_MEMBER(Body, mass, SHOAL_TYPE_F32), ...)}. */
#define SHOAL_SHAPE(...) \
    .rank = sizeof((size_t[]){__VA_ARGS__}) / sizeof(size_t), .shape = (const size_t[]) { \
        __VA_ARGS__ \
    }
#define SHOAL_STRIDES(...) \
    .strides = (const ptrdiff_t[]) { \
        __VA_ARGS__ \
    }
#define SHOAL_RECORDS(Struct, ...) \
    .item_size = sizeof(Struct), .fields = (const shoal_array[]){__VA_ARGS__}, \
    .field_count = sizeof((const shoal_array[]){__VA_ARGS__}) / sizeof(shoal_array)
#define SHOAL_MEMBER(Struct, member, scalar_type) \
    { \
        .type = (scalar_type), .item_size = sizeof(((Struct *)0)->member), .name = #member, \
        .offset = offsetof(Struct, member) \
    }
#endif

typedef enum shoal_arg_kind {
    SHOAL_ARG_NONE,    /* leaves a parameter out, keeping the positions of the rest */
    SHOAL_ARG_IN,      /* a host array, read before the call returns */
    SHOAL_ARG_OUT,     /* a host array, which the kernel sees as zeros */
    SHOAL_ARG_INOUT,   /* a host array, read and written */
    SHOAL_ARG_VALUE,   /* a uniform, push constant, constant, or small read-only block */
    SHOAL_ARG_BUFFER,  /* `data` is a shoal_buffer */
    SHOAL_ARG_RANGE,   /* `count` bytes of that buffer, from `offset` */
    SHOAL_ARG_TEXTURE, /* `data` is a shoal_texture */
    SHOAL_ARG_SAMPLER, /* `value.u` holds SHOAL_SAMPLE_ flags */
    SHOAL_ARG_LOCAL,   /* `count` bytes of an OpenCL C kernel's local memory */
    SHOAL_ARG_PIPE,    /* in a sequence: `data` is the name of a buffer that the sequence owns */
    SHOAL_ARG_ROUND    /* in a sequence: the index of the round, `count` repeats further out */
} shoal_arg_kind;

enum {
    /* C has no f16 and WGSL no narrow integers, so u16 data may fill an f16 array, and u8 or u16
     * data a u32 array, packed. This flag refuses both. */
    SHOAL_ARG_EXACT_TYPE = 1,
    /* `value.array` describes the array, value or buffer, in place of `type` and `element_size`. */
    SHOAL_ARG_DESCRIBED = 2
};

/* Unless it is described, an array is `count` elements of `element_size` bytes, side by side.
 * Its scalar type must be the kernel's. Its elements may be the kernel's elements, or a flat
 * run of scalars where the kernel's layout has no padding. Elements of exactly the unpadded size,
 * such as 12 bytes for a vec3, are repacked.
 *
 * A typed value is a flat list of scalars (matrices by column), each converted to the kernel's
 * type; one that does not fit is refused. An untyped value is bytes in the kernel's layout. */
typedef struct shoal_arg {
    shoal_arg_kind kind;
    shoal_type type;
    /* The parameter's name, "STRUCT.MEMBER" or "GROUP.BINDING". NULL takes the next position. */
    const char *name;
    const void *data; /* for a value, NULL means the one scalar in `value` */
    uint64_t count;   /* elements */
    uint64_t element_size;
    uint64_t offset;
    union {
        double f;   /* SHOAL_TYPE_F64 */
        int64_t i;  /* SHOAL_TYPE_I64 */
        uint64_t u; /* SHOAL_TYPE_U64 */
        const shoal_array *array;
    } value;
    uint64_t flags;
} shoal_arg;

/* Arguments are passed as three parameters: the array, its length and sizeof(shoal_arg). */
#define SHOAL_ARG_LIST const shoal_arg *args, size_t arg_count, size_t arg_stride
#define SHOAL_NO_ARGS NULL, 0, sizeof(shoal_arg)

#define SHOAL_IN(array, count) SHOAL_TYPED_(shoal_make_arg, SHOAL_ARG_IN, array, count)
#define SHOAL_OUT(array, count) SHOAL_TYPED_(shoal_output_arg, SHOAL_ARG_OUT, array, count)
#define SHOAL_INOUT(array, count) SHOAL_TYPED_(shoal_output_arg, SHOAL_ARG_INOUT, array, count)
/* Raw bytes in the kernel's own layout. */
#define SHOAL_IN_BYTES(data, size) shoal_make_arg(SHOAL_ARG_IN, SHOAL_TYPE_ANY, data, size, 1)
#define SHOAL_OUT_BYTES(data, size) shoal_output_arg(SHOAL_ARG_OUT, SHOAL_TYPE_ANY, data, size, 1)
#define SHOAL_INOUT_BYTES(data, size) \
    shoal_output_arg(SHOAL_ARG_INOUT, SHOAL_TYPE_ANY, data, size, 1)
/* An array that a shoal_array describes. `first` points at the item whose indices are all 0. */
#define SHOAL_IN_ARRAY(first, ...) shoal_described_arg(SHOAL_IN_BYTES(first, 0), __VA_ARGS__)
#define SHOAL_OUT_ARRAY(first, ...) shoal_described_arg(SHOAL_OUT_BYTES(first, 0), __VA_ARGS__)
#define SHOAL_INOUT_ARRAY(first, ...) shoal_described_arg(SHOAL_INOUT_BYTES(first, 0), __VA_ARGS__)
/* Gives any array, value, buffer or range a description. */
#define SHOAL_DESCRIBED(arg, ...) shoal_described_arg(arg, __VA_ARGS__)
/* SHOAL_VALUE(x) takes one number; this takes a vector, matrix, array or struct. */
#define SHOAL_VALUES(array, count) SHOAL_TYPED_(shoal_make_arg, SHOAL_ARG_VALUE, array, count)
#define SHOAL_BUFFER(buffer) shoal_buffer_arg(SHOAL_ARG_BUFFER, buffer, 0, 0)
#define SHOAL_RANGE(buffer, offset, size) shoal_buffer_arg(SHOAL_ARG_RANGE, buffer, offset, size)
#define SHOAL_TEXTURE(texture) shoal_make_arg(SHOAL_ARG_TEXTURE, SHOAL_TYPE_ANY, texture, 0, 0)
#define SHOAL_SAMPLER(flags) shoal_unsigned_arg(SHOAL_ARG_SAMPLER, flags)
#define SHOAL_LOCAL(size) shoal_make_arg(SHOAL_ARG_LOCAL, SHOAL_TYPE_ANY, NULL, size, 1)
/* One element for each thread of the pass that first writes it, or `count` elements. */
#define SHOAL_PIPE(name) SHOAL_PIPE_OF(name, 0)
#define SHOAL_PIPE_OF(name, count) shoal_make_arg(SHOAL_ARG_PIPE, SHOAL_TYPE_ANY, name, count, 0)
/* A value: the index of the round of a pass's innermost repeat, or of one that many further out.
 * Outside all the repeats is the index of the run. */
#define SHOAL_ROUND SHOAL_OUTER_ROUND(0)
#define SHOAL_OUTER_ROUND(levels) shoal_make_arg(SHOAL_ARG_ROUND, SHOAL_TYPE_ANY, NULL, levels, 0)
#define SHOAL_SKIP shoal_make_arg(SHOAL_ARG_NONE, SHOAL_TYPE_ANY, NULL, 0, 0)
#define SHOAL_NAMED(name, arg) shoal_named_arg(name, arg)

/* ---- One call -------------------------------------------------------------------------------- */

/* Runs `threads` threads of the sole entry point in `source`, whose language it tells from the
 * text. The compiled kernel is cached. Blocks if any argument is a host array. */
SHOAL_API shoal_status shoal_run(const char *source, uint64_t threads, SHOAL_ARG_LIST);

/* ---- Contexts -------------------------------------------------------------------------------- */

/* A context owns devices, caches, threads and settings. Wherever one is asked for, NULL is the
 * default context, which needs no set-up or clean-up. Objects of two contexts do not mix. */

typedef enum shoal_log_level {
    SHOAL_LOG_ERROR = 1,
    SHOAL_LOG_WARNING,
    SHOAL_LOG_INFO,
    SHOAL_LOG_PRINT /* a line from a kernel's print or debugPrintfEXT */
} shoal_log_level;

/* Called on any thread, for every failure, for notes such as the choice of a device, and for each
 * line that a kernel prints. It must not call Shoal. */
typedef void (*shoal_log_callback)(void *user, shoal_log_level level, const char *message);

typedef struct shoal_context_options {
    size_t size;
    const char *device;       /* the default device, as shoal_device_query.name; or SHOAL_DEVICE */
    const char *cache_folder; /* "" for no disk cache; or SHOAL_CACHE; else the user's own */
    uint32_t cached_kernels;  /* kept in memory; 256 */
    uint32_t copy_threads;    /* share a large transfer; one a core, at most 16 */
    uint64_t disk_cache_size; /* 256 MiB */
    bool checked;             /* every launch is checked; or SHOAL_CHECK=1 */
    bool unoptimized;         /* every launch runs as written; or SHOAL_OPTIMIZE=0 */
    bool no_cpu;              /* never choose a CPU device */
    uint8_t padding_[5];      /* ignored, as a caller of 0.1 may have left anything here */
    bool lenient;             /* every launch is lenient; or SHOAL_LENIENT=1 */
    bool untuned;             /* no other variants of a kernel are timed; or SHOAL_TUNE=0 */
} shoal_context_options;

SHOAL_API shoal_status shoal_context_create(const shoal_context_options *options,
                                            shoal_context **context);
/* Waits for its devices, then frees them and its threads. Destroy its other objects first. Given
 * NULL it closes the default context, so that the library can be unloaded. The built-in CPU device
 * cancels work that has passed a time limit, or whose results nobody could see. */
SHOAL_API void shoal_context_destroy(shoal_context *context);
SHOAL_API shoal_status shoal_set_log(shoal_context *context, shoal_log_callback callback,
                                     void *user);
/* While a call waits for a device, it asks `interrupted` about 20 times a second, on its own
 * thread. True ends the call with SHOAL_ERROR_TIMEOUT. The part of its work that was queued goes
 * on, so its outputs are undefined, and its host arrays stay borrowed until shoal_finish succeeds.
 * The built-in CPU device instead ends all its work, as with shoal_cancel.
 */
SHOAL_API shoal_status shoal_set_interrupt(shoal_context *context, bool (*interrupted)(void *user),
                                           void *user);
/* Frees cached kernels and pooled memory that nothing uses. */
SHOAL_API shoal_status shoal_trim(shoal_context *context);

/* ---- Devices --------------------------------------------------------------------------------- */

typedef enum shoal_backend {
    SHOAL_BACKEND_ANY,
    SHOAL_BACKEND_VULKAN,
    SHOAL_BACKEND_CUDA,
    SHOAL_BACKEND_OPENCL,
    SHOAL_BACKEND_OPENGL,
    SHOAL_BACKEND_HOST, /* the CPU, with no driver; it is always there */
    SHOAL_BACKEND_WEBGPU
} shoal_backend;

typedef enum shoal_device_type {
    SHOAL_DEVICE_OTHER,
    SHOAL_DEVICE_DISCRETE_GPU,
    SHOAL_DEVICE_INTEGRATED_GPU,
    SHOAL_DEVICE_CPU
} shoal_device_type;

enum {
    SHOAL_FEATURE_COMPUTE = 1 << 0, /* without it, only vertex kernels run */
    SHOAL_FEATURE_F64 = 1 << 1,
    SHOAL_FEATURE_I64 = 1 << 2,
    SHOAL_FEATURE_F16 = 1 << 3,
    SHOAL_FEATURE_I16 = 1 << 4,
    SHOAL_FEATURE_I8 = 1 << 5,
    SHOAL_FEATURE_STORAGE_16 = 1 << 6,
    SHOAL_FEATURE_STORAGE_8 = 1 << 7,
    SHOAL_FEATURE_ATOMIC_I64 = 1 << 8,
    SHOAL_FEATURE_ATOMIC_F32 = 1 << 9,
    SHOAL_FEATURE_ATOMIC_F64 = 1 << 10,
    SHOAL_FEATURE_ATOMIC_FLOAT_MIN_MAX = 1 << 11,
    SHOAL_FEATURE_SUBGROUPS = 1 << 12,
    SHOAL_FEATURE_SUBGROUP_SHUFFLE = 1 << 13,
    SHOAL_FEATURE_SUBGROUP_CLUSTERS = 1 << 14,
    SHOAL_FEATURE_SUBGROUP_QUADS = 1 << 15,
    SHOAL_FEATURE_TIMESTAMPS = 1 << 16,
    SHOAL_FEATURE_OPENCL_C = 1 << 17,
    SHOAL_FEATURE_CUDA_CPP = 1 << 18,
    SHOAL_FEATURE_PRINT = 1 << 19 /* print and debugPrintfEXT */
};

/* "f64" and so on, for one flag; NULL for anything else. */
SHOAL_API const char *shoal_feature_name(uint64_t feature);
/* "vulkan", "cuda", "opencl", "opengl", "host", "webgpu"; "any". */
SHOAL_API const char *shoal_backend_name(shoal_backend backend);

/* A product that a device's matrix units can make: m by k numbers times k by n, added to m by n. */
typedef struct shoal_matrix_shape {
    uint32_t m, n, k;
    shoal_type operand_type, result_type;
} shoal_matrix_shape;

enum { SHOAL_MAX_MATRIX_SHAPES = 24 };

typedef struct shoal_device_info {
    char name[256];
    char driver[256]; /* its name and version */
    shoal_backend backend;
    uint32_t index; /* within its back end */
    shoal_device_type type;
    uint32_t vendor_id, device_id;
    uint32_t processor; /* equal for one processor under several back ends */
    uint64_t features;
    uint64_t memory;
    uint64_t max_buffer;  /* the largest buffer */
    uint64_t max_binding; /* the most of one that a kernel can see */
    uint32_t max_bindings;
    uint32_t max_workgroup_threads;
    uint32_t max_workgroup_size[3];
    uint32_t max_workgroup_memory;
    uint32_t max_groups[3]; /* of one dispatch; Shoal splits a larger launch */
    uint32_t subgroup_size;
    uint32_t matrix_shape_count; /* cooperative matrices of any other shape are emulated */
    shoal_matrix_shape matrix_shapes[SHOAL_MAX_MATRIX_SHAPES];
} shoal_device_info;

typedef enum shoal_power { SHOAL_POWER_FAST, SHOAL_POWER_LOW } shoal_power;

typedef struct shoal_device_query {
    size_t size;
    shoal_context *context;
    /* A back end, with ":INDEX" if wanted; "gpu" or "cpu"; or part of a device's name. */
    const char *name;
    shoal_backend backend;
    shoal_power power;
    bool no_cpu;
    /* Picks among equally good processors, wrapping round. Zero takes the process's rank on its
     * node, where mpirun or srun gave one. */
    uint32_t turn;
    /* The least that the device must have. */
    uint64_t features, memory, max_binding;
    uint32_t max_workgroup_threads, max_workgroup_memory;
} shoal_device_query;

/* Devices belong to their context and need no release. */

/* Loads every back end. Fills at most `capacity` devices, best first; `count` is how many exist. */
SHOAL_API shoal_status shoal_devices(shoal_context *context, shoal_device **devices,
                                     size_t capacity, size_t *count);
/* Names a folder of pip's packages, such as a Python's site-packages, in which to look for NVRTC.
 * It holds for the whole process, and for contexts that have not yet loaded CUDA. */
SHOAL_API shoal_status shoal_add_package_folder(const char *folder);
/* Why a back end has no device, or lacks part of its function; NULL if nothing is wrong. */
SHOAL_API const char *shoal_backend_problem(shoal_context *context, shoal_backend backend);
/* The best match that will open. With a NULL or empty query, the device that this thread uses by
 * default. */
SHOAL_API shoal_status shoal_device_find(const shoal_device_query *query, shoal_device **device);
SHOAL_API const shoal_device_info *shoal_device_get_info(const shoal_device *device);
/* Makes it this thread's device for calls that name none. NULL lets Shoal choose again. */
SHOAL_API shoal_status shoal_device_use(shoal_device *device);

typedef struct shoal_memory_policy {
    size_t size;
    uint64_t budget; /* the most device memory that Shoal may hold; no limit */
    bool thrifty;    /* return freed memory to the driver instead of pooling it */
} shoal_memory_policy;

typedef struct shoal_memory_use {
    size_t size;
    uint64_t used;   /* device memory in buffers */
    uint64_t held;   /* that, and the pool */
    uint64_t pinned; /* host memory that the device can reach */
} shoal_memory_use;

SHOAL_API shoal_status shoal_device_set_memory(shoal_device *device,
                                               const shoal_memory_policy *policy);
SHOAL_API shoal_status shoal_device_get_memory(shoal_device *device, shoal_memory_use *use);

/*            Vulkan            CUDA        OpenCL            OpenGL      WebGPU
 * instance   VkInstance                    cl_platform_id    EGLDisplay  WGPUInstance
 * physical   VkPhysicalDevice  CUdevice    cl_device_id                  WGPUAdapter
 * device     VkDevice          CUcontext   cl_context        EGLContext  WGPUDevice
 * queue      VkQueue           CUstream    cl_command_queue              WGPUQueue
 * They stay Shoal's. Use a VkQueue only while Shoal has nothing in flight on it. */
typedef struct shoal_native_device {
    size_t size;
    void *instance, *physical, *device, *queue;
    uint32_t queue_family;
} shoal_native_device;

SHOAL_API shoal_status shoal_device_get_native(shoal_device *device, shoal_native_device *native);
/* Orders work on a CUDA device against a CUstream (NULL is the default stream), without blocking:
 * Shoal's later work after the stream's work so far, or the stream's later work after Shoal's. */
SHOAL_API shoal_status shoal_device_after_stream(shoal_device *device, void *stream);
SHOAL_API shoal_status shoal_device_before_stream(shoal_device *device, void *stream);

/* ---- Waiting --------------------------------------------------------------------------------- */

/* Stands for some work and all before it on that device. A plain value, with nothing to release. */
typedef struct shoal_ticket {
    shoal_device *device; /* where the work ran; NULL if there was none */
    uint64_t tick;
} shoal_ticket;

#define SHOAL_FOREVER (-1.0)

/* Waits at most `seconds`, so 0 polls; a negative time has no limit. Gives SHOAL_ERROR_TIMEOUT, or
 * the first fault in that work that no call has reported yet. */
SHOAL_API shoal_status shoal_wait(const shoal_ticket *ticket, double seconds);
/* The same for all the work given to a device; NULL is every device of the default context. */
SHOAL_API shoal_status shoal_finish(shoal_device *device, double seconds);
/* Ends a device's unfinished work at once, even an endless kernel. What it would have written is
 * marked with a fault. Only the built-in CPU device can do this; others give
 * SHOAL_ERROR_UNSUPPORTED.
 */
SHOAL_API shoal_status shoal_cancel(shoal_device *device);

/* ---- Kernels --------------------------------------------------------------------------------- */

typedef enum shoal_language {
    SHOAL_LANGUAGE_AUTO, /* from a file's extension, else from the text */
    SHOAL_LANGUAGE_WGSL,
    SHOAL_LANGUAGE_GLSL,
    SHOAL_LANGUAGE_GLSL_VERTEX,
    SHOAL_LANGUAGE_OPENCL,
    SHOAL_LANGUAGE_CUDA,
    SHOAL_LANGUAGE_SPIRV
} shoal_language;

/* "wgsl", "glsl", "vertex", "opencl", "cuda", "spirv"; "auto". */
SHOAL_API const char *shoal_language_name(shoal_language language);

typedef struct shoal_kernel_options {
    size_t size;
    shoal_context *context;
    shoal_language language;
    const char *entry;         /* the sole entry point */
    const char *name;          /* the source's file name, for messages and includes */
    const char *const *macros; /* "NAME" or "NAME=VALUE" */
    size_t macro_count;
    const char *const *include_folders;
    size_t include_folder_count;
    const char *build_options; /* for the OpenCL C or CUDA C++ compiler */
    shoal_device *device;      /* whose compiler checks OpenCL C or CUDA C++; the best */
    /* Named values for specialization constants and overrides. A launch may give others. */
    const shoal_arg *constants;
    size_t constant_count, constant_stride;
    bool first_entry;    /* of several entry points, take the first instead of refusing */
    bool strict;         /* never fuse a multiply and an add */
    bool checked;        /* every launch is checked */
    uint8_t padding_[5]; /* ignored, as a caller of 0.1 may have left anything here */
    bool lenient;        /* every launch is lenient */
    bool fast;           /* use the hardware's approximations; not with `strict` */
} shoal_kernel_options;

/* These compile to portable code and open no device, except for OpenCL C and CUDA C++. */
SHOAL_API shoal_status shoal_kernel_create(const char *source, const shoal_kernel_options *options,
                                           shoal_kernel **kernel);
/* Source, SPIR-V or a saved kernel. */
SHOAL_API shoal_status shoal_kernel_from_bytes(const void *data, size_t size,
                                               const shoal_kernel_options *options,
                                               shoal_kernel **kernel);
SHOAL_API shoal_status shoal_kernel_from_file(const char *path, const shoal_kernel_options *options,
                                              shoal_kernel **kernel);
/* Writes portable code, which every later version of Shoal opens on any device, and the driver
 * binaries of the launches made so far. Load it with shoal_kernel_from_file. */
SHOAL_API shoal_status shoal_kernel_save(shoal_kernel *kernel, const char *path);
SHOAL_API void shoal_kernel_destroy(shoal_kernel *kernel);

/* The kernel as SPIR-V, or as the OpenCL C, CUDA C++, GLSL or WGSL that a back end would be given
 * with optimisation off. The kernel owns the code. Text ends with a NUL, which `size` leaves out.
 */
SHOAL_API shoal_status shoal_kernel_get_code(shoal_kernel *kernel, shoal_language language,
                                             const void **code, size_t *size);
/* The same, but optimised as for a large launch on a typical GPU. The SPIR-V is then what a driver
 * takes, with Shoal's own bindings, and not a kernel to load again. To see the code of one real
 * launch, set SHOAL_DEBUG=code. */
SHOAL_API shoal_status shoal_kernel_get_optimized_code(shoal_kernel *kernel,
                                                       shoal_language language, const void **code,
                                                       size_t *size);
/* Shoal's intermediate form after all passes, as text for people; later versions may change it. The
 * kernel owns the text. */
SHOAL_API shoal_status shoal_kernel_get_ir(shoal_kernel *kernel, bool optimized, const char **text);
/* Lines that say how a large launch on a GPU is optimised, or why not. The kernel owns them. */
SHOAL_API shoal_status shoal_kernel_explain(shoal_kernel *kernel, const char **text);

/* ---- Reflection ------------------------------------------------------------------------------ */

typedef enum shoal_layout_kind {
    SHOAL_LAYOUT_SCALAR,
    SHOAL_LAYOUT_VECTOR,
    SHOAL_LAYOUT_MATRIX,
    SHOAL_LAYOUT_ARRAY,
    SHOAL_LAYOUT_STRUCT,
    SHOAL_LAYOUT_OPAQUE /* only the size is known */
} shoal_layout_kind;

typedef struct shoal_layout shoal_layout;

typedef struct shoal_member {
    const char *name;
    uint64_t offset;
    const shoal_layout *layout;
} shoal_member;

struct shoal_layout {
    shoal_layout_kind kind;
    shoal_type type;  /* of every scalar in it, or SHOAL_TYPE_ANY if they differ */
    const char *name; /* "f32", "vec3<f32>", "array<Particle>", "Particle" */
    uint64_t size;    /* to the end of its last scalar, or to the start of a runtime array */
    uint64_t count;   /* components, columns, elements (0 for a runtime array) or members */
    uint64_t stride;  /* between components, columns or elements */
    const shoal_layout *element;
    const shoal_member *members;
};

typedef enum shoal_param_kind {
    SHOAL_PARAM_STORAGE,   /* a storage buffer, atomic counter or pointer */
    SHOAL_PARAM_UNIFORM,   /* a uniform block */
    SHOAL_PARAM_VALUE,     /* a push constant block, loose uniform, or parameter passed by value */
    SHOAL_PARAM_CONSTANT,  /* a specialization constant or override */
    SHOAL_PARAM_ATTRIBUTE, /* an input or output of a vertex kernel */
    SHOAL_PARAM_TEXTURE,
    SHOAL_PARAM_SAMPLER,
    SHOAL_PARAM_LOCAL
} shoal_param_kind;

typedef struct shoal_param {
    const char *name;
    const char *aliases[2]; /* a block's other names, or NULL */
    shoal_param_kind kind;
    int32_t group, binding; /* -1 where it has none; a constant's id is its binding */
    /* What the entry point does with it, whatever the declaration allows. */
    bool used, read, written;
    bool optional; /* it has a default */
    /* A block of one member at offset 0 has that member's layout. For a texture, the texel as the
     * kernel sees it. NULL for a sampler. */
    const shoal_layout *layout;
    /* Of a texture. The format is SHOAL_TYPE_ANY and 0 unless the kernel declares one. */
    uint32_t dimensions;
    bool layered;
    shoal_type format_type;
    uint32_t format_channels;
    /* An OpenCL C or CUDA C++ pointer that is not const. Shoal cannot see its stores, so `written`
     * is false. */
    bool maybe_written;
    /* Blocks that share a binding are views of one buffer, and form a ring. Otherwise NULL. */
    const struct shoal_param *next_view;
} shoal_param;

typedef struct shoal_kernel_info {
    shoal_language language;
    const char *name;
    const char *entry;
    const char *const *entries; /* every entry point in the source */
    uint32_t entry_count;
    const shoal_param *const *params; /* in positional order */
    uint32_t param_count;
    uint32_t local_size[3]; /* with default constants; zeros where the launch decides */
    uint64_t workgroup_memory;
    uint64_t features;     /* that a device needs for it */
    bool whole_workgroups; /* its threads cooperate, so `threads` is rounded up */
} shoal_kernel_info;

/* The kernel owns these. */
SHOAL_API const shoal_kernel_info *shoal_kernel_get_info(const shoal_kernel *kernel);
/* What an argument of that name would fill: a parameter, or a member of one. Either result may be
 * NULL. */
SHOAL_API shoal_status shoal_kernel_find_param(const shoal_kernel *kernel, const char *name,
                                               const shoal_param **param,
                                               const shoal_layout **layout);

typedef struct shoal_field {
    const char *name;
    size_t offset, size;
} shoal_field;

#define SHOAL_FIELD(Struct, member) \
    { #member, offsetof(Struct, member), sizeof(((Struct *)0)->member) }

/* Compares a C struct with a parameter's struct, or its element, member by member. */
SHOAL_API shoal_status shoal_kernel_check_struct(const shoal_kernel *kernel, const char *param,
                                                 size_t struct_size, const shoal_field *fields,
                                                 size_t field_count);

typedef struct shoal_match {
    size_t size;
    uint64_t count; /* elements of the parameter's array; 1 where it has none */
    uint64_t bytes; /* in the kernel's layout */
    uint32_t rank;  /* the array's leading axes that count the elements, where whole axes do */
} shoal_match;

/* These take an argument that is named and described, and launch nothing. The first checks its
 * array as a launch would. For a buffer it needs only the description. */
SHOAL_API shoal_status shoal_kernel_match(const shoal_kernel *kernel, const shoal_arg *arg,
                                          shoal_match *match);
/* Copy a host array to `size` bytes in the parameter's layout, as a buffer holds them, and back.
 * For a texture, that layout is the array's items in C order and this machine's byte order. */
SHOAL_API shoal_status shoal_kernel_pack(const shoal_kernel *kernel, const shoal_arg *arg,
                                         void *bytes, uint64_t size);
SHOAL_API shoal_status shoal_kernel_unpack(const shoal_kernel *kernel, const shoal_arg *arg,
                                           const void *bytes, uint64_t size);

/* ---- Building a kernel from parts ------------------------------------------------------------ */

typedef struct shoal_kernel_parts {
    size_t size;
    shoal_language language; /* WGSL, or GLSL */
    /* Declarations in that language, separated by commas or semicolons, in positional order:
     * "a: array<f32>, s: f32" or "float[] a, float s". Arrays are buffers; the rest are values. */
    const char *params;
    const char *structs, *constants, *shared, *helpers; /* whole declarations */
    /* Statements. `i` is the thread's index in x, and `id` its index in x, y and z. */
    const char *body;
    uint32_t local_size[3]; /* 256, 1, 1 */
} shoal_kernel_parts;

/* Errors point into the part that holds them. */
SHOAL_API shoal_status shoal_kernel_build(const shoal_kernel_parts *parts,
                                          const shoal_kernel_options *options,
                                          shoal_kernel **kernel);
/* shoal_run for WGSL statements such as "c[i] = a[i] * s + b[i]". The arguments, which must be
 * named and typed, declare the parameters. A single number takes the type that its use needs,
 * as a literal would. */
SHOAL_API shoal_status shoal_map(const char *body, uint64_t threads, SHOAL_ARG_LIST);
/* The kernel that shoal_map would run, for launches with options. It reads no argument's data. */
SHOAL_API shoal_status shoal_kernel_for_map(const char *body, const shoal_kernel_options *options,
                                            SHOAL_ARG_LIST, shoal_kernel **kernel);

/* ---- Launches -------------------------------------------------------------------------------- */

#define SHOAL_MAX_DIMENSIONS 8
/* As a launch's `threads`, or alone as their first extent: the one launch that covers the arrays,
 * where the kernel's indices show which that is. Otherwise the call is refused. */
#define SHOAL_INFER_THREADS ((uint64_t)1 << 63)

typedef struct shoal_launch_options {
    size_t size;
    /* Give threads or workgroups. Four or more dimensions collapse into x. */
    uint64_t threads[SHOAL_MAX_DIMENSIONS];
    uint64_t groups[SHOAL_MAX_DIMENSIONS];
    /* Zero counts up to the last extent that is not 0. Set it where an extent can be 0. */
    uint32_t dimensions;
    /* For OpenCL C, CUDA C++, and a kernel whose workgroup size is a specialization constant. */
    uint32_t local_size[3];
    uint32_t shared_memory; /* dynamic shared memory, for CUDA C++ */
    /* This thread's device, else the one that holds the buffers, else the best that can run it. */
    shoal_device *device;
    /* Spreads a map over these devices, by their speed. The arrays must be host arrays. */
    shoal_device *const *devices;
    size_t device_count;
    shoal_ticket *ticket;
    /* Receives the kernel's time on the device. Borrowed until a call has waited for the launch, as
     * a read of its output does. */
    double *device_seconds;
    bool asynchronous; /* return at once, borrowing the host arrays until it has been waited for */
    bool checked;      /* even a harmless read outside an array fails the launch */
    bool unoptimized;  /* run the kernel in the shape that it was written in */
    bool no_cpu;
    /* Three numbers, which shoal_prepare sets to the workgroup size that the constants give. */
    uint32_t *prepared_local_size;
    /* Outside an array, a read gives zero and a write is dropped, and neither is an error. Between
     * this and `checked`, the launch decides before the kernel, and that before the context. */
    bool lenient;
    /* Runs it slowly, as written, on the built-in CPU device. A data race, or a barrier that some
     * threads miss, is a fault. A NaN that it makes and stores is a warning in the log. */
    bool races;
    /* A CUstream of the caller's, in which the launch takes its place, after Shoal's earlier work
     * and before its later work. For the default stream give CU_STREAM_LEGACY, as NULL is none. */
    void *stream;
} shoal_launch_options;

#ifndef __cplusplus
/* Options that give only the threads, such as SHOAL_THREADS(width, height). */
#define SHOAL_THREADS(...) (&(shoal_launch_options){.threads = {__VA_ARGS__}})
#endif

/* With only buffers, textures and values, a launch does not block. With host arrays, it returns
 * once they have been read and written. */
SHOAL_API shoal_status shoal_launch(shoal_kernel *kernel, uint64_t threads, SHOAL_ARG_LIST);
SHOAL_API shoal_status shoal_launch_with(shoal_kernel *kernel, const shoal_launch_options *options,
                                         SHOAL_ARG_LIST);
/* Gives the extents that SHOAL_INFER_THREADS would, with 1 for each unused dimension. A SHOAL_PIPE
 * stands for an array whose length is still to be decided. It opens no device. */
SHOAL_API shoal_status shoal_infer_threads(shoal_kernel *kernel, SHOAL_ARG_LIST,
                                           uint64_t threads[3]);
/* Checks a launch and compiles for it, but runs nothing. `device`, which may be NULL, receives the
 * device that it would run on. */
SHOAL_API shoal_status shoal_prepare(shoal_kernel *kernel, const shoal_launch_options *options,
                                     SHOAL_ARG_LIST, shoal_device **device);

/* ---- Buffers --------------------------------------------------------------------------------- */

typedef enum shoal_usage {
    SHOAL_USAGE_DEVICE, /* kernels use it most */
    SHOAL_USAGE_HOST /* the host reads or writes it for each launch, so it lives in host memory */
} shoal_usage;

typedef struct shoal_buffer_options {
    size_t size;
    shoal_context *context;
    shoal_device *device; /* where it starts; it moves when another device needs it */
    shoal_type type;      /* if given, kernels must agree */
    shoal_usage usage;
    bool constant; /* nothing may change it after creation */
    bool fixed;    /* it never moves */
} shoal_buffer_options;

/* With NULL data it starts as zeros. */
SHOAL_API shoal_status shoal_buffer_create(const void *data, uint64_t size,
                                           const shoal_buffer_options *options,
                                           shoal_buffer **buffer);
/* The same, but it holds whatever was in its memory, which saves the time to zero it. */
SHOAL_API shoal_status shoal_buffer_allocate(uint64_t size, const shoal_buffer_options *options,
                                             shoal_buffer **buffer);
SHOAL_API void shoal_buffer_destroy(shoal_buffer *buffer);
SHOAL_API uint64_t shoal_buffer_size(const shoal_buffer *buffer);
SHOAL_API shoal_device *shoal_buffer_device(const shoal_buffer *buffer);

/* In these four, `ticket` may be NULL. */
/* Returns once `data` has been read. */
SHOAL_API shoal_status shoal_buffer_write(shoal_buffer *buffer, uint64_t offset, const void *data,
                                          uint64_t size, shoal_ticket *ticket);
/* Blocks; or, given a ticket, borrows `data` until that has been waited for. */
SHOAL_API shoal_status shoal_buffer_read(shoal_buffer *buffer, uint64_t offset, void *data,
                                         uint64_t size, shoal_ticket *ticket);
/* Repeats the four bytes of `pattern`, from `offset`. Does not block. */
SHOAL_API shoal_status shoal_buffer_fill(shoal_buffer *buffer, uint64_t offset, uint32_t pattern,
                                         uint64_t size, shoal_ticket *ticket);
/* The ranges may overlap. Does not block within one device. */
SHOAL_API shoal_status shoal_buffer_copy(shoal_buffer *to, uint64_t to_offset, shoal_buffer *from,
                                         uint64_t from_offset, uint64_t size, shoal_ticket *ticket);

/* A VkBuffer, CUdeviceptr, cl_mem, OpenGL buffer name, WGPUBuffer or host address, and where the
 * buffer starts in it. This fixes the buffer to its device. */
SHOAL_API shoal_status shoal_buffer_get_native(shoal_buffer *buffer, uint64_t *handle,
                                               uint64_t *offset);
/* A fixed buffer on the caller's CUdeviceptr, cl_mem or host address, borrowed until the buffer is
 * destroyed and its work is done. `options` must name the device. */
SHOAL_API shoal_status shoal_buffer_wrap(uint64_t handle, uint64_t size,
                                         const shoal_buffer_options *options,
                                         shoal_buffer **buffer);

/* A zeroed host array that `device` (NULL for the default) reaches with no staging copy. Use it,
 * or any part of it, as any other host array. */
SHOAL_API shoal_status shoal_host_alloc(shoal_device *device, uint64_t size, void **array);
SHOAL_API void shoal_host_free(shoal_device *device, void *array);

/* ---- Textures -------------------------------------------------------------------------------- */

/* Zero is the nearest texel, clamped to the edge. */
enum {
    SHOAL_SAMPLE_LINEAR = 1,
    SHOAL_SAMPLE_REPEAT = 2,
    SHOAL_SAMPLE_MIRROR = 4,
    SHOAL_SAMPLE_BORDER = 8, /* zeros outside */
    /* For OpenCL C: coordinates run from 0 to 1, as they do with REPEAT and MIRROR. */
    SHOAL_SAMPLE_NORMALIZED = 16
};

typedef struct shoal_texture_options {
    size_t size;
    shoal_context *context;
    shoal_device *device;
    uint32_t width, height, depth; /* 0 for a dimension that it lacks */
    uint32_t layers;               /* of a 1-D or 2-D array; else 0 */
    /* Any number of up to 32 bits; F32. Narrow integers read as 0..1 (or -1..1) where the kernel
     * declares a texture of floats. */
    shoal_type type;
    uint32_t channels; /* 1 to 4; 4 */
    uint32_t sampling; /* SHOAL_SAMPLE_ flags, used unless the launch gives a sampler */
} shoal_texture_options;

/* Part of a texture, and how the host's copy of that part is laid out. */
typedef struct shoal_region {
    size_t size;
    uint32_t origin[3];              /* layers follow the last dimension */
    uint32_t extent[3];              /* to the end */
    uint64_t row_pitch, slice_pitch; /* tightly packed */
} shoal_region;

/* `data` is tightly packed, top row first, or NULL for zeros. */
SHOAL_API shoal_status shoal_texture_create(const void *data, const shoal_texture_options *options,
                                            shoal_texture **texture);
SHOAL_API void shoal_texture_destroy(shoal_texture *texture);
/* As shoal_buffer_write and shoal_buffer_read. A NULL region is the whole texture. */
SHOAL_API shoal_status shoal_texture_write(shoal_texture *texture, const shoal_region *region,
                                           const void *data, shoal_ticket *ticket);
SHOAL_API shoal_status shoal_texture_read(shoal_texture *texture, const shoal_region *region,
                                          void *data, shoal_ticket *ticket);

/* ---- Sequences ------------------------------------------------------------------------------- */

/* A sequence is a list of passes, recorded once and run many times. Passes hand data on through
 * pipes: named buffers that the sequence sizes and owns. It keeps the kernels, buffers and textures
 * of its passes alive, and fixes the buffers and textures to its device. */

typedef struct shoal_sequence_options {
    size_t size;
    shoal_context *context;
    shoal_device *device; /* one that can run every pass */
} shoal_sequence_options;

typedef struct shoal_repeat_options {
    size_t size;
    const char *first, *last; /* the passes at the ends of the range; the newest pass */
    uint64_t times;           /* with `until`, the most, and 0 is no limit */
    /* Pairs of pipes, such as "now", "next", whose buffers trade places after each round. When the
     * rounds end, the pipe that a round reads holds the newest data. So does the other, unless a
     * round reads its old content too; then it holds the data of the round before. */
    const char *const *swaps;
    size_t swap_count; /* names, so twice the pairs */
    /* A pipe whose first four bytes end the repeat when a round leaves them other than zero. They
     * are zeroed before the first round. A run of such a sequence blocks. */
    const char *until;
    /* The caller's own buffers, in place of names that are NULL. The first has `swap_count`
     * entries, and `swaps` may then be NULL. The buffer that a round reads ends with the newest
     * data. */
    shoal_buffer *const *swap_buffers;
    shoal_buffer *until_buffer;
} shoal_repeat_options;

typedef struct shoal_replay_options {
    size_t size;
    shoal_ticket *ticket;
    bool timed;          /* for shoal_sequence_seconds; the run blocks, and is slower */
    uint8_t padding_[7]; /* ignored, as a caller of 0.1 may have left anything here */
    uint64_t runs;       /* of all the passes, between the inputs and the outputs; 1 */
} shoal_replay_options;

SHOAL_API shoal_status shoal_sequence_create(const shoal_sequence_options *options,
                                             shoal_sequence **sequence);
SHOAL_API void shoal_sequence_destroy(shoal_sequence *sequence);
/* Adds a pass. Its name may be NULL. Values and SHOAL_IN arrays are copied now; outputs go to
 * buffers, textures or pipes. */
SHOAL_API shoal_status shoal_sequence_add(shoal_sequence *sequence, const char *name,
                                          shoal_kernel *kernel, const shoal_launch_options *options,
                                          SHOAL_ARG_LIST);
/* The pass takes its thread counts, a u32 for each of its dimensions, from the start of a pipe or
 * buffer, each time it runs. The counts that it was added with are the most it may take. */
SHOAL_API shoal_status shoal_sequence_threads_from(shoal_sequence *sequence, const char *pass,
                                                   const shoal_arg *counts);
/* Two ranges of passes must lie apart, or one inside the other. Of equal ones, the newer is
 * outside. */
SHOAL_API shoal_status shoal_sequence_repeat(shoal_sequence *sequence,
                                             const shoal_repeat_options *options);
/* Runs the passes. Each argument is named. A host array, or a buffer as an input, fills the pipe of
 * that name before the run or receives it afterwards. A value replaces the one of that name, from
 * now on, in every pass or in the one named by "PASS.NAME". Blocks as a launch does. */
SHOAL_API shoal_status shoal_sequence_run(shoal_sequence *sequence,
                                          const shoal_replay_options *options, SHOAL_ARG_LIST);
/* A pipe's buffer. The sequence owns it; it is valid until the next run. */
SHOAL_API shoal_status shoal_sequence_buffer(shoal_sequence *sequence, const char *pipe,
                                             shoal_buffer **buffer);
/* A pass's time on the device in the last timed run, over all its rounds. */
SHOAL_API shoal_status shoal_sequence_seconds(shoal_sequence *sequence, const char *pass,
                                              double *seconds);
/* How often a pass ran in the last shoal_sequence_run. NULL gives the rounds of the newest repeat.
 */
SHOAL_API shoal_status shoal_sequence_rounds(shoal_sequence *sequence, const char *pass,
                                             uint64_t *rounds);

/* ---- Built-in operations --------------------------------------------------------------------- */

/* Their arrays are arguments with no name, in the order that each comment gives. Each is a host
 * array, a buffer, a range or, in a sequence, a pipe; one that is described counts as its items in
 * C order. An output may overlap an input. They block as a launch does. An option that an operation
 * has no use for is refused. docs/operations.md has the rules. */
typedef struct shoal_operation_options {
    size_t size;
    shoal_context *context;
    shoal_device *device; /* as for a launch */
    shoal_ticket *ticket;
    shoal_sequence *sequence; /* add the operation to it as one pass, instead of running it */
    const char *name;         /* of that pass */
    shoal_type type;          /* of the inputs that have none, and of random numbers */
    uint64_t count;           /* work on only the first elements; all of them */
    /* For reduce, scan and histogram: WGSL, such as "x[i] * y[i]", that takes the place of the
     * input. The named arguments are its arrays and numbers. */
    const char *expression;
    /* For reduce: each result is of `axis_length` elements that lie `axis_stride` elements apart.
     * By default the stride is 1, and the length is all that the array has. */
    uint64_t axis_length, axis_stride;
    bool exclusive;  /* for scan: leave each element out of its own result */
    bool descending; /* for sort and argsort */
    bool normal;     /* for random: the standard normal distribution, not the uniform one */
} shoal_operation_options;

/* These two take the input and the result, whose type is the one that they work in. `combine` is
 * "+", "*", "min" or "max"; for reduce also "argmin" or "argmax"; or else associative WGSL in a and
 * b, with a value named "identity". */
SHOAL_API shoal_status shoal_reduce(const char *combine, const shoal_operation_options *options,
                                    SHOAL_ARG_LIST);
SHOAL_API shoal_status shoal_scan(const char *combine, const shoal_operation_options *options,
                                  SHOAL_ARG_LIST);
/* Takes the keys and the sorted keys; then, if there are any, the values and the sorted values.
 * It is stable, and puts NaN last. */
SHOAL_API shoal_status shoal_sort(const shoal_operation_options *options, SHOAL_ARG_LIST);
/* Takes the keys, and the indices that would sort them. */
SHOAL_API shoal_status shoal_argsort(const shoal_operation_options *options, SHOAL_ARG_LIST);
/* Takes the input, which `condition` calls x; an output of the same length, which starts with the
 * elements that were kept, in order, and is undefined after them; and one integer for their count.
 * Named arguments are the condition's other arrays and numbers. */
SHOAL_API shoal_status shoal_select(const char *condition, const shoal_operation_options *options,
                                    SHOAL_ARG_LIST);
/* Takes the input, and an integer for each of the equal bins from `low` to `high`. A bin holds its
 * lower edge, and the last holds `high` too. */
SHOAL_API shoal_status shoal_histogram(double low, double high,
                                       const shoal_operation_options *options, SHOAL_ARG_LIST);
/* Takes an output. Floats are from 0 to below 1, and integers have random bits. */
SHOAL_API shoal_status shoal_random(uint64_t seed, const shoal_operation_options *options,
                                    SHOAL_ARG_LIST);

/* The steps, in elements, between an operand's matrices, rows and columns. All zeros stand for C
 * order, in an array that holds either one matrix or one for each batch. */
typedef struct shoal_strides {
    uint64_t batch, row, column;
} shoal_strides;

typedef struct shoal_product {
    uint64_t m, n, k; /* a is m by k, b is k by n, and the result is m by n */
    uint64_t batches; /* 1 */
    shoal_strides a, b;
} shoal_product;

/* Takes a, b and their product, which is in C order. All have one type, except that the product of
 * numbers narrower than 32 bits may have 32. */
SHOAL_API shoal_status shoal_matmul(const shoal_product *product,
                                    const shoal_operation_options *options, SHOAL_ARG_LIST);

/* Gives the type and the number of the elements that reduce, scan or histogram would work on, so
 * that a caller can make room for the result. It takes their arguments, without the result. */
SHOAL_API shoal_status shoal_operation_input(const shoal_operation_options *options, SHOAL_ARG_LIST,
                                             shoal_type *type, uint64_t *count);

/* ---- Profiles and tuning --------------------------------------------------------------------- */

/* What one kernel has cost on one device. */
typedef struct shoal_profile_entry {
    const char *name, *entry; /* of its source, and of its entry point */
    shoal_device *device;
    uint64_t launches;
    double seconds; /* on the device, without copies or compiling; 0 if it lacks timestamps */
    uint64_t bytes; /* of the arrays that its launches used; twice for one both read and written */
} shoal_profile_entry;

typedef struct shoal_profile {
    size_t count;
    const shoal_profile_entry *const *entries; /* the longest first */
    const char *text;                          /* the same, as a table for people */
} shoal_profile;

/* Between these two, every launch in the context is timed, also in a sequence. That adds a few
 * microseconds to each. Both wait for the launches that are being timed. SHOAL_PROFILE does the
 * same for a whole program. */
SHOAL_API shoal_status shoal_profile_start(shoal_context *context);
SHOAL_API shoal_status shoal_profile_stop(shoal_context *context, shoal_profile **profile);
SHOAL_API void shoal_profile_destroy(shoal_profile *profile);

/* Shoal times other variants of a kernel that is launched often, on those very launches, and keeps
 * the quickest. This says whether it may yet do so for some size that the kernel has been launched
 * with. A benchmark can warm up until it is false. */
SHOAL_API bool shoal_kernel_is_tuning(shoal_kernel *kernel);

/* ---- Filling in the size of option structs that have grown since 0.1 ------------------------- */

#ifndef SHOAL_BUILDING
/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SHOAL_SIZED_(function, Options, parameters, arguments) \
    static inline shoal_status function##_sized_ parameters { \
        Options sized; \
        if (options && !options->size) { \
            sized = *options; \
            sized.size = sizeof sized; \
            options = &sized; \
        } \
        return function arguments; \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

/* clang-format off */
SHOAL_SIZED_(shoal_context_create, shoal_context_options,
    (const shoal_context_options *options, shoal_context **context),
    (options, context))
SHOAL_SIZED_(shoal_kernel_create, shoal_kernel_options,
    (const char *source, const shoal_kernel_options *options, shoal_kernel **kernel),
    (source, options, kernel))
SHOAL_SIZED_(shoal_kernel_from_bytes, shoal_kernel_options,
    (const void *data, size_t size, const shoal_kernel_options *options, shoal_kernel **kernel),
    (data, size, options, kernel))
SHOAL_SIZED_(shoal_kernel_from_file, shoal_kernel_options,
    (const char *path, const shoal_kernel_options *options, shoal_kernel **kernel),
    (path, options, kernel))
SHOAL_SIZED_(shoal_kernel_build, shoal_kernel_options,
    (const shoal_kernel_parts *parts, const shoal_kernel_options *options, shoal_kernel **kernel),
    (parts, options, kernel))
SHOAL_SIZED_(shoal_kernel_for_map, shoal_kernel_options,
    (const char *body, const shoal_kernel_options *options, SHOAL_ARG_LIST, shoal_kernel **kernel),
    (body, options, args, arg_count, arg_stride, kernel))
SHOAL_SIZED_(shoal_launch_with, shoal_launch_options,
    (shoal_kernel *kernel, const shoal_launch_options *options, SHOAL_ARG_LIST),
    (kernel, options, args, arg_count, arg_stride))
SHOAL_SIZED_(shoal_prepare, shoal_launch_options,
    (shoal_kernel *kernel, const shoal_launch_options *options, SHOAL_ARG_LIST,
     shoal_device **device),
    (kernel, options, args, arg_count, arg_stride, device))
SHOAL_SIZED_(shoal_sequence_add, shoal_launch_options,
    (shoal_sequence *sequence, const char *name, shoal_kernel *kernel,
     const shoal_launch_options *options, SHOAL_ARG_LIST),
    (sequence, name, kernel, options, args, arg_count, arg_stride))
SHOAL_SIZED_(shoal_sequence_repeat, shoal_repeat_options,
    (shoal_sequence *sequence, const shoal_repeat_options *options),
    (sequence, options))
SHOAL_SIZED_(shoal_sequence_run, shoal_replay_options,
    (shoal_sequence *sequence, const shoal_replay_options *options, SHOAL_ARG_LIST),
    (sequence, options, args, arg_count, arg_stride))
/* clang-format on */

#define shoal_context_create(...) shoal_context_create_sized_(__VA_ARGS__)
#define shoal_kernel_create(...) shoal_kernel_create_sized_(__VA_ARGS__)
#define shoal_kernel_from_bytes(...) shoal_kernel_from_bytes_sized_(__VA_ARGS__)
#define shoal_kernel_from_file(...) shoal_kernel_from_file_sized_(__VA_ARGS__)
#define shoal_kernel_build(...) shoal_kernel_build_sized_(__VA_ARGS__)
#define shoal_kernel_for_map(...) shoal_kernel_for_map_sized_(__VA_ARGS__)
#define shoal_launch_with(...) shoal_launch_with_sized_(__VA_ARGS__)
#define shoal_prepare(...) shoal_prepare_sized_(__VA_ARGS__)
#define shoal_sequence_add(...) shoal_sequence_add_sized_(__VA_ARGS__)
#define shoal_sequence_repeat(...) shoal_sequence_repeat_sized_(__VA_ARGS__)
#define shoal_sequence_run(...) shoal_sequence_run_sized_(__VA_ARGS__)
#endif

/* ---- What the argument macros expand to ------------------------------------------------------ */

static inline shoal_arg shoal_make_arg(shoal_arg_kind kind, shoal_type type, const void *data,
                                       uint64_t count, uint64_t element_size) {
    shoal_arg arg = {kind, type, NULL, data, count, element_size, 0, {0}, 0};
    return arg;
}

/* Makes the compiler object to a const array. */
static inline shoal_arg shoal_output_arg(shoal_arg_kind kind, shoal_type type, void *data,
                                         uint64_t count, uint64_t element_size) {
    shoal_arg arg = shoal_make_arg(kind, type, NULL, count, element_size);
    arg.data = data;
    return arg;
}

static inline shoal_arg shoal_named_arg(const char *name, shoal_arg arg) {
    arg.name = name;
    return arg;
}

static inline shoal_arg shoal_described_arg(shoal_arg arg, const shoal_array *array) {
    arg.value.array = array;
    arg.flags |= SHOAL_ARG_DESCRIBED;
    return arg;
}

static inline shoal_arg shoal_buffer_arg(shoal_arg_kind kind, const shoal_buffer *buffer,
                                         uint64_t offset, uint64_t size) {
    shoal_arg arg = shoal_make_arg(kind, SHOAL_TYPE_ANY, buffer, size, 1);
    arg.offset = offset;
    return arg;
}

static inline shoal_arg shoal_real_arg(shoal_arg_kind kind, double value) {
    shoal_arg arg = shoal_make_arg(kind, SHOAL_TYPE_F64, NULL, 1, sizeof value);
    arg.value.f = value;
    return arg;
}

static inline shoal_arg shoal_signed_arg(shoal_arg_kind kind, int64_t value) {
    shoal_arg arg = shoal_make_arg(kind, SHOAL_TYPE_I64, NULL, 1, sizeof value);
    arg.value.i = value;
    return arg;
}

static inline shoal_arg shoal_unsigned_arg(shoal_arg_kind kind, uint64_t value) {
    shoal_arg arg = shoal_make_arg(kind, SHOAL_TYPE_U64, NULL, 1, sizeof value);
    arg.value.u = value;
    return arg;
}

#define SHOAL_TYPED_(make, kind, array, count) \
    make(kind, SHOAL_TYPE_OF_(array), array, count, sizeof *(array))

#ifndef __cplusplus

#define SHOAL_ARGS(...) \
    (const shoal_arg[]){__VA_ARGS__}, \
        sizeof((const shoal_arg[]){__VA_ARGS__}) / sizeof(shoal_arg), sizeof(shoal_arg)

/* clang-format off */
#define SHOAL_VALUE(x) \
    _Generic(+(x), int: shoal_signed_arg, long: shoal_signed_arg, long long: shoal_signed_arg, \
             unsigned: shoal_unsigned_arg, unsigned long: shoal_unsigned_arg, \
             unsigned long long: shoal_unsigned_arg, default: shoal_real_arg)(SHOAL_ARG_VALUE, x)

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define SHOAL_SHAPES_(T, type) T *: type, T (*)[]: type
#define SHOAL_CASES_(T, type) SHOAL_SHAPES_(T, type), SHOAL_SHAPES_(const T, type)
#define SHOAL_POINTEE_TYPE_(pointer) \
    _Generic(pointer, SHOAL_CASES_(bool, SHOAL_TYPE_BOOL), \
             SHOAL_CASES_(signed char, SHOAL_TYPE_I8), SHOAL_CASES_(unsigned char, SHOAL_TYPE_U8), \
             SHOAL_CASES_(short, SHOAL_TYPE_I16), SHOAL_CASES_(unsigned short, SHOAL_TYPE_U16), \
             SHOAL_CASES_(int, SHOAL_TYPE_I32), SHOAL_CASES_(unsigned, SHOAL_TYPE_U32), \
             SHOAL_CASES_(long, sizeof(long) == 8 ? SHOAL_TYPE_I64 : SHOAL_TYPE_I32), \
             SHOAL_CASES_(unsigned long, sizeof(long) == 8 ? SHOAL_TYPE_U64 : SHOAL_TYPE_U32), \
             SHOAL_CASES_(long long, SHOAL_TYPE_I64), \
             SHOAL_CASES_(unsigned long long, SHOAL_TYPE_U64), \
             SHOAL_CASES_(float, SHOAL_TYPE_F32), SHOAL_CASES_(double, SHOAL_TYPE_F64), \
             default: SHOAL_TYPE_ANY)

#ifdef __GNUC__
/* Standard C can name the type of an array of two axes at most. Here each step takes one axis off
 * what a pointer points to, if that is an array: it then decays to a pointer without being one. */
#define SHOAL_IS_ARRAY_(x) \
    (__builtin_classify_type(x) == __builtin_classify_type((void *)0) && \
     !__builtin_types_compatible_p(__typeof__(x), __typeof__(((void)0, (x)))))
#define SHOAL_STEP_(From, To) \
    typedef __typeof__(&*__builtin_choose_expr(SHOAL_IS_ARRAY_(*(From)0), *(From)0, (From)0)) To
#define SHOAL_TYPE_OF_(array) \
    __extension__({ \
        typedef __typeof__(&*(array)) shoal_p0_; \
        SHOAL_STEP_(shoal_p0_, shoal_p1_); SHOAL_STEP_(shoal_p1_, shoal_p2_); \
        SHOAL_STEP_(shoal_p2_, shoal_p3_); SHOAL_STEP_(shoal_p3_, shoal_p4_); \
        SHOAL_STEP_(shoal_p4_, shoal_p5_); SHOAL_STEP_(shoal_p5_, shoal_p6_); \
        SHOAL_POINTEE_TYPE_((shoal_p6_)0); \
    })
#else
#define SHOAL_TYPE_OF_(array) SHOAL_POINTEE_TYPE_(&*(array))
#endif
/* NOLINTEND(bugprone-macro-parentheses) */
/* clang-format on */

#else
} /* extern "C" */

#include <initializer_list>
#include <type_traits>

namespace shoal_detail {
template <class Element> constexpr shoal_type type_of() {
    using T = std::remove_cv_t<std::remove_all_extents_t<std::remove_reference_t<Element>>>;
    if constexpr (std::is_same_v<T, bool>)
        return SHOAL_TYPE_BOOL;
    else if constexpr (std::is_same_v<T, float> || std::is_same_v<T, double>)
        return sizeof(T) == 4 ? SHOAL_TYPE_F32 : SHOAL_TYPE_F64;
    else if constexpr (std::is_integral_v<T> && !std::is_same_v<T, char>)
        return shoal_type(SHOAL_TYPE_I8 + std::is_unsigned_v<T> +
                          2 * ((sizeof(T) > 1) + (sizeof(T) > 2) + (sizeof(T) > 4)));
    else
        return SHOAL_TYPE_ANY;
}

template <class T> shoal_arg value(T x) {
    if constexpr (std::is_floating_point_v<T>)
        return shoal_real_arg(SHOAL_ARG_VALUE, double(x));
    else if constexpr (std::is_unsigned_v<T>)
        return shoal_unsigned_arg(SHOAL_ARG_VALUE, x);
    else
        return shoal_signed_arg(SHOAL_ARG_VALUE, x);
}

template <class... Args> char (&count(Args...))[sizeof...(Args)];
} // namespace shoal_detail

#define SHOAL_ARGS(...) \
    std::initializer_list<shoal_arg>{__VA_ARGS__}.begin(), \
        sizeof(shoal_detail::count(__VA_ARGS__)), sizeof(shoal_arg)
#define SHOAL_VALUE(x) shoal_detail::value(x)
#define SHOAL_TYPE_OF_(array) shoal_detail::type_of<decltype(*(array))>()

#endif
#endif
