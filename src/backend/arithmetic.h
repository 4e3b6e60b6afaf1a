// What each kind of driver can be trusted to do with numbers.
#pragma once

#include "backend/vendors.h"
#include "spirv/lower.h"

// The CUDA C++ Programming Guide bounds the error of each function that Shoal calls by 4 ULP.
static inline Arithmetic cuda_arithmetic(void) {
    return (Arithmetic){.fused_fma = true,
                        .ieee_division = true,
                        .saturates = true,
                        .approximations = true,
                        .c_functions = true,
                        .integer_dots = true};
}

// OpenCL allows 5 to 16 ULP in several functions, and PoCL's vector forms of others go wrong in one
// lane when another holds a large number. Its fma is always fused, in software if need be.
static inline Arithmetic opencl_arithmetic(bool is_cpu, bool has_fma, bool rounds_division) {
    return (Arithmetic){.fused_fma = has_fma,
                        .slow_fma = !has_fma,
                        .ieee_division = rounds_division,
                        .saturates = true,
                        .approximations = !is_cpu,
                        .inverse_root = !is_cpu};
}

// What NVIDIA's shader compilers share, whether under Vulkan, OpenGL or WebGPU.
static inline Quirks shader_quirks(uint32_t vendor_id) {
    bool is_nvidia = vendor_id == VENDOR_NVIDIA;
    return (Quirks){.bounds_absolutes = is_nvidia,
                    .drops_complements = is_nvidia,
                    .skips_reductions = is_nvidia};
}

// Vulkan and OpenGL promise only the inverse root. Beyond that, NVIDIA's fma is fused, and Mesa's
// CPU drivers use the processor's own division and square root.
static inline Arithmetic shader_arithmetic(uint32_t vendor_id, bool is_llvmpipe) {
    return (Arithmetic){.fused_fma = vendor_id == VENDOR_NVIDIA,
                        .ieee_division = is_llvmpipe,
                        .approximations = true,
                        .inverse_root = true};
}
