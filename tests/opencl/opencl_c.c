// OpenCL C through the API, on the best OpenCL device or the one that SHOAL_TEST_DEVICE names.
#include "device/harness.h"
#include "miscompiles/native.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PARTICLE \
    "typedef float real;\n" \
    "struct Tag { uchar bytes[2][3]; short rank; };\n" \
    "typedef struct { float3 position; real mass, charge; struct Tag tag; int id; } Particle;\n"

typedef struct Particle {
    float position[4], mass, charge;
    struct {
        uint8_t bytes[2][3];
        int16_t rank;
    } tag;
    int32_t id, padding[3];
} Particle;

static const char kernels[] = PARTICLE
    "kernel void move(global Particle *particles, Particle change, float3 wind,\n"
    "                 constant real *steps, global const char *unused, char rank) {\n"
    "    global Particle *p = particles + get_global_id(0);\n"
    "    p->position += (change.position + wind) * steps[get_global_id(0)];\n"
    "    p->id += change.id; p->tag.rank = rank;\n"
    "}\n"
    "kernel void number(global uint *const out) {\n"
    "    size_t row = get_global_id(2) * get_global_size(1) + get_global_id(1);\n"
    "    out[row * get_global_size(0) + get_global_id(0)] =\n"
    "        get_work_dim() * 1000 + get_local_size(0) * 100 + get_global_id(1);\n"
    "}\n"
    "kernel __attribute__((reqd_work_group_size(8, 1, 1)))\n"
    "void reverse(global int *data, local int *scratch) {\n"
    "    scratch[7 - get_local_id(0)] = data[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    data[get_global_id(0)] = scratch[get_local_id(0)] / (data[get_global_id(0)] >= 0);\n"
    "}\n"
    "kernel void sample(read_only image2d_t in, sampler_t how, float2 at, global float4 *out) {\n"
    "    out[0] = read_imagef(in, how, at);\n"
    "}\n"
    "kernel void invert(read_only image2d_array_t in, write_only image2d_array_t out) {\n"
    "    int4 at = (int4)(get_global_id(0), get_global_id(1), get_global_id(2), 0);\n"
    "    write_imageui(out, at, 255 - read_imageui(in, at));\n"
    "}\n";

static shoal_kernel *kernel_named(const char *entry) {
    return test_kernel(kernels, &(shoal_kernel_options){.entry = entry});
}

static shoal_status compile(const char *source, shoal_kernel_options options) {
    shoal_kernel *kernel = NULL;
    options.language = SHOAL_LANGUAGE_OPENCL;
    shoal_status status = shoal_kernel_create(source, &options, &kernel);
    shoal_kernel_destroy(kernel);
    return status;
}

TEST(types_are_known_through_typedefs_and_structs) {
    shoal_kernel *kernel = kernel_named("move");
    const shoal_kernel_info *info = shoal_kernel_get_info(kernel);
    assert_int_equal(info->entry_count, 5);
    assert_int_equal(info->param_count, 6);
    assert_int_equal(info->params[0]->layout->stride, sizeof(Particle));
    assert_int_equal(info->params[1]->layout->size, sizeof(Particle));
    assert_int_equal(info->params[2]->layout->size, 16);
    assert_string_equal(info->params[3]->layout->name, "array<f32>");
    const shoal_layout *particle = info->params[1]->layout;
    assert_int_equal(particle->kind, SHOAL_LAYOUT_STRUCT);
    assert_int_equal(particle->count, 5);
    assert_string_equal(particle->members[2].name, "charge");
    assert_int_equal(particle->members[4].offset, offsetof(Particle, id));
    const shoal_member *tag = particle->members[3].layout->members;
    assert_string_equal(tag[0].layout->name, "array<array<u8, 3>, 2>");
    assert_int_equal(tag[1].offset, 6);

    assert_fails(compile(kernels, (shoal_kernel_options){0}), SHOAL_ERROR_USAGE, "reverse");
}

TEST(structs_and_vectors_pass_by_value) {
    Particle *particles = TEST_ARRAY(Particle, 3), change = {{1, 2, 3}, .id = 5};
    const float wind[] = {10, 20, 30}, steps[] = {1, 2, 3};
    const int32_t integers[3] = {0};
    shoal_arg args[] = {SHOAL_INOUT(particles, 3), SHOAL_VALUES(&change, 1), SHOAL_VALUES(wind, 3),
                        SHOAL_IN(steps, 3),        SHOAL_IN_BYTES("", 0),    SHOAL_VALUE(-7)};
    shoal_kernel *kernel = kernel_named("move");
    assert_ok(shoal_launch(kernel, 3, args, 6, sizeof *args));
    for (int i = 0; i < 3; i++) {
        assert_true(particles[i].position[2] == 33 * steps[i]);
        assert_int_equal(particles[i].id, 5);
        assert_int_equal(particles[i].tag.rank, -7);
    }
    args[3] = SHOAL_IN(integers, 3);
    assert_fails(shoal_launch(kernel, 3, args, 6, sizeof *args), SHOAL_ERROR_ARGUMENT, "steps");
    args[3] = SHOAL_IN(steps, 3);
    args[1].element_size = 20;
    assert_fails(shoal_launch(kernel, 3, args, 6, sizeof *args), SHOAL_ERROR_ARGUMENT, "change");
}

TEST(types_that_the_text_hides_still_have_sizes) {
    shoal_kernel *kernel =
        test_kernel("#define PAIR float a; float b\n"
                    "typedef struct { PAIR; int c; } Hidden;\n"
                    "kernel void k(global Hidden *all, Hidden one, global void *raw) {}",
                    NULL);
    const shoal_param *const *params = shoal_kernel_get_info(kernel)->params;
    assert_int_equal(params[0]->layout->stride, 12);
    assert_int_equal(params[1]->layout->kind, SHOAL_LAYOUT_OPAQUE);
    assert_int_equal(params[1]->layout->size, 12);
    assert_int_equal(params[2]->layout->stride, 1);
}

TEST(a_name_may_be_that_of_a_built_in_function) {
    float out;
    shoal_kernel *kernel =
        test_kernel("kernel void mix(global float *length, float step) { *length = step; }",
                    &(shoal_kernel_options){.entry = "mix"});
    assert_ok(shoal_launch(kernel, 1,
                           SHOAL_ARGS(SHOAL_NAMED("step", SHOAL_VALUE(3)),
                                      SHOAL_NAMED("length", SHOAL_OUT(&out, 1)))));
    assert_true(out == 3);
}

TEST(sizes_are_exact_in_each_dimension) {
    uint32_t *out = TEST_ARRAY(uint32_t, 6 * 5 * 7);
    shoal_kernel *kernel = kernel_named("number");
    shoal_launch_options launch = {.threads = {6, 5, 7}, .local_size = {3, 1, 1}};
    assert_ok(shoal_launch_with(kernel, &launch, SHOAL_ARGS(SHOAL_OUT(out, 6 * 5 * 7))));
    for (uint32_t i = 0; i < 6 * 5 * 7; i++)
        assert_int_equal(out[i], 3300 + i / 6 % 5);

    // Part of a buffer, from an offset that no sub-buffer can have.
    shoal_buffer *buffer = test_buffer(NULL, 4096);
    for (uint64_t offset = 1024; offset <= 2052; offset += 1028)
        assert_ok(shoal_launch(kernel, 13, SHOAL_ARGS(SHOAL_RANGE(buffer, offset, 52))));
    const uint32_t *words = test_read(buffer);
    for (uint32_t i = 0; i < 1024; i++)
        assert_int_equal(words[i] >= 1000, (i >= 256 && i < 269) || (i >= 513 && i < 526));

    launch.local_size[0] = 4;
    assert_fails(shoal_launch_with(kernel, &launch, SHOAL_ARGS(SHOAL_OUT(out, 6 * 5 * 7))),
                 SHOAL_ERROR_USAGE, "workgroups");
    assert_int_equal(out[0], 3300);
}

TEST(local_memory_is_sized_at_launch) {
    int32_t data[16];
    for (int i = 0; i < 16; i++)
        data[i] = i;
    data[15] = -1; // a division by zero, which OpenCL C survives
    shoal_kernel *kernel = kernel_named("reverse");
    assert_int_equal(shoal_kernel_get_info(kernel)->local_size[0], 8);
    assert_ok(shoal_launch(kernel, 16, SHOAL_ARGS(SHOAL_INOUT(data, 16), SHOAL_LOCAL(32))));
    for (int i = 0; i < 8; i++)
        assert_int_equal(data[i], 7 - i);
    assert_fails(shoal_launch(kernel, 16, SHOAL_ARGS(SHOAL_INOUT(data, 16), SHOAL_LOCAL(1 << 30))),
                 SHOAL_ERROR_LIMIT, "memory");
}

static void check_sample(shoal_texture *texture, uint32_t flags, float x, const float wanted[4]) {
    float at[] = {x, 0.5F}, out[4];
    assert_ok(shoal_launch(kernel_named("sample"), 1,
                           SHOAL_ARGS(SHOAL_TEXTURE(texture), SHOAL_SAMPLER(flags),
                                      SHOAL_VALUES(at, 2), SHOAL_OUT(out, 4))));
    for (int i = 0; i < 4; i++)
        assert_float_equal(out[i], wanted[i], 0.01);
}

TEST(images_are_sampled) {
    const uint8_t texels[] = {0, 255, 51, 255, 0, 51};
    shoal_texture *texture;
    shoal_texture_options options = {.width = 2, .height = 1, .type = SHOAL_TYPE_U8, .channels = 3};
    assert_ok(shoal_texture_create(texels, &options, &texture));
    check_sample(texture, 0, 9, (float[]){1, 0, 0.2F, 1});
    check_sample(texture, SHOAL_SAMPLE_LINEAR, 1, (float[]){0.5F, 0.5F, 0.2F, 1});
    check_sample(texture, SHOAL_SAMPLE_NORMALIZED, 0.75F, (float[]){1, 0, 0.2F, 1});
    check_sample(texture, SHOAL_SAMPLE_REPEAT, 1.25F, (float[]){0, 1, 0.2F, 1});
    shoal_texture_destroy(texture);

    options.type = SHOAL_TYPE_F32;
    options.channels = 1;
    assert_ok(shoal_texture_create((float[]){3, 4}, &options, &texture));
    check_sample(texture, 0, 1.5F, (float[]){4, 0, 0, 1});
    shoal_texture_destroy(texture);
}

TEST(images_are_written) {
    const uint8_t *texels = (const uint8_t *)test_random_words(5 * 3 * 2);
    for (uint32_t channels = 1; channels <= 4; channels++) {
        shoal_texture *in, *out;
        shoal_texture_options options = {
            .width = 5, .height = 3, .layers = 2, .type = SHOAL_TYPE_U8, .channels = channels};
        assert_ok(shoal_texture_create(texels, &options, &in));
        assert_ok(shoal_texture_create(NULL, &options, &out));
        assert_ok(shoal_launch_with(kernel_named("invert"),
                                    &(shoal_launch_options){.threads = {5, 3, 1}},
                                    SHOAL_ARGS(SHOAL_TEXTURE(in), SHOAL_TEXTURE(out))));
        uint8_t *result = TEST_ARRAY(uint8_t, 30 * channels);
        assert_ok(shoal_texture_read(out, NULL, result, NULL));
        for (uint32_t i = 0; i < 30 * channels; i++)
            assert_int_equal(result[i], i < 15 * channels ? 255 - texels[i] : 0);
        shoal_texture_destroy(in);
        shoal_texture_destroy(out);
    }
}

static const char *write_text(const char *name, const char *text) {
    return test_file(name, text, strlen(text));
}

TEST(macros_includes_and_options_reach_the_compiler) {
    assert_int_equal(mkdir(test_path("a b"), 0700), 0);
    write_text("once.h", "#pragma once\nint ten(void) { return 10; }\n");
    write_text("a b/far.h", "\xef\xbb\xbf#define FAR 100 // no end of line");
    const char *path =
        write_text("main.cl", "#include \"once.h\"\r\n#include \"once.h\"\r\n"
                              "#if 0\r\n#include \"absent.h\"\r\n#endif\r\n"
                              "#include <far.h>\r\n"
                              "kernel void k(global int *out) {\r\n"
                              "    *out = ten() + FAR + ONE + MANY + __LINE__;\r\n}\r\n");
    char build_options[512];
    snprintf(build_options, sizeof build_options, "-DMANY=1000 -I \"%s\"", test_path("a b"));
    shoal_kernel_options options = {
        .macros = (const char *[]){"ONE"}, .macro_count = 1, .build_options = build_options};
    shoal_kernel *kernel;
    int32_t out;
    assert_ok(shoal_kernel_from_file(path, &options, &kernel));
    assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_OUT(&out, 1))));
    shoal_kernel_destroy(kernel);
    assert_int_equal(out, 1119);
    assert_fails(
        compile("kernel void k() {}", (shoal_kernel_options){.build_options = "-nonsense"}),
        SHOAL_ERROR_USAGE, "build options");
}

TEST(errors_point_into_the_users_files_and_nothing_is_printed) {
    write_text("bad.h", "\n\tint f(void) { return /* \xc3\xa9 */ missing; }\n");
    FILE *printed = tmpfile();
    int kept = dup(STDERR_FILENO);
    dup2(fileno(printed), STDERR_FILENO);
    shoal_status status = compile("#include \"bad.h\"\nkernel void k() {\n  other = 1;\n}\n",
                                  (shoal_kernel_options){.name = test_path("bad.cl")});
    dup2(kept, STDERR_FILENO);
    close(kept);
    if (test_info()->type == SHOAL_DEVICE_CPU) // NVIDIA's driver cannot be kept from counting aloud
        assert_int_equal(lseek(fileno(printed), 0, SEEK_END), 0);
    fclose(printed);
    assert_fails(status, SHOAL_ERROR_COMPILE, "bad.h:2:31: error: ");
    assert_fails(status, SHOAL_ERROR_COMPILE, "bad.cl:3:3: error: ");
    assert_fails(status, SHOAL_ERROR_COMPILE, "'other'\n  other = 1;\n  ^");
    assert_fails(compile("\n#include \"absent.h\"\n", (shoal_kernel_options){.name = "k.cl"}),
                 SHOAL_ERROR_COMPILE, "k.cl:2:");
}

// The other image is of integers, and the kernel asks both for their size.
TEST(an_image_that_is_only_measured_needs_no_type) {
    static const char measuring[] =
        "kernel void measure(read_only image2d_t a, read_only image2d_t b, global float *out) {"
        "    out[0] = get_image_width(a) + get_image_height(b) + read_imageui(b, (int2)0).x; }"
        "kernel void other(read_only image2d_t c, global float4 *out) {"
        "    *out = read_imagef(c, (int2)0); }";
    shoal_kernel *kernel = test_kernel(measuring, &(shoal_kernel_options){.entry = "measure"});
    shoal_texture *textures[2];
    shoal_texture_options options = {.width = 5, .height = 1, .type = SHOAL_TYPE_U8, .channels = 1};
    for (int i = 0; i < 2; i++)
        assert_ok(shoal_texture_create((uint8_t[5]){100}, &options, &textures[i]));
    for (int i = 0; i < 2; i++) {
        float out = 0;
        assert_ok(shoal_launch(kernel, 1,
                               SHOAL_ARGS(SHOAL_TEXTURE(textures[0]), SHOAL_TEXTURE(textures[i]),
                                          SHOAL_OUT(&out, 1))));
        assert_true(out == 106);
    }
    shoal_texture_destroy(textures[0]);
    shoal_texture_destroy(textures[1]);
}

// PoCL compiles a kernel again for each workgroup size.
TEST(many_lengths_share_a_few_workgroup_sizes) {
    if (!strstr(test_info()->driver, "Portable Computing Language"))
        skip();
    shoal_kernel *kernel = test_kernel(
        "kernel void k(global uint *y) { y[get_global_id(0)] = get_local_size(0); }", NULL);
    uint32_t *y = TEST_ARRAY(uint32_t, 1030), sizes = 0;
    bool *seen = TEST_ARRAY(bool, 1030);
    for (uint32_t length = 1000; length < 1030; length++) {
        assert_ok(shoal_launch(kernel, length, SHOAL_ARGS(SHOAL_OUT(y, length))));
        assert_true(y[0] && y[length - 1] == y[0]);
        sizes += !seen[y[0]];
        seen[y[0]] = true;
    }
    assert_in_range(sizes, 1, 6);
}

TEST(a_load_from_either_of_two_arrays_sees_a_store) {
    check_either_array("kernel void k(global const int *restrict fixed, global int *restrict "
                       "data)" EITHER_ARRAY_BODY);
}

TEST(a_value_that_equals_a_constant_has_its_complement) {
    check_complement("kernel void k(global int *data)" COMPLEMENT_BODY);
}

TEST(the_least_integer_is_its_own_negative) {
    check_signs("kernel void k(global int *data)" SIGNS_BODY);
}

TEST(a_counter_may_wrap) {
    check_wrapping("kernel void k(global unsigned *data)" WRAPPING_BODY);
}

TEST(a_comparison_fails_for_nan) {
    check_nan("kernel void k(global float *data)" NAN_BODY);
}

TEST(extremes_keep_a_negation) {
    check_negations("kernel void k(global int *data)" NEGATIONS_BODY);
}

// A prime count of threads leaves no choice but workgroups of one.
static void check_runs_once(const char *source) {
    shoal_kernel *kernel = test_kernel(source, NULL);
    static const shoal_launch_options launches[] = {{.threads = {2, 2}, .local_size = {1, 2}},
                                                    {.threads = {4}, .local_size = {1}},
                                                    {.threads = {1031}},
                                                    {.threads = {1030}}};
    uint32_t words[41] = {0}, sum = 0;
    for (int i = 0; i < 41; i++)
        sum = sum * 31 + 1;
    for (size_t i = 0; i < sizeof launches / sizeof *launches; i++) {
        size_t count = launches[i].threads[0] * (launches[i].threads[1] ? 2 : 1);
        uint32_t *runs = TEST_ARRAY(uint32_t, count), *sums = TEST_ARRAY(uint32_t, count);
        assert_ok(shoal_launch_with(
            kernel, &launches[i],
            SHOAL_ARGS(SHOAL_IN(words, 41), SHOAL_INOUT(runs, count), SHOAL_OUT(sums, count))));
        for (size_t k = 0; k < count; k++)
            assert_true(runs[k] == 1 && sums[k] == sum);
    }
}

TEST(a_narrow_workgroup_with_loops_runs_once) {
    check_runs_once(
        "kernel void k(global const uint *words, global uint *runs, global uint *sums) {\n"
        "    size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
        "    runs[at] += 1;\n"
        "    uint sum = 0, k = 0;\n"
        "    if (words[1] == 0)\n"
        "        for (uint i = 0; i < words[0] + 41; i++) sum = sum * 31 + words[i] + 1;\n"
        "    else\n"
        "        sum = 7;\n"
        "    if (words[2] == 0)\n"
        "        while (k < words[0] + 3) sum += words[k++];\n"
        "    do sum += words[k]; while (++k < 9);\n"
        "    sums[at] = sum; }");
    check_runs_once(
        "uint hash(global const uint *words) { uint sum = 0, i = 0;\n"
        "    next: if (i < words[0] + 41) { sum = sum * 31 + words[i++] + 1; goto next; }\n"
        "    return sum; }\n"
        "kernel void k(global const uint *words, global uint *runs, global uint *sums) {\n"
        "    size_t at = get_global_id(1) * get_global_size(0) + get_global_id(0);\n"
        "    runs[at] += 1;\n"
        "    uint sum = words[1] == 0 ? hash(words) : 7, k = 0;\n"
        "    if (words[2] == 0) { one: if (k < words[0] + 3) { sum += words[k++]; goto one; } }\n"
        "    two: sum += words[k];\n"
        "    if (++k < 9) goto two; else sums[at] = sum; }");
}

int main(int argc, char **argv) {
    static const struct CMUnitTest tests[] = {
        CASE(types_are_known_through_typedefs_and_structs),
        CASE(structs_and_vectors_pass_by_value),
        CASE(types_that_the_text_hides_still_have_sizes),
        CASE(a_name_may_be_that_of_a_built_in_function),
        CASE(sizes_are_exact_in_each_dimension),
        CASE(local_memory_is_sized_at_launch),
        CASE(a_narrow_workgroup_with_loops_runs_once),
        CASE(extremes_keep_a_negation),
        CASE(a_counter_may_wrap),
        CASE(a_comparison_fails_for_nan),
        CASE(the_least_integer_is_its_own_negative),
        CASE(a_value_that_equals_a_constant_has_its_complement),
        CASE(a_load_from_either_of_two_arrays_sees_a_store),
        CASE(images_are_sampled),
        CASE(images_are_written),
        CASE(macros_includes_and_options_reach_the_compiler),
        CASE(errors_point_into_the_users_files_and_nothing_is_printed),
        CASE(an_image_that_is_only_measured_needs_no_type),
        CASE(many_lengths_share_a_few_workgroup_sizes)};
    setenv("SHOAL_TEST_DEVICE", "opencl", false);
    return run_on_every_device(tests, sizeof tests / sizeof *tests, argc, argv);
}
