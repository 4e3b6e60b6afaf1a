// The CPU device's interpreter, which needs no compiler and no executable memory.
//
// It runs a batch of threads in step, one in each lane, so that the cost of decoding an instruction
// is shared by hundreds of them. docs/cpu.md has the design.
#pragma once

#include "backend/backend.h"
#include "backend/host/code.h"

typedef struct Interpreted {
    HostCode code;
    // With no loops, the time that a workgroup takes has a bound. This is a generous guess at it.
    bool has_loops;
    uint64_t workgroup_nanoseconds;
} Interpreted;

// Translates `program->code`, a lowered module. The result is in `lasting`.
const Interpreted *interpreter_translate(Arena *scratch, Arena *lasting, const Program *program);
// Runs a whole dispatch of a variant with `races` on this thread. It ends at the first fault.
void interpreter_watch(const Interpreted *interpreted, const HostDispatch *dispatch,
                       uint64_t groups, void *scratch, Findings *findings);
