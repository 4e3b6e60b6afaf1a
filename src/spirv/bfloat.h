// bfloat16 (SPV_KHR_bfloat16): the high half of an f32. A kernel may store, convert and multiply
// such numbers, and no more. The reader makes the type a u16, so that no pass or device needs it.
#pragma once

#include "spirv/module.h"

#define BFLOAT_EXTENSION "SPV_KHR_bfloat16"

// Older SPIR-V headers lack the extension, so its numbers are here.
static inline bool is_bfloat_capability(uint32_t capability) {
    return capability >= 5116 && capability <= 5118;
}

// Rewrites the instructions that take or give a bfloat16, to work in f32.
void normalize_bfloats(Module *module);
