// A stand-in for libcuda with one GPU, whose memory is the host's. Its stream runs a command only
// when asked how far it has come, and it knows one kernel, `step`. An idle stream writes a word at
// once, as on Linux, unless "prompt_start" is hidden.
#pragma once

#include "shim/shim.h"

typedef struct Mock {
    int version, architecture;
    bool started_with_signals_open;
    char last_ptx[16384]; // that was loaded, or empty if a binary was
    bool faults;          // the next kernel does
} Mock;

extern Mock mock;

// Whether the stream has run all that it was given.
bool mock_is_idle(void);
