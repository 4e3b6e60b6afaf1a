#include "lang/builder/composer.h"

#include "base/prefix.h"
#include "spirv/reflect.h"

#include <string.h>

#define BLANKS " \t\n"

size_t identifier_length(const char *text) {
    size_t size = 0;
    while (text[size] == '_' || text[size] & 0x80 ||
           ((text[size] | 0x20) >= 'a' && (text[size] | 0x20) <= 'z') ||
           (size && text[size] >= '0' && text[size] <= '9'))
        size++;
    return size;
}

static bool is_word(const char *text, const char *word) {
    return identifier_length(text) == strlen(word) && starts_with(text, word);
}

static const Source *read_part(Composer *composer, const char *name, const char *text) {
    Source *part = NEW(composer->arena, Source);
    part->name =
        composer->name ? arena_format(composer->arena, "%s.%s", composer->name, name) : name;
    source_set_text(composer->arena, part, (Bytes){text ? text : "", text ? strlen(text) : 0});
    return part;
}

static uint32_t current_line(Composer *composer) {
    for (; composer->counted < composer->text.size; composer->counted++)
        composer->lines += composer->text.data[composer->counted] == '\n';
    return composer->lines + 1;
}

void add_excerpt(Composer *composer, const Source *part, size_t start, size_t end) {
    if (start == end)
        return;
    Excerpt excerpt = {part, start, end};
    source_locate(part, start, &excerpt.line, &excerpt.column);
    text_add(&composer->text, "\n");
    excerpt.first_line = current_line(composer);
    text_add_bytes(&composer->text, part->text + start, end - start);
    excerpt.last_line = current_line(composer);
    text_add(&composer->text, "\n");
    PUSH(composer->arena, composer->composed->excerpts, excerpt);
}

static void add_part(Composer *composer, const char *name, const char *text) {
    const Source *part = read_part(composer, name, text);
    add_excerpt(composer, part, 0, part->size);
}

// A copy in which comments are spaces.
static char *without_comments(Arena *arena, const Source *part) {
    char *text = arena_string(arena, part->text);
    for (char *at = text; (at = strchr(at, '/')); at++) {
        const char *end = at[1] == '/' ? at + strcspn(at, "\n") : NULL;
        if (at[1] == '*' && !(end = strstr(at + 2, "*/")))
            source_fail(arena, part, at - text, "this comment never ends; close it with */");
        if (end)
            memset(at, ' ', end - at + (at[1] == '*' ? 2 : 0));
    }
    return text;
}

// Up to the comma or semicolon that ends it.
static size_t declaration_length(const char *text) {
    size_t size = 0;
    for (int depth = 0; text[size] && text[size] != ';' && (depth > 0 || text[size] != ','); size++)
        depth += (strchr("([<", text[size]) != NULL) - (strchr(")]>", text[size]) != NULL);
    return size;
}

NamedParam *find_param(const Composer *composer, const char *name, size_t size) {
    for (uint32_t i = 0; size && i < composer->params.count; i++) {
        NamedParam *param = &composer->params.items[i];
        if (strncmp(param->name, name, size) == 0 && !param->name[size])
            return param;
    }
    return NULL;
}

static void claim_name(Composer *composer, const Source *part, size_t at, bool is_array) {
    const char *name = part->text + at;
    if (is_word(name, "i"))
        source_fail(composer->arena, part, at,
                    "'i' is the thread's index; give the parameter another name");
    name = arena_copy(composer->arena, name, identifier_length(name));
    PUSH(composer->arena, composer->params, (NamedParam){name, is_array});
}

// A value is a read-only block, which has none of a uniform's rules of alignment.
static void open_wgsl_param(Composer *composer, const Source *part, const char *text, size_t start,
                            uint32_t binding) {
    const char *colon = text + start + identifier_length(text + start);
    colon += strspn(colon, BLANKS);
    if (*colon != ':' || colon == text + start)
        source_fail(composer->arena, part, colon - text,
                    "write a parameter as NAME: TYPE; for TYPE NAME, set the language to GLSL");
    const char *type = colon + 1 + strspn(colon + 1, BLANKS);
    claim_name(composer, part, start, is_word(type, "array"));
    bool handle = starts_with(type, "texture_") || is_word(type, "sampler");
    bool buffer = is_word(type, "array") || is_word(type, "atomic");
    text_format(&composer->text, "@group(0) @binding(%u) var%s", binding,
                handle   ? ""
                : buffer ? "<storage, read_write>"
                         : "<storage, read>");
}

static bool is_glsl_texture(const char *word) {
    word += *word == 'u' || (*word == 'i' && word[1] != 'm');
    size_t size = starts_with(word, "sampler") ? 7 : starts_with(word, "image") ? 5 : 0;
    return size && word[size] >= '1' && word[size] <= '3' && word[size + 1] == 'D';
}

// Gives what closes the declaration.
static const char *open_glsl_param(Composer *composer, const Source *part, const char *text,
                                   size_t start, size_t end, uint32_t binding) {
    bool texture = false;
    size_t name = start, words = 0;
    int brackets = 0;
    for (size_t at = start, size; at < end; at += MAX(size, 1)) {
        size = identifier_length(text + at);
        brackets += (text[at] == '[') - (text[at] == ']');
        texture |= size && is_glsl_texture(text + at);
        if (size && !brackets) {
            name = at;
            words++;
        }
    }
    if (words < 2 || memchr(text + start, ':', end - start))
        source_fail(composer->arena, part, start, "write a GLSL parameter as TYPE NAME");
    claim_name(composer, part, name, memchr(text + start, '[', end - start));
    if (texture)
        text_format(&composer->text, "layout(binding = %u) uniform", binding);
    else
        text_format(&composer->text, "layout(std430, binding = %u) buffer shoal_param%u {", binding,
                    binding);
    return texture ? ";" : "; };";
}

static void add_params(Composer *composer, const char *params) {
    const Source *part = read_part(composer, "params", params);
    const char *text = without_comments(composer->arena, part);
    uint32_t binding = 0;
    for (size_t start = 0; text[start += strspn(text + start, BLANKS ",;")]; binding++) {
        size_t end = start + declaration_length(text + start);
        if (binding == MAX_PARAMS)
            source_fail(composer->arena, part, start, "a kernel has at most %d parameters",
                        MAX_PARAMS);
        const char *close = ";";
        if (composer->glsl)
            close = open_glsl_param(composer, part, text, start, end, binding);
        else
            open_wgsl_param(composer, part, text, start, binding);
        add_excerpt(composer, part, start, end);
        text_format(&composer->text, "%s\n", close);
        start = end;
    }
}

// The body is in a block of its own, so that it may declare `i` and `id` again. Its last statement
// may lack a semicolon.
static void add_main(Composer *composer, const Source *body) {
    Text *text = &composer->text;
    const char *id = find_param(composer, "id", 2) ? "shoal_id" : "id";
    if (composer->glsl)
        text_format(text, "void main() { uvec3 %s = gl_GlobalInvocationID; uint i = %s.x; {", id,
                    id);
    else
        text_format(text,
                    "fn main(@builtin(global_invocation_id) %s: vec3<u32>,\n"
                    "        @builtin(local_invocation_index) local_invocation_index: u32,\n"
                    "        @builtin(workgroup_id) workgroup_id: vec3<u32>) { let i = %s.x; {",
                    id, id);
    add_code(composer, body);
    text_add(text, "; } }\n");
}

Composed *compose_kernel(Arena *arena, const shoal_kernel_parts *parts, const char *name) {
    Composer composer = {arena, name, parts->language == SHOAL_LANGUAGE_GLSL, NEW(arena, Composed),
                         text_new(arena)};
    Text *text = &composer.text;
    const uint32_t *given = parts->local_size;
    uint32_t x = given[0] || given[1] || given[2] ? MAX(given[0], 1) : 256;
    uint32_t y = MAX(given[1], 1), z = MAX(given[2], 1);
    if (composer.glsl)
        text_format(text,
                    "#version 450\n"
                    "layout(local_size_x = %u, local_size_y = %u, local_size_z = %u) in;",
                    x, y, z);
    else
        text_add(text, "enable f16, subgroups;");
    add_part(&composer, "constants", parts->constants);
    add_part(&composer, "structs", parts->structs);
    add_params(&composer, parts->params);
    const Source *helpers = read_part(&composer, "helpers", parts->helpers);
    const Source *body = read_part(&composer, "body", parts->body);
    add_shapes(&composer, helpers, body);
    add_part(&composer, "shared", parts->shared);
    add_code(&composer, helpers);
    if (!composer.glsl)
        text_format(text, "@compute @workgroup_size(%u, %u, %u)\n", x, y, z);
    add_main(&composer, body);
    composer.composed->text = (Bytes){text->data, text->size};
    return composer.composed;
}
