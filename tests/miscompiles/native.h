// Kernels that NVIDIA's compilers get wrong, whose bodies are both CUDA C++ and OpenCL C.
#pragma once

#include "device/harness.h"

#include <math.h>

// It takes `int *data`.
#define NEGATIONS_BODY \
    "{ int a = data[0], x = data[1], b = data[2], least = data[5], most = data[6];\n" \
    "  data[3] = min(min(a, -x), b);\n" \
    "  data[4] = max(max(-a, x * -2), -9 - b);\n" \
    "  for (int k = 0; k < 3; k++) least = min(least, k - x);\n" \
    "  for (int k = 0; k < data[7]; k++) if (-data[k % 3] > most) most = -data[k % 3];\n" \
    "  data[5] = least; data[6] = most;\n" \
    "  short s = data[8], t = -(short)data[9], u = data[10];\n" \
    "  s = s < t ? s : t; data[8] = s < u ? s : u; }"

static inline void check_negations(const char *source) {
    int32_t data[] = {20, 5, 30, 0, 0, 40, -50, 4, 7, 3, 9};
    const int32_t wanted[] = {20, 5, 30, -5, -10, -5, -5, 4, -3, 3, 9};
    assert_ok(shoal_launch(test_kernel(source, NULL), 1, SHOAL_ARGS(SHOAL_INOUT(data, 11))));
    assert_memory_equal(data, wanted, sizeof data);
}

// It takes `const int *fixed` and `int *data`, both restricted.
#define EITHER_ARRAY_BODY \
    "{ int at = fixed[0]; data[at & 3] = 7;\n" \
    "  data[4] = at > 99 ? fixed[at & 1] : data[fixed[1] & 3]; }"

static inline void check_either_array(const char *source) {
    int32_t fixed[] = {2, 2}, data[5] = {0};
    assert_ok(shoal_launch(test_kernel(source, NULL), 1,
                           SHOAL_ARGS(SHOAL_IN(fixed, 2), SHOAL_INOUT(data, 5))));
    assert_int_equal(data[4], 7);
}

// It takes `int *data`.
#define COMPLEMENT_BODY \
    "{ int x = data[0], n = ~x; data[2] = n; if (x == 5) data[data[3]] = n & data[1]; }"

static inline void check_complement(const char *source) {
    int32_t data[] = {5, 15, 0, 4, 0};
    assert_ok(shoal_launch(test_kernel(source, NULL), 1, SHOAL_ARGS(SHOAL_INOUT(data, 5))));
    assert_int_equal(data[4], 10);
}

// It takes `int *data`. Only unsigned numbers wrap in C, so those are what it negates.
#define SIGNS_BODY \
    "{ int x = data[0]; data[0] = (int)(x < 0 ? 0u - x : (unsigned)x) < 0 ? data[2] : data[3];\n" \
    "  data[1] = (short)(0u - (unsigned short)data[1]) >> 2; }"

static inline void check_signs(const char *source) {
    int32_t data[] = {INT32_MIN, 0x8000, 5, 6};
    assert_ok(shoal_launch(test_kernel(source, NULL), 1, SHOAL_ARGS(SHOAL_INOUT(data, 4))));
    assert_true(data[0] == 5 && data[1] == -0x2000);
}

// It takes `float *data`.
#define NAN_BODY \
    "{ data[0] = fabs(data[0]) >= 0 ? 1 : 2; data[1] = data[1] * data[1] > -1 ? 1 : 2; }"

static inline void check_nan(const char *source) {
    float data[] = {NAN, NAN};
    assert_ok(shoal_launch(test_kernel(source, NULL), 1, SHOAL_ARGS(SHOAL_INOUT(data, 2))));
    assert_true(data[0] == 2 && data[1] == 2);
}

// It takes `unsigned *data`.
#define WRAPPING_BODY \
    "{ unsigned limit = data[1], rounds = 0;\n" \
    "  for (unsigned at = data[0]; at < limit; at += 0x7fffffff) rounds = rounds * 3 + 1;\n" \
    "  data[0] = rounds; rounds = 0;\n" \
    "  for (unsigned at = data[2]; at <= limit; at--) rounds = rounds * 3 + 1;\n" \
    "  data[2] = rounds; }"

static inline void check_wrapping(const char *source) {
    uint32_t data[] = {0x80000001, 0x80000002, 6};
    assert_ok(shoal_launch(test_kernel(source, NULL), 1, SHOAL_ARGS(SHOAL_INOUT(data, 3))));
    assert_int_equal(data[0], 13);
    assert_int_equal(data[2], 1093);
}
