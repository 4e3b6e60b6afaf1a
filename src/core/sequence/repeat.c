// The description of repeats: how they nest, what they swap, and the indices of their rounds.
#include "core/sequence/sequence.h"

#include <string.h>

// Each level of a run takes some of the caller's stack.
enum { MAX_DEPTH = 8 };

typedef struct Repetition {
    shoal_sequence *sequence;
    const shoal_repeat_options *options;
} Repetition;

static Pipe *pipe_for_buffer(Arena *arena, shoal_sequence *sequence, shoal_buffer *buffer) {
    for (uint32_t i = 0; i < sequence->users.count; i++)
        if (sequence->users.items[i]->buffer == buffer)
            return sequence->users.items[i];
    if (buffer->context != sequence->context)
        arena_fail(arena, SHOAL_ERROR_USAGE, "the buffer belongs to another context");
    if (buffer->constant || buffer->piped)
        arena_fail(arena, SHOAL_ERROR_USAGE, "a repeat cannot swap or test %s",
                   buffer->constant ? "a constant buffer" : "a pipe's buffer; name the pipe");
    Pipe *pipe = NEW(arena, Pipe);
    *pipe = (Pipe){"(a buffer)", .size = buffer->size, .buffer = buffer, .is_users = true};
    sequence_retain(sequence, buffer);
    PUSH(arena, sequence->users, pipe);
    return pipe;
}

static bool is_used_in(const shoal_sequence *sequence, const Repeat *repeat,
                       const shoal_buffer *buffer) {
    for (uint32_t p = repeat->first; p < repeat->end; p++) {
        const Pass *pass = sequence->passes.items[p];
        for (uint32_t i = 0; i < pass->call.kernel->signature->info.param_count; i++)
            if (pass->buffers[i] == buffer)
                return true;
    }
    return false;
}

static Pipe *pipe_or_buffer(Arena *arena, shoal_sequence *sequence, const char *name,
                            shoal_buffer *buffer) {
    if (name && buffer)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "give a repeat pipe `%.200s` or a buffer in its place, not both", name);
    return buffer ? pipe_for_buffer(arena, sequence, buffer) : require_pipe(arena, sequence, name);
}

static shoal_type type_held(const Pipe *pipe) {
    return pipe->is_users ? pipe->buffer->type
                          : pipe_use_layout(pipe->layouts.items[0])->layout->type;
}

static void check_pair(Arena *arena, const Pipe *first, const Pipe *second) {
    for (uint32_t i = 0; i < second->layouts.count; i++)
        check_pipe_use(arena, first, second->layouts.items[i]);
    if (!first->is_users && !second->is_users)
        return;
    if (type_held(first) && type_held(second) && type_held(first) != type_held(second))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT, "a buffer cannot swap %s for %s",
                   shoal_type_name(type_held(first)), shoal_type_name(type_held(second)));
}

static void read_swaps(Arena *arena, shoal_sequence *sequence, const shoal_repeat_options *options,
                       Repeat *repeat) {
    if (options->swap_count % 2 ||
        options->swap_count > sequence->pipes.count + 2 * (uint64_t)sequence->retained.count ||
        (options->swap_count && !options->swaps && !options->swap_buffers))
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "`swaps` must hold pairs of the names of pipes, or `swap_buffers` pairs of "
                   "buffers that passes use");
    repeat->swap_count = options->swap_count / 2;
    repeat->swaps = NEW_ARRAY(arena, Swap, repeat->swap_count);
    for (uint32_t i = 0; i < options->swap_count; i++) {
        Pipe **pair = repeat->swaps[i / 2].pipes;
        Pipe *pipe = pair[i % 2] =
            pipe_or_buffer(arena, sequence, options->swaps ? options->swaps[i] : NULL,
                           options->swap_buffers ? options->swap_buffers[i] : NULL);
        for (uint32_t j = 0; j < i; j++)
            if (repeat->swaps[j / 2].pipes[j % 2] == pipe)
                arena_fail(arena, SHOAL_ERROR_USAGE, "pipe `%s` is swapped twice", pipe->name);
        if (i % 2)
            check_pair(arena, pair[0], pipe);
        if (!pipe->partner)
            PUSH(arena, sequence->swapped, pipe);
    }
}

static bool contains(const Repeat *outer, const Repeat *inner) {
    return outer->first <= inner->first && inner->end <= outer->end;
}

static uint32_t depth_of(const Repeat *repeat) {
    uint32_t depth = 0;
    for (; repeat->outer; repeat = repeat->outer)
        depth++;
    return depth;
}

// Of two repeats with the same passes, the newer is the outer one.
static Repeat *find_outer(Arena *arena, shoal_sequence *sequence, const Repeat *repeat) {
    Repeat *outer = &sequence->runs;
    uint32_t deepest = 0;
    for (uint32_t i = 0; i < sequence->repeats.count; i++) {
        Repeat *other = sequence->repeats.items[i];
        if (other->end <= repeat->first || repeat->end <= other->first)
            continue;
        deepest = MAX(deepest, depth_of(other));
        if (contains(repeat, other))
            continue;
        if (!contains(other, repeat))
            arena_fail(
                arena, SHOAL_ERROR_USAGE,
                "pass `%s` is in a repeat already; one repeat must lie wholly inside the other",
                sequence->passes.items[MAX(repeat->first, other->first)]->name);
        if (depth_of(other) > depth_of(outer))
            outer = other;
    }
    if (deepest == MAX_DEPTH)
        arena_fail(arena, SHOAL_ERROR_LIMIT, "repeats nest at most %d deep", MAX_DEPTH);
    return outer;
}

static void link_repeat(shoal_sequence *sequence, Repeat *repeat) {
    for (uint32_t i = 0; i < sequence->repeats.count; i++) {
        Repeat *other = sequence->repeats.items[i];
        if (other != repeat && other->outer == repeat->outer && contains(repeat, other)) {
            other->outer = repeat;
            repeat->has_inner = true;
        }
    }
    repeat->outer->has_inner = true;
    for (uint32_t i = repeat->first; i < repeat->end; i++)
        if (sequence->passes.items[i]->repeat == repeat->outer)
            sequence->passes.items[i]->repeat = repeat;
    for (const Swap *swap = repeat->swaps; swap < repeat->swaps + repeat->swap_count; swap++)
        for (int side = 0; side < 2; side++)
            swap->pipes[side]->partner = swap->pipes[!side];
}

static void add_repeat(Arena *arena, void *state) {
    const Repetition *repetition = state;
    shoal_sequence *sequence = repetition->sequence;
    shoal_repeat_options options = *repetition->options;
    Repeat *repeat = NEW(arena, Repeat);
    uint32_t last = require_pass(arena, sequence, options.last);
    repeat->first = options.first ? require_pass(arena, sequence, options.first) : last;
    repeat->end = end_of_pass(sequence, last);
    if (repeat->first >= repeat->end)
        arena_fail(arena, SHOAL_ERROR_USAGE, "pass `%s` comes after pass `%s`", options.first,
                   sequence->passes.items[last]->name);
    if (options.until || options.until_buffer)
        repeat->until = pipe_or_buffer(arena, sequence, options.until, options.until_buffer);
    if (options.until_buffer && !is_used_in(sequence, repeat, options.until_buffer))
        arena_fail(
            arena, SHOAL_ERROR_USAGE,
            "no pass of the repeat is given the buffer that is to end it; name its first pass");
    repeat->times = repeat->until && !options.times ? UINT64_MAX : options.times;
    repeat->outer = find_outer(arena, sequence, repeat);
    read_swaps(arena, sequence, &options, repeat);
    PUSH(arena, sequence->repeats, repeat);
    link_repeat(sequence, repeat);
}

shoal_status sequence_repeat(shoal_sequence *sequence, const shoal_repeat_options *options) {
    return sequence_change(sequence, add_repeat, &(Repetition){sequence, options});
}

// ---- The indices of rounds ----

// NULL if the pass is in too few repeats.
static const Repeat *counted_repeat(const Pass *pass, const RoundIndex *index) {
    const Repeat *repeat = pass->repeat;
    for (uint64_t level = 0; repeat && level < index->outer; level++)
        repeat = repeat->outer;
    return repeat;
}

static HostArray encode_index(Arena *arena, const Pass *pass, const RoundIndex *index,
                              uint64_t round) {
    shoal_arg value = SHOAL_VALUE((int64_t)round);
    return read_value_arg(arena, pass->call.kernel, index->named, &value, index->name);
}

void check_round_indices(Arena *arena, const Pass *pass) {
    for (const RoundIndex *index = pass->call.bound.round_indices; index; index = index->next) {
        const Repeat *repeat = counted_repeat(pass, index);
        if (!repeat)
            arena_fail(
                arena, SHOAL_ERROR_ARGUMENT,
                "`%s` is to count the rounds of an outer repeat, and the pass is inside only %u",
                index->name, depth_of(pass->repeat));
        if (repeat->times && repeat->times <= INT64_MAX)
            encode_index(arena, pass, index, repeat->times - 1);
    }
}

void set_round_indices(Arena *arena, const Pass *pass, uint32_t later) {
    for (const RoundIndex *index = pass->call.bound.round_indices; index; index = index->next) {
        uint64_t round = counted_repeat(pass, index)->round + (index->outer ? 0 : later);
        HostArray bytes = encode_index(arena, pass, index, round);
        memcpy(pass->call.bound.arguments[index->named.param].host.data + index->named.offset,
               bytes.data, bytes.size);
    }
}

bool has_advanced_index(const shoal_sequence *sequence, Stretch stretch) {
    for (uint32_t i = stretch.first; i < stretch.end; i++) {
        const Pass *pass = sequence->passes.items[i];
        for (const RoundIndex *index = pass->call.bound.round_indices; index; index = index->next)
            if (counted_repeat(pass, index)->round)
                return true;
    }
    return false;
}
