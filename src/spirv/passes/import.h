// Moves code from one module to another.
#pragma once

#include "spirv/module.h"

// A copy of a function that makes no calls, with the types, constants and tables that it uses. It
// is in no list of functions yet. The original's module must not be used again.
Inst *import_function(Module *module, Inst *function);
