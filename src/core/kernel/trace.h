// Shows what a driver is given, when SHOAL_DEBUG asks for that.
#pragma once

#include "backend/backend.h"

// `program` has been translated for the device with that label, and `key` is its key in the caches.
void trace_program(Arena *arena, const Program *program, const char *device, Digest key);
