// Rewrites a block of any layout as plain 32-bit words, for where GLSL or WGSL cannot declare it.
//
//     particles[i].mass    =>    as_float(words[5 * i + 3])
#pragma once

#include "spirv/module.h"

typedef enum WordStore {
    WORDS_IN_BUFFER,        // a storage buffer
    WORDS_IN_UNIFORM_BLOCK, // a uniform block of `size` words, in vectors
    WORDS_IN_UNIFORM,       // a loose uniform, likewise
    WORDS_IN_TEXTURE,       // a texture `size` texels wide, a power of two
    WORDS_IN_ARRAY,         // for a local or workgroup variable, which has no layout
    WORDS_IN_THREAD         // a private array of `size` words, round which addresses wrap
} WordStore;

// Returns the variable that takes the block's place, with its decorations if it is still a block.
Inst *block_to_words(Module *module, Inst *block, WordStore store, uint32_t size);

// Whether its offsets and strides are those that std430 would give it.
bool block_is_std430(const Inst *block);
// The bytes up to the end of its last scalar. It has no runtime array.
uint64_t block_size(const Inst *block);
