// What GLSL and SPIR-V kernels reflect as, and how they are refused. No device is opened.
#include "device/harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const shoal_kernel_options compute = {.language = SHOAL_LANGUAGE_GLSL, .name = "k.comp"};
static const shoal_kernel_options vertex = {.language = SHOAL_LANGUAGE_GLSL_VERTEX};

// A line for each parameter: its names, place, layout, and whether it is used, read, written or
// optional.
static const char *describe(const shoal_kernel *kernel) {
    enum { ROOM = 4096 };
    const shoal_kernel_info *info = shoal_kernel_get_info(kernel);
    char *text = TEST_ARRAY(char, ROOM);
    FILE *out = fmemopen(text, ROOM, "w");
    for (uint32_t i = 0; i < info->param_count; i++) {
        const shoal_param *param = info->params[i];
        fputs(param->name, out);
        for (int a = 0; a < 2 && param->aliases[a]; a++)
            fprintf(out, "/%s", param->aliases[a]);
        if (param->group >= 0)
            fprintf(out, " %d.%d", param->group, param->binding);
        fprintf(out, " %s %s%s%s%s\n", param->layout ? param->layout->name : "sampler",
                param->used ? "u" : "-", param->read ? "r" : "", param->written ? "w" : "",
                param->optional ? "o" : "");
    }
    fclose(out);
    return text;
}

// What a compute shader has for its workgroup size, if it declares none.
#define OPEN_SIZE "local_size_x u32 uro\nlocal_size_y u32 uro\nlocal_size_z u32 uro\n"

// The kernel's own SPIR-V must be valid, and reflect as the source does.
static const shoal_kernel *check_params(const char *source, const shoal_kernel_options *options,
                                        const char *expected) {
    shoal_kernel *kernel = test_kernel(source, options);
    assert_string_equal(describe(kernel), expected);
#ifdef TEST_SPIRV
    const void *words;
    size_t size;
    shoal_kernel *again;
    assert_ok(shoal_kernel_get_code(kernel, SHOAL_LANGUAGE_SPIRV, &words, &size));
    assert_ok(shoal_kernel_from_bytes(words, size, NULL, &again));
    assert_string_equal(describe(again), expected);
    shoal_kernel_destroy(again);
#endif
    return kernel;
}

static const shoal_layout *layout_named(const shoal_kernel *kernel, const char *name) {
    const shoal_layout *layout;
    assert_ok(shoal_kernel_find_param(kernel, name, NULL, &layout));
    return layout;
}

static shoal_status compile(const char *source, const shoal_kernel_options *options) {
    shoal_kernel *kernel;
    shoal_status status = shoal_kernel_create(source, options, &kernel);
    shoal_kernel_destroy(kernel);
    return status;
}

TEST(opengl_dialect) {
    const shoal_kernel *kernel = check_params(
        "#version 430\n"
        "uniform float gain = 2.0;\n"
        "buffer Second { vec3 points[]; } second;\n"
        "layout(BINDING = 1) buffer Sums { float sums[]; };\n"
        "layout(binding = 0) buffer Given { float given[]; };\n"
        "layout(binding = 0, std140) uniform Frame { layout(row_major) mat2x3 turn; float time; "
        "};\n"
        "layout(binding = 0, offset = 4) uniform atomic_uint misses;\n"
        "layout(binding = 0, offset = 0) uniform atomic_uint hits;\n"
        "layout(binding = 0, rgba8) uniform image2D canvas;\n"
        "uniform bool idle;\n"
        "layout(location = 3) uniform sampler2D photo;\n"
        "shared vec3 tile[5];\n"
        "void count(atomic_uint counter) { atomicCounterIncrement(counter); }\n"
        "vec4 look(sampler2D picture) { return texture(picture, vec2(0)); }\n"
        "void never() { given[0] = 1.0; }\n"
        "void main() {\n"
        "    sums[0] = given[0] * gain + second.points.length() + imageSize(canvas).x;\n"
        "    tile[0] = look(photo).xyz;\n"
        "    count(hits);\n"
        "    memoryBarrierAtomicCounter();\n"
        "}",
        &compute,
        "given/Given 0.0 array<f32> ur\n"
        "Frame 0.0 Frame -\n"
        "counters0 0.0 counters0 urw\n"
        "canvas 0.0 vec4<f32> u\n"
        "sums/Sums 0.1 array<f32> uw\n"
        "second/points/Second 0.2 array<vec3<f32>> u\n"
        "photo 0.3 vec4<f32> ur\n"
        "gain f32 uro\n"
        "idle bool -\n" OPEN_SIZE);
    const shoal_kernel_info *info = shoal_kernel_get_info(kernel);
    assert_int_equal(info->workgroup_memory, 80);
    assert_true(info->whole_workgroups);
    assert_int_equal(info->params[3]->format_type, SHOAL_TYPE_U8);
    assert_int_equal(layout_named(kernel, "points")->stride, 16);
    const shoal_layout *turn = layout_named(kernel, "Frame.turn");
    assert_int_equal(turn->stride, 4);
    assert_int_equal(turn->element->stride, 16);
    assert_int_equal(layout_named(kernel, "Frame")->members[1].offset, 48);
}

TEST(vulkan_dialect) {
    const shoal_kernel *kernel =
        check_params("#version 450\n"
                     "#extension GL_EXT_shader_16bit_storage : require\n"
                     "layout(local_size_x = 8, local_size_x_id = 0, local_size_y = 2) in;\n"
                     "layout(push_constant) uniform Push { float a; int b; } push;\n"
                     "layout(constant_id = 3) const int N = 4;\n"
                     "layout(set = 1, binding = 0) buffer Halves { float16_t halves[]; };\n"
                     "layout(set = 0, binding = 2) uniform sampler filtering;\n"
                     "layout(set = 0, binding = 1) uniform texture2D photo;\n"
                     "shared float tile[N * 2 + 1];\n"
                     "void main() {\n"
                     "    vec4 texel = texture(sampler2D(photo, filtering), vec2(push.a));\n"
                     "    halves[0] = float16_t(texel.x + tile[0]);\n"
                     "}",
                     &compute,
                     "photo 0.1 vec4<f32> ur\n"
                     "filtering 0.2 sampler uro\n"
                     "halves/Halves 1.0 array<f16> uw\n"
                     "local_size_x u32 uro\n"
                     "push/Push Push ur\n"
                     "N i32 uro\n");
    const shoal_kernel_info *info = shoal_kernel_get_info(kernel);
    assert_memory_equal(info->local_size, ((uint32_t[]){8, 2, 1}), sizeof info->local_size);
    assert_int_equal(info->workgroup_memory, 36);
    assert_int_equal(info->features, SHOAL_FEATURE_COMPUTE | SHOAL_FEATURE_STORAGE_16);
}

TEST(attributes) {
    const shoal_kernel *kernel = check_params(
        "#version 300 es\n"
        "struct Body { vec3 place; float mass; ivec2 cell; };\n"
        "layout(location = 0) out Body moved;\n"
        "layout(location = 0) in Body body;\n"
        "#if !GL_ES\nin vec3 spare;\n#endif\n"
        "uniform float step;\n"
        "in mat3 turn;\n"
        "in vec3 spare;\n"
        "void main() { gl_Position = vec4(turn[0], step); moved = body; moved.mass += 1.0; }",
        &vertex,
        "moved array<Body> uwo\n"
        "body array<Body> ur\n"
        "step f32 ur\n"
        "turn array<mat3x3<f32>> ur\n"
        "spare array<vec3<f32>> -\n"
        "gl_Position array<vec4<f32>> uwo\n");
    assert_int_equal(layout_named(kernel, "body")->stride, 24);
    assert_int_equal(layout_named(kernel, "turn")->stride, 36);
    assert_int_equal(layout_named(kernel, "spare")->stride, 12);
    assert_int_equal(shoal_kernel_get_info(kernel)->features, 0);
}

TEST(every_vertex_version) {
    static const char *const versions[] = {
        "100", "110", "120", "130", "140", "150 compatibility", "300 es", "330 core", "410", "460"};
    for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
        char source[512];
        snprintf(source, sizeof source,
                 "#version %s\n#if __VERSION__ == %d\nattribute vec2 at;\n#endif\n"
                 "uniform sampler2D texture; varying vec4 color;\n"
                 "void main() { color = texture2D(texture, at) * float(gl_VertexID); }",
                 versions[i], (int)strtol(versions[i], NULL, 10));
        check_params(
            source, &vertex,
            "texture 0.0 vec4<f32> ur\nat array<vec2<f32>> ur\ncolor array<vec4<f32>> uwo\n");
    }
}

TEST(text_as_people_save_it) {
    static const char *const heads[] = {"\xef\xbb\xbf#version 310 es\r\n",
                                        "\n\n  #  version 310 es // note\n",
                                        "/* a\r\nb */ // c\r\n\r\n#version 310 es\r",
                                        "// no version\n", "#version 430\n#line 90\n"};
    for (size_t i = 0; i < sizeof heads / sizeof *heads; i++) {
        char source[256];
        snprintf(source, sizeof source,
                 "%slayout(binding = 0) buffer B { unsigned int b[]; };\r\nvoid main() { b[0]++; }",
                 heads[i]);
        check_params(source, &compute, "b/B 0.0 array<u32> urw\n" OPEN_SIZE);
    }
}

TEST(macros_and_includes) {
    static const char shared[] = "#pragma once\r\nbuffer B { TYPE b[SIZE + ON]; };";
    static const char broken[] = "\nint f() { return nothing; }";
    static const char endless[] = "#include \"endless.h\"\n";
    test_file("shared.h", shared, strlen(shared));
    test_file("broken.h", broken, strlen(broken));
    test_file("endless.h", endless, strlen(endless));
    const char *macros[] = {"TYPE=ivec2", "SIZE=1 + 2", "ON"}, *folders[] = {test_path("")};
    shoal_kernel_options options = compute;
    options.macros = macros;
    options.macro_count = 3;
    options.include_folders = folders;
    options.include_folder_count = 1;
    check_params("#version 430\n#include \"shared.h\"\n#include <shared.h>\nvoid main() {}",
                 &options, "b/B 0.0 array<vec2<i32>, 4> -\n" OPEN_SIZE);
    assert_fails(compile("#include \"broken.h\"", &options), SHOAL_ERROR_COMPILE, "broken.h:2:18:");
    assert_fails(compile("#include \"endless.h\"", &options), SHOAL_ERROR_COMPILE, "include guard");
    assert_fails(compile("\n#include \"absent.h\"", &options), SHOAL_ERROR_COMPILE,
                 "k.comp:2:1: error: cannot find absent.h");
    shoal_kernel_options beside = {.name = test_path("beside.comp")};
    assert_fails(compile("#include \"broken.h\"", &beside), SHOAL_ERROR_COMPILE, "broken.h:2:");
    macros[2] = "ON=1\nvoid main() {}";
    assert_fails(compile("", &options), SHOAL_ERROR_USAGE, "line break");
    macros[2] = "=1";
    assert_fails(compile("", &options), SHOAL_ERROR_USAGE, "NAME=VALUE");
}

TEST(errors_point_at_the_cause) {
    static const char *const cases[][2] = {
        {"\r\n#version 430\r\nvoid main() {\r\n\tunsigned int x = 1u + y;\r\n}",
         "k.comp:4:24: error: 'y': undeclared identifier\n\tunsigned int x = 1u + y;\n"
         "\t                      ^"},
        {"void main() { int k = 1; k = k + 1; k = 1.5; }", "k.comp:1:39: "},
        {"void main() { float x = 1.0 float z; }", "k.comp:1:29: error: syntax error"},
        {"void main() {\n  int x;\n\n", "k.comp:2:9: "},
        {"void mane() {}", "add void main()"},
        {"void f();\nvoid main() { f(); }", "k.comp:1:6: error: 'f' is called, but has no body"},
        {"int\xc2\xa0x;", "k.comp:1:4: error: GLSL takes only printable ASCII"},
        {"void f() { f(); }\nvoid main() { f(); }", "k.comp:1:6: error: 'f' is recursive"},
        {"#version 999\n", "k.comp:1:10: error: there is no such version"},
        {"int x;\n#version 430\n", "k.comp:2:1: error: only comments may come before #version"},
        {"#version 430 void main() {}", "k.comp:1:14: "},
        {"layout(push_constant) uniform P { int p; };\nvoid main() { q; }", "k.comp:2:15: "},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(compile(cases[i][0], &compute), SHOAL_ERROR_COMPILE, cases[i][1]);
}

TEST(refusals_name_what_is_lacking) {
    static const char *const cases[][2] = {
        {"uniform sampler2D t[2]; void main() {}", "'t' is an array"},
        {"buffer B { int b; } blocks[2]; void main() {}", "'blocks' is an array of blocks"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(compile(cases[i][0], &compute), SHOAL_ERROR_UNSUPPORTED, cases[i][1]);
}

static shoal_status compile_requiring(const char *extension, const char *body) {
    char source[400];
    snprintf(source, sizeof source, "#version 450\n#extension %s : require\n%s\nvoid main() {}",
             extension, body);
    return compile(source, &compute);
}

TEST(an_extension_that_cannot_be_had_is_explained) {
    static const char *const cases[][3] = {
        {"GL_XY_cooperative_matrix", "", "adds another kind of cooperative matrices"},
        {"GL_NV_cooperative_matrix2", "", "k.comp:2:1: error: GL_NV_cooperative_matrix2 adds"},
        {"GL_XY_something", "", "GL_XY_something adds one vendor's feature"},
        {"GL_EXT_shared_memory_block", "shared Tile { int tile; };", "adds shared blocks"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_fails(compile_requiring(cases[i][0], cases[i][1]), SHOAL_ERROR_COMPILE, cases[i][2]);
}

TEST(an_extension_compiles_or_names_the_glslang_that_it_needs) {
    static const char *const extensions[][2] = {
        {"GL_KHR_cooperative_matrix", "needs glslang 13.0 or later"},
        {"GL_EXT_integer_dot_product", "needs glslang 15.2 or later"}};
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        shoal_status status = compile_requiring(extensions[i][0], "");
        if (HAS_CURRENT_COMPILERS || !status)
            assert_ok(status);
        else
            assert_fails(status, SHOAL_ERROR_COMPILE, extensions[i][1]);
    }
}

// glslang recurses for each term, deeper than a thread's usual stack allows.
TEST(a_very_long_expression) {
    enum { TERMS = 20000 };
    char *source = TEST_ARRAY(char, 2 * TERMS + 64);
    char *end = source + sprintf(source, "void main() { int a = 1; a = a");
    for (int i = 0; i < TERMS; i++)
        end += sprintf(end, "+a");
    sprintf(end, "; }");
    assert_ok(compile(source, &compute));
}

#ifdef TEST_SPIRV
TEST(spirv_is_validated) {
    const void *code;
    size_t size;
    shoal_kernel *kernel = test_kernel("buffer B { int b; }; void main() { b += 7; }", &compute);
    assert_ok(shoal_kernel_get_code(kernel, SHOAL_LANGUAGE_SPIRV, &code, &size));
    uint32_t *words = memcpy(TEST_ARRAY(uint32_t, size / 4), code, size);
    for (size_t i = 0; i < size / 4; i++)
        words[i] = __builtin_bswap32(words[i]);
    assert_ok(shoal_kernel_from_bytes(words, size, NULL, &kernel));
    shoal_kernel_destroy(kernel);
    assert_fails(shoal_kernel_from_bytes(code, size - 2, NULL, &kernel), SHOAL_ERROR_COMPILE,
                 "cut short");

    enum { INTEGER_ADD = 128, FLOAT_ADD };
    memcpy(words, code, size);
    for (size_t i = 5; i < size / 4; i += words[i] >> 16)
        words[i] += (words[i] & 0xffff) == INTEGER_ADD ? FLOAT_ADD - INTEGER_ADD : 0;
    assert_fails(shoal_kernel_from_bytes(words, size, NULL, &kernel), SHOAL_ERROR_COMPILE, "FAdd");
}
#define SPIRV_CASES CASE(spirv_is_validated)
#else
#define SPIRV_CASES
#endif

static void *compile_several(void *result) {
    int *failures = result;
    for (int i = 0; i < 4; i++) {
        char source[128];
        snprintf(source, sizeof source, "// %p\nbuffer B { int b; }; void main() { b = %d %s; }",
                 result, i, i % 2 ? "+" : "");
        *failures += compile(source, &compute) != (i % 2 ? SHOAL_ERROR_COMPILE : SHOAL_OK);
    }
    return NULL;
}

TEST(threads_compile_at_once) {
    pthread_t threads[4];
    int failures[4] = {0};
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, compile_several, &failures[i]), 0);
    for (int i = 0; i < 4; i++) {
        pthread_join(threads[i], NULL);
        assert_int_equal(failures[i], 0);
    }
}

SUITE(CASE(threads_compile_at_once), CASE(opengl_dialect), CASE(vulkan_dialect), CASE(attributes),
      CASE(every_vertex_version), CASE(text_as_people_save_it), CASE(macros_and_includes),
      CASE(errors_point_at_the_cause), CASE(refusals_name_what_is_lacking),
      CASE(an_extension_that_cannot_be_had_is_explained),
      CASE(an_extension_compiles_or_names_the_glslang_that_it_needs), CASE(a_very_long_expression),
      SPIRV_CASES)
