// A product of matrices, as matmul.c hands it to matmul_kernels.c.
#pragma once

#include "core/operations/operation.h"

// One operand. Its side is m for the left and n for the right, so the two are treated alike.
typedef struct Factor {
    ArrayRef array;
    uint64_t side;
    uint64_t batch_stride, side_stride, k_stride; // in elements
} Factor;

typedef struct Product {
    Factor left, right;
    uint64_t k, batches;
    ArrayRef result; // in C order, of the operands' type or of their wide_type
} Product;

// The elements from a factor's first to its last.
static inline uint64_t factor_span(const Product *product, const Factor *factor) {
    return (product->batches - 1) * factor->batch_stride +
           (factor->side - 1) * factor->side_stride + (product->k - 1) * factor->k_stride + 1;
}

// Matrices that lie in an array with any strides. Each entry is the sum of its `slices`.
typedef struct Scattered {
    ArrayRef array;
    uint64_t batches, rows, columns, slices;
    uint64_t batch_stride, row_stride, column_stride, slice_stride;
} Scattered;

// Copies them to an output, in C order.
void gather_result(Operation *op, Scattered from, ArrayRef result);
// No size is 0, and one launch can take each of the arrays.
void launch_product(Operation *op, Product product);
