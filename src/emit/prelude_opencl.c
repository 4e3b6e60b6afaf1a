// Helpers for OpenCL C 1.2.
#include "emit/prelude.h"

#define NATIVE(name) \
    { "quick_" name "_f32", "#define quick_" name "_f32 native_" name }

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
    // When PoCL 3.1 vectorizes a loop, a counter that is read after it can end one too high. A
    // pragma does not reach its vectorizer, but a volatile store stops it.
    {"keep_loop_scalar", "HELPER void keep_loop_scalar(void) {\n"
                         "#if __clang_major__ < 16\n"
                         "    volatile char kept = 0;\n"
                         "#endif\n"
                         "}"},
    // PoCL 7 puts barriers round a loop that all threads leave together, and can then run a
    // workgroup twice if its size in x is 1. It leaves alone a loop with this as another way out.
    {"never_true", "HELPER bool never_true(void) {\n"
                   "    volatile char kept = 0;\n"
                   "    return __clang_major__ >= 16 && kept;\n"
                   "}"},
    // PoCL 5 and 6, whose newest LLVM is 18, crash on any inline assembly.
    {"hidden_$T", "HELPER $T hidden_$T($T x) {\n"
                  "#if defined(__AVX512F__) && __clang_major__ < 19\n"
                  "    volatile $T kept = x;\n"
                  "    x = kept;\n"
                  "#elif defined(__AVX512F__) && $B * $N > 512\n"
                  "    __typeof__(x.lo + x.lo) low = x.lo, high = x.hi;\n"
                  "    __asm__(\"\" : \"+v\"(low), \"+v\"(high));\n"
                  "    x = ($T)(low, high);\n"
                  "#elif defined(__AVX512F__)\n"
                  "    __asm__(\"\" : \"+v\"(x));\n"
                  "#endif\n"
                  "    return x;\n"
                  "}"},
    {"to_half_$T", "HELPER $U to_half_$T($T x) {\n"
                   "#ifdef __F16C__\n"
                   "    return to_$U(recast_$T(x, f32, __fp16, u16$L));\n"
                   "#elif $N == 1 && !defined(__x86_64__) && !defined(__aarch64__)\n"
                   "    u16 bits;\n"
                   "    vstore_half_rte(x, 0, (private half *)&bits);\n"
                   "    return bits;\n"
                   "#else\n"
                   "    return pack_half_$T(x);\n"
                   "#endif\n"
                   "}"},
    {"from_half_$T", "HELPER $F from_half_$T($T bits) {\n"
                     "#ifdef __F16C__\n"
                     "    return recast_$F(to_u16$L(bits), __fp16, f32, $F);\n"
                     "#elif $N == 1 && !defined(__x86_64__) && !defined(__aarch64__)\n"
                     "    u16 narrow = bits;\n"
                     "    return vload_half(0, (const private half *)&narrow);\n"
                     "#else\n"
                     "    return unpack_half_$T(bits);\n"
                     "#endif\n"
                     "}"},

    NATIVE("divide"),
    NATIVE("sqrt"),
    NATIVE("rsqrt"),
    NATIVE("exp"),
    NATIVE("exp2"),
    NATIVE("log"),
    NATIVE("log2"),
    NATIVE("sin"),
    NATIVE("cos"),
    NATIVE("tan"),

    {"leading_zeros_$T", "#define leading_zeros_$T clz"},
    {"count_bits_$T", "#define count_bits_$T popcount"},
    {"high_product_$T", "#define high_product_$T mul_hi"},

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
