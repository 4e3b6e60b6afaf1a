// Loops whose loads many threads share, as in a product, a filter or a search. Their operands and
// their arithmetic are random expressions, in functions that see only what they may depend on.
#include "random/expand.h"

// clang-format off
#define LET(name) OR("let ", "%u ") name
#define FOR(name, head) "for (" OR("var ", "%u ") name " = " head ") "
#define FUNCTION(name) \
    "\n" OR("fn " name "(seed: u32, team: u32) -> u32", "uint " name "(uint seed, uint team)") " {\n    "
#define ROUND(k) "{ total = fold(total, left(y, " k ") * right(x, " k ")); }"
#define TAP(x, y) "total = fold(total, words[" y " * 3u + " x "]);"

static const char functions[] =
    FUNCTION("left") "return words[(seed + team * $du) % 61u] + $u;\n}\n"
    FUNCTION("right") "return words[(seed * $du + team) % 61u] ^ $u;\n}\n"
    FUNCTION("fold") "if ($b) { return seed + team; }\n    return seed * 31u + team + $u;\n}\n";

static const char *const coordinates[] = {
    LET("x") " = id.x; " LET("y") " = id.y;",
    LET("x") " = id.y; " LET("y") " = id.x;",
    LET("x") " = id.x % (words[0] + 50u); " LET("y") " = id.x / (words[0] + 50u);",
    LET("y") " = id.x / 48u % 20u + id.x / 960u; " LET("x") " = id.x - id.x / 48u * 48u;",
};

static const char *const loops[] = {
    FOR("k", "0u; k < words[0] + 20u + $du; k++") ROUND("k"),
    FOR("k", "$du + 9u; k > 0u; k--") ROUND("k"),
    "if (x <= y) { " FOR("k", "words[0]; k < 40u; k += 2u") ROUND("k") " }",
    FOR("k", "0u; k <= y % 23u; k++") ROUND("k"),
    FOR("k", "y; k < words[0] + 37u; k++") ROUND("k"),
    FOR("t", "0u; t < words[0] + 19u; t += 4u") "{ " FOR("k", "0u; k < min(4u, 19u - t); k++") ROUND("t + k") " }",
    FOR("j", "0u; j < 5u; j++") "{ " FOR("i", "0u; i < 2u; i++") "{ if (y + j < 17u && x + i < 9u) { " TAP("x + i", "(y + j)") " } } }",
    FOR("v", "y; v < min(y + 4u, 19u); v++") "{ " TAP("x % 3u", "v") " }",
    FOR("k", "0u; k < words[0] + 70u; k++") "{ total = fold(total, left(7u, k) + x); }",
    FOR("j", "0u; j < words[0] + 11u; j++") "{ " LET("before") " = total; total = j; "
        FOR("k", "0u; k < words[0] + 7u; k++") "{ total = fold(total, left(j, k) - right(x, k)); } total += before * 3u; }",
};
// clang-format on

// Shoal makes tiles of a launch of at least 4,096 threads.
void choose_sharing_shape(Expander *expander) {
    uint32_t *threads = expander->result->threads;
    expander->layout = random_below(&expander->random, COUNT_OF(coordinates));
    bool flat = expander->layout >= 2;
    threads[0] = flat ? 4100 + random_below(&expander->random, 500)
                      : 64 + random_below(&expander->random, 9);
    threads[1] = flat ? 1 : 64 + random_below(&expander->random, 9);
    threads[2] = 1;
}

void write_sharing_functions(Expander *expander) {
    const Type *u32 = expander->types.scalars.items[0];
    expander->names.count = 0;
    PUSH(expander->arena, expander->names, (Name){"team", u32, .uniform = true});
    PUSH(expander->arena, expander->names, (Name){"seed", u32});
    expand(expander, functions, NULL);
}

void write_sharing_loop(Expander *expander) {
    expand_statement(expander,
                     arena_format(expander->arena, "{ %s %s }", coordinates[expander->layout],
                                  loops[random_below(&expander->random, COUNT_OF(loops))]),
                     NULL);
}
