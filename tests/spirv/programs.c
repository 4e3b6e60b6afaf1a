#include "spirv/programs.h"

#include "base/text.h"

#include <string.h>

typedef struct Generator {
    Arena *arena;
    Text text;
    uint64_t state;
    uint32_t size[3];
    bool cooperates;
    bool plain;     // only loops that every thread goes round alike
    int loops;      // open at this point; their counters are k0, k1 and so on
    int depth;      // of statements
    bool divergent; // a barrier cannot stand here
    bool may_leave; // by break or continue
    bool in_helper;
} Generator;

uint32_t random_below(uint64_t *state, uint32_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(*state >> 33) % limit;
}

static uint32_t below(Generator *generator, uint32_t limit) {
    return random_below(&generator->state, limit);
}

// Replaces each $ and a letter in a pattern, and each # by the innermost loop's number.
static void expand(Generator *generator, const char *pattern, int depth);

static const char *term(Generator *generator) {
    if (generator->loops && below(generator, 5) < 2)
        return arena_format(generator->arena, "uint(k%u)", below(generator, generator->loops));
    return ONE_OF(generator, "(zero + $n)", "(zero + $n)", "$u", "gl_GlobalInvocationID.x",
                  "gl_GlobalInvocationID.x", "gl_GlobalInvocationID.y", "gl_LocalInvocationID.x",
                  "gl_LocalInvocationID.y", "gl_LocalInvocationIndex", "gl_WorkGroupID.x",
                  "(acc & 15u)", "t", "gl_WorkGroupID.y + gl_GlobalInvocationID.z", "(zero - 2u)");
}

static const char *expression(Generator *generator, int depth) {
    if (depth > 2 || !below(generator, 3))
        return term(generator);
    return ONE_OF(generator, "($e + $e)", "($e + $e)", "($e - $e)", "($e * $u + $e)", "($e * $n)",
                  "($e >> 1)", "($e << 2)", "($e / 3u)", "($e % 5u)", "($e % (p.x + 1u))",
                  "($e & 7u)", "($e | $n)", "min($e, $e)", "max($e, $e)", "($c ? $e : $e)",
                  "uint(int($e) >> 1)", "uint(clamp(int($e) - 2, 0, int($u)))",
                  "uint(min(int($e), int($e)))", "uint(max(int($e) - 3, 0))", "(a[$e] & 31u)",
                  "($e * 0x40000000u + $e)", "(uvec2($e, $e) + uvec2($n)).y",
                  "uint(int($e & 63u) / 2)");
}

static const char *condition(Generator *generator, int depth) {
    if (depth < 2 && !below(generator, 4))
        return ONE_OF(generator, "($c && $c)", "($c || $c)", "!$c",
                      "any(lessThan(uvec2($e, $e), p.xy))");
    return ONE_OF(generator, "($e < $e)", "($e >= $e)", "($e <= $u)", "($e > $n)", "($e == $n)",
                  "($e != 0u)", "(int($e) < int($u))", "(int($e) - 2 >= 0)", "($e < a.length())");
}

static const char *loop_head(Generator *generator, bool uniform) {
    if (uniform || below(generator, 2))
        return ONE_OF(generator, "for (uint k# = 0u; k# < $u % 9u; k#++)",
                      "for (uint k# = $n; k# <= p.x; k# += 2u)", "for (int k# = -2; k# <= 2; k#++)",
                      "for (int k# = int(p.y); k# >= 0; k#--)",
                      "for (uint k# = 8u; k# > 0u; k# >>= 1)",
                      "for (uint k# = 1u; k# < 9u; k# *= 2u)", "for (uint k# = 0u; k# < 6u; k#++)",
                      "for (uint k# = 0u; k# < p.x + gl_WorkGroupID.x % 2u; k#++)",
                      "for (uint k# = p.z; k# != 0u; k#--)");
    return ONE_OF(generator, "for (uint k# = t % 7u; k# < p.x; k# += p.y + 1u)",
                  "for (uint k# = t, e# = t + p.x; k# < e#; k#++)",
                  "for (int k# = int(t % 4u) - 1; k# < int(p.y); k#++)",
                  "for (uint k# = t % 9u; k# < min(a.length(), 12u); k# += 3u)",
                  "for (uint k# = 0xfffffffdu; k# != t % 3u; k#++)");
}

static void add_block(Generator *generator, bool diverges) {
    bool divergent = generator->divergent;
    generator->divergent |= diverges;
    generator->depth++;
    text_add(&generator->text, " {\n");
    for (uint32_t count = 1 + below(generator, 2); count; count--)
        expand(generator, "$s\n", 0);
    text_add(&generator->text, "}");
    generator->depth--;
    generator->divergent = divergent;
}

static void add_loop(Generator *generator) {
    bool uniform = generator->plain || below(generator, 2);
    bool may_leave = generator->may_leave;
    bool test_last = !below(generator, 6);
    generator->may_leave = !uniform;
    generator->loops++;
    expand(generator, test_last ? "{ uint k# = $n; do" : loop_head(generator, uniform), 0);
    add_block(generator, !uniform);
    expand(generator, test_last ? " while (++k# < p.y); }" : "", 0);
    generator->loops--;
    generator->may_leave = may_leave;
}

static const char *statement(Generator *generator) {
    bool may_return =
        generator->in_helper || (!generator->cooperates && !(generator->plain && generator->loops));
    if (generator->cooperates && !generator->divergent && !generator->in_helper &&
        !below(generator, 3))
        return ONE_OF(
            generator,
            "tile[gl_LocalInvocationIndex] = acc; barrier(); acc += tile[$e]; barrier();",
            "if ($c) tile[gl_LocalInvocationIndex] = acc; barrier(); acc ^= tile[$e]; barrier();",
            "if (gl_LocalInvocationIndex < $n) tile[gl_LocalInvocationIndex] = acc; else "
            "tile[gl_LocalInvocationIndex] = 1u; barrier(); acc += tile[$e]; barrier();",
            "atomicAdd(grid[$e][$e], acc); barrier(); acc += grid[$e][1]; barrier();",
            "tile[gl_LocalInvocationIndex] = a[$e]; barrier(); for (uint j = 0u; j < 4u; j++) "
            "acc += tile[j + gl_LocalInvocationID.x]; barrier();");
    if (generator->depth < 3 && below(generator, 5) < 2)
        return ONE_OF(
            generator, "$l", "$l", "$l", "if ($c)$b", "if ($c)$b else$b",
            "{ uint i = $e; if (i < $u) acc += a[i] + own[i]; if (i >= $n) acc += b[i - $n]; }",
            "for (uint j = 0u; j < 7u; j++) { if ($c) acc++; own[j] += own[5u - j] * acc; }",
            "switch ($e) { case 1u:$b case 2u:$b break; case 5u: break; default:$b }");
    if (generator->may_leave && !below(generator, 4))
        return ONE_OF(generator, "if ($c) break;", "if ($c) continue;");
    if (may_return && !below(generator, 10))
        return generator->in_helper ? "if ($c) return acc + 1u;" : "if ($c) return;";
    if (!generator->in_helper && !generator->plain && !below(generator, 6))
        return "acc += helper(acc, own);";
    return ONE_OF(generator, "acc = acc * 31u + a[$e];", "acc = acc * 31u + a[$e];",
                  "acc ^= b[$e] + $e;", "own[$e] += acc;", "acc += own[$e];", "acc += TABLE[$e];",
                  "atomicAdd(sums[$e], acc);", "v[$e] = acc;",
                  "acc += (v + 1u)[$e + (acc & 1u)] + gl_NumWorkGroups.x;");
}

static void expand(Generator *generator, const char *pattern, int depth) {
    for (const char *at = pattern; *at; at++) {
        if (*at == '#')
            text_format(&generator->text, "%d", generator->loops - 1);
        else if (*at != '$')
            text_add_bytes(&generator->text, at, 1);
        else if (*++at == 'n')
            text_format(&generator->text, "%uu", below(generator, 9));
        else if (*at == 'u')
            text_add(&generator->text, ONE_OF(generator, "p.x", "p.y", "p.z", "p.w"));
        else if (*at == 'l')
            add_loop(generator);
        else if (*at == 'b')
            add_block(generator, true);
        else
            expand(generator,
                   *at == 'e'   ? expression(generator, depth)
                   : *at == 'c' ? condition(generator, depth)
                                : statement(generator),
                   depth + (*at != 's'));
    }
}

static const char prologue[] =
    "layout(binding = 0) readonly buffer A { uint a[]; };\n"
    "layout(binding = 1) buffer B { uint b[]; };\n"
    "layout(binding = 2) buffer Out { uint results[]; };\n"
    "layout(binding = 3) buffer Sums { uint sums[]; };\n"
    "layout(push_constant) uniform Push { uvec4 p; uvec4 extent; };\n"
    "const uint TABLE[5] = uint[](3u, 1u, 4u, 1u, 5u);\n"
    "uint t, zero = 0u; // glslang refuses a constant index outside an array\n"
    "uvec4 v = uvec4(9u);\n"
    "uint helper(uint acc, inout uint own[6])";

static void choose_launch(Generator *generator, Sample *sample) {
    static const uint32_t sizes[][3] = {{1, 1, 1},  {1, 1, 1}, {10, 1, 1},  {64, 1, 1}, {7, 1, 1},
                                        {8, 8, 1},  {3, 5, 1}, {16, 16, 1}, {2, 2, 2},  {256, 1, 1},
                                        {32, 1, 1}, {1, 4, 1}, {16, 8, 1}};
    memcpy(generator->size, sizes[below(generator, COUNT_OF(sizes))], sizeof generator->size);
    sample->dimensions =
        below(generator, 3) ? 1 + (generator->size[1] > 1) : 1 + below(generator, 3);
    uint32_t side = !sample->large            ? 1
                    : sample->dimensions == 1 ? 1 << 20
                    : sample->dimensions == 2 ? 1024
                                              : 102;
    uint32_t spread = sample->dimensions == 1 ? 1300 : sample->dimensions == 2 ? 40 : 11;
    uint32_t count = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t threads = sample->threads[axis] =
            axis < sample->dimensions ? side + below(generator, spread) : 1;
        count *= sample->push[4 + axis] =
            generator->cooperates ? round_up(threads, generator->size[axis]) : threads;
    }
    for (int i = 0; i < 3; i++)
        sample->push[i] = below(generator, 8);
    sample->push[3] = below(generator, 2) ? count - below(generator, 3) : below(generator, 40);
    sample->lengths[BINDING_A] = below(generator, 2) ? 1 + below(generator, 40) : count + 40;
    sample->lengths[BINDING_B] = below(generator, 4) ? 2 * count : below(generator, 3);
    sample->lengths[BINDING_OUT] = MAX(3, 2 * count + 2) - below(generator, 2) * MIN(count, 7);
    sample->lengths[BINDING_SUMS] = 1 + below(generator, 12);
}

Sample random_sample(Arena *arena, uint64_t seed, bool large) {
    Generator generator = {arena, text_new(arena), seed * 0x9e3779b97f4a7c15U + 1};
    Sample sample = {seed, large};
    generator.cooperates = !below(&generator, 3);
    generator.plain = below(&generator, 2);
    choose_launch(&generator, &sample);
    const uint32_t *size = generator.size;
    text_format(&generator.text,
                "#version 450\n#extension GL_EXT_null_initializer : enable\n"
                "layout(local_size_x = %u, local_size_y = %u, local_size_z = %u) in;\n"
                "shared uint tile[%u] = {};\nshared uint grid[3][4] = {};\n%s {\n",
                size[0], size[1], size[2], size[0] * size[1] * size[2] + !below(&generator, 4),
                prologue);
    generator.in_helper = true;
    expand(&generator, "$s\n$s\nreturn acc;\n}\n", 0);
    generator.in_helper = false;
    expand(&generator,
           "void main() {\nuvec3 id = gl_GlobalInvocationID;\n"
           "t = (id.z * extent.y + id.y) * extent.x + id.x;\n",
           0);
    if (generator.cooperates)
        expand(&generator, "barrier();\n", 0);
    else if (!below(&generator, 4))
        expand(&generator, "t = (id.x * extent.y + id.y) * extent.z + id.z;\n", 0);
    if (!generator.cooperates)
        expand(&generator,
               ONE_OF(&generator, "", "if (t >= results.length()) return;\n",
                      "if (t >= p.w) return;\n",
                      "if (int(t) >= int(p.w) || t >= b.length()) return;\n",
                      "if (2u * t >= results.length()) return;\n"),
               0);
    expand(&generator, "uint acc = t + 1u;\nuint own[6] = uint[](1u, 2u, 3u, 4u, 5u, 6u);\n", 0);
    for (uint32_t count = 1 + below(&generator, 3); count; count--)
        expand(&generator, "$s\n", 0);
    expand(&generator,
           ONE_OF(&generator, "results[t] = acc + own[2] + v.y;", "results[t] = acc;",
                  "results[t] += acc;", "results[2u * t] = acc; results[2u * t + 1u] = b[t];",
                  "results[2u * t + 1u] = acc;", "if ($c) results[t] = acc; else results[t] = 7u;",
                  "if ($c) results[t] = acc;"),
           0);
    text_add(&generator.text, "\n}\n");
    sample.source = generator.text.data;
    return sample;
}
