// Inside `if x == 5`, NVIDIA's assembler puts 5 in the place of x. It also puts 5 in the place of
// ~x, where that goes into a bitwise operation. This pass leaves it no complement to see:
//
//     ~x    =>    x ^ (0xffffffff + zero)
//
// CUDA and OpenCL need no pass, as backend/ptx/complements.c edits what their assembler is given.
#include "spirv/fold.h"
#include "spirv/passes/hidden.h"

// The assembler takes 64 bits as two words.
static bool has_word_of_ones(Module *module, Inst *constant) {
    uint32_t count = type_components(constant->type), bits = type_bits(constant->type);
    uint32_t ones = UINT32_MAX >> (32 - MIN(bits, 32));
    for (uint32_t i = 0; i < count; i++) {
        uint64_t value = component_bits(module, constant, i);
        if ((uint32_t)value == ones || value >> 32 == ones)
            return true;
    }
    return false;
}

// Whether that operand could make a complement of the other.
static bool may_complement(Module *module, const Inst *inst, uint32_t index) {
    Inst *value = operand(inst, index);
    if (is_plain_constant(value))
        return has_word_of_ones(module, value);
    return inst->op == SpvOpBitwiseXor && driver_may_fold(value);
}

// A sum is what hides the ones. A compiler would turn `x ^ (ones ^ zero)` into a complement again.
void hide_complements(Lowering *lowering) {
    Module *module = lowering->module;
    EACH_IN_FUNCTION (inst, lowering->function) {
        if (inst->op == SpvOpNot) {
            inst->op = SpvOpBitwiseXor;
            inst_add_operand(module, inst, constant_bits(module, inst->type, UINT64_MAX));
        }
        uint32_t count = inst->op == SpvOpBitwiseXor ? 2 : inst->op == SpvOpISub;
        for (uint32_t i = 0; i < count; i++)
            if (may_complement(module, inst, i))
                hide_integer_operand(lowering, inst, i, SpvOpIAdd);
    }
}
