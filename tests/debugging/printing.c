// WGSL's print: what it shows of each type, and where it may stand.
#include "debugging/lines.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// `z` is zero, which the compiler cannot know.
#define ONE_THREAD(declarations, body) declarations UNIFORM(0, z, "u32") MAIN("1", "_ = z;" body)

static void print_once(const char *source) {
    lines_start();
    assert_ok(shoal_launch(test_kernel(source, NULL), 1, SHOAL_ARGS(SHOAL_VALUE(0U))));
}

TEST(a_line_has_its_file_line_and_thread) {
    lines_start();
    shoal_kernel *kernel = NAMED("fn show(x: u32) {\n"
                                 "    print(x, x * 2);\n"
                                 "}\n" MAIN("2, 2", "show(i + 10 * id.y + 100 * id.z);\nprint();"),
                                 "a.wgsl");
    assert_true(shoal_kernel_get_info(kernel)->features & SHOAL_FEATURE_PRINT);
    assert_ok(shoal_launch_with(kernel, THREADS(3, 3, 2), SHOAL_NO_ARGS));
    assert_int_equal(line_count(), 2 * 18);
    assert_string_equal(line_at(2), "a.wgsl:2: thread (1, 0, 0): 1 2");
    assert_string_equal(line_at(3), "a.wgsl:8: thread (1, 0, 0):");
    for (size_t n = 0; n < 18; n++) {
        size_t x = n % 3, y = n / 3 % 3, z = n / 9, value = x + 10 * y + 100 * z;
        assert_line(2 * n, "thread (%zu, %zu, %zu): %zu %zu", x, y, z, value, 2 * value);
    }
}

TEST(scalars_vectors_matrices_arrays_and_structs) {
    print_once(ONE_THREAD(
        "struct Inner { on: bool, v: vec2i } struct Outer { mass: f32, parts: array<Inner, 2> }",
        "let f = f32(z); let n = i32(z);"
        "print(7, 0.5, true, z == 1, n - 2147483647 - 1, z - 1, f + 0.1, f + 1e20, f + 3e6);"
        "print(vec3(f, 1, 2.5), vec2(z == 0, false), vec4(z), array(1, 2));"
        "print(mat2x3(f, 1, 2, 3, 4, 5));"
        "print(Outer(f + 1.5, array(Inner(true, vec2(n, -1)), Inner())), modf(f + 1.25).fract);"
        "print(bitcast<vec4f>(vec4(0x7f800000, 0xff800000, 0x7fc00000, 0x80000000) + z));"));
    assert_int_equal(line_count(), 5);
    assert_string_equal(values_at(0),
                        "7 0.5 true false -2147483648 4294967295 0.1 1.0e+20 3000000.0");
    assert_string_equal(values_at(1), "(0.0, 1.0, 2.5) (true, false) (0, 0, 0, 0) [1, 2]");
    assert_string_equal(values_at(2), "((0.0, 1.0, 2.0), (3.0, 4.0, 5.0))");
    assert_string_equal(values_at(3), "Outer(mass: 1.5, parts: [Inner(on: true, v: (0, -1)), "
                                      "Inner(on: false, v: (0, 0))]) 0.25");
    assert_string_equal(values_at(4), "(inf, -inf, nan, -0.0)");
}

TEST(wide_and_narrow_numbers) {
    if (test_device_has(SHOAL_FEATURE_I64)) {
        print_once(ONE_THREAD("", "print(u64(z) - 1, vec2(i64(z) - 5000000000, 1), z);"));
        assert_string_equal(values_at(0), "18446744073709551615 (-5000000000, 1) 0");
    }
    if (test_device_has(SHOAL_FEATURE_F64)) {
        print_once(ONE_THREAD("", "print(f64(z) + 0.1, f64(z) + 0.1 + 0.2, vec2<f64>(1e300));"));
        assert_string_equal(values_at(0), "0.1 0.30000000000000004 (1.0e+300, 1.0e+300)");
    }
    if (test_device_has(SHOAL_FEATURE_F16)) {
        print_once(ONE_THREAD("enable f16;", "print(f16(z) + 0.1, vec2h(f16(z) - 65504, 1.001));"));
        assert_string_equal(values_at(0), "0.1 (-65504.0, 1.001)");
    }
}

TEST(floats_read_back_exactly) {
    enum { N = 2000 };
    uint32_t *words = test_random_words(N);
    words[0] = 1; // the least denormal
    lines_start();
    assert_ok(shoal_run(READ(0, x, "array<f32>") MAIN("64", "print(x[i]);"), N,
                        SHOAL_ARGS(SHOAL_IN((float *)words, N))));
    assert_int_equal(line_count(), N);
    for (size_t i = 0; i < N; i++) {
        float read = strtof(values_at(i), NULL), given;
        memcpy(&given, &words[i], sizeof given);
        if (isnan(given))
            assert_true(isnan(read));
        else
            assert_memory_equal(&read, &given, sizeof read);
    }
}

TEST(values_come_straight_from_memory) {
    float data[] = {1, 2, 3, 0, 4, 5, 6, 0};
    lines_start();
    assert_ok(shoal_run("struct S { m: mat2x3f }" READ(0, s, "S") MAIN(
                            "1", "var a: array<u32, 256>; a[i + 255] = 9; print(s); print(a);"),
                        1, SHOAL_ARGS(SHOAL_IN(data, 8))));
    assert_string_equal(values_at(0), "S(m: ((1.0, 2.0, 3.0), (4.0, 5.0, 6.0)))");
    assert_string_equal(values_at(1) + 3 * (size_t)254, " 0, 9]");
}

TEST(a_program_may_shadow_both_names) {
    uint32_t y = 0;
    lines_start();
    shoal_kernel *kernel =
        test_kernel(WRITE(0, y, "array<u32>") "fn print(x: u32) -> u32 { return x + 1; }" MAIN(
                        "1", "let assert = 4u; y[0] = print(assert);"),
                    NULL);
    assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_OUT(&y, 1))));
    assert_int_equal(y, 5);
    assert_int_equal(line_count(), 0);
    assert_false(shoal_kernel_get_info(kernel)->features & SHOAL_FEATURE_PRINT);
}

TEST(what_cannot_be_printed_is_refused) {
    static const char *const cases[][2] = {
        {"print(&a);", "not ptr<"},
        {"var b: array<f32, 257>; print(b);", "at most 256"},
        {"var b: array<vec4f, 64>; print(1, b);", "at most 256"},
        {"print(print());", "'print'"},
        {"let x = print(1);", "'print'"},
        {"assert(1);", "'assert'"},
        {"assert(vec2(true));", "'assert'"},
        {"const c = assert(true);", "'assert'"},
        {"print(a);", "array<f32>"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char source[512];
        shoal_kernel *kernel;
        snprintf(source, sizeof source, READ(0, a, "array<f32>") MAIN("1", "%s"), cases[i][0]);
        assert_fails(shoal_kernel_create(source, NULL, &kernel), SHOAL_ERROR_COMPILE, cases[i][1]);
    }
}

TEST(a_map_prints) {
    float x[] = {1.5F, 2.5F}, y[2];
    lines_start();
    assert_ok(
        shoal_map("y[i] = x[i];\nprint(x[i]); assert(x[i] > 0);", 2,
                  SHOAL_ARGS(SHOAL_NAMED("x", SHOAL_IN(x, 2)), SHOAL_NAMED("y", SHOAL_OUT(y, 2)))));
    assert_int_equal(line_count(), 2);
    assert_non_null(strstr(line_at(1), ":2: thread (1, 0, 0): 2.5"));
}

TEST(a_saved_kernel_prints_and_asserts) {
    shoal_kernel *kernel =
        NAMED("override k = 3;" ONE_THREAD("", "print(k);\nassert(z == 0);"), "saved.wgsl");
    assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_VALUE(0U))));
    const char *path = test_path("prints.shoal");
    assert_ok(shoal_kernel_save(kernel, path));
    assert_ok(shoal_kernel_from_file(path, NULL, &kernel));
    lines_start();
    assert_fails(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_VALUE(1U))), SHOAL_ERROR_FAULT,
                 ":6:1: an assert");
    shoal_kernel_destroy(kernel);
    assert_int_equal(line_count(), 1);
    assert_line(0, "thread (0, 0, 0): 3");
}

TEST(its_spirv_is_valid_and_prints) {
    const void *words;
    size_t size;
    shoal_kernel *kernel =
        NAMED(ONE_THREAD("struct S { a: u32 }", "print(S(z)); assert(z < 9);"), "s");
    assert_ok(shoal_kernel_get_code(kernel, SHOAL_LANGUAGE_SPIRV, &words, &size));
    assert_ok(shoal_kernel_from_bytes(words, size, NULL, &kernel));
    lines_start();
    assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_VALUE(4U))));
    shoal_kernel_destroy(kernel);
    assert_string_equal(line_at(0), "s:5: thread (0, 0, 0): S(a: 4)");
}

DEVICE_SUITE(CASE(a_line_has_its_file_line_and_thread),
             CASE(scalars_vectors_matrices_arrays_and_structs), CASE(wide_and_narrow_numbers),
             CASE(floats_read_back_exactly), CASE(values_come_straight_from_memory),
             CASE(a_program_may_shadow_both_names), CASE(what_cannot_be_printed_is_refused),
             CASE(a_map_prints), CASE(a_saved_kernel_prints_and_asserts),
             CASE(its_spirv_is_valid_and_prints))
