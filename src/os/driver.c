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
} DriverCall;

// Address space that a driver may reserve. A CPU driver maps LLVM, and starts a thread for each
// core, with a stack and a malloc arena of 64 MiB. Measured on PoCL and Mesa, with room to spare.
static uint64_t space_needed(DriverWork work) {
    return work == DRIVER_LOADS ? MIB(512) + (uint64_t)cpu_count() * MIB(80) : MIB(192);
}

static shoal_status check_space(DriverWork work) {
    uint64_t needed = space_needed(work);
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
    exit_renew_handler(call->backend);
    exit_leave_driver();
    return status;
}

static void keep_watch(void *state) {
    DriverCall *call = state;
    exit_renew_handler(call->backend);
    mutex_lock(&call->mutex);
    // LLVM installs its handlers as it starts, and would swallow some signals until the call ends.
    if (call->settings && call->work == DRIVER_LOADS)
        settings_restore_signals(call->settings);
    mutex_unlock(&call->mutex);
}

shoal_status driver_call(shoal_backend backend, DriverWork work, ThreadTask task, void *state) {
    TRY(check_space(work));
    // With a device's lock the caller has been let in already, and exit waits for that lock.
    TRY(exit_enter_driver(backend, work == DRIVER_LOADS || work == DRIVER_COMPILES));
    DriverCall call = {backend, work, task, state};
    mutex_init(&call.mutex);
    shoal_status status = call_on_thread(run, keep_watch, &call);
    mutex_destroy(&call.mutex);
    if (!call.started)
        exit_leave_driver();
    return status;
}
