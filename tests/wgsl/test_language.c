// Whole programs, through the API, on every device.
#include "device/harness.h"
#include "wgsl/program.h"

#include "os/os.h"

#include <stdio.h>
#include <string.h>

enum { MAX_LINES = 256 };

typedef struct Run {
    const char *name;
    bool constant;
    uint32_t groups; // in x and in y
    shoal_arg extra;
    const char *program, *source;
} Run;

static void load(Arena *arena, void *state) {
    Run *run = state;
    run->program = file_read(arena, arena_format(arena, PROGRAMS "/%s", run->name), MIB(1)).data;
    run->source = complete_program(arena, run->program, run->constant).data;
}

// Every `expect` must be reached, and always hold.
static void run_program(Run run) {
    Arena arena = {0};
    assert_ok(arena_try(&arena, load, &run));
    uint32_t *lines = TEST_ARRAY(uint32_t, MAX_LINES), wrong = 0;
    shoal_kernel *kernel =
        test_kernel(run.source, &(shoal_kernel_options){.name = run.name, .lenient = true});
    shoal_arg args[] = {SHOAL_NAMED("lines", SHOAL_OUT(lines, MAX_LINES)),
                        SHOAL_NAMED("zero", SHOAL_VALUE(0)), run.extra};
    shoal_launch_options options = {.groups = {MAX(run.groups, 1), MAX(run.groups, 1)}};
    assert_ok(shoal_launch_with(kernel, &options, args, run.extra.kind ? 3 : 2, sizeof *args));
    uint32_t line = 1;
    for (const char *text = run.program; *text; line += *text++ == '\n') {
        if (strncmp(text, "expect(", 7) == 0 && lines[line] != LINE_PASSED) {
            print_error("%s:%u %s%s\n", run.name, line, lines[line] ? "fails" : "is not reached",
                        run.constant ? " on constants" : "");
            wrong++;
        }
    }
    arena_free(&arena);
    assert_int_equal(wrong, 0);
}

static void run_both_ways(const char *name, uint64_t features) {
    if (!test_device_has(features))
        skip();
    run_program((Run){name, .constant = true});
    run_program((Run){name});
}

TEST(statements) {
    run_program((Run){"statements.wgsl"});
}

TEST(memory_and_its_layout) {
    uint32_t *words = TEST_ARRAY(uint32_t, 1024);
    const float *floats = (const float *)words;
    run_program(
        (Run){"memory.wgsl", .extra = SHOAL_NAMED("scratch", SHOAL_INOUT_BYTES(words, 4096))});
    assert_int_equal(words[0], 1);                  // first
    assert_int_equal(words[44 / 4], 7);             // inner.b
    assert_true(floats[56 / 4] == 5);               // inner.m[1].x
    assert_int_equal(words[68 / 4], 3);             // wide.y
    assert_int_equal(words[(96 + 19 * 16) / 4], 4); // many[19].x
    assert_true(floats[(416 + 48 + 36) / 4] == 9);  // m[1][2].y
    assert_int_equal(words[(512 + 76) / 4], 4);     // rest[2].b
}

TEST(buffer_views) {
    uint32_t *words = TEST_ARRAY(uint32_t, 64);
    run_program((Run){"views.wgsl", .extra = SHOAL_NAMED("bytes", SHOAL_INOUT_BYTES(words, 256))});
    assert_memory_equal(words + 4, ((uint32_t[]){0x3fc00000, [6] = -2, [12] = 4, 3, 0, 0}), 64);
}

TEST(workgroups) {
    run_program((Run){"workgroup.wgsl", .groups = 2});
}

TEST(composites) {
    run_both_ways("composite.wgsl", 0);
}

TEST(wide_numbers) {
    run_both_ways("wide.wgsl", SHOAL_FEATURE_I64 | SHOAL_FEATURE_F64);
}

TEST(half_floats) {
    run_both_ways("half.wgsl", SHOAL_FEATURE_F16 | SHOAL_FEATURE_I16);
}

TEST(subgroups) {
    if (!test_device_has(SHOAL_FEATURE_SUBGROUPS | SHOAL_FEATURE_SUBGROUP_SHUFFLE |
                         SHOAL_FEATURE_SUBGROUP_QUADS))
        skip();
    run_program((Run){"subgroups.wgsl"});
}

TEST(subgroups_of_half_floats) {
    if (!test_device_has(SHOAL_FEATURE_SUBGROUPS | SHOAL_FEATURE_SUBGROUP_SHUFFLE |
                         SHOAL_FEATURE_F16))
        skip();
    run_program((Run){"subgroup_halves.wgsl"});
}

TEST(subgroups_of_a_chosen_size) {
    if (!test_device_has(SHOAL_FEATURE_SUBGROUPS | SHOAL_FEATURE_SUBGROUP_SHUFFLE |
                         SHOAL_FEATURE_SUBGROUP_QUADS))
        skip();
    uint32_t own = test_info()->subgroup_size;
    bool divides = test_device_has(SHOAL_FEATURE_SUBGROUP_CLUSTERS);
    for (uint32_t size = divides ? 4 : own; size <= own; size *= 2)
        run_program((Run){"subgroup_size.wgsl", .extra = SHOAL_NAMED("wanted", SHOAL_VALUE(size))});

    shoal_kernel *kernel =
        test_kernel("enable subgroup_size_control; override size: i32; override width = 128;"
                    "@group(0) @binding(0) var<storage, read_write> total: u32;"
                    "@compute @workgroup_size(width) @subgroup_size(size) fn main() { total = "
                    "subgroupAdd(1u); }",
                    NULL);
    const struct {
        uint32_t size, width;
        shoal_status status;
        const char *words;
    } refused[] = {{12, 12, SHOAL_ERROR_ARGUMENT, "a power of two"},
                   {8, 12, SHOAL_ERROR_ARGUMENT, "a multiple of the subgroup size"},
                   {2 * own, 128, SHOAL_ERROR_LIMIT, "the device's have"}};
    uint32_t total;
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_fails(shoal_launch(kernel, refused[i].width,
                                  SHOAL_ARGS(SHOAL_OUT(&total, 1),
                                             SHOAL_NAMED("size", SHOAL_VALUE(refused[i].size)),
                                             SHOAL_NAMED("width", SHOAL_VALUE(refused[i].width)))),
                     refused[i].status, refused[i].words);
}

// As EMCompute's users write it: on one line, with workgroups of ten and an index that wraps.
TEST(kernel_on_one_line) {
    enum { COUNT = 60000 };
    uint32_t *sums = test_random_words(COUNT), *addends = test_random_words(COUNT);
    uint32_t *before = memcpy(TEST_ARRAY(uint32_t, COUNT), sums, COUNT * sizeof *sums);
    shoal_kernel *kernel =
        test_kernel("@group(0)@binding(0) var<storage, read_write> sums: array<u32>; "
                    "@group(0)@binding(1) var<storage, read_write> addends: array<u32>; "
                    "@compute @workgroup_size(10 , 1 , 1)fn main(@builtin(global_invocation_id) "
                    "id: vec3<u32>) {"
                    "  let at = id.x % 60000;   sums[at] = sums[at] + addends[at];  }",
                    NULL);
    assert_ok(shoal_launch_with(kernel, &(shoal_launch_options){.groups = {COUNT / 10, 1, 1}},
                                SHOAL_ARGS(SHOAL_INOUT(sums, COUNT), SHOAL_INOUT(addends, COUNT))));
    for (size_t i = 0; i < COUNT; i++)
        assert_int_equal(sums[i], before[i] + addends[i]);
}

TEST(overrides) {
    shoal_kernel *kernel = test_kernel(
        "override count: u32; @id(7) override scale = 2.0; override root = sqrt(scale * 8);\n"
        "override negate = false; override unused: i32; override share = 12 / count;\n"
        "var<workgroup> tile: array<f32, count * 2>;\n"
        "@group(0) @binding(0) var<storage, read_write> out: array<f32>;\n"
        "@compute @workgroup_size(count) fn main(@builtin(local_invocation_index) i: u32) {\n"
        "    tile[i + count] = select(root, -root, negate) + f32(i + share);\n"
        "    workgroupBarrier();\n"
        "    out[i] = tile[2 * count - 1 - i];\n"
        "}",
        &(shoal_kernel_options){.name = "o.wgsl"});
    float *out = TEST_ARRAY(float, 3);
    shoal_arg array = SHOAL_OUT(out, 3), three = SHOAL_NAMED("count", SHOAL_VALUE(3));
    assert_ok(shoal_launch(kernel, 3, SHOAL_ARGS(array, three)));
    assert_memory_equal(out, ((float[]){10, 9, 8}), 3 * sizeof *out);
    assert_ok(shoal_launch(kernel, 3,
                           SHOAL_ARGS(array, three, SHOAL_NAMED("scale", SHOAL_VALUE(0.5)),
                                      SHOAL_NAMED("negate", SHOAL_VALUE(1)),
                                      SHOAL_NAMED("share", SHOAL_VALUE(0)))));
    assert_memory_equal(out, ((float[]){0, -1, -2}), 3 * sizeof *out);
    assert_fails(shoal_launch(kernel, 3, SHOAL_ARGS(array)), SHOAL_ERROR_ARGUMENT, "count");
    assert_fails(
        shoal_launch(kernel, 3, SHOAL_ARGS(array, three, SHOAL_NAMED("scale", SHOAL_VALUE(-1)))),
        SHOAL_ERROR_COMPILE, "o.wgsl:1:67: error");
}

// These layouts are not std140's.
TEST(uniforms_and_immediates) {
    const float given[] = {1, 2, 3, 4, 10, 20, 30};
    float *out = TEST_ARRAY(float, 3), shift[2] = {100, 200};
    assert_ok(shoal_run(
        "struct Given { matrix: mat2x2f, list: array<f32, 3> }\n"
        "@group(0) @binding(0) var<uniform> given: Given;\n"
        "@group(0) @binding(1) var<storage, read_write> out: array<f32>;\n"
        "var<push_constant> shift: vec2f;\n"
        "@compute @workgroup_size(3) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
        "    out[id.x] = given.list[id.x] + (given.matrix * shift).y;\n"
        "}",
        3, SHOAL_ARGS(SHOAL_VALUES(given, 7), SHOAL_OUT(out, 3), SHOAL_VALUES(shift, 2))));
    assert_memory_equal(out, ((float[]){1010, 1020, 1030}), 3 * sizeof *out);
}

static void add_atomically(const char *type, const char *statements, shoal_arg cells) {
    char source[512];
    snprintf(source, sizeof source,
             "@group(0) @binding(0) var<storage, read_write> cells: array<atomic<%s>>;\n"
             "@compute @workgroup_size(64) fn main(@builtin(global_invocation_id) id: vec3u) {%s}",
             type, statements);
    assert_ok(shoal_run(source, 1000, SHOAL_ARGS(cells)));
}

TEST(float_atomics) {
    if (!test_device_has(SHOAL_FEATURE_ATOMIC_F32))
        skip();
    float *cells = TEST_ARRAY(float, 2);
    add_atomically("f32", "atomicAdd(&cells[0], 0.5); atomicSub(&cells[1], f32(id.x));",
                   SHOAL_INOUT(cells, 2));
    assert_true(cells[0] == 500 && cells[1] == -499500);
}

TEST(wide_atomics) {
    if (!test_device_has(SHOAL_FEATURE_ATOMIC_I64))
        skip();
    int64_t *cells = TEST_ARRAY(int64_t, 2);
    add_atomically("i64", "atomicAdd(&cells[0], 1 << 32); atomicMin(&cells[1], -i64(id.x) << 32);",
                   SHOAL_INOUT(cells, 2));
    assert_true(cells[0] == 1000 * (1LL << 32) && cells[1] == -999 * (1LL << 32));
}

DEVICE_SUITE(CASE(statements), CASE(memory_and_its_layout), CASE(buffer_views), CASE(workgroups),
             CASE(composites), CASE(wide_numbers), CASE(half_floats), CASE(subgroups),
             CASE(subgroups_of_half_floats), CASE(subgroups_of_a_chosen_size),
             CASE(kernel_on_one_line), CASE(overrides), CASE(uniforms_and_immediates),
             CASE(float_atomics), CASE(wide_atomics))
