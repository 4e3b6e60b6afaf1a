// The instructions of a PTX module, and edits to their text.
#pragma once

#include "base/arena.h"

enum { PTX_MAX_OPERANDS = 4 };

// A register, parameter, variable or label, within one function.
typedef struct PtxName {
    const char *text;
    uint32_t assignments;
    const char *label;    // where it stands as a label, or NULL
    bool may_be_constant; // see ptx_find_constants
    // What it may hold at any point of the function. Each repair has its own meanings for the bits.
    uint64_t holds;
} PtxName;

typedef struct PtxOperand {
    const char *text;
    PtxName *name; // NULL for a number or a list; of an address, its base
    // Not NULL: this is a number of so many bits, which is to be mixed with a zero that the
    // assembler cannot know.
    const char *hidden_bits;
} PtxOperand;

typedef struct PtxInstruction {
    const char *start, *end; // from any predicate up to the semicolon
    const char *opcode;
    const char *type;  // of its operands: what follows the opcode's last dot, or ""
    uint32_t function; // counted from the start of the module
    PtxOperand operands[PTX_MAX_OPERANDS];
    PtxName *result, *address; // either may be NULL
    // For ptx_follow_values: the result holds `makes`, and these bits of what its operands hold.
    uint64_t makes, passes_on;
    const char *new_opcode; // or NULL
} PtxInstruction;

typedef LIST(PtxInstruction) PtxCode;

#define EACH_PTX_INSTRUCTION(each, code) \
    for (PtxInstruction *each = (code).items; /* NOLINT(bugprone-macro-parentheses) */ \
         (code).count && (each) < (code).items + (code).count; (each)++)

// code.c
PtxCode ptx_read_code(Arena *arena, const char *ptx);
bool ptx_is_number(const PtxOperand *operand);
// `prefixes` ends with NULL.
bool ptx_is_one_of(const char *opcode, const char *const *prefixes);
uint64_t ptx_operands_hold(const PtxInstruction *instruction);
// Works out what each name may hold.
void ptx_follow_values(PtxCode code);

// constants.c
bool ptx_is_copy(const PtxInstruction *instruction);
void ptx_find_constants(PtxCode code);
bool ptx_may_be_constant(const PtxOperand *operand);

// bounded_floats.c, signs.c, negations.c, complements.c and counters.c
void ptx_keep_nan(PtxCode code);
void ptx_keep_signs(PtxCode code);
void ptx_keep_negations(PtxCode code);
void ptx_keep_complements(PtxCode code);
void ptx_keep_wrapping(PtxCode code);

// loads.c. With `may_alias`, two parameters may point to one array.
void ptx_order_loads(Arena *arena, PtxCode code, bool may_alias);
