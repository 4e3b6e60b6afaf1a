// What living beside a driver needs from the operating system.
#pragma once

#include "os/call.h"

// Whole pages of zeros, huge ones where the system has them: those are faster to fault in and to
// pin. NULL when there is no memory. Pages `to_pin` are kept from the child of a fork, lest a later
// write move them from under the device.
void *pages_allocate(size_t size, bool to_pin);
void pages_free(void *pages, size_t size);

typedef enum DriverWork {
    DRIVER_LOADS,
    DRIVER_OPENS,    // a device, whose lock the caller holds
    DRIVER_COMPILES, // with no lock
    DRIVER_LAUNCHES, // a kernel that it has still to compile; the caller holds the device's lock
} DriverWork;

// Runs `task`, in which a driver may start threads, run a compiler or change the process's
// settings, and leaves the process as it was. The task has a thread of its own. The caller's stack,
// alternate stack and floating-point modes are thus out of its reach, and the threads and programs
// that it starts inherit a mask that blocks signals. It is refused if the address space is nearly
// used up, which drivers answer by aborting.
shoal_status driver_call(shoal_backend backend, DriverWork work, ThreadTask task, void *state);

// That check alone, for a library that would abort too.
shoal_status driver_check_space(shoal_backend backend, DriverWork work);

// A CPU driver handles SIGFPE so that a kernel survives an integer division by zero, and
// driver_call takes that handler away. This gives it back for the driver's own threads alone.
void driver_allow_division_by_zero(void);

// These stand round a compile in which a driver runs the system's linker and waits for it. They see
// that it can find the linker, and that nothing else takes the child's status. The first is true if
// it had to change the process for that. They may nest.
bool linker_begin(void);
void linker_end(void);

// What each system gives os/driver.c.
bool address_space_has(uint64_t size);
// The settings of the process, as a driver found them. All but settings_watch_signals are called
// on the driver's thread. settings_save gives NULL when there is no memory.
typedef struct Settings Settings;
Settings *settings_save(bool starting);
void settings_watch_signals(Settings *settings);
void settings_restore(Settings *settings);
