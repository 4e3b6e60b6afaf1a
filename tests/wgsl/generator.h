// Random WGSL programs that are valid, end soon, and have one right result, to the bit.
//
// Binding 0 is a read-only array<u32> of any length. Binding 1 is an array<u32> with
// GENERATED_WORDS words for each thread. Launch GENERATED_THREADS threads in x.
#pragma once

#include <stdint.h>

enum { GENERATED_THREADS = 64, GENERATED_WORDS = 8 };

typedef struct Generated {
    char *source; // the caller frees it
    uint32_t workgroup_size;
} Generated;

// `functions` sets the size: about 40 lines for each.
Generated generate_wgsl(uint64_t seed, unsigned functions);
