#include "core/device/fault.h"

#include "core/device/device.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct Fault {
    uint32_t references;
    bool reported;
    char message[1024];
} Fault;

struct FaultCheck {
    Deferred deferred;
    // Their pipeline is destroyed by a later Deferred, so they outlive this one.
    const FaultSites *sites;
    Block *record;
    Fault *fault; // allocated ahead, so that a fault cannot be lost
    uint32_t use_count;
    Use uses[];
};

static void release(Fault *fault) {
    if (fault && !--fault->references)
        free(fault);
}

static void set_poison(shoal_device *device, Block *block, Fault *fault) {
    if (fault)
        fault->references++;
    device->faults.poisoned += (fault != NULL) - (block->poison != NULL);
    release(block->poison);
    block->poison = fault;
}

void fault_clear(shoal_device *device, Block *block) {
    if (block->poison)
        set_poison(device, block, NULL);
}

static void remember(Faults *faults, Fault *fault, uint64_t tick) {
    if (faults->recent_count == REMEMBERED_FAULTS) {
        release(faults->recent[0].fault);
        faults->recent[1].first_tick = faults->recent[0].first_tick;
        memmove(faults->recent, faults->recent + 1,
                --faults->recent_count * sizeof *faults->recent);
    }
    fault->references++;
    faults->recent[faults->recent_count].fault = fault;
    faults->recent[faults->recent_count].first_tick = tick;
    faults->recent[faults->recent_count++].tick = tick;
}

void fault_blame_tick(shoal_device *device, const Block *block, uint64_t tick) {
    remember(&device->faults, block->poison, tick);
}

static void describe(const shoal_device *device, const FaultSites *sites, const FaultRecord *record,
                     Fault *fault) {
    const FaultSite *site = &sites->items[MIN(record->site, sites->count) - 1];
    if (sites->text) {
        snprintf(fault->message, sizeof fault->message, "%s: %s", sites->file, sites->text);
        return;
    }
    if (site->kind == FAULT_LOOP_CUT) {
        snprintf(fault->message, sizeof fault->message,
                 "%s: kernel %s looped more than 65,535 times, and %s ends loops there; use a GPU "
                 "or an OpenCL device such as PoCL (pocl-opencl-icd)",
                 sites->file, sites->entry, device->label);
        return;
    }
    char place[32] = "";
    if (site->line.line)
        snprintf(place, sizeof place, site->line.column ? ":%u:%u" : ":%u", site->line.line,
                 site->line.column);
    snprintf(fault->message, sizeof fault->message,
             "%s%s: kernel %s %s %s[%" PRId64 "], outside its %u elements, in thread (%u, %u, %u)",
             site->line.file && *site->line.file ? site->line.file : sites->file, place,
             sites->entry, site->kind == FAULT_READ ? "read" : "wrote",
             site->array ? site->array : "an array",
             site->signed_index ? (int64_t)(int32_t)record->index : (int64_t)record->index,
             record->length, record->thread[0], record->thread[1], record->thread[2]);
}

static void run_check(shoal_device *device, Deferred *deferred) {
    FaultCheck *check = (FaultCheck *)deferred;
    Fault *fault = NULL;
    for (uint32_t i = 0; i < check->use_count && !fault; i++)
        if (check->uses[i].read)
            fault = check->uses[i].block->poison;
    const FaultRecord *record =
        check->record ? (const FaultRecord *)span_address((Span){check->record}) : NULL;
    if (!fault && record && record->site && !device->queue.lost) {
        fault = check->fault;
        describe(device, check->sites, record, fault);
        remember(&device->faults, fault, deferred->tick);
    }
    for (uint32_t i = 0; i < check->use_count; i++)
        if (check->uses[i].written && (fault || check->uses[i].replaced))
            set_poison(device, check->uses[i].block, fault);
    device->faults.pending_checks--;
    fault_drop_trace(check);
}

shoal_status fault_prepare_trace(shoal_device *device, const Step *step, FaultCheck **result) {
    *result = NULL;
    bool matters = step->fault_record || device->faults.pending_checks;
    for (uint32_t i = 0; device->faults.poisoned && i < step->use_count; i++)
        matters |= step->uses[i].block->poison != NULL;
    if (!matters || !step->use_count)
        return SHOAL_OK;
    FaultCheck *check = malloc(sizeof *check + step->use_count * sizeof(Use));
    Fault *fault = check && step->fault_record ? calloc(1, sizeof *fault) : NULL;
    if (!check || (step->fault_record && !fault)) {
        free(check);
        return FAIL_NO_MEMORY();
    }
    if (fault)
        fault->references = 1;
    *check = (FaultCheck){.sites = step->fault_sites,
                          .record = step->fault_record,
                          .fault = fault,
                          .use_count = step->use_count};
    memcpy(check->uses, step->uses, step->use_count * sizeof(Use));
    *result = check;
    return SHOAL_OK;
}

void fault_trace(shoal_device *device, FaultCheck *check) {
    if (!check)
        return;
    device->faults.pending_checks++;
    queue_defer(device, &check->deferred, run_check);
}

void fault_drop_trace(FaultCheck *check) {
    if (check)
        release(check->fault);
    free(check);
}

static shoal_status report(Fault *fault) {
    bool again = fault->reported;
    fault->reported = true;
    return FAIL(SHOAL_ERROR_FAULT, "%s%s", fault->message,
                again ? " (a buffer that depends on this is usable again once all of it is written "
                        "or filled)"
                      : "");
}

shoal_status fault_check(const Block *block) {
    return block->poison ? report(block->poison) : SHOAL_OK;
}

shoal_status faults_report(shoal_device *device, uint64_t tick, bool exact) {
    const Faults *faults = &device->faults;
    Fault *first = NULL;
    for (uint32_t i = 0; i < faults->recent_count && faults->recent[i].first_tick <= tick; i++) {
        Fault *fault = faults->recent[i].fault;
        if (first)
            fault->reported = true;
        else if (!fault->reported || (exact && tick <= faults->recent[i].tick))
            first = fault;
    }
    return first ? report(first) : SHOAL_OK;
}

void faults_close(shoal_device *device) {
    for (uint32_t i = 0; i < device->faults.recent_count; i++)
        release(device->faults.recent[i].fault);
}
