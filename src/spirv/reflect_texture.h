// The part of reflection that describes a texture.
#pragma once

#include "spirv/reflect.h"

// Fills the layout, dimensions, format and `unsupported` of `param`. A cube's faces are layers.
void reflect_texture(Arena *arena, const Inst *image, Param *param);
