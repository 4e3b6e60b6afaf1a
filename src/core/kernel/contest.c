#include "core/kernel/contest.h"

#include <math.h>

// By the end of a stage, each entrant that is still in has had `launches`. One whose time is then
// more than `ratio` times the best, and `seconds` besides, is out.
static const struct Stage {
    uint32_t launches;
    double ratio, seconds;
} stages[] = {
    // A first launch may include a driver's loading of the code, which takes a few milliseconds.
    {1, 2, 5e-3},
    {2, 1.25, 0},
    {CONTEST_LAUNCHES, INFINITY, 0},
};

// The variant in use must be slower than this many times another, to be replaced. On an idle GPU,
// the medians of two runs of one kernel differ by about 1%.
static const double CLEARLY_SLOWER = 1.025;

static bool is_over(const Contest *contest) {
    return contest->stage == COUNT_OF(stages);
}

// The median but for the first launch, once there are enough for that; and the least until then.
double contest_time(const Contest *contest, int entrant) {
    const Entrant *own = &contest->entrants[entrant];
    bool complete = own->timed == CONTEST_LAUNCHES;
    double time = INFINITY;
    for (uint32_t i = complete; i < own->timed; i++) {
        uint32_t no_slower = 0;
        for (uint32_t j = complete; j < own->timed; j++)
            no_slower += own->seconds[j] <= own->seconds[i];
        if (!complete || no_slower >= CONTEST_LAUNCHES / 2)
            time = MIN(time, own->seconds[i]);
    }
    return time;
}

static int quickest(const Contest *contest) {
    int best = NO_ENTRANT;
    for (int i = 0; i < (int)contest->count; i++)
        if (!contest->entrants[i].out &&
            (best == NO_ENTRANT || contest_time(contest, i) < contest_time(contest, best)))
            best = i;
    return best;
}

int contest_next(const Contest *contest) {
    if (is_over(contest))
        return NO_ENTRANT;
    int next = NO_ENTRANT;
    uint32_t fewest = stages[contest->stage].launches;
    for (int i = 0; i < (int)contest->count; i++)
        if (!contest->entrants[i].out && contest->entrants[i].asked < fewest) {
            fewest = contest->entrants[i].asked;
            next = i;
        }
    return next;
}

void contest_ask(Contest *contest, int entrant) {
    contest->entrants[entrant].asked++;
}

static void end_stage(Contest *contest) {
    const struct Stage *stage = &stages[contest->stage++];
    double limit = contest_time(contest, quickest(contest)) * stage->ratio + stage->seconds;
    uint32_t left = 0;
    for (int i = 0; i < (int)contest->count; i++) {
        contest->entrants[i].out |= contest_time(contest, i) > limit;
        left += !contest->entrants[i].out;
    }
    // The variant in use has nothing more to prove. Any other is timed in full before it is taken.
    if (left == 1 && !contest->entrants[0].out)
        contest->stage = COUNT_OF(stages);
}

void contest_report(Contest *contest, int entrant, double seconds) {
    Entrant *own = &contest->entrants[entrant];
    own->seconds[own->timed++] = seconds;
    for (uint32_t i = 0; i < contest->count; i++)
        if (!contest->entrants[i].out &&
            contest->entrants[i].timed < stages[contest->stage].launches)
            return;
    end_stage(contest);
}

static double least_time(const Contest *contest, int entrant) {
    double least = INFINITY;
    for (uint32_t i = 0; i < contest->entrants[entrant].timed; i++)
        least = MIN(least, contest->entrants[entrant].seconds[i]);
    return least;
}

// Another program on the device can spoil most of one entrant's times, but it never shortens any.
// So the variant in use must lose by its least time too.
int contest_winner(const Contest *contest) {
    if (!is_over(contest))
        return NO_ENTRANT;
    int best = quickest(contest);
    bool beaten = contest_time(contest, 0) > contest_time(contest, best) * CLEARLY_SLOWER &&
                  least_time(contest, 0) > least_time(contest, best);
    return beaten ? best : 0;
}
