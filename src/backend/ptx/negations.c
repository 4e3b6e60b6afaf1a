// NVIDIA's assembler makes one instruction of two signed minima or maxima, as in
// min(min(a, -b), c), and loses the negation. spirv/passes/negations.c keeps that form out of the
// code that Shoal writes, but CUDA C++ and OpenCL C go through no pass. So here the first result is
// mixed with a zero that the assembler cannot know:
//
//     min.s32 %r3, %r1, %r2;  min.s32 %r5, %r3, %r4;
//         =>    min.s32 %r3, %r1, %r2;  xor.b32 hidden, %r3, zero;  min.s32 %r5, hidden, %r4;
#include "backend/ptx/code.h"

#include "base/prefix.h"

#include <ctype.h>

enum { NEGATION = 1, MINIMUM = 2, MAXIMUM = 4, ANYTHING = 7 };

// Whether it is a negation, or could become one once the assembler has unrolled loops.
static bool may_negate(const PtxInstruction *instruction) {
    const char *opcode = instruction->opcode;
    const PtxOperand *operands = instruction->operands;
    if (starts_with(opcode, "mul.lo.") || starts_with(opcode, "mad.lo."))
        return !isdigit((unsigned char)*operands[1].text) &&
               !isdigit((unsigned char)*operands[2].text);
    if (starts_with(opcode, "sub.s") || starts_with(opcode, "sub.u"))
        return operands[2].name;
    return starts_with(opcode, "neg.s");
}

static void describe(PtxInstruction *instruction) {
    const char *opcode = instruction->opcode;
    bool is_minimum = !strcmp(opcode, "min.s32") || !strcmp(opcode, "min.s16");
    if (is_minimum || !strcmp(opcode, "max.s32") || !strcmp(opcode, "max.s16")) {
        instruction->makes = is_minimum ? MINIMUM : MAXIMUM;
        instruction->passes_on = NEGATION;
    } else if (may_negate(instruction)) {
        instruction->makes = NEGATION;
    } else if (starts_with(opcode, "mov.") || starts_with(opcode, "selp.") ||
               starts_with(opcode, "cvt.")) {
        instruction->passes_on = ANYTHING;
    } else if (starts_with(opcode, "add.") && instruction->operands[2].name) {
        instruction->passes_on = NEGATION;
    }
}

void ptx_keep_negations(PtxCode code) {
    EACH_PTX_INSTRUCTION (each, code)
        describe(each);
    ptx_follow_values(code);
    EACH_PTX_INSTRUCTION (each, code) {
        for (int i = 1; i <= 2 && ptx_operands_hold(each) & NEGATION; i++) {
            const PtxName *name = each->operands[i].name;
            if (name && name->holds & each->makes & (MINIMUM | MAXIMUM))
                each->operands[i].hidden_bits = each->opcode + strlen("min.s");
        }
    }
}
