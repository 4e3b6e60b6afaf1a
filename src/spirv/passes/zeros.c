// Mesa drops a sum, product or quotient with a constant zero, even a precise one. That matters to
// NaN, infinities and -0. This pass gives it a zero that it cannot know:
//
//     x * 0.0    =>    x * as_float(num_workgroups.z >> 31)
#include "spirv/passes/shader_forms.h"

#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/edit.h"
#include "spirv/passes/reals.h"

#include <math.h>

static Inst *build_zero(Builder *builder, Inst *type, bool negative) {
    Module *module = builder->module;
    Inst *groups =
        builtin_variable(module, SpvBuiltInNumWorkgroups, type_vector(module, type_u32(module), 3));
    Inst *word = build_with(builder, SpvOpShiftRightLogical,
                            build_extract(builder, build_load(builder, groups), 2), 31);
    if (negative)
        word = build_with(builder, SpvOpBitwiseXor, word, 1U << 31);
    Inst *zero = build_cast(builder, type_float(module, 32), word);
    return zero->type == type ? zero : BUILD(builder, SpvOpFConvert, type, zero);
}

static Inst *with_hidden_zeros(Builder *builder, Inst *value) {
    if (!is_plain_constant(value))
        return value;
    Inst *parts[4];
    bool any = false;
    uint32_t count = type_components(value->type);
    for (uint32_t i = 0; i < count; i++) {
        double number = 1;
        parts[i] = build_component(builder, value, i);
        if (real_constant(parts[i], &number) && number == 0) {
            parts[i] = build_zero(builder, parts[i]->type, signbit(number));
            any = true;
        }
    }
    return any ? build_vector(builder, parts, count) : value;
}

void hide_float_zeros(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function) {
        bool computes =
            op_has(inst->op, TRAIT_FLOAT_MATH) || called_function(inst) == GLSLstd450Fma;
        // An f16 is divided as an f32.
        if (!(computes && is_precise(inst)) && inst->op != SpvOpFConvert)
            continue;
        Builder builder = builder_before(module, inst);
        for (uint32_t i = inst->count - argument_count(inst); i < inst->count; i++)
            inst_set_operand(inst, i, with_hidden_zeros(&builder, operand(inst, i)));
    }
}
