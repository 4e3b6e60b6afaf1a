#include "core/operations/built_in.h"

#include "core/kernel/parts.h"
#include "core/operations/elements.h"
#include "lang/builder/compose.h"

#include <string.h>

KernelText kernel_text_new(shoal_kernel *kernel) {
    KernelText out = {text_new(&kernel->arena), NEW(&kernel->arena, Composed)};
    text_add(&out.text, "enable f16, subgroups, subgroup_matrix;\n");
    return out;
}

static uint32_t last_line(const Text *text) {
    uint32_t line = 1;
    for (size_t i = 0; i < text->size; i++)
        line += text->data[i] == '\n';
    return line;
}

void add_users_text(KernelText *out, const char *name, const char *expression) {
    Arena *arena = out->text.arena;
    Source *part = NEW(arena, Source);
    part->name = name;
    source_set_text(arena, part, (Bytes){expression, strlen(expression)});
    // Without these an expression cannot end the function that it stands in.
    size_t stray = strcspn(part->text, ";{}");
    if (part->text[stray])
        source_fail(arena, part, stray, "the %s is one expression, so it cannot hold '%c'", name,
                    part->text[stray]);
    text_add(&out->text, "(\n");
    Excerpt excerpt = {part, 0, part->size, 1, 1, last_line(&out->text)};
    text_add(&out->text, part->text);
    excerpt.last_line = last_line(&out->text);
    text_add(&out->text, "\n)");
    PUSH(arena, out->composed->excerpts, excerpt);
}

void kernel_text_compile(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                         const KernelText *source) {
    source->composed->text = (Bytes){source->text.data, source->text.size};
    kernel_compile_composed(scratch, kernel, options, source->composed);
}

static void add_define(Text *text, Define define) {
    if (define.kind == DEFINES_TYPE)
        text_format(text, "alias %s = %s;\n", define.name, shoal_type_name(define.value));
    else if (define.kind == DEFINES_FLAG)
        text_format(text, "const %s = %s;\n", define.name, define.value ? "true" : "false");
    else
        text_format(text, "const %s = %uu;\n", define.name, define.value);
}

// `condition` is what follows "@if(".
static bool holds(const BuiltIn *built_in, const char *condition) {
    bool negated = *condition == '!';
    const char *name = condition + negated;
    size_t length = identifier_length(name);
    for (size_t i = 0; i < COUNT_OF(built_in->defines) && built_in->defines[i].name; i++) {
        const Define *define = &built_in->defines[i];
        if (strlen(define->name) == length && strncmp(define->name, name, length) == 0)
            return (define->value != 0) != negated;
    }
    return negated;
}

static void add_file(Text *text, const BuiltIn *built_in, const char *file) {
    static const char opening[] = "@if(";
    for (const char *line = file; *line; line = next_line(line)) {
        const char *start = line + strspn(line, " ");
        if (strncmp(start, opening, strlen(opening)) == 0) {
            if (!holds(built_in, start + strlen(opening)))
                continue;
            start = strchr(start, ')') + 1;
        }
        text_add_bytes(text, start, next_line(line) - start);
    }
}

static void make_built_in(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                          const void *input) {
    const BuiltIn *built_in = input;
    KernelText out = kernel_text_new(kernel);
    for (size_t i = 0; i < COUNT_OF(built_in->defines) && built_in->defines[i].name; i++)
        add_define(&out.text, built_in->defines[i]);
    for (size_t i = 0; i < COUNT_OF(built_in->files) && built_in->files[i]; i++)
        add_file(&out.text, built_in, built_in->files[i]);
    if (built_in->operate) {
        text_add(&out.text, "fn operate(a: Number, b: Number) -> Number { return ");
        add_users_text(&out, "operator", built_in->operate);
        text_add(&out.text, "; }\n");
    }
    if (built_in->elements)
        add_element_function(&out, built_in->elements);
    kernel->built_in = true;
    kernel->trusted = (!built_in->elements || built_in->elements->elementwise) &&
                      !(built_in->operate && strchr(built_in->operate, '['));
    kernel_text_compile(scratch, kernel, options, &out);
}

shoal_kernel *built_in_kernel(Arena *arena, shoal_context *context, const BuiltIn *built_in) {
    Digest key = built_in->elements ? built_in->elements->digest : (Digest){0};
    key = digest_add(key, built_in, offsetof(BuiltIn, elements));
    if (built_in->operate)
        key = digest_add_string(key, built_in->operate);
    shoal_kernel_options options = {
        .context = context, .language = SHOAL_LANGUAGE_WGSL, .name = built_in->name};
    shoal_kernel *kernel = NULL;
    arena_check(arena, kernel_obtain(&options, key, make_built_in, built_in, &kernel));
    return kernel;
}
