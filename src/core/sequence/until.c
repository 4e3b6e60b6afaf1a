// A repeat that ends on a flag, with no wait for the host between its rounds.
//
// After each round a small kernel counts it, and copies the flag to a word that is the gate of
// every pass in the repeat. A pass whose gate is not zero does nothing. So the host can queue
// rounds ahead, and need only learn later how many of them ran. The flag itself cannot be the gate,
// since the round that raises it must still finish.
#include "core/sequence/sequence.h"

#include <stdlib.h>
#include <string.h>

static const char round_end[] =
    "struct State { stopped: u32, rounds: u32 }\n"
    "@group(0) @binding(0) var<storage> flag: u32;\n"
    "@group(0) @binding(1) var<storage, read_write> state: State;\n"
    "@compute @workgroup_size(1)\n"
    "fn main() {\n"
    "    let raised = flag;\n"
    "    let before = state;\n"
    "    if before.stopped == 0 { state = State(raised, before.rounds + 1); }\n"
    "}\n";

typedef struct State {
    uint32_t stopped, rounds;
} State;

_Static_assert(sizeof(State) == ANSWER_SIZE, "an answer holds the state");

typedef struct Stopper {
    Arena arena;
    Call call;
    shoal_buffer *state;
} Stopper;

// Shoal adds the gate as it lowers a kernel, and it takes a binding. So may the launch block and
// the two logs. The host must see to an indirect pass in each round anyway.
static bool can_have_gate(const Call *call, const shoal_device *device) {
    const shoal_kernel_info *info = &call->kernel->signature->info;
    uint32_t bindings = 4;
    for (uint32_t i = 0; i < info->param_count; i++)
        bindings += info->params[i]->used && info->params[i]->kind != SHOAL_PARAM_CONSTANT &&
                    info->params[i]->kind != SHOAL_PARAM_VALUE;
    return !kernel_is_native(call->kernel) && !call->kernel->vertex && !call->indirect &&
           !call->options->races && bindings <= device->adapter.info.max_bindings;
}

static void make_stopper(Arena *arena, const shoal_sequence *sequence, Repeat *repeat) {
    static const shoal_launch_options one = {.threads = {1}, .unoptimized = true};
    Stopper *stopper = repeat->stopper = calloc(1, sizeof *stopper);
    if (!stopper)
        arena_unwind(arena, FAIL_NO_MEMORY());
    shoal_buffer_options home = {
        .context = sequence->context, .device = sequence->device, .fixed = true};
    arena_check(arena, buffer_create((HostArray){.size = sizeof(State)}, home, &stopper->state));
    shoal_kernel_options options = {
        .context = sequence->context, .language = SHOAL_LANGUAGE_WGSL, .name = "until"};
    Bytes source = {round_end, strlen(round_end)};
    arena_check(arena, kernel_obtain(&options, digest_add_string((Digest){0}, "until"),
                                     kernel_compile, &source, &stopper->call.kernel));
    shoal_arg args[] = {SHOAL_PIPE("flag"), SHOAL_BUFFER(stopper->state)};
    arena_join(&stopper->arena, arena);
    call_begin(&stopper->arena, &stopper->call, stopper->call.kernel, &one,
               (ArgList){args, COUNT_OF(args), sizeof *args}, true);
    stopper->call.bound.arguments[0].size = sizeof(uint32_t);
    call_prepare(arena, &stopper->call, sequence->device);
}

void stopper_plan(Arena *arena, const shoal_sequence *sequence, Repeat *repeat) {
    Pass *const *passes = sequence->passes.items;
    stopper_destroy(repeat);
    if (!repeat->until || repeat->has_inner)
        return;
    for (uint32_t i = repeat->first; i < repeat->end; i++)
        if (!can_have_gate(&passes[i]->call, sequence->device))
            return;
    make_stopper(arena, sequence, repeat);
    for (uint32_t i = repeat->first; i < repeat->end; i++)
        passes[i]->call.gate = repeat->stopper->state;
}

void stopper_destroy(Repeat *repeat) {
    Stopper *stopper = repeat->stopper;
    if (!stopper)
        return;
    call_end(&stopper->call);
    kernel_release(stopper->call.kernel);
    buffer_release(stopper->state);
    arena_free(&stopper->arena);
    free(stopper);
    repeat->stopper = NULL;
}

void until_begin(Job *job, const Repeat *repeat) {
    job_fill(job, (Span){repeat->until->buffer->block}, sizeof(uint32_t), 0);
    if (repeat->stopper)
        job_fill(job, (Span){repeat->stopper->state->block}, sizeof(State), 0);
}

void until_end_round(Job *job, const Repeat *repeat, bool odd) {
    if (!repeat->stopper)
        return;
    Call *call = &repeat->stopper->call;
    call->bound.arguments[0].buffer = pipe_buffer(repeat->until, repeat, odd);
    Staged staged = stage_call(job, call);
    dispatch_threads(&staged, 0, 1);
}

Inquiry until_ask(Job *job, const Repeat *repeat, Span answer) {
    // A repeat with others inside has not made the swaps of its last round yet.
    bool odd = !repeat->has_inner && repeat->round % 2 == 0;
    const shoal_buffer *source =
        repeat->stopper ? repeat->stopper->state : pipe_buffer(repeat->until, repeat, odd);
    job_copy(job, answer, (Span){source->block},
             repeat->stopper ? sizeof(State) : sizeof(uint32_t));
    return (Inquiry){answer, job_flush(job, true), repeat->round};
}

uint64_t until_hear(Job *job, const Repeat *repeat, Inquiry inquiry) {
    if (!inquiry.queued)
        return 0;
    arena_check(job->arena, queue_wait(job->device, inquiry.tick));
    arena_check(job->arena, fault_check(job->device, inquiry.answer, sizeof(uint32_t)));
    State state;
    memcpy(&state, span_address(inquiry.answer), sizeof state);
    // The device counts in 32 bits, which is plenty for the rounds that it has skipped.
    uint32_t skipped = repeat->stopper ? (uint32_t)inquiry.queued - state.rounds : 0;
    return state.stopped ? inquiry.queued - skipped : 0;
}
