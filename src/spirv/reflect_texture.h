// The part of reflection that describes a texture.
#pragma once

#include "spirv/module.h"

// Fills the layout, dimensions and format of `param`, which has its name and `used`. Refuses the
// kinds of texture that Shoal lacks, if they are used.
void reflect_texture(Arena *arena, Module *module, const Inst *image, shoal_param *param);
