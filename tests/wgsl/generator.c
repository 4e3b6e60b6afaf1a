// A program is grown from templates, in which a $ or # and a letter stand for something random.
//
// Every leaf is known only at run time, so no constant expression can be refused. Floats hold small
// whole numbers, so they are exact. What wgpu is known to get wrong is left out: side effects
// within expressions, variables that rely on being zeroed, and remainders of negative integers.
#include "wgsl/generator.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_NAMES = 256, MAX_LOOP_DEPTH = 2, MAX_CALLS = 2 };

typedef struct Name {
    char type;
    bool variable;
    unsigned number;
} Name;

typedef struct Generator {
    FILE *out;
    uint64_t state;
    Name names[MAX_NAMES];
    unsigned name_count, next_number;
    unsigned function, calls, loop_depth, indent;
    bool in_loop;
} Generator;

// Types go by a letter. The first template of each needs no name of that type to be in scope.
typedef struct Grammar {
    char type;
    const char *templates[40];
} Grammar;

// $x is an expression of type x, #x a variable of it or a part of one, and $0 to $3 are literals.
// clang-format off
static const Grammar expressions[] = {
    {'u', {"seed", "in[$u % arrayLength(&in)]", "($u + $u)", "($u - $u)", "($u * $u)", "($u / $u)",
           "($u % $u)", "($u / $1u)", "($u % $1u)", "($u & $u)", "($u | $u)", "($u ^ $u)",
           "($u + $0u)", "($u * $0u)", "($u << $u)", "($u >> $u)", "($u >> $2u)", "~$u", "u32($i)",
           "u32($b)", "u32($f)", "min($u, $u)", "max($u, $0u)", "select($u, $u, $b)",
           "countOneBits($u)", "reverseBits($u)", "firstLeadingBit($u)", "countLeadingZeros($u)",
           "extractBits($u, $u & 63u, $2u)", "insertBits($u, $u, $u & 15u, $u & 15u)", "$U.y",
           "$U[$u % 3u]", "dot($U, $U)", "$a[$u % 4u]", "$s.count", "TABLE[$u % 5u]",
           "pack4xU8(vec4($U, $u))"}},
    {'i', {"i32(seed)", "($i + $i)", "($i - $i)", "($i * $i)", "($i / $i)",
           "(($i & 0xffff) % ($i & 0xff))", "($i / $1)", "($i / -$1)", "($i & $i)", "($i ^ $i)",
           "($i >> $u)", "($i << $2u)", "(-$i)", "abs($i)", "sign($i)", "i32($u)", "i32($f)",
           "bitcast<i32>($u)", "clamp($i, -$1, $1)", "min($i, $i)", "max($i, $i)",
           "select($i, $i, $b)", "firstLeadingBit($i)", "countTrailingZeros($i)",
           "extractBits($i, $3u, $3u)", "$I.x", "$s.pair[$u & 1u]", "unpack4xI8($u).z"}},
    {'f', {"f32(seed & 255u)", "f32($i >> 24u)", "f32($u >> 24u)", "small($f + $f)",
           "small($f * $f - $f)", "(-$f)", "abs($f)", "min($f, $f)", "max($f, $f)",
           "floor($f * 0.25)", "round($f * 0.5)", "step($f, $f)", "select($f, $f, $b)",
           "small(dot(vec2($f, $f), $m[$u & 1u]))", "small(($m * vec2($f, $f)).y)"}},
    {'b', {"(seed < 0x80000000u)", "($u < $u)", "($u >= $0u)", "($i > $i)", "($i <= $i)",
           "($f < $f)", "($f == $f)", "(($u & $1u) == 0u)", "($b && $b)", "($b || $b)",
           "($b != $b)", "($b & $b)", "!$b", "any($U > $U)", "all($I != $I)"}},
    {'U', {"vec3(seed, seed >> 8u, ~seed)", "vec3($u, $u, $u)", "vec3($u)", "vec3(vec2u($I), $u)",
           "($U + $U)", "($U * $u)", "($U / $U)", "($u % $U)", "($U ^ $U)", "($U >> $U)", "$U.zxy",
           "min($U, $U)", "select($U, $U, $U < $U)", "$s.triple"}},
    {'I', {"vec2(i32(seed), 3)", "vec2($i, $i)", "vec2i($U.zx)", "($I - $I)", "($i * $I)",
           "($I / $I)", "($I / $i)", "abs($I)", "$I.yx", "select($I, $I, $b)", "$s.pair"}},
    {'m', {"mat2x2(f32(seed & 7u), 1, 2, 3)", "mat2x2($f, $f, $f, $f)", "transpose($m)"}},
    {'a', {"array(seed, 1u, 2u, 3u)", "array($u, $u, $0u, $u)", "$s.cells"}},
    {'s', {"Record(seed, vec2(1), vec3(2), array(3, 4, 5, 6))", "Record($u, $I, $U, $a)"}},
};

static const Grammar targets[] = {
    {'u', {"total", "#U.z", "#U[$u % 3u]", "#a[$u % 4u]", "#s.count", "(*result)"}},
    {'i', {"record.pair.x", "#I.y", "#s.pair[$u & 1u]"}},
    {'U', {"record.triple", "#s.triple"}},
    {'I', {"record.pair", "#s.pair"}},
    {'a', {"record.cells", "#s.cells"}},
    {'s', {"record"}},
};

static const char *const assignments[] = {
    "#u = $u;", "#u += $u;", "#u ^= $u;", "#u /= $u;", "#u <<= $u;", "#u++;", "#i -= $i;",
    "#i /= $i;", "#i--;", "#U += $u;", "#U = $U;", "#I *= $I;", "#a = $a;", "#s = $s;",
    "total = total * 31u + $u;", "total = total * 33u + u32($i);", "total += u32($f + 256);",
    "out[slot + $u % 4u] += $u;"};
// clang-format on

static unsigned below(Generator *g, unsigned limit) {
    g->state = g->state * 6364136223846793005u + 1442695040888963407u;
    return (unsigned)(g->state >> 33) % limit;
}

static void expand(Generator *g, const char *template, int depth);

static void write_literal(Generator *g, char kind) {
    static const unsigned edges[] = {0, 1, 2, 255, 65536, 0x7fffffff, 0x80000000, 0xffffffff};
    fprintf(g->out, "%u",
            kind == '0'   ? edges[below(g, 8)]
            : kind == '1' ? 1 + below(g, 17)
                          : below(g, kind == '2' ? 32 : 16));
}

static void write_random(Generator *g, char type, bool target, int depth) {
    const Name *found = NULL;
    for (unsigned i = 0, seen = 0; i < g->name_count; i++)
        if (g->names[i].type == type && (g->names[i].variable || !target) && !below(g, ++seen))
            found = &g->names[i];
    if (found && (depth <= 0 || !below(g, target ? 2 : 5))) {
        fprintf(g->out, "v%u", found->number);
        return;
    }
    const Grammar *grammar = target ? targets : expressions;
    while (grammar->type != type)
        grammar++;
    unsigned count = 1;
    while (depth > 0 && grammar->templates[count])
        count++;
    expand(g, grammar->templates[below(g, count)], depth - 1);
}

static void expand(Generator *g, const char *template, int depth) {
    for (; *template; template ++) {
        if (*template != '$' && *template != '#')
            fputc(*template, g->out);
        else if (*++template <= '9')
            write_literal(g, *template);
        else
            write_random(g, *template, template[-1] == '#', depth);
    }
}

// In the template, each @ is the name with that number.
static void write_line(Generator *g, const char *template, unsigned number) {
    fprintf(g->out, "%*s", g->indent * 4, "");
    char line[256] = "";
    for (size_t size = 0; *template; template ++)
        size += *template == '@' ? sprintf(line + size, "v%u", number)
                                 : sprintf(line + size, "%c", *template);
    expand(g, line, 2);
    fputc('\n', g->out);
}

static void declare(Generator *g, const char *template, char type, bool variable) {
    unsigned number = g->next_number++;
    write_line(g, template, number);
    if (g->name_count < MAX_NAMES)
        g->names[g->name_count++] = (Name){type, variable, number};
}

static void write_statement(Generator *g, int depth);

// The statements of a block that is open, and then `close`.
static void write_block(Generator *g, int depth, const char *close, unsigned number) {
    unsigned names = g->name_count;
    g->indent++;
    for (unsigned count = 1 + below(g, 3); count--;)
        write_statement(g, depth - 1);
    g->indent--;
    g->name_count = names;
    write_line(g, close, number);
}

static void write_loop(Generator *g, int depth) {
    static const char *const forms[][2] = {
        {"for (var @ = $u % 3u; @ < 4u; @++) {", "}"},
        {"for (var @ = 0u; @ < min($u, 3u); @ += 1u) {", "}"},
        {"var @ = $u % 4u; while @ > 0u { @--;", "}"},
        {"var @ = 0u; loop {", "continuing { @++; break if @ > 2u || $b; } }"}};
    const char *const *form = forms[below(g, 4)];
    unsigned number = g->next_number;
    bool in_loop = g->in_loop;
    declare(g, form[0], 'u', false);
    g->in_loop = true;
    g->loop_depth++;
    write_block(g, depth, form[1], number);
    g->loop_depth--;
    g->in_loop = in_loop;
    g->name_count -= g->names[g->name_count - 1].number == number;
}

static void write_call(Generator *g) {
    char call[128];
    g->calls++;
    declare(g, "var @ = $u;", 'u', true);
    snprintf(call, sizeof call, "let @ = part%u($u, $I, &v%u);", below(g, g->function > 1 ? 2 : 1),
             g->next_number - 1);
    declare(g, call, 'i', false);
}

static void write_statement(Generator *g, int depth) {
    unsigned choice = below(g, depth > 0 ? 16 : 10);
    if (choice < 3) {
        char type = expressions[below(g, sizeof expressions / sizeof *expressions)].type;
        char template[16];
        snprintf(template, sizeof template, "%s @ = $%c;", choice ? "var" : "let", type);
        declare(g, template, type, choice);
    } else if (choice == 8 && g->in_loop) {
        write_line(g, below(g, 2) ? "if $b { break; }" : "if $b { continue; }", 0);
    } else if (choice == 9 && g->function && g->calls < MAX_CALLS && !g->loop_depth) {
        write_call(g);
    } else if (choice < 10) {
        write_line(g, assignments[below(g, sizeof assignments / sizeof *assignments)], 0);
    } else if (choice < 12 && g->loop_depth < MAX_LOOP_DEPTH) {
        write_loop(g, depth);
    } else if (choice == 12) {
        write_line(g, "switch $u % 5u { case 0u, 3u {", 0);
        write_block(g, depth, "} case 1u {", 0);
        write_block(g, depth, "if $b { break; } total++; } default {", 0);
        write_block(g, depth, "} }", 0);
    } else {
        write_line(g, "if $b {", 0);
        if (choice == 13)
            write_block(g, depth, below(g, 2) ? "} else {" : "} else if $b {", 0);
        write_block(g, depth, choice == 14 ? "if $b { return $i; } }" : "}", 0);
    }
}

static void write_function(Generator *g) {
    g->name_count = g->calls = 0;
    fprintf(g->out, "\nfn part%u(seed: u32, pair: vec2i, result: ptr<function, u32>) -> i32 {\n",
            g->function);
    g->indent = 1;
    declare(g, "let @ = pair;", 'I', false);
    declare(g, "var @ = in[(seed + $1u) % arrayLength(&in)];", 'u', true);
    for (int i = 0; i < 10; i++)
        write_statement(g, 2);
    write_line(g, "*result ^= $u;", 0);
    write_line(g, "return $i;\n}", 0);
}

Generated generate_wgsl(uint64_t seed, unsigned functions) {
    Generated program = {0};
    size_t size;
    Generator g = {open_memstream(&program.source, &size), seed * 0x9e3779b97f4a7c15u + 1};
    if (!g.out)
        abort();
    program.workgroup_size = 1u << below(&g, 7);
    fputs("struct Record { count: u32, pair: vec2i, triple: vec3u, cells: array<u32, 4> }\n"
          "const TABLE = array(3u, 0xffffffffu, 0u, 77u, 0x80000000u);\n"
          "@group(0) @binding(0) var<storage> in: array<u32>;\n"
          "@group(0) @binding(1) var<storage, read_write> out: array<u32>;\n"
          "var<private> total = 1u;\n"
          "var<private> slot: u32;\n"
          "var<private> record: Record;\n"
          "fn small(x: f32) -> f32 { return f32((i32(x) << 24u) >> 24u); }\n",
          g.out);
    for (; g.function < functions; g.function++)
        write_function(&g);
    fprintf(g.out,
            "\n@compute @workgroup_size(%u)\n"
            "fn main(@builtin(global_invocation_id) id: vec3u) {\n"
            "    slot = id.x * %du;\n"
            "    var word = in[id.x %% arrayLength(&in)];\n"
            "    var sum = 0;\n"
            "    for (var i = 0u; i < 4u; i++) { out[slot + i] = i; }\n",
            program.workgroup_size, GENERATED_WORDS);
    for (unsigned i = 0; i < functions; i++)
        fprintf(g.out, "    sum = part%u(word + total, vec2(sum, i32(id.x)), &word) ^ (sum * 3);\n",
                i);
    fputs("    out[slot + 4u] = word;\n"
          "    out[slot + 5u] = u32(sum);\n"
          "    out[slot + 6u] = total;\n"
          "    out[slot + 7u] = record.count + dot(vec3(vec2u(record.pair), 1u), record.triple | "
          "vec3(1u)) +\n"
          "                     dot(vec4(record.cells[0], record.cells[1], record.cells[2], "
          "record.cells[3]),\n"
          "                         vec4(3u, 5u, 7u, 9u));\n"
          "}\n",
          g.out);
    fclose(g.out);
    return program;
}
