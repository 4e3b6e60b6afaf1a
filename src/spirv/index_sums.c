#include "spirv/index_sums.h"

typedef struct Summer {
    const IndexModel *model;
    const uint64_t *values; // of the terms that are the same in every thread and round
    const uint64_t *late;   // and in the last rounds
    Sum *sums;
    struct {
        uint32_t dividend, divisor;
    } quotients[MAX_QUOTIENTS];
    uint32_t quotient_count;
} Summer;

static const Sum unknown = {0};

static Sum symbol(uint32_t which, uint32_t factor) {
    Sum sum = {true};
    sum.factors[which] = (int32_t)factor;
    return sum;
}

static bool has_any(const Sum *sum, uint32_t first, uint32_t end) {
    while (first < end && !sum->factors[first])
        first++;
    return first < end;
}

static bool is_constant(const Sum *sum) {
    return sum->known && !sum->spread && !has_any(sum, SYMBOL_ONE + 1, SYMBOLS);
}

// a + b * factor. A spread cannot point downward.
static Sum add_scaled(Sum a, const Sum *b, uint32_t factor) {
    uint64_t spread = a.spread + (uint64_t)b->spread * factor;
    a.known &= b->known && spread <= INT32_MAX;
    a.spread = spread;
    a.flat_axes |= b->flat_axes;
    a.strides |= b->strides;
    for (uint32_t i = 0; i < SYMBOLS; i++)
        a.factors[i] = (int32_t)((uint32_t)a.factors[i] + (uint32_t)b->factors[i] * factor);
    return a;
}

// `id.y * num_workgroups.x * size` only extends x past a device's limit, so y needs no threads.
static Sum fold_rows(const Sum *rows, const Sum *length) {
    if (!length->factors[SYMBOL_GROUP_COUNT] || has_any(length, 0, SYMBOL_GROUP_COUNT) ||
        rows->factors[SYMBOL_ONE] || rows->factors[SYMBOL_LOCAL] || rows->factors[SYMBOL_GROUP] ||
        rows->spread || has_any(rows, SYMBOL_GROUP_COUNT, SYMBOLS))
        return unknown;
    Sum sum = {rows->known && length->known, .flat_axes = rows->flat_axes | length->flat_axes};
    for (uint32_t axis = 1; axis < 3; axis++)
        sum.flat_axes |= (rows->factors[SYMBOL_GROUP + axis] != 0) << axis;
    return sum;
}

static Sum product(const Sum *a, const Sum *b) {
    if (is_constant(a) || is_constant(b)) {
        const Sum *scale = is_constant(b) ? b : a;
        return add_scaled((Sum){true, .flat_axes = scale->flat_axes}, scale == b ? a : b,
                          (uint32_t)scale->factors[SYMBOL_ONE]);
    }
    return b->factors[SYMBOL_GROUP_COUNT] ? fold_rows(a, b) : fold_rows(b, a);
}

static Sum divide(Summer *summer, uint32_t dividend, uint64_t divisor, bool remainder) {
    uint32_t i = 0;
    while (i < summer->quotient_count &&
           (summer->quotients[i].dividend != dividend || summer->quotients[i].divisor != divisor))
        i++;
    if (i == MAX_QUOTIENTS || !divisor || divisor > INT32_MAX || summer->sums[dividend].spread ||
        !summer->sums[dividend].known)
        return unknown;
    summer->quotient_count = MAX(summer->quotient_count, i + 1);
    summer->quotients[i].dividend = dividend;
    summer->quotients[i].divisor = divisor;
    Sum quotient = symbol(SYMBOL_QUOTIENT + i, 1);
    return remainder ? add_scaled(summer->sums[dividend], &quotient, -(uint32_t)divisor) : quotient;
}

static Sum of_operation(Summer *summer, const Term *term) {
    const Sum *a = &summer->sums[term->a], *b = &summer->sums[term->b];
    uint64_t by = is_constant(b) ? (uint32_t)b->factors[SYMBOL_ONE] : UNKNOWN_VALUE;
    switch (term->op) {
    case SpvOpIAdd:
        return add_scaled(*a, b, 1);
    case SpvOpISub:
        return add_scaled(*a, b, UINT32_MAX);
    case SpvOpIMul:
        return product(a, b);
    case SpvOpShiftLeftLogical:
        return by < 32 ? add_scaled((Sum){true}, a, 1U << by) : unknown;
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        return by < 32 ? divide(summer, term->a, 1U << by, false) : unknown;
    case SpvOpBitwiseAnd:
        return by & (by + 1) ? unknown : divide(summer, term->a, by + 1, true);
    case SpvOpUDiv:
    case SpvOpSDiv:
    case SpvOpUMod:
    case SpvOpSRem:
    case SpvOpSMod:
        return divide(summer, term->a, by, term->op != SpvOpUDiv && term->op != SpvOpSDiv);
    default:
        return unknown;
    }
}

static Sum of_stepped(const Summer *summer, const Term *term) {
    Sum first = summer->sums[term->a];
    const Sum *step = &summer->sums[term->b];
    uint64_t rounds = summer->late[term->c];
    if (rounds != UNKNOWN_VALUE && is_constant(step)) {
        Sum later = {true, .spread = rounds};
        return add_scaled(first, &later, (uint32_t)step->factors[SYMBOL_ONE]);
    }
    // A loop that steps by the size of the launch has one round where the launch covers the array.
    bool strides = step->known && first.factors[SYMBOL_GROUP] &&
                   step->factors[SYMBOL_GROUP_COUNT] == first.factors[SYMBOL_GROUP] &&
                   !has_any(step, 0, SYMBOL_GROUP_COUNT) &&
                   !has_any(step, SYMBOL_QUOTIENT, SYMBOLS);
    first.flat_axes |= step->flat_axes;
    first.strides = true;
    return strides ? first : unknown;
}

static Sum of_term(Summer *summer, uint32_t index) {
    const Term *term = &summer->model->terms[index];
    const Sum *condition = &summer->sums[term->kind == TERM_SELECT ? term->a : 0];
    if (summer->values[index] != UNKNOWN_VALUE)
        return symbol(SYMBOL_ONE, summer->values[index]);
    Sum sum = unknown;
    switch (term->kind) {
    case TERM_GROUPS:
        sum = symbol(term->a ? SYMBOL_ONE : SYMBOL_GROUP_COUNT, 1);
        sum.flat_axes = term->a ? 1 << term->a : 0;
        return sum;
    case TERM_GLOBAL_ID:
        sum = symbol(SYMBOL_GROUP + term->a, summer->model->local_size[term->a]);
        sum.factors[SYMBOL_LOCAL + term->a] = 1;
        return sum;
    case TERM_LOCAL_ID:
        return symbol(SYMBOL_LOCAL + term->a, 1);
    case TERM_GROUP_ID:
        return symbol(SYMBOL_GROUP + term->a, 1);
    case TERM_OPERATION:
        return of_operation(summer, term);
    case TERM_SELECT:
        // The builder's `a[y, x]` gives the largest index where one is outside its axis.
        if (summer->values[term->c] == UINT32_MAX && !is_constant(condition))
            return summer->sums[term->b];
        return is_constant(condition) ? summer->sums[condition->factors[0] ? term->b : term->c]
                                      : unknown;
    case TERM_STEPPED:
        return of_stepped(summer, term);
    default:
        return unknown;
    }
}

Sum *model_sums(Arena *arena, const IndexModel *model, uint64_t *values) {
    Witness anyone = {{UNKNOWN_VALUE, UNKNOWN_VALUE, UNKNOWN_VALUE}, ROUND_LAST};
    model_evaluate(model, &anyone, values);
    const uint64_t *late = arena_copy(arena, values, model->term_count * sizeof *values);
    anyone.round = ROUND_ANY;
    model_evaluate(model, &anyone, values);
    Summer summer = {model, values, late, NEW_ARRAY(arena, Sum, model->term_count)};
    for (uint32_t i = 1; i < model->term_count; i++)
        summer.sums[i] = of_term(&summer, i);
    for (Sum *sum = summer.sums; sum < summer.sums + model->term_count; sum++)
        for (uint32_t axis = 1; axis < 3; axis++)
            if (sum->flat_axes >> axis & 1 && model->local_size[axis] == 1)
                sum->factors[SYMBOL_LOCAL + axis] = sum->factors[SYMBOL_GROUP + axis] = 0;
    return summer.sums;
}

bool sum_follows_ids(const IndexModel *model, const Sum *sum, bool of_groups) {
    bool follows = sum->known && !has_any(sum, SYMBOL_GROUP_COUNT, SYMBOLS) &&
                   has_any(sum, SYMBOL_GROUP, SYMBOL_GROUP_COUNT);
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t size = model->local_size[axis],
                 local = (uint32_t)sum->factors[SYMBOL_LOCAL + axis];
        follows &= of_groups ? !local || size == 1
                             : local * size == (uint32_t)sum->factors[SYMBOL_GROUP + axis];
    }
    return follows;
}
