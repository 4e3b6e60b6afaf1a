// The passes for cooperative matrices, and what they share.
#pragma once

#include "spirv/cooperative.h"
#include "spirv/passes/lowering.h"

// matrices.c
void prepare_matrices(Lowering *lowering);

// matrix_units.c
void choose_matrix_form(Lowering *lowering);

typedef struct MatrixProduct {
    Inst *components[3]; // by MatrixUse
    uint32_t m, n, k;
    uint32_t flags; // PRODUCT_
} MatrixProduct;

// The device's first shape for those types that `fits` accepts, or NULL.
typedef bool ShapeTest(const shoal_matrix_shape *shape, uint32_t m, uint32_t n, uint32_t k);
const shoal_matrix_shape *find_matrix_shape(const Lowering *lowering, const MatrixProduct *product,
                                            ShapeTest *fits);
// Whether the array of an OP_MATRIX_LOAD or OP_MATRIX_STORE is known to start on a multiple of 16
// bytes.
bool has_aligned_array(const Lowering *lowering, const Inst *access);
// Whether each row or column in that array then starts on a multiple of `bytes`, a power of two.
Inst *build_lines_aligned(Builder *builder, const Inst *access, uint32_t bytes);
// An OP_MATRIX_EACH that applies `op`.
Inst *build_matrix_each(Builder *builder, SpvOp op, Inst *type, Inst *a, Inst *b);

// fragments.c
void lower_matrices(Lowering *lowering);

// Vulkan fills every subgroup only if they divide a row of the workgroup.
static inline bool has_whole_subgroups(const Lowering *lowering) {
    uint32_t size = lowering->target->subgroup_size;
    return size && lowering->lowered->local_size[0] % size == 0;
}

// The bytes of a scalar or vector.
static inline uint32_t numeric_size(Inst *type) {
    return type_components(type) * type_bits(type) / 8;
}

// The type of the elements of the array that an access points into.
static inline Inst *array_element(const Inst *access) {
    return type_child(operand(access, 0)->type, 0);
}
