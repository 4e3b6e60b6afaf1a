// A sequence: passes, the pipes between them, and the ranges of them that repeat.
//
// sequence.c and repeat.c take the description, and plan.c sizes the pipes and prepares the passes.
// run.c takes a run's arguments, and rounds.c goes through the repeats. swap.c trades pipes between
// rounds, until.c stops a repeat on the device, and recording.c keeps runs of passes recorded.
#pragma once

#include "base/map.h"
#include "core/kernel/bind_array.h"
#include "core/launch/indirect.h"
#include "core/launch/launch.h"

typedef struct Pass Pass;

// A parameter that is given a pipe.
typedef struct PipeUse {
    const Pass *pass;
    uint32_t param;
} PipeUse;

// A repeat also makes one of these for each buffer of the user's that it swaps or tests. Passes do
// not refer to such a pipe, and the sequence does not size it.
typedef struct Pipe {
    const char *name;
    // The first parameter that it is given to, whose layout host arrays for it must have. NULL if
    // that pass was refused.
    const Pass *pass;
    uint32_t param;
    LIST(PipeUse) layouts;  // one use for each layout that the passes see it in
    uint64_t declared_size; // or 0
    bool supplied;          // a run has given it data, of `supplied_size`
    uint64_t supplied_size;
    struct Pipe *partner; // that it trades places with in some repeat
    struct Pipe *shows;   // whose buffer this name stands for at present, or NULL; see swap.c
    bool has_source;      // while planning: it is supplied, or an earlier pass writes it
    uint64_t size;        // as planned
    uint64_t reach;       // while planning: the bytes that some pass can touch
    shoal_buffer *buffer;
    bool is_users;
    uint32_t retains; // as planned: how often the sequence has retained the user's buffer
} Pipe;

typedef struct Swap {
    Pipe *pipes[2];
    Pipe *output; // as planned: the one that a round writes without reading, or NULL
} Swap;

typedef struct Repeat {
    uint32_t first, end; // passes
    uint64_t times;
    Swap *swaps;
    uint32_t swap_count;
    Pipe *until;
    struct Repeat *outer; // NULL only for the sequence's `runs`
    bool has_inner;
    struct Stopper *stopper; // as planned: with `until`, where the device can stop by itself
    uint64_t round;          // in a run: the index of the next round to be queued
    uint64_t total;          // of its rounds in the last run
} Repeat;

struct Pass {
    const char *name;
    uint32_t index;
    bool continues; // the built-in operation that the pass before it is part of
    shoal_launch_options options;
    Call call;
    Pipe **pipes;           // for each parameter, or NULL
    shoal_buffer **buffers; // likewise, as they were given; a swap changes those in the call
    Repeat *repeat;         // the innermost that it is in
    // Where its thread counts come from, if anywhere.
    Pipe *counts_pipe;
    shoal_buffer *counts_buffer;
    uint64_t counts_offset;
    IndirectSetup indirect;
    struct Recording *recordings; // that start with it
    Pipeline *recorded;           // the best that its tuning had when it was last looked at
    bool measured;                // in the stretch in hand, its tuning wants to see each launch
    uint64_t version;             // of the sequence when its values, or `recorded`, last changed
    double seconds;
};

// Some rounds of passes [first, end), starting with the swapped pipes traded if `odd`.
typedef struct Stretch {
    uint32_t first, end, rounds;
    bool odd;
    bool ahead; // it is queued before the host knows whether its repeat has stopped
} Stretch;

struct shoal_sequence {
    Arena arena;
    shoal_context *context;
    shoal_device *device;
    LIST(Pass *) passes;
    LIST(Pipe *) pipes;
    LIST(Pipe *) users;   // those that stand for the user's buffers
    LIST(Pipe *) swapped; // those of both kinds that have a partner
    LIST(Repeat *) repeats;
    Repeat runs; // of all the passes, as often as a run asks
    Map pass_names, pipe_names;
    LIST(shoal_buffer *) retained;
    uint32_t fixed_count; // of the retained buffers, which it has fixed to its device
    bool planned, timed, running;
    bool timing;          // the run in hand is timed
    uint64_t unsubmitted; // passes that it has queued since it last ended a tick
    uint64_t version;
    // Steps of recordings that were replaced since `retired_tick`, which the device may still need.
    uint64_t retired_steps, retired_tick;
};

static inline const ParamLayout *pipe_use_layout(PipeUse use) {
    return &use.pass->call.kernel->param_layouts[use.param];
}

// sequence.c: the public calls of these names have checked the pointers, and read the options.
shoal_status sequence_create(const shoal_sequence_options *options, shoal_sequence **sequence);
void sequence_destroy(shoal_sequence *sequence);
shoal_status sequence_add(shoal_sequence *sequence, const char *name, shoal_kernel *kernel,
                          const shoal_launch_options *options, ArgList args);
shoal_status sequence_threads_from(shoal_sequence *sequence, const char *pass,
                                   const shoal_arg *counts);
// A change to the description, in the sequence's arena. One that fails leaves no trace.
shoal_status sequence_change(shoal_sequence *sequence, void (*work)(Arena *arena, void *state),
                             void *state);
void sequence_retain(shoal_sequence *sequence, shoal_buffer *buffer);
// The pass's index. NULL stands for the newest pass.
uint32_t require_pass(Arena *arena, const shoal_sequence *sequence, const char *name);
// A built-in operation may be several passes, of which the first has its name. This gives the index
// that follows the last.
uint32_t end_of_pass(const shoal_sequence *sequence, uint32_t index);
Pipe *require_pipe(Arena *arena, const shoal_sequence *sequence, const char *name);
// Runs `work` with the pass's name put before any failure.
void within_pass(Arena *arena, const Pass *pass, void (*work)(Arena *arena, void *state),
                 void *state);

// Checks that a pipe may hold what a parameter takes.
void check_pipe_use(Arena *arena, const Pipe *pipe, PipeUse use);

// repeat.c
shoal_status sequence_repeat(shoal_sequence *sequence, const shoal_repeat_options *options);
// Checks that each index which the pass is given is of some repeat, and fits its parameter.
void check_round_indices(Arena *arena, const Pass *pass);
// Gives the pass its indices, `later` rounds of its own repeat from now.
void set_round_indices(Arena *arena, const Pass *pass, uint32_t later);
// Whether any pass of a stretch is given an index that is not 0 as the stretch starts.
bool has_advanced_index(const shoal_sequence *sequence, Stretch stretch);

// plan.c: the steps that make a sequence `planned`. Only the last changes what its pipes hold.
void plan_passes(Arena *arena, shoal_sequence *sequence);
void check_indices_of_passes(Arena *arena, const shoal_sequence *sequence);
void fix_buffers(Arena *arena, shoal_sequence *sequence);
void allocate_pipes(Arena *arena, const shoal_sequence *sequence);

// run.c
shoal_status sequence_run(shoal_sequence *sequence, const shoal_replay_options *options,
                          ArgList args);

// rounds.c
void run_rounds(Job *job, shoal_sequence *sequence, Repeat *repeat);

// until.c
// Gives the repeat a stopper and its passes a gate, if they all can have one.
void stopper_plan(Arena *arena, const shoal_sequence *sequence, Repeat *repeat);
void stopper_destroy(Repeat *repeat);
// Clears the flag, and what the stopper has counted.
void until_begin(Job *job, const Repeat *repeat);
// Adds the step that ends a round, where there is a stopper.
void until_end_round(Job *job, const Repeat *repeat, bool odd);

// A question to the device about the rounds that had been queued when it was asked.
typedef struct Inquiry {
    Span answer; // in host memory
    uint64_t tick, queued;
} Inquiry;

// Queues the question, into `answer`.
Inquiry until_ask(Job *job, const Repeat *repeat, Span answer);
// Waits for the answer. Gives the number of the round that raised the flag, from 1; or 0.
uint64_t until_hear(Job *job, const Repeat *repeat, Inquiry inquiry);
enum { ANSWER_SIZE = 8 };

// pipe_types.c
void check_pipe_types(Arena *arena, const char *pipe, PipeUse first, PipeUse second);

// swap.c
void plan_swaps(const shoal_sequence *sequence, const Repeat *repeat);
// The buffer that a name stands for, in an even or odd round of `repeat`, which may be NULL.
shoal_buffer *pipe_buffer(const Pipe *pipe, const Repeat *repeat, bool odd);
// The same for one of the user's buffers.
shoal_buffer *swapped_buffer(shoal_buffer *buffer, const Repeat *repeat, bool odd);
// Points the pass's arguments at those buffers.
void connect_pipes(Pass *pass, bool odd);
// Tells apart the ways in which swaps can leave the pipes.
Digest pipe_arrangement(const shoal_sequence *sequence);
// Before a pipe is written, no other name may stand for the same buffer.
void separate_before_write(Job *job, const shoal_sequence *sequence, Pipe *written);
// These two do that for what a repeat swaps or tests, and for what passes [first, end) write.
void begin_rounds(Job *job, const shoal_sequence *sequence, const Repeat *repeat);
void begin_passes(Job *job, const shoal_sequence *sequence, uint32_t first, uint32_t end);
// Makes the swaps of one round. A repeat with none inside it need do so only after an odd number.
void trade_pipes(Job *job, const shoal_sequence *sequence, const Repeat *repeat);
void end_rounds(const Repeat *repeat);

// recording.c
// Sets `measured` and `recorded` for each pass of a stretch that is about to run.
void consult_tunings(shoal_sequence *sequence, Stretch stretch);
// Queues a stretch whose passes need nothing from the host as they run.
void recording_play(Job *job, shoal_sequence *sequence, Stretch stretch);
void recordings_drop(shoal_sequence *sequence);
