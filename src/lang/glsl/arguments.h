#pragma once

#include "spirv/module.h"

// Takes the module as glslang wrote it. See arguments.c.
void settle_out_arguments(Module *module);
