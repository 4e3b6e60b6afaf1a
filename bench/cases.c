#include "cases.h"

#include <stdio.h>

// Counts of floats.
#define KIB(n) ((size_t)(n) << 8)
#define MIB(n) ((size_t)(n) << 18)

#define ALL "shoal*,wgpu,cuda,opencl,opengl"
#define WGSL "shoal*,wgpu,cuda"
#define OPENCL "shoal,opencl"
#define TIERS "plain-c,host-*,pocl"

static const Case fixed_cases[] = {
    {"trip/4KiB", make_add, KIB(4), KIB(4), ALL, {.workgroup = 256}},
    {"trip/4MiB", make_add, MIB(4), MIB(4), ALL, {.workgroup = 256}},
    {"trip/120MiB", make_add, 0, MIB(120), ALL, {.workgroup = 256}},
    {"trip/240MiB", make_add, MIB(240), 0, ALL, {.workgroup = 256}},
    {"trip/240MiB-pinned",
     make_add,
     MIB(240),
     0,
     "shoal*,cuda*",
     {.workgroup = 256, .pinned = true}},

    {"opencl-c/4KiB", make_add, KIB(4), KIB(4), OPENCL, {.language = "cl"}},
    {"opencl-c/4MiB", make_add, MIB(4), MIB(4), OPENCL, {.language = "cl"}},
    {"opencl-c/120MiB", make_add, 0, MIB(120), OPENCL, {.language = "cl"}},
    {"opencl-c/240MiB", make_add, MIB(240), 0, OPENCL, {.language = "cl"}},

    {"launch/and-wait", make_increment, 1024, 1024, ALL, {.mode = EACH}},
    {"launch/1000-calls", make_increment, 1024, 1024, ALL, {.mode = EACH, .repeats = 1000}},
    {"launch/1000-replayed",
     make_increment,
     1024,
     1024,
     "shoal*,wgpu*,cuda",
     {.mode = REPLAY, .repeats = 1000}},
    {"launch/1000-stencils",
     make_two_pass_stencil,
     256,
     32,
     "shoal*,wgpu*,cuda",
     {.mode = REPLAY, .repeats = 1000}},

    {"workgroup/1",
     make_add,
     MIB(240),
     MIB(4),
     "shoal*,wgpu,opengl",
     {.mode = RESIDENT, .workgroup = 1}},
    {"workgroup/10",
     make_add,
     MIB(240),
     MIB(16),
     "shoal*,wgpu,opengl",
     {.mode = RESIDENT, .workgroup = 10}},
    {"workgroup/64",
     make_add,
     MIB(240),
     MIB(120),
     "shoal*,wgpu,opengl",
     {.mode = RESIDENT, .workgroup = 64}},
    {"workgroup/256",
     make_add,
     MIB(240),
     MIB(120),
     ALL ",cuda-tuned",
     {.mode = RESIDENT, .workgroup = 256}},

    {"glsl/add",
     make_add,
     MIB(240),
     MIB(120),
     "shoal*",
     {.mode = RESIDENT, .workgroup = 256, .language = "comp"}},
    {"glsl/matmul", make_matmul, 2048, 512, "shoal*", {.mode = RESIDENT, .language = "comp"}},

    {"origins/big-add",
     make_big_add,
     550000000,
     0,
     "shoal,opengl",
     {.mode = RESIDENT, .language = "comp"}},
    {"origins/orbits",
     make_orbits,
     1000000,
     16384,
     "shoal*,cuda",
     {.mode = RESIDENT, .language = "vert"}},
    {"origins/orbits-trip", make_orbits, 1000000, 16384, "shoal,cuda", {.language = "vert"}},
    {"origins/orbits-serial", make_orbits, 1024, 1024, "serial"},

    {"first/result", make_add, KIB(4), KIB(4), ALL, {.mode = FIRST_RESULT, .workgroup = 256}},

    {"cpu-latency/launch-and-wait",
     make_increment,
     1024,
     1024,
     "plain-c,host,pocl",
     {.mode = EACH}},
    {"cpu-latency/cold-first-result",
     make_add,
     KIB(4),
     KIB(4),
     "host,pocl",
     {.mode = FIRST_RESULT, .workgroup = 256, .cold = true}},
};

// On a machine with a GPU, which is likely to have more cores and cache, the first size is taken.
static const Case on_the_cpu[] = {
    {"add", make_add, 1 << 25, 1 << 24},
    {"orbits", make_orbits, 16384, 2048},
    {"matmul", make_matmul, 1024, 512},
    {"nbody", make_nbody, 16384, 4096},
    {"reduce", make_reduce, 1 << 26, 1 << 24},
    {"scan", make_scan, 1 << 25, 1 << 23},
    {"histogram", make_histogram, 1 << 24, 1 << 22},
    {"stencil", make_stencil, 6000, 3000},
    {"convolve", make_convolve, 2048, 1024},
    {"mandelbrot", make_mandelbrot, 2048, 1024},
    {"spmv", make_spmv, 1 << 20, 1 << 18},
    {"sha256", make_sha256, 1 << 20, 1 << 17},
    {"atomic-sum", make_atomic_sum, 1 << 24, 1 << 23},
    {"atomic-histogram", make_atomic_histogram, 1 << 24, 1 << 23},
    {"grid-stride", make_grid_stride, 1 << 25, 1 << 24},
    {"product", make_product, 1000, 500},
    {"stencil-3d", make_stencil_3d, 320, 200},
    {"transpose", make_transpose, 6000, 3000},
    {"row-sums", make_row_sums, 65536, 16384},
    {"softmax", make_softmax, 32768, 8192},
    {"nearest-centre", make_nearest_centre, 1 << 21, 1 << 18},
};

// Kernels that leave their speed to the optimiser. They are resident.
static const Case plain[] = {
    {"product", make_product, 2048, 200},
    {"tiled-product", make_matmul, 2048, 200},
    {"atomic-histogram", make_atomic_histogram, 1 << 24, 1 << 18},
    {"atomic-sum", make_atomic_sum, 1 << 24, 1 << 18},
    {"row-sums", make_row_sums, 65536, 1024},
    {"grid-stride", make_grid_stride, 1 << 26, 1 << 20},
    {"tiled-transpose", make_tiled_transpose, 8192, 500},
    // WebGPU allows one workgroup fewer than 65,536.
    {"softmax", make_workgroup_softmax, 65535, 256},
    {"halves", make_halves, 1 << 22, 1 << 12, "shoal*,cuda"},
};

// See suite.c.
static const Case suite[] = {
    {"gemm", make_gemm, 2000, 200},
    {"syrk", make_syrk, 1536, 150},
    {"doitgen", make_doitgen, 250, 15},
    {"gesummv", make_gesummv, 5000, 500},
    {"atax", make_atax, 8000, 600},
    {"convolution", make_convolution, 4000, 300},
    {"hotspot", make_hotspot, 4000, 500},
    {"smooth-3d", make_smooth_3d, 320, 50},
    {"neighbour", make_neighbour, 65536, 4096},
    {"kmeans", make_kmeans, 500000, 5000},
    {"potentials", make_potentials, 32768, 1000},
    {"density", make_density, 1 << 24, 1 << 18},
};

// Kernels whose time goes on division, roots and exponentials.
static const Case approximate[] = {
    {"orbits", make_orbits, 1000000, 1024},
    {"nbody", make_nbody, 65536, 1024},
    {"potentials", make_potentials, 32768, 1000, .task.same_shape = true},
};

// In bytes.
static const size_t sweep[] = {4,       100,      4096,      20004,     65536,   150004,
                               262144,  600004,   1048576,   2500004,   4194304, 10000004,
                               1 << 24, 50000004, 120 << 20, 400000004, 1 << 30};

static const struct {
    const char *name;
    Workload *make;
    size_t small, large, large_on_cpu;
} twelve[] = {
    {"add", make_add, 1 << 16, 1 << 24, 1 << 22},
    {"orbits", make_orbits, 1024, 1000000, 16384},
    {"matmul", make_matmul, 128, 2048, 512},
    {"nbody", make_nbody, 1024, 65536, 4096},
    {"reduce", make_reduce, 1 << 16, 1 << 24, 1 << 22},
    {"scan", make_scan, 1 << 16, 1 << 24, 1 << 22},
    {"histogram", make_histogram, 1 << 16, 1 << 24, 1 << 22},
    {"stencil", make_stencil, 256, 4096, 2048},
    {"convolve", make_convolve, 256, 4096, 1024},
    {"mandelbrot", make_mandelbrot, 256, 4096, 1024},
    {"spmv", make_spmv, 4096, 1 << 20, 1 << 18},
    {"sha256", make_sha256, 4096, 1 << 21, 1 << 18},
};

// The ways in which each of the twelve is run.
static const Case ways[] = {
    {"resident", .peers = WGSL, .task.mode = RESIDENT},
    {"end-to-end", .peers = WGSL},
    {"command", .peers = "command", .task.mode = EACH, .once = true},
};

static size_t add_case(Case cases[MAX_CASES], size_t count, bool gpu, Case next) {
    next.task.size = gpu ? next.gpu_size : next.cpu_size;
    if (!next.task.repeats)
        next.task.repeats = 1;
    if (!next.task.language)
        next.task.language = "wgsl";
    cases[count] = next;
    return count + (next.task.size > 0);
}

// Adds resident cases, with the settings in `way`.
static size_t add_section(Case cases[MAX_CASES], size_t count, bool gpu, const Case *way,
                          const Case *rows, size_t row_count) {
    for (const Case *row = rows; row < rows + row_count; row++) {
        Case next = *row;
        snprintf(next.name, sizeof next.name, "%.16s/%.24s", way->name, row->name);
        next.peers = row->peers ? row->peers : way->peers;
        next.hasty = way->hasty;
        next.task = way->task;
        next.task.mode = RESIDENT;
        next.task.same_shape |= row->task.same_shape;
        count = add_case(cases, count, gpu, next);
    }
    return count;
}

size_t list_cases(bool gpu, Case cases[MAX_CASES]) {
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(fixed_cases); i++)
        count = add_case(cases, count, gpu, fixed_cases[i]);
    for (size_t i = 0; i < COUNT_OF(sweep); i++) {
        size_t floats = sweep[i] / 4;
        Case next = {"",
                     make_add,
                     floats,
                     floats <= MIB(120) ? floats : 0,
                     gpu ? "shoal,shoal-vulkan,cuda" : "shoal,opencl",
                     {.workgroup = 256}};
        snprintf(next.name, sizeof next.name, "sweep/%zu", sweep[i]);
        count = add_case(cases, count, gpu, next);
    }
    for (size_t section = 0; section < 2 * COUNT_OF(ways); section++) {
        const Case *way = &ways[section / 2];
        bool large = section % 2;
        for (size_t i = 0; i < COUNT_OF(twelve); i++) {
            Case next = *way;
            snprintf(next.name, sizeof next.name, "%.16s-%s/%s", way->name,
                     large ? "large" : "small", twelve[i].name);
            next.make = twelve[i].make;
            next.gpu_size = large ? twelve[i].large : twelve[i].small;
            next.cpu_size = large ? twelve[i].large_on_cpu : twelve[i].small;
            count = add_case(cases, count, gpu, next);
        }
    }
    const struct {
        Case way;
        const Case *rows;
        size_t count;
    } sections[] = {
        {{"plain", .peers = WGSL, .task.same_shape = true}, plain, COUNT_OF(plain)},
        {{"suite", .peers = WGSL, .task.same_shape = true}, suite, COUNT_OF(suite)},
        {{"held-out", .peers = WGSL, .task = {.same_shape = true, .held_out = true}},
         suite,
         COUNT_OF(suite)},
        {{"fast", .peers = WGSL, .task.fast = true}, approximate, COUNT_OF(approximate)},
        // Tuning would first wait for a second of each kernel.
        {{"cpu", .peers = gpu ? TIERS : TIERS ",wgpu", .hasty = true},
         on_the_cpu,
         COUNT_OF(on_the_cpu)},
    };
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        count =
            add_section(cases, count, gpu, &sections[i].way, sections[i].rows, sections[i].count);
    return count;
}
