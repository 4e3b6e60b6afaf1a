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
// A small step that is a power of two is neither large nor uneven. Such a counter never stops once
// it has wrapped on its way to a limit.
enum { RISES = 1, FALLS = 2, LARGE = 4, UNEVEN = 8, ANYTHING = 15 };

// Whether the sum goes back into its first operand, at once or by a copy.
static bool feeds_itself(PtxCode code, const PtxInstruction *sum) {
    const PtxName *counter = sum->operands[1].name;
    if (sum->result == counter)
        return true;
    // Nearly every name is assigned once, and so needs no search.
    if (!counter || counter->assignments < 2)
        return false;
    const PtxInstruction *end = code.items + code.count;
    for (const PtxInstruction *each = sum; each < end && each->function == sum->function; each++)
        if (each->result == counter)
            return ptx_is_copy(each) && each->operands[1].name == sum->result;
    return false;
}

static void describe(PtxCode code, PtxInstruction *instruction) {
    bool adds_number =
        !strcmp(instruction->opcode, "add.s32") && ptx_is_number(&instruction->operands[2]);
    if (adds_number || starts_with(instruction->opcode, "mov."))
        instruction->passes_on = ANYTHING;
    if (!adds_number || !feeds_itself(code, instruction))
        return;
    long long step = strtoll(instruction->operands[2].text, NULL, 0), size = llabs(step);
    instruction->makes = (step < 0 ? FALLS : RISES) | (size >= LARGE_STEP ? LARGE : 0) |
                         (size & (size - 1) ? UNEVEN : 0);
}

// Whether a branch goes back to an earlier label while the comparison holds.
static bool continues_loop(PtxCode code, const PtxInstruction *comparison) {
    const PtxInstruction *next = comparison, *end = code.items + code.count;
    while (next < end && !starts_with(next->opcode, "bra"))
        next++;
    const PtxName *target = next < end ? next->operands[0].name : NULL;
    return target && target->label && target->label < next->start && *next->start == '@' &&
           comparison->result && starts_with(next->start + 1, comparison->result->text);
}

// A signed counter may not wrap in C, and a small step cannot carry one past a moderate limit.
static bool may_wrap(PtxCode code, const PtxInstruction *comparison, int index) {
    uint64_t holds = comparison->operands[index].name->holds;
    bool is_less = starts_with(comparison->opcode, "setp.l");
    bool is_order = is_less || starts_with(comparison->opcode, "setp.g");
    if (!is_order || strcmp(comparison->type, "u32") != 0)
        return holds & LARGE;
    const PtxOperand *limit = &comparison->operands[3 - index];
    bool is_below = is_less == (index == 1);
    if (is_below && ptx_is_number(limit) && *limit->text != '-')
        return holds & LARGE;
    return holds & (LARGE | UNEVEN) ||
           (holds & (is_below ? FALLS : RISES) && continues_loop(code, comparison));
}

void ptx_keep_wrapping(PtxCode code) {
    EACH_PTX_INSTRUCTION (each, code)
        describe(code, each);
    ptx_follow_values(code);
    EACH_PTX_INSTRUCTION (each, code) {
        bool compares = starts_with(each->opcode, "setp.") &&
                        ptx_is_one_of(each->type, (const char *const[]){"u32", "s32", NULL});
        for (int i = 1; i <= 2 && compares; i++)
            if (each->operands[i].name && may_wrap(code, each, i))
                each->operands[i].hidden_bits = "32";
    }
}
