// A device's timeline: order, batching, waiting, and what is put off until work is complete.
// The caller holds the device's lock.
#pragma once

#include "core/device/pool.h"
#include "os/os.h"

#include <stdatomic.h>

// What a command does with some bytes of a block.
typedef struct Use {
    Block *block;
    uint64_t offset, size;
    bool read, written;
    bool replaced; // nothing of their old content is left
    // Of a buffer that a kernel writes: the least that it stores at once, and the layout of what
    // it stores, or NULL where that has no padding.
    uint8_t scalar_size;
    const shoal_layout *layout;
    bool untraced; // as its buffer is
} Use;

// Of a dispatch that can fault or print, or of a replay.
typedef struct StepFaults {
    const struct FaultSites *sites;
    const void *launch;       // only compared, to find the dispatches of one launch
    const struct Step *steps; // of a replay
    uint32_t step_count;
    uint32_t records;      // how many it takes in the fault log
    uint32_t tag;          // the relative tag that its launch block, or the first of them, has
    uint32_t tag_position; // in a launch block that travels with the command; else NOWHERE
    bool continues;        // it is not the first dispatch of its launch
    bool watched;          // its variant has `races`
    bool prints;
    bool unfinished; // it prints, and more dispatches of its launch will follow
    bool repeated;   // it has run before, and printed then
} StepFaults;

// The bit lengths of the numbers that may decide how long a launch takes.
typedef struct Magnitudes {
    uint8_t bits[32];
} Magnitudes;

// What pacing.h needs to know of a step. It is zeros on a device with no watchdog.
typedef struct Effort {
    struct Pace *pace; // of a dispatch's pipeline
    union {
        uint64_t threads;   // of a dispatch, as the device runs them
        double replay_time; // in nanoseconds
    };
    Magnitudes magnitudes;
    bool loops;
    bool opens, closes; // it is the first, or the last, dispatch of its launch
} Effort;

typedef struct Step {
    Command command;
    Use *uses;
    uint32_t use_count;
    StepFaults faults;
    Effort effort;
} Step;

// Runs, with the lock held, once all work queued before it is complete or the device is lost.
typedef struct Deferred {
    struct Deferred *next;
    uint64_t tick, segment;
    void (*run)(shoal_device *device, struct Deferred *deferred);
} Deferred;

// The user's timers have the first timestamp slots, and pacing has the rest.
enum { PACING_SLOTS = 64, TIMER_SLOTS = TIMESTAMP_SLOTS - PACING_SLOTS };

// See pacing.h.
typedef struct Pacing {
    double held;             // nanoseconds of work since the last tick
    const struct Pace *open; // whose launch is being queued between two timestamps; only compared
    uint32_t taken, read;    // count measurements
    uint64_t revision;       // changes when one of them upsets an estimate
} Pacing;

typedef struct Queue {
    uint32_t most_in_flight; // ticks
    uint64_t submitted;      // the last tick started
    uint64_t retired;        // the last tick seen complete
    uint64_t drained;        // the last tick waited for as the process exits
    uint64_t overdue;        // the last tick that a wait with a time limit gave up on
    uint64_t commands;       // all that the back end has taken
    uint32_t queued;         // commands since the last tick
    uint32_t segments;       // the number of the last one within its tick
    bool ticketed;           // a ticket was given after the last command
    uint64_t epoch;          // counts barriers
    bool barrier_owed;
    Deferred *first_deferred, *last_deferred;
    uint32_t timers;
    uint64_t timers_tick; // when the half of the timestamp slots that is not in use is free
    Pacing pacing;
    atomic_bool lost;
    char loss[256];
    // Starts held commands when no further call comes to do it.
    Thread flusher;
    Condition wake_flusher;
    bool flusher_started, flusher_parked, flusher_stopped;
} Queue;

// A busy device cannot end a tick for each ticket, yet a ticket must not answer for later work. So
// tickets cut a tick into segments, whose numbers have the tick in their high bits.
enum { SEGMENT_BITS = 16 };

static inline uint64_t first_segment(uint64_t tick) {
    return tick << SEGMENT_BITS;
}

static inline uint64_t tick_of(uint64_t segment) {
    return segment >> SEGMENT_BITS;
}

uint64_t queue_last_segment(const shoal_device *device);
// Notes that the back end has taken a command.
void queue_count_command(Queue *queue);

void queue_init(Queue *queue, const Adapter *adapter);
void queue_destroy(Queue *queue);
void queue_stop_flusher(shoal_device *device);
// Waits for the device but runs nothing that was put off, which could write to a stack that is
// gone.
void queue_drain_at_exit(shoal_device *device, uint64_t nanoseconds);
// Waits for everything, and runs what was put off.
void queue_close(shoal_device *device);
// Fails if the device is lost.
shoal_status queue_check(const shoal_device *device);
// Passes on a back end's status, remembering a lost device.
shoal_status queue_note_failure(shoal_device *device, shoal_status status);

// Sets the step's barrier from the hazards with the steps before it.
void queue_order(Queue *queue, Step *step);
// Lets queue_order work on steps that are not being queued. The next command gets a barrier.
void queue_forget_hazards(Queue *queue);
// With `submit`, the steps end a tick, after waiting for room if need be.
shoal_status queue_run(shoal_device *device, Step *steps, size_t count, bool submit);
// Whether a tick can end without a wait.
bool queue_has_room(const Queue *queue);
// Ends a tick if anything is queued. May wait for room.
shoal_status queue_submit(shoal_device *device);
// Ends a call that does not block: sees that its work starts. `ticket` may be NULL.
shoal_status queue_settle(shoal_device *device, shoal_ticket *ticket);
// The tick at which all that is queued so far is complete.
uint64_t queue_last_tick(const shoal_device *device);
void queue_defer(shoal_device *device, Deferred *deferred,
                 void (*run)(shoal_device *device, Deferred *deferred));

// Ends the work of a back end that can cancel, and marks what it would have written with a fault.
// With `interrupted`, the call in hand is about to tell its user so.
shoal_status queue_cancel(shoal_device *device, bool interrupted);

// Catches up with the device without waiting.
shoal_status queue_poll(shoal_device *device);
// These release the lock while they wait.
shoal_status queue_wait(shoal_device *device, uint64_t tick);
shoal_status queue_wait_for(shoal_device *device, uint64_t tick, uint64_t nanoseconds);
