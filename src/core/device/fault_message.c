// A fault in words: where it happened, what happened, and the cure.
#include "core/device/fault.h"

#include <inttypes.h>
#include <stdio.h>

static void describe_access(const FaultSite *site, const FaultRecord *record, char *text,
                            size_t size) {
    const char *verb = site->kind == FAULT_READ ? "read" : "wrote";
    int64_t index = site->signed_index ? (int64_t)(int32_t)record->index : (int64_t)record->index;
    if (site->coordinate)
        snprintf(text, size, "%s %s at %s = %" PRId64 ", outside its extent of %u", verb,
                 site->array, site->coordinate, index, record->length);
    else
        snprintf(text, size, "%s %s[%" PRId64 "], outside its %u elements", verb, site->array,
                 index, record->length);
}

void fault_describe(const FaultSites *sites, const FaultRecord *record, const char *device,
                    char *message, size_t size) {
    const FaultSite *site = &sites->items[MIN(record->site - 1, sites->count - 1)];
    const uint32_t *thread = record->thread;
    if (sites->text) {
        snprintf(message, size, "%s: %s", sites->file, sites->text);
        return;
    }
    if (site->kind == FAULT_LOOP_CUT) {
        snprintf(message, size,
                 "%s: kernel %s looped more than 65,535 times, and %s ends loops there; use a GPU "
                 "or the device `host`",
                 sites->file, sites->entry, device);
        return;
    }
    const char *file = site->line.file && *site->line.file ? site->line.file : sites->file;
    char place[32] = "", access[400];
    if (site->line.line)
        snprintf(place, sizeof place, site->line.column ? ":%u:%u" : ":%u", site->line.line,
                 site->line.column);
    if (site->kind == FAULT_ASSERT) {
        snprintf(message, size, "%s%s: an assert failed in kernel %s, in thread (%u, %u, %u)%s",
                 file, place, sites->entry, thread[0], thread[1], thread[2],
                 record->index ? ", which was added to fill out a workgroup" : "");
        return;
    }
    if (site->kind == FAULT_ADDED_THREAD) {
        snprintf(message, size,
                 "%s%s: the threads of kernel %s cooperate, so the launch is rounded up to whole "
                 "workgroups, and thread (%u, %u, %u), which was not asked for, would write its "
                 "own element of %s; skip the store in such threads, or ask for whole workgroups",
                 file, place, sites->entry, thread[0], thread[1], thread[2], site->array);
        return;
    }
    if (site->kind == FAULT_MISALIGNED) {
        snprintf(
            message, size,
            "%s%s: in kernel %s, a cooperative matrix in %s is not aligned as %s requires; make "
            "its offset and its stride multiples of 16 bytes",
            file, place, sites->entry, site->array, device);
        return;
    }
    describe_access(site, record, access, sizeof access);
    if (sites->of_operation) {
        snprintf(message, size,
                 "%s%s: %s %s; check the arrays' lengths and `count`, or guard the access", file,
                 place, sites->file, access);
        return;
    }
    snprintf(message, size,
             "%s%s: kernel %s %s, in thread (%u, %u, %u); check the sizes and the launch, guard "
             "the access, or set `lenient` to read zeros and drop writes there",
             file, place, sites->entry, access, thread[0], thread[1], thread[2]);
}
