// The types and helper functions that emitted code may call.
#pragma once

#include "base/text.h"
#include "emit/dialect.h"

#define WORD_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

// A number type of the emitted code, such as f32 or u64x16.
typedef struct NumberType {
    char letter; // u, i or f
    uint32_t bits;
    uint32_t lanes; // 1 for a scalar
} NumberType;

// Writes what $ and a letter stand for:
//   T the type, S its scalar, C its name in the dialect
//   U, I, F the unsigned, signed and floating types of its size
//   M a mask of its lanes, X a 32-bit index for each lane
//   B its bits, N its lanes, L the suffix that they give a type, # their numbers as a list
//   $ a dollar sign
void expand_type(Text *text, char placeholder, NumberType type, Dialect dialect);
void expand_types(Text *text, const char *pattern, NumberType type, Dialect dialect);

// For a dialect that is plain C: an expression, or the values that a helper assigns and returns.
const char *pattern_in_plain_c(Arena *arena, const char *pattern, bool vectors);
const char *helper_in_plain_c(Arena *arena, const char *helper, bool vectors);

bool has_helper(Dialect dialect, const char *name);
// Writes each helper that `code` uses, after those that it uses in turn.
void write_prelude(Text *text, const char *code, Dialect dialect);
