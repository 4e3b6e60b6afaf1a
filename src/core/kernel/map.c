#include "core/kernel/map.h"

#include "core/kernel/array_view.h"
#include "core/kernel/parts.h"
#include "lang/builder/compose.h"
#include "lang/builder/uses.h"
#include "spirv/layout.h"

#include <inttypes.h>
#include <string.h>

// All that an argument's declaration depends on, but its name and the statements.
typedef struct Declared {
    uint64_t scalars; // in an array's item, or in a value
    uint8_t kind, type;
    uint8_t rank;  // of a described array
    uint8_t width; // its last extent, if that could be the components of a vector; else 0
    bool adaptive; // a value that fits its use
    bool no_axes;  // a described array of one number
    uint8_t unused[2];
} Declared;

static shoal_type widened(shoal_type type) {
    if (!type || type >= SHOAL_TYPE_I32)
        return type;
    return scalar_is_signed(type) ? SHOAL_TYPE_I32 : SHOAL_TYPE_U32;
}

// The widest types are those in which a number comes if it has none of its own.
static Declared declared_value(const shoal_arg *arg, shoal_type type, uint64_t scalars) {
    Declared declared = {scalars, SHOAL_ARG_VALUE, widened(type)};
    bool is_bare = !arg->data && !is_described(arg);
    declared.adaptive = scalars <= 4 && (type == SHOAL_TYPE_I64 || type == SHOAL_TYPE_F64);
    if (is_bare && (type == SHOAL_TYPE_U64 || (type == SHOAL_TYPE_I64 && arg->value.i > INT32_MAX)))
        declared.type = SHOAL_TYPE_U32;
    else if (declared.adaptive)
        declared.type = type == SHOAL_TYPE_F64 ? SHOAL_TYPE_F32 : SHOAL_TYPE_I32;
    return declared;
}

static Declared declared_by_description(const shoal_arg *arg, shoal_arg_kind kind) {
    const shoal_array *array = arg->value.array;
    if (!array || (array->rank && !array->shape) || array->rank > MAX_ARRAY_RANK ||
        !shoal_type_size(array->type))
        return (Declared){.kind = kind};
    uint64_t scalars = MAX(array->item_size / shoal_type_size(array->type), 1);
    if (kind != SHOAL_ARG_VALUE) {
        size_t last = array->rank > 1 && scalars == 1 ? array->shape[array->rank - 1] : 0;
        return (Declared){scalars,
                          kind,
                          array->type,
                          array->rank,
                          last >= 2 && last <= 4 ? last : 0,
                          .no_axes = !array->rank && scalars == 1};
    }
    for (uint32_t i = 0; i < array->rank; i++)
        scalars = multiply_saturating(scalars, array->shape[i]);
    return declared_value(arg, array->type, scalars);
}

static Declared declared_by(const shoal_arg *arg) {
    if (arg->kind == SHOAL_ARG_ROUND)
        return (Declared){1, SHOAL_ARG_VALUE, SHOAL_TYPE_I32, .adaptive = true};
    if (arg->kind == SHOAL_ARG_PIPE && shoal_type_size(arg->type))
        return (Declared){1, SHOAL_ARG_IN, arg->type};
    bool is_buffer = arg->kind == SHOAL_ARG_BUFFER || arg->kind == SHOAL_ARG_RANGE;
    // Every kind of array is declared alike.
    shoal_arg_kind kind = is_buffer || is_host_array(arg->kind) ? SHOAL_ARG_IN
                          : arg->kind == SHOAL_ARG_VALUE        ? SHOAL_ARG_VALUE
                                                                : SHOAL_ARG_NONE;
    if (kind && is_described(arg))
        return declared_by_description(arg, kind);
    if (is_buffer)
        return (Declared){1, kind, arg->data ? ((const shoal_buffer *)arg->data)->type : 0};
    if (!shoal_type_size(arg->type))
        return (Declared){.kind = kind};
    uint64_t scalars = arg->element_size / shoal_type_size(arg->type);
    if (kind != SHOAL_ARG_VALUE)
        return (Declared){scalars, kind, arg->type};
    return declared_value(arg, arg->type, arg->data ? multiply_saturating(scalars, arg->count) : 1);
}

typedef struct MapParam {
    const char *name;
    Declared declared;
    ArrayUses uses;
} MapParam;

static MapParam read_param(Arena *arena, const char *body, shoal_arg arg, size_t position) {
    MapParam param = {arg.name, declared_by(&arg)};
    if (!arg.name || !*arg.name || arg.name[identifier_length(arg.name)])
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "argument %zu of a map needs a name that is an identifier; use SHOAL_NAMED",
                   position);
    if (!param.declared.kind)
        arena_fail(arena, SHOAL_ERROR_USAGE,
                   "`%s` is not an array, a buffer or a value; use shoal_kernel_build for it",
                   arg.name);
    if (!param.declared.type || !param.declared.scalars)
        arena_fail(
            arena, SHOAL_ERROR_ARGUMENT,
            "a map needs the type of `%s`; pass numbers, or a buffer that was made with a type",
            arg.name);
    find_array_uses(body, arg.name, &param.uses);
    return param;
}

static bool is_atomic(const MapParam *param) {
    return param->uses.atomic || param->uses.whole_atomic;
}

// An array with no axes, such as a sum that is still on the device, needs no index.
static bool is_one_number(const MapParam *param) {
    return param->uses.whole_atomic || (param->declared.no_axes && !param->uses.indices &&
                                        param->declared.type >= SHOAL_TYPE_I32);
}

// Whether its last axis could be the components of vectors, and its indices leave that open.
static bool may_hold_vectors(const MapParam *param) {
    return param->declared.width && param->uses.indices < 2 && !is_atomic(param);
}

static const char *element_type(Arena *arena, const MapParam *param, bool of_vectors) {
    Declared declared = param->declared;
    const char *scalar =
        declared.type == SHOAL_TYPE_BOOL ? "bool8" : shoal_type_name(declared.type);
    bool narrow = declared.type < SHOAL_TYPE_I32;
    uint64_t count = of_vectors ? declared.width : declared.scalars;
    if (declared.kind != SHOAL_ARG_VALUE && is_atomic(param)) {
        if (narrow || count > 1 || declared.type == SHOAL_TYPE_F16)
            arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                       "`%s` is used as atomics, so it must hold single numbers of 32 or 64 bits",
                       param->name);
        return arena_format(arena, "atomic<%s>", scalar);
    }
    if (count == 1)
        return scalar;
    if (count > 4)
        return arena_format(arena, "array<%s, %" PRIu64 ">", scalar, count);
    // A vec3 has padding, which would keep the rows of a buffer from being its elements.
    if (narrow || (of_vectors && count == 3))
        return arena_format(arena, "packed<%s, %" PRIu64 ">", scalar, count);
    return arena_format(arena, "vec%" PRIu64 "<%s>", count, scalar);
}

// Arrays of `vector_rank` axes or more hold vectors, where they may.
static const char *declare_params(Arena *arena, const MapParam *params, size_t count,
                                  uint32_t vector_rank) {
    Text text = text_new(arena), shapes = text_new(arena);
    for (const MapParam *param = params; param < params + count; param++) {
        Declared declared = param->declared;
        bool of_vectors =
            may_hold_vectors(param)
                ? declared.rank >= vector_rank
                : declared.width && declared.rank == param->uses.indices + 1 && !is_atomic(param);
        const char *type = element_type(arena, param, of_vectors);
        bool is_array = declared.kind != SHOAL_ARG_VALUE && !is_one_number(param);
        text_format(&text,
                    is_array            ? "%s: array<%s>,\n"
                    : declared.adaptive ? "%s: adaptive<%s>,\n"
                                        : "%s: %s,\n",
                    param->name, type);
        if (is_array && param->uses.shape && param->uses.indices < 2 && declared.rank)
            text_format(&shapes, SHAPE_PREFIX "%s: %s,\n", param->name,
                        shape_type(arena, declared.rank - of_vectors, false));
    }
    return arena_format(arena, "%s%s", text.data, shapes.data);
}

typedef struct MapInput {
    const char *body;
    ArgList args;
} MapInput;

typedef struct Attempt {
    shoal_kernel *kernel;
    const shoal_kernel_options *options;
    shoal_kernel_parts parts;
} Attempt;

static void attempt_parts(Arena *scratch, void *state) {
    const Attempt *attempt = state;
    kernel_make_from_parts(scratch, attempt->kernel, attempt->options, &attempt->parts);
}

// These take single numbers too, but are meant for vectors.
static bool measures_vectors(const char *body) {
    for (Token token = first_plain_token(body); token.size; token = next_free_token(token))
        if ((token_is(token, "length") || token_is(token, "distance")) &&
            token_is(next_token(token), "("))
            return true;
    return false;
}

// Nothing in an array of the shape (n, 3) says whether it holds numbers or vectors, so the first
// reading under which the statements are valid decides: numbers throughout, vectors in the arrays
// with the most axes, or vectors wherever they could be.
static void make_map(Arena *scratch, shoal_kernel *kernel, const shoal_kernel_options *options,
                     const void *input) {
    const MapInput *map = input;
    size_t count = map->args.count;
    MapParam *params = NEW_ARRAY(scratch, MapParam, count);
    uint32_t most = 0, least = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        params[i] = read_param(scratch, map->body, arg_at(map->args, i), i + 1);
        if (may_hold_vectors(&params[i])) {
            most = MAX(most, params[i].declared.rank);
            least = MIN(least, params[i].declared.rank);
        }
    }
    uint32_t ranks[3], readings = 0;
    bool numbers_first = !most || !measures_vectors(map->body);
    if (numbers_first)
        ranks[readings++] = UINT32_MAX;
    if (most)
        ranks[readings++] = most;
    if (least < most)
        ranks[readings++] = least;
    if (!numbers_first)
        ranks[readings++] = UINT32_MAX;

    Text errors = text_new(scratch);
    for (uint32_t i = 0; i < readings; i++) {
        Attempt attempt = {kernel, options, {.language = SHOAL_LANGUAGE_WGSL, .body = map->body}};
        attempt.parts.params = declare_params(scratch, params, count, ranks[i]);
        shoal_status status = arena_try(scratch, attempt_parts, &attempt);
        if (status != SHOAL_ERROR_COMPILE) {
            arena_check(scratch, status);
            return;
        }
        const char *reading = ranks[i] == UINT32_MAX ? "numbers" : "vectors";
        if (!i)
            text_add(&errors, shoal_error());
        else if (!strstr(errors.data, shoal_error()))
            text_format(&errors, "\nWith the arrays' last axes read as %s:\n%s", reading,
                        shoal_error());
    }
    arena_fail(scratch, SHOAL_ERROR_COMPILE, "%s", errors.data);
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
