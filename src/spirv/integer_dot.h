#pragma once

#include "spirv/builder.h"

// Whether it is one of the six instructions of SPV_KHR_integer_dot_product.
bool is_integer_dot(SpvOp op);
// `op` is SDot, UDot or SUDot. The operands are vectors, or words that each hold four bytes.
Inst *build_integer_dot(Builder *builder, SpvOp op, Inst *type, Inst *a, Inst *b);
// Replaces any of the six by what build_integer_dot gives.
void normalize_integer_dot(Module *module, Inst *inst);
// Replaces those that are left with multiplications and additions.
void expand_integer_dots(Module *module, Inst *function);

// A product of matrices of integers takes these two steps as well.
// The value as the integer type `type`, which is unsigned unless it is as wide as the value.
Inst *build_resized(Builder *builder, Inst *value, Inst *type, bool is_signed);
Inst *build_saturating_sum(Builder *builder, Inst *a, Inst *b, bool is_signed);
