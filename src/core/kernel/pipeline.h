// A variant of a kernel, on one device.
#pragma once

#include "core/device/device.h"
#include "core/device/pacing.h"
#include "core/kernel/kernel.h"

// The last inputs that Lowered.premises were evaluated for, and what came of it.
typedef struct PremiseMemo {
    uint64_t *inputs;
    bool asked;
    uint8_t unmet;
} PremiseMemo;

typedef struct Pipeline {
    Deferred destruction;
    atomic_uint references;
    struct Pipeline *next; // guarded by the kernel's lock
    shoal_device *device;
    Variant variant;
    ParamVariant *params;

    Arena arena;
    const Lowered *lowered;
    FaultSites fault_sites;
    Program program;
    Digest key; // of the driver's binary
    Bytes binary;
    _Atomic(void *) handle;
    _Atomic(uint64_t) indices_tried; // a hash of the last sizes in which try_indices found nothing
    PremiseMemo premises;            // guarded by the kernel's lock
    _Atomic(char *) note;            // from the back end, and not yet logged
    _Atomic(uint64_t) threads_per_second; // from end to end, when it last had a share of a map
    struct Tuner *tuner;                  // guarded by the device's lock
    atomic_uint unsettled;                // its tunings that may yet replace it
    atomic_uint stand_ins; // the launches that have not waited for it; see stand_in.h
    Pace pace;             // guarded by the device's lock
} Pipeline;

// A new reference, to a pipeline that is lowered but may not have been through the driver yet.
shoal_status pipeline_find(shoal_kernel *kernel, shoal_device *device, const Variant *variant,
                           const ParamVariant *params, Pipeline **pipeline);
shoal_status pipeline_build(shoal_kernel *kernel, Pipeline *pipeline);
// For rivals.h: the same two steps for a pipeline that differs from `guess` in its choices. The
// kernel does not list it, and no lock is taken, so launches go on meanwhile.
shoal_status pipeline_lower_rival(shoal_kernel *kernel, const Pipeline *guess, Choices choices,
                                  Pipeline **rival);
shoal_status pipeline_build_rival(shoal_kernel *kernel, Pipeline *rival);
// The caller holds no device's lock.
void pipeline_release(Pipeline *pipeline);

// Fills the part of `program` that a back end's translate reads, from its `variant` and `params`.
// What outlives the module is in `lasting`.
void lower_program(Arena *scratch, Arena *lasting, const shoal_kernel *kernel, const Target *target,
                   Program *program);
