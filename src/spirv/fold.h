// Arithmetic on constants.
#pragma once

#include "spirv/module.h"

// An instruction's operation apart from its place: that of an OpSpecConstantOp, say.
typedef struct Operation {
    SpvOp op;
    uint32_t extended; // of an OpExtInst
    Inst *type;
    const Operand *operands; // less those that name the operation
    uint32_t count;
} Operation;

Operation operation_of(const Inst *inst);

// One component, on values as constant_bits takes them. False for an operation that is not known
// here, or whose result SPIR-V leaves undefined.
bool fold_scalar(const Operation *operation, const uint64_t values[3], uint64_t *result);
// The same for an operation on one or two integers of that width, but the result is not masked.
bool fold_integer(SpvOp op, const uint64_t *values, uint32_t width, uint64_t *result);
// The same for an operation on one or two floats. `width` is that of the result.
bool fold_real(SpvOp op, double a, double b, uint32_t width, uint64_t *result);
// NULL likewise, and unless the operands are plain constants.
Inst *fold(Module *module, const Operation *operation);

// The reverse of real_bits.
double to_real(uint64_t bits, uint32_t width);

bool is_plain_constant(const Inst *inst);
// A member of a plain composite constant, or NULL if there is no such member.
Inst *constant_part(Module *module, Inst *constant, uint32_t index);

// Of a plain constant that is a vector, or a scalar with `index` 0.
static inline uint64_t component_bits(Module *module, Inst *constant, uint32_t index) {
    uint64_t bits = 0;
    bool is_vector = constant->type->op == SpvOpTypeVector;
    constant_value(is_vector ? constant_part(module, constant, index) : constant, &bits);
    return bits;
}

static inline int64_t sign_extend(uint64_t bits, uint32_t width) {
    uint64_t sign = (uint64_t)1 << (width - 1);
    return (int64_t)(((bits & (sign | (sign - 1))) ^ sign) - sign);
}
