#pragma once

#include "spirv/module.h"

// Restates a module of the GLSL memory model in Vulkan's, which cooperative matrices require.
void use_vulkan_memory_model(Module *module);
