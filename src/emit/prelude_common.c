// Helpers that read the same in both dialects, and for scalars and lanes.
#include "emit/prelude.h"

const Helper common_helpers[] = {
    {"$T", "typedef $C $T;"},
    {"to_$T", "#define to_$T(x) (($T)(x))"},
    {"round_half_$T", "#define round_half_$T(x) from_half_$U(to_half_$T(x))"},
    {"quotient_$T", "#define quotient_$T(a, b) ((a) / (b))"},
    {"divide_$T", "#define divide_$T(a, b) quotient_$T(a, max(b, ($T)1))"},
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
    {"highest_bit_$T", "#define highest_bit_$T(x) (($T)($B - 1) - leading_zeros_$T(x))"},
    {0},
};
