// What the specification says that each component-wise operation gives.
#pragma once

#include "base/base.h"

typedef struct Kind {
    const char *name;
    unsigned bits;
    unsigned flag;     // which of the sets below it is
    uint64_t features; // that a device needs for it
} Kind;

enum { I32 = 1, U32 = 2, I64 = 4, U64 = 8, F16 = 16, F32 = 32, F64 = 64, BOOL = 128 };
enum { FLOATS = F16 | F32 | F64 };

// Holds any integer's value, and any float's.
__extension__ typedef __int128 Whole;
typedef long double Real;

typedef struct Case {
    const Kind *kind;
    Whole a, b, c; // for the integer kinds and bool
    Real x, y, z;  // for floats

    // Filled by the reference.
    bool refused;   // as a constant expression, it is an error
    bool undefined; // at run time, it may give anything
    bool unsure;    // an implementation may refuse it, or be inexact
    Real scale;     // the error allowed is relative to this, if it is larger than the result
} Case;

typedef struct Operation {
    // In a, b and c. T is the kind and U is u32, both in the operands' shape. The operands m and n
    // are u32 scalars with the values of b and c.
    const char *expression;
    unsigned kinds;
    Whole (*whole)(Case *t); // before it is wrapped
    Real (*real)(Case *t);
    double ulps;
} Operation;

extern const Operation operations[];
extern const size_t operation_count;
