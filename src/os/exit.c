#include "os/exit.h"

#define SECOND UINT64_C(1000000000)
#define NAP (SECOND / 1000)
// A compile that never ends, or a driver that calls exit itself, must not keep the process alive.
#define LONGEST_COMPILE (30 * SECOND)
// Likewise, in case a handler waits for a thread that is held.
#define LONGEST_HOLD (30 * SECOND)

enum {
    BACKEND_SLOTS = 16,
    MOST_RENEWALS = 8192, // over a second of compiling, and up to 512 KiB of memory
    LAST_RENEWALS = 256,  // kept for later calls, as a first compile may take longer
};

_Atomic uint64_t exit_holds_until;

static _Atomic(void (*)(void)) drain_devices;
static atomic_uint compiles;          // that are under way
static atomic_bool work_added = true; // since the handler last ran, if it has
static _Thread_local bool is_exiting_thread;
static _Thread_local unsigned own_compiles; // those of them that this thread is inside

static void hold_threads_for(uint64_t nanoseconds) {
    exit_holds_until = clock_nanoseconds() + nanoseconds;
}

// It leaves the other threads held for good.
static void stop_work(void) {
    is_exiting_thread = true;
    exit_holds_until = UINT64_MAX;
    // This runs once for each renewal, but only a handler in between can have added work.
    if (!atomic_exchange(&work_added, false))
        return;
    for (uint64_t start = clock_nanoseconds();
         compiles > own_compiles && clock_nanoseconds() - start < LONGEST_COMPILE;)
        thread_sleep(NAP);
    void (*drain)(void) = drain_devices;
    if (drain)
        drain();
}

void exit_bring_to_rest(void) {
    stop_work();
    hold_threads_for(SECOND);
}

// A driver's destructors can take seconds on a busy machine, and none waits for a thread of the
// program's. So these two stand round them, and no thread is let back into the driver meanwhile.
static void enter_destructors(void) {
    stop_work();
    hold_threads_for(LONGEST_HOLD);
}

static void leave_destructors(void) {
    hold_threads_for(SECOND);
}

// The libraries' own destructors follow the last handler, and this one comes before a driver's.
__attribute__((destructor)) static void enter_library_destructors(void) {
    if (exit_has_destroyed(SHOAL_BACKEND_ANY))
        hold_threads_for(LONGEST_HOLD);
}

void exit_forget_other_threads(void) {
    compiles = own_compiles;
    exit_holds_until = 0;
    work_added = true;
}

void exit_set_drain(void (*drain)(void)) {
    if (!atomic_exchange(&drain_devices, drain))
        exit_register(exit_bring_to_rest);
}

static atomic_uint renewals[BACKEND_SLOTS];

bool exit_begin_call(shoal_backend backend) {
    if (renewals[backend] >= MOST_RENEWALS + LAST_RENEWALS)
        return false;
    renewals[backend]++;
    exit_register(leave_destructors);
    return true;
}

bool exit_renew_handler(shoal_backend backend) {
    if (renewals[backend] >= MOST_RENEWALS || exit_has_begun())
        return false;
    renewals[backend]++;
    exit_register(enter_destructors);
    return true;
}

void exit_end_call(void) {
    exit_register(enter_destructors);
}

static bool must_hold(void) {
    return !is_exiting_thread && clock_nanoseconds() < exit_holds_until;
}

void exit_hold_thread(void) {
    while (must_hold()) {
        compiles -= own_compiles; // or the handler would wait for this thread, which waits for it
        while (must_hold())
            thread_sleep(NAP);
        compiles += own_compiles;
    }
    work_added = true;
}

void exit_enter_compiler(void) {
    own_compiles++;
    compiles++;
    if (exit_holds_until)
        exit_hold_thread();
}

void exit_leave_compiler(void) {
    compiles--;
    own_compiles--;
}

// A handler that is registered just before a driver loads runs just after its last destructor.
static atomic_bool loaded[BACKEND_SLOTS], destroyed[BACKEND_SLOTS];
static _Atomic shoal_backend load_order[BACKEND_SLOTS];
static atomic_uint loaded_count;

static void note_destroyed(void) {
    destroyed[load_order[--loaded_count]] = destroyed[SHOAL_BACKEND_ANY] = true;
}

bool exit_has_destroyed(shoal_backend backend) {
    return destroyed[backend];
}

shoal_status exit_enter_driver(shoal_backend backend, bool hold) {
    if (hold)
        exit_enter_compiler();
    compiles++;
    if (hold)
        exit_leave_compiler();
    if (destroyed[backend]) {
        compiles--;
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
    compiles--;
}
