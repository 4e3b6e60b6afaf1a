#include "core/sequence/sequence.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PASSES = 100000 };

shoal_status sequence_create(const shoal_sequence_options *options, shoal_sequence **sequence) {
    if (!(*sequence = calloc(1, sizeof **sequence)))
        return FAIL_NO_MEMORY();
    (*sequence)->context = options->context;
    (*sequence)->device = options->device;
    return SHOAL_OK;
}

static void release_buffers(shoal_sequence *sequence, uint32_t keep) {
    while (sequence->retained.count > keep) {
        shoal_buffer *buffer = sequence->retained.items[--sequence->retained.count];
        if (sequence->retained.count < sequence->fixed_count)
            buffer->fixed--;
        buffer_release(buffer);
    }
}

void sequence_destroy(shoal_sequence *sequence) {
    recordings_drop(sequence);
    for (uint32_t i = 0; i < sequence->passes.count; i++) {
        indirect_end(&sequence->passes.items[i]->indirect);
        call_end(&sequence->passes.items[i]->call);
        kernel_release(sequence->passes.items[i]->call.kernel);
    }
    for (uint32_t i = 0; i < sequence->repeats.count; i++)
        stopper_destroy(sequence->repeats.items[i]);
    for (uint32_t i = 0; i < sequence->pipes.count; i++)
        buffer_release(sequence->pipes.items[i]->buffer);
    release_buffers(sequence, 0);
    arena_free(&sequence->arena);
    free(sequence);
}

static Pipe *find_pipe(const shoal_sequence *sequence, const char *name) {
    Pipe *pipe = name ? map_get(&sequence->pipe_names, name, strlen(name)) : NULL;
    return pipe && pipe->pass ? pipe : NULL;
}

Pipe *require_pipe(Arena *arena, const shoal_sequence *sequence, const char *name) {
    Pipe *pipe = find_pipe(sequence, name);
    if (!pipe)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "no pass has a pipe named `%.200s`",
                   name ? name : "");
    return pipe;
}

uint32_t require_pass(Arena *arena, const shoal_sequence *sequence, const char *name) {
    const Pass *pass = name ? map_get(&sequence->pass_names, name, strlen(name)) : NULL;
    for (uint32_t i = sequence->passes.count; !name && i && (!pass || pass->continues);)
        pass = sequence->passes.items[--i];
    if (pass)
        return pass->index;
    arena_fail(arena, SHOAL_ERROR_ARGUMENT, "the sequence has no pass named `%.200s`",
               name ? name : "");
}

uint32_t end_of_pass(const shoal_sequence *sequence, uint32_t index) {
    do
        index++;
    while (index < sequence->passes.count && sequence->passes.items[index]->continues);
    return index;
}

void within_pass(Arena *arena, const Pass *pass, void (*work)(Arena *arena, void *state),
                 void *state) {
    shoal_status status = arena_try(arena, work, state);
    if (status)
        arena_fail(arena, status, "pass `%s`: %s", pass->name, shoal_error());
}

shoal_status sequence_change(shoal_sequence *sequence, void (*work)(Arena *arena, void *state),
                             void *state) {
    uint32_t pipes = sequence->pipes.count, retained = sequence->retained.count;
    uint32_t swapped = sequence->swapped.count, users = sequence->users.count;
    shoal_status status = arena_try(&sequence->arena, work, state);
    if (status) {
        while (sequence->pipes.count > pipes)
            sequence->pipes.items[--sequence->pipes.count]->pass = NULL;
        sequence->swapped.count = swapped;
        sequence->users.count = users;
        release_buffers(sequence, retained);
    } else {
        sequence->planned = false;
    }
    return status;
}

void sequence_retain(shoal_sequence *sequence, shoal_buffer *buffer) {
    PUSH(&sequence->arena, sequence->retained, buffer);
    buffer_retain(buffer);
}

typedef struct Addition {
    shoal_sequence *sequence;
    const char *name;
    shoal_kernel *kernel;
    const shoal_launch_options *options;
    ArgList args;
    Pass *pass;
} Addition;

void check_pipe_use(Arena *arena, const Pipe *pipe, PipeUse use) {
    for (uint32_t i = 0; i < pipe->layouts.count; i++)
        check_pipe_types(arena, pipe->name, pipe->layouts.items[i], use);
}

static bool has_layout(const Pipe *pipe, PipeUse use) {
    for (uint32_t i = 0; i < pipe->layouts.count; i++)
        if (pipe_use_layout(pipe->layouts.items[i]) == pipe_use_layout(use))
            return true;
    return false;
}

// Makes room ahead, so that nothing can fail once a pass has been added.
static void reserve_layouts(Arena *arena, Pipe *pipe, uint32_t count) {
    while (pipe->layouts.capacity < pipe->layouts.count + count)
        pipe->layouts.items =
            arena_grow(arena, pipe->layouts.items, &pipe->layouts.capacity, sizeof(PipeUse));
}

// Checks a parameter against the pipe's earlier uses, those of its own pass too.
static void check_pipe_agrees(Arena *arena, const Pipe *pipe, PipeUse use) {
    const Argument *arguments = use.pass->call.bound.arguments;
    uint64_t size = arguments[use.param].size;
    check_pipe_use(arena, pipe, use);
    if (size && pipe->declared_size && size != pipe->declared_size)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "pipe `%s` has another length in an earlier pass",
                   pipe->name);
    for (uint32_t i = 0; i < use.param; i++) {
        if (use.pass->pipes[i] != pipe)
            continue;
        check_pipe_types(arena, pipe->name, (PipeUse){use.pass, i}, use);
        if (size && arguments[i].size && size != arguments[i].size)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT, "pipe `%s` is given two lengths", pipe->name);
    }
}

static void take_argument(Arena *arena, shoal_sequence *sequence, Pass *pass, uint32_t param) {
    Argument *argument = &pass->call.bound.arguments[param];
    if (is_host_output(argument->kind))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is a host output; give it a pipe, and name that in shoal_sequence_run",
                   pass->call.kernel->signature->info.params[param]->name);
    // Only the view that a pipe was matched to says what the pipe holds.
    if (argument->pipe && argument->follows)
        return;
    if (argument->kind == SHOAL_ARG_IN) {
        shoal_buffer_options home = {.context = sequence->context, .device = sequence->device};
        PUSH(arena, sequence->retained, NULL);
        sequence->retained.count--;
        arena_check(arena, buffer_create(argument->host, home, &argument->buffer));
        sequence->retained.items[sequence->retained.count++] = argument->buffer;
        argument->kind = SHOAL_ARG_BUFFER;
        argument->host = (HostArray){0};
    } else if (argument->buffer) {
        sequence_retain(sequence, argument->buffer);
    } else if (argument->pipe) {
        Pipe *pipe = find_pipe(sequence, argument->pipe);
        if (!pipe) {
            pipe = NEW(arena, Pipe);
            *pipe = (Pipe){argument->pipe, pass, param};
            PUSH(arena, sequence->pipes, pipe);
            *map_slot(arena, &sequence->pipe_names, pipe->name, strlen(pipe->name)) = pipe;
        }
        check_pipe_agrees(arena, pipe, (PipeUse){pass, param});
        reserve_layouts(arena, pipe, pass->call.kernel->signature->info.param_count);
        pass->pipes[param] = pipe;
    }
}

static void describe_pass(Arena *arena, void *state) {
    const Addition *addition = state;
    Pass *pass = addition->pass;
    const shoal_launch_options *options = &pass->options;
    pass->options = *addition->options;
    if (addition->kernel->context != addition->sequence->context)
        arena_fail(arena, SHOAL_ERROR_USAGE, "the kernel belongs to another context");
    if (options->device || options->device_count || options->ticket || options->device_seconds ||
        options->asynchronous || options->stream)
        arena_fail(
            arena, SHOAL_ERROR_USAGE,
            "a pass has no device, stream, ticket or time of its own; the sequence has them");
    call_begin(arena, &pass->call, addition->kernel, options, addition->args, true);
    uint32_t count = addition->kernel->signature->info.param_count;
    pass->pipes = NEW_ARRAY(arena, Pipe *, count);
    pass->buffers = NEW_ARRAY(arena, shoal_buffer *, count);
    for (uint32_t i = 0; i < count; i++) {
        take_argument(arena, addition->sequence, pass, i);
        pass->buffers[i] = pass->call.bound.arguments[i].buffer;
    }
    for (uint32_t i = 0; i < count; i++)
        if (pass->call.bound.arguments[i].follows && pass->call.bound.arguments[i].pipe)
            pass->pipes[i] = pass->pipes[pass->call.bound.arguments[i].shared - 1];
}

static void add_pass(Arena *arena, void *state) {
    Addition *addition = state;
    shoal_sequence *sequence = addition->sequence;
    if (sequence->passes.count == MAX_PASSES)
        arena_fail(arena, SHOAL_ERROR_LIMIT, "a sequence has at most %d passes; repeat a range",
                   MAX_PASSES);
    Pass *pass = addition->pass = NEW(arena, Pass);
    pass->name = addition->name ? arena_string(arena, addition->name)
                                : arena_format(arena, "#%u", sequence->passes.count + 1);
    pass->index = sequence->passes.count;
    void **named = map_slot(arena, &sequence->pass_names, pass->name, strlen(pass->name));
    if (*named && addition->name)
        arena_fail(arena, SHOAL_ERROR_USAGE, "there is a pass named `%s` already", pass->name);
    within_pass(arena, pass, describe_pass, addition);
    PUSH(arena, sequence->passes, pass);
    *named = pass;
    pass->repeat = &sequence->runs;
    sequence->runs.end = sequence->passes.count;
    kernel_retain(addition->kernel);
    for (uint32_t i = 0; i < addition->kernel->signature->info.param_count; i++) {
        Pipe *pipe = pass->pipes[i];
        if (pipe && pass->call.bound.arguments[i].size)
            pipe->declared_size = pass->call.bound.arguments[i].size;
        if (pipe && !pass->call.bound.arguments[i].follows && !has_layout(pipe, (PipeUse){pass, i}))
            pipe->layouts.items[pipe->layouts.count++] = (PipeUse){pass, i};
    }
}

shoal_status sequence_add(shoal_sequence *sequence, const char *name, shoal_kernel *kernel,
                          const shoal_launch_options *options, ArgList args) {
    return sequence_change(sequence, add_pass, &(Addition){sequence, name, kernel, options, args});
}

typedef struct Indirection {
    shoal_sequence *sequence;
    const char *pass;
    const shoal_arg *counts;
} Indirection;

static void take_counts(Arena *arena, void *state) {
    const Indirection *indirection = state;
    shoal_sequence *sequence = indirection->sequence;
    const shoal_arg *counts = indirection->counts;
    uint32_t index = require_pass(arena, sequence, indirection->pass);
    Pass *pass = sequence->passes.items[index];
    if (counts && counts->kind == SHOAL_ARG_PIPE) {
        pass->counts_pipe = require_pipe(arena, sequence, counts->data);
        pass->counts_buffer = NULL;
        pass->counts_offset = 0;
        pass->call.indirect = true;
        return;
    }
    if (!counts || (counts->kind != SHOAL_ARG_BUFFER && counts->kind != SHOAL_ARG_RANGE))
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "pass `%s`: thread counts come from a pipe or a buffer", pass->name);
    shoal_buffer *buffer = (shoal_buffer *)counts->data;
    uint64_t size = pass->call.dimensions * sizeof(uint32_t);
    arena_check(arena, buffer_check_range(buffer, counts->offset, size));
    if (counts->kind == SHOAL_ARG_RANGE && counts->count < size)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "pass `%s`: the range is too short for %u thread counts", pass->name,
                   pass->call.dimensions);
    if (buffer->context != sequence->context)
        arena_fail(arena, SHOAL_ERROR_USAGE, "the buffer belongs to another context");
    sequence_retain(sequence, buffer);
    pass->counts_pipe = NULL;
    pass->counts_buffer = buffer;
    pass->counts_offset = counts->offset;
    pass->call.indirect = true;
}

shoal_status sequence_threads_from(shoal_sequence *sequence, const char *pass,
                                   const shoal_arg *counts) {
    return sequence_change(sequence, take_counts, &(Indirection){sequence, pass, counts});
}
