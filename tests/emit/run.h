// Runs the files in kernels/ on the devices that the emitters serve, optimised and as written.
#pragma once

#include "device/harness.h"

// Which also turns lanes off.
extern bool test_unoptimized;

int run_on_emitted_devices(const struct CMUnitTest *tests, size_t count, int argc, char **argv);
#define EMITTER_SUITE(...) SUITE_OF(run_on_emitted_devices, __VA_ARGS__)

// Skips a test of what the C emitter promises and WGSL cannot.
void skip_unless_in_c(void);

// These skip the test on WebGPU if it lacks a feature that the kernel needs.
void run_groups(const char *file, uint64_t groups, SHOAL_ARG_LIST);
void run(const char *file, uint64_t threads, SHOAL_ARG_LIST);
