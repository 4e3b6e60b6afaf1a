// Helpers for OpenCL C 1.2. Those for lanes also use Clang's extensions, which every CPU driver
// has.
#include "emit/prelude.h"

// Each active lane reaches p[index * stride].
#define LANE_LOAD(space) \
    { \
        "load_" space "_$V", "HELPER $T load_" space "_$T(" space \
                             " const $S *p, $X index, u32 stride, $M active) {\n" \
                             "    if (stride == 1 && consecutive_$X(index, active))\n" \
                             "        return *(" space " const loose_$T *)(p + index.s0);\n" \
                             "    index &= as_$X(active);\n" \
                             "    $T result;\n" \
                             "    EACH_LANE($N) result[lane] = p[(u64)index[lane] * stride];\n" \
                             "    return result;\n" \
                             "}" \
    }
#define LANE_STORE(space) \
    { \
        "store_" space "_$V", \
            "HELPER void store_" space "_$T(" space \
            " $S *p, $X index, u32 stride, $M active, $T x) {\n" \
            "    if (stride == 1 && consecutive_$X(index, active))\n" \
            "        *(" space " loose_$T *)(p + index.s0) = x;\n" \
            "    else\n" \
            "        EACH_LANE($N) if (active[lane]) p[(u64)index[lane] * stride] = x[lane];\n" \
            "}" \
    }

const Helper opencl_helpers[] = {
    {"HELPER", "#define HELPER static inline __attribute__((always_inline))"},
    {"f64", "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
            "typedef double f64;"},
    {"as_$T", "#define as_$T as_$C"},
    {"to_$V", "#define to_$T(x) __builtin_convertvector(x, $T)"},
    {"to_half_$T",
     "HELPER $U to_half_$T($T x) {\n"
     "    $U size = as_$U(x) & 0x7fffffff;\n"
     "    $U normal = (size - 0x37fff001 + (size >> 13 & 1)) >> 13;\n"
     "    $U tiny = as_$U(as_$T(size) + 0.5f) - 0x3f000000;\n"
     "    $U special = size > 0x7f800000 ? ($U)0x7e00 : ($U)0x7c00;\n"
     "    return (as_$U(x) >> 16 & 0x8000) |\n"
     "           (size >= 0x477ff000 ? special : size < 0x38800000 ? tiny : normal);\n"
     "}"},
    {"from_half_$T",
     "HELPER $F from_half_$T($T bits) {\n"
     "    $T size = (bits & 0x7fff) << 13;\n"
     "    $T tiny = as_$T(as_$F(size + 0x38800000) - 0x1p-14f);\n"
     "    $T other = size >= 0x0f800000 ? size | 0x7f800000 : size + 0x38000000;\n"
     "    return as_$F((bits & 0x8000) << 16 | (size < 0x00800000 ? tiny : other));\n"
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

    {"atom_cmpxchg", "#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable"},
    {"fence_workgroup",
     "#define fence_workgroup() mem_fence(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)"},
    {"fence_device", "// OpenCL 1.2 promises order only within a workgroup.\n"
                     "#if defined(__NV_CL_C_VERSION)\n"
                     "#define fence_device() asm volatile(\"membar.gl;\" ::: \"memory\")\n"
                     "#elif defined(__x86_64__) || defined(__aarch64__)\n"
                     "#define fence_device() __sync_synchronize()\n"
                     "#else\n"
                     "#define fence_device() fence_workgroup()\n"
                     "#endif"},

    {"EACH_LANE",
     "#define EACH_LANE(count) _Pragma(\"unroll\") for (int lane = 0; lane < count; lane++)"},
    {"loose_$V", "typedef $T __attribute__((aligned($B / 8))) loose_$T;"},
    {"lane_numbers_$V", "HELPER $T lane_numbers_$T(void) {\n"
                        "    $T numbers;\n"
                        "    EACH_LANE($N) numbers[lane] = lane;\n"
                        "    return numbers;\n"
                        "}"},
    {"any_$V", "#define any_$T any"},
    {"consecutive_$V", "HELPER bool consecutive_$T($T index, $M active) {\n"
                       "    return !any_$M(~active | index != index.s0 + lane_numbers_$T());\n"
                       "}"},
    LANE_LOAD("global"),
    LANE_LOAD("local"),
    LANE_LOAD("private"),
    LANE_LOAD("constant"),
    LANE_STORE("global"),
    LANE_STORE("local"),
    LANE_STORE("private"),
    {0},
};
