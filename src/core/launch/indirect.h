// Launches that take their thread counts from a buffer, with no help from the host.
#pragma once

#include "core/launch/stage.h"

#define TOO_MANY_THREADS "it is asked for more threads than it was added with"

// The launch that works out another's counts. Zero is none.
typedef struct IndirectSetup {
    Arena arena;
    Call call; // its pipeline is NULL where the host must read the counts back instead
} IndirectSetup;

// `call` is prepared, with `indirect` set.
void indirect_prepare(Arena *arena, IndirectSetup *setup, const Call *call, const char *pass);
void indirect_end(IndirectSetup *setup);
// As dispatch_threads, with the counts at `offset` in a buffer on the job's device.
void dispatch_counted(Staged *staged, const IndirectSetup *setup, shoal_buffer *counts,
                      uint64_t offset);
