// The commands. `options->kernel.context` is the context to use.
#pragma once

#include "options.h"

void command_devices(const Options *options);
void command_check(const Options *options);
void command_compile(const Options *options);
void command_run(const Options *options);
void command_map(const Options *options);
