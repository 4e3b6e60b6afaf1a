// Helpers for OpenCL C 1.2.
#include "emit/prelude.h"

const Helper opencl_helpers[] = {
    {"HELPER", "#define HELPER static inline __attribute__((always_inline))"},
    {"f64", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
            "typedef double f64;"},
    {"as_$T", "#define as_$T as_$C"},
    {"recast_$T",
     "// An x86 CPU's own conversions, which PoCL's vload_half and vstore_half do not use.\n"
     "#define recast_$T(x, From, To, Result) __builtin_astype(__builtin_convertvector( \\\n"
     "    __builtin_astype(x, From __attribute__((ext_vector_type($N)))), \\\n"
     "    To __attribute__((ext_vector_type($N)))), Result)"},
    {"to_half_$T",
     "HELPER $U to_half_$T($T x) {\n"
     "#ifdef __F16C__\n"
     "    return to_$U(recast_$T(x, f32, __fp16, u16$L));\n"
     "#else\n"
     "    $U size = as_$U(x) & 0x7fffffff;\n"
     "    $U normal = (size - 0x37fff001 + (size >> 13 & 1)) >> 13;\n"
     "    $U tiny = as_$U(as_$T(size) + 0.5f) - 0x3f000000;\n"
     "    $U special = size > 0x7f800000 ? ($U)0x7e00 : ($U)0x7c00;\n"
     "    return (as_$U(x) >> 16 & 0x8000) |\n"
     "           (size >= 0x477ff000 ? special : size < 0x38800000 ? tiny : normal);\n"
     "#endif\n"
     "}"},
    {"from_half_$T",
     "HELPER $F from_half_$T($T bits) {\n"
     "#ifdef __F16C__\n"
     "    return recast_$F(to_u16$L(bits), __fp16, f32, $F);\n"
     "#else\n"
     "    $T size = (bits & 0x7fff) << 13;\n"
     "    $T tiny = as_$T(as_$F(size + 0x38800000) - 0x1p-14f);\n"
     "    $T other = size >= 0x0f800000 ? size | 0x7f800000 : size + 0x38000000;\n"
     "    return as_$F((bits & 0x8000) << 16 | (size < 0x00800000 ? tiny : other));\n"
     "#endif\n"
     "}"},

    {"leading_zeros_$T", "#define leading_zeros_$T clz"},
    {"count_bits_$T", "#define count_bits_$T popcount"},
    {"high_product_$T", "#define high_product_$T mul_hi"},
    {"reverse_bits_$T", "HELPER $T reverse_bits_$T($T x) {\n"
                        "    $S mask = ~($S)0;\n"
                        "    for (u32 step = $B / 2; step; step /= 2) {\n"
                        "        mask ^= mask << step;\n"
                        "        x = (x >> step & mask) | (x & mask) << step;\n"
                        "    }\n"
                        "    return x;\n"
                        "}"},

    {"workgroup_any",
     "// `number` differs from that of the call before.\n"
     "HELPER bool workgroup_any(volatile local u32 *poll, u32 number, bool vote) {\n"
     "    if (vote)\n"
     "        *poll = number;\n"
     "    barrier(CLK_LOCAL_MEM_FENCE);\n"
     "    vote = *poll == number;\n"
     "    barrier(CLK_LOCAL_MEM_FENCE);\n"
     "    return vote;\n"
     "}"},
    {"atom_cmpxchg", "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable"},
    {"fence_workgroup",
     "#define fence_workgroup() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
    {"fence_device", "// OpenCL 1.2 promises order only within a workgroup.\n"
                     "#if defined(__NV_CL_C_VERSION)\n"
                     "#define fence_device() asm volatile(\"membar.gl;\" ::: \"memory\")\n"
                     "#elif defined(__AMDGCN__)\n"
                     "#define fence_device() __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, \"agent\")\n"
                     "#elif defined(__x86_64__) || defined(__aarch64__)\n"
                     "#define fence_device() __sync_synchronize()\n"
                     "#else\n"
                     "#define fence_device() fence_workgroup()\n"
                     "#endif"},
    {0},
};
