// Which values the assembler may come to know, on some path or in some round of a loop.
#include "backend/ptx/code.h"

#include "base/prefix.h"

enum { CONSTANT = 1 };

bool ptx_is_copy(const PtxInstruction *instruction) {
    return starts_with(instruction->opcode, "mov.") || starts_with(instruction->opcode, "cvt.");
}

bool ptx_may_be_constant(const PtxOperand *operand) {
    return ptx_is_number(operand) || (operand->name && operand->name->may_be_constant);
}

static void describe(PtxInstruction *instruction) {
    static const char *const arithmetic[] = {"add.", "sub.", "mul.", "shl.", "shr.",
                                             "and.", "or.",  "xor.", NULL};
    static const char *const unary[] = {"neg.", "not.", NULL};
    const char *opcode = instruction->opcode;
    bool has_number =
        ptx_is_number(&instruction->operands[1]) || ptx_is_number(&instruction->operands[2]);
    bool chooses = ptx_is_copy(instruction) || starts_with(opcode, "selp.");
    if ((chooses && has_number) || starts_with(opcode, "set."))
        instruction->makes = CONSTANT;
    if (chooses || ptx_is_one_of(opcode, unary) ||
        (has_number && ptx_is_one_of(opcode, arithmetic)))
        instruction->passes_on = CONSTANT;
}

void ptx_find_constants(PtxCode code) {
    EACH_PTX_INSTRUCTION (each, code)
        describe(each);
    ptx_follow_values(code);
    EACH_PTX_INSTRUCTION (each, code)
        if (each->result)
            each->result->may_be_constant = each->result->holds;
}
