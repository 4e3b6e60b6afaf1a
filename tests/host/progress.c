// Threads that wait for each other, and kernels that never end.
#include "host/support.h"

#include <fenv.h>

#define STATE WRITE(0, state, "array<atomic<u32>>")
#define ADD_ONE "atomicStore(&state[1], atomicLoad(&state[1]) + 1u);"
#define LOCKED(body) \
    "while (atomicExchange(&state[0], 1u) != 0u) {}\n" body "\natomicStore(&state[0], 0u);\n"

// Runs it optimised and as written, and expects the second word to count the threads.
static void expect_count(const char *source, uint32_t threads, uint32_t each) {
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        uint32_t state[4] = {0};
        shoal_launch_options options = {.threads = {threads}, .unoptimized = unoptimized};
        assert_ok(shoal_launch_with(test_kernel(source, NULL), &options,
                                    SHOAL_ARGS(SHOAL_INOUT(state, 4))));
        assert_int_equal(state[1], threads * each);
    }
}

TEST(a_lock_is_passed_round_within_and_between_workgroups) {
    expect_count(STATE ENTRY("1", LOCKED(ADD_ONE)), 300, 1);
    expect_count(STATE ENTRY("64", LOCKED(ADD_ONE)), 1000, 1);
    expect_count(STATE ENTRY("1024", LOCKED(ADD_ONE)), 2048, 1);
}

TEST(a_lock_may_be_taken_in_a_loop_and_held_through_one) {
    expect_count(STATE ENTRY("48", "for (var k = 0u; k < 3u; k++) {" LOCKED(
                                       "for (var j = 0u; j < 2u; j++) {" ADD_ONE "}") "}"),
                 200, 6);
}

TEST(a_ticket_lock_serves_threads_in_any_order) {
    expect_count(STATE ENTRY("100", "let ticket = atomicAdd(&state[2], 1u);\n"
                                    "while (atomicLoad(&state[0]) != ticket) {}\n" ADD_ONE
                                    "atomicAdd(&state[0], 1u);"),
                 500, 1);
}

TEST(a_thread_may_wait_for_a_later_one_in_another_branch) {
    expect_count(STATE ENTRY("512", "if me < 511u { while (atomicLoad(&state[0]) == 0u) {} }\n"
                                    "else { atomicStore(&state[0], 1u); }\n"
                                    "atomicAdd(&state[1], 1u);"),
                 512, 1);
}

TEST(a_workgroup_may_wait_for_the_one_before_it) {
    expect_count(STATE ENTRY("32",
                             "if me == 0u { while (atomicLoad(&state[0]) != group) {} }\n"
                             "workgroupBarrier(); atomicAdd(&state[1], 1u); storageBarrier();\n"
                             "if me == 5u { atomicStore(&state[0], group + 1u); }"),
                 32 * 200, 1);
}

TEST(barriers_and_subgroups_gather_the_threads_that_a_lock_has_parted) {
    enum { THREADS = 96 };
    // clang-format off
    const char *source = "enable subgroups;\n" WRITE(0, out, "array<u32>")
        "var<workgroup> lock: atomic<u32>; var<workgroup> total: atomic<u32>;\n"
        ENTRY("96",
              "for (var round = 1u; round <= 3u; round++) {\n"
              "    let mine = me * round;\n"
              "    while (atomicExchange(&lock, 1u) != 0u) {}\n"
              "    atomicStore(&total, atomicLoad(&total) + 1u);\n"
              "    atomicStore(&lock, 0u);\n"
              "    out[i] += subgroupAdd(mine);\n"
              "    workgroupBarrier();\n"
              "    out[i] += 100000u * atomicLoad(&total);\n"
              "    workgroupBarrier();\n"
              "}");
    // clang-format on
    uint32_t *out = TEST_ARRAY(uint32_t, 2 * THREADS);
    assert_ok(shoal_run(source, 2 * THREADS, SHOAL_ARGS(SHOAL_INOUT(out, 2 * THREADS))));
    for (uint32_t i = 0; i < 2 * THREADS; i++)
        assert_int_equal(out[i], 6 * (496 + 1024 * (i % THREADS / 32) + 100000 * THREADS));
}

#define ENDLESS \
    READ(0, x, "array<u32>") \
    WRITE(1, y, "array<u32>") ENTRY("64", "var v = i; while (x[0] == 0u) { v += 2u; y[i] = v; }")

static shoal_ticket start_endless_kernel(shoal_buffer *x, shoal_buffer *y) {
    shoal_ticket ticket;
    assert_ok(shoal_launch_with(test_kernel(ENDLESS, NULL),
                                &(shoal_launch_options){.threads = {256}, .ticket = &ticket},
                                SHOAL_ARGS(SHOAL_BUFFER(x), SHOAL_BUFFER(y))));
    return ticket;
}

TEST(cancelling_ends_an_endless_kernel_and_faults_only_what_was_unfinished) {
    uint32_t words[256] = {0};
    shoal_buffer *x = test_buffer(words, sizeof words), *y = test_buffer(NULL, sizeof words);
    shoal_buffer *before = test_buffer(NULL, 4), *after = test_buffer(NULL, 4);
    assert_ok(shoal_buffer_fill(before, 0, 7, 4, NULL));
    shoal_ticket ticket = start_endless_kernel(x, y);
    assert_ok(shoal_buffer_fill(after, 0, 7, 4, NULL));
    assert_fails(shoal_wait(&ticket, 0.01), SHOAL_ERROR_TIMEOUT, "not done");
    assert_ok(shoal_cancel(test_device));

    assert_fails(shoal_finish(test_device, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "cancelled");
    assert_fails(shoal_wait(&ticket, 0), SHOAL_ERROR_FAULT, "cancelled");
    assert_fails(shoal_buffer_read(y, 0, words, 4, NULL), SHOAL_ERROR_FAULT, "cancelled");
    assert_fails(shoal_buffer_read(after, 0, words, 4, NULL), SHOAL_ERROR_FAULT, "cancelled");
    assert_int_equal(*(uint32_t *)test_read(before), 7);
    assert_int_equal(*(uint32_t *)test_read(x), 0);

    assert_ok(shoal_buffer_fill(y, 0, 9, sizeof words, NULL));
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
    assert_ok(shoal_cancel(test_device)); // with nothing to end
    assert_int_equal(*(uint32_t *)test_read(y), 9);
}

static bool interrupt(void *user) {
    (void)user;
    return true;
}

TEST(an_interrupt_ends_an_endless_kernel_on_host_arrays) {
    enum { COUNT = 1 << 16 }; // large enough to be used in place
    uint32_t *x = TEST_ARRAY(uint32_t, COUNT), *y = TEST_ARRAY(uint32_t, COUNT);
    assert_ok(shoal_set_interrupt(NULL, interrupt, NULL));
    shoal_status status =
        shoal_run(ENDLESS, COUNT, SHOAL_ARGS(SHOAL_IN(x, COUNT), SHOAL_OUT(y, COUNT)));
    assert_fails(status, SHOAL_ERROR_TIMEOUT, "interrupted");
    assert_ok(shoal_set_interrupt(NULL, NULL, NULL));
    assert_ok(shoal_finish(test_device, 0));
    x[0] = 1;
    assert_ok(shoal_run(ENDLESS, COUNT, SHOAL_ARGS(SHOAL_IN(x, COUNT), SHOAL_OUT(y, COUNT))));
}

TEST(a_context_is_destroyed_in_spite_of_an_endless_kernel) {
    for (int timed_out = 0; timed_out < 2; timed_out++) {
        shoal_context *context;
        shoal_kernel *kernel;
        shoal_buffer *buffers[2];
        shoal_ticket ticket;
        assert_ok(shoal_device_use(NULL));
        assert_ok(shoal_context_create(&(shoal_context_options){.device = "host"}, &context));
        assert_ok(
            shoal_kernel_create(ENDLESS, &(shoal_kernel_options){.context = context}, &kernel));
        for (int i = 0; i < 2; i++)
            assert_ok(shoal_buffer_create(NULL, 256, &(shoal_buffer_options){.context = context},
                                          &buffers[i]));
        assert_ok(
            shoal_launch_with(kernel, &(shoal_launch_options){.threads = {64}, .ticket = &ticket},
                              SHOAL_ARGS(SHOAL_BUFFER(buffers[0]), SHOAL_BUFFER(buffers[1]))));
        assert_fails(shoal_wait(&ticket, timed_out ? 0.001 : 0), SHOAL_ERROR_TIMEOUT, "not done");
        for (int i = 0; i < 2; i++)
            shoal_buffer_destroy(buffers[i]);
        shoal_kernel_destroy(kernel);
        shoal_context_destroy(context);
    }
}

TEST(a_launch_on_the_calling_thread_ignores_its_rounding_mode) {
    const char *source = WRITE(0, y, "array<f32>") ENTRY("1", "y[0] = y[0] + y[1];");
    for (int round = 0; round < 4; round++) { // by the last it is known to be brief
        float y[] = {1, 0x1p-30F};
        fesetround(FE_UPWARD);
        shoal_status status = shoal_run(source, 1, SHOAL_ARGS(SHOAL_INOUT(y, 2)));
        int mode = fegetround();
        fesetround(FE_TONEAREST);
        assert_ok(status);
        assert_int_equal(mode, FE_UPWARD);
        assert_true(y[0] == 1);
    }
}

HOST_SUITE(CASE(a_lock_is_passed_round_within_and_between_workgroups),
           CASE(a_lock_may_be_taken_in_a_loop_and_held_through_one),
           CASE(a_ticket_lock_serves_threads_in_any_order),
           CASE(a_thread_may_wait_for_a_later_one_in_another_branch),
           CASE(a_workgroup_may_wait_for_the_one_before_it),
           CASE(barriers_and_subgroups_gather_the_threads_that_a_lock_has_parted),
           CASE(cancelling_ends_an_endless_kernel_and_faults_only_what_was_unfinished),
           CASE(an_interrupt_ends_an_endless_kernel_on_host_arrays),
           CASE(a_context_is_destroyed_in_spite_of_an_endless_kernel),
           CASE(a_launch_on_the_calling_thread_ignores_its_rounding_mode))
