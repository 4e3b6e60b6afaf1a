#include "core/device/queue.h"

#include "core/device/context.h"
#include "core/device/device.h"
#include "core/device/pacing.h"
#include "os/exit.h"

#include <stdio.h>

enum {
    BATCH = 64,           // commands worth a submit of their own
    SHORT_BATCH = 8,      // and worth one when the device is about to run dry
    LONGEST_BATCH = 4096, // past this, a call waits for room on the timeline
    // A driver that starts each command at once needs ticks only to free what they used.
    UNHELD_BATCH = 256,
    FLUSH_INTERVAL = 200000, // nanoseconds
    FLUSHER_IDLE_ROUNDS = 100,
    // Waking a sleeping thread costs as much as a small launch. A CPU device needs the core,
    // though.
    GPU_POLL_TIME = 2000000,
    CPU_POLL_TIME = 250000,
    SHORT_WAIT = 50000, // past this, a poll gives way to other threads and can be interrupted
    LONGEST_SLEEP = 50000000,
};

void queue_init(Queue *queue, const Adapter *adapter) {
    queue->most_in_flight = adapter->submit_blocks ? 1 : MAX_IN_FLIGHT - 1;
    queue->epoch = 1;
    condition_init(&queue->wake_flusher);
}

void queue_destroy(Queue *queue) {
    condition_destroy(&queue->wake_flusher);
}

shoal_status queue_check(const shoal_device *device) {
    return device->queue.lost
               ? FAIL(SHOAL_ERROR_DEVICE_LOST, "%s was lost: %s", device->label, device->queue.loss)
               : SHOAL_OK;
}

static shoal_status lose(shoal_device *device) {
    if (!device->queue.lost)
        snprintf(device->queue.loss, sizeof device->queue.loss, "%s", shoal_error());
    device->queue.lost = true;
    return queue_check(device);
}

shoal_status queue_note_failure(shoal_device *device, shoal_status status) {
    return status == SHOAL_ERROR_DEVICE_LOST ? lose(device) : status;
}

uint64_t queue_last_tick(const shoal_device *device) {
    return device->queue.submitted + (device->queue.queued != 0);
}

uint64_t queue_last_segment(const shoal_device *device) {
    return first_segment(queue_last_tick(device)) + device->queue.segments;
}

static void retire(shoal_device *device, uint64_t tick) {
    Queue *queue = &device->queue;
    for (Deferred *deferred; (deferred = queue->first_deferred) && deferred->tick <= tick;) {
        queue->first_deferred = deferred->next;
        faults_trace(device, deferred->tick);
        deferred->run(device, deferred);
    }
    faults_trace(device, tick);
    if (tick > queue->retired) {
        queue->retired = tick;
        pool_trim(device, TRIM_TO_MOST);
    }
}

void queue_defer(shoal_device *device, Deferred *deferred,
                 void (*run)(shoal_device *device, Deferred *deferred)) {
    Queue *queue = &device->queue;
    faults_end_replays(&device->faults);
    *deferred = (Deferred){
        .tick = queue_last_tick(device), .segment = queue_last_segment(device), .run = run};
    *(queue->first_deferred ? &queue->last_deferred->next : &queue->first_deferred) = deferred;
    queue->last_deferred = deferred;
    retire(device, queue->retired);
}

shoal_status queue_poll(shoal_device *device) {
    TRY(queue_check(device));
    if (device->queue.retired == device->queue.submitted)
        return SHOAL_OK;
    uint64_t completed;
    if (device->backend->completed(device->state, &completed))
        return lose(device);
    retire(device, completed);
    return SHOAL_OK;
}

shoal_status queue_cancel(shoal_device *device, bool interrupted) {
    TRY(queue_poll(device));
    uint64_t undone = device->backend->cancel(device->state);
    if (undone) {
        faults_note_cancelled(device, device->queue.commands - undone, interrupted);
        print_log_salvage(&device->prints);
    }
    return queue_poll(device);
}

// Polls, then sleeps, with no lock. Gives SHOAL_ERROR_TIMEOUT only if it is interrupted.
static shoal_status poll_timeline(shoal_device *device, uint64_t tick, uint64_t limit,
                                  uint64_t *completed) {
    bool cpu = device->adapter.info.type == SHOAL_DEVICE_CPU;
    for (uint64_t start = clock_nanoseconds();;) {
        if (exit_has_begun())
            exit_hold_thread();
        TRY(device->backend->completed(device->state, completed));
        if (*completed >= tick || device->queue.lost)
            return SHOAL_OK;
        uint64_t waited = clock_nanoseconds() - start;
        if (waited >= limit)
            return SHOAL_OK;
        if (waited > SHORT_WAIT && context_interrupted(device->context, start + waited))
            return SHOAL_ERROR_TIMEOUT;
        if (waited >= (cpu ? CPU_POLL_TIME : GPU_POLL_TIME))
            TRY(device->backend->wait(device->state, tick, MIN(limit - waited, LONGEST_SLEEP)));
        else if (cpu || waited > SHORT_WAIT)
            thread_yield();
        else
            cpu_relax();
    }
}

static shoal_status await_submitted(shoal_device *device, uint64_t tick, uint64_t limit) {
    if (tick <= device->queue.retired)
        return queue_check(device);
    uint64_t completed = 0;
    device_unlock(device);
    shoal_status status = poll_timeline(device, tick, limit, &completed);
    device_relock(device);
    if (status && status != SHOAL_ERROR_TIMEOUT)
        return lose(device);
    TRY(queue_check(device));
    if (status && device->backend->cancel) {
        TRY(queue_cancel(device, true));
        return FAIL(SHOAL_ERROR_TIMEOUT, "the call was interrupted, and the work on %s cancelled",
                    device->label);
    }
    retire(device, completed);
    if (completed < tick && limit)
        device->queue.overdue = tick;
    return completed < tick ? FAIL(SHOAL_ERROR_TIMEOUT, "the work is not done yet") : SHOAL_OK;
}

bool queue_has_room(const Queue *queue) {
    return queue->submitted - queue->retired < queue->most_in_flight;
}

static shoal_status make_room(shoal_device *device, uint64_t limit) {
    while (!queue_has_room(&device->queue))
        TRY(await_submitted(device, device->queue.retired + 1, limit));
    return queue_check(device);
}

shoal_status queue_submit(shoal_device *device) {
    Queue *queue = &device->queue;
    if (queue->queued)
        TRY(make_room(device, UINT64_MAX));
    if (!queue->queued)
        return SHOAL_OK;
    // Whatever the reason, commands that callers believe to be under way are gone.
    if (fault_log_end_tick(device) || device->backend->submit(device->state, queue->submitted + 1))
        return lose(device);
    queue->submitted++;
    queue->queued = 0;
    queue->pacing.held = 0;
    return SHOAL_OK;
}

shoal_status queue_wait_for(shoal_device *device, uint64_t tick, uint64_t nanoseconds) {
    faults_end_replays(&device->faults);
    if (tick > device->queue.submitted) {
        uint64_t start = queue_has_room(&device->queue) ? 0 : clock_nanoseconds();
        TRY(make_room(device, nanoseconds));
        TRY(queue_submit(device));
        if (start)
            nanoseconds -= MIN(nanoseconds, clock_nanoseconds() - start);
    }
    return await_submitted(device, tick, nanoseconds);
}

shoal_status queue_wait(shoal_device *device, uint64_t tick) {
    return queue_wait_for(device, tick, UINT64_MAX);
}

static void flush_held_commands(void *state) {
    shoal_device *device = state;
    Queue *queue = &device->queue;
    mutex_lock(&device->lock);
    for (unsigned idle = 0; !queue->flusher_stopped;) {
        queue->flusher_parked = idle >= FLUSHER_IDLE_ROUNDS || queue->lost;
        condition_wait(&queue->wake_flusher, &device->lock,
                       queue->flusher_parked ? UINT64_MAX : FLUSH_INTERVAL);
        idle = queue->queued || queue->flusher_parked ? 0 : idle + 1;
        // A failure loses the device, which the next call reports.
        if (queue->queued && !queue_has_room(queue))
            queue_poll(device);
        if (queue->queued && queue_has_room(queue))
            queue_submit(device);
    }
    device_unlock(device);
}

void queue_stop_flusher(shoal_device *device) {
    Queue *queue = &device->queue;
    bool running = queue->flusher_started && !queue->flusher_stopped;
    queue->flusher_stopped = true;
    if (!running)
        return;
    condition_wake_all(&queue->wake_flusher);
    device_unlock(device);
    thread_join(&queue->flusher);
    mutex_lock(&device->lock);
}

static bool hand_to_flusher(shoal_device *device) {
    Queue *queue = &device->queue;
    if (!queue->flusher_started && !queue->flusher_stopped)
        queue->flusher_started = !thread_start(&queue->flusher, flush_held_commands, device);
    if (queue->flusher_parked)
        condition_wake_all(&queue->wake_flusher);
    return queue->flusher_started && !queue->flusher_stopped;
}

shoal_status queue_settle(shoal_device *device, shoal_ticket *ticket) {
    Queue *queue = &device->queue;
    if (ticket) {
        *ticket = (shoal_ticket){device, queue_last_segment(device)};
        queue->ticketed = true;
        faults_end_replays(&device->faults);
    }
    TRY(queue_poll(device));
    bool holds = device->adapter.holds_commands;
    bool due = ticket || queue->queued >= (holds ? BATCH : UNHELD_BATCH) ||
               (holds && queue->submitted - queue->retired <= (queue->queued >= SHORT_BATCH));
    if ((due && queue_has_room(queue)) || (holds && queue->queued && !hand_to_flusher(device)))
        return queue_submit(device);
    return SHOAL_OK;
}

void queue_order(Queue *queue, Step *step) {
    bool hazard = false;
    for (uint32_t i = 0; i < step->use_count; i++) {
        const Block *block = step->uses[i].block;
        hazard |= block->write_epoch == queue->epoch ||
                  (step->uses[i].written && block->read_epoch == queue->epoch);
    }
    step->command.barrier = hazard;
    queue->epoch += hazard;
    for (uint32_t i = 0; i < step->use_count; i++) {
        Block *block = step->uses[i].block;
        *(step->uses[i].written ? &block->write_epoch : &block->read_epoch) = queue->epoch;
    }
}

void queue_forget_hazards(Queue *queue) {
    queue->epoch++;
    queue->barrier_owed = true;
}

void queue_count_command(Queue *queue) {
    queue->segments = queue->queued ? queue->segments + queue->ticketed : 0;
    queue->ticketed = false;
    queue->queued++;
    queue->commands++;
}

static shoal_status execute(shoal_device *device, Step *step) {
    Queue *queue = &device->queue;
    if (step->faults.prints)
        TRY(print_log_begin(device));
    TRY(fault_begin_step(device, step));
    queue_order(queue, step);
    // Should the command be refused, the next one must still get the barrier that this one took.
    step->command.barrier |= queue->barrier_owed;
    shoal_status status = device->backend->execute(device->state, &step->command);
    queue->barrier_owed = status && step->command.barrier;
    if (!status)
        queue_count_command(queue);
    fault_end_step(device, step, !status);
    TRY(queue_note_failure(device, status));
    for (uint32_t i = 0; i < step->use_count; i++) {
        Block *block = step->uses[i].block;
        block->used_until = queue->submitted + 1;
        if (step->uses[i].written) {
            block->written_until = block->used_until;
            block->last_writer = queue->commands;
        }
    }
    return step->faults.prints ? print_log_end(device, step) : SHOAL_OK;
}

shoal_status queue_run(shoal_device *device, Step *steps, size_t count, bool submit) {
    TRY(submit ? make_room(device, UINT64_MAX) : queue_check(device));
    bool paced = device->adapter.watchdog;
    for (size_t i = 0; i < count; i++) {
        if (device->queue.queued >= LONGEST_BATCH)
            TRY(queue_submit(device));
        if (paced)
            TRY(pacing_begin_step(device, &steps[i]));
        TRY(fault_make_room(device, &steps[i]));
        // A measurement ends after the last step, and logs in device memory are copied then.
        steps[i].command.last = submit && i + 1 == count && queue_has_room(&device->queue) &&
                                !device->queue.pacing.open && !device->faults.log.device.size &&
                                !steps[i].faults.prints;
        TRY(execute(device, &steps[i]));
        if (paced)
            TRY(pacing_end_step(device, &steps[i]));
    }
    return submit ? queue_submit(device) : SHOAL_OK;
}

static bool is_overdue(const shoal_device *device) {
    return device->backend->cancel && device->queue.overdue > device->queue.retired;
}

void queue_drain_at_exit(shoal_device *device, uint64_t nanoseconds) {
    Queue *queue = &device->queue;
    // An older exit handler calls this again, after the driver's own destructors have run.
    if (queue->lost || queue_last_tick(device) <= MAX(queue->drained, queue->retired))
        return;
    uint64_t completed;
    queue->drained = queue_last_tick(device);
    if (!(queue_has_room(queue) && queue_submit(device)))
        poll_timeline(device, queue->submitted, is_overdue(device) ? 0 : nanoseconds, &completed);
    uint64_t undone = device->backend->cancel ? device->backend->cancel(device->state) : 0;
    if (undone)
        faults_note_cancelled(device, queue->commands - undone, false);
}

// A kernel may be endless, so it is awaited for long only if its results can outlive the device.
static void cancel_needless_work(shoal_device *device) {
    enum { PATIENCE = 1000000000 };
    const Heap *heaps = device->pool.heaps;
    bool visible =
        device->deliveries || heaps[MEMORY_USER_HOST].held || heaps[MEMORY_USER_DEVICE].held;
    if (is_overdue(device) ||
        (!visible && queue_wait_for(device, queue_last_tick(device), PATIENCE)))
        queue_cancel(device, false);
}

void queue_close(shoal_device *device) {
    queue_stop_flusher(device);
    if (device->backend->cancel)
        cancel_needless_work(device);
    queue_wait(device, queue_last_tick(device));
    retire(device, UINT64_MAX);
}
