// Written by constants.py.
const LN2_HIGH: Real = 0x1.62e42fefa38p-1;
const LN2_LOW: Real = 0x1.ef35793c7673p-45;
const HALF_PI_HIGH: Real = 0x1.921fb54442d18p+0;
const HALF_PI_LOW: Real = 0x1.1a62633145c07p-54;
const TWO_THIRDS_HIGH: Real = 0x1.5555555555555p-1;
const TWO_THIRDS_LOW: Real = 0x1.5555555555555p-55;
const LOG2_E: Real = 0x1.71547652b82fep+0;
const TWO_OVER_PI: Real = 0x1.45f306dc9c883p-1;
const HALF_PI_FUSED =
    vec4<Real>(0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54, -0x1.f1976b7ed8fbcp-110, 0x1.4cf98e804177dp-164);
const HALF_PI_UNFUSED =
    vec4<Real>(0x1.921fb544p+0, 0x1.0b462p-34, -0x1.cb3b399ep-55, 0x1.1701b839a252p-88);

// The digits of 2/pi, and the binary places of x 2/pi that the hardest x needs.
const DIGIT_BITS = 24;
const REDUCTION_PLACES = 119;
const TWO_OVER_PI_DIGITS = array<Real, 50>(
    10680707, 7228996, 1387004, 2578385, 16069853, 12639074, 9804092, 4427841, 16666979,
    11263675, 12935607, 2387514, 4345298, 14681673, 3074569, 13734428, 16653803, 1880361,
    10960616, 8533493, 3062596, 8710556, 7349940, 6258241, 3772886, 3769171, 3798172,
    8675211, 12450088, 3874808, 9961438, 366607, 15675153, 9132554, 7151469, 3571407,
    2607881, 12013382, 4155038, 6285869, 7677882, 13102053, 15825725, 473591, 9065106,
    15363067, 6271263, 9264392, 5636912, 4652155,
);

// exp(x) = 1 + x + x^2 P(x), for |x| <= 0.35.
fn exp_series(z: Real) -> Real {
    var p: Real = 0x1.ade8f3eae5f93p-26;
    p = fma(p, z, 0x1.28b3dfdc7bd5dp-22);
    p = fma(p, z, 0x1.71dee683a64f2p-19);
    p = fma(p, z, 0x1.a01992c3d27f2p-16);
    p = fma(p, z, 0x1.a01a0144ecfa4p-13);
    p = fma(p, z, 0x1.6c16c1870a876p-10);
    p = fma(p, z, 0x1.11111111230e8p-7);
    p = fma(p, z, 0x1.555555554f9d1p-5);
    p = fma(p, z, 0x1.555555555550cp-3);
    p = fma(p, z, 0x1.000000000000dp-1);
    return p;
}

// 2 atanh(x) = 2x + x^3 P(x^2), for |x| <= 0.172.
fn log_series(z: Real) -> Real {
    var p: Real = 0x1.2f336a6a8a9dep-3;
    p = fma(p, z, 0x1.399d44e330e5bp-3);
    p = fma(p, z, 0x1.74666a3f2dfc1p-3);
    p = fma(p, z, 0x1.c71c51393cf57p-3);
    p = fma(p, z, 0x1.24924942f079dp-2);
    p = fma(p, z, 0x1.999999997eb4cp-2);
    p = fma(p, z, 0x1.5555555555596p-1);
    return p;
}

// 2 atanh(x) = 2x + 2x^3/3 + x^5 P(x^2), for |x| <= 0.172.
fn long_log_series(z: Real) -> Real {
    var p: Real = 0x1.0e7f9cb0f5ee2p-3;
    p = fma(p, z, 0x1.0f79420d49335p-3);
    p = fma(p, z, 0x1.3b1f36937a696p-3);
    p = fma(p, z, 0x1.745ce83a3e79bp-3);
    p = fma(p, z, 0x1.c71c723270b83p-3);
    p = fma(p, z, 0x1.249249245405ep-2);
    p = fma(p, z, 0x1.9999999999b53p-2);
    return p;
}

// cos(x) = 1 + x^2 P(x^2), for |x| <= 0.8.
fn cos_series(z: Real) -> Real {
    var p: Real = -0x1.8f4bb707e0532p-37;
    p = fma(p, z, 0x1.1ee917631b6aep-29);
    p = fma(p, z, -0x1.27e4f6a2806cdp-22);
    p = fma(p, z, 0x1.a01a019a55c52p-16);
    p = fma(p, z, -0x1.6c16c16c130eap-10);
    p = fma(p, z, 0x1.5555555555531p-5);
    p = fma(p, z, -0x1p-1);
    return p;
}

// sin(x) = x + x^3 P(x^2), for |x| <= 0.8.
fn sin_series(z: Real) -> Real {
    var p: Real = 0x1.5d6bc8d62e07ap-33;
    p = fma(p, z, -0x1.ae5dde9bfa828p-26);
    p = fma(p, z, 0x1.71de34c9e4a4dp-19);
    p = fma(p, z, -0x1.a01a019b47fe1p-13);
    p = fma(p, z, 0x1.111111110f21cp-7);
    p = fma(p, z, -0x1.5555555555545p-3);
    return p;
}

// tan(x) = x + x^3 P(x^2), for |x| <= 0.8.
fn tan_series(z: Real) -> Real {
    var p: Real = 0x1.7bff7c71f0f31p-16;
    p = fma(p, z, -0x1.b78d554b9e3bbp-15);
    p = fma(p, z, 0x1.b260b1295e08p-14);
    p = fma(p, z, -0x1.5fcbf93203808p-15);
    p = fma(p, z, 0x1.35c11d5e7951cp-13);
    p = fma(p, z, 0x1.c6d50b436a38fp-13);
    p = fma(p, z, 0x1.38fa1521986abp-11);
    p = fma(p, z, 0x1.7d3c8a7126dfcp-10);
    p = fma(p, z, 0x1.d6dbc73fab2c4p-9);
    p = fma(p, z, 0x1.226dffc700defp-7);
    p = fma(p, z, 0x1.664f4a5434a73p-6);
    p = fma(p, z, 0x1.ba1ba1b0c3a2bp-5);
    p = fma(p, z, 0x1.111111111d323p-3);
    p = fma(p, z, 0x1.55555555554a4p-2);
    return p;
}

// asin(x) = x + x^3 P(x^2), for |x| <= 0.5.
fn asin_series(z: Real) -> Real {
    var p: Real = 0x1.04988423857dcp-5;
    p = fma(p, z, -0x1.075e260615af7p-6);
    p = fma(p, z, 0x1.3e5f4a3d867cdp-6);
    p = fma(p, z, 0x1.ae257709a147p-8);
    p = fma(p, z, 0x1.8e7d6114b66f4p-7);
    p = fma(p, z, 0x1.c708626d3ef74p-7);
    p = fma(p, z, 0x1.1c6b58785b5bap-6);
    p = fma(p, z, 0x1.6e89fd37ba6e3p-6);
    p = fma(p, z, 0x1.f1c72bdc3e6d2p-6);
    p = fma(p, z, 0x1.6db6db4388328p-5);
    p = fma(p, z, 0x1.333333336d139p-4);
    p = fma(p, z, 0x1.5555555555399p-3);
    return p;
}

// atan(x) = x + x^3 P(x^2), for |x| <= 1.
fn atan_series(z: Real) -> Real {
    var p: Real = -0x1.4a2d8335a6c8cp-16;
    p = fma(p, z, 0x1.c82723c37f4a4p-13);
    p = fma(p, z, -0x1.2ad013b30709ap-10);
    p = fma(p, z, 0x1.f0e937c9bc1eap-9);
    p = fma(p, z, -0x1.291230c4c78e6p-7);
    p = fma(p, z, 0x1.139873a03c8dp-6);
    p = fma(p, z, -0x1.a49a8bedd523dp-6);
    p = fma(p, z, 0x1.1620a4b2a499p-5);
    p = fma(p, z, -0x1.4eb77ffbbc834p-5);
    p = fma(p, z, 0x1.7ea4fd63e7159p-5);
    p = fma(p, z, -0x1.ad1d41ff70e58p-5);
    p = fma(p, z, 0x1.e172886f325f4p-5);
    p = fma(p, z, -0x1.1108138889132p-4);
    p = fma(p, z, 0x1.3b129f937ec13p-4);
    p = fma(p, z, -0x1.745d00494946bp-4);
    p = fma(p, z, 0x1.c71c707e4673bp-4);
    p = fma(p, z, -0x1.2492491f011ddp-3);
    p = fma(p, z, 0x1.9999999980c71p-3);
    p = fma(p, z, -0x1.555555555541ap-2);
    return p;
}

// sinh(x) = x + x^3 P(x^2), for |x| <= 1.
fn sinh_series(z: Real) -> Real {
    var p: Real = 0x1.b4c9823956dc2p-41;
    p = fma(p, z, 0x1.611a4e4dfd582p-33);
    p = fma(p, z, 0x1.ae6467317ff2bp-26);
    p = fma(p, z, 0x1.71de3a463afc1p-19);
    p = fma(p, z, 0x1.a01a01a028c9ap-13);
    p = fma(p, z, 0x1.11111111110a4p-7);
    p = fma(p, z, 0x1.5555555555556p-3);
    return p;
}

// tanh(x) = x + x^3 P(x^2), for |x| <= 0.625.
fn tanh_series(z: Real) -> Real {
    var p: Real = -0x1.0d20bd00e7daep-16;
    p = fma(p, z, 0x1.43484268f6025p-14);
    p = fma(p, z, -0x1.df3350795dbefp-13);
    p = fma(p, z, 0x1.33618ac846928p-11);
    p = fma(p, z, -0x1.7d67e3b914372p-10);
    p = fma(p, z, 0x1.d6cf13b718ed1p-9);
    p = fma(p, z, -0x1.226e1579da639p-7);
    p = fma(p, z, 0x1.664f47733d4acp-6);
    p = fma(p, z, -0x1.ba1ba1b4d59cp-5);
    p = fma(p, z, 0x1.111111110a7dap-3);
    p = fma(p, z, -0x1.55555555554f9p-2);
    return p;
}
