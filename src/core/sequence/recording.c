// A stretch of a sequence's passes, kept as steps and, where the back end can, as its recording.
#include "core/sequence/sequence.h"

#include "core/device/pacing.h"
#include "core/device/recovery.h"
#include "core/launch/measure.h"

#include <stdlib.h>
#include <string.h>

// Recording and replaying has a price of its own, which fewer steps do not repay.
enum { WORTH_RECORDING = 4 };
// The most recordings that start with one pass. Swaps and the ends of long repeats need a few.
enum { RECORDINGS_PER_PASS = 8 };
// A run that does not block could replace recordings faster than the device is done with them, so
// it waits once this many of their steps have gathered. Each recording counts for at least a few.
enum { MOST_RETIRED_STEPS = 2048, LEAST_STEPS = 32 };

typedef struct Recording {
    Deferred destruction;
    struct Recording *next;
    shoal_sequence *sequence;
    Stretch stretch;
    Digest arrangement; // of the pipes as it starts
    uint64_t version;   // of the sequence when it was made
    uint64_t pacing;    // the revision of the estimates that it was cut up by
    Arena arena;
    Job job;      // its steps, and the blocks that they need
    void *native; // the back end's own recording, or NULL
    Step replay;
} Recording;

static void destroy(shoal_device *device, Deferred *deferred) {
    Recording *recording = (Recording *)deferred;
    if (recording->native)
        device->backend->recording_destroy(device->state, recording->native);
    job_give_back(&recording->job);
    arena_free(&recording->arena);
    free(recording);
}

static void retire(Recording *recording) {
    recording->sequence->retired_steps += MAX(recording->job.steps.count, LEAST_STEPS);
    queue_defer(recording->job.device, &recording->destruction, destroy);
}

// Waits for the batch of retired recordings before the last one, so that the device stays busy.
static void limit_retired(Job *job, shoal_sequence *sequence) {
    if (sequence->retired_steps < MOST_RETIRED_STEPS)
        return;
    uint64_t older = sequence->retired_tick;
    sequence->retired_tick = job_flush(job, true);
    sequence->retired_steps = 0;
    arena_check(job->arena, queue_wait(job->device, older));
}

void recordings_drop(shoal_sequence *sequence) {
    if (!sequence->device || !device_lock_to_free(sequence->device))
        return;
    for (uint32_t i = 0; i < sequence->passes.count; i++)
        for (Recording **first = &sequence->passes.items[i]->recordings, *recording;
             (recording = *first);) {
            *first = recording->next;
            retire(recording);
        }
    device_unlock(sequence->device);
}

void consult_tunings(shoal_sequence *sequence, Stretch stretch) {
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
        Pass *pass = sequence->passes.items[i];
        Tuning *tuning = call_tuning(&pass->call);
        Pipeline *best = tuning ? tuning_best(tuning) : pass->call.pipeline;
        pass->measured = tuning && !tuning_spend(tuning, stretch.rounds);
        if (best != pass->recorded)
            pass->version = ++sequence->version;
        pass->recorded = best;
    }
}

static void gather_steps(Job *job, const shoal_sequence *sequence, Stretch stretch) {
    Pass *const *passes = sequence->passes.items;
    for (uint32_t round = 0; round < stretch.rounds; round++) {
        bool odd = (stretch.odd + round) % 2;
        for (uint32_t i = stretch.first; i < stretch.end; i++) {
            connect_pipes(passes[i], odd);
            set_round_indices(job->arena, passes[i], round);
            Call call = passes[i]->call;
            call.pipeline = passes[i]->recorded;
            Staged staged = stage_call(job, &call);
            dispatch_threads(&staged, 0, call.threads[0]);
            stage_outputs(&staged, &(uint32_t){0});
        }
        if (stretch.ahead)
            until_end_round(job, passes[stretch.first]->repeat, odd);
    }
    // The time of a launch that may be skipped says nothing of a real one's.
    for (uint32_t i = 0; stretch.ahead && i < job->steps.count; i++)
        job->steps.items[i].effort.opens = job->steps.items[i].effort.closes = false;
}

// The replay's own step uses each block that any of the steps does, once.
static void sum_uses(Recording *recording) {
    Map seen = {0};
    LIST(Use *) uses = {0};
    for (uint32_t i = 0; i < recording->job.steps.count; i++) {
        const Step *step = &recording->job.steps.items[i];
        for (const Use *use = step->uses; use < step->uses + step->use_count; use++) {
            void **sum = map_slot(&recording->arena, &seen, &use->block, sizeof use->block);
            if (!*sum) {
                *sum = arena_copy(&recording->arena, use, sizeof *use);
                PUSH(&recording->arena, uses, *sum);
            }
            ((Use *)*sum)->written |= use->written;
        }
    }
    recording->replay =
        (Step){{COMMAND_REPLAY}, NEW_ARRAY(&recording->arena, Use, uses.count), uses.count};
    for (uint32_t i = 0; i < uses.count; i++)
        recording->replay.uses[i] = (Use){uses.items[i]->block, .written = uses.items[i]->written};
    const Job *job = &recording->job;
    recording->replay.faults = (StepFaults){.steps = job->steps.items,
                                            .step_count = job->steps.count,
                                            .records = job->fault_records,
                                            .tag = fault_tag(job->fault_base, 0)};
}

// Takes over the back end's recording from one whose steps differ only in their launch blocks.
static bool update_recording(Recording *recording, Recording *old, const Command *commands) {
    const shoal_device *device = recording->job.device;
    if (!old || !old->native || !device->backend->record_update || old->job.borrowed.count ||
        recording->job.borrowed.count || old->job.steps.count != recording->job.steps.count)
        return false;
    for (uint32_t i = 0; i < recording->job.steps.count; i++) {
        const Command *was = &old->job.steps.items[i].command, *is = &commands[i];
        if (was->kind != is->kind ||
            (is->kind == COMMAND_DISPATCH && was->dispatch.pipeline != is->dispatch.pipeline))
            return false;
        bool changed =
            is->kind == COMMAND_DISPATCH && is->dispatch.block_size &&
            memcmp(was->dispatch.block, is->dispatch.block, is->dispatch.block_size) != 0;
        if (changed && device->backend->record_update(device->state, old->native, i, is))
            return false;
    }
    recording->native = old->native;
    old->native = NULL;
    return true;
}

typedef struct Making {
    Recording *recording, *old;
} Making;

// The host takes what each dispatch has printed, which it cannot do in the middle of a replay.
static bool prints(const Job *job) {
    for (uint32_t i = 0; i < job->steps.count; i++)
        if (job->steps.items[i].faults.prints)
            return true;
    return false;
}

static void make_recording(Arena *arena, void *state) {
    const Making *making = state;
    Recording *recording = making->recording;
    shoal_device *device = recording->job.device;
    gather_steps(&recording->job, recording->sequence, recording->stretch);
    uint32_t count = recording->job.steps.count;
    // A replay is one submission, however long it takes.
    double time = 0;
    for (uint32_t i = 0; device->adapter.watchdog && i < count; i++)
        time += pacing_time(device, &recording->job.steps.items[i]);
    if (!device->backend->record || count < WORTH_RECORDING || prints(&recording->job) ||
        time > SUBMISSION_TIME || recording->job.fault_records > FAULT_RECORDS / 2)
        return;
    sum_uses(recording);
    recording->replay.effort.replay_time = time;
    Command *commands = NEW_ARRAY(arena, Command, count);
    queue_forget_hazards(&device->queue);
    for (uint32_t i = 0; i < count; i++) {
        queue_order(&device->queue, &recording->job.steps.items[i]);
        commands[i] = recording->job.steps.items[i].command;
    }
    queue_forget_hazards(&device->queue);
    void *native = NULL;
    if (!update_recording(recording, making->old, commands)) {
        shoal_status status = device->backend->record(device->state, commands, count, &native);
        arena_check(arena, queue_note_failure(device, status));
        recording->native = native;
    }
    recording->replay.command.recording = recording->native;
}

static bool is_stale(Recording *recording) {
    const shoal_sequence *sequence = recording->sequence;
    if (recording->pacing != recording->job.device->queue.pacing.revision)
        return true;
    for (uint32_t i = recording->stretch.first;
         recording->version != sequence->version && i < recording->stretch.end; i++)
        if (sequence->passes.items[i]->version > recording->version)
            return true;
    recording->version = sequence->version;
    return false;
}

static bool stretches_equal(Stretch a, Stretch b) {
    return a.first == b.first && a.end == b.end && a.rounds == b.rounds && a.odd == b.odd &&
           a.ahead == b.ahead;
}

// Where the list holds the recording of that stretch; or its end, after making room there.
static Recording **find_link(Recording **list, Stretch stretch, Digest arrangement) {
    Recording **link = list;
    uint32_t count = 0;
    for (; *link; link = &(*link)->next, count++)
        if (stretches_equal((*link)->stretch, stretch) &&
            digest_equal((*link)->arrangement, arrangement))
            return link;
    if (count == RECORDINGS_PER_PASS) {
        Recording *oldest = *list;
        *list = oldest->next;
        retire(oldest);
    }
    return link;
}

static Recording *find_recording(Job *job, shoal_sequence *sequence, Stretch stretch) {
    Digest arrangement = pipe_arrangement(sequence);
    Recording **link =
        find_link(&sequence->passes.items[stretch.first]->recordings, stretch, arrangement);
    Recording *old = *link;
    if (old && !is_stale(old))
        return old;
    Recording *recording = calloc(1, sizeof *recording);
    if (!recording)
        arena_unwind(job->arena, FAIL_NO_MEMORY());
    *recording = (Recording){.sequence = sequence,
                             .stretch = stretch,
                             .arrangement = arrangement,
                             .version = sequence->version,
                             .pacing = job->device->queue.pacing.revision,
                             .job = {&recording->arena, job->device}};
    shoal_status status = arena_try(&recording->arena, make_recording, &(Making){recording, old});
    if (old) {
        *link = old->next;
        retire(old);
    }
    if (status) {
        destroy(job->device, &recording->destruction);
        arena_unwind(job->arena, status);
    }
    recording->next = *link;
    return *link = recording;
}

typedef struct Playing {
    const shoal_sequence *sequence;
    Stretch stretch;
} Playing;

static void play_unrecorded(Job *job, void *state) {
    const Playing *playing = state;
    gather_steps(job, playing->sequence, playing->stretch);
    job_flush(job, false);
}

void recording_play(Job *job, shoal_sequence *sequence, Stretch stretch) {
    shoal_device *device = job->device;
    // A recording holds the indices of its rounds, and only those that start from 0 come again
    // soon.
    if (has_advanced_index(sequence, stretch)) {
        job_nest(job, play_unrecorded, &(Playing){sequence, stretch});
        return;
    }
    job_flush(job, false);
    limit_retired(job, sequence);
    Recording *recording = find_recording(job, sequence, stretch);
    const Job *steps = &recording->job;
    if (recording->native && !recovery_is_due(device, steps->steps.items, steps->steps.count))
        job_queue(job, &recording->replay, 1, false);
    else
        job_queue(job, steps->steps.items, steps->steps.count, false);
}
