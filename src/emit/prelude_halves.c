// Helpers for halves.c. Each takes and gives the bits of one f16, or of two.
#include "emit/prelude.h"

// NVIDIA's compilers, for CUDA and for OpenCL, have no type for these. Its assembler does not fuse
// an instruction that names its rounding.
#define PTX(name, rounding, parameters, places, as_halves, as_half) \
    {"ptx_" name "_halves", \
     "HELPER u32 ptx_" name "_halves(" parameters ") {\n" \
     "    u32 result;\n" \
     "    asm(\"" name rounding ".f16x2 " places ";\" : \"=r\"(result) : " as_halves ");\n" \
     "    return result;\n" \
     "}"}, \
    { \
        "ptx_" name "_half", \
            "HELPER u32 ptx_" name "_half(" parameters ") {\n" \
            "    u16 result;\n" \
            "    asm(\"" name rounding ".f16 " places ";\" : \"=h\"(result) : " as_half ");\n" \
            "    return result;\n" \
            "}" \
    }
#define PTX_OF_TWO(name) \
    PTX(name, ".rn", "u32 a, u32 b", "%0, %1, %2", "\"r\"(a), \"r\"(b)", \
        "\"h\"((u16)a), \"h\"((u16)b)")

#define NATIVE(name, parameters, of_halves, of_half) \
    {"native_" name "_halves", \
     "#define native_" name "_halves(" parameters ") as_uint(" of_halves ")"}, \
    { \
        "native_" name "_half", \
            "#define native_" name "_half(" parameters ") (u32)as_ushort(" of_half ")" \
    }
#define NATIVE_OF_TWO(name, symbol) \
    NATIVE(name, "a, b", "to_halves(a) " symbol " to_halves(b)", \
           "to_one_half(a) " symbol " to_one_half(b)")

const Helper half_helpers[] = {
    PTX("neg", "", "u32 a", "%0, %1", "\"r\"(a)", "\"h\"((u16)a)"),
    PTX_OF_TWO("add"),
    PTX_OF_TWO("sub"),
    PTX_OF_TWO("mul"),
    PTX("fma", ".rn", "u32 a, u32 b, u32 c", "%0, %1, %2, %3", "\"r\"(a), \"r\"(b), \"r\"(c)",
        "\"h\"((u16)a), \"h\"((u16)b), \"h\"((u16)c)"),

    {"as_half", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"},
    {"as_half2", "#pragma OPENCL EXTENSION cl_khr_fp16 : enable"},
    {"to_halves", "#define to_halves(bits) as_half2((u32)(bits))"},
    {"to_one_half", "#define to_one_half(bits) as_half((u16)(bits))"},
    NATIVE("neg", "a", "-to_halves(a)", "-to_one_half(a)"),
    NATIVE_OF_TWO("add", "+"),
    NATIVE_OF_TWO("sub", "-"),
    NATIVE_OF_TWO("mul", "*"),
    NATIVE("fma", "a, b, c", "fma(to_halves(a), to_halves(b), to_halves(c))",
           "fma(to_one_half(a), to_one_half(b), to_one_half(c))"),
    {0},
};
