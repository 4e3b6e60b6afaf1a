// The race detector's messages.
#include "backend/host/interpreter/races.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct Phrase {
    char text[256];
} Phrase;

static Phrase place_of(const Site *site) {
    Phrase phrase;
    SourceLine line = site->line;
    snprintf(phrase.text, sizeof phrase.text,
             line.column ? "%.230s:%u:%u"
             : line.line ? "%.230s:%u"
                         : "%.230s",
             line.file, line.line, line.column);
    return phrase;
}

// Its global id. With `races` a launch keeps the shape that it was written in.
static Phrase thread_of(const Watcher *watcher, uint32_t group, uint32_t lane) {
    const Lowered *lowered = watcher->plan->lowered;
    const HostDispatch *dispatch = watcher->dispatch;
    const uint8_t *block =
        lowered->block_slot == NOWHERE ? dispatch->block : dispatch->slots[lowered->block_slot];
    uint32_t id[3];
    for (int axis = 0; axis < 3; axis++) {
        uint32_t base = 0;
        if (lowered->base_group[axis] != NOWHERE)
            memcpy(&base, block + lowered->base_group[axis], sizeof base);
        id[axis] = (base + group % dispatch->groups[axis]) * lowered->local_size[axis] +
                   lane % lowered->physical_size[axis];
        group /= dispatch->groups[axis];
        lane /= lowered->physical_size[axis];
    }
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "thread (%u, %u, %u)", id[0], id[1], id[2]);
    return phrase;
}

static Phrase element_of(Machine *machine, const Op *op, uint32_t lane) {
    const Site *site = &machine->watcher->plan->sites[op->site];
    uint64_t offset = address_in_lane(machine, op, lane) - machine->bases[op->access.base];
    Phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, site->stride ? "%.100s[%" PRIu64 "]" : "%.100s",
             site->name, (offset - site->first_element) / MAX(site->stride, 1));
    return phrase;
}

static const char *cure_of(const Watcher *watcher, const Op *op, Sighting earlier, Sighting later) {
    if (earlier.group != later.group)
        return "they are in different workgroups, so use atomics, or two launches";
    if (op->access.base == BASE_WORKGROUP)
        return "put a barrier between them, or use atomics";
    if (earlier.clock < watcher->workgroup_barrier)
        return "the barrier between them orders only workgroup memory, so add storageBarrier(), or "
               "in GLSL memoryBarrierBuffer() ahead of it";
    return "put a barrier for storage memory between them, or use atomics";
}

void report_race(Machine *machine, const Op *op, Sighting earlier, Sighting later) {
    static const char *const verbs[] = {"read", "wrote", "atomically read", "atomically wrote"};
    const Watcher *watcher = machine->watcher;
    const Site *first = &watcher->plan->sites[earlier.site],
               *second = &watcher->plan->sites[later.site];
    snprintf(
        watcher->findings->fault, sizeof watcher->findings->fault,
        "%s: kernel %.64s has a data race on %.128s: %.48s %s it here, and %.48s %s it at %s; %s",
        place_of(second).text, watcher->plan->entry, element_of(machine, op, later.lane).text,
        thread_of(watcher, later.group, later.lane).text, verbs[second->kind],
        thread_of(watcher, earlier.group, earlier.lane).text, verbs[first->kind],
        place_of(first).text, cure_of(watcher, op, earlier, later));
}

void report_missed_barrier(Machine *machine, const Op *op, uint32_t arrived, uint32_t missing) {
    const Watcher *watcher = machine->watcher;
    snprintf(
        watcher->findings->fault, sizeof watcher->findings->fault,
        "%s: kernel %.64s has a barrier that %.48s reached and %.48s missed; every thread of a "
        "workgroup must reach it, so move it out of the branch, or return after it",
        place_of(&watcher->plan->sites[op->site]).text, watcher->plan->entry,
        thread_of(watcher, watcher->group, arrived).text,
        thread_of(watcher, watcher->group, missing).text);
}

void report_nan(Machine *machine, const Op *op, uint32_t lane, const Site *origin) {
    const Watcher *watcher = machine->watcher;
    snprintf(watcher->findings->warning, sizeof watcher->findings->warning,
             "%s: kernel %.64s made a NaN here, which %.48s wrote to %.128s at %s",
             place_of(origin).text, watcher->plan->entry,
             thread_of(watcher, watcher->group, lane).text, element_of(machine, op, lane).text,
             place_of(&watcher->plan->sites[op->site]).text);
}
