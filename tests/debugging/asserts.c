// WGSL's assert, and what is printed before a fault.
#include "debugging/lines.h"

#define POSITIVE \
    READ(0, x, "array<i32>") \
    WRITE(1, y, "array<i32>") \
    MAIN("64", "y[i] = x[i];\nif x[i] < 0 { print(x[i]); }\n  assert(x[i] >= 0);")

TEST(it_names_the_line_and_thread_however_the_launch_is_checked) {
    enum { N = 1 << 21, BAD = N - 77 };
    int32_t *x = TEST_ARRAY(int32_t, N), *y = TEST_ARRAY(int32_t, N);
    shoal_kernel *kernel = NAMED(POSITIVE, "p.wgsl");
    shoal_launch_options ways[] = {{.threads = {N}},
                                   {.threads = {N}, .lenient = true},
                                   {.threads = {N}, .checked = true, .unoptimized = true}};
    for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
        lines_start();
        x[BAD] = 0;
        assert_ok(
            shoal_launch_with(kernel, &ways[way], SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(y, N))));
        x[BAD] = -3;
        assert_fails(
            shoal_launch_with(kernel, &ways[way], SHOAL_ARGS(SHOAL_IN(x, N), SHOAL_OUT(y, N))),
            SHOAL_ERROR_FAULT,
            "p.wgsl:8:3: an assert failed in kernel main, in thread (2097075, 0, 0)");
        assert_int_equal(line_count(), 1);
        assert_line(0, "thread (%d, 0, 0): -3", BAD);
    }
}

TEST(it_fails_the_reads_that_depend_on_it) {
    int32_t read[2];
    shoal_buffer *x = test_buffer((int32_t[]){1, -1}, 8), *y = test_buffer(NULL, 8),
                 *z = test_buffer(NULL, 8);
    assert_ok(shoal_run(POSITIVE, 2, SHOAL_ARGS(SHOAL_BUFFER(x), SHOAL_BUFFER(y))));
    assert_ok(shoal_run(REVERSE, 2, SHOAL_ARGS(SHOAL_BUFFER(y), SHOAL_BUFFER(z))));
    assert_fails(shoal_buffer_read(z, 0, read, 8, NULL), SHOAL_ERROR_FAULT, "in thread (1, 0, 0)");
    assert_fails(shoal_buffer_read(y, 0, read, 8, NULL), SHOAL_ERROR_FAULT, "an assert failed");
    assert_ok(shoal_buffer_read(x, 0, read, 8, NULL));
}

TEST(of_an_assert_and_an_index_the_first_in_the_code_is_reported) {
    shoal_kernel *kernel = NAMED(
        WRITE(0, y, "array<u32>") MAIN("1", "\nfor (var k = 0u; k < 9 + y[1]; k++) {\n"
                                            "assert(k < y[0]);\ny[k + 1] = 0; }\nassert(false);"),
        "f");
    static const char *const wanted[] = {"f:7:1: an assert", "f:8:2: kernel main wrote y["};
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t y[4] = {i ? 99 : 3};
        assert_fails(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_INOUT(y, 4))), SHOAL_ERROR_FAULT,
                     wanted[i]);
    }
}

TEST(a_read_outside_is_used_by_an_assert_or_a_print) {
    uint32_t y[] = {2, 0};
    assert_fails(shoal_run(WRITE(0, y, "array<u32>") MAIN("1", "y[1] = 1; assert(y[y[0]] == 0);"),
                           1, SHOAL_ARGS(SHOAL_INOUT(y, 2))),
                 SHOAL_ERROR_FAULT, "read y[2]");
    lines_start();
    y[0] = 2;
    assert_fails(shoal_run(WRITE(0, y, "array<u32>")
                               MAIN("1", "y[1] = 1; print(y[0]); print(y[y[0]]);"),
                           1, SHOAL_ARGS(SHOAL_INOUT(y, 2))),
                 SHOAL_ERROR_FAULT, "read y[2]");
    assert_line(0, "thread (0, 0, 0): 2");
}

TEST(a_launch_that_is_sure_to_fault_still_prints) {
    uint32_t y[2];
    lines_start();
    assert_fails(shoal_run(WRITE(0, y, "array<u32>") MAIN("64", "print(i); y[i] = 1;"), 3,
                           SHOAL_ARGS(SHOAL_OUT(y, 2))),
                 SHOAL_ERROR_FAULT, "wrote y[2]");
    assert_int_equal(line_count(), 3);
}

TEST(a_launch_with_no_outputs_reports_its_own_failure) {
    enum { N = 1 << 23 };
    int32_t *x = TEST_ARRAY(int32_t, N);
    shoal_kernel *kernel =
        test_kernel(READ(0, x, "array<i32>") MAIN("64", "assert(x[i] == 0);"), NULL);
    static const size_t sizes[] = {5, N};
    for (size_t i = 0; i < 2; i++) {
        x[3] = 1;
        assert_fails(shoal_launch(kernel, sizes[i], SHOAL_ARGS(SHOAL_IN(x, sizes[i]))),
                     SHOAL_ERROR_FAULT, "in thread (3, 0, 0)");
        x[3] = 0;
        assert_ok(shoal_launch(kernel, sizes[i], SHOAL_ARGS(SHOAL_IN(x, sizes[i]))));
    }
    kernel = test_kernel(MAIN("1", "assert(i == 1);"), NULL);
    for (int again = 0; again < 3; again++)
        assert_fails(shoal_launch(kernel, 1, SHOAL_NO_ARGS), SHOAL_ERROR_FAULT, "an assert");
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
}

TEST(only_the_threads_that_run_assert) {
    uint32_t y[1];
    assert_ok(shoal_run(WRITE(0, y, "array<u32>")
                            MAIN("64", "assert(i < 70); if i == 0 { y[0] = 1; }"),
                        70, SHOAL_ARGS(SHOAL_OUT(y, 1))));
    shoal_kernel *kernel = test_kernel(
        WRITE(0, y, "array<u32>")
            MAIN("4", "workgroupBarrier(); assert(i != 71 && i < 72); if i == 0 { y[0] = 1; }"),
        NULL);
    assert_ok(shoal_launch(kernel, 68, SHOAL_ARGS(SHOAL_OUT(y, 1))));
    assert_fails(shoal_launch(kernel, 70, SHOAL_ARGS(SHOAL_OUT(y, 1))), SHOAL_ERROR_FAULT,
                 "thread (71, 0, 0), which was added");
}

DEVICE_SUITE(CASE(it_names_the_line_and_thread_however_the_launch_is_checked),
             CASE(it_fails_the_reads_that_depend_on_it),
             CASE(of_an_assert_and_an_index_the_first_in_the_code_is_reported),
             CASE(a_read_outside_is_used_by_an_assert_or_a_print),
             CASE(a_launch_that_is_sure_to_fault_still_prints),
             CASE(a_launch_with_no_outputs_reports_its_own_failure),
             CASE(only_the_threads_that_run_assert))
