#include "os/exit.h"

#define SECOND UINT64_C(1000000000)
#define NAP (SECOND / 1000)
// A compile that never ends, or a driver that calls exit itself, must not keep the process alive.
#define LONGEST_COMPILE (30 * SECOND)

enum {
    BACKEND_SLOTS = 16,
    MOST_RENEWALS = 4096, // four seconds of compiling, and 128 KiB of the C library's memory
};

_Atomic uint64_t exit_holds_until;

static _Atomic(void (*)(void)) drain_devices;
static atomic_uint driver_calls; // that are under way
static atomic_uint watched_in;   // 1 + the generation of the process that they were made in
static atomic_bool work_added;   // since the handler last ran
static _Thread_local bool is_exiting_thread;

void exit_bring_to_rest(void) {
    if (watched_in && watched_in != process_generation() + 1)
        return;
    is_exiting_thread = true;
    // This runs once for each renewal, but only a handler in between can have added work.
    if (!atomic_exchange(&work_added, false) && exit_holds_until)
        return;
    exit_holds_until = UINT64_MAX;
    for (uint64_t start = clock_nanoseconds();
         driver_calls && clock_nanoseconds() - start < LONGEST_COMPILE;)
        thread_sleep(NAP);
    void (*drain)(void) = drain_devices;
    if (drain)
        drain();
    exit_holds_until = clock_nanoseconds() + SECOND;
}

void exit_set_drain(void (*drain)(void)) {
    if (!atomic_exchange(&drain_devices, drain)) {
        watched_in = process_generation() + 1;
        exit_register(exit_bring_to_rest);
    }
}

void exit_renew_handler(shoal_backend backend) {
    static atomic_uint renewals[BACKEND_SLOTS];
    if (renewals[backend] < MOST_RENEWALS && !exit_has_begun()) {
        renewals[backend]++;
        exit_register(exit_bring_to_rest);
    }
}

static bool must_hold(void) {
    return !is_exiting_thread && clock_nanoseconds() < exit_holds_until;
}

void exit_hold_thread(void) {
    while (must_hold())
        thread_sleep(NAP);
    work_added = true;
}

// A handler that is registered just before a driver loads runs just after its last destructor.
static atomic_bool loaded[BACKEND_SLOTS], destroyed[BACKEND_SLOTS];
static _Atomic shoal_backend load_order[BACKEND_SLOTS];
static atomic_uint loaded_count;

static void note_destroyed(void) {
    destroyed[load_order[--loaded_count]] = true;
}

shoal_status exit_enter_driver(shoal_backend backend, bool hold) {
    watched_in = process_generation() + 1;
    for (driver_calls++; hold && must_hold(); driver_calls++) {
        driver_calls--;
        exit_hold_thread();
    }
    if (destroyed[backend]) {
        driver_calls--;
        return FAIL(SHOAL_ERROR_USAGE, "the process is exiting, and the driver has been shut down; "
                                       "do this work before leaving main");
    }
    if (!atomic_exchange(&loaded[backend], true)) {
        load_order[loaded_count++] = backend;
        exit_register(note_destroyed);
    }
    return SHOAL_OK;
}

void exit_leave_driver(void) {
    driver_calls--;
}
