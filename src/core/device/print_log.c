#include "core/device/print_log.h"

#include "core/device/context.h"
#include "core/device/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

shoal_status print_log_binding(shoal_device *device, Binding *binding) {
    *binding = (Binding){&device->prints.log, 0, sizeof(PrintLog), .written = true};
    return log_create(device, binding->memory, MEMORY_DEVICE, sizeof(PrintLog));
}

void print_log_close(shoal_device *device) {
    Prints *prints = &device->prints;
    log_destroy(device, &prints->log);
    for (uint32_t i = 0; i < PRINT_COPIES; i++)
        log_destroy(device, &prints->copies[i].memory);
}

uint64_t print_log_blocker(const Prints *prints) {
    uint64_t tick = UINT64_MAX;
    for (const PrintCopy *copy = prints->copies; copy < prints->copies + PRINT_COPIES; copy++)
        tick = MIN(tick, copy->step.sites ? copy->showing.tick : 0);
    return tick;
}

// The first, so that no more are ever allocated than are in flight at once.
static PrintCopy *free_copy(Prints *prints) {
    PrintCopy *copy = prints->copies;
    while (copy->step.sites)
        copy++;
    return copy;
}

static shoal_status fill(shoal_device *device, uint64_t offset, uint64_t size, uint32_t pattern) {
    return log_execute(
        device, (Command){COMMAND_FILL, .fill = {&device->prints.log, offset, size, pattern}});
}

shoal_status print_log_begin(shoal_device *device) {
    PrintCopy *copy = free_copy(&device->prints);
    TRY(log_create(device, &copy->memory, pool_readback_kind(device), sizeof(PrintLog)));
    // Should the work be cancelled, the copy must not still hold an earlier dispatch's lines.
    memset(copy->memory.mapped, 0, offsetof(PrintLog, words));
    copy->owner = ++device->prints.dispatches;
    TRY(fill(device, 0, offsetof(PrintLog, words), 0));
    return device->backend->cancel
               ? fill(device, offsetof(PrintLog, owner), sizeof copy->owner, copy->owner)
               : SHOAL_OK;
}

void print_log_salvage(Prints *prints) {
    const PrintLog *log = (const PrintLog *)prints->log.mapped;
    for (PrintCopy *copy = prints->copies; log && copy < prints->copies + PRINT_COPIES; copy++)
        if (copy->step.sites && copy->owner == log->owner)
            memcpy(copy->memory.mapped, log, sizeof *log);
}

// By thread, with x counting fastest. A thread's own records lie in the order of its printing.
static int compare_records(const void *first, const void *second) {
    const PrintRecord *a = *(const PrintRecord *const *)first;
    const PrintRecord *b = *(const PrintRecord *const *)second;
    for (int axis = 2; axis >= 0; axis--)
        if (a->thread[axis] != b->thread[axis])
            return a->thread[axis] < b->thread[axis] ? -1 : 1;
    return (a > b) - (a < b);
}

static uint32_t record_words(const FaultSites *sites, const PrintRecord *record) {
    return PRINT_RECORD_WORDS + print_site_of(sites, record)->words;
}

typedef struct Showing {
    shoal_device *device;
    const FaultSites *sites;
    const PrintLog *log;
} Showing;

static void show_records(Arena *arena, void *state) {
    const Showing *showing = state;
    Prints *prints = &showing->device->prints;
    LIST(const PrintRecord *) records = {0};
    for (uint32_t at = 0; at < MIN(showing->log->used, PRINT_LOG_WORDS);) {
        const PrintRecord *record = (const PrintRecord *)&showing->log->words[at];
        at += record_words(showing->sites, record);
        prints->dropped++; // until it is shown
        PUSH(arena, records, record);
    }
    if (records.count)
        qsort((void *)records.items, records.count, sizeof *records.items, compare_records);
    // The log itself has limited the first dispatch of a launch.
    uint64_t room = prints->shown_words ? PRINT_LOG_WORDS : UINT64_MAX;
    for (uint32_t i = 0; i < records.count && prints->shown_words < room; i++) {
        context_log_text(showing->device->context, SHOAL_LOG_PRINT,
                         print_describe(arena, showing->sites, records.items[i]));
        prints->shown_words += record_words(showing->sites, records.items[i]);
        prints->dropped--;
    }
}

static void end_launch(shoal_device *device) {
    Prints *prints = &device->prints;
    if (prints->dropped)
        context_log(device->context, SHOAL_LOG_PRINT,
                    "%s printed more than a launch has room for, and %" PRIu64
                    " of its lines were dropped; print from fewer threads",
                    prints->dropper, prints->dropped);
    prints->shown_words = prints->dropped = 0;
}

static void show_copy(shoal_device *device, Deferred *deferred) {
    PrintCopy *copy = (PrintCopy *)deferred;
    Prints *prints = &device->prints;
    StepFaults step = copy->step;
    copy->step.sites = NULL;
    if (device->queue.lost || step.repeated)
        return;
    if (!step.continues || step.launch != prints->launch)
        end_launch(device);
    prints->launch = step.launch;
    Showing showing = {device, step.sites, (const PrintLog *)copy->memory.mapped};
    prints->dropped += showing.log->dropped[0] | (uint64_t)showing.log->dropped[1] << 32;
    // Lines for which the host has no memory count as dropped.
    if (showing.log->used)
        (void)arena_try_once(show_records, &showing);
    if (prints->dropped)
        snprintf(prints->dropper, sizeof prints->dropper, "%s: kernel %s", step.sites->file,
                 step.sites->entry);
    if (!step.unfinished)
        end_launch(device);
}

shoal_status print_log_end(shoal_device *device, const Step *step) {
    Prints *prints = &device->prints;
    PrintCopy *copy = free_copy(prints);
    TRY(log_execute(device, (Command){COMMAND_COPY, .copy = {&copy->memory, &prints->log, 0, 0,
                                                             sizeof(PrintLog)}}));
    copy->step = step->faults;
    queue_defer(device, &copy->showing, show_copy);
    return SHOAL_OK;
}
