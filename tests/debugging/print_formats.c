// GLSL's debugPrintfEXT: its formats, in compute and vertex kernels and in SPIR-V.
#include "debugging/lines.h"

#include <stdio.h>
#include <string.h>

#define EXTENSION "#extension GL_EXT_debug_printf : enable\n"
#define SHADER(head, body) \
    "#version 450\n" EXTENSION head "layout(local_size_x = 1) in; uniform uint z;\n" \
    "void main() { int n = int(z); float f = float(z);\n" body "\n}\n"

static void print_once(const char *source) {
    lines_start();
    assert_ok(shoal_launch(NAMED(source, "k.comp"), 1, SHOAL_ARGS(SHOAL_VALUE(0U))));
}

TEST(conversions_flags_widths_and_vectors) {
    print_once(SHADER(
        "",
        "debugPrintfEXT(\"%d %i %u %x %X %o %d %u\\n\", n - 5, 6, z - 1u, 255u, 255, 8, z, n - 1);"
        "debugPrintfEXT(\"%f %1.2f %e %G %g %a\", f + 0.5, 3.1415, 1500.0, 1e-10, 100.0, 1.5);"
        "debugPrintfEXT(\"[%8u] [%08x] [%-4d] [%+d] [%#x] [%.3d] [%7.1f]\", 42u, 42u, 1, 2, 16u, "
        "7, f);"
        "debugPrintfEXT(\"%1.1v4f; %v2d; %v3u\", vec4(f, 1, 2, 3), ivec2(-1, n), bvec3(n == 0));"
        "debugPrintfEXT(\"100%% %d\", z == 0u, f, mat2(f));"
        "debugPrintfEXT(\"\");"));
    assert_int_equal(line_count(), 6);
    assert_string_equal(line_at(0),
                        "k.comp:5: thread (0, 0, 0): -5 6 4294967295 ff FF 10 0 4294967295");
    assert_string_equal(values_at(1), "0.500000 3.14 1.500000e+03 1E-10 100 0x1.8p+0");
    assert_string_equal(values_at(2), "[      42] [0000002a] [1   ] [+2] [0x10] [007] [    0.0]");
    assert_string_equal(values_at(3), "0.0, 1.0, 2.0, 3.0; -1, 0; 1, 1, 1");
    assert_string_equal(values_at(4), "100% 1");
}

#define TYPES "#extension GL_EXT_shader_explicit_arithmetic_types : enable\n"

TEST(wide_and_narrow_values) {
    if (test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64)) {
        print_once(SHADER(TYPES,
                          "uint64_t big = 0x2000000000000001ul + z;"
                          "debugPrintfEXT(\"%lu %lx %ul %ld %v2lu %ul %.17g %lf\", big, big, big,"
                          "-int64_t(big), u64vec2(z, 1), z, 0.1lf + f, 2.0lf);"));
        assert_string_equal(values_at(0),
                            "2305843009213693953 2000000000000001 2000000000000001 "
                            "-2305843009213693953 0, 1 0l 0.10000000000000001 2.000000");
    }
    if (test_device_has(SHOAL_FEATURE_I8 | SHOAL_FEATURE_I16 | SHOAL_FEATURE_F16)) {
        print_once(SHADER(TYPES, "debugPrintfEXT(\"%d %u %d %g\", int8_t(n - 3), uint8_t(z + 200u),"
                                 "int16_t(n - 300), float16_t(f + 1.5));"));
        assert_string_equal(values_at(0), "-3 200 -300 1.5");
    }
}

TEST(text_stays_text) {
    print_once(SHADER("",
                      "debugPrintfEXT(\"\\\"; } // /* uniform buffer sample gl_VertexID #x \\\\ "
                      "%%n %%s\\t%u\", z);"));
    assert_string_equal(values_at(0),
                        "\"; } // /* uniform buffer sample gl_VertexID #x \\ %n %s\t0");
}

TEST(names_and_formats_may_be_outside_ascii) {
    static const char header[] = "#define SHOW debugPrintfEXT(\"é\")\n"
                                 "void show() { debugPrintfEXT(\"π ≈ %.2f\", 3.14); }\n";
    const char *included = test_file("größe.h", header, sizeof header - 1);
    shoal_kernel *kernel =
        NAMED(SHADER("#include \"größe.h\"\n",
                     "show(); SHOW; debugPrintfEXT(\"\\xc3\\251\\\\xff\\x41\\177ab\");"),
              test_path("内核"));
    lines_start();
    assert_ok(shoal_launch(kernel, 1, SHOAL_ARGS(SHOAL_VALUE(0U))));
    assert_memory_equal(line_at(0), included, strlen(included));
    assert_string_equal(values_at(0), "π ≈ 3.14");
    assert_non_null(strstr(line_at(1), "内核:6: thread (0, 0, 0): é"));
    assert_string_equal(values_at(2), "é\\xffA\177ab");
    assert_fails(shoal_kernel_create(SHADER("", "unknown();"),
                                     &(shoal_kernel_options){.name = "é.comp"}, &kernel),
                 SHOAL_ERROR_COMPILE, "é.comp:5:");
}

TEST(a_format_that_does_not_match_is_a_compile_error) {
    static const char *const cases[][2] = {
        {"\"%d\", f",
         "k.comp:5: error: debugPrintfEXT has '%d' for value 1, whose type needs '%f'"},
        {"\"%d %f\", n, z", "value 2, whose type needs '%u'"},
        {"\"%f\", vec3(f)", "needs '%v3f'"},
        {"\"%v2d\", ivec4(n)", "needs '%v4d'"},
        {"\"%lu\", z", "needs '%u'"},
        {"\"%f\", mat2(f)", "scalars and vectors"},
        {"\"%d %d\", n", "no value for '%d'"},
        {"\"%s\", n", "does not know '%s'"},
        {"\"%n\", n", "does not know '%n'"},
        {"\"%*d\", n, n", "does not know '%*'"},
        {"\"%v5f\", f", "does not know '%v'"},
        {"\"50%\"", "does not know '%'"},
        {"\"%99999999999d\", n", "at most 200"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char source[512];
        shoal_kernel *kernel;
        snprintf(source, sizeof source, SHADER("", "debugPrintfEXT(%s);"), cases[i][0]);
        assert_fails(
            shoal_kernel_create(source, &(shoal_kernel_options){.name = "k.comp"}, &kernel),
            SHOAL_ERROR_COMPILE, cases[i][1]);
    }
}

TEST(a_vertex_kernel_prints) {
    float x[] = {1, 2, 3}, y[3];
    lines_start();
    shoal_kernel *kernel =
        NAMED("#version 450\n" EXTENSION "in float x; out float y;\n"
              "void main() { y = x; debugPrintfEXT(\"%d: %g\", gl_VertexID, x); }",
              "v.vert");
    shoal_status status = shoal_launch(kernel, 3, SHOAL_ARGS(SHOAL_IN(x, 3), SHOAL_OUT(y, 3)));
    if (!test_device_has(SHOAL_FEATURE_COMPUTE)) {
        assert_fails(status, SHOAL_ERROR_UNSUPPORTED, "lacks printing");
        return;
    }
    assert_ok(status);
    assert_int_equal(line_count(), 3);
    assert_string_equal(line_at(2), "v.vert:4: thread (2, 0, 0): 2: 3");
}

TEST(spirv_and_saved_kernels_print) {
    const void *words;
    size_t size;
    shoal_kernel *kernels[2];
    shoal_kernel *kernel = NAMED(SHADER("", "debugPrintfEXT(\"z = %03u\", z);"), "k.comp");
    assert_ok(shoal_kernel_get_code(kernel, SHOAL_LANGUAGE_SPIRV, &words, &size));
    assert_ok(shoal_kernel_from_bytes(words, size, NULL, &kernels[0]));
    assert_ok(shoal_kernel_save(kernel, test_path("printf.shoal")));
    assert_ok(shoal_kernel_from_file(test_path("printf.shoal"), NULL, &kernels[1]));
    for (size_t i = 0; i < 2; i++) {
        lines_start();
        assert_ok(shoal_launch(kernels[i], 1, SHOAL_ARGS(SHOAL_VALUE(7U))));
        shoal_kernel_destroy(kernels[i]);
        assert_string_equal(line_at(0), "k.comp:5: thread (0, 0, 0): z = 007");
    }
}

DEVICE_SUITE(CASE(conversions_flags_widths_and_vectors), CASE(wide_and_narrow_values),
             CASE(text_stays_text), CASE(names_and_formats_may_be_outside_ascii),
             CASE(a_format_that_does_not_match_is_a_compile_error), CASE(a_vertex_kernel_prints),
             CASE(spirv_and_saved_kernels_print))
