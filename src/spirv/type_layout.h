// Between a module's types and reflection's layouts.
#pragma once

#include "spirv/layout.h"
#include "spirv/module.h"

typedef enum LayoutRule {
    PACKING_DECORATED, // as the type's offsets and strides say
    PACKING_STD430,
    PACKING_TIGHT // each scalar aligned to its own size, as in C
} LayoutRule;

// Remembers what it has worked out. Set the first three fields and leave the rest zero.
typedef struct Layouts {
    Arena *arena; // for the results, which do not point into the module
    Module *module;
    LayoutRule packing;
    Map known;
    uint32_t depth;
} Layouts;

// Specialization constants have their defaults.
const shoal_layout *layout_of(Layouts *layouts, Inst *type);
// The distance between elements of an array of that type.
uint64_t layout_stride_of(Layouts *layouts, Inst *type);

// A decorated type for memory in that layout, which starts at a multiple of `alignment`. A bool is
// a u32. A matrix, and a vector that is less aligned than std430 asks, is an array.
Inst *type_of_layout(Module *module, const shoal_layout *layout, uint64_t alignment);

shoal_type scalar_type_of(const Inst *scalar);
Inst *type_of_scalar(Module *module, shoal_type type);
// 0 when it is absent.
uint32_t decorated_value(const Inst *inst, uint32_t member, SpvDecoration kind);
// The value of an integer constant or specialization constant.
uint64_t default_integer(Module *module, Inst *constant);
