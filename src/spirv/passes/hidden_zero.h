// The passes that keep a value from a GPU's compiler, by way of a zero that it cannot foresee.
#pragma once

#include "spirv/passes/lowering.h"

// counters.c. `type` is an integer or a vector of them. Any bit may be set, for all that a compiler
// knows.
Inst *build_hidden_zero(Lowering *lowering, Inst *type);

// negations.c
void hide_narrow_negations(Lowering *lowering);
