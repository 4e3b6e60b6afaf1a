#include "lang/glsl/preprocess.h"

#include "lang/glsl/expression.h"
#include "lang/glsl/report.h"

#include <string.h>

enum { MAX_INCLUDE_DEPTH = 64, MAX_INCLUDES = 4096 };

typedef struct Reader {
    Arena *arena;
    Preprocessor *preprocessor;
    GlslTokens
        pending; // text that is yet to be expanded, since a macro's arguments may span an #if
    GlslTokens out;
    size_t included_size;
    uint32_t depth;
} Reader;

// An #if, as far as it has been read.
typedef struct Conditional {
    GlslToken start;
    bool live;    // the arm in hand counts
    bool settled; // no later arm can count
    bool has_else;
} Conditional;

typedef LIST(Conditional) Conditionals;

typedef struct Directive {
    GlslToken name;
    const GlslToken *rest;
    uint32_t count;
} Directive;

static _Noreturn void fail(const Reader *reader, GlslToken token, const char *fault) {
    fail_at_token(reader->arena, &reader->preprocessor->files, token, fault);
}

static void expand_pending(Reader *reader) {
    expand_macros(&reader->preprocessor->macros, reader->pending.items, reader->pending.count,
                  false, &reader->out);
    reader->pending.count = 0;
}

static GlslToken macro_name(const Reader *reader, Directive directive) {
    if (!directive.count || !directive.rest[0].word)
        fail(reader, directive.name, "needs the name of a macro");
    return directive.rest[0];
}

static bool holds(Reader *reader, Directive directive) {
    Macros *macros = &reader->preprocessor->macros;
    if (spells(directive.name, "ifdef") || spells(directive.name, "ifndef"))
        return is_macro(macros, macro_name(reader, directive)) == spells(directive.name, "ifdef");
    GlslTokens tokens = {0};
    expand_macros(macros, directive.rest, directive.count, true, &tokens);
    for (uint32_t i = 0; i < tokens.count; i++)
        if (tokens.items[i].word) // a name that is no macro counts as zero
            tokens.items[i] = (GlslToken){"0", 1, tokens.items[i].line, tokens.items[i].file};
    Parser parser = parser_new(reader->arena, &reader->preprocessor->files, tokens);
    Value value = parse_assignment(&parser).value;
    if (parser.at < tokens.count || parser.malformed || value.count != 1 || is_real(value.kind))
        fail(reader, directive.name, "needs an expression of integers that has a value");
    return value.numbers[0] != 0;
}

static bool is_live(const Conditionals *open) {
    return !open->count || open->items[open->count - 1].live;
}

// False for a directive that is no part of a conditional.
static bool follow_conditional(Reader *reader, Conditionals *open, Directive directive) {
    GlslToken name = directive.name;
    if (spells(name, "if") || spells(name, "ifdef") || spells(name, "ifndef")) {
        Conditional conditional = {name, .settled = !is_live(open)};
        PUSH(reader->arena, *open, conditional);
    } else if (!spells(name, "elif") && !spells(name, "else") && !spells(name, "endif")) {
        return false;
    } else if (!open->count) {
        fail(reader, name, "has no #if before it");
    }
    Conditional *last = &open->items[open->count - 1];
    if (spells(name, "endif")) {
        open->count--;
        return true;
    }
    if (last->has_else)
        fail(reader, name, "cannot follow an #else");
    last->has_else = spells(name, "else");
    last->live = !last->settled && (last->has_else || holds(reader, directive));
    last->settled |= last->live;
    return true;
}

static void read_file(Reader *reader, const Source *source, Rewritten rewritten);

static void include(Reader *reader, Directive directive) {
    Arena *arena = reader->arena;
    Preprocessor *preprocessor = reader->preprocessor;
    const char *open = directive.count ? directive.rest[0].start : "";
    size_t size = *open == '"' || *open == '<' ? strcspn(open + 1, "\">\n") : 0;
    if (!size || open[1 + size] != (*open == '"' ? '"' : '>'))
        fail(reader, directive.name, "needs the name of a file, in quotes");
    const char *name = arena_copy(arena, open + 1, size);
    const GlslFile *includer = &preprocessor->files.items[directive.name.file];
    if (reader->depth > MAX_INCLUDE_DEPTH || preprocessor->files.count > MAX_INCLUDES ||
        reader->included_size > 4 * SOURCE_LIMIT)
        arena_fail(arena, SHOAL_ERROR_COMPILE,
                   "%s includes %s too deeply or too often; give it an include guard",
                   includer->source.name, name);
    Source included;
    if (!source_include(arena, preprocessor->source, name, includer->source.name, &included))
        source_fail(arena, &includer->source, offset_of_line(includer, directive.name.line),
                    "cannot find %s; put it beside this file, or name its folder as an include "
                    "folder",
                    name);
    reader->included_size += included.size;
    for (uint32_t i = 0; i < preprocessor->files.count; i++) {
        const GlslFile *file = &preprocessor->files.items[i];
        if (file->rewritten.once && !strcmp(file->source.text, included.text))
            return;
    }
    read_file(reader, &included,
              rewrite_text(arena, &included, preprocessor->dialect, preprocessor->spread));
}

static void carry_out(Reader *reader, Directive directive) {
    Arena *arena = reader->arena;
    Macros *macros = &reader->preprocessor->macros;
    GlslToken name = directive.name;
    expand_pending(reader);
    if (spells(name, "define")) {
        macro_name(reader, directive);
        define_macro(macros, directive.rest, directive.count);
    } else if (spells(name, "undef")) {
        undefine_macro(macros, macro_name(reader, directive));
    } else if (spells(name, "include")) {
        include(reader, directive);
    } else if (spells(name, "extension") || spells(name, "pragma")) {
        const char *line =
            arena_format(arena, "#%s", join_tokens(arena, directive.rest - 1, directive.count + 1));
        PUSH(arena, reader->out,
             (GlslToken){line, (uint32_t)strlen(line), name.line, name.file, .directive = true});
    } else if (spells(name, "error")) {
        const GlslFile *file = &reader->preprocessor->files.items[name.file];
        source_fail(arena, &file->source, offset_of_line(file, name.line), "#error %s",
                    join_tokens(arena, directive.rest, directive.count));
    } else {
        fail(reader, name, "is not a directive of GLSL");
    }
}

static void read_file(Reader *reader, const Source *source, Rewritten rewritten) {
    GlslFiles *files = &reader->preprocessor->files;
    GlslTokens tokens = glsl_tokens(reader->arena, rewritten.text, files->count);
    PUSH(reader->arena, *files, (GlslFile){*source, rewritten});
    Conditionals open = {0};
    reader->depth++;
    for (uint32_t at = 0, end = 0; at < tokens.count; at = end) {
        const GlslToken *line = tokens.items + at;
        do
            end++;
        while (end < tokens.count && !tokens.items[end].leads);
        if (!spells(line[0], "#")) {
            for (uint32_t i = 0; i < end - at && is_live(&open); i++)
                PUSH(reader->arena, reader->pending, line[i]);
        } else if (end - at > 1) {
            Directive directive = {line[1], line + 2, end - at - 2};
            if (!follow_conditional(reader, &open, directive) && is_live(&open))
                carry_out(reader, directive);
        }
    }
    if (open.count)
        fail(reader, open.items[open.count - 1].start, "has no #endif");
    reader->depth--;
}

GlslTokens preprocess(Arena *arena, Preprocessor *preprocessor) {
    Source *source = preprocessor->source;
    preprocessor->files = (GlslFiles){0};
    preprocessor->macros = (Macros){arena, &preprocessor->files, preprocessor->macros.predefined,
                                    preprocessor->macros.state};
    source->dependencies.count = 0;
    Reader reader = {arena, preprocessor};
    read_file(&reader, source, (Rewritten){given_macros(arena, source, preprocessor->dialect)});
    read_file(&reader, source,
              rewrite_text(arena, source, preprocessor->dialect, preprocessor->spread));
    expand_pending(&reader);
    return reader.out;
}
