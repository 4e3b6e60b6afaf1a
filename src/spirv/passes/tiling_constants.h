// The numbers that choose_tiling goes by.
//
// Those for GPUs were tuned on an H100, on the rows of shoal-bench that are named here, and the
// times are those of docs/performance.md. No constant has been timed apart from the others. To time
// one rewrite, run its row with and without SHOAL_DEBUG=skip=NAME.
#pragma once

enum {
    // Threads in a packed workgroup on a GPU. An add of 240 MiB takes 250 to 253 µs whether it is
    // written with workgroups of 1, 10, 64 or 256; run as written, by wgpu, it takes 38,400, 3,890,
    // 606 and 283.
    GPU_THREADS = 256,
    // Long threads gain little from a large workgroup, and spread better in small ones (orbits:
    // 8.45 ms, against 9.85 for CUDA's blocks of 256). Doubled in a large launch. Cooperating
    // workgroups are packed up to this too.
    GPU_THREADS_WITH_LOOPS = 64,
    // Each workgroup adds its table of combined atomics to the buffer, so there should be few
    // (atomic-histogram: 27 µs, against 33 with 256). Halved for a kernel with loops, which needs
    // more registers.
    GPU_THREADS_WITH_TABLES = 1024,
    // A smaller subgroup is packed as if it had this many lanes.
    GPU_MIN_LANES = 32,

    // Threads side by side, in a workgroup of several rows. A long row suits memory that is read
    // along it (stencil: 54.9 µs, against CUDA's 69.6). A square suits loops that diverge
    // (mandelbrot: 333 µs, against 364), and a transpose.
    GPU_ROW = 32,
    GPU_ROW_WITH_LOOPS = 8,
    TRANSPOSING_ROW = 16,

    // The copies of the user's thread in one of the device's. With 4, the add's 253 µs match CUDA
    // tuned by hand (249) and beat it written plainly (274).
    INDEPENDENT_COPIES = 4,
    // Cooperating copies share their barriers too, so more pay (matmul: 1.20 ms, against CUDA's
    // 2.11; reduce: 56.3 µs, against 80.1).
    COOPERATING_COPIES = 8,
    // Sizes in instructions. Copies crowd the registers, so they are halved past the first, if they
    // cooperate; there are two past the second, and none past the third.
    TINY_KERNEL = 60,
    SMALL_KERNEL = 120,
    MEDIUM_KERNEL = 300,
    // Bytes in a thread's widest access. Past the first there are half as many copies, and past the
    // second no independent ones, since 16 bytes is the most that a GPU loads at once.
    NARROW_ACCESS = 8,
    WIDE_ACCESS = 16,
    // Slow instructions under a branch, which coarsened code would always run.
    MAX_SKIPPABLE = 2,
    // The bytes of workgroup memory for each thread that leave a GPU fully occupied.
    MEMORY_PER_THREAD = 96,

    // For CPUs, tuned on shoal-bench's section cpu. A row is the threads that the widest vector
    // unit takes at once.
    CPU_ROW = 16,
    // Two vectors by eight rows make ten loads for a matrix product's sixteen multiplications.
    CPU_ROW_SHARING_LOADS = 32,
    // These two are doubled in a large launch.
    CPU_ROW_WITHOUT_LOOPS = 64,
    CPU_THREADS_WITH_LOOPS = 32,
    // A driver pays for each workgroup that it hands to a core, so short ones are made large.
    CPU_THREADS = 256,
    CPU_THREADS_LARGE = 1024,
    // A workgroup that combines atomics goes through a long stretch of the launch. With more
    // threads than run in step, each turn would jump through that stretch.
    CPU_THREADS_COMBINING = 64,
};
