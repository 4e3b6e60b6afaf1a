// Each function of floats, at each width and on each device, against long double.
//
// SHOAL_TEST_ROUNDS=N tries N times as many numbers, and prints the largest error of each function.
#include "arithmetic/floats.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { PAIRS = 1 << 13, ROUNDS = 2, EXACT = 0 };

static Real fraction_of(Real x) {
    int exponent = 0;
    return frexpl(x, &exponent);
}

static Real exponent_of(Real x) {
    return isfinite(x) && x != 0 ? ilogbl(x) + 1 : 0;
}

static int exponent_from(Real y) {
    return isnan(y) ? 0 : (int)fminl(fmaxl(truncl(y), -60000), 60000);
}

// A kernel's expression in x and y, the most ULP that it may be out by, and the same in C.
#define FUNCTIONS(X) \
    X("x / y", EXACT, (double)x / (double)y) \
    X("x / 3", EXACT, (double)x / 3) \
    X("x / 8", EXACT, x / 8) \
    X("sqrt(x)", EXACT, sqrt((double)x)) \
    X("x % y", EXACT, fmodl(x, y)) \
    X("ldexp(x, i32(y))", EXACT, ldexpl(x, exponent_from(y))) \
    X("frexp(x).fract", EXACT, fraction_of(x)) \
    X("T(frexp(x).exp)", EXACT, exponent_of(x)) \
    X("modf(x).fract", EXACT, modfl(x, &(Real){0})) \
    X("modf(x).whole", EXACT, truncl(x)) \
    X("floor(x)", EXACT, floorl(x)) \
    X("ceil(x)", EXACT, ceill(x)) \
    X("round(x)", EXACT, rintl(x)) \
    X("fract(x)", EXACT, (double)x - floor((double)x)) \
    X("abs(min(x, y))", EXACT, fabsl(fminl(x, y))) \
    X("abs(max(x, y))", EXACT, fabsl(fmaxl(x, y))) \
    X("clamp(x, -1, 2)", EXACT, fminl(fmaxl(x, -1), 2)) \
    X("sign(x)", EXACT, x > 0 ? 1 : x < 0 ? -1 : x) \
    X("pow(x, 2)", EXACT, (double)x *(double)x) \
    X("pow(x, 4)", 4, powl(x, 4)) \
    X("pow(x, y)", 4, powl(x, y)) \
    X("inverseSqrt(x)", 4, 1 / sqrtl(x)) \
    X("exp(x)", 4, expl(x)) \
    X("exp2(x)", 4, exp2l(x)) \
    X("log(x)", 4, logl(x)) \
    X("log2(x)", 4, log2l(x)) \
    X("sin(x)", 4, sinl(x)) \
    X("cos(x)", 4, cosl(x)) \
    X("tan(x)", 4, tanl(x)) \
    X("asin(x)", 4, asinl(x)) \
    X("acos(x)", 4, acosl(x)) \
    X("atan(x)", 4, atanl(x)) \
    X("atan2(x, y)", 4, atan2l(x, y)) \
    X("sinh(x)", 4, sinhl(x)) \
    X("cosh(x)", 4, coshl(x)) \
    X("tanh(x)", 4, tanhl(x)) \
    X("asinh(x)", 4, asinhl(x)) \
    X("acosh(x)", 4, x < 1 ? NAN : acoshl(x)) \
    X("atanh(x)", 4, atanhl(x)) \
    X("degrees(x)", 4, x *(45 / atanl(1))) \
    X("length(vec2(x, y))", 4, sqrtl(x *x + y * y)) \
    X("length(vec4(x, y, y, x))", 4, sqrtl(2 * (x * x + y * y))) \
    X("normalize(vec3(y, x, y)).y", 4, x / sqrtl(x * x + 2 * y * y))

typedef struct Function {
    const char *expression;
    int ulps;
} Function;

#define AS_FUNCTION(expression, ulps, reference) {expression, ulps},
static const Function functions[] = {FUNCTIONS(AS_FUNCTION)};
enum { FUNCTION_COUNT = sizeof functions / sizeof *functions };

static void find_references(Real x, Real y, Real *references) {
#define AS_REFERENCE(expression, ulps, reference) *references++ = (reference);
    FUNCTIONS(AS_REFERENCE)
}

static shoal_kernel *kernel_for(const Width *width) {
    enum { ROOM = 8192 };
    char *source = test_array(ROOM, 1);
    int size = snprintf(source, ROOM,
                        "%s alias T = %s;\n"
                        "@group(0) @binding(0) var<storage> pairs: array<vec2<T>>;\n"
                        "@group(0) @binding(1) var<storage, read_write> results: array<T>;\n"
                        "@compute @workgroup_size(64)\n"
                        "fn main(@builtin(global_invocation_id) id: vec3u) {\n"
                        "    let x = pairs[id.x].x;\n"
                        "    let y = pairs[id.x].y;\n",
                        width->bits == 16 ? "enable f16;" : "", width->name);
    for (int i = 0; i < FUNCTION_COUNT; i++)
        size += snprintf(source + size, ROOM - size, "    results[id.x + %d] = %s;\n", i * PAIRS,
                         functions[i].expression);
    snprintf(source + size, ROOM - size, "}\n");
    return test_kernel(source, NULL);
}

static bool is_denormal(const Width *width, Real x) {
    return x != 0 && fabsl(x) < least_normal(width);
}

static Real flushed(const Width *width, Real x) {
    return is_denormal(width, x) ? 0 * x : x;
}

// In ULP from the rounded reference. A wrong NaN or sign is infinitely far out.
static Real error_of(const Width *width, uint64_t bits, Real reference) {
    uint64_t wanted = encode(width, reference);
    if (isnan(reference) || isnan(decode(width, bits)))
        return isnan(reference) && isnan(decode(width, bits)) ? 0 : INFINITY;
    if ((bits ^ wanted) >> (width->bits - 1))
        return INFINITY;
    return bits > wanted ? bits - wanted : wanted - bits;
}

typedef struct Trial {
    const Width *width;
    void *pairs, *results;
    bool flushes; // the device takes denormals of this width as zeros
    Real worst[FUNCTION_COUNT];
    unsigned faults[FUNCTION_COUNT];
} Trial;

// Whether flushing an argument or the result explains it.
static bool is_flushed(const Trial *trial, int function, Real x, Real y, uint64_t bits) {
    const Width *width = trial->width;
    Real result = decode(width, bits), references[FUNCTION_COUNT];
    for (int which = 0; trial->flushes && which < 4; which++) {
        find_references(which & 1 ? flushed(width, x) : x, which & 2 ? flushed(width, y) : y,
                        references);
        Real least = least_normal(width) + functions[function].ulps * ulp_of(width, 0);
        if ((fabsl(result) < least && fabsl(references[function]) <= least) ||
            error_of(width, bits, references[function]) <= functions[function].ulps)
            return true;
    }
    return false;
}

static void check_pair(Trial *trial, size_t index) {
    const Width *width = trial->width;
    Real x = decode(width, load_bits(width, trial->pairs, 2 * index));
    Real y = decode(width, load_bits(width, trial->pairs, 2 * index + 1));
    Real references[FUNCTION_COUNT];
    find_references(x, y, references);
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        uint64_t bits = load_bits(width, trial->results, (size_t)i * PAIRS + index);
        Real error = error_of(width, bits, references[i]);
        if (error <= functions[i].ulps)
            trial->worst[i] = fmaxl(trial->worst[i], error);
        else if (!is_flushed(trial, i, x, y, bits) && trial->faults[i]++ < 3)
            print_error("%s %s with x = %a and y = %a gave %a, not %a\n", width->name,
                        functions[i].expression, (double)x, (double)y, (double)decode(width, bits),
                        (double)references[i]);
    }
}

// The third function is x / 8, which the least normal numbers do not survive on such a device.
static bool finds_flushing(const Trial *trial) {
    const Width *width = trial->width;
    for (size_t i = 0; i < PAIRS; i++)
        if (decode(width, load_bits(width, trial->pairs, 2 * i)) == least_normal(width))
            return load_bits(width, trial->results, (size_t)2 * PAIRS + i) == 0;
    return false;
}

static void check_functions(const Width *width) {
    if (!test_device_has(width->features) || LDBL_MANT_DIG < width->precision + 8)
        skip();
    const char *more = getenv("SHOAL_TEST_ROUNDS");
    size_t row = (size_t)PAIRS * width->bits / 8;
    Trial trial = {width, test_array(2, row), test_array(FUNCTION_COUNT, row)};
    shoal_kernel *kernel = kernel_for(width);
    for (unsigned round = 0; round < ROUNDS * (more ? strtoul(more, NULL, 10) : 1); round++) {
        fill_pairs(width, trial.pairs, PAIRS, round);
        assert_ok(shoal_launch(kernel, PAIRS,
                               SHOAL_ARGS(SHOAL_IN_BYTES(trial.pairs, 2 * row),
                                          SHOAL_OUT_BYTES(trial.results, FUNCTION_COUNT * row))));
        trial.flushes |= !round && finds_flushing(&trial);
        for (size_t i = 0; i < PAIRS; i++)
            check_pair(&trial, i);
    }
    unsigned faults = 0;
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        faults += trial.faults[i];
        if (more && (trial.worst[i] || trial.faults[i]))
            print_message("%s %s: %.0Lf ULP, and %u faults\n", width->name, functions[i].expression,
                          trial.worst[i], trial.faults[i]);
    }
    if (more && trial.flushes)
        print_message("%s denormals are flushed\n", width->name);
    assert_int_equal(faults, 0);
}

TEST(functions_of_f16) {
    check_functions(&half_width);
}

TEST(functions_of_f32) {
    check_functions(&single_width);
}

TEST(functions_of_f64) {
    check_functions(&double_width);
}

DEVICE_SUITE(CASE(functions_of_f16), CASE(functions_of_f32), CASE(functions_of_f64))
