// Follows the integers that go up in equal steps from lane to lane.
//
// Such a value is held as two scalars, its base and its step, and its vector is made only where it
// is needed. An access through it needs no gather, and one scalar comparison speaks for every lane:
//
//     id.y * width + id.x + 1    is    base: y * width + x + 1, step: 1
#include "emit/emitter.h"

static Scalar *number(Emitter *out, uint64_t value) {
    return code_constant(out->code, KIND_U32, value);
}

static bool is_constant(const Scalar *scalar, uint64_t value) {
    return scalar->constant && scalar->bits == value;
}

static uint32_t trailing_zeros(const Scalar *scalar) {
    if (!scalar->constant)
        return scalar->zeros;
    uint32_t zeros = 0;
    while (zeros < 32 && !(scalar->bits >> zeros & 1))
        zeros++;
    return zeros;
}

static uint32_t zeros_of(SpvOp op, const Scalar *a, const Scalar *b) {
    if (op == SpvOpIAdd || op == SpvOpISub)
        return MIN(trailing_zeros(a), trailing_zeros(b));
    return op == SpvOpIMul ? MIN(trailing_zeros(a) + trailing_zeros(b), 32) : 0;
}

// A sum, difference or product of two values that the lanes share.
static Scalar *combine(Emitter *out, SpvOp op, Scalar *a, Scalar *b) {
    bool product = op == SpvOpIMul;
    if (a->constant && b->constant)
        return number(out, product           ? a->bits * b->bits
                           : op == SpvOpIAdd ? a->bits + b->bits
                                             : a->bits - b->bits);
    if (is_constant(b, product) || (product && is_constant(a, 0)))
        return a;
    if (op != SpvOpISub && (is_constant(a, product) || (product && is_constant(b, 0))))
        return b;
    const char *pattern = product ? "$0 * $1" : op == SpvOpIAdd ? "$0 + $1" : "$0 - $1";
    Scalar *result = APPLY(out->code, KIND_U32, pattern, a, b);
    result->zeros = zeros_of(op, a, b);
    return result;
}

Scalar *c_affine(Emitter *out, Scalar *base, Scalar *step) {
    Code *code = out->code;
    if (is_constant(step, 0))
        return base;
    code_keep(code, base);
    code_keep(code, step);
    const char *type = code_type(code, KIND_U32, true);
    const char *numbers = arena_format(code->arena, "lane_numbers_%s()", type);
    if (code->columns > 1)
        numbers = arena_format(code->arena, "(%s + %uu * " COLUMN ")", numbers, code->lanes);
    if (!is_constant(step, 1))
        numbers = arena_format(code->arena, "%s * %s", numbers, code_use(step));
    Scalar *result = code_term(code, KIND_U32, true,
                               arena_format(code->arena, "(%s + %s)", numbers, code_use(base)));
    result->base = base;
    result->step = step;
    result->anchor = result;
    result->irregular = !is_constant(step, 1);
    result->placed = base->placed;
    return result;
}

static Scalar *base_of(Scalar *scalar) {
    return scalar->base ? scalar->base : scalar;
}

static Scalar *sum(Emitter *out, SpvOp op, Scalar *a, Scalar *b) {
    Scalar *zero = number(out, 0);
    Scalar *step = combine(out, op, a->step ? a->step : zero, b->step ? b->step : zero);
    Scalar *result = c_affine(out, combine(out, op, base_of(a), base_of(b)), step);
    if (a->constant || b->constant)
        result->anchor = a->constant ? b->anchor : a->anchor;
    return result;
}

static Scalar *product(Emitter *out, Scalar *affine, Scalar *factor) {
    if (is_constant(factor, 1))
        return affine;
    code_keep(out->code, factor);
    Scalar *step = combine(out, SpvOpIMul, affine->step, factor);
    return c_affine(out, combine(out, SpvOpIMul, affine->base, factor), step);
}

// Lanes that start at a multiple of their count never cross a multiple of a multiple of that count.
static Scalar *divide(Emitter *out, bool remainder, Scalar *affine, uint64_t divisor) {
    uint32_t span = code_span(out->code);
    if (!is_constant(affine->step, 1) || !divisor || divisor % span || divisor > UINT32_MAX ||
        trailing_zeros(affine->base) < trailing_zeros(number(out, span)))
        return NULL;
    Scalar *base = affine->base;
    Scalar *part = base->constant
                       ? number(out, remainder ? base->bits % divisor : base->bits / divisor)
                       : APPLY(out->code, KIND_U32, remainder ? "$0 % $1" : "$0 / $1", base,
                               number(out, divisor));
    part->zeros = remainder ? trailing_zeros(number(out, span)) : 0;
    return remainder ? c_affine(out, part, affine->step) : part;
}

static Scalar *by_constant(Emitter *out, SpvOp op, Scalar *affine, uint64_t bits) {
    switch (op) {
    case SpvOpShiftLeftLogical:
        return product(out, affine, number(out, 1U << (bits & 31)));
    case SpvOpShiftRightLogical:
        return divide(out, false, affine, 1U << (bits & 31));
    case SpvOpBitwiseAnd:
        return bits & (bits + 1) ? NULL : divide(out, true, affine, bits + 1);
    case SpvOpUDiv:
    case SpvOpUMod:
        return divide(out, op == SpvOpUMod, affine, bits);
    default:
        return NULL;
    }
}

Scalar *c_affine_operation(Emitter *out, SpvOp op, Scalar *a, Scalar *b) {
    if (out->code->lanes == 1 || a->kind != KIND_U32 || b->kind != KIND_U32 ||
        (a->varying && !a->base) || (b->varying && !b->base))
        return NULL;
    bool adds = op == SpvOpIAdd || op == SpvOpISub;
    if (!a->varying && !b->varying)
        return adds || op == SpvOpIMul ? combine(out, op, a, b) : NULL;
    if (adds)
        return sum(out, op, a, b);
    if (op == SpvOpIMul && a->varying != b->varying)
        return a->varying ? product(out, a, b) : product(out, b, a);
    return b->constant ? by_constant(out, op, a, b->bits) : NULL;
}

Scalar *c_integer(Emitter *out, SpvOp op, Scalar *a, uint32_t b) {
    if (a->constant && (op == SpvOpUDiv || op == SpvOpUMod))
        return number(out, op == SpvOpUDiv ? a->bits / b : a->bits % b);
    if (b == 1 && op != SpvOpIAdd)
        return op == SpvOpUMod ? number(out, 0) : a;
    return c_operation(out, op, KIND_U32, SCALARS(a, number(out, b)));
}
