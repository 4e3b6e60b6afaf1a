// The thread that owns a device's context.
#include "backend/opengl/internal.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    // Waking a thread costs more than a small launch, so the worker polls this long first.
    POLL_NANOSECONDS = 200000,
    SPIN_NANOSECONDS = 30000, // of which it keeps its core for this long
    MAX_NAP_NANOSECONDS = 2000000
};

typedef struct Call {
    Task *task;
    void *state;
    shoal_status status;
    bool done;
    char message[4096];
} Call;

typedef struct Disposal {
    struct Disposal *next;
    Task *task;
    uint64_t state[];
} Disposal;

void opengl_wake(Worker *worker, Condition *condition) {
    mutex_lock(&worker->mutex);
    condition_wake_all(condition);
    mutex_unlock(&worker->mutex);
}

static void run_disposals(GlDevice *device) {
    Disposal *disposal = device->worker.disposals;
    if (disposal)
        disposal = atomic_exchange(&device->worker.disposals, NULL);
    for (Disposal *next; disposal; disposal = next) {
        next = disposal->next;
        disposal->task(device, disposal->state);
        free(disposal);
    }
}

static bool serve_call(GlDevice *device) {
    Worker *worker = &device->worker;
    Call *call = worker->call;
    run_disposals(device); // the call may need the memory that they free
    if (!call)
        return false;
    call->status = call->task(device, call->state);
    if (call->status)
        snprintf(call->message, sizeof call->message, "%s", shoal_error());
    mutex_lock(&worker->mutex);
    call->done = true;
    worker->call = NULL;
    condition_wake_all(&worker->progress);
    mutex_unlock(&worker->mutex);
    return true;
}

// Waiting inside the driver for a fence would hold up new work, so the worker naps between looks.
static void rest(GlDevice *device, uint64_t idle_nanoseconds) {
    Worker *worker = &device->worker;
    if (idle_nanoseconds < POLL_NANOSECONDS) {
        // A CPU device needs the core.
        if (idle_nanoseconds < SPIN_NANOSECONDS && device->adapter.info.type != SHOAL_DEVICE_CPU)
            cpu_relax();
        else
            thread_yield();
        return;
    }
    mutex_lock(&worker->mutex);
    bool in_flight = !device->failure && device->reached < device->started;
    if (!worker->call && !worker->disposals &&
        (device->failure || device->started == device->submitted))
        condition_wait(&worker->has_work, &worker->mutex,
                       in_flight ? MIN(idle_nanoseconds / 32, MAX_NAP_NANOSECONDS) : UINT64_MAX);
    mutex_unlock(&worker->mutex);
}

static void work(void *state) {
    GlDevice *device = state;
    uint64_t last_busy = clock_nanoseconds();
    while (!device->worker.closing) {
        bool advanced = opengl_advance(device);
        if (serve_call(device) || advanced)
            last_busy = clock_nanoseconds();
        else
            rest(device, clock_nanoseconds() - last_busy);
    }
}

shoal_status opengl_call(GlDevice *device, Task *task, void *state) {
    Worker *worker = &device->worker;
    Call call = {task, state};
    mutex_lock(&worker->mutex);
    while (worker->call)
        condition_wait(&worker->progress, &worker->mutex, UINT64_MAX);
    worker->call = &call;
    condition_wake_all(&worker->has_work);
    while (!call.done)
        condition_wait(&worker->progress, &worker->mutex, UINT64_MAX);
    mutex_unlock(&worker->mutex);
    return call.status ? FAIL(call.status, "%s", call.message) : SHOAL_OK;
}

void opengl_dispose(GlDevice *device, Task *task, void *state, size_t size) {
    Worker *worker = &device->worker;
    // With nothing in flight the worker is free, and exit then finds none of these left to run.
    Disposal *disposal =
        device->reached < device->submitted ? malloc(sizeof *disposal + size) : NULL;
    if (!disposal) {
        opengl_call(device, task, state);
        return;
    }
    disposal->task = task;
    memcpy(disposal->state, state, size);
    disposal->next = worker->disposals;
    while (!atomic_compare_exchange_weak(&worker->disposals, &disposal->next, disposal))
        continue;
    opengl_wake(worker, &worker->has_work);
}

static void destroy_locks(Worker *worker) {
    condition_destroy(&worker->progress);
    condition_destroy(&worker->has_work);
    mutex_destroy(&worker->mutex);
}

shoal_status opengl_worker_start(GlDevice *device) {
    Worker *worker = &device->worker;
    mutex_init(&worker->mutex);
    condition_init(&worker->has_work);
    condition_init(&worker->progress);
    shoal_status status = thread_start(&worker->thread, work, device);
    if (status)
        destroy_locks(worker);
    return status;
}

void opengl_worker_join(GlDevice *device) {
    thread_join(&device->worker.thread);
    destroy_locks(&device->worker);
}
