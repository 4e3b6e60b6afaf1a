#include "backend/ptx/repair.h"

#include "backend/ptx/code.h"
#include "base/text.h"

#include <string.h>

// Other GPUs than these have no instruction for the minimum of three integers.
static bool loses_negations(uint64_t generation) {
    return generation >= 9 && generation <= 11;
}

typedef struct Editor {
    Text out;
    const char *copied; // the PTX before this is in `out`
} Editor;

// Puts `text` in the place of `size` bytes. Each place must follow the last.
static void replace(Editor *editor, const char *place, size_t size, const char *text) {
    text_add_bytes(&editor->out, editor->copied, (size_t)(place - editor->copied));
    text_add(&editor->out, text);
    editor->copied = place + size;
}

// A grid has fewer than 2^31 blocks in x, so the top bit of their count is a zero.
static void hide_operands(Editor *editor, const PtxInstruction *instruction) {
    static const char *const names[] = {NULL, "shoal_first", "shoal_second"};
    replace(editor, instruction->start, 0,
            "{ .reg .b32 shoal_zero; mov.u32 shoal_zero, %nctaid.x; "
            "shr.u32 shoal_zero, shoal_zero, 31; ");
    for (int i = 1; i <= 2; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        const char *bits = operand->hidden_bits, *name = names[i];
        if (bits)
            text_format(&editor->out,
                        ".reg .b%s %s; cvt.u%s.u32 %s, shoal_zero; xor.b%s %s, %s, %s; ", bits,
                        name, bits, name, bits, name, name, operand->name->text);
    }
    for (int i = 1; i <= 2; i++) {
        const PtxOperand *operand = &instruction->operands[i];
        if (operand->hidden_bits)
            replace(editor, operand->text, strlen(operand->name->text), names[i]);
    }
    replace(editor, instruction->end, 0, "; }");
    editor->copied += *editor->copied == ';';
}

static Bytes write_edited(Arena *arena, const char *ptx, PtxCode code) {
    Editor editor = {text_new(arena), ptx};
    EACH_PTX_INSTRUCTION (each, code) {
        if (each->new_opcode)
            replace(&editor, strstr(each->start, each->opcode), strlen(each->opcode),
                    each->new_opcode);
        else if (each->operands[1].hidden_bits || each->operands[2].hidden_bits)
            hide_operands(&editor, each);
    }
    if (!editor.out.size)
        return (Bytes){0};
    text_add(&editor.out, editor.copied);
    return (Bytes){editor.out.data, editor.out.size + 1};
}

// Each analysis has its own meanings for what a name holds, so this clears the last one's.
static void run_afresh(void (*analysis)(PtxCode code), PtxCode code) {
    EACH_PTX_INSTRUCTION (each, code) {
        each->makes = each->passes_on = 0;
        for (int i = 0; i < PTX_MAX_OPERANDS; i++)
            if (each->operands[i].name)
                each->operands[i].name->holds = 0;
    }
    analysis(code);
}

Bytes ptx_repair(Arena *arena, const char *ptx, uint64_t generation, bool native) {
    PtxCode code = ptx_read_code(arena, ptx);
    ptx_order_loads(arena, code, native);
    run_afresh(ptx_find_constants, code);
    run_afresh(ptx_keep_complements, code);
    run_afresh(ptx_keep_signs, code);
    if (native) {
        run_afresh(ptx_keep_nan, code);
        run_afresh(ptx_keep_wrapping, code);
    }
    if (native && loses_negations(generation))
        run_afresh(ptx_keep_negations, code);
    return write_edited(arena, ptx, code);
}
