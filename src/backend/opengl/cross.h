// SPIRV-Cross, for C.
#pragma once

#include "shoal.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct CrossOptions {
    uint32_t version;
    bool embedded;
    bool subgroups;
    const char *preamble; // follows #version and the extensions
} CrossOptions;

// Leaves in `text` the GLSL, or why there is none, for the caller to free; or NULL when memory ran
// out.
bool cross_compile(const uint32_t *words, size_t count, const CrossOptions *options, char **text);

#ifdef __cplusplus
}
#endif
