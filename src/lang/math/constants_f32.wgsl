// Written by constants.py.
const LN2_HIGH: Real = 0x1.62e4p-1;
const LN2_LOW: Real = 0x1.7f7d1cp-20;
const HALF_PI_HIGH: Real = 0x1.921fb6p+0;
const HALF_PI_LOW: Real = -0x1.777a5cp-25;
const TWO_THIRDS_HIGH: Real = 0x1.555556p-1;
const TWO_THIRDS_LOW: Real = -0x1.555556p-26;
const LOG2_E: Real = 0x1.715476p+0;
const TWO_OVER_PI: Real = 0x1.45f306p-1;
const HALF_PI_FUSED =
    vec4<Real>(0x1.921fb6p+0, -0x1.777a5cp-25, -0x1.ee59dap-50, 0x1.98a2ep-77);
const HALF_PI_UNFUSED =
    vec4<Real>(0x1.922p+0, -0x1.2cp-18, 0x1.11p-26, 0x1.68c234p-39);

// The digits of 2/pi, and the binary places of x 2/pi that the hardest x needs.
const DIGIT_BITS = 12;
const REDUCTION_PLACES = 58;
const TWO_OVER_PI_DIGITS = array<Real, 18>(
    2607, 2435, 1764, 3652, 338, 2556, 629, 2001, 3923,
    1245, 3085, 2914, 2393, 2364, 1081, 65, 4069, 355,
);

// exp(x) = 1 + x + x^2 P(x), for |x| <= 0.35.
fn exp_series(z: Real) -> Real {
    var p: Real = 0x1.686afcp-10;
    p = fma(p, z, 0x1.124176p-7);
    p = fma(p, z, 0x1.555b94p-5);
    p = fma(p, z, 0x1.555486p-3);
    p = fma(p, z, 0x1.fffff8p-2);
    return p;
}

// 2 atanh(x) = 2x + x^3 P(x^2), for |x| <= 0.172.
fn log_series(z: Real) -> Real {
    var p: Real = 0x1.31fdecp-2;
    p = fma(p, z, 0x1.995db2p-2);
    p = fma(p, z, 0x1.55557cp-1);
    return p;
}

// 2 atanh(x) = 2x + 2x^3/3 + x^5 P(x^2), for |x| <= 0.172.
fn long_log_series(z: Real) -> Real {
    var p: Real = 0x1.dfe52cp-3;
    p = fma(p, z, 0x1.2450fcp-2);
    p = fma(p, z, 0x1.999a04p-2);
    return p;
}

// cos(x) = 1 + x^2 P(x^2), for |x| <= 0.8.
fn cos_series(z: Real) -> Real {
    var p: Real = 0x1.98ccd6p-16;
    p = fma(p, z, -0x1.6c06acp-10);
    p = fma(p, z, 0x1.55553ap-5);
    p = fma(p, z, -0x1p-1);
    return p;
}

// sin(x) = x + x^3 P(x^2), for |x| <= 0.8.
fn sin_series(z: Real) -> Real {
    var p: Real = -0x1.98fac6p-13;
    p = fma(p, z, 0x1.11065ep-7);
    p = fma(p, z, -0x1.555542p-3);
    return p;
}

// tan(x) = x + x^3 P(x^2), for |x| <= 0.8.
fn tan_series(z: Real) -> Real {
    var p: Real = 0x1.3f09b4p-7;
    p = fma(p, z, 0x1.4bcc88p-9);
    p = fma(p, z, 0x1.963974p-6);
    p = fma(p, z, 0x1.b4b79ap-5);
    p = fma(p, z, 0x1.113416p-3);
    p = fma(p, z, 0x1.5554cp-2);
    return p;
}

// asin(x) = x + x^3 P(x^2), for |x| <= 0.5.
fn asin_series(z: Real) -> Real {
    var p: Real = 0x1.58d7b2p-5;
    p = fma(p, z, 0x1.8cd42ep-6);
    p = fma(p, z, 0x1.746dc6p-5);
    p = fma(p, z, 0x1.33027ap-4);
    p = fma(p, z, 0x1.5555c8p-3);
    return p;
}

// atan(x) = x + x^3 P(x^2), for |x| <= 1.
fn atan_series(z: Real) -> Real {
    var p: Real = 0x1.748c94p-9;
    p = fma(p, z, -0x1.07044cp-6);
    p = fma(p, z, 0x1.5dc9cp-5);
    p = fma(p, z, -0x1.338e4p-4);
    p = fma(p, z, 0x1.b40b3p-4);
    p = fma(p, z, -0x1.22efdp-3);
    p = fma(p, z, 0x1.9975aap-3);
    p = fma(p, z, -0x1.5554cap-2);
    return p;
}

// sinh(x) = x + x^3 P(x^2), for |x| <= 1.
fn sinh_series(z: Real) -> Real {
    var p: Real = 0x1.ab472cp-13;
    p = fma(p, z, 0x1.10f73cp-7);
    p = fma(p, z, 0x1.555598p-3);
    return p;
}

// tanh(x) = x + x^3 P(x^2), for |x| <= 0.625.
fn tanh_series(z: Real) -> Real {
    var p: Real = -0x1.7507acp-8;
    p = fma(p, z, 0x1.51f0fp-6);
    p = fma(p, z, -0x1.b83322p-5);
    p = fma(p, z, 0x1.1106d6p-3);
    p = fma(p, z, -0x1.555532p-2);
    return p;
}
