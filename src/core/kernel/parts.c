#include "core/kernel/parts.h"

#include "core/kernel/array_view.h"
#include "lang/builder/compose.h"
#include "spirv/layout.h"

#include <inttypes.h>
#include <string.h>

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

static void make_from_parts(Arena *scratch, shoal_kernel *kernel,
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
    return kernel_obtain(options, key, make_from_parts, &parts, kernel);
}

typedef struct MapInput {
    const char *body;
    ArgList args;
} MapInput;

// All that an argument's declaration depends on, but its name.
typedef struct Declared {
    uint32_t kind, type;
    uint64_t scalars; // in an array's element, or in a value
} Declared;

static shoal_type value_type(shoal_type given) {
    if (scalar_is_real(given))
        return SHOAL_TYPE_F32;
    return scalar_is_signed(given) ? SHOAL_TYPE_I32 : given ? SHOAL_TYPE_U32 : SHOAL_TYPE_ANY;
}

// The item of a described array is an element, whatever the array's shape.
static Declared declared_by_description(shoal_arg_kind kind, const shoal_array *array) {
    if (!array || (array->rank && !array->shape) || array->rank > MAX_ARRAY_RANK)
        return (Declared){kind};
    uint64_t scalars = MAX(array->item_size / MAX(shoal_type_size(array->type), 1), 1);
    if (kind != SHOAL_ARG_VALUE)
        return (Declared){kind == SHOAL_ARG_RANGE ? SHOAL_ARG_BUFFER : kind, array->type, scalars};
    for (uint32_t i = 0; i < array->rank; i++)
        scalars = multiply_saturating(scalars, array->shape[i]);
    return (Declared){kind, array->type < SHOAL_TYPE_I32 ? value_type(array->type) : array->type,
                      scalars};
}

static Declared declared_by(const shoal_arg *arg) {
    if (is_described(arg))
        return declared_by_description(arg->kind, arg->value.array);
    if (arg->kind == SHOAL_ARG_BUFFER || arg->kind == SHOAL_ARG_RANGE) {
        const shoal_buffer *buffer = arg->data;
        return (Declared){SHOAL_ARG_BUFFER, buffer ? buffer->type : SHOAL_TYPE_ANY, 1};
    }
    uint64_t scalars = arg->element_size / MAX(shoal_type_size(arg->type), 1);
    if (arg->kind != SHOAL_ARG_VALUE)
        return (Declared){arg->kind, arg->type, scalars};
    if (!arg->data)
        return (Declared){arg->kind, value_type(arg->type), 1};
    shoal_type type = arg->type < SHOAL_TYPE_I32 ? value_type(arg->type) : arg->type;
    return (Declared){arg->kind, type, multiply_saturating(scalars, arg->count)};
}

static void declare(Text *params, const shoal_arg *arg, size_t position) {
    Arena *arena = params->arena;
    Declared declared = declared_by(arg);
    if (!arg->name || !*arg->name || arg->name[identifier_length(arg->name)])
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "argument %zu of a map needs a name that is an identifier; use SHOAL_NAMED",
                   position);
    if (!declared.kind || declared.kind > SHOAL_ARG_BUFFER)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "`%s` is not an array, a buffer or a value; use shoal_kernel_build for it",
                   arg->name);
    if (!declared.type || declared.type > SHOAL_TYPE_F64 || !declared.scalars)
        arena_fail(
            arena, SHOAL_ERROR_ARGUMENT,
            "a map needs the type of `%s`; pass numbers, or a buffer that was made with a type",
            arg->name);
    const char *type = shoal_type_name(declared.type);
    if (declared.type < SHOAL_TYPE_I32)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "`%s` is %s, which WGSL cannot store; convert it to 32 bits, or use "
                   "shoal_kernel_build with GLSL",
                   arg->name, type);
    if (declared.scalars > 4)
        type = arena_format(arena, "array<%s, %" PRIu64 ">", type, declared.scalars);
    else if (declared.scalars > 1)
        type = arena_format(arena, "vec%" PRIu64 "<%s>", declared.scalars, type);
    text_format(params, declared.kind == SHOAL_ARG_VALUE ? "%s: %s,\n" : "%s: array<%s>,\n",
                arg->name, type);
}

static void make_map(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                     const void *input) {
    const MapInput *map = input;
    Text params = text_new(scratch);
    for (size_t i = 0; i < map->args.count; i++) {
        shoal_arg arg = arg_at(map->args, i);
        declare(&params, &arg, i + 1);
    }
    shoal_kernel_parts parts = {
        .language = SHOAL_LANGUAGE_WGSL, .params = params.data, .body = map->body};
    make_from_parts(scratch, kernel, options, &parts);
}

shoal_status kernel_for_map(const char *body, ArgList args, const shoal_kernel_options *options,
                            shoal_kernel **kernel) {
    // Not from zeros, as the key of a whole source is.
    Digest key = digest_add_string((Digest){.low = 1}, body);
    for (size_t i = 0; i < args.count; i++) {
        shoal_arg arg = arg_at(args, i);
        Declared declared = declared_by(&arg);
        key = digest_add(digest_add_string(key, arg.name), &declared, sizeof declared);
    }
    return kernel_obtain(options, key, make_map, &(MapInput){body, args}, kernel);
}
