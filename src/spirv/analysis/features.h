// What an entry point needs of a device.
#pragma once

#include "spirv/analysis/access.h"

// SHOAL_FEATURE_ flags.
uint64_t find_features(Module *module, const EntryPoint *entry, const Accesses *accesses);

// Whether it is a built-in such as the size of a subgroup.
bool is_subgroup_variable(const Inst *variable);

// Whether the threads of a workgroup meet at a barrier, share memory or act as subgroups.
bool threads_cooperate(const Module *module, const Accesses *accesses);
