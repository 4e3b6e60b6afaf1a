// How reduce and scan combine two numbers.
#pragma once

#include "core/operations/operation.h"

typedef struct Operator {
    const char *name;
    const char *code;   // WGSL in a and b; with `finds_index`, whether b is better than a
    shoal_arg identity; // a value
    bool finds_index;   // argmin and argmax
    bool commutes;      // the user's own operator need only be associative
    bool needs_element; // the identity is only a bound, and no answer for an empty array
} Operator;

// The name of the argument that gives the identity of the user's own operator.
#define IDENTITY_NAME "identity"

bool is_index_operator(const char *text);
// `text` names a built-in operator or is the user's WGSL. `type` is what it will work in.
Operator read_operator(Operation *op, const char *text, shoal_type type);
// For sums that the operations need themselves.
Operator sum_operator(void);
