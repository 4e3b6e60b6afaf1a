// Creating, saving and inspecting kernels.
#include "core/api/api.h"
#include "core/kernel/parts.h"

#include <string.h>

enum { MAX_LIST = 4096 };

static shoal_status check_list(const char *const *strings, size_t count, const char *what) {
    if (count > MAX_LIST)
        return FAIL(SHOAL_ERROR_LIMIT, "%zu %s are more than the limit of %d", count, what,
                    MAX_LIST);
    for (size_t i = 0; i < count; i++)
        if (!strings || !strings[i])
            return FAIL(SHOAL_ERROR_USAGE, "one of the %s is NULL", what);
    return SHOAL_OK;
}

shoal_status read_kernel_options(shoal_kernel_options *options, const shoal_kernel_options *given) {
    *options = (shoal_kernel_options){0};
    TRY(READ_OPTIONS(options, given));
    TRY(context_resolve(&options->context, options->device));
    if ((unsigned)options->language > SHOAL_LANGUAGE_SPIRV)
        return FAIL(SHOAL_ERROR_USAGE, "the language is not one of Shoal's");
    TRY(check_list(options->macros, options->macro_count, "macros"));
    TRY(check_list(options->include_folders, options->include_folder_count, "include folders"));
    if (!options->constant_stride)
        options->constant_stride = sizeof(shoal_arg);
    return check_arg_list(
        (ArgList){options->constants, options->constant_count, options->constant_stride});
}

typedef struct Creation {
    shoal_kernel_options options;
    Bytes bytes;
    const char *path;
    shoal_kernel **kernel;
} Creation;

static void create_from_file(Arena *arena, void *state) {
    Creation *creation = state;
    Bytes bytes = file_read(arena, creation->path, KERNEL_FILE_LIMIT);
    if (!creation->options.name)
        creation->options.name = creation->path;
    arena_check(arena, kernel_from_bytes(bytes, &creation->options, creation->kernel));
}

static shoal_status create_from(Creation creation, const shoal_kernel_options *options) {
    if (creation.kernel)
        *creation.kernel = NULL;
    shoal_status status = read_kernel_options(&creation.options, options);
    if (!status && !creation.kernel)
        status = FAIL_NULL("the result");
    if (!status)
        status = creation.path
                     ? arena_try_once(create_from_file, &creation)
                     : kernel_from_bytes(creation.bytes, &creation.options, creation.kernel);
    return context_report(creation.options.context, status);
}

shoal_status shoal_kernel_from_bytes(const void *data, size_t size,
                                     const shoal_kernel_options *options, shoal_kernel **kernel) {
    return create_from((Creation){.bytes = {data, size}, .kernel = kernel}, options);
}

shoal_status shoal_kernel_create(const char *source, const shoal_kernel_options *options,
                                 shoal_kernel **kernel) {
    return shoal_kernel_from_bytes(source, source ? strlen(source) : 0, options, kernel);
}

shoal_status shoal_kernel_from_file(const char *path, const shoal_kernel_options *options,
                                    shoal_kernel **kernel) {
    return create_from((Creation){.path = path, .kernel = kernel}, options);
}

const shoal_kernel_info *shoal_kernel_get_info(const shoal_kernel *kernel) {
    return kernel ? &kernel->signature->info : NULL;
}

static shoal_status build(const shoal_kernel_parts *given, const shoal_kernel_options *options,
                          shoal_kernel **kernel) {
    shoal_kernel_parts parts;
    TRY(READ_OPTIONS(&parts, given));
    if (!kernel || !parts.body)
        return FAIL_NULL(kernel ? "the kernel's body" : "the result");
    return kernel_from_parts(parts, options, kernel);
}

shoal_status shoal_kernel_build(const shoal_kernel_parts *parts, const shoal_kernel_options *given,
                                shoal_kernel **kernel) {
    if (kernel)
        *kernel = NULL;
    shoal_kernel_options options;
    shoal_status status = read_kernel_options(&options, given);
    return context_report(options.context, status ? status : build(parts, &options, kernel));
}

void shoal_kernel_destroy(shoal_kernel *kernel) {
    kernel_release(kernel);
}

shoal_status shoal_kernel_save(shoal_kernel *kernel, const char *path) {
    if (!kernel || !path)
        return context_report(NULL, FAIL_NULL(kernel ? "the path" : "the kernel"));
    return context_report(kernel->context, kernel_save(kernel, path));
}

static shoal_status get_code(shoal_kernel *kernel, shoal_language language, bool optimized,
                             const void **code, size_t *size) {
    if (!kernel || !code || !size)
        return context_report(NULL, FAIL_NULL(kernel ? "the result" : "the kernel"));
    if ((unsigned)language > SHOAL_LANGUAGE_SPIRV)
        return context_report(kernel->context,
                              FAIL(SHOAL_ERROR_USAGE, "the language is not one of Shoal's"));
    if (language == SHOAL_LANGUAGE_AUTO)
        return context_report(kernel->context,
                              FAIL(SHOAL_ERROR_UNSUPPORTED,
                                   "%s cannot be turned into auto; name a language",
                                   shoal_language_name(kernel->language)));
    Bytes shown;
    shoal_status status = kernel_get_code(kernel, language, optimized, &shown);
    *code = shown.data;
    *size = shown.size;
    return context_report(kernel->context, status);
}

shoal_status shoal_kernel_get_code(shoal_kernel *kernel, shoal_language language, const void **code,
                                   size_t *size) {
    return get_code(kernel, language, false, code, size);
}

shoal_status shoal_kernel_get_optimized_code(shoal_kernel *kernel, shoal_language language,
                                             const void **code, size_t *size) {
    return get_code(kernel, language, true, code, size);
}

shoal_status shoal_kernel_get_ir(shoal_kernel *kernel, bool optimized, const char **text) {
    if (!kernel || !text)
        return context_report(NULL, FAIL_NULL(kernel ? "the result" : "the kernel"));
    Bytes shown;
    shoal_status status = kernel_get_code(kernel, SHOAL_LANGUAGE_AUTO, optimized, &shown);
    *text = shown.data;
    return context_report(kernel->context, status);
}

shoal_status shoal_kernel_explain(shoal_kernel *kernel, const char **text) {
    if (!kernel || !text)
        return context_report(NULL, FAIL_NULL(kernel ? "the result" : "the kernel"));
    return context_report(kernel->context, kernel_explain(kernel, text));
}

typedef struct Query {
    const shoal_kernel *kernel;
    const char *name;
    Named named;
} Query;

static void run_query(Arena *arena, void *state) {
    Query *query = state;
    query->named = resolve_name(arena, query->kernel, query->name);
}

shoal_status shoal_kernel_find_param(const shoal_kernel *kernel, const char *name,
                                     const shoal_param **param, const shoal_layout **layout) {
    if (!kernel || !name)
        return context_report(NULL, FAIL_NULL(kernel ? "the name" : "the kernel"));
    Query query = {kernel, name};
    TRY(context_report(kernel->context, arena_try_once(run_query, &query)));
    if (param)
        *param = kernel->signature->info.params[query.named.param];
    if (layout)
        *layout = query.named.layout;
    return SHOAL_OK;
}
