// Exponentials, logarithms and powers.
const ROOT_HALF = ONE - (1u << EXPONENT_SHIFT) + u32(0.41421356 * Real(1u << EXPONENT_SHIFT));

// For |r| up to ln(2) / 2.
fn exp_near_zero(r: Real) -> Real {
    return 1.0 + fma(r * r, exp_series(r), r);
}

// exp(x) is 2^k exp(x - k ln(2)), with the whole number k that makes the second argument least.
fn exp_scaled(unlimited: Real) -> Scaled {
    let x = limit(unlimited, EXPONENT_LIMIT);
    let k = round_product(x, LOG2_E);
    return Scaled(exp_near_zero(fma(k, -LN2_LOW, fma(k, -LN2_HIGH, x))), to_integer(k));
}

fn real_exp(x: Real) -> Real {
    let e = exp_scaled(x);
    return scale(e.significand, e.exponent);
}

fn real_exp2(unlimited: Real) -> Real {
    let x = limit(unlimited, EXPONENT_LIMIT);
    let k = round(x);
    return scale(exp_near_zero((x - k) * (LN2_HIGH + LN2_LOW)), to_integer(k));
}

// f - log(1 + f), for 1 + f within a factor of sqrt(2) of 1. With s = f / (2 + f), the logarithm is
// 2 atanh(s), and 2s is f - s f. So the error of s reaches only this small correction.
fn log_shortfall(f: Real) -> Real {
    let s = quotient(f, 2.0 + f);
    let z = s * s;
    return s * fma(-z, log_series(z), f);
}

// log(2^exponent (1 + f))
fn log_of_parts(f: Real, exponent: i32) -> Real {
    let k = Real(exponent);
    return fma(k, LN2_HIGH, f - fma(k, -LN2_LOW, log_shortfall(f)));
}

fn with_log_specials(x: Real, logarithm: Real) -> Real {
    let special = select(select(x, not_a_number(), x < 0.0), -infinity(), x == 0.0);
    return select(special, logarithm, is_finite(x) & (x > 0.0));
}

fn real_log(x: Real) -> Real {
    let parts = split_from(x, ROOT_HALF);
    return with_log_specials(x, log_of_parts(parts.significand - 1.0, parts.exponent));
}

fn real_log2(x: Real) -> Real {
    let parts = split_from(x, ROOT_HALF);
    let f = parts.significand - 1.0;
    return with_log_specials(x, fma(f - log_shortfall(f), LOG2_E, Real(parts.exponent)));
}

// The logarithm of an ordinary x > 0, with as many more bits as an exponent has. The first two terms
// of 2 atanh(s) are kept in twice the precision.
fn wide_log(x: Real) -> Wide {
    let parts = split_from(x, ROOT_HALF);
    let f = parts.significand - 1.0;
    let divisor = exact_ordered_sum(2.0, f);
    let inverse = reciprocal(divisor.high);
    let s = f * inverse;
    let s_low = fma(-s, divisor.low, residual(f, s, divisor.high)) * inverse;

    let square = exact_product(s, s);
    let z = square.high;
    let cube = exact_product(z, s);
    let third = exact_product(cube.high, TWO_THIRDS_HIGH);
    var low = fma(cube.high, fma(z, long_log_series(z), TWO_THIRDS_LOW), third.low);
    low = fma(fma(square.low, s, cube.low), TWO_THIRDS_HIGH, low);
    // The derivative of 2 atanh(s) is 2 / (1 - z).
    low = fma(s_low + s_low, fma(z, z, z) + 1.0, low);

    let k = Real(parts.exponent);
    let near = exact_ordered_sum(s + s, third.high);
    let whole = exact_ordered_sum(k * LN2_HIGH, near.high);
    return exact_ordered_sum(whole.high, fma(k, LN2_LOW, low + near.low) + whole.low);
}

// It errs by under half an ULP before its last rounding, so that a power such as 10^3 is exact.
fn wide_exp(x: Wide) -> Real {
    let high = limit(x.high, EXPONENT_LIMIT);
    let k = round_product(high, LOG2_E);
    let low = select(0.0, x.low, high == x.high);
    let r = exact_sum(fma(k, -LN2_HIGH, high), fma(k, -LN2_LOW, low));
    let linear = exact_ordered_sum(1.0, r.high);
    let rest = fma(r.high * r.high, exp_series(r.high), fma(r.low, linear.high, linear.low));
    return scale(linear.high + rest, to_integer(k));
}

fn real_pow(x: Real, y: Real) -> Real {
    // Beyond this bound every power but those of 1 overflows or vanishes.
    let bounded = limit(y, 4096.0 / EPSILON);
    let logarithm = wide_log(abs(x));
    let product = exact_product(bounded, logarithm.high);
    var power = wide_exp(Wide(product.high, fma(bounded, logarithm.low, product.low)));
    power = select(select(0.0, infinity(), (x == 0.0) == (y < 0.0)), power, is_ordinary(x));

    let whole = trunc(y) == y;
    let odd = whole & (trunc(0.5 * y) != 0.5 * y);
    power = flip_sign(power, select(0u, high_word(x), odd));
    let undefined = is_nan(x) | is_nan(y) | ((x < 0.0) & is_finite(x) & !whole);
    return select(select(power, not_a_number(), undefined), 1.0, (y == 0.0) | (x == 1.0));
}
