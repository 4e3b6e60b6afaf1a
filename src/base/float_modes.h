// A thread's rounding mode, flush-to-zero flags and floating-point traps. They are the
// application's to set, and a library built with -ffast-math sets some on being loaded, but no
// result of Shoal's may depend on them.
#pragma once

#include "base/base.h"

#include <fenv.h>

typedef struct FloatModes {
    bool changed;
    fenv_t before;
} FloatModes;

// Gives this thread C's default modes. That takes a few cycles where it has them already.
void float_modes_reset(FloatModes *saved);
void float_modes_restore(const FloatModes *saved);
