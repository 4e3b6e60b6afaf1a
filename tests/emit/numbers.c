// Arithmetic at its edges.
#include "base/half.h"
#include "emit/run.h"

#include <math.h>
#include <string.h>

static int64_t extend(uint64_t value, uint32_t bits) {
    return (int64_t)(value << (64 - bits)) >> (64 - bits);
}

static void check_operations(const uint64_t *results, uint64_t x, uint64_t y, uint32_t bits) {
    uint64_t mask = UINT64_MAX >> (64 - bits);
    int64_t a = extend(x, bits), b = extend(y, bits);
    x &= mask;
    y &= mask;
    // Division by zero, and its overflow, may give anything.
    bool divides = b && (b != -1 || x != mask / 2 + 1);
    uint64_t expected[] = {x + y,
                           x * y,
                           0 - x,
                           divides ? (uint64_t)(a / b) : results[3],
                           y ? x / y : results[4],
                           y ? x % y : results[5],
                           x << y % bits,
                           a >> y % bits,
                           x >> y % bits,
                           a < b ? a : b,
                           a < 0 ? 0 - x : x,
                           x != mask / 2};
    for (size_t k = 0; k < COUNT_OF(expected); k++)
        assert_int_equal(results[k], k == 9 ? expected[k] : expected[k] & mask);
}

static uint32_t highest_bit(uint32_t value) {
    return value ? 31 - __builtin_clz(value) : -1;
}

static void check_words(const uint32_t *results, uint32_t a, uint32_t b) {
    uint32_t offset = b % 32, count = MIN(b >> 5 & 63, 32 - offset), reversed = 0;
    uint32_t mask = (uint32_t)((1ULL << count) - 1), field = a >> offset & mask;
    for (uint32_t k = 0; k < 32; k++)
        reversed |= (a >> k & 1) << (31 - k);
    uint32_t expected[] = {(a + b < a) + 2 * (a < b),
                           (uint64_t)a * b >> 32,
                           extend(a, 32) * extend(b, 32) >> 32,
                           __builtin_popcount(a),
                           reversed,
                           highest_bit(a & (0 - a)),
                           highest_bit(a),
                           highest_bit(a >> 31 ? ~a : a),
                           field,
                           count ? extend(field, count) : 0,
                           (a & ~(mask << offset)) | (b & mask) << offset,
                           __builtin_bswap32(a)};
    for (size_t k = 0; k < COUNT_OF(expected); k++)
        assert_int_equal(results[k], expected[k]);
}

TEST(integers_wrap_and_never_trap) {
    static const uint64_t edges[] = {
        0,          1,         7,         32,     0x7f,      0x80,
        0x400,      0x7fff,    0x8000,    0xffff, INT32_MAX, 0x80000000,
        UINT32_MAX, INT64_MAX, INT64_MIN, -7,     -1,        0x9e3779b97f4a7c15};
    enum { EDGES = COUNT_OF(edges), COUNT = EDGES * EDGES };
    static uint64_t pairs[COUNT][2], results[COUNT][4][12];
    static uint32_t words[COUNT][12];
    for (uint32_t i = 0; i < COUNT; i++) {
        pairs[i][0] = edges[i / EDGES];
        pairs[i][1] = edges[i % EDGES];
    }
    run("integers.comp", COUNT,
        SHOAL_ARGS(SHOAL_IN(pairs, COUNT), SHOAL_OUT_BYTES(results, sizeof results),
                   SHOAL_OUT_BYTES(words, sizeof words)));
    for (uint32_t i = 0; i < COUNT; i++) {
        for (uint32_t row = 0; row < 4; row++)
            check_operations(results[i][row], pairs[i][0], pairs[i][1], 8 << row);
        check_words(words[i], pairs[i][0], pairs[i][1]);
    }
}

static void check_function(const char *name, const float *inputs, double result, double expected) {
    if (!(fabs(result - expected) <= 1e-5 * fmax(fabs(expected), 1)))
        fail_msg("%s with x = %.9g and y = %.9g gave %.9g, not %.9g", name, inputs[0], inputs[1],
                 result, expected);
}

TEST(functions_match_the_host_with_and_without_lanes) {
    enum { COUNT = 256 };
    static float inputs[COUNT][4], results[2][COUNT][64];
    for (uint32_t i = 0; i < COUNT; i++) {
        float x = (float)(test_random() % 9000 + 501) / 10001;
        float y = (float)(test_random() % 7800 + 1101) / 1001;
        memcpy(inputs[i], (float[]){x, y, NAN, -INFINITY}, sizeof *inputs);
    }
    run("functions.comp", COUNT,
        SHOAL_ARGS(SHOAL_IN(inputs, COUNT),
                   SHOAL_OUT_BYTES(results[test_unoptimized], sizeof *results)));
    for (uint32_t i = 0; i < COUNT; i++) {
        const float *result = results[test_unoptimized][i];
        double x = inputs[i][0], y = inputs[i][1];
#define ROW(glsl, c) check_function(#glsl, inputs[i], *result++, c);
#include "emit/kernels/functions.glsl"
    }
    // The optimised run came first.
    if (test_unoptimized && test_info()->type == SHOAL_DEVICE_CPU)
        assert_memory_equal(results[0], results[1], sizeof *results);
}

static void check_half(uint16_t result, double expected) {
    if (isnan(expected))
        assert_true(isnan(half_to_double(result)));
    else
        assert_int_equal(result, half_from_double(expected));
}

TEST(every_half_converts_and_rounds) {
    enum { COUNT = 1 << 16 };
    static uint16_t halves[COUNT], results[COUNT][2];
    static float singles[COUNT], widened[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) {
        halves[i] = i;
        // Halfway to the next half, or just either side of that.
        double next = (i & 0x7fff) == 0x7bff ? 65536.0 * (i >> 15 ? -1 : 1) : half_to_double(i + 1);
        singles[i] = (float)((half_to_double(i) + next) / 2 * (1 + ((int)(i % 3) - 1) * 1e-7));
    }
    run("halves.comp", COUNT,
        SHOAL_ARGS(SHOAL_IN(halves, COUNT), SHOAL_IN(singles, COUNT), SHOAL_OUT(widened, COUNT),
                   SHOAL_OUT(results, COUNT)));
    for (uint32_t i = 0; i < COUNT; i++) {
        double value = half_to_double(i);
        assert_true(widened[i] == value || (isnan(value) && isnan(widened[i])));
        check_half(results[i][0], singles[i]);
        check_half(results[i][1], half_to_double(half_from_double(value * 3)) + 0.75);
    }
}

static double rounded_to_half(double value) {
    return half_to_double(half_from_double(value));
}

// The ratios have so few bits that an fma is the same whether or not it passes through f32.
TEST(vectors_of_halves_round_after_each_operation) {
    enum { COUNT = 128 };
    uint16_t ratios[COUNT][4], results[COUNT][2][4];
    for (uint32_t i = 0; i < 4 * COUNT; i++)
        ratios[i / 4][i % 4] = half_from_double((33 + test_random() % 31) / 64.0);
    run("half_vectors.wgsl", COUNT, SHOAL_ARGS(SHOAL_IN(ratios, COUNT), SHOAL_OUT(results, COUNT)));
    enum { VENDOR_NVIDIA = 0x10de };
    // Intel's OpenCL for CPUs does not fuse them.
    bool is_intels = test_info()->backend == SHOAL_BACKEND_OPENCL &&
                     test_info()->type == SHOAL_DEVICE_CPU && strstr(test_info()->driver, "Intel");
    bool fuses = !is_intels && (test_info()->backend != SHOAL_BACKEND_WEBGPU ||
                                test_info()->vendor_id == VENDOR_NVIDIA);
    for (uint32_t i = 0; i < COUNT; i++)
        for (uint32_t part = 0; part < 4; part++) {
            double ratio = half_to_double(ratios[i][part]), sum = ratio;
            for (uint32_t k = 0; k < i % 7; k++)
                sum = rounded_to_half((fuses ? sum * ratio : rounded_to_half(sum * ratio)) + 0.75);
            check_half(results[i][0][part], i % 2 ? -sum : sum - ratio);
            check_half(results[i][1][part], sum * ratio);
        }
}

TEST(precise_arithmetic_is_exact) {
    skip_unless_in_c();
    enum { COUNT = 64 };
    float inputs[COUNT][2], results[COUNT][2];
    for (uint32_t i = 0; i < COUNT; i++) {
        inputs[i][0] = 1 + (float)i / 67;
        inputs[i][1] = inputs[i][0] * inputs[i][0];
    }
    run("precise.comp", COUNT, SHOAL_ARGS(SHOAL_IN(inputs, COUNT), SHOAL_OUT(results, COUNT)));
    for (uint32_t i = 0; i < COUNT; i++) {
        assert_true(results[i][0] == 0);
        assert_true(results[i][1] == fmaf(inputs[i][0], inputs[i][0], -inputs[i][1]));
    }
}

EMITTER_SUITE(CASE(integers_wrap_and_never_trap),
              CASE(functions_match_the_host_with_and_without_lanes),
              CASE(every_half_converts_and_rounds),
              CASE(vectors_of_halves_round_after_each_operation), CASE(precise_arithmetic_is_exact))
