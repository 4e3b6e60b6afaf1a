// Arithmetic for the built-in CPU device: C with GCC's vector extensions, which Clang has too.
//
// Where C has no operator for an instruction, it is written as inline assembly. That reads the same
// in both compilers and at every width, and spares them half a second of reading immintrin.h. Any
// other processor gets a loop over the lanes.
#include "emit/prelude.h"

// clang-format off

#define X86_FITS "defined(__AVX2__) && $N > 1 && $B * $N >= 128 && $B * $N <= VECTOR_BITS"
#define NEON_FITS "defined(__aarch64__) && $N > 1 && $B * $N == 128"

// A function of `x`, and maybe more, that is one instruction on vectors.
#define INSTRUCTION(name, parameters, x86, neon, each_lane) \
    {name "_$V", \
     "HELPER $T " name "_$T(" parameters ") {\n" \
     "#if " X86_FITS "\n" \
     "    __asm__(" x86 ");\n" \
     "#elif " NEON_FITS "\n" \
     "    __asm__(" neon ");\n" \
     "#else\n" \
     "    EACH(lane, $N) x[lane] = " each_lane ";\n" \
     "#endif\n" \
     "    return x;\n" \
     "}"}
#define NEON_LANES "\" NEON_$B \""
#define X86_UNARY(code) "\"" code "\" : \"=v\"(x) : \"v\"(x)"
#define NEON_UNARY(code) "\"" code " %0." NEON_LANES ", %1." NEON_LANES "\" : \"=w\"(x) : \"w\"(x)"
#define BUILT_IN(name) \
    {name "_f32", "#define " name "_f32 __builtin_" name "f"}, \
    {name "_f64", "#define " name "_f64 __builtin_" name}
#define ROUNDING(name, mode, neon) \
    BUILT_IN(name), \
    INSTRUCTION(name, "$T x", X86_UNARY("\" X86_ROUND \"\" X86_$B \" $$" mode ", %1, %0"), \
                NEON_UNARY(neon), name "_$S(x[lane])")
#define EXTREME(name, order) \
    {name "_$V", \
     "HELPER $T " name "_$T($T x, $T y) {\n" \
     "#if " X86_FITS " && $B == 32\n" \
     "    __asm__(\"vp" name "\" SIGN_$S \"d %2, %1, %0\" : \"=v\"(x) : \"v\"(x), \"v\"(y));\n" \
     "    return x;\n" \
     "#else\n" \
     "    return choose(y " order " x, y, x);\n" \
     "#endif\n" \
     "}"}, \
    {name "_$T", "HELPER $T " name "_$T($T x, $T y) { return y " order " x ? y : x; }"}, \
    {"f" name "_$V", \
     "HELPER $T f" name "_$T($T x, $T y) {\n" \
     "#if " X86_FITS "\n" \
     "    $T best;\n" \
     "    __asm__(\"v" name "\" X86_$B \" %1, %2, %0\" : \"=v\"(best) : \"v\"(x), \"v\"(y));\n" \
     "    return choose(x != x, y, best);\n" \
     "#else\n" \
     "    return choose((y " order " x) | (x != x), y, x);\n" \
     "#endif\n" \
     "}"}, \
    {"f" name "_$T", "HELPER $T f" name "_$T($T x, $T y) { return y " order " x || x != x ? y : x; }"}
#define LANE_BY_LANE(name, parameters, arguments) \
    {name "_$V", \
     "HELPER $T " name "_$T(" parameters ") {\n" \
     "    for (int lane = 0; lane < $N; lane++)\n" \
     "        x[lane] = " name "_$S(" arguments ");\n" \
     "    return x;\n" \
     "}"}

const Helper host_number_helpers[] = {
    {"HELPER", "#define HELPER static inline __attribute__((always_inline))"},
    {"RARE", "#define RARE static __attribute__((noinline, unused))"},
    {"EACH", "#define EACH(i, count) _Pragma(\"GCC unroll 64\") for (u32 i = 0; i < (count); i++)"},
    {"unlikely", "#define unlikely(x) __builtin_expect(!!(x), 0)"},
    {"bool", "typedef _Bool bool;"},
    {"true", "#define true 1"},
    {"false", "#define false 0"},
    {"VECTOR_BITS",
     "#if defined(__AVX512VL__) && defined(__AVX512DQ__)\n"
     "#define VECTOR_BITS 512\n"
     "#define X86_ROUND \"vrndscale\"\n"
     "#else\n"
     "#define VECTOR_BITS 256\n"
     "#define X86_ROUND \"vround\"\n"
     "#endif\n"
     "#define X86_32 \"ps\"\n"
     "#define X86_64 \"pd\"\n"
     "#define NEON_32 \"4s\"\n"
     "#define NEON_64 \"2d\""},
    {"SIGN_u32", "#define SIGN_u32 \"u\""},
    {"SIGN_i32", "#define SIGN_i32 \"s\""},
    {"i8", "typedef signed char i8;"},
    {"$V", "typedef $S $T __attribute__((vector_size($B * $N / 8)));"},
    {"as_$V", "#define as_$T(x) (($T)(x))"},
    {"as_$T",
     "#define as_$T(x) ({ \\\n"
     "    __auto_type from_ = +(x); \\\n"
     "    (union { __typeof__(from_) from; $T to; }){from_}.to; })"},
    {"to_$V", "#define to_$T(x) __builtin_convertvector(x, $T)"},
    {"splat_$V", "HELPER $T splat_$T($S x) { return x - ($T){0}; }"},
    {"lane_numbers_$V", "#define lane_numbers_$T() (($T){$#})"},
    {"choose",
     "#define choose(mask, a, b) ({ \\\n"
     "    __auto_type mask_ = (mask); \\\n"
     "    __auto_type a_ = (a); \\\n"
     "    (__typeof__(a_))(((__typeof__(mask_))a_ & mask_) | ((__typeof__(mask_))(b) & ~mask_)); })"},

    {"mask_bits_$V",
     "HELPER u32 mask_bits_$T($T mask) {\n"
     "    u32 bits = 0;\n"
     "#if " X86_FITS " && $N == 16\n"
     "    u16 narrow;\n"
     "    __asm__(\"vptestmd %1, %1, %0\" : \"=k\"(narrow) : \"v\"(mask));\n"
     "    bits = narrow;\n"
     "#elif " X86_FITS " && $B == 32\n"
     "    __asm__(\"vmovmskps %1, %0\" : \"=r\"(bits) : \"x\"(mask));\n"
     "#else\n"
     "    EACH(lane, $N) bits |= mask[lane] & 1 << lane;\n"
     "#endif\n"
     "    return bits;\n"
     "}"},
    {"any_$V",
     "HELPER bool any_$T($T mask) {\n"
     "#if " NEON_FITS "\n"
     "    __asm__(\"umaxp %0.4s, %1.4s, %1.4s\" : \"=w\"(mask) : \"w\"(mask));\n"
     "    return ((u64x2)mask)[0];\n"
     "#else\n"
     "    return mask_bits_$T(mask);\n"
     "#endif\n"
     "}"},
    {"stays_within",
     "// Whether `count` numbers, `step` apart, all lie from `low` to `high`.\n"
     "HELPER bool stays_within(i64 first, i32 step, u32 count, i64 low, i64 high) {\n"
     "    i64 last = first + (i64)step * (count - 1);\n"
     "    return step < 0 ? last >= low && first <= high : first >= low && last <= high;\n"
     "}"},
    {"permute_$V",
     "// Each lane takes the one that `index` names, among those of `a` and then `b`.\n"
     "HELPER $T permute_$T($T a, $T b, $X index) {\n"
     "#ifdef __clang__\n"
     "    $T x;\n"
     "    EACH(lane, $N) x[lane] = (index[lane] & $N ? b : a)[index[lane] % $N];\n"
     "    return x;\n"
     "#else\n"
     "    return __builtin_shuffle(a, b, to_$U(index));\n"
     "#endif\n"
     "}"},
    {"exchange_$V",
     "// The same, among the 32 lanes of a subgroup.\n"
     "HELPER $T exchange_$T(const $T *all, $X index) {\n"
     "    $T x = permute_$T(all[0], all[1], index);\n"
     "    EACH(pair, 16 / $N - 1)\n"
     "        x = choose(to_$I((index & 31) / (2 * $N) == pair + 1),\n"
     "                   permute_$T(all[2 * pair + 2], all[2 * pair + 3], index), x);\n"
     "    return x;\n"
     "}"},

    BUILT_IN("fma"),
    INSTRUCTION("fma", "$T a, $T b, $T x",
                "\"vfmadd231\" X86_$B \" %2, %1, %0\" : \"+v\"(x) : \"v\"(a), \"v\"(b)",
                "\"fmla %0." NEON_LANES ", %1." NEON_LANES ", %2." NEON_LANES "\" : \"+w\"(x) : \"w\"(a), \"w\"(b)",
                "fma_$S(a[lane], b[lane], x[lane])"),
    BUILT_IN("sqrt"),
    INSTRUCTION("sqrt", "$T x", X86_UNARY("vsqrt\" X86_$B \" %1, %0"), NEON_UNARY("fsqrt"),
                "sqrt_$S(x[lane])"),
    ROUNDING("rint", "8", "frintn"), ROUNDING("floor", "9", "frintm"),
    ROUNDING("ceil", "10", "frintp"), ROUNDING("trunc", "11", "frintz"),
    EXTREME("min", "<"), EXTREME("max", ">"),
    {"fabs_$T", "HELPER $T fabs_$T($T x) { return as_$T(as_$U(x) & ~0ull >> (65 - $B)); }"},
    {"isinf_$T", "#define isinf_$T(x) (fabs_$T(x) == ($S)__builtin_inf())"},

    {"to_half_$V",
     "HELPER $U to_half_$T($T x) {\n"
     "#if " X86_FITS " && defined(__F16C__) && $N >= 8\n"
     "    u16$L bits;\n"
     "    __asm__(\"vcvtps2ph $$0, %1, %0\" : \"=v\"(bits) : \"v\"(x));\n"
     "    return to_$U(bits);\n"
     "#else\n"
     "    return pack_half_$T(x);\n"
     "#endif\n"
     "}"},
    {"from_half_$V",
     "HELPER $F from_half_$T($T bits) {\n"
     "#if " X86_FITS " && defined(__F16C__) && $N >= 8\n"
     "    $F x;\n"
     "    __asm__(\"vcvtph2ps %1, %0\" : \"=v\"(x) : \"v\"(to_u16$L(bits)));\n"
     "    return x;\n"
     "#else\n"
     "    return unpack_half_$T(bits);\n"
     "#endif\n"
     "}"},
    {"to_half_$T", "#define to_half_$T pack_half_$T"},
    {"from_half_$T", "#define from_half_$T unpack_half_$T"},

    {"quotient_$V",
     "// A vector unit has no integer division, but a double holds a 32-bit quotient exactly.\n"
     "HELPER $T quotient_$T($T a, $T b) {\n"
     "#if $B == 32\n"
     "    return to_$T(to_f64$L(a) / to_f64$L(b));\n"
     "#else\n"
     "    return a / b;\n"
     "#endif\n"
     "}"},
    LANE_BY_LANE("leading_zeros", "$T x", "x[lane]"),
    LANE_BY_LANE("count_bits", "$T x", "x[lane]"),
    LANE_BY_LANE("high_product", "$T x, $T y", "x[lane], y[lane]"),
    {"leading_zeros_$T", "HELPER $T leading_zeros_$T($T x) { return x ? __builtin_clzll(x) - (64 - $B) : $B; }"},
    {"count_bits_$T", "HELPER $T count_bits_$T($T x) { return __builtin_popcountll(x); }"},
    {"high_product_$T", "HELPER $T high_product_$T($T x, $T y) { return (unsigned __int128)x * y >> $B; }"},
    {0},
};
// clang-format on
