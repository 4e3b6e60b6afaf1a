#include "lang/source.h"

#include "os/os.h"

#include <string.h>

void source_set_text(Arena *arena, Source *source, Bytes saved) {
    const char *in = saved.data, *end = in + saved.size;
    if (saved.size > SOURCE_LIMIT)
        arena_fail(arena, SHOAL_ERROR_LIMIT, "%s is larger than the limit of 16 MiB", source->name);
    bool marked = saved.size >= 2 && (!memcmp(in, "\xff\xfe", 2) || !memcmp(in, "\xfe\xff", 2));
    if (marked || memchr(in, 0, saved.size))
        arena_fail(arena, SHOAL_ERROR_COMPILE, "%s %s; save it as UTF-8", source->name,
                   marked ? "is UTF-16" : "holds NUL bytes, so it is UTF-16 or not text");
    if (saved.size >= 3 && !memcmp(in, "\xef\xbb\xbf", 3))
        in += 3;
    char *text = arena_alloc(arena, saved.size + 1, 1), *out = text;
    for (; in < end; in++) {
        if (*in != '\r')
            *out++ = *in;
        else if (in + 1 == end || in[1] != '\n')
            *out++ = '\n';
    }
    source->text = text;
    source->size = out - text;
}

static Digest read_dependency(Arena *arena, const char *path, Bytes *content) {
    *content = file_exists(path) ? file_read(arena, path, SOURCE_LIMIT) : (Bytes){0};
    return content->data ? digest_add((Digest){0}, content->data, content->size) : (Digest){0};
}

bool dependency_is_current(Arena *arena, const Dependency *dependency) {
    Bytes content;
    return digest_equal(read_dependency(arena, dependency->path, &content), dependency->content);
}

static bool try_include(Arena *arena, Source *source, const char *path, Source *included) {
    Bytes content;
    Dependency dependency = {path, read_dependency(arena, path, &content)};
    PUSH(arena, source->dependencies, dependency);
    if (!content.data)
        return false;
    *included = (Source){.name = path};
    source_set_text(arena, included, content);
    return true;
}

bool source_include(Arena *arena, Source *source, const char *name, const char *includer,
                    Source *included) {
    if (name[0] == '/' || (name[0] && name[1] == ':'))
        return try_include(arena, source, arena_string(arena, name), included);
    int folder = (int)strlen(includer);
    while (folder && includer[folder - 1] != '/' && includer[folder - 1] != '\\')
        folder--;
    if (try_include(arena, source, arena_format(arena, "%.*s%s", folder, includer, name), included))
        return true;
    for (uint32_t i = 0; i < source->include_folder_count; i++) {
        const char *path = arena_format(arena, "%s/%s", source->include_folders[i], name);
        if (try_include(arena, source, path, included))
            return true;
    }
    return false;
}

const char *next_line(const char *text) {
    text += strcspn(text, "\n");
    return text + (*text != 0);
}

static bool starts_character(char byte) {
    return (byte & 0xc0) != 0x80;
}

void source_locate(const Source *source, size_t offset, uint32_t *line, uint32_t *column) {
    *line = *column = 1;
    for (size_t i = 0; i < MIN(offset, source->size); i++) {
        *line += source->text[i] == '\n';
        *column = source->text[i] == '\n' ? 1 : *column + starts_character(source->text[i]);
    }
}

void source_report(Text *report, const Source *source, size_t offset, const char *label,
                   const char *message) {
    enum { REACH = 120 }; // of a very long line, only this much shows on each side
    uint32_t line, column;
    source_locate(source, offset, &line, &column);
    const char *at = source->text + MIN(offset, source->size), *start = at, *end = at;
    while (start > source->text && start[-1] != '\n' &&
           (at - start < REACH || !starts_character(*start)))
        start--;
    while (*end && *end != '\n' && (end - at < REACH || !starts_character(*end)))
        end++;
    text_format(report, "%s:%u:%u: %s: %s\n%.*s\n", source->name, line, column, label, message,
                (int)(end - start), start);
    for (; start < at; start++)
        if (starts_character(*start))
            text_add(report, *start == '\t' ? "\t" : " ");
    text_add(report, "^");
}

void source_fail(Arena *arena, const Source *source, size_t offset, const char *format, ...) {
    Text message = text_new(arena), report = text_new(arena);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    source_report(&report, source, offset, "error", message.data);
    arena_fail(arena, SHOAL_ERROR_COMPILE, "%s", report.data);
}
