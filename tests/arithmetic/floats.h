// Floats of each width as bits and as long doubles, and numbers that are hard for functions.
#pragma once

#include "device/harness.h"

#include <stdbool.h>

typedef long double Real;

typedef struct Width {
    const char *name;
    int bits, precision, bias;
    uint64_t features;
} Width;

extern const Width half_width, single_width, double_width;

Real decode(const Width *width, uint64_t bits);
// To nearest.
uint64_t encode(const Width *width, Real value);
Real least_normal(const Width *width);
// The gap between neighbouring numbers of that size.
Real ulp_of(const Width *width, Real value);

uint64_t load_bits(const Width *width, const void *array, size_t index);
void store_bits(const Width *width, void *array, size_t index, uint64_t bits);

// Fills `count` pairs, at random but aimed at where functions go wrong. Round 0 begins with every
// pair of edge values. In later rounds of f16, the first numbers count through all the halves.
void fill_pairs(const Width *width, void *pairs, size_t count, unsigned round);
