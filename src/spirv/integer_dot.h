#pragma once

#include "spirv/module.h"

// Whether it is one of the six instructions of SPV_KHR_integer_dot_product.
bool is_integer_dot(SpvOp op);
// Replaces one with multiplications and additions.
void expand_integer_dot(Module *module, Inst *inst);
