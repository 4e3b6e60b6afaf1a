// The hyperbolic functions and their inverses.

// Past this, 1 is lost beside the square of a number.
const LARGE = ldexp(Real(1), FRACTION_BITS / 2 + 3);

// (exp(a) + sign exp(-a)) / 2, which stays finite a little longer than exp(a) does.
fn half_exponentials(a: Real, sign: Real) -> Real {
    let e = exp_scaled(a);
    let half = scale(e.significand, e.exponent - 1);
    return fma(0.25 * sign, reciprocal(min(half, LARGE * LARGE)), half);
}

fn real_sinh(x: Real) -> Real {
    let a = abs(x);
    let near = fma(a * (a * a), sinh_series(a * a), a);
    return copy_sign(select(half_exponentials(a, -1.0), near, a < 1.0), x);
}

fn real_cosh(x: Real) -> Real {
    return half_exponentials(abs(x), 1.0);
}

fn real_tanh(x: Real) -> Real {
    let a = abs(x);
    let near = fma(a * (a * a), tanh_series(a * a), a);
    let e = exp_scaled(2.0 * limit(a, 24.0)); // by then the result has rounded to 1
    let far = fma(-2.0, reciprocal(fma(e.significand, power_of_two(e.exponent), 1.0)), 1.0);
    return copy_sign(select(far, near, a < 0.625), x);
}

// log(2^exponent (1 + u)), for u >= 0. The sum 1 + u gives only the scale, since it loses bits of u.
fn log_one_plus(u: Real, exponent: i32) -> Real {
    let k = i32(high_word(1.0 + u) - ROOT_HALF) >> EXPONENT_SHIFT;
    let unit = power_of_two(-k);
    return log_of_parts(fma(u, unit, unit - 1.0), k + exponent);
}

// log(1 + u) where a is moderate, and log(2a) where it is large.
fn inverse_hyperbolic(a: Real, u: Real) -> Real {
    let large = a > LARGE;
    let logarithm = log_one_plus(select(u, fma(a, 0.125, -1.0), large), select(0, 4, large));
    return select(a, logarithm, is_finite(a));
}

fn real_asinh(x: Real) -> Real {
    let a = min(abs(x), LARGE);
    let u = a + quotient(a * a, 1.0 + real_sqrt(fma(a, a, 1.0)));
    return copy_sign(inverse_hyperbolic(abs(x), u), x);
}

fn real_acosh(x: Real) -> Real {
    let t = min(x, LARGE) - 1.0;
    return select(inverse_hyperbolic(x, t + real_sqrt(fma(t, t, t + t))), not_a_number(), x < 1.0);
}

fn real_atanh(x: Real) -> Real {
    let a = abs(x);
    let inside = 0.5 * log_one_plus(quotient(a + a, 1.0 - a), 0);
    let outside = select(not_a_number(), infinity(), magnitude(x) == ONE);
    return copy_sign(select(outside, inside, magnitude(x) < ONE), x);
}
