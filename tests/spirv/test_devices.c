// Random kernels must give the same results on each device, optimized or not, as the interpreter
// gives for them as written.
#include "device/kernels.h"
#include "spirv/samples.h"
#include "spirv/support.h"

static void launch(Arena *arena, const Sample *sample, bool unoptimized, Memory *arrays) {
    shoal_launch_options options = {.unoptimized = unoptimized};
    for (uint32_t axis = 0; axis < sample->dimensions; axis++)
        options.threads[axis] = sample->push[4 + axis];
    fill_arrays(arena, sample, arrays);
    // Buffers, since host arrays would be streamed in small launches.
    shoal_buffer *buffers[BINDING_COUNT];
    for (uint32_t i = 0; i < BINDING_COUNT; i++)
        buffers[i] = test_buffer(arrays[i].words, arrays[i].count * sizeof(uint32_t));
    shoal_kernel *kernel = test_kernel(sample->source, LENIENT);
    shoal_arg args[] = {SHOAL_BUFFER(buffers[0]), SHOAL_BUFFER(buffers[1]),
                        SHOAL_BUFFER(buffers[2]), SHOAL_BUFFER(buffers[3]),
                        SHOAL_VALUES(sample->push, PUSH_WORDS)};
    // A first launch would not wait for its tiles to be compiled.
    arena_check(arena, shoal_prepare(kernel, &options, args, COUNT_OF(args), sizeof *args, NULL));
    arena_check(arena, shoal_launch_with(kernel, &options, args, COUNT_OF(args), sizeof *args));
    for (uint32_t i = BINDING_OUT; i < BINDING_COUNT; i++)
        arrays[i].words = test_read(buffers[i]);
}

static void try_sample(Arena *arena, Sample *sample) {
    Memory arrays[BINDING_COUNT];
    Machine reference = {0};
    if (sample->large) {
        launch(arena, sample, true, reference.bindings);
    } else {
        reference.module = compile_text(arena, sample->source);
        run_as_written(&reference, sample);
        launch(arena, sample, true, arrays);
        compare_arrays(arena, arrays, reference.bindings, "unoptimized");
    }
    launch(arena, sample, false, arrays);
    compare_arrays(arena, arrays, reference.bindings, "optimized");
}

TEST(small_launches_match_the_interpreter) {
    try_samples(random_sample, try_sample, 3, false);
    try_samples(random_stream_sample, try_sample, 2, false);
}

TEST(large_launches_match_unoptimized) {
    try_samples(random_sample, try_sample, 1, true);
    try_samples(random_stream_sample, try_sample, 1, true);
}

static uint32_t tiled_samples;

static void try_product(Arena *arena, Sample *sample) {
    Module *module = compile_text(arena, sample->source);
    Variant variant = {.dimensions = sample->dimensions, .optimize = true, .lenient = true};
    tiled_samples += lower(arena, module, module->entries.items[0], &gpu_target, &variant,
                           (ParamVariant[BINDING_COUNT + 1]){0})
                         ->sizes != NULL;
    try_sample(arena, sample);
}

TEST(products_in_tiles_match_unoptimized) {
    tiled_samples = 0;
    try_samples(random_product_sample, try_product, 6, true);
    print_message("%u kernels had loads to share\n", tiled_samples);
    assert_true(tiled_samples);
}

// Each result is 1 inside and 0 outside. The neighbours of each array hold 1 too.
static const char every_space[] =
    "struct Table { before: vec4f, rows: array<vec4f, 2>, after: vec4f }\n"
    "struct Shared { before: f32, grid: array<array<f32, 2>, 2>, unset: array<vec2f, 70> }\n"
    "@group(0) @binding(0) var<uniform> table: Table;\n"
    "@group(0) @binding(1) var<storage> indices: array<i32>;\n"
    "@group(0) @binding(2) var<storage, read_write> results: array<array<f32, 10>>;\n"
    "var<workgroup> common_part: Shared;\n"
    "var<private> own: array<f32, 2>;\n"
    "const ONES = array(1.0, 1.0);\n"
    "fn put(at: ptr<function, f32>) { *at = 1.0; }\n"
    "@compute @workgroup_size(2) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
    "    let i = indices[id.x];\n"
    "    var local: array<f32, 2>;\n"
    "    var v: vec2f;\n"
    "    var m: mat2x2f;\n"
    "    put(&local[i]);\n"
    "    own[i] = 1.0;\n"
    "    v[i] = 1.0;\n"
    "    m[i][1] = 1.0;\n"
    "    common_part.grid[id.x % 2][i] = 1.0;\n"
    "    workgroupBarrier();\n"
    "    let one = table.before.x;\n"
    "    let row = common_part.grid[id.x % 2];\n"
    "    results[id.x] = array(table.rows[i].x, ONES[i], vec2f(one)[i], own[i],\n"
    "                          mat2x2f(one, one, one, one)[i].y, local[0] + local[1], v.x + v.y,\n"
    "                          m[0].y + m[1].y, row[0] + row[1],\n"
    "                          row[i] + common_part.before + common_part.unset[68 + id.x % 2].y);\n"
    "}\n";

TEST(no_kind_of_array_can_be_left) {
    const int32_t indices[] = {0, 1, 2, -1, 1 << 30, INT32_MIN};
    float table[16];
    for (size_t i = 0; i < COUNT_OF(table); i++)
        table[i] = 1;
    for (int unoptimized = 0; unoptimized < 2; unoptimized++) {
        float *results = TEST_ARRAY(float, 10 * COUNT_OF(indices));
        assert_ok(shoal_launch_with(
            test_kernel(every_space, LENIENT),
            &(shoal_launch_options){.threads = {COUNT_OF(indices)}, .unoptimized = unoptimized},
            SHOAL_ARGS(SHOAL_VALUES(table, 16), SHOAL_IN(indices, COUNT_OF(indices)),
                       SHOAL_OUT(results, 10 * COUNT_OF(indices)))));
        for (size_t i = 0; i < 10 * COUNT_OF(indices); i++)
            assert_float_equal(results[i], i < 20, 0);
    }
}

// Each index has one end tested before a sum and the other after it, by when it has wrapped.
TEST(an_index_that_wraps_in_a_loop_is_still_checked) {
    const char *source = "@group(0) @binding(0) var<storage> keys: array<i32>;\n"
                         "@group(0) @binding(1) var<storage> table: array<i32>;\n"
                         "@group(0) @binding(2) var<storage, read_write> sums: array<i32>;\n"
                         "@compute @workgroup_size(1) fn main() {\n"
                         "    var sum = vec2i();\n"
                         "    for (var i = 0u; i < arrayLength(&keys); i++) {\n"
                         "        let key = keys[i];\n"
                         "        if key < 5 { if key - 1 >= 0 { sum.x += table[key - 1]; } }\n"
                         "        if key >= 0 { if key + 1 < 4 { sum.y += table[key + 1]; } }\n"
                         "    }\n"
                         "    sums[0] = sum.x;\n"
                         "    sums[1] = sum.y;\n"
                         "}\n";
    const int32_t keys[] = {1, INT32_MIN, INT32_MAX, 2}, table[] = {1, 20, 300, 4000};
    int32_t *sums = TEST_ARRAY(int32_t, 2);
    assert_ok(RUN_LENIENT(source, 1,
                          SHOAL_ARGS(SHOAL_IN(keys, 4), SHOAL_IN(table, 4), SHOAL_OUT(sums, 2))));
    assert_memory_equal(sums, ((int32_t[]){21, 4300}), 2 * sizeof *sums);
}

TEST(values_of_different_layouts_share_the_launch_block) {
    const char *source =
        "#version 430\n"
        "layout(std140, binding = 0) uniform Wide { float wide[2]; layout(row_major) mat2 m; };\n"
        "layout(std430, binding = 1) readonly buffer Tight { float tight[3]; };\n"
        "layout(std430, binding = 2) buffer Out { float results[]; };\n"
        "uniform int n;\n"
        "uniform vec2 loose[2];\n"
        "void main() { results[0] = wide[n] + m[n].x + tight[n] + loose[n].y; }\n";
    const float wide[] = {0, 1, 0, 0, 20, 0};
    const float tight[] = {0, 300, 0};
    const float loose[] = {0, 0, 0, 4000};
    float *result = TEST_ARRAY(float, 1);
    assert_ok(RUN_LENIENT(source, 1,
                          SHOAL_ARGS(SHOAL_VALUES(wide, 6), SHOAL_VALUES(tight, 3),
                                     SHOAL_OUT(result, 1), SHOAL_NAMED("n", SHOAL_VALUE(1)),
                                     SHOAL_NAMED("loose", SHOAL_VALUES(loose, 4)))));
    assert_float_equal(*result, 4321, 0);
}

DEVICE_SUITE(CASE(no_kind_of_array_can_be_left),
             CASE(an_index_that_wraps_in_a_loop_is_still_checked),
             CASE(values_of_different_layouts_share_the_launch_block),
             CASE(small_launches_match_the_interpreter), CASE(large_launches_match_unoptimized),
             CASE(products_in_tiles_match_unoptimized))
