// Arrays that know their shape. Each gets one more parameter, which the launch fills in.
//
//     b[x, y] = a[y, x] / f32(shape(a)[0]);
//
// becomes
//
//     b[shoal_at_b(u32(x), u32(y))] = a[shoal_at_a(u32(y), u32(x))] / f32(shape_of_a[0]);
//
// An index that is outside its own axis gives a position that is outside every array. So it is
// treated as any other access outside an array, and never reaches into the next row.
#include "lang/builder/composer.h"

#include <string.h>

enum { MOST_NESTING = 64 };

const char *shape_type(Arena *arena, uint32_t rank, bool glsl) {
    if (rank > 4)
        return arena_format(arena, glsl ? "uint[%u]" : "array<u32, %u>", rank);
    return arena_format(arena, glsl ? "uvec%u" : "vec%uu", MAX(rank, 2));
}

static void declare_shape(Composer *composer, const NamedParam *array, uint32_t binding) {
    uint32_t rank = array->uses.indices > 1 ? array->uses.indices : 4;
    const char *type = shape_type(composer->arena, rank, composer->glsl);
    if (composer->glsl)
        text_format(&composer->text,
                    "layout(std430, binding = %u) buffer shoal_param%u { %s " SHAPE_PREFIX
                    "%s; };\n",
                    binding, binding, type, array->name);
    else
        text_format(&composer->text,
                    "@group(0) @binding(%u) var<storage> " SHAPE_PREFIX "%s: %s;\n", binding,
                    array->name, type);
}

static void define_position(Composer *composer, const NamedParam *array) {
    Arena *arena = composer->arena;
    const char *params = "", *inside = "true", *position = "0u";
    for (uint32_t k = 0; k < array->uses.indices; k++) {
        const char *extent = arena_format(arena, SHAPE_PREFIX "%s[%u]", array->name, k);
        params = arena_format(arena, composer->glsl ? "%s%suint shoal_%u" : "%s%sshoal_%u: u32",
                              params, k ? ", " : "", k);
        position = arena_format(arena, "(%s * %s + shoal_%u)", position, extent, k);
        inside = arena_format(arena, "%s && shoal_%u < %s", inside, k, extent);
    }
    if (composer->glsl)
        text_format(&composer->text, "uint shoal_at_%s(%s) { return mix(0xffffffffu, %s, %s); }\n",
                    array->name, params, position, inside);
    else
        text_format(&composer->text,
                    "fn shoal_at_%s(%s) -> u32 { return select(0xffffffffu, %s, %s); }\n",
                    array->name, params, position, inside);
}

void add_shapes(Composer *composer, const Source *helpers, const Source *body) {
    uint32_t binding = composer->params.count;
    for (uint32_t i = 0; i < composer->params.count; i++) {
        NamedParam *array = &composer->params.items[i];
        if (!array->is_array)
            continue;
        find_array_uses(helpers->text, array->name, &array->uses);
        find_array_uses(body->text, array->name, &array->uses);
        if (array->uses.indices > SHOAL_MAX_DIMENSIONS)
            arena_fail(composer->arena, SHOAL_ERROR_LIMIT, "`%s` is given more than %d indices",
                       array->name, SHOAL_MAX_DIMENSIONS);
        const char *shape = arena_format(composer->arena, SHAPE_PREFIX "%s", array->name);
        if ((array->uses.shape || array->uses.indices > 1) &&
            !find_param(composer, shape, strlen(shape)))
            declare_shape(composer, array, binding++);
        if (array->uses.indices > 1)
            define_position(composer, array);
    }
}

typedef struct Rewriter {
    Composer *composer;
    const Source *part;
    size_t copied; // of the part, so far
    uint32_t depth;
} Rewriter;

// Copies the part up to `token`, and puts `text` in the place of that token.
static void replace(Rewriter *rewriter, Token token, const char *text) {
    size_t at = token.start - rewriter->part->text;
    add_excerpt(rewriter->composer, rewriter->part, rewriter->copied, at);
    text_add(&rewriter->composer->text, text);
    rewriter->copied = at + token.size;
}

static const NamedParam *array_named(const Rewriter *rewriter, Token token) {
    const NamedParam *param = find_param(rewriter->composer, token.start, token.size);
    return param && param->is_array ? param : NULL;
}

static void rewrite_until(Rewriter *rewriter, Token token, const char *end);

// Gives the closing bracket.
static Token rewrite_indices(Rewriter *rewriter, const NamedParam *array, Token open) {
    Arena *arena = rewriter->composer->arena;
    const char *conversion = rewriter->composer->glsl ? "uint" : "u32";
    size_t at = open.start - rewriter->part->text;
    if (count_indices(open) != array->uses.indices)
        source_fail(arena, rewriter->part, at,
                    "'%s' has %u indices elsewhere; give it as many here, or only one", array->name,
                    array->uses.indices);
    if (++rewriter->depth > MOST_NESTING)
        source_fail(arena, rewriter->part, at, "these indices are nested too deeply");
    // The bracket itself is kept, as a fault is reported there.
    replace(rewriter, (Token){open.start + 1},
            arena_format(arena, "shoal_at_%s(%s(", array->name, conversion));
    Token end = open;
    do {
        Token first = next_token(end);
        end = end_of_index(end);
        if (first.start == end.start)
            source_fail(arena, rewriter->part, end.start - rewriter->part->text,
                        "an index is missing here");
        rewrite_until(rewriter, first, end.start);
        replace(rewriter, end,
                token_is(end, ",") ? arena_format(arena, "), %s(", conversion) : "))]");
    } while (token_is(end, ","));
    rewriter->depth--;
    return end;
}

static void rewrite_until(Rewriter *rewriter, Token token, const char *end) {
    for (; token.start < end; token = next_free_token(token)) {
        const NamedParam *array = array_named(rewriter, shape_argument(token));
        if (array) {
            Token close = next_token(shape_argument(token));
            token.size = close.start + close.size - token.start;
            replace(rewriter, token,
                    arena_format(rewriter->composer->arena, SHAPE_PREFIX "%s", array->name));
            token = close;
        } else if ((array = array_named(rewriter, token)) && token_is(next_token(token), "[") &&
                   count_indices(next_token(token)) > 1) {
            token = rewrite_indices(rewriter, array, next_token(token));
        }
    }
}

void add_code(Composer *composer, const Source *part) {
    Rewriter rewriter = {composer, part};
    rewrite_until(&rewriter, first_plain_token(part->text), part->text + part->size);
    add_excerpt(composer, part, rewriter.copied, part->size);
}
