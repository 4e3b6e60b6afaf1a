#include "lang/glsl/report.h"

#include "lang/scan.h"
#include "spirv/refusals.h"

#include <glslang/build_info.h>
#include <stdlib.h>
#include <string.h>

char *restore_names(Arena *arena, const char *text) {
    Text restored = text_new(arena);
    for (const char *at; (at = strstr(text, RENAMED)); text = at + strlen(RENAMED))
        text_add_bytes(&restored, text, at - text);
    text_add(&restored, text);
    return restored.data;
}

// What follows `part` in `text`, or NULL.
static const char *after(const char *text, const char *part) {
    const char *found = strstr(text, part);
    return found ? found + strlen(part) : NULL;
}

// If `*at` is "NUMBER:LINE: ", gives the line and the number, and moves past it. Else gives 0.
static size_t take_place(char **at, size_t *number) {
    char *end;
    *number = strtoul(*at, &end, 10);
    if (end == *at || *end != ':')
        return 0;
    size_t line = strtoul(end + 1, &end, 10);
    if (strncmp(end, ": ", 2) != 0)
        return 0;
    *at = end + 2;
    return MAX(line, 1);
}

// glslang may place an error just past the token that it quotes, or at the start of a directive.
static size_t find_quoted(const Source *source, size_t offset, const char *message) {
    const char *text = source->text, *end = *message ? strstr(message + 1, "' ") : NULL;
    size_t size = *message == '\'' && end ? end - message - 1 : 0;
    for (size_t at = offset; size && text[at] != '\n'; at--) {
        if (!strncmp(text + at, message + 1, size))
            return at;
        if (!at)
            break;
    }
    for (size_t at = offset; size && text[at] && text[at] != '\n'; at++)
        if (!strncmp(text + at, message + 1, size))
            return at;
    return offset;
}

// One line, with single spaces and no empty quotation.
static const char *tidy(Arena *arena, const char *message, bool whole) {
    Text line = text_new(arena);
    message += strncmp(message, "'' :", 4) ? 0 : 4;
    while (*message && (whole || *message != '\n')) {
        size_t size = strcspn(message, " \n");
        bool colon = size == 1 && *message == ':';
        if (size)
            text_format(&line, "%s%.*s", line.size && !colon ? " " : "", (int)size, message);
        message += size ? size : 1;
    }
    return line.data;
}

// Just past the last token.
static size_t end_of(const Source *source) {
    size_t end = source->size;
    while (end && strchr(" \t\n", source->text[end - 1]))
        end--;
    return end;
}

// Says why glslang does not know an extension, where that is known.
static void explain_extension(Arena *arena, const Source *source, size_t offset, const char *name) {
    // From glslang's list of changes.
    static const struct {
        const char *name, *version;
    } added[] = {
        {"GL_KHR_cooperative_matrix", "13.0"},
        {"GL_EXT_texture_shadow_lod", "13.1"},
        {"GL_EXT_control_flow_attributes2", "14.1"},
        {"GL_EXT_expect_assume", "14.1"},
        {"GL_KHR_shader_subgroup_rotate", "14.1"},
        {"GL_ARB_shading_language_include", "14.1"},
        {"GL_EXT_spec_constant_composites", "15.0"},
        {"GL_EXT_bfloat16", "15.3"},
        {"GL_EXT_integer_dot_product", "15.2"},
        {"GL_EXT_nontemporal_keyword", "15.2"},
        {"GL_EXT_texture_offset_non_const", "15.2"},
        {"GL_EXT_uniform_buffer_unsized_array", "16.1"},
    };
    if (refused_extension(name) || is_for_one_vendor(name))
        source_fail(arena, source, offset,
                    "%s adds %s, which Shoal cannot run; write the kernel without", name,
                    refused_extension(name) ? refused_extension(name) : "one vendor's feature");
    for (size_t i = 0; i < COUNT_OF(added); i++)
        if (!strcmp(name, added[i].name))
            source_fail(arena, source, offset,
                        "%s needs glslang %s or later, and this Shoal was built with %d.%d; build "
                        "it with a newer one, or give it SPIR-V from one",
                        name, added[i].version, GLSLANG_VERSION_MAJOR, GLSLANG_VERSION_MINOR);
}

size_t offset_of_line(const GlslFile *file, size_t line) {
    return MIN(file->rewritten.lines.items[MIN(line, file->rewritten.lines.count) - 1],
               end_of(&file->source));
}

static _Noreturn void fail_in_file(Arena *arena, const GlslFiles *files, size_t number, size_t line,
                                   const char *message) {
    const GlslFile *file = &files->items[number];
    const Source *source = &file->source;
    if (number == PRELUDE_FILE)
        arena_fail(arena, SHOAL_ERROR_COMPILE, "%s: error in a macro that it was given: %s",
                   source->name, tidy(arena, message, false));
    size_t offset = find_quoted(source, offset_of_line(file, line), message);
    // The character may be in the middle of a word.
    size_t odd = offset, end = offset + first_token(source->text + offset).size;
    while (odd < end && source->text[odd] >= ' ' && source->text[odd] <= '~')
        odd++;
    if (odd < end && strstr(message, "unexpected token"))
        source_fail(arena, source, odd,
                    "GLSL takes only printable ASCII outside comments; type this character again");
    message = tidy(arena, message, false);
    if (!strcmp(message, "memory exhausted")) // of the parser's own stack
        message = "this is nested too deeply; split it up";
    const char *extension = after(message, "extension not supported: ");
    if (extension)
        explain_extension(arena, source, offset, extension);
    source_fail(arena, source, offset, "%s", message);
}

void fail_at_token(Arena *arena, const GlslFiles *files, GlslToken token, const char *fault) {
    const char *message = arena_format(arena, "'%.*s' %s", (int)token.size, token.start, fault);
    fail_in_file(arena, files, token.file, token.line, restore_names(arena, message));
}

void refuse_required_extensions(Arena *arena, const GlslFiles *files, GlslTokens tokens) {
    for (uint32_t i = 0; i < tokens.count; i++) {
        GlslToken line = tokens.items[i];
        if (!line.directive || line.file == PRELUDE_FILE)
            continue;
        Token hash = first_token(arena_copy(arena, line.start, line.size));
        Token name = next_token(next_token(hash));
        const char *text = token_string(arena, name);
        if (!token_starts_directive(hash, "extension") || !refused_extension(text) ||
            !token_is(next_token(next_token(name)), "require"))
            continue;
        const GlslFile *file = &files->items[line.file];
        explain_extension(arena, &file->source, offset_of_line(file, line.line), text);
    }
}

void fail_at_name(Arena *arena, const Source *source, const char *name, const char *fault) {
    Token token = first_token(source->text);
    while (token.size && !token_is(token, name))
        token = next_token(token);
    source_fail(arena, source, token.size ? token.start - source->text : 0, "'%s' %s", name, fault);
}

// The linker's errors have no place.
static _Noreturn void fail_to_link(Arena *arena, const Source *source, const char *message) {
    if (strstr(message, "Missing entry point"))
        source_fail(arena, source, end_of(source),
                    "there is no entry point; add void main() { ... }");
    const char *recursive = after(message, "Recursion detected: ");
    const char *function = recursive ? recursive : after(message, "(body) found: ");
    if (!function)
        source_fail(arena, source, 0, "%s", message);
    fail_at_name(arena, source, arena_copy(arena, function, strcspn(function, "(")),
                 recursive ? "is recursive, which GLSL forbids; use a loop"
                           : "is called, but has no body; define it");
}

void fail_with_log(Arena *arena, const GlslFiles *files, const char *log, const char *fault) {
    const char *first = after(log, "ERROR: ");
    char *message = restore_names(arena, first ? first : log);
    bool in_file = !strncmp(message, FILE_MARK, strlen(FILE_MARK));
    message += in_file ? strlen(FILE_MARK) : 0;
    size_t number, line = take_place(&message, &number);
    if (!line)
        fail_to_link(arena, &files->items[KERNEL_FILE].source, tidy(arena, message, true));
    // glslang follows the text with a string of its own, where it finds that the text stops short.
    if (!in_file || number >= files->count)
        fail_in_file(arena, files, KERNEL_FILE, SIZE_MAX, message);
    fail_in_file(arena, files, number, line, fault ? fault : message);
}
