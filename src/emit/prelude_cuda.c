// Helpers for NVRTC, which is given no header.
#include "emit/prelude.h"

// The instruction alone, without the steps that the library adds for denormals.
#define APPROXIMATE(name, instruction) \
    { \
        "quick_" name "_f32", "HELPER f32 quick_" name "_f32(f32 x) {\n" \
                              "    asm(\"" instruction ".approx.ftz.f32 %0, %0;\" : \"+f\"(x));\n" \
                              "    return x;\n" \
                              "}" \
    }

const Helper cuda_helpers[] = {
    {"HELPER", "#define HELPER static __device__ __forceinline__"},
    {"$V", "struct __align__($N * $B / 8) $T {\n"
           "    $S s[$N];\n"
           "};"},
    {"as_$T", "template <class From> HELPER $T as_$T(From x) {\n"
              "    $T result;\n"
              "    memcpy(&result, &x, sizeof result);\n"
              "    return result;\n"
              "}"},
    // A compiler may move a load of read-only data up past the wait, but not past a branch that
    // depends on it. So this gives a number that is never zero: the count of multiprocessors.
    {"wait_for_last_kernel", "HELPER u32 wait_for_last_kernel() {\n"
                             "    u32 count;\n"
                             "    asm volatile(\"griddepcontrol.wait; mov.u32 %0, %%nsmid;\" : "
                             "\"=r\"(count) :: \"memory\");\n"
                             "    return count;\n"
                             "}"},
    {"to_half_f32", "HELPER u32 to_half_f32(f32 x) {\n"
                    "    u16 bits;\n"
                    "    asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(bits) : \"f\"(x));\n"
                    "    return bits;\n"
                    "}"},
    {"from_half_u32", "HELPER f32 from_half_u32(u32 bits) {\n"
                      "    f32 x;\n"
                      "    asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(x) : \"h\"((u16)bits));\n"
                      "    return x;\n"
                      "}"},

    {"leading_zeros_u32", "#define leading_zeros_u32(x) ((u32)__clz(x))"},
    {"leading_zeros_u64", "#define leading_zeros_u64(x) ((u64)__clzll(x))"},
    {"count_bits_u32", "#define count_bits_u32(x) ((u32)__popc(x))"},
    {"count_bits_u64", "#define count_bits_u64(x) ((u64)__popcll(x))"},
    {"reverse_bits_u32", "#define reverse_bits_u32 __brev"},
    {"reverse_bits_u64", "#define reverse_bits_u64 __brevll"},
    {"high_product_u32", "#define high_product_u32 __umulhi"},
    {"high_product_i32", "#define high_product_i32 __mulhi"},
    {"high_product_u64", "#define high_product_u64 __umul64hi"},
    {"high_product_i64", "#define high_product_i64 __mul64hi"},

    APPROXIMATE("reciprocal", "rcp"),
    APPROXIMATE("sqrt", "sqrt"),
    APPROXIMATE("rsqrt", "rsqrt"),
    APPROXIMATE("exp2", "ex2"),
    APPROXIMATE("log2", "lg2"),
    APPROXIMATE("sin", "sin"),
    APPROXIMATE("cos", "cos"),
    {"quick_divide_f32", "#define quick_divide_f32(a, b) __fmul_rn(a, quick_reciprocal_f32(b))"},
    {"quick_exp_f32", "#define quick_exp_f32(x) quick_exp2_f32((x) * 1.44269504f)"},
    {"quick_log_f32", "#define quick_log_f32(x) (quick_log2_f32(x) * 0.693147181f)"},
    {"quick_unorm_f32", "// Sets the byte in a float's low bits, which makes 2^23 + byte.\n"
                        "HELPER f32 quick_unorm_f32(u32 word, u32 byte) {\n"
                        "    f32 raised = as_f32(__byte_perm(word, 0x4b000000, 0x7440 + byte));\n"
                        "    return fma(raised, 1 / 255.0f, -8388608 / 255.0f);\n"
                        "}"},
    {"quick_tanh_f32",
     "HELPER f32 quick_tanh_f32(f32 x) {\n"
     "    f32 far = 1 - 2 * quick_reciprocal_f32(quick_exp2_f32(x * 2.88539008f) + 1);\n"
     "    return fabs(x) < 0.05f ? x - x * x * (x * (1 / 3.0f)) : far;\n"
     "}"},
    {"quick_tan_f32", "HELPER f32 quick_tan_f32(f32 x) {\n"
                      "    return quick_divide_f32(quick_sin_f32(x), quick_cos_f32(x));\n"
                      "}"},

    {"fence_workgroup", "#define fence_workgroup __threadfence_block"},
    {"fence_device", "#define fence_device __threadfence"},

    {"subgroup_lane", "HELPER u32 subgroup_lane() {\n"
                      "    u32 lane;\n"
                      "    asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane));\n"
                      "    return lane;\n"
                      "}"},
    {"on_ampere_else", "#if __CUDA_ARCH__ >= 800\n"
                       "#define on_ampere_else(newer, older) (newer)\n"
                       "#else\n"
                       "#define on_ampere_else(newer, older) (older)\n"
                       "#endif"},
    {"subgroup_fold",
     "// Combines, in order, the values of the members that are in `wanted`.\n"
     "template <class T, class Combine>\n"
     "HELPER T subgroup_fold(u32 members, u32 wanted, T x, T result, Combine combine) {\n"
     "    for (u32 rest = members; rest; rest &= rest - 1) {\n"
     "        u32 lane = __ffs(rest) - 1;\n"
     "        T other = __shfl_sync(members, x, lane);\n"
     "        if (wanted >> lane & 1)\n"
     "            result = combine(result, other);\n"
     "    }\n"
     "    return result;\n"
     "}"},
    {"subgroup_reduce",
     "template <class T, class Combine>\n"
     "HELPER T subgroup_reduce(u32 members, u32 size, T x, T identity, Combine combine) {\n"
     "    if (~members) {\n"
     "        u32 cluster = low_bits_u32(size) << (subgroup_lane() & (0 - size));\n"
     "        return subgroup_fold(members, cluster, x, identity, combine);\n"
     "    }\n"
     "    for (u32 step = 1; step < size; step *= 2)\n"
     "        x = combine(x, __shfl_xor_sync(~0u, x, step));\n"
     "    return x;\n"
     "}"},
    {"subgroup_scan",
     "template <class T, class Combine>\n"
     "HELPER T subgroup_scan(u32 members, u32 inclusive, T x, T identity, Combine combine) {\n"
     "    u32 lane = subgroup_lane();\n"
     "    if (~members)\n"
     "        return subgroup_fold(members, low_bits_u32(lane + inclusive), x, identity, "
     "combine);\n"
     "    for (u32 step = 1; step < 32; step *= 2) {\n"
     "        T other = __shfl_up_sync(~0u, x, step);\n"
     "        if (lane >= step)\n"
     "            x = combine(other, x);\n"
     "    }\n"
     "    if (inclusive)\n"
     "        return x;\n"
     "    x = __shfl_up_sync(~0u, x, 1);\n"
     "    return lane ? x : identity;\n"
     "}"},
    {0},
};
