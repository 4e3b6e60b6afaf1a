// Work that runs on a thread of its own while its caller waits.
#pragma once

#include "os/os.h"

typedef shoal_status (*ThreadTask)(void *state);

// Runs `task` on a new thread, and brings back its status and message. The caller runs `meanwhile`,
// unless that is NULL, about once a millisecond until then.
shoal_status call_on_thread(ThreadTask task, void (*meanwhile)(void *state), void *state);

// As arena_try_once, for a compiler, which recurses as deeply as its input nests. It moves to a new
// thread if the caller's stack has too little left.
shoal_status arena_try_deep(void (*work)(Arena *arena, void *state), void *state);
