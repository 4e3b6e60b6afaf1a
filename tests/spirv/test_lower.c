// What lowering claims, chooses and refuses, for kernels as people write them.
#include "base/text.h"
#include "spirv/support.h"

#include <string.h>

enum { A, C, PUSH, EXTRA };

// Its first three parameters are the arrays a and c, and the push constants n and m.
typedef struct Kernel {
    const char *body;         // of main, where i is the global id in x
    const char *size;         // of a workgroup
    const char *declarations; // that follow those
    uint8_t dimensions;
    bool unoptimized, checked, lenient, strict, aliased;
    const Target *target;
    ParamVariant params[8];
} Kernel;

typedef struct Result {
    Kernel kernel;
    Lowered *lowered;
    Module *module;
} Result;

static Arena results;

static void lower_kernel(Arena *arena, void *state) {
    Result *result = state;
    const Kernel *kernel = &result->kernel;
    const char *text =
        strncmp(kernel->body, "Op", 2) != 0
            ? arena_format(arena,
                           "#version 450\n#extension GL_EXT_null_initializer : enable\n"
                           "#extension GL_EXT_shader_16bit_storage : enable\n"
                           "layout(%s) in;\n"
                           "layout(binding = 0) readonly buffer A { float a[]; };\n"
                           "layout(binding = 1) restrict buffer C { float c[]; };\n"
                           "layout(binding = 2) uniform Push { uint m; uint n; };\n"
                           "%s\nvoid main() { uint i = gl_GlobalInvocationID.x;\n%s }\n",
                           kernel->size ? kernel->size : "local_size_x = 64",
                           kernel->declarations ? kernel->declarations : "", kernel->body)
            : kernel->body;
    Module *module = result->module = compile_text(arena, text);
    Variant variant = {.dimensions = MAX(kernel->dimensions, 1),
                       .checked = kernel->checked,
                       .lenient = kernel->lenient,
                       .strict = kernel->strict,
                       .aliased = kernel->aliased,
                       .optimize = !kernel->unoptimized,
                       .large = true};
    result->kernel.params[PUSH].by_value = true;
    result->lowered =
        lower(arena, module, module->entries.items[0],
              kernel->target ? kernel->target : &gpu_target, &variant, kernel->params);
    valid_words(module);
}

// The result lasts until the next call.
static Result try_lowering(Kernel kernel, shoal_status wanted, const char *words) {
    Result result = {kernel};
    arena_free(&results);
    assert_fails(arena_try(&results, lower_kernel, &result), wanted, words);
    return result;
}

#define RESULT(...) try_lowering((Kernel){__VA_ARGS__}, SHOAL_OK, "")
#define LOWERED(...) RESULT(__VA_ARGS__).lowered
#define assert_refused(status, words, ...) try_lowering((Kernel){__VA_ARGS__}, status, words)
#define assert_note(words, ...) assert_non_null(strstr(LOWERED(__VA_ARGS__)->notes, words))
#define assert_no_note(words, ...) assert_null(strstr(LOWERED(__VA_ARGS__)->notes, words))

static uint32_t count_decorated(const Inst *parent, SpvDecoration kind) {
    uint32_t count = 0;
    EACH_CHILD (inst, parent) {
        for (const Decoration *each = inst->decorations; each; each = each->next)
            count += each->kind == kind;
        count += count_decorated(inst, kind);
    }
    return count;
}

TEST(maps_overwrite_their_outputs) {
    static const char *const maps[] = {
        "c[i] = a[i];",
        "if (i >= c.length()) return; c[i] = a[i];",
        "uint j = gl_WorkGroupID.x * 64u + gl_LocalInvocationID.x; c[j] = a[j]; c[j] += 1.0;",
        "if (a[i] > 0.0) c[i] = 1.0; else c[i] = 2.0;",
        "put(i, a[i]);",
        ("uvec3 id = gl_GlobalInvocationID, all = gl_NumWorkGroups;"
         "uint j = id.x * (all.y * all.z) + id.y * all.z + id.z; c[j] = a[j];")};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        const Placement *params =
            LOWERED(maps[i], NULL,
                    "void put(uint at, float x) { if (at >= c.length()) return; c[at] = x; }")
                ->params;
        assert_int_equal(params[A].own_elements, 1);
        assert_true(params[C].overwritten && params[C].overwritten_below == NOWHERE);
    }
    const Lowered *guarded = LOWERED("if (i < n) { c[2u * i] = 1.0; c[2u * i + 1u] = 2.0; }");
    assert_true(guarded->params[C].overwritten && guarded->params[C].own_elements == 2);
    assert_int_equal(guarded->params[C].overwritten_below, guarded->params[PUSH].value + 4);
    guarded = LOWERED("if (i >= a.length()) return; c[i] = a[i];");
    assert_int_equal(guarded->params[C].overwritten_below, guarded->params[A].length);
}

TEST(nothing_unproven_is_claimed) {
    static const char *const not_overwritten[] = {"c[i] += 1.0;",
                                                  "if (a[i] > 0.0) c[i] = 1.0;",
                                                  "c[2u * i] = 1.0;",
                                                  "if (i + 1u < n) c[i] = 1.0;",
                                                  "if (i < n && i < m) c[i] = 1.0;",
                                                  "for (uint k = 0u; k < n; k++) c[i] = 1.0;",
                                                  "if (i > n) c[i] = 1.0;",
                                                  "if (2u * i < c.length()) c[i] = 1.0;"};
    static const char *const not_own[] = {"c[i + 1u] = 1.0;",
                                          "c[i] = c[0];",
                                          "c[i + n] = 1.0;",
                                          "c[gl_WorkGroupID.x] = 1.0;",
                                          "c[i / 2u] = 1.0;",
                                          "c[i] = c[2u * i];",
                                          "c[gl_LocalInvocationID.x] = 1.0;"};
    for (size_t i = 0; i < COUNT_OF(not_overwritten); i++) {
        const Placement *placement = &LOWERED(not_overwritten[i])->params[C];
        assert_true(placement->own_elements && !placement->overwritten);
    }
    for (size_t i = 0; i < COUNT_OF(not_own); i++)
        assert_int_equal(LOWERED(not_own[i])->params[C].own_elements, 0);
    assert_false(LOWERED("v[i] = vec3(1);", NULL, "layout(binding = 3) buffer V { vec3 v[]; };")
                     ->params[EXTRA]
                     .overwritten);
}

TEST(small_workgroups_are_widened) {
    static const char *const sizes[] = {"local_size_x = 1", "local_size_x = 10",
                                        "local_size_x = 64"};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const Lowered *lowered = LOWERED("c[i] = a[i];", sizes[i]);
        assert_true(lowered->physical_size[0] >= 128 && lowered->physical_size[0] % 32 == 0);
        assert_int_equal(lowered->packing[0] * lowered->local_size[0],
                         4 * lowered->physical_size[0]);
        assert_int_equal(
            LOWERED("c[i] = a[i];", sizes[i], .target = &cpu_target)->physical_size[0] % 16, 0);
        assert_int_equal(LOWERED("c[i] = a[i];", sizes[i], .unoptimized = true)->packing[0], 1);
    }
    assert_note("run along y", "c[i * n + gl_GlobalInvocationID.y] = 1.0;", "local_size_x = 1",
                .dimensions = 2);
    assert_note("widened: ", "t[i % 8u] = a[i]; barrier(); c[i] = t[7u - i % 8u];",
                "local_size_x = 8", "shared float t[8];");
    assert_note("different barriers", "if (gl_WorkGroupID.x < n) barrier(); c[i] = 1.0;",
                "local_size_x = 8");
    assert_note("waiting",
                "while (atomicExchange(lock, 1u) != 0u) {} c[0]++; atomicExchange(lock, 0u);",
                "local_size_x = 1", "layout(binding = 3) buffer L { uint lock; };");
}

TEST(needless_work_is_dropped) {
    const char *tile = "shared float t[64] = {};";
    assert_note(" 0 kept",
                "if (i < c.length()) for (int k = 0; k < a.length(); k++) c[i] += a[k];");
    assert_note("out of loops: 1",
                "float s = 0.0; for (uint k = 0u; k < n; k++) s += a[i * n + k]; c[i] = s;");
    assert_note("unrolled", "float w[8]; for (int k = 0; k < 8; k++) w[k] = a[k]; c[i] = w[3];");
    assert_note("not zeroed", "t[gl_LocalInvocationIndex] = a[i]; barrier(); c[i] = t[n];", NULL,
                tile);
    assert_no_note("not zeroed",
                   "if (i < n) t[gl_LocalInvocationIndex] = 1.0; barrier(); c[i] = t[n];", NULL,
                   tile);
    assert_no_note("not zeroed", "t[gl_LocalInvocationIndex / 2u] = 1.0; barrier(); c[i] = t[n];",
                   NULL, tile);
}

TEST(the_launch_block_holds_only_what_is_used) {
    const Lowered *lowered = LOWERED("c[i] = 1.0;", .lenient = true);
    assert_int_equal(lowered->slot_count, 1);
    assert_int_equal(lowered->block_size, 16);
    assert_true(lowered->params[A].slot == NOWHERE && lowered->params[PUSH].value == NOWHERE);
    assert_true(lowered->fault_slot == NOWHERE && lowered->group_count[0] == NOWHERE);

    const char *table = "layout(binding = 3) uniform T { vec4 table[4]; };";
    assert_int_equal(LOWERED("c[i] = table[n].x;", NULL, table, .params[EXTRA].by_value = true)
                         ->params[EXTRA]
                         .slot,
                     NOWHERE);
    lowered = LOWERED("c[i] = table[i].x;", NULL, table, .params[EXTRA].by_value = true);
    assert_int_equal(lowered->slots[lowered->params[EXTRA].slot], SLOT_UNIFORM);
    lowered =
        LOWERED("c[i] = big[n].x;", NULL, "layout(push_constant) uniform P { vec4 big[16]; };");
    assert_true(lowered->block_slot != NOWHERE && lowered->block_size > 256);
}

TEST(faults_are_recorded_only_where_they_can_happen) {
    const char *loop = "for (uint k = 0u; k < n; k++) c[i]++;";
    assert_int_equal(LOWERED(loop, .lenient = true)->fault_slot, NOWHERE);
    assert_int_equal(LOWERED("c[i]++;", .target = &cpu_target, .lenient = true)->fault_slot,
                     NOWHERE);
    assert_int_equal(LOWERED(loop, .target = &cpu_target, .lenient = true)->sites[0].kind,
                     FAULT_LOOP_CUT);
    const Lowered *lowered = LOWERED("c[int(n)] = 1.0;");
    assert_int_equal(lowered->site_count, 1);
    assert_true(lowered->sites[0].kind == FAULT_WRITE && lowered->sites[0].signed_index);
    assert_string_equal(lowered->sites[0].array, "c");
    assert_int_equal(lowered->sites[0].line.line, 10);
}

TEST(promises_follow_the_variant) {
    const char *body = "c[i] = a[i] * a[n] + 1.0;";
    assert_int_equal(count_decorated(RESULT(body).module->globals, SpvDecorationNonWritable), 1);
    const Module *aliased = RESULT(body, .aliased = true, .unoptimized = true).module;
    assert_int_equal(count_decorated(aliased->globals, SpvDecorationNonWritable), 0);
    assert_int_equal(count_decorated(aliased->globals, SpvDecorationRestrict), 0);
    assert_int_equal(count_decorated(aliased->functions, SpvDecorationNoContraction), 1);
    assert_int_equal(
        count_decorated(RESULT(body, .strict = true, .unoptimized = true).module->functions,
                        SpvDecorationNoContraction),
        2);
}

TEST(stored_halves_need_no_arithmetic_on_them) {
    Module *module = RESULT("if (i < n) h[i] = float16_t(float(h[i + m]) * 2.0);", NULL,
                            "layout(binding = 3) buffer H { float16_t h[]; };")
                         .module;
    const Signature *lowered = reflect(module->arena, module, module->entries.items[0]);
    assert_false(lowered->info.features & SHOAL_FEATURE_F16);
}

TEST(constants_are_specialized_and_checked) {
    const char *size = "local_size_x_id = 0";
    const char *array = "layout(constant_id = 1) const int N = 2; shared float t[N * 2 - 2];";
    const char *body = "t[i] = 1.0; barrier(); c[i] = t[n];";
    const Lowered *lowered = LOWERED(body, size, array, .unoptimized = true,
                                     .params = {[EXTRA] = {48, true}, {5, true}});
    assert_true(lowered->local_size[0] + lowered->workgroup_memory == 48 + 8 * 4 ||
                lowered->local_size[0] + lowered->workgroup_memory == 5 + 94 * 4);
    assert_refused(SHOAL_ERROR_ARGUMENT, "at least 1", "c[i] = 1.0;", size,
                   .params[EXTRA] = {0, true});
    assert_refused(SHOAL_ERROR_LIMIT, "allows 1024", "c[i] = 1.0;", size,
                   .params[EXTRA] = {2000, true});
    assert_refused(SHOAL_ERROR_LIMIT, "1600 threads", "c[i] = 1.0;",
                   "local_size_x = 40, local_size_y = 40");
    assert_refused(SHOAL_ERROR_ARGUMENT, "no elements", body, NULL, array,
                   .params[EXTRA] = {1, true});
    assert_refused(SHOAL_ERROR_LIMIT, "workgroup memory", body, NULL, array,
                   .params[EXTRA] = {9000, true});
    assert_refused(SHOAL_ERROR_UNSUPPORTED, "longer than its default", "b[i] = 1.0;", NULL,
                   "layout(constant_id = 1) const int N = 2; layout(binding = 3) buffer B { float "
                   "b[N], last; };",
                   .params[EXTRA + 1] = {3, true});
}

#define ASSEMBLY_START \
    "OpCapability Shader OpCapability VariablePointers OpMemoryModel Logical GLSL450\n" \
    "OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1\n" \
    "%void = OpTypeVoid %function = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 " \
    "0\n" \
    "%true = OpConstantTrue %bool %one = OpConstant %uint 1 %pointer = OpTypePointer Workgroup " \
    "%uint\n" \
    "%x = OpVariable %pointer Workgroup %y = OpVariable %pointer Workgroup\n" \
    "%main = OpFunction %void None %function %start = OpLabel\n"

TEST(what_cannot_be_checked_is_refused) {
    assert_refused(SHOAL_ERROR_UNSUPPORTED, "variable pointers",
                   ASSEMBLY_START
                   "%z = OpSelect %pointer %true %x %y OpStore %z %one OpReturn OpFunctionEnd");
    assert_refused(SHOAL_ERROR_UNSUPPORTED, "recursion",
                   ASSEMBLY_START "%call = OpFunctionCall %void %main OpReturn OpFunctionEnd");
    assert_refused(SHOAL_ERROR_UNSUPPORTED, "array of blocks", "many[n].x = 1.0;", NULL,
                   "layout(binding = 3) buffer B { float x; } many[2];");
}

static void write_doubling_calls(Arena *arena, void *state) {
    Text text = text_new(arena);
    text_add(&text, "void f0() { c[n]++; }");
    for (int i = 1; i <= 40; i++)
        text_format(&text, "void f%d() { f%d(); f%d(); }", i, i - 1, i - 1);
    ((Result *)state)->kernel = (Kernel){"f40();", NULL, text.data};
    lower_kernel(arena, state);
}

TEST(a_kernel_that_would_explode_is_refused_at_once) {
    run_in_arena(write_doubling_calls, &(Result){0}, SHOAL_ERROR_LIMIT,
                 "once its calls are inlined");
}

static void write_many_functions(Arena *arena, void *state) {
    Text functions = text_new(arena), calls = text_new(arena);
    text_add(&calls, "float x = a[i];");
    for (int i = 0; i < 4000; i++) {
        text_format(&functions, "float f%d(float x) { return x * x + %d.0; }", i, i);
        text_format(&calls, "x = f%d(x);", i);
    }
    text_add(&calls, "c[i] = x;");
    ((Result *)state)->kernel = (Kernel){calls.data, NULL, functions.data};
    lower_kernel(arena, state);
}

TEST(many_functions_fit_in_memory) {
    run_in_arena(write_many_functions, &(Result){0}, SHOAL_OK, "");
}

SUITE(CASE(maps_overwrite_their_outputs), CASE(nothing_unproven_is_claimed),
      CASE(small_workgroups_are_widened), CASE(needless_work_is_dropped),
      CASE(the_launch_block_holds_only_what_is_used),
      CASE(faults_are_recorded_only_where_they_can_happen), CASE(promises_follow_the_variant),
      CASE(stored_halves_need_no_arithmetic_on_them), CASE(constants_are_specialized_and_checked),
      CASE(what_cannot_be_checked_is_refused), CASE(a_kernel_that_would_explode_is_refused_at_once),
      CASE(many_functions_fit_in_memory))
