// Vertex shaders as maps over arrays, on every device.
#include "device/harness.h"

#include <math.h>

enum { N = 301 };

static const shoal_kernel_options vertex = {.language = SHOAL_LANGUAGE_GLSL_VERTEX};

static shoal_arg array_of(const char *name, shoal_arg_kind kind, shoal_type type, const void *data,
                          uint32_t channels) {
    return SHOAL_NAMED(name, shoal_make_arg(kind, type, data, N, channels * shoal_type_size(type)));
}

TEST(data_of_other_types_is_converted) {
    shoal_kernel *kernel =
        test_kernel("#version 330\n"
                    "in vec4 rgb; in ivec4 quad; in ivec3 shorts; in vec4 pair;\n"
                    "out vec4 sum; out uvec3 bytes; out int id; out vec2 wide;\n"
                    "void main() {\n"
                    "    sum = rgb + vec4(quad) + vec4(shorts, 0) + pair;\n"
                    "    bytes = uvec3(rgb.zyx) + 1u;\n"
                    "    id = gl_VertexID - 100;\n"
                    "    wide = pair.yx;\n"
                    "}",
                    &vertex);
    const uint8_t *rgb = (uint8_t *)test_random_words(N);
    const int8_t *quad = (int8_t *)test_random_words(N);
    const int16_t *shorts = (int16_t *)test_random_words(2 * N);
    float *pair = test_random_floats(2 * N), *sum = TEST_ARRAY(float, 4 * N);
    float *wide = TEST_ARRAY(float, 4 * N);
    uint8_t *bytes = TEST_ARRAY(uint8_t, 3 * N);
    int16_t *id = TEST_ARRAY(int16_t, N);
    assert_ok(shoal_launch(kernel, N,
                           SHOAL_ARGS(array_of("rgb", SHOAL_ARG_IN, SHOAL_TYPE_U8, rgb, 3),
                                      array_of("quad", SHOAL_ARG_IN, SHOAL_TYPE_I8, quad, 4),
                                      array_of("shorts", SHOAL_ARG_IN, SHOAL_TYPE_I16, shorts, 3),
                                      array_of("pair", SHOAL_ARG_IN, SHOAL_TYPE_F32, pair, 2),
                                      array_of("sum", SHOAL_ARG_OUT, SHOAL_TYPE_F32, sum, 4),
                                      array_of("bytes", SHOAL_ARG_OUT, SHOAL_TYPE_U8, bytes, 3),
                                      array_of("id", SHOAL_ARG_OUT, SHOAL_TYPE_I16, id, 1),
                                      array_of("wide", SHOAL_ARG_OUT, SHOAL_TYPE_F32, wide, 4))));
    for (int i = 0; i < N; i++) {
        for (int c = 0; c < 4; c++) {
            int whole = quad[4 * i + c] + (c < 3 ? rgb[3 * i + c] + shorts[3 * i + c] : 2);
            assert_float_equal(sum[4 * i + c], (float)whole + (c < 2 ? pair[2 * i + c] : 0), 0.01);
            assert_true(wide[4 * i + c] == (c < 2 ? pair[2 * i + 1 - c] : c == 3));
        }
        for (int c = 0; c < 3; c++)
            assert_int_equal(bytes[3 * i + c], (uint8_t)(rgb[3 * i + 2 - c] + 1));
        assert_int_equal(id[i], i - 100);
    }
}

TEST(data_that_would_lose_its_meaning_is_refused) {
    shoal_kernel *kernel =
        test_kernel("in float x; in int k; out float y; void main() { y = x * k; }", &vertex);
    float real[1] = {0}, out[1];
    double wide[1] = {0};
    int32_t whole[1] = {0};
    assert_fails(shoal_launch(kernel, 1,
                              SHOAL_ARGS(SHOAL_IN(wide, 1), SHOAL_IN(whole, 1), SHOAL_OUT(out, 1))),
                 SHOAL_ERROR_ARGUMENT, "the data is f64; convert it to f32");
    assert_fails(shoal_launch(kernel, 1,
                              SHOAL_ARGS(SHOAL_IN(real, 1), SHOAL_IN(real, 1), SHOAL_OUT(out, 1))),
                 SHOAL_ERROR_ARGUMENT, "`k`");
    assert_fails(
        shoal_launch(kernel, 1,
                     SHOAL_ARGS(SHOAL_IN(real, 1), SHOAL_IN(whole, 1), SHOAL_OUT(whole, 1))),
        SHOAL_ERROR_ARGUMENT, "`y`");
}

TEST(matrices_structs_and_chosen_outputs) {
    typedef struct Body {
        float place[3], mass;
        int32_t cell;
    } Body;
    shoal_kernel *kernel = test_kernel(
        "#version 300 es\n"
        "struct Body { vec3 place; float mass; int cell; };\n"
        "in Body body; in mat3 turn; uniform float gain;\n"
        "out Body moved; out mat2x3 columns; out float unwanted; out float rare;\n"
        "void main() {\n"
        "    moved = Body(turn * body.place, body.mass * gain, body.cell + gl_VertexID);\n"
        "    columns = mat2x3(turn[2], turn[0]);\n"
        "    unwanted = 1.0;\n"
        "    gl_Position = vec4(body.place, 7);\n"
        "    if (gl_VertexID != 5) return;\n"
        "    rare = 2.0;\n"
        "}",
        &vertex);
    Body *bodies = (Body *)test_random_floats(5 * N), *moved = TEST_ARRAY(Body, N);
    float *turn = test_random_floats(9 * N), *columns = TEST_ARRAY(float, 6 * N);
    float *rare = TEST_ARRAY(float, N), *position = TEST_ARRAY(float, 4 * N);
    for (int i = 0; i < N; i++)
        bodies[i].cell = -3 * i;
    shoal_arg args[] = {SHOAL_IN(bodies, N), SHOAL_IN(turn, 9 * N),     SHOAL_VALUE(2),
                        SHOAL_OUT(moved, N), SHOAL_OUT(columns, 6 * N), SHOAL_SKIP,
                        SHOAL_OUT(rare, N),  SHOAL_OUT(position, 4 * N)};
    assert_ok(shoal_launch(kernel, N, args, 8, sizeof *args));
    for (int i = 0; i < N; i++) {
        const float *m = turn + 9 * i, *p = bodies[i].place;
        for (int c = 0; c < 3; c++) {
            assert_float_equal(moved[i].place[c], m[c] * p[0] + m[3 + c] * p[1] + m[6 + c] * p[2],
                               1e-5);
            assert_true(columns[6 * i + c] == m[6 + c] && columns[6 * i + 3 + c] == m[c]);
            assert_true(position[4 * i + c] == p[c]);
        }
        assert_true(moved[i].mass == 2 * bodies[i].mass && position[4 * i + 3] == 7);
        assert_int_equal(moved[i].cell, -2 * i);
        assert_true(rare[i] == (i == 5 ? 2 : 0));
    }
    assert_fails(shoal_launch(kernel, N + 1, args, 8, sizeof *args), SHOAL_ERROR_ARGUMENT,
                 "`body`");
}

TEST(a_range_in_place) {
    shoal_buffer *buffer = test_buffer((float[]){0, 1, 2, 3, 4, 5, 6, 7, 8, 9}, 40);
    assert_ok(shoal_run("#version 330\nin vec3 a; out vec3 b; void main() { b = a.zyx; }", 2,
                        SHOAL_ARGS(SHOAL_RANGE(buffer, 12, 24), SHOAL_RANGE(buffer, 12, 24))));
    assert_memory_equal(test_read(buffer), ((float[]){0, 1, 2, 5, 4, 3, 8, 7, 6, 9}), 40);
}

TEST(an_old_shader_with_a_texture) {
    const char *source = "#version 110\n"
                         "uniform sampler2D texture; uniform float smooth;\n"
                         "attribute vec2 at; varying float level;\n"
                         "float round(float x) { return x * smooth; }\n"
                         "void main() { level = round(texture2D(texture, at).g); }";
    shoal_texture *texture;
    shoal_texture_options options = {.width = 2, .height = 1, .type = SHOAL_TYPE_U8, .channels = 3};
    assert_ok(shoal_texture_create((uint8_t[]){0, 51, 0, 0, 255, 0}, &options, &texture));
    float at[] = {0.1f, 0.5f, 0.9f, 0.5f}, *level = TEST_ARRAY(float, 2);
    assert_ok(shoal_run(source, 2,
                        SHOAL_ARGS(SHOAL_NAMED("texture", SHOAL_TEXTURE(texture)),
                                   SHOAL_NAMED("smooth", SHOAL_VALUE(10)),
                                   SHOAL_NAMED("at", SHOAL_IN(at, 4)),
                                   SHOAL_NAMED("level", SHOAL_OUT(level, 2)))));
    shoal_texture_destroy(texture);
    assert_float_equal(level[0], 2, 1e-6);
    assert_float_equal(level[1], 10, 1e-5);
}

static void fly(const float *speed, float *place) {
    float x = 100, y = 100, u = speed[0], v = speed[1];
    for (int step = 0; step < 10000; step++) {
        float distance = sqrtf(x * x + y * y), cube = distance * distance * distance;
        float ax = -x / cube, ay = -y / cube;
        x += u * 0.1f, y += v * 0.1f;
        u += ax * 0.1f, v += ay * 0.1f;
    }
    place[0] = x, place[1] = y;
}

TEST(orbits) {
    const char *source = "#version 300 es\n"
                         "uniform vec4 start; in vec4 speed; out vec4 place;\n"
                         "vec2 pull(vec2 q) { float r = length(q); return -q / (r * r * r); }\n"
                         "void main() {\n"
                         "    vec4 p = start, v = speed;\n"
                         "    for (int step = 0; step < 10000; step++) {\n"
                         "        vec4 a = vec4(pull(p.xy), pull(p.zw));\n"
                         "        p += v * 0.1;\n"
                         "        v += a * 0.1;\n"
                         "    }\n"
                         "    place = p;\n"
                         "}";
    float start[] = {100, 100, 100, 100},
          known[] = {1098.57214f, 2097.58496f, 3098.85596f, 4099.06543f};
    float *speed = test_random_floats(4 * N), *place = TEST_ARRAY(float, 4 * N);
    for (int i = 0; i < 4 * N; i++)
        speed[i] = i < 4 ? (float)i + 1 : 2.5f + 1.5f * speed[i];
    assert_ok(shoal_run(
        source, N,
        SHOAL_ARGS(SHOAL_VALUES(start, 4), SHOAL_IN(speed, 4 * N), SHOAL_OUT(place, 4 * N))));
    int far = 0;
    for (int i = 0; i < 4 * N; i++) {
        float expected[2];
        fly(speed + i / 2 * 2, expected);
        float error = fabsf(place[i] / (i < 4 ? known[i] : expected[i % 2]) - 1);
        assert_true(error < (i < 4 ? 1e-5 : 1e-3));
        far += error > 1e-5;
    }
    assert_in_range(far, 0, 4 * N / 100);
}

DEVICE_SUITE(CASE(data_of_other_types_is_converted),
             CASE(data_that_would_lose_its_meaning_is_refused),
             CASE(matrices_structs_and_chosen_outputs), CASE(a_range_in_place),
             CASE(an_old_shader_with_a_texture), CASE(orbits))
