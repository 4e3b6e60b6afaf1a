// Binding arguments, and checking them against the kernel.
#include "device/harness.h"
#include "device/kernels.h"

#include <string.h>

TEST(by_name_by_binding_and_by_position) {
    uint32_t x[] = {1, 2, 3}, y[] = {10, 20, 30};
    assert_ok(shoal_run(AXPY, 3,
                        SHOAL_ARGS(SHOAL_NAMED("s", SHOAL_VALUE(2)), SHOAL_IN(x, 3),
                                   SHOAL_NAMED("0.1", SHOAL_INOUT(y, 3)))));
    assert_memory_equal(y, ((uint32_t[]){12, 24, 36}), sizeof y);
}

TEST(a_refusal_names_the_cause_and_changes_nothing) {
    float a[4] = {1, 2, 3, 4}, c[4] = {9, 9, 9, 9};
    double doubles[4] = {0};
    shoal_arg in = SHOAL_IN(a, 4), out = SHOAL_OUT(c, 4);
    shoal_buffer *constant, *integers;
    assert_ok(
        shoal_buffer_create(a, sizeof a, &(shoal_buffer_options){.constant = true}, &constant));
    assert_ok(
        shoal_buffer_create(NULL, 16, &(shoal_buffer_options){.type = SHOAL_TYPE_I32}, &integers));
    const struct {
        shoal_arg args[4];
        size_t count;
        const char *words;
    } cases[] = {
        {{in, in}, 2, "`c` is missing"},
        {{in, in, out, in}, 4, "too many arguments; kernel main takes a, b, c"},
        {{in, SHOAL_NAMED("bee", in), out}, 3, "nothing named `bee`"},
        {{in, SHOAL_NAMED("a", in), out}, 3, "`a` is given twice"},
        {{SHOAL_IN(doubles, 4), in, out}, 3, "the data is f64; convert it to f32"},
        {{SHOAL_BUFFER(integers), in, out}, 3, "the data is i32"},
        {{in, in, in}, 3, "the kernel writes `c`"},
        {{out, in, out}, 3, "only reads `a`"},
        {{in, in, SHOAL_BUFFER(constant)}, 3, "its buffer is constant"},
        {{in, in, SHOAL_VALUE(1.0)}, 3, "not a value"},
        {{in, SHOAL_SAMPLER(0), out}, 3, "`b` takes an array or a buffer"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_fails(shoal_run(ADD, 4, cases[i].args, cases[i].count, sizeof(shoal_arg)),
                     SHOAL_ERROR_ARGUMENT, cases[i].words);
        assert_memory_equal(c, ((float[]){9, 9, 9, 9}), sizeof c);
    }
    assert_fails(shoal_buffer_write(constant, 0, c, 4, NULL), SHOAL_ERROR_USAGE, "constant");
    assert_ok(shoal_run(ADD, 4, SHOAL_ARGS(in, SHOAL_BUFFER(constant), out)));
    assert_true(c[3] == 8);
    shoal_buffer_destroy(constant);
    shoal_buffer_destroy(integers);
}

TEST(what_the_entry_point_does_decides_not_the_declaration) {
    static const char source[] = WRITE(0, only_read, "array<u32>") WRITE(1, unused, "array<u32>")
        WRITE(2, y, "array<u32>") "fn helper(i: u32) -> u32 { return only_read[i]; }\n" MAIN(
            "1", "y[i] = helper(i);");
    uint32_t x = 7, y = 0, unused = 5;
    assert_ok(shoal_run(source, 1, SHOAL_ARGS(SHOAL_IN(&x, 1), SHOAL_SKIP, SHOAL_OUT(&y, 1))));
    assert_int_equal(y, 7);
    assert_ok(shoal_run(source, 1,
                        SHOAL_ARGS(SHOAL_INOUT(&x, 1), SHOAL_OUT(&unused, 1), SHOAL_OUT(&y, 1))));
    assert_true(x == 7 && unused == 0);
    assert_fails(shoal_run(source, 1, SHOAL_ARGS(SHOAL_NAMED("y", SHOAL_OUT(&y, 1)))),
                 SHOAL_ERROR_ARGUMENT, "`only_read` is missing");
}

static const char settings[] =
    "struct Settings { count: i32, tint: vec3f, turn: mat2x2f }\n" UNIFORM(0, settings, "Settings")
        READ(1, gain, "f32") WRITE(2, y, "array<f32>") "override bias = 100.0;\n" MAIN(
            "1", "y[0] = f32(settings.count) + bias; y[1] = settings.tint.z * gain;"
                 "y[2] = settings.turn[1][0];");

TEST(values_are_converted_and_laid_out) {
    float y[3];
    double flat[] = {-3, 0, 0, 2, 10, 20, 30, 40}, tint[] = {0, 0, 4};
    int turn[] = {1, 2, 3, 4};
    shoal_arg gain = SHOAL_NAMED("gain", SHOAL_VALUE(0.5)), out = SHOAL_NAMED("y", SHOAL_OUT(y, 3));
    assert_ok(shoal_run(settings, 1, SHOAL_ARGS(SHOAL_VALUES(flat, 8), gain, out)));
    assert_memory_equal(y, ((float[]){97, 1, 30}), sizeof y);

    shoal_arg members[] = {SHOAL_NAMED("settings.count", SHOAL_VALUE(5)),
                           SHOAL_NAMED("tint", SHOAL_VALUES(tint, 3)),
                           gain,
                           out,
                           SHOAL_NAMED("bias", SHOAL_VALUE(1)),
                           SHOAL_NAMED("0.0.turn", SHOAL_VALUES(turn, 4))};
    assert_ok(shoal_run(settings, 1, members, 6, sizeof *members));
    assert_memory_equal(y, ((float[]){6, 2, 3}), sizeof y);
    assert_fails(shoal_run(settings, 1, members, 5, sizeof *members), SHOAL_ERROR_ARGUMENT,
                 "`settings.turn` has no value");

    struct {
        int32_t count, padding[3];
        float tint[4], turn[4];
    } whole = {1, {0}, {0, 0, 8}, {0, 0, 9}};
    shoal_arg forms[] = {SHOAL_VALUES(&whole, 1), SHOAL_IN(&whole, 1),
                         SHOAL_BUFFER(test_buffer(&whole, sizeof whole))};
    for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
        assert_ok(shoal_run(settings, 1, SHOAL_ARGS(forms[i], gain, out)));
        assert_memory_equal(y, ((float[]){101, 4, 9}), sizeof y);
    }
    assert_fails(shoal_run(settings, 1, SHOAL_ARGS(SHOAL_VALUES(flat, 7), gain, out)),
                 SHOAL_ERROR_ARGUMENT, "takes 8 numbers, not 7");
    assert_fails(shoal_run(settings, 1, SHOAL_ARGS(SHOAL_IN_BYTES(&whole, 32), gain, out)),
                 SHOAL_ERROR_ARGUMENT, "needs 48 bytes");
}

TEST(a_value_that_does_not_fit_is_refused) {
    uint32_t x = 1, y = 0;
    shoal_arg bad[] = {SHOAL_VALUE(-1), SHOAL_VALUE(2.5), SHOAL_VALUE((uint64_t)1 << 32)};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_fails(shoal_run(AXPY, 1, SHOAL_ARGS(SHOAL_IN(&x, 1), SHOAL_OUT(&y, 1), bad[i])),
                     SHOAL_ERROR_ARGUMENT, "`s` takes u32, which cannot hold");
    assert_ok(shoal_run(AXPY, 1,
                        SHOAL_ARGS(SHOAL_IN(&x, 1), SHOAL_OUT(&y, 1), SHOAL_VALUE(4294967295.0))));
    assert_int_equal(y, UINT32_MAX);
}

static const char swizzle[] =
    READ(0, x, "array<vec3f>") WRITE(1, y, "array<vec3f>") MAIN("64", "y[i] = x[i].zxy;");

TEST(tight_vec3_is_repacked_where_its_shape_is_known) {
    static const size_t counts[] = {5, 200001};
    for (size_t n = 0; n < sizeof counts / sizeof *counts; n++) {
        size_t count = counts[n];
        float(*x)[3] = (void *)test_random_floats(3 * count),
        (*y)[3] = test_array(count, sizeof *y);
        assert_ok(shoal_run(swizzle, count, SHOAL_ARGS(SHOAL_IN(x, count), SHOAL_OUT(y, count))));
        for (size_t i = 0; i < count; i++)
            assert_true(y[i][0] == x[i][2] && y[i][1] == x[i][0] && y[i][2] == x[i][1]);
    }
    float flat[12] = {0}, padded[1][4] = {{1, 2, 3, 4}}, out[1][4] = {{5, 5, 5, 5}};
    assert_ok(shoal_run(swizzle, 1, SHOAL_ARGS(SHOAL_IN(padded, 1), SHOAL_OUT(out, 1))));
    assert_memory_equal(out, ((float[]){3, 1, 2, 0}), sizeof out);
    assert_fails(shoal_run(swizzle, 4, SHOAL_ARGS(SHOAL_IN(flat, 12), SHOAL_OUT(out, 1))),
                 SHOAL_ERROR_ARGUMENT, "stride of 16");
    assert_fails(
        shoal_run(swizzle, 3, SHOAL_ARGS(SHOAL_BUFFER(test_buffer(flat, 36)), SHOAL_OUT(out, 1))),
        SHOAL_ERROR_ARGUMENT, "stride of 16");
}

TEST(padded_structs_and_a_header_before_an_array) {
    static const char source[] =
        "struct Body { mass: f32, place: vec3f }\nstruct List { count: u32, items: array<u32> "
        "}\n" WRITE(0, bodies, "array<Body>") READ(1, list, "List")
            MAIN("4", "bodies[i].place.y += bodies[i].mass * f32(list.count + list.items[i])"
                      " + f32(arrayLength(&list.items));");
    struct {
        float mass, place[3];
    } tight[] = {{2, {1, 1, 1}}, {3, {5, 5, 5}}};
    struct {
        float mass, padding[3], place[4];
    } padded[] = {{2, {7, 7, 7}, {1, 1, 1, 7}}};
    struct {
        float mass, place[5];
    } wrong[4] = {0};
    uint32_t list[] = {10, 1, 2};
    assert_ok(shoal_run(source, 2, SHOAL_ARGS(SHOAL_INOUT(tight, 2), SHOAL_IN(list, 3))));
    assert_memory_equal(tight, ((float[]){2, 1, 25, 1, 3, 5, 43, 5}), sizeof tight);
    assert_ok(RUN_LENIENT(source, 1, SHOAL_ARGS(SHOAL_INOUT(padded, 1), SHOAL_IN(list, 1))));
    assert_memory_equal(padded, ((float[]){2, 7, 7, 7, 1, 21, 1, 7}), sizeof padded);
    assert_fails(shoal_run(source, 1, SHOAL_ARGS(SHOAL_INOUT(wrong, 4), SHOAL_IN(list, 3))),
                 SHOAL_ERROR_ARGUMENT, "stride of 32");
}

TEST(constants_come_from_the_kernel_or_the_launch) {
    static const char source[] =
        "override width: u32; override step = 1u;\n" WRITE(0, y, "array<u32>")
            MAIN("width, 2", "y[i + id.y * 8] = step;");
    shoal_arg width = SHOAL_NAMED("width", SHOAL_VALUE(3));
    shoal_kernel *kernel =
        test_kernel(source, &(shoal_kernel_options){.constants = &width, .constant_count = 1});
    shoal_launch_options one_group = {.groups = {1}};
    uint32_t y[12];
    assert_ok(shoal_launch_with(kernel, &one_group, SHOAL_ARGS(SHOAL_OUT(y, 12))));
    assert_memory_equal(y, ((uint32_t[]){1, 1, 1, 0, 0, 0, 0, 0, 1, 1, 1, 0}), sizeof y);
    assert_ok(shoal_launch_with(kernel, &one_group,
                                SHOAL_ARGS(SHOAL_OUT(y, 12), SHOAL_VALUE(2), SHOAL_VALUE(5))));
    assert_memory_equal(y, ((uint32_t[]){5, 5, 0, 0, 0, 0, 0, 0, 5, 5, 0, 0}), sizeof y);
    assert_fails(shoal_run(source, 1, SHOAL_ARGS(SHOAL_OUT(y, 12))), SHOAL_ERROR_ARGUMENT,
                 "`width` is missing");
}

TEST(a_local_size_sets_the_constant_that_decides_it_or_is_refused) {
    static const char source[] =
        "override n: u32; var<workgroup> ids: array<u32, n>;\n" WRITE(0, y, "array<u32>")
            MAIN("n", "ids[i % n] = i; workgroupBarrier(); y[i] = ids[n - 1 - i % n];");
    uint32_t y[6], settled[3];
    shoal_launch_options options = {
        .groups = {2}, .local_size = {3}, .prepared_local_size = settled};
    assert_ok(shoal_launch_with(test_kernel(source, NULL), &options, SHOAL_ARGS(SHOAL_OUT(y, 6))));
    assert_memory_equal(y, ((uint32_t[]){2, 1, 0, 5, 4, 3}), sizeof y);
    assert_fails(shoal_launch_with(test_kernel(CHURN, NULL), &options,
                                   SHOAL_ARGS(SHOAL_OUT(y, 6), SHOAL_VALUE(1))),
                 SHOAL_ERROR_USAGE, "the kernel's workgroup is 1, 1, 1");
    options.local_size[0] = 0;
    assert_ok(shoal_prepare(test_kernel(source, NULL), &options,
                            SHOAL_ARGS(SHOAL_OUT(y, 6), SHOAL_VALUE(3)), NULL));
    assert_memory_equal(settled, ((uint32_t[]){3, 1, 1}), sizeof settled);
}

TEST(a_large_uniform_as_a_value) {
    static const char source[] = UNIFORM(0, table, "array<vec4u, 512>") WRITE(1, y, "array<u32>")
        MAIN("64", "y[i] = table[i].w;");
    uint32_t *table = test_random_words(2048), y[512];
    assert_ok(shoal_run(source, 512, SHOAL_ARGS(SHOAL_VALUES(table, 2048), SHOAL_OUT(y, 512))));
    for (size_t i = 0; i < 512; i++)
        assert_int_equal(y[i], table[4 * i + 3]);
}

TEST(a_caller_built_against_other_structs) {
    struct {
        size_t size;
        uint64_t threads[SHOAL_MAX_DIMENSIONS];
        uint64_t beyond;
    } shorter = {offsetof(shoal_launch_options, groups), {2}, UINT64_MAX};
    struct {
        shoal_arg arg;
        uint64_t newer;
    } longer[3] = {0};
    uint32_t x[] = {3, 4}, y[2];
    longer[0].arg = SHOAL_IN(x, 2);
    longer[1].arg = SHOAL_OUT(y, 2);
    longer[2].arg = SHOAL_VALUE(2);
    assert_ok((shoal_launch_with)(test_kernel(AXPY, NULL), (const shoal_launch_options *)&shorter,
                                  &longer[0].arg, 3, sizeof *longer));
    assert_true(y[0] == 6 && y[1] == 8);
}

TEST(a_shared_binding_means_the_variable_that_the_entry_point_uses) {
    static const char source[] = WRITE(0, words, "array<u32>") WRITE(0, reals, "array<f32>")
        MAIN("1", "words[i] = 3;") "@compute @workgroup_size(1) fn other() { reals[0] = 1.5; }";
    uint32_t word = 0;
    float real = 0;
    assert_ok(shoal_launch(test_kernel(source, &(shoal_kernel_options){.entry = "main"}), 1,
                           SHOAL_ARGS(SHOAL_NAMED("0.0", SHOAL_OUT(&word, 1)))));
    assert_ok(shoal_launch(test_kernel(source, &(shoal_kernel_options){.entry = "other"}), 1,
                           SHOAL_ARGS(SHOAL_NAMED("0.0", SHOAL_OUT(&real, 1)))));
    assert_true(word == 3 && real == 1.5F);
}

DEVICE_SUITE(CASE(by_name_by_binding_and_by_position),
             CASE(a_refusal_names_the_cause_and_changes_nothing),
             CASE(what_the_entry_point_does_decides_not_the_declaration),
             CASE(values_are_converted_and_laid_out), CASE(a_value_that_does_not_fit_is_refused),
             CASE(tight_vec3_is_repacked_where_its_shape_is_known),
             CASE(padded_structs_and_a_header_before_an_array),
             CASE(constants_come_from_the_kernel_or_the_launch),
             CASE(a_local_size_sets_the_constant_that_decides_it_or_is_refused),
             CASE(a_large_uniform_as_a_value), CASE(a_caller_built_against_other_structs),
             CASE(a_shared_binding_means_the_variable_that_the_entry_point_uses))
