// Where only the lowest bit of a 64-bit integer matters, NVIDIA's Vulkan may make a bool of it. It
// does that by a comparison with a zero whose high word is left to chance. This pass keeps it from
// knowing that only that bit matters:
//
//     x & 1     =>    x & (1 + zero)
//     u32(x)    =>    u32(x) >> zero
#include "spirv/fold.h"
#include "spirv/opcodes.h"
#include "spirv/passes/hidden.h"

// Whether the operation, with this constant, may leave only the lowest bit of its other operand. A
// compiler drops the high word of a result that is narrowed, so the low word decides too. It joins
// masks, and moves them past shifts, so any mask counts but that of a whole word.
static bool may_keep_lowest_bit(SpvOp op, uint64_t constant) {
    uint32_t low = (uint32_t)constant;
    switch (op) {
    case SpvOpBitwiseAnd:
        return low != UINT32_MAX;
    case SpvOpBitwiseOr:
        return low == UINT32_MAX - 1;
    case SpvOpShiftLeftLogical:
        return constant == 63 || constant == 31;
    default:
        return constant == UINT64_C(1) << 63 || low == 1U << 31;
    }
}

// Inside `if x == 1`, a compiler knows x as well as any constant.
static bool must_hide(Module *module, const Inst *inst, uint32_t index) {
    Inst *value = operand(inst, index);
    if (!is_plain_constant(value))
        return inst->op == SpvOpBitwiseAnd && !is_plain_constant(operand(inst, 1 - index));
    for (uint32_t i = 0; i < type_components(value->type); i++)
        if (may_keep_lowest_bit(inst->op, component_bits(module, value, i)))
            return true;
    return false;
}

static void hide_operands(Lowering *lowering, Inst *inst) {
    SpvOp op = inst->op;
    bool commutes = op == SpvOpBitwiseAnd || op == SpvOpBitwiseOr || op == SpvOpIMul;
    if (!commutes && op != SpvOpShiftLeftLogical)
        return;
    bool hides[] = {commutes && must_hide(lowering->module, inst, 0),
                    must_hide(lowering->module, inst, 1)};
    for (uint32_t i = 0; i < 2; i++)
        if (hides[i])
            hide_integer_operand(lowering, inst, i, SpvOpIAdd);
}

// To a compiler, the words of an f64 are those of an integer.
static bool narrows_wide_integer(const Inst *inst) {
    uint32_t bits = type_integer_bits(inst->type);
    return (op_has(inst->op, TRAIT_RESIZES) || inst->op == SpvOpBitcast) && bits && bits < 64 &&
           type_bits(operand(inst, 0)->type) == 64;
}

// No driver sees a remainder of 64 bits; see wide_division.c.
void hide_low_bits(Lowering *lowering) {
    EACH_IN_FUNCTION (inst, lowering->function) {
        if (narrows_wide_integer(inst))
            hide_integer_result(lowering, inst);
        else if (type_integer_bits(inst->type) == 64)
            hide_operands(lowering, inst);
    }
}
