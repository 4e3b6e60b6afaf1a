// The instructions that compute each lane from the same lane of their operands, as plain loops that
// the C compiler vectorises. vector.h includes this once for each instruction set.
//
// Every lane of a chunk is computed, whatever it holds, so nothing here may trap or be undefined.
#pragma once

#include "backend/host/interpreter/vector_support.h"

#include <math.h>

// Defines a function whose result, of type R, is an expression of the operands a, b and c. Here U,
// S and F are the unsigned, signed and float types of the form's width, and T is that of a and b.
#define LANEWISE(name, bits, Real, R, T, C, expression) \
    static TARGET const Op *name##_##bits(Machine *machine, const Op *op) { \
        typedef uint##bits##_t U __attribute__((unused)); \
        typedef int##bits##_t S __attribute__((unused)); \
        typedef Real F __attribute__((unused)); \
        typedef R Result; \
        typedef T First; \
        typedef C Third; \
        Result *results = register_at(machine, op->result); \
        const First *firsts = register_at(machine, op->operands[0]); \
        const First *seconds = register_at(machine, op->operands[1]); \
        const Third *thirds = register_at(machine, op->operands[2]); \
        size_t first_lanes = op->operand_lanes[0], second_lanes = op->operand_lanes[1]; \
        size_t third_lanes = op->operand_lanes[2]; \
        size_t lane = machine->begin & op->result_lanes, end = machine->end & op->result_lanes; \
        do { \
            EACH_IN_CHUNK (k) { \
                First a = firsts[(lane & first_lanes) + k]; \
                First b __attribute__((unused)) = seconds[(lane & second_lanes) + k]; \
                Third c __attribute__((unused)) = thirds[(lane & third_lanes) + k]; \
                results[lane + k] = (Result)(expression); \
            } \
        } while ((lane += CHUNK) < end); \
        return op + 1; \
    }
#define ONLY_32(name, R, T, expression) LANEWISE(name, 32, float, R, T, T, expression)
#define ONLY_64(name, R, T, expression) LANEWISE(name, 64, double, R, T, T, expression)
#define BOTH(name, R, T, expression) ONLY_32(name, R, T, expression) ONLY_64(name, R, T, expression)
#define COMPARISON(name, T, expression) BOTH(name, uint32_t, T, (expression) ? UINT32_MAX : 0)
#define LAST_BIT (sizeof(U) * 8 - 1)

// A divisor that cannot trap: x / 0 is x, and so is the least integer over -1.
#define UNSIGNED_DIVISOR (b ? b : 1)
#define SIGNED_DIVISOR ((b == 0) | ((b == -1) & ((U)a == (U)1 << LAST_BIT)) ? 1 : b)
// No vector unit divides integers, but a double's quotient of two 32-bit ones truncates correctly.
#define QUOTIENT(T, divisor) (sizeof(T) == 4 ? (T)((double)a / (double)(divisor)) : a / (divisor))

// Converts a float to the integer type R, whose range is from `low` up to `limit`. NaN gives 0.
#define SATURATE(R, low, limit, most) \
    (a >= (F)(limit) ? (most) \
                     : (R)(((a >= (F)(low)) & (a < (F)(limit))) ? a \
                           : a < 0                              ? (F)(low) \
                                                                : 0))

INLINE uint64_t high_product(uint64_t a, uint64_t b) {
    uint64_t a_low = (uint32_t)a, b_low = (uint32_t)b;
    uint64_t middle = (a >> 32) * b_low + (a_low * b_low >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + ((a_low * (b >> 32) + (uint32_t)middle) >> 32);
}

INLINE uint32_t count_word(uint32_t x) {
    x -= x >> 1 & 0x55555555;
    x = (x & 0x33333333) + (x >> 2 & 0x33333333);
    return ((x + (x >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

// The bits up to and with the highest that is set.
INLINE uint32_t significant_bits(uint32_t x) {
    x |= x >> 1;
    x |= x >> 2;
    x |= x >> 4;
    x |= x >> 8;
    return count_word(x | x >> 16);
}

INLINE uint32_t reverse_word(uint32_t x) {
    x = (x >> 1 & 0x55555555) | (x & 0x55555555) << 1;
    x = (x >> 2 & 0x33333333) | (x & 0x33333333) << 2;
    x = (x >> 4 & 0x0f0f0f0f) | (x & 0x0f0f0f0f) << 4;
    x = (x >> 8 & 0x00ff00ff) | (x & 0x00ff00ff) << 8;
    return x >> 16 | x << 16;
}

typedef union FloatBits {
    float real;
    uint32_t bits;
} FloatBits;

INLINE uint32_t bits_of_float(float real) {
    return (FloatBits){.real = real}.bits;
}

INLINE float float_of_bits(uint32_t bits) {
    return (FloatBits){.bits = bits}.real;
}

enum {
    F32_EXPONENT = 0x7f800000,
    F16_EXPONENT = 0x7c00,
    F16_FRACTION = 0x3ff,
    EXTRA_FRACTION = 13,            // bits that an f32 has beyond an f16's
    EXTRA_BIAS = (127 - 15) << 23,  // of an f32's exponent
    LEAST_NORMAL_HALF = 0x38800000, // as an f32
};

// Adding a power of two 2^13 times as large pushes the extra bits out, rounding them to even.
INLINE float round_float_to_half(float x) {
    uint32_t exponent = MAX(bits_of_float(x) & F32_EXPONENT, (uint32_t)LEAST_NORMAL_HALF);
    float large = float_of_bits(exponent + (EXTRA_FRACTION << 23)), size = fabsf(x);
    float rounded = size < 65520 ? (size + large) - large : size * INFINITY;
    return copysignf(rounded, x);
}

// Rounding to odd on the way keeps the second rounding from going wrong.
INLINE float round_double_to_half(double x) {
    float nearest = (float)x;
    uint32_t toward_zero = bits_of_float(nearest) - (fabs((double)nearest) > fabs(x));
    return round_float_to_half(float_of_bits(toward_zero | ((double)nearest != x)));
}

// These two keep a NaN's payload, since a kernel may carry any bits as halves.
INLINE uint32_t bits_of_half(uint32_t f32) {
    uint32_t size = f32 & INT32_MAX;
    uint32_t subnormal = bits_of_float(float_of_bits(size) + 0.5F) & F16_FRACTION;
    uint32_t magnitude = size >= F32_EXPONENT
                             ? F16_EXPONENT | (size >> EXTRA_FRACTION & F16_FRACTION)
                         : size >= LEAST_NORMAL_HALF ? (size - EXTRA_BIAS) >> EXTRA_FRACTION
                                                     : subnormal;
    return (f32 >> 16 & 0x8000) | magnitude;
}

INLINE uint32_t half_of_bits(uint32_t f16) {
    uint32_t size = f16 & INT16_MAX;
    uint32_t magnitude = size >= F16_EXPONENT  ? F32_EXPONENT | size << EXTRA_FRACTION
                         : size > F16_FRACTION ? (size << EXTRA_FRACTION) + EXTRA_BIAS
                                               : bits_of_float((float)(int32_t)size * 0x1p-24F);
    return (f16 & 0x8000) << 16 | magnitude;
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-branch-clone)
BOTH(copy, U, U, a)
LANEWISE(select, 32, float, U, U, uint32_t, c ? a : b)
LANEWISE(select, 64, double, U, U, uint32_t, c ? a : b)
BOTH(add, U, U, a + b)
BOTH(subtract, U, U, a - b)
BOTH(multiply, U, U, a * b)
BOTH(multiply_add, U, U, a * b + c)
ONLY_32(unsigned_high_product, U, U, (uint64_t)a * b >> 32)
ONLY_64(unsigned_high_product, U, U, high_product(a, b))
ONLY_32(signed_high_product, U, S, (int64_t)a * b >> 32)
ONLY_64(signed_high_product, U, U, high_product(a, b) - ((S)a < 0 ? b : 0) - ((S)b < 0 ? a : 0))
BOTH(unsigned_divide, U, U, QUOTIENT(U, UNSIGNED_DIVISOR))
BOTH(signed_divide, S, S, QUOTIENT(S, SIGNED_DIVISOR))
BOTH(unsigned_remainder, U, U, a - QUOTIENT(U, UNSIGNED_DIVISOR) * UNSIGNED_DIVISOR)
BOTH(signed_remainder, S, S, a - QUOTIENT(S, SIGNED_DIVISOR) * SIGNED_DIVISOR)
BOTH(and, U, U, a & b)
BOTH(or, U, U, a | b)
BOTH(xor, U, U, a ^ b)
BOTH(shift_left, U, U, a << (b & LAST_BIT))
BOTH(shift_right, U, U, a >> (b & LAST_BIT))
BOTH(shift_right_signed, S, S, a >> (b & (S)LAST_BIT))
BOTH(unsigned_min, U, U, MIN(a, b))
BOTH(unsigned_max, U, U, MAX(a, b))
BOTH(signed_min, S, S, MIN(a, b))
BOTH(signed_max, S, S, MAX(a, b))
ONLY_32(count_bits, U, U, count_word(a))
ONLY_64(count_bits, U, U, count_word((uint32_t)a) + count_word(a >> 32))
ONLY_32(highest_bit, U, U, significant_bits(a) - 1)
ONLY_64(highest_bit, U, U, (U)(a >> 32 ? 32 + significant_bits(a >> 32) : significant_bits(a)) - 1)
ONLY_32(reverse_bits, U, U, reverse_word(a))
ONLY_64(reverse_bits, U, U, (U)reverse_word((uint32_t)a) << 32 | reverse_word(a >> 32))

BOTH(float_add, F, F, a + b)
BOTH(float_subtract, F, F, a - b)
BOTH(float_multiply, F, F, a * b)
BOTH(float_divide, F, F, a / b)
BOTH(float_min, F, F, ((b < a) | (a != a)) ? b : a)
BOTH(float_max, F, F, ((b > a) | (a != a)) ? b : a)
ONLY_32(fma, F, F, fmaf(a, b, c))
ONLY_64(fma, F, F, fma(a, b, c))
ONLY_32(sqrt, F, F, sqrtf(a))
ONLY_64(sqrt, F, F, sqrt(a))
ONLY_32(floor, F, F, floorf(a))
ONLY_64(floor, F, F, floor(a))
ONLY_32(ceil, F, F, ceilf(a))
ONLY_64(ceil, F, F, ceil(a))
ONLY_32(trunc, F, F, truncf(a))
ONLY_64(trunc, F, F, trunc(a))
ONLY_32(round_even, F, F, nearbyintf(a))
ONLY_64(round_even, F, F, nearbyint(a))

COMPARISON(equal, U, a == b)
COMPARISON(not_equal, U, a != b)
COMPARISON(unsigned_less, U, a < b)
COMPARISON(unsigned_at_most, U, a <= b)
COMPARISON(signed_less, S, a < b)
COMPARISON(signed_at_most, S, a <= b)
COMPARISON(float_equal, F, a == b)
COMPARISON(float_not_equal, F, a != b)
COMPARISON(float_less, F, a < b)
COMPARISON(float_at_most, F, a <= b)

ONLY_64(truncate, uint32_t, U, a)
ONLY_32(extend, uint64_t, U, a)
ONLY_32(extend_signed, int64_t, S, a)
BOTH(unsigned_to_f32, float, U, a)
BOTH(signed_to_f32, float, S, a)
BOTH(unsigned_to_f64, double, U, a)
BOTH(signed_to_f64, double, S, a)
BOTH(float_to_u32, uint32_t, F, SATURATE(uint32_t, 0, 0x1p32, UINT32_MAX))
BOTH(float_to_i32, int32_t, F, SATURATE(int32_t, -0x1p31, 0x1p31, INT32_MAX))
BOTH(float_to_u64, uint64_t, F, SATURATE(uint64_t, 0, 0x1p64, UINT64_MAX))
BOTH(float_to_i64, int64_t, F, SATURATE(int64_t, -0x1p63, 0x1p63, INT64_MAX))
ONLY_64(float_to_f32, float, F, a)
ONLY_32(float_to_f64, double, F, a)
ONLY_32(round_to_half, float, F, round_float_to_half(a))
ONLY_64(round_to_half, float, F, round_double_to_half(a))
ONLY_32(half_bits, U, U, bits_of_half(a))
ONLY_32(from_half_bits, U, U, half_of_bits(a))
// NOLINTEND(bugprone-macro-parentheses, bugprone-branch-clone)
// clang-format on
