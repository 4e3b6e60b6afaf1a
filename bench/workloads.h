// Each workload adds its arrays, passes and check to a task whose size has been set.
#pragma once

#include "task.h"

typedef void Workload(Task *task);

Workload make_add, make_orbits, make_matmul, make_nbody, make_reduce, make_scan, make_histogram,
    make_stencil, make_convolve, make_mandelbrot, make_spmv, make_sha256;
Workload make_atomic_sum, make_atomic_histogram, make_grid_stride, make_product, make_stencil_3d,
    make_transpose, make_row_sums, make_softmax, make_nearest_centre;
Workload make_tiled_transpose, make_workgroup_softmax, make_halves;
Workload make_gemm, make_syrk, make_doitgen, make_gesummv, make_atax, make_convolution,
    make_hotspot, make_smooth_3d, make_neighbour, make_kmeans, make_potentials, make_density;
Workload make_big_add, make_increment, make_two_pass_stencil;

#define F32 SHOAL_TYPE_F32
#define U32 SHOAL_TYPE_U32

static inline float *floats(const Task *task, unsigned array) {
    return task->arrays[array].data;
}

static inline uint32_t *words(const Task *task, unsigned array) {
    return task->arrays[array].data;
}

// For Check.expected, where the task's reference is an array of doubles.
double from_reference(const Task *task, size_t index);
// For Check.expected, where the third array says which element of the second is nearest to each of
// the first.
double expect_nearest(const Task *task, size_t point);
double squared_distance(const float *a, const float *b, size_t count);
// A pass over all of the task's arrays, in order.
Pass *whole_pass(Task *task, const char *kernel, uint32_t threads, uint32_t local);
// The same over a square, whose width and height are its values.
Pass *square_pass(Task *task, const char *kernel, uint32_t local);

// One element of orbits, on the host.
void orbit(const float velocity[4], const float start[4], float position[4]);
