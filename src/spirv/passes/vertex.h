// A vertex entry point as a compute kernel that maps over arrays.
#pragma once

#include "spirv/lower.h"

// Each attribute that is used and wanted becomes a storage buffer, a runtime array of tightly
// packed vertices that is indexed by GlobalInvocationId.x. Its Param.inst becomes that buffer, and
// any other attribute's becomes NULL. The core checks the arrays' lengths, so accesses need no
// bounds check. The entry point gains a function that calls the old one.
void vertex_to_compute(Module *module, EntryPoint *entry, Signature *signature,
                       const Target *target, const ParamVariant *params);

// The bytes of one vertex in an attribute's array.
uint64_t attribute_size(const shoal_param *param, const ParamVariant *variant);
