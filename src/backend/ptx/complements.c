// After a branch on `x == 5`, NVIDIA's assembler puts 5 in the place of x. It also puts 5 in the
// place of ~x, where that goes into a bitwise operation. So a value that is both compared and
// complemented is compared through a zero that the assembler cannot know:
//
//     setp.eq.s32 %p1, %r1, 5;    =>    xor.b32 hidden, %r1, zero;  setp.eq.s32 %p1, hidden, 5;
#include "backend/ptx/code.h"

#include "base/prefix.h"

#include <stdlib.h>

enum { COMPLEMENTED = 1 };

// The assembler takes 64 bits as two words.
static bool may_have_word_of_ones(const PtxOperand *operand) {
    if (!ptx_is_number(operand))
        return ptx_may_be_constant(operand);
    uint64_t value = strtoull(operand->text, NULL, 0);
    return (uint32_t)value == UINT32_MAX || value >> 32 == UINT32_MAX;
}

static void find_complements(PtxCode code) {
    EACH_PTX_INSTRUCTION (each, code) {
        for (int i = 1; i <= 2; i++) {
            PtxName *name = each->operands[i].name;
            if (name && (starts_with(each->opcode, "not.b") ||
                         (starts_with(each->opcode, "xor.b") &&
                          may_have_word_of_ones(&each->operands[3 - i]))))
                name->holds |= COMPLEMENTED;
        }
    }
    // To the assembler, a copy and its source are one value.
    for (bool changed = true; changed;) {
        changed = false;
        EACH_PTX_INSTRUCTION (each, code) {
            PtxName *copy = each->result, *source = each->operands[1].name;
            if (ptx_is_copy(each) && copy && source &&
                (copy->holds ^ source->holds) & COMPLEMENTED) {
                copy->holds |= COMPLEMENTED;
                source->holds |= COMPLEMENTED;
                changed = true;
            }
        }
    }
}

// The bits of the integers that it compares for equality, or NULL if it does something else.
static const char *compared_bits(const PtxInstruction *instruction) {
    const char *opcode = instruction->opcode, *type = instruction->type;
    bool compares = starts_with(opcode, "setp.eq.") || starts_with(opcode, "setp.ne.");
    return compares && strspn(type, "sub") == 1 && type[1] != 'f' ? type + 1 : NULL;
}

void ptx_keep_complements(PtxCode code) {
    find_complements(code);
    EACH_PTX_INSTRUCTION (each, code) {
        const char *bits = compared_bits(each);
        for (int i = 1; bits && i <= 2; i++) {
            const PtxName *name = each->operands[i].name;
            if (name && name->holds & COMPLEMENTED && ptx_may_be_constant(&each->operands[3 - i]))
                each->operands[i].hidden_bits = bits;
        }
    }
}
