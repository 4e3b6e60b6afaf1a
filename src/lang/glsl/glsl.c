#include "lang/glsl/glsl.h"

#include "lang/glsl/adapt.h"
#include "lang/glsl/doubles.h"
#include "lang/glsl/glslang.h"
#include "lang/glsl/non_ascii.h"
#include "lang/glsl/report.h"
#include "os/os.h"

#include <glslang/build_info.h>
#include <stdio.h>
#include <string.h>

enum { MAX_INCLUDE_DEPTH = 64, MAX_INCLUDES = 4096, MAX_TOKENS = 2000000 };

// glslang recurses for each operator in a chain and each branch in a function.
#define LEAST_STACK MIB(32)
#define STACK_FOR_TOKEN KIB(1)

typedef struct Compiler {
    Arena *arena;
    Source *source;
    Dialect dialect;
    bool spread;
    bool newer_spirv; // as in GlslangJob
    Declarations declarations;
    uint32_t doubles; // the functions of doubles that the text needs and GLSL lacks
    // Of the latest run of glslang.
    LIST(GlslFile) files;
    size_t included_size;
    GlslangJob job;
    GlslangOutcome outcome;
    // The failure of a callback, which cannot unwind and is on another thread.
    shoal_status status;
    char message[1024];
    Bytes result;
} Compiler;

typedef struct Inclusion {
    Compiler *compiler;
    const char *name, *includer;
    size_t depth;
    GlslangText *found;
} Inclusion;

static void try_in_callback(Compiler *compiler, void (*work)(Arena *, void *), void *state) {
    if (!compiler->status && (compiler->status = arena_try(compiler->arena, work, state)))
        snprintf(compiler->message, sizeof compiler->message, "%s", shoal_error());
}

static GlslangText add_file(Compiler *compiler, const Source *source) {
    GlslFile file = {*source,
                     rewrite_text(compiler->arena, source, &compiler->dialect, compiler->spread)};
    PUSH(compiler->arena, compiler->files, file);
    return (GlslangText){hide_non_ascii(compiler->arena, source->name), file.rewritten.text};
}

static void include_file(Arena *arena, void *state) {
    Inclusion *inclusion = state;
    Compiler *compiler = inclusion->compiler;
    char *includer = arena_string(arena, inclusion->includer);
    restore_non_ascii(includer);
    if (inclusion->depth > MAX_INCLUDE_DEPTH || compiler->files.count > MAX_INCLUDES ||
        compiler->included_size > 4 * SOURCE_LIMIT)
        arena_fail(arena, SHOAL_ERROR_COMPILE,
                   "%s includes %s too deeply or too often; give it an include guard", includer,
                   inclusion->name);
    Source included;
    if (!source_include(arena, compiler->source, inclusion->name, includer, &included))
        return;
    compiler->included_size += included.size;
    for (uint32_t i = 0; i < compiler->files.count; i++) {
        const GlslFile *file = &compiler->files.items[i];
        if (file->rewritten.once && !strcmp(file->source.text, included.text)) {
            *inclusion->found = (GlslangText){hide_non_ascii(arena, included.name), "\n"};
            return;
        }
    }
    *inclusion->found = add_file(compiler, &included);
}

static bool on_include(void *state, const char *name, const char *includer, size_t depth,
                       GlslangText *found) {
    Compiler *compiler = state;
    *found = (GlslangText){0};
    if (depth == 1) // glslang names the first of its strings, which is the prelude
        includer = compiler->source->name;
    try_in_callback(compiler, include_file, &(Inclusion){compiler, name, includer, depth, found});
    return found->text;
}

static void keep_result(Arena *arena, void *state) {
    Bytes *result = state;
    result->data = arena_copy(arena, result->data, result->size);
}

static void on_result(void *state, Bytes result) {
    Compiler *compiler = state;
    compiler->result = result;
    try_in_callback(compiler, keep_result, &compiler->result);
}

static void run_job(void *state) {
    Compiler *compiler = state;
    compiler->outcome = glslang_run(&compiler->job);
}

static bool run_glslang(Compiler *compiler, bool only_preprocess) {
    Arena *arena = compiler->arena;
    compiler->files.count = compiler->source->dependencies.count = 0;
    compiler->included_size = 0;
    const char *prelude =
        arena_format(arena, "%s%s", dialect_prelude(arena, compiler->source, &compiler->dialect),
                     define_doubles(arena, only_preprocess ? 0 : compiler->doubles));
    compiler->job = (GlslangJob){compiler->dialect.vertex,
                                 compiler->dialect.vulkan,
                                 only_preprocess,
                                 prelude,
                                 add_file(compiler, compiler->source),
                                 on_include,
                                 on_result,
                                 compiler,
                                 compiler->newer_spirv};
    size_t stack = LEAST_STACK + STACK_FOR_TOKEN * compiler->declarations.token_count;
    Thread thread;
    arena_check(arena, thread_start_on_stack(&thread, stack, run_job, compiler));
    thread_join(&thread);
    if (compiler->status)
        arena_fail(arena, compiler->status, "%s", compiler->message);
    if (compiler->outcome == GLSLANG_NO_MEMORY)
        arena_unwind(arena, FAIL_NO_MEMORY());
    if (compiler->outcome != GLSLANG_DONE)
        restore_non_ascii((char *)compiler->result.data);
    else if (!only_preprocess)
        restore_non_ascii_in_spirv((uint32_t *)compiler->result.data, compiler->result.size / 4);
    return compiler->outcome == GLSLANG_DONE;
}

// Leaves SPIR-V or a log as the result.
static bool translate(Compiler *compiler) {
    compiler->dialect.structs = (Map){0};
    if (!run_glslang(compiler, true))
        return false;
    compiler->declarations = find_declarations(compiler->arena, compiler->result.data);
    if (compiler->declarations.token_count > MAX_TOKENS)
        arena_fail(compiler->arena, SHOAL_ERROR_LIMIT,
                   "%s has more than %d tokens; pass large tables in buffers",
                   compiler->source->name, MAX_TOKENS);
    const char *derived = find_derived_constant(compiler->arena, compiler->result.data);
    if (derived)
        fail_at_name(compiler->arena, compiler->source, derived,
                     "has a constant_id, so its default cannot depend on another specialization "
                     "constant; give it a plain number, or drop its constant_id");
    compiler->dialect.structs = compiler->declarations.structs;
    bool has_doubles = !compiler->dialect.es && compiled_version(&compiler->dialect) >= 400;
    while (!run_glslang(compiler, false)) {
        const char *log = compiler->result.data;
        if (!compiler->newer_spirv && strstr(log, "'id' : argument must be compile-time constant"))
            compiler->newer_spirv = true;
        else if (!has_doubles || !find_missing_doubles(compiler->arena, log, &compiler->doubles))
            return false;
    }
    return true;
}

// With a token on each line, the log says exactly where an error is.
static const char *translate_for_errors(Compiler *compiler, bool vulkan) {
    compiler->dialect.vulkan = vulkan;
    compiler->spread = true;
    return translate(compiler) ? "" : compiler->result.data;
}

// Neither dialect takes the text. The error is the guessed dialect's, unless that objects only to
// something of the other's.
static _Noreturn void fail_to_compile(Compiler *compiler, bool guess) {
    const char *log = translate_for_errors(compiler, guess);
    if (!guess && strstr(log, "Vulkan"))
        log = translate_for_errors(compiler, true);
    fail_with_log(compiler->arena, compiler->files.items, compiler->files.count, log);
}

Module *glsl_compile(Arena *arena, Source *source, bool vertex) {
    Compiler compiler = {arena, source, find_dialect(arena, source, vertex)};
    bool guess = compiler.dialect.vulkan;
    if (!translate(&compiler)) {
        compiler.dialect.vulkan = !guess;
        if (!translate(&compiler))
            fail_to_compile(&compiler, guess);
    }
    Module *module = module_read(arena, compiler.result);
    widen_doubles(module);
    adapt_module(module, &compiler.declarations);
    return module_read(arena, module_write(module));
}

#define QUOTED(text) #text
#define NUMBER(macro) QUOTED(macro)

const char *glsl_compiler(void) {
    return "glslang " NUMBER(GLSLANG_VERSION_MAJOR) "." NUMBER(GLSLANG_VERSION_MINOR) "." NUMBER(
        GLSLANG_VERSION_PATCH);
}
