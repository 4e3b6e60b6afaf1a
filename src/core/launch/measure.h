// What the tuner and the profile make of a launch. The caller holds the device's lock.
#pragma once

#include "core/kernel/tuning.h"
#include "core/launch/call.h"

// The tuning that a prepared call belongs to, or NULL if it is not to be tuned.
Tuning *call_tuning(const Call *call);
// Gives the call the pipeline that its tuning, which may be NULL, wants for this launch. That comes
// with no reference of its own, so `call` must be a copy of one that holds the guess.
Turn call_take_turn(Job *job, Call *call, Tuning *tuning);
// Counts that part of the call's threads in the profile. Gives where their time is to be added, or
// NULL if there is no profile.
double *call_profile(Job *job, const Call *call, double part);
