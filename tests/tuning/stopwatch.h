// Stands between the core and a real back end. Kernels run as ever, but their times are the test's,
// so that what the tuner decides does not depend on the machine.
#pragma once

#include "shoal.h"

#include <stdatomic.h>

// The optimiser's guess, the kernel as written, and all that the passes offer.
typedef enum Kind { GUESS, AS_WRITTEN, OFFER, KINDS } Kind;

typedef struct Stopwatch {
    double seconds[KINDS];    // of one launch
    bool refuses_rivals;      // the driver's compiler does
    atomic_bool holds_rivals; // it does not return from one for as long as this is set

    atomic_uint compiles[KINDS]; // that have begun
    unsigned dispatches[KINDS], timestamps;
    Kind last; // to be dispatched or recorded
} Stopwatch;

extern Stopwatch stopwatch;

// For a device that is not yet open. It also clears the counts.
void stopwatch_attach(shoal_device *device);
