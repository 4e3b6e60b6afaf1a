// The machine's C compiler, and how to call it for this processor.
#pragma once

#include "os/child.h"

typedef struct Toolchain {
    char **environment;
    const char *wanted; // SHOAL_CC, or NULL
    const char *path;   // NULL until it is found, and if there is none
    uint32_t lanes;
    Digest identity; // of the compiler and its options
} Toolchain;

// Reads the environment, which only the user's own threads may do.
void toolchain_init(Arena *arena, Toolchain *toolchain);
void toolchain_find(Arena *arena, Toolchain *toolchain);
// Gives a shared library.
Bytes toolchain_compile(Arena *arena, const Toolchain *toolchain, Bytes source, uint32_t most_frame,
                        const atomic_bool *cancelled);
