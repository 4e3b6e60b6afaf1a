#include "core/device/fault.h"

#include "core/device/context.h"
#include "core/device/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A command that is in flight. Its blocks outlive it, and so do its sites and recorded steps,
// which are destroyed by a later Deferred.
typedef struct HistoryEntry {
    uint64_t segment;
    StepFaults faults;
    uint32_t serial; // of its first record
    uint32_t use_count;
    CommandKind kind;
    bool repeated;      // it stands for several replays in a row
    Findings *findings; // of a dispatch that is watched
    Use uses[];
} HistoryEntry;

static size_t entry_size(uint32_t use_count) {
    return sizeof(HistoryEntry) + use_count * sizeof(Use);
}

static HistoryEntry *first_entry(const History *history) {
    return (HistoryEntry *)(history->bytes + history->first);
}

static shoal_status reserve_entry(History *history, uint32_t use_count) {
    size_t wanted = history->end - history->first + entry_size(use_count);
    if (history->end + entry_size(use_count) <= history->capacity)
        return SHOAL_OK;
    history->open_replay = NULL;
    // With half of it free, entries are moved seldom enough to cost nothing.
    if (2 * wanted > history->capacity) {
        size_t capacity = MAX(4 * wanted, KIB(4));
        uint8_t *bytes = realloc(history->bytes, capacity);
        if (!bytes)
            return FAIL_NO_MEMORY();
        history->bytes = bytes;
        history->capacity = capacity;
    }
    history->end -= history->first;
    memmove(history->bytes, history->bytes + history->first, history->end);
    history->first = 0;
    return SHOAL_OK;
}

// A replay keeps no uses, since its steps have them.
static uint32_t kept_uses(const Step *step) {
    return step->faults.steps ? 0 : step->use_count;
}

static void add_entry(shoal_device *device, const Step *step) {
    Faults *faults = &device->faults;
    History *history = &faults->history;
    HistoryEntry *entry = (HistoryEntry *)(history->bytes + history->end);
    *entry = (HistoryEntry){queue_last_segment(device), step->faults, faults->log.next,
                            kept_uses(step), step->command.kind};
    entry->findings = step->faults.watched ? step->command.dispatch.findings : NULL;
    for (uint32_t i = 0; i < entry->use_count; i++)
        entry->uses[i] = step->uses[i];
    history->end += entry_size(entry->use_count);
    history->open_replay = step->faults.steps ? entry : NULL;
    faults->log.next += step->faults.records;
}

static bool needs_entry(const Faults *faults, const Step *step) {
    return step->faults.records || step->faults.watched ||
           (step->use_count && (faults_pending(faults) || faults->poison.count));
}

static bool repeats_replay(const Faults *faults, const Step *step) {
    const HistoryEntry *open = faults->history.open_replay;
    return open && open->faults.steps == step->faults.steps && !faults->log.device.size;
}

static bool is_relative(const Step *step) {
    return step->faults.steps || step->faults.tag_position == NOWHERE;
}

static void write_tag(const Step *step, uint32_t tag) {
    memcpy((uint8_t *)step->command.dispatch.block + step->faults.tag_position, &tag, sizeof tag);
}

shoal_status fault_make_room(shoal_device *device, const Step *step) {
    Faults *faults = &device->faults;
    for (;;) {
        uint64_t blocker = step->faults.prints ? print_log_blocker(&device->prints) : 0;
        if (blocker)
            TRY(queue_wait(device, blocker));
        else if (fault_log_has_room(&faults->log, step->faults.records))
            return SHOAL_OK;
        else
            TRY(faults_pending(faults)
                    ? queue_wait(device, tick_of(first_entry(&faults->history)->segment))
                    : fault_log_restart(device));
    }
}

shoal_status fault_begin_step(shoal_device *device, Step *step) {
    Faults *faults = &device->faults;
    if (!needs_entry(faults, step) || repeats_replay(faults, step))
        return SHOAL_OK;
    faults_end_replays(faults);
    TRY(reserve_entry(&faults->history, kept_uses(step)));
    if (step->faults.records && is_relative(step))
        TRY(fault_log_rebase(device, step->faults.tag));
    if (step->faults.watched && !(step->command.dispatch.findings = calloc(1, sizeof(Findings))))
        return FAIL_NO_MEMORY();
    if (step->faults.records && !is_relative(step))
        write_tag(step, faults->log.next);
    return SHOAL_OK;
}

void fault_end_step(shoal_device *device, const Step *step, bool queued) {
    Faults *faults = &device->faults;
    if (step->faults.records && is_relative(step))
        faults->log.base_used_until[fault_tag_base(step->faults.tag)] = queue_last_tick(device);
    else if (step->faults.records)
        write_tag(step, step->faults.tag); // as a recording of this step has it
    if (queued && repeats_replay(faults, step)) {
        faults->history.open_replay->segment = queue_last_segment(device);
        faults->history.open_replay->repeated = true;
    } else if (queued && needs_entry(faults, step)) {
        add_entry(device, step);
    } else if (step->faults.watched) {
        free(step->command.dispatch.findings);
    }
}

void fault_blame(shoal_device *device, Fault *fault, uint64_t first, uint64_t last) {
    Faults *faults = &device->faults;
    if (faults->recent_count == REMEMBERED_FAULTS) {
        fault_release(faults->recent[0].fault);
        faults->recent[1].first = faults->recent[0].first;
        memmove(faults->recent, faults->recent + 1,
                --faults->recent_count * sizeof *faults->recent);
    }
    faults->recent[faults->recent_count].fault = fault_retain(fault);
    faults->recent[faults->recent_count].first = first;
    faults->recent[faults->recent_count++].last = last;
}

// A fault that cannot be remembered must still fail every read that depends on it.
static void lose_device(shoal_device *device) {
    queue_note_failure(device, FAIL(SHOAL_ERROR_DEVICE_LOST,
                                    "a kernel faulted, and the host has no memory to trace that"));
}

// With one reference.
static Fault *new_fault(shoal_device *device) {
    Fault *fault = calloc(1, sizeof *fault);
    if (fault)
        fault->references = 1;
    else
        lose_device(device);
    return fault;
}

static Fault *recorded_fault(shoal_device *device, const FaultSites *sites,
                             const FaultRecord *record) {
    Fault *fault = new_fault(device);
    if (!fault)
        return NULL;
    fault->site = &sites->items[MIN(record->site, sites->count)];
    fault_describe(sites, record, device->label, fault->message, sizeof fault->message);
    return fault;
}

static Fault *found_fault(shoal_device *device, const Findings *findings) {
    if (findings && *findings->warning)
        context_log(device->context, SHOAL_LOG_WARNING, "%s", findings->warning);
    Fault *fault = findings && *findings->fault ? new_fault(device) : NULL;
    if (fault) {
        fault->site = fault;
        snprintf(fault->message, sizeof fault->message, "%s", findings->fault);
    }
    return fault;
}

static Region region_used(const shoal_device *device, const Use *use) {
    return region_of(device, (Span){use->block, use->offset}, use->size);
}

static void spread(shoal_device *device, Region region, Fault *fault) {
    device->faults.poisonings++;
    if (!poison_add(&device->faults.poison, region, fault))
        lose_device(device);
}

// A copy carries each poisoned part to its own place.
static void trace_copy(shoal_device *device, const Use *uses) {
    Poison *poison = &device->faults.poison;
    Region to = region_used(device, &uses[0]), from = region_used(device, &uses[1]);
    uint64_t shift = to.start - from.start;
    poison_remove(poison, to);
    for (PoisonedRegion part; (part = poison_find(poison, from)).fault;
         from.start = part.region.end)
        spread(device, (Region){to.space, part.region.start + shift, part.region.end + shift},
               part.fault);
}

// The fault that a command's results depend on, with a reference; or NULL.
static Fault *cause_of(shoal_device *device, const HistoryEntry *entry, const Use *uses) {
    Faults *faults = &device->faults;
    const StepFaults *step = &entry->faults;
    if (step->records && step->continues && step->launch == faults->launch)
        return fault_retain(faults->launch_fault);
    for (uint32_t i = 0; faults->poison.count && i < entry->use_count; i++) {
        Fault *inherited = poison_find(&faults->poison, region_used(device, &uses[i])).fault;
        if (uses[i].read && inherited)
            return fault_retain(inherited);
    }
    const FaultRecord *record =
        step->records && !device->queue.lost ? fault_log_record(&faults->log, entry->serial) : NULL;
    Fault *fault =
        record ? recorded_fault(device, step->sites, record) : found_fault(device, entry->findings);
    if (!fault)
        return NULL;
    fault_blame(device, fault, entry->segment, entry->segment);
    fault_release(faults->launch_fault);
    faults->launch_fault = fault_retain(fault);
    faults->launch = step->launch;
    return fault;
}

static void trace_command(shoal_device *device, const HistoryEntry *entry, const Use *uses) {
    Faults *faults = &device->faults;
    if (!entry->faults.continues && entry->faults.launch == faults->launch)
        faults->launch = NULL;
    if (!faults->poison.count && !faults->launch && !entry->findings &&
        !(entry->faults.records && fault_log_record(&faults->log, entry->serial)))
        return;
    if (entry->kind == COMMAND_COPY) {
        trace_copy(device, uses);
        return;
    }
    Fault *fault = cause_of(device, entry, uses);
    for (uint32_t i = 0; i < entry->use_count; i++) {
        if (uses[i].written && fault && !uses[i].untraced)
            spread(device, region_used(device, &uses[i]), fault);
        else if (uses[i].replaced)
            poison_remove(&faults->poison, region_used(device, &uses[i]));
    }
    fault_release(fault);
}

static void trace_replay(shoal_device *device, const HistoryEntry *replay) {
    const Faults *faults = &device->faults;
    bool matters = faults->poison.count;
    for (uint32_t i = 0; !matters && i < replay->faults.records; i++)
        matters = fault_log_record(&faults->log, replay->serial + i);
    // A second round takes poison from the last steps to the first.
    for (int round = 0; matters && round <= replay->repeated; round++)
        for (uint32_t i = 0; i < replay->faults.step_count; i++) {
            const Step *step = &replay->faults.steps[i];
            HistoryEntry entry = {replay->segment, step->faults,
                                  replay->serial + fault_tag_offset(step->faults.tag),
                                  step->use_count, step->command.kind};
            trace_command(device, &entry, step->uses);
        }
}

void faults_trace(shoal_device *device, uint64_t tick) {
    Faults *faults = &device->faults;
    History *history = &faults->history;
    while (faults_pending(faults) && tick_of(first_entry(history)->segment) <= tick) {
        const HistoryEntry *entry = first_entry(history);
        if (entry->faults.steps)
            trace_replay(device, entry);
        else
            trace_command(device, entry, entry->uses);
        free(entry->findings);
        faults->log.oldest = entry->serial + entry->faults.records;
        history->first += entry_size(entry->use_count);
    }
    if (!faults_pending(faults))
        *history = (History){history->bytes, .capacity = history->capacity};
}

typedef struct Cancelling {
    shoal_device *device;
    uint64_t done;
    Fault *fault;
} Cancelling;

static void poison_if_unfinished(Block *block, void *state) {
    const Cancelling *cancelling = state;
    if (block->last_writer > cancelling->done && block->size)
        spread(cancelling->device, region_of(cancelling->device, (Span){block}, block->size),
               cancelling->fault);
}

void faults_note_cancelled(shoal_device *device, uint64_t done, bool interrupted) {
    // Tracing comes first, since a cancelled command has not made good what it was to replace.
    faults_trace(device, queue_last_tick(device));
    Fault *fault = new_fault(device);
    if (!fault)
        return;
    snprintf(fault->message, sizeof fault->message, "work on %s was %s before it was done",
             device->label, interrupted ? "interrupted" : "cancelled");
    // An asynchronous call's host arrays have no other way to tell of it than the next wait.
    fault->reported = interrupted && !device->deliveries;
    fault->site = fault;
    pool_visit(device, poison_if_unfinished, &(Cancelling){device, done, fault});
    if (queue_last_tick(device) > device->queue.retired)
        fault_blame(device, fault, first_segment(device->queue.retired + 1),
                    queue_last_segment(device));
    fault_release(fault);
}

Fault *fault_at(const shoal_device *device, Span span, uint64_t size) {
    const Poison *poison = &device->faults.poison;
    return poison->count ? poison_find(poison, region_of(device, span, size)).fault : NULL;
}

void fault_clear(shoal_device *device, Span span, uint64_t size) {
    if (device->faults.poison.count)
        poison_remove(&device->faults.poison, region_of(device, span, size));
}

shoal_status fault_disown(shoal_device *device, Block *block) {
    Faults *faults = &device->faults;
    fault_clear(device, (Span){block}, block->capacity);
    if (block->used_until <= device->queue.retired || !faults_pending(faults))
        return SHOAL_OK;
    TRY(reserve_entry(&faults->history, 1));
    Use all = {block, .size = block->capacity, .written = true, .replaced = true};
    add_entry(device, &(Step){{COMMAND_FILL}, &all, 1});
    block->used_until = queue_last_tick(device);
    return SHOAL_OK;
}

static shoal_status report(Faults *faults, Fault *fault) {
    bool again = fault->reported;
    fault->reported = true;
    // A loop makes the same mistake many times, and the user needs to hear of it once.
    for (uint32_t i = 0; i < faults->recent_count; i++)
        faults->recent[i].fault->reported |= faults->recent[i].fault->site == fault->site;
    return FAIL(SHOAL_ERROR_FAULT, "%s%s", fault->message,
                again ? " (data that depends on this is good again once it is rewritten)" : "");
}

shoal_status fault_check(shoal_device *device, Span span, uint64_t size) {
    TRY(queue_check(device));
    Fault *fault = fault_at(device, span, size);
    return fault ? report(&device->faults, fault) : SHOAL_OK;
}

shoal_status fault_check_launch(shoal_device *device, const void *launch) {
    Faults *faults = &device->faults;
    return faults->launch == launch ? report(faults, faults->launch_fault) : SHOAL_OK;
}

shoal_status faults_report(shoal_device *device, uint64_t segment, bool exact) {
    Faults *faults = &device->faults;
    TRY(queue_check(device));
    Fault *first = NULL;
    for (uint32_t i = 0; i < faults->recent_count && faults->recent[i].first <= segment; i++) {
        Fault *fault = faults->recent[i].fault;
        if (first)
            fault->reported = true;
        else if (!fault->reported || (exact && segment <= faults->recent[i].last))
            first = fault;
    }
    return first ? report(faults, first) : SHOAL_OK;
}

void faults_close(shoal_device *device) {
    Faults *faults = &device->faults;
    for (uint32_t i = 0; i < faults->recent_count; i++)
        fault_release(faults->recent[i].fault);
    fault_release(faults->launch_fault);
    poison_free(&faults->poison);
    free(faults->history.bytes);
    fault_log_close(device);
}
