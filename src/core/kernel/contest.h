// Decides which of a few variants of a kernel is the quickest, from the times of real launches.
//
// The entrants take turns, so that a drift in the device's speed or in the work affects them alike.
// One that is clearly slower drops out early, since each of its launches costs the user time.
#pragma once

#include "base/base.h"

enum { MAX_ENTRANTS = 9, CONTEST_LAUNCHES = 6, NO_ENTRANT = -1 };

typedef struct Entrant {
    double seconds[CONTEST_LAUNCHES];
    uint32_t asked, timed; // launches that have been queued, and those whose times are known
    bool out;
} Entrant;

// The first entrant is the variant in use, which stays unless another is clearly quicker. A contest
// starts as zeros but for its count.
typedef struct Contest {
    uint32_t count, stage;
    Entrant entrants[MAX_ENTRANTS];
} Contest;

// Whose launch is wanted next; NO_ENTRANT while times are awaited, and once it is over.
int contest_next(const Contest *contest);
// Such a launch has been queued. Its time follows in contest_report.
void contest_ask(Contest *contest, int entrant);
// INFINITY stands for a time that could not be read.
void contest_report(Contest *contest, int entrant, double seconds);
// NO_ENTRANT until it is over.
int contest_winner(const Contest *contest);
// The time that stands for an entrant, of those that are known.
double contest_time(const Contest *contest, int entrant);
