// Gives equal values one instruction as straight code is written. Unlike simplify, it knows the
// laws of integer sums and products, so it sees that (y + 1) * n + x - n is y * n + x.
#pragma once

#include "spirv/builder.h"

// Zero is an empty one.
typedef struct Numbering {
    Map values;      // from an operation and its operands, or from a polynomial
    Map polynomials; // from an integer that it has numbered
} Numbering;

// `inst` has just been written at the cursor. The result is it, or an earlier value that is equal,
// in which case `inst` has been removed.
Inst *number_value(Numbering *numbering, Builder *builder, Inst *inst);
