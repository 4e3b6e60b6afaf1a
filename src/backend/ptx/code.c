#include "backend/ptx/code.h"

#include "base/map.h"
#include "base/prefix.h"

#include <ctype.h>

#define SPACES " \t\r\n"

typedef struct Reader {
    Arena *arena;
    uint32_t function;
    Map names; // of that function
    PtxCode code;
} Reader;

static const char *after_spaces(const char *at) {
    for (at += strspn(at, SPACES); starts_with(at, "//"); at += strspn(at, SPACES))
        at += strcspn(at, "\n");
    return at;
}

static size_t word_size(const char *at) {
    return strcspn(at, SPACES ",;{}()[]+");
}

static bool starts_number(const char *at) {
    return *at == '-' || isdigit((unsigned char)*at);
}

static PtxName *find_name(Reader *reader, const char *at, size_t size) {
    if (!size || starts_number(at))
        return NULL;
    void **slot = map_slot(reader->arena, &reader->names, at, size);
    if (!*slot)
        *slot = arena_copy(reader->arena, &(PtxName){arena_copy(reader->arena, at, size)},
                           sizeof(PtxName));
    return *slot;
}

// It gives the end of the instruction.
static const char *read_instruction(Reader *reader, const char *start) {
    const char *at = *start == '@' ? after_spaces(start + word_size(start)) : start;
    const char *opcode = arena_copy(reader->arena, at, word_size(at)), *dot = strrchr(opcode, '.');
    PtxInstruction instruction = {start, at + strcspn(at, ";"), opcode, dot ? dot + 1 : "",
                                  reader->function};
    at += word_size(at);
    for (int i = 0; i < PTX_MAX_OPERANDS; i++) {
        at = after_spaces(at + (*at == ','));
        const char *word = *at == '[' ? after_spaces(at + 1) : at;
        PtxName *name = find_name(reader, word, word_size(word));
        instruction.operands[i] = (PtxOperand){at, name};
        if (*at == '[' && !instruction.address)
            instruction.address = name;
        else if (!i && name)
            (instruction.result = name)->assignments++;
        at += *at == '{' ? strcspn(at, "};") : 0;
        at += strcspn(at, ",;");
    }
    PUSH(reader->arena, reader->code, instruction);
    return instruction.end;
}

// Likewise. Some directives end with their line, and have no semicolon.
static const char *read_directive(Reader *reader, const char *at) {
    const char *end = at + strcspn(at, starts_with(at, ".file") ? "\n" : "\n;{");
    for (; *at == '.' && at < end; at = after_spaces(at + word_size(at))) {
        if (starts_with(at, ".entry") || starts_with(at, ".func")) {
            reader->names = (Map){0};
            reader->function++;
        }
    }
    return end;
}

PtxCode ptx_read_code(Arena *arena, const char *ptx) {
    Reader reader = {arena};
    for (const char *at = after_spaces(ptx); *at; at = after_spaces(at)) {
        size_t size = word_size(at);
        bool is_label = size && at[size - 1] == ':';
        PtxName *name = is_label ? find_name(&reader, at, size - 1) : NULL;
        if (name)
            name->label = at;
        if (*at == '.')
            at = read_directive(&reader, at);
        else if (!is_label && (*at == '@' || islower((unsigned char)*at)))
            at = read_instruction(&reader, at);
        else
            at += MAX(size, 1);
    }
    return reader.code;
}

bool ptx_is_number(const PtxOperand *operand) {
    return starts_number(operand->text);
}

bool ptx_is_one_of(const char *opcode, const char *const *prefixes) {
    while (*prefixes && !starts_with(opcode, *prefixes))
        prefixes++;
    return *prefixes;
}

uint64_t ptx_operands_hold(const PtxInstruction *instruction) {
    uint64_t holds = 0;
    for (int i = 1; i < PTX_MAX_OPERANDS; i++)
        holds |= instruction->operands[i].name ? instruction->operands[i].name->holds : 0;
    return holds;
}

// A loop brings a value to an earlier instruction, so one pass over them is not enough.
void ptx_follow_values(PtxCode code) {
    for (bool changed = true; changed;) {
        changed = false;
        EACH_PTX_INSTRUCTION (each, code) {
            uint64_t holds = each->makes | (ptx_operands_hold(each) & each->passes_on);
            if (each->result && holds & ~each->result->holds) {
                each->result->holds |= holds;
                changed = true;
            }
        }
    }
}
