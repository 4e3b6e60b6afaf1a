// Work that runs on a thread of its own while its caller waits.
#pragma once

#include "os/os.h"

// A browser gives a program one thread, which then does all of this work itself.
#ifdef __EMSCRIPTEN__
#define SYSTEM_HAS_THREADS false
#else
#define SYSTEM_HAS_THREADS true
#endif

typedef shoal_status (*ThreadTask)(void *state);

// Runs `task` on a new thread, and brings back its status and message. The caller runs `meanwhile`,
// unless that is NULL, until then. That gives the nanoseconds to sleep before it is run again.
shoal_status call_on_thread(ThreadTask task, uint64_t (*meanwhile)(void *state), void *state);

// Runs a compiler, which recurses as deeply as its input nests. It moves to a new thread if the
// caller's stack has too little left.
shoal_status call_with_stack(ThreadTask task, void *state);
// As arena_try_once, by way of call_with_stack. exit waits for it, since glslang and the other
// libraries in C++ have destructors too.
shoal_status arena_try_deep(void (*work)(Arena *arena, void *state), void *state);
