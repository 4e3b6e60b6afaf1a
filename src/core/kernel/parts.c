#include "core/kernel/parts.h"

#include "lang/builder/compose.h"

typedef struct Attempt {
    shoal_kernel *kernel;
    shoal_kernel_options options;
} Attempt;

static void compile_whole(Arena *scratch, void *state) {
    Attempt *attempt = state;
    kernel_compile(scratch, attempt->kernel, &attempt->options, &attempt->kernel->composed->text);
}

void kernel_compile_composed(Arena *scratch, shoal_kernel *kernel,
                             const shoal_kernel_options *options, Composed *composed) {
    composed->name = kernel->source.name;
    kernel->composed = composed;
    shoal_status status = arena_try(scratch, compile_whole, &(Attempt){kernel, *options});
    if (status)
        arena_fail(scratch, status, "%s", relocate_message(scratch, composed, shoal_error()));
    kernel_relocate(scratch, kernel);
}

void kernel_make_from_parts(Arena *scratch, shoal_kernel *kernel,
                            const shoal_kernel_options *options, const void *input) {
    const shoal_kernel_parts *parts = input;
    shoal_kernel_options in_language = *options;
    in_language.language = parts->language;
    kernel_compile_composed(scratch, kernel, &in_language,
                            compose_kernel(&kernel->arena, parts, options->name));
}

shoal_status kernel_from_parts(shoal_kernel_parts parts, const shoal_kernel_options *options,
                               shoal_kernel **kernel) {
    if (!parts.language)
        parts.language = options->language ? options->language : SHOAL_LANGUAGE_WGSL;
    if (parts.language != SHOAL_LANGUAGE_WGSL && parts.language != SHOAL_LANGUAGE_GLSL)
        return FAIL(SHOAL_ERROR_USAGE, "a kernel is built from parts in WGSL or GLSL; choose one");
    const char *texts[] = {parts.params, parts.structs, parts.constants,
                           parts.shared, parts.helpers, parts.body};
    Digest key = digest_add_string((Digest){0}, shoal_language_name(parts.language));
    key = digest_add(key, parts.local_size, sizeof parts.local_size);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        key = digest_add_string(key, texts[i]);
    return kernel_obtain(options, key, kernel_make_from_parts, &parts, kernel);
}
