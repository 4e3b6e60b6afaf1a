// For suites that run on the built-in CPU device alone.
#pragma once

#include "device/harness.h"
#include "device/kernels.h"

int run_on_host(const struct CMUnitTest *tests, size_t count, int argc, char **argv);
#define HOST_SUITE(...) SUITE_OF(run_on_host, __VA_ARGS__)

// An entry point that has its thread's global index `i`, local index `me` and workgroup `group`.
#define ENTRY(size, body) \
    "@compute @workgroup_size(" size ")\n" \
    "fn main(@builtin(global_invocation_id) id: vec3u, @builtin(local_invocation_index) me: u32, " \
    "@builtin(workgroup_id) groups: vec3u) { let i = id.x; let group = groups.x;\n" body "\n}\n"
