// A kernel: portable code and its signature. All but its pipelines is constant once it is made.
#pragma once

#include "core/device/context.h"
#include "core/kernel/disk_cache.h"
#include "core/kernel/kernel_cache.h"
#include "core/kernel/param_layout.h"
#include "lang/source.h"
#include "spirv/lower.h"

#define KERNEL_FILE_LIMIT MIB(256)

// A driver's binary that came with a saved kernel.
typedef struct SavedBinary {
    Digest key;
    Bytes binary;
} SavedBinary;

// What the size of a launch is inferred from. It is made on first use.
typedef struct KernelIndices {
    Arena arena;
    const ParamVariant *params;           // that it was made for; NULL until then
    const struct IndexModel *model;       // or else:
    bool *own;                            // which parameters have one element for each thread
    uint64_t last_inputs, last_extent[3]; // a hash of the last launch's inputs, and its answer
} KernelIndices;

struct shoal_kernel {
    atomic_uint references;
    shoal_context *context;
    CacheLinks links;
    Arena arena;

    shoal_language language;
    Source source;                   // text only for WGSL and, expanded, for OpenCL C and CUDA C++
    Bytes spirv;                     // for all but those two
    const struct Composed *composed; // where it was built from parts
    const char *build_options, *symbol;
    bool strict, fast, checked, lenient;
    bool vertex;
    bool built_in;          // part of an operation, which has checked the types of its arrays
    bool trusted;           // as in Variant
    const char *fault_text; // of one of Shoal's own kernels: what any fault in it means
    bool simple_native;     // its text has no loop and no atomic, so it may work on host memory
    Signature *signature;
    ParamLayout *param_layouts; // one for each parameter
    ParamVariant *constants;    // likewise: the values that it was created with
    LIST(SavedBinary) binaries;

    Mutex compiling; // also guards `arena`, `indices`, `shown` and `explanation`
    Bytes shown[2][SHOAL_LANGUAGE_SPIRV + 1]; // by kernel_get_code's arguments
    KernelIndices indices;
    const char *explanation;
    Mutex lock;
    struct Pipeline *pipelines; // most recently used first
};

static inline bool kernel_is_native(const shoal_kernel *kernel) {
    return kernel->language == SHOAL_LANGUAGE_OPENCL || kernel->language == SHOAL_LANGUAGE_CUDA;
}

// Sets a new kernel's language, source and code, in the kernel's arena, and calls kernel_reflect.
// `scratch` is freed afterwards.
typedef void (*KernelMaker)(Arena *scratch, shoal_kernel *kernel,
                            const shoal_kernel_options *options, const void *input);

// The cached kernel for these options and an input of this digest; or else a new one, from `make`.
shoal_status kernel_obtain(const shoal_kernel_options *options, Digest digest, KernelMaker make,
                           const void *input, shoal_kernel **result);
// The KernelMaker for source or SPIR-V, whose input is Bytes.
void kernel_compile(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                    const void *input);
// The one for a saved kernel.
void kernel_load(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                 const void *input);
bool is_saved_kernel(Bytes bytes);
// Reads the signature from the kernel's code.
void kernel_reflect(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options);
void kernel_compile_wgsl(Arena *scratch, shoal_kernel *kernel);
// Makes the lines in the SPIR-V of a kernel from parts point into those parts.
void kernel_relocate(Arena *scratch, shoal_kernel *kernel);
// Its SPIR-V, as any other program can take it.
Bytes kernel_standard_spirv(Arena *scratch, const shoal_kernel *kernel);
void kernel_validate_spirv(Arena *scratch, const shoal_kernel *kernel);

// Source, SPIR-V or a saved kernel. In all of these, `options` names a context.
shoal_status kernel_from_bytes(Bytes bytes, const shoal_kernel_options *options,
                               shoal_kernel **kernel);
shoal_kernel *kernel_retain(shoal_kernel *kernel);
void kernel_release(shoal_kernel *kernel);

// saved.c
shoal_status kernel_save(shoal_kernel *kernel, const char *path);

// show.c: the kernel owns the results. SHOAL_LANGUAGE_AUTO stands for the IR.
shoal_status kernel_get_code(shoal_kernel *kernel, shoal_language language, bool optimized,
                             Bytes *code);
shoal_status kernel_explain(shoal_kernel *kernel, const char **text);
