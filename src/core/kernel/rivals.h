// The pipelines that differ from one only in their Choices, and may turn out to be quicker.
//
// They belong to that pipeline, the optimiser's guess, and last as long as it does. The caller of
// each function holds the device's lock.
#pragma once

#include "core/device/job.h"
#include "core/kernel/background.h"
#include "core/kernel/pipeline.h"

enum { MAX_RIVALS = 64 };

typedef enum RivalState { RIVAL_WANTED, RIVAL_COMPILING, RIVAL_COMPILED, RIVAL_REFUSED } RivalState;

typedef struct Rival {
    BackgroundTask task;
    Choices choices;
    RivalState state;
    Pipeline *pipeline;
    struct Rival *same; // an earlier one that it turned out to equal; it then has no pipeline
    struct Rivals *all;
} Rival;

typedef struct Rivals {
    shoal_kernel *kernel;
    Rival items[MAX_RIVALS]; // the first is the guess itself
    uint32_t count;
} Rivals;

void rivals_init(Rivals *rivals, shoal_kernel *kernel, Pipeline *guess);
// Nothing refers to the guess any more. The caller holds no lock.
void rivals_release(Rivals *rivals);
// Adds it if it is new. NULL if there is no room.
Rival *rivals_find(Rivals *rivals, Choices choices);

// Whether a device's driver can compile while the program runs, without its noticing.
bool compiles_unnoticed(const shoal_device *device);
void rival_compile_later(Rival *rival);
// This releases the lock meanwhile.
void rival_compile_now(Job *job, Rival *rival);
// Whether it is as quick as it will be, or will never run.
bool rival_is_finished(const Rival *rival);
// Of one that has been compiled: the rival that has its pipeline, or NULL if it cannot run.
Rival *rival_resolve(Rival *rival);
