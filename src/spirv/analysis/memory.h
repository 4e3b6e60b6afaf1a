// Which parts of a variable the threads touch.
#pragma once

#include "spirv/analysis/range.h"

// Bytes of a value as if it had no padding. Sticks at UINT64_MAX.
uint64_t packed_size(Module *module, Map *known, Inst *type);

typedef struct Span {
    uint64_t start, size; // in such bytes
} Span;

// Works out integers and bools from constants, from the `scratch` of phis where that is a
// constant, and from a thread's local id if one is given.
typedef struct Evaluator {
    Module *module;
    const uint32_t *local_id;
    Map sizes;
    uint64_t steps; // taken so far
} Evaluator;

bool evaluate_scalar(Evaluator *evaluator, const Inst *value, uint64_t *result);
// What an access touches of whatever its first `skipped` indices select. False if an index is
// unknown or outside.
bool evaluate_span(Evaluator *evaluator, const Inst *access, uint32_t skipped, Span *span);
// Sorts them and makes one of those that touch. Returns how many are left.
uint32_t join_spans(Span *spans, uint32_t count);
// Whether one of the spans, which have been joined, holds all of `wanted`.
bool spans_hold(const Span *spans, uint32_t count, Span wanted);
// Whether the spans, which it joins, leave no gap below `size`.
bool spans_cover(Span *spans, uint32_t count, uint64_t size);

// index = scale * global id in x + rest, modulo 2^32.
typedef struct Affine {
    uint32_t scale;
    Range rest;
} Affine;

// False where the index follows the ids in some other way.
bool affine_index(Ranges *ranges, Inst *index, const Block *at, Affine *affine);
