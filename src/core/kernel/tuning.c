#include "core/kernel/tuning.h"

#include "base/debug.h"
#include "core/kernel/contest.h"
#include "core/kernel/rivals.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// All times are in seconds. A shorter launch is mostly the cost of starting it, and the timestamps
// round it would blur what a variant gains.
static const double SHORTEST_LAUNCH = 20e-6;
// The device's time that makes a kernel worth tuning. Its rivals take a few seconds of one core to
// compile, which costs a GPU nothing but is taken from the kernel on a CPU.
static const double WORTH_TUNING_ON_GPU = 0.1, WORTH_TUNING_ON_CPU = 1;
// Trials of slower variants, and compiling that holds up a launch, pause while they have cost more
// than this part of the kernel's own time.
static const double MOST_WASTE = 0.125;
// While it waits for a compile or for times, a tuning looks again after about this much work.
static const double PATIENCE = 1e-3;

enum {
    LEAST_LAUNCHES = 32, // before a contest, which takes at least a dozen more
    MOST_CLASSES = 16,
    MOST_TRIED = 32,
    // After this many launches in a row that differ from a contest's first, it starts again.
    MOST_UNLIKE = 32,
    MOST_RESTARTS = 4,
};

typedef enum Phase { PHASE_NEW, PHASE_WATCHING, PHASE_COMPILING, PHASE_TIMING, PHASE_OVER } Phase;

// The time of a launch that has been queued. The queue makes it more than 0.
typedef struct Sample {
    double seconds;
    int entrant;
    bool awaited;
} Sample;

struct Tuning {
    Tuning *next;
    struct Tuner *tuner;
    Digest key; // of its record in the disk cache
    uint64_t size_class;
    Phase phase;
    Rival *best;
    uint64_t tried;  // a bit for each rival
    bool counted;    // in the guess's `unsettled`
    double speed_up; // of the best over the guess

    uint64_t launches, credit; // `launches` includes those that the credit is for
    double last, typical;      // the best's time: the last, and the less of the last two
    double used, wasted;

    Rival *entrants[MAX_ENTRANTS]; // the best, and those that are invited
    uint32_t entrant_count;
    Contest contest;
    uint32_t contests, unlike, restarts;
    uint64_t likeness;
    Sample samples[MAX_ENTRANTS * CONTEST_LAUNCHES];
};

typedef struct Tuner {
    Rivals rivals;
    Tuning *tunings;
    uint32_t count;
    bool at_once; // SHOAL_DEBUG=tune_at_once
} Tuner;

// What the disk cache keeps.
typedef struct Record {
    Choices choices;
    uint8_t over;
} Record;

static Pipeline *guess_of(const Tuning *tuning) {
    return tuning->tuner->rivals.items[0].pipeline;
}

static uint64_t bit_of(const Rival *rival) {
    return (uint64_t)1 << (rival - rival->all->items);
}

static bool is_too_short(const Tuning *tuning) {
    return tuning->typical > 0 && tuning->typical < SHORTEST_LAUNCH && !tuning->tuner->at_once;
}

static void count_if_unsettled(Tuning *tuning) {
    bool unsettled =
        tuning->phase != PHASE_OVER && (tuning->phase != PHASE_WATCHING || !is_too_short(tuning));
    guess_of(tuning)->unsettled += unsettled - tuning->counted;
    tuning->counted = unsettled;
}

Tuning *tuning_find(shoal_kernel *kernel, Pipeline *guess, uint64_t size_class) {
    if (!guess->tuner && (guess->tuner = calloc(1, sizeof(Tuner)))) {
        rivals_init(&guess->tuner->rivals, kernel, guess);
        guess->tuner->at_once = debug_has(debug_settings(), "tune_at_once", NULL);
    }
    Tuner *tuner = guess->tuner;
    Tuning *tuning = tuner ? tuner->tunings : NULL;
    while (tuning && tuning->size_class != size_class)
        tuning = tuning->next;
    if (tuning || !tuner || tuner->count == MOST_CLASSES || !(tuning = calloc(1, sizeof *tuning)))
        return tuning;
    // A hasty result is kept apart, so that a setting for debugging cannot affect another run.
    uint64_t facts[] = {size_class, tuner->at_once};
    *tuning =
        (Tuning){.next = tuner->tunings,
                 .tuner = tuner,
                 .key = digest_add(digest_add_string(guess->key, "tuning"), facts, sizeof facts),
                 .size_class = size_class,
                 .best = tuner->rivals.items,
                 .tried = 1,
                 .speed_up = 1,
                 .launches = 1,
                 .credit = 1};
    tuner->tunings = tuning;
    tuner->count++;
    count_if_unsettled(tuning);
    return tuning;
}

Pipeline *tuning_best(const Tuning *tuning) {
    return tuning->best->pipeline;
}

bool tuning_spend(Tuning *tuning, uint64_t launches) {
    if (tuning->phase == PHASE_OVER)
        return true;
    bool enough = tuning->credit >= launches;
    tuning->credit -= enough ? launches : 0;
    return enough;
}

static void remember(const Tuning *tuning) {
    Record record = {tuning->best->choices, tuning->phase == PHASE_OVER};
    disk_cache_put(guess_of(tuning)->device->context->disk, tuning->key,
                   (Bytes){&record, sizeof record});
}

// Launches that were cached hold the pipeline, and the credit, that they were made with.
static void change(Tuning *tuning, Rival *best, Phase phase) {
    tuning->best = best;
    tuning->tried |= bit_of(best);
    tuning->phase = phase;
    launch_cache_clear(guess_of(tuning)->device);
}

static const char *describe(Arena *arena, const Rival *rival) {
    const char *choices = choices_text(arena, rival->choices);
    return *choices ? choices : "the optimiser's guess";
}

static void log_outcome(const Tuning *tuning, const char *outcome) {
    const Pipeline *guess = guess_of(tuning);
    context_log(guess->device->context, SHOAL_LOG_INFO, "%s of %s %s", guess->fault_sites.entry,
                guess->fault_sites.file, outcome);
}

// The winner is loaded at once, or a program that queues all its launches would never get it.
static void recall(Job *job, Tuning *tuning) {
    Bytes kept = disk_cache_get(job->device->context->disk, job->arena, tuning->key);
    Record record;
    tuning->phase = PHASE_WATCHING;
    if (kept.size != sizeof record)
        return;
    memcpy(&record, kept.data, sizeof record);
    Rival *rival = rivals_find(&tuning->tuner->rivals, record.choices);
    if (rival && rival->state == RIVAL_WANTED)
        rival_compile_now(job, rival);
    if (!rival || !(rival = rival_resolve(rival)) || tuning->phase != PHASE_WATCHING)
        return;
    change(tuning, rival, record.over ? PHASE_OVER : PHASE_WATCHING);
    log_outcome(tuning, arena_format(job->arena, "was tuned before, and runs with %s",
                                     describe(job->arena, rival)));
}

static void invite(Tuning *tuning, Choices choices) {
    if (tuning->entrant_count == MAX_ENTRANTS)
        return;
    Rival *rival = rivals_find(&tuning->tuner->rivals, choices);
    if (!rival || tuning->tried & bit_of(rival))
        return;
    tuning->tried |= bit_of(rival);
    tuning->entrants[tuning->entrant_count++] = rival;
}

// The kernel as written can be very slow, so it waits until the gains of the others are in hand.
static void invite_or_end(Job *job, Tuning *tuning) {
    const Lowered *lowered = tuning_best(tuning)->lowered;
    tuning->entrants[0] = tuning->best;
    tuning->entrant_count = 1;
    tuning->phase = PHASE_COMPILING;
    for (uint32_t i = 0; i < lowered->offer_count; i++)
        if (__builtin_popcountll(tuning->tried) < MOST_TRIED)
            invite(tuning, lowered->offers[i]);
    if (tuning->entrant_count == 1)
        invite(tuning, (Choices){.as_written = 1});
    if (tuning->entrant_count > 1)
        return;
    change(tuning, tuning->best, PHASE_OVER);
    remember(tuning);
    log_outcome(tuning,
                arena_format(job->arena, "is tuned, and runs with %s, at %.2f times the speed",
                             describe(job->arena, tuning->best), tuning->speed_up));
}

static bool can_afford_more(const Tuning *tuning) {
    return tuning->wasted <= tuning->used * MOST_WASTE || tuning->tuner->at_once;
}

static void start_compiling(Job *job, Tuning *tuning) {
    bool later = compiles_unnoticed(job->device);
    for (uint32_t i = 1; i < tuning->entrant_count; i++) {
        Rival *rival = tuning->entrants[i];
        if (rival->state == RIVAL_WANTED && later) {
            rival_compile_later(rival);
        } else if (rival->state == RIVAL_WANTED && can_afford_more(tuning)) {
            uint64_t start = clock_nanoseconds();
            rival_compile_now(job, rival);
            tuning->wasted += (double)(clock_nanoseconds() - start) * 1e-9;
        }
    }
}

static bool awaits_times(const Tuning *tuning) {
    for (size_t i = 0; i < COUNT_OF(tuning->samples); i++)
        if (tuning->samples[i].awaited)
            return true;
    return false;
}

static void open_contest(Tuning *tuning, uint64_t likeness) {
    tuning->contest = (Contest){tuning->entrant_count};
    tuning->contests++;
    tuning->likeness = likeness;
    tuning->unlike = 0;
    tuning->phase = PHASE_TIMING;
}

// Those that were refused, or that equal one which has had its turn, are left out.
static void open_contest_when_ready(Job *job, Tuning *tuning, uint64_t likeness) {
    for (uint32_t i = 0; i < tuning->entrant_count; i++)
        if (!rival_is_finished(tuning->entrants[i]))
            return;
    uint32_t count = 1;
    for (uint32_t i = 1; i < tuning->entrant_count; i++) {
        Rival *rival = rival_resolve(tuning->entrants[i]);
        if (rival && (rival == tuning->entrants[i] || !(tuning->tried & bit_of(rival)))) {
            tuning->tried |= bit_of(rival);
            tuning->entrants[count++] = rival;
        }
    }
    tuning->entrant_count = count;
    if (count > 1)
        open_contest(tuning, likeness);
    else
        invite_or_end(job, tuning);
}

static void print_contest(Arena *arena, const Tuning *tuning, int winner) {
    const FaultSites *names = &guess_of(tuning)->fault_sites;
    for (int i = 0; i < (int)tuning->entrant_count; i++)
        fprintf(stderr, "tuning %s of %s: %10.1f us %s %s\n", names->entry, names->file,
                contest_time(&tuning->contest, i) * 1e6, i == winner ? "*" : " ",
                describe(arena, tuning->entrants[i]));
}

static void close_contest(Job *job, Tuning *tuning, int winner) {
    if (debug_has(debug_settings(), "tuning", NULL))
        print_contest(job->arena, tuning, winner);
    if (winner) {
        tuning->last = tuning->typical = contest_time(&tuning->contest, winner);
        tuning->speed_up *= contest_time(&tuning->contest, 0) / tuning->typical;
        change(tuning, tuning->entrants[winner], PHASE_COMPILING);
        remember(tuning);
    }
    invite_or_end(job, tuning);
}

static void collect_times(Tuning *tuning) {
    for (size_t i = 0; i < COUNT_OF(tuning->samples); i++) {
        Sample *sample = &tuning->samples[i];
        if (!sample->awaited || sample->seconds == 0)
            continue;
        sample->awaited = false;
        double seconds = isfinite(sample->seconds) ? sample->seconds : INFINITY;
        if (sample->entrant != NO_ENTRANT)
            contest_report(&tuning->contest, sample->entrant, seconds);
        if (isfinite(seconds) && sample->entrant > 0) {
            tuning->wasted += MAX(seconds - tuning->typical, 0);
        } else if (isfinite(seconds)) {
            tuning->typical = tuning->last > 0 ? MIN(tuning->last, seconds) : seconds;
            tuning->last = seconds;
        }
    }
}

static double time_until_worthwhile(const Tuning *tuning) {
    bool on_cpu = guess_of(tuning)->device->adapter.info.type == SHOAL_DEVICE_CPU;
    return (on_cpu ? WORTH_TUNING_ON_CPU : WORTH_TUNING_ON_GPU) - tuning->used;
}

static bool is_worth_tuning(const Tuning *tuning) {
    return tuning->tuner->at_once ||
           (tuning->typical >= SHORTEST_LAUNCH && tuning->launches >= LEAST_LAUNCHES &&
            time_until_worthwhile(tuning) <= 0);
}

// A kernel whose work never stays the same for long cannot be measured.
static void pass_over_unlike_launch(Tuning *tuning, uint64_t likeness) {
    if (++tuning->unlike < MOST_UNLIKE || awaits_times(tuning))
        return;
    if (++tuning->restarts > MOST_RESTARTS)
        change(tuning, tuning->best, PHASE_OVER);
    else
        open_contest(tuning, likeness);
}

static void advance(Job *job, Tuning *tuning, uint64_t likeness) {
    if (tuning->phase == PHASE_NEW)
        recall(job, tuning);
    collect_times(tuning);
    if (tuning->phase == PHASE_WATCHING) {
        tuning->used = (double)tuning->launches * tuning->typical;
        if (is_worth_tuning(tuning))
            invite_or_end(job, tuning);
    }
    if (tuning->phase == PHASE_TIMING && contest_winner(&tuning->contest) != NO_ENTRANT)
        close_contest(job, tuning, contest_winner(&tuning->contest));
    if (tuning->phase == PHASE_COMPILING)
        start_compiling(job, tuning);
    if (tuning->phase == PHASE_COMPILING) // still, though the lock may have been released
        open_contest_when_ready(job, tuning, likeness);
    if (tuning->phase == PHASE_TIMING && likeness != tuning->likeness)
        pass_over_unlike_launch(tuning, likeness);
    count_if_unsettled(tuning);
}

// A kernel that is not yet worth tuning is timed each time that its launches have doubled, and one
// that is too short far more seldom.
static uint64_t credit_while_watching(const Tuning *tuning) {
    enum { SHORT_GROWTH = 64 };
    if (is_too_short(tuning))
        return multiply_saturating(tuning->launches, SHORT_GROWTH);
    if (tuning->typical == 0)
        return tuning->launches / 2;
    double wanted = MAX(time_until_worthwhile(tuning) / tuning->typical,
                        LEAST_LAUNCHES - (double)tuning->launches);
    return (uint64_t)MIN(MAX(wanted, 0), (double)tuning->launches);
}

static void count_launches(Tuning *tuning, uint64_t launches) {
    tuning->launches += launches;
    tuning->used += (double)launches * tuning->typical;
}

Turn tuning_take_turn(Job *job, Tuning *tuning, uint64_t likeness) {
    bool asks = !tuning_spend(tuning, 1);
    if (asks) {
        count_launches(tuning, 1);
        advance(job, tuning, likeness);
    }
    bool over = tuning->phase == PHASE_OVER, timing = tuning->phase == PHASE_TIMING;
    Turn turn = {tuning_best(tuning), .credit = over ? NULL : &tuning->credit,
                 .entrant = NO_ENTRANT, .contest = tuning->contests};
    if (!asks || over || (timing && likeness != tuning->likeness))
        return turn;
    tuning->unlike = 0;
    bool has_timer = job_timer_is_free(job);
    if (timing && has_timer && can_afford_more(tuning))
        turn.entrant = contest_next(&tuning->contest);
    if (turn.entrant != NO_ENTRANT) {
        turn.pipeline = tuning->entrants[turn.entrant]->pipeline;
        turn.timed = true;
    } else if (tuning->phase == PHASE_WATCHING) {
        turn.timed = has_timer && !awaits_times(tuning);
        count_launches(tuning, tuning->credit = credit_while_watching(tuning));
    } else if (!tuning->tuner->at_once) {
        count_launches(tuning, tuning->credit = (uint64_t)(PATIENCE / tuning->typical));
    }
    return turn;
}

// Another thread may have taken the same turn while this one staged its arguments.
double *tuning_expect_time(Tuning *tuning, const Turn *turn) {
    bool contested = turn->entrant != NO_ENTRANT;
    if (contested && (tuning->phase != PHASE_TIMING || turn->contest != tuning->contests ||
                      turn->entrant != contest_next(&tuning->contest)))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(tuning->samples); i++) {
        Sample *sample = &tuning->samples[i];
        if (sample->awaited)
            continue;
        *sample = (Sample){.entrant = turn->entrant, .awaited = true};
        if (contested)
            contest_ask(&tuning->contest, turn->entrant);
        return &sample->seconds;
    }
    return NULL;
}

void tuner_release(Tuner *tuner) {
    if (tuner)
        rivals_release(&tuner->rivals);
}

void tuner_free(Tuner *tuner) {
    for (Tuning *tuning = tuner ? tuner->tunings : NULL, *next; tuning; tuning = next) {
        next = tuning->next;
        free(tuning);
    }
    free(tuner);
}

bool kernel_is_tuning(shoal_kernel *kernel) {
    bool tuning = false;
    mutex_lock(&kernel->lock);
    for (const Pipeline *pipeline = kernel->pipelines; pipeline; pipeline = pipeline->next)
        tuning |= pipeline->unsettled != 0;
    mutex_unlock(&kernel->lock);
    return tuning;
}
