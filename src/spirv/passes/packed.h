// Values in memory whose layout is not the one that the kernel declared.
#pragma once

#include "spirv/lower.h"
#include "spirv/passes/edit.h"

// Between a value and memory of the type that type_of_layout gave for it.
Inst *load_laid_out(Builder *builder, Inst *pointer, Inst *type);
void store_laid_out(Builder *builder, Inst *pointer, Inst *value);

// A storage buffer that holds a runtime array and nothing else.
Inst *array_buffer(Module *module, Inst *array, const char *name);
Inst *build_element(Builder *builder, Inst *buffer, Inst *index);

// A buffer of tightly packed texels or vertices, each of 1 to 4 channels of one type.
typedef struct Packed {
    Inst *buffer;
    shoal_type type;
    uint32_t channels;
    // Its array is of words, which the elements share: the device cannot address narrow data.
    bool shares_words;
} Packed;

Packed packed_new(Module *module, const Target *target, shoal_type type, uint32_t channels,
                  const char *name);
// The type that holds a channel outside the buffer. It has at least 32 bits.
Inst *packed_scalar(Module *module, const Packed *packed);
// What a channel that the data lacks reads as: 0, 0, 0 and 1.
Inst *missing_channel(Module *module, Inst *type, uint32_t channel);
void packed_load(Builder *builder, const Packed *packed, Inst *index, Inst *channels[4]);
// Keeps the low bits of an integer that is too wide.
void packed_store(Builder *builder, const Packed *packed, Inst *index, Inst *const *channels);

// A scalar as another type of scalar, as a cast in C gives it.
Inst *build_convert(Builder *builder, Inst *type, Inst *value);
// These two take a scalar as a vector of one component.
Inst *build_component(Builder *builder, Inst *value, uint32_t index);
Inst *build_vector(Builder *builder, Inst *const *components, uint32_t count);

void drop_capability(Module *module, SpvCapability capability);
// Barriers that order that kind of memory, which has become buffers, now order buffers.
void order_as_buffers(Module *module, SpvMemorySemanticsMask memory);
