// NVIDIA's assembler knows that an absolute value, a square or a power of two is not negative, and
// that an approximate sine lies from -1 to 1. It settles comparisons by that, and forgets that they
// fail for NaN. spirv/passes/special_floats.c sees to the code that Shoal writes. In CUDA C++ and
// OpenCL C, this hides the value instead:
//
//     abs.f32 %f2, %f1;  setp.ge.f32 %p1, %f2, 0f00000000;
//         =>    abs.f32 %f2, %f1;  xor.b32 hidden, %f2, zero;  setp.ge.f32 %p1, hidden, 0f00000000;
#include "backend/ptx/code.h"

#include "base/prefix.h"

// A value that is BOUNDED has 0 for its least, unless it is also MOVED.
enum { BOUNDED = 1, MOVED = 2, SINE = 4 };

static bool is_on_f32(const PtxInstruction *instruction) {
    return !strcmp(instruction->type, "f32");
}

static void describe(PtxInstruction *instruction) {
    static const char *const bounding[] = {"abs.", "ex2.", NULL};
    static const char *const passing[] = {"mov.", "selp.", "min.", "max.",
                                          "neg.", "add.",  "sub.", NULL};
    static const char *const reversing[] = {"neg.", "sub.", NULL};
    static const char *const scaling[] = {"mul.", "fma.", "abs.", NULL};
    const char *opcode = instruction->opcode;
    const PtxOperand *operands = instruction->operands;
    bool squares = starts_with(opcode, "mul.") && operands[1].name == operands[2].name;
    if (is_on_f32(instruction) && (squares || ptx_is_one_of(opcode, bounding)))
        instruction->makes = BOUNDED;
    if (starts_with(opcode, "sin.") || starts_with(opcode, "cos."))
        instruction->makes = SINE;
    if (ptx_is_one_of(opcode, scaling))
        instruction->passes_on = SINE;
    if (!ptx_is_one_of(opcode, passing))
        return;
    instruction->passes_on = BOUNDED | MOVED | SINE;
    if (ptx_is_one_of(opcode, reversing) ||
        (!starts_with(opcode, "mov.") &&
         (ptx_is_number(&operands[1]) || ptx_is_number(&operands[2]))))
        instruction->makes = MOVED;
}

// PTX writes an f32 as 0f and its bits in hexadecimal.
static bool may_seem_sure(const PtxInstruction *comparison, int index) {
    const PtxOperand *other = &comparison->operands[3 - index];
    uint64_t holds = comparison->operands[index].name->holds;
    if (!(holds & (BOUNDED | SINE)) || !starts_with(other->text, "0f"))
        return false;
    bool allows_equal = starts_with(comparison->opcode, index == 1 ? "setp.ge." : "setp.le.");
    return holds & (MOVED | SINE) || other->text[2] >= '8' ||
           (allows_equal && starts_with(other->text, "0f00000000"));
}

void ptx_keep_nan(PtxCode code) {
    static const char *const ordered[] = {"setp.lt.", "setp.le.", "setp.gt.", "setp.ge.", NULL};
    EACH_PTX_INSTRUCTION (each, code)
        describe(each);
    ptx_follow_values(code);
    EACH_PTX_INSTRUCTION (each, code)
        for (int i = 1; i <= 2 && is_on_f32(each) && ptx_is_one_of(each->opcode, ordered); i++)
            if (each->operands[i].name && may_seem_sure(each, i))
                each->operands[i].hidden_bits = "32";
}
