// GLSL compute shaders, in both dialects, on every device.
#include "device/harness.h"

enum { N = 100 };

static const shoal_kernel_options glsl = {.language = SHOAL_LANGUAGE_GLSL};

TEST(opengl_dialect) {
    const char *source =
        "#version 430\n"
        "layout(local_size_x = 1) in;\n"
        "buffer Inputs { float x[]; };\n"
        "buffer Outputs { float y[]; };\n"
        "layout(binding = 0, offset = 0) uniform atomic_uint seen;\n"
        "layout(binding = 0, offset = 4) uniform atomic_uint left[2];\n"
        "struct Knob { bool on; vec3 axis; mat2 turn; };\n"
        "uniform float gain = 3.0, bias = 0.5;\n"
        "uniform bvec2 keep = bvec2(true, false);\n"
        "uniform vec3 table[2] = vec3[](vec3(1, 2, 3), vec3(4, 5, 6));\n"
        "uniform Knob knob;\n"
        "unsigned int job = gl_GlobalInvocationID.x * gl_NumWorkGroups.y + "
        "gl_GlobalInvocationID.y;\n"
        "float read(Knob k) { return k.on ? k.axis.z + k.turn[1][0] : 0.0; }\n"
        "void count(atomic_uint counter) { atomicCounterIncrement(counter); }\n"
        "void main() {\n"
        "    y[job] = keep[job % 2] ? x[job] * gain + bias : table[job / 2 % 2].y + read(knob);\n"
        "    count(seen);\n"
        "    atomicCounterDecrement(left[job % 2]);\n"
        "}";
    float *x = test_random_floats(N), *y = TEST_ARRAY(float, N);
    float knob[] = {1, 10, 20, 30, 100, 200, 300, 400};
    uint32_t counters[] = {5, 1000, 2000};
    assert_ok(shoal_launch_with(test_kernel(source, NULL),
                                &(shoal_launch_options){.groups = {N / 4, 4}},
                                SHOAL_ARGS(SHOAL_INOUT(counters, 3), SHOAL_IN(x, N),
                                           SHOAL_OUT(y, N), SHOAL_NAMED("bias", SHOAL_VALUE(2)),
                                           SHOAL_NAMED("knob", SHOAL_VALUES(knob, 8)))));
    for (int i = 0; i < N; i++)
        assert_float_equal(y[i], (i % 2 ? 332.0f + (float)(i & 2) * 1.5f : x[i] * 3 + 2), 1e-5);
    assert_memory_equal(counters, ((uint32_t[]){5 + N, 1000 - N / 2, 2000 - N / 2}),
                        sizeof counters);
}

TEST(vulkan_dialect) {
    const char *source =
        "#version 450\n"
        "layout(local_size_x_id = 0) in;\n"
        "layout(constant_id = 1) const uint STEP = 1;\n"
        "layout(push_constant) uniform Push { int add; } push;\n"
        "layout(set = 1, binding = 0) buffer Data { uint data[]; };\n"
        "layout(set = 0, binding = 3) uniform Scale { int times; };\n"
        "shared uint tile[gl_WorkGroupSize.x];\n"
        "void main() {\n"
        "    uint i = gl_GlobalInvocationID.x, local = gl_LocalInvocationIndex;\n"
        "    tile[local] = data[i];\n"
        "    barrier();\n"
        "    data[i] = tile[(local + STEP) % gl_WorkGroupSize.x] * times + push.add;\n"
        "}";
    uint32_t *data = TEST_ARRAY(uint32_t, N);
    for (uint32_t i = 0; i < N; i++)
        data[i] = i;
    assert_ok(shoal_run(source, N,
                        SHOAL_ARGS(SHOAL_VALUE(2), SHOAL_INOUT(data, N), SHOAL_VALUE(20),
                                   SHOAL_VALUE(3), SHOAL_VALUE(7))));
    for (uint32_t i = 0; i < N; i++)
        assert_int_equal(data[i], (i / 20 * 20 + (i + 3) % 20) * 2 + 7);
}

TEST(mediump_keeps_32_bits) {
    const char *source = "#version 310 es\n"
                         "precision mediump float; precision lowp int;\n"
                         "layout(local_size_x = 1) in;\n"
                         "layout(binding = 0) buffer Data { mediump float data[]; };\n"
                         "uniform int big;\n"
                         "void main() { data[0] = data[0] * 2.0 + float(big + 1); }";
    float data[] = {100000.25f};
    assert_ok(shoal_run(source, 1, SHOAL_ARGS(SHOAL_INOUT(data, 1), SHOAL_VALUE(70000))));
    assert_true(data[0] == 270001.5f);
}

TEST(checked_faults_name_the_line) {
    const char *source = "\n#version 430\nbuffer B { int b[]; };\nvoid main() {\n  b[5] = 1;\n}";
    shoal_kernel *kernel =
        test_kernel(source, &(shoal_kernel_options){.name = "k.comp", .checked = true});
    assert_fails(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_OUT(TEST_ARRAY(int, 2), 2))),
                 SHOAL_ERROR_FAULT, "k.comp:5");
}

// Runs `body` on the bytes of `data`. False if the device lacks a feature, which it must then name.
static bool run_needing(uint64_t features, const char *members, const char *body, uint32_t threads,
                        void *data, size_t size) {
    const char *macros[] = {members, body};
    shoal_kernel_options options = glsl;
    options.macros = macros;
    options.macro_count = 2;
    shoal_kernel *kernel =
        test_kernel("#version 450\n"
                    "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                    "#extension GL_EXT_shader_atomic_int64 : require\n"
                    "#extension GL_EXT_shader_atomic_float : require\n"
                    "#extension GL_KHR_shader_subgroup_arithmetic : require\n"
                    "layout(local_size_x = 64) in;\n"
                    "layout(std430, binding = 0) buffer Data { MEMBERS };\n"
                    "void main() { uint i = gl_GlobalInvocationID.x; BODY }",
                    &options);
    assert_int_equal(shoal_kernel_get_info(kernel)->features, features | SHOAL_FEATURE_COMPUTE);
    shoal_status status = shoal_launch(kernel, threads, SHOAL_ARGS(SHOAL_INOUT_BYTES(data, size)));
    uint64_t lacking = features & ~test_info()->features;
    if (lacking)
        assert_fails(status, SHOAL_ERROR_UNSUPPORTED, shoal_feature_name(lacking & (0 - lacking)));
    else
        assert_ok(status);
    return !lacking;
}

TEST(doubles) {
    double x = 1 + 1e-12;
    if (run_needing(SHOAL_FEATURE_F64, "MEMBERS=double x;", "BODY=x = x * 2.0lf - 2.0lf;", 1, &x,
                    8))
        assert_true(x == (1 + 1e-12) * 2 - 2);
}

TEST(a_double_uniform) {
    double *x = TEST_ARRAY(double, 1);
    const char *source = "#version 430\nlayout(local_size_x = 1) in;\n"
                         "uniform double given; buffer B { double x; }; void main() { x = given; }";
    shoal_status status = shoal_run(source, 1, SHOAL_ARGS(SHOAL_OUT(x, 1), SHOAL_VALUE(0.1)));
    if (test_device_has(SHOAL_FEATURE_F64))
        assert_true(status == SHOAL_OK && *x == 0.1);
    else
        assert_fails(status, SHOAL_ERROR_UNSUPPORTED, "f64");
}

TEST(long_integers) {
    uint64_t x[] = {0x123456789, 0xffffffff};
    if (run_needing(SHOAL_FEATURE_I64, "MEMBERS=uint64_t x;", "BODY=x *= 4096ul;", 1, x, 8))
        assert_int_equal(x[0], 0x123456789000);
    if (run_needing(SHOAL_FEATURE_I64 | SHOAL_FEATURE_ATOMIC_I64, "MEMBERS=uint64_t x;",
                    "BODY=atomicAdd(x, 1ul);", N, x + 1, 8))
        assert_int_equal(x[1], 0xffffffffull + N);
}

TEST(narrow_storage) {
    struct {
        uint16_t half[4];
        int16_t shorts[4];
        uint8_t bytes[4];
    } data = {{0x3c00, 0x4000, 0x4200, 0x4400}, {-1, -2, -3, -4}, {1, 2, 3, 255}};
    if (!run_needing(SHOAL_FEATURE_STORAGE_16 | SHOAL_FEATURE_STORAGE_8,
                     "MEMBERS=float16_t h[4]; int16_t s[4]; uint8_t b[4];",
                     "BODY=s[i] = int16_t(int(s[i]) * 100); b[i] = uint8_t(uint(b[i]) + 1u);"
                     "h[i] = float16_t(float(h[i]) * 2.0);",
                     4, &data, sizeof data))
        return;
    assert_memory_equal(data.half, ((uint16_t[]){0x4000, 0x4400, 0x4600, 0x4800}), 8);
    assert_memory_equal(data.shorts, ((int16_t[]){-100, -200, -300, -400}), 8);
    assert_memory_equal(data.bytes, ((uint8_t[]){2, 3, 4, 0}), 4);
}

TEST(narrow_arithmetic) {
    int32_t x[] = {3, 30000, 100};
    if (run_needing(SHOAL_FEATURE_F16 | SHOAL_FEATURE_I16 | SHOAL_FEATURE_I8, "MEMBERS=int x[3];",
                    "BODY=x[0] = int(float16_t(x[0]) * 4.0hf); x[1] = int16_t(x[1]) * 2s;"
                    "x[2] = int8_t(x[2]) + int8_t(100);",
                    1, x, sizeof x))
        assert_memory_equal(x, ((int32_t[]){12, -5536, -56}), sizeof x);
}

TEST(a_type_that_is_only_converted) {
    float x = 1.0001f;
    if (run_needing(SHOAL_FEATURE_F16, "MEMBERS=float x;", "BODY=x = float(float16_t(x));", 1, &x,
                    4))
        assert_float_equal(x, 1, 1e-3);
}

TEST(float_atomics) {
    float x = 0.5f;
    if (run_needing(SHOAL_FEATURE_ATOMIC_F32, "MEMBERS=float x;", "BODY=atomicAdd(x, 0.25);", N, &x,
                    4))
        assert_true(x == 0.5f + N * 0.25f);
}

TEST(subgroups) {
    uint32_t total = 0;
    if (run_needing(SHOAL_FEATURE_SUBGROUPS, "MEMBERS=uint total;",
                    "BODY=uint sum = subgroupAdd(i); if (subgroupElect()) atomicAdd(total, sum);",
                    128, &total, 4))
        assert_int_equal(total, 127 * 128 / 2);
}

// The counters are at binding 0 too, but are no view of the buffer.
TEST(views_of_one_binding) {
    const char *source = "#version 430\n"
                         "layout(local_size_x = 1) in;\n"
                         "layout(binding = 0) buffer Words { uint words[]; };\n"
                         "layout(binding = 0) buffer Pairs { uvec2 pairs[]; };\n"
                         "layout(binding = 0) uniform atomic_uint runs;\n"
                         "layout(binding = 1) buffer Result { uint result; };\n"
                         "void main() {\n"
                         "    pairs[1] = uvec2(words[0], atomicCounterIncrement(runs));\n"
                         "    result = words[2] + 10 * pairs.length();\n"
                         "}";
    shoal_kernel *kernel = test_kernel(source, NULL);
    uint32_t data[] = {7, 0, 0, 0, 9}, runs[] = {3}, result[1];
    assert_ok(shoal_launch(
        kernel, 1, SHOAL_ARGS(SHOAL_INOUT(data, 5), SHOAL_INOUT(runs, 1), SHOAL_OUT(result, 1))));
    assert_memory_equal(data, ((uint32_t[]){7, 0, 7, 3, 9}), sizeof data);
    assert_int_equal(result[0], 27);
    assert_fails(
        shoal_launch(kernel, 1,
                     SHOAL_ARGS(SHOAL_IN(data, 5), SHOAL_INOUT(runs, 1), SHOAL_OUT(result, 1))),
        SHOAL_ERROR_ARGUMENT, "writes `words`");

    // No device can bind a range that starts here.
    shoal_buffer *buffer = test_buffer((uint32_t[]){1, 5, 0, 0, 0, 1}, 24);
    assert_ok(shoal_launch(
        kernel, 1,
        SHOAL_ARGS(SHOAL_RANGE(buffer, 4, 16), SHOAL_INOUT(runs, 1), SHOAL_OUT(result, 1))));
    assert_memory_equal(test_read(buffer), ((uint32_t[]){1, 5, 0, 5, 4, 1}), 24);
    assert_int_equal(result[0], 25);
}

DEVICE_SUITE(CASE(opengl_dialect), CASE(vulkan_dialect), CASE(mediump_keeps_32_bits),
             CASE(checked_faults_name_the_line), CASE(doubles), CASE(a_double_uniform),
             CASE(long_integers), CASE(narrow_storage), CASE(narrow_arithmetic),
             CASE(a_type_that_is_only_converted), CASE(float_atomics), CASE(subgroups),
             CASE(views_of_one_binding))
