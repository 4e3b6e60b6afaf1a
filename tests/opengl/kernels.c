#include "opengl/kernels.h"

#include "shim/workload.h"

#include <string.h>

typedef struct Fixture {
    shoal_context *context;
    shoal_device *device;
    shoal_kernel *kernel;
} Fixture;

static Fixture compile(const char *source) {
    Fixture fixture;
    shim.hidden = NULL;
    assert_ok(open_backend("", &fixture.context, &fixture.device));
    shoal_kernel_options options = {sizeof options, fixture.context};
    assert_ok(shoal_kernel_create(source, &options, &fixture.kernel));
    return fixture;
}

static void finish(const Fixture *fixture) {
    shoal_kernel_destroy(fixture->kernel);
    close_backend(fixture->context);
}

// GLSL can declare neither of these blocks.
void blocks_of_any_layout(void **state) {
    (void)state;
    Fixture fixture = compile(
        "struct Item { @size(12) weight: f32, count: atomic<i32>, @align(32) turn: mat2x2f }\n"
        "struct Settings { turn: mat2x2f, scales: array<vec4f, 2> }\n"
        "@group(0) @binding(0) var<storage, read_write> items: array<Item>;\n"
        "@group(0) @binding(1) var<uniform> settings: Settings;\n"
        "@compute @workgroup_size(8) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
        "    items[id.x].weight *= settings.scales[id.x / 4][id.x % 4];\n"
        "    items[id.x].turn = settings.turn * items[id.x].weight;\n"
        "    atomicSub(&items[0].count, 2);\n"
        "    atomicMin(&items[1].count, -i32(id.x));\n"
        "}");
    struct {
        float weight, gap[2];
        int32_t count;
        float second_gap[4], turn[4], tail[4];
    } items[8] = {0};
    for (int i = 0; i < 8; i++)
        items[i].weight = items[i].gap[0] = 2;
    const float settings[] = {1, 2, 3, 4, 10, 11, 12, 13, 14, 15, 16, 17};
    shoal_buffer *buffer;
    shoal_buffer_options options = {sizeof options, fixture.context};
    assert_ok(shoal_buffer_create(settings, sizeof settings, &options, &buffer));
    shoal_status status =
        shoal_launch(fixture.kernel, 8, SHOAL_ARGS(SHOAL_INOUT(items, 8), SHOAL_BUFFER(buffer)));
    if (shoal_device_get_info(fixture.device)->features & SHOAL_FEATURE_COMPUTE) {
        assert_ok(status);
        for (int i = 0; i < 8; i++) {
            assert_true(items[i].weight == 2 * settings[4 + i] && items[i].gap[0] == 2);
            assert_true(items[i].turn[2] == 3 * items[i].weight);
        }
        assert_int_equal(items[0].count, -16);
        assert_int_equal(items[1].count, -7);
    } else {
        assert_fails(status, SHOAL_ERROR_UNSUPPORTED, "compute");
    }
    shoal_buffer_destroy(buffer);
    finish(&fixture);
}

void casts_between_widths(void **state) {
    (void)state;
    Fixture fixture = compile("#version 450\n#extension GL_ARB_gpu_shader_int64 : require\n"
                              "layout(local_size_x = 1) in;\n"
                              "buffer Reals { layout(row_major) dmat2 square; };\n"
                              "buffer Integers { int64_t integers[2]; };\n"
                              "uniform double real; uniform int64_t integer;\n"
                              "void main() {\n"
                              "    square[0][1] = square[1][1] * real;\n"
                              "    integers[0] = integer;\n"
                              "    integers[1] = packInt2x32(unpackInt2x32(integer).yx);\n"
                              "}");
    double square[] = {0, 0, 0, 3};
    int64_t integers[2];
    shoal_status status =
        shoal_launch(fixture.kernel, 1,
                     SHOAL_ARGS(SHOAL_INOUT_BYTES(square, sizeof square), SHOAL_OUT(integers, 2),
                                SHOAL_VALUE(0.1), SHOAL_VALUE(-2)));
    if (shoal_device_get_info(fixture.device)->features & SHOAL_FEATURE_I64) {
        assert_ok(status);
        assert_true(square[2] == 3 * 0.1 && integers[0] == -2 && integers[1] == -0x100000001);
    } else {
        assert_fails(status, SHOAL_ERROR_UNSUPPORTED, "lacks");
    }
    finish(&fixture);
}

void one_buffer_as_input_and_output(void **state) {
    (void)state;
    Fixture fixture = compile("#version 330\nin vec3 a; out vec3 b; void main() { b = a.zyx; }");
    float values[] = {0, 1, 2, 3, 4, 5};
    shoal_buffer *buffer;
    assert_ok(shoal_buffer_create(values, sizeof values,
                                  &(shoal_buffer_options){.context = fixture.context}, &buffer));
    assert_ok(
        shoal_launch(fixture.kernel, 2, SHOAL_ARGS(SHOAL_BUFFER(buffer), SHOAL_BUFFER(buffer))));
    assert_ok(shoal_buffer_read(buffer, 0, values, sizeof values, NULL));
    assert_memory_equal(values, ((float[]){2, 1, 0, 5, 4, 3}), sizeof values);
    shoal_buffer_destroy(buffer);
    finish(&fixture);
}

void loads_stay_ahead_of_barriers(void **state) {
    (void)state;
    enum { COUNT = 64 };
    Fixture fixture = compile("#version 430\nlayout(local_size_x = 64) in;\n"
                              "buffer Results { uint results[]; }; shared uint tile[64];\n"
                              "void main() {\n"
                              "    uint i = gl_LocalInvocationID.x;\n"
                              "    tile[i] = i; barrier();\n"
                              "    uint first = tile[1]; barrier();\n"
                              "    tile[i] = first + 100u; barrier();\n"
                              "    results[i] = tile[i];\n"
                              "}");
    uint32_t results[COUNT];
    if (shoal_device_get_info(fixture.device)->features & SHOAL_FEATURE_COMPUTE) {
        assert_ok(shoal_launch(fixture.kernel, COUNT, SHOAL_ARGS(SHOAL_OUT(results, COUNT))));
        for (int i = 0; i < COUNT; i++)
            assert_int_equal(results[i], 101);
    }
    finish(&fixture);
}

// More outputs, and wider ones, than one draw can capture; and more vertices than a texture's row.
void attributes_of_any_shape(void **state) {
    (void)state;
    enum { COUNT = 6001, WIDE = 70, SENTINEL = 0x5a };
    Fixture fixture = compile("#version 330\n"
                              "in vec3 point; in uvec3 color; uniform float scale;\n"
                              "flat out uvec3 inverse; out float a, b; out vec3 c; out float d;\n"
                              "out mat3 square; out float wide[70];\n"
                              "void main() {\n"
                              "    inverse = 255u - color;\n"
                              "    a = point.x; b = point.y * scale; c = point.zyx; d = -a;\n"
                              "    square = mat3(point, c, vec3(gl_VertexID));\n"
                              "    for (int i = 0; i < 70; i++) wide[i] = a + float(i);\n"
                              "}");
    static float point[COUNT][3], a[COUNT], b[COUNT], d[COUNT], square[COUNT * 9],
        wide[COUNT * WIDE];
    static uint8_t color[COUNT][3], inverse[COUNT + 1][3];
    for (int i = 0; i < COUNT * 3; i++) {
        point[i / 3][i % 3] = (float)i;
        color[i / 3][i % 3] = (uint8_t)(i * 7);
    }
    memset(inverse, SENTINEL, sizeof inverse);
    assert_ok(shoal_launch(
        fixture.kernel, COUNT,
        SHOAL_ARGS(SHOAL_NAMED("point", SHOAL_IN(point, COUNT)),
                   SHOAL_NAMED("color", SHOAL_IN(color, COUNT)),
                   SHOAL_NAMED("scale", SHOAL_VALUE(2)),
                   SHOAL_NAMED("inverse", SHOAL_INOUT(inverse, COUNT + 1)),
                   SHOAL_NAMED("a", SHOAL_OUT(a, COUNT)), SHOAL_NAMED("b", SHOAL_OUT(b, COUNT)),
                   SHOAL_NAMED("c", SHOAL_OUT(point, COUNT)), SHOAL_NAMED("d", SHOAL_OUT(d, COUNT)),
                   SHOAL_NAMED("square", SHOAL_OUT(square, COUNT * 9)),
                   SHOAL_NAMED("wide", SHOAL_OUT(wide, COUNT * WIDE)))));
    for (int i = 0; i < COUNT; i++) {
        float x = (float)(3 * i);
        assert_true(a[i] == x && b[i] == 2 * (x + 1) && d[i] == -x && point[i][0] == x + 2);
        assert_true(square[9 * i + 5] == x && square[9 * i + 8] == (float)i);
        for (int j = 0; j < 3; j++)
            assert_int_equal(inverse[i][j], 255 - color[i][j]);
        for (int j = 0; j < WIDE; j++)
            assert_true(wide[WIDE * i + j] == x + (float)j);
    }
    assert_int_equal(inverse[COUNT][0], SENTINEL);
    finish(&fixture);
}

// The output is a range that no device can bind directly, of more vertices than one draw takes.
void textures_and_uniform_blocks(void **state) {
    (void)state;
    enum { COUNT = (1 << 20) + 5 };
    Fixture fixture = compile("#version 300 es\n"
                              "uniform sampler2D picture; uniform Gains { vec4 gains[2]; };\n"
                              "out float level;\n"
                              "void main() {\n"
                              "    vec2 at = vec2(float(gl_VertexID % 2) * 0.5 + 0.25, 0.75);\n"
                              "    level = texture2D(picture, at).g * gains[gl_VertexID % 2].y;\n"
                              "}");
    const uint8_t texels[2][2][4] = {{{0}}, {{0, 255}, {0, 51}}};
    const float gains[] = {0, 3, 0, 0, 0, 10, 0, 0};
    shoal_texture *picture;
    shoal_texture_options shape = {sizeof shape, fixture.context, .width = 2, .height = 2,
                                   .type = SHOAL_TYPE_U8};
    assert_ok(shoal_texture_create(texels, &shape, &picture));
    static float levels[COUNT + 2];
    shoal_buffer *buffer;
    shoal_buffer_options options = {sizeof options, fixture.context};
    assert_ok(shoal_buffer_create(NULL, sizeof levels, &options, &buffer));
    assert_ok(shoal_launch(fixture.kernel, COUNT,
                           SHOAL_ARGS(SHOAL_NAMED("picture", SHOAL_TEXTURE(picture)),
                                      SHOAL_NAMED("gains", SHOAL_IN(gains, 8)),
                                      SHOAL_NAMED("level", SHOAL_RANGE(buffer, 4, 4 * COUNT)))));
    assert_ok(shoal_buffer_read(buffer, 0, levels, sizeof levels, NULL));
    assert_true(levels[0] == 0 && levels[COUNT + 1] == 0);
    for (int i = 0; i < COUNT; i++)
        assert_float_equal(levels[1 + i], (i % 2 ? 2 : 3), 1e-5);
    shoal_buffer_destroy(buffer);
    shoal_texture_destroy(picture);
    finish(&fixture);
}

void long_loops_never_pass_as_done(void **state) {
    (void)state;
    Fixture fixture = compile("#version 300 es\nin int rounds; out float count;\n"
                              "void main() {\n"
                              "    count = 0.0;\n"
                              "    for (int i = 0; i < rounds; i++) count += 1.0;\n"
                              "}");
    int rounds[] = {5, 60000, 7};
    float counts[3];
    assert_ok(
        shoal_launch(fixture.kernel, 3, SHOAL_ARGS(SHOAL_IN(rounds, 3), SHOAL_OUT(counts, 3))));
    assert_true(counts[1] == 60000);
    rounds[1] = 100000;
    shoal_status status =
        shoal_launch(fixture.kernel, 3, SHOAL_ARGS(SHOAL_IN(rounds, 3), SHOAL_OUT(counts, 3)));
    assert_true(status ? status == SHOAL_ERROR_FAULT : counts[1] == 100000);
    finish(&fixture);
}
