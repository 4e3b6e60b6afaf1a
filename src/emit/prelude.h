// The types and helper functions that emitted code may call.
#pragma once

#include "base/text.h"
#include "emit/emit.h"

// A number type of the emitted code, such as f32 or u64x16.
typedef struct NumberType {
    char letter; // u, i or f
    uint32_t bits;
    uint32_t lanes; // 1 for a scalar
} NumberType;

// A helper's name may end in $T, which stands for any number type, or $V, for any vector. Its text
// may then use the placeholders of expand_type.
typedef struct Helper {
    const char *name, *text;
} Helper;

// Each ends with a NULL name. Any other helper is preferred to a common one.
extern const Helper common_helpers[], opencl_helpers[], cuda_helpers[], lane_helpers[];

// Writes what $ and a letter stand for:
//   T the type, S its scalar, C its name in the dialect
//   U, I, F the unsigned, signed and floating types of its size
//   M a mask of its lanes, X a 32-bit index for each lane
//   B its bits, N its lanes, L the suffix that they give a type
void expand_type(Text *text, char placeholder, NumberType type, Dialect dialect);
void expand_types(Text *text, const char *pattern, NumberType type, Dialect dialect);

bool has_helper(Dialect dialect, const char *name);
// Writes each helper that `code` uses, after those that it uses in turn.
void write_prelude(Text *text, const char *code, Dialect dialect);
