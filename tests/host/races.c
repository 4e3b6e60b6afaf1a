// The race detector: what it must report, and what it must let pass.
#include "host/support.h"

#include <stdio.h>
#include <string.h>

enum { COUNT = 128 };

// A body starts on line 5.
#define WGSL(body) \
    "@group(0) @binding(0) var<storage, read_write> out: array<u32>;\n" \
    "var<workgroup> tile: array<u32, 64>; var<workgroup> counter: atomic<u32>;\n" ENTRY("64", \
                                                                                        body)
// And so it does here.
#define GLSL(declarations, body) \
    "#version 450\n#extension GL_KHR_shader_subgroup_basic : require\n" \
    "layout(local_size_x = 64) in; shared uint tile[64]; " declarations "\n" \
    "void main() { uint i = gl_GlobalInvocationID.x, me = gl_LocalInvocationIndex;\n" body "\n}\n"
#define WORDS "layout(binding = 0) coherent buffer Words { uint words[]; };"

static shoal_status watch(const char *source) {
    uint32_t *out = TEST_ARRAY(uint32_t, COUNT);
    return shoal_launch_with(test_kernel(source, &(shoal_kernel_options){.name = "k"}),
                             &(shoal_launch_options){.threads = {COUNT}, .races = true},
                             SHOAL_ARGS(SHOAL_INOUT(out, COUNT)));
}

static void expect_in(const char *message, const char *words) {
    if (!strstr(message, words))
        fail_msg("\"%s\" is not in: %s", words, message);
}

TEST(a_missing_barrier_names_both_lines_and_threads) {
    assert_fails(watch(WGSL("tile[me] = i;\n"
                            "out[i] = tile[63u - me];")),
                 SHOAL_ERROR_FAULT,
                 "data race on tile[63]: thread (0, 0, 0) read it here, and thread (63, 0, 0) "
                 "wrote it at k:5:");
    expect_in(shoal_error(), "k:6:");
    assert_ok(watch(WGSL("tile[me] = i; workgroupBarrier(); out[i] = tile[63u - me];")));
}

TEST(a_write_races_with_an_earlier_read) {
#define ROUNDS(barrier) \
    WGSL("for (var k = 0u; k < 2u; k++) {\n" \
         "tile[me] = i + k; workgroupBarrier();\n" \
         "out[i] += tile[0];" barrier "}")
    assert_fails(watch(ROUNDS("")), SHOAL_ERROR_FAULT,
                 "thread (0, 0, 0) wrote it here, and thread (1, 0, 0) read it at k:7:");
    assert_ok(watch(ROUNDS("workgroupBarrier();")));
}

TEST(workgroups_race_in_a_buffer_whatever_their_barriers) {
    assert_fails(watch(WGSL("storageBarrier(); if me == 3u { out[9] += 1u; } storageBarrier();")),
                 SHOAL_ERROR_FAULT,
                 "out[9]: thread (67, 0, 0) read it here, and thread (3, 0, 0) wrote");
    expect_in(shoal_error(), "different workgroups");
}

TEST(a_buffer_needs_a_barrier_of_its_own_kind) {
#define NEIGHBOURS(barrier) WGSL("out[i] = i;" barrier "tile[me] = out[i ^ 1u];")
    assert_fails(watch(NEIGHBOURS("workgroupBarrier();")), SHOAL_ERROR_FAULT,
                 "add storageBarrier()");
    assert_ok(watch(NEIGHBOURS("storageBarrier();")));
    assert_ok(watch(
        GLSL(WORDS, "words[i] = i; memoryBarrierBuffer(); barrier(); tile[me] = words[i ^ 1];")));
}

TEST(threads_may_all_write_the_same_value) {
    assert_ok(watch(WGSL("if i % 3u == 0u { out[0] = 1u; } else { out[0] = 1u; tile[1] = 2u; }")));
    assert_fails(watch(WGSL("out[0] = i / 100u;")), SHOAL_ERROR_FAULT, "thread (100, 0, 0) wrote");
    assert_fails(watch(WGSL("out[0] += 1u;")), SHOAL_ERROR_FAULT, "data race on out[0]");
}

TEST(atomics_race_only_with_plain_accesses) {
    assert_ok(watch(WGSL("out[i] = atomicAdd(&counter, 1u) + atomicLoad(&counter);")));
    assert_ok(watch(GLSL(WORDS, "if (me == 0) tile[0] = 0; barrier(); atomicAdd(tile[0], 1u);\n"
                                "barrier(); atomicMax(words[0], tile[0]);")));
    assert_fails(watch(GLSL(WORDS, "if (me == 0) tile[0] = 0;\n"
                                   "atomicAdd(tile[0], 1u); words[i] = 1;")),
                 SHOAL_ERROR_FAULT,
                 "atomically wrote it here, and thread (0, 0, 0) wrote it at k:5");
}

TEST(fences_let_a_lock_guard_plain_data) {
    assert_ok(watch(GLSL(WORDS, "while (atomicExchange(words[0], 1u) != 0) {}\n"
                                "memoryBarrierBuffer(); words[1] += i; memoryBarrierBuffer();\n"
                                "atomicExchange(words[0], 0u);")));
    // The last workgroup to finish gathers the others' results.
    assert_ok(watch(GLSL(WORDS, "if (me != 0) return;\n"
                                "words[2 + gl_WorkGroupID.x] = i; memoryBarrierBuffer();\n"
                                "if (atomicAdd(words[0], 1u) == 1) {\n"
                                "    memoryBarrierBuffer(); words[1] = words[2] + words[3];\n"
                                "}")));
}

TEST(a_subgroup_barrier_orders_only_its_subgroup) {
    assert_ok(watch(GLSL(WORDS, "tile[me] = i; subgroupBarrier(); words[i] = tile[me ^ 31];")));
    assert_fails(watch(GLSL(WORDS, "tile[me] = i; subgroupBarrier(); words[i] = tile[me ^ 32];")),
                 SHOAL_ERROR_FAULT, "data race on tile[32]");
}

TEST(neighbouring_bytes_are_separate) {
#define BYTES(body) \
    "#version 450\n#extension GL_EXT_shader_8bit_storage : require\n" \
    "layout(local_size_x = 64) in; layout(binding = 0) buffer Bytes { uint8_t bytes[]; };\n" \
    "void main() { uint i = gl_GlobalInvocationID.x;" body "}"
    shoal_arg bytes = SHOAL_BUFFER(test_buffer(NULL, COUNT));
    shoal_launch_options options = {.threads = {COUNT}, .races = true};
    assert_ok(shoal_launch_with(test_kernel(BYTES("bytes[i] = uint8_t(i);"), NULL), &options,
                                SHOAL_ARGS(bytes)));
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
    assert_ok(shoal_launch_with(test_kernel(BYTES("bytes[i / 2 + 1] = uint8_t(i);"), NULL),
                                &options, SHOAL_ARGS(bytes)));
    assert_fails(shoal_finish(test_device, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "bytes[1]");
}

TEST(one_buffer_under_two_names_races_with_itself_and_is_then_faulted) {
    shoal_buffer *x = test_buffer(NULL, COUNT * 4), *y = test_buffer(NULL, COUNT * 4);
    shoal_kernel *kernel = test_kernel(REVERSE, NULL);
    shoal_launch_options options = {.threads = {COUNT}, .races = true};
    uint32_t word;
    assert_ok(shoal_launch_with(kernel, &options, SHOAL_ARGS(SHOAL_BUFFER(x), SHOAL_BUFFER(y))));
    assert_ok(shoal_buffer_read(y, 0, &word, 4, NULL));
    assert_ok(shoal_launch_with(kernel, &options, SHOAL_ARGS(SHOAL_BUFFER(y), SHOAL_BUFFER(y))));
    assert_fails(shoal_buffer_read(y, 0, &word, 4, NULL), SHOAL_ERROR_FAULT, "data race");
}

TEST(a_barrier_that_some_threads_miss_is_named) {
    assert_fails(watch(GLSL(WORDS, "if (i >= 100) return;\n"
                                   "barrier(); words[i] = 1;")),
                 SHOAL_ERROR_FAULT,
                 "k:6: kernel main has a barrier that thread (64, 0, 0) reached and thread "
                 "(100, 0, 0) missed");
    assert_ok(watch(GLSL(WORDS, "if (i >= 64) return; barrier(); words[i] = 1;")));
}

static void keep_warning(void *user, shoal_log_level level, const char *message) {
    if (level == SHOAL_LOG_WARNING)
        snprintf(user, 1024, "%s", message);
}

// `x` is -1 in thread 70, and else 4.
static void expect_nan(const char *type, const char *expression, bool reported) {
    char source[1024], warning[1024] = "";
    snprintf(source, sizeof source,
             "enable f16;" WRITE(0, out, "array<f32>")
                 ENTRY("64", "let x = %s(select(4.0, -1.0, i == 70u));\n"
                             "let made = %s;\n"
                             "out[i] = f32(exp(made * 2.0) + sin(made));"),
             type, expression);
    float *out = TEST_ARRAY(float, COUNT);
    assert_ok(shoal_set_log(NULL, keep_warning, warning));
    shoal_status status =
        shoal_launch_with(test_kernel(source, &(shoal_kernel_options){.name = "k"}),
                          &(shoal_launch_options){.threads = {COUNT}, .races = true},
                          SHOAL_ARGS(SHOAL_OUT(out, COUNT)));
    assert_ok(shoal_set_log(NULL, NULL, NULL));
    assert_ok(status);
    assert_int_equal(out[70] != out[70], reported);
    if (!reported) {
        assert_string_equal(warning, "");
        return;
    }
    expect_in(warning, "k:5:");
    expect_in(warning, "made a NaN here, which thread (70, 0, 0) wrote to out[70] at k:6:");
}

TEST(a_stored_nan_is_traced_to_the_line_that_made_it) {
    static const char *const makers[] = {"sqrt(x)",       "log(x)",        "pow(x, 0.5)",
                                         "asin(x - 3.5)", "x % (x + 1.0)", "(x + 1.0) / (x + 1.0)"};
    for (size_t i = 0; i < sizeof makers / sizeof *makers; i++) {
        expect_nan("f32", makers[i], true);
        expect_nan("f16", makers[i], true);
    }
    expect_nan("f32", "select(0.0, sqrt(x), x > 0.0)", false);
}

TEST(it_runs_on_the_host_unless_another_device_is_named) {
    shoal_device *devices[32], *chosen;
    size_t count;
    uint32_t out[COUNT];
    shoal_kernel *kernel = test_kernel(WGSL("out[i] = i;"), NULL);
    assert_ok(shoal_devices(NULL, devices, 32, &count));
    for (size_t i = 0; i < count && i < 32; i++) {
        shoal_launch_options options = {.threads = {COUNT}, .races = true};
        assert_ok(shoal_device_use(devices[i]));
        assert_ok(shoal_prepare(kernel, &options, SHOAL_ARGS(SHOAL_OUT(out, COUNT)), &chosen));
        assert_ptr_equal(chosen, test_device);
        options.device = devices[i];
        if (devices[i] != test_device)
            assert_fails(shoal_launch_with(kernel, &options, SHOAL_ARGS(SHOAL_OUT(out, COUNT))),
                         SHOAL_ERROR_UNSUPPORTED, "cannot look for races");
    }
}

HOST_SUITE(CASE(a_missing_barrier_names_both_lines_and_threads),
           CASE(a_write_races_with_an_earlier_read),
           CASE(workgroups_race_in_a_buffer_whatever_their_barriers),
           CASE(a_buffer_needs_a_barrier_of_its_own_kind),
           CASE(threads_may_all_write_the_same_value), CASE(atomics_race_only_with_plain_accesses),
           CASE(fences_let_a_lock_guard_plain_data),
           CASE(a_subgroup_barrier_orders_only_its_subgroup), CASE(neighbouring_bytes_are_separate),
           CASE(one_buffer_under_two_names_races_with_itself_and_is_then_faulted),
           CASE(a_barrier_that_some_threads_miss_is_named),
           CASE(a_stored_nan_is_traced_to_the_line_that_made_it),
           CASE(it_runs_on_the_host_unless_another_device_is_named))
