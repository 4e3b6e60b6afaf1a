// A constant expression gives what the same expression gives in variables.
#include "device/harness.h"

#include <math.h>
#include <stdio.h>

static const shoal_kernel_options glsl = {.language = SHOAL_LANGUAGE_GLSL, .strict = true};

// Each is computed twice: N(x) is x itself, and then a value that only the device knows.
static const struct {
    const char *expression;
    float wanted;
} cases[] = {
    {"mod(N(1.0), N(0.1))", 0.099999987f},
    {"mod(N(-1.0), N(0.1)) * 1e8", 1.4901161f},
    {"mod(N(16777217), N(2))", 0},
    {"floor(N(1.0) / N(0.1))", 10},
    {"N(16777216.0) + N(1.0) - N(16777216.0)", 0},
    {"N(0.1) * N(10.0) - 1.0", 0},
    {"N(1e30) * N(1e30) / N(1e30)", INFINITY},
    {"N(0.1) + N(0.2) == N(0.3) ? 1.0 : 2.0", 1},
    {"N(16777217) == N(16777216.0)", 1},
    {"int(N(1e10)) - 2147483640", 7},
    {"int(N(-1e10)) + 2147483640", -8},
    {"uint(N(-1.0))", 0},
    {"int(N(0.0) / N(0.0))", 0},
    {"int(float(N(16777217))) - 16777210", 6},
    {"ivec2(N(1e10), zero).x - 2147483640", 7},
    {"int(N(0.99999999))", 1},
    {"N(-1.0) / N(0.0)", -INFINITY},
    {"max(N(0.0) / N(0.0), N(2.0))", 2},
    {"round(N(2.5)) + sign(N(-3.0)) + step(N(1.0), N(0.99999999))", 2},
    {"mod(N(vec3(0.5, 1.0, 2.0)).zy, N(0.1))[1]", 0.099999987f},
    {"dot(N(vec3(16777216, 1, -16777216)), vec3(1))", 0},
    {"length(N(vec2(3e30, 4e30))) > 4.9e30", 1},
    {"any(lessThan(N(vec2(0.99999999)), vec2(1)))", 0},
    {"mod(1.0, N(TENTH))", 0.099999987f},
    {"mod(N(TABLE)[0], N(TABLE)[1])", 0.099999987f},
    {"mod(N(PAIR).whole, N(PAIR).part)", 0.099999987f},
    {"N(REST)", 0.099999987f},
    {"(N(mat2(16777216, 0, 1, 0)) * vec2(1)).x - 16777216.0", 0},
    {"shadows(1.0)", 0.099999987f + 3},
};

static const char declarations[] =
    "#version 450\n"
    "layout(local_size_x = 1) in;\n"
    "layout(binding = 0) buffer Results { int zero; float results[]; };\n"
    "struct Pair { float whole, part; int size; };\n"
    "const float TENTH = 0.1, TABLE[] = {1.0, 1.0 / 10.0};\n"
    "const Pair PAIR = Pair(1, 0.1, 2);\n"
    "const float ONE = 1.0, REST = mod(TABLE[0], TABLE[1]);\n"
    "float shadows(float TABLE) {\n"
    "    float sum = 0.0;\n"
    "    for (float TENTH = 1.0; TENTH < 3.0; TENTH++) sum += TENTH * TABLE;\n"
    "    return sum + mod(ONE, TENTH);\n"
    "}\n";

TEST(constants_have_a_devices_arithmetic) {
    enum { COUNT = sizeof cases / sizeof *cases, ROOM = 16384 };
    static const char *const meanings[] = {"x", "(zero == 0 ? x : x)"};
    char *source = TEST_ARRAY(char, ROOM);
    FILE *out = fmemopen(source, ROOM, "w");
    fprintf(out, "%svoid main() {\n", declarations);
    for (int way = 0; way < 2; way++) {
        fprintf(out, "#undef N\n#define N(x) %s\n", meanings[way]);
        for (int i = 0; i < COUNT; i++)
            fprintf(out, "results[%d] = float(%s);\n", 2 * i + way, cases[i].expression);
    }
    fputs("}\n", out);
    fclose(out);
    float *block = TEST_ARRAY(float, 1 + 2 * COUNT), *results = block + 1;
    assert_ok(shoal_launch(test_kernel(source, &glsl), 1,
                           SHOAL_ARGS(SHOAL_INOUT_BYTES(block, 4 * (1 + 2 * COUNT)))));
    for (int i = 0; i < 2 * COUNT; i++)
        if (results[i] != cases[i / 2].wanted)
            fail_msg("%s gives %.9g as a %s", cases[i / 2].expression, results[i],
                     i % 2 ? "variable" : "constant");
}

TEST(floats_still_serve_where_glsl_needs_a_constant) {
    const char *source =
        "#version 450\n"
        "const float SIGMA = 1.5;\n"
        "const int RADIUS = int(ceil(3.0 * SIGMA)), STEPS = int(mod(1.0, 0.1) * 100.0);\n"
        "layout(local_size_x = int(sqrt(16.0))) in;\n"
        "layout(binding = 0) buffer Results { float results[]; };\n"
        "layout(constant_id = 0) const float THIRD = 1.0 / 3.0;\n"
        "uniform vec2 light = normalize(vec2(3, 4)) * 0.5;\n"
        "struct Shape { float scale; int sides; };\n"
        "const Shape SHAPE = Shape(0.5, 3);\n"
        "const float WEIGHTS[] = float[](0.25, 0.5);\n"
        "shared float halo[2 * RADIUS + 1], steps[STEPS], levels[int(log2(gl_WorkGroupSize.x))];\n"
        "shared float corners[SHAPE.sides * 2 + WEIGHTS.length()];\n"
        "void main() {\n"
        "    results[0] = halo.length(); results[1] = steps.length();\n"
        "    results[2] = levels.length(); results[3] = corners.length();\n"
        "    results[4] = THIRD; results[5] = light.y;\n"
        "    switch (RADIUS) { case int(SIGMA * 3.5): results[6] = 1.0; break; default: break; }\n"
        "}";
    float *results = TEST_ARRAY(float, 7);
    assert_ok(shoal_launch(test_kernel(source, &glsl), 1, SHOAL_ARGS(SHOAL_OUT(results, 7))));
    assert_memory_equal(results, ((float[]){11, 9, 2, 8, 1.0f / 3, 0.4f, 1}), 7 * sizeof *results);
}

TEST(doubles_keep_their_digits_and_floats_do_not) {
    if (!test_device_has(SHOAL_FEATURE_F64))
        skip();
    const char *source = "#version 450\n"
                         "layout(local_size_x = 1) in;\n"
                         "layout(binding = 0) buffer Results { double results[]; };\n"
                         "const float TENTH = 0.1;\n"
                         "void main() {\n"
                         "    results[0] = 0.1; results[1] = TENTH; results[2] = float(0.1);\n"
                         "    results[3] = 1.0 / 3.0; results[4] = 1.0lf / 3.0;\n"
                         "    results[5] = mod(1.0lf, 0.1);\n"
                         "}";
    double *results = TEST_ARRAY(double, 6);
    assert_ok(shoal_launch(test_kernel(source, &glsl), 1, SHOAL_ARGS(SHOAL_OUT(results, 6))));
    assert_memory_equal(results, ((double[]){0.1, 0.1f, 0.1f, 1.0f / 3, 1.0 / 3, fmod(1, 0.1)}),
                        6 * sizeof *results);
}

DEVICE_SUITE(CASE(constants_have_a_devices_arithmetic),
             CASE(floats_still_serve_where_glsl_needs_a_constant),
             CASE(doubles_keep_their_digits_and_floats_do_not))
