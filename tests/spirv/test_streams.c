// What the random kernels cannot show of combined atomics and batched loads: scalars of other
// widths, arrays that start anywhere or overlap, and the message of an index error.
#include "device/harness.h"
#include "device/kernels.h"

#include <stdio.h>
#include <string.h>

#define GLSL \
    "#version 450\n" \
    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n" \
    "#extension GL_EXT_shader_atomic_int64 : require\n" \
    "layout(local_size_x = 64) in;\n"

enum { ROWS = 70, WIDTH = 75 };

static uint64_t scalar_at(const void *array, size_t index, uint32_t size) {
    uint64_t value = 0;
    memcpy(&value, (const uint8_t *)array + index * size, size);
    return value;
}

// The width is odd, so the rows start at every alignment.
static void check_running_sums(uint32_t size, uint32_t skipped) {
    char source[1024];
    snprintf(source, sizeof source,
             GLSL "#define T uint%u_t\n"
                  "layout(binding = 0) readonly buffer A { T a[]; };\n"
                  "layout(binding = 1) buffer B { T b[]; };\n"
                  "layout(push_constant) uniform Push { uint n; };\n"
                  "void main() {\n"
                  "    uint row = gl_GlobalInvocationID.x * n;\n"
                  "    T sum = T(0);\n"
                  "    for (uint k = 0u; k < n; k++) sum = sum * T(3) + a[row + k];\n"
                  "    for (uint k = n; k > 0u; k--) b[row + k - 1u] = sum += a[row + k - 1u];\n"
                  "}\n",
             8 * size);
    uint64_t bytes = (uint64_t)ROWS * WIDTH * size, whole = bytes + 64;
    const uint8_t *data = (const uint8_t *)test_random_words(whole / 4 + 1);
    shoal_buffer *results = test_buffer(NULL, bytes);
    assert_ok(shoal_launch(test_kernel(source, NULL), ROWS,
                           SHOAL_ARGS(SHOAL_RANGE(test_buffer(data, whole), skipped, bytes),
                                      SHOAL_BUFFER(results), SHOAL_VALUE((uint32_t)WIDTH))));
    const void *sums = test_read(results);
    for (size_t row = 0; row < (size_t)ROWS * WIDTH; row += WIDTH) {
        uint64_t sum = 0;
        for (size_t k = 0; k < WIDTH; k++)
            sum = sum * 3 + scalar_at(data + skipped, row + k, size);
        for (size_t k = WIDTH; k--;) {
            sum += scalar_at(data + skipped, row + k, size);
            assert_int_equal(scalar_at(sums, row + k, size), scalar_at(&sum, 0, size));
        }
    }
}

TEST(rows_of_every_scalar_keep_their_order) {
    check_running_sums(4, 0);
    check_running_sums(4, 12);
    if (test_device_has(SHOAL_FEATURE_I8 | SHOAL_FEATURE_STORAGE_8))
        check_running_sums(1, 0);
    if (test_device_has(SHOAL_FEATURE_I16 | SHOAL_FEATURE_STORAGE_16))
        check_running_sums(2, 0);
    if (test_device_has(SHOAL_FEATURE_I64))
        check_running_sums(8, 0);
}

// clang-format off
#define SHIFT_ROWS \
    READ(0, a, "array<u32>") WRITE(1, b, "array<u32>") UNIFORM(2, n, "u32") \
    MAIN("64", "for (var k = 1u; k < n; k++) { b[i * n + k] = a[i * n + k - 1] + 1; }")
// clang-format on

TEST(a_load_sees_a_store_through_another_name) {
    shoal_buffer *both = test_buffer(TEST_ARRAY(uint32_t, ROWS * WIDTH), 4ULL * ROWS * WIDTH);
    assert_ok(shoal_launch(
        test_kernel(SHIFT_ROWS, NULL), ROWS,
        SHOAL_ARGS(SHOAL_BUFFER(both), SHOAL_BUFFER(both), SHOAL_VALUE((uint32_t)WIDTH))));
    const uint32_t *counts = test_read(both);
    for (uint32_t i = 0; i < ROWS * WIDTH; i++)
        assert_int_equal(counts[i], i % WIDTH);
}

// The length of a row comes from memory, so only the device can find the fault.
TEST(a_row_that_leaves_its_array_is_named) {
    const char *source =
        READ(0, a, "array<u32>") READ(1, ends, "array<u32>") WRITE(2, sums, "array<u32>")
            MAIN("64", "var sum = 0u;\n"
                       "for (var k = ends[i]; k < ends[i + 1]; k++) { sum += a[k]; }\n"
                       "sums[i] = sum;");
    const uint32_t ends[] = {0, 64, 128, 256};
    assert_fails(shoal_launch(test_kernel(source, NULL), 3,
                              SHOAL_ARGS(SHOAL_IN(test_random_words(255), 255), SHOAL_IN(ends, 4),
                                         SHOAL_OUT(TEST_ARRAY(uint32_t, 3), 3))),
                 SHOAL_ERROR_FAULT, "a[255]");
}

TEST(a_bin_outside_its_array_is_named) {
    enum { COUNT = 5000, BINS = 100 };
    const char *source = READ(0, keys, "array<u32>") WRITE(1, bins, "array<atomic<u32>>")
        MAIN("64", "atomicAdd(&bins[keys[i]], 1);");
    uint32_t *keys = TEST_ARRAY(uint32_t, COUNT);
    keys[4321] = BINS;
    assert_fails(shoal_launch(test_kernel(source, NULL), COUNT,
                              SHOAL_ARGS(SHOAL_IN(keys, COUNT),
                                         SHOAL_OUT(TEST_ARRAY(uint32_t, BINS), BINS))),
                 SHOAL_ERROR_FAULT, "bins[100]");
}

// Few bins fit the table, and many make a cache of it.
static void check_wide_sums(uint32_t bins) {
    enum { COUNT = 20000 };
    const char *source = GLSL "layout(binding = 0) readonly buffer A { uint64_t a[]; };\n"
                              "layout(binding = 1) buffer B { uint64_t total, bins[]; };\n"
                              "void main() {\n"
                              "    uint64_t value = a[gl_GlobalInvocationID.x];\n"
                              "    atomicAdd(total, value);\n"
                              "    atomicAdd(bins[uint(value) % uint(bins.length())], value);\n"
                              "}\n";
    uint64_t *values = TEST_ARRAY(uint64_t, COUNT), *sums = TEST_ARRAY(uint64_t, 1 + bins);
    uint64_t *expected = TEST_ARRAY(uint64_t, 1 + bins);
    for (uint32_t i = 0; i < COUNT; i++) {
        uint64_t upper = i % 3 ? 0 : test_random();
        values[i] = upper << 32 | test_random();
        expected[0] += values[i];
        expected[1 + (uint32_t)values[i] % bins] += values[i];
    }
    assert_ok(shoal_launch(
        test_kernel(source, NULL), COUNT,
        SHOAL_ARGS(SHOAL_IN(values, COUNT), SHOAL_INOUT_BYTES(sums, (1 + bins) * sizeof *sums))));
    assert_memory_equal(sums, expected, (1 + bins) * sizeof *sums);
}

TEST(sums_of_64_bits_carry) {
    if (!test_device_has(SHOAL_FEATURE_ATOMIC_I64))
        skip();
    check_wide_sums(7);
    check_wide_sums(5003);
}

DEVICE_SUITE(CASE(rows_of_every_scalar_keep_their_order),
             CASE(a_load_sees_a_store_through_another_name),
             CASE(a_row_that_leaves_its_array_is_named), CASE(a_bin_outside_its_array_is_named),
             CASE(sums_of_64_bits_carry))
