#include "os/driver.h"

#include "os/exit.h"

typedef struct DriverCall {
    shoal_backend backend;
    DriverWork work;
    ThreadTask task;
    void *state;
    Mutex mutex;
    Settings *settings; // while the task runs
    bool started;
    bool is_marked; // see exit_begin_call
} DriverCall;

// Address space that a driver may reserve. A CPU driver maps LLVM, and starts a thread for each
// core, with a stack and a malloc arena of 64 MiB. PoCL takes 256 MiB more to give out a binary.
// Measured on PoCL and Mesa, with room to spare.
static uint64_t space_needed(shoal_backend backend, DriverWork work) {
    if (work == DRIVER_LOADS)
        return MIB(512) + (uint64_t)cpu_count() * MIB(80);
    return work == DRIVER_COMPILES && backend == SHOAL_BACKEND_OPENCL ? MIB(448) : MIB(192);
}

shoal_status driver_check_space(shoal_backend backend, DriverWork work) {
    uint64_t needed = space_needed(backend, work);
    if (address_space_has(needed))
        return SHOAL_OK;
    return FAIL(SHOAL_ERROR_LIMIT,
                "the driver needs %u MiB of address space to %s, and the process has less left; "
                "raise its limit (ulimit -v)",
                (unsigned)(needed >> 20), work <= DRIVER_OPENS ? "start" : "compile");
}

static shoal_status run_guarded(DriverCall *call) {
    Settings *settings = settings_save(call->work <= DRIVER_OPENS);
    if (!settings)
        return FAIL_NO_MEMORY();
    mutex_lock(&call->mutex);
    call->settings = settings;
    mutex_unlock(&call->mutex);
    shoal_status status = call->task(call->state);
    mutex_lock(&call->mutex);
    call->settings = NULL;
    mutex_unlock(&call->mutex);
    settings_restore(settings);
    return status;
}

// The call ends here, not on the caller's thread, where a signal handler may be calling exit.
static shoal_status run(void *state) {
    DriverCall *call = state;
    call->started = true;
    shoal_status status = run_guarded(call);
    if (call->is_marked)
        exit_end_call();
    exit_leave_driver();
    return status;
}

static uint64_t keep_watch(void *state) {
    enum { CLOSE_WATCH = 100000, LOOSE_WATCH = 1000000 };
    DriverCall *call = state;
    mutex_lock(&call->mutex);
    if (call->settings)
        settings_watch_signals(call->settings);
    mutex_unlock(&call->mutex);
    return call->is_marked && exit_renew_handler(call->backend) ? CLOSE_WATCH : LOOSE_WATCH;
}

shoal_status driver_call(shoal_backend backend, DriverWork work, ThreadTask task, void *state) {
    if (backend == SHOAL_BACKEND_HOST) // which has no driver
        return call_with_stack(task, state);
    TRY(driver_check_space(backend, work));
    // With a device's lock the caller has been let in already, and exit waits for that lock.
    TRY(exit_enter_driver(backend, work == DRIVER_LOADS || work == DRIVER_COMPILES));
    DriverCall call = {backend, work, task, state, .is_marked = exit_begin_call(backend)};
    mutex_init(&call.mutex);
    shoal_status status = call_on_thread(run, keep_watch, &call);
    mutex_destroy(&call.mutex);
    if (!call.started)
        exit_leave_driver();
    return status;
}
