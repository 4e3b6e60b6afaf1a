// Helpers that read the same in every dialect, and for scalars and lanes.
#include "emit/prelude.h"

// c plus the dot product of the bytes of a and b, each signed (s) or unsigned (u). NVIDIA's OpenCL
// takes PTX too. Another OpenCL compiler may have the function only in newer versions of the
// language.
#define DOT(signs, ptx_types, result, left, right) \
    {"ptx_dot_" signs, \
     "HELPER u32 ptx_dot_" signs "(u32 a, u32 b, u32 c) {\n" \
     "    asm(\"dp4a." ptx_types " %0, %1, %2, %0;\" : \"+r\"(c) : \"r\"(a), \"r\"(b));\n" \
     "    return c;\n" \
     "}"}, \
    { \
        "khr_dot_" signs, \
            "HELPER u32 khr_dot_" signs "(u32 a, u32 b, u32 c) {\n" \
            "#ifdef __opencl_c_integer_dot_product_input_4x8bit_packed\n" \
            "    return c + dot_4x8packed_" signs "_" result "(a, b);\n" \
            "#else\n" \
            "    int4 p = convert_int4(as_" left "(a)) * convert_int4(as_" right "(b));\n" \
            "    return c + (p.x + p.y + p.z + p.w);\n" \
            "#endif\n" \
            "}" \
    }

const Helper common_helpers[] = {
    DOT("ss", "s32.s32", "int", "char4", "char4"),
    DOT("uu", "u32.u32", "uint", "uchar4", "uchar4"),
    DOT("su", "s32.u32", "int", "char4", "uchar4"),
    {"$T", "typedef $C $T;"},
    {"to_$T", "#define to_$T(x) (($T)(x))"},
    {"round_half_$T", "#define round_half_$T(x) from_half_$U(to_half_$T(x))"},
    {"quotient_$T", "#define quotient_$T(a, b) ((a) / (b))"},
    {"divide_$T", "HELPER $T divide_$T($T a, $T b) {\n"
                  "    return quotient_$T(a, max(b, ($T)1));\n"
                  "}"},
    {"remainder_$T", "HELPER $T remainder_$T($T a, $T b) {\n"
                     "    return a - divide_$T(a, b) * max(b, ($T)1);\n"
                     "}"},
    {"divisor_$T", "// One that cannot trap.\n"
                   "HELPER $T divisor_$T($T a, $T b) {\n"
                   "    return b == 0 || (b == -1 && as_$U(a) == ($U)1 << ($B - 1)) ? ($T)1 : b;\n"
                   "}"},
    {"signed_divide_$T", "HELPER $T signed_divide_$T($I a, $I b) {\n"
                         "    return as_$T(quotient_$I(a, divisor_$I(a, b)));\n"
                         "}"},
    {"signed_remainder_$T",
     "HELPER $T signed_remainder_$T($I a, $I b) {\n"
     "    return as_$T(a) - signed_divide_$T(a, b) * as_$T(divisor_$I(a, b));\n"
     "}"},
    {"modulo_$T", "HELPER $T modulo_$T($I a, $I b) {\n"
                  "    $T rest = signed_remainder_$T(a, b);\n"
                  "    return rest != 0 && (as_$I(rest) ^ b) < 0 ? rest + as_$T(b) : rest;\n"
                  "}"},
    {"low_bits_$T", "HELPER $T low_bits_$T($T count) {\n"
                    "    return count >= $B ? ~($T)0 : (($T)1 << (count & ($B - 1))) - 1;\n"
                    "}"},
    {"insert_bits_$T", "HELPER $T insert_bits_$T($T x, $T bits, $T offset, $T count) {\n"
                       "    $T mask = low_bits_$T(count) << (offset & ($B - 1));\n"
                       "    return (x & ~mask) | (bits << (offset & ($B - 1)) & mask);\n"
                       "}"},
    {"extract_bits_$T", "HELPER $T extract_bits_$T($T x, $T offset, $T count) {\n"
                        "    return x >> (offset & ($B - 1)) & low_bits_$T(count);\n"
                        "}"},
    {"extract_signed_$T", "HELPER $T extract_signed_$T($T x, $T offset, $T count) {\n"
                          "    $T sign = low_bits_$T(count) ^ low_bits_$T(count) >> 1;\n"
                          "    return (extract_bits_$T(x, offset, count) ^ sign) - sign;\n"
                          "}"},
    {"highest_bit_$T", "#define highest_bit_$T(x) (($S)($B - 1) - leading_zeros_$T(x))"},
    {"reverse_bits_$T", "HELPER $T reverse_bits_$T($T x) {\n"
                        "    $S mask = ($S)(-1);\n"
                        "    for (u32 step = $B / 2; step; step /= 2) {\n"
                        "        mask ^= mask << step;\n"
                        "        x = (x >> step & mask) | (x & mask) << step;\n"
                        "    }\n"
                        "    return x;\n"
                        "}"},
    {"pack_half_$T",
     "HELPER $U pack_half_$T($T x) {\n"
     "    $U size = as_$U(x) & 0x7fffffff;\n"
     "    $U normal = (size - 0x37fff001 + (size >> 13 & 1)) >> 13;\n"
     "    $U tiny = as_$U(as_$T(size) + 0.5f) - 0x3f000000;\n"
     "    $U special = size > 0x7f800000 ? ($U)0x7e00 : ($U)0x7c00;\n"
     "    return (as_$U(x) >> 16 & 0x8000) |\n"
     "           (size >= 0x477ff000 ? special : size < 0x38800000 ? tiny : normal);\n"
     "}"},
    {"unpack_half_$T",
     "HELPER $F unpack_half_$T($T bits) {\n"
     "    $T size = (bits & 0x7fff) << 13;\n"
     "    $T tiny = as_$T(as_$F(size + 0x38800000) - 0x1p-14f);\n"
     "    $T other = size >= 0x0f800000 ? size | 0x7f800000 : size + 0x38000000;\n"
     "    return as_$F((bits & 0x8000) << 16 | (size < 0x00800000 ? tiny : other));\n"
     "}"},
    {0},
};
