// Faults that show only once a kernel has run, and the data that depends on them.
//
// While a launch that can fault is in flight, it and each later command are kept in a history. As
// they complete, they are traced in order: a fault poisons what its kernel wrote, poison spreads
// from what a command read to what it wrote, and what a command replaces is good again. The caller
// holds the device's lock.
#pragma once

#include "core/device/fault_log.h"
#include "core/device/poison.h"
#include "core/device/queue.h"

// What turns a kernel's FaultRecord or PrintRecord into a message.
typedef struct FaultSites {
    const char *file, *entry;
    const char *text; // of one of Shoal's own kernels: what any fault in it means
    const FaultSite *items;
    uint32_t count;
    const PrintSite *prints;
    uint32_t print_count;
    bool of_operation; // the user wrote only an expression, and knows nothing of the threads
} FaultSites;

static inline const PrintSite *print_site_of(const FaultSites *sites, const PrintRecord *record) {
    return &sites->prints[MIN(record->site & ~PRINT_ADDED_THREAD, sites->print_count - 1)];
}

// fault_message.c. `device` is the label of the one that ran the kernel.
void fault_describe(const FaultSites *sites, const FaultRecord *record, const char *device,
                    char *message, size_t size);

enum { REMEMBERED_FAULTS = 256 };

// Entries of several sizes, from `first` to `end`.
typedef struct History {
    uint8_t *bytes;
    size_t first, end, capacity;
    // The last entry, if that is a replay and nothing has looked at its work since.
    struct HistoryEntry *open_replay;
} History;

typedef struct Faults {
    Log log;
    History history;
    Poison poison;
    uint64_t poisonings; // counts the commands that have spread poison
    // The last launch to fault, whose later dispatches share that fault.
    const void *launch;
    Fault *launch_fault;
    struct {
        Fault *fault;
        uint64_t first, last; // segments; the oldest entry also answers for those that were dropped
    } recent[REMEMBERED_FAULTS]; // for tickets
    uint32_t recent_count;
} Faults;

static inline bool faults_pending(const Faults *faults) {
    return faults->history.first != faults->history.end;
}

// Waits until the logs have room for the step, releasing the lock if they have none.
shoal_status fault_make_room(shoal_device *device, const Step *step);
// These two stand on each side of queueing a step. The first does all that can fail.
shoal_status fault_begin_step(shoal_device *device, Step *step);
void fault_end_step(shoal_device *device, const Step *step, bool queued);
// Traces the commands up to `tick`, which are complete.
void faults_trace(shoal_device *device, uint64_t tick);
// Replays of one recording that follow one another share their records, unless this comes between.
static inline void faults_end_replays(Faults *faults) {
    faults->history.open_replay = NULL;
}

// The fault that some bytes depend on, as far as the commands that are complete tell; or NULL.
Fault *fault_at(const shoal_device *device, Span span, uint64_t size);
// Fails if there is one.
shoal_status fault_check(shoal_device *device, Span span, uint64_t size);
// Fails if that launch, which is complete and could fault, was the last to do so.
shoal_status fault_check_launch(shoal_device *device, const void *launch);
// The host has written these bytes, or they no longer matter.
void fault_clear(shoal_device *device, Span span, uint64_t size);
// A block has a new holder, whom the faults of the last must not reach, even those still to come.
shoal_status fault_disown(shoal_device *device, Block *block);

// The commands after the first `done` were cancelled, and nothing is running.
void faults_note_cancelled(shoal_device *device, uint64_t done, bool interrupted);
// Makes the tickets of those segments fail.
void fault_blame(shoal_device *device, Fault *fault, uint64_t first, uint64_t last);
// The first fault up to `segment` that nobody has been told of; or with `exact`, any in it.
shoal_status faults_report(shoal_device *device, uint64_t segment, bool exact);
void faults_close(shoal_device *device);
