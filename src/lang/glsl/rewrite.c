#include "lang/glsl/rewrite.h"

#include "lang/glsl/non_ascii.h"
#include "lang/scan.h"

#include <stdlib.h>
#include <string.h>

// `words` ends with NULL.
static bool is_among(Token token, const char *const *words) {
    while (*words && !token_is(token, *words))
        words++;
    return *words;
}

#define IS_AMONG(token, ...) is_among(token, (const char *const[]){__VA_ARGS__, NULL})

static void read_version(Arena *arena, const Source *source, Token directive, Dialect *dialect) {
    Token number = next_token(next_token(directive)), profile = next_token(number);
    bool has_profile = profile.directive && !profile.leads;
    bool es_only = IS_AMONG(number, "100", "300", "310", "320");
    if (number.leads || (!es_only && !IS_AMONG(number, "110", "120", "130", "140", "150", "330",
                                               "400", "410", "420", "430", "440", "450", "460")))
        source_fail(arena, source, (number.leads ? directive : number).start - source->text,
                    "there is no such version of GLSL; use 110 to 460, or 100 or 300 to 320 es");
    if (has_profile &&
        !(es_only ? token_is(profile, "es") : IS_AMONG(profile, "core", "compatibility")))
        source_fail(arena, source, profile.start - source->text,
                    "this version has no such profile; write %s", es_only ? "es" : "core, or none");
    Token rest = has_profile ? next_token(profile) : profile;
    if (rest.directive && !rest.leads)
        source_fail(arena, source, rest.start - source->text,
                    "#version needs a line of its own; start a new line here");
    dialect->version = (uint32_t)strtoul(number.start, NULL, 10);
    dialect->es = es_only;
}

// The modern name of a function such as texture2DLod, or NULL.
static const char *modern_sampling(Token token) {
    static const char *const shapes[] = {"texture1DArray", "texture2DArray", "texture2DRect",
                                         "texture1D",      "texture2D",      "texture3D"};
    static const char *const modern[] = {"texture", "textureLod", "textureProj", "textureProjLod"};
    for (size_t i = 0; *token.start == 't' && i < COUNT_OF(shapes); i++) {
        size_t size = strlen(shapes[i]);
        if (strncmp(token.start, shapes[i], size) != 0)
            continue;
        for (size_t k = 0; k < COUNT_OF(modern); k++) {
            const char *ending = modern[k] + strlen("texture");
            if (token.size == size + strlen(ending) &&
                !memcmp(token.start + size, ending, strlen(ending)))
                return modern[k];
        }
    }
    return NULL;
}

static bool is_vulkan_only(Token token, Token next) {
    return IS_AMONG(token, "push_constant", "gl_VertexIndex", "gl_InstanceIndex", "VULKAN") ||
           (token_is(token, "uniform") && token_is(next, "sampler")) ||
           (IS_AMONG(token, "(", ",") && token_is(next, "set") && token_is(next_token(next), "="));
}

Dialect find_dialect(Arena *arena, const Source *source, bool vertex) {
    Dialect dialect = {.version = 460, .vertex = vertex};
    Token token = first_token(source->text);
    if (token_starts_directive(token, "version")) {
        read_version(arena, source, token, &dialect);
        token = next_token(token);
    }
    for (Token next; token.size; token = next) {
        next = next_token(token);
        dialect.old_sampling |= modern_sampling(token) && token_is(next, "(");
        dialect.extended |= token_starts_directive(token, "extension");
        dialect.vulkan |= is_vulkan_only(token, next);
        if (token_starts_directive(token, "version"))
            source_fail(arena, source, token.start - source->text,
                        "only comments may come before #version; move it to the top");
    }
    return dialect;
}

static void add_macro(Text *prelude, const char *macro) {
    int length = (int)strcspn(macro, "=");
    const char *value = macro[length] ? macro + length + 1 : "1";
    Token name = first_token(macro);
    if (!name.word || name.start != macro || ((int)name.size < length && macro[name.size] != '('))
        arena_fail(prelude->arena, SHOAL_ERROR_USAGE,
                   "the macro '%s' does not start with a name; write NAME or NAME=VALUE", macro);
    if (strpbrk(macro, "\n\r\\") || strstr(macro, "/*"))
        arena_fail(prelude->arena, SHOAL_ERROR_USAGE,
                   "the macro '%.*s' holds a line break, backslash or comment; remove it", length,
                   macro);
    text_format(prelude, "#define %.*s %s\n", length, macro, hide_non_ascii(prelude->arena, value));
}

// glslang gives an old version little of what its extensions should, so most kernels are compiled
// as the newest. A plain vertex shader is not, as it may use a later keyword as a name.
uint32_t compiled_version(const Dialect *dialect) {
    if (!dialect->vertex || dialect->extended)
        return 460;
    return MAX(dialect->version, dialect->version == 300 ? 420 : 330);
}

const char *dialect_heading(Arena *arena, const Dialect *dialect) {
    static const char named_lines[] = "#extension GL_GOOGLE_cpp_style_line_directive : enable\n";
    // Vertex shaders of ES 2 and 3.0 are written for desktop drivers too, which allow them more.
    if (dialect->es && dialect->version >= 310)
        return arena_format(arena,
                            "#version %u es\n%s"
                            "#extension GL_EXT_shader_non_constant_global_initializers : enable\n",
                            dialect->version, named_lines);
    return arena_format(arena, "#version %u\n%s", compiled_version(dialect), named_lines);
}

const char *given_macros(Arena *arena, const Source *source, const Dialect *dialect) {
    Text prelude = text_new(arena);
    text_add(&prelude, dialect->es ? "#define " RENAMED "GL_ES 1\n" : "");
    for (uint32_t i = 0; i < source->macro_count; i++)
        add_macro(&prelude, source->macros[i]);
    return prelude.data;
}

typedef struct Rewriter {
    const Source *source;
    const Dialect *dialect;
    Rewritten result;
    Text out;
    const char *copied; // the source has been dealt with up to here
    Token previous;
    int depth;
    size_t declaration; // where the declaration in hand starts, in `out`
} Rewriter;

// Copies what lies ahead of a token; or, unless `keep`, only the line breaks.
static void advance_to(Rewriter *rewriter, Token token, bool keep) {
    size_t lines = 0, size = token.start - rewriter->copied;
    for (size_t i = 0; i < size; i++)
        lines += rewriter->copied[i] == '\n';
    text_add_bytes(&rewriter->out, rewriter->copied, keep ? size : 0);
    bool own_line = rewriter->result.spread && !token.directive;
    for (size_t i = 0; i < lines + own_line; i++) {
        text_add(&rewriter->out, keep && i < lines ? "" : "\n");
        PUSH(rewriter->out.arena, rewriter->result.lines, token.start - rewriter->source->text);
    }
    rewriter->copied = token.start;
}

static bool was_free_name(const Rewriter *rewriter, Token token) {
    const Dialect *dialect = rewriter->dialect;
    // A variable of this name would hide the function that texture2D becomes.
    if (dialect->old_sampling && dialect->version >= 130 && token_is(token, "texture")) {
        Token next = next_token(token);
        return !token_is(next, "(") && !(token.directive && next.leads);
    }
    // As a qualifier, each of these later keywords comes before another word, or ends a default
    // such as `layout(std430) buffer;`.
    if (dialect->version < 430 && IS_AMONG(token, "buffer", "sample", "patch", "subroutine",
                                           "precise", "coherent", "restrict", "resource")) {
        Token next = next_token(token);
        return !next.word && !(token.directive && next.leads) &&
               !(token_is(rewriter->previous, ")") && token_is(next, ";"));
    }
    return dialect->version < 130 && IS_AMONG(token, "texture", "smooth", "flat", "shared",
                                              "filter", "active", "common", "partition", "layout");
}

// Extensions that are part of GLSL 4.60, and that glslang does not know by name.
static bool is_nameless_extension(Token token) {
    return IS_AMONG(token, "GL_ARB_arrays_of_arrays", "GL_ARB_shader_precision",
                    "GL_ARB_texture_query_levels", "GL_ARB_draw_buffers", "GL_ARB_cull_distance",
                    "GL_ARB_conservative_depth", "GL_ARB_fragment_layer_viewport",
                    "GL_ARB_ES2_compatibility", "GL_ARB_ES3_compatibility",
                    "GL_ARB_ES3_1_compatibility", "GL_ARB_texture_buffer_object",
                    "GL_ARB_transform_feedback3", "GL_EXT_texture_array", "GL_EXT_gpu_shader4",
                    "GL_EXT_draw_instanced", "GL_EXT_separate_shader_objects");
}

// NULL for a word that stays.
static const char *replacement(const Rewriter *rewriter, Token token) {
    const Dialect *dialect = rewriter->dialect;
    Arena *arena = rewriter->out.arena;
    if (token_is(token, "unsigned"))
        return "uint";
    if (token_is(token, "GL_NV_shader_atomic_float")) // OpenGL's name for it
        return "GL_EXT_shader_atomic_float";
    if (is_nameless_extension(token)) // any other that is part of the language will do
        return "GL_ARB_compute_shader";
    // glslang lets a declaration that is the body of a `do` reach the loop's condition.
    if (token_is(token, "do") && !token_is(next_token(token), "{"))
        return "do if (true)";
    // glslang would take the halves of a constant upward, and a device takes them to the even
    // number.
    if (token_is(token, "round") && token_is(next_token(token), "("))
        return "roundEven";
    if (token_is(token, "__VERSION__"))
        return arena_format(arena, "%u", dialect->version);
    if (dialect->vertex && IS_AMONG(token, "attribute", "varying"))
        return token_is(token, "varying") ? "out" : "in";
    if (token_is(token, "GL_ES") || was_free_name(rewriter, token))
        return arena_format(arena, RENAMED "%.*s", (int)token.size, token.start);
    // For Vulkan, texture2D is also a type.
    const char *modern = modern_sampling(token);
    return modern && (!dialect->vulkan || token_is(next_token(token), "(")) ? modern : NULL;
}

// GLSL has no vertex input that is a struct, so such an input is compiled as a plain global.
static bool starts_struct_input(const Rewriter *rewriter, Token token) {
    if (!rewriter->dialect->vertex || rewriter->depth || token.directive ||
        !IS_AMONG(token, "in", "attribute"))
        return false;
    Token type = next_token(token);
    return map_get(&rewriter->dialect->structs, type.start, type.size);
}

// Gives the next token.
static Token rewrite_token(Rewriter *rewriter, Token token) {
    Text *out = &rewriter->out;
    const char *other = token.word ? replacement(rewriter, token) : NULL;
    if (*token.start == '"')
        other = hide_non_ascii_in_literal(out->arena, token_string(out->arena, token));
    if (starts_struct_input(rewriter, token)) {
        for (size_t i = rewriter->declaration; i < out->size; i++)
            out->data[i] = out->data[i] == '\n' ? '\n' : ' ';
    } else {
        text_add_bytes(out, other ? other : token.start, other ? strlen(other) : token.size);
    }
    rewriter->copied += token.size;
    rewriter->previous = token;
    rewriter->depth += token_nesting(token);
    if (token.directive || IS_AMONG(token, ";", "}"))
        rewriter->declaration = out->size;
    Token next = next_token(token);
    if (token_is(token, "unsigned") && token_is(next, "int")) {
        advance_to(rewriter, next, true);
        rewriter->copied += next.size;
        return next_token(next);
    }
    return next;
}

Rewritten rewrite_text(Arena *arena, const Source *source, const Dialect *dialect, bool spread) {
    Rewriter rewriter = {source, dialect, {.spread = spread}, text_new(arena), source->text, {""}};
    Token token = first_token(source->text);
    PUSH(arena, rewriter.result.lines, token.start - source->text);
    for (bool keep = true;;) {
        advance_to(&rewriter, token, keep);
        if (!token.size)
            break;
        bool once = token_starts_directive(token, "pragma") &&
                    token_is(next_token(next_token(token)), "once");
        rewriter.result.once |= once;
        // Without #line, glslang's line numbers are the file's own.
        keep = !once && !token_starts_directive(token, "version") &&
               !token_starts_directive(token, "line");
        if (!keep || token_starts_directive(token, "include") ||
            token_starts_directive(token, "error")) {
            token = token_after_directive(token);
            rewriter.declaration = rewriter.out.size + (keep ? token.start - rewriter.copied : 0);
        } else {
            token = rewrite_token(&rewriter, token);
        }
    }
    text_add(&rewriter.out, "\n");
    rewriter.result.text = rewriter.out.data;
    return rewriter.result;
}
