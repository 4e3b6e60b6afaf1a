// GLSL that glslang mistranslates or refuses unless Shoal works round it, and what Shoal refuses.
#include "spirv/support.h"

#define CELLS "layout(local_size_x = 1) in; layout(binding = 0) buffer Cells { float cells[4]; };\n"

static void expect_cells(const char *source, const float wanted[4]) {
    float *cells = TEST_ARRAY(float, 4);
    assert_ok(shoal_launch(test_kernel(source, NULL), 1, SHOAL_ARGS(SHOAL_INOUT(cells, 4))));
    assert_memory_equal(cells, wanted, 4 * sizeof *cells);
}

static void expect_refusal(const char *source, shoal_status status, const char *words) {
    shoal_kernel *kernel;
    assert_fails(shoal_kernel_create(source, NULL, &kernel), status, words);
}

TEST(the_body_of_a_do_has_its_own_scope) {
    expect_cells("#version 430\n" CELLS "#define ONCE(n) bool again = ++cells[n] < 4.0;\n"
                 "void main() { bool again = false;\n"
                 "  do bool again = ++cells[0] < 4.0; while (again);\n"
                 "  do ONCE(1) while (again);\n"
                 "  do if (again) cells[2] = 5.0; else cells[3]++; while (cells[3] < 3.0); }",
                 (float[]){1, 1, 0, 3});
}

TEST(an_array_may_hold_one_array_of_matrices) {
    expect_cells("#version 430\n" CELLS "const mat2 pair[2] = {mat2(1), mat2(2)};\n"
                 "const mat2 built[1][2] = mat2[1][2](mat2[2](mat2(3), mat2(4)));\n"
                 "const mat2 listed[1][2] = {{mat2(5), {{6, 0}, {0, 7}}}}, named[1][2] = {pair};\n"
                 "void main() { double wide[1][2] = {{0.3, 0.1}};\n"
                 "  cells = float[](built[0][1][0].x, listed[0][1][1].y, named[0][1][0].x,\n"
                 "                  float(wide[0][1] == 0.1lf)); }",
                 (float[]){4, 7, 2, 1});
}

TEST(a_uniforms_default_may_be_a_list_of_one) {
    expect_cells("#version 430\n" CELLS "struct S { mat2 m; };\n"
                 "uniform mat2 one[1] = {mat2(3)}; uniform float row[1][2] = {{1, 2}};\n"
                 "uniform S s = {mat2(5)}; uniform float deep[1][2][2] = {{{1, 2}, {3, 4}}};\n"
                 "uniform vec2 pairs[1][2] = {{{1, 2}, {3, 10}}};\n"
                 "void main() { cells = float[](one[0][1].y, row[0][1], s.m[0].x,\n"
                 "  deep[0][1][1] + pairs[0][1].y); }",
                 (float[]){3, 2, 5, 14});
}

#define FETCH \
    "#version 430\n" CELLS "int slot = 0;\n" \
    "int fetch(out int a, out int b, int c) { a = 7; b = 2; slot = 3; return c; }\n"

TEST(a_converted_out_argument_is_placed_before_the_call) {
    expect_cells(FETCH "void main() { fetch(cells[slot], cells[slot + 1], 0); }",
                 (float[]){7, 2, 0, 0});
    expect_cells(FETCH "void main() { int at = 1; fetch(cells[at], at, 0); }",
                 (float[]){0, 7, 0, 0});
    expect_cells(FETCH "void main() { int at = 0, spare;\n"
                       "  cells[3] = float(fetch(cells[at++], spare, at++ + 4)); }",
                 (float[]){7, 0, 0, 5});
    expect_refusal(FETCH "void main() { int b; fetch(cells[slot > 0 ? slot++ : 0], b, 0); }",
                   SHOAL_ERROR_UNSUPPORTED, "put the index in a variable");
}

#define FIRST "#version 450\n" CELLS "layout(constant_id = 0) const int first = 4;\n"
#define SECOND(value) \
    "layout(constant_id = 1) const int second = " value ";\n" \
    "void main() { cells[0] = first; cells[1] = second; }"

TEST(a_default_cannot_depend_on_another_constant) {
    expect_refusal(FIRST SECOND("first"), SHOAL_ERROR_COMPILE, "4:35: error: 'second'");
    expect_refusal(FIRST "const int two = 2, twice = first * two;\n" SECOND("twice + 1"),
                   SHOAL_ERROR_COMPILE, "'second'");
    expect_refusal(FIRST "layout(local_size_y_id = 2) in;\n" SECOND("int(gl_WorkGroupSize.y)"),
                   SHOAL_ERROR_COMPILE, "'second'");
    expect_cells(FIRST "const int twice = first * 2, two = 2;\n" SECOND("two"),
                 (float[]){4, 2, 0, 0});
}

TEST(extensions_that_became_part_of_glsl_may_be_required) {
    expect_cells(
        "#version 330\n"
        "#extension GL_ARB_compute_shader : require\n"
        "#extension GL_ARB_arrays_of_arrays : require\n"
        "#extension GL_ARB_shader_precision : require\n"
        "#ifdef GL_ARB_arrays_of_arrays\n"
        "layout(std430) buffer;\n" CELLS
        "void main() { float sample[1][1]; sample[0][0] = 4.0; cells[1] = sample[0][0]; }\n"
        "#endif\n",
        (float[]){0, 4, 0, 0});
}

TEST(an_old_vertex_kernel_gets_its_extensions) {
    const char *source = "#version 330\n"
                         "#extension GL_ARB_gpu_shader5 : require\n"
                         "#extension GL_ARB_shader_storage_buffer_object : require\n"
                         "layout(binding = 0, std430) buffer Table { int table[]; };\n"
                         "in int sample;\n"
                         "flat out int ones;\n"
                         "void main() { ones = bitCount(sample) + table[gl_VertexID]; }\n";
    const int32_t table[] = {100, 200}, samples[] = {7, -1};
    int32_t *ones = TEST_ARRAY(int32_t, 2);
    assert_ok(shoal_run(source, 2,
                        SHOAL_ARGS(SHOAL_NAMED("table", SHOAL_IN(table, 2)),
                                   SHOAL_NAMED("sample", SHOAL_IN(samples, 2)),
                                   SHOAL_NAMED("ones", SHOAL_OUT(ones, 2)))));
    assert_memory_equal(ones, ((int32_t[]){103, 232}), 2 * sizeof *ones);
}

// With only their literals rounded to f32, the last two would be 6 and 2.
TEST(variables_are_not_folded_and_literals_are_not_rounded_alone) {
    expect_cells("#version 450\n" CELLS "void main() { float size = 0.1, huge = 1e10;\n"
                 "  cells[0] = mod(1.0, size); cells[1] = float(int(huge));\n"
                 "  cells[2] = floor(0.7 * 10.0); cells[3] = ceil(0.1 * 10.0); }",
                 (float[]){0.09999999F, 0x1p31F, 7, 1});
}

TEST(derivatives_are_refused) {
    expect_refusal("#version 450\n"
                   "#extension GL_NV_compute_shader_derivatives : require\n"
                   "layout(local_size_x = 4, derivative_group_linearNV) in;\n"
                   "layout(binding = 0) buffer Slopes { float slopes[]; };\n"
                   "void main() { slopes[0] = dFdx(slopes[gl_LocalInvocationIndex]); }",
                   SHOAL_ERROR_UNSUPPORTED, "derivatives");
}

static void read_shared_blocks(Arena *arena, __attribute__((unused)) void *state) {
    compile_text(arena, "OpCapability Shader OpCapability WorkgroupMemoryExplicitLayoutKHR");
}

TEST(shared_blocks_are_refused_in_spirv_too) {
    run_in_arena(read_shared_blocks, NULL, SHOAL_ERROR_UNSUPPORTED, "shared blocks");
}

SUITE(CASE(the_body_of_a_do_has_its_own_scope), CASE(an_array_may_hold_one_array_of_matrices),
      CASE(a_uniforms_default_may_be_a_list_of_one),
      CASE(a_converted_out_argument_is_placed_before_the_call),
      CASE(a_default_cannot_depend_on_another_constant),
      CASE(extensions_that_became_part_of_glsl_may_be_required),
      CASE(an_old_vertex_kernel_gets_its_extensions),
      CASE(variables_are_not_folded_and_literals_are_not_rounded_alone),
      CASE(derivatives_are_refused), CASE(shared_blocks_are_refused_in_spirv_too))
