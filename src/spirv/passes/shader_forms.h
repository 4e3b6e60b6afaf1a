// Passes for the back ends whose drivers take shaders, which get some forms wrong. Each takes a
// lowered module and its one function.
#pragma once

#include "spirv/module.h"

// split_copies.c
void split_aggregate_copies(Module *module, Inst *function);
// Whether the type has an array of arrays in it; with `lone`, one with a single element.
bool holds_nested_array(const Inst *type, bool lone);
bool is_in_block(const Inst *pointer);
bool has_varying_index(const Inst *pointer);
// A vector of 64-bit numbers that takes more than 16 bytes, or a matrix of those.
bool is_long_vector(Inst *type);
void split_long_vector_copies(Module *module, Inst *function);

// components.c. It ends with split_long_vector_copies.
void simplify_indices(Module *module, Inst *function);

// odd_integers.c. It ends with the next two.
void simplify_odd_integers(Module *module, Inst *function);

// wide_vectors.c
void split_wide_vectors(Module *module, Inst *function);

// wide_division.c. It takes only scalars.
void expand_wide_divisions(Module *module, Inst *function);

// conversions.c. For Mesa.
void hide_conversions(Module *module, Inst *function);

// signs.c. For SPIRV-Cross and SwiftShader.
void match_signs(Module *module, Inst *function);

// extremes.c. Minima, maxima and clamps of integers with at least so many bits become choices.
void expand_extremes(Module *module, Inst *function, uint32_t least_bits);

// extended_products.c. For Mesa, and for WGSL.
void expand_extended_products(Module *module, Inst *function);

// llvmpipe.c. For a driver that runs threads in lanes, and loses what one found in a loop.
void keep_values_of_loops(Module *module, Inst *function);

// For SwiftShader, under Vulkan or WebGPU.
static inline void work_round_swiftshader(Module *module, Inst *function) {
    expand_extremes(module, function, 0);
    match_signs(module, function);
    keep_values_of_loops(module, function);
}

// driver_matrices.c. For Vulkan, after all the others.
void restore_matrices(Module *module, Inst *function);

// log_image.c. `binding` is that of the fault log as a storage buffer.
void make_log_an_image(Module *module, uint32_t binding, uint32_t image_binding);

// wide_views.c. Four neighbouring loads or stores of a buffer become one. Each buffer that
// gains so gets a second variable, up to `most_views` of them.
void access_through_wide_views(Module *module, Inst *function, uint32_t most_views);
