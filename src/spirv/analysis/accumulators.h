// Finds the buffers that a kernel only accumulates into, such as a histogram's bins or a total.
//
// No thread can tell when its part arrives, and the order of the parts changes no bit. So they may
// be combined first, in a thread, a subgroup or a private copy of the buffer.
#pragma once

#include "spirv/module.h"

// The instruction that combines two of this atomic's operands, if it is an associative and
// commutative one on 32-bit integers, or a sum of 64-bit ones, and orders no other access.
// Otherwise SpvOpNop. Subtracting, incrementing and decrementing all count as SpvOpAtomicIAdd.
SpvOp combining_atomic(const Inst *atomic);
// The same, if every access to the variable is such an atomic, of one kind and 32 bits, whose
// result is unused. The caller knows that no other variable overlaps it.
SpvOp find_accumulation(const Inst *variable);
// Whether it is such an atomic, and all that may touch the same word are of its kind. A variable
// may hold a sum and a maximum side by side, and other data too.
bool only_accumulates(const Inst *atomic);
// The operand with which such an instruction changes nothing.
uint32_t accumulation_identity(SpvOp op);
