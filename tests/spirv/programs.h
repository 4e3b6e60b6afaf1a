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
    uint32_t lengths[BINDING_COUNT]; // in words
    uint32_t bins; // not 0: the sums are a struct, whose last array has this many elements
} Sample;

static inline uint32_t sample_elements(const Sample *sample, uint32_t binding) {
    return binding == BINDING_SUMS && sample->bins ? sample->bins : sample->lengths[binding];
}

// With `large`, it has over 2^20 threads.
typedef Sample MakeSample(Arena *arena, uint64_t seed, bool large);

// The ways in which a product's threads may be laid out. Its seed, modulo their count, picks one.
typedef enum ProductLayout {
    SQUARE,
    CUBE,
    SPLIT,
    TILED,
    FLAT_TILED,
    WINDOW,
    SPLIT_WINDOW,
    NESTED,
    LINE,
    SPLIT_CUBE,
    LINE_WINDOW,
    WHOLE_ROWS,
    PRODUCT_LAYOUTS
} ProductLayout;

// These are in programs.c, streams.c and products.c. A large product has only 2^14 threads or so.
MakeSample random_sample, random_stream_sample, random_product_sample;

uint32_t random_below(uint64_t *state, uint32_t limit);

// One of the strings, by the `state` of a generator.
#define ONE_OF(generator, ...) \
    ((const char *[]){__VA_ARGS__})[random_below( \
        &(generator)->state, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))]
