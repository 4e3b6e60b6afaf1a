// How a kernel prints. It writes numbers to a log, and the host makes text of them.
#pragma once

#include "spirv/module.h"

// The instruction sets that hold OP_PRINT, OP_ASSERT and OP_SUBGROUP_SIZE in a module's words.
#define PRINTF_SET "NonSemantic.DebugPrintf"
#define OWN_SET "NonSemantic.Shoal"
enum { PRINTF_INSTRUCTION = 1 };

// Shoal's own set numbers them from 1, in the order of their opcodes.
static inline bool is_in_own_set(SpvOp op) {
    return op >= OP_PRINT && op <= OP_SUBGROUP_SIZE;
}

enum { MAX_PRINTED_SCALARS = 256 };

// One scalar of a line, and the text that leads up to it.
typedef struct PrintField {
    const char *before;
    SpvOp kind; // the opcode of its type
    uint8_t bits;
    bool is_signed;
    char conversion; // as printf has it; or 0, to show the value exactly
    char flags[6];   // likewise, each at most once
    int width;
    int precision; // negative if none was given
} PrintField;

// A place in a kernel that prints.
typedef struct PrintSite {
    SourceLine line;
    PrintField *fields;
    uint32_t field_count;
    uint32_t words; // that the fields take in a record
    const char *ending;
} PrintSite;

// What an OP_PRINT shows. Its fields follow the scalars of its operands, depth first, and may leave
// the last operands out. It fails with a compile error if the operands do not suit the format.
PrintSite describe_print(Arena *arena, const Inst *print);

// Set in PrintRecord.site by a thread that only fills out a workgroup.
#define PRINT_ADDED_THREAD 0x80000000U

// What one print by one thread leaves behind.
typedef struct PrintRecord {
    uint32_t site; // an index into Lowered.prints
    uint32_t thread[3];
    uint32_t words[]; // a 64-bit scalar takes two, low first; a narrow one is widened to 32 bits
} PrintRecord;

enum {
    PRINT_RECORD_WORDS = sizeof(PrintRecord) / sizeof(uint32_t),
    PRINT_LOG_WORDS = 1 << 18 // a record that would start past this is dropped
};

// What a kernel's print slot holds. Each dispatch finds the counts at zero.
typedef struct PrintLog {
    uint32_t used;       // words that threads have asked for, which may be more than there are
    uint32_t dropped[2]; // records, with the low word first
    uint32_t owner;      // for the host alone: the number of the dispatch that it was emptied for
    uint32_t words[PRINT_LOG_WORDS + PRINT_RECORD_WORDS + 2 * MAX_PRINTED_SCALARS];
} PrintLog;
