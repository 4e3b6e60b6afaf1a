// The Vulkan back end on kinds of GPU that the shim plays.
#include "device/kernels.h"
#include "shim/workload.h"
#include "vulkan/hardware.h"

#include <stdio.h>
#include <string.h>

const char backend_name[] = "vulkan";

#define MIB(count) ((uint64_t)(count) << 20)
#define MILLISECONDS(count) ((count)*UINT64_C(1000000))

static shoal_context *context;
static shoal_device *device;

static void play(const char *hidden) {
    shim.hidden = hidden;
    played_clock = (PlayedClock){0};
    assert_ok(open_backend("", &context, &device));
}

static shoal_kernel *compile(const char *source) {
    shoal_kernel *kernel;
    assert_ok(shoal_kernel_create(source, &(shoal_kernel_options){.context = context}, &kernel));
    return kernel;
}

static shoal_buffer *zeros(uint64_t size) {
    shoal_buffer *buffer;
    assert_ok(
        shoal_buffer_create(NULL, size, &(shoal_buffer_options){.context = context}, &buffer));
    return buffer;
}

// The kernel does little, but each of its workgroups counts for `played_clock.group_time`. The
// barrier keeps them as they are written.
static const char counter[] = WRITE(0, y, "array<u32>") UNIFORM(1, rounds, "u32")
    MAIN("64", "workgroupBarrier(); for (var n = 1u; n < rounds; n *= 65536) {"
               "y[(id.z * groups.y + id.y) * groups.x * 64 + i] += 1; }");
enum { GROUPS = 4096, THREADS = GROUPS * 64, TRIAL = 2, REAL_RUN = 60000 };

typedef struct Counting {
    shoal_kernel *kernel;
    shoal_buffer *counts;
} Counting;

static Counting begin_counting(const char *hidden) {
    play(hidden);
    return (Counting){compile(counter), zeros(THREADS * sizeof(uint32_t))};
}

static void count(const Counting *counting, shoal_launch_options options, uint32_t rounds,
                  int launches) {
    for (int i = 0; i < launches; i++)
        assert_ok(
            shoal_launch_with(counting->kernel, &options,
                              SHOAL_ARGS(SHOAL_BUFFER(counting->counts), SHOAL_VALUE(rounds))));
    assert_ok(shoal_finish(device, SHOAL_FOREVER));
}

static void end_counting(const Counting *counting, uint32_t threads, uint32_t expected) {
    const uint32_t *counts = test_read(counting->counts);
    for (uint32_t i = 0; i < THREADS; i++)
        assert_int_equal(counts[i], i < threads ? expected : 0);
    shoal_buffer_destroy(counting->counts);
    shoal_kernel_destroy(counting->kernel);
    close_backend(context);
}

TEST(a_batch_of_slow_launches_is_not_one_submission) {
    Counting counting = begin_counting("cpu clock ");
    played_clock.group_time = MILLISECONDS(40);
    count(&counting, (shoal_launch_options){.groups = {1}}, TRIAL, 1);
    count(&counting, (shoal_launch_options){.groups = {1}}, TRIAL, 100);
    assert_in_range(played_clock.longest_submission, MILLISECONDS(40), MILLISECONDS(100));
    end_counting(&counting, 64, 101);
}

TEST(a_long_launch_is_cut_up_in_any_shape) {
    const shoal_launch_options shapes[] = {
        {.groups = {GROUPS}}, {.groups = {8, GROUPS / 8}}, {.groups = {2, 16, GROUPS / 32}}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        Counting counting = begin_counting("cpu clock ");
        played_clock.group_time = MILLISECONDS(2000) / GROUPS;
        count(&counting, shapes[i], TRIAL, 1);
        played_clock.dispatches = 0;
        count(&counting, shapes[i], TRIAL, 1);
        assert_in_range(played_clock.longest_submission, 1, MILLISECONDS(100));
        assert_in_range(played_clock.dispatches, 20, 24);
        end_counting(&counting, THREADS, 2);
    }
}

TEST(a_quick_launch_stays_whole_until_its_numbers_grow) {
    Counting counting = begin_counting("cpu clock ");
    shoal_launch_options all = {.groups = {GROUPS}};
    played_clock.group_time = 1;
    count(&counting, all, TRIAL, 1);
    played_clock.dispatches = 0;
    count(&counting, all, TRIAL, 3);
    assert_int_equal(played_clock.dispatches, 3);

    played_clock.group_time = MILLISECONDS(8000) / GROUPS;
    count(&counting, all, REAL_RUN, 1);
    assert_in_range(played_clock.longest_submission, 1, MILLISECONDS(500));

    played_clock.group_time = 1;
    count(&counting, all, TRIAL, 1);
    played_clock.dispatches = 0;
    count(&counting, all, TRIAL, 1);
    assert_int_equal(played_clock.dispatches, 1);
    end_counting(&counting, THREADS, 7);
}

TEST(a_slow_sequence_is_not_one_submission) {
    enum { PASSES = 8, RUNS = 3 };
    Counting counting = begin_counting("cpu clock ");
    played_clock.group_time = MILLISECONDS(50);
    shoal_sequence *sequence;
    assert_ok(shoal_sequence_create(&(shoal_sequence_options){.context = context}, &sequence));
    for (int i = 0; i < PASSES; i++)
        assert_ok(shoal_sequence_add(
            sequence, NULL, counting.kernel, &(shoal_launch_options){.groups = {1}},
            SHOAL_ARGS(SHOAL_BUFFER(counting.counts), SHOAL_VALUE(TRIAL))));
    for (int i = 0; i < RUNS; i++) {
        assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
        assert_ok(shoal_finish(device, SHOAL_FOREVER));
    }
    assert_in_range(played_clock.longest_submission, 1, MILLISECONDS(100));
    shoal_sequence_destroy(sequence);
    end_counting(&counting, 64, PASSES * RUNS);
}

TEST(a_slow_pass_whose_size_is_in_a_buffer_is_cut_up) {
    Counting counting = begin_counting("cpu clock ");
    played_clock.group_time = MILLISECONDS(2000) / GROUPS;
    shoal_buffer *size = zeros(sizeof(uint32_t));
    assert_ok(shoal_buffer_write(size, 0, &(uint32_t){THREADS / 2}, sizeof(uint32_t), NULL));
    shoal_sequence *sequence;
    assert_ok(shoal_sequence_create(&(shoal_sequence_options){.context = context}, &sequence));
    assert_ok(shoal_sequence_add(sequence, "count", counting.kernel, SHOAL_THREADS(THREADS),
                                 SHOAL_ARGS(SHOAL_BUFFER(counting.counts), SHOAL_VALUE(TRIAL))));
    shoal_arg counts = SHOAL_BUFFER(size);
    assert_ok(shoal_sequence_threads_from(sequence, "count", &counts));
    for (int i = 0; i < 2; i++) {
        assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
        assert_ok(shoal_finish(device, SHOAL_FOREVER));
    }
    assert_in_range(played_clock.longest_submission, 1, MILLISECONDS(100));
    shoal_sequence_destroy(sequence);
    shoal_buffer_destroy(size);
    end_counting(&counting, THREADS / 2, 2);
}

TEST(nothing_is_cut_up_where_there_is_no_watchdog) {
    Counting counting = begin_counting("clock ");
    played_clock.group_time = MILLISECONDS(1);
    count(&counting, (shoal_launch_options){.groups = {GROUPS}}, TRIAL, 1);
    played_clock.dispatches = 0;
    count(&counting, (shoal_launch_options){.groups = {GROUPS}}, TRIAL, 1);
    assert_int_equal(played_clock.dispatches, 1);
    end_counting(&counting, THREADS, 2);
}

TEST(a_driver_may_fail_as_launches_are_timed) {
    check_failures("cpu coherent ", false, 2);
}

// Each kind of work is the first thing that its context does.
TEST(work_goes_to_the_next_device_when_the_best_will_not_open) {
    enum { LAUNCH, BUFFER, SEQUENCE, KINDS };
    shim.hidden = "cpu availability ";
    for (int kind = 0; kind < KINDS; kind++) {
        shoal_kernel *kernel;
        uint32_t y[3] = {0};
        assert_ok(shoal_context_create(&(shoal_context_options){.device = "vulkan"}, &context));
        assert_ok(shoal_kernel_create(WRITE(0, y, "array<u32>") MAIN("64", "y[i] = 2 * i;"),
                                      &(shoal_kernel_options){.context = context}, &kernel));
        played_openings = 0;
        if (kind == LAUNCH) {
            assert_ok(shoal_launch(kernel, 3, SHOAL_ARGS(SHOAL_OUT(y, 3))));
        } else if (kind == BUFFER) {
            shoal_buffer *buffer;
            assert_ok(shoal_buffer_create(y, sizeof y, &(shoal_buffer_options){.context = context},
                                          &buffer));
            assert_ok(shoal_launch(kernel, 3, SHOAL_ARGS(SHOAL_BUFFER(buffer))));
            assert_ok(shoal_buffer_read(buffer, 0, y, sizeof y, NULL));
            shoal_buffer_destroy(buffer);
        } else {
            shoal_sequence *sequence;
            assert_ok(shoal_sequence_create(&(shoal_sequence_options){0, context}, &sequence));
            assert_ok(shoal_sequence_add(sequence, NULL, kernel,
                                         &(shoal_launch_options){.threads = {3}},
                                         SHOAL_ARGS(SHOAL_PIPE("y"))));
            assert_ok(
                shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("y", SHOAL_OUT(y, 3)))));
            shoal_sequence_destroy(sequence);
        }
        assert_int_equal(y[2], 4);
        assert_int_equal(played_openings, 2);
        shoal_kernel_destroy(kernel);
        close_backend(context);
    }
}

// Vulkan allows as few as 12 uniform blocks, which is not among a device's listed limits.
TEST(a_kernel_that_lowering_finds_too_large_goes_to_another_device) {
    enum { BLOCKS = 13, WORDS = 512 };
    char *source = test_array(BLOCKS + 2, 100), *end = source;
    shoal_arg args[BLOCKS + 1];
    uint32_t *table = test_random_words(WORDS);
    for (int i = 0; i < BLOCKS; i++) {
        end += sprintf(end, "@group(1) @binding(%d) var<uniform> u%d: array<vec4u, 128>;", i, i);
        args[i + 1] = SHOAL_IN(table, WORDS);
    }
    end += sprintf(end, WRITE(0, sum, "u32") "@compute @workgroup_size(1) fn main() { sum = 0");
    for (int i = 0; i < BLOCKS; i++)
        end += sprintf(end, " + u%d[1].x", i);
    sprintf(end, "; }");

    shim.hidden = "cpu limits ";
    shoal_buffer *anchor;
    assert_ok(shoal_context_create(&(shoal_context_options){.device = "cpu"}, &context));
    assert_ok(
        shoal_device_find(&(shoal_device_query){.context = context, .name = "vulkan"}, &device));
    assert_ok(shoal_buffer_create(NULL, sizeof *table, &(shoal_buffer_options){0, context, device},
                                  &anchor));
    args[0] = SHOAL_BUFFER(anchor);
    shoal_kernel *kernel = compile(source);
    shoal_launch_options options = {.threads = {1}, .device = device};
    assert_fails(shoal_launch_with(kernel, &options, args, BLOCKS + 1, sizeof *args),
                 SHOAL_ERROR_LIMIT, "13 uniform blocks");
    options.device = NULL;
    assert_ok(shoal_launch_with(kernel, &options, args, BLOCKS + 1, sizeof *args));
    assert_int_equal(*(uint32_t *)test_read(anchor), BLOCKS * table[4]);
    shoal_buffer_destroy(anchor);
    shoal_kernel_destroy(kernel);
    close_backend(context);
}

TEST(an_apu_goes_on_to_shared_memory) {
    play("cpu local_memory ");
    assert_int_equal(shoal_device_get_info(device)->memory, MIB(256 + 8192));
    // The first fits the local heap, the second would if it were empty, and the third never does.
    const uint64_t sizes[] = {MIB(130), MIB(130), MIB(300)};
    shoal_buffer *buffers[3];
    for (int i = 0; i < 3; i++) {
        uint32_t last = 1;
        buffers[i] = zeros(sizes[i]);
        assert_ok(shoal_buffer_read(buffers[i], sizes[i] - sizeof last, &last, sizeof last, NULL));
        assert_int_equal(last, 0);
    }
    for (int i = 0; i < 3; i++)
        shoal_buffer_destroy(buffers[i]);
    close_backend(context);
}

// In one block and in a ring of them, by a kernel and by a copy, at once and later.
TEST(results_come_back_through_cached_memory) {
    play("cpu coherent ");
    shoal_kernel *kernel = compile(AXPY);
    const uint32_t lengths[] = {1001, 700001};
    for (int i = 0; i < 4; i++) {
        uint32_t length = lengths[i % 2], *x = test_random_words(length);
        uint32_t *y = memcpy(TEST_ARRAY(uint32_t, length), x, length * sizeof *x);
        played_invalidations = 0;
        assert_ok(shoal_launch_with(
            kernel, &(shoal_launch_options){.threads = {length}, .asynchronous = i >= 2},
            SHOAL_ARGS(SHOAL_IN(x, length), SHOAL_INOUT(y, length), SHOAL_VALUE(2))));
        assert_ok(shoal_finish(device, SHOAL_FOREVER));
        assert_true(played_invalidations > 0);
        for (uint32_t j = 0; j < length; j++)
            assert_int_equal(y[j], 3 * x[j]);

        shoal_buffer *buffer = zeros(length * sizeof *x);
        assert_ok(shoal_buffer_write(buffer, 0, x, length * sizeof *x, NULL));
        played_invalidations = 0;
        assert_memory_equal(test_read(buffer), x, length * sizeof *x);
        assert_true(played_invalidations > 0);
        shoal_buffer_destroy(buffer);
    }
    shoal_kernel_destroy(kernel);
    close_backend(context);
}

SUITE(CASE(a_batch_of_slow_launches_is_not_one_submission),
      CASE(a_long_launch_is_cut_up_in_any_shape),
      CASE(a_quick_launch_stays_whole_until_its_numbers_grow),
      CASE(a_slow_sequence_is_not_one_submission),
      CASE(a_slow_pass_whose_size_is_in_a_buffer_is_cut_up),
      CASE(nothing_is_cut_up_where_there_is_no_watchdog),
      CASE(a_driver_may_fail_as_launches_are_timed),
      CASE(work_goes_to_the_next_device_when_the_best_will_not_open),
      CASE(a_kernel_that_lowering_finds_too_large_goes_to_another_device),
      CASE(an_apu_goes_on_to_shared_memory), CASE(results_come_back_through_cached_memory))
