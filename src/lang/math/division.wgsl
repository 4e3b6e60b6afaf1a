// Correctly rounded division and square root, from a device's approximate ones.

// With a fused fma, one correction of an f32 rounds it correctly. Otherwise the result may be the
// wrong one of two neighbours, and exact residuals decide between them.
const NEEDS_CHECK = !FUSED_FMA || FRACTION_BITS > 23;

// The next number above x, or below it if the top bit of `word` is set.
fn neighbour(x: Real, word: u32) -> Real {
    return x + flip_sign(abs(x) * (EPSILON / 2.0 * (1.0 + EPSILON)), word);
}

// For operands within 2^±48, so that no residual underflows.
fn divide_moderate(a: Real, b: Real) -> Real {
    let q = quotient(a, b);
    if !NEEDS_CHECK {
        return q;
    }
    let rest = residual(a, q, b);
    let other = neighbour(q, high_word(rest) ^ high_word(b));
    return select(q, other, abs(fma(q - other, b, rest)) < abs(rest));
}

fn divide_extreme(a: Real, b: Real) -> Real {
    let top = split(a);
    let bottom = split(b);
    let n = clamp(top.exponent - bottom.exponent, -EXPONENT_LIMIT, EXPONENT_LIMIT);
    var q = divide_moderate(top.significand, bottom.significand);

    // A denormal is rounded a second time. Where that looks like a tie, the residual breaks it.
    let lost = q - scale(scale(q, n), -n);
    let beyond = residual(top.significand, q, bottom.significand) * bottom.significand * lost > 0.0;
    let tie = abs(lost) == power_of_two(max(-BIAS - FRACTION_BITS - n, 1 - BIAS));
    q = select(q, q + lost, tie & beyond);

    // With a zero, an infinity or a NaN, only the other operand's sign matters.
    let special = f32(select(a, top.significand, is_ordinary(a))) /
                  f32(select(b, bottom.significand, is_ordinary(b)));
    return select(Real(special), scale(q, n), is_ordinary(a) & is_ordinary(b));
}

fn real_divide(a: Real, b: Real) -> Real {
    if IEEE_DIVISION {
        return a / b;
    }
    var q = divide_moderate(a, b);
    if (min(abs(a), abs(b)) < 0x1p-48) | (max(abs(a), abs(b)) > 0x1p48) {
        q = divide_extreme(a, b);
    }
    return q;
}

// For x within 2^±72.
fn root_moderate(x: Real) -> Real {
    let y = rough_inverse_root(x);
    let rough = x * y;
    let s = fma(residual(x, rough, rough), 0.5 * y, rough);
    if !NEEDS_CHECK {
        return s;
    }
    // The root is nearer to the larger of two neighbours just when x exceeds their product.
    let rest = residual(x, s, s);
    let other = neighbour(s, high_word(rest));
    return select(min(s, other), max(s, other), fma(s - other, s, rest) > 0.0);
}

fn real_sqrt(x: Real) -> Real {
    if IEEE_DIVISION {
        return sqrt(x);
    }
    var s = root_moderate(x);
    if high_word(x) - (ONE - (72u << EXPONENT_SHIFT)) >= 144u << EXPONENT_SHIFT {
        let parts = split(x);
        s = root_moderate(parts.significand * power_of_two(parts.exponent & 1));
        s = select(x, s * power_of_two(parts.exponent >> 1u), is_ordinary(x));
        s = select(s, not_a_number(), x < 0.0);
    }
    return s;
}
