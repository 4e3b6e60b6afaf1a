// Makes a conversion to an integer saturate, and give 0 for NaN. SPIR-V and GLSL leave both cases
// undefined, and devices differ.
//
//     n = u32(x)        becomes        n = x >= 2^32 ? 0xffffffff : x > 0 ? u32(x) : 0
#include "spirv/passes/reals.h"

#include <math.h>

// Whether it is min(max(x, a), b), with constants from `low` to below `high`, as WGSL's always is.
static bool is_clamped(const Inst *value, double low, double high) {
    const enum GLSLstd450 functions[] = {GLSLstd450NMin, GLSLstd450NMax};
    for (size_t i = 0; i < COUNT_OF(functions); i++, value = argument(value, 0)) {
        double bound = 0;
        if (called_function(value) != functions[i] || !real_constant(argument(value, 1), &bound) ||
            !(bound >= low && bound < high))
            return false;
    }
    return true;
}

static void saturate(Module *module, Inst *conversion) {
    Inst *x = operand(conversion, 0), *type = conversion->type;
    bool is_signed = conversion->op == SpvOpConvertFToS;
    uint64_t largest = UINT64_MAX >> (64 - type_bits(type) + is_signed);
    double high = ldexp(1, (int)type_bits(type) - is_signed), low = is_signed ? -high : 0;
    if (is_clamped(x, low, high))
        return;
    Builder builder = builder_before(module, conversion);
    // An f16 cannot hold the bounds.
    if (type_bits(x->type) < 32)
        x = BUILD(&builder, SpvOpFConvert,
                  type_vector(module, type_float(module, 32), type_components(type)), x);
    Inst *result = BUILD(&builder, conversion->op, type, x);
    result = build_select(&builder, build_comparison(&builder, SpvOpFOrdGreaterThan, x, low),
                          result, constant_null(module, type));
    if (is_signed)
        result = build_select(&builder, build_comparison(&builder, SpvOpFOrdLessThanEqual, x, low),
                              constant_bits(module, type, largest + 1), result);
    result = build_select(&builder, build_comparison(&builder, SpvOpFOrdGreaterThanEqual, x, high),
                          constant_bits(module, type, largest), result);
    result->name = conversion->name;
    inst_replace(conversion, result);
}

void saturate_conversions(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function)
        if (inst->op == SpvOpConvertFToS || inst->op == SpvOpConvertFToU)
            saturate(module, inst);
}
