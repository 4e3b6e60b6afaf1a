#include "backend/ptx/repair.h"

#include "backend/ptx/code.h"
#include "base/text.h"

#include <string.h>

// Other GPUs than these have no instruction for the minimum of three integers.
static bool loses_negations(uint64_t generation) {
    return generation >= 9 && generation <= 11;
}

static void forget_values(PtxCode code) {
    EACH_PTX_INSTRUCTION (each, code) {
        each->makes = each->passes_on = 0;
        for (int i = 0; i < PTX_MAX_OPERANDS; i++)
            if (each->operands[i].name)
                each->operands[i].name->holds = 0;
    }
}

static Bytes write_edited(Arena *arena, const char *ptx, PtxCode code) {
    Text out = text_new(arena);
    const char *copied = ptx;
    EACH_PTX_INSTRUCTION (each, code) {
        const char *edit = each->prefix ? each->prefix : each->new_opcode;
        if (!edit)
            continue;
        const char *place = each->prefix ? each->start : strstr(each->start, each->opcode);
        text_add_bytes(&out, copied, (size_t)(place - copied));
        text_add(&out, edit);
        copied = place + (each->prefix ? 0 : strlen(each->opcode));
    }
    if (!out.size)
        return (Bytes){0};
    text_add(&out, copied);
    return (Bytes){out.data, out.size + 1};
}

Bytes ptx_repair(Arena *arena, const char *ptx, uint64_t generation, bool native) {
    PtxCode code = ptx_read_code(arena, ptx);
    ptx_order_loads(arena, code);
    if (native && loses_negations(generation)) {
        forget_values(code);
        ptx_keep_negations(arena, code);
    }
    return write_edited(arena, ptx, code);
}
