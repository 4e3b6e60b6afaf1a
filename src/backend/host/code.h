// What the two tiers of the CPU device have in common: how a dispatch reaches a kernel's code.
//
// Both tiers start from the same lowered module, and give the same bits for a race-free kernel
// (but for the sign and payload of a NaN), so a kernel may change tier between any two workgroups.
#pragma once

#include "base/base.h"

#include <stdatomic.h>

enum {
    // A subgroup is 32 threads in the order of their local index; a workgroup's last may be short.
    // Threads come together again at the merge block of each construct.
    //
    // In a reduction or scan, a lane that takes no part holds the identity (+0.0 for a sum).
    //   reduction: for d = 16, 8, 4, 2, 1 (from half its size in a cluster), x[i] = x[i] op x[i +
    //   d]
    //   inclusive scan: for d = 1, 2, 4, 8, 16 and all i >= d at once, x[i] = x[i - d] op x[i]
    //   exclusive scan: the inclusive scan moved up a lane, with the identity in lane 0
    HOST_SUBGROUP_SIZE = 32,
    HOST_SCRATCH_ALIGNMENT = 64,
    HOST_INLINE_BLOCK = 4096, // the largest launch block that is not in a slot
};

// Generated C declares this struct too, so it holds only plain types.
typedef struct HostDispatch {
    uint8_t *const *slots; // each binding's address, a multiple of the size of its scalars
    const uint64_t *sizes; // and its size in bytes
    const uint8_t *block;  // the launch block, aligned to 16, unless that is in a slot
    // Not 0 once the dispatch is to be abandoned. Code looks at it often enough, in every loop that
    // may run long, to return within a few milliseconds.
    const atomic_uint *stop;
    uint32_t groups[3]; // physical workgroups, none of them 0
} HostDispatch;

typedef struct HostCode HostCode;

// Runs the physical workgroups from `first` up to `end`, which are numbered with x fastest. Many
// threads call it at once, on ranges that were handed out in rising order. It never makes a
// workgroup wait for a later one, and a thread that spins on a lock must let the holder run.
// The floating-point mode is the default one.
typedef void HostRun(const HostCode *code, const HostDispatch *dispatch, uint64_t first,
                     uint64_t end, void *scratch);

// What compiled code may use. The interpreter needs only a few KiB.
enum { HOST_COMPILED_STACK = 1 << 20 };

struct HostCode {
    HostRun *run;
    // Of the calling thread's own memory, for workgroup memory and large private variables. It
    // holds nothing from one call to the next.
    size_t scratch_size;
    uint32_t grain; // ranges are best cut at multiples of this many workgroups; at least 1
    // Both or neither. They stand round a thread's calls to `run` in one dispatch, during which its
    // scratch memory is left alone. It can expect to run about `share` workgroups.
    void (*begin)(const HostCode *code, const HostDispatch *dispatch, uint64_t share,
                  void *scratch);
    void (*end)(const HostCode *code, const HostDispatch *dispatch, void *scratch);
};
