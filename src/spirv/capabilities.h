// What a module's code refers to and asks of a device.
#pragma once

#include "spirv/module.h"

typedef LIST(Inst *) InstList;

// The types, constants and variables in use, each after what it refers to. Variables and
// specialization constants count as in use.
InstList live_globals(Module *module);
// Only those that these functions refer to.
InstList globals_used_by(Module *module, InstList functions);
// The function, then every function and global variable that it can reach.
InstList reachable_from(Module *module, Inst *function);

// Adds the capabilities and extensions that those globals and functions imply.
void add_implied_capabilities(Module *module, InstList globals, InstList functions);
// Whether that call decides on it, so that a module need not keep it.
bool capability_is_implied(SpvCapability capability);
bool extension_is_implied(const char *name);
