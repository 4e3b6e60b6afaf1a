// The order of commands. A brief one that finds the queue empty runs at once, on the calling
// thread. Any other becomes a task for the queue's own thread, so that the caller never blocks.
#include "backend/host/internal.h"
#include "base/float_modes.h"
#include "os/call.h"

#include <stdlib.h>
#include <string.h>

struct Task {
    Task *next;
    uint64_t tick; // if not 0, this is no command, but the end of a submit
    Command command;
    Scratch scratch;    // for the queue's thread, if it will need more than it has
    Binding bindings[]; // and then the launch block
};

void host_queue_init(HostQueue *queue) {
    counter_init(&queue->added);
    counter_init(&queue->finished);
    counter_init(&queue->timeline);
}

static void run_task(HostDevice *device, Task *task) {
    HostQueue *queue = &device->queue;
    if (task->scratch.size > queue->scratch.size) {
        Scratch smaller = queue->scratch;
        queue->scratch = task->scratch;
        task->scratch = smaller;
    }
    scratch_free(&task->scratch);
    if (task->tick) {
        counter_raise(&queue->timeline, task->tick);
        return;
    }
    // A timestamp is still taken, so that no time is made up from an older one.
    if (!device->stop || task->command.kind == COMMAND_TIMESTAMP)
        host_command_run(device, &task->command, &queue->scratch);
    if (device->stop)
        queue->undone++;
}

static void run_tasks(void *state) {
    HostDevice *device = state;
    HostQueue *queue = &device->queue;
    Task *task = NULL;
    for (uint64_t number = 1;; number++) {
        counter_await(&queue->added, number);
        if (queue->closing)
            return;
        task = task ? task->next : queue->oldest;
        run_task(device, task);
        counter_raise(&queue->finished, number);
    }
}

static bool is_empty(const HostQueue *queue) {
    return queue->finished.value == queue->added.value;
}

// The last one that is finished stays, since the queue's thread has still to follow its link.
static void free_finished(HostQueue *queue) {
    for (uint64_t finished = queue->finished.value; queue->freed + 1 < finished; queue->freed++) {
        Task *task = queue->oldest;
        queue->oldest = task->next;
        free(task);
    }
}

// Takes the task, even if it fails.
static shoal_status add(HostDevice *device, Task *task) {
    HostQueue *queue = &device->queue;
    shoal_status status =
        queue->started ? SHOAL_OK : thread_start(&queue->thread, run_tasks, device);
    if (status) {
        scratch_free(&task->scratch);
        free(task);
        return status;
    }
    queue->started = true;
    queue->scratch_promised = MAX(queue->scratch_promised, task->scratch.size);
    *(queue->newest ? &queue->newest->next : &queue->oldest) = task;
    queue->newest = task;
    counter_raise(&queue->added, queue->added.value + 1);
    free_finished(queue);
    return SHOAL_OK;
}

static Task *copy_command(const Command *command) {
    bool is_dispatch = command->kind == COMMAND_DISPATCH;
    size_t bindings_size = is_dispatch ? command->dispatch.binding_count * sizeof(Binding) : 0;
    size_t block_size = is_dispatch ? command->dispatch.block_size : 0;
    Task *task = malloc(sizeof *task + bindings_size + block_size);
    if (!task)
        return NULL;
    *task = (Task){.command = *command};
    if (bindings_size)
        task->command.dispatch.bindings =
            memcpy(task->bindings, command->dispatch.bindings, bindings_size);
    if (block_size)
        task->command.dispatch.block =
            memcpy((uint8_t *)task->bindings + bindings_size, command->dispatch.block, block_size);
    return task;
}

static shoal_status fail_scratch(size_t size) {
    return FAIL(
        SHOAL_ERROR_OUT_OF_MEMORY,
        "there is no room for the %zu bytes of variables that a workgroup of the kernel has", size);
}

shoal_status host_execute(void *state, const Command *command) {
    HostDevice *device = state;
    HostQueue *queue = &device->queue;
    size_t needed = host_command_scratch(command);
    if (!SYSTEM_HAS_THREADS || (host_command_is_brief(command) && is_empty(queue))) {
        if (!scratch_reserve(&queue->scratch, needed))
            return fail_scratch(needed);
        queue->scratch_promised = queue->scratch.size;
        FloatModes modes;
        float_modes_reset(&modes);
        host_command_run(device, command, &queue->scratch);
        float_modes_restore(&modes);
        return SHOAL_OK;
    }
    Task *task = copy_command(command);
    if (!task)
        return FAIL_NO_MEMORY();
    if (needed > queue->scratch_promised && !scratch_reserve(&task->scratch, needed)) {
        free(task);
        return fail_scratch(needed);
    }
    return add(device, task);
}

shoal_status host_submit(void *state, uint64_t tick) {
    HostDevice *device = state;
    HostQueue *queue = &device->queue;
    Task *task = is_empty(queue) ? NULL : malloc(sizeof *task);
    if (task) {
        *task = (Task){.tick = tick};
        return add(device, task);
    }
    // A submit that failed would lose the device, so with no memory it waits instead.
    counter_await(&queue->finished, queue->added.value);
    counter_raise(&queue->timeline, tick);
    return SHOAL_OK;
}

shoal_status host_completed(void *device, uint64_t *tick) {
    *tick = ((HostDevice *)device)->queue.timeline.value;
    return SHOAL_OK;
}

shoal_status host_wait(void *device, uint64_t tick, uint64_t nanoseconds) {
    counter_sleep(&((HostDevice *)device)->queue.timeline, tick, nanoseconds);
    return SHOAL_OK;
}

uint64_t host_cancel(void *state) {
    HostDevice *device = state;
    HostQueue *queue = &device->queue;
    queue->undone = 0;
    device->stop = true;
    counter_await(&queue->finished, queue->added.value);
    device->stop = false;
    return queue->undone;
}

void host_queue_destroy(HostQueue *queue) {
    counter_await(&queue->finished, queue->added.value);
    queue->closing = true;
    counter_raise(&queue->added, queue->added.value + 1);
    if (queue->started)
        thread_join(&queue->thread);
    for (Task *task = queue->oldest, *next; task; task = next) {
        next = task->next;
        free(task);
    }
    scratch_free(&queue->scratch);
    counter_destroy(&queue->added);
    counter_destroy(&queue->finished);
    counter_destroy(&queue->timeline);
}
