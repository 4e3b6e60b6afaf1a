// How the languages that the emitter writes differ.
#pragma once

#include "emit/emit.h"

// A helper's name may end in $T, which stands for any number type, or $V, for any vector. Its text
// may then use the placeholders of expand_type.
typedef struct Helper {
    const char *name, *text;
} Helper;

typedef enum Space { SPACE_GLOBAL, SPACE_LOCAL, SPACE_PRIVATE, SPACE_CONSTANT, SPACE_COUNT } Space;

typedef struct Syntax {
    const Helper *helpers[2]; // preferred to the common ones; each ends with a NULL name
    const char *unsigned_prefix, *long_name;
    const char *qualifiers[SPACE_COUNT]; // of a pointer
    const char *restricted;
    const char *table, *workgroup_array; // what their declarations begin with
    const char *aligned;                 // a format that takes the alignment
    const char *barrier, *subgroup_barrier;
    const char *compare_exchange[2]; // on 32 and 64 bits
    // Formats that take the axis, as a letter if `lettered_axes` and otherwise as a digit.
    const char *local_id, *group_id, *group_count;
    bool lettered_axes;
    uint32_t subgroup_size;
    bool limits_braces;    // its compiler refuses deep nesting
    bool volatile_atomics; // its atomic functions take volatile pointers
    bool keeps_names;      // the text is for people to read too
    // It is C with GCC's vector extensions, which lack some of OpenCL's operators and overloading.
    bool plain_c;
} Syntax;

const Syntax *syntax_of(Dialect dialect);

extern const Helper common_helpers[], opencl_helpers[], cuda_helpers[], lane_helpers[],
    half_helpers[];
extern const Helper host_number_helpers[], host_memory_helpers[];
