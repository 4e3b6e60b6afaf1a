// The length and direction of a vector, whose squares may overflow or underflow. Only the first
// `count` components are used, and that is a constant wherever these are called.
const GROW = ldexp(Real(1), BIAS - FRACTION_BITS - 4);
const SHRINK = ldexp(Real(1), -BIAS / 2 - 3);

fn sum_of_squares(v: vec4<Real>, count: u32) -> Real {
    var sum = fma(v.y, v.y, v.x * v.x);
    sum = select(sum, fma(v.z, v.z, sum), count > 2u);
    return select(sum, fma(v.w, v.w, sum), count > 3u);
}

fn is_extreme(sum: Real) -> bool {
    const LEAST = u32(FRACTION_BITS + 4) << EXPONENT_SHIFT; // the high word of 1 / GROW
    return high_word(sum) - LEAST >= INFINITE - LEAST;
}

fn times(v: vec4<Real>, factor: Real) -> vec4<Real> {
    return vec4(v.x * factor, v.y * factor, v.z * factor, v.w * factor);
}

fn real_length(x: Real, y: Real, z: Real, w: Real, count: u32) -> Real {
    var sum = sum_of_squares(vec4(x, y, z, w), count);
    var undo: Real = 1.0;
    if is_extreme(sum) {
        undo = select(1.0 / GROW, 1.0 / SHRINK, sum > 1.0);
        sum = sum_of_squares(times(vec4(x, y, z, w), select(GROW, SHRINK, sum > 1.0)), count);
    }
    return real_sqrt(sum) * undo;
}

fn real_normalize(x: Real, y: Real, z: Real, w: Real, count: u32) -> vec4<Real> {
    var v = vec4(x, y, z, w);
    var sum = sum_of_squares(v, count);
    if is_extreme(sum) {
        // The length stays above 1, or a small component could underflow where its result would not.
        const TRIM = ldexp(Real(1), -BIAS / 4);
        let shrink = select(SHRINK, TRIM, is_finite(sum_of_squares(times(v, TRIM), count)));
        v = times(v, select(GROW, shrink, sum > 1.0));
        sum = sum_of_squares(v, count);
    }
    if HAS_INVERSE_ROOT {
        return times(v, inverseSqrt(sum));
    }
    return times(v, real_divide(1.0, real_sqrt(sum)));
}
