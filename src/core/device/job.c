#include "core/device/job.h"

#include "core/device/recovery.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct Running {
    Job job;
    JobWork work;
    void *state;
} Running;

static void run_work(Arena *arena, void *state) {
    Running *running = state;
    running->job.arena = arena;
    running->work(&running->job, running->state);
}

static void run_and_give_back(Arena *arena, void *state) {
    shoal_status status = arena_try(arena, run_work, state);
    job_give_back(&((Running *)state)->job);
    arena_check(arena, status);
}

shoal_status job_run(shoal_device *device, JobWork work, void *state) {
    TRY(device_lock(device));
    shoal_status status =
        arena_try_once(run_and_give_back, &(Running){{.device = device}, work, state});
    device_unlock(device);
    return status;
}

void job_nest(Job *job, JobWork work, void *state) {
    job_flush(job, false);
    Running running = {{.device = job->device, .stream = job->stream}, work, state};
    arena_check(job->arena, arena_try_once(run_and_give_back, &running));
}

void job_give_back(Job *job) {
    while (job->borrowed.count) {
        Block *block = job->borrowed.items[--job->borrowed.count];
        if (block)
            pool_give(job->device, block);
    }
}

// Makes room first, so that a block is never without an owner.
static Block **next_borrowed(Job *job) {
    PUSH(job->arena, job->borrowed, NULL);
    return &job->borrowed.items[job->borrowed.count - 1];
}

Block *job_borrow(Job *job, MemoryKind kind, uint64_t size) {
    Block **place = next_borrowed(job), *block;
    arena_check(job->arena, pool_take(job->device, kind, size, &block));
    return *place = block;
}

Block *job_wrap(Job *job, Memory memory, uint64_t skew) {
    Block **place = next_borrowed(job), *block;
    arena_check(job->arena, pool_wrap(job->device, memory, skew, &block));
    return *place = block;
}

Block *job_keep(Job *job, Block *block) {
    for (uint32_t i = 0; i < job->borrowed.count; i++)
        if (job->borrowed.items[i] == block)
            job->borrowed.items[i] = NULL;
    return block;
}

Step *job_add(Job *job, CommandKind kind, uint32_t use_count) {
    Use *uses = NEW_ARRAY(job->arena, Use, use_count);
    PUSH(job->arena, job->steps,
         (Step){.command = {kind, .stream = job->stream}, .uses = uses, .use_count = use_count});
    return job_last_step(job);
}

Step *job_last_step(const Job *job) {
    return &job->steps.items[job->steps.count - 1];
}

void job_add_use(Job *job, Use use) {
    Step *step = job_last_step(job);
    Use *uses = NEW_ARRAY(job->arena, Use, step->use_count + 1);
    memcpy(uses, step->uses, step->use_count * sizeof *uses);
    uses[step->use_count++] = use;
    step->uses = uses;
}

static Use write_of(Span to, uint64_t size) {
    return (Use){to.block, to.offset, size, .written = true, .replaced = true};
}

void job_copy(Job *job, Span to, Span from, uint64_t size) {
    if (!size)
        return;
    Step *step = job_add(job, COMMAND_COPY, 2);
    step->uses[0] = write_of(to, size);
    step->uses[1] = (Use){from.block, from.offset, size, .read = true};
    step->command.copy.to = to.block->memory;
    step->command.copy.to_offset = to.block->offset + to.offset;
    step->command.copy.from = from.block->memory;
    step->command.copy.from_offset = from.block->offset + from.offset;
    step->command.copy.size = size;
}

void job_fill(Job *job, Span to, uint64_t size, uint32_t pattern) {
    uint64_t head = MIN(size, -(to.block->offset + to.offset) % 4), body = (size - head) / 4 * 4;
    uint32_t twice[] = {pattern, pattern};
    if (body) {
        Step *step = job_add(job, COMMAND_FILL, 1);
        step->uses[0] = write_of(span_after(to, head), body);
        step->command.fill.memory = to.block->memory;
        step->command.fill.offset = to.block->offset + to.offset + head;
        step->command.fill.size = body;
        memcpy(&step->command.fill.pattern, (const char *)twice + head, sizeof pattern);
    }
    if (body == size)
        return;
    Span ends = {job_borrow(job, MEMORY_HOST, sizeof twice)};
    memcpy(span_address(ends), twice, sizeof twice);
    job_copy(job, to, ends, head);
    job_copy(job, span_after(to, head + body), span_after(ends, head), size - head - body);
}

typedef struct Timer {
    Deferred deferred;
    uint32_t slot;
    Tallies tallies;
} Timer;

static void add_time(const shoal_device *device, uint32_t slot, Tallies tallies) {
    double seconds = 0;
    if (device->queue.lost || !has_tallies(tallies))
        return;
    if (device->backend->elapsed(device->state, slot, slot + 1, &seconds))
        seconds = NAN;
    double *const sums[] = {tallies.user, tallies.profile, tallies.tuning};
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        if (sums[i])
            *sums[i] += seconds <= 0 ? DBL_MIN : seconds;
}

static void read_timer(shoal_device *device, Deferred *deferred) {
    Timer *timer = (Timer *)deferred;
    add_time(device, timer->slot, timer->tallies);
    free(timer);
}

// The other sums may be on a stack that is gone.
void job_profile_at_exit(shoal_device *device) {
    enum { PATIENCE = 2000000000 };
    uint64_t completed;
    queue_drain_at_exit(device, PATIENCE);
    if (device->backend->completed(device->state, &completed))
        return;
    for (Deferred *next = device->queue.first_deferred; next && next->tick <= completed;
         next = next->next)
        if (next->run == read_timer)
            add_time(device, ((Timer *)next)->slot,
                     (Tallies){.profile = ((Timer *)next)->tallies.profile});
}

bool job_timer_is_free(const Job *job) {
    const Queue *queue = &job->device->queue;
    return queue->timers * 2 % (TIMER_SLOTS / 2) || queue->timers_tick <= queue->retired;
}

uint32_t job_start_timer(Job *job) {
    Queue *queue = &job->device->queue;

    uint32_t slot = queue->timers++ * 2 % TIMER_SLOTS;
    if (slot % (TIMER_SLOTS / 2) == 0) {
        // The half of the slots that starts here must have been read before it is used again.
        uint64_t last_use = queue->timers_tick;
        queue->timers_tick = queue_last_tick(job->device);
        arena_check(job->arena, queue_wait(job->device, last_use));
    }
    job_add(job, COMMAND_TIMESTAMP, 0)->command.timestamp = slot;
    return slot;
}

void job_end_timer(Job *job, uint32_t timer, Tallies tallies) {
    job_add(job, COMMAND_TIMESTAMP, 0)->command.timestamp = timer + 1;
    job_flush(job, false);
    Timer *reading = malloc(sizeof *reading);
    if (!reading)
        arena_unwind(job->arena, FAIL_NO_MEMORY());
    *reading = (Timer){.slot = timer, .tallies = tallies};
    queue_defer(job->device, &reading->deferred, read_timer);
}

void job_cancel_timers(shoal_device *device, const double *seconds) {
    if (!device_lock_to_free(device))
        return;
    for (Deferred *next = device->queue.first_deferred; next; next = next->next)
        if (next->run == read_timer && ((Timer *)next)->tallies.user == seconds)
            ((Timer *)next)->tallies.user = NULL;
    device_unlock(device);
}

void job_queue(Job *job, Step *steps, size_t count, bool submit) {
    if (recovery_is_due(job->device, steps, count))
        recovery_run(job, steps, count, submit);
    else
        arena_check(job->arena, queue_run(job->device, steps, count, submit));
}

uint64_t job_flush(Job *job, bool submit) {
    uint32_t count = job->steps.count;
    job->steps.count = 0;
    job_queue(job, job->steps.items, count, submit);
    return queue_last_tick(job->device);
}

void job_finish(Job *job) {
    arena_check(job->arena, queue_wait(job->device, job_flush(job, true)));
}

void job_settle(Job *job, shoal_ticket *ticket) {
    job_flush(job, ticket && queue_has_room(&job->device->queue));
    arena_check(job->arena, queue_settle(job->device, ticket));
}
