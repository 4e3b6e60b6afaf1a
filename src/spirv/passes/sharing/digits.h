// A flat launch finds its coordinates by dividing its id. Each is a run of the id's digits, in a
// mixed radix:
//
//     x = id % w            the digits from 1 to w
//     y = id / w % h        from w to w * h
//     z = id / (w * h)      from w * h on
//
// All that is said here takes each factor to be positive, and each product to be below MAX_PRODUCT.
#pragma once

#include "spirv/analysis/values.h"

enum { MAX_FACTORS = 4, MAX_PRODUCT = 1 << 30 };

// A constant times some values that are the same for all threads. With a constant of 0 it is
// endless: a multiple of all others.
typedef struct Product {
    uint32_t constant, count;
    Inst *factors[MAX_FACTORS];
} Product;

typedef LIST(Product) ProductList;

// id % high / low
typedef struct Digits {
    IdKind id; // in x. ID_NONE for a value that is no such thing.
    Product low, high;
} Digits;

// coordinate / divisor % modulus * factor
typedef struct DigitsPart {
    uint32_t coordinate;
    Product divisor, modulus, factor;
} DigitsPart;

static inline bool is_endless(Product product) {
    return !product.constant;
}

static inline bool is_one(Product product) {
    return product.constant == 1 && !product.count;
}

// `quotient` may be NULL.
bool product_divides(Product part, Product whole, Product *quotient);
bool products_equal(Product a, Product b);

Digits digits_of(Inst *value);
// Two cuts divide an id into three coordinates. This gives the digits as a sum of parts of those,
// and returns how many. It returns 0 if a cut falls within a digit.
uint32_t cut_digits(Digits digits, const Product cuts[2], DigitsPart parts[3]);
