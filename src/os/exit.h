// Lets a process exit, from any thread, while drivers are at work on others.
//
// exit runs its handlers newest first, and a driver's compiler registers its destructors as it
// goes. They would destroy the compiler under the thread that is running it. So Shoal keeps a
// handler of its own in front of them, which waits for the compilers and holds other threads at the
// door.
#pragma once

#include "os/os.h"

#include <stdatomic.h>

// Sets what the handler calls once no driver is compiling, and registers the handler.
void exit_set_drain(void (*drain)(void));
// These mark off the destructors that a driver registers in one call. If the first gives true, the
// last must follow. It puts the handler in front of those registered so far, and the second does
// that while the call lasts. A registration cannot be undone, so each back end has an allowance of
// them, and these give false once that is spent. A driver registers nearly all that it ever will
// while it loads and in its first compile.
bool exit_begin_call(shoal_backend backend);
bool exit_renew_handler(shoal_backend backend);
void exit_end_call(void);

// Zero until the process starts to exit.
extern _Atomic uint64_t exit_holds_until;

static inline bool exit_has_begun(void) {
    return atomic_load_explicit(&exit_holds_until, memory_order_relaxed) != 0;
}

// Once exit has begun, a thread calls this before it gives a driver work, holding no device's lock.
// Unless it is the thread that exits, it sleeps there while the process ends. It goes on after a
// second in one of the program's own handlers, which may be waiting for it.
void exit_hold_thread(void);

// These stand round a compile on this thread. The first calls exit_hold_thread if need be.
void exit_enter_compiler(void);
void exit_leave_compiler(void);
// And these round a call into a driver, which may end on another thread. The first fails if exit
// has already destroyed the driver, and holds the thread only with `hold`.
shoal_status exit_enter_driver(shoal_backend backend, bool hold);
void exit_leave_driver(void);
// Whether exit has run the destructors of this driver; for SHOAL_BACKEND_ANY, of any.
bool exit_has_destroyed(shoal_backend backend);

// The handler itself, for a system that can run it before all others.
void exit_bring_to_rest(void);
// For the child of a fork.
void exit_forget_other_threads(void);

// What each system gives os/exit.c: as atexit, but safe against a fork on another thread.
void exit_register(void (*handler)(void));
