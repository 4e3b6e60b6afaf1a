// What the files for POSIX systems share.
#pragma once

#include "os/os.h"

#include <signal.h>
#include <unistd.h>

#ifndef __linux__
extern char **environ;
#endif

// Blocks, on this thread, all signals but those that a thread raises by its own faults.
void signals_block(sigset_t *before);

// The signal handlers that the program had, by number.
typedef struct Handlers {
    struct sigaction actions[NSIG];
} Handlers;

// Called on a thread that is about to enter a driver, which it marks as the driver's.
void handlers_save(Handlers *handlers);
// Undoes what a driver changed. What the program's other threads changed meanwhile stays.
void handlers_restore(Handlers *handlers);
