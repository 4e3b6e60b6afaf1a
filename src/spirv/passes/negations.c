// NVIDIA's Vulkan driver negates an integer of under 32 bits in a wider register and leaves the
// result there, so that the least value does not wrap. A subtraction from a zero that it cannot
// know is not taken for a negation:
//
//     -byte    =>    zero - byte
#include "spirv/passes/lowering.h"

void hide_narrow_negations(Lowering *lowering) {
    Module *module = lowering->module;
    InstList negations = {0};
    EACH_IN_FUNCTION (inst, lowering->function) {
        bool negates =
            inst->op == SpvOpSNegate ||
            (inst->op == SpvOpExtInst && literal(inst, 1) == GLSLstd450SAbs) ||
            (inst->op == SpvOpISub && operand(inst, 0) == constant_null(module, inst->type));
        if (negates && type_bits(inst->type) < 32)
            PUSH(module->arena, negations, inst);
    }
    for (uint32_t i = 0; i < negations.count; i++) {
        Inst *inst = negations.items[i], *type = inst->type;
        Inst *zero = build_hidden_zero(lowering, type);
        Builder builder = builder_before(module, inst);
        Inst *value = build_cast(&builder, type, operand(inst, inst->count - 1));
        Inst *result = BUILD(&builder, SpvOpISub, type, zero, value);
        if (inst->op == SpvOpExtInst) {
            Inst *bools = type_vector(module, type_bool(module), type_components(type));
            result = build_select(&builder, BUILD(&builder, SpvOpSLessThan, bools, value, zero),
                                  result, value);
        }
        inst_replace(inst, result);
    }
}
