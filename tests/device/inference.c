// The size of a launch, inferred where the kernel's indices show it and asked for elsewhere.
#include "device/harness.h"
#include "device/kernels.h"

#include <stdio.h>
#include <string.h>

typedef struct Inferred {
    const char *size, *body;
    uint64_t threads[3]; // zeros where it must ask
} Inferred;

// x has 24 elements, y 72, and w is 6.
static const Inferred cases[] = {
    {"64", "y[i] = 1;", {72, 1, 1}},
    {"64",
     "if i < arrayLength(&y) { y[arrayLength(&y) - 1 - i] = x[y[71 - i] % 24]; }",
     {72, 1, 1}},
    {"64", "y[x[i]] = 1;", {24, 1, 1}},
    {"64", "y[3 * i] = x[i]; y[3 * i + 2] = 0;", {24, 1, 1}},
    {"64", "for (var k = 0u; k < w; k++) { y[i * w + k] = x[k]; }", {12, 1, 1}},
    {"64", "for (var k = i; k < 72; k += groups.x * 64) { y[k] += 1; }", {72, 1, 1}},
    {"64", "y[i / w * w + i % w] = 1;", {72, 1, 1}},
    {"64", "y[i + id.y * groups.x * 64] = 1;", {72, 1, 1}},
    {"1", "y[(i * groups.y + id.y) * groups.z + id.z] = 1;", {72, 1, 1}},
    {"64", "if i > 0 && i < 23 { y[i] = x[i - 1] + x[i] + x[i + 1]; }", {72, 1, 1}},
    {"64", "y[id.y * w + id.x] = 1;", {6, 12, 1}},
    {"8, 8",
     "for (var c = 0u; c < 3; c++) { y[(id.y * w + id.x) * 3 + c] = x[id.y * w + id.x]; }",
     {6, 4, 1}},
    {"8, 8", "y[id.x * w + id.y] = 1;", {12, 6, 1}},
    {"4, 4, 4", "y[(id.z * 4 + id.y) * w + id.x] = 1;", {6, 4, 3}},
    {"64", "y[0] += 1;", {1, 1, 1}},
    {"64", "y[0] += 1; workgroupBarrier();"},
    {"64", "y[i] = x[i];"},
    {"64", "y[i] = id.y;"},
    {"64", "y[i] += y[i + 36];"},
    {"64", "for (var k = i; k < 72; k += 8) { y[k] += 1; }"},
    {"64", "if i % 64 < w { y[i / 64 * w + i % 64] = 1; }"},
    {"8, 8", "y[id.y * x[0] + id.x] = 1;"},
    {"8, 8", "y[id.y * groups.x * 8 + id.x] = 1;"},
};

TEST(the_indices_decide_or_the_user_is_asked) {
    uint32_t x[24] = {0}, y[72];
    for (const Inferred *each = cases; each < cases + sizeof cases / sizeof *cases; each++) {
        char source[1000];
        uint64_t threads[3];
        snprintf(source, sizeof source,
                 READ(0, x, "array<u32>") WRITE(1, y, "array<u32>") UNIFORM(2, w, "u32")
                     MAIN("%s", "%s"),
                 each->size, each->body);
        shoal_status status = shoal_infer_threads(
            test_kernel(source, NULL),
            SHOAL_ARGS(SHOAL_IN(x, 24), SHOAL_OUT(y, 72), SHOAL_VALUE(6)), threads);
        if (each->threads[0] ? status || memcmp(threads, each->threads, sizeof threads) != 0
                             : status != SHOAL_ERROR_ARGUMENT || !strstr(shoal_error(), "inferred"))
            fail_msg("%s: %s", each->body, status ? shoal_error() : "the wrong launch");
    }
}

TEST(a_launch_follows_its_arrays_as_they_change) {
    float a[] = {1, 2, 3}, c[3] = {0};
    for (size_t count = 0; count <= 3; count++) {
        assert_ok(
            shoal_run(ADD, SHOAL_INFER_THREADS,
                      SHOAL_ARGS(SHOAL_IN(a, count), SHOAL_IN(a, count), SHOAL_OUT(c, count))));
        for (size_t i = 0; i < 3; i++)
            assert_true(c[i] == (i < count ? 2 * a[i] : 0));
    }
    assert_fails(shoal_run(ADD, SHOAL_INFER_THREADS,
                           SHOAL_ARGS(SHOAL_IN(a, 3), SHOAL_IN(a, 2), SHOAL_OUT(c, 3))),
                 SHOAL_ERROR_ARGUMENT, "`a` needs 3 threads along x and `b` 2");
}

TEST(a_workgroup_for_each_sum) {
    static const char source[] = READ(0, x, "array<u32>") WRITE(
        1, y,
        "array<u32>") "@compute @workgroup_size(16) fn main(@builtin(workgroup_id) row: vec3u,\n"
                      "@builtin(local_invocation_index) local: u32) { if local == 0 { y[row.x] = "
                      "x[row.x * 5]; } }";
    uint32_t x[15] = {0}, y[3];
    uint64_t threads[3];
    assert_ok(shoal_infer_threads(test_kernel(source, NULL),
                                  SHOAL_ARGS(SHOAL_IN(x, 15), SHOAL_OUT(y, 3)), threads));
    assert_int_equal(threads[0], 3 * 16);
}

TEST(opencl_c_is_inferred_only_from_plain_text) {
    static const char *const bodies[] = {"size_t i = get_global_id(0); y[i] = 2 * y[i];",
                                         "y[get_global_id(0)] = 1;",
                                         "size_t i = get_global_id(0); y[2 * i] = 1;",
                                         "size_t i = get_global_id(0); i *= 2; y[i] = 1;",
                                         "size_t i = get_global_id(0); y[i] = get_global_id(1);"};
    shoal_device *device;
    if (shoal_device_find(&(shoal_device_query){.features = SHOAL_FEATURE_OPENCL_C}, &device))
        skip();
    for (int i = 0; i < 5; i++) {
        char source[200];
        int32_t y[7];
        uint64_t threads[3] = {7};
        snprintf(source, sizeof source, "kernel void k(global int *y) { %s }", bodies[i]);
        assert_fails(
            shoal_infer_threads(test_kernel(source, NULL), SHOAL_ARGS(SHOAL_OUT(y, 7)), threads),
            i < 2 ? SHOAL_OK : SHOAL_ERROR_ARGUMENT, i < 2 ? "" : "inferred");
        assert_int_equal(threads[0], 7);
    }
}

SUITE(CASE(the_indices_decide_or_the_user_is_asked),
      CASE(a_launch_follows_its_arrays_as_they_change), CASE(a_workgroup_for_each_sum),
      CASE(opencl_c_is_inferred_only_from_plain_text))
