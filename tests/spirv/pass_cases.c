// Runs the cases in cases/, each a kernel and the text that a pass should make of it. A case must
// also fail when its pass is switched off, and each row of the table must have one.
// docs/extending.md says how to write them.
#include "lang/glsl/glsl.h"
#include "lang/wgsl/wgsl.h"
#include "spirv/expectations.h"
#include "spirv/passes/pass.h"
#include "spirv/support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool has_name(Arena *arena, const LoweringPass *pass, const char *name) {
    return strstr(arena_format(arena, " %s %s ", pass->name, pass->parts ? pass->parts : ""),
                  arena_format(arena, " %s ", name));
}

typedef struct Launch {
    Target target;
    Variant variant;
    ParamVariant params[MAX_PARAMS];
} Launch;

// Sets the byte that NAME or NAME=NUMBER names. It returns false if none has that name.
static bool set_byte(const char *setting, const char *name, uint8_t *byte) {
    size_t size = strcspn(setting, "=");
    if (size != strlen(name) || !starts_with(setting, name))
        return false;
    *byte = setting[size] ? (uint8_t)strtoul(setting + size + 1, NULL, 0) : 1;
    return true;
}

#define SET(holder, field) set_byte(setting, #field, &(holder)->field)

static bool set_param(ParamVariant *param, const char *setting) {
    if (starts_with(setting, "constant=")) {
        param->constant = strtoull(setting + strlen("constant="), NULL, 0);
        param->given = true;
        return true;
    }
    if (!strcmp(setting, "rgba32f")) {
        param->type = SHOAL_TYPE_F32;
        param->channels = 4;
        return true;
    }
    return SET(param, given) || SET(param, by_value) || SET(param, shifted);
}

static bool apply_setting(Launch *launch, const Signature *signature, const char *setting) {
    for (uint32_t i = 0; i < signature->info.param_count; i++) {
        const char *name = signature->params[i].info.name;
        if (starts_with(setting, name) && setting[strlen(name)] == '.')
            return set_param(&launch->params[i], setting + strlen(name) + 1);
    }
    if (!strcmp(setting, "llvmpipe")) {
        launch->target = cpu_target;
        return true;
    }
    Arithmetic *arithmetic = &launch->target.arithmetic;
    if (!strcmp(setting, "approximations"))
        return arithmetic->approximations = true;
    if (!strcmp(setting, "c_functions"))
        return arithmetic->c_functions = true;
    if (!strcmp(setting, "quirks")) {
        launch->target.quirks = (Quirks){true, true, true, true, true, true, true, true};
        return true;
    }
    Variant *variant = &launch->variant;
    return !strcmp(setting, "vertex") || SET(variant, dimensions) || SET(variant, checked) ||
           SET(variant, strict) || SET(variant, fast) || SET(variant, aliased) ||
           SET(variant, optimize) || SET(variant, large) || SET(variant, scale) ||
           SET(variant, narrow) || SET(variant, indirect) || SET(variant, lenient) ||
           SET(variant, gated) || SET(variant, rounded) || SET(variant, assumed) ||
           SET(variant, advised) || SET(&variant->choices, occupancy);
}

static Module *compile_case(Arena *arena, const Case *test) {
    const char *text = test->kernel.data;
    if (starts_with(text, "Op"))
        return compile_text(arena, text);
    bool vertex = false;
    for (uint32_t i = 0; i < test->settings.count; i++)
        vertex |= !strcmp(test->settings.items[i], "vertex");
    Source source = {"case"};
    source_set_text(arena, &source, (Bytes){text, test->kernel.size});
    return module_read(arena, module_write(starts_with(text, "#version")
                                               ? glsl_compile(arena, &source, vertex)
                                               : wgsl_compile(arena, &source, NULL)));
}

typedef struct Run {
    const Case *test;
    const char *debug;
    const char *text;
} Run;

static void run_passes(Arena *arena, void *state) {
    Run *run = state;
    const Case *test = run->test;
    Module *module = compile_case(arena, test);
    module->debug = run->debug;
    Launch *launch = NEW(arena, Launch);
    launch->target = gpu_target;
    launch->variant = (Variant){.dimensions = 1, .optimize = true};
    Lowering *lowering = lowering_new(arena, module, module->entries.items[0], &launch->target,
                                      &launch->variant, launch->params);
    for (uint32_t i = 0; i < test->settings.count; i++)
        if (!apply_setting(launch, lowering->signature, test->settings.items[i]))
            arena_fail(arena, SHOAL_ERROR_USAGE, "'%s' is no setting", test->settings.items[i]);
    lowering->choices = choices_with(lowering->choices, launch->variant.choices);
    for (const LoweringPass *pass = lowering_passes; pass->name; pass++) {
        run_pass(lowering, pass);
        if (has_name(arena, pass, test->after ? test->after : test->pass)) {
            run->text = lowering_text(arena, lowering, NULL);
            return;
        }
    }
    arena_fail(arena, SHOAL_ERROR_USAGE, "the table has no such pass");
}

// The printed module, or the message of a refusal.
static const char *text_of(Arena *arena, const Case *test, const char *debug) {
    Run run = {test, debug};
    return arena_try(arena, run_passes, &run) ? arena_format(arena, "error: %s\n", shoal_error())
                                              : run.text;
}

static void check_case(Arena *arena, void *state) {
    const Case *test = state;
    const char *text = text_of(arena, test, "verify");
    const char *unmet = unmet_expectation(arena, text, test->expectations);
    bool expects_error =
        test->expectations.count && starts_with(*test->expectations.items, "error");
    if (unmet || starts_with(text, "error: ") != expects_error) {
        fputs(text, stderr);
        arena_fail(arena, SHOAL_ERROR_FAULT, "the text above does not meet: %s",
                   unmet ? unmet : "no error");
    }
    text = text_of(arena, test, arena_format(arena, "skip=%s", test->pass));
    if (!unmet_expectation(arena, text, test->expectations))
        arena_fail(arena, SHOAL_ERROR_FAULT, "it passes with %s switched off, too", test->pass);
}

TEST(each_case_needs_its_pass) {
    Arena arena = {0};
    CaseList cases = read_cases(&arena, CASES);
    uint32_t failures = 0;
    for (uint32_t i = 0; i < cases.count; i++) {
        if (arena_try_once(check_case, &cases.items[i])) {
            fprintf(stderr, "%s\n    %s\n\n", cases.items[i].title, shoal_error());
            failures++;
        }
    }
    arena_free(&arena);
    assert_int_equal(failures, 0);
}

static bool has_case(CaseList cases, const char *name) {
    for (uint32_t i = 0; i < cases.count; i++)
        if (!strcmp(cases.items[i].pass, name))
            return true;
    fprintf(stderr, "%s has no case in %s\n", name, CASES);
    return false;
}

TEST(each_pass_has_a_case) {
    Arena arena = {0};
    CaseList cases = read_cases(&arena, CASES);
    uint32_t missing = 0;
    for (const LoweringPass *pass = lowering_passes; pass->name; pass++) {
        missing += !has_case(cases, pass->name);
        Lines parts = split_words(&arena, pass->parts);
        for (uint32_t i = 0; i < parts.count; i++)
            missing += !has_case(cases, parts.items[i]);
    }
    arena_free(&arena);
    assert_int_equal(missing, 0);
}

SUITE(CASE(each_case_needs_its_pass), CASE(each_pass_has_a_case))
