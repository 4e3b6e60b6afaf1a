// What can be said of a condition in all lanes without comparing vectors.
#include "emit/emitter.h"

#include "spirv/opcodes.h"

// A comparison as "low <= value <= high", where an end is the other operand plus a constant.
typedef struct Bound {
    Scalar *value, *limit;
    bool is_signed, upper;
    int offset;
} Bound;

void c_note_test(Emitter *out, SpvOp op, Scalar *result, Scalar *const *operands, uint32_t count) {
    bool logical = op == SpvOpLogicalAnd || op == SpvOpLogicalOr || op == SpvOpLogicalNot;
    bool compares = op_has(op, TRAIT_INTEGER_COMPARISON) && operands[0]->kind == KIND_U32;
    if (!result->varying || result->test || !(logical || compares))
        return;
    result->test = op;
    for (uint32_t i = 0; i < 2; i++) {
        Scalar *operand = result->tested[i] = operands[i % count];
        result->depth = MAX(result->depth, operand->depth + 1);
        // A later use must not bring back an expression from before a barrier.
        if (!operand->varying)
            code_keep(out->code, operand);
    }
}

Scalar *c_fold_test(Emitter *out, SpvOp op, Scalar *a, Scalar *b) {
    if (op_has(op, TRAIT_INTEGER_EQUALITY) && a->constant && b->constant)
        return code_constant(out->code, KIND_BOOL, (a->bits == b->bits) == (op == SpvOpIEqual));
    if (op == SpvOpLogicalNot && a->constant)
        return code_constant(out->code, KIND_BOOL, !a->bits);
    if ((op != SpvOpLogicalAnd && op != SpvOpLogicalOr) || !(a->constant || b->constant))
        return NULL;
    Scalar *constant = a->constant ? a : b, *other = a->constant ? b : a;
    return constant->bits == (op == SpvOpLogicalOr) ? constant : other;
}

// False unless it orders an affine value and a shared one.
static bool find_bound(const Scalar *test, bool outcome, Bound *bound) {
    if (!op_has(test->test, TRAIT_INTEGER_ORDER))
        return false;
    // The opcodes run >, >=, <, <=, each unsigned and then signed.
    uint32_t number = test->test - SpvOpUGreaterThan;
    bool swapped = !test->tested[0]->base;
    bool strict = (number / 2 % 2 == 0) == outcome;
    *bound = (Bound){test->tested[swapped], test->tested[!swapped], number % 2,
                     ((number >= 4) == outcome) != swapped};
    bound->offset = !strict ? 0 : bound->upper ? -1 : 1;
    return bound->value->base && !bound->limit->varying;
}

static Scalar *keeps_bound(Emitter *out, Bound bound) {
    Code *code = out->code;
    const char *limit =
        arena_format(code->arena, "(i64)%c2 + %d", bound.is_signed ? '@' : '$', bound.offset);
    const char *least = bound.is_signed ? "-0x80000000ll" : "0";
    const char *most = bound.is_signed ? "0x7fffffff" : "0xffffffff";
    const char *pattern =
        arena_format(code->arena, "stays_within(%c0, @1, %u, %s, %s)", bound.is_signed ? '@' : '$',
                     code_span(code), bound.upper ? least : limit, bound.upper ? limit : most);
    return APPLY(code, KIND_BOOL, pattern, bound.value->base, bound.value->step, bound.limit);
}

static Scalar *never_equal(Emitter *out, const Scalar *test) {
    bool swapped = !test->tested[0]->base;
    Scalar *value = test->tested[swapped], *other = test->tested[!swapped];
    if (!c_is_consecutive(value) || other->varying)
        return NULL;
    return APPLY(out->code, KIND_BOOL, "$0 - $1 >= $2", other, value->base,
                 code_constant(out->code, KIND_U32, code_span(out->code)));
}

Scalar *c_in_every_lane(Emitter *out, Scalar *condition, bool outcome) {
    Code *code = out->code;
    Bound bound;
    if (!condition->varying)
        return outcome ? condition : APPLY(code, KIND_BOOL, "!$0", condition);
    if (condition->test == SpvOpLogicalNot)
        return c_in_every_lane(out, condition->tested[0], !outcome);
    if (condition->test == (outcome ? SpvOpINotEqual : SpvOpIEqual))
        return never_equal(out, condition);
    if (find_bound(condition, outcome, &bound))
        return keeps_bound(out, bound);
    if ((condition->test != SpvOpLogicalAnd && condition->test != SpvOpLogicalOr) ||
        condition->depth > MAX_TEST_DEPTH)
        return NULL;
    Scalar *a = c_in_every_lane(out, condition->tested[0], outcome);
    Scalar *b = c_in_every_lane(out, condition->tested[1], outcome);
    bool needs_both = (condition->test == SpvOpLogicalAnd) == outcome;
    if (a && b)
        return APPLY(code, KIND_BOOL, needs_both ? "$0 && $1" : "$0 || $1", a, b);
    return needs_both ? NULL : a ? a : b;
}

// False unless it is known as the code is written.
static bool value_in_lane(const Scalar *scalar, uint32_t lane, uint32_t *value) {
    if (scalar->base && scalar->base->constant && scalar->step->constant) {
        *value = (uint32_t)(scalar->base->bits + scalar->step->bits * lane);
        return true;
    }
    *value = (uint32_t)scalar->bits;
    uint32_t a = 0, b = 0;
    if (!scalar->test || scalar->depth > MAX_TEST_DEPTH ||
        !value_in_lane(scalar->tested[0], lane, &a) || !value_in_lane(scalar->tested[1], lane, &b))
        return scalar->constant;
    if (op_has(scalar->test, TRAIT_INTEGER_ORDER)) {
        uint32_t number = scalar->test - SpvOpUGreaterThan, flip = number % 2 << 31;
        a ^= flip;
        b ^= flip;
        *value = (bool[]){a > b, a >= b, a < b, a <= b}[number / 2];
    } else {
        *value = scalar->test == SpvOpLogicalAnd  ? a && b
                 : scalar->test == SpvOpLogicalOr ? a || b
                 : scalar->test == SpvOpIEqual    ? a == b
                 : scalar->test == SpvOpINotEqual ? a != b
                                                  : !a;
    }
    return true;
}

bool c_is_known_to_vary(Emitter *out, const Scalar *condition) {
    uint32_t first = 0, value = 0;
    for (uint32_t lane = 0; lane < code_span(out->code); lane++)
        if (value_in_lane(condition, 0, &first) && value_in_lane(condition, lane, &value) &&
            value != first)
            return true;
    return false;
}

Lanes c_lanes_where(Emitter *out, const Scalar *condition, bool outcome) {
    Lanes unknown = out->lanes, found = {0, 0, out->lanes.exact};
    unknown.exact = false;
    // Subgroup operations read the vectors that would be left out.
    if (out->structure.has_subgroups)
        return unknown;
    for (uint32_t lane = unknown.first; lane < unknown.end; lane++) {
        uint32_t value = 0;
        if (!value_in_lane(condition, lane, &value))
            return unknown;
        if (value != outcome)
            continue;
        if (!found.end)
            found.first = lane;
        else if (found.end != lane)
            found.exact = false;
        found.end = lane + 1;
    }
    return found.end ? found : unknown;
}

void c_set_lanes(Emitter *out, Lanes lanes) {
    Code *code = out->code;
    out->lanes = lanes;
    code->first_column = lanes.first / code->lanes;
    code->end_column = (uint32_t)divide_up(lanes.end, code->lanes);
}

bool c_all_active(const Emitter *out) {
    return out->lanes.exact && !out->lanes.first && out->lanes.end == code_span(out->code);
}

const char *c_whole_vector(Emitter *out) {
    const Code *code = out->code;
    Lanes lanes = out->lanes;
    if (!lanes.exact || lanes.end - lanes.first < code->lanes)
        return "false";
    if (lanes.first % code->lanes == 0 && lanes.end % code->lanes == 0)
        return "true";
    return arena_format(code->arena, COLUMN " >= %u && " COLUMN " < %u",
                        (uint32_t)divide_up(lanes.first, code->lanes), lanes.end / code->lanes);
}
