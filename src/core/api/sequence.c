// Sequences.
#include "core/sequence/sequence.h"
#include "core/api/api.h"

shoal_status shoal_sequence_create(const shoal_sequence_options *given, shoal_sequence **sequence) {
    if (!sequence)
        return context_report(NULL, FAIL_NULL("the result"));
    *sequence = NULL;
    shoal_sequence_options options;
    TRY(context_report(NULL, READ_OPTIONS(&options, given)));
    shoal_status status = context_resolve(&options.context, options.device);
    if (!status)
        status = sequence_create(&options, sequence);
    return context_report(options.context, status);
}

void shoal_sequence_destroy(shoal_sequence *sequence) {
    if (sequence)
        sequence_destroy(sequence);
}

// A run can call back to the user as it waits, and a signal handler may then call Shoal.
static shoal_status enter(const shoal_sequence *sequence) {
    if (sequence && !sequence->running)
        return SHOAL_OK;
    if (sequence)
        error_set("the sequence is running; use it once the signal handler has returned");
    context_report(sequence ? sequence->context : NULL,
                   sequence ? SHOAL_ERROR_USAGE : FAIL_NULL("the sequence"));
    return SHOAL_ERROR_USAGE;
}

shoal_status shoal_sequence_add(shoal_sequence *sequence, const char *name, shoal_kernel *kernel,
                                const shoal_launch_options *given, SHOAL_ARG_LIST) {
    TRY(enter(sequence));
    shoal_launch_options options;
    shoal_status status = kernel ? READ_OPTIONS(&options, given) : FAIL_NULL("the kernel");
    if (!status)
        status =
            sequence_add(sequence, name, kernel, &options, (ArgList){args, arg_count, arg_stride});
    return context_report(sequence->context, status);
}

shoal_status shoal_sequence_threads_from(shoal_sequence *sequence, const char *pass,
                                         const shoal_arg *counts) {
    TRY(enter(sequence));
    return context_report(sequence->context, sequence_threads_from(sequence, pass, counts));
}

shoal_status shoal_sequence_repeat(shoal_sequence *sequence, const shoal_repeat_options *given) {
    TRY(enter(sequence));
    shoal_repeat_options options;
    TRY(context_report(sequence->context, READ_OPTIONS(&options, given)));
    return context_report(sequence->context, sequence_repeat(sequence, &options));
}

shoal_status shoal_sequence_run(shoal_sequence *sequence, const shoal_replay_options *given,
                                SHOAL_ARG_LIST) {
    TRY(enter(sequence));
    shoal_replay_options options;
    TRY(context_report(sequence->context, READ_OPTIONS(&options, given)));
    ArgList list = {args, arg_count, arg_stride};
    sequence->running = true;
    shoal_status status = sequence_run(sequence, &options, list);
    sequence->running = false;
    return context_report(sequence->context, status);
}

typedef struct Question {
    const shoal_sequence *sequence;
    const char *name;
    shoal_buffer **buffer;
    double *seconds;
    uint64_t *rounds;
} Question;

static void answer(Arena *arena, void *state) {
    const Question *question = state;
    const shoal_sequence *sequence = question->sequence;
    if (question->buffer) {
        *question->buffer = pipe_buffer(require_pipe(arena, sequence, question->name), NULL, false);
        if (!*question->buffer)
            arena_fail(arena, SHOAL_ERROR_USAGE, "a pipe has no buffer until the sequence has run");
        return;
    }
    uint32_t index = require_pass(arena, sequence, question->name);
    if (question->rounds) {
        bool of_newest = !question->name && sequence->repeats.count;
        *question->rounds = of_newest ? sequence->repeats.items[sequence->repeats.count - 1]->total
                                      : sequence->passes.items[index]->repeat->total;
        return;
    }
    if (!sequence->timed)
        arena_fail(arena, SHOAL_ERROR_USAGE, "the sequence has not been run with `timed`");
    *question->seconds = 0;
    for (uint32_t end = end_of_pass(sequence, index); index < end; index++)
        *question->seconds += sequence->passes.items[index]->seconds;
}

static shoal_status ask(Question question) {
    TRY(enter(question.sequence));
    if (!question.buffer && !question.seconds && !question.rounds)
        return context_report(NULL, FAIL_NULL("the result"));
    return context_report(question.sequence->context, arena_try_once(answer, &question));
}

shoal_status shoal_sequence_buffer(shoal_sequence *sequence, const char *pipe,
                                   shoal_buffer **buffer) {
    return ask((Question){sequence, pipe, .buffer = buffer});
}

shoal_status shoal_sequence_seconds(shoal_sequence *sequence, const char *pass, double *seconds) {
    return ask((Question){sequence, pass, .seconds = seconds});
}

shoal_status shoal_sequence_rounds(shoal_sequence *sequence, const char *pass, uint64_t *rounds) {
    return ask((Question){sequence, pass, .rounds = rounds});
}
