// What living beside a driver needs from the operating system.
#pragma once

#include "base/base.h"

// Whole pages of zeros, huge ones where the system has them: those are faster to fault in and to
// pin. NULL when there is no memory. Pages `to_pin` are kept from the child of a fork, lest a later
// write move them from under the device.
void *pages_allocate(size_t size, bool to_pin);
void pages_free(void *pages, size_t size);

// Runs `call`, and then puts back the signal handlers that it replaced. That of SIGFPE stays: with
// it, a CPU driver lets a kernel survive a division by zero.
void call_keeping_signals(void (*call)(void *state), void *state);
