// Code that runs in tiles takes a driver several times as long to compile as the plain kernel does.
// So the plain one stands in for it at first, and it is compiled in the background.
#pragma once

#include "core/kernel/pipeline.h"

// Whether a launch should take the plain pipeline, and not wait for `wanted` to be built. Its
// `work` is its threads times the rounds of their loops. The caller holds no lock.
bool needs_stand_in(Arena *arena, shoal_kernel *kernel, Pipeline *wanted, uint64_t work);
