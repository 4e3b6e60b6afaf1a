// A prepared call's steps: its arguments put where the kernel can reach them, and its dispatches.
#pragma once

#include "core/launch/route.h"
#include "core/memory/transfer.h"

typedef struct Staged {
    Job *job;
    const Call *call;
    ArgumentPlace *places; // one for each parameter
    uint8_t *block;        // the launch block, but for what changes with each dispatch
    bool reads_host;       // the steps read a host array, so the call must wait for them
    bool dispatched;
    bool unfinished; // dispatch_threads will be called again after the call in hand
} Staged;

// What the kernel must find in a host array's place.
typedef enum Start { START_COPY, START_ZEROS, START_ANYHOW } Start;
Start start_of(const Staged *staged, uint32_t param);

// Places all but the arrays that stream. The call's buffers are held.
Staged stage_call(Job *job, const Call *call);
// Adds the steps that bring buffers back from bounce buffers. Returns the host outputs, but those
// that stream.
Readback *stage_outputs(Staged *staged, uint32_t *count);

// dispatch.c
uint8_t *write_launch_block(Arena *arena, const Call *call);
// Whether the launch provably writes every byte of a parameter before it reads any.
bool is_overwritten(const Staged *staged, uint32_t param);
// Adds the dispatches for threads [first, end) in x. `first` is a multiple of dispatch_unit.
void dispatch_threads(Staged *staged, uint64_t first, uint64_t end);
// The threads of one physical workgroup, and the most of one dispatch, in a dimension.
uint64_t dispatch_unit(const Call *call, uint32_t d);
uint64_t longest_dispatch(const Call *call, uint32_t d);
// A launch block for one dispatch, but for where that starts and how far it goes.
uint8_t *write_dispatch_block(const Staged *staged);
// Adds a dispatch whose launch block is the device's `copy` of `block`, and whose groups are
// `groups_at` bytes into that.
void dispatch_indirectly(Staged *staged, const uint8_t *block, Span copy, uint32_t groups_at);

// stream.c: runs threads [first, end) in chunks, and returns with the streamed outputs written.
void stream_threads(Staged *staged, uint64_t first, uint64_t end, Tallies tallies);
// Zeroes what no thread reaches of the outputs that stream, and the outputs that are not used.
void clear_unreached_outputs(const Call *call);
