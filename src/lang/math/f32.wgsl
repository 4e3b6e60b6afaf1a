// What the library knows of f32. f64.wgsl gives the same names, and all other files serve both.
alias Real = f32;
const BIAS = 127;
const FRACTION_BITS = 23;
const EXPONENT_SHIFT = 23u; // in the high word
const EPSILON: Real = 0x1p-23;
// The arguments that a few parts of pi/2 can reduce are below 2 to this power.
const NEAR_ANGLE_BITS = select(11, 17, FUSED_FMA);

// The word that holds the sign and the exponent.
fn high_word(x: Real) -> u32 {
    return bitcast<u32>(x);
}

fn with_high_word(x: Real, word: u32) -> Real {
    return bitcast<Real>(word);
}

// Orders |x| against numbers, such as infinity, whose other bits are all in the high word.
fn magnitude(x: Real) -> u32 {
    return high_word(x) & ~SIGN;
}

// Of a small whole number.
fn to_integer(whole: Real) -> i32 {
    return bitcast<i32>(whole + ROUNDER) - 0x4b400000;
}

// The product of two such halves, or of what they leave, is exact.
fn upper_half(x: Real) -> Real {
    return bitcast<Real>(bitcast<u32>(x) & 0xfffff000u);
}

// These two are right but for their last few bits, for x within 2^±126.
fn rough_reciprocal(x: Real) -> Real {
    return 1.0 / x;
}

fn rough_inverse_root(x: Real) -> Real {
    return inverseSqrt(x);
}
