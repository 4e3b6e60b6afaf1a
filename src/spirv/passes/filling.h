// Whether a kernel stores to a workgroup variable before it reads there.
#pragma once

#include "spirv/passes/lowering.h"

typedef enum Filling {
    FILLING_UNKNOWN,
    FILLING_SURE,
    // It would, if no store were skipped. Each store's place follows from the local id alone, is
    // inside the variable, and is one that no other thread stores to.
    FILLING_GUARDED
} Filling;

typedef struct Prover Prover;

// It holds while the function's blocks stay as they are.
Prover *prover_new(Lowering *lowering);
Filling find_filling(Prover *prover, const Inst *variable);
InstList stores_to(Module *module, const Inst *variable);
