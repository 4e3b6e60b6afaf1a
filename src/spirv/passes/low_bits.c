// Where only the lowest bit of a 64-bit integer matters, NVIDIA's Vulkan may make a bool of it. It
// does that by a comparison with a zero whose high word is left to chance. This pass keeps it from
// knowing that only that bit matters:
//
//     x & 1    =>    x & (1 + zero)
#include "spirv/fold.h"
#include "spirv/passes/hidden.h"

// Whether the operation, with this constant, leaves only the lowest bit of its other operand. A
// compiler drops the high word of a result that is narrowed, so the low word decides too.
static bool keeps_lowest_bit(SpvOp op, uint64_t constant, uint32_t bits) {
    uint32_t low_bits = MIN(bits, 32), ones = UINT32_MAX >> (32 - low_bits);
    uint32_t low = constant & ones;
    switch (op) {
    case SpvOpBitwiseAnd:
        return low == 1;
    case SpvOpBitwiseOr:
        return low == ones - 1;
    case SpvOpShiftLeftLogical:
        return constant == bits - 1 || constant == low_bits - 1;
    case SpvOpIMul:
        return constant == UINT64_C(1) << (bits - 1) || low == 1U << (low_bits - 1);
    default:
        return constant == 2;
    }
}

static bool may_keep_lowest_bit(Module *module, const Inst *inst, uint32_t index) {
    Inst *value = operand(inst, index);
    if (!is_plain_constant(value))
        return inst->op == SpvOpBitwiseAnd && type_bits(inst->type) == 64 && driver_may_fold(value);
    for (uint32_t i = 0; i < type_components(value->type); i++)
        if (keeps_lowest_bit(inst->op, component_bits(module, value, i), type_bits(inst->type)))
            return true;
    return false;
}

static void hide_low_bit(Lowering *lowering, Inst *inst) {
    SpvOp op = inst->op;
    bool commutes = op == SpvOpBitwiseAnd || op == SpvOpBitwiseOr || op == SpvOpIMul;
    for (uint32_t i = !commutes; i < 2 && (commutes || op == SpvOpShiftLeftLogical); i++)
        if (may_keep_lowest_bit(lowering->module, inst, i))
            hide_integer_operand(lowering, inst, i, SpvOpIAdd);
    // A hidden divisor would be slow. No driver sees a remainder of 64 bits; see wide_division.c.
    if ((op == SpvOpUMod || op == SpvOpSRem || op == SpvOpSMod) && type_bits(inst->type) < 64 &&
        may_keep_lowest_bit(lowering->module, inst, 1))
        hide_integer_operand(lowering, inst, 0, SpvOpShiftRightLogical);
}

// A narrower integer may be the low part of a wide one, so those are hidden too.
void hide_low_bits(Lowering *lowering) {
    bool has_wide_integers = false;
    EACH_IN_FUNCTION (inst, lowering->function)
        has_wide_integers |= type_integer_bits(inst->type) == 64;
    EACH_IN_FUNCTION (inst, lowering->function)
        if (has_wide_integers)
            hide_low_bit(lowering, inst);
}
