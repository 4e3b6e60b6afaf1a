// Textures of each shape, format and sampling, on every device, against a model of them in C.
#include "device/harness.h"
#include "device/kernels.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { LINEAR = SHOAL_SAMPLE_LINEAR, REPEAT = SHOAL_SAMPLE_REPEAT, MIRROR = SHOAL_SAMPLE_MIRROR };
enum { BORDER = SHOAL_SAMPLE_BORDER, POINTS = 200, MOST = 10, SOURCE_SIZE = 16384 };

typedef struct Model {
    const char *prefix; // of its GLSL type: "", "i" or "u"
    int dimensions, layered;
    shoal_type type;
    int channels;
    uint32_t sampling;
    void *data;
    shoal_texture *texture;
} Model;

// Odd, so that rows start in the middle of words.
static const int sizes[3] = {5, 3, 7};

static int axes_of(const Model *model) {
    return model->dimensions + model->layered;
}

static size_t scalars_of(const Model *model) {
    size_t count = model->channels;
    for (int axis = 0; axis < axes_of(model); axis++)
        count *= sizes[axis];
    return count;
}

static const char *shape_of(const Model *model) {
    static const char *const names[] = {"1D", "1DArray", "2D", "2DArray", "3D"};
    return names[2 * model->dimensions - 2 + model->layered];
}

static void create(Model *model) {
    size_t count = scalars_of(model);
    model->data = model->type == SHOAL_TYPE_F32 ? (void *)test_random_floats(count)
                                                : test_random_words(count);
    for (size_t i = 0; i < count; i++) {
        if (model->type == SHOAL_TYPE_F16) // normal, and below 2
            ((uint16_t *)model->data)[i] = (((uint16_t *)model->data)[i] & 0x8fff) | 0x3000;
        if (model->type == SHOAL_TYPE_I32 || model->type == SHOAL_TYPE_U32)
            ((int32_t *)model->data)[i] %= 1000;
    }
    shoal_texture_options options = {.width = sizes[0],
                                     .height = model->dimensions > 1 ? sizes[1] : 0,
                                     .depth = model->dimensions > 2 ? sizes[2] : 0,
                                     .layers = model->layered ? sizes[model->dimensions] : 0,
                                     .type = model->type,
                                     .channels = model->channels,
                                     .sampling = model->sampling};
    assert_ok(shoal_texture_create(model->data, &options, &model->texture));
}

static double scalar_at(const Model *model, size_t index) {
    switch (model->type) {
    case SHOAL_TYPE_U8:
        return ((uint8_t *)model->data)[index] / (*model->prefix ? 1.0 : 255.0);
    case SHOAL_TYPE_I8:
        return *model->prefix ? ((int8_t *)model->data)[index]
                              : fmax(((int8_t *)model->data)[index] / 127.0, -1);
    case SHOAL_TYPE_F16: {
        int half = ((uint16_t *)model->data)[index], exponent = half >> 10 & 31;
        return exponent ? ldexp(1024 + half % 1024, exponent - 25) * (half >> 15 ? -1 : 1) : 0;
    }
    case SHOAL_TYPE_I32:
        return ((int32_t *)model->data)[index];
    case SHOAL_TYPE_U32:
        return ((uint32_t *)model->data)[index];
    default:
        return ((float *)model->data)[index];
    }
}

static double fetch(const Model *model, const int *at, int channel) {
    size_t index = 0;
    for (int axis = 2; axis >= 0; axis--) {
        if (axis >= axes_of(model))
            continue;
        if (at[axis] < 0 || at[axis] >= sizes[axis])
            return 0;
        index = index * sizes[axis] + at[axis];
    }
    return channel < model->channels ? scalar_at(model, index * model->channels + channel)
                                     : channel == 3;
}

static int wrap(uint32_t sampling, int at, int size) {
    int period = sampling & MIRROR ? 2 * size : size, rest = (at % period + period) % period;
    if (sampling & (REPEAT | MIRROR))
        return rest < size ? rest : period - 1 - rest;
    return sampling & BORDER ? at : at < 0 ? 0 : at < size ? at : size - 1;
}

// One of the texels round a point, and its weight. Bit n of `corner` is the side on axis n.
static double corner_at(const Model *model, const float *point, int offset, bool linear, int corner,
                        int channel, double *weight) {
    int at[3] = {0};
    *weight = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (axis == model->dimensions) { // the layer, if there is one
            at[axis] = wrap(0, (int)lrintf(point[axis]), sizes[axis]);
            break;
        }
        double x = (double)point[axis] * sizes[axis] - (linear ? 0.5 : 0), part = x - floor(x);
        int side = corner >> axis & 1;
        at[axis] = wrap(model->sampling, (int)floor(x) + side + offset, sizes[axis]);
        *weight *= !linear ? 1 : side ? part : 1 - part;
    }
    return fetch(model, at, channel);
}

static double sample(const Model *model, const float *point, int offset, int channel) {
    bool linear = model->sampling & LINEAR && !*model->prefix;
    double sum = 0, weight;
    for (int corner = 0; corner < (linear ? 1 << model->dimensions : 1); corner++) {
        double texel = corner_at(model, point, offset, linear, corner, channel, &weight);
        sum += texel * weight;
    }
    return sum;
}

// Well outside the texture as well as inside, and never on the edge of a texel.
static float *random_points(void) {
    float *points = TEST_ARRAY(float, 4 * POINTS);
    for (int i = 0; i < 4 * POINTS; i++)
        points[i] = ((float)(test_random() % (i < 2 * POINTS ? 64 : 512)) + 0.5f) / 64 -
                    (i < 2 * POINTS ? 0 : 3);
    return points;
}

static void assert_near(double got, double wanted, int model, int result) {
    if (!(fabs(got - wanted) <= 2e-5 + fabs(wanted) * 1e-6))
        fail_msg("texture %d, result %d: %.9g, not %.9g", model, result, got, wanted);
}

// The results for each point: a sample, one with an offset, a fetch, and a gather or the size.
enum { RESULTS = 4 };

static const char *write_sampler(const Model *models, int count) {
    char *source = TEST_ARRAY(char, SOURCE_SIZE);
    FILE *out = fmemopen(source, SOURCE_SIZE, "w");
    fputs("#version 450\nlayout(local_size_x = 64) in;\n"
          "buffer Points { vec4 points[]; };\nbuffer Results { vec4 results[]; };\n",
          out);
    for (int m = 0; m < count; m++) {
        static const char *const swizzles[] = {"x", "xy", "xyz"};
        const Model *model = &models[m];
        const char *axes = swizzles[axes_of(model) - 1], *shape = shape_of(model);
        fprintf(out, "uniform %ssampler%s t%d;\n", model->prefix, shape, m);
        fprintf(out, "void probe%d(%ssampler%s t, vec4 p, uint at) {\n", m, model->prefix, shape);
        fprintf(out, "results[at] = vec4(texture(t, p.%s));\n", axes);
        fprintf(out, "results[at + 1] = vec4(textureLodOffset(t, p.%s, 2.0, ivec3(-7).%s));\n",
                axes, swizzles[model->dimensions - 1]);
        fprintf(out, "results[at + 2] = vec4(texelFetch(t, ivec4(p * 4.0).%s, int(p.w > 4.0)));\n",
                axes);
        if (model->dimensions == 2)
            fprintf(out, "results[at + 3] = vec4(textureGather(t, p.%s, 1));\n}\n", axes);
        else
            fprintf(out, "results[at + 3].%s = textureSize(t, 0) * textureQueryLevels(t);\n}\n",
                    axes);
    }
    fputs("void main() {\nuint i = gl_GlobalInvocationID.x;\n", out);
    for (int m = 0; m < count; m++)
        fprintf(out, "probe%d(t%d, points[i], (i * %d + %d) * %d);\n", m, m, count, m, RESULTS);
    fputs("}\n", out);
    fclose(out);
    return source;
}

static double expected_result(const Model *model, const float *point, int result, int channel) {
    static const int gathered[] = {2, 3, 1, 0};
    int at[] = {(int)(point[0] * 4), (int)(point[1] * 4), (int)(point[2] * 4)};
    double weight;
    if (result < 2)
        return sample(model, point, result ? -7 : 0, channel);
    if (result == 2)
        return point[3] > 4 ? 0 : fetch(model, at, channel);
    if (model->dimensions == 2)
        return corner_at(model, point, 0, true, gathered[channel], 1, &weight);
    return channel < axes_of(model) ? sizes[channel] : 0;
}

static void check_sampling(Model *models, int count) {
    size_t floats = (size_t)POINTS * count * RESULTS * 4;
    float *points = random_points(), *results = TEST_ARRAY(float, floats);
    shoal_arg args[2 + MOST] = {SHOAL_IN(points, 4 * POINTS), SHOAL_OUT(results, floats)};
    for (int m = 0; m < count; m++) {
        create(&models[m]);
        args[2 + m] = SHOAL_TEXTURE(models[m].texture);
    }
    assert_ok(RUN_LENIENT(write_sampler(models, count), POINTS, args, 2 + count, sizeof *args));
    for (int m = 0; m < count; m++)
        shoal_texture_destroy(models[m].texture);
    for (int i = 0; i < (int)floats; i++) {
        int result = i / 4 % RESULTS, m = i / 4 / RESULTS % count, point = i / 4 / RESULTS / count;
        assert_near(results[i], expected_result(&models[m], points + 4 * point, result, i % 4), m,
                    result);
    }
}

TEST(linear_sampling) {
    Model models[] = {
        {"", 1, false, SHOAL_TYPE_F32, 3, LINEAR | REPEAT},
        {"", 1, true, SHOAL_TYPE_F16, 1, LINEAR | BORDER},
        {"", 2, false, SHOAL_TYPE_U8, 4, LINEAR},
        {"", 2, true, SHOAL_TYPE_I8, 2, LINEAR | MIRROR},
        {"", 3, false, SHOAL_TYPE_F32, 1, LINEAR | REPEAT},
    };
    check_sampling(models, sizeof models / sizeof *models);
}

TEST(nearest_sampling) {
    Model models[] = {
        {"", 2, false, SHOAL_TYPE_U8, 3, BORDER},  {"", 3, false, SHOAL_TYPE_F16, 4, MIRROR},
        {"", 1, false, SHOAL_TYPE_F16, 3},         {"u", 1, true, SHOAL_TYPE_U8, 1, REPEAT},
        {"i", 3, false, SHOAL_TYPE_I8, 4, LINEAR}, {"i", 1, false, SHOAL_TYPE_I32, 2, MIRROR},
    };
    check_sampling(models, sizeof models / sizeof *models);
}

// Each thread writes one texel, or tries to outside. Those of one column are left as they were.
static const char *write_painter(const Model *models, int count) {
    char *source = TEST_ARRAY(char, SOURCE_SIZE);
    FILE *out = fmemopen(source, SOURCE_SIZE, "w");
    fputs("#version 450\nlayout(local_size_x = 8, local_size_y = 8) in;\n", out);
    for (int m = 0; m < count; m++)
        fprintf(out, "writeonly uniform %simage%s t%d;\n", models[m].prefix, shape_of(&models[m]),
                m);
    fputs("void main() {\nivec3 p = ivec3(gl_GlobalInvocationID) - 1;\nif (p.x == 2) return;\n"
          "vec4 v = vec4(p.x * 70 - p.y * 90 + p.z) + vec4(0, 1, 2, 3);\n",
          out);
    for (int m = 0; m < count; m++) {
        const char *prefix = models[m].prefix;
        bool flat = axes_of(&models[m]) == 2;
        fprintf(out, "%s imageStore(t%d, p.%s, %svec4(%s));\n", flat ? "if (p.z == 0)" : "", m,
                flat ? "xy" : "xyz", prefix,
                !*prefix         ? "v / 128.0"
                : *prefix == 'u' ? "abs(v)"
                                 : "v");
    }
    fputs("}\n", out);
    fclose(out);
    return source;
}

static double painted(const Model *model, double value) {
    bool is_signed = model->type == SHOAL_TYPE_I8, byte = is_signed || model->type == SHOAL_TYPE_U8;
    double limit = is_signed ? 127 : 255;
    if (*model->prefix) {
        value = *model->prefix == 'u' ? fabs(value) : value;
        return byte ? fmin(fmax(value, -128), limit) : value;
    }
    return byte ? rint(fmin(fmax(value / 128, is_signed ? -1 : 0), 1) * limit) / limit
                : value / 128;
}

TEST(stores_leave_neighbours_alone) {
    Model models[] = {{"", 2, false, SHOAL_TYPE_U8, 1},  {"", 2, false, SHOAL_TYPE_U8, 3},
                      {"", 3, false, SHOAL_TYPE_I8, 4},  {"", 2, true, SHOAL_TYPE_F16, 3},
                      {"", 1, true, SHOAL_TYPE_F16, 4},  {"", 2, false, SHOAL_TYPE_F32, 3},
                      {"u", 2, false, SHOAL_TYPE_U8, 2}, {"i", 3, false, SHOAL_TYPE_I8, 1}};
    enum { COUNT = sizeof models / sizeof *models };
    shoal_arg args[COUNT];
    for (int m = 0; m < COUNT; m++) {
        create(&models[m]);
        args[m] = SHOAL_TEXTURE(models[m].texture);
    }
    assert_ok(shoal_launch_with(test_kernel(write_painter(models, COUNT), LENIENT),
                                &(shoal_launch_options){.threads = {9, 9, 9}}, args, COUNT,
                                sizeof *args));
    for (int m = 0; m < COUNT; m++) {
        Model after = models[m];
        after.data = test_array(scalars_of(&after), shoal_type_size(after.type));
        assert_ok(shoal_texture_read(after.texture, NULL, after.data, NULL));
        shoal_texture_destroy(after.texture);
        for (int i = 0; i < (int)scalars_of(&after); i++) {
            int texel = i / after.channels, x = texel % 5, y = texel / 5 % 3, z = texel / 15;
            assert_near(scalar_at(&after, i),
                        x == 2 ? scalar_at(&models[m], i)
                               : painted(&after, x * 70 - y * 90 + z + i % after.channels),
                        m, i);
        }
    }
}

TEST(atomics_and_loads) {
    const char *source = "#version 430\nlayout(local_size_x = 64) in;\n"
                         "layout(r32ui) uniform uimage2D bins;\n"
                         "layout(rgba8) readonly uniform image1D ramp;\n"
                         "buffer Levels { uint levels[]; };\n"
                         "void main() {\n"
                         "    int i = int(gl_GlobalInvocationID.x);\n"
                         "    imageAtomicAdd(bins, ivec2(i % 4 - 1, 0), 1u);\n"
                         "    memoryBarrierImage();\n"
                         "    levels[i] = uint(imageLoad(ramp, i / 4)[i % 4] * 255.0);\n"
                         "}";
    uint8_t bytes[256];
    for (int i = 0; i < 256; i++)
        bytes[i] = i;
    shoal_texture *bins, *ramp;
    shoal_texture_options options = {
        .width = 2, .height = 2, .type = SHOAL_TYPE_U32, .channels = 1};
    assert_ok(shoal_texture_create(NULL, &options, &bins));
    assert_ok(shoal_texture_create(
        bytes, &(shoal_texture_options){.width = 64, .type = SHOAL_TYPE_U8}, &ramp));
    uint32_t *levels = TEST_ARRAY(uint32_t, 260), counts[4];
    assert_ok(RUN_LENIENT(
        source, 260, SHOAL_ARGS(SHOAL_TEXTURE(bins), SHOAL_TEXTURE(ramp), SHOAL_OUT(levels, 260))));
    assert_ok(shoal_texture_read(bins, NULL, counts, NULL));
    assert_memory_equal(counts, ((uint32_t[]){65, 65, 0, 0}), sizeof counts);
    for (int i = 0; i < 260; i++)
        assert_int_equal(levels[i], i < 256 ? i : 0);
    assert_fails(shoal_run("#version 430\nuniform sampler2D t; buffer B { vec4 b; };\n"
                           "layout(local_size_x = 1) in; void main() { b = texture(t, b.xy); }",
                           1, SHOAL_ARGS(SHOAL_TEXTURE(bins), SHOAL_OUT(TEST_ARRAY(float, 4), 4))),
                 SHOAL_ERROR_ARGUMENT, "it holds u32");
    shoal_texture_destroy(bins);
    shoal_texture_destroy(ramp);
}

TEST(rarer_ways_to_read) {
    const char *source =
        "#version 450\nlayout(local_size_x = 1) in;\n"
        "uniform sampler2D grid; uniform sampler2DRect rectangle; uniform samplerBuffer row;\n"
        "buffer Results { vec4 gathered; float found[5]; };\n"
        "void main() {\n"
        "    const ivec2 offsets[] = {ivec2(0), ivec2(1, 0), ivec2(0, 1), ivec2(2)};\n"
        "    gathered = textureGatherOffsets(grid, vec2(0.25), offsets);\n"
        "    found[0] = textureProj(grid, vec4(1.2, 0.6, 9, 2)).x;\n"
        "    found[1] = texture(rectangle, vec2(2.5, 3.5)).x;\n"
        "    found[2] = texelFetch(row, 7).x + textureSize(row);\n"
        "    found[3] = textureGradOffset(grid, vec2(0.9), vec2(1), vec2(1), ivec2(-1, 0)).x;\n"
        "    while (texelFetchOffset(grid, ivec2(found[4], 0), 0, ivec2(0, 1)).x < 6.5) "
        "found[4]++;\n"
        "}";
    float texels[16], *results = TEST_ARRAY(float, 9);
    for (int i = 0; i < 16; i++)
        texels[i] = (float)i;
    shoal_texture *grid, *row;
    assert_ok(shoal_texture_create(
        texels, &(shoal_texture_options){.width = 4, .height = 4, .channels = 1}, &grid));
    assert_ok(
        shoal_texture_create(texels, &(shoal_texture_options){.width = 16, .channels = 1}, &row));
    assert_ok(shoal_run(source, 1,
                        SHOAL_ARGS(SHOAL_TEXTURE(grid), SHOAL_TEXTURE(grid), SHOAL_TEXTURE(row),
                                   SHOAL_OUT_BYTES(results, 36))));
    shoal_texture_destroy(grid);
    shoal_texture_destroy(row);
    assert_memory_equal(results, ((float[]){0, 1, 4, 10, 6, 14, 23, 14, 3}), 36);
}

TEST(a_sampler_overrides_the_texture) {
    const char *source =
        "@group(0) @binding(0) var picture: texture_2d<f32>;\n"
        "@group(0) @binding(1) var given: sampler;\n"
        "@group(0) @binding(2) var left_out: sampler;\n"
        "@group(0) @binding(3) var<storage, read_write> points: array<vec4f>;\n"
        "fn look(s: sampler, at: vec2f) -> f32 { return textureSampleLevel(picture, s, at, 0).x; "
        "}\n"
        "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
        "    let at = points[id.x].xy;\n"
        "    points[id.x] = vec4f(at, look(given, at), look(left_out, at));\n"
        "}";
    Model own = {"", 2, false, SHOAL_TYPE_F32, 4, MIRROR};
    create(&own);
    Model given = own;
    given.sampling = LINEAR | BORDER;
    float *points = random_points();
    assert_ok(shoal_run(source, POINTS,
                        SHOAL_ARGS(SHOAL_TEXTURE(own.texture), SHOAL_SAMPLER(given.sampling),
                                   SHOAL_SKIP, SHOAL_INOUT(points, 4 * POINTS))));
    shoal_texture_destroy(own.texture);
    for (int i = 0; i < 4 * POINTS; i += 4) {
        assert_near(points[i + 2], sample(&given, points + i, 0, 0), 0, i);
        assert_near(points[i + 3], sample(&own, points + i, 0, 0), 1, i);
    }
}

TEST(only_a_launch_that_uses_an_unsupported_texture_is_refused) {
    static const struct {
        const char *type, *words;
        uint32_t layers;
    } cases[] = {
        {"texture_cube<f32>", "'odd' is a cube map", 6},
        {"texture_depth_2d", "'odd' is a depth"},
        {"texture_multisampled_2d<f32>", "'odd' is multisampled"},
        {"texture_storage_2d<rg11b10ufloat, write>", "'odd' is in a format"},
        {"texture_storage_2d<rgb10a2unorm, read>", "'odd' is in a format"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char source[512];
        snprintf(source, sizeof source,
                 "@group(0) @binding(0) var<storage, read_write> width: u32;\n"
                 "@group(0) @binding(1) var odd: %s;\n"
                 "@compute @workgroup_size(1) fn uses() { width = textureDimensions(odd).x; }\n"
                 "@compute @workgroup_size(1) fn ignores() { width = 7; }",
                 cases[i].type);
        uint32_t width = 0;
        shoal_kernel *kernel = test_kernel(source, &(shoal_kernel_options){.entry = "ignores"});
        assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_OUT(&width, 1))));
        assert_int_equal(width, 7);

        kernel = test_kernel(source, &(shoal_kernel_options){.entry = "uses"});
        const char *notes;
        assert_ok(shoal_kernel_explain(kernel, &notes));
        assert_non_null(strstr(notes, cases[i].words));
        shoal_texture *texture;
        assert_ok(shoal_texture_create(
            NULL, &(shoal_texture_options){.width = 2, .height = 2, .layers = cases[i].layers},
            &texture));
        assert_fails(
            shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_OUT(&width, 1), SHOAL_TEXTURE(texture))),
            SHOAL_ERROR_UNSUPPORTED, cases[i].words);
        shoal_texture_destroy(texture);
    }
}

TEST(bgra_has_blue_first) {
    const char *source =
        "@group(0) @binding(0) var picture: texture_storage_1d<bgra8unorm, write>;\n"
        "@compute @workgroup_size(1) fn main() { textureStore(picture, 0, vec4f(1, 0.2, 0, 1)); }";
    uint8_t texel[4];
    shoal_texture *picture;
    assert_ok(shoal_texture_create(
        NULL, &(shoal_texture_options){.width = 1, .type = SHOAL_TYPE_U8}, &picture));
    assert_ok(shoal_run(source, 1, SHOAL_ARGS(SHOAL_TEXTURE(picture))));
    assert_ok(shoal_texture_read(picture, NULL, texel, NULL));
    shoal_texture_destroy(picture);
    assert_memory_equal(texel, ((uint8_t[]){0, 51, 255, 255}), sizeof texel);
}

DEVICE_SUITE(CASE(linear_sampling), CASE(nearest_sampling), CASE(stores_leave_neighbours_alone),
             CASE(atomics_and_loads), CASE(rarer_ways_to_read),
             CASE(a_sampler_overrides_the_texture),
             CASE(only_a_launch_that_uses_an_unsupported_texture_is_refused),
             CASE(bgra_has_blue_first))
