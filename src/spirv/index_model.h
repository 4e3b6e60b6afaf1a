// What the host can work out of a kernel's indices, from a launch's sizes and values alone.
//
// It is a list of terms, each a u32 or a bool that depends only on earlier ones. Whatever comes
// from memory or from floats is unknown. The core uses it to refuse a launch that is sure to leave
// an array, to prove that one will not, and to infer the size of a launch.
#pragma once

#include "spirv/faults.h"

enum { MAX_TERMS = 400, MAX_MODEL_ACCESSES = 96, MAX_PREMISE_TERMS = 1000, PREMISE_BITS = 8 };

// What each of Variant.sizes is. The first three are rounded up to a power of two, and are at most
// GREATEST_SIZE. The rest are values that a filter's loops depend on, and are exact up to that.
enum { SIZE_COLUMNS, SIZE_ROWS, SIZE_ROUNDS, ROUGH_SIZES, GREATEST_SIZE = 128 };

typedef enum TermKind {
    TERM_UNKNOWN, // the first term, and no other
    TERM_CONSTANT,
    // The inputs, which the core fills in:
    TERM_LENGTH,  // of parameter a's runtime array
    TERM_EXTENT,  // of texture a, along axis b
    TERM_VALUE,   // the word at byte b of parameter a
    TERM_THREADS, // that the user asked for, along axis a
    TERM_GROUPS,  // along axis a
    // The rest follow from the thread. Ids are along axis a.
    TERM_GLOBAL_ID,
    TERM_LOCAL_ID,
    TERM_GROUP_ID,
    TERM_OPERATION, // on terms a and b
    TERM_AND,
    TERM_OR,
    TERM_SELECT,
    // The number of the last round of a loop that counts from a, in steps of b, while below c.
    TERM_LAST_ROUND,
    // What starts as a and steps by b, in the first round or in round c.
    TERM_STEPPED
} TermKind;

typedef struct Term {
    TermKind kind;
    SpvOp op;
    uint32_t a, b, c;
} Term;

// One index of one access. `index`, `limit` and `reached` are terms.
typedef struct ModelAccess {
    FaultSite site;
    uint32_t index, limit;
    uint32_t reached; // true only if the thread is sure to make the access
    uint32_t param;   // or NOWHERE
    bool is_fault;    // it is sure to be one, if the index is outside
    uint8_t own_axes; // as rounded_own_axes in passes/bounds.h gives them
} ModelAccess;

typedef struct IndexModel {
    Term *terms;
    ModelAccess *accesses;
    uint32_t *inputs; // the terms that are
    uint32_t term_count, access_count, input_count;
    uint32_t local_size[3];
    uint8_t used_axes; // bit n: the kernel reads an id along axis n
    bool has_atomics;
    bool overflowed; // some accesses did not fit
    // Only in Lowered.premises, which has no accesses: for each bit of Variant.assumed, a term that
    // is true only if no thread leaves an array by the accesses of that bit.
    uint32_t premises[PREMISE_BITS];
    uint32_t premise_count;
    // Only in Lowered.sizes: a term for each of Variant.sizes.
    uint32_t *sizes;
    uint32_t size_count;
} IndexModel;

#define UNKNOWN_VALUE UINT64_MAX

// Of each loop. One whose rounds are not known has no last, and stays in its first.
typedef enum Round { ROUND_FIRST, ROUND_LAST, ROUND_ANY } Round;

typedef struct Witness {
    uint64_t thread[3]; // global ids, or UNKNOWN_VALUE
    Round round;
} Witness;

// Fills the `values` of all terms but the inputs.
void model_evaluate(const IndexModel *model, const Witness *witness, uint64_t *values);
// Given the inputs in `values`, the bits of the premises that are false or unknown.
uint8_t model_unmet_premises(const IndexModel *model, uint64_t *values);
// Likewise, those of Variant.sizes that the model asks for.
void model_find_sizes(const IndexModel *model, uint64_t *values, uint8_t *sizes);
