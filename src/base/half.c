#include "base/half.h"

#include <math.h>

enum { SIGN = 0x8000, INFINITE = 0x7c00, QUIET_NAN = 0x7e00, FRACTION = 0x3ff };

uint16_t half_from_double(double value) {
    unsigned sign = signbit(value) ? SIGN : 0;
    double size = fabs(value);
    if (isnan(value))
        return sign | QUIET_NAN;
    if (size >= 65520)
        return sign | INFINITE;
    int exponent = size < 0x1p-14 ? -14 : ilogb(size);
    double units = ldexp(size, 10 - exponent);
    // remainder() rounds ties to even whatever the application's rounding mode.
    unsigned rounded = (unsigned)(units - remainder(units, 1));
    return sign | (((unsigned)(exponent + 14) << 10) + rounded);
}

double half_to_double(uint16_t half) {
    int exponent = (half & INFINITE) >> 10, fraction = half & FRACTION;
    double size = exponent == 31  ? (fraction ? NAN : INFINITY)
                  : exponent == 0 ? ldexp(fraction, -24)
                                  : ldexp(fraction + 1024, exponent - 25);
    return half & SIGN ? -size : size;
}
