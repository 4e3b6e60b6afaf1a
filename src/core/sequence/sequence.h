// A sequence: passes, the pipes between them, and the ranges of them that repeat.
//
// sequence.c takes the description, plan.c sizes the pipes and prepares the passes, run.c runs
// them, swap.c trades pipes between rounds, and recording.c keeps runs of passes recorded.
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
} Repeat;

struct Pass {
    const char *name;
    uint32_t index;
    shoal_launch_options options;
    Call call;
    Pipe **pipes;         // for each parameter, or NULL
    const Repeat *repeat; // that it is in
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
    uint32_t first, end, rounds, odd;
} Stretch;

struct shoal_sequence {
    Arena arena;
    shoal_context *context;
    shoal_device *device;
    LIST(Pass *) passes;
    LIST(Pipe *) pipes;
    LIST(Pipe *) swapped; // those that have a partner
    Map pass_names, pipe_names;
    LIST(shoal_buffer *) retained;
    uint32_t fixed_count; // of the retained buffers, which it has fixed to its device
    bool planned, timed, running;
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
shoal_status sequence_repeat(shoal_sequence *sequence, const shoal_repeat_options *options);
// The pass's index. NULL stands for the newest pass.
uint32_t require_pass(Arena *arena, const shoal_sequence *sequence, const char *name);
Pipe *require_pipe(Arena *arena, const shoal_sequence *sequence, const char *name);
// Runs `work` with the pass's name put before any failure.
void within_pass(Arena *arena, const Pass *pass, void (*work)(Arena *arena, void *state),
                 void *state);

// plan.c: the steps that make a sequence `planned`. Only the last changes what its pipes hold.
void plan_passes(Arena *arena, shoal_sequence *sequence);
void fix_buffers(Arena *arena, shoal_sequence *sequence);
void allocate_pipes(Arena *arena, const shoal_sequence *sequence);

// run.c
shoal_status sequence_run(shoal_sequence *sequence, const shoal_replay_options *options,
                          ArgList args);

// pipe_types.c
void check_pipe_types(Arena *arena, const char *pipe, PipeUse first, PipeUse second);

// swap.c
void plan_swaps(const shoal_sequence *sequence, const Repeat *repeat);
// The buffer that a name stands for, in an even or odd round of `repeat`, which may be NULL.
shoal_buffer *pipe_buffer(const Pipe *pipe, const Repeat *repeat, bool odd);
// Points the pass's arguments at those buffers.
void connect_pipes(Pass *pass, bool odd);
// Tells apart the ways in which swaps can leave the pipes.
Digest pipe_arrangement(const shoal_sequence *sequence);
// Before a pipe is written, no other name may stand for the same buffer.
void separate_before_write(Job *job, const shoal_sequence *sequence, Pipe *written);
// Does that for passes [first, end), which are one repeat or in none.
void begin_passes(Job *job, const shoal_sequence *sequence, uint32_t first, uint32_t end);
void end_rounds(Job *job, const Repeat *repeat, uint64_t rounds);

// recording.c
// Sets `measured` and `recorded` for each pass of a stretch that is about to run.
void consult_tunings(shoal_sequence *sequence, Stretch stretch);
// Queues a stretch whose passes need nothing from the host as they run.
void recording_play(Job *job, shoal_sequence *sequence, Stretch stretch);
void recordings_drop(shoal_sequence *sequence);
