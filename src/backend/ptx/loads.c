// NVIDIA's compiler makes one load of `c ? a[i] : b[j]`. If `a` is never written, it marks that
// load as one of memory that does not change, whatever happens to `b`. The assembler then moves it
// ahead of a store to b[j]. This takes the mark off a load that may go to either of two arrays, if
// one of them is written:
//
//     selp.b64 %rd3, %rd1, %rd2, %p1;  ld.global.nc.u32 %r1, [%rd3];    =>    ld.global.u32
#include "backend/ptx/code.h"

#include "base/prefix.h"

// A register holds a bit for each parameter or variable that an address in it may have come from.
// Those that come from memory share this one.
enum { FROM_MEMORY = 1 };

static bool has_64_bits(const PtxInstruction *instruction) {
    return ptx_is_one_of(instruction->type, (const char *const[]){"u64", "s64", "b64", NULL});
}

static bool may_pass_address_on(const PtxInstruction *instruction) {
    static const char *const kinds[] = {"ld.param.", "cvta.", "mov.", "selp.", "add.",
                                        "sub.",      "and.",  "or.",  "mad.",  NULL};
    return ptx_is_one_of(instruction->opcode, kinds) &&
           (has_64_bits(instruction) || starts_with(instruction->opcode, "mad.wide."));
}

// Once the bits have run out, a name stands for any of the arrays.
static void describe(PtxInstruction *instruction, uint64_t *last_bit) {
    if (!may_pass_address_on(instruction)) {
        bool loads = starts_with(instruction->opcode, "ld.") && has_64_bits(instruction);
        instruction->makes = loads ? FROM_MEMORY : 0;
        return;
    }
    instruction->passes_on = UINT64_MAX;
    for (int i = 1; i < PTX_MAX_OPERANDS; i++) {
        PtxName *name = instruction->operands[i].name;
        if (name && !name->assignments && !name->holds && *name->text != '%')
            name->holds = (*last_bit <<= 1) ? *last_bit : UINT64_MAX;
    }
}

static void order_function(Arena *arena, PtxCode code, bool may_alias) {
    static const char *const writers[] = {"st.", "atom.", "red.", NULL};
    uint64_t last_bit = FROM_MEMORY, written = 0;
    EACH_PTX_INSTRUCTION (each, code)
        describe(each, &last_bit);
    ptx_follow_values(code);
    EACH_PTX_INSTRUCTION (each, code) {
        const char *opcode = each->opcode;
        // A function that is given an address may store to it.
        if (starts_with(opcode, "st.param."))
            written |= ptx_operands_hold(each);
        else if (each->address && ptx_is_one_of(opcode, writers))
            written |= each->address->holds;
    }
    if (written && may_alias)
        written = UINT64_MAX;
    EACH_PTX_INSTRUCTION (each, code) {
        uint64_t arrays = each->address ? each->address->holds : 0;
        if (starts_with(each->opcode, "ld.global.nc.") && arrays & (arrays - 1) && arrays & written)
            each->new_opcode =
                arena_format(arena, "ld.global.%s", each->opcode + strlen("ld.global.nc."));
    }
}

void ptx_order_loads(Arena *arena, PtxCode code, bool may_alias) {
    for (uint32_t first = 0, end = 0; first < code.count; first = end) {
        while (end < code.count && code.items[end].function == code.items[first].function)
            end++;
        order_function(arena, (PtxCode){.items = code.items + first, .count = end - first},
                       may_alias);
    }
}
