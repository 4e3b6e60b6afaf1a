// What arithmetic promises besides each function's accuracy: conversions, fusing, the options, and
// independence of the caller's floating-point modes.
#include "arithmetic/floats.h"

#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#if defined(__SSE2__)
#include <xmmintrin.h>
#endif

enum { ROOM = 2048, PAIRS = 4096 };

// Statements in x, y and i, which store to `results`.
static shoal_kernel *wgsl_kernel(const char *body, const shoal_kernel_options *options) {
    char source[ROOM];
    snprintf(source, sizeof source,
             "@group(0) @binding(0) var<storage> pairs: array<vec2f>;\n"
             "@group(0) @binding(1) var<storage, read_write> results: array<f32>;\n"
             "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
             "    let i = id.x; let x = pairs[i].x; let y = pairs[i].y;\n%s\n}\n",
             body);
    return test_kernel(source, options);
}

static shoal_kernel *glsl_kernel(const char *from, const char *to, const char *body) {
    char source[ROOM];
    snprintf(source, sizeof source,
             "#version 450\n"
             "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
             "layout(local_size_x = 64) in;\n"
             "readonly buffer A { %s pairs[]; };\n"
             "buffer B { %s results[]; };\n"
             "void main() {\n"
             "    uint i = gl_GlobalInvocationID.x;\n"
             "    %s x = pairs[2 * i], y = pairs[2 * i + 1];\n%s\n}\n",
             from, to, from, body);
    return test_kernel(source, NULL);
}

static void *launch_on(shoal_kernel *kernel, const Width *width, const void *pairs,
                       size_t result_size, bool unoptimized) {
    void *results = test_array(PAIRS, result_size);
    assert_ok(shoal_launch_with(
        kernel, &(shoal_launch_options){.threads = {PAIRS}, .unoptimized = unoptimized},
        SHOAL_ARGS(SHOAL_IN_BYTES(pairs, PAIRS * width->bits / 4),
                   SHOAL_OUT_BYTES(results, PAIRS * result_size))));
    return results;
}

static float *launch(shoal_kernel *kernel, const float *pairs) {
    return launch_on(kernel, &single_width, pairs, sizeof(float), false);
}

static void *hard_pairs(const Width *width) {
    void *pairs = test_array(2 * PAIRS, width->bits / 8);
    fill_pairs(width, pairs, PAIRS, 0);
    return pairs;
}

static uint64_t saturated(Real x, int bits, bool is_signed) {
    Real limit = ldexpl(1, bits - is_signed);
    x = isnan(x) ? 0 : fminl(fmaxl(truncl(x), is_signed ? -limit : 0), limit - 1);
    return x < 0 ? (uint64_t)(int64_t)x : (uint64_t)x;
}

static bool converts_well(const Width *width, const char *type) {
    static const struct {
        const char *name;
        int bits;
        uint64_t features;
    } integers[] = {{"int", 32},
                    {"int64_t", 64, SHOAL_FEATURE_I64},
                    {"int16_t", 16, SHOAL_FEATURE_I16},
                    {"int8_t", 8, SHOAL_FEATURE_I8}};
    if (!test_device_has(width->features | SHOAL_FEATURE_I64))
        return true;
    char body[ROOM] = "";
    for (int k = 0, size = 0; k < 8; k++)
        if (test_device_has(integers[k / 2].features))
            size += snprintf(body + size, sizeof body - size, "results[8 * i + %d] = %s%s(x);\n", k,
                             k % 2 ? "u" : "", integers[k / 2].name);
    void *pairs = hard_pairs(width);
    // The last numbers lie at and beside each power of two, where the limits are.
    for (int i = 0; i < 66 * 6; i++)
        store_bits(width, pairs, 2 * (PAIRS - 1 - i),
                   encode(width, ldexpl(i % 2 ? -1 : 1, i / 6)) + i / 2 % 3 - 1);
    const uint64_t *results =
        launch_on(glsl_kernel(type, "uint64_t", body), width, pairs, 64, false);
    unsigned faults[8] = {0};
    for (size_t i = 0; i < 8 * PAIRS; i++) {
        Real x = decode(width, load_bits(width, pairs, i / 8 * 2));
        size_t k = i % 8;
        if (test_device_has(integers[k / 2].features) &&
            results[i] != saturated(x, integers[k / 2].bits, k % 2 == 0) && faults[k]++ < 2)
            print_error("%s%s(%s(%a)) gave %#llx\n", k % 2 ? "u" : "", integers[k / 2].name, type,
                        (double)x, (unsigned long long)results[i]);
    }
    return memcmp(faults, (unsigned[8]){0}, sizeof faults) == 0;
}

TEST(conversions_saturate_and_give_zero_for_nan) {
    bool good = converts_well(&half_width, "float16_t");
    good &= converts_well(&single_width, "float");
    good &= converts_well(&double_width, "double");
    assert_true(good);
}

// WGSL stops at the last integer that the float's own type can hold.
TEST(wgsl_conversions_stop_at_a_representable_number) {
    const float *pairs = hard_pairs(&single_width);
    const float *results = launch_on(
        wgsl_kernel("results[2 * i] = f32(i32(x)); results[2 * i + 1] = f32(u32(x));", NULL),
        &single_width, pairs, 8, false);
    for (size_t i = 0; i < 2 * PAIRS; i += 2) {
        float x = isnan(pairs[i]) ? 0 : truncf(pairs[i]);
        assert_true(results[i] == fminf(fmaxf(x, -0x1p31F), 0x1.fffffep30F));
        assert_true(results[i + 1] == fminf(fmaxf(x, 0), 0x1.fffffep31F));
    }
}

TEST(glsl_mod_is_exact_and_has_the_divisors_sign) {
    const float *pairs = hard_pairs(&single_width);
    const float *results = launch(glsl_kernel("float", "float", "results[i] = mod(x, y);"), pairs);
    for (size_t i = 0; i < PAIRS; i++) {
        float x = pairs[2 * i], y = pairs[2 * i + 1], rest = fmodf(x, y);
        if (fpclassify(x) == FP_SUBNORMAL || fpclassify(y) == FP_SUBNORMAL ||
            fpclassify(rest) == FP_SUBNORMAL)
            continue;
        rest = rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest;
        if (isnan(rest) ? !isnan(results[i]) : results[i] != rest && fabsf(rest) >= 0x1p-126F)
            fail_msg("mod(%a, %a) gave %a, not %a", x, y, results[i], rest);
    }
}

static void check_doubles(shoal_kernel *kernel) {
    double *pairs = TEST_ARRAY(double, 2 * PAIRS);
    for (size_t i = 0; i < 2 * PAIRS; i++)
        pairs[i] = 0.5 + test_random() * 0x1p-32;
    const double *results = launch_on(kernel, &double_width, pairs, sizeof *results, false);
    for (size_t i = 0; i < PAIRS; i++) {
        double x = pairs[2 * i], y = pairs[2 * i + 1];
        assert_true(fabs(results[i] - (sin(y) + pow(x, y) + atan2(x, y) + x * M_PI / 180)) < 1e-14);
    }
}

// Neither GLSL nor SPIR-V has these, so what is exported or saved must carry its own code for them.
TEST(glsl_has_functions_of_doubles) {
    if (!test_device_has(SHOAL_FEATURE_F64))
        skip();
    shoal_kernel *kernel =
        glsl_kernel("double", "double",
                    "results[i] = sin(dvec2(x, y)).y + pow(x, y) + atan(x, y) + radians(x);");
    check_doubles(kernel);
    const void *words;
    size_t size;
    assert_ok(shoal_kernel_get_code(kernel, SHOAL_LANGUAGE_SPIRV, &words, &size));
    const char *paths[] = {test_file("doubles.spv", words, size), test_path("doubles.shoal")};
    assert_ok(shoal_kernel_save(kernel, paths[1]));
    for (int i = 0; i < 2; i++) {
        assert_ok(shoal_kernel_from_file(paths[i], NULL, &kernel));
        check_doubles(kernel);
        shoal_kernel_destroy(kernel);
    }
}

TEST(glsl_rounds_constants_as_it_does_variables) {
    const float *results = launch(
        glsl_kernel(
            "float", "float",
            "results[i] = vec4(round(2.5), round(x + 2.5), round(-1.5), round(x - 1.5))[i % 4];"),
        TEST_ARRAY(float, 2 * PAIRS));
    assert_memory_equal(results, ((float[]){2, 2, -2, -2}), 4 * sizeof *results);
}

TEST(constant_doubles_keep_every_bit) {
    if (!test_device_has(SHOAL_FEATURE_F64))
        skip();
    const double table[] = {M_PI_2, 0x1p64, 0.1 + 0.2, 0x1p-60};
    const double *results = launch_on(
        glsl_kernel("double", "double",
                    "const double table[] = {1.5707963267948966lf, 18446744073709551616.0lf,\n"
                    "                        0.30000000000000004lf, 8.673617379884035e-19lf};\n"
                    "results[i] = i < 4 ? table[i] : i == 4 ? x + table[0] : (x + dvec2(table[1], "
                    "table[2]))[i % 2];"),
        &double_width, TEST_ARRAY(double, 2 * PAIRS), sizeof *results, false);
    assert_memory_equal(results, table, sizeof table);
    assert_true(results[4] == table[0] && results[5] == table[2] && results[6] == table[1]);
}

// Each has products whose sums move when loops are unrolled, or checks are dropped.
static const char *const fusable[] = {
    "var sum = x;\n"
    "for (var k = 1; k < 5; k++) { sum += f32(k) * 0.1; }\n"
    "results[i] = sum;",
    "var own: array<f32, 4>;\n"
    "for (var k = 0u; k < 4; k++) { own[k] = pairs[(i + k) % 4096].x + x * y; }\n"
    "results[i] = own[i % 4];",
    "var sum = 0.0;\n"
    "for (var k = 0u; k < 3; k++) { sum += pairs[(i + k) % 4096].x * pairs[k].y; }\n"
    "results[i] = sum;",
    "var v = x * y;\n"
    "for (var k = 0; k < 2; k++) { v = (v + 0.1 + f32(k)) * y; }\n"
    "results[i] = v - x;",
    "var m = mat2x2f(x, y, 0.3, -x);\n"
    "for (var k = 1; k < 4; k++) { m = m * mat2x2f(y, sin(f32(k)), exp(f32(-k)), x / f32(k)); }\n"
    "results[i] = mix(determinant(m), length(m[0]), dot(m[1], vec2(x, y)));",
    "var sum = x;\n"
    "for (var k = 2; k < 6; k++) { sum *= inverseSqrt(f32(k)) * log2(f32(k)) * pow(1.7, f32(k)); "
    "}\n"
    "results[i] = sum;",
};

TEST(optimising_changes_no_bit) {
    const float *pairs = test_random_floats(2 * PAIRS);
    for (size_t i = 0; i < sizeof fusable / sizeof *fusable; i++) {
        shoal_kernel *kernel = wgsl_kernel(fusable[i], NULL);
        if (memcmp(launch_on(kernel, &single_width, pairs, 4, false),
                   launch_on(kernel, &single_width, pairs, 4, true), PAIRS * sizeof *pairs) != 0)
            fail_msg("optimising changed the results of\n%s", fusable[i]);
    }
}

TEST(sums_are_not_regrouped) {
    const float *pairs = test_random_floats(2 * PAIRS);
    const float *results = launch(
        wgsl_kernel("results[i] = (((x + 4096) - 4096) - x) + ((y + 0.1) + 0.2);", NULL), pairs);
    for (size_t i = 0; i < PAIRS; i++) {
        float x = pairs[2 * i], y = pairs[2 * i + 1];
        assert_true(results[i] == (((x + 4096) - 4096) - x) + ((y + 0.1F) + 0.2F));
    }
}

// Once the loop is unrolled each fma is a sum with a constant, and those could be gathered.
TEST(fused_sums_are_not_regrouped) {
    const float *pairs = test_random_floats(2 * PAIRS);
    const float *results =
        launch(wgsl_kernel("var sum = x;\n"
                           "for (var k = 0; k < 2; k++) { sum += f32(1 - 2 * k) * 4096; }\n"
                           "results[i] = sum;",
                           NULL),
               pairs);
    for (size_t i = 0; i < PAIRS; i++)
        assert_true(results[i] == (pairs[2 * i] + 4096) - 4096);
}

TEST(strict_fuses_nothing) {
    const float *pairs = test_random_floats(2 * PAIRS);
    const float *results =
        launch(wgsl_kernel("results[i] = dot(vec2(x, y), vec2(y, y)) / y - x * x;",
                           &(shoal_kernel_options){.strict = true}),
               pairs);
    for (size_t i = 0; i < PAIRS; i++) {
        float x = pairs[2 * i], y = pairs[2 * i + 1];
        volatile float products[] = {x * y, y * y, x * x};
        assert_true(results[i] == (products[0] + products[1]) / y - products[2]);
    }
}

TEST(fast_is_close) {
    const float *pairs = test_random_floats(2 * PAIRS);
    const float *results = launch(
        wgsl_kernel(
            "let v = vec2(x, y + 2);\n"
            "results[i] = sin(x) / v.y + pow(v.y, x) + length(v) + normalize(v).x + tanh(y) +"
            "             log(v.y) * exp(x) + (x + 7.5) % 4 + ldexp(x, 2);",
            &(shoal_kernel_options){.fast = true}),
        pairs);
    for (size_t i = 0; i < PAIRS; i++) {
        double x = pairs[2 * i], y = pairs[2 * i + 1], length = hypot(x, y + 2);
        double wanted = sin(x) / (y + 2) + pow(y + 2, x) + length + x / length + tanh(y) +
                        log(y + 2) * exp(x) + fmod(x + 7.5, 4) + 4 * x;
        assert_true(fabs(results[i] - wanted) < 1e-4);
    }
}

TEST(fast_is_saved_and_excludes_strict) {
    const char *source = "@compute @workgroup_size(1) fn main() {}",
               *path = test_path("fast.shoal");
    shoal_kernel *kernel;
    assert_fails(
        shoal_kernel_create(source, &(shoal_kernel_options){.strict = true, .fast = true}, &kernel),
        SHOAL_ERROR_USAGE, "both strict and fast");
    assert_ok(shoal_kernel_save(test_kernel(source, &(shoal_kernel_options){.fast = true}), path));
    assert_fails(shoal_kernel_from_file(path, &(shoal_kernel_options){.strict = true}, &kernel),
                 SHOAL_ERROR_USAGE, "both strict and fast");
}

TEST(fast_reaches_the_compiler_of_opencl_c) {
    if (!test_device_has(SHOAL_FEATURE_OPENCL_C))
        skip();
    const char *source = "kernel void relaxed(global int *answer) {\n"
                         "#ifdef __FAST_RELAXED_MATH__\n"
                         "    *answer = 1;\n"
                         "#else\n"
                         "    *answer = 0;\n"
                         "#endif\n"
                         "}\n";
    for (int fast = 0, answer = -1; fast < 2; fast++) {
        assert_ok(shoal_launch(test_kernel(source, &(shoal_kernel_options){.fast = fast}), 1,
                               SHOAL_ARGS(SHOAL_OUT(&answer, 1))));
        assert_int_equal(answer, fast);
    }
}

// One of the things that -use_fast_math does is to flush denormals.
TEST(fast_reaches_the_compiler_of_cuda) {
    if (!test_device_has(SHOAL_FEATURE_CUDA_CPP))
        skip();
    const char *source = "__global__ void scale(float *x) { x[0] *= x[1]; }";
    for (int fast = 0; fast < 2; fast++) {
        float x[] = {0x1p-140F, 0x1p40F};
        assert_ok(shoal_launch(test_kernel(source, &(shoal_kernel_options){.fast = fast}), 1,
                               SHOAL_ARGS(SHOAL_INOUT(x, 2))));
        assert_memory_equal(x, &(float){fast ? 0 : 0x1p-100F}, sizeof *x);
    }
}

// Rounds down, and on x86 flushes denormals as well.
static void disturb_modes(void) {
    fesetround(FE_DOWNWARD);
#if defined(__SSE2__)
    _mm_setcsr(_mm_getcsr() | 0x8040);
#endif
}

TEST(the_callers_modes_reach_nothing) {
#ifdef __EMSCRIPTEN__ // which has no such modes
    skip();
#endif
    static const char *const sources[] = {
        "@group(0) @binding(0) var<uniform> given: vec2f;\n"
        "@group(0) @binding(1) var<storage, read_write> results: array<f32, 4>;\n"
        "@compute @workgroup_size(1) fn main() {\n"
        "    results = array(0.1, 1 / 3.0f, given.x, given.y);\n"
        "}",
        "#version 450\n"
        "layout(local_size_x = 1) in;\n"
        "layout(binding = 0) uniform A { vec2 given; };\n"
        "layout(binding = 1) buffer B { float results[4]; };\n"
        "void main() { results = float[](0.1, 1 / 3.0, given.x, given.y); }"};
    static const double given[] = {0.1, 1e-40};
    static const float wanted[] = {0.1F, 0.333333343F, 0.1F, 1e-40F};
    for (int i = 0; i < 2; i++) {
        float results[4];
        fenv_t before;
        fegetenv(&before);
        disturb_modes();
        shoal_status status =
            shoal_run(sources[i], 1, SHOAL_ARGS(SHOAL_VALUES(given, 2), SHOAL_OUT(results, 4)));
        int rounding = fegetround();
        fesetenv(&before);
        assert_ok(status);
        assert_int_equal(rounding, FE_DOWNWARD);
        assert_memory_equal(results, wanted, sizeof wanted);
    }
}

DEVICE_SUITE(CASE(conversions_saturate_and_give_zero_for_nan),
             CASE(wgsl_conversions_stop_at_a_representable_number),
             CASE(glsl_mod_is_exact_and_has_the_divisors_sign), CASE(glsl_has_functions_of_doubles),
             CASE(glsl_rounds_constants_as_it_does_variables),
             CASE(constant_doubles_keep_every_bit), CASE(optimising_changes_no_bit),
             CASE(sums_are_not_regrouped), CASE(fused_sums_are_not_regrouped),
             CASE(strict_fuses_nothing), CASE(fast_is_close),
             CASE(fast_is_saved_and_excludes_strict), CASE(fast_reaches_the_compiler_of_opencl_c),
             CASE(fast_reaches_the_compiler_of_cuda), CASE(the_callers_modes_reach_nothing))
