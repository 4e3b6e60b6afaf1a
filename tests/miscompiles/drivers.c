// Kernels that SPIRV-Cross, Mesa or NVIDIA's compilers get wrong unless Shoal works round them.
#include "miscompiles/expect.h"

#include <stdio.h>

TEST(whole_blocks_are_loaded_and_stored) {
    expect(kernel_of("struct Pair { low: u32, high: u32 }\n" DATA("Pair")
                         MAIN("1") "{ data = Pair(data.high, data.low); }"),
           1, WORDS(3, 4), WORDS(4, 3));
    expect(kernel_of("struct Row { at: u32, cells: array<u32, 2> }\n" DATA("Row") MAIN(
               "1") "{ var row = data; row.cells[row.at] += 5; row.at = 9; data = row; }"),
           1, WORDS(1, 10, 20), WORDS(9, 10, 25));
}

TEST(arrays_of_arrays_are_copied) {
    expect(kernel_of(DATA("array<array<array<u32, 2>, 1>, 3>")
                         MAIN("1") "{ var v = data[0]; data[1] = v;\n"
                                   "  const table = array(array(7u, 8u));\n"
                                   "  data[2][0][0] = table[data[2][0][0]][data[2][0][1]]; }"),
           1, WORDS(1, 2, 0, 0, 0, 1), WORDS(1, 2, 1, 2, 8, 1));
}

TEST(a_component_of_a_local_vector_is_chosen_at_run_time) {
    expect(kernel_of("struct Data { a: array<vec2u, 1>, b: array<vec2u, 1>, zero: u32, seen: u32 "
                     "}\n" DATA("Data") MAIN("1") "{ var v = data.a; data.b = v;\n"
                                                  "  data.seen = v[data.zero][data.zero + 1];\n"
                                                  "  v[data.zero][data.zero] = 7; data.a = v; }"),
           1, WORDS(1, 2, 0, 0, 0, 0), WORDS(7, 2, 1, 2, 0, 2));
}

TEST(a_continue_leaves_any_switch) {
    expect(kernel_of(DATA("array<u32>") MAIN("2") "{ for (var n = 1u; n <= 5; n++) {\n"
                                                  "  switch n { default { switch i {\n"
                                                  "    case 0 { if n == 4 { continue; } }\n"
                                                  "    default { if n == 2 { break; } continue; }\n"
                                                  "  } } }\n"
                                                  "  data[i] += n; } }"),
           2, WORDS(0, 0), WORDS(11, 2));
}

TEST(cases_fall_through) {
    expect(kernel_of("#version 450\n" GLSL_DATA
                     "void main() { uint i = gl_GlobalInvocationID.x, v = data[i];\n"
                     "  switch (i) { case 0u: v += 100u; case 1u: v *= 7u; break;\n"
                     "    case 2u: v++; default: v *= 2u; case 9u: v += 5u; }\n"
                     "  data[i] = v; }"),
           4, WORDS(1, 4, 7, 10), WORDS(707, 28, 21, 25));
}

TEST(a_choice_converts_a_value_from_a_buffer) {
    expect(kernel_of("#version 450\nstruct Row { uint cells[2]; };\n"
                     "layout(binding = 0) buffer Data { Row rows[2]; };\n"
                     "void main() { Row own = Row(uint[](5u, 6u));\n"
                     "  rows[1] = rows[0].cells[0] > 0u ? rows[0] : own;\n"
                     "  rows[0] = rows[0].cells[1] > 9u ? rows[1] : own; }"),
           1, WORDS(1, 2, 0, 0), WORDS(5, 6, 1, 2));
}

// Its cells are signed, and `%u32` is there for values.
#define ON_SIGNED_CELLS(code) \
    "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\"\n" \
    "OpExecutionMode %main LocalSize 4 1 1 OpDecorate %Data BufferBlock\n" \
    "OpDecorate %data DescriptorSet 0 OpDecorate %data Binding 0\n" \
    "OpMemberDecorate %Data 0 Offset 0 OpMemberDecorate %Data 1 Offset 4\n" \
    "%void = OpTypeVoid %action = OpTypeFunction %void %i32 = OpTypeInt 32 1\n" \
    "%u32 = OpTypeInt 32 0 %Data = OpTypeStruct %i32 %i32 %Product = OpTypeStruct %u32 %u32\n" \
    "%to_data = OpTypePointer Uniform %Data %to_cell = OpTypePointer Uniform %i32\n" \
    "%zero = OpConstant %i32 0 %one = OpConstant %i32 1 %three = OpConstant %u32 3\n" \
    "%data = OpVariable %to_data Uniform %main = OpFunction %void None %action %top = OpLabel\n" \
    "%first = OpAccessChain %to_cell %data %zero %second = OpAccessChain %to_cell %data " \
    "%one\n" code "\nOpReturn OpFunctionEnd"

typedef struct Assembly {
    const char *text;
    shoal_kernel *kernel;
} Assembly;

static void assemble(Arena *arena, void *state) {
    Assembly *assembly = state;
    Bytes words = module_write(compile_text(arena, assembly->text));
    arena_check(arena, shoal_kernel_from_bytes(words.data, words.size, NULL, &assembly->kernel));
}

TEST(the_opcode_decides_about_signs) {
    Assembly atomics = {ON_SIGNED_CELLS("%a = OpAtomicUMax %i32 %first %one %zero %one\n"
                                        "%b = OpAtomicUMin %i32 %second %one %zero %one")};
    run_in_arena(assemble, &atomics, SHOAL_OK, "");
    expect(atomics.kernel, 4, WORDS(-5U, -5U), WORDS(-5U, 1));
    expect(atomics.kernel, 4, WORDS(0, 0), WORDS(1, 0));
    shoal_kernel_destroy(atomics.kernel);

    Assembly product = {ON_SIGNED_CELLS("%x = OpLoad %i32 %first %bits = OpBitcast %u32 %x\n"
                                        "%both = OpSMulExtended %Product %bits %three\n"
                                        "%high = OpCompositeExtract %u32 %both 1\n"
                                        "%y = OpBitcast %i32 %high OpStore %second %y")};
    run_in_arena(assemble, &product, SHOAL_OK, "");
    expect(product.kernel, 1, WORDS(-5U, 0), WORDS(-5U, -1U));
    shoal_kernel_destroy(product.kernel);
}

TEST(an_extended_product_by_a_constant_has_its_high_word) {
    expect(kernel_of("#version 450\n" GLSL_DATA
                     "void main() { uint x = data[0], low; int high, rest;\n"
                     "  imulExtended(int(x), 1, high, rest); data[0] = uint(high);\n"
                     "  imulExtended(int(x), -1, high, rest); data[1] = uint(high);\n"
                     "  imulExtended(int(x), int(data[2]), high, rest); data[2] = uint(high);\n"
                     "  umulExtended(x, 0xffffffffu, data[3], low); data[4] = low; }"),
           1, WORDS(0x80000000, 0, -7U, 0, 0), WORDS(-1U, 0, 3, 0x7fffffff, 0x80000000));
}

TEST(extremes_of_both_signs_share_a_block_of_any_layout) {
    expect(kernel_of("struct Data { @size(8) least: atomic<i32>, most: atomic<u32> }\n" DATA("Data")
                         MAIN("4") "{ atomicMin(&data.least, 1 - i32(i));\n"
                                   "  atomicMax(&data.most, i << 30); }"),
           4, WORDS(0, 9, 1), WORDS(-2U, 9, 3U << 30));
}

TEST(what_f16_cannot_hold_is_packed_as_infinity) {
    expect(kernel_of(DATA("array<u32>")
                         MAIN("4") "{ data[i] = pack2x16float(vec2(bitcast<f32>(data[i]), 1)); }"),
           4, WORDS(0x7f800000, 0xce6e6b28, 0x47800000, 0x477fe000),
           WORDS(0x3c007c00, 0x3c00fc00, 0x3c007c00, 0x3c007bff));
}

// CUDA gives a kernel more than 48 KiB only when it is asked, and in another way.
TEST(all_of_the_workgroup_memory_can_be_used) {
    uint32_t count = MIN(test_info()->max_workgroup_memory, 256 << 10) / 8;
    char source[512];
    snprintf(
        source, sizeof source,
        "const N = %uu; var<workgroup> low: array<u32, N>; var<workgroup> high: array<u32, "
        "N>;" DATA("array<u32>") MAIN(
            "4") "{ let x = data[i]; low[N - x] = x; high[N - x] = 10 * x;\n"
                 "  workgroupBarrier(); data[i] = low[N - 5 + x] + high[N - 5 + x] + high[x]; }",
        count);
    expect(kernel_of(source), 4, WORDS(1, 2, 3, 4), WORDS(44, 33, 22, 11));
}

TEST(an_integer_is_rounded_on_its_way_through_a_float) {
    enum { EVEN = 1 << 24, ODD = EVEN + 1 };
    expect(kernel_of("#version 450\n" GLSL_DATA "void main() { uint i = gl_GlobalInvocationID.x;\n"
                     "  data[i] = uint(float(data[i]));\n"
                     "  data[4u + i] = uint(int(float(int(data[4u + i])))); }"),
           4, WORDS(0, 7, ODD, ODD + 2, 0, -7, ODD, -ODD),
           WORDS(0, 7, EVEN, EVEN + 4, 0, -7, EVEN, -EVEN));
}

TEST(the_least_byte_is_its_own_negative) {
    if (!test_device_has(SHOAL_FEATURE_I8))
        skip();
    expect(
        kernel_of(
            "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n" GLSL_DATA
            "void main() { i8vec2 bytes = i8vec2(data[0], data[1]);\n"
            "  data[0] = uint(any(greaterThan(-bytes, i8vec2(5))));\n"
            "  data[1] = uint(any(greaterThan(abs(bytes), i8vec2(5))));\n"
            "  data[2] = uint(int8_t(data[2]) * int8_t(-1));\n"
            "  data[3] = uint(-(int8_t(data[3]) ^ int8_t(0)) < int8_t(data[3] & 15));\n"
            "  data[4] = uint(int8_t(data[4]) / int8_t(2) * int8_t(2) * int8_t(3) * int8_t(85)); "
            "}"),
        1, WORDS(0x80, 1, 0x80, 0x80, 0x80), WORDS(0, 0, -128U, 1, -128U));
}

TEST(the_least_integer_is_its_own_absolute_value) {
    expect(kernel_of(DATA("array<i32, 6>") MAIN(
               "1") "{\n"
                    "  data[0] = i32(abs(data[0]) < 0); data[1] = i32(-abs(data[1]) > 0);\n"
                    "  data[2] = i32(select(data[2], -data[2], data[2] < 0) < 0);\n"
                    "  data[3] = i32(max(data[3], -data[3]) < 0);\n"
                    "  data[4] = abs(data[4]) % data[5]; }"),
           1, WORDS(1U << 31, 1U << 31, 1U << 31, 1U << 31, 1U << 31, 7),
           WORDS(1, 0, 1, 1, -2U, 7));
}

TEST(a_negated_absolute_value_is_compared_with_a_constant) {
    expect(
        kernel_of(DATA("array<i32, 4>") MAIN(
            "4") "{\n"
                 "  let n = -abs(data[i]); data[i] = n * 10 + i32(n < -9) + 2 * i32(n == -5); }"),
        4, WORDS(5, -5U, 12, 0), WORDS(-48U, -48U, -119U, 0));
}

TEST(an_index_comes_from_a_constant_in_a_local_array) {
    expect(kernel_of(DATA("array<u32>")
                         MAIN("1") "{\n"
                                   "  let x = data[0]; var own = array(x, x, x, x, x, x, x, x, x, "
                                   "1, x, x, x, x, x, x, x, x, x);\n"
                                   "  data[0] = data[min(own[9], 5) % 61] + own[x % 19]; }"),
           1, WORDS(3, 40), WORDS(43, 40));
}

TEST(extremes_keep_a_negation) {
    expect(kernel_of(DATA("array<i32, 8>") MAIN(
               "1") "{\n"
                    "  let a = data[0]; let x = data[1]; let b = data[2];\n"
                    "  data[3] = min(min(a, -x), b);\n"
                    "  data[4] = max(max(-a, x * -2), -9 - b);\n"
                    "  var least = data[5]; var most = data[6];\n"
                    "  for (var k = 0; k < 3; k++) { least = min(least, k - x); }\n"
                    "  for (var k = 0; k < data[7]; k++) { if k - x > most { most = k - x; } }\n"
                    "  data[5] = least; data[6] = most; }"),
           1, WORDS(20, 5, 30, 0, 0, 40, -50U, 4), WORDS(20, 5, 30, -5U, -10U, -5U, -2U, 4));
}

TEST(extremes_keep_the_value_of_a_bool) {
    expect(kernel_of(DATA("array<u32, 6>") MAIN(
               "1") "{\n"
                    "  let a = data[0]; let b = data[1]; let holds = (data[2] & 4) == 0;\n"
                    "  data[3] = max(a, max(b, u32(holds)));\n"
                    "  data[4] = min(min(a, u32(holds)), b);\n"
                    "  data[5] = u32(min(i32(a), min(i32(b), i32(holds)))); }"),
           1, WORDS(7, 3, 8, 0, 0, 0), WORDS(7, 3, 8, 7, 1, 1));
}

TEST(a_load_from_either_of_two_arrays_sees_a_store) {
    shoal_kernel *kernel = kernel_of(
        "@group(0) @binding(0) var<storage> given: array<u32>;\n"
        "@group(0) @binding(1) var<storage, read_write> own: array<vec4u>;\n"
        "@group(0) @binding(2) var<storage, read_write> seen: array<u32>;\n"
        "@compute @workgroup_size(4) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
        "  let x = given[id.x]; own[id.x][x % 4] = x;\n"
        "  if x > 99 { seen[id.x] = given[x % 4]; } else { seen[id.x] = own[id.x][1]; } }");
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        uint32_t given[] = {5, 6, 102, 9}, own[16] = {0}, seen[4];
        assert_ok(shoal_launch_with(
            kernel, &(shoal_launch_options){.threads = {4}, .unoptimized = unoptimized},
            SHOAL_ARGS(SHOAL_IN(given, 4), SHOAL_INOUT(own, 16), SHOAL_OUT(seen, 4))));
        assert_memory_equal(seen, ((uint32_t[]){5, 0, 102, 9}), sizeof seen);
    }
}

// In each store, another set of the indices varies.
TEST(an_element_of_a_local_matrix_is_stored) {
    static const char source[] =
        DATA("array<u32, 4>") "struct Part { n: u32, m: mat2x4f }\n"
                              "var<private> parts: array<Part, 3>;\n" MAIN(
                                  "4") "{\n"
                                       "  let x = data[i]; var plain: array<mat2x2f, 3>; var lone: "
                                       "mat3x3f;\n"
                                       "  parts[x % 3].m[1].w = 1; parts[x % 3].m[x % 2].y = 2; "
                                       "parts[1].m[x % 2].z = 4;\n"
                                       "  parts[2].m[0].x = 8; plain[x % 3][1].y = 16; plain[x % "
                                       "3][x % 2].x = 32;\n"
                                       "  lone[x % 3].y = 64; let y = x + data[(i + 1) % 4] / 64;\n"
                                       "  let sum = parts[y % 3].m[1].w + parts[y % 3].m[y % 2].y "
                                       "+ parts[1].m[y % 2].z +\n"
                                       "    parts[2].m[0].x + plain[y % 3][1].y + plain[y % 3][y % "
                                       "2].x + lone[y % 3].y;\n"
                                       "  workgroupBarrier(); data[i] = u32(sum); }";
    expect(kernel_of(source), 4, WORDS(0, 1, 2, 3), WORDS(127, 127, 127, 127));
}

TEST(a_store_between_two_to_one_vector_keeps_its_place) {
    expect(kernel_of(DATA("array<u32, 2>")
                         MAIN("1") "{\n"
                                   "  var own: array<vec4u, 3>;\n"
                                   "  own[2] = vec4(1); own[data[0] % 3].y = 2; own[2].x = 8;\n"
                                   "  data[0] = own[data[1] % 3].y * 10 + own[2].x; }"),
           1, WORDS(2, 2), WORDS(28, 2));
}

TEST(a_value_that_equals_a_constant_has_its_complement) {
    static const char *const complements[] = {"~x & y",
                                              "(x ^ 0xffffffff) & y",
                                              "(0xffffffff - x) & y",
                                              "~(x | ~y)",
                                              "(x ^ select(0u, 0xffffffffu, y > 9)) & y",
                                              "n & y",
                                              "(n | (y & 8)) & 15"};
    for (size_t i = 0; i < COUNT_OF(complements); i++) {
        char source[512];
        snprintf(source, sizeof source,
                 "%s { let x = data[i].x; let y = data[i].y; let n = ~x; data[i].x = n;\n"
                 "  if x == 5 { data[i].y = %s; }\n"
                 "  switch x { case 3 { data[i].y = (%s) + 100; } default {} } }",
                 DATA("array<vec2u>") MAIN("4"), complements[i], complements[i]);
        expect(kernel_of(source), 4, WORDS(5, 15, 4, 15, 3, 15, 0, 15),
               WORDS(~5U, 10, ~4U, 15, ~3U, 112, ~0U, 15));
    }
}

TEST(a_copy_may_overwrite_its_own_index) {
    expect(
        kernel_of("struct Item { next: vec2u, value: vec2u }\n" DATA("array<Item, 2>") MAIN(
            "1") "{ var own = data; own[own[0].next[own[1].next.y] % 2] = own[1]; data = own; }"),
        1, WORDS(0, 0, 5, 6, 1, 0, 7, 8), WORDS(1, 0, 7, 8, 1, 0, 7, 8));
}

TEST(a_value_may_be_an_array_of_one_vector) {
    const char *source =
        "@group(0) @binding(0) var<storage> a: array<vec2u, 1>;\n"
        "@group(0) @binding(1) var<storage, read_write> b: array<array<vec2u, 1>, 2>;\n"
        "@group(0) @binding(2) var<uniform> zero: u32;\n" MAIN(
            "1") "{ var v = a; b[0] = v; b[1][0] = vec2(a[zero][zero], v[zero][zero + 1]); }";
    const uint32_t a[] = {1, 2};
    uint32_t *b = TEST_ARRAY(uint32_t, 4);
    assert_ok(
        shoal_run(source, 1, SHOAL_ARGS(SHOAL_VALUES(a, 2), SHOAL_OUT(b, 4), SHOAL_VALUE(0))));
    assert_memory_equal(b, ((uint32_t[]){1, 2, 1, 2}), 4 * sizeof *b);
}

TEST(threads_take_different_fields_of_one_word) {
    expect(
        kernel_of(DATA("array<vec2u>") "@compute @workgroup_size(4) fn main(\n"
                                       "  @builtin(local_invocation_index) i: u32, "
                                       "@builtin(workgroup_id) group: vec3u) {\n"
                                       "  let word = group.x + 0x87654321; let field = data[i];\n"
                                       "  data[i] = vec2(extractBits(word, field.x, field.y),\n"
                                       "    insertBits(u32(extractBits(i32(word), field.x, "
                                       "field.y)), 5, field.x, field.y)); }"),
        4, WORDS(4, 0, 4, 8, 28, 4, 0, 32), WORDS(0, 0, 0x32, 0x52, 8, 0x5ffffff8, 0x87654321, 5));
}

TEST(bits_of_two_words_are_merged_in_some_lanes) {
    enum { THREADS = 64 };
    uint32_t *given = test_random_words(2 * THREADS), *wanted = TEST_ARRAY(uint32_t, 2 * THREADS);
    memcpy(wanted, given, 2 * THREADS * sizeof *given);
    for (uint32_t i = 0; i < THREADS; i++) {
        uint32_t x = given[i], y = given[THREADS + i];
        wanted[i] = x < y ? x : (y * 3 & 0x7fffffff) | (x & 0x80000000);
    }
    expect(kernel_of(DATA("array<u32, 128>") MAIN(
               "64") "{ let x = data[i]; let y = data[64 + i];\n"
                     "  data[i] = select(((y * 3) & 0x7fffffff) | (x & 0x80000000), x, x < y); }"),
           THREADS, given, 2 * THREADS, wanted, 2 * THREADS);
}

TEST(a_local_array_that_no_device_holds_is_refused) {
    uint32_t words[4] = {0};
    assert_fails(
        shoal_launch(kernel_of("#version 450\n" GLSL_DATA "void main() { uint own[100000000];\n"
                               "  own[data[0]] = 1u; data[1] = own[data[2]]; }"),
                     1, SHOAL_ARGS(SHOAL_INOUT(words, 4))),
        SHOAL_ERROR_LIMIT, "400000000 bytes");
}

DEVICE_SUITE(CASE(a_negated_absolute_value_is_compared_with_a_constant),
             CASE(an_index_comes_from_a_constant_in_a_local_array),
             CASE(the_least_integer_is_its_own_absolute_value),
             CASE(a_value_that_equals_a_constant_has_its_complement),
             CASE(a_load_from_either_of_two_arrays_sees_a_store),
             CASE(an_element_of_a_local_matrix_is_stored),
             CASE(a_store_between_two_to_one_vector_keeps_its_place),
             CASE(whole_blocks_are_loaded_and_stored), CASE(arrays_of_arrays_are_copied),
             CASE(a_component_of_a_local_vector_is_chosen_at_run_time),
             CASE(a_continue_leaves_any_switch), CASE(cases_fall_through),
             CASE(a_choice_converts_a_value_from_a_buffer), CASE(the_opcode_decides_about_signs),
             CASE(an_extended_product_by_a_constant_has_its_high_word),
             CASE(extremes_of_both_signs_share_a_block_of_any_layout),
             CASE(what_f16_cannot_hold_is_packed_as_infinity),
             CASE(all_of_the_workgroup_memory_can_be_used),
             CASE(an_integer_is_rounded_on_its_way_through_a_float),
             CASE(the_least_byte_is_its_own_negative), CASE(extremes_keep_a_negation),
             CASE(extremes_keep_the_value_of_a_bool), CASE(a_copy_may_overwrite_its_own_index),
             CASE(a_value_may_be_an_array_of_one_vector),
             CASE(threads_take_different_fields_of_one_word),
             CASE(bits_of_two_words_are_merged_in_some_lanes),
             CASE(a_local_array_that_no_device_holds_is_refused))
