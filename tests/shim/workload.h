// One run through every function of a back end, on a device behind a shim.
#pragma once

#include "device/harness.h"
#include "shim/shim.h"

// The back end under test, which each program defines.
extern const char backend_name[];

// A program may change these before its tests.
typedef struct WorkloadSettings {
    const char *source; // with the parameters and the effect of the default kernel
    shoal_language language;
    shoal_status (*more)(shoal_context *context, shoal_device *device); // ends each run; or NULL
} WorkloadSettings;

extern WorkloadSettings workload_settings;

// A context whose disk cache is in `cache`, or "" for none, and its device.
shoal_status open_backend(const char *cache, shoal_context **context, shoal_device **device);
// Also checks that nothing is left of it, and that the driver saw no misuse.
void close_backend(shoal_context *context);

// A result that is wrong while every status is good fails the test.
shoal_status run_workload(shoal_context *context, shoal_device *device, uint32_t rounds);
// Opens the device with those things hidden, and expects the workload to pass.
void check_workload(const char *hidden, const char *cache);
void check_no_device(const char *hidden, const char *message);
// Several threads launch and wait at once.
void check_threads(const char *hidden);
// Fails each of the first `most_calls` calls of each function that the workload makes, in turn.
void check_failures(const char *hidden, bool loses_device, int most_calls);
