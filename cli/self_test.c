// Each device is tested in a process of its own, so that a driver that crashes or hangs takes
// nothing else with it.
#include "self_test.h"

#include "system.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SECONDS_A_STEP = 60 };

// What a child is to test, and what it leaves for its parent, in memory that they share.
typedef struct Progress {
    char device[256];
    shoal_backend backend;
    bool first;
    char step[32];
    bool found, failed, done;
} Progress;

static Progress *progress;

static void print_outcome(const char *text) {
    printf("          %-12s %s\n", progress->step, text);
    fflush(stdout);
}

static void begin_step(const char *name) {
    fflush(stdout);
    snprintf(progress->step, sizeof progress->step, "%s", name);
    child_set_time_limit(SECONDS_A_STEP);
}

static bool run_trial(const Trial *trial, shoal_device *device) {
    begin_step(trial->name);
    uint64_t missing = trial->features & ~shoal_device_get_info(device)->features;
    if (missing) {
        print_outcome(format("not run: the device lacks %s", features_text(missing)));
        return true;
    }
    double start = shoal_clock();
    const char *wrong = trial->run(device);
    print_outcome(wrong ? format("FAILED: %s", wrong)
                        : format("ok, %.0f ms", (shoal_clock() - start) * 1e3));
    progress->failed |= wrong != NULL;
    return !wrong;
}

// With no device of that name, it explains only if `backend` has none at all, or is not given.
static void try_device(const char *name, shoal_backend backend, bool first) {
    begin_step("loading");
    // With no cache, the driver's compiler is tested too.
    set_variable("SHOAL_CACHE", "");
    shoal_device *device;
    if (shoal_device_find(&(shoal_device_query){.name = name}, &device)) {
        const char *problem = backend ? shoal_backend_problem(NULL, backend) : shoal_error();
        if (first && problem)
            printf("%-9s %s\n", backend ? shoal_backend_name(backend) : name, problem);
        return;
    }
    progress->found = true;
    print_device(shoal_device_get_info(device), false);
    shoal_device_use(device);
    // The first opens the device, and the rest would only fail as it did.
    if (run_trial(trials, device))
        for (const Trial *trial = trials + 1; trial->name; trial++)
            run_trial(trial, device);
    begin_step("closing");
    shoal_context_destroy(NULL);
}

static void test_in_child(void *shared) {
    progress = shared;
    try_device(progress->device, progress->backend, progress->first);
    progress->done = true;
}

static void test_device(const char *name, shoal_backend backend, bool first) {
    *progress = (Progress){.backend = backend, .first = first};
    snprintf(progress->device, sizeof progress->device, "%s", name);
    fflush(stdout);
    ChildEnding ending = child_run();
    if (progress->done && !ending.timed_out && !ending.crash && !ending.status)
        return;
    progress->failed = true;
    if (!progress->found)
        printf("%s\n", name);
    if (ending.timed_out)
        print_outcome(format("FAILED: no answer in %d s", SECONDS_A_STEP));
    else if (ending.crash)
        print_outcome(format("FAILED: the process crashed (%s)", ending.crash));
    else
        print_outcome(format("FAILED: the process ended with status %d", ending.status));
}

void self_test(const Options *options) {
    progress = child_prepare(test_in_child, sizeof *progress);
    printf("Shoal %s on %s\n", shoal_version(), system_description());

    unsigned tested = 0, failed = 0;
    const char *only = options->context.device;
    if (only) {
        test_device(only, SHOAL_BACKEND_ANY, true);
        tested = progress->found || progress->failed;
        failed = progress->failed;
    }
    for (shoal_backend backend = SHOAL_BACKEND_VULKAN; !only && backend <= SHOAL_BACKEND_WEBGPU;
         backend++)
        for (unsigned index = 0; !index || progress->found; index++) {
            test_device(format("%s:%u", shoal_backend_name(backend), index), backend, !index);
            tested += progress->found || progress->failed;
            failed += progress->failed;
        }
    printf("Devices: %u passed, %u failed\n", tested - failed, failed);
    fflush(stdout);
    if (failed || !tested)
        fail("%s", failed ? "a device failed; give all of this output when you report it"
                          : "there was no device to test");
}
