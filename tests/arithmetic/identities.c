// Expressions that a driver's compiler simplifies by rules that hold only for real numbers, and not
// for NaN, infinities, the sign of zero or rounding. Each is both GLSL and C, which gives the
// value.
#include "arithmetic/floats.h"

#include <math.h>
#include <stdio.h>

// clang-format off
#define EXPRESSIONS(X)                                                                            \
    X(a != a) X(a == a) X(a >= a) X(!(a < b)) X(!(a >= b)) X(a < b || b < a) X(a < b || a >= b)   \
    X(a < b && a < c) X(a < b || a < c) X(a >= b && a >= c) X(a >= b || a >= c)                   \
    X(a < b ? a : b) X(a > b ? a : b) X(a < T(0) ? T(0) : a) X(a > T(1) ? T(1) : a)               \
    X(b < a || b != b ? b : a) X(a < T(0) ? -a : a)                                               \
    X(a - b == T(0)) X(a + b >= T(0)) X(a * a >= T(0)) X(ABS(a) >= T(0)) X(ABS(a) > T(0))         \
    X(ABS(a) > T(-1)) X(-ABS(a) <= T(0)) X(ABS(a) >= T(0) ? b : c) X(EXP2(a) >= T(0))             \
    X(MOST(ABS(a), ABS(b)) >= T(0)) X(!(a <= T(0))) X(a != b) X(T(a + T(1)) > a)                  \
    X(T(a + T(1)) > T(2048)) X(T(a * b) == T(0))                                                  \
    X(a * T(0)) X(a + T(0)) X(T(0) - a) X(T(0) / a) X(a - a) X(-a + a) X(a / a) X(-(a - b))       \
    X(a * T(b > T(0))) X(a * T(0) + b) X(T(a + b) - b) X(T(1) / T(T(1) / a))                      \
    X(IN_VECTOR(a, *, 0)) X(IN_VECTOR(a, +, 0)) X(MIX(a, b, T(1)))                                \
    X(SINGLE(a)) X(HALF(a)) X(HALF(SINGLE(a))) X(SINGLE(WHOLE(a))) X(HALF(WHOLE(a)))
// clang-format on

#define AS_TEXT(expression) #expression,
static const char *const texts[] = {EXPRESSIONS(AS_TEXT)};
enum { EXPRESSION_COUNT = sizeof texts / sizeof *texts };

// None is a denormal, or has one for its reciprocal, since a device may flush those.
static const Real edges[] = {NAN, INFINITY, -INFINITY, 0, -0.0, 1, -1, 0.3L, -2.5L, 2049, 16777217};
enum {
    EDGES = sizeof edges / sizeof *edges,
    TRIPLES = EDGES * EDGES * EDGES,
    COUNT = TRIPLES * EXPRESSION_COUNT
};

static Real rounded(const Width *width, Real x) {
    return decode(width, encode(width, x));
}

static Real saturated(Real x) {
    return isnan(x) ? 0 : fminl(fmaxl(truncl(x), INT32_MIN), INT32_MAX) + 0;
}

static Real evaluate(size_t which, const Width *width, const Width *half, const Real operands[3]) {
#define T(x) rounded(width, x)
#define SINGLE(x) rounded(&single_width, x)
#define HALF(x) rounded(half, x)
#define WHOLE saturated
#define ABS fabsl
#define MIX(x, y, t) ((x) * (1 - (t)) + (y) * (t))
#define IN_VECTOR(x, op, y) ((x)op T(y))
#define EXP2 exp2l
#define MOST fmaxl
#define AS_VALUE(expression) T(expression),
    Real a = operands[0], b = operands[1], c = operands[2];
    // NOLINTNEXTLINE(misc-redundant-expression): that is what is tested.
    return ((Real[]){EXPRESSIONS(AS_VALUE)})[which];
}

// Each expression has operands of its own, so that the compiler shares nothing between them.
static shoal_kernel *make_kernel(unsigned bits, const char *type, const char *half) {
    static char source[1 << 14];
    size_t size = snprintf(source, sizeof source,
                           "#version 450\n"
                           "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
                           "#define T %s\n#define HALF %s\n"
                           "#define SINGLE float\n#define WHOLE int\n#define ABS abs\n"
                           "#define IN_VECTOR(x, op, y) (f%uvec2(x, b) op f%uvec2(y, 3))[0]\n"
                           "#define EXP2 exp2\n#define MOST max\n#define MIX mix\n"
                           "layout(local_size_x = 64) in;\n"
                           "readonly buffer A { T operands[][3]; };\n"
                           "buffer B { T results[]; };\n"
                           "void main() {\n",
                           type, half, bits, bits);
    for (size_t k = 0; k < EXPRESSION_COUNT; k++)
        size += snprintf(source + size, sizeof source - size,
                         "{ uint i = gl_GlobalInvocationID.x + %zu;\n"
                         "  T a = operands[i][0], b = operands[i][1], c = operands[i][2];\n"
                         "  results[i] = T(%s); }\n",
                         k * TRIPLES, texts[k]);
    snprintf(source + size, sizeof source - size, "}\n");
    return test_kernel(source, NULL);
}

static void check_width(const Width *width, const char *type) {
    if (!test_device_has(width->features))
        skip();
    bool has_half = test_device_has(half_width.features);
    size_t size = width->bits / 8;
    void *operands = test_array(3 * COUNT, size), *results = test_array(COUNT, size);
    for (size_t i = 0; i < COUNT; i++)
        for (size_t k = 0, rest = i; k < 3; k++, rest /= EDGES)
            store_bits(width, operands, 3 * i + k, encode(width, edges[rest % EDGES]));
    shoal_kernel *kernel = make_kernel(width->bits, type, has_half ? "float16_t" : "float");
    assert_ok(shoal_launch(kernel, TRIPLES,
                           SHOAL_ARGS(SHOAL_IN_BYTES(operands, size * 3 * COUNT),
                                      SHOAL_OUT_BYTES(results, size * COUNT))));
    unsigned wrong = 0;
    for (size_t i = 0; i < COUNT; i++) {
        Real given[3], got = decode(width, load_bits(width, results, i));
        for (size_t k = 0; k < 3; k++)
            given[k] = decode(width, load_bits(width, operands, 3 * i + k));
        Real wanted = evaluate(i / TRIPLES, width, has_half ? &half_width : &single_width, given);
        if (isnan(wanted) ? isnan(got) : got == wanted && !signbit(got) == !signbit(wanted))
            continue;
        print_error("%s is %g, not %g, for %g, %g, %g\n", texts[i / TRIPLES], (double)got,
                    (double)wanted, (double)given[0], (double)given[1], (double)given[2]);
        wrong++;
        i += TRIPLES - 1 - i % TRIPLES; // on to the next expression
    }
    assert_int_equal(wrong, 0);
}

TEST(identities_of_f16) {
    check_width(&half_width, "float16_t");
}

TEST(identities_of_f32) {
    check_width(&single_width, "float");
}

TEST(identities_of_f64) {
    check_width(&double_width, "double");
}

DEVICE_SUITE(CASE(identities_of_f16), CASE(identities_of_f32), CASE(identities_of_f64))
