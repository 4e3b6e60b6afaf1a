// A lowered module as WGSL.
#pragma once

#include "spirv/lower.h"

// Each slot is the binding of that number in group 0. A launch block that travels with the launch
// is a var<immediate>.
#define WRITTEN_KERNEL "main"

// The code may be dispatched with fewer than this many workgroups along x.
enum { WGSL_GROUP_BITS = 30 };

typedef struct WgslOptions {
    // For wgpu's compiler, which has subgroups without a directive and does not check uniformity.
    bool for_wgpu;
    bool aliased;          // as in Variant
    bool block_is_uniform; // the launch block's slot is a uniform buffer
} WgslOptions;

// How the code declares a slot.
SlotKind written_slot_kind(const Lowered *lowered, const WgslOptions *options, uint32_t slot);

// Rewrites `module`. It fails with SHOAL_ERROR_UNSUPPORTED at what WGSL cannot say.
Bytes write_wgsl(Module *module, const Lowered *lowered, const WgslOptions *options);
