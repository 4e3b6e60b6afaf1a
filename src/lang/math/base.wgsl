// What every function of the library builds on.
//
// library.c puts these constants of the device ahead of this file:
//   FUSED_FMA        fma is known to round once. Otherwise it may round once or twice.
//   IEEE_DIVISION    `/` and sqrt are correctly rounded.
//   HAS_INVERSE_ROOT inverseSqrt is within 2 ULP, and quicker than dividing by a root.
//
// Nothing here is fused or regrouped behind the code's back. The code works whether or not the
// device flushes denormals. It chooses with select, so that it vectorises, and branches only to
// paths that are rarely taken.
const SIGN = 0x80000000u;
const ONE = u32(BIAS) << EXPONENT_SHIFT;
const INFINITE = u32(2 * BIAS + 1) << EXPONENT_SHIFT;
const FRACTION_MASK = (1u << EXPONENT_SHIFT) - 1u;
// A number near 1 overflows, or vanishes, when it is scaled by 2 to this power.
const EXPONENT_LIMIT = BIAS + FRACTION_BITS + 10;
// A sum with this has the units in its lowest bit.
const ROUNDER = 1.5 / EPSILON;

fn infinity() -> Real {
    return with_high_word(0.0, INFINITE);
}

fn not_a_number() -> Real {
    return with_high_word(0.0, INFINITE | FRACTION_MASK);
}

// These look at bits, since a driver may assume that a float is always finite.
fn is_nan(x: Real) -> bool {
    return magnitude(x) > INFINITE;
}

fn is_finite(x: Real) -> bool {
    return (high_word(x) & ~SIGN) < INFINITE;
}

fn is_ordinary(x: Real) -> bool {
    return is_finite(x) & (x != 0.0);
}

// Negates x if the top bit of `word` is set.
fn flip_sign(x: Real, word: u32) -> Real {
    return with_high_word(x, high_word(x) ^ (word & SIGN));
}

fn copy_sign(x: Real, sign_of: Real) -> Real {
    return with_high_word(x, (high_word(x) & ~SIGN) | (high_word(sign_of) & SIGN));
}

// Unlike clamp, it keeps a NaN.
fn limit(x: Real, bound: Real) -> Real {
    return select(x, copy_sign(bound, x), abs(x) > bound);
}

// The whole number nearest to a small product. On a GPU this is quicker than round().
fn round_product(a: Real, b: Real) -> Real {
    return fma(a, b, ROUNDER) - ROUNDER;
}

fn power_of_two(n: i32) -> Real {
    return with_high_word(0.0, u32(n + BIAS) << EXPONENT_SHIFT);
}

// x 2^n, for x near 1 and n up to twice as large as an exponent. Only the second product can round.
fn scale(x: Real, n: i32) -> Real {
    return x * power_of_two(n >> 1u) * power_of_two(n - (n >> 1u));
}

fn scale_far(x: Real, n: i32) -> Real {
    return scale(x, clamp(n, -EXPONENT_LIMIT, EXPONENT_LIMIT));
}

struct Scaled {
    significand: Real,
    exponent: i32,
}

// An ordinary x as a power of two times a number that is at least, but less than twice, the number
// whose high word is `least`. The significand keeps the sign.
fn split_from(x: Real, least: u32) -> Scaled {
    let denormal = (high_word(x) & INFINITE) == 0u;
    let normal = select(x, x * (1.0 / EPSILON), denormal);
    let exponent = i32((high_word(normal) & ~SIGN) - least) >> EXPONENT_SHIFT;
    let significand = with_high_word(normal, high_word(normal) - (u32(exponent) << EXPONENT_SHIFT));
    return Scaled(significand, exponent - select(0, FRACTION_BITS, denormal));
}

fn split(x: Real) -> Scaled {
    return split_from(x, ONE);
}

// A number with twice the precision, as an unevaluated sum.
struct Wide {
    high: Real,
    low: Real,
}

fn exact_sum(a: Real, b: Real) -> Wide {
    let sum = a + b;
    let from_b = sum - a;
    return Wide(sum, (a - (sum - from_b)) + (b - from_b));
}

// The same, where a is zero or no smaller than b.
fn exact_ordered_sum(a: Real, b: Real) -> Wide {
    let sum = a + b;
    return Wide(sum, b - (sum - a));
}

// Without a fused fma this is Dekker's product.
fn exact_product(a: Real, b: Real) -> Wide {
    let product = a * b;
    if FUSED_FMA {
        return Wide(product, fma(a, b, -product));
    }
    let a1 = upper_half(a);
    let b1 = upper_half(b);
    let a2 = a - a1;
    let b2 = b - b1;
    return Wide(product, fma(a2, b2, fma(a2, b1, fma(a1, b2, fma(a1, b1, -product)))));
}

// c - a b, with one rounding, where the two nearly cancel.
fn residual(c: Real, a: Real, b: Real) -> Real {
    if FUSED_FMA {
        return fma(-a, b, c);
    }
    let product = exact_product(a, b);
    return (c - product.high) - product.low;
}

// These two take a divisor within 2^±100. The quotient is out by barely more than half an ULP.
fn reciprocal(x: Real) -> Real {
    if IEEE_DIVISION {
        return 1.0 / x;
    }
    let y = rough_reciprocal(x);
    return fma(y, fma(-x, y, 1.0), y);
}

fn quotient(a: Real, b: Real) -> Real {
    if IEEE_DIVISION {
        return a / b;
    }
    let y = reciprocal(b);
    let q = a * y;
    return fma(residual(a, q, b), y, q);
}
