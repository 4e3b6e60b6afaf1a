#include "lang/wgsl/compiler.h"

#include <string.h>

void wgsl_fail(Compiler *c, Position at, const char *format, ...) {
    if (c->tentative)
        arena_unwind(c->arena, SHOAL_ERROR_COMPILE);
    Text message = text_new(c->arena);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    source_fail(c->arena, c->source, at.offset, "%s", message.data);
}

void wgsl_fail_limit(Compiler *c, Position at, const char *what, uint32_t limit) {
    Text report = text_new(c->arena);
    source_report(
        &report, c->source, at.offset, "error",
        arena_format(c->arena, "this passes the limit of %u %s; split it up", limit, what));
    arena_fail(c->arena, SHOAL_ERROR_LIMIT, "%s", report.data);
}

int wgsl_find_word(const char *const *words, size_t count, const char *word) {
    for (size_t i = 0; i < count; i++)
        if (words[i] && words[i][0] == word[0] && strcmp(words[i], word) == 0)
            return (int)i;
    return -1;
}

Module *wgsl_compile(Arena *arena, const Source *source, const WgslPipeline *pipeline) {
    Compiler *c = NEW(arena, Compiler);
    c->arena = arena;
    c->source = source;
    wgsl_parse(c, wgsl_new_lexer(c));
    wgsl_resolve(c);
    wgsl_check(c);
    wgsl_check_aliases(c);
    wgsl_check_uniformity(c);
    return wgsl_emit(c, pipeline);
}
