#include "wgsl/references.h"

#include <tgmath.h>

enum { INT32 = I32 | U32, INTEGERS = INT32 | I64 | U64, NARROW = F16 | F32 };

static Whole lowest(const Case *t) {
    return t->kind->flag & (I32 | I64) ? -((Whole)1 << (t->kind->bits - 1)) : 0;
}

static bool bad_division(Case *t) {
    return t->refused = t->b == 0 || (t->a == lowest(t) && t->b == -1);
}

static Whole shift(Case *t, bool left) {
    uint32_t count = (uint32_t)t->b;
    Whole power = (Whole)1 << count % t->kind->bits;
    Whole result = left ? t->a * power : (t->a - (t->a % power + power) % power) / power;
    t->refused = count >= t->kind->bits || result < lowest(t) ||
                 result >= lowest(t) + ((Whole)1 << t->kind->bits);
    return result;
}

static int bit(Whole value, int index) {
    return (uint32_t)value >> index & 1;
}

// The index of the first bit that is not `skipped`, going from `start` by `step`; or -1.
static int find_bit(Whole value, int skipped, int start, int step) {
    for (int i = start; i >= 0 && i < 32; i += step)
        if (bit(value, i) != skipped)
            return i;
    return -1;
}

// Adds the bits of `a`: each as 1, or in the opposite place.
static Whole sum_bits(const Case *t, bool reversed) {
    Whole sum = 0;
    for (int i = 0; i < 32; i++)
        sum += (Whole)bit(t->a, i) << (reversed ? 31 - i : 0);
    return sum;
}

static Whole bit_field(Case *t, bool insert) {
    uint64_t m = (uint32_t)t->b, n = (uint32_t)t->c;
    int offset = MIN(m, 32), count = MIN(n, 32 - (uint64_t)offset);
    t->refused = m + n > 32;
    Whole result = 0;
    for (int i = 0; i < 32; i++) {
        int fill = t->kind->flag == I32 && count ? bit(t->a, offset + count - 1) : 0;
        int extracted = i < count ? bit(t->a, offset + i) : fill;
        int inserted = i >= offset && i < offset + count ? bit(t->a, i - offset) : !bit(t->a, i);
        result |= (Whole)(insert ? inserted : extracted) << i;
    }
    return result;
}

// The specification bounds the error only while `sure`, and then relative to `scale`.
static Real within(Case *t, bool sure, Real scale, Real result) {
    t->unsure = !sure;
    t->scale = scale;
    return result;
}

static Real smoothstep(Case *t) {
    t->undefined = t->refused = t->x == t->y;
    Real along = fmin(fmax((t->z - t->x) / (t->y - t->x), 0), 1);
    return within(t, fabs(t->x) + fabs(t->y) + fabs(t->z) < 200, 1,
                  along * along * (3 - 2 * along));
}

static Real remainder_of(Case *t) {
    Real quotient = fabs(t->x / t->y), gap = fabs(quotient - round(quotient));
    bool sure = !t->y || (quotient < 100 && (gap > 0.1 || quotient < 0.1));
    return within(t, sure, fabs(t->x), t->x - t->y * trunc(t->x / t->y));
}

static Real power(Case *t) {
    Real exponent = t->y * log2(t->x);
    return within(t, t->x < 0 || (t->x > 0 && fabs(exponent) < 12 && fabs(t->y) < 4), 0,
                  exp2(exponent));
}

#define PI 3.141592653589793238462643383279502884L
#define SMALL (fabs(x) < 9)

// clang-format off
#define WHOLE_OPERATIONS(X) \
    X(add, "a + b", INTEGERS, a + b) \
    X(subtract, "a - b", INTEGERS, a - b) \
    X(multiply, "a * b", INTEGERS, (uint64_t)a * (uint64_t)b) \
    X(divide, "a / b", INTEGERS, bad_division(t) ? a : a / b) \
    X(modulo, "a % b", INTEGERS, bad_division(t) ? 0 : a - a / b * b) \
    X(divide_by_literal, "a / 7 + a % 8", INTEGERS, a / 7 + a % 8) \
    X(divide_literal, "100 / b", INTEGERS, (t->refused = !b) ? 100 : 100 / b) \
    X(divide_by_minus_one, "a / -1", I32 | I64, (t->refused = a == lowest(t), -a)) \
    X(negate, "-a", I32 | I64, -a) \
    X(complement, "~a", INTEGERS, -a - 1) \
    X(not, "!a", BOOL, !a) \
    X(and, "a & b", INTEGERS | BOOL, a & b) \
    X(or, "a | b", INTEGERS | BOOL, a | b) \
    X(xor, "a ^ b", INTEGERS, a ^ b) \
    X(left, "a << U(b)", INTEGERS, shift(t, true)) \
    X(right, "a >> U(b)", INTEGERS, shift(t, false)) \
    X(equal, "T(a == b)", INTEGERS | BOOL, a == b) \
    X(unequal, "T(a != b)", INTEGERS | BOOL, a != b) \
    X(less, "T(a < b)", INTEGERS, a < b) \
    X(at_most, "T(a <= b)", INTEGERS, a <= b) \
    X(greater, "T(a > b)", INTEGERS, a > b) \
    X(at_least, "T(a >= b)", INTEGERS, a >= b) \
    X(select, "select(a, b, c == T())", INTEGERS | BOOL, c ? a : b) \
    X(abs, "abs(a)", INTEGERS, a < 0 ? -a : a) \
    X(sign, "sign(a)", I32 | I64, a < 0 ? -1 : a > 0) \
    X(min, "min(a, b)", INTEGERS, MIN(a, b)) \
    X(max, "max(a, b)", INTEGERS, MAX(a, b)) \
    X(clamp, "clamp(a, b, c)", INTEGERS, (t->refused = b > c, MIN(MAX(a, b), c))) \
    X(leading_zeros, "countLeadingZeros(a)", INT32, 31 - find_bit(a, 0, 31, -1)) \
    X(trailing_zeros, "countTrailingZeros(a)", INT32, a ? find_bit(a, 0, 0, 1) : 32) \
    X(ones, "countOneBits(a)", INT32, sum_bits(t, false)) \
    X(leading, "firstLeadingBit(a)", INT32, find_bit(a, a < 0, 31, -1)) \
    X(trailing, "firstTrailingBit(a)", INT32, find_bit(a, 0, 0, 1)) \
    X(reverse, "reverseBits(a)", INT32, sum_bits(t, true)) \
    X(extract, "extractBits(a, m, n)", INT32, bit_field(t, false)) \
    X(insert, "insertBits(~a, a, m, n)", INT32, bit_field(t, true))

// The errors allowed are the specification's for f32, in units of the last place. Where it gives an
// absolute error, the scale is 1.
#define REAL_OPERATIONS(X) \
    X(add, "a + b", FLOATS, 1, x + y) \
    X(subtract, "a - b", FLOATS, 1, x - y) \
    X(multiply, "a * b", FLOATS, 1, x * y) \
    X(divide, "a / b", FLOATS, 2.5, within(t, fabs(y) < 1e4, 0, x / y)) \
    X(modulo, "a % b", FLOATS, 4, remainder_of(t)) \
    X(negate, "-a", FLOATS, 0, -x) \
    X(equal, "T(a == b)", FLOATS, 0, x == y) \
    X(unequal, "T(a != b)", FLOATS, 0, x != y) \
    X(less, "T(a < b)", FLOATS, 0, x < y) \
    X(at_most, "T(a <= b)", FLOATS, 0, x <= y) \
    X(greater, "T(a > b)", FLOATS, 0, x > y) \
    X(at_least, "T(a >= b)", FLOATS, 0, x >= y) \
    X(select, "select(a, b, c > T())", FLOATS, 0, z > 0 ? y : x) \
    X(abs, "abs(a)", FLOATS, 0, x < 0 ? -x : x) \
    X(sign, "sign(a)", FLOATS, 0, x < 0 ? -1 : x > 0) \
    X(min, "min(a, b)", FLOATS, 0, MIN(x, y)) \
    X(max, "max(a, b)", FLOATS, 0, MAX(x, y)) \
    X(clamp, "clamp(a, b, c)", FLOATS, 0, (t->undefined = t->refused = y > z, MIN(MAX(x, y), z))) \
    X(saturate, "saturate(a)", FLOATS, 0, MIN(MAX(x, 0), 1)) \
    X(step, "step(a, b)", FLOATS, 0, x <= y) \
    X(floor, "floor(a)", FLOATS, 0, floor(x)) \
    X(ceil, "ceil(a)", FLOATS, 0, ceil(x)) \
    X(trunc, "trunc(a)", FLOATS, 0, trunc(x)) \
    X(round, "round(a)", FLOATS, 0, nearbyint(x)) \
    X(fract, "fract(a)", FLOATS, 1, x - floor(x)) \
    X(whole, "modf(a).whole", FLOATS, 0, trunc(x)) \
    X(fraction, "modf(a).fract", FLOATS, 0, x - trunc(x)) \
    X(exponent, "T(frexp(a).exp)", FLOATS, 0, x ? logb(x) + 1 : 0) \
    X(significand, "frexp(a).fract", FLOATS, 0, x ? x / exp2(logb(x) + 1) : 0) \
    X(ldexp, "ldexp(a, frexp(T(0.2)).exp)", FLOATS, 0, x / 4) \
    X(fma, "fma(a, b, c)", FLOATS, 2, within(t, fabs(x * y) < 6e4, fabs(x * y), x * y + z)) \
    X(mix, "mix(a, b, c)", FLOATS, 4, \
      within(t, fabs(x) + fabs(y) + fabs(z) < 200, \
             (fabs(x) + fabs(y)) * (1 + fabs(z)), x + (y - x) * z)) \
    X(smoothstep, "smoothstep(a, b, c)", FLOATS, 16, smoothstep(t)) \
    X(sqrt, "sqrt(a)", FLOATS, 4.5, sqrt(x)) \
    X(inverse_sqrt, "inverseSqrt(a)", FLOATS, 2, 1 / sqrt(x)) \
    X(degrees, "degrees(a)", NARROW, 2, x * 180 / PI) \
    X(radians, "radians(a)", NARROW, 2, x * PI / 180) \
    X(exp, "exp(a)", NARROW, 21, within(t, SMALL, 0, exp(x))) \
    X(exp2, "exp2(a)", NARROW, 21, within(t, SMALL, 0, exp2(x))) \
    X(log, "log(a)", NARROW, 4, within(t, true, 1, log(x))) \
    X(log2, "log2(a)", NARROW, 4, within(t, true, 1, log2(x))) \
    X(pow, "pow(a, b)", NARROW, 64, power(t)) \
    X(sin, "sin(a)", NARROW, 4096, within(t, fabs(x) <= PI, 1, sin(x))) \
    X(cos, "cos(a)", NARROW, 4096, within(t, fabs(x) <= PI, 1, cos(x))) \
    X(tan, "tan(a)", NARROW, 20000, within(t, fabs(x) <= 1, 1, tan(x))) \
    X(asin, "asin(a)", NARROW, 4096, within(t, true, 1, asin(x))) \
    X(acos, "acos(a)", NARROW, 4096, within(t, true, 1, acos(x))) \
    X(atan, "atan(a)", NARROW, 4096, atan(x)) \
    X(atan2, "atan2(a, b)", NARROW, 4096, \
      within(t, x && y && SMALL && fabs(y) < 9, 0, atan2(x, y))) \
    X(sinh, "sinh(a)", NARROW, 32, within(t, SMALL, 1, sinh(x))) \
    X(cosh, "cosh(a)", NARROW, 32, within(t, SMALL, 1, cosh(x))) \
    X(tanh, "tanh(a)", NARROW, 84, within(t, SMALL, 1, tanh(x))) \
    X(asinh, "asinh(a)", NARROW, 256, within(t, SMALL, 1, asinh(x))) \
    X(acosh, "acosh(a)", NARROW, 32, within(t, SMALL && x != 1, 1, acosh(x))) \
    X(atanh, "atanh(a)", NARROW, 32, within(t, true, 1, atanh(x)))

#define X(name, expression, kinds, reference) \
    static Whole whole_##name(Case *t) { \
        __attribute__((unused)) Whole a = t->a, b = t->b, c = t->c; \
        return reference; \
    }
WHOLE_OPERATIONS(X)
#undef X
#define X(name, expression, kinds, ulps, reference) \
    static Real real_##name(Case *t) { \
        __attribute__((unused)) Real x = t->x, y = t->y, z = t->z; \
        return reference; \
    }
REAL_OPERATIONS(X)
#undef X

const Operation operations[] = {
#define X(name, expression, kinds, reference) {expression, kinds, whole_##name},
    WHOLE_OPERATIONS(X)
#undef X
#define X(name, expression, kinds, ulps, reference) {expression, kinds, NULL, real_##name, ulps},
    REAL_OPERATIONS(X)
#undef X
};
// clang-format on

const size_t operation_count = COUNT_OF(operations);
