// Times one case on one peer, in this process.
#pragma once

#include "cases.h"
#include "peer.h"

typedef struct Result {
    double seconds; // the median, of one launch or round trip; 0 if there is none
    double spread;  // between the quartiles, as a part of the median
    unsigned samples;
    uint64_t bytes; // in the task's arrays
    uint64_t pinned;
    char error[400];
} Result;

// Takes samples for about `budget` seconds, on a peer that is open, and then checks one more.
Result measure(const Case *what, const Api *api, double budget);
// One sample, from opening the peer to its first result. It has no time if there is no device.
Result measure_first_result(const Case *what, const Peer *peer, bool gpu);
// Sorts the times.
void summarize(double *times, unsigned count, Result *result);
