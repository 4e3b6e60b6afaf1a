// Kernels that SPIRV-Cross, Mesa or NVIDIA's compilers get wrong unless Shoal works round them.
#include "spirv/support.h"

#include <stdio.h>
#include <string.h>

#define WORDS(...) (const uint32_t[]){__VA_ARGS__}, COUNT_OF(((const uint32_t[]){__VA_ARGS__}))

// Runs a kernel whose one parameter starts as `given`, optimised and not.
static void expect(shoal_kernel *kernel, uint64_t threads, const uint32_t *given, size_t count,
                   const uint32_t *wanted, size_t wanted_count) {
    assert_int_equal(count, wanted_count);
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        uint32_t *words = memcpy(TEST_ARRAY(uint32_t, count), given, count * sizeof *given);
        shoal_launch_options options = {.threads = {threads}, .unoptimized = unoptimized};
        assert_ok(shoal_launch_with(kernel, &options,
                                    SHOAL_ARGS(SHOAL_INOUT_BYTES(words, count * sizeof *words))));
        assert_memory_equal(words, wanted, count * sizeof *words);
    }
}

#define DATA(type) "@group(0) @binding(0) var<storage, read_write> data: " type ";\n"
#define MAIN(size) \
    "@compute @workgroup_size(" size ") fn main(@builtin(local_invocation_index) i: u32)"
#define GLSL_DATA "layout(local_size_x = 4) in; layout(binding = 0) buffer Data { uint data[]; };\n"

static shoal_kernel *kernel_of(const char *source) {
    return test_kernel(source, NULL);
}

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

TEST(wide_integers_are_clamped) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(
        kernel_of(DATA("array<i32>") MAIN("3") "{ data[i] = i32(clamp(i64(data[i]), -5, 11)); }"),
        3, WORDS(-9U, 4, 12), WORDS(-5U, 4, 11));
}

TEST(halves_convert_to_and_from_64_bits) {
    if (!test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64 | SHOAL_FEATURE_F16))
        skip();
    static const char *const ways[] = {"f64(f16(x))",
                                       "i64(f16(x))",
                                       "u64(f16(x))",
                                       "f16(f64(x))",
                                       "f16(i64(x))",
                                       "f16(u64(x))",
                                       "vec2<f64>(vec2h(f16(i), f16(x))).y",
                                       "vec2h(vec2<f64>(f64(i), f64(x))).y"};
    for (size_t way = 0; way < COUNT_OF(ways); way++) {
        char source[512];
        snprintf(source, sizeof source,
                 "enable f16;" DATA("array<u32>")
                     MAIN("3") "{ let x = data[i]; data[i] = u32(%s); }",
                 ways[way]);
        expect(kernel_of(source), 3, WORDS(3, 2049, 60001), WORDS(3, 2048, 60000));
    }
}

TEST(unpacked_halves_convert_to_64_bits) {
    if (!test_device_has(SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64))
        skip();
    expect(kernel_of(DATA("array<u32>")
                         MAIN("2") "{ let v = unpack2x16float(data[i]);\n"
                                   "  data[i] = u32(100 * f64(v.x)) + u32(i64(v.y)); }"),
           2, WORDS(0x42003c00, 0x7bff3800), WORDS(103, 65554));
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

// Each bit of a result is one comparison of a widened word with `bound`, which equals `value`.
static void expect_comparisons(const char *bound, int64_t value) {
    static const int32_t given[] = {INT32_MIN, -6, -5, -1, 0, 1, 5, INT32_MAX};
    uint32_t wanted[COUNT_OF(given)];
    for (size_t i = 0; i < COUNT_OF(given); i++) {
        bool less = given[i]<value, more = given[i]> value;
        wanted[i] = less * 1U + !more * 2U + more * 4U + !less * 8U + more * 16U + less * 32U +
                    more * 64U + less * 128U;
    }
    char source[1024];
    snprintf(source, sizeof source,
             DATA("array<i32>") MAIN("8") "{ let x = i64(data[i]); let b: i64 = %s;\n"
                                          "  let pair = vec2(b, x) < vec2(x, b);\n"
                                          "  data[i] = i32(x < b) + 2 * i32(x <= b) +\n"
                                          "    4 * i32(x > b) + 8 * i32(x >= b) +\n"
                                          "    16 * i32(pair.x) + 32 * i32(pair.y) +\n"
                                          "    64 * i32(min(x, b) != x) +\n"
                                          "    128 * i32(max(x, b) != x); }",
             bound);
    expect(kernel_of(source), COUNT_OF(given), (const uint32_t *)given, COUNT_OF(given), wanted,
           COUNT_OF(wanted));
}

TEST(a_widened_integer_is_compared_with_a_constant) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect_comparisons("-5", -5);
    expect_comparisons("2147483648", INT64_C(1) << 31);
    expect_comparisons("x * x - x * x", 0); // a constant that only the driver finds
    expect(kernel_of(DATA("array<i32>") MAIN(
               "3") "{ let x = i64(data[i]); data[i] = i32(10 * abs(x) + sign(x)); }"),
           3, WORDS(-7U, 0, 7), WORDS(69, 0, 71));
    expect(kernel_of(DATA("array<i32>") MAIN(
               "3") "{ let x = i64(data[i]);\n"
                    "  data[i] = i32((x >> 63) != 0) + 2 * i32(f32(x) < 0) + 4 * i32(x / 4); }"),
           3, WORDS(-7U, 0, 7), WORDS(-1U, 0, 4));
}

TEST(an_integer_is_rounded_on_its_way_through_a_float) {
    enum { EVEN = 1 << 24, ODD = EVEN + 1 };
    expect(kernel_of("#version 450\n" GLSL_DATA "void main() { uint i = gl_GlobalInvocationID.x;\n"
                     "  data[i] = uint(float(data[i]));\n"
                     "  data[4u + i] = uint(int(float(int(data[4u + i])))); }"),
           4, WORDS(0, 7, ODD, ODD + 2, 0, -7, ODD, -ODD),
           WORDS(0, 7, EVEN, EVEN + 4, 0, -7, EVEN, -EVEN));
}

TEST(wide_vectors_are_shifted) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(kernel_of(DATA("array<vec2u, 2>") MAIN(
               "1") "{ data[0] = vec2u((vec2<u64>(data[0]) << vec2u(20)) >> data[1]); }"),
           1, WORDS(1 << 20, 3 << 20, 38, 36), WORDS(4, 48, 38, 36));
}

TEST(wide_integers_keep_their_high_halves_in_local_arrays) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(kernel_of(
               "struct Data { wide: array<u64, 2>, pair: vec2<u64>, at: vec4u }\n" DATA("Data")
                   MAIN("1") "{ var own = data.wide; own[data.at.x] += 1; var pair = data.pair;\n"
                             "  pair[data.at.y] = own[data.at.x]; data.pair = pair;\n"
                             "  data.pair[data.at.x] = own[data.at.y]; }"),
           1, WORDS(1, 2, 3, 4, 0, 0, 0, 0, 1, 0, 0, 0), WORDS(1, 2, 3, 4, 4, 4, 1, 2, 1, 0, 0, 0));
}

TEST(the_least_byte_is_its_own_negative) {
    if (!test_device_has(SHOAL_FEATURE_I8))
        skip();
    expect(
        kernel_of(
            "#version 450\n#extension GL_EXT_shader_explicit_arithmetic_types : require\n" GLSL_DATA
            "void main() { i8vec2 bytes = i8vec2(data[0], data[1]);\n"
            "  data[0] = uint(any(greaterThan(-bytes, i8vec2(5))));\n"
            "  data[1] = uint(any(greaterThan(abs(bytes), i8vec2(5)))); }"),
        1, WORDS(0x80, 1), WORDS(0, 0));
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

TEST(long_vectors_do_not_overlap_in_workgroup_memory) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(kernel_of("var<workgroup> tile: array<vec3<u64>, 4>;\n" DATA("array<u32>") MAIN(
               "4") "{ tile[i] = vec3<u64>(vec3(1, 10, 100) * data[i]); workgroupBarrier();\n"
                    "  let other = vec3u(tile[3 - i]); data[i] = other.x + other.y + other.z; }"),
           4, WORDS(1, 2, 3, 4), WORDS(444, 333, 222, 111));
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

typedef struct Loop {
    bool is_signed;
    uint32_t start, limit, step;
} Loop;

// Each vector holds quotients, which NVIDIA works out one at a time, and goes somewhere else.
static void check_wide_quotients(const char *type, uint64_t feature) {
    enum { THREADS = 4, KINDS = 5 };
    if (!test_device_has(feature))
        skip();
    char source[1024];
    snprintf(source, sizeof source,
             "alias V = vec3<%s>; struct Cell { v: V, n: u32 }\n"
             "var<workgroup> near: array<V, 4>;\n" DATA(
                 "array<array<V, 5>>") "fn f(v: V) -> V { return "
                                       "v / V(7) * V(3) + V(1); "
                                       "}\n" MAIN("4") "{ let v = "
                                                       "data[i]; var "
                                                       "own: "
                                                       "array<Cell, 9>; "
                                                       "var carried = "
                                                       "v[1];\n"
                                                       "  for (var k = "
                                                       "0u; k < "
                                                       "u32(v[0].x %% "
                                                       "2) + 1; k++) { "
                                                       "carried = "
                                                       "f(carried); }\n"
                                                       "  "
                                                       "own[u32(v[0].y) "
                                                       "%% 9] = "
                                                       "Cell(f(v[2]), "
                                                       "i); near[i] = "
                                                       "f(v[3]); "
                                                       "workgroupBarrier"
                                                       "();\n"
                                                       "  data[i][0] = "
                                                       "f(v[0]); "
                                                       "data[i][1] = "
                                                       "carried; "
                                                       "data[i][2] = "
                                                       "own[u32(data[i]["
                                                       "4].y) %% 9].v;\n"
                                                       "  data[i][3] = "
                                                       "near[i]; "
                                                       "data[i][4] = "
                                                       "select(f(v[4]), "
                                                       "v[0], i > 9); }",
             type);
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        union {
            int64_t whole;
            double real;
        } cells[THREADS * KINDS * 4];
        bool is_real = feature == SHOAL_FEATURE_F64;
        // These are even, divide exactly, and are alike modulo 9.
        for (int64_t i = 0; i < (int64_t)COUNT_OF(cells); i++)
            if (is_real)
                cells[i].real = (double)(126 * i);
            else
                cells[i].whole = 126 * i;
        shoal_launch_options options = {.threads = {THREADS}, .unoptimized = unoptimized};
        assert_ok(shoal_launch_with(kernel_of(source), &options,
                                    SHOAL_ARGS(SHOAL_INOUT_BYTES(cells, sizeof cells))));
        for (int64_t i = 0; i < (int64_t)COUNT_OF(cells); i++)
            if (i % 4 < 3)
                assert_int_equal(is_real ? (int64_t)cells[i].real : cells[i].whole, 54 * i + 1);
    }
}

TEST(wide_integer_quotients_keep_their_places) {
    check_wide_quotients("i64", SHOAL_FEATURE_I64);
}

TEST(wide_real_quotients_keep_their_places) {
    check_wide_quotients("f64", SHOAL_FEATURE_F64);
}

TEST(a_counter_may_wrap_or_span_its_whole_range) {
    static const Loop loops[] = {
        {false, 0x80000001, 0x80000002, 0x7fffffff}, {false, 0, 0x80000002, 0x7fffffff},
        {false, 0, 0x70000000, 0x60000000},          {false, 0xff000002, 0xff800000, 0xffffff},
        {true, 0x80000000, 0x70000000, 0x10000000},  {true, 0x90000000, 0x70000000, 0x100000},
        {true, 0x90000000, 0x70000000, 1000000},     {true, 5, 50, 3}};
    for (const Loop *loop = loops; loop < loops + COUNT_OF(loops); loop++) {
        uint32_t rounds = 0, bias = loop->is_signed ? 0x80000000 : 0;
        for (uint32_t at = loop->start; (at ^ bias) < (loop->limit ^ bias); at += loop->step)
            rounds = rounds * 3 + 1;
        char source[512];
        snprintf(source, sizeof source,
                 DATA("array<%s, 3>") MAIN("1") "{ let limit = data[1]; var rounds = data[2];\n"
                                                "  for (var at = data[0]; at < limit; at += %u) {\n"
                                                "    rounds = rounds * 3 + 1; }\n"
                                                "  data[2] = rounds; }",
                 loop->is_signed ? "i32" : "u32", loop->step);
        expect(kernel_of(source), 1, WORDS(loop->start, loop->limit, 0),
               WORDS(loop->start, loop->limit, rounds));
    }
}

// With a constant limit, a compiler can tell which bits of the counter matter.
TEST(a_counter_may_wrap_past_a_constant_or_away_from_its_limit) {
    expect(
        kernel_of(DATA("array<u32, 3>") MAIN(
            "1") "{ var rounds = vec3u();\n"
                 "  for (var at = data[0]; at < 0x80000002; at += 0x7fffffff) { rounds.x++; }\n"
                 "  for (var at = i32(data[1]); at >= i32(data[2]); at++) { rounds.y = rounds.y * "
                 "3 + 1; }\n"
                 "  for (var at = data[2]; at <= data[1]; at--) { rounds.z = rounds.z * 3 + 1; }\n"
                 "  data = array(rounds.x, rounds.y, rounds.z); }"),
        1, WORDS(0x80000001, 0x7ffffffe, 3), WORDS(3, 4, 40));
}

TEST(a_counter_may_wrap_until_it_equals_its_limit) {
    expect(kernel_of(DATA("array<u32>")
                         MAIN("2") "{ var total = 1u;\n"
                                   "  for (var at = data[i] + 0x80000000; at != 0x7ffffffe; at += "
                                   "0x7fffffff) { total = total * 31 + 1; }\n"
                                   "  data[i] = total; }"),
           2, WORDS(0, 2), WORDS(993, 954305));
}

TEST(an_atomic_maximum_with_a_constant_outlasts_loops) {
    expect(kernel_of("struct Data { most: atomic<u32>, seed: u32, totals: array<u32, 2> }\n" DATA(
               "Data") MAIN("2") "{ atomicMax(&data.most, 7); var total = 1u;\n"
                                 "  for (var k = 0u; k < data.seed; k++) { total = total * 3 + "
                                 "u32(i32(f32(data.seed & 15))); }\n"
                                 "  data.totals[i] = total; }"),
           2, WORDS(0, 2, 0, 0), WORDS(7, 2, 17, 17));
}

TEST(a_loop_may_allow_exactly_two_to_the_31_rounds) {
    expect(kernel_of(DATA("array<u32, 4>") MAIN(
               "1") "{\n"
                    "  for (var at = data[0]; at <= 0x7fffffff; at++) { data[1] += at; }\n"
                    "  for (var at = 0x7fffffffi; at >= 0; at--) {\n"
                    "    if u32(at) < data[0] { break; } data[2]++; }\n"
                    "  for (var at = 5u; at <= 0x80000004; at++) {\n"
                    "    if at > data[2] * 4 { break; } data[3]++; } }"),
           1, WORDS(0x7ffffffe, 0, 0, 0), WORDS(0x7ffffffe, 0xfffffffd, 2, 4));
}

TEST(a_counter_may_wrap_to_zero) {
    expect(
        kernel_of(DATA("array<u32, 3>") MAIN(
            "1") "{ var sums = data;\n"
                 "  for (var at = 2u; at != 0; at += 0x7fffffff) { sums[1] = sums[1] * 3 + at; }\n"
                 "  for (var at = sums[0]; at > 0; at += 0x40000001) { sums[2] = sums[2] * 3 + at; "
                 "}\n"
                 "  data = sums; }"),
        1, WORDS(0x7ffffffe, 0, 0), WORDS(0x7ffffffe, 0x80000007, 0x3ffffff9));
}

TEST(a_sign_goes_with_a_wide_quotient) {
    if (!test_device_has(SHOAL_FEATURE_I64))
        skip();
    expect(
        kernel_of(DATA("array<i32, 4>") "var<workgroup> best: atomic<i32>;\n" MAIN(
            "4") "{ let x = data[i]; atomicMax(&best, (x & 15) * sign(~x)); workgroupBarrier();\n"
                 "  data[i] = atomicLoad(&best) * 100 + i32(i64(x & 15) / -11) + sign(x) * 10; }"),
        4, WORDS(-4U, -1U, 0, 13), WORDS(1189, 1189, 1200, 1209));
}

TEST(a_lone_thread_with_loops_runs_once) {
    shoal_kernel *kernel = kernel_of(
        "@group(0) @binding(0) var<storage> words: array<u32>;\n"
        "@group(0) @binding(1) var<storage, read_write> totals: array<u32>;\n"
        "fn sum(first: u32) -> u32 { var total = 0u;\n"
        "  for (var k = 0u; k < words[0] + 41; k++) { total = total * 31 + words[first % 20 + k]; "
        "}\n"
        "  return total; }\n"
        "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
        "  let at = id.y * 2 + id.x; let first = sum(words[at]);\n"
        "  totals[at] += 1; totals[4 + at] = sum(first); }");
    uint32_t words[61] = {0}, totals[8] = {0};
    assert_ok(shoal_launch_with(kernel, &(shoal_launch_options){.threads = {2, 2}},
                                SHOAL_ARGS(SHOAL_IN(words, 61), SHOAL_INOUT(totals, 8))));
    assert_memory_equal(totals, ((uint32_t[8]){1, 1, 1, 1}), sizeof totals);
}

TEST(a_counter_may_wrap_between_constants) {
    expect(kernel_of(DATA("array<u32, 2>")
                         MAIN("1") "{ var rounds = data;\n"
                                   "  for (var at = 0xb3e6da9eu; at > 0x7fffffff; at += 0x9fea996) "
                                   "{ rounds[0] = rounds[0] * 3 + 1; }\n"
                                   "  for (var at = 0x84ca7361u; at > 0x7fffffff; at += "
                                   "0x1eac6c8a) { rounds[1] = rounds[1] * 3 + 1; }\n"
                                   "  data = rounds; }"),
           1, WORDS(0, 0), WORDS(3280, 121));
}

// Neighbouring threads leave the loop in different rounds.
TEST(a_thread_keeps_what_it_found_in_a_loop) {
    expect(kernel_of(DATA("array<u32, 8>")
                         MAIN("4") "{ var at = i; var found = 0u; var place = 0u;\n"
                                   "  loop { found = data[at % 4]; place = at * 3;\n"
                                   "    at++; if found > 5 { break; } }\n"
                                   "  data[4 + i] = found * 100 + place; }"),
           4, WORDS(1, 7, 1, 9, 0, 0, 0, 0), WORDS(1, 7, 1, 9, 703, 703, 909, 909));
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

TEST(a_loop_may_meet_its_barrier_in_only_some_rounds) {
    enum { THREADS = 64, ROUNDS = 7 };
    uint32_t *given = TEST_ARRAY(uint32_t, THREADS), *wanted = TEST_ARRAY(uint32_t, THREADS);
    for (uint32_t i = 0; i < THREADS; i++)
        for (uint32_t k = 0; k < ROUNDS; k++)
            wanted[i] = wanted[i] * 3 + i + k;
    expect(
        kernel_of(DATA("array<u32, 64>") "var<workgroup> rounds: u32;\n" MAIN(
            "64") "{ if i == 0 { rounds = data[0] + 7; } let n = workgroupUniformLoad(&rounds);\n"
                  "  for (var k = 0u; k < n; k++) { if k % 3 == 1 { storageBarrier(); }\n"
                  "    data[i] = data[i] * 3 + i + k; } }"),
        THREADS, given, THREADS, wanted, THREADS);
}

TEST(a_workgroup_of_any_shape_loops_on_what_it_reads) {
    enum { THREADS = 12 };
    static const uint32_t shapes[][3] = {{12, 1, 1}, {3, 2, 2}, {1, 12, 1}, {1, 1, 12}, {1, 1, 1}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const uint32_t *size = shapes[i];
        char source[512];
        snprintf(source, sizeof source,
                 DATA("array<u32>") MAIN("%u, %u, %u") "{ workgroupBarrier();\n"
                                                       "  while data[i] < 6 { data[i]++; } }",
                 size[0], size[1], size[2]);
        uint32_t *levels = TEST_ARRAY(uint32_t, THREADS);
        assert_ok(shoal_launch_with(kernel_of(source), &(shoal_launch_options){.groups = {1, 1, 1}},
                                    SHOAL_ARGS(SHOAL_INOUT(levels, THREADS))));
        for (uint32_t k = 0; k < THREADS; k++)
            assert_int_equal(levels[k], k < size[0] * size[1] * size[2] ? 6 : 0);
    }
}

TEST(a_local_array_that_no_device_holds_is_refused) {
    uint32_t words[4] = {0};
    assert_fails(
        shoal_launch(kernel_of("#version 450\n" GLSL_DATA "void main() { uint own[100000000];\n"
                               "  own[data[0]] = 1u; data[1] = own[data[2]]; }"),
                     1, SHOAL_ARGS(SHOAL_INOUT(words, 4))),
        SHOAL_ERROR_LIMIT, "400000000 bytes");
}

DEVICE_SUITE(
    CASE(whole_blocks_are_loaded_and_stored), CASE(arrays_of_arrays_are_copied),
    CASE(a_component_of_a_local_vector_is_chosen_at_run_time), CASE(a_continue_leaves_any_switch),
    CASE(cases_fall_through), CASE(an_extended_product_by_a_constant_has_its_high_word),
    CASE(a_choice_converts_a_value_from_a_buffer), CASE(the_opcode_decides_about_signs),
    CASE(extremes_of_both_signs_share_a_block_of_any_layout), CASE(wide_integers_are_clamped),
    CASE(halves_convert_to_and_from_64_bits), CASE(unpacked_halves_convert_to_64_bits),
    CASE(what_f16_cannot_hold_is_packed_as_infinity), CASE(all_of_the_workgroup_memory_can_be_used),
    CASE(a_widened_integer_is_compared_with_a_constant),
    CASE(an_integer_is_rounded_on_its_way_through_a_float),
    CASE(long_vectors_do_not_overlap_in_workgroup_memory),
    CASE(threads_take_different_fields_of_one_word),
    CASE(wide_integers_keep_their_high_halves_in_local_arrays),
    CASE(the_least_byte_is_its_own_negative), CASE(extremes_keep_a_negation),
    CASE(a_copy_may_overwrite_its_own_index), CASE(a_value_may_be_an_array_of_one_vector),
    CASE(wide_vectors_are_shifted), CASE(wide_integer_quotients_keep_their_places),
    CASE(wide_real_quotients_keep_their_places), CASE(a_counter_may_wrap_to_zero),
    CASE(a_sign_goes_with_a_wide_quotient), CASE(a_counter_may_wrap_or_span_its_whole_range),
    CASE(a_counter_may_wrap_past_a_constant_or_away_from_its_limit),
    CASE(a_counter_may_wrap_until_it_equals_its_limit),
    CASE(a_loop_may_allow_exactly_two_to_the_31_rounds), CASE(a_lone_thread_with_loops_runs_once),
    CASE(a_counter_may_wrap_between_constants),
    CASE(an_atomic_maximum_with_a_constant_outlasts_loops),
    CASE(a_thread_keeps_what_it_found_in_a_loop), CASE(bits_of_two_words_are_merged_in_some_lanes),
    CASE(a_loop_may_meet_its_barrier_in_only_some_rounds),
    CASE(a_workgroup_of_any_shape_loops_on_what_it_reads),
    CASE(a_local_array_that_no_device_holds_is_refused))
