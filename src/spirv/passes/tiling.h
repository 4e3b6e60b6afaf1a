#pragma once

#include "spirv/passes/lowering.h"

// Gives the device's workgroups that many threads, where the launch has one dimension and the
// user's workgroups can be cut so. Its threads must not cooperate.
void split_workgroups(const Lowering *lowering, Tiling *tiling, uint32_t part);
