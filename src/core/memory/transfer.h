// Between host arrays and blocks, by the shortest way that the array and the device allow.
#pragma once

#include "core/device/job.h"
#include "core/memory/host_array.h"

// An output on its way to the host: where it will be once the job's steps are complete.
typedef struct Readback {
    HostArray array;
    Span from;
    bool in_place; // `from` is the array itself
    bool staged;   // the job borrowed `from` for it alone
} Readback;

// Copies between an array and memory that the host can reach. Releases the lock for a large one.
void transfer_now(Job *job, HostArray array, Span span, Direction direction);

// Reads the array now, unless it is pinned: then it returns true, and the job's steps read it.
bool transfer_upload(Job *job, Span to, HostArray array);
// Reads it into staging of its own size, so that no chunk has to wait for the device.
void transfer_upload_whole(Job *job, Span to, HostArray array);

// Adds the steps that bring an output near the host. A large one is left for transfer_collect to
// bring in chunks, unless it is to be collected `later`.
Readback transfer_fetch(Job *job, Span from, HostArray array, bool later);
// Queues the job's steps, waits for them and writes the arrays.
void transfer_collect(Job *job, const Readback *readbacks, uint32_t count);
// Queues the job's steps. The arrays are written when someone sees that they are complete.
void transfer_collect_later(Job *job, const Readback *readbacks, uint32_t count);
// Waits for an earlier call that has still to write this array.
void transfer_await_array(Job *job, HostArray array);
