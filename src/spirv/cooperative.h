// Cooperative matrices (SPV_KHR_cooperative_matrix): small matrices that the threads of a subgroup
// hold between them, and that a GPU's matrix units multiply.
#pragma once

#include "spirv/opcodes.h"

#define COOPERATIVE_MATRIX_EXTENSION "SPV_KHR_cooperative_matrix"

// Older SPIR-V headers lack the extension, so its numbers are here.
#define CAPABILITY_COOPERATIVE_MATRIX ((SpvCapability)6022)
#define OP_TYPE_COOPERATIVE ((SpvOp)4456)   // component type, scope, rows, columns, use
#define OP_COOPERATIVE_LOAD ((SpvOp)4457)   // pointer, whether by columns, stride
#define OP_COOPERATIVE_STORE ((SpvOp)4458)  // pointer, matrix, whether by columns, stride
#define OP_COOPERATIVE_MULADD ((SpvOp)4459) // a, b, c, and a literal of PRODUCT_ flags
#define OP_COOPERATIVE_LENGTH ((SpvOp)4460) // a matrix type; gives the elements in each thread

// No matrix unit comes near this, and the emulation's code grows with the product of three sizes.
enum { MAX_MATRIX_SIDE = 64 };

// The rounds of operands that the library's own product keeps in workgroup memory. With more than
// two, it leaves each copy alone for one barrier fewer than this.
static inline uint32_t product_stages(uint32_t max_workgroup_memory) {
    return max_workgroup_memory >= KIB(96) ? 4 : 2;
}

typedef enum MatrixUse { MATRIX_LEFT, MATRIX_RIGHT, MATRIX_RESULT } MatrixUse;

enum {
    PRODUCT_LEFT_SIGNED = 1,
    PRODUCT_RIGHT_SIGNED = 2,
    PRODUCT_SUMS_SIGNED = 4 | 8,
    PRODUCT_SATURATES = 16
};

// While a kernel is lowered, these opcodes of Shoal's own stand for all but the product. The other
// passes then see no arithmetic on a type that they do not know; see passes/matrices.c.
//
// The pointer of a load or store is to the last element that it touches, which is what a bounds
// check must test. Its other operands are the first element's index, the stride, and a literal for
// whether it goes by columns.
#define OP_MATRIX_LOAD ((SpvOp)0x10100)   // pointer, first, stride, by columns
#define OP_MATRIX_STORE ((SpvOp)0x10101)  // pointer, first, stride, by columns, matrix
#define OP_MATRIX_EACH ((SpvOp)0x10102)   // a, b or a again, and an opcode to apply to each element
#define OP_MATRIX_LENGTH ((SpvOp)0x10103) // any matrix of the type
#define OP_MATRIX_EXTRACT ((SpvOp)0x10104) // matrix, index among the thread's elements
#define OP_MATRIX_INSERT ((SpvOp)0x10105)  // matrix, index, value

// Positions of those operands.
enum { MATRIX_FIRST = 1, MATRIX_STRIDE, MATRIX_BY_COLUMNS, MATRIX_STORED };

// For a device with MatrixUnits.fragments, these are left in the lowered module. They are NVIDIA's
// instructions on a warp, and accesses that move several scalars as one or two 32-bit words.
#define OP_MMA ((SpvOp)0x10106) // literals for k and two shoal_types; registers of a, b and c
#define OP_LOAD_TILES \
    ((SpvOp)0x10107) // pointer to 16 bytes, and a literal for whether to transpose
#define OP_LOAD_WORDS ((SpvOp)0x10108)  // pointer
#define OP_STORE_WORDS ((SpvOp)0x10109) // pointer, value

static inline bool is_cooperative(const Inst *type) {
    return type && type->op == OP_TYPE_COOPERATIVE;
}

static inline bool has_cooperative_type(const Module *module) {
    EACH_CHILD (global, module->globals)
        if (is_cooperative(global))
            return true;
    return false;
}

// Whether it is one of SPIR-V's ordinary instructions, at work on each element of a matrix.
static inline bool computes_on_matrices(const Inst *inst) {
    return is_cooperative(inst->type) &&
           (inst->op == SpvOpCompositeConstruct || inst->op == SpvOpBitcast ||
            op_has(inst->op, TRAIT_CONVERTS | TRAIT_INTEGER_MATH | TRAIT_FLOAT_MATH));
}

static inline bool is_matrix_access(const Inst *inst) {
    return inst->op == OP_MATRIX_LOAD || inst->op == OP_MATRIX_STORE;
}

// Whether it is one of Shoal's opcodes above whose first operand is a pointer.
static inline bool is_cooperative_access(const Inst *inst) {
    return is_matrix_access(inst) || inst->op == OP_LOAD_TILES || inst->op == OP_LOAD_WORDS ||
           inst->op == OP_STORE_WORDS;
}

// The type of the matrix that an OP_MATRIX_LOAD or OP_MATRIX_STORE moves.
static inline Inst *accessed_matrix(const Inst *access) {
    return access->op == OP_MATRIX_LOAD ? access->type : operand(access, MATRIX_STORED)->type;
}

typedef struct Cooperative {
    Inst *component;
    uint32_t rows, columns;
    MatrixUse use;
} Cooperative;

// Of a type whose sizes are plain 32-bit constants.
static inline Cooperative cooperative_of(const Inst *type) {
    return (Cooperative){operand(type, 0), literal(operand(type, 2), 0),
                         literal(operand(type, 3), 0), (MatrixUse)literal(operand(type, 4), 0)};
}

// These two are in types.c. The sizes of the first may be specialization constants.
Inst *type_cooperative_of(Module *module, Inst *const operands[5]);
Inst *type_cooperative(Module *module, Cooperative matrix);
