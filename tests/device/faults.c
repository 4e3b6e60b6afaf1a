// Accesses outside arrays, long kernels, and running out of memory.
#include "device/harness.h"
#include "device/kernels.h"

#include <string.h>

static const char gather[] = READ(0, x, "array<u32>") READ(1, places, "array<u32>")
    WRITE(2, y, "array<u32>") MAIN("64", "y[i] = x[places[i]];");

static shoal_status run_gather(shoal_arg y, uint32_t bad_index, shoal_launch_options options) {
    uint32_t x[] = {10, 11, 12}, from[] = {2, bad_index, 0};
    options.threads[0] = 3;
    return shoal_launch_with(test_kernel(gather, &(shoal_kernel_options){.name = "gather.wgsl"}),
                             &options, SHOAL_ARGS(SHOAL_IN(x, 3), SHOAL_IN(from, 3), y));
}

TEST(a_lenient_read_outside_gives_zero) {
    static const uint32_t indices[] = {3, 1U << 30, 1U << 31, UINT32_MAX};
    for (size_t i = 0; i < sizeof indices / sizeof *indices; i++) {
        uint32_t y[3];
        assert_ok(run_gather(SHOAL_OUT(y, 3), indices[i], (shoal_launch_options){.lenient = true}));
        assert_memory_equal(y, ((uint32_t[]){12, 0, 10}), sizeof y);
    }
}

TEST(checked_mode_names_the_line_array_index_and_thread) {
    uint32_t y[3];
    shoal_launch_options checked = {.checked = true};
    assert_fails(run_gather(SHOAL_OUT(y, 3), 77, checked), SHOAL_ERROR_FAULT,
                 "kernel main read x[77], outside its 3 elements, in thread (1, 0, 0)");
    assert_non_null(strstr(shoal_error(), "gather.wgsl:7:"));
    assert_fails(run_gather(SHOAL_OUT(y, 2), 1, checked), SHOAL_ERROR_FAULT, "wrote y[2]");
    assert_ok(run_gather(SHOAL_OUT(y, 3), 1, checked));
    assert_memory_equal(y, ((uint32_t[]){12, 11, 10}), sizeof y);
}

TEST(a_late_fault_fails_every_read_that_depends_on_it) {
    uint32_t y[3], fresh[] = {1, 2, 3};
    shoal_buffer *bad = test_buffer(NULL, 12), *derived = test_buffer(NULL, 12);
    shoal_buffer *copied = test_buffer(NULL, 12), *apart = test_buffer(fresh, 12);
    shoal_ticket ticket, later;
    assert_ok(run_gather(SHOAL_BUFFER(bad), 5,
                         (shoal_launch_options){.checked = true, .ticket = &ticket}));
    assert_ok(shoal_run(REVERSE, 3, SHOAL_ARGS(SHOAL_BUFFER(bad), SHOAL_BUFFER(derived))));
    assert_ok(shoal_buffer_copy(copied, 0, derived, 4, 4, NULL));
    assert_memory_equal(test_read(apart), fresh, sizeof fresh);
    shoal_buffer *spoiled[] = {copied, derived, bad, copied};
    for (size_t i = 0; i < sizeof spoiled / sizeof *spoiled; i++)
        assert_fails(shoal_buffer_read(spoiled[i], 0, y, sizeof y, NULL), SHOAL_ERROR_FAULT,
                     "kernel main read x[5]");
    assert_fails(shoal_wait(&ticket, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "x[5]");
    assert_fails(shoal_run(REVERSE, 3, SHOAL_ARGS(SHOAL_BUFFER(bad), SHOAL_OUT(y, 3))),
                 SHOAL_ERROR_FAULT, "x[5]");
    assert_ok(shoal_buffer_read(bad, 0, y, sizeof y, &later));
    assert_fails(shoal_wait(&later, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "x[5]");

    assert_ok(shoal_buffer_write(bad, 0, fresh, sizeof fresh, NULL));
    assert_ok(shoal_buffer_fill(copied, 0, 7, 12, NULL));
    assert_memory_equal(test_read(bad), fresh, sizeof fresh);
    assert_int_equal(((uint32_t *)test_read(copied))[2], 7);
}

TEST(a_fault_that_nobody_reads_fails_the_next_wait_once) {
    assert_ok(run_gather(SHOAL_BUFFER(test_buffer(NULL, 12)), 9,
                         (shoal_launch_options){.checked = true}));
    assert_fails(shoal_finish(test_device, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "x[9]");
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
}

TEST(a_fault_in_a_streamed_call_is_reported_by_that_call) {
    enum { N = 1500000 };
    float *a = test_random_floats(N), *c = TEST_ARRAY(float, N);
    assert_fails(shoal_launch_with(test_kernel(ADD, NULL),
                                   &(shoal_launch_options){.threads = {N}, .checked = true},
                                   SHOAL_ARGS(SHOAL_IN(a, N), SHOAL_IN(a, N / 3), SHOAL_OUT(c, N))),
                 SHOAL_ERROR_FAULT, "read b[");
}

TEST(a_count_to_100000_is_right_or_an_error) {
    uint32_t y = 0;
    assert_ok(shoal_run(CHURN, 1, SHOAL_ARGS(SHOAL_OUT(&y, 1), SHOAL_VALUE(60000))));
    assert_int_equal(y, churn(0, 60000));
    shoal_status status = shoal_run(CHURN, 1, SHOAL_ARGS(SHOAL_OUT(&y, 1), SHOAL_VALUE(100000)));
    if (test_device_cuts_loops() && status) {
        assert_fails(status, SHOAL_ERROR_FAULT, "65,535");
        return;
    }
    assert_ok(status);
    assert_int_equal(y, churn(0, 100000));
}

static bool count_and_interrupt(void *user) {
    return ++*(int *)user >= 1;
}

TEST(a_wait_keeps_its_time_limit_and_the_work_goes_on) {
#ifdef __EMSCRIPTEN__ // whose interpreter runs within the launch
    if (test_info()->backend == SHOAL_BACKEND_HOST)
        skip();
#endif
    enum { ROUNDS = 60000 };
    shoal_kernel *kernel = test_kernel(CHURN, NULL);
    shoal_buffer *y = test_buffer(NULL, 4);
    shoal_ticket ticket;
    shoal_launch_options options = {.threads = {1}, .ticket = &ticket};
    // Ever more work, until the device is behind. A limit that did not hold would never time out.
    uint32_t launches = 0;
    shoal_status status = SHOAL_OK;
    for (uint32_t batch = 8; !status && batch <= 2048; batch *= 4) {
        for (uint32_t i = 0; i < batch; i++, launches++)
            assert_ok(shoal_launch_with(kernel, &options,
                                        SHOAL_ARGS(SHOAL_BUFFER(y), SHOAL_VALUE(ROUNDS))));
        status = shoal_wait(&ticket, 1e-4);
    }
    assert_fails(status, SHOAL_ERROR_TIMEOUT, "not done");
    assert_int_equal(*(uint32_t *)test_read(y), churn(0, launches * ROUNDS));
    assert_ok(shoal_wait(&ticket, 0));

    int asked = 0;
    assert_ok(shoal_set_interrupt(NULL, count_and_interrupt, &asked));
    for (status = SHOAL_OK, launches = 0; !status && launches < 20000; launches++)
        if (!(status = shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_BUFFER(y), SHOAL_VALUE(ROUNDS)))) &&
            launches % 16 == 15)
            status = shoal_finish(test_device, SHOAL_FOREVER);
    assert_ok(shoal_set_interrupt(NULL, NULL, NULL));
    assert_int_equal(status, SHOAL_ERROR_TIMEOUT);
    assert_int_equal(asked, 1);
}

TEST(a_launch_has_a_device_time) {
    double seconds = -1, start = shoal_clock();
    // A browser's clock is so coarse that the kernel could otherwise start at the same reading.
    while (shoal_clock() == start)
        continue;
    uint32_t y[64];
    shoal_launch_options options = {.threads = {64}, .device_seconds = &seconds};
    shoal_status status = shoal_launch_with(test_kernel(CHURN, NULL), &options,
                                            SHOAL_ARGS(SHOAL_OUT(y, 64), SHOAL_VALUE(60000)));
    if (!test_device_has(SHOAL_FEATURE_TIMESTAMPS)) {
        assert_fails(status, SHOAL_ERROR_UNSUPPORTED, "timestamps");
        return;
    }
    assert_ok(status);
    // No processor runs 60,000 dependent multiplications in 10 microseconds.
    assert_true(seconds > 1e-5 && seconds < shoal_clock() - start);
}

static shoal_memory_use memory_use(void) {
    shoal_memory_use use = {0};
    assert_ok(shoal_device_get_memory(test_device, &use));
    return use;
}

TEST(a_budget_holds_and_the_device_stays_usable) {
    enum { MIB = 1 << 20 };
    shoal_buffer *first, *second;
    assert_ok(shoal_device_set_memory(test_device, &(shoal_memory_policy){.budget = 16 * MIB}));
    assert_ok(shoal_buffer_create(NULL, 10 * MIB, NULL, &first));
    assert_fails(shoal_buffer_create(NULL, 7 * MIB, NULL, &second), SHOAL_ERROR_OUT_OF_MEMORY,
                 "budget");
    assert_null(second);
    assert_int_equal(memory_use().used, 10 * MIB);
    shoal_buffer_destroy(first);
    assert_ok(shoal_buffer_create(NULL, 7 * MIB, NULL, &second));
    assert_true(memory_use().held <= 16 * MIB);
    shoal_buffer_destroy(second);

    assert_ok(shoal_device_set_memory(test_device, &(shoal_memory_policy){.thrifty = true}));
    assert_ok(shoal_finish(test_device, SHOAL_FOREVER));
    assert_int_equal(memory_use().held, 0);
    assert_ok(shoal_device_set_memory(test_device, NULL));
    assert_fails(shoal_buffer_create(NULL, (uint64_t)1 << 46, NULL, &first),
                 SHOAL_ERROR_OUT_OF_MEMORY, "do not fit");
    assert_int_equal(*(uint32_t *)test_read(test_buffer(&(uint32_t){5}, 4)), 5);
}

TEST(a_budget_is_not_spent_on_rounding) {
    static const uint64_t sizes[] = {4, 600000, 130000, 260000};
    assert_ok(shoal_trim(NULL));
    uint64_t budget = memory_use().held + 1000000;
    assert_ok(shoal_device_set_memory(test_device, &(shoal_memory_policy){.budget = budget}));
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        test_buffer(NULL, sizes[i]);
    assert_true(memory_use().held <= budget);
    assert_ok(shoal_device_set_memory(test_device, NULL));
}

TEST(a_map_streams_through_less_memory_than_its_arrays) {
    enum { N = 6 << 20 };
    float *a = test_random_floats(N), *c = TEST_ARRAY(float, N);
    assert_ok(shoal_device_set_memory(test_device, &(shoal_memory_policy){.budget = 20 << 20}));
    shoal_status status =
        shoal_run(ADD, N, SHOAL_ARGS(SHOAL_IN(a, N), SHOAL_IN(a, N), SHOAL_OUT(c, N)));
    assert_ok(shoal_device_set_memory(test_device, NULL));
    assert_ok(status);
    for (size_t i = 0; i < N; i++)
        if (c[i] != 2 * a[i])
            fail_msg("element %zu", i);
    assert_true(memory_use().pinned <= 128 << 20);
}

TEST(overwriting_part_of_a_buffer_leaves_its_fault) {
    float a[] = {1, 2}, read[3];
    shoal_buffer *bad = test_buffer(NULL, sizeof read);
    assert_ok(run_gather(SHOAL_BUFFER(bad), 5, (shoal_launch_options){.checked = true}));
    assert_ok(
        shoal_run(ADD, 2, SHOAL_ARGS(SHOAL_IN(a, 2), SHOAL_IN(a, 2), SHOAL_RANGE(bad, 4, 8))));
    assert_fails(shoal_buffer_read(bad, 0, read, sizeof read, NULL), SHOAL_ERROR_FAULT, "x[5]");
}

TEST(a_ticket_fails_however_many_faults_follow_it) {
    enum { LAUNCHES = 300 };
    static const uint32_t x[] = {10}, from[] = {5};
    shoal_kernel *kernel = test_kernel(gather, &(shoal_kernel_options){.name = "gather.wgsl"});
    shoal_ticket tickets[LAUNCHES];
    uint32_t *y = TEST_ARRAY(uint32_t, LAUNCHES);
    for (int i = 0; i < LAUNCHES; i++)
        assert_ok(shoal_launch_with(
            kernel,
            &(shoal_launch_options){
                .threads = {1}, .checked = true, .asynchronous = true, .ticket = &tickets[i]},
            SHOAL_ARGS(SHOAL_IN(x, 1), SHOAL_IN(from, 1), SHOAL_OUT(&y[i], 1))));
    assert_fails(shoal_finish(test_device, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "x[5]");
    for (int i = 0; i < LAUNCHES; i++)
        assert_fails(shoal_wait(&tickets[i], SHOAL_FOREVER), SHOAL_ERROR_FAULT, "x[5]");
}

TEST(finishing_every_device_waits_for_all_though_one_has_a_fault) {
    shoal_device *other;
    uint32_t y = 0;
    assert_ok(shoal_device_find(&(shoal_device_query){.features = SHOAL_FEATURE_COMPUTE}, &other));
    assert_ok(run_gather(SHOAL_BUFFER(test_buffer(NULL, 12)), 9,
                         (shoal_launch_options){.checked = true}));
    assert_ok(shoal_launch_with(
        test_kernel(CHURN, NULL),
        &(shoal_launch_options){.threads = {1}, .device = other, .asynchronous = true},
        SHOAL_ARGS(SHOAL_OUT(&y, 1), SHOAL_VALUE(60000))));
    assert_fails(shoal_finish(NULL, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "x[9]");
    assert_int_equal(y, churn(0, 60000));
}

DEVICE_SUITE(CASE(a_lenient_read_outside_gives_zero),
             CASE(checked_mode_names_the_line_array_index_and_thread),
             CASE(a_late_fault_fails_every_read_that_depends_on_it),
             CASE(a_fault_that_nobody_reads_fails_the_next_wait_once),
             CASE(a_fault_in_a_streamed_call_is_reported_by_that_call),
             CASE(a_count_to_100000_is_right_or_an_error),
             CASE(a_wait_keeps_its_time_limit_and_the_work_goes_on),
             CASE(a_launch_has_a_device_time), CASE(a_budget_holds_and_the_device_stays_usable),
             CASE(a_budget_is_not_spent_on_rounding),
             CASE(a_map_streams_through_less_memory_than_its_arrays),
             CASE(overwriting_part_of_a_buffer_leaves_its_fault),
             CASE(a_ticket_fails_however_many_faults_follow_it),
             CASE(finishing_every_device_waits_for_all_though_one_has_a_fault))
