// GLSL's constant scalars and vectors, and arithmetic on them as a device does it.
#pragma once

#include "lang/glsl/tokens.h"

// Of two kinds that meet in an operation, the earlier is converted to the later.
typedef enum Kind {
    KIND_BOOL,
    KIND_INT,
    KIND_UINT,
    KIND_OTHER_INTEGER, // of 8, 16 or 64 bits, whose values are not worked out
    KIND_HALF,
    KIND_FLOAT,
    KIND_DOUBLE,
    KIND_STRUCT, // which may hold floats
} Kind;

typedef struct Value {
    Kind kind;         // of its scalars, if it is an array or a matrix
    uint32_t count;    // of components; 0 where the value is not known
    double numbers[4]; // a literal has all its digits here, as it has in glslang
} Value;

static inline bool is_real(Kind kind) {
    return kind >= KIND_HALF;
}

// False unless it names a scalar, vector or matrix type. A matrix has a count of 0.
bool find_type(GlslToken name, Value *type);
// False unless it is a number, `true` or `false`.
bool read_literal(Arena *arena, GlslToken token, Value *value);
// An expression that has exactly the value, which must be known.
const char *value_text(Arena *arena, Value value);

double round_to(double number, Kind kind);
// Converts the operands to one kind, no earlier than `least`, and repeats each scalar to the size
// of the vectors. The result has that kind and size.
Value unify_values(Value *operands, uint32_t count, Kind least);

// Each of these gives an unknown value where it cannot work one out, or GLSL has no such operation.
Value convert_value(Value value, Kind kind);
Value construct_value(Value type, const Value *arguments, uint32_t count);
Value select_components(Value vector, GlslToken letters);
Value apply_unary(GlslToken sign, Value value);
Value apply_binary(GlslToken sign, Value left, Value right);
Value apply_function(GlslToken name, const Value *arguments, uint32_t count);

// How tightly a binary operator binds, from 1 for ||; 0 for any other token.
uint32_t precedence_of(GlslToken token);
// Whether it is a built-in function that converts integer arguments to floats.
bool is_real_function(GlslToken name);
