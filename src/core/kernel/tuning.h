// Finds the quickest variant of a kernel by timing the user's own launches.
//
// A pipeline is tuned apart for each class of sizes that it is launched with. Its first launch runs
// the optimiser's guess, untouched. The second asks the disk cache what an earlier run found. After
// that a launch is timed now and then, until the kernel has used enough time to repay more. Then
// the choices that its passes offered are compiled, and take turns in a contest. The winner's own
// offers come next, and the kernel as it was written comes last.
//
// Nothing here waits for the device or runs a launch of its own. Between the launches that it needs
// to see, a tuning gives credit: that many may run its best pipeline without asking.
//
// The caller of each function holds the device's lock, unless it says otherwise.
#pragma once

#include "core/device/job.h"
#include "core/kernel/pipeline.h"

typedef struct Tuning Tuning;

// What one launch is to do.
typedef struct Turn {
    Pipeline *pipeline;
    bool timed;
    uint64_t *credit; // NULL once the tuning is over; valid while the guess is
    int entrant;      // of a timed launch: in the contest, or NO_ENTRANT
    uint32_t contest; // counts them
} Turn;

// NULL if there is no memory, or the pipeline has too many classes.
Tuning *tuning_find(shoal_kernel *kernel, Pipeline *guess, uint64_t size_class);
Pipeline *tuning_best(const Tuning *tuning);
// Takes that many launches from the credit. False if there is too little, and each must ask.
bool tuning_spend(Tuning *tuning, uint64_t launches);
// Launches of equal `likeness` do about the same work, so only their times are compared. This may
// release the lock, to compile.
Turn tuning_take_turn(Job *job, Tuning *tuning, uint64_t likeness);
// Where the time of a timed turn belongs, once its launch is sure to be queued; or NULL.
double *tuning_expect_time(Tuning *tuning, const Turn *turn);

// These two come as the guess goes: the first with no lock, when nothing refers to it any more, and
// the second when its launches are complete. `tuner` may be NULL.
void tuner_release(struct Tuner *tuner);
void tuner_free(struct Tuner *tuner);

// Whether any of its pipelines may yet be replaced. The caller holds no lock.
bool kernel_is_tuning(shoal_kernel *kernel);
