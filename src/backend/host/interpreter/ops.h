// The interpreter's instructions.
//
// A register holds one scalar of 32 or 64 bits for each lane. A bool is 0 or all ones, a narrower
// integer is extended with zeros, and an f16 is held as the f32 of the same value. A uniform
// register, whose value all lanes share, is only one chunk long, and is computed only once.
#pragma once

#include "base/base.h"

enum {
    CHUNK = 16, // lanes that one round of an instruction's loop takes: the widest vector of u32
    MAX_LANES = 1024,
};

typedef enum Opcode {
    // Each lane's result comes from the same lane of the operands. Lanes that are not active may be
    // written too. The first operand says whether it is the 32-bit or the 64-bit form.
    OP_COPY,
    OP_SELECT, // the first operand where the third is not 0, else the second
    OP_ADD,
    OP_SUBTRACT,
    OP_MULTIPLY,
    OP_MULTIPLY_ADD,
    OP_UNSIGNED_HIGH_PRODUCT,
    OP_SIGNED_HIGH_PRODUCT,
    OP_UNSIGNED_DIVIDE,
    OP_SIGNED_DIVIDE,
    OP_UNSIGNED_REMAINDER,
    OP_SIGNED_REMAINDER,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT,
    OP_SHIFT_RIGHT_SIGNED,
    OP_UNSIGNED_MIN,
    OP_UNSIGNED_MAX,
    OP_SIGNED_MIN,
    OP_SIGNED_MAX,
    OP_COUNT_BITS,
    OP_HIGHEST_BIT, // all ones for 0
    OP_REVERSE_BITS,
    OP_FLOAT_ADD,
    OP_FLOAT_SUBTRACT,
    OP_FLOAT_MULTIPLY,
    OP_FLOAT_DIVIDE,
    OP_FLOAT_MIN,
    OP_FLOAT_MAX,
    OP_FMA,
    OP_SQRT,
    OP_FLOOR,
    OP_CEIL,
    OP_TRUNC,
    OP_ROUND_EVEN,
    OP_MARK_NANS, // see nans.c
    // The result has 32 bits, whatever the operands have.
    OP_EQUAL,
    OP_NOT_EQUAL,
    OP_UNSIGNED_LESS,
    OP_UNSIGNED_AT_MOST,
    OP_SIGNED_LESS,
    OP_SIGNED_AT_MOST,
    OP_FLOAT_EQUAL,
    OP_FLOAT_NOT_EQUAL, // true for a NaN
    OP_FLOAT_LESS,
    OP_FLOAT_AT_MOST,
    OP_TRUNCATE,
    OP_UNSIGNED_TO_F32,
    OP_SIGNED_TO_F32,
    OP_FLOAT_TO_U32,
    OP_FLOAT_TO_I32,
    OP_FLOAT_TO_F32,
    OP_ROUND_TO_HALF, // gives an f32 that an f16 can hold
    OP_HALF_BITS,     // of such an f32
    OP_FROM_HALF_BITS,
    // The result has 64 bits.
    OP_EXTEND,
    OP_EXTEND_SIGNED,
    OP_UNSIGNED_TO_F64,
    OP_SIGNED_TO_F64,
    OP_FLOAT_TO_U64,
    OP_FLOAT_TO_I64,
    OP_FLOAT_TO_F64,

    // Across the lanes of each subgroup.
    OP_SHUFFLE, // the first operand, from the lane that the second names
    OP_BALLOT,  // a bit for each active lane where the operand is true

    // These write only the active lanes of their result.
    OP_MOVE,
    OP_LOAD, // the first operand of an access is its index
    OP_LOAD_UNIFORM,

    // From here on, an instruction matters even if its result is not used.
    OP_STORE,        // the second operand
    OP_ATOMIC,       // with a value and, for a compare-exchange, the one expected
    OP_WATCH_ACCESS, // for the race detector, ahead of an access with the same operands
    OP_WATCH_NANS,   // likewise, with a float that is to be stored
    OP_WATCH_BARRIER,
    OP_FENCE,

    // Control flow; see control.c.
    OP_JUMP,
    OP_BRANCH,
    OP_BRANCH_UNIFORM,
    OP_REPEAT,          // the back edge of a loop
    OP_REPEAT_SPINNING, // of one that may be waiting for another thread
    OP_AWAIT_SUBGROUP,  // these two are needed only in a kernel that has such a loop
    OP_AWAIT_WORKGROUP,
    OP_RETURN,
    OP_COUNT
} Opcode;

#define FIRST_32_BIT_RESULT OP_EQUAL
#define FIRST_64_BIT_RESULT OP_EXTEND
#define FIRST_WITH_EFFECT OP_STORE
#define FIRST_CONTROL OP_JUMP

// The memory that an access is to: one of these, or BASE_SLOTS plus a binding's slot.
enum { BASE_PRIVATE, BASE_WORKGROUP, BASE_TABLES, BASE_BLOCK, BASE_SLOTS };

// A lane's address is base + offset + index * scale + lane * lane_step. Private memory has each
// scalar's copies for all lanes side by side, so only it has a lane step.
typedef struct Access {
    uint64_t offset, scale;
    uint16_t base;
    uint8_t size, lane_step; // in bytes
    uint16_t atomic;         // the SpvOp of an OP_ATOMIC
} Access;

typedef struct Machine Machine;
typedef struct Op Op;

// Gives the next instruction, or NULL when the batch is over.
typedef const Op *OpFunction(Machine *machine, const Op *op);

struct Op {
    OpFunction *run;
    // Registers: their numbers during translation, and then their distances from the Machine.
    uint32_t result, operands[3];
    // Each is ANDed with a lane's number: 0 for a uniform register, and otherwise all ones.
    uint16_t result_lanes, operand_lanes[3];
    uint8_t code;  // an Opcode
    bool wide;     // the first operand has 64 bits
    uint32_t site; // for the race detector
    union {
        Access access;
        // Labels during translation, and then distances from this instruction. A branch takes the
        // first where its operand is true.
        int32_t targets[2];
    };
};

// The functions of the instructions that work on whole chunks, by opcode and by Op.wide. They are
// compiled once for each instruction set.
typedef OpFunction *const VectorFunctions[OP_COUNT][2];
extern VectorFunctions portable_functions, avx2_functions, avx512_functions;

#if defined(__x86_64__) && defined(__GNUC__)
#define HAS_X86_FUNCTIONS
#endif
