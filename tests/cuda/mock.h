// A stand-in for libcuda with one GPU, whose memory is the host's. Its stream runs a command only
// when asked how far it has come, and it knows one kernel, `step`.
#pragma once

#include "shim/shim.h"

typedef struct Mock {
    int version, architecture;
    bool started_with_signals_open;
    bool faults; // the next kernel does
} Mock;

extern Mock mock;
