#pragma once

#include "spirv/module.h"

// Gives a module that has just been read one way to say each thing, the way of SPIR-V 1.3.
void normalize_module(Module *module);
