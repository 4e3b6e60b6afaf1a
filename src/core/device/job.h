// One call's work on a device: the steps that it will queue and the blocks that it borrows.
//
// Steps are gathered before any is queued, so that a call that fails for want of memory has changed
// nothing. All here runs inside job_run, with the device's lock held, and fails by unwinding.
#pragma once

#include "core/device/device.h"

typedef struct Job {
    Arena *arena;
    shoal_device *device;
    LIST(Step) steps;
    LIST(Block *) borrowed;
    uint32_t fault_base, fault_records; // for the relative tags of its dispatches
    void *stream;                       // of its commands
} Job;

typedef void (*JobWork)(Job *job, void *state);

// Locks the device, runs `work`, and gives back what that borrowed.
shoal_status job_run(shoal_device *device, JobWork work, void *state);
// Queues the steps so far, then runs a job within this one, so that a long loop holds no memory.
void job_nest(Job *job, JobWork work, void *state);
void job_give_back(Job *job);

Block *job_borrow(Job *job, MemoryKind kind, uint64_t size);
Block *job_wrap(Job *job, Memory memory, uint64_t skew);
// Makes a borrowed block the caller's.
Block *job_keep(Job *job, Block *block);

Step *job_add(Job *job, CommandKind kind, uint32_t use_count);
Step *job_last_step(const Job *job);
// To the last step.
void job_add_use(Job *job, Use use);
void job_copy(Job *job, Span to, Span from, uint64_t size);
// Any offset and size. The pattern's first byte lands at `to`.
void job_fill(Job *job, Span to, uint64_t size, uint32_t pattern);

// The sums that a time on the device is added to. Each may be NULL.
typedef struct Tallies {
    double *user, *profile, *tuning;
} Tallies;

static inline bool has_tallies(Tallies tallies) {
    return tallies.user || tallies.profile || tallies.tuning;
}

// Whether job_start_timer would not have to wait for earlier timers.
bool job_timer_is_free(const Job *job);
// Adds the time on the device between these two, which is more than 0, once that is complete.
uint32_t job_start_timer(Job *job);
void job_end_timer(Job *job, uint32_t timer, Tallies tallies);

// After a call has failed, so that nothing is written to `seconds` later. It takes the lock itself.
void job_cancel_timers(shoal_device *device, const double *seconds);

// As the process exits, waits a little for the device, and adds to the profile what has been timed.
void job_profile_at_exit(shoal_device *device);

// Queues steps that were gathered earlier. With `submit` they end a tick.
void job_queue(Job *job, Step *steps, size_t count, bool submit);
// Queues the steps gathered so far. With `submit` they end a tick, which it returns.
uint64_t job_flush(Job *job, bool submit);
// Queues them, and waits for them.
void job_finish(Job *job);
// Queues them as a call that does not block. `ticket` may be NULL.
void job_settle(Job *job, shoal_ticket *ticket);
