// Mesa's GLSL compiler crashes on a minimum of a maximum of 64-bit integers, if both have a
// constant. SwiftShader can lose an extreme with a constant that is carried round a loop. So:
//
//     min(a, b)    =>    a < b ? a : b
#include "spirv/passes/shader_forms.h"

#include "spirv/opcodes.h"
#include "spirv/passes/reals.h"

static Inst *build_extreme(Builder *builder, SpvOp comparison, Inst *a, Inst *b) {
    Inst *bools =
        type_vector(builder->module, type_bool(builder->module), type_components(a->type));
    return build_select(builder, BUILD(builder, comparison, bools, a, b), a, b);
}

static void expand_extreme(Module *module, Inst *call) {
    Builder builder = builder_before(module, call);
    uint32_t function = literal(call, 1);
    bool is_signed =
        function == GLSLstd450SMin || function == GLSLstd450SMax || function == GLSLstd450SClamp;
    Inst *result = build_cast(&builder, call->type, operand(call, 2));
    if (function != GLSLstd450SMin && function != GLSLstd450UMin)
        result = build_extreme(&builder, is_signed ? SpvOpSGreaterThan : SpvOpUGreaterThan, result,
                               build_cast(&builder, call->type, operand(call, 3)));
    if (function != GLSLstd450SMax && function != GLSLstd450UMax)
        result = build_extreme(&builder, is_signed ? SpvOpSLessThan : SpvOpULessThan, result,
                               build_cast(&builder, call->type, operand(call, call->count - 1)));
    inst_replace(call, result);
}

void expand_extremes(Module *module, Inst *function, uint32_t least_bits) {
    EACH_IN_FUNCTION (inst, function)
        if (glsl_family(called_function(inst)) == GLSL_MIN_MAX &&
            type_scalar(inst->type)->op == SpvOpTypeInt && type_bits(inst->type) >= least_bits)
            expand_extreme(module, inst);
}
