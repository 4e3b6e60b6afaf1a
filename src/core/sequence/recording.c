// A stretch of a sequence's passes, kept as steps and, where the back end can, as its recording.
#include "core/sequence/sequence.h"

#include <stdlib.h>
#include <string.h>

// Recording and replaying has a price of its own, which fewer steps do not repay.
enum { WORTH_RECORDING = 4 };

typedef struct Recording {
    Deferred destruction;
    struct Recording *next;
    shoal_sequence *sequence;
    Stretch stretch;
    uint64_t version; // of the sequence when it was made
    Arena arena;
    Job job; // its steps, and the blocks that they need
    void *recording;
    Step replay;
} Recording;

shoal_buffer *pipe_buffer(const Pipe *pipe, const Repeat *repeat, bool odd) {
    for (uint32_t i = 0; odd && repeat && i < repeat->swap_count; i++)
        if (repeat->swaps[i] == pipe)
            return repeat->swaps[i ^ 1]->buffer;
    return pipe->buffer;
}

void connect_pipes(Pass *pass, bool odd) {
    for (uint32_t i = 0; i < pass->call.kernel->signature->info.param_count; i++)
        if (pass->pipes[i])
            pass->call.bound.arguments[i].buffer = pipe_buffer(pass->pipes[i], pass->repeat, odd);
}

static void destroy(shoal_device *device, Deferred *deferred) {
    Recording *tape = (Recording *)deferred;
    if (tape->recording)
        device->backend->recording_destroy(device->state, tape->recording);
    job_give_back(&tape->job);
    arena_free(&tape->arena);
    free(tape);
}

void recordings_drop(shoal_sequence *sequence) {
    if (!sequence->device || !device_lock_to_free(sequence->device))
        return;
    for (uint32_t i = 0; i < sequence->passes.count; i++)
        for (Recording **first = &sequence->passes.items[i]->tapes, *tape; (tape = *first);) {
            *first = tape->next;
            queue_defer(sequence->device, &tape->destruction, destroy);
        }
    device_unlock(sequence->device);
}

static void gather_steps(Recording *tape) {
    const Stretch *stretch = &tape->stretch;
    for (uint32_t round = 0; round < stretch->rounds; round++)
        for (uint32_t i = stretch->first; i < stretch->end; i++) {
            Pass *pass = tape->sequence->passes.items[i];
            connect_pipes(pass, (stretch->odd + round) % 2);
            Staged staged = stage_call(&tape->job, &pass->call);
            dispatch_threads(&staged, 0, pass->call.threads[0]);
            stage_outputs(&staged, &(uint32_t){0});
        }
}

// The replay's own step uses each block that any of the steps does, once.
static void sum_uses(Recording *tape) {
    Map seen = {0};
    LIST(Use *) uses = {0};
    for (uint32_t i = 0; i < tape->job.steps.count; i++) {
        const Step *step = &tape->job.steps.items[i];
        for (const Use *use = step->uses; use < step->uses + step->use_count; use++) {
            void **sum = map_slot(&tape->arena, &seen, &use->block, sizeof use->block);
            if (!*sum) {
                *sum = arena_copy(&tape->arena, use, sizeof *use);
                PUSH(&tape->arena, uses, *sum);
            }
            ((Use *)*sum)->written |= use->written;
        }
    }
    tape->replay = (Step){{COMMAND_REPLAY}, NEW_ARRAY(&tape->arena, Use, uses.count), uses.count};
    for (uint32_t i = 0; i < uses.count; i++)
        tape->replay.uses[i] = *uses.items[i];
}

// Takes over the recording of a tape whose steps differ only in their launch blocks.
static bool update_recording(Recording *tape, Recording *old, const Command *commands) {
    const shoal_device *device = tape->job.device;
    if (!old || !old->recording || !device->backend->record_update || old->job.borrowed.count ||
        tape->job.borrowed.count || old->job.steps.count != tape->job.steps.count)
        return false;
    for (uint32_t i = 0; i < tape->job.steps.count; i++) {
        const Command *was = &old->job.steps.items[i].command, *is = &commands[i];
        bool changed =
            is->kind == COMMAND_DISPATCH && is->dispatch.block_size &&
            memcmp(was->dispatch.block, is->dispatch.block, is->dispatch.block_size) != 0;
        if (changed && device->backend->record_update(device->state, old->recording, i, is))
            return false;
    }
    tape->recording = old->recording;
    old->recording = NULL;
    return true;
}

typedef struct Making {
    Recording *tape, *old;
} Making;

static void make_tape(Arena *arena, void *state) {
    const Making *making = state;
    Recording *tape = making->tape;
    shoal_device *device = tape->job.device;
    gather_steps(tape);
    uint32_t count = tape->job.steps.count;
    if (!device->backend->record || count < WORTH_RECORDING)
        return;
    sum_uses(tape);
    Command *commands = NEW_ARRAY(arena, Command, count);
    queue_forget_hazards(&device->queue);
    for (uint32_t i = 0; i < count; i++) {
        queue_order(&device->queue, &tape->job.steps.items[i]);
        commands[i] = tape->job.steps.items[i].command;
    }
    queue_forget_hazards(&device->queue);
    void *recording = NULL;
    if (!update_recording(tape, making->old, commands)) {
        shoal_status status = device->backend->record(device->state, commands, count, &recording);
        arena_check(arena, queue_note_failure(device, status));
        tape->recording = recording;
    }
    tape->replay.command.recording = tape->recording;
}

static bool is_stale(Recording *tape) {
    const shoal_sequence *sequence = tape->sequence;
    for (uint32_t i = tape->stretch.first;
         tape->version != sequence->version && i < tape->stretch.end; i++)
        if (sequence->passes.items[i]->version > tape->version)
            return true;
    tape->version = sequence->version;
    return false;
}

static Recording *find_tape(Job *job, shoal_sequence *sequence, Stretch stretch) {
    Recording **link = &sequence->passes.items[stretch.first]->tapes;
    while (*link && memcmp(&(*link)->stretch, &stretch, sizeof stretch) != 0)
        link = &(*link)->next;
    Recording *old = *link;
    if (old && !is_stale(old))
        return old;
    Recording *tape = calloc(1, sizeof *tape);
    if (!tape)
        arena_unwind(job->arena, FAIL_NO_MEMORY());
    *tape = (Recording){.sequence = sequence,
                        .stretch = stretch,
                        .version = sequence->version,
                        .job = {&tape->arena, job->device}};
    shoal_status status = arena_try(&tape->arena, make_tape, &(Making){tape, old});
    if (old) {
        *link = old->next;
        queue_defer(job->device, &old->destruction, destroy);
    }
    if (status) {
        destroy(job->device, &tape->destruction);
        arena_unwind(job->arena, status);
    }
    tape->next = *link;
    return *link = tape;
}

void recording_play(Job *job, shoal_sequence *sequence, Stretch stretch) {
    shoal_device *device = job->device;
    job_flush(job, false);
    Recording *tape = find_tape(job, sequence, stretch);
    // A fault is traced step by step.
    bool whole = tape->recording && !device->faults.pending_checks && !device->faults.poisoned;
    arena_check(job->arena,
                whole ? queue_run(device, &tape->replay, 1, false)
                      : queue_run(device, tape->job.steps.items, tape->job.steps.count, false));
}
