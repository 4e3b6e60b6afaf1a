#pragma once

#include "spirv/module.h"

// Takes a lowered module. See vectors.c.
void vulkan_select_components(Module *module);
