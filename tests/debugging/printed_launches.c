// However a launch is rewritten, cut up or repeated, each print shows once and in order.
#include "debugging/lines.h"

#include <stdlib.h>
#include <string.h>

#define COUNTER WRITE(0, y, "array<u32>") MAIN("64", "y[i] += 1; print(y[i]);")

static void finish(void) {
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
}

// Large enough to be widened and coarsened, and with host arrays to be streamed.
TEST(a_large_launch) {
    enum { N = (1 << 23) + 3, EVERY = 100003 };
    shoal_kernel *kernel = test_kernel(
        WRITE(0, y, "array<u32>")
            MAIN("8", "y[i] = i; if i % 100003 == 0 || i > 8388608 { print(i); print(7); }"),
        NULL);
    uint32_t *y = TEST_ARRAY(uint32_t, N);
    shoal_arg args[] = {SHOAL_OUT(y, N), SHOAL_BUFFER(test_buffer(NULL, N * sizeof *y))};
    for (size_t way = 0; way < 2; way++) {
        lines_start();
        assert_ok(shoal_launch(kernel, N, SHOAL_ARGS(args[way])));
        finish();
        size_t line = 0;
        for (uint32_t i = 0; i < N; i++)
            if (i % EVERY == 0 || i > 1 << 23) {
                assert_line(line++, "thread (%u, 0, 0): %u", i, i);
                assert_line(line++, "thread (%u, 0, 0): 7", i);
            }
        assert_int_equal(line_count(), line);
    }
}

TEST(loops_and_branches_keep_their_order) {
    enum { N = 70 };
    lines_start();
    assert_ok(shoal_run(UNIFORM(0, n, "u32") MAIN("32", "for (var k = 0u; k < 3; k++) { print(k); }"
                                                        "for (var k = 0u; k < i % n; k++) {"
                                                        "  if k == 1 { continue; } print(10 + k); }"
                                                        "if i % 2 == 1 { return; } print(99);"),
                        N, SHOAL_ARGS(SHOAL_VALUE(5U))));
    size_t line = 0;
    for (uint32_t i = 0; i < N; i++) {
        for (uint32_t k = 0; k < 3; k++)
            assert_line(line++, "thread (%u, 0, 0): %u", i, k);
        for (uint32_t k = 0; k < i % 5; k += 1 + !k)
            assert_line(line++, "thread (%u, 0, 0): %u", i, 10 + k);
        if (i % 2 == 0)
            assert_line(line++, "thread (%u, 0, 0): 99", i);
    }
    assert_int_equal(line_count(), line);
}

// Workgroups that only fill out a packed one repeat the last, and must not print.
TEST(cooperating_threads_print_once_and_added_ones_say_so) {
    shoal_kernel *kernel = test_kernel(
        "var<workgroup> tile: array<u32, 4>;" UNIFORM(0, first, "u32") MAIN(
            "4", "tile[i % 4] = i; workgroupBarrier(); if i >= first { print(tile[3 - i % 4]); }"),
        NULL);
    static const uint32_t sizes[] = {70, (1 << 21) + 70};
    for (size_t size = 0; size < 2; size++) {
        uint32_t first = sizes[size] - 70;
        lines_start();
        assert_ok(shoal_launch(kernel, sizes[size], SHOAL_ARGS(SHOAL_VALUE(first))));
        assert_int_equal(line_count(), 72);
        for (uint32_t i = 0; i < 72; i++)
            assert_line(i, "%sthread (%u, 0, 0): %u", i < 70 ? "" : "added ", first + i,
                        (first + i) ^ 3);
    }
}

// Most devices take at most 65,535 workgroups in z.
TEST(a_launch_of_several_dispatches) {
    lines_start();
    shoal_kernel *kernel =
        test_kernel(UNIFORM(0, n, "u32") "var<workgroup> w: u32;" MAIN(
                        "1", "w = id.z; workgroupBarrier(); if w % n == 0 { print(w); }"),
                    NULL);
    assert_ok(shoal_launch_with(kernel, THREADS(1, 1, 140001), SHOAL_ARGS(SHOAL_VALUE(20000U))));
    assert_int_equal(line_count(), 8);
    for (uint32_t i = 0; i < 8; i++)
        assert_line(i, "thread (0, 0, %u): %u", i * 20000, i * 20000);
}

TEST(output_is_bounded_and_the_rest_is_counted) {
    enum { N = 1 << 23 };
    shoal_kernel *kernel = test_kernel(
        WRITE(0, y, "array<u32>") MAIN("64", "y[i] = i; if i % 16 == 0 { print(i); }"), NULL);
    uint32_t *y = TEST_ARRAY(uint32_t, N);
    lines_start();
    assert_ok(shoal_launch(kernel, N, SHOAL_ARGS(SHOAL_OUT(y, N))));
    size_t shown = line_count() - 1;
    assert_in_range(shown, 50000, 53000);
    assert_int_equal(shown + dropped_count(), N / 16);
    assert_int_equal(y[N - 1], N - 1);
    for (size_t i = 0, last = 0; i < shown; i++) {
        size_t thread = strtoul(values_at(i), NULL, 10);
        assert_true(thread % 16 == 0 && (thread > last || !i));
        assert_line(i, "thread (%zu, 0, 0): %zu", thread, thread);
        last = thread;
    }

    lines_start();
    assert_ok(shoal_launch(kernel, 17, SHOAL_ARGS(SHOAL_OUT(y, 17))));
    assert_int_equal(line_count(), 2);
}

TEST(repeated_launches_on_a_buffer) {
    enum { LAUNCHES = 50 };
    shoal_kernel *kernel = test_kernel(COUNTER, NULL);
    shoal_buffer *y = test_buffer((uint32_t[]){0, 1000}, 8);
    lines_start();
    for (int i = 0; i < LAUNCHES; i++)
        assert_ok(shoal_launch(kernel, 2, SHOAL_ARGS(SHOAL_BUFFER(y))));
    assert_int_equal(*(uint32_t *)test_read(y), LAUNCHES);
    assert_int_equal(line_count(), 2 * LAUNCHES);
    for (size_t i = 0; i < 2 * (size_t)LAUNCHES; i++)
        assert_line(i, "thread (%zu, 0, 0): %zu", i % 2, i % 2 * 1000 + i / 2 + 1);
}

TEST(a_kernel_may_be_destroyed_before_its_lines_are_shown) {
    shoal_kernel *kernel;
    shoal_buffer *y = test_buffer((uint32_t[]){4}, 4);
    lines_start();
    assert_ok(shoal_kernel_create(COUNTER " ", NULL, &kernel));
    assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_BUFFER(y))));
    shoal_kernel_destroy(kernel);
    assert_ok(shoal_trim(NULL));
    finish();
    assert_line(0, "thread (0, 0, 0): 5");
}

TEST(each_round_and_run_of_a_sequence) {
    enum { ROUNDS = 20, RUNS = 3 };
    shoal_buffer *y = test_buffer((uint32_t[]){0, 0, 0}, 12);
    shoal_buffer *counts = test_buffer((uint32_t[]){1}, 4);
    shoal_sequence *sequence = test_sequence();
    shoal_kernel *kernel = test_kernel(COUNTER, NULL);
    assert_ok(
        shoal_sequence_add(sequence, "direct", kernel, THREADS(1), SHOAL_ARGS(SHOAL_BUFFER(y))));
    assert_ok(
        shoal_sequence_add(sequence, "counted", kernel, THREADS(3), SHOAL_ARGS(SHOAL_BUFFER(y))));
    assert_ok(
        shoal_sequence_threads_from(sequence, "counted", (shoal_arg[]){SHOAL_BUFFER(counts)}));
    assert_ok(shoal_sequence_repeat(
        sequence, &(shoal_repeat_options){.first = "direct", .last = "counted", .times = ROUNDS}));
    lines_start();
    for (int run = 0; run < RUNS; run++)
        assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
    finish();
    assert_int_equal(line_count(), 2 * ROUNDS * RUNS);
    for (size_t i = 0; i < line_count(); i++)
        assert_line(i, "thread (0, 0, 0): %zu", i + 1);
}

// To tell what a launch has rewritten of a buffer that a fault spoiled, Shoal may run it twice.
TEST(a_launch_that_mends_a_buffer) {
    shoal_buffer *y = test_buffer((uint32_t[4]){0}, 16);
    assert_ok(shoal_run(WRITE(0, y, "array<u32>") MAIN("1", "y[i] = 1; assert(i == 9);"), 4,
                        SHOAL_ARGS(SHOAL_BUFFER(y))));
    assert_fails(shoal_finish(test_device, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "assert");
    lines_start();
    assert_ok(shoal_run(WRITE(0, y, "array<u32>") MAIN("1", "y[3 - i] = 2; print(i);"), 2,
                        SHOAL_ARGS(SHOAL_BUFFER(y))));
    finish();
    assert_int_equal(line_count(), 2);
}

// Only the built-in device can end a kernel.
TEST(a_cancelled_kernel_shows_what_it_had_printed) {
    shoal_device *host;
    assert_ok(shoal_device_find(&(shoal_device_query){.name = "host"}, &host));
    shoal_launch_options options = {.threads = {1}, .device = host};
    shoal_buffer *before = test_buffer((uint32_t[]){40}, 4),
                 *flag = test_buffer((uint32_t[]){0}, 4);
    shoal_kernel *endless = test_kernel(
        WRITE(0, flag, "atomic<u32>") MAIN("1", "print(5); while atomicLoad(&flag) == 0 {}"), NULL);
    assert_ok(shoal_prepare(endless, &options, SHOAL_ARGS(SHOAL_BUFFER(flag)), NULL));
    lines_start();
    assert_ok(
        shoal_launch_with(test_kernel(COUNTER, NULL), &options, SHOAL_ARGS(SHOAL_BUFFER(before))));
    assert_ok(shoal_finish(host, SHOAL_FOREVER));
    for (int i = 0; i < 2; i++)
        assert_ok(shoal_launch_with(endless, &options, SHOAL_ARGS(SHOAL_BUFFER(flag))));
    assert_fails(shoal_finish(host, 0.5), SHOAL_ERROR_TIMEOUT, "not done");
    assert_ok(shoal_cancel(host));
    assert_fails(shoal_finish(host, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "cancelled");
    assert_int_equal(line_count(), 2);
    assert_line(1, "thread (0, 0, 0): 5");
    assert_int_equal(*(uint32_t *)test_read(before), 41);
}

DEVICE_SUITE(CASE(a_cancelled_kernel_shows_what_it_had_printed), CASE(a_large_launch),
             CASE(loops_and_branches_keep_their_order),
             CASE(cooperating_threads_print_once_and_added_ones_say_so),
             CASE(a_launch_of_several_dispatches), CASE(output_is_bounded_and_the_rest_is_counted),
             CASE(repeated_launches_on_a_buffer),
             CASE(a_kernel_may_be_destroyed_before_its_lines_are_shown),
             CASE(each_round_and_run_of_a_sequence), CASE(a_launch_that_mends_a_buffer))
