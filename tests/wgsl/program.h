// The kernels in programs/ check themselves, by calls of expect(CONDITION).
//
// They make their operands with int(1), uint4(1, 2, 3, 4), real2(1, 2) and the like. Those are
// either the types' own constructors, or functions whose results no compiler can know.
#pragma once

#include "base/text.h"

enum { LINE_PASSED = 1, LINE_FAILED = 2 };

// Adds those declarations. Each `expect` sets one of the flags above in `lines`, by line number.
// `zero`, a u32, must be given 0.
Text complete_program(Arena *arena, const char *program, bool constant);
