// Subgroup operations: on the members of a warp in CUDA, and on the lanes of vectors on a CPU.
#include "emit/emitter.h"
#include "spirv/opcodes.h"

#include <math.h>

typedef struct Reduction {
    const char *combine;
    double real_identity;
    enum { ZERO, ONE, ALL_ONES, SIGNED_MOST, SIGNED_LEAST } identity;
    const char *instruction; // that does it at once for 32-bit integers
} Reduction;

// From OpGroupNonUniformIAdd on.
static const Reduction reductions[] = {
    {"$0 + $1", .instruction = "__reduce_add_sync($1, $0)"},
    {"$0 + $1"},
    {"$0 * $1", .identity = ONE},
    {"$0 * $1", 1},
    {"as_$T(min(@0, @1))", 0, SIGNED_MOST, "__reduce_min_sync($1, @0)"},
    {"min($0, $1)", 0, ALL_ONES, "__reduce_min_sync($1, $0)"},
    {"fmin($0, $1)", INFINITY},
    {"as_$T(max(@0, @1))", 0, SIGNED_LEAST, "__reduce_max_sync($1, @0)"},
    {"max($0, $1)", 0, ZERO, "__reduce_max_sync($1, $0)"},
    {"fmax($0, $1)", -INFINITY},
    {"$0 & $1", 0, ALL_ONES, "__reduce_and_sync($1, $0)"},
    {"$0 | $1", 0, ZERO, "__reduce_or_sync($1, $0)"},
    {"$0 ^ $1", 0, ZERO, "__reduce_xor_sync($1, $0)"},
    {"$0 && $1", .identity = ONE},
    {"$0 || $1"},
    {"$0 != $1"},
};

static bool in_lanes(const Emitter *out) {
    return out->stepping == STEP_LANES;
}

// All members must reach it together, so it is a statement of its own.
static Scalar *together(Emitter *out, Scalar *expression) {
    return code_variable(out->code, expression->kind, false, expression->text);
}

static Scalar *identity(Emitter *out, const Reduction *reduction, Kind kind) {
    if (kind_is_float(kind))
        return code_real(out->code, kind, reduction->real_identity);
    uint64_t sign = (uint64_t)1 << (kind_bits(kind) - 1);
    return code_constant(out->code, kind,
                         (uint64_t[]){0, 1, UINT64_MAX, sign - 1, sign}[reduction->identity]);
}

static Scalar *reduce(Emitter *out, const Inst *inst, Scalar *const *operands, uint32_t count) {
    Code *code = out->code;
    const Reduction *reduction = &reductions[inst->op - SpvOpGroupNonUniformIAdd];
    SpvGroupOperation operation = literal(inst, 1);
    Scalar *x = operands[0], *start = identity(out, reduction, x->kind);
    if (in_lanes(out))
        return c_lanes_reduce(
            out, reduction->combine, x, start, operation,
            MIN(count > 1 ? operands[1]->bits : UINT32_MAX, code->syntax->subgroup_size));
    bool scan =
        operation == SpvGroupOperationInclusiveScan || operation == SpvGroupOperationExclusiveScan;
    Scalar *extent = count > 1
                         ? operands[1]
                         : code_constant(code, KIND_U32,
                                         scan ? operation == SpvGroupOperationInclusiveScan : 32);
    // The lambda's body must be one expression, and the bits of an f16 would need a variable.
    bool kept_half_bits = code->keeps_half_bits;
    code->keeps_half_bits = false;
    Scalar *combined =
        COMPUTE(code, x->kind, reduction->combine, code_term(code, x->kind, false, "a"),
                code_term(code, x->kind, false, "b"));
    code->keeps_half_bits = kept_half_bits;
    const char *pattern = arena_format(
        code->arena, "subgroup_%s<$R>($1, $2, $0, $3, []($R a, $R b) -> $R { return %s; })",
        scan ? "scan" : "reduce", combined->text);
    if (reduction->instruction && x->kind == KIND_U32 && operation == SpvGroupOperationReduce)
        pattern =
            arena_format(code->arena, "on_ampere_else(%s, %s)", reduction->instruction, pattern);
    return together(out, APPLY(code, x->kind, pattern, x, out->members, extent, start));
}

// The lane that each thread reads, from its own, $0, and the instruction's last operand, $1.
static Scalar *source_lane(Emitter *out, SpvOp op, Scalar *last) {
    Code *code = out->code;
    if (op == SpvOpGroupNonUniformAllEqual || op == SpvOpGroupNonUniformBroadcastFirst)
        return APPLY(code, KIND_U32, "highest_bit_$T($0 & (0 - $0))", out->members);
    const char *pattern = op == SpvOpGroupNonUniformShuffleXor      ? "$0 ^ $1"
                          : op == SpvOpGroupNonUniformShuffleUp     ? "$0 - $1"
                          : op == SpvOpGroupNonUniformShuffleDown   ? "$0 + $1"
                          : op == SpvOpGroupNonUniformQuadBroadcast ? "($0 & 28) | ($1 & 3)"
                          : op == SpvOpGroupNonUniformQuadSwap      ? "$0 ^ ($1 + 1)"
                                                                    : NULL;
    last = code_resize(code, last, KIND_U32);
    return pattern ? APPLY(code, KIND_U32, pattern, c_subgroup_lane(out), last) : last;
}

static Scalar *exchange(Emitter *out, const Inst *inst, Scalar *const *operands, uint32_t count) {
    Scalar *source = source_lane(out, inst->op, operands[count - 1]);
    if (in_lanes(out))
        return c_lanes_exchange(out, operands[0], source);
    return together(out, APPLY(out->code, operands[0]->kind, "__shfl_sync($1, $0, $2)", operands[0],
                               out->members, source));
}

static Scalar *vote(Emitter *out, Scalar *x) {
    if (in_lanes(out))
        return c_lanes_ballot(out, x);
    return together(out, APPLY(out->code, KIND_U32, "__ballot_sync($1, $0)", x, out->members));
}

static Scalar *all_or_any(Emitter *out, bool all, Scalar *x) {
    Code *code = out->code;
    if (in_lanes(out))
        return APPLY(code, KIND_BOOL, all ? "$0 == $1" : "$0 != 0", vote(out, x), out->members);
    return together(out, APPLY(code, KIND_BOOL, all ? "__all_sync($1, $0)" : "__any_sync($1, $0)",
                               x, out->members));
}

static Scalar *all_equal(Emitter *out, const Inst *inst) {
    Value value = c_operand(out, inst, 1);
    Scalar *same = code_constant(out->code, KIND_BOOL, true);
    for (uint32_t i = 0; i < value.count; i++)
        same = APPLY(out->code, KIND_BOOL, "$0 == $1 && $2", value.parts[i],
                     exchange(out, inst, SCALARS(value.parts[i])), same);
    return all_or_any(out, true, same);
}

static Value ballot(Emitter *out, const Inst *inst) {
    Value result = c_zeros(out, inst->type);
    Scalar *x = c_scalar(out, operand(inst, 1));
    result.parts[0] = vote(out, x);
    return result;
}

static Scalar *read_ballot(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    Value whole = c_operand(out, inst, inst->op == SpvOpGroupNonUniformBallotBitCount ? 2 : 1);
    Scalar *bits = c_within_subgroup(out, whole.parts[0]);
    Scalar *lane = c_subgroup_lane(out);
    if (inst->op == SpvOpGroupNonUniformBallotBitExtract)
        lane = code_resize(code, c_scalar(out, operand(inst, 2)), KIND_U32);
    switch (inst->op) {
    case SpvOpGroupNonUniformBallotBitCount:
        if (literal(inst, 1) != SpvGroupOperationReduce)
            bits = APPLY(
                code, KIND_U32, "$0 & low_bits_$T($1 + $2)", bits, lane,
                code_constant(code, KIND_U32, literal(inst, 1) == SpvGroupOperationInclusiveScan));
        return APPLY(code, KIND_U32, "count_bits_$T($0)", bits);
    case SpvOpGroupNonUniformBallotFindLSB:
        return APPLY(code, KIND_U32, "highest_bit_$T($0 & (0 - $0))", bits);
    case SpvOpGroupNonUniformBallotFindMSB:
        return APPLY(code, KIND_U32, "highest_bit_$T($0)", bits);
    default:
        return APPLY(code, KIND_BOOL, "($1 < 32) && (($0 >> ($1 & 31) & 1) != 0)", bits, lane);
    }
}

Value c_subgroup(Emitter *out, const Inst *inst) {
    SpvOp op = inst->op;
    if (in_lanes(out))
        out->members = vote(out, out->active);
    if (op_has(op, TRAIT_REDUCTION))
        return c_each_component(out, inst, 2, reduce);
    if (op_has(op, TRAIT_READS_BALLOT))
        return c_single(out, read_ballot(out, inst));
    switch (op) {
    case SpvOpGroupNonUniformElect:
        return c_single(out, APPLY(out->code, KIND_BOOL, "$0 == $1", c_subgroup_lane(out),
                                   source_lane(out, SpvOpGroupNonUniformBroadcastFirst, NULL)));
    case SpvOpGroupNonUniformAll:
    case SpvOpGroupNonUniformAny:
        return c_single(
            out, all_or_any(out, op == SpvOpGroupNonUniformAll, c_scalar(out, operand(inst, 1))));
    case SpvOpGroupNonUniformAllEqual:
        return c_single(out, all_equal(out, inst));
    case SpvOpGroupNonUniformBallot:
        return ballot(out, inst);
    default:
        return c_each_component(out, inst, 1, exchange);
    }
}
