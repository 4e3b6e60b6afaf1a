// For other people's code that recurses without a bound.
#pragma once

#include "base/error.h"

// Calls `run` on a thread with a stack of that size, and waits for it. Only the part of the stack
// that is used takes memory.
shoal_status run_on_stack(size_t size, void (*run)(void *), void *state);
