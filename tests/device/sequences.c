// Sequences: pipes, repeats, thread counts from a buffer, and new values.
#include "device/harness.h"
#include "device/kernels.h"

#include <string.h>

enum { N = 300 };

// Leaves the two ends as they are.
static const char smooth[] = READ(0, now, "array<u32>") WRITE(1, next, "array<u32>") UNIFORM(2, s,
                                                                                             "u32")
    MAIN("64", "if i > 0 && i + 1 < arrayLength(&now) { next[i] = now[i - 1] + now[i + 1] * s; }");

static void smooth_on_host(uint32_t *values, size_t rounds, uint32_t scale) {
    for (uint32_t before[N]; rounds--;) {
        memcpy(before, values, sizeof before);
        for (size_t i = 1; i + 1 < N; i++)
            values[i] = before[i - 1] + before[i + 1] * scale;
    }
}

static uint32_t *read_pipe(shoal_sequence *sequence, const char *name) {
    shoal_buffer *buffer;
    assert_ok(shoal_sequence_buffer(sequence, name, &buffer));
    return test_read(buffer);
}

TEST(pipes_join_passes_and_stay_readable) {
    shoal_sequence *sequence = test_sequence();
    uint32_t *x = test_random_words(N), *y = TEST_ARRAY(uint32_t, N), *fixed = test_random_words(N);
    uint32_t *snapshot = memcpy(TEST_ARRAY(uint32_t, N), fixed, N * sizeof *fixed);
    assert_ok(shoal_sequence_add(sequence, "flip", test_kernel(REVERSE, LENIENT), SHOAL_THREADS(N),
                                 SHOAL_ARGS(SHOAL_PIPE("in"), SHOAL_PIPE("flipped"))));
    assert_ok(shoal_sequence_add(
        sequence, "mix", test_kernel(AXPY, NULL), SHOAL_THREADS(N),
        SHOAL_ARGS(SHOAL_IN(snapshot, N), SHOAL_PIPE("flipped"), SHOAL_VALUE(2))));
    assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(REVERSE, NULL), SHOAL_THREADS(N),
                                 SHOAL_ARGS(SHOAL_PIPE("flipped"), SHOAL_PIPE("out"))));
    memset(snapshot, 0, N * sizeof *snapshot);
    shoal_arg args[] = {SHOAL_NAMED("in", SHOAL_IN(x, N)), SHOAL_NAMED("out", SHOAL_OUT(y, N)),
                        SHOAL_NAMED("mix.s", SHOAL_VALUE(5))};
    for (size_t run = 0; run < 3; run++) {
        x[run] = test_random();
        // The new value is given once, and stays.
        assert_ok(shoal_sequence_run(sequence, NULL, args, run == 1 ? 3 : 2, sizeof *args));
        const uint32_t *between = read_pipe(sequence, "flipped");
        for (size_t i = 0; i < N; i++) {
            assert_int_equal(y[i], x[i] + fixed[N - 1 - i] * (run ? 5 : 2));
            assert_int_equal(between[N - 1 - i], y[i]);
        }
    }
    assert_ok(shoal_sequence_run(
        sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("in", SHOAL_BUFFER(test_buffer(x, 4))), args[1])));
    assert_true(y[N - 1] == x[0] + fixed[0] * 5 && y[0] == fixed[N - 1] * 5);
}

static shoal_sequence *smoothing(uint64_t times) {
    shoal_sequence *sequence = test_sequence();
    assert_ok(
        shoal_sequence_add(sequence, "smooth", test_kernel(smooth, NULL), SHOAL_THREADS(N),
                           SHOAL_ARGS(SHOAL_PIPE("now"), SHOAL_PIPE("next"), SHOAL_VALUE(3))));
    assert_ok(shoal_sequence_repeat(
        sequence, &(shoal_repeat_options){
                      .times = times, .swaps = (const char *[]){"now", "next"}, .swap_count = 2}));
    return sequence;
}

TEST(after_a_repeat_a_name_means_the_newest_data) {
    static const uint64_t times[] = {0, 1, 2, 7, 1301};
    for (size_t n = 0; n < sizeof times / sizeof *times; n++) {
        shoal_sequence *sequence = smoothing(times[n]);
        uint32_t *expected = test_random_words(N);
        assert_ok(shoal_sequence_run(sequence, NULL,
                                     SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_IN(expected, N)))));
        // Later runs go on from there, each with its own value though the last is still in flight.
        for (uint32_t scale = 5; scale < 9; scale += 2)
            assert_ok(shoal_sequence_run(sequence, NULL,
                                         SHOAL_ARGS(SHOAL_NAMED("s", SHOAL_VALUE(scale)))));
        for (uint32_t scale = 3; scale < 9; scale += 2)
            smooth_on_host(expected, times[n], scale);
        assert_memory_equal(read_pipe(sequence, "now"), expected, N * sizeof *expected);
        assert_memory_equal(read_pipe(sequence, "next"), expected, N * sizeof *expected);
    }
}

TEST(a_repeat_until_a_flag) {
    static const char grow[] = READ(0, now, "array<u32>") WRITE(1, next, "array<u32>")
        WRITE(2, done, "u32") MAIN("1", "next[i] = now[i] * 2; if next[i] > 1000 { done = 1; }");
    static const struct {
        uint32_t start, most, end;
    } cases[] = {{1, 0, 1024}, {2, 0, 1024}, {1, 3, 8}};
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        shoal_sequence *sequence = test_sequence();
        assert_ok(
            shoal_sequence_add(sequence, NULL, test_kernel(grow, NULL), SHOAL_THREADS(1),
                               SHOAL_ARGS(SHOAL_PIPE("a"), SHOAL_PIPE("b"), SHOAL_PIPE("done"))));
        assert_ok(shoal_sequence_repeat(sequence,
                                        &(shoal_repeat_options){.times = cases[n].most,
                                                                .swaps = (const char *[]){"a", "b"},
                                                                .swap_count = 2,
                                                                .until = "done"}));
        for (int run = 0; run < 2; run++) {
            uint32_t value = cases[n].start;
            assert_ok(shoal_sequence_run(sequence, NULL,
                                         SHOAL_ARGS(SHOAL_NAMED("a", SHOAL_INOUT(&value, 1)))));
            assert_int_equal(value, cases[n].end);
        }
    }
}

TEST(a_pass_takes_its_thread_count_from_an_earlier_one) {
    static const char mark[] = WRITE(0, y, "array<u32>") MAIN("64", "y[i] = groups.x;");
    shoal_sequence *sequence = test_sequence();
    shoal_arg count = SHOAL_PIPE("count");
    assert_ok(shoal_sequence_add(sequence, "count", test_kernel(REVERSE, NULL), SHOAL_THREADS(1),
                                 SHOAL_ARGS(SHOAL_PIPE("asked"), count)));
    assert_ok(shoal_sequence_add(sequence, "mark", test_kernel(mark, NULL), SHOAL_THREADS(N),
                                 SHOAL_ARGS(SHOAL_PIPE("y"))));
    assert_ok(shoal_sequence_threads_from(sequence, "mark", &count));
    static const uint32_t counts[] = {70, 0, N, 1, N + 1};
    for (size_t n = 0; n < sizeof counts / sizeof *counts; n++) {
        uint32_t *y = TEST_ARRAY(uint32_t, N);
        shoal_status status =
            shoal_sequence_run(sequence, NULL,
                               SHOAL_ARGS(SHOAL_NAMED("asked", SHOAL_IN(&counts[n], 1)),
                                          SHOAL_NAMED("y", SHOAL_INOUT(y, N))));
        if (counts[n] > N) {
            assert_fails(status, SHOAL_ERROR_FAULT, "pass `mark`: it is asked for more threads");
            continue;
        }
        assert_ok(status);
        for (size_t i = 0; i < N; i++)
            assert_int_equal(y[i], i < counts[n] ? (counts[n] + 63) / 64 : 0);
    }
}

TEST(each_pass_has_a_device_time) {
    shoal_sequence *sequence = smoothing(600);
    uint32_t *values = test_random_words(N),
             *expected = memcpy(TEST_ARRAY(uint32_t, N), values, N * sizeof *values);
    double seconds = 0, start = shoal_clock();
    assert_fails(shoal_sequence_seconds(sequence, "smooth", &seconds), SHOAL_ERROR_USAGE, "timed");
    shoal_status status =
        shoal_sequence_run(sequence, &(shoal_replay_options){.timed = true},
                           SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_INOUT(values, N))));
    if (!test_device_has(SHOAL_FEATURE_TIMESTAMPS)) {
        assert_fails(status, SHOAL_ERROR_UNSUPPORTED, "timestamps");
        return;
    }
    assert_ok(status);
    assert_ok(shoal_sequence_seconds(sequence, "smooth", &seconds));
    assert_true(seconds > 0 && seconds < shoal_clock() - start);
    smooth_on_host(expected, 600, 3);
    assert_memory_equal(values, expected, N * sizeof *values);
}

TEST(a_wrong_description_is_refused_by_the_name_of_its_pass) {
    shoal_kernel *reverse = test_kernel(REVERSE, NULL);
    shoal_sequence *sequence = test_sequence();
    uint32_t data[N] = {0};
    assert_ok(shoal_sequence_add(sequence, "first", reverse, SHOAL_THREADS(N),
                                 SHOAL_ARGS(SHOAL_PIPE("a"), SHOAL_PIPE_OF("b", N))));
    assert_fails(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS), SHOAL_ERROR_ARGUMENT,
                 "pass `first`: it reads pipe `a`, which no pass writes");
    assert_fails(shoal_sequence_add(sequence, "floats", test_kernel(ADD, NULL), SHOAL_THREADS(N),
                                    SHOAL_ARGS(SHOAL_PIPE("b"), SHOAL_PIPE("b"), SHOAL_PIPE("c"))),
                 SHOAL_ERROR_ARGUMENT, "pass `floats`: pipe `b` holds u32");
    assert_fails(shoal_sequence_add(sequence, "longer", reverse, SHOAL_THREADS(N),
                                    SHOAL_ARGS(SHOAL_PIPE_OF("b", N + 1), SHOAL_PIPE("c"))),
                 SHOAL_ERROR_ARGUMENT, "pass `longer`: pipe `b` has another length");
    assert_fails(shoal_sequence_add(sequence, "host", reverse, SHOAL_THREADS(N),
                                    SHOAL_ARGS(SHOAL_IN(data, N), SHOAL_OUT(data, N))),
                 SHOAL_ERROR_ARGUMENT, "pass `host`: `y` is a host output");
    assert_ok(shoal_sequence_add(sequence, "second", reverse, SHOAL_THREADS(N),
                                 SHOAL_ARGS(SHOAL_PIPE("b"), SHOAL_PIPE("a"))));
    assert_fails(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS), SHOAL_ERROR_ARGUMENT,
                 "before pass `second` writes it, which is a cycle");
    shoal_arg input = SHOAL_NAMED("a", SHOAL_IN(data, N));
    assert_fails(
        shoal_sequence_run(sequence, NULL, SHOAL_ARGS(input, SHOAL_NAMED("c", SHOAL_OUT(data, N)))),
        SHOAL_ERROR_ARGUMENT, "no pass has a pipe named `c`");
    assert_fails(shoal_sequence_run(sequence, NULL,
                                    SHOAL_ARGS(input, SHOAL_NAMED("b", SHOAL_OUT(data, N - 1)))),
                 SHOAL_ERROR_ARGUMENT, "pass `first`: pipe `b` has 1200 bytes");
    assert_fails(
        shoal_sequence_run(sequence, NULL, SHOAL_ARGS(input, SHOAL_NAMED("dt", SHOAL_VALUE(1)))),
        SHOAL_ERROR_ARGUMENT, "value named `dt`");
    assert_fails(shoal_sequence_repeat(sequence, &(shoal_repeat_options){.first = "third"}),
                 SHOAL_ERROR_ARGUMENT, "no pass named `third`");
    data[0] = 9;
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_ARGS(input)));
    assert_int_equal(read_pipe(sequence, "b")[N - 1], 9);
}

TEST(a_fault_in_a_pass_fails_what_follows_from_it) {
    shoal_sequence *sequence = test_sequence();
    uint32_t data[N] = {0};
    assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(REVERSE, NULL),
                                 &(shoal_launch_options){.threads = {N}, .checked = true},
                                 SHOAL_ARGS(SHOAL_PIPE("a"), SHOAL_PIPE("b"))));
    for (int i = 0; i < 5; i++)
        assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(AXPY, NULL), SHOAL_THREADS(N),
                                     SHOAL_ARGS(SHOAL_PIPE("b"), SHOAL_PIPE("c"), SHOAL_VALUE(1))));
    assert_fails(shoal_sequence_run(sequence, NULL,
                                    SHOAL_ARGS(SHOAL_NAMED("a", SHOAL_IN(data, N - 1)),
                                               SHOAL_NAMED("c", SHOAL_OUT(data, N)))),
                 SHOAL_ERROR_FAULT, "read x[");
}

TEST(a_refused_run_keeps_what_the_pipes_hold) {
    shoal_sequence *sequence = smoothing(1);
    uint32_t *expected = test_random_words(N), few[9] = {0};
    shoal_buffer *before, *after;
    assert_ok(
        shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_IN(expected, N)))));
    assert_ok(shoal_sequence_buffer(sequence, "now", &before));
    assert_fails(shoal_sequence_run(sequence, NULL,
                                    SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_IN(few, 9)),
                                               SHOAL_NAMED("next", SHOAL_OUT(few, 8)),
                                               SHOAL_NAMED("s", SHOAL_VALUE(11)))),
                 SHOAL_ERROR_ARGUMENT, "pipe `next` has 36 bytes");
    assert_ok(shoal_sequence_buffer(sequence, "now", &after));
    assert_ptr_equal(before, after);
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
    smooth_on_host(expected, 2, 3);
    assert_memory_equal(read_pipe(sequence, "now"), expected, N * sizeof *expected);
}

TEST(a_pipe_may_be_filled_from_one_that_the_run_resizes) {
    shoal_sequence *sequence = smoothing(0);
    uint32_t *values = test_random_words(N);
    shoal_buffer *next;
    assert_ok(
        shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_IN(values, N)))));
    assert_ok(shoal_sequence_buffer(sequence, "next", &next));
    assert_ok(shoal_sequence_run(sequence, NULL,
                                 SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_RANGE(next, 40, 80)))));
    assert_memory_equal(read_pipe(sequence, "now"), values + 10, 80);
}

TEST(padding_in_a_pipe_is_zeros_and_need_not_be_counted) {
    static const char ends[] =
        READ(0, x, "array<vec3u>") WRITE(1, y, "array<vec3u, 2>") MAIN("1", "y[i] = x[i].zyx;");
    shoal_sequence *sequence = test_sequence();
    uint32_t x[2][3] = {{1, 2, 3}, {4, 5, 6}}, packed[2][3], padded[2][4];
    assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(ends, NULL), SHOAL_THREADS(2),
                                 SHOAL_ARGS(SHOAL_PIPE("x"), SHOAL_PIPE("y"))));
    memset(padded, 0xff, sizeof padded);
    assert_ok(
        shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("x", SHOAL_IN(padded, 2)))));
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("x", SHOAL_IN(x, 2)))));
    assert_memory_equal(read_pipe(sequence, "x"), ((uint32_t[]){1, 2, 3, 0, 4, 5, 6, 0}), 32);
    assert_ok(
        shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("y", SHOAL_OUT(packed, 2)))));
    assert_memory_equal(packed, ((uint32_t[]){3, 2, 1, 6, 5, 4}), sizeof packed);
    assert_ok(
        shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("y", SHOAL_OUT(padded, 2)))));
    assert_memory_equal(padded[1], packed[1], sizeof packed[1]);
}

static bool interrupt_at_once(void *user) {
    (void)user;
    return true;
}

TEST(a_repeat_without_end_can_be_interrupted) {
    shoal_sequence *sequence = test_sequence();
    assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(CHURN, NULL), SHOAL_THREADS(1),
                                 SHOAL_ARGS(SHOAL_PIPE("never"), SHOAL_VALUE(0))));
    assert_ok(shoal_sequence_repeat(sequence, &(shoal_repeat_options){.until = "never"}));
    assert_ok(shoal_set_interrupt(NULL, interrupt_at_once, NULL));
    shoal_status status = shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS);
    assert_ok(shoal_set_interrupt(NULL, NULL, NULL));
    assert_int_equal(status, SHOAL_ERROR_TIMEOUT);
}

DEVICE_SUITE(CASE(pipes_join_passes_and_stay_readable),
             CASE(after_a_repeat_a_name_means_the_newest_data), CASE(a_repeat_until_a_flag),
             CASE(a_pass_takes_its_thread_count_from_an_earlier_one),
             CASE(each_pass_has_a_device_time),
             CASE(a_wrong_description_is_refused_by_the_name_of_its_pass),
             CASE(a_fault_in_a_pass_fails_what_follows_from_it),
             CASE(a_refused_run_keeps_what_the_pipes_hold),
             CASE(a_pipe_may_be_filled_from_one_that_the_run_resizes),
             CASE(padding_in_a_pipe_is_zeros_and_need_not_be_counted),
             CASE(a_repeat_without_end_can_be_interrupted))
