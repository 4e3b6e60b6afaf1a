// What the library knows of f64; f32.wgsl says what each name means. A device may have f64 without
// 64-bit integers, so bits are handled as two words.
alias Real = f64;
const BIAS = 1023;
const FRACTION_BITS = 52;
const EXPONENT_SHIFT = 20u;
const EPSILON: Real = 0x1p-52;
const NEAR_ANGLE_BITS = select(20, 31, FUSED_FMA);

fn high_word(x: Real) -> u32 {
    return bitcast<vec2u>(x).y;
}

fn with_high_word(x: Real, word: u32) -> Real {
    return bitcast<Real>(vec2u(bitcast<vec2u>(x).x, word));
}

fn magnitude(x: Real) -> u32 {
    return (high_word(x) & ~SIGN) | min(bitcast<vec2u>(x).x, 1u);
}

fn to_integer(whole: Real) -> i32 {
    return bitcast<vec2i>(whole + ROUNDER).x;
}

// Veltkamp's split, which rounds, so that both halves fit in 26 bits.
fn upper_half(x: Real) -> Real {
    let spread = x * (0x1p27 + 1.0);
    return spread - (spread - x);
}

// Vulkan and OpenGL promise no more of f64 than of f32, so these start from f32 and take Newton's
// steps.
fn rough_reciprocal(x: Real) -> Real {
    let y = Real(1.0 / f32(x));
    return fma(y, fma(-x, y, 1.0), y);
}

fn rough_inverse_root(x: Real) -> Real {
    let y = Real(inverseSqrt(f32(x)));
    let error = fma(-x * y, y, 1.0);
    return fma(y * error, fma(error, 0.375, 0.5), y);
}
