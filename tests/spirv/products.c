// Random kernels whose threads share their loads: products, searches and sums over all pairs, in
// many spellings. Their sums depend on the order of the rounds, so a change of order shows.
#include "spirv/programs.h"

#include "base/text.h"

#include <string.h>

typedef struct Generator {
    Arena *arena;
    Text text;
    uint64_t state;
    Sample *sample;
    uint32_t rows, columns, depth; // M, N and K in the kernel
    uint32_t size[3];
} Generator;

enum { CUBE_PLANES = 2 };

#define ADD(generator, ...) text_add(&(generator)->text, ONE_OF(generator, __VA_ARGS__))

static const char prologue[] =
    "#version 450\n"
    "layout(local_size_x = %u, local_size_y = %u, local_size_z = %u) in;\n"
    "layout(binding = 0) readonly buffer A { uint a[]; };\n"
    "layout(binding = 1) buffer B { uint b[]; };\n"
    "layout(binding = 2) buffer Out { uint results[]; };\n"
    "layout(binding = 3) buffer Sums { uint sums[]; };\n"
    "layout(push_constant) uniform Push { uvec4 p; uvec4 extent; };\n"
    "#define M p.x\n";

static void write_operands(Generator *generator) {
    Text *text = &generator->text;
    text_format(text, random_below(&generator->state, 4) ? "#define N p.y\n" : "#define N %uu\n",
                generator->columns);
    text_format(text,
                ONE_OF(generator, "#define K p.z\n", "#define K p.z\n", "#define K %uu\n",
                       "#define K (p.z + (a[0] & 0u) + (b[0] >> 31))\n"),
                generator->depth);
    text_add(text, "uint left(uint y, uint k) { return ");
    ADD(generator, "a[y * K + k]", "a[k * M + y]", "a[y * K + k] * 3u + y", "a[y * K + k] - a[y]",
        "k < 5u ? a[y * K + k] : 7u", "a[a[k] % K + y * K]", "a[y + k] + b[k]",
        "a[y * K + k + p.w]");
    text_add(text, "; }\nuint right(uint x, uint k) { return ");
    ADD(generator, "b[k * N + x]", "b[x * K + k]", "a[x * K + k]", "b[k * N + x] >> (k & 3u)",
        "x > k ? b[k * N + x] : x", "b[(K - 1u - k) * N + x]");
    text_add(text, "; }\n");
}

// What a round does with its operands `l` and `r`.
static const char *draw_step(Generator *generator, bool may_store) {
    if (may_store && !random_below(&generator->state, 4))
        return ONE_OF(generator, "results[at] = results[at] * 3u + l * r;",
                      "if (l > r) results[at] += l ^ r;", "results[at] = l + r;",
                      "results[at] += l * r; sum += results[at];");
    // The interpreter has no floats.
    if (generator->sample->large && !random_below(&generator->state, 3))
        return "real += float(l & 1023u) * 0.37 * float(r & 1023u);";
    return ONE_OF(generator, "sum = sum * 3u + l * r;", "sum = sum * 5u + (l ^ r) + b[k];",
                  "if (l + r < sum) { sum = l + r; other = k; }",
                  "if (k != x) sum = sum * 7u + l - r;", "pair = pair.yx * 3u + uvec2(l, r) * l;",
                  "sum = sum * 3u + l * r; other = other * 5u + r;",
                  "switch (l & 3u) { case 0u: sum += r; break; case 2u: sum *= r | 1u; }");
}

static void write_loop(Generator *generator, bool may_store) {
    const char *loop =
        ONE_OF(generator, "for (uint k = 0u; k < K; k++) { %s }\n",
               "for (uint k = 0u; k < K; k++) { %s }\n",
               "for (int j = int(K) - 1; j >= 0; j--) { uint k = uint(j); %s }\n",
               "if (K > 0u) for (uint k = 0u; k <= K - 1u; k += 2u) { %s }\n",
               "for (uint k = 0u; k != K; k++) { if (k == 2u) continue; %s }\n",
               "for (uint j = 0u, k = K - 1u; j < K; j++, k--) { %s }\n",
               ("for (uint t = 0u; t < K / 3u; t++) { for (uint j = 0u; j < 3u; j++) {\n"
                "    uint k = t * 3u + j; %s } sum ^= t; }\n"),
               "for (uint t = 0u; t < 2u; t++) for (uint k = t; k < K; k++) { %s }\n",
               "if (K > 0u) { uint k = 0u; do { %s } while (++k < K); other += k; }\n",
               "if (x <= y) for (uint k = 0u; k < K; k++) { %s }\n",
               "if (x > N) for (uint k = 0u; k < p.w - 2u; k++) { %s }\n",
               "for (uint k = 0u; k < min(K, y); k++) { %s }\n",
               "for (uint k = x / 2u + 1u; k < K; k++) { %s }\n",
               ("{ uint k = min(y, K), j = 0u; for (; k != K; k++, j += 3u) { sum += j; %s } other "
                "+= k + j; }\n"),
               "for (int j = min(int(y), int(K) - 1); j >= 2; j--) { uint k = uint(j); %s }\n",
               "for (uint k = y + 1u; k + 2u <= K; k++) { %s }\n",
               "for (uint j = y * K; j < y * K + K; j++) { uint k = j - y * K; %s }\n",
               ("for (uint t = 0u; t < K; t += 4u) for (uint j = 0u; j < min(K - t, 4u); j++) {\n"
                "    uint k = t + j; %s }\n"));
    text_format(&generator->text, loop,
                arena_format(generator->arena, "uint l = left(y, k), r = right(x, k); %s",
                             draw_step(generator, may_store)));
}

static const char variables[] =
    "uint sum = x * 77u, other = y; uvec2 pair = uvec2(1u); float real = 0.0;\n";

static void write_result(Generator *generator) {
    text_add(&generator->text, "sum += other * 3u + pair.x + pair.y * 5u");
    text_add(&generator->text, generator->sample->large ? " + floatBitsToUint(real);\n" : ";\n");
    ADD(generator, "results[at] += sum;\n", "results[at] = results[at] * 3u + sum;\n",
        "if ((sum & 3u) == 0u) return;\nresults[at] ^= sum;\n",
        "results[at] += sum + gl_LocalInvocationIndex + 9u * gl_WorkGroupID.x;\n",
        "results[at] += sum; atomicAdd(sums[0], sum);\n");
}

// One id stands for three coordinates. Now and then a divisor is 0, or its product wraps.
static void write_three_digits(Generator *generator) {
    generator->sample->threads[0] = generator->rows * generator->columns * CUBE_PLANES;
    ADD(generator, "uint at = id.x;\n",
        "uint at = gl_WorkGroupID.x * gl_WorkGroupSize.x + gl_LocalInvocationID.x;\n");
    ADD(generator, "uint x = at % N, y = at / N % M, z = at / (N * M);\n",
        "uint z = at / (M * N), rest = at - z * M * N, y = rest / N, x = rest - y * N;\n",
        "uint x = at % N, line = at / N, y = line % M, z = line / M;\n",
        "uint x = at % N, y = at % (M * N) / N, z = at / N / M + at % (N * M * 2u) / 7u * 0u;\n",
        "uint x = at % N, y = at / N % M, z = at / max(N * M * (p.w * 0x80000000u + 1u), 1u);\n",
        "uint x = at % N, y = at / N % M, z = at / N / M / max(p.w, 1u);\n");
    ADD(generator, "x = (x + z) % N;\n", "y = (y + z) % M;\n",
        "x = (x + z) % N; y = (y + z) % M;\n");
}

static void write_coordinates(Generator *generator, ProductLayout layout) {
    uint32_t *threads = generator->sample->threads;
    bool swapped = random_below(&generator->state, 2);
    if (layout == SPLIT_CUBE) {
        write_three_digits(generator);
        return;
    }
    if (layout == LINE_WINDOW) {
        threads[0] = generator->columns + 5 * swapped;
        text_add(&generator->text, "uint x = id.x, y = 0u, at = x;\nif (x >= N) return;\n");
        return;
    }
    if (layout == SPLIT || layout == SPLIT_WINDOW) {
        threads[0] = generator->rows * generator->columns + random_below(&generator->state, 3) * 50;
        ADD(generator, "uint y = id.x / N, x = id.x % N;\n",
            "uint y = id.x / N, x = id.x - y * N;\n",
            "uint y = uint(int(id.x) / int(N)), x = uint(int(id.x) % int(N));\n",
            "uint y = uint(-(int(id.x) / -int(N))), x = uint(int(id.x) - int(y) * int(N));\n");
        ADD(generator, "uint at = id.x;\nif (at >= M * N) return;\n",
            "uint at = y * N + x;\nif (y >= M) return;\n");
        return;
    }
    threads[swapped] = generator->columns + random_below(&generator->state, 2) * 5;
    threads[!swapped] = generator->rows;
    threads[2] = layout == CUBE ? 2 + random_below(&generator->state, 2) : 1;
    text_format(&generator->text, "uint x = id.%c, y = id.%c, at = (id.z * M + y) * N + x;\n",
                "xy"[swapped], "yx"[swapped]);
    ADD(generator, "if (x >= N || y >= M) return;\n",
        "if (any(greaterThanEqual(uvec2(x, y), p.yx))) return;\n");
    if (layout == CUBE)
        text_add(&generator->text, "y = (y + id.z) % M;\n");
}

static void write_plain(Generator *generator, ProductLayout layout) {
    write_coordinates(generator, layout);
    text_add(&generator->text, variables);
    ADD(generator, "", "", "results[at] = y;\n", "sum = results[at] + a[x];\n",
        "for (uint k = 0u; k < 3u; k++) other += left(y, k);\n");
    for (uint32_t loops = 1 + !random_below(&generator->state, 5); loops; loops--)
        write_loop(generator, true);
    write_result(generator);
}

// A filter over a picture of M rows in `a`. Its radius is a constant, or p.w + 1.
static void write_window(Generator *generator, ProductLayout layout) {
    Text *text = &generator->text;
    write_coordinates(generator, layout);
    text_add(text, variables);
    ADD(generator, "int R = int(p.w) + 1;\n", "const int R = 1;\n", "const int R = 2;\n");
    if (layout == LINE_WINDOW || !random_below(&generator->state, 6))
        text_add(text, "{ int v = int(y);\n");
    else
        ADD(generator, "for (int j = -R; j <= R; j++) { int v = int(y) + j;\n",
            "for (int j = 0; j < 2 * R + 1; j++) { int v = int(y) + j - R;\n",
            "for (int j = R; j >= -R; j--) { int v = int(y) - j; if (v < 0) continue;\n",
            "for (int v = max(int(y) - R, 0); v <= min(int(y) + R, int(M) - 1); v++) {\n");
    ADD(generator, "for (int i = -R; i <= R; i++) { int u = int(x) + i;\n",
        "for (int i = -R; i <= R; i++) { int u = int(x) + i;\n",
        "for (int u = int(x) - R; u < int(x) + R + 1; u++) { int i = u - int(x);\n",
        "for (uint w = max(x, uint(R)) - R; w < min(x + R + 1u, N); w++) {\n"
        "    int u = int(w), i = u - int(x);\n");
    text_add(text, "uint k = uint(i + R), r = b[k];\n");
    const char *round = ONE_OF(
        generator,
        "if (u >= 0 && u < int(N) && v >= 0 && v < int(M)) { uint l = a[v * int(N) + u]; %s }",
        "uint l = a[clamp(v, 0, int(M) - 1) * int(N) + clamp(u, 0, int(N) - 1)]; %s",
        "uint l = uint(u) < N && uint(v) < M ? a[uint(v) * N + uint(u)] : 1u; %s",
        "uint l = a[(int(y) * int(N) + int(x)) + (v - int(y) + R) * int(N) + (i << 1) + 2 * R]; %s",
        "if (((u + v) & 3) == 0) continue; uint l = a[uint(v + R) * N + uint(u + R)]; %s");
    text_format(text, round, draw_step(generator, true));
    text_add(text, " } }\n");
    write_result(generator);
}

// A thread for each column, which goes through the rows itself.
static void write_line(Generator *generator, ProductLayout layout) {
    generator->sample->threads[0] = generator->columns + random_below(&generator->state, 2) * 5;
    text_add(&generator->text, "uint x = id.x, y = 1u, at = x;\nif (x >= N) return;\n");
    text_add(&generator->text, variables);
    if (layout == NESTED) {
        text_add(&generator->text, "for (y = 0u; y < M; y++) { uint best = sum;\n");
        ADD(generator, "sum = 0u; other = 0u; pair = uvec2(x); real = 0.0;\n",
            "sum = y; other = x; pair = uvec2(0u); real = 1.0;\n", "");
    }
    write_loop(generator, false);
    if (layout == NESTED)
        ADD(generator, "sum = min(best - 1u, sum) + y + other + pair.y; }\n",
            "sum = best * 3u + sum + pair.x + b[y]; }\n");
    write_result(generator);
}

// As that, but it stores a result in each round. Some are stored twice, and the order then shows.
static void write_whole_rows(Generator *generator) {
    generator->sample->threads[0] = generator->columns + random_below(&generator->state, 2) * 5;
    text_add(&generator->text, "uint x = id.x;\nif (x >= N) return;\n");
    ADD(generator, "uint start = 0u;\n", "uint start = a[x];\n", "uint start = 5u;\n",
        "uint start = results[x];\n");
    ADD(generator, "for (uint y = 0u; y < M; y++) { uint at = y * N + x;\n",
        "for (uint y = 0u, at = x; y < M; y++, at += N) {\n",
        "for (uint j = M; j > 0u; j--) { uint y = j - 1u, at = y / 2u * N + x;\n");
    text_add(&generator->text, variables);
    // No bounds check may be left, so the indices are mostly ones that the host can work out.
    if (random_below(&generator->state, 4))
        text_format(&generator->text,
                    "for (uint k = 0u; k < p.z; k++) { uint l = a[y * p.z + k], r = b[%s]; %s }\n",
                    ONE_OF(generator, "x * p.z + k", "k * N + x"), draw_step(generator, false));
    else
        write_loop(generator, false);
    text_add(&generator->text, "sum += start;\n");
    write_result(generator);
    text_add(&generator->text, "}\n");
}

static void write_tiled(Generator *generator, ProductLayout layout, uint32_t side) {
    Text *text = &generator->text;
    uint32_t *threads = generator->sample->threads;
    uint32_t across = divide_up(generator->columns, side), down = divide_up(generator->rows, side);
    threads[0] = across * generator->size[0];
    threads[1] = down * generator->size[1];
    text_add(text,
             layout == TILED
                 ? "uint lx = gl_LocalInvocationID.x, ly = gl_LocalInvocationID.y;\n"
                 : "uint lx = gl_LocalInvocationID.x % T, ly = gl_LocalInvocationID.x / T;\n");
    text_add(text, layout == TILED && random_below(&generator->state, 2)
                       ? "uint x = id.x, y = id.y;\n"
                       : "uint x = gl_WorkGroupID.x * T + lx, y = gl_WorkGroupID.y * T + ly;\n");
    text_add(text, variables);
    text_add(text, "for (uint t = 0u; t < K; t += T) {\n");
    ADD(generator, "lefts[ly][lx] = y < M && t + lx < K ? left(y, t + lx) : 0u;\n",
        "if (y < M && t + lx < K) lefts[ly][lx] = left(y, t + lx); else lefts[ly][lx] = 1u;\n",
        "lefts[ly][lx] = 2u; if (t + lx < K) lefts[ly][lx] = left(y, t + lx);\n",
        "lefts[ly][lx] = left(y, t + lx);\n",
        // What is left over from the round before is not the same as what this round would store.
        "if (t == 0u || t + lx < K) lefts[ly][lx] = left(y, t + lx);\n");
    const char *place = ONE_OF(generator, "%s * T + lx", "lx * (T + 1u) + %s", "%s * T + lx + 1u");
    text_format(text, "rights[%s] = x < N && t + ly < K ? right(x, t + ly) : 0u;\nbarrier();\n",
                arena_format(generator->arena, place, "ly"));
    text_format(text,
                "for (uint k = 0u; k < %s; k++) { uint l = lefts[ly][%s], r = rights[%s]; %s }\n"
                "barrier(); }\nuint at = y * N + x;\nif (x >= N || y >= M) return;\n",
                ONE_OF(generator, "T", "T", "min(T, K - t)"),
                ONE_OF(generator, "k", "k", "k", "(k + 1u) % T", "k / 2u"),
                arena_format(generator->arena, place, "k"), draw_step(generator, false));
    write_result(generator);
}

Sample random_product_sample(Arena *arena, uint64_t seed, bool large) {
    static const uint32_t sizes[][3] = {{8, 8, 1}, {16, 4, 1}, {64, 1, 1}, {3, 5, 1}, {4, 2, 2}};
    Sample sample = {seed, large, .threads = {1, 1, 1}};
    Generator generator = {arena, text_new(arena), seed * 0x9e3779b97f4a7c15U + 1, &sample};
    ProductLayout layout = seed % PRODUCT_LAYOUTS;
    bool line = layout == NESTED || layout == LINE || layout == LINE_WINDOW || layout == WHOLE_ROWS;
    bool tiled = layout == TILED || layout == FLAT_TILED;
    bool window = layout == WINDOW || layout == SPLIT_WINDOW || layout == LINE_WINDOW;
    bool flat = line || layout == SPLIT || layout == SPLIT_WINDOW || layout == SPLIT_CUBE;
    generator.rows = (large && !line         ? 130
                      : layout == SPLIT_CUBE ? 14
                                             : 2) +
                     random_below(&generator.state, large && !line ? 100 : 20);
    generator.columns = (!large ? 14
                         : line ? 20000
                                : 130) +
                        random_below(&generator.state, large ? 100 : 24);
    generator.depth = random_below(&generator.state, 12)
                          ? 1 + random_below(&generator.state, large ? 50 : 20)
                          : 0;
    static const uint32_t sides[] = {2, 3, 4, 4, 6, 8, 8, 16};
    uint32_t side = sides[random_below(&generator.state, COUNT_OF(sides) - !large)];
    memcpy(generator.size, sizes[random_below(&generator.state, COUNT_OF(sizes))],
           sizeof generator.size);
    if (tiled)
        memcpy(generator.size,
               layout == TILED ? (uint32_t[]){side, side, 1} : (uint32_t[]){side * side, 1, 1},
               sizeof generator.size);
    text_format(&generator.text, prologue, generator.size[0], generator.size[1], generator.size[2]);
    write_operands(&generator);
    if (tiled)
        text_format(&generator.text,
                    "const uint T = %uu;\nshared uint lefts[T][T + %uu], rights[T * (T + 1u)];\n",
                    side, random_below(&generator.state, 2));
    text_add(&generator.text, "void main() {\nuvec3 id = gl_GlobalInvocationID;\n");
    if (tiled)
        write_tiled(&generator, layout, side);
    else if (window)
        write_window(&generator, layout);
    else if (layout == WHOLE_ROWS)
        write_whole_rows(&generator);
    else if (line)
        write_line(&generator, layout);
    else
        write_plain(&generator, layout);
    text_add(&generator.text, "}\n");
    sample.source = generator.text.data;
    sample.dimensions = flat ? 1 : layout == CUBE ? 3 : 2;
    uint32_t push[PUSH_WORDS] = {generator.rows, generator.columns, generator.depth,
                                 random_below(&generator.state, 2)};
    memcpy(sample.push, push, sizeof push);
    memcpy(sample.push + 4, sample.threads, sizeof sample.threads);
    // Now and then an array is too short, so that checks stay and some fail.
    uint32_t enough = (MAX(generator.rows, generator.columns) + 1) * (generator.depth + 3);
    if (window)
        enough = (generator.rows + 5) * generator.columns + 10;
    sample.lengths[BINDING_A] = random_below(&generator.state, 6) ? enough : enough / 3;
    sample.lengths[BINDING_B] = random_below(&generator.state, 8) ? enough : enough / 2;
    sample.lengths[BINDING_OUT] = (line && layout != WHOLE_ROWS ? 1 : generator.rows) *
                                      generator.columns *
                                      (layout == SPLIT_CUBE ? CUBE_PLANES : sample.threads[2]) -
                                  !random_below(&generator.state, 8);
    sample.lengths[BINDING_SUMS] = 1;
    return sample;
}
