// Gives equal values one instruction as straight code is written. Unlike simplify, it knows the
// laws of integer sums and products, so it sees that (y + 1) * n + x - n is y * n + x.
#pragma once

#include "spirv/builder.h"

// Zero is an empty one.
typedef struct Numbering {
    Map bases;       // from a polynomial with no constant, to a value that has it
    Map values;      // from an operation and its operands, or from a polynomial
    Map polynomials; // from an integer that it has numbered
    Map replaced;    // from a value that is taken to equal another
} Numbering;

// `inst` has just been written at the cursor. The result is it, or an earlier value that is equal,
// in which case `inst` has been removed.
Inst *number_value(Numbering *numbering, Builder *builder, Inst *inst);
// From here on, whatever equals `value` is given as `other`.
void number_as(Numbering *numbering, Module *module, const Inst *value, Inst *other);
// Integers get the same number if they are a constant apart. Each is that one plus its `constant`.
uint32_t number_apart_from_constant(Numbering *numbering, Arena *arena, Inst *value,
                                    int32_t *constant);
