// Random GLSL kernels of integers, with no races, that lean on what the passes reason about:
// indices near the ends of arrays, loops, early exits, calls, barriers and thread ids.
#pragma once

#include "base/arena.h"

// The bindings, each of u32s. The push constants are `uvec4 p` and then the launch's size.
enum { BINDING_A, BINDING_B, BINDING_OUT, BINDING_SUMS, BINDING_COUNT };
enum { PUSH_WORDS = 8 };

typedef struct Sample {
    uint64_t seed;
    bool large;
    const char *source;
    uint32_t dimensions;
    uint32_t threads[3];
    uint32_t push[PUSH_WORDS];
    uint32_t lengths[BINDING_COUNT];
} Sample;

// With `large`, it has over 2^20 threads.
Sample random_sample(Arena *arena, uint64_t seed, bool large);
