// Small kernels with one parameter, and the check of their results.
#pragma once

#include "spirv/support.h"

#include <string.h>

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__}))

// Runs a kernel whose one parameter starts as `given`, optimised and not.
static inline void expect(shoal_kernel *kernel, uint64_t threads, const uint32_t *given,
                          size_t count, const uint32_t *wanted, size_t wanted_count) {
    assert_int_equal(count, wanted_count);
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        uint32_t *words = memcpy(TEST_ARRAY(uint32_t, count), given, count * sizeof *given);
        shoal_launch_options options = {.threads = {threads}, .unoptimized = unoptimized};
        assert_ok(shoal_launch_with(kernel, &options,
                                    SHOAL_ARGS(SHOAL_INOUT_BYTES(words, count * sizeof *words))));
        assert_memory_equal(words, wanted, count * sizeof *words);
    }
}

#define DATA(type) "@group(0) @binding(0) var<storage, read_write> data: " type ";\n"
#define MAIN(size) \
    "@compute @workgroup_size(" size ") fn main(@builtin(local_invocation_index) i: u32)"
#define GLSL_DATA "layout(local_size_x = 4) in; layout(binding = 0) buffer Data { uint data[]; };\n"

static inline shoal_kernel *kernel_of(const char *source) {
    return test_kernel(source, NULL);
}
