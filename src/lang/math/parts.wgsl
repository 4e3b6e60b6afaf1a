// Functions that take a number apart, or scale it. All are exact, but for a denormal from ldexp.

// Long division of the significands, with nearly a whole significand for each digit. A digit may be
// one too large, which leaves a negative remainder that is still exact.
fn real_remainder(x: Real, y: Real) -> Real {
    let top = split(abs(x));
    let bottom = split(abs(y));
    let inverse = reciprocal(bottom.significand);
    var rest = top.significand;
    var places = max(top.exponent - bottom.exponent, 0);
    loop {
        let step = min(places, FRACTION_BITS - 4);
        rest *= power_of_two(step);
        rest = residual(rest, round_product(rest, inverse), bottom.significand);
        places -= step;
        continuing {
            break if places == 0;
        }
    }
    rest = select(rest, rest + bottom.significand, rest < 0.0);
    let result = select(copy_sign(scale(rest, bottom.exponent), x), x, abs(x) < abs(y));
    return select(not_a_number(), result, is_finite(x) & (y != 0.0) & !is_nan(y));
}

fn real_ldexp(x: Real, n: i32) -> Real {
    let parts = split(x);
    let exponent = parts.exponent + clamp(n, -2 * EXPONENT_LIMIT, 2 * EXPONENT_LIMIT);
    return select(x, scale_far(parts.significand, exponent), is_ordinary(x));
}

// The fraction and the exponent.
fn real_frexp(x: Real) -> vec2<Real> {
    let parts = split_from(x, ONE - (1u << EXPONENT_SHIFT));
    return vec2(select(x, parts.significand, is_ordinary(x)),
                select(0.0, Real(parts.exponent), is_ordinary(x)));
}

// The fraction and the whole part.
fn real_modf(x: Real) -> vec2<Real> {
    let whole = trunc(x);
    return vec2(copy_sign(select(x - whole, 0.0, magnitude(x) == INFINITE), x), whole);
}
