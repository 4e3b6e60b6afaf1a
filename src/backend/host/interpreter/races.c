// Finds data races, and barriers that some threads miss.
//
// Workgroups run one after another, and each word of memory has a shadow with the last few accesses
// to it. Two accesses race if they are by different threads, one writes, they are not both atomic,
// and nothing orders them. That does not depend on the order in which they happened to run. Threads
// that all write the same value are let pass, since no order gives a different result.
//
// A barrier orders the accesses of a workgroup. In a kernel with fences, so does an atomic write by
// one workgroup followed by an atomic read, of any word. That rule is wider than the memory
// model's, so it may miss a race, but never reports a correct lock or hand-over.
#include "backend/host/interpreter/races.h"

#include "os/driver.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WRITES = 1, ATOMIC = 2 };

static SiteKind kind_of(const Watcher *watcher, Sighting sighting) {
    return watcher->plan->sites[sighting.site].kind;
}

static bool happens_before(const Watcher *watcher, Sighting earlier, Sighting later,
                           bool in_buffer) {
    bool same_group = earlier.group == later.group;
    if (!same_group && !in_buffer)
        return true; // each workgroup has its own workgroup memory
    if (watcher->released && watcher->released[earlier.group] > earlier.clock &&
        watcher->acquired > (same_group ? earlier.clock : 0))
        return true;
    uint32_t subgroup = earlier.lane / HOST_SUBGROUP_SIZE;
    return same_group &&
           (earlier.lane == later.lane ||
            earlier.clock < (in_buffer ? watcher->buffer_barrier : watcher->workgroup_barrier) ||
            (subgroup == later.lane / HOST_SUBGROUP_SIZE &&
             earlier.clock < watcher->subgroup_barriers[subgroup]));
}

static bool conflict(SiteKind a, SiteKind b, bool same_value) {
    return (a | b) & WRITES && !(a & b & ATOMIC) && !(same_value && a == SITE_WRITE);
}

// Gives an access that the new one races with; or else one with no site, and remembers the new one.
static Sighting sight(const Watcher *watcher, Shadow *shadow, Sighting new, bool in_buffer,
                      bool same_value) {
    SiteKind kind = kind_of(watcher, new);
    Sighting *vacant = NULL, *last_alike = NULL;
    uint32_t alike = 0;
    for (Sighting *old = shadow->sightings; old < shadow->sightings + SIGHTINGS; old++) {
        bool ordered = old->site && happens_before(watcher, *old, new, in_buffer);
        if (old->site && !ordered &&
            old->bytes & new.bytes &&conflict(kind_of(watcher, *old), kind, same_value))
            return *old;
        // Whatever would race with the old one will race with the new one too.
        bool covered =
            !(old->bytes & ~new.bytes) && (kind == SITE_WRITE || kind == kind_of(watcher, *old));
        if ((ordered && covered) || (!in_buffer && old->group != new.group))
            old->site = 0;
        if (!old->site) {
            vacant = old;
        } else if (kind_of(watcher, *old) == kind && old->bytes == new.bytes) {
            last_alike = old;
            alike++;
        }
    }
    // Of two threads, at least one differs from any that comes later, so more add little.
    if (alike < 2)
        *(vacant       ? vacant
          : last_alike ? last_alike
                       : &shadow->sightings[new.lane % SIGHTINGS]) = new;
    return (Sighting){0};
}

// Makes a lane's store early, so that the next lane's can be compared with it.
static bool stores_same_value(Machine *machine, const Op *op, size_t lane, uint8_t *address) {
    uint64_t value = operand_in_lane(machine, op, 1, op->access.size == 8, lane);
    bool same = memcmp(address, &value, op->access.size) == 0;
    memcpy(address, &value, op->access.size);
    return same;
}

const Op *run_watch_access(Machine *machine, const Op *op) {
    Watcher *watcher = machine->watcher;
    const ShadowMap *map = &watcher->maps[op->access.base];
    SiteKind kind = watcher->plan->sites[op->site].kind;
    if (!map->shadows)
        return op + 1;
    EACH_ACTIVE_LANE (lane, machine) {
        uint8_t *address = address_in_lane(machine, op, lane);
        bool same_value = kind == SITE_WRITE && stores_same_value(machine, op, lane, address);
        for (uintptr_t at = (uintptr_t)address, end = at + op->access.size; at < end;
             at = (at | 3) + 1) {
            uint32_t bytes = ((1U << (end - at)) - 1) << at % 4 & 0xf;
            Sighting new = {watcher->group, watcher->clock, op->site, lane, bytes};
            Sighting old = sight(watcher, &map->shadows[at / 4 - map->first_word], new,
                                 op->access.base != BASE_WORKGROUP, same_value);
            if (old.site) {
                report_race(machine, op, old, new);
                return NULL;
            }
        }
    }
    if (kind & ATOMIC && watcher->released) {
        watcher->acquired = ++watcher->clock;
        if (kind & WRITES)
            watcher->released[watcher->group] = watcher->clock;
    }
    return op + 1;
}

static bool is_active(const Machine *machine, uint32_t lane) {
    return machine->active.words[lane / 64] >> lane % 64 & 1;
}

const Op *run_watch_barrier(Machine *machine, const Op *op) {
    Watcher *watcher = machine->watcher;
    const Site *site = &watcher->plan->sites[op->site];
    watcher->clock++;
    if (site->kind == SITE_SUBGROUP_BARRIER) {
        EACH_ACTIVE_LANE (lane, machine)
            watcher->subgroup_barriers[lane / HOST_SUBGROUP_SIZE] = watcher->clock;
        return op + 1;
    }
    uint32_t arrived = 0, missing = 0;
    while (missing < machine->code->workgroup_threads && is_active(machine, missing))
        missing++;
    if (missing < machine->code->workgroup_threads) {
        while (!is_active(machine, arrived))
            arrived++;
        report_missed_barrier(machine, op, arrived, missing);
        return NULL;
    }
    if (site->orders_workgroup)
        watcher->workgroup_barrier = watcher->clock;
    if (site->orders_buffers)
        watcher->buffer_barrier = watcher->clock;
    return op + 1;
}

static ShadowMap map_of(const void *memory, uint64_t size) {
    return (ShadowMap){(uintptr_t)memory / 4, ((uintptr_t)memory + size + 3) / 4};
}

static size_t shadow_size(const ShadowMap *map) {
    return multiply_saturating(map->end_word - map->first_word, sizeof(Shadow));
}

static bool allocate_shadows(ShadowMap *map) {
    map->shadows = pages_allocate(shadow_size(map), false);
    return map->owned = map->shadows;
}

// Grows a binding's run of memory over all that overlap it, and says whether any of them is
// written.
static bool take_in_overlaps(const Watcher *watcher, ShadowMap *map) {
    const Lowered *lowered = watcher->plan->lowered;
    bool written = false;
    for (uintptr_t size = 0; size != map->end_word - map->first_word;) {
        size = map->end_word - map->first_word;
        for (uint32_t slot = 0; slot < lowered->slot_count; slot++) {
            ShadowMap other =
                map_of(watcher->dispatch->slots[slot], watcher->dispatch->sizes[slot]);
            if (other.first_word >= map->end_word || other.end_word <= map->first_word)
                continue;
            *map = (ShadowMap){MIN(map->first_word, other.first_word),
                               MAX(map->end_word, other.end_word)};
            written |= lowered->slots[slot] == SLOT_WRITABLE && !is_log_slot(lowered, slot);
        }
    }
    return written;
}

static bool prepare(Watcher *watcher, const uint8_t *workgroup_memory, uint64_t groups) {
    const WatchPlan *plan = watcher->plan;
    ShadowMap *slots = watcher->maps + BASE_SLOTS;
    for (uint32_t slot = 0; slot < plan->lowered->slot_count; slot++) {
        slots[slot] = map_of(watcher->dispatch->slots[slot], watcher->dispatch->sizes[slot]);
        if (!take_in_overlaps(watcher, &slots[slot]))
            continue;
        for (uint32_t earlier = 0; earlier < slot; earlier++)
            if (slots[earlier].first_word == slots[slot].first_word)
                slots[slot].shadows = slots[earlier].shadows;
        if (!slots[slot].shadows && !allocate_shadows(&slots[slot]))
            return false;
    }
    watcher->maps[BASE_WORKGROUP] = map_of(workgroup_memory, plan->workgroup_size);
    if (plan->workgroup_size && !allocate_shadows(&watcher->maps[BASE_WORKGROUP]))
        return false;
    watcher->released = plan->publishes ? calloc(groups, sizeof *watcher->released) : NULL;
    watcher->made_nan = calloc(plan->site_count, sizeof *watcher->made_nan);
    return watcher->made_nan && (watcher->released || !plan->publishes);
}

void interpreter_watch(const Interpreted *interpreted, const HostDispatch *dispatch,
                       uint64_t groups, void *scratch, Findings *findings) {
    const Bytecode *code = (const Bytecode *)interpreted;
    Watcher watcher = {code->watch, dispatch, findings};
    ((Machine *)scratch)->watcher = &watcher;
    if (groups > UINT32_MAX || !prepare(&watcher, (uint8_t *)scratch + code->workgroup_at, groups))
        snprintf(findings->fault, sizeof findings->fault,
                 "there is no memory to look for races in kernel %s, which takes %d times that of "
                 "the arrays that it writes; try a smaller launch",
                 code->watch->entry, (int)sizeof(Shadow) / 4);
    for (; watcher.group < groups && !*findings->fault && !*dispatch->stop; watcher.group++) {
        watcher.clock = 1;
        watcher.workgroup_barrier = watcher.buffer_barrier = watcher.acquired = 0;
        memset(watcher.subgroup_barriers, 0, sizeof watcher.subgroup_barriers);
        interpreter_run(&interpreted->code, dispatch, watcher.group, watcher.group + 1ULL, scratch);
    }
    for (size_t i = 0; i < COUNT_OF(watcher.maps); i++)
        if (watcher.maps[i].owned)
            pages_free(watcher.maps[i].shadows, shadow_size(&watcher.maps[i]));
    free(watcher.released);
    free(watcher.made_nan);
}
