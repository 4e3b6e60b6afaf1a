// Each component-wise operator and function, for each type, on edge values: as scalars and vectors
// on every device, and as constants.
#include "device/harness.h"
#include "wgsl/references.h"

#include "base/half.h"
#include "lang/wgsl/wgsl.h"

#include <ctype.h>
#include <float.h>
#include <string.h>
#include <tgmath.h>

// Each pair of edge values is a case. Four cases with the same b and c make a vector.
enum { EDGES = 20, CASES = EDGES * EDGES * 2, CONSTANT_STEP = 3 };

static const Kind kinds[] = {
    {"i32", 32, I32},
    {"u32", 32, U32},
    {"i64", 64, I64, SHOAL_FEATURE_I64},
    {"u64", 64, U64, SHOAL_FEATURE_I64},
    {"f16", 16, F16, SHOAL_FEATURE_F16 | SHOAL_FEATURE_STORAGE_16},
    {"f32", 32, F32},
    {"f64", 64, F64, SHOAL_FEATURE_F64},
    {"bool", 32, BOOL},
};

static Whole wrap(const Kind *kind, Whole value) {
    return kind->flag == I32   ? (int32_t)value
           : kind->flag == U32 ? (Whole)(uint32_t)value
           : kind->flag == I64 ? (Whole)(int64_t)value
           : kind->flag == U64 ? (Whole)(uint64_t)value
                               : value & 1;
}

static Real decode(const Kind *kind, uint64_t bits) {
    union {
        uint64_t bits;
        float f32;
        double f64;
    } value = {bits};
    return kind->flag == F16 ? half_to_double(bits) : kind->flag == F32 ? value.f32 : value.f64;
}

static Real largest(const Kind *kind) {
    return kind->flag == F16 ? 65504 : kind->flag == F32 ? FLT_MAX : DBL_MAX;
}

static Real smallest(const Kind *kind) {
    return kind->flag == F16 ? 0x1p-14 : kind->flag == F32 ? FLT_MIN : DBL_MIN;
}

static Real epsilon(const Kind *kind) {
    return kind->flag == F16 ? 0x1p-10 : kind->flag == F32 ? FLT_EPSILON : DBL_EPSILON;
}

static uint64_t edge_bits(const Kind *kind, unsigned index) {
    uint64_t top = (uint64_t)1 << (kind->bits - 1);
    const uint64_t wholes[EDGES] = {0,   1,       2,       5,          8,      16,         31,
                                    32,  33,      63,      64,         -1,     -2,         -7,
                                    top, top - 1, top + 1, top / 1000, 0xf0f0, -0x12345678};
    const double reals[EDGES] = {0,
                                 -0.0,
                                 1,
                                 -1,
                                 0.5,
                                 -0.5,
                                 1.5,
                                 2.5,
                                 -2.5,
                                 0.1,
                                 -0.9,
                                 2,
                                 3.1,
                                 8.7,
                                 -7,
                                 100,
                                 1 / epsilon(kind) + 1,
                                 smallest(kind),
                                 largest(kind),
                                 -largest(kind)};
    if (kind->flag & FLOATS)
        return real_bits(reals[index], kind->bits);
    return (uint64_t)wrap(kind, wholes[index]) & (top | (top - 1));
}

static uint64_t operand_bits(const Kind *kind, unsigned number, unsigned operand) {
    unsigned row = number / EDGES;
    unsigned indices[] = {number, row, row < EDGES ? row * 7 + 5 : row * 3 + 1};
    return edge_bits(kind, indices[operand] % EDGES);
}

typedef struct Expected {
    Case facts;
    Whole whole;
    Real real, error;
} Expected;

static Expected expect(const Kind *kind, const Operation *operation, unsigned number) {
    uint64_t a = operand_bits(kind, number, 0), b = operand_bits(kind, number, 1);
    uint64_t c = operand_bits(kind, number, 2);
    Expected expected = {{kind, wrap(kind, a), wrap(kind, b), wrap(kind, c), decode(kind, a),
                          decode(kind, b), decode(kind, c)}};
    Case *t = &expected.facts;
    if (operation->whole) {
        expected.whole = wrap(kind, operation->whole(t));
        return expected;
    }
    Real result = expected.real = operation->real(t);
    // The specification allows f16 a few units where it allows f32 thousands.
    Real ulps = kind->flag == F16 ? fmin(operation->ulps, 16) : operation->ulps;
    expected.error = ulps * epsilon(kind) * fmax(fabs(result), t->scale);
    if (fabs(result) < smallest(kind))
        expected.error += smallest(kind) * (result != 0);
    // A device may flush the terms of a sum to zero too, where they are denormal.
    if (t->scale > 0 && t->scale < 4 * smallest(kind))
        expected.error += 2 * smallest(kind);
    if (!(fabs(result) <= largest(kind))) {
        t->undefined = t->refused = true;
        t->unsure |= fabs(result) < largest(kind) * (1 + epsilon(kind));
    }
    return expected;
}

// Returns the number of faults.
static unsigned compare(const Expected *expected, const Operation *operation, uint64_t bits,
                        const char *how) {
    const Case *t = &expected->facts;
    if (operation->whole ? wrap(t->kind, bits) == expected->whole
                         : fabs(decode(t->kind, bits) - expected->real) <= expected->error)
        return 0;
    if (operation->whole)
        print_error("%s %s, %s of %lld, %lld, %lld: %lld, not %lld\n", t->kind->name, how,
                    operation->expression, (long long)t->a, (long long)t->b, (long long)t->c,
                    (long long)wrap(t->kind, bits), (long long)expected->whole);
    else
        print_error("%s %s, %s of %Lg, %Lg, %Lg: %.17Lg, not %.17Lg\n", t->kind->name, how,
                    operation->expression, t->x, t->y, t->z, decode(t->kind, bits), expected->real);
    return 1;
}

// `suffix` picks the aliases that stand for T and U.
static void add_expression(Text *text, const char *expression, const char *suffix) {
    for (const char *next = expression; *next; next++) {
        text_add_bytes(text, next, 1);
        if (isupper(*next) && next[1] == '(')
            text_add(text, suffix);
    }
}

// Each operation has a row of results as a scalar, and then one as a vector.
static size_t count_rows(const Kind *kind) {
    size_t rows = 0;
    for (size_t i = 0; i < operation_count; i++)
        rows += operations[i].kinds & kind->flag ? 2 : 0;
    return rows;
}

// A thread takes one case as a scalar, and the four around it as a vector.
static void write_kernel(Text *text, const Kind *kind) {
    text_format(
        text,
        "%salias T = %s; alias T4 = vec4<T>; alias U = u32; alias U4 = vec4u; alias S = %s;\n"
        "const CASES = %du;\n"
        "@group(0) @binding(0) var<storage> in: array<array<vec4<S>, CASES / 4>, 3>;\n"
        "@group(0) @binding(1) var<storage, read_write> out: array<array<S, CASES>, %zu>;\n",
        kind->flag == F16 ? "enable f16; " : "", kind->name,
        kind->flag == BOOL ? "u32" : kind->name, CASES, count_rows(kind));
    for (unsigned vector = 0; vector < 2; vector++) {
        const char *suffix = vector ? "4" : "";
        text_format(text, "fn run%s(i: u32, a: T%s, b: T%s, c: T%s, m: u32, n: u32) {\n", suffix,
                    suffix, suffix, suffix);
        for (size_t i = 0, row = vector; i < operation_count; i++) {
            if (!(operations[i].kinds & kind->flag))
                continue;
            text_format(text, "out[%zu][i] = S((", row);
            add_expression(text, operations[i].expression, suffix);
            text_add(text, vector ? ")[i % 4]);\n" : "));\n");
            row += 2;
        }
        text_add(text, "}\n");
    }
    text_add(text,
             "@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {\n"
             "    let i = id.x % CASES;\n"
             "    let a = T4(in[0][i / 4]);\n"
             "    let b = T4(in[1][i / 4]);\n"
             "    let c = T4(in[2][i / 4]);\n"
             "    run(i, a[i % 4], b.x, c.x, U(b.x), U(c.x));\n"
             "    run4(i, a, b, c, U(b.x), U(c.x));\n"
             "}");
}

// Up to two, for one operation as a scalar or as a vector.
static unsigned count_faults(const Kind *kind, const Operation *operation, const char *row,
                             const char *how) {
    unsigned faults = 0, size = kind->bits / 8;
    for (unsigned i = 0; i < CASES && faults < 2; i++) {
        Expected expected = expect(kind, operation, i);
        uint64_t bits = 0;
        memcpy(&bits, row + i * size, size);
        if (!expected.facts.undefined && !expected.facts.unsure)
            faults += compare(&expected, operation, bits, how);
    }
    return faults;
}

static void run_kind(Arena *arena, void *state) {
    const Kind *kind = state;
    size_t size = kind->bits / 8, row = CASES * size, rows = count_rows(kind);
    char *in = test_array(3, row), *out = test_array(rows, row);
    for (unsigned i = 0; i < 3 * CASES; i++)
        memcpy(in + i * size, &(uint64_t){operand_bits(kind, i % CASES, i / CASES)}, size);
    Text source = text_new(arena);
    write_kernel(&source, kind);
    assert_ok(shoal_launch_with(
        test_kernel(source.data, NULL), &(shoal_launch_options){.threads = {CASES}},
        SHOAL_ARGS(SHOAL_IN_BYTES(in, 3 * row), SHOAL_OUT_BYTES(out, rows * row))));
    unsigned faults = 0;
    for (size_t i = 0; i < operation_count; i++) {
        if (!(operations[i].kinds & kind->flag))
            continue;
        faults += count_faults(kind, &operations[i], out, "scalar");
        faults += count_faults(kind, &operations[i], out + row, "vector");
        out += 2 * row;
    }
    assert_int_equal(faults, 0);
}

static void at_run_time(void **state) {
    const Kind *kind = *state;
    if (!test_device_has(kind->features))
        skip();
    Arena arena = {0};
    assert_ok(arena_try(&arena, run_kind, (void *)kind));
    arena_free(&arena);
}

typedef struct Evaluation {
    const Kind *kind;
    const Operation *operation;
    unsigned number;
    uint64_t bits;
} Evaluation;

// The result is read back as the default of an override. Odd cases go through a vector.
static void evaluate(Arena *arena, void *state) {
    Evaluation *evaluation = state;
    const Kind *kind = evaluation->kind;
    bool vector = evaluation->number % 2;
    Text text = text_new(arena);
    text_format(&text, "enable f16; alias S = %s; alias T = %s; alias U = %s;\n", kind->name,
                vector ? "vec3<S>" : "S", vector ? "vec3u" : "u32");
    for (unsigned i = 0; i < 3; i++) {
        unsigned long long bits = operand_bits(kind, evaluation->number, i);
        text_format(&text, "const %c = T(%c0); const %c = u32(%c0); const %c0 = S(", "abc"[i],
                    "abc"[i], "lmn"[i], "abc"[i], "abc"[i]);
        if (kind->flag & FLOATS)
            text_format(&text, "%a);\n", (double)decode(kind, bits));
        else
            text_format(&text, "%llulu);\n", bits);
    }
    text_add(&text, "override result = (");
    add_expression(&text, evaluation->operation->expression, "");
    text_add(&text, vector ? ").z;" : ");");
    Module *module = wgsl_compile(arena, &(Source){"constant", text.data, text.size}, NULL);
    EACH_CHILD (global, module->globals)
        if (global->name)
            constant_value(constant_default(module, global), &evaluation->bits);
}

static unsigned check_constant(const Kind *kind, const Operation *operation, unsigned number) {
    Expected expected = expect(kind, operation, number);
    if (expected.facts.unsure)
        return 0;
    Evaluation evaluation = {kind, operation, number};
    Arena arena = {0};
    bool refused = arena_try(&arena, evaluate, &evaluation);
    arena_free(&arena);
    if (refused == expected.facts.refused)
        return refused ? 0 : compare(&expected, operation, evaluation.bits, "constant");
    print_error("%s %s, case %u: %s\n", kind->name, operation->expression, number,
                refused ? shoal_error() : "not refused");
    return 1;
}

TEST(constants) {
    unsigned faults = 0;
    for (const Kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        for (size_t i = 0; i < operation_count; i++)
            for (unsigned number = 0;
                 operations[i].kinds & kind->flag && number < CASES && faults < 20;
                 number += CONSTANT_STEP)
                faults += check_constant(kind, &operations[i], number);
    assert_int_equal(faults, 0);
}

int main(int argc, char **argv) {
    struct CMUnitTest tests[COUNT_OF(kinds)];
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        tests[i] =
            (struct CMUnitTest){kinds[i].name, at_run_time, .initial_state = (void *)&kinds[i]};
    return run_once((struct CMUnitTest[]){CASE(constants)}, 1, argc, argv) |
           run_on_every_device(tests, COUNT_OF(tests), argc, argv);
}
