// Values that a driver's compiler cannot know, since they come with the launch. Mixing one into an
// expression keeps the compiler from simplifying that wrongly.
#pragma once

#include "spirv/passes/lowering.h"

// Whether a driver could come to know an integer, on some path or in some round of a loop.
bool driver_may_fold(const Inst *value);
// A zero of an integer or vector type. For all that a compiler knows, any bit of it may be set.
Inst *build_hidden_zero(Lowering *lowering, Inst *type);
// Applies `op` to an operand that is an integer, or a vector of them, and that zero.
void hide_integer_operand(Lowering *lowering, Inst *inst, uint32_t index, SpvOp op);
// Replaces such an instruction with one whose result a compiler can tell nothing about.
void hide_integer_result(Lowering *lowering, Inst *inst);
// A scalar float of that type, which must be able to hold the number.
Inst *build_hidden_real(Lowering *lowering, Builder *builder, Inst *type, double number);
