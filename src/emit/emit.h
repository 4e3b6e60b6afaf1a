// A lowered module as OpenCL C, CUDA C++, or C for the built-in CPU device.
#pragma once

#include "spirv/lower.h"

// The kernel, unless EmitOptions names it. Its parameters are a pointer for each slot, in order,
// and then the launch block by value, unless that is empty or in a slot. A slot's address is a
// multiple of 16, or on a CPU of its scalar size.
#define EMITTED_KERNEL "shoal_main"

typedef enum Dialect { DIALECT_OPENCL, DIALECT_CUDA, DIALECT_HOST } Dialect;

// How a device adds and multiplies f16.
typedef enum Halves {
    HALVES_IN_F32,
    HALVES_PTX,   // by NVIDIA's instructions
    HALVES_OPENCL // by OpenCL C's type
} Halves;

// Whether a GPU of NVIDIA's, with this major compute capability, is quick at f16.
static inline Halves nvidia_halves(uint32_t major) {
    return major >= 7 ? HALVES_PTX : HALVES_IN_F32;
}

typedef struct EmitOptions {
    Dialect dialect;
    bool aliased, optimize; // as in Variant
    uint32_t cpu_lanes;     // as in Target
    bool serial_groups;     // the driver runs a workgroup's threads one at a time, as PoCL does
    Halves halves;          // of a GPU
    // What the kernel copies straight from a read-only buffer to workgroup memory, it leaves alone
    // for this many barriers, so the GPU can make such a copy in the background. 0 if it cannot.
    uint32_t copy_barriers;
    // The kernel begins by waiting for the one before it, so CUDA may start it early.
    bool waits_itself;
    const char *symbol; // for emit_c: as in Program, or NULL
} EmitOptions;

typedef struct Emitted {
    Bytes text;
    // The workgroup to launch it with. This is Lowered.physical_size, unless each thread runs
    // several invocations in vector lanes. The number of workgroups stays as it is.
    uint32_t local_size[3];
    uint32_t shared_memory; // the bytes of CUDA's dynamic shared memory to launch it with
} Emitted;

// In OpenCL C, only code for a CPU has subgroups, each of which is the lanes of one vector.
enum { OPENCL_SUBGROUP_SIZE = 16 };

// Subgroups have 32 threads in CUDA C++. For a CPU, the code has no barrier.
Emitted emit_c(Module *module, const Lowered *lowered, const EmitOptions *options);

// C for GCC or Clang. Its EMITTED_KERNEL runs a range of workgroups, as src/backend/host/compiled
// describes, and needs every array to have fewer than HOST_MAX_SCALARS scalars.
#define HOST_MAX_SCALARS 0x7fff0000U

typedef struct EmittedForHost {
    Bytes text;
    uint64_t scratch_size;
    uint32_t grain;   // it runs up to this many workgroups together
    uint32_t threads; // in a workgroup
    // For each slot, the atomic instruction that accumulates into it, or SpvOpNop. If the slot's
    // bit is set in Dispatch.owned, the code takes it for this thread's own copy and uses no
    // atomics.
    SpvOp *accumulators;
    uint8_t *scalar_sizes; // for each slot, the least
} EmittedForHost;

EmittedForHost emit_for_host(Module *module, const Lowered *lowered, const EmitOptions *options);
