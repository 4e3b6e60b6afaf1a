// The memory in which a device's kernels leave what they print; PrintLog in spirv/prints.h is its
// form.
//
// The log is in device memory, where atomics are quick. It is emptied before each dispatch that
// prints and copied to the host after it, so each has all of the room. Once the dispatch is
// complete, its copy goes to the log callback as text. The caller holds the device's lock.
#pragma once

#include "core/device/queue.h"

// A dispatch that prints waits once this many such are ahead of it.
enum { PRINT_COPIES = 16 };

typedef struct PrintCopy {
    Deferred showing;
    Memory memory;
    uint32_t owner;  // as in PrintLog
    StepFaults step; // of the dispatch that it is for; with no `sites` while it is free
} PrintCopy;

typedef struct Prints {
    Memory log;
    PrintCopy copies[PRINT_COPIES];
    uint32_t dispatches;
    // The dispatches of one launch share a limit, and one note of what was dropped.
    const void *launch;
    uint64_t shown_words, dropped;
    char dropper[256]; // where that note says that it comes from
} Prints;

// Opens the log if need be, and gives what a kernel's print slot is bound to.
shoal_status print_log_binding(shoal_device *device, Binding *binding);
void print_log_close(shoal_device *device);

// 0 if a dispatch that prints can be queued now; else the tick to wait for.
uint64_t print_log_blocker(const Prints *prints);
// These two stand on each side of such a dispatch.
shoal_status print_log_begin(shoal_device *device);
shoal_status print_log_end(shoal_device *device, const Step *step);

// Once work is cancelled, makes the copy that was to follow the dispatch that has been cut short.
void print_log_salvage(Prints *prints);

// print_message.c: the line for one record.
const char *print_describe(Arena *arena, const struct FaultSites *sites, const PrintRecord *record);
