#pragma once

#include "spirv/passes/lowering.h"

// Cursors for code that all of a device's workgroup runs, once: before its work, and after it.
typedef struct Residence {
    Builder start, end;
} Residence;

// The kernel must be widened, and its threads must all reach the same barriers. It leaves values in
// variables, and the blocks out of order.
Residence make_resident(Lowering *lowering, uint32_t most_groups);
