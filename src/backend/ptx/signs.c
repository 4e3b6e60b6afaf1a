// NVIDIA's assembler is too sure of the sign of an absolute value, and of its negation. It also
// negates 16 bits in a wider register, so that the least value does not wrap. Wherever one of those
// could matter, the value is mixed with a zero that the assembler cannot know:
//
//     abs.s32 %r2, %r1;  setp.lt.s32 %p1, %r2, 0;
//         =>    abs.s32 %r2, %r1;  xor.b32 hidden, %r2, zero;  setp.lt.s32 %p1, hidden, 0;
#include "backend/ptx/code.h"

#include "base/prefix.h"

#include <stdlib.h>

enum { ABSOLUTE = 1, NEGATED = 2, UNWRAPPED = 4, ANYTHING = 7 };

static bool takes_signed_integers(const PtxInstruction *instruction) {
    const char *type = instruction->type;
    return !strcmp(type, "s16") || !strcmp(type, "s32") || !strcmp(type, "s64");
}

static bool may_be_zero(const PtxOperand *operand) {
    return ptx_is_number(operand) ? !strtoull(operand->text, NULL, 0)
                                  : ptx_may_be_constant(operand);
}

// A difference counts only if its first operand may be zero.
static bool negates(const PtxInstruction *instruction) {
    const char *opcode = instruction->opcode;
    const PtxOperand *operands = instruction->operands;
    return starts_with(opcode, "neg.s") ||
           (starts_with(opcode, "sub.s") && may_be_zero(&operands[1])) ||
           (starts_with(opcode, "mul.lo.s") && starts_with(operands[2].text, "-1;"));
}

static void describe(PtxInstruction *instruction) {
    const char *opcode = instruction->opcode;
    uint64_t unwrapped = strcmp(instruction->type, "s16") ? 0 : UNWRAPPED;
    if (starts_with(opcode, "abs.s"))
        instruction->makes |= ABSOLUTE | unwrapped;
    if (negates(instruction))
        instruction->makes |= NEGATED | unwrapped;
    if (negates(instruction) || starts_with(opcode, "mov.") || starts_with(opcode, "selp."))
        instruction->passes_on |= ANYTHING;
}

static bool is_misjudged(const PtxInstruction *instruction, int index) {
    static const char *const orders[] = {"setp.", "min.", "max.", NULL};
    static const char *const divisions[] = {"div.", "rem.", NULL};
    static const char *const wrapping[] = {"add.", "sub.",  "mul.lo.", "mad.lo.",
                                           "neg.", "selp.", NULL};
    const char *opcode = instruction->opcode;
    const PtxOperand *other = &instruction->operands[3 - index];
    uint64_t holds = instruction->operands[index].name->holds;
    if (holds & UNWRAPPED && !strcmp(instruction->type, "s16"))
        return !ptx_is_one_of(opcode, wrapping);
    if (holds & ABSOLUTE && ptx_is_one_of(opcode, orders))
        return holds & NEGATED ? ptx_may_be_constant(other) : may_be_zero(other);
    return holds & ABSOLUTE && ptx_is_one_of(opcode, divisions);
}

void ptx_keep_signs(PtxCode code) {
    EACH_PTX_INSTRUCTION (each, code)
        describe(each);
    ptx_follow_values(code);
    EACH_PTX_INSTRUCTION (each, code)
        for (int i = 1; i <= 2 && takes_signed_integers(each); i++)
            if (each->operands[i].name && is_misjudged(each, i))
                each->operands[i].hidden_bits = each->type + 1;
}
