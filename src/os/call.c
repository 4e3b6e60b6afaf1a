#include "os/call.h"

#include "os/exit.h"

#include <stdio.h>
#include <stdlib.h>

// Four times what the deepest nesting that the front ends allow was measured to take.
#define COMPILER_STACK MIB(2)

typedef struct Call {
    ThreadTask task;
    void *state;
    Mutex mutex;
    Condition finished;
    bool done;
    shoal_status status;
    char message[8192];
} Call;

static void run_task(void *state) {
    Call *call = state;
    call->status = call->task(call->state);
    snprintf(call->message, sizeof call->message, "%s", shoal_error());
    mutex_lock(&call->mutex);
    call->done = true;
    condition_wake_all(&call->finished);
    mutex_unlock(&call->mutex);
}

static void keep_busy(Call *call, uint64_t (*meanwhile)(void *state)) {
    mutex_lock(&call->mutex);
    while (!call->done)
        condition_wait(&call->finished, &call->mutex, meanwhile(call->state));
    mutex_unlock(&call->mutex);
}

shoal_status call_on_thread(ThreadTask task, uint64_t (*meanwhile)(void *state), void *state) {
    if (!SYSTEM_HAS_THREADS)
        return task(state);
    Call *call = calloc(1, sizeof *call); // not on the stack, which may be small
    if (!call)
        return FAIL_NO_MEMORY();
    call->task = task;
    call->state = state;
    mutex_init(&call->mutex);
    condition_init(&call->finished);
    Thread thread;
    shoal_status status = thread_start(&thread, run_task, call);
    if (!status) {
        if (meanwhile)
            keep_busy(call, meanwhile);
        thread_join(&thread);
        status = call->status ? FAIL(call->status, "%s", call->message) : SHOAL_OK;
    }
    condition_destroy(&call->finished);
    mutex_destroy(&call->mutex);
    free(call);
    return status;
}

shoal_status call_with_stack(ThreadTask task, void *state) {
    return thread_stack_left() >= COMPILER_STACK ? task(state) : call_on_thread(task, NULL, state);
}

typedef struct DeepWork {
    void (*work)(Arena *arena, void *state);
    void *state;
} DeepWork;

static shoal_status try_work(void *state) {
    const DeepWork *deep = state;
    exit_enter_compiler();
    shoal_status status = arena_try_once(deep->work, deep->state);
    exit_leave_compiler();
    return status;
}

shoal_status arena_try_deep(void (*work)(Arena *arena, void *state), void *state) {
    return call_with_stack(try_work, &(DeepWork){work, state});
}
