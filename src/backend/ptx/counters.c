// NVIDIA's assembler unrolls a loop whose counter has a constant step, as if the counter could not
// wrap. spirv/passes/counters.c sees to the code that Shoal writes. In CUDA C++ and OpenCL C, this
// hides a counter that may wrap from its comparison:
//
//     add.s32 %r1, %r1, 3;  setp.lt.u32 %p1, %r1, %r2;
//         =>    add.s32 %r1, %r1, 3;  xor.b32 hidden, %r1, zero;  setp.lt.u32 %p1, hidden, %r2;
#include "backend/ptx/code.h"

#include "base/prefix.h"

#include <stdlib.h>

enum { LARGE_STEP = 1 << 16 };
// A small step that is a power of two is neither of these. Such a counter never stops once it has
// wrapped.
enum { TAKES_LARGE_STEPS = 1, TAKES_ODD_STEPS = 2 };

// Whether the sum goes back into its first operand, at once or by a copy.
static bool feeds_itself(PtxCode code, const PtxInstruction *sum) {
    const PtxName *counter = sum->operands[1].name;
    for (const PtxInstruction *each = sum;
         sum->result != counter && each < code.items + code.count &&
         each->function == sum->function;
         each++)
        if (each->result == counter && each->operands[1].name == sum->result)
            return ptx_is_copy(each);
    return sum->result == counter;
}

static void describe(PtxCode code, PtxInstruction *instruction) {
    bool adds_number =
        !strcmp(instruction->opcode, "add.s32") && ptx_is_number(&instruction->operands[2]);
    if (adds_number || starts_with(instruction->opcode, "mov."))
        instruction->passes_on = TAKES_LARGE_STEPS | TAKES_ODD_STEPS;
    long long step = adds_number ? llabs(strtoll(instruction->operands[2].text, NULL, 0)) : 0;
    uint64_t kind = step >= LARGE_STEP  ? TAKES_LARGE_STEPS
                    : step & (step - 1) ? TAKES_ODD_STEPS
                                        : 0;
    if (kind && feeds_itself(code, instruction))
        instruction->makes = kind;
}

// A signed counter may not wrap in C, and a small step cannot carry one past a moderate limit.
static bool may_wrap(const PtxInstruction *comparison, int index) {
    static const char *const orders[] = {"setp.lt.u", "setp.le.u", "setp.gt.u", "setp.ge.u", NULL};
    const PtxOperand *limit = &comparison->operands[3 - index];
    uint64_t holds = comparison->operands[index].name->holds;
    bool stays_below = starts_with(comparison->opcode, "setp.lt.") && index == 1 &&
                       ptx_is_number(limit) && *limit->text != '-';
    return holds & TAKES_LARGE_STEPS ||
           (holds && ptx_is_one_of(comparison->opcode, orders) && !stays_below);
}

void ptx_keep_wrapping(PtxCode code) {
    EACH_PTX_INSTRUCTION (each, code)
        describe(code, each);
    ptx_follow_values(code);
    EACH_PTX_INSTRUCTION (each, code) {
        bool compares = starts_with(each->opcode, "setp.") &&
                        ptx_is_one_of(each->type, (const char *const[]){"u32", "s32", NULL});
        for (int i = 1; i <= 2 && compares; i++)
            if (each->operands[i].name && may_wrap(each, i))
                each->operands[i].hidden_bits = "32";
    }
}
