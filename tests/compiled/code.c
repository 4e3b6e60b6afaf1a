// Runs the cases in cases/, each a kernel and lines of the C that it should become, in the form
// that docs/extending.md gives. Each kernel must also give the same bits on both tiers.
//
// A kernel may read `a`, of floats, and `k`, of integers, and has `n`, which is 37. It writes `o`,
// which it declares. "with:" gives its threads, as 100x30, and may add "lenient" or "faults".
#include "compiled/tier.h"
#include "emit/emit.h"
#include "lang/wgsl/wgsl.h"
#include "spirv/expectations.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 3 << 14, N = 37 };

static const char declarations[] = "@group(1) @binding(0) var<storage> a: array<f32>;\n"
                                   "@group(1) @binding(1) var<storage> k: array<u32>;\n"
                                   "@group(1) @binding(2) var<uniform> n: u32;\n";

static bool has_setting(const Case *test, const char *name) {
    for (uint32_t i = 1; i < test->settings.count; i++)
        if (!strcmp(test->settings.items[i], name))
            return true;
    return false;
}

static shoal_launch_options options_of(const Case *test) {
    shoal_launch_options options = {.lenient = has_setting(test, "lenient")};
    for (char *at = test->settings.items[0]; *at; at += *at == 'x')
        options.threads[options.dimensions++] = strtoul(at, &at, 10);
    return options;
}

static const char *source_of(Arena *arena, const Case *test) {
    return arena_format(arena, "%s%s", test->kernel.data, declarations);
}

static void check_text(Arena *arena, void *state) {
    const Case *test = state;
    const char *text = source_of(arena, test);
    Source source = {"case"};
    source_set_text(arena, &source, (Bytes){text, strlen(text)});
    Module *module = module_read(arena, module_write(wgsl_compile(arena, &source, NULL)));
    Target target = {UINT64_MAX,
                     4096,
                     1024,
                     {1024, 1024, 1024},
                     MIB(16),
                     32,
                     .cpu_lanes = 16,
                     .arithmetic = {.fused_fma = true, .ieee_division = true, .saturates = true}};
    shoal_launch_options options = options_of(test);
    Variant variant = {options.dimensions, .optimize = true, .lenient = options.lenient};
    const Lowered *lowered = lower(arena, module, module->entries.items[0], &target, &variant,
                                   NEW_ARRAY(arena, ParamVariant, MAX_PARAMS));
    text = emit_for_host(module, lowered,
                         &(EmitOptions){DIALECT_HOST, .optimize = true, .cpu_lanes = 16})
               .text.data;
    // The helpers come before the kernel's first function.
    const char *fast = strstr(text, "HELPER bool run_fast");
    text = fast ? fast : strstr(text, "static bool run_general");
    const char *unmet = unmet_expectation(arena, text, test->expectations);
    if (unmet) {
        fputs(text, stderr);
        arena_fail(arena, SHOAL_ERROR_FAULT, "the text above does not meet: %s", unmet);
    }
}

static const uint32_t *run(Arena *arena, const Case *test, shoal_device *device) {
    float *a = NEW_ARRAY(arena, float, WORDS);
    uint32_t *k = NEW_ARRAY(arena, uint32_t, WORDS), *o = NEW_ARRAY(arena, uint32_t, WORDS);
    for (uint32_t i = 0, random = 1; i < WORDS; i++) {
        k[i] = random = (random ^ random >> 15) * 0x2c1b3c6d + i;
        a[i] = (float)(random >> 8) * 0x1p-22F - 2;
        o[i] = i;
    }
    shoal_kernel *kernel = NULL;
    arena_check(arena, shoal_kernel_create(source_of(arena, test), NULL, &kernel));
    const shoal_kernel_info *info = shoal_kernel_get_info(kernel);
    shoal_arg args[4];
    for (uint32_t i = 0; i < info->param_count; i++) {
        char name = *info->params[i]->name;
        const shoal_layout *layout = info->params[i]->layout;
        size_t size =
            layout->kind == SHOAL_LAYOUT_ARRAY && !layout->count ? sizeof *o * WORDS : layout->size;
        args[i] = name == 'a'   ? SHOAL_IN(a, WORDS)
                  : name == 'k' ? SHOAL_IN(k, WORDS)
                  : name == 'n' ? SHOAL_VALUE((uint32_t)N)
                                : SHOAL_INOUT_BYTES(o, size);
    }
    shoal_launch_options options = options_of(test);
    options.device = device;
    shoal_status status =
        shoal_launch_with(kernel, &options, args, info->param_count, sizeof *args);
    shoal_kernel_destroy(kernel);
    if (!has_setting(test, "faults"))
        arena_check(arena, status);
    else if (status != SHOAL_ERROR_FAULT)
        arena_fail(arena, SHOAL_ERROR_FAULT, "it did not fault");
    return status ? k : o;
}

typedef struct Comparison {
    const Case *test;
    Tier tier;
} Comparison;

static void check_bits(Arena *arena, void *state) {
    const Comparison *comparison = state;
    const uint32_t *expected = run(arena, comparison->test, open_tier(interpreter_tier));
    const uint32_t *actual = run(arena, comparison->test, open_tier(comparison->tier));
    if (!tier_log.compiled && !tier_log.cached)
        arena_fail(arena, SHOAL_ERROR_FAULT, "it was not compiled: %s", tier_log.refusal);
    bool wrote = false;
    for (uint32_t i = 0; i < WORDS; i++) {
        wrote |= actual[i] != i;
        if (actual[i] != expected[i])
            arena_fail(arena, SHOAL_ERROR_FAULT, "word %u is %#x, and %#x when interpreted", i,
                       actual[i], expected[i]);
    }
    if (!wrote)
        arena_fail(arena, SHOAL_ERROR_FAULT, "it wrote nothing");
}

static bool fails(const Case *test, void (*check)(Arena *arena, void *state), void *state) {
    bool failed = arena_try_once(check, state);
    if (failed)
        fprintf(stderr, "%s\n    %s\n\n", test->title, shoal_error());
    return failed;
}

TEST(each_kernel_becomes_the_expected_c) {
    Arena arena = {0};
    CaseList cases = read_cases(&arena, CASES);
    uint32_t failures = 0;
    for (uint32_t i = 0; i < cases.count; i++)
        failures += fails(&cases.items[i], check_text, &cases.items[i]);
    arena_free(&arena);
    assert_true(cases.count > 0);
    assert_int_equal(failures, 0);
}

// Compiling takes the time, so in a short run the cases take the compilers and widths in turn.
TEST(each_kernel_gives_the_same_bits_on_both_tiers) {
    Arena arena = {0};
    CaseList cases = read_cases(&arena, CASES);
    uint64_t first = 0, count = 1, failures = 0;
    bool is_long = is_long_run(&first, &count);
    for (uint64_t round = first; round < first + MIN(count, COMPILED_TIERS); round++)
        for (uint32_t i = 0; i < cases.count; i++) {
            uint32_t tier = (is_long ? round : i % 2 ? i / 2 : 0) % COMPILED_TIERS;
            failures += fails(&cases.items[i], check_bits,
                              &(Comparison){&cases.items[i], compiled_tiers[tier]});
        }
    arena_free(&arena);
    assert_int_equal(failures, 0);
}

SUITE(CASE(each_kernel_becomes_the_expected_c), CASE(each_kernel_gives_the_same_bits_on_both_tiers))
