// Reads, writes and samples of a texture that is a buffer.
#pragma once

#include "spirv/passes/packed.h"
#include "spirv/passes/probes.h"

typedef struct Texture {
    Packed texels;
    Inst *scalar; // of a texel as the kernel sees it
    uint32_t dimensions;
    bool layered;
    bool unnormalized; // it is sampled by texel, not from 0 to 1
    uint32_t sampling;
    Inst *extent[3];          // u32s; layers follow the last dimension
    Inst *probes[PROBE_AXES]; // for the reads or the writes of texel_at
} Texture;

// A place in a texture. `index` is that of a texel even if the place is outside.
typedef struct Texel {
    Inst *index;
    Inst *inside; // NULL when it always is
} Texel;

// `coordinates` are integers. `offset` and `level` may be NULL.
Texel texel_at(Builder *builder, const Texture *texture, Inst *coordinates, Inst *offset,
               Inst *level);
// Four channels, which are zeros outside.
Inst *texel_read(Builder *builder, const Texture *texture, Texel texel);
// Does nothing outside.
void texel_write(Builder *builder, const Texture *texture, Texel texel, Inst *value);

// `coordinates` are floats. `offset` may be NULL.
Inst *texture_sample(Builder *builder, const Texture *texture, Inst *coordinates, Inst *offset);
// The four texels round a point in a 2-D texture, numbered by x + 2y.
Inst *texture_corner(Builder *builder, const Texture *texture, Inst *coordinates, Inst *offset,
                     uint32_t corner);
