// Passes that leave a module with only the forms that SPIRV-Cross writes as correct GLSL, and that
// drivers then compile. Each takes a lowered module, and its one function.
#pragma once

#include "spirv/module.h"

// In the order that they run. The first two need pointers as lowering left them.
void simplify_control_flow(Module *module, Inst *function);
void simplify_whole_values(Module *module, Inst *function, bool mesa);
// After blocks have become words, which may change the type of an atomic's cell.
void match_signs_of_atomics(Module *module, Inst *function);
// Last, since the others add variables.
void make_variables_global(Module *module, Inst *function);
