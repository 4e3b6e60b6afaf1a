// WGSL in, a module out.
#pragma once

#include "lang/source.h"
#include "spirv/module.h"

typedef struct WgslOverride {
    const char *name;
    uint64_t bits; // as constant_bits takes them, in the override's own type
} WgslOverride;

// What WGSL calls pipeline creation: one entry point, and the overrides that the user gave.
typedef struct WgslPipeline {
    const char *entry;
    const WgslOverride *overrides;
    uint32_t override_count;
} WgslPipeline;

// With no `pipeline`, the module has every compute entry point, and overrides are specialization
// constants. With one, override expressions are evaluated here, since SPIR-V's specialization
// lacks most of WGSL's operations and all of its errors. Both modules reflect the same parameters.
Module *wgsl_compile(Arena *arena, const Source *source, const WgslPipeline *pipeline);
