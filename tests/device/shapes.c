// Sizes and shapes of launches and of arrays.
#include "device/harness.h"
#include "device/kernels.h"

#include <stdio.h>
#include <string.h>

static void check_add(size_t count) {
    float *a = test_random_floats(count), *b = test_random_floats(count);
    float *c = test_random_floats(count), *expected = TEST_ARRAY(float, count);
    for (size_t i = 0; i < count; i++)
        expected[i] = a[i] + b[i];
    assert_ok(shoal_run(ADD, count,
                        SHOAL_ARGS(SHOAL_IN(a, count), SHOAL_IN(b, count), SHOAL_OUT(c, count))));
    assert_int_equal(memcmp(c, expected, count * sizeof *c), 0);
}

TEST(each_size_takes_its_own_path_to_the_same_answer) {
    static const size_t counts[] = {0, 1, 63, 64, 65, 1024, 16385, 100003, 262145, 3000017};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        check_add(counts[i]);
}

TEST(threads_is_exact_and_outputs_start_as_zeros) {
    static const size_t counts[] = {100, 70000, 700001};
    for (size_t n = 0; n < sizeof counts / sizeof *counts; n++) {
        size_t count = counts[n], threads = count / 2 + 3;
        float *a = test_random_floats(count), *c = test_random_floats(count);
        // b is shorter than the launch, and reads as zeros from there.
        assert_ok(RUN_LENIENT(ADD, threads,
                              SHOAL_ARGS(SHOAL_IN(a, count), SHOAL_IN(a, 7), SHOAL_OUT(c, count))));
        for (size_t i = 0; i < count; i++)
            assert_true(c[i] == (i < 7 ? 2 * a[i] : i < threads ? a[i] : 0));
    }
}

TEST(an_output_that_is_short_is_not_overrun) {
    static const size_t counts[] = {1, 1000, 600000};
    for (size_t n = 0; n < sizeof counts / sizeof *counts; n++) {
        size_t count = counts[n];
        float *a = test_random_floats(count), *c = TEST_ARRAY(float, count - 1);
        assert_ok(RUN_LENIENT(
            ADD, count,
            SHOAL_ARGS(SHOAL_IN(a, count), SHOAL_IN(a, count), SHOAL_OUT(c, count - 1))));
        for (size_t i = 0; i + 1 < count; i++)
            assert_true(c[i] == 2 * a[i]);
    }
}

TEST(empty_inputs_read_as_zeros) {
    float *a = test_random_floats(8), *c = test_random_floats(8), *none = NULL;
    assert_ok(RUN_LENIENT(ADD, 8, SHOAL_ARGS(SHOAL_IN(a, 8), SHOAL_IN(none, 0), SHOAL_OUT(c, 8))));
    assert_memory_equal(a, c, 8 * sizeof *a);
    assert_ok(RUN_LENIENT(
        ADD, 8, SHOAL_ARGS(SHOAL_BUFFER(test_buffer(NULL, 0)), SHOAL_IN(a, 8), SHOAL_OUT(c, 8))));
    assert_memory_equal(a, c, 8 * sizeof *a);
}

TEST(odd_byte_sizes) {
    static const size_t sizes[] = {1, 25, 2000003};
    for (size_t n = 0; n < sizeof sizes / sizeof *sizes; n++) {
        size_t size = sizes[n], words = (size + 3) / 4;
        uint8_t *x = memcpy(test_array(size, 1), test_random_words(words), size);
        uint8_t *y = test_array(size, 1);
        assert_ok(shoal_run(AXPY, words,
                            SHOAL_ARGS(SHOAL_IN(x, size), SHOAL_OUT(y, size), SHOAL_VALUE(1))));
        assert_int_equal(memcmp(x, y, size), 0);
        uint32_t *whole = TEST_ARRAY(uint32_t, words);
        assert_ok(shoal_run(AXPY, words,
                            SHOAL_ARGS(SHOAL_BUFFER(test_buffer(x, size)), SHOAL_OUT(whole, words),
                                       SHOAL_VALUE(1))));
        assert_int_equal(memcmp(x, whole, size), 0);
        assert_int_equal(whole[words - 1] >> 8 * (size % 4), 0);
    }
    uint16_t three[] = {1, 2, 3}, doubled[3];
    assert_ok(
        shoal_run(AXPY, 2, SHOAL_ARGS(SHOAL_IN(three, 3), SHOAL_OUT(doubled, 3), SHOAL_VALUE(2))));
    assert_memory_equal(doubled, ((uint16_t[]){2, 4, 6}), sizeof doubled);
}

// Counts the threads, and keeps the largest id and the workgroup counts that any of them saw.
static const char census[] = WRITE(0, seen, "array<atomic<u32>, 7>")
    MAIN("2, 3", "atomicAdd(&seen[0], 1);"
                 "for (var d = 0; d < 3; d++) {"
                 "  atomicMax(&seen[1 + d], id[d]); atomicMax(&seen[4 + d], groups[d]); }");

static void check_census(shoal_launch_options options, const uint32_t expected[7]) {
    uint32_t seen[7];
    assert_ok(
        shoal_launch_with(test_kernel(census, NULL), &options, SHOAL_ARGS(SHOAL_OUT(seen, 7))));
    assert_memory_equal(seen, expected, sizeof seen);
}

TEST(ids_and_counts_are_as_written_however_the_launch_is_split) {
    check_census((shoal_launch_options){.threads = {5, 7, 3}}, (uint32_t[]){105, 4, 6, 2, 3, 3, 3});
    check_census((shoal_launch_options){.groups = {2, 2, 2}}, (uint32_t[]){48, 3, 5, 1, 2, 2, 2});
    check_census((shoal_launch_options){.groups = {70000}},
                 (uint32_t[]){420000, 139999, 2, 0, 70000, 1, 1});
    check_census((shoal_launch_options){.groups = {1, 70000}},
                 (uint32_t[]){420000, 1, 209999, 0, 1, 70000, 1});
    check_census((shoal_launch_options){.threads = {1, 1, 66000}},
                 (uint32_t[]){66000, 0, 0, 65999, 1, 1, 66000});
    check_census((shoal_launch_options){.threads = {2, 3, 4, 5}},
                 (uint32_t[]){120, 119, 0, 0, 60, 1, 1});
    check_census((shoal_launch_options){.threads = {5, 0}, .dimensions = 2}, (uint32_t[7]){0});
}

TEST(more_threads_than_ids_can_count_are_refused) {
    uint32_t seen[7] = {42};
    assert_fails(shoal_run(census, ((uint64_t)1 << 32) + 1, SHOAL_ARGS(SHOAL_OUT(seen, 7))),
                 SHOAL_ERROR_LIMIT, "32-bit ids");
    assert_int_equal(seen[0], 42);
}

TEST(cooperating_threads_run_in_whole_workgroups) {
    static const char source[] =
        WRITE(0, y, "array<u32>") "var<workgroup> shared_ids: array<u32, 8>;\n" MAIN(
            "8", "shared_ids[i % 8] = i; workgroupBarrier(); if i < 9 { y[i] = shared_ids[7 - i % "
                 "8]; }");
    uint32_t y[20];
    assert_ok(shoal_run(source, 9, SHOAL_ARGS(SHOAL_OUT(y, 20))));
    for (uint32_t i = 0; i < 20; i++)
        assert_int_equal(y[i], i < 9 ? i ^ 7 : 0);
}

static void check_many_arrays(uint32_t count) {
    char *source = test_array(count, 200), *end = source;
    shoal_arg *args = TEST_ARRAY(shoal_arg, count);
    uint32_t *values = test_random_words(count), sum = 0, expected = 0;
    end += sprintf(end, "#version 450\nlayout(local_size_x = 1) in;\n"
                        "layout(binding = 0) buffer Sum { uint sum[]; };\n");
    for (uint32_t i = 1; i < count; i++)
        end += sprintf(end, "layout(binding = %u) buffer B%u { uint a%u[]; };\n", i, i, i);
    end += sprintf(end, "void main() { sum[0] = 0");
    args[0] = SHOAL_OUT(&sum, 1);
    for (uint32_t i = 1; i < count; i++) {
        end += sprintf(end, " + a%u[0] * %uu", i, i);
        args[i] = SHOAL_IN(&values[i], 1);
        expected += values[i] * i;
    }
    sprintf(end, "; }\n");
    shoal_status status = shoal_run(source, 1, args, count, sizeof *args);
    if (count > test_info()->max_bindings) {
        assert_fails(status, SHOAL_ERROR_LIMIT, "arrays in one kernel");
        return;
    }
    assert_ok(status);
    assert_int_equal(sum, expected);
}

TEST(sixteen_and_thirty_arrays) {
    check_many_arrays(16);
    check_many_arrays(30);
}

// Uniform blocks have a limit of their own, and what Shoal adds to a kernel needs no binding.
TEST(as_many_arrays_as_the_device_binds) {
    enum { MOST = 40, TABLE = 512 };
    uint32_t count = test_info()->max_bindings < MOST ? test_info()->max_bindings : MOST;
    char *source = test_array(count + 2, 200), *end = source;
    shoal_arg *args = TEST_ARRAY(shoal_arg, count + 1);
    uint32_t *table = test_random_words(TABLE), *results = TEST_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i < count; i++) {
        end += sprintf(end, "@group(0) @binding(%u) var<storage, read_write> a%u: array<u32>;\n", i,
                       i);
        args[i] = SHOAL_OUT(&results[i], 1);
    }
    args[count] = SHOAL_IN(table, TABLE);
    end += sprintf(end,
                   "@group(1) @binding(0) var<uniform> table: array<vec4u, %u>;\n"
                   "@compute @workgroup_size(1) fn main() {",
                   TABLE / 4);
    for (uint32_t i = 0; i < count; i++)
        end += sprintf(end, "a%u[table[0].y] = table[%u].x;", i, i);
    sprintf(end, "}");
    table[1] = 0;
    shoal_status status = shoal_run(source, 1, args, count + 1, sizeof *args);
    bool has_texel_buffers = !strstr(test_info()->driver, "OpenGL ES 3.1") &&
                             test_info()->backend != SHOAL_BACKEND_WEBGPU;
    if (!has_texel_buffers && count < MOST) {
        assert_fails(status, SHOAL_ERROR_LIMIT, "lenient");
        return;
    }
    assert_ok(status);
    for (uint32_t i = 0; i < count; i++)
        assert_int_equal(results[i], table[4 * i]);
    table[1] = 77;
    assert_fails(shoal_run(source, 1, args, count + 1, sizeof *args), SHOAL_ERROR_FAULT, "77");
}

TEST(an_input_is_a_snapshot_where_host_arrays_overlap) {
    static const size_t counts[] = {100, 50000, 700000};
    for (size_t n = 0; n < sizeof counts / sizeof *counts; n++) {
        size_t count = counts[n], size = (count + 4) * sizeof(float);
        float *a = test_random_floats(count + 4), *before = memcpy(test_array(size, 1), a, size);
        assert_ok(shoal_run(
            ADD, count,
            SHOAL_ARGS(SHOAL_IN(a, count), SHOAL_IN(a + 4, count), SHOAL_OUT(a + 4, count))));
        for (size_t i = 0; i < count; i++)
            assert_true(a[i + 4] == before[i] + before[i + 4]);
        uint32_t *x = test_random_words(count);
        uint32_t *was = memcpy(TEST_ARRAY(uint32_t, count), x, count * sizeof *x);
        assert_ok(shoal_run(REVERSE, count, SHOAL_ARGS(SHOAL_IN(x, count), SHOAL_OUT(x, count))));
        for (size_t i = 0; i < count; i++)
            assert_int_equal(x[i], was[count - 1 - i]);
    }
}

TEST(one_buffer_as_input_and_output) {
    enum { N = 5000 };
    float *a = test_random_floats(N);
    shoal_buffer *buffer = test_buffer(a, N * sizeof *a);
    assert_ok(shoal_run(
        ADD, N, SHOAL_ARGS(SHOAL_BUFFER(buffer), SHOAL_BUFFER(buffer), SHOAL_BUFFER(buffer))));
    const float *result = test_read(buffer);
    for (size_t i = 0; i < N; i++)
        assert_true(result[i] == 2 * a[i]);
}

TEST(ranges_at_any_offset) {
    enum { SIZE = 4096 };
    static const struct {
        size_t from, to, size;
    } cases[] = {{0, 2048, 1024}, {4, 2060, 400}, {3, 2049, 40}, {1024, 3001, 25}, {8, 2048, 0}};
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        uint8_t *bytes = (uint8_t *)test_random_words(SIZE / 4);
        memset(bytes + cases[n].to, 0, cases[n].size);
        shoal_buffer *buffer = test_buffer(bytes, SIZE);
        assert_ok(RUN_LENIENT(AXPY, SIZE,
                              SHOAL_ARGS(SHOAL_RANGE(buffer, cases[n].from, cases[n].size),
                                         SHOAL_RANGE(buffer, cases[n].to, cases[n].size),
                                         SHOAL_VALUE(1))));
        memcpy(bytes + cases[n].to, bytes + cases[n].from, cases[n].size);
        assert_memory_equal(test_read(buffer), bytes, SIZE);
    }
}

TEST(overlapping_ranges_see_each_others_writes_or_are_refused) {
    static const char source[] = READ(0, x, "array<u32>") WRITE(1, y, "array<u32>")
        MAIN("1", "y[1] = 5; y[0] = x[arrayLength(&x) - 1] + 1;");
    for (size_t offset = 0; offset < 5; offset++) {
        shoal_buffer *buffer = test_buffer(NULL, 32);
        shoal_arg y = SHOAL_RANGE(buffer, offset, 8);
        assert_ok(shoal_run(source, 1, SHOAL_ARGS(y, y)));
        assert_int_equal(((uint8_t *)test_read(buffer))[offset], 6);
        assert_ok(shoal_buffer_fill(buffer, 0, 0, 32, NULL));
        shoal_status status =
            shoal_run(source, 1, SHOAL_ARGS(SHOAL_RANGE(buffer, offset + 4, 4), y));
        assert_fails(status, offset % 4 ? SHOAL_ERROR_ARGUMENT : SHOAL_OK, "overlap");
        assert_int_equal(((uint8_t *)test_read(buffer))[offset], status ? 0 : 6);
    }
}

TEST(pinned_arrays_and_their_parts) {
    enum { N = 400000 };
    float *all, *a = test_random_floats(N);
    assert_ok(shoal_host_alloc(NULL, 3 * N * sizeof *all, (void **)&all));
    assert_true(all[0] == 0 && all[3 * N - 1] == 0);
    memcpy(all, a, N * sizeof *a);
    for (size_t skew = 0; skew < 2; skew++) {
        float *c = all + 2 * N - 256 + skew;
        assert_ok(shoal_run(ADD, N - 200,
                            SHOAL_ARGS(SHOAL_IN(all + skew, N), SHOAL_IN(a, N), SHOAL_OUT(c, N))));
        for (size_t i = 0; i < N; i++)
            assert_true(c[i] == (i < N - 200 ? a[i + skew] + a[i] : 0));
    }
    shoal_buffer *buffer = test_buffer(all, N * sizeof *all);
    assert_ok(shoal_buffer_read(buffer, 0, all + N, N * sizeof *all, NULL));
    assert_memory_equal(all + N, a, N * sizeof *a);
    shoal_host_free(NULL, all);
}

TEST(a_launch_that_is_empty_in_y_writes_nothing) {
    float a[] = {1, 2, 3}, c[3], kept[] = {7, 8, 9};
    shoal_kernel *add = test_kernel(ADD, NULL);
    shoal_launch_options empty = {.threads = {3, 0}, .dimensions = 2};
    assert_ok(shoal_launch(add, 3, SHOAL_ARGS(SHOAL_IN(a, 3), SHOAL_IN(a, 3), SHOAL_OUT(c, 3))));
    assert_ok(shoal_launch_with(add, &empty,
                                SHOAL_ARGS(SHOAL_IN(a, 3), SHOAL_IN(a, 3), SHOAL_OUT(c, 3))));
    assert_memory_equal(c, ((float[]){0, 0, 0}), sizeof c);
    assert_ok(shoal_launch_with(add, &empty,
                                SHOAL_ARGS(SHOAL_IN(a, 3), SHOAL_IN(a, 3), SHOAL_INOUT(kept, 3))));
    assert_memory_equal(kept, ((float[]){7, 8, 9}), sizeof kept);
}

TEST(narrow_attributes_may_start_and_end_within_a_word) {
    static const char widen[] = "#version 330\nin uint x; flat out uint y; void main() { y = x; }";
    uint8_t bytes[] = {1, 2, 3, 4, 5, 6, 7, 8};
    uint32_t y[4];
    shoal_buffer *buffer;
    shoal_kernel *kernel =
        test_kernel(widen, &(shoal_kernel_options){.language = SHOAL_LANGUAGE_GLSL_VERTEX});
    assert_ok(shoal_buffer_create(bytes, sizeof bytes,
                                  &(shoal_buffer_options){.type = SHOAL_TYPE_U8}, &buffer));
    shoal_status status =
        shoal_launch(kernel, 4, SHOAL_ARGS(SHOAL_RANGE(buffer, 1, 4), SHOAL_OUT(y, 4)));
    shoal_buffer_destroy(buffer);
    assert_ok(status);
    assert_memory_equal(y, ((uint32_t[]){2, 3, 4, 5}), sizeof y);

    enum { LONG = 1200001 };
    uint8_t *many = (uint8_t *)test_random_words(LONG / 4 + 1);
    uint32_t *wide = TEST_ARRAY(uint32_t, LONG);
    assert_ok(shoal_launch(kernel, LONG, SHOAL_ARGS(SHOAL_IN(many, LONG), SHOAL_OUT(wide, LONG))));
    for (size_t i = 0; i < LONG; i++)
        assert_int_equal(wide[i], many[i]);
}

DEVICE_SUITE(CASE(each_size_takes_its_own_path_to_the_same_answer),
             CASE(threads_is_exact_and_outputs_start_as_zeros),
             CASE(an_output_that_is_short_is_not_overrun), CASE(empty_inputs_read_as_zeros),
             CASE(odd_byte_sizes), CASE(ids_and_counts_are_as_written_however_the_launch_is_split),
             CASE(more_threads_than_ids_can_count_are_refused),
             CASE(cooperating_threads_run_in_whole_workgroups), CASE(sixteen_and_thirty_arrays),
             CASE(as_many_arrays_as_the_device_binds),
             CASE(an_input_is_a_snapshot_where_host_arrays_overlap),
             CASE(one_buffer_as_input_and_output), CASE(ranges_at_any_offset),
             CASE(overlapping_ranges_see_each_others_writes_or_are_refused),
             CASE(pinned_arrays_and_their_parts), CASE(a_launch_that_is_empty_in_y_writes_nothing),
             CASE(narrow_attributes_may_start_and_end_within_a_word))
