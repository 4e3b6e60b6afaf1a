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
    {"mask_bits_$V",
     "HELPER u32 mask_bits_$T($T mask) {\n"
     "    u32 bits = 0;\n"
     "    EACH(lane, $N) bits |= (u32)(mask[lane] != 0) << lane;\n"
     "    return bits;\n"
     "}"},
    {"exchange_$V",
     "HELPER $T exchange_$T(const $T *all, $X index) {\n"
     "    $T x;\n"
     "    EACH(lane, $N) x[lane] = (*all)[index[lane] % $N];\n"
     "    return x;\n"
     "}"},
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
    {0},
};
// clang-format on
