// A lowered module as OpenCL C or CUDA C++.
#pragma once

#include "spirv/lower.h"

// Its parameters are a pointer for each slot, in order, and then the launch block by value, unless
// that is empty or in a slot. A slot's address is a multiple of 16, or on a CPU of its scalar size.
#define EMITTED_KERNEL "shoal_main"

typedef enum Dialect { DIALECT_OPENCL, DIALECT_CUDA } Dialect;

typedef struct EmitOptions {
    Dialect dialect;
    bool strict, aliased, optimize; // as in Variant
    uint32_t cpu_lanes;             // as in Target
    bool serial_groups; // the driver runs a workgroup's threads one at a time, as PoCL does
} EmitOptions;

typedef struct Emitted {
    Bytes text;
    // The workgroup to launch it with. This is Lowered.physical_size, unless each thread runs
    // several invocations in vector lanes. The number of workgroups stays as it is.
    uint32_t local_size[3];
} Emitted;

// Subgroups have 32 threads in CUDA C++, and one in OpenCL C.
Emitted emit_c(Module *module, const Lowered *lowered, const EmitOptions *options);
