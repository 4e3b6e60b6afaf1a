// Random kernels that accumulate by atomics, and whose threads walk through arrays in long loops.
#include "spirv/programs.h"

#include "base/text.h"

// Each thread owns a row of the results that is this long, at least.
enum { ROW = 80, MOST_ROWS = 3000 };

typedef struct Writer {
    Arena *arena;
    uint64_t state;
    bool cooperates;
} Writer;

static const char *loop_head(Writer *writer) {
    return ONE_OF(writer, "uint k = 0u; k < p.x; k++", "uint k = 0u; k < p.x; k++",
                  "uint k = p.y; k <= p.x; k++", "int k = 1; k < int(p.x); k++",
                  "uint k = t % 5u; k != p.x + 4u; k++", "uint k = 0u; k + 1u < p.x; k += 2u",
                  "int k = int(p.x); k >= int(p.y); k--", "uint k = t % 3u; k < p.x; k += p.y + 1u",
                  "uint k = 0u, j = p.z; k < p.x && j < 70u; k++, j += 2u",
                  "uint k = 0u; k < p.x; k += 4u", "uint k = p.x; k != 0u; k--",
                  "uint k = 0u; k < LAST; k++", "uint k = 0u; k < 12u; k++",
                  "int k = int(p.x); k > 0; k -= 2");
}

static const char *load(Writer *writer) {
    return ONE_OF(writer, "a[row + uint(k)]", "a[row + uint(k)]", "a[t * p.z + uint(k)]", "a[k]",
                  "a[uint(k) * 3u + t]", "a[row + uint(k) + 1u]", "b[row + uint(k)]",
                  "FOUR(row + uint(k))", "a[(uint(k) + t) % 11u]", "a[b[row + uint(k)] & 15u]",
                  "a[acc & 7u]", "results[row + uint(k)]");
}

// All the atomics that may meet on a word are of one kind, so their order does not matter.
static const char *atomic(Writer *writer, const char *const kinds[3]) {
    uint32_t counter = random_below(&writer->state, 5);
    const char *value = ONE_OF(writer, "acc", "1u", "acc >> 7", "~(1u << acc % 32u)");
    const char *test = ONE_OF(writer, "", "", "if (acc % 3u == 0u) ", "if (t < p.w) ");
    const char *place =
        counter < 2 ? arena_format(writer->arena, "counters[%u]", counter)
                    : ONE_OF(writer, "bins[acc & 7u][1]", "bins[acc % 300u][0]",
                             "bins[t / 4u][acc & 1u]", "bins[acc % (p.x + 1u)][t & 1u]",
                             "bins[2][0]", "bins[p.z + 1u][p.y & 1u]", "bins[p.y][acc & 1u]");
    return arena_format(writer->arena, "%satomic%s(%s, %s);", test, kinds[MIN(counter, 2)], place,
                        value);
}

// What may come before a statement in a loop, to guard it or to jump past it.
static const char *guard(Writer *writer) {
    const char *condition =
        ONE_OF(writer, "uint(k) + t % 7u < 45u", "row + uint(k) < uint(a.length())",
               "uint(k) != p.z", "uint(k) >= 5u", "int(k) - 30 <= int(p.z) && t % 4u != 1u",
               "t % 3u != 0u", "acc % 8u != 3u");
    return arena_format(writer->arena, "if ((%s)%s", condition,
                        ONE_OF(writer, ") ", ") acc++; else ", " == false) break; ",
                               " == false) continue; ", ") acc++; else break; "));
}

static const char *loop(Writer *writer, const char *const kinds[3]) {
    Text text = text_new(writer->arena);
    bool tests_last = !random_below(&writer->state, 8);
    if (tests_last)
        text_add(&text, "{ uint k = p.y; do {\n");
    else
        text_format(&text, "for (%s) {\n", loop_head(writer));
    for (uint32_t count = 1 + random_below(&writer->state, 2); count; count--) {
        const char *start = ONE_OF(
            writer, "acc = acc * 31u +", "acc = acc * 31u +",
            "acc ^=", "if (acc % 4u == 1u) acc +=", "results[row + uint(k)] = acc +",
            "results[row + uint(k)] +=", "results[row + uint(k) + 1u] ^=", "results[row] += acc *");
        const char *before = random_below(&writer->state, 3) ? "" : guard(writer);
        text_format(&text, "    %s%s %s;\n", before, start, load(writer));
    }
    text_format(&text, "%s}", random_below(&writer->state, 5) ? "" : atomic(writer, kinds));
    text_add(&text, tests_last ? " while (++k < p.x); }" : "");
    return text.data;
}

static const char *statement(Writer *writer, const char *const kinds[3]) {
    uint32_t which = random_below(&writer->state, 8);
    if (which < 3)
        return loop(writer, kinds);
    if (which < 7)
        return atomic(writer, kinds);
    return writer->cooperates
               ? "tile[gl_LocalInvocationIndex] += acc; barrier(); acc += tile[1]; barrier();"
               : "if (acc % 5u == 0u) return;";
}

static void choose_launch(Writer *writer, Sample *sample, const uint32_t size[2], uint32_t row) {
    sample->dimensions = 1 + (size[1] > 1);
    uint32_t side = !sample->large ? 1 : size[1] > 1 ? 1024 : 1 << 20, count = 1;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t threads = axis < sample->dimensions
                               ? side + random_below(&writer->state, size[1] > 1 ? 30 : 700)
                               : 1;
        sample->threads[axis] =
            writer->cooperates && axis < 2 ? round_up(threads, size[axis]) : threads;
        count *= sample->push[4 + axis] = sample->threads[axis];
    }
    // In a large launch, only the first threads have rows. The others' lie outside the arrays.
    uint32_t rows = sample->push[7] = MIN(count, MOST_ROWS);
    // No loop passes the end of a thread's row, which leaves room for the offsets.
    sample->push[0] = random_below(&writer->state, ROW - 8);
    sample->push[1] = random_below(&writer->state, 3);
    sample->push[2] = random_below(&writer->state, 9);
    sample->push[3] = count - random_below(&writer->state, count);
    uint32_t shortfall = random_below(&writer->state, 4) ? 0 : MIN(count, 40);
    sample->lengths[BINDING_A] = MAX(count, rows * row) + 4 * ROW - shortfall;
    sample->lengths[BINDING_B] = rows * row + ROW;
    sample->lengths[BINDING_OUT] = rows * row - shortfall;
    sample->bins = 1 + random_below(&writer->state, random_below(&writer->state, 2) ? 20 : 3000);
    sample->lengths[BINDING_SUMS] = 2 + 2 * sample->bins;
}

Sample random_stream_sample(Arena *arena, uint64_t seed, bool large) {
    static const uint32_t sizes[][2] = {{64, 1}, {64, 1}, {256, 1}, {7, 1}, {8, 8}, {3, 5}};
    Writer writer = {arena, seed * 0x9e3779b97f4a7c15U + 2};
    Sample sample = {seed, large};
    writer.cooperates = !random_below(&writer.state, 4);
    const uint32_t *size = sizes[random_below(&writer.state, COUNT_OF(sizes))];
    uint32_t row = ROW + random_below(&writer.state, 4);
    choose_launch(&writer, &sample, size, row);
    const char *kinds[3];
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        kinds[i] = ONE_OF(&writer, "Add", "Add", "Min", "Max", "And", "Or", "Xor");
    Text text = text_new(arena);
    text_format(&text,
                "#version 450\n#extension GL_EXT_null_initializer : enable\n"
                "layout(local_size_x = %u, local_size_y = %u) in;\n"
                "layout(binding = 0) readonly buffer A { uint a[]; };\n"
                "layout(binding = 1) buffer B { uint b[]; };\n"
                "layout(binding = 2) buffer Out { uint results[]; };\n"
                "layout(binding = 3) buffer Sums { uint counters[2]; uint bins[][2]; };\n"
                "layout(push_constant) uniform Push { uvec4 p; uvec4 extent; };\n"
                "#define FOUR(i) (a[i] - a[i + 1u] * a[i + 2u] + a[i + 3u])\n"
                "const uint LAST = %uu;\nshared uint tile[256] = {};\n"
                "void main() {\n"
                "uint t = gl_GlobalInvocationID.y * extent.x + gl_GlobalInvocationID.x;\n"
                "uint row = %s * %uu, acc = a[t] + gl_WorkGroupID.x;\n%s",
                size[0], size[1], 17 + random_below(&writer.state, 50),
                large ? "min(t, extent.w)" : "t", row, writer.cooperates ? "barrier();\n" : "");
    for (uint32_t count = 2 + random_below(&writer.state, 3); count; count--)
        text_format(&text, "%s\n", statement(&writer, kinds));
    text_add(&text, "results[row] ^= acc;\n}\n");
    sample.source = text.data;
    return sample;
}
