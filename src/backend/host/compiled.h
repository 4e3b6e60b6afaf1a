// The CPU device's compiled tier, as the rest of the back end sees it.
#pragma once

#include "backend/backend.h"
#include "backend/host/code.h"

typedef enum HostTier {
    HOST_TIER_AUTOMATIC,   // interpret at once, and compile what repays it
    HOST_TIER_INTERPRETER, // none of the functions below is called
    HOST_TIER_COMPILED,    // compile each kernel before its first launch, if there is a compiler
} HostTier;

typedef struct HostCompiler HostCompiler; // one for each device
typedef struct Compilation Compilation;   // one for each pipeline

// Costs next to nothing, and looks for no compiler yet. NULL if there is no memory.
HostCompiler *host_compiler_create(HostTier tier);
// Every compilation has been destroyed.
void host_compiler_destroy(HostCompiler *compiler);

// Part of Backend.pipeline_create. `program->code` is the lowered module as module_write gave it,
// and `program` lasts as long as the pipeline. In the automatic tier this costs next to nothing.
// NULL if there is no memory.
//
// `*code` holds the interpreter's. When better is ready, from any thread, it is stored there. The
// next range of workgroups takes it, even in the middle of a dispatch. It stays valid until
// compilation_destroy.
Compilation *compilation_create(HostCompiler *compiler, const Program *program,
                                _Atomic(const HostCode *) *code);
// Says how much processor time the interpreter has spent on the kernel, and how much more the
// dispatch in hand is expected to take. It is called from any thread, several at once, after each
// range of workgroups that the interpreter runs, and must not block.
void compilation_consider(Compilation *compilation, uint64_t spent_nanoseconds,
                          uint64_t remaining_nanoseconds);
// Whether it is being looked up or compiled, or waits to be. Any thread may ask.
bool compilation_is_busy(const Compilation *compilation);
// Nothing of the pipeline is running. Ends any compiler that is at work on it.
void compilation_destroy(Compilation *compilation);
