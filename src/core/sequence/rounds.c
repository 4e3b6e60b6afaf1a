// Goes through the repeats of a sequence, and queues the passes of each round.
#include "core/sequence/sequence.h"

#include "core/launch/slices.h"

// A long repeat replays a recording of about this many passes, again and again.
enum { RECORDED_PASSES = 512 };

typedef struct Words {
    Span from;
    uint32_t count, values[3];
} Words;

static void read_words(Job *job, void *state) {
    Words *words = state;
    HostArray array = {(uint8_t *)words->values, words->count * sizeof *words->values};
    Readback readback = transfer_fetch(job, words->from, array, false);
    transfer_collect(job, &readback, 1);
}

// Where the device cannot take a pass's thread counts from memory itself.
static void read_counts_back(Job *job, const Pass *pass, Call *call, Span counts) {
    Words words = {counts, call->dimensions};
    job_nest(job, read_words, &words);
    for (uint32_t d = 0; d < call->dimensions; d++) {
        uint32_t threads = words.values[d];
        if (threads > call_most_threads(call, d))
            arena_fail(job->arena, SHOAL_ERROR_FAULT, "pass `%s`: " TOO_MANY_THREADS, pass->name);
        call->extent[d] = call->by_groups ? divide_up(threads, call->local_size[d]) : threads;
    }
    call_shape(job->arena, call);
}

static void run_pass_alone(Job *job, const shoal_sequence *sequence, Pass *pass, bool odd) {
    connect_pipes(pass, odd);
    set_round_indices(job->arena, pass, 0);
    Call call = pass->call;
    Share share = {
        &call, .seconds = sequence->timing ? &pass->seconds : NULL,
        .indirect =
            pass->indirect.call.pipeline && !may_need_slices(job, &call) ? &pass->indirect : NULL,
        .counts = pass->counts_pipe ? pipe_buffer(pass->counts_pipe, pass->repeat, odd)
                                    : swapped_buffer(pass->counts_buffer, pass->repeat, odd),
        .counts_offset = pass->counts_offset};
    if (share.counts && !share.indirect)
        read_counts_back(job, pass, &call, (Span){share.counts->block, share.counts_offset});
    share.end = call.threads[0];
    job_nest(job, launch_share, &share);
}

static bool needs_host(const shoal_sequence *sequence, const Pass *pass) {
    return sequence->timing || pass->call.indirect || pass->measured ||
           sequence->context->profiling;
}

// The end of the run of passes, from `first`, that a recording can hold.
static uint32_t recordable_end(const shoal_sequence *sequence, uint32_t first, uint32_t end) {
    while (first < end && !needs_host(sequence, sequence->passes.items[first]))
        first++;
    return first;
}

static bool is_recordable(shoal_sequence *sequence, Stretch stretch) {
    consult_tunings(sequence, stretch);
    return recordable_end(sequence, stretch.first, stretch.end) == stretch.end;
}

// One round of a stretch whose tunings have been consulted.
static void run_in_parts(Job *job, shoal_sequence *sequence, Stretch stretch) {
    for (uint32_t i = stretch.first, end; i < stretch.end; i = end + 1) {
        end = recordable_end(sequence, i, stretch.end);
        if (end > i)
            recording_play(job, sequence, (Stretch){i, end, 1, stretch.odd});
        if (end < stretch.end)
            run_pass_alone(job, sequence, sequence->passes.items[end], stretch.odd);
    }
}

// A round can be too short for its own wait to ask.
static void allow_interrupt(Job *job) {
    device_unlock(job->device);
    bool interrupted = context_interrupted(job->device->context, clock_nanoseconds());
    device_relock(job->device);
    if (interrupted)
        arena_fail(job->arena, SHOAL_ERROR_TIMEOUT, "the repeat was interrupted");
}

// Rounds that are queued in a job of their own, so that a long repeat holds no memory.
typedef struct Batch {
    shoal_sequence *sequence;
    Repeat *repeat;
    Stretch stretch;
    Span answer;
    Inquiry inquiry; // that follows them, if the repeat has a flag
} Batch;

// ---- A repeat with none inside it ----
// Its swaps move nothing until the rounds end. The passes of odd rounds take each other's buffers.

static Stretch next_rounds(const Repeat *repeat, uint64_t rounds) {
    return (Stretch){repeat->first, repeat->end, MIN(rounds, repeat->times - repeat->round),
                     repeat->swap_count && repeat->round % 2};
}

// A tick now and then lets the queue hold the host back, in a wait that can be interrupted.
static void count_queued(Job *job, shoal_sequence *sequence, Stretch stretch) {
    sequence->unsubmitted += (uint64_t)stretch.rounds * (stretch.end - stretch.first);
    if (sequence->unsubmitted < RECORDED_PASSES)
        return;
    sequence->unsubmitted = 0;
    job_flush(job, true);
}

static void run_counted(Job *job, shoal_sequence *sequence, Repeat *repeat) {
    uint64_t longest = MAX(RECORDED_PASSES / (repeat->end - repeat->first) / 2, 1) * 2;
    while (repeat->round < repeat->times) {
        uint64_t left = repeat->times - repeat->round;
        Stretch stretch = next_rounds(repeat, left <= 2 * longest ? left : longest);
        uint64_t end = repeat->round + stretch.rounds;
        if (is_recordable(sequence, stretch))
            recording_play(job, sequence, stretch);
        else
            for (; repeat->round < end; repeat->round++)
                run_in_parts(job, sequence, next_rounds(repeat, 1));
        repeat->round = end;
        count_queued(job, sequence, stretch);
    }
}

// A round that is skipped is cheap but not free, so a batch is a small part of the rounds so far.
// Each length needs a recording of its own, so there are few.
static uint32_t batch_length(const Repeat *repeat) {
    uint32_t rounds = repeat->round >= 256 ? 32 : repeat->round >= 32 ? 8 : 2;
    while (rounds > 2 && rounds * (repeat->end - repeat->first) > RECORDED_PASSES / 2)
        rounds /= 4;
    return rounds;
}

// A watchdog's pacing must not learn from launches that are skipped, so it gets two real rounds.
static bool may_run_ahead(const Job *job, const Repeat *repeat) {
    return repeat->stopper && (!job->device->adapter.watchdog || repeat->round >= 2);
}

static void queue_batch(Job *job, void *state) {
    Batch *batch = state;
    if (batch->stretch.ahead) {
        recording_play(job, batch->sequence, batch->stretch);
        batch->repeat->round += batch->stretch.rounds;
    } else {
        run_in_parts(job, batch->sequence, batch->stretch);
        until_end_round(job, batch->repeat, batch->stretch.odd);
        batch->repeat->round++;
    }
    batch->inquiry = until_ask(job, batch->repeat, batch->answer);
}

// Gives the number of rounds that ran. The device always has a batch in hand while the host waits
// to hear of the one before. A round that is timed must be real, so it is never queued ahead.
static uint64_t run_until(Job *job, shoal_sequence *sequence, Repeat *repeat) {
    Span answers[] = {{job_borrow(job, MEMORY_HOST, ANSWER_SIZE)},
                      {job_borrow(job, MEMORY_HOST, ANSWER_SIZE)}};
    Inquiry last = {0};
    uint64_t stop = 0;
    for (int turn = 0; !stop && repeat->round < repeat->times; turn = !turn) {
        bool allowed = may_run_ahead(job, repeat);
        Stretch stretch = next_rounds(repeat, allowed ? batch_length(repeat) : 1);
        stretch.ahead = is_recordable(sequence, stretch) && allowed;
        if (!stretch.ahead && (stop = until_hear(job, repeat, last)))
            break;
        Batch batch = {sequence, repeat, stretch, answers[turn]};
        job_nest(job, queue_batch, &batch);
        stop = until_hear(job, repeat, last);
        last = batch.inquiry;
        allow_interrupt(job);
    }
    stop = stop ? stop : until_hear(job, repeat, last);
    return stop ? stop : repeat->round;
}

// ---- A repeat with others inside it ----

// The repeat directly inside `repeat` that holds a pass, or `repeat` itself.
static Repeat *part_of(Repeat *repeat, const Pass *pass) {
    Repeat *part = pass->repeat;
    while (part != repeat && part->outer != repeat)
        part = part->outer;
    return part;
}

static void run_outer_round(Job *job, void *state) {
    Batch *batch = state;
    shoal_sequence *sequence = batch->sequence;
    Repeat *repeat = batch->repeat;
    Pass *const *passes = sequence->passes.items;
    for (uint32_t first = repeat->first, end; first < repeat->end; first = end) {
        Repeat *part = part_of(repeat, passes[first]);
        if (part != repeat) {
            run_rounds(job, sequence, part);
            end = part->end;
            continue;
        }
        for (end = first; end < repeat->end && passes[end]->repeat == repeat;)
            end++;
        Stretch stretch = {first, end, 1};
        begin_passes(job, sequence, first, end);
        consult_tunings(sequence, stretch);
        run_in_parts(job, sequence, stretch);
        count_queued(job, sequence, stretch);
    }
    repeat->round++;
    if (repeat->until)
        batch->inquiry = until_ask(job, repeat, batch->answer);
    trade_pipes(job, sequence, repeat);
    job_flush(job, false);
}

static void run_outer(Job *job, shoal_sequence *sequence, Repeat *repeat) {
    Batch batch = {sequence, repeat};
    if (repeat->until)
        batch.answer.block = job_borrow(job, MEMORY_HOST, ANSWER_SIZE);
    while (repeat->round < repeat->times && !until_hear(job, repeat, batch.inquiry)) {
        if (repeat->round)
            allow_interrupt(job);
        job_nest(job, run_outer_round, &batch);
    }
}

void run_rounds(Job *job, shoal_sequence *sequence, Repeat *repeat) {
    repeat->round = 0;
    begin_rounds(job, sequence, repeat);
    if (!repeat->has_inner)
        begin_passes(job, sequence, repeat->first, repeat->end);
    if (repeat->until)
        until_begin(job, repeat);
    if (repeat->has_inner)
        run_outer(job, sequence, repeat);
    else if (repeat->until)
        repeat->round = run_until(job, sequence, repeat);
    else
        run_counted(job, sequence, repeat);
    if (!repeat->has_inner && repeat->round % 2)
        trade_pipes(job, sequence, repeat);
    end_rounds(repeat);
    repeat->total += repeat->round;
}
