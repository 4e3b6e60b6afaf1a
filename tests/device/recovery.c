// What a late fault reaches, and how data becomes good again.
#include "device/harness.h"
#include "device/kernels.h"

#include <stdio.h>
#include <string.h>

enum { N = 24, SIZE = N * 4 };

// It faults if at[0] is not 0, and no analysis sees that it writes all of y.
static const char gather[] = READ(0, at, "array<u32>") WRITE(1, y, "array<u32>")
    MAIN("8", "y[(i * 5) % 24] = at[at[0]] + i;");

static void spoil(shoal_buffer *buffer) {
    uint32_t outside = 9;
    assert_ok(shoal_run(gather, 1, SHOAL_ARGS(SHOAL_IN(&outside, 1), SHOAL_BUFFER(buffer))));
    assert_fails(shoal_finish(test_device, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "read at[9]");
}

static shoal_status read_part(shoal_buffer *buffer, uint64_t offset, uint64_t size) {
    return shoal_buffer_read(buffer, offset, test_array(size, 1), size, NULL);
}

TEST(partial_writes_fills_and_copies_add_up) {
    uint32_t *words = test_random_words(N);
    shoal_buffer *bad = test_buffer(NULL, SIZE), *good = test_buffer(words, SIZE);
    spoil(bad);
    assert_ok(shoal_buffer_write(bad, 41, words, 30, NULL));
    assert_ok(shoal_buffer_fill(bad, 1, 7, 40, NULL));
    assert_ok(shoal_buffer_copy(bad, 71, good, 0, SIZE - 71, NULL));
    assert_ok(read_part(bad, 1, SIZE - 1));
    assert_fails(read_part(bad, 0, SIZE), SHOAL_ERROR_FAULT, "at[9]");
    // A copy takes the poison of each byte to its own place.
    assert_ok(shoal_buffer_copy(good, 8, bad, 0, 16, NULL));
    assert_fails(read_part(good, 8, 1), SHOAL_ERROR_FAULT, "at[9]");
    assert_ok(read_part(good, 9, SIZE - 9));
    assert_ok(shoal_buffer_write(bad, 0, words, 1, NULL));
    assert_ok(read_part(bad, 0, SIZE));
}

TEST(a_kernel_heals_just_what_it_writes) {
    uint32_t zero = 0;
    shoal_buffer *bad = test_buffer(NULL, SIZE), *at = test_buffer(&zero, 4);
    spoil(bad);
    assert_ok(shoal_run(gather, N - 1, SHOAL_ARGS(SHOAL_BUFFER(at), SHOAL_BUFFER(bad))));
    assert_fails(read_part(bad, 19 * 4ULL, 4), SHOAL_ERROR_FAULT, "at[9]");
    assert_ok(read_part(bad, 0, 19 * 4ULL));
    // One that adds to what is there heals nothing.
    assert_ok(shoal_run(
        AXPY, N,
        SHOAL_ARGS(SHOAL_IN(TEST_ARRAY(uint32_t, N), N), SHOAL_BUFFER(bad), SHOAL_VALUE(1))));
    assert_fails(read_part(bad, 0, 4), SHOAL_ERROR_FAULT, "at[9]");
    assert_ok(shoal_run(gather, N, SHOAL_ARGS(SHOAL_BUFFER(at), SHOAL_BUFFER(bad))));
    const uint32_t *y = test_read(bad);
    for (uint32_t i = 0; i < N; i++)
        assert_int_equal(y[i * 5 % N], i);
}

static shoal_status run_opencl_c(const char *statement, shoal_buffer *y) {
    char source[200];
    snprintf(source, sizeof source,
             "kernel void f(global uint *y) { size_t i = get_global_id(0); %s }", statement);
    assert_ok(shoal_run(source, N, SHOAL_ARGS(SHOAL_BUFFER(y))));
    return read_part(y, 0, SIZE);
}

TEST(opencl_c_heals_an_array_that_it_never_reads) {
    if (!test_device_has(SHOAL_FEATURE_OPENCL_C))
        skip();
    static const char *const readers[] = {"y[i] = y[i] + 1;", "y[i] += 1;", "y[i] = min(1u, *y);",
                                          "uint n = 2; y[i] = (n * *y);",
                                          "if (y[i] == 0) y[i] = 1;"};
    shoal_buffer *bad = test_buffer(NULL, SIZE);
    spoil(bad);
    for (size_t i = 0; i < sizeof readers / sizeof *readers; i++)
        assert_fails(run_opencl_c(readers[i], bad), SHOAL_ERROR_FAULT, "at[9]");
    assert_fails(run_opencl_c("if (i) y[i] = 7;", bad), SHOAL_ERROR_FAULT, "at[9]");
    assert_ok(run_opencl_c("y[i * 5 % 24] = i;", bad));
    assert_int_equal(((uint32_t *)test_read(bad))[5], 1);
}

TEST(padding_and_the_marker_itself_need_no_rewriting) {
    static const char source[] = "struct P { id: u32, place: vec3f }\n" WRITE(0, y, "array<P>")
        MAIN("8", "y[2 - i] = P(0x7F957D2D, vec3f(1));");
    shoal_buffer *bad = test_buffer(NULL, SIZE);
    spoil(bad);
    assert_ok(shoal_run(source, 3, SHOAL_ARGS(SHOAL_BUFFER(bad))));
    assert_int_equal(*(uint32_t *)test_read(bad), 0x7F957D2D);
}

TEST(pitched_writes_heal_a_texture) {
    static const char source[] =
        "@group(0) @binding(0) var t: texture_storage_2d<r32uint, write>;\n" READ(
            1, at, "array<u32>") MAIN("1", "textureStore(t, vec2(at[0]), vec4u(1));");
    uint32_t outside = 9, *texels = test_random_words(N), read[N];
    shoal_texture *texture;
    assert_ok(shoal_texture_create(
        NULL,
        &(shoal_texture_options){.width = 6, .height = 4, .type = SHOAL_TYPE_U32, .channels = 1},
        &texture));
    assert_ok(shoal_run(source, 1, SHOAL_ARGS(SHOAL_TEXTURE(texture), SHOAL_IN(&outside, 1))));
    for (uint32_t x = 0; x < 6; x += 3) {
        assert_fails(shoal_texture_read(texture, NULL, read, NULL), SHOAL_ERROR_FAULT, "x = 9");
        shoal_region half = {.origin = {x}, .extent = {3, 4}, .row_pitch = 6 * sizeof *texels};
        assert_ok(shoal_texture_write(texture, &half, texels + x, NULL));
    }
    assert_ok(shoal_texture_read(texture, NULL, read, NULL));
    assert_memory_equal(read, texels, sizeof read);
    shoal_texture_destroy(texture);
}

TEST(a_fault_reaches_a_wrapped_view_and_comes_back_from_one) {
    shoal_buffer *buffer = test_buffer(NULL, SIZE), *view;
    uint64_t handle, offset;
    assert_ok(shoal_buffer_get_native(buffer, &handle, &offset));
    shoal_buffer_options options = {.device = test_device};
    shoal_status status = shoal_buffer_wrap(handle + offset, SIZE, &options, &view);
    if (status == SHOAL_ERROR_UNSUPPORTED)
        return; // this back end has no views
    assert_ok(status);
    spoil(buffer);
    assert_fails(read_part(view, 4, 4), SHOAL_ERROR_FAULT, "at[9]");
    assert_ok(shoal_buffer_fill(view, 0, 0, SIZE, NULL));
    assert_ok(read_part(buffer, 0, SIZE));
    spoil(view);
    shoal_buffer_destroy(view);
    assert_fails(read_part(buffer, 0, 4), SHOAL_ERROR_FAULT, "at[9]");
}

TEST(a_new_buffer_takes_no_fault_from_the_memory_that_it_reuses) {
    uint32_t outside = 9;
    shoal_buffer *old, *at = test_buffer(&outside, 4);
    assert_ok(shoal_buffer_create(NULL, SIZE, NULL, &old));
    assert_ok(shoal_run(gather, 1, SHOAL_ARGS(SHOAL_BUFFER(at), SHOAL_BUFFER(old))));
    shoal_buffer_destroy(old);
    assert_ok(read_part(test_buffer(NULL, SIZE), 0, SIZE));
    assert_fails(shoal_finish(test_device, SHOAL_FOREVER), SHOAL_ERROR_FAULT, "at[9]");
}

// Enough passes to be recorded, of which only the first can fault.
static shoal_sequence *gathering(shoal_buffer *apart) {
    shoal_sequence *sequence = test_sequence();
    shoal_arg at = SHOAL_PIPE("at");
    assert_ok(shoal_sequence_add(sequence, "gather", test_kernel(gather, NULL), SHOAL_THREADS(N),
                                 SHOAL_ARGS(at, SHOAL_PIPE("y"))));
    assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(REVERSE, NULL), SHOAL_THREADS(N),
                                 SHOAL_ARGS(SHOAL_PIPE("y"), SHOAL_PIPE("z"))));
    for (int i = 0; i < 3; i++)
        assert_ok(shoal_sequence_add(sequence, NULL, test_kernel(CHURN, NULL), SHOAL_THREADS(N),
                                     SHOAL_ARGS(SHOAL_BUFFER(apart), SHOAL_VALUE(300))));
    return sequence;
}

TEST(of_replays_in_flight_only_the_one_with_bad_input_fails) {
    enum { RUNS = 6, BAD = 3 };
    shoal_buffer *apart = test_buffer(NULL, SIZE), *z;
    shoal_sequence *sequence = gathering(apart);
    shoal_ticket tickets[RUNS];
    uint32_t at[N] = {0};
    for (int run = 0; run < RUNS; run++) {
        at[0] = run == BAD ? 99 : 0;
        assert_ok(shoal_sequence_run(sequence, &(shoal_replay_options){.ticket = &tickets[run]},
                                     SHOAL_ARGS(SHOAL_NAMED("at", SHOAL_IN(at, N)))));
    }
    for (int run = 0; run < RUNS; run++)
        assert_fails(shoal_wait(&tickets[run], SHOAL_FOREVER),
                     run == BAD ? SHOAL_ERROR_FAULT : SHOAL_OK, run == BAD ? "read at[99]" : "");
    assert_int_equal(*(uint32_t *)test_read(apart), churn(0, 300 * 3 * RUNS));
    assert_ok(shoal_sequence_run(sequence, NULL, SHOAL_ARGS(SHOAL_NAMED("at", SHOAL_IN(at, N)))));
    assert_ok(shoal_sequence_buffer(sequence, "z", &z));
    assert_int_equal(((uint32_t *)test_read(z))[N - 1 - 5], 1);
}

TEST(a_fault_is_found_among_more_launches_than_the_log_holds) {
    enum { LAUNCHES = 9000 };
    uint32_t zero = 0, outside = 9;
    shoal_kernel *kernel = test_kernel(gather, NULL);
    shoal_buffer *good = test_buffer(&zero, 4), *bad = test_buffer(&outside, 4);
    shoal_buffer *y = test_buffer(NULL, SIZE), *spoiled = test_buffer(NULL, SIZE);
    for (int i = 0; i < LAUNCHES; i++)
        assert_ok(shoal_launch(
            kernel, 1,
            SHOAL_ARGS(SHOAL_BUFFER(i == 5 ? bad : good), SHOAL_BUFFER(i == 5 ? spoiled : y))));
    assert_ok(read_part(y, 0, SIZE));
    assert_fails(read_part(spoiled, 0, 4), SHOAL_ERROR_FAULT, "at[9]");
}

DEVICE_SUITE(CASE(partial_writes_fills_and_copies_add_up), CASE(a_kernel_heals_just_what_it_writes),
             CASE(opencl_c_heals_an_array_that_it_never_reads),
             CASE(padding_and_the_marker_itself_need_no_rewriting),
             CASE(pitched_writes_heal_a_texture),
             CASE(a_fault_reaches_a_wrapped_view_and_comes_back_from_one),
             CASE(a_new_buffer_takes_no_fault_from_the_memory_that_it_reuses),
             CASE(of_replays_in_flight_only_the_one_with_bad_input_fails),
             CASE(a_fault_is_found_among_more_launches_than_the_log_holds))
