// Textures as buffers of tightly packed texels, with sampling done by the kernel.
#pragma once

#include "spirv/builder.h"
#include "spirv/lower.h"

// Loads Placement.extent[axis] of a parameter, as a u32, at the builder's cursor.
typedef Inst *LoadExtent(void *state, Builder *builder, uint32_t param, uint32_t axis);

// The Param.inst of each texture that is used becomes a storage buffer; that of any other texture,
// and of each sampler, becomes NULL. The accesses stay inside the buffer, so they need no bounds
// check. Functions that take textures or samplers must have been inlined.
void textures_to_buffers(Module *module, Signature *signature, const Target *target,
                         const ParamVariant *params, LoadExtent *load_extent, void *state);
