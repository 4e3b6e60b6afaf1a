// Moves code from one module to another.
#pragma once

#include "spirv/module.h"

// A copy of a function, with its calls inlined, and the types, constants and tables that it uses.
// It is in no list of functions yet. The module that it is `from` must not be used again.
Inst *import_function(Module *module, Module *from, Inst *function);
