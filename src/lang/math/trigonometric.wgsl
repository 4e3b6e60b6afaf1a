// The trigonometric functions and their inverses.

// An angle as whole quarter turns, of which only the last two bits count, and about ±pi/4 more.
struct Angle {
    quarters: u32,
    rest: Real,
}

// Adds an exact number of quarter turns to a fraction of one. The whole turns go first, exactly.
fn add_quarters(fraction: Wide, term: Real, quarters: ptr<function, Real>) -> Wide {
    let sum = exact_sum(fraction.high, fma(-4.0, round(0.25 * term), term));
    let whole = round(sum.high);
    *quarters += whole;
    return exact_sum(sum.high - whole, sum.low + fraction.low);
}

// Payne and Hanek's reduction. It multiplies by 2/pi a digit at a time, and leaves out the leading
// digits, which give only whole turns.
fn reduce_far(a: Real) -> Angle {
    let parts = split(a);
    let upper = upper_half(parts.significand);
    var index = u32(max(parts.exponent - FRACTION_BITS - 2, 0)) / DIGIT_BITS;
    var place = parts.exponent - DIGIT_BITS * i32(index + 1u);
    var fraction = Wide(0.0, 0.0);
    var quarters: Real = 0.0;
    loop {
        let digit = TWO_OVER_PI_DIGITS[index] * power_of_two(place);
        fraction = add_quarters(fraction, upper * digit, &quarters);
        fraction = add_quarters(fraction, (parts.significand - upper) * digit, &quarters);
        index++;
        place -= DIGIT_BITS;
        continuing {
            break if place + DIGIT_BITS <= -REDUCTION_PLACES;
        }
    }
    let low = fma(fraction.low, HALF_PI_HIGH, fraction.high * HALF_PI_LOW);
    return Angle(u32(to_integer(quarters)), fma(fraction.high, HALF_PI_HIGH, low));
}

// Cody and Waite's reduction, for a >= 0. An infinity becomes NaN.
fn reduce(a: Real) -> Angle {
    const PARTS = select(HALF_PI_UNFUSED, HALF_PI_FUSED, FUSED_FMA);
    const FAR = u32(BIAS + NEAR_ANGLE_BITS) << EXPONENT_SHIFT;
    let k = round_product(a, TWO_OVER_PI);
    var quarters = u32(to_integer(k));
    var rest = fma(k, -PARTS.z, fma(k, -PARTS.y, fma(k, -PARTS.x, a)));
    if !FUSED_FMA {
        rest = fma(k, -PARTS.w, rest);
    }
    if high_word(a) - FAR < INFINITE - FAR {
        let far = reduce_far(a);
        quarters = far.quarters;
        rest = far.rest;
    }
    return Angle(quarters, rest);
}

// The sine, cosine and tangent. A kernel that wants several of them reduces the angle once, and
// those that it does not want are dead code.
fn real_circular(x: Real) -> vec3<Real> {
    let angle = reduce(abs(x));
    let z = angle.rest * angle.rest;
    let odd = fma(angle.rest * z, sin_series(z), angle.rest);
    let even = fma(z, cos_series(z), 1.0);
    let swapped = (angle.quarters & 1u) != 0u;
    let sine = select(odd, even, swapped);
    let cosine = select(even, odd, swapped);
    // The quotient of those two would add up their errors.
    let slope = fma(angle.rest * z, tan_series(z), angle.rest);
    let tangent = select(slope, reciprocal(slope), swapped);
    return vec3(flip_sign(sine, (angle.quarters << 30u) ^ high_word(x)),
                flip_sign(cosine, (angle.quarters + 1u) << 30u),
                flip_sign(tangent, (angle.quarters << 31u) ^ high_word(x)));
}

// quarters pi/2 - angle
fn from_quarters(quarters: Real, angle: Real) -> Real {
    return quarters * HALF_PI_HIGH - (angle - quarters * HALF_PI_LOW);
}

// asin(a) for a up to 1/2. Beyond that it is acos(a), which is 2 asin(sqrt((1 - a) / 2)).
fn arc_from_nearer_axis(a: Real) -> Real {
    let steep = a > 0.5;
    let z = select(a * a, fma(a, -0.5, 0.5), steep);
    let s = select(a, 2.0 * real_sqrt(select(0.25, z, steep)), steep);
    return fma(s * z, asin_series(z), s);
}

fn real_asin(x: Real) -> Real {
    let arc = arc_from_nearer_axis(abs(x));
    return copy_sign(select(arc, from_quarters(1.0, arc), abs(x) > 0.5), x);
}

fn real_acos(x: Real) -> Real {
    let arc = arc_from_nearer_axis(abs(x));
    let steep = select(arc, from_quarters(2.0, arc), x < 0.0);
    return select(from_quarters(1.0, copy_sign(arc, x)), steep, abs(x) > 0.5);
}

// atan(t), or atan(1 / t), for t from 0 to 1.
fn arc_of_slope(t: Real, inverted: bool) -> Real {
    let arc = fma(t * (t * t), atan_series(t * t), t);
    return select(arc, from_quarters(1.0, arc), inverted);
}

fn real_atan(x: Real) -> Real {
    let a = abs(x);
    let steep = a > 1.0;
    return copy_sign(arc_of_slope(select(a, reciprocal(min(a, 0x1p64)), steep), steep), x);
}

fn real_atan2(y: Real, x: Real) -> Real {
    let steep = abs(y) > abs(x);
    var slope = real_divide(abs(select(y, x, steep)), abs(select(x, y, steep)));
    // Two zeros lie on the axis, and two infinities on the diagonal.
    slope = select(slope, select(Real(1), 0.0, x == 0.0), abs(x) == abs(y));
    let arc = arc_of_slope(slope, steep);
    return copy_sign(select(arc, from_quarters(2.0, arc), high_word(x) >= SIGN), y);
}
