#pragma once

#include "spirv/builder.h"

// Whether it is one of the six instructions of SPV_KHR_integer_dot_product.
bool is_integer_dot(SpvOp op);
// Replaces one with multiplications and additions.
void expand_integer_dot(Module *module, Inst *inst);

// A product of matrices of integers takes these two steps as well.
// The value as the integer type `type`, which is unsigned unless it is as wide as the value.
Inst *build_resized(Builder *builder, Inst *value, Inst *type, bool is_signed);
Inst *build_saturating_sum(Builder *builder, Inst *a, Inst *b, bool is_signed);
