// Passes that know nothing of launches. They bring a function to the form that lower.h describes,
// and keep it there.
#pragma once

#include "spirv/passes/edit.h"

// Leaves it the module's only function, with loops in normal form and pointers flat.
void inline_calls(Module *module, Inst *function);
// Only copies the callees in. They must be in normal form already, and end with their one return.
void inline_prepared_calls(Module *module, Inst *function);
// Leaves it one OpReturn, at its end.
void merge_returns(Module *module, Inst *function);

// Gives each access an access chain of its own, and refuses pointers that cannot be followed.
void flatten_pointers(Module *module, Inst *function);

// Turns a function's variables into SSA values wherever their indices are constant, and simplifies.
void promote_variables(Module *module, Inst *function);
// The reverse, for phis, so that edges can be changed freely.
void demote_phis(Module *module, Inst *function);
// Sends through a variable each value that no longer dominates a use.
void repair_dominance(Module *module, Inst *function);

// Folds constants, shares equal values, and removes dead code and needless branches.
void simplify(Module *module, Inst *function);
// A simpler value for it, built just ahead of it; or NULL.
Inst *simplify_instruction(Module *module, Inst *inst);
// For an edge that is being removed.
void erase_phi_inputs(const Inst *label, const Inst *predecessor);
// Removes unreachable code and puts the blocks in structured order.
Cfg tidy_blocks(Module *module, Inst *function);
// Whether anything changed. The Cfg is stale afterwards.
bool simplify_branches(Module *module, const Cfg *cfg);
