#include "core/operations/operator.h"

#include "spirv/layout.h"

#include <math.h>
#include <string.h>

typedef enum Identity { ZERO, ONE, LOWEST, HIGHEST } Identity;

typedef struct KnownOperator {
    const char *name;
    const char *of_integers, *of_reals;
    Identity identity;
    bool finds_index;
} KnownOperator;

// As in NumPy, a NaN is both the least and the greatest.
static const KnownOperator known_operators[] = {
    {"+", "a + b", "a + b", ZERO},
    {"*", "a * b", "a * b", ONE},
    {"min", "min(a, b)", "select(a, b, (b < a) | (b != b))", HIGHEST},
    {"max", "max(a, b)", "select(a, b, (b > a) | (b != b))", LOWEST},
    {"argmin", "Number(b < a)", "Number((b < a) | ((b != b) & (a == a)))", HIGHEST, true},
    {"argmax", "Number(b > a)", "Number((b > a) | ((b != b) & (a == a)))", LOWEST, true},
};

static const KnownOperator *find_operator(const char *text) {
    for (size_t i = 0; i < COUNT_OF(known_operators); i++)
        if (strcmp(known_operators[i].name, text) == 0)
            return &known_operators[i];
    return NULL;
}

bool is_index_operator(const char *text) {
    const KnownOperator *known = find_operator(text);
    return known && known->finds_index;
}

static shoal_arg identity_value(Identity identity, shoal_type type) {
    uint64_t highest = UINT64_MAX >> (64 - 8 * shoal_type_size(type) + scalar_is_signed(type));
    if (identity == ZERO || identity == ONE)
        return SHOAL_VALUE(identity == ONE ? 1 : 0);
    if (scalar_is_real(type))
        return SHOAL_VALUE(identity == LOWEST ? -INFINITY : INFINITY);
    if (identity == HIGHEST)
        return SHOAL_VALUE(type == SHOAL_TYPE_BOOL ? 1 : highest);
    return SHOAL_VALUE(scalar_is_signed(type) ? -(int64_t)highest - 1 : 0);
}

static Operator known_operator(const KnownOperator *known, shoal_type type) {
    return (Operator){known->name,
                      scalar_is_real(type) ? known->of_reals : known->of_integers,
                      identity_value(known->identity, type),
                      known->finds_index,
                      .commutes = true,
                      .needs_element = known->identity >= LOWEST};
}

Operator sum_operator(void) {
    return known_operator(find_operator("+"), SHOAL_TYPE_U32);
}

Operator read_operator(Operation *op, const char *text, shoal_type type) {
    shoal_arg identity = {0};
    for (size_t i = 0; i < op->args.count; i++) {
        shoal_arg arg = arg_at(op->args, i);
        if (arg.name && strcmp(arg.name, IDENTITY_NAME) == 0)
            identity = arg;
    }
    const KnownOperator *known = find_operator(text);
    if (known && identity.kind)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "\"%s\" has an identity of its own; leave `identity` out", text);
    if (known)
        return known_operator(known, type);
    if (identity.kind != SHOAL_ARG_VALUE)
        arena_fail(op->arena, SHOAL_ERROR_ARGUMENT,
                   "\"%.200s\" is not +, *, min, max, argmin or argmax; if it is WGSL in a and b, "
                   "give `identity`, the value that changes nothing when it is a or b",
                   text);
    identity.name = NULL;
    return (Operator){text, text, identity};
}
