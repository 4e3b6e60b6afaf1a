#include "arithmetic/floats.h"

#include <math.h>
#include <string.h>

#define HALF_PI 1.570796326794896619231321691639751442L

const Width half_width = {"f16", 16, 11, 15, SHOAL_FEATURE_F16 | SHOAL_FEATURE_STORAGE_16};
const Width single_width = {"f32", 32, 24, 127};
const Width double_width = {"f64", 64, 53, 1023, SHOAL_FEATURE_F64};

static uint64_t sign_bit(const Width *width) {
    return (uint64_t)1 << (width->bits - 1);
}

static uint64_t infinity_bits(const Width *width) {
    return (uint64_t)(2 * width->bias + 1) << (width->precision - 1);
}

Real least_normal(const Width *width) {
    return ldexpl(1, 1 - width->bias);
}

Real ulp_of(const Width *width, Real value) {
    return ldexpl(1, ilogbl(fmaxl(fabsl(value), least_normal(width))) - width->precision + 1);
}

Real decode(const Width *width, uint64_t bits) {
    uint64_t size = bits & (sign_bit(width) - 1), unit = (uint64_t)1 << (width->precision - 1);
    int exponent = (int)(size / unit);
    Real value = size > infinity_bits(width)    ? NAN
                 : size == infinity_bits(width) ? INFINITY
                 : exponent
                     ? ldexpl(size % unit + unit, exponent - width->bias - width->precision + 1)
                     : size * ulp_of(width, 0);
    return bits & sign_bit(width) ? -value : value;
}

uint64_t encode(const Width *width, Real value) {
    uint64_t sign = signbit(value) ? sign_bit(width) : 0;
    if (isnan(value))
        return sign | (sign_bit(width) - 1);
    if (fabsl(value) >= ldexpl(2, width->bias))
        return sign | infinity_bits(width);
    // A significand that rounds up carries into the exponent.
    uint64_t below = ilogbl(fmaxl(fabsl(value), least_normal(width))) + width->bias - 1;
    return sign |
           ((below << (width->precision - 1)) + llrintl(fabsl(value) / ulp_of(width, value)));
}

uint64_t load_bits(const Width *width, const void *array, size_t index) {
    return width->bits == 16   ? ((const uint16_t *)array)[index]
           : width->bits == 32 ? ((const uint32_t *)array)[index]
                               : ((const uint64_t *)array)[index];
}

void store_bits(const Width *width, void *array, size_t index, uint64_t bits) {
    if (width->bits == 16)
        ((uint16_t *)array)[index] = (uint16_t)bits;
    else if (width->bits == 32)
        ((uint32_t *)array)[index] = (uint32_t)bits;
    else
        ((uint64_t *)array)[index] = bits;
}

static uint64_t random_bits(void) {
    uint64_t high = test_random();
    return high << 32 | test_random();
}

// In [-1, 1).
static Real random_unit(void) {
    return ldexpl(random_bits(), -63) - 1;
}

static int random_below(int limit) {
    return (int)(test_random() % limit);
}

static Real random_sized(int least_exponent, int most_exponent) {
    Real significand = random_unit();
    return ldexpl(significand, least_exponent + random_below(most_exponent - least_exponent + 1));
}

static Real rounded(const Width *width, Real value) {
    return decode(width, encode(width, value));
}

enum { EDGES = 40 };

static Real edge(const Width *width, size_t index) {
    Real largest = decode(width, infinity_bits(width) - 1), epsilon = ulp_of(width, 1);
    // No f32, and no f64, is nearer to a multiple of pi / 2.
    Real hardest_angle = width->bits == 64 ? 6381956970095103 * 0x1p797L : 16367173 * 0x1p72L;
    const Real sizes[EDGES / 2] = {0,
                                   ulp_of(width, 0),
                                   least_normal(width),
                                   1e-7L,
                                   0.1L,
                                   0.5L,
                                   1 - epsilon / 2,
                                   1,
                                   1 + epsilon,
                                   1.5L,
                                   HALF_PI,
                                   2,
                                   2.5L,
                                   3,
                                   10,
                                   1 / epsilon + 1,
                                   hardest_angle,
                                   largest,
                                   INFINITY,
                                   NAN};
    return index % 2 ? -sizes[index / 2] : sizes[index / 2];
}

static void random_pair(const Width *width, Real *x, Real *y) {
    Real range = (width->bias + width->precision) * M_LN2;
    *x = random_sized(-4, 4);
    *y = random_sized(-4, 4);
    switch (random_below(11)) {
    case 0:
    case 1:
        *x = decode(width, random_bits());
        *y = decode(width, random_bits());
        break;
    case 2:
        *x = random_sized(-30, 40);
        break;
    case 3: // all that exp does not overflow on
        *x = random_unit() * range;
        break;
    case 4: // powers of every size, of numbers that may be near 1
        *x = rounded(width, 1 + random_sized(-width->precision, 0));
        *y = random_unit() * range / logl(*x);
        break;
    case 5: // near a multiple of pi / 2
        *x = rintl(random_sized(1, 34)) * HALF_PI;
        break;
    case 6: // quotients that are exact, and whole powers
        *y = rintl(random_sized(1, width->precision / 2));
        *x = *y * rintl(random_sized(1, width->precision / 2));
        break;
    case 7: // a quotient or a root that is almost a tie
        *x = rounded(width, *x);
        *x += ulp_of(width, *x) / 2;
        *y = rounded(width, *y);
        *x *= random_below(2) ? *x : *y;
        break;
    case 8: // quotients at the ends of the range
        *x = random_sized(-width->bias - 4, -width->bias + 8);
        *y = random_sized(-width->precision, width->precision);
        break;
    default:
        break;
    }
}

void fill_pairs(const Width *width, void *pairs, size_t count, unsigned round) {
    for (size_t i = 0; i < count; i++) {
        Real x = 0, y = 0;
        random_pair(width, &x, &y);
        if (!round && i < EDGES * EDGES) {
            x = edge(width, i / EDGES);
            y = edge(width, i % EDGES);
        } else if (round && width->bits == 16) {
            x = decode(width, round * count + i);
        }
        store_bits(width, pairs, 2 * i, encode(width, x));
        store_bits(width, pairs, 2 * i + 1, encode(width, y));
    }
}
