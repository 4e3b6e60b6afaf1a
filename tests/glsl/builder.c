// Kernels built from parts, one-line maps, and the check of a C struct.
#include "device/harness.h"

enum { N = 300 };

static shoal_status try_to_build(shoal_kernel_parts parts) {
    shoal_kernel *kernel;
    shoal_status status = shoal_kernel_build(&parts, NULL, &kernel);
    shoal_kernel_destroy(kernel);
    return status;
}

typedef struct Shape {
    float center[2];
    uint32_t sides, padding;
} Shape;

static void check_parts(const shoal_kernel_parts *parts) {
    shoal_kernel *kernel;
    assert_ok(shoal_kernel_build(parts, NULL, &kernel));
    assert_int_equal(shoal_kernel_get_info(kernel)->local_size[0], 4);
    Shape *shapes = TEST_ARRAY(Shape, N);
    float *out = TEST_ARRAY(float, N);
    for (uint32_t i = 0; i < N; i++)
        shapes[i] = (Shape){{0, (float)i}, i % 5};
    assert_ok(shoal_launch(kernel, N,
                           SHOAL_ARGS(SHOAL_IN(shapes, N), SHOAL_VALUE(0.5), SHOAL_OUT(out, N))));
    shoal_kernel_destroy(kernel);
    for (uint32_t i = 0; i < N; i++)
        assert_true(out[i] == (float)((i ^ 3) + (i ^ 3) % 5) * 0.5f);
}

TEST(wgsl_parts) {
    check_parts(&(shoal_kernel_parts){
        .params = "shapes: array<Shape>, // what to measure, in order\r\n scale: f32; out: "
                  "array<f32, 300>,",
        .structs = "struct Shape { center: vec2f, sides: u32 }",
        .constants = "const LAST = 3u; // of a tile",
        .shared = "var<workgroup> tile: array<f32, LAST + 1>;",
        .helpers = "fn measure(s: Shape) -> f32 { return s.center.y + f32(s.sides); }",
        .body = "tile[local_invocation_index] = measure(shapes[i]);\n"
                "workgroupBarrier();\n"
                "out[id.x] = tile[LAST - i % 4] * scale",
        .local_size = {4}});
}

TEST(glsl_parts) {
    check_parts(
        &(shoal_kernel_parts){.language = SHOAL_LANGUAGE_GLSL,
                              .params = "Shape[] shapes, float scale /* , unused */; float id[]",
                              .structs = "struct Shape { vec2 center; uint sides; };",
                              .constants = "const uint LAST = 3;",
                              .shared = "shared float tile[LAST + 1];",
                              .helpers = "float measure(Shape s) { return s.center.y + s.sides; }",
                              .body = "uint i = gl_GlobalInvocationID.x;\n"
                                      "tile[i % 4] = measure(shapes[i]);\n"
                                      "barrier();\n"
                                      "id[i] = tile[LAST - i % 4] * scale; // done",
                              .local_size = {4}});
}

TEST(maps) {
    float *a = test_random_floats(N), *c = TEST_ARRAY(float, N), shift[] = {1, 2, 3};
    float(*triples)[3] = (float(*)[3])test_random_floats(3 * N);
    int32_t *steps = TEST_ARRAY(int32_t, N);
    shoal_buffer *counts;
    assert_ok(
        shoal_buffer_create(NULL, 4 * N, &(shoal_buffer_options){.type = SHOAL_TYPE_I32}, &counts));
    for (int round = 1; round <= 2; round++) {
        assert_ok(shoal_map("c[i] = a[i] * s + (t[i] + shift).z; counts[i] += step", N,
                            SHOAL_ARGS(SHOAL_NAMED("a", SHOAL_IN(a, N)),
                                       SHOAL_NAMED("s", SHOAL_VALUE(round * 0.5)),
                                       SHOAL_NAMED("t", SHOAL_IN(triples, N)),
                                       SHOAL_NAMED("shift", SHOAL_VALUES(shift, 3)),
                                       SHOAL_NAMED("counts", SHOAL_BUFFER(counts)),
                                       SHOAL_NAMED("step", SHOAL_VALUE(-round)),
                                       SHOAL_NAMED("c", SHOAL_OUT(c, N)))));
        for (int i = 0; i < N; i++)
            assert_float_equal(c[i], a[i] * (float)round * 0.5f + triples[i][2] + 3, 1e-5);
    }
    assert_ok(shoal_buffer_read(counts, 0, steps, 4 * N, NULL));
    shoal_buffer_destroy(counts);
    for (int i = 0; i < N; i++)
        assert_int_equal(steps[i], -3);
}

TEST(a_map_has_shapes_and_numbers_that_fit_their_use) {
    float table[2][3] = {{1, 2, 3}, {4, 5, 6}}, turned[3][2];
    shoal_array wide = {SHOAL_TYPE_F32, SHOAL_SHAPE(2, 3)};
    shoal_array tall = {SHOAL_TYPE_F32, SHOAL_SHAPE(3, 2)};
    assert_ok(shoal_map("b[id.x, id.y] = select(a[id.y, id.x] * n, f32(shape(a)[1]), id.x >= n)",
                        SHOAL_INFER_THREADS,
                        SHOAL_ARGS(SHOAL_NAMED("a", SHOAL_IN_ARRAY(table, &wide)),
                                   SHOAL_NAMED("b", SHOAL_OUT_ARRAY(turned, &tall)),
                                   SHOAL_NAMED("n", SHOAL_VALUE(2)))));
    assert_memory_equal(turned, ((float[]){2, 8, 4, 10, 3, 3}), sizeof turned);
}

// The address of a description says nothing of the shape that it has now.
TEST(a_launch_on_a_buffer_follows_its_description) {
    shoal_buffer *buffer = test_buffer(NULL, 6 * sizeof(uint32_t));
    size_t shape[2];
    shoal_array array = {SHOAL_TYPE_U32, 2, shape};
    for (size_t turn = 0; turn < 4; turn++) {
        shape[0] = 2 + turn / 2;
        shape[1] = 6 / shape[0];
        assert_ok(
            shoal_map("a[1, 0] += 1", 1,
                      SHOAL_ARGS(SHOAL_NAMED("a", SHOAL_DESCRIBED(SHOAL_BUFFER(buffer), &array)))));
    }
    assert_memory_equal(test_read(buffer), ((uint32_t[]){0, 0, 2, 2, 0, 0}), 6 * sizeof(uint32_t));
}

TEST(maps_need_names_and_types) {
    float x[1];
    assert_fails(shoal_map("", 1, SHOAL_ARGS(SHOAL_OUT(x, 1))), SHOAL_ERROR_USAGE, "argument 1");
    assert_fails(shoal_map("", 1, SHOAL_ARGS(SHOAL_NAMED("x: f32, y", SHOAL_OUT(x, 1)))),
                 SHOAL_ERROR_USAGE, "identifier");
    assert_fails(shoal_map("", 1, SHOAL_ARGS(SHOAL_NAMED("x", SHOAL_OUT_BYTES(x, 4)))),
                 SHOAL_ERROR_ARGUMENT, "the type of `x`");
    assert_fails(shoal_map("x[i] = y", 1, SHOAL_ARGS(SHOAL_NAMED("x", SHOAL_OUT(x, 1)))),
                 SHOAL_ERROR_COMPILE, "body:1:8: ");
}

TEST(errors_point_into_the_parts) {
    static const struct {
        shoal_kernel_parts parts;
        const char *words;
    } cases[] = {
        {{.params = "a: f32, b: array<f33>", .body = ""}, "params:1:18: "},
        {{.params = "a: f32, b: array<f33>", .body = ""},
         "\na: f32, b: array<f33>\n                 ^"},
        {{.params = "float[] a", .body = ""}, "set the language to GLSL"},
        {{.params = "a: f32, i: u32", .body = ""}, "params:1:9: error: 'i' is the thread's index"},
        {{.helpers = "\nfn f() -> u32 { return g; }", .body = ""}, "helpers:2:24: "},
        {{.body = "let a = 1;\r\nlet b = (a"}, "body:2:11: "},
        {{.language = SHOAL_LANGUAGE_GLSL, .params = "float a, flaot b", .body = ""},
         "params:1:10: "},
        {{.language = SHOAL_LANGUAGE_GLSL, .params = "a: f32", .body = ""}, "TYPE NAME"},
        {{.language = SHOAL_LANGUAGE_GLSL, .body = "int a;\n  a = b;"},
         "body:2:7: error: 'b': undeclared identifier\n  a = b;\n      ^"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(try_to_build(cases[i].parts), SHOAL_ERROR_COMPILE, cases[i].words);
    assert_fails(try_to_build((shoal_kernel_parts){0}), SHOAL_ERROR_USAGE, "body");

    shoal_kernel *kernel;
    shoal_kernel_parts parts = {.params = "a: array<u32>",
                                .constants = "override at = 9u;",
                                .body = "a[0] = 1;\na[at] = 2;"};
    assert_ok(shoal_kernel_build(&parts, &(shoal_kernel_options){.checked = true}, &kernel));
    assert_fails(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_OUT(TEST_ARRAY(uint32_t, 2), 2))),
                 SHOAL_ERROR_FAULT, "body:2:");
    shoal_kernel_destroy(kernel);
}

TEST(c_structs_are_compared) {
    typedef struct Good {
        float mass, padding[3], place[3];
        int32_t cell;
        float spin, tail[3];
    } Good;
    typedef struct Tight {
        float mass, place[3];
    } Tight;
    shoal_kernel *kernel;
    assert_ok(shoal_kernel_build(
        &(shoal_kernel_parts){.structs =
                                  "struct Body { mass: f32, place: vec3f, cell: i32, spin: f32 }",
                              .params = "bodies: array<Body>, one: Body, plain: array<f32>",
                              .body = ""},
        NULL, &kernel));
    shoal_field fields[] = {SHOAL_FIELD(Good, mass), SHOAL_FIELD(Good, padding),
                            SHOAL_FIELD(Good, place), SHOAL_FIELD(Good, cell),
                            SHOAL_FIELD(Good, spin)};
    assert_ok(shoal_kernel_check_struct(kernel, "bodies", sizeof(Good), fields, 5));
    assert_ok(shoal_kernel_check_struct(kernel, "one", 36, fields, 5));
    assert_fails(shoal_kernel_check_struct(kernel, "bodies", 36, fields, 5), SHOAL_ERROR_ARGUMENT,
                 "48 bytes in the kernel and 36 in C");
    assert_fails(shoal_kernel_check_struct(kernel, "bodies", sizeof(Good), fields, 4),
                 SHOAL_ERROR_ARGUMENT, "`Body.spin`");
    assert_fails(shoal_kernel_check_struct(kernel, "plain", 4, fields, 1), SHOAL_ERROR_ARGUMENT,
                 "no members");
    fields[2] = (shoal_field)SHOAL_FIELD(Tight, place);
    assert_fails(shoal_kernel_check_struct(kernel, "bodies", sizeof(Good), fields, 5),
                 SHOAL_ERROR_ARGUMENT, "`Body.place` is at offset 16 in the kernel and 4 in C");
    fields[0].size = sizeof(double);
    assert_fails(shoal_kernel_check_struct(kernel, "bodies", sizeof(Good), fields, 5),
                 SHOAL_ERROR_ARGUMENT, "change its type");
    shoal_kernel_destroy(kernel);
}

DEVICE_SUITE(CASE(wgsl_parts), CASE(glsl_parts), CASE(maps),
             CASE(a_map_has_shapes_and_numbers_that_fit_their_use),
             CASE(a_launch_on_a_buffer_follows_its_description), CASE(maps_need_names_and_types),
             CASE(errors_point_into_the_parts), CASE(c_structs_are_compared))
