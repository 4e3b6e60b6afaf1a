// What Shoal knows of each SPIR-V instruction that can stand in a module's tree.
#pragma once

#include "spirv/module.h"

typedef enum Effect {
    EFFECT_TYPE,
    EFFECT_CONSTANT,
    EFFECT_NONE,       // a function of its operands alone
    EFFECT_PINNED,     // changes nothing, but its value depends on where it stands
    EFFECT_WRITES,     // to memory, or orders accesses to it
    EFFECT_STRUCTURE,  // a function, parameter, label or merge
    EFFECT_TERMINATOR, // ends a block
} Effect;

// The families of opcodes that code asks about. An opcode may be in several, or in none.
enum {
    TRAIT_SCALAR_TYPE = 1 << 0,
    TRAIT_VECTOR_TYPE = 1 << 1,
    TRAIT_MATRIX_TYPE = 1 << 2,
    TRAIT_HANDLE_TYPE = 1 << 3, // an image or a sampler
    TRAIT_PLAIN_CONSTANT = 1 << 4,
    TRAIT_SPEC_CONSTANT = 1 << 5,
    TRAIT_MOVES = 1 << 6, // it picks out or gathers its operands' bits, and changes none
    TRAIT_CONVERTS = 1 << 7,
    TRAIT_RESIZES = 1 << 8, // it converts to another width of the same kind of number
    TRAIT_INTEGER_MATH = 1 << 9,
    TRAIT_FLOAT_MATH = 1 << 10, // component by component
    TRAIT_DIVIDES = 1 << 11,    // or takes a remainder
    TRAIT_ALGEBRA = 1 << 12,    // a product of vectors or matrices
    TRAIT_TWO_RESULTS = 1 << 13,
    TRAIT_LOGICAL = 1 << 14,
    TRAIT_INTEGER_EQUALITY = 1 << 15,
    TRAIT_INTEGER_ORDER = 1 << 16,
    TRAIT_FLOAT_COMPARISON = 1 << 17,
    TRAIT_SHIFT = 1 << 18,
    TRAIT_BITWISE = 1 << 19,
    TRAIT_SAMPLES = 1 << 20, // it filters an image
    TRAIT_TEXELS = 1 << 21,  // it reads or writes an image's texels as they are
    TRAIT_IMAGE_QUERY = 1 << 22,
    TRAIT_ATOMIC = 1 << 23,
    // The kinds of subgroup operation.
    TRAIT_VOTE = 1 << 24,
    TRAIT_BROADCAST = 1 << 25, // or takes a ballot
    TRAIT_READS_BALLOT = 1 << 26,
    TRAIT_SHUFFLE = 1 << 27,
    TRAIT_REDUCTION = 1 << 28, // or a scan
    TRAIT_QUAD = 1 << 29,
    TRAIT_COOPERATIVE = 1 << 30, // it works on a cooperative matrix, or on fragments of one

    TRAIT_NUMERIC_TYPE = TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE | TRAIT_MATRIX_TYPE,
    TRAIT_INTEGER_COMPARISON = TRAIT_INTEGER_EQUALITY | TRAIT_INTEGER_ORDER,
    TRAIT_IMAGE_ACCESS = TRAIT_SAMPLES | TRAIT_TEXELS,
    TRAIT_SUBGROUP = TRAIT_VOTE | TRAIT_BROADCAST | TRAIT_READS_BALLOT | TRAIT_SHUFFLE |
                     TRAIT_REDUCTION | TRAIT_QUAD,
};

typedef struct OpInfo {
    const char *name; // without "Op"
    // A letter for each operand: i for an id, l for a literal word, m for memory operands and s for
    // a switch's cases. Those after a / are optional, and the last of them repeats.
    const char *operands;
    Effect effect;
    bool has_type, has_result;
    uint32_t traits;
} OpInfo;

// NULL for an instruction that Shoal does not take.
const OpInfo *op_info(SpvOp op);
// Also knows the extended instructions that write through a pointer.
Effect inst_effect(const Inst *inst);
// Whether it has any of these traits.
bool op_has(SpvOp op, uint32_t traits);

static inline bool op_is_atomic(SpvOp op) {
    return op_has(op, TRAIT_ATOMIC);
}

// Whether its result depends on the other threads of a subgroup.
static inline bool op_is_subgroup(SpvOp op) {
    return op_has(op, TRAIT_SUBGROUP);
}

// The families of GLSL.std.450's instructions.
typedef enum GlslFamily {
    GLSL_OTHER,
    GLSL_ELEMENTARY, // trigonometry, powers, logarithms and roots
    GLSL_MATRIX,
    GLSL_MIN_MAX, // and clamps
    GLSL_PACK,    // normalized numbers or halves, into one word
    GLSL_UNPACK,
    GLSL_GEOMETRY,
} GlslFamily;

GlslFamily glsl_family(uint32_t instruction);

typedef enum BuiltinFamily {
    BUILTIN_OTHER,
    BUILTIN_GRID, // the ids, sizes and counts of threads and workgroups
    BUILTIN_SUBGROUP,
    BUILTIN_SUBGROUP_MASK,
} BuiltinFamily;

BuiltinFamily builtin_family(uint32_t builtin);
