// OpenGL's variables that stand outside any block.
#pragma once

#include "spirv/module.h"

// Into the push constant struct LOOSE_UNIFORMS, laid out by std430.
void gather_loose_uniforms(Module *module);
// Into a storage buffer for each binding.
void gather_atomic_counters(Module *module);
