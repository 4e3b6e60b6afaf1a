// What a sequence's pipes hold: swaps, layouts that must agree, and inputs that must be reached.
#include "device/harness.h"
#include "device/kernels.h"

#include <stdio.h>
#include <string.h>

#define HALVE \
    READ(0, now, "array<u32>") WRITE(1, next, "array<u32>") MAIN("1", "next[i] = now[i] / 2;")
#define FIBONACCI \
    READ(0, now, "array<u32>") WRITE(1, next, "array<u32>") MAIN("1", "next[i] += now[i];")

static shoal_buffer *pipe_buffer(shoal_sequence *sequence, const char *name) {
    shoal_buffer *buffer;
    assert_ok(shoal_sequence_buffer(sequence, name, &buffer));
    return buffer;
}

static uint32_t first_word(shoal_sequence *sequence, const char *name) {
    return *(const uint32_t *)test_read(pipe_buffer(sequence, name));
}

static shoal_sequence *swapping(const char *source, uint64_t times, bool reversed) {
    shoal_sequence *sequence = test_sequence();
    const char *names[] = {"now", "next", "now"};
    assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(source, NULL), SHOAL_THREADS(1),
                                 SHOAL_ARGS(SHOAL_PIPE("now"), SHOAL_PIPE("next"))));
    shoal_repeat_options options = {.times = times, .swaps = names + reversed, .swap_count = 2};
    assert_ok(shoal_sequence_repeat(sequence, &options));
    return sequence;
}

static void run_from(shoal_sequence *sequence, uint32_t now) {
    assert_ok(
        shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_IN(&now, 1)))));
}

static void check_halving(const char *source) {
    for (uint32_t times = 0; times < 4; times++)
        for (int reversed = 0; reversed < 2; reversed++) {
            shoal_sequence *sequence = swapping(source, times, reversed);
            run_from(sequence, 1024);
            assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
            assert_int_equal(first_word(sequence, "now"), 1024 >> 2 * times);
            assert_int_equal(first_word(sequence, "next"), 1024 >> 2 * times);
        }
}

TEST(the_order_of_a_swaps_names_does_not_matter) {
    check_halving(HALVE);
    if (test_device_has(SHOAL_FEATURE_OPENCL_C))
        check_halving(
            "kernel void halve(global uint *now, global uint *next) { *next = *now / 2; }");
    if (test_device_has(SHOAL_FEATURE_CUDA_CPP))
        check_halving("__global__ void halve(unsigned *now, unsigned *next) { *next = *now / 2; }");
}

TEST(an_older_level_lasts_from_run_to_run) {
    for (uint32_t times = 1; times <= 4; times++) {
        shoal_sequence *kept = swapping(FIBONACCI, times, times % 2);
        shoal_sequence *handed_back = swapping(FIBONACCI, times, times % 2);
        uint32_t now = 1, older = 0;
        shoal_arg levels[] = {SHOAL_NAMED("now", SHOAL_INOUT(&now, 1)),
                              SHOAL_NAMED("next", SHOAL_INOUT(&older, 1))};
        assert_ok(shoal_sequence_run(kept, NULL,
                                     SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_IN(&now, 1)),
                                                SHOAL_NAMED("next", SHOAL_IN(&older, 1)))));
        for (uint32_t run = 0; run < 12 / times; run++) {
            if (run)
                assert_ok(shoal_sequence_run(kept, NULL, SHOAL_NO_ARGS));
            assert_ok(shoal_sequence_run(handed_back, NULL, levels, 2, sizeof *levels));
        }
        assert_true(now == 233 && older == 144);
        assert_true(first_word(kept, "now") == 233 && first_word(kept, "next") == 144);
    }
}

TEST(a_pipes_buffer_follows_its_name_through_swaps) {
    shoal_sequence *sequence = swapping(HALVE, 1, false), *reader = test_sequence();
    shoal_kernel *halve = test_kernel(HALVE, NULL);
    shoal_buffer *half = test_buffer(NULL, 4);
    run_from(sequence, 1024);
    shoal_arg now = SHOAL_BUFFER(pipe_buffer(sequence, "now"));
    for (uint32_t expected = 256; expected >= 4; expected /= 2) {
        // First a launch that repeats itself reads the buffer, and then another sequence does.
        if (expected == 32)
            assert_ok(shoal_sequence_add(reader, NULL, halve, SHOAL_THREADS(1),
                                         SHOAL_ARGS(now, SHOAL_BUFFER(half))));
        assert_ok(expected > 32 ? shoal_launch(halve, 1, SHOAL_ARGS(now, SHOAL_BUFFER(half)))
                                : shoal_sequence_run(reader, NULL, SHOAL_NO_ARGS));
        assert_int_equal(*(const uint32_t *)test_read(half), expected);
        assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_NO_ARGS));
    }
}

TEST(pipes_that_fill_each_other_are_read_first) {
    shoal_sequence *sequence = swapping(FIBONACCI, 0, false);
    assert_ok(shoal_sequence_run(sequence, NULL,
                                 SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_IN(&(uint32_t){1}, 1)),
                                            SHOAL_NAMED("next", SHOAL_IN(&(uint32_t){2}, 1)))));
    assert_ok(shoal_sequence_run(
        sequence, NULL,
        SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_BUFFER(pipe_buffer(sequence, "next"))),
                   SHOAL_NAMED("next", SHOAL_BUFFER(pipe_buffer(sequence, "now"))))));
    assert_true(first_word(sequence, "now") == 2 && first_word(sequence, "next") == 1);

    // Here `next` shows the very buffer that it is given to.
    sequence = swapping(HALVE, 1, false);
    run_from(sequence, 64);
    assert_ok(shoal_sequence_run(
        sequence, NULL,
        SHOAL_ARGS(SHOAL_NAMED("now", SHOAL_BUFFER(pipe_buffer(sequence, "next"))))));
    assert_int_equal(first_word(sequence, "now"), 16);
}

static shoal_status add_view(shoal_sequence *sequence, const char *declarations) {
    char source[512];
    snprintf(source, sizeof source, "%s" WRITE(0, items, "T") MAIN("1", "_ = &items;"),
             declarations);
    return shoal_sequence_add(sequence, NULL, test_kernel(source, NULL), SHOAL_THREADS(1),
                              SHOAL_ARGS(SHOAL_PIPE("items")));
}

#define RECORDS(members) "struct S { " members " } alias T = array<S>;"

TEST(passes_must_agree_on_a_pipes_layout) {
    static const struct {
        const char *one, *other;
        const char *difference; // or NULL
    } cases[] = {
        {RECORDS("mass: f32, cell: u32"), RECORDS("cell: u32, mass: f32"), "is at offset"},
        {RECORDS("x: f32, y: f32"), RECORDS("y: f32, x: f32"), "is at offset"},
        {RECORDS("a: f32, b: u32"), RECORDS("c: f32, d: i32"), "byte 4"},
        {RECORDS("a: f32, b: u32"), "alias T = array<f32>;", "byte 4"},
        {"struct T { n: u32, x: array<f32> }", "struct T { n: u32, x: array<i32> }", "byte 4"},
        {"struct I { u: f32, v: f32 }" RECORDS("p: I"),
         "struct I { v: f32, u: f32 }" RECORDS("q: I"), "is at offset"},
        {"alias T = array<vec3f, 4>;", "alias T = array<f32>;", "strides"},
        {RECORDS("mass: f32, cell: u32"), RECORDS("m: f32, c: atomic<u32>"), NULL},
        {RECORDS("p: vec3f, n: u32"), "alias T = array<vec3f>;", NULL},
        {RECORDS("x: f32, y: f32"), "alias T = array<vec4f>;", NULL},
        {"struct T { n: u32, x: array<u32> }", "alias T = array<u32>;", NULL},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        for (int turn = 0; turn < 2; turn++) {
            shoal_sequence *sequence = test_sequence();
            assert_ok(add_view(sequence, turn ? cases[i].one : cases[i].other));
            shoal_status status = add_view(sequence, turn ? cases[i].other : cases[i].one);
            if (cases[i].difference)
                assert_fails(status, SHOAL_ERROR_ARGUMENT, cases[i].difference);
            else
                assert_ok(status);
        }

    // Each of two layouts may agree with a third, in whose padding they differ.
    shoal_sequence *sequence = test_sequence();
    assert_ok(add_view(sequence, "alias T = array<vec3f>;"));
    assert_ok(add_view(sequence, RECORDS("p: vec3f, n: u32")));
    assert_fails(add_view(sequence, RECORDS("p: vec3f, w: f32")), SHOAL_ERROR_ARGUMENT, "byte 12");
}

TEST(an_input_that_the_threads_cannot_reach_is_refused) {
    uint32_t data[8] = {2, 4, 6, 8, 10, 12, 14, 16};
    shoal_kernel *halve = test_kernel(HALVE, NULL);
    shoal_arg input = SHOAL_NAMED("in", SHOAL_IN(data, 8));
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        shoal_sequence *sequence = test_sequence();
        shoal_launch_options options = {.threads = {4}, .unoptimized = unoptimized};
        assert_ok(shoal_sequence_add(sequence, "halve", halve, &options,
                                     SHOAL_ARGS(SHOAL_PIPE("in"), SHOAL_PIPE("out"))));
        assert_ok(
            shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("in", SHOAL_IN(data, 4)))));
        assert_fails(shoal_sequence_run(sequence, NULL, SHOAL_ARGS(input)), SHOAL_ERROR_ARGUMENT,
                     "pass `halve`: pipe `in` is given 8 elements, and the threads reach only 4");
        assert_memory_equal(test_read(pipe_buffer(sequence, "out")), ((uint32_t[]){1, 2, 3, 4}),
                            16);

        // It is enough that one pass reaches the rest.
        assert_ok(shoal_sequence_add(sequence, NULL, halve, SHOAL_THREADS(8),
                                     SHOAL_ARGS(SHOAL_PIPE("in"), SHOAL_PIPE("all"))));
        assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_ARGS(input)));
    }
    static const char *const shapes[] = {READ(0, x, "array<u32>") WRITE(1, y, "array<u32>")
                                             MAIN("2", "y[i] = x[i] + x[i + 1];"),
                                         READ(0, x, "array<u32>") WRITE(1, y, "array<u32>")
                                             MAIN("2, 2", "y[id.y * 2 + i] = x[id.y * 2 + i];")};
    for (uint32_t rows = 1; rows <= 2; rows++) {
        shoal_sequence *sequence = test_sequence();
        assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(shapes[rows - 1], NULL),
                                     SHOAL_THREADS(2, rows),
                                     SHOAL_ARGS(SHOAL_PIPE("in"), SHOAL_PIPE("out"))));
        assert_ok(shoal_sequence_run(sequence, NULL,
                                     SHOAL_ARGS(SHOAL_NAMED("in", SHOAL_IN(data, 2 + rows)))));
        assert_fails(shoal_sequence_run(sequence, NULL, SHOAL_ARGS(input)), SHOAL_ERROR_ARGUMENT,
                     rows == 1 ? "reach only 3" : "reach only 4");
    }
    shoal_sequence *declared = test_sequence();
    assert_ok(shoal_sequence_add(declared, NULL, halve, SHOAL_THREADS(4),
                                 SHOAL_ARGS(SHOAL_PIPE_OF("in", 8), SHOAL_PIPE("out"))));
    assert_ok(shoal_sequence_run(declared, NULL, SHOAL_ARGS(input)));
}

// A value this large travels in memory, so each recording that waits to be freed holds some.
TEST(new_values_do_not_pile_up) {
    // With this many threads, a CPU takes longer to run a recording than to make one.
    enum { WORDS = 4096, RUNS = 700, THREADS = 1 << 16 };
    static const char source[] = WRITE(0, y, "array<u32>") UNIFORM(1, v, "array<vec4u, 1024>")
        MAIN("64", "y[i] += v[i % 1024].x;");
    uint32_t *value = TEST_ARRAY(uint32_t, WORDS);
    shoal_sequence *sequence = test_sequence();
    assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(source, NULL), SHOAL_THREADS(THREADS),
                                 SHOAL_ARGS(SHOAL_PIPE("y"), SHOAL_VALUES(value, WORDS))));
    assert_ok(shoal_sequence_repeat(sequence, &(shoal_repeat_options){.times = 4}));
    shoal_memory_use before = {0}, after = {0};
    assert_ok(shoal_device_get_memory(test_device, &before));
    for (*value = 1; *value <= RUNS; ++*value) {
        assert_ok(shoal_sequence_run(sequence, NULL,
                                     SHOAL_ARGS(SHOAL_NAMED("v", SHOAL_VALUES(value, WORDS)))));
        assert_ok(shoal_device_get_memory(test_device, &after));
        assert_true(after.pinned + after.used <= before.pinned + before.used + (20 << 20));
    }
    assert_int_equal(first_word(sequence, "y"), 4 * (RUNS * (RUNS + 1) / 2));
}

DEVICE_SUITE(CASE(the_order_of_a_swaps_names_does_not_matter),
             CASE(an_older_level_lasts_from_run_to_run),
             CASE(a_pipes_buffer_follows_its_name_through_swaps),
             CASE(pipes_that_fill_each_other_are_read_first),
             CASE(passes_must_agree_on_a_pipes_layout),
             CASE(an_input_that_the_threads_cannot_reach_is_refused),
             CASE(new_values_do_not_pile_up))
