// Tuning from end to end, on every device, with times that the tests make up.
#include "device/harness.h"
#include "stopwatch.h"

#include "core/kernel/contest.h"
#include "core/kernel/rivals.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifndef _WIN32
#include <sys/wait.h>
#include <unistd.h>
#endif

enum { THREADS = 1024, MOST_LAUNCHES = 500000 };

// Workgroups of one thread are sure to be packed, so the guess differs from the kernel as written.
// It adds 1 to each count, however many rounds it takes.
static const char counter[] =
    "@group(0) @binding(0) var<storage, read_write> counts: array<u32>;\n"
    "@group(0) @binding(1) var<uniform> rounds: u32;\n"
    "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
    "    var bit = 1u << (rounds % 32u);\n"
    "    for (var i = 0u; i < rounds % 32u; i++) { bit >>= 1u; }\n"
    "    counts[id.x] += bit;\n"
    "}\n";

// One run of a program, in a context of its own.
static struct {
    shoal_context *context;
    shoal_device *device;
    shoal_kernel *kernel;
    shoal_buffer *counts;
    uint32_t launches;
    char log[4096];
} run;

static void keep_line(void *user, shoal_log_level level, const char *message) {
    (void)user, (void)level;
    size_t used = strlen(run.log);
    snprintf(run.log + used, sizeof run.log - used, "%s\n", message);
}

static void begin_with(shoal_context_options options, double guess, double as_written) {
    char name[32];
    snprintf(name, sizeof name, "%s:%u", shoal_backend_name(test_info()->backend),
             test_info()->index);
    if (!test_device_has(SHOAL_FEATURE_COMPUTE | SHOAL_FEATURE_TIMESTAMPS))
        skip();
    memset(&run, 0, sizeof run);
    options.size = sizeof options;
    options.device = name;
    options.cache_folder = options.cache_folder ? options.cache_folder : "";
    assert_ok(shoal_context_create(&options, &run.context));
    assert_ok(shoal_set_log(run.context, keep_line, NULL));
    assert_ok(shoal_device_find(
        &(shoal_device_query){sizeof(shoal_device_query), .context = run.context}, &run.device));
    stopwatch_attach(run.device);
    stopwatch.seconds[GUESS] = stopwatch.seconds[OFFER] = guess;
    stopwatch.seconds[AS_WRITTEN] = as_written;
    stopwatch.refuses_rivals = false;
    stopwatch.holds_rivals = false;
    shoal_kernel_options compiling = {sizeof compiling, .context = run.context};
    assert_ok(shoal_kernel_create(counter, &compiling, &run.kernel));
    shoal_buffer_options home = {sizeof home, .context = run.context, .device = run.device};
    assert_ok(shoal_buffer_create(NULL, THREADS * sizeof(uint32_t), &home, &run.counts));
}

static void begin(double guess, double as_written) {
    begin_with((shoal_context_options){0}, guess, as_written);
}

// Every launch has run exactly once.
static void end(void) {
    uint32_t *counts = TEST_ARRAY(uint32_t, THREADS);
    assert_ok(shoal_buffer_read(run.counts, 0, counts, THREADS * sizeof *counts, NULL));
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(counts[i], run.launches);
    shoal_buffer_destroy(run.counts);
    shoal_kernel_destroy(run.kernel);
    shoal_context_destroy(run.context);
}

static void launch_with(uint32_t rounds) {
    assert_ok(shoal_launch(run.kernel, THREADS,
                           SHOAL_ARGS(SHOAL_BUFFER(run.counts), SHOAL_VALUE(rounds))));
    assert_ok(shoal_finish(run.device, SHOAL_FOREVER));
    run.launches++;
}

static void launch_times(uint32_t times) {
    while (times--)
        launch_with(3);
}

// Launches take next to no real time here, so a loop that awaits a compile gives way to it.
static void nap(void) {
    thread_sleep(500000);
    assert_true(run.launches < MOST_LAUNCHES);
}

static void launch_until_tuned(void) {
    do {
        launch_times(1);
        nap();
    } while (shoal_kernel_is_tuning(run.kernel));
}

static void assert_runs_only(Kind kind) {
    unsigned before = stopwatch.dispatches[kind], timestamps = stopwatch.timestamps;
    launch_times(20);
    assert_int_equal(stopwatch.dispatches[kind], before + 20);
    assert_int_equal(stopwatch.timestamps, timestamps);
}

TEST(a_quicker_variant_is_kept_and_remembered) {
    shoal_context_options options = {.cache_folder = test_path("kept")};
    begin_with(options, 0.1, 0.05);
    launch_until_tuned();
    assert_non_null(strstr(run.log, "is tuned, and runs with as_written=1, at 2.00 times"));
    assert_runs_only(AS_WRITTEN);
    end();

    begin_with(options, 0.1, 0.05);
    launch_times(1);
    assert_int_equal(stopwatch.dispatches[GUESS], 1);
    assert_int_equal(stopwatch.compiles[AS_WRITTEN] + stopwatch.timestamps, 0);
    assert_runs_only(AS_WRITTEN);
    assert_false(shoal_kernel_is_tuning(run.kernel));
    assert_non_null(strstr(run.log, "was tuned before, and runs with as_written=1"));

    // Another class of sizes starts afresh.
    for (int i = 0; i < 2; i++)
        assert_ok(shoal_launch(
            run.kernel, THREADS / 4,
            SHOAL_ARGS(SHOAL_OUT(TEST_ARRAY(uint32_t, THREADS), THREADS), SHOAL_VALUE(3))));
    assert_int_equal(stopwatch.last, GUESS);
    end();
}

TEST(a_slow_variant_runs_once) {
    begin(0.1, 5);
    launch_until_tuned();
    assert_int_equal(stopwatch.dispatches[AS_WRITTEN], 1);
    assert_runs_only(GUESS);
    end();
}

TEST(a_variant_that_the_driver_refuses_is_passed_over) {
    begin(0.1, 0.05);
    stopwatch.refuses_rivals = true;
    launch_until_tuned();
    assert_int_equal(stopwatch.compiles[AS_WRITTEN], 1);
    assert_runs_only(GUESS);
    end();
}

TEST(nothing_is_compiled_for_a_kernel_that_would_not_repay_it) {
    static const struct {
        double seconds;
        uint32_t launches, most_timestamps;
    } kernels[] = {{5e-6, 3000, 8}, {1e-4, 500, 24}, {100, 30, 16}};
    for (size_t i = 0; i < COUNT_OF(kernels); i++) {
        begin(kernels[i].seconds, 1e-6);
        launch_times(kernels[i].launches);
        assert_int_equal(stopwatch.compiles[AS_WRITTEN] + stopwatch.compiles[OFFER], 0);
        assert_in_range(stopwatch.timestamps, 2, kernels[i].most_timestamps);
        assert_int_equal(shoal_kernel_is_tuning(run.kernel), i > 0);
        end();
    }
}

TEST(an_untuned_context_times_nothing) {
    begin_with((shoal_context_options){.untuned = true}, 0.1, 0.05);
    launch_times(100);
    assert_int_equal(stopwatch.timestamps, 0);
    assert_false(shoal_kernel_is_tuning(run.kernel));
    end();
}

// Were their times compared, whichever variant met the light launches would win.
TEST(launches_with_other_work_are_not_compared) {
    begin(0.1, 0.2);
    do {
        bool light = run.launches % 2;
        stopwatch.seconds[GUESS] = stopwatch.seconds[OFFER] = light ? 0.02 : 0.1;
        stopwatch.seconds[AS_WRITTEN] = 1.2 * stopwatch.seconds[GUESS];
        launch_with(light ? 1 : 30);
        nap();
    } while (shoal_kernel_is_tuning(run.kernel));
    assert_int_equal(stopwatch.dispatches[AS_WRITTEN], CONTEST_LAUNCHES);
    assert_runs_only(GUESS);
    end();
}

TEST(a_sequence_is_tuned_and_recorded_afresh) {
    enum { ROUNDS = 8 };
    begin(0.1, 0.05);
    shoal_sequence *sequence;
    assert_ok(shoal_sequence_create(
        &(shoal_sequence_options){sizeof(shoal_sequence_options), .device = run.device},
        &sequence));
    assert_ok(shoal_sequence_add(sequence, "count", run.kernel,
                                 &(shoal_launch_options){sizeof(shoal_launch_options), {THREADS}},
                                 SHOAL_ARGS(SHOAL_BUFFER(run.counts), SHOAL_VALUE(3))));
    assert_ok(shoal_sequence_repeat(
        sequence, &(shoal_repeat_options){sizeof(shoal_repeat_options), "count", "count", ROUNDS}));
    unsigned timestamps = 0;
    for (int after = 0; after < 3; after += !shoal_kernel_is_tuning(run.kernel)) {
        timestamps = stopwatch.timestamps;
        assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
        assert_ok(shoal_finish(run.device, SHOAL_FOREVER));
        run.launches += ROUNDS;
        nap();
    }
    assert_int_equal(stopwatch.last, AS_WRITTEN);
    assert_int_equal(stopwatch.timestamps, timestamps);
    shoal_sequence_destroy(sequence);
    end();
}

// Returns with a rival inside the driver's compiler, which stays there until it is let go.
static void launch_until_compiling(void) {
    stopwatch.holds_rivals = true;
    while (!stopwatch.compiles[AS_WRITTEN] && !stopwatch.compiles[OFFER]) {
        launch_times(1);
        nap();
    }
}

static void let_rivals_go(void *unused) {
    (void)unused;
    thread_sleep(20000000);
    stopwatch.holds_rivals = false;
}

TEST(launches_and_forks_go_on_during_a_compile_and_closing_waits_for_it) {
    if (!compiles_unnoticed(test_device))
        skip();
    begin(0.1, 0.05);
    launch_until_compiling();
    launch_times(50);
#ifndef _WIN32
    pid_t child = fork();
    if (!child) {
        bool refused = shoal_launch(run.kernel, THREADS,
                                    SHOAL_ARGS(SHOAL_BUFFER(run.counts), SHOAL_VALUE(3))) &&
                       !shoal_kernel_is_tuning(run.kernel);
        shoal_kernel_destroy(run.kernel);
        shoal_context_destroy(run.context);
        _exit(!refused);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
#endif
    Thread thread;
    assert_ok(thread_start(&thread, let_rivals_go, NULL));
    end();
    assert_false(stopwatch.holds_rivals);
    thread_join(&thread);
}

static void launch_often(void *unused) {
    (void)unused;
    for (int i = 0; i < 300; i++)
        if (shoal_launch(run.kernel, THREADS,
                         SHOAL_ARGS(SHOAL_BUFFER(run.counts), SHOAL_VALUE(3))) ||
            shoal_finish(run.device, SHOAL_FOREVER))
            abort();
}

TEST(threads_share_a_tuning) {
    begin(0.1, 0.05);
    Thread threads[3];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        assert_ok(thread_start(&threads[i], launch_often, NULL));
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        thread_join(&threads[i]);
    run.launches = 300 * COUNT_OF(threads);
    launch_until_tuned();
    assert_runs_only(AS_WRITTEN);
    end();
}

DEVICE_SUITE(CASE(a_quicker_variant_is_kept_and_remembered), CASE(a_slow_variant_runs_once),
             CASE(a_variant_that_the_driver_refuses_is_passed_over),
             CASE(nothing_is_compiled_for_a_kernel_that_would_not_repay_it),
             CASE(an_untuned_context_times_nothing),
             CASE(launches_with_other_work_are_not_compared),
             CASE(a_sequence_is_tuned_and_recorded_afresh),
             CASE(launches_and_forks_go_on_during_a_compile_and_closing_waits_for_it),
             CASE(threads_share_a_tuning))
