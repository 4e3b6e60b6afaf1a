#include "lang/glsl/glsl.h"

#include "lang/glsl/adapt.h"
#include "lang/glsl/constants.h"
#include "lang/glsl/doubles.h"
#include "lang/glsl/glslang.h"
#include "lang/glsl/non_ascii.h"
#include "lang/glsl/preprocess.h"
#include "lang/glsl/report.h"
#include "os/os.h"

#include <glslang/build_info.h>
#include <stdlib.h>
#include <string.h>

// glslang recurses for each operator in a chain and each branch in a function.
#define LEAST_STACK MIB(32)
#define STACK_FOR_TOKEN KIB(1)

typedef struct Compiler {
    Arena *arena;
    Dialect dialect;
    Preprocessor preprocessor;
    GlslTokens tokens;
    Declarations declarations;
    bool newer_spirv; // as in GlslangJob
    uint32_t doubles; // the functions of doubles that the text needs and GLSL lacks
    // Of the latest run of glslang.
    GlslangJob job;
    GlslangOutcome outcome;
    Bytes result;
} Compiler;

static void keep_result(Arena *arena, void *state) {
    Bytes *result = state;
    result->data = arena_copy(arena, result->data, result->size);
}

// It is called from C++, so it cannot unwind.
static bool on_result(void *state, Bytes result) {
    Compiler *compiler = state;
    compiler->result = result;
    return arena_try(compiler->arena, keep_result, &compiler->result) == SHOAL_OK;
}

static void run_job(void *state) {
    Compiler *compiler = state;
    compiler->outcome = glslang_run(&compiler->job);
}

static bool run_glslang(Compiler *compiler, const char *text, bool only_preprocess) {
    Arena *arena = compiler->arena;
    const Dialect *dialect = &compiler->dialect;
    text = arena_format(arena, "%s%s%s\n", dialect_heading(arena, dialect),
                        define_doubles(arena, only_preprocess ? 0 : compiler->doubles), text);
    compiler->job = (GlslangJob){dialect->vertex, dialect->vulkan, only_preprocess,      text,
                                 on_result,       compiler,        compiler->newer_spirv};
    size_t stack = LEAST_STACK + STACK_FOR_TOKEN * compiler->tokens.count;
    Thread thread;
    arena_check(arena, thread_start_on_stack(&thread, stack, run_job, compiler));
    thread_join(&thread);
    if (compiler->outcome == GLSLANG_NO_MEMORY)
        arena_unwind(arena, FAIL_NO_MEMORY());
    if (compiler->outcome != GLSLANG_DONE)
        restore_non_ascii((char *)compiler->result.data);
    return compiler->outcome == GLSLANG_DONE;
}

// Only glslang knows which extensions it has.
static const char *find_predefined(void *state, const char *name) {
    Compiler *compiler = state;
    const char *test = arena_format(compiler->arena, "#ifdef %s\n= %s\n#endif", name, name);
    const char *found =
        run_glslang(compiler, test, true) ? strchr(compiler->result.data, '=') : NULL;
    return found ? found + 1 : NULL;
}

static void read_source(Compiler *compiler) {
    Arena *arena = compiler->arena;
    Preprocessor *preprocessor = &compiler->preprocessor;
    compiler->dialect.structs = (Map){0};
    compiler->tokens = preprocess(arena, preprocessor);
    const char *text = write_tokens(arena, compiler->tokens);
    compiler->declarations = find_declarations(arena, text);
    const char *derived = find_derived_constant(arena, text);
    if (derived)
        fail_at_name(arena, preprocessor->source, derived,
                     "has a constant_id, so its default cannot depend on another specialization "
                     "constant; give it a plain number, or drop its constant_id");
    // Only now can the inputs that are structs be told, and rewritten.
    compiler->dialect.structs = compiler->declarations.structs;
    if (compiler->dialect.vertex && compiler->dialect.structs.count)
        compiler->tokens = preprocess(arena, preprocessor);
}

// Leaves SPIR-V or a log as the result.
static bool compile_text(Compiler *compiler, const char *text) {
    bool has_doubles = !compiler->dialect.es && compiled_version(&compiler->dialect) >= 400;
    while (!run_glslang(compiler, text, false)) {
        const char *log = compiler->result.data;
        if (!compiler->newer_spirv && strstr(log, "'id' : argument must be compile-time constant"))
            compiler->newer_spirv = true;
        else if (!has_doubles || !find_missing_doubles(compiler->arena, log, &compiler->doubles))
            return false;
    }
    return true;
}

static bool compile_settled(Compiler *compiler) {
    return compile_text(compiler, settle_constants(compiler->arena, &compiler->preprocessor.files,
                                                   compiler->tokens));
}

static bool translate(Compiler *compiler, bool vulkan) {
    compiler->dialect.vulkan = vulkan;
    read_source(compiler);
    return compile_settled(compiler);
}

// With a token on each line, the log says exactly where an error is. It is about the text as it was
// written, unless that has none.
static const char *translate_for_errors(Compiler *compiler, bool vulkan) {
    Arena *arena = compiler->arena;
    compiler->dialect.vulkan = vulkan;
    compiler->preprocessor.spread = true;
    read_source(compiler);
    if (!compile_text(compiler, write_tokens(arena, compiler->tokens)))
        return compiler->result.data;
    fail_with_log(arena, &compiler->preprocessor.files,
                  compile_settled(compiler) ? "" : compiler->result.data,
                  "this needs a constant, and only the device can work out floats that come from "
                  "an array, a struct, a matrix or a function such as mix; write the number here");
}

// Neither dialect takes the text. The error is the guessed dialect's, unless that objects only to
// something of the other's.
static _Noreturn void fail_to_compile(Compiler *compiler, bool guess) {
    refuse_required_extensions(compiler->arena, &compiler->preprocessor.files, compiler->tokens);
    const char *log = translate_for_errors(compiler, guess);
    if (!guess && strstr(log, "Vulkan"))
        log = translate_for_errors(compiler, true);
    fail_with_log(compiler->arena, &compiler->preprocessor.files, log, NULL);
}

// Gives the files their real names, and other strings their bytes outside ASCII.
static Bytes restore_strings(Arena *arena, const GlslFiles *files, Bytes module) {
    enum { HEADER_WORDS = 5, MAX_STRING = 65536 };
    const uint32_t *words = module.data;
    Text out = text_new(arena);
    text_add_bytes(&out, words, HEADER_WORDS * sizeof *words);
    for (size_t at = HEADER_WORDS, count; at < module.size / sizeof *words; at += count) {
        count = words[at] >> SpvWordCountShift;
        if ((words[at] & SpvOpCodeMask) != SpvOpString) {
            text_add_bytes(&out, words + at, count * sizeof *words);
            continue;
        }
        char *text = arena_string(arena, (const char *)(words + at + 2));
        if (!strncmp(text, FILE_MARK, strlen(FILE_MARK)))
            text = arena_string(
                arena, files->items[strtoul(text + strlen(FILE_MARK), NULL, 10)].source.name);
        else
            restore_non_ascii(text);
        uint32_t size = (uint32_t)MIN(strlen(text), MAX_STRING), length = size / 4 + 1;
        uint32_t head[] = {(2 + length) << SpvWordCountShift | SpvOpString, words[at + 1]};
        text_add_bytes(&out, head, sizeof head);
        text_add_bytes(&out, text, size);
        text_add_bytes(&out, "\0\0\0", 4 * length - size);
    }
    return (Bytes){out.data, out.size};
}

Module *glsl_compile(Arena *arena, Source *source, bool vertex) {
    Compiler compiler = {arena, find_dialect(arena, source, vertex)};
    compiler.preprocessor = (Preprocessor){
        source, &compiler.dialect, .macros = {.predefined = find_predefined, .state = &compiler}};
    bool guess = compiler.dialect.vulkan;
    if (!translate(&compiler, guess) && !translate(&compiler, !guess))
        fail_to_compile(&compiler, guess);
    Module *module =
        module_read(arena, restore_strings(arena, &compiler.preprocessor.files, compiler.result));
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
