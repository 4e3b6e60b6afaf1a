// NVIDIA's compiler for Vulkan and OpenGL takes packing to f16 and then unpacking to do nothing,
// and so skips the rounding. It does not see through a mask.
#pragma once

#include "spirv/builder.h"

// An f32 rounded to f16, as the low half of a u32.
Inst *build_masked_half(Builder *builder, Inst *value);
// In a lowered module that also unpacks halves, packs them one at a time. `overflows_badly` is for
// WGSL and SwiftShader, where packing what f16 cannot hold may give anything.
void repair_half_packing(Module *module, bool overflows_badly);
// NVIDIA's OpenGL joins an unpacking with a conversion to f64, and gets nonsense. This parts them.
void keep_halves_from_doubles(Module *module);
