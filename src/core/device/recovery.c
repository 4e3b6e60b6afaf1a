#include "core/device/recovery.h"

#include <string.h>

// How much of a buffer is brought to the host at a time.
#define WINDOW MIB(4)

static Region region_used(const shoal_device *device, const Use *use) {
    return region_of(device, (Span){use->block, use->offset}, use->size);
}

static bool is_poisoned(const shoal_device *device, const Use *use) {
    return fault_at(device, (Span){use->block, use->offset}, use->size);
}

static bool can_recover(const shoal_device *device, const Use *use) {
    return use->scalar_size && !use->read && !use->replaced && is_poisoned(device, use);
}

static bool step_is_due(const shoal_device *device, const Step *step) {
    bool due = false;
    for (const Use *use = step->uses; use < step->uses + step->use_count; use++) {
        if (use->read && is_poisoned(device, use))
            return false;
        due |= can_recover(device, use);
    }
    return due;
}

bool recovery_is_due(const shoal_device *device, const Step *steps, size_t count) {
    // An earlier step may be about to replace the poisoned input of a later one.
    for (size_t i = 0; device->faults.poison.count && i < count; i++)
        for (uint32_t j = 0; j < steps[i].use_count; j++)
            if (can_recover(device, &steps[i].uses[j]))
                return true;
    return false;
}

typedef struct Watch {
    Job *job;
    const Use *use;
    uint32_t marker; // repeats from the start of the use
    Span window;
    uint64_t window_start, window_end; // the bytes of the use that it holds
    uint64_t good_from;                // where the run of rewritten bytes in hand began
    uint64_t tick, poisonings;         // once the dispatch was queued
    bool spoiled;                      // by a fault, or by another thread's write
} Watch;

// Numbers of 16 bits or more get a NaN that kernels do not make. Every byte differs between one
// attempt and the next, so a value that matched by chance does not match twice.
static uint32_t marker_for(const Use *use, uint32_t attempt) {
    return use->scalar_size == 1 ? 0xA79DB593U ^ attempt * 0x3E3E3E3EU
           : attempt             ? 0xFFA3FD4BU
                                 : 0x7F957D2DU;
}

static void place_markers(const Watch *watch) {
    const shoal_device *device = watch->job->device;
    Region rest = region_used(device, watch->use);
    uint64_t origin = rest.start;
    uint32_t twice[] = {watch->marker, watch->marker}, pattern;
    for (PoisonedRegion part; (part = poison_find(&device->faults.poison, rest)).fault;
         rest.start = part.region.end) {
        uint64_t offset = part.region.start - origin;
        uint32_t first = watch->job->steps.count;
        memcpy(&pattern, (const char *)twice + offset % 4, sizeof pattern);
        job_fill(watch->job, (Span){watch->use->block, watch->use->offset + offset},
                 part.region.end - part.region.start, pattern);
        // To the history, a marker is not yet good data.
        for (uint32_t i = first; i < watch->job->steps.count; i++) {
            watch->job->steps.items[i].uses[0].replaced = false;
            watch->job->steps.items[i].uses[0].size = 0;
        }
    }
}

static void queue_and_wait(Job *job) {
    uint32_t count = job->steps.count;
    job->steps.count = 0;
    arena_check(job->arena, queue_run(job->device, job->steps.items, count, true));
    arena_check(job->arena, queue_wait(job->device, queue_last_tick(job->device)));
}

static void move_window(Watch *watch, uint64_t start) {
    const Use *use = watch->use;
    shoal_device *device = watch->job->device;
    watch->window_start = start;
    watch->window_end = MIN(start + WINDOW, use->size);
    job_copy(watch->job, watch->window, (Span){use->block, use->offset + start},
             watch->window_end - start);
    job_last_step(watch->job)->uses[1].size = 0; // the window takes no poison
    queue_and_wait(watch->job);
    watch->spoiled |=
        device->faults.poisonings != watch->poisonings || use->block->written_until > watch->tick;
}

static void end_good_run(Watch *watch, uint64_t end) {
    if (!watch->spoiled && watch->good_from < end)
        fault_clear(watch->job->device,
                    (Span){watch->use->block, watch->use->offset + watch->good_from},
                    end - watch->good_from);
}

static bool scalar_holds_marker(Watch *watch, uint64_t offset, uint64_t size) {
    if (!range_fits(offset, size, watch->use->size) || watch->spoiled)
        return false;
    if (offset < watch->window_start || offset + size > watch->window_end)
        move_window(watch, offset);
    const uint8_t *bytes = span_address(watch->window) + (offset - watch->window_start);
    uint32_t markers[] = {watch->marker, watch->marker, watch->marker};
    return memcmp(bytes, (const char *)markers + offset % 4, size) == 0;
}

static void keep_poisoned(Watch *watch, uint64_t offset, uint64_t size) {
    end_good_run(watch, offset);
    watch->good_from = MAX(watch->good_from, offset + size);
}

static bool has_padding(const shoal_layout *layout) {
    uint64_t end = 0;
    if (layout->element)
        return layout->stride != layout->element->size || has_padding(layout->element);
    for (uint64_t i = 0; layout->members && i < layout->count; i++) {
        if (layout->members[i].offset != end || has_padding(layout->members[i].layout))
            return true;
        end += layout->members[i].layout->size;
    }
    return false;
}

static bool parts_are_in_order(const shoal_layout *layout) {
    for (uint64_t i = 1; layout->members && i < layout->count; i++)
        if (layout->members[i].offset < layout->members[i - 1].offset)
            return false;
    return layout->kind != SHOAL_LAYOUT_MATRIX; // it may be stored by rows
}

// Whether any scalar of a value holds the marker; no kernel writes the padding between them. With
// `in_order`, all that lies before the value has been looked at, so the run of good bytes can end.
static bool look_at_value(Watch *watch, const shoal_layout *layout, uint64_t offset,
                          bool in_order) {
    bool is_scalar = !layout->members && !layout->element;
    bool by_parts = in_order && !is_scalar && parts_are_in_order(layout);
    bool marked = is_scalar && scalar_holds_marker(watch, offset, layout->size);
    for (uint64_t i = 0; layout->members && i < layout->count; i++)
        marked |= look_at_value(watch, layout->members[i].layout,
                                offset + layout->members[i].offset, by_parts);
    for (uint64_t i = 0, at = offset;
         layout->element && (layout->count ? i < layout->count : at < watch->use->size);
         i++, at += layout->stride)
        marked |= look_at_value(watch, layout->element, at, by_parts);
    if (marked && in_order && !by_parts)
        keep_poisoned(watch, offset, layout->size);
    return marked;
}

static void clear_rewritten(Watch *watch) {
    const Use *use = watch->use;
    const shoal_layout *layout = use->layout;
    watch->window.block = job_borrow(watch->job, MEMORY_HOST, MIN(use->size, WINDOW));
    if (layout && (layout->type == SHOAL_TYPE_ANY || has_padding(layout))) {
        look_at_value(watch, layout, 0, true);
    } else {
        for (uint64_t offset = 0; offset < use->size; offset += use->scalar_size)
            if (scalar_holds_marker(watch, offset, use->scalar_size))
                keep_poisoned(watch, offset, use->scalar_size);
    }
    end_good_run(watch, use->size);
}

// Whether running it twice is the same as running it once.
static bool is_repeatable(const shoal_device *device, const Step *step) {
    const Use *end = step->uses + step->use_count;
    for (const Use *written = step->uses; written < end; written++)
        for (const Use *read = step->uses; written->written && read < end; read++)
            if (read->read &&
                regions_overlap(region_used(device, read), region_used(device, written)))
                return false;
    return true;
}

typedef struct Attempt {
    Job *job;
    Step *step;
    uint32_t number;
    bool spoiled;
} Attempt;

static void run_attempt(Arena *arena, void *state) {
    Attempt *attempt = state;
    Job *job = attempt->job;
    shoal_device *device = job->device;
    const Step *step = attempt->step;
    LIST(Watch) watches = {0};
    for (const Use *use = step->uses; use < step->uses + step->use_count; use++)
        if (can_recover(device, use)) {
            PUSH(arena, watches, (Watch){job, use, marker_for(use, attempt->number)});
            place_markers(&watches.items[watches.count - 1]);
        }
    PUSH(arena, job->steps, *step);
    job_last_step(job)->faults.repeated = attempt->number > 0;
    uint64_t poisonings = device->faults.poisonings;
    queue_and_wait(job);
    for (Watch *watch = watches.items; watch < watches.items + watches.count; watch++) {
        watch->tick = watch->use->block->written_until;
        watch->poisonings = poisonings;
        clear_rewritten(watch);
        attempt->spoiled |= watch->spoiled;
    }
}

static void watch_step(Job *outer, Step *step) {
    Job job = {outer->arena, outer->device};
    Attempt attempt = {&job, step};
    shoal_status status;
    // The kernel may have written the marker's own value, which a second marker tells apart.
    do {
        status = arena_try(job.arena, run_attempt, &attempt);
        job_give_back(&job);
    } while (!status && !attempt.spoiled && ++attempt.number < 2 && step_is_due(job.device, step) &&
             is_repeatable(job.device, step));
    arena_check(job.arena, status);
}

void recovery_run(Job *job, Step *steps, size_t count, bool submit) {
    shoal_device *device = job->device;
    for (Step *step = steps; step < steps + count; step++) {
        // A command in flight may be rewriting the bytes, which a marker would then destroy.
        while (recovery_is_due(device, step, 1) && faults_pending(&device->faults))
            arena_check(job->arena, queue_wait(device, queue_last_tick(device)));
        if (step_is_due(device, step))
            watch_step(job, step);
        else
            arena_check(job->arena, queue_run(device, step, 1, false));
    }
    if (submit)
        arena_check(job->arena, queue_submit(device));
}
