// Faults that show only once a kernel has run, and the data that depends on them.
//
// While a launch that can fault is in flight, each later command is kept as a FaultCheck. When they
// are complete, the checks run in order: a fault poisons what its kernel wrote, and poison spreads
// from what a command read to what it wrote. The caller holds the device's lock.
#pragma once

#include "core/device/queue.h"

typedef struct FaultCheck FaultCheck;

// What turns a kernel's FaultRecord into a message.
typedef struct FaultSites {
    const char *file, *entry;
    const char *text; // of one of Shoal's own kernels: what any fault in it means
    const FaultSite *items;
    uint32_t count;
} FaultSites;

enum { REMEMBERED_FAULTS = 256 };

typedef struct Faults {
    uint32_t pending_checks, poisoned; // how many there are
    struct {
        struct Fault *fault;
        uint64_t first_tick, tick; // the oldest entry also answers for those that were dropped
    } recent[REMEMBERED_FAULTS];   // for tickets
    uint32_t recent_count;
} Faults;

// Does all that can fail before the step is queued. `result` is NULL when there is nothing to do.
shoal_status fault_prepare_trace(shoal_device *device, const Step *step, FaultCheck **result);
void fault_trace(shoal_device *device, FaultCheck *check);
void fault_drop_trace(FaultCheck *check);

// Fails if the content of a block, whose writes are complete, depends on a fault.
shoal_status fault_check(const Block *block);
void fault_clear(shoal_device *device, Block *block);
// Makes the ticket of `tick` fail with the block's poison.
void fault_blame_tick(shoal_device *device, const Block *block, uint64_t tick);
// The first fault up to `tick` that nobody has been told of; or with `exact`, any at that tick.
shoal_status faults_report(shoal_device *device, uint64_t tick, bool exact);
void faults_close(shoal_device *device);
