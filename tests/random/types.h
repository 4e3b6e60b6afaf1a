// The types of a random program.
#pragma once

#include "base/arena.h"

// A program is written once, with both spellings wherever its two languages differ.
#define OR(wgsl, glsl) "\1" wgsl "\2" glsl "\3"

typedef enum TypeKind { SCALAR_TYPE, VECTOR_TYPE, MATRIX_TYPE, ARRAY_TYPE, STRUCT_TYPE } TypeKind;

typedef struct Type {
    TypeKind kind;
    char letter;   // of a scalar or a vector's scalar: u, i or f
    uint32_t bits; // likewise
    uint32_t count;
    const struct Type *parts[4]; // a struct's members, or the one type of the others' parts
    const char *wgsl, *glsl;
    uint32_t scalars; // in all
} Type;

typedef LIST(const Type *) TypeList;

typedef struct Types {
    Arena *arena;
    uint64_t *random;
    TypeList scalars; // those that the program may use
    TypeList all;     // each once, after its parts
} Types;

uint32_t random_below(uint64_t *random, uint32_t limit);
// A value at which integers of that width behave specially, or now and then any value.
uint64_t random_extreme(uint64_t *random, uint32_t bits);

// A count of 1 gives the scalar.
const Type *vector_type(Types *types, char letter, uint32_t bits, uint32_t count);
const Type *array_type(Types *types, const Type *element, uint32_t count);
// `letters` are the kinds of scalar to choose from.
const Type *random_vector(Types *types, const char *letters, uint32_t count);
// Of arrays and structs nested up to `depth` deep, which often shares parts with earlier types.
const Type *random_type(Types *types, uint32_t depth);

const Type *type_part(const Type *type, uint32_t index);
// Whether `part` is the type itself or lies anywhere in it.
bool type_holds(const Type *type, const Type *part);
