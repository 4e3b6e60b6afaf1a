// Memory accesses for the built-in CPU device. An index counts scalars, and fits in an i32. Only
// the elements of active lanes are touched, except by the transposer, which knows the array's
// length.
#include "emit/prelude.h"

// clang-format off

#define HAS_MASKS "defined(__AVX2__) && VECTOR_BITS == 512 && $B >= 32 && $B * $N <= 512"
#define ACTIVE_LANES "for (u32 lane = 0; lane < $N; lane++) if (active[lane])"
#define FETCH(name, builtin) \
    {"fetch_" name, "#define fetch_" name "(p, x) __atomic_" builtin "(p, x, __ATOMIC_RELAXED)"}

const Helper host_memory_helpers[] = {
    {"Dispatch",
     "typedef struct {\n"
     "    u8 *const *slots;\n"
     "    const u64 *sizes;\n"
     "    const u64 *block;\n"
     "    const volatile u32 *stop;\n"
     "    u32 groups_x, groups_y, groups_z;\n"
     "    u64 owned;\n"
     "} Dispatch;"},
    {"fence_workgroup", "#define fence_workgroup() __asm__ volatile(\"\" ::: \"memory\")"},
    {"fence_device", "#define fence_device() __atomic_thread_fence(__ATOMIC_SEQ_CST)"},
    FETCH("add", "fetch_add"), FETCH("and", "fetch_and"), FETCH("or", "fetch_or"),
    FETCH("xor", "fetch_xor"), FETCH("exchange", "exchange_n"),
    {"IN_MEMORY", "#define IN_MEMORY(x) __asm__(\"\" : \"+m\"(x))"},
    {"EACH_ACTIVE",
     "#define EACH_ACTIVE(lane, bits) \\\n"
     "    for (u32 rest = bits, lane; rest && (lane = __builtin_ctz(rest), 1); rest &= rest - 1)"},
    {"loose_$V", "typedef $T loose_$T __attribute__((aligned($B / 8)));"},
    {"opmask_$V",
     "#ifdef __AVX512F__\n"
     "HELPER u16 opmask_$T($T mask) {\n"
     "    u16 bits;\n"
     "    __asm__(\"vptestmd %1, %1, %0\" : \"=k\"(bits) : \"v\"(mask));\n"
     "    return bits;\n"
     "}\n"
     "#endif"},
    {"consecutive_$V",
     "HELPER bool consecutive_$T($T index, $M active) {\n"
     "    return !any_$M(active & (index != index[0] + lane_numbers_$T()));\n"
     "}"},

    // In each of these, `whole` is a constant that says that every lane is active.
    {"gather_lanes_$V",
     "RARE $T gather_lanes_$T(const $S *p, $X index, $M active) {\n"
     "    $T x = {0};\n"
     "    " ACTIVE_LANES " x[lane] = p[(i32)index[lane]];\n"
     "    return x;\n"
     "}"},
    {"gather_$V",
     "HELPER $T gather_$T(const $S *p, $X index, $M active, bool whole) {\n"
     "    $T x = {0};\n"
     "#if " HAS_MASKS "\n"
     "    u16 bits = whole ? 0xffff : opmask_$M(active);\n"
     "    __asm__(\"vgatherd\" X86_$B \" (%2, %3, $B / 8), %0%{%1%}\" : \"+&v\"(x), \"+Yk\"(bits)\n"
     "            : \"r\"(p), \"v\"(index), \"m\"(*(const char (*)[0x7fffffff])p));\n"
     "#elif defined(__AVX2__) && $B == 32 && $N <= 8\n"
     "    __asm__(\"vgatherdps %1, (%2, %3, 4), %0\" : \"+&x\"(x), \"+&x\"(active)\n"
     "            : \"r\"(p), \"x\"(index), \"m\"(*(const char (*)[0x7fffffff])p));\n"
     "#else\n"
     "    if (!whole)\n"
     "        return gather_lanes_$T(p, index, active);\n"
     "    EACH(lane, $N) x[lane] = p[(i32)index[lane]];\n"
     "#endif\n"
     "    return x;\n"
     "}"},
    {"scatter_$V",
     "// Later lanes overwrite earlier ones.\n"
     "RARE void scatter_$T($S *p, $X index, $M active, bool whole, $T x) {\n"
     "    IN_MEMORY(index);\n"
     "    IN_MEMORY(x);\n"
     "    if (whole || !any_$M(~active)) {\n"
     "        EACH(lane, $N) p[(i32)index[lane]] = x[lane];\n"
     "    } else {\n"
     "        " ACTIVE_LANES " p[(i32)index[lane]] = x[lane];\n"
     "    }\n"
     "}"},
    {"load_adjacent_$V",
     "HELPER $T load_adjacent_$T(const $S *p, $M active, bool whole) {\n"
     "    if (whole)\n"
     "        return *(const loose_$T *)p;\n"
     "#if " HAS_MASKS "\n"
     "    $T x;\n"
     "    __asm__(\"vmovu\" X86_$B \" %1, %0%{%2%}%{z%}\" : \"=v\"(x)\n"
     "            : \"m\"(*(const loose_$T *)p), \"Yk\"(opmask_$M(active)));\n"
     "    return x;\n"
     "#else\n"
     "    if (unlikely(any_$M(~active)))\n"
     "        return gather_$T(p, lane_numbers_$X(), active, false);\n"
     "    return *(const loose_$T *)p;\n"
     "#endif\n"
     "}"},
    {"store_adjacent_$V",
     "HELPER void store_adjacent_$T($S *p, $M active, bool whole, $T x) {\n"
     "#if " HAS_MASKS "\n"
     "    if (!whole)\n"
     "        __asm__(\"vmovu\" X86_$B \" %1, %0%{%2%}\" : \"+m\"(*(loose_$T *)p)\n"
     "                : \"v\"(x), \"Yk\"(opmask_$M(active)));\n"
     "#else\n"
     "    if (!whole && unlikely(any_$M(~active)))\n"
     "        scatter_$T(p, lane_numbers_$X(), active, false, x);\n"
     "#endif\n"
     "    else\n"
     "        *(loose_$T *)p = x;\n"
     "}"},
    {"load_shifted_$V",
     "HELPER $T load_shifted_$T(const $S *p, u32 shift) {\n"
     "    const loose_$T *aligned = (const loose_$T *)(p - shift);\n"
     "    return shift ? permute_$T(aligned[0], aligned[1], lane_numbers_$X() + shift) : *aligned;\n"
     "}"},
    {"store_blended_$V",
     "HELPER void store_blended_$T($S *p, $M active, bool whole, $T x) {\n"
     "    *(loose_$T *)p = whole ? x : choose(active, x, *(loose_$T *)p);\n"
     "}"},
    {"load_close_$V",
     "// Each lane reaches p[lane * step]. The last vector is moved back, to end with the last lane's.\n"
     "HELPER $T load_close_$T(const $S *p, i32 step) {\n"
     "    $X place = lane_numbers_$X() * (u32)step;\n"
     "    $T x = *(const loose_$T *)(step < 0 ? p - ($N - 1) : p);\n"
     "    x = permute_$T(x, x, step < 0 ? place + ($N - 1) : place);\n"
     "    EACH(k, step < 0 ? 0u : (u32)step - 1) {\n"
     "        u32 first = min_u32((k + 1) * $N, ($N - 1) * (step - 1));\n"
     "        x = permute_$T(x, *(const loose_$T *)(p + first),\n"
     "                       choose(place - first < $N, place - first + $N, lane_numbers_$X()));\n"
     "    }\n"
     "    return x;\n"
     "}"},
    {"store_close_$V",
     "HELPER void store_close_$T($S *p, i32 step, $T x) {\n"
     "    if (step < 0) {\n"
     "        *(loose_$T *)(p - ($N - 1)) = permute_$T(x, x, $N - 1 - lane_numbers_$X());\n"
     "        return;\n"
     "    }\n"
     "#if " HAS_MASKS "\n"
     "    EACH(k, (u32)step) {\n"
     "        $X place = lane_numbers_$X() + k * $N;\n"
     "        store_adjacent_$T(p + k * $N, place % (u32)step == 0, false,\n"
     "                          permute_$T(x, x, place / (u32)step));\n"
     "    }\n"
     "#else\n"
     "    EACH(lane, $N) p[lane * step] = x[lane];\n"
     "#endif\n"
     "}"},
    {"load_maybe_adjacent_$V",
     "HELPER $T load_maybe_adjacent_$T(const $S *p, $X index, $M active, bool whole) {\n"
     "    if (!unlikely(!consecutive_$X(index, active)))\n"
     "        return load_adjacent_$T(p + (i32)index[0], active, whole);\n"
     "    if (whole && !any_$M(index != index[0]))\n"
     "        return splat_$T(p[(i32)index[0]]);\n"
     "    return gather_$T(p, index, active, whole);\n"
     "}"},
    {"store_maybe_adjacent_$V",
     "HELPER void store_maybe_adjacent_$T($S *p, $X index, $M active, bool whole, $T x) {\n"
     "    if (unlikely(!consecutive_$X(index, active)))\n"
     "        scatter_$T(p, index, active, whole, x);\n"
     "    else\n"
     "        store_adjacent_$T(p + (i32)index[0], active, whole, x);\n"
     "}"},

    {"unzip_$V",
     "// Turns `count` vectors of interleaved members into a vector for each member.\n"
     "HELPER void unzip_$T($T *x, u32 count) {\n"
     "    EACH(round, (u32)__builtin_ctz(count)) {\n"
     "        $T old[16];\n"
     "        EACH(k, count) old[k] = x[k];\n"
     "        EACH(k, count) x[k] = permute_$T(old[2 * k % count], old[2 * k % count + 1],\n"
     "                                         2 * lane_numbers_$X() + 2 * k / count);\n"
     "    }\n"
     "}"},
    {"zip_$V",
     "HELPER void zip_$T($T *x, u32 count) {\n"
     "    $X pairs = lane_numbers_$X() / 2 + lane_numbers_$X() % 2 * $N;\n"
     "    EACH(round, (u32)__builtin_ctz(count)) {\n"
     "        $T old[16];\n"
     "        EACH(k, count) old[k] = x[k];\n"
     "        EACH(k, count) x[k] = permute_$T(old[k / 2], old[k / 2 + count / 2],\n"
     "                                         pairs + k % 2 * $N / 2);\n"
     "    }\n"
     "}"},
    {"load_run_$V",
     "// Each lane has `count` adjacent scalars, which follow those of the lane before.\n"
     "HELPER void load_run_$T(const $S *p, u32 count, $M active, bool whole, $T *x) {\n"
     "    if (!whole && unlikely(any_$M(~active))) {\n"
     "        EACH(k, count) x[k] = gather_$T(p + k, lane_numbers_$X() * count, active, false);\n"
     "    } else {\n"
     "        EACH(k, count) x[k] = ((const loose_$T *)p)[k];\n"
     "        unzip_$T(x, count);\n"
     "    }\n"
     "}"},
    {"store_run_$V",
     "HELPER void store_run_$T($S *p, u32 count, $M active, bool whole, $T *x) {\n"
     "    if (!whole && unlikely(any_$M(~active))) {\n"
     "        EACH(k, count) scatter_$T(p + k, lane_numbers_$X() * count, active, false, x[k]);\n"
     "    } else {\n"
     "        zip_$T(x, count);\n"
     "        EACH(k, count) ((loose_$T *)p)[k] = x[k];\n"
     "    }\n"
     "}"},

    {"NO_SQUARE", "#define NO_SQUARE 0xffffffff80000000 // a step and index that no active lane has"},
    {"Transposer_$V",
     "// A square of an array that does not change: for each lane, the scalars from its own index on.\n"
     "typedef struct {\n"
     "    u64 key; // the step between the lanes' indices, and below that the first of them\n"
     "    $T columns[$N];\n"
     "} Transposer_$T;"},
    {"transpose_$V",
     "// Gives the first column. Near the array's end, it makes no others.\n"
     "RARE const $T *transpose_$T(Transposer_$T *square, const $S *p, u64 length, u32 first, u32 step) {\n"
     "    if (unlikely(first + (u64)step * ($N - 1) + $N > length)) {\n"
     "        $X index = first + step * lane_numbers_$X();\n"
     "        square->key = NO_SQUARE;\n"
     "        square->columns[0] = gather_$T(p, index, index < (u32)length, false);\n"
     "        return square->columns;\n"
     "    }\n"
     "    square->key = (u64)step << 32 | first;\n"
     "    $T x[$N];\n"
     "    EACH(lane, $N) {\n"
     "        const $S *row = p + first + (u64)step * lane;\n"
     "        x[lane] = *(const loose_$T *)row;\n"
     "        __builtin_prefetch((const void *)((u64)row + 256));\n"
     "    }\n"
     "    unzip_$T(x, $N);\n"
     "    EACH(k, $N) square->columns[k] = x[k];\n"
     "    return square->columns;\n"
     "}"},
    {"load_transposed_$V",
     "HELPER $T load_transposed_$T(Transposer_$T *square, const $S *p, u64 length, u32 first, u32 step) {\n"
     "    u64 column = ((u64)step << 32 | first) - square->key;\n"
     "    return *(unlikely(column >= $N) ? transpose_$T(square, p, length, first, step)\n"
     "                                    : &square->columns[column]);\n"
     "}"},
    {0},
};
// clang-format on
