// Helpers for running invocations in vector lanes. They use Clang's extensions to OpenCL C, which
// every CPU driver has.
#include "emit/prelude.h"

// clang-format off

// Each active lane reaches p[index * stride], or a run of 2 or 4 scalars from p[index * count].
#define LOADS(space) \
    {"load_" space "_$V", \
     "HELPER $T load_" space "_$T(" space " const $S *p, $X index, u32 stride, $M active) {\n" \
     "    if (stride == 1 && consecutive_$X(index, active))\n" \
     "        return *(" space " const loose_$T *)(p + index.s0);\n" \
     "    index &= as_$X(active);\n" \
     "    $T x;\n" \
     "    EACH(lane, $N) x[lane] = p[(u64)index[lane] * stride];\n" \
     "    return x;\n" \
     "}"}, \
    {"load_run_" space "_$V", \
     "HELPER void load_run_" space "_$T(" space " const $S *p, $X index, u32 count, $M active, $T *x) {\n" \
     "    if (consecutive_$X(index, active)) {\n" \
     "        EACH(k, count) x[k] = ((" space " const loose_$T *)(p + (u64)index.s0 * count))[k];\n" \
     "        EACH(round, count / 2) unzip_$T(x, count);\n" \
     "    } else {\n" \
     "        EACH(k, count) x[k] = load_" space "_$T(p + k, index, count, active);\n" \
     "    }\n" \
     "}"}
#define STORES(space) \
    {"store_" space "_$V", \
     "HELPER void store_" space "_$T(" space " $S *p, $X index, u32 stride, $M active, $T x) {\n" \
     "    if (stride == 1 && consecutive_$X(index, active))\n" \
     "        *(" space " loose_$T *)(p + index.s0) = x;\n" \
     "    else\n" \
     "        scatter_" space "_$T(p, index, stride, active, x);\n" \
     "}"}, \
    {"scatter_" space "_$V", \
     "static __attribute__((noinline))\n" \
     "void scatter_" space "_$T(" space " $S *p, $X index, u32 stride, $M active, $T x) {\n" \
     "    EACH(lane, $N) if (active[lane]) p[(u64)index[lane] * stride] = x[lane];\n" \
     "}"}, \
    {"store_run_" space "_$V", \
     "HELPER void store_run_" space "_$T(" space " $S *p, $X index, u32 count, $M active, $T *x) {\n" \
     "    if (consecutive_$X(index, active)) {\n" \
     "        EACH(round, count / 2) zip_$T(x, count);\n" \
     "        EACH(k, count) ((" space " loose_$T *)(p + (u64)index.s0 * count))[k] = x[k];\n" \
     "    } else {\n" \
     "        EACH(k, count) scatter_" space "_$T(p + k, index, count, active, x[k]);\n" \
     "    }\n" \
     "}"}

// PoCL 3.1's vector forms of these go wrong in one lane when another holds a large number.
#define LANE_BY_LANE(name) \
    {"cpu_" name "_$T", \
     "static __attribute__((noinline)) $T cpu_" name "_$T($T x) {\n" \
     "    for (int lane = 0; lane < $N; lane++)\n" \
     "        (($S *)&x)[lane] = " name "((($S *)&x)[lane]);\n" \
     "    return x;\n" \
     "}"}

const Helper lane_helpers[] = {
    {"EACH", "#define EACH(i, count) _Pragma(\"unroll\") for (int i = 0; i < (count); i++)"},
    {"to_$V", "#define to_$T(x) __builtin_convertvector(x, $T)"},
    {"loose_$V", "typedef $T __attribute__((aligned($B / 8))) loose_$T;"},
    {"lane_numbers_$V",
     "HELPER $T lane_numbers_$T(void) {\n"
     "    $T numbers;\n"
     "    EACH(lane, $N) numbers[lane] = lane;\n"
     "    return numbers;\n"
     "}"},
    {"any_$V",
     "#if __has_builtin(__builtin_reduce_or)\n"
     "#define any_$T(mask) (__builtin_reduce_or((mask) < 0) != 0)\n"
     "#else\n"
     "#define any_$T any\n"
     "#endif"},
    {"any_$T", "#define any_$T(mask) (mask)"},
    {"consecutive_$V",
     "HELPER bool consecutive_$T($T index, $M active) {\n"
     "    return __builtin_expect(!any_$M(~active | index != index.s0 + lane_numbers_$T()), 1);\n"
     "}"},
    {"unzip_$V",
     "HELPER void unzip_$T($T *x, u32 count) {\n"
     "    $T old[4];\n"
     "    EACH(k, count) old[k] = x[k];\n"
     "    EACH(k, count / 2) {\n"
     "        x[k] = ($T)(old[2 * k].even, old[2 * k + 1].even);\n"
     "        x[k + count / 2] = ($T)(old[2 * k].odd, old[2 * k + 1].odd);\n"
     "    }\n"
     "}"},
    {"zip_$V",
     "HELPER void zip_$T($T *x, u32 count) {\n"
     "    $T old[4];\n"
     "    EACH(k, count) old[k] = x[k];\n"
     "    EACH(k, count) {\n"
     "        $T a = old[k / 2], b = old[k / 2 + count / 2];\n"
     "        x[k].even = k % 2 ? a.hi : a.lo;\n"
     "        x[k].odd = k % 2 ? b.hi : b.lo;\n"
     "    }\n"
     "}"},
    LOADS("global"), LOADS("local"), LOADS("private"), LOADS("constant"),
    STORES("global"), STORES("local"), STORES("private"),

    {"quotient_$V",
     "// A vector unit has no integer division, but a double holds a 32-bit quotient exactly.\n"
     "HELPER $T quotient_$T($T a, $T b) {\n"
     "#if $B == 32 && defined(cl_khr_fp64)\n"
     "    return to_$T(__builtin_convertvector(a, double$N) / __builtin_convertvector(b, double$N));\n"
     "#else\n"
     "    return a / b;\n"
     "#endif\n"
     "}"},

    LANE_BY_LANE("sin"), LANE_BY_LANE("cos"), LANE_BY_LANE("tan"),
    {"sine_$T",
     "// Of x and some quarter turns: Taylor's series about the nearest multiple of pi / 2.\n"
     "HELPER $T sine_$T($T x, u32 quarters) {\n"
     "    $T rounded = x * 0.636619772f + 0x1.8p23f, n = rounded - 0x1.8p23f;\n"
     "    $T r = x - n * 1.5703125f - n * 4.83751297e-4f - n * 7.54978995e-8f, q = r * r;\n"
     "    $T odd = r + r * q * (-1 / 6.0f + q * (1 / 120.0f + q * (-1 / 5040.0f + q * (1 / 362880.0f))));\n"
     "    $T even = 1 + q * (-0.5f + q * (1 / 24.0f + q * (-1 / 720.0f + q * (1 / 40320.0f))));\n"
     "    $U turn = as_$U(rounded) + quarters;\n"
     "    $T near = as_$T(as_$U((turn & 1) != 0 ? even : odd) ^ (turn & 2) << 30);\n"
     "    $I far = fabs(x) > 8192;\n"
     "    return !any_$I(far) ? near : far ? (quarters ? cpu_cos_$T(x) : cpu_sin_$T(x)) : near;\n"
     "}"},
    {"quick_sin_$T", "#define quick_sin_$T(x) sine_$T(x, 0)"},
    {"quick_cos_$T", "#define quick_cos_$T(x) sine_$T(x, 1)"},
    {"quick_tan_$T", "#define quick_tan_$T(x) (sine_$T(x, 0) / sine_$T(x, 1))"},
    {0},
};
// clang-format on
