#pragma once

#include "spirv/passes/lowering.h"

typedef enum Combining { COMBINING_NONE, COMBINING_IN_THREADS, COMBINING_IN_TABLES } Combining;

// Where combine_atomics is likely to put the kernel's atomics. It may be asked before widening.
Combining find_combining(const Lowering *lowering);
