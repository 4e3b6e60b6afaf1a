// Values that are known while compiling.
#pragma once

#include "lang/wgsl/type.h"

// An integer is extended to 64 bits as its sign asks; a float is rounded to its own precision.
typedef union Scalar {
    int64_t i;
    uint64_t u; // also a bool
    double f;
} Scalar;

typedef struct Constant {
    Type *type;
    struct Constant **parts;      // of an array or struct; NULL when all are zero
    struct Constant *conversions; // a list of what an abstract array has been converted to
    Inst *emitted;
    Inst *table;    // a variable that holds it, for indices that are not constant
    Scalar lanes[]; // of a scalar, vector or matrix, by column
} Constant;

// A scalar stands for each lane of a vector.
static inline Scalar lane_of(const Constant *value, uint32_t lane) {
    return value->lanes[value->type->kind == TYPE_SCALAR ? 0 : lane];
}

Constant *wgsl_zero(Compiler *c, Type *type);
// A member, element, column or component.
Constant *wgsl_part(Compiler *c, const Constant *value, uint32_t index);
// As the type's constructor does it. Fails if the result cannot be represented.
Constant *wgsl_convert_constant(Compiler *c, Position at, Constant *value, Type *type);

// Rounds to the kind's precision. Fails if the result is not finite.
Scalar wgsl_float(Compiler *c, Position at, ScalarKind kind, double value);
// Keeps the bits that the kind has room for.
Scalar wgsl_integer(ScalarKind kind, uint64_t value);
int64_t wgsl_lowest(ScalarKind kind);
uint64_t wgsl_highest(ScalarKind kind);
// The least and greatest floats of kind `from` that are within the range of the integer kind `to`.
void wgsl_conversion_range(ScalarKind from, ScalarKind to, double *low, double *high);

uint64_t wgsl_to_bits(ScalarKind kind, Scalar value);
// A float that is not finite is returned as it is.
Scalar wgsl_from_bits(ScalarKind kind, uint64_t bits);

// The value of a checked expression, given those of its operands.
Constant *wgsl_fold(Compiler *c, const Expr *expr, Constant *const *operands);
Constant *wgsl_fold_builtin(Compiler *c, const Expr *call, Constant *const *operands);
// Applies the rules that hold when only some operands are known. The others are NULL.
void wgsl_check_known_operands(Compiler *c, const Expr *expr, Constant *const *operands);
// The value of an override expression, from the present values of the overrides.
Constant *wgsl_evaluate(Compiler *c, const Expr *expr);
