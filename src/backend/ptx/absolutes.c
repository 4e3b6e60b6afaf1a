// NVIDIA's assembler takes an absolute value never to be negative, though that of the least integer
// is. It goes by that in a comparison with zero, and in the sign of a quotient or remainder. So
// these are given the value mixed with a zero that the assembler cannot know:
//
//     abs.s32 %r2, %r1;  setp.lt.s32 %p1, %r2, 0;
//         =>    abs.s32 %r2, %r1;  xor.b32 hidden, %r2, zero;  setp.lt.s32 %p1, hidden, 0;
#include "backend/ptx/code.h"

#include "base/prefix.h"

#include <stdlib.h>

enum { ABSOLUTE = 2 * PTX_CONSTANT };

static bool may_be_zero(const PtxOperand *operand) {
    return ptx_is_number(operand) ? !strtoull(operand->text, NULL, 0)
                                  : ptx_may_be_constant(operand);
}

static bool goes_by_sign(const PtxInstruction *instruction, int index) {
    static const char *const orders[] = {"setp.lt.", "setp.le.", "setp.gt.", "setp.ge.", NULL};
    static const char *const divisions[] = {"div.", "rem.", NULL};
    return ptx_is_one_of(instruction->opcode, divisions) ||
           (ptx_is_one_of(instruction->opcode, orders) &&
            may_be_zero(&instruction->operands[3 - index]));
}

void ptx_keep_absolute_signs(PtxCode code) {
    static const char *const passers[] = {"mov.", "selp.", "neg.", NULL};
    EACH_PTX_INSTRUCTION (each, code) {
        ptx_describe_constants(each);
        each->makes |= starts_with(each->opcode, "abs.s") ? ABSOLUTE : 0;
        each->passes_on |= ptx_is_one_of(each->opcode, passers) ? ABSOLUTE : 0;
    }
    ptx_follow_values(code);
    EACH_PTX_INSTRUCTION (each, code) {
        for (int i = 1; i <= 2; i++) {
            const PtxName *name = each->operands[i].name;
            if (name && name->holds & ABSOLUTE && goes_by_sign(each, i) &&
                starts_with(strrchr(each->opcode, '.'), ".s"))
                each->operands[i].hidden_bits = strrchr(each->opcode, '.') + strlen(".s");
        }
    }
}
