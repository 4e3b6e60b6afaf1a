// Edits the PTX that NVIDIA's compilers make, under CUDA and OpenCL, where it would go on to give a
// wrong result. Few kernels need that.
#pragma once

#include "base/arena.h"

// `generation` is the GPU's major compute capability, and `native` says that the user wrote the
// CUDA C++ or OpenCL C. The result is empty if no edit is needed, and otherwise ends with a NUL.
Bytes ptx_repair(Arena *arena, const char *ptx, uint64_t generation, bool native);
