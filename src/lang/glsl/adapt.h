// Makes what glslang wrote, in either dialect, into a module for Vulkan.
#pragma once

#include "lang/glsl/declarations.h"
#include "spirv/module.h"

// Orders the variables as declared, numbers their bindings and locations, and gathers loose
// uniforms and atomic counters into blocks. Write the module and read it again before other use.
void adapt_module(Module *module, const Declarations *declarations);
