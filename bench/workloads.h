// Each workload adds its arrays, passes and check to a task whose size has been set.
#pragma once

#include "task.h"

typedef void Workload(Task *task);

Workload make_add, make_orbits, make_matmul, make_nbody, make_reduce, make_scan, make_histogram,
    make_stencil, make_convolve, make_mandelbrot, make_spmv, make_sha256;
Workload make_big_add, make_increment, make_two_pass_stencil;

// One element of orbits, on the host.
void orbit(const float velocity[4], const float start[4], float position[4]);
