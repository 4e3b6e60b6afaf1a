// Puts together, and compiles, the few files of the math library that one function needs.
#include "spirv/math_library.h"

#include "lang/wgsl/wgsl.h"
#include "math_sources.h"

#include <string.h>

typedef struct MathFunction {
    const char *name;
    const char *arguments; // any that it accepts
    const char *files[4];
} MathFunction;

// It stands for the file of constants of the width that is wanted.
static const char constants[] = "";

static const MathFunction functions[] = {
    {"divide", "0, 0", {wgsl_division}},
    {"sqrt", "0", {wgsl_division}},
    {"remainder", "0, 0", {wgsl_parts}},
    {"ldexp", "0, 0", {wgsl_parts}},
    {"frexp", "0", {wgsl_parts}},
    {"modf", "0", {wgsl_parts}},
    {"length", "0, 0, 0, 0, 0", {wgsl_division, wgsl_length}},
    {"normalize", "0, 0, 0, 0, 0", {wgsl_division, wgsl_length}},
    {"exp", "0", {constants, wgsl_exponential}},
    {"exp2", "0", {constants, wgsl_exponential}},
    {"log", "0", {constants, wgsl_exponential}},
    {"log2", "0", {constants, wgsl_exponential}},
    {"pow", "0, 0", {constants, wgsl_exponential}},
    {"sinh", "0", {constants, wgsl_division, wgsl_exponential, wgsl_hyperbolic}},
    {"cosh", "0", {constants, wgsl_division, wgsl_exponential, wgsl_hyperbolic}},
    {"tanh", "0", {constants, wgsl_division, wgsl_exponential, wgsl_hyperbolic}},
    {"asinh", "0", {constants, wgsl_division, wgsl_exponential, wgsl_hyperbolic}},
    {"acosh", "0", {constants, wgsl_division, wgsl_exponential, wgsl_hyperbolic}},
    {"atanh", "0", {constants, wgsl_division, wgsl_exponential, wgsl_hyperbolic}},
    {"circular", "0", {constants, wgsl_division, wgsl_trigonometric}},
    {"asin", "0", {constants, wgsl_division, wgsl_trigonometric}},
    {"acos", "0", {constants, wgsl_division, wgsl_trigonometric}},
    {"atan", "0", {constants, wgsl_division, wgsl_trigonometric}},
    {"atan2", "0, 0", {constants, wgsl_division, wgsl_trigonometric}},
    {"random", "vec2u(), vec2u()", {wgsl_random}},
    {"randomBits", "vec2u(), vec2u()", {wgsl_random}},
    {"randomNormal", "vec2u(), vec2u()", {wgsl_random}},
};

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static Text source_of(Arena *arena, const MathFunction *function, uint32_t bits,
                      const Arithmetic *arithmetic) {
    Text text = text_new(arena);
    text_format(&text,
                "const FUSED_FMA = %s; const IEEE_DIVISION = %s; const HAS_INVERSE_ROOT = %s;",
                truth(arithmetic->fused_fma), truth(arithmetic->ieee_division),
                truth(has_inverse_root(arithmetic, bits)));
    text_add(&text, bits == 64 ? wgsl_f64 : wgsl_f32);
    text_add(&text, wgsl_base);
    const char *own_constants = bits == 64 ? wgsl_constants_f64 : wgsl_constants_f32;
    for (size_t i = 0; i < COUNT_OF(function->files) && function->files[i]; i++)
        text_add(&text, function->files[i] == constants ? own_constants : function->files[i]);
    // The compiler leaves out whatever no entry point calls.
    text_format(&text, "@compute @workgroup_size(1) fn main() { _ = real_%s(%s); }", function->name,
                function->arguments);
    return text;
}

Inst *math_library_compile(Arena *arena, const char *name, uint32_t bits,
                           const Arithmetic *arithmetic, Module **module) {
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (strcmp(functions[i].name, name) != 0)
            continue;
        Text text = source_of(arena, &functions[i], bits, arithmetic);
        *module = wgsl_compile(arena, &(Source){"the math library", text.data, text.size}, NULL);
        EACH_IN_FUNCTION (inst, (*module)->entries.items[0]->function)
            if (inst->op == SpvOpFunctionCall)
                return operand(inst, 0);
    }
    arena_fail(arena, SHOAL_ERROR_UNSUPPORTED, "the math library has no function '%s'", name);
}
