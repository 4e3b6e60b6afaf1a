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

typedef struct Loop {
    bool is_signed;
    uint32_t start, limit, step;
} Loop;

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

// Neighbouring threads leave the loop in different rounds.
TEST(a_thread_keeps_what_it_found_in_a_loop) {
    expect(kernel_of(DATA("array<u32, 8>")
                         MAIN("4") "{ var at = i; var found = 0u; var place = 0u;\n"
                                   "  loop { found = data[at % 4]; place = at * 3;\n"
                                   "    at++; if found > 5 { break; } }\n"
                                   "  data[4 + i] = found * 100 + place; }"),
           4, WORDS(1, 7, 1, 9, 0, 0, 0, 0), WORDS(1, 7, 1, 9, 703, 703, 909, 909));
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

DEVICE_SUITE(CASE(whole_blocks_are_loaded_and_stored), CASE(arrays_of_arrays_are_copied),
             CASE(a_component_of_a_local_vector_is_chosen_at_run_time),
             CASE(a_continue_leaves_any_switch), CASE(cases_fall_through),
             CASE(the_opcode_decides_about_signs),
             CASE(extremes_of_both_signs_share_a_block_of_any_layout),
             CASE(wide_integers_are_clamped), CASE(a_counter_may_wrap_or_span_its_whole_range),
             CASE(a_thread_keeps_what_it_found_in_a_loop),
             CASE(a_workgroup_of_any_shape_loops_on_what_it_reads),
             CASE(a_local_array_that_no_device_holds_is_refused))
