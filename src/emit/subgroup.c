// Subgroup operations: on the members of a warp in CUDA, and on a thread alone in OpenCL.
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

static bool alone(const Emitter *out) {
    return out->stepping != STEP_WARP;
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
    if (alone(out))
        return operation == SpvGroupOperationExclusiveScan ? start : x;
    bool scan =
        operation == SpvGroupOperationInclusiveScan || operation == SpvGroupOperationExclusiveScan;
    Scalar *extent = count > 1
                         ? operands[1]
                         : code_constant(code, KIND_U32,
                                         scan ? operation == SpvGroupOperationInclusiveScan : 32);
    Scalar *combined =
        COMPUTE(code, x->kind, reduction->combine, code_term(code, x->kind, false, "a"),
                code_term(code, x->kind, false, "b"));
    const char *pattern = arena_format(
        code->arena, "subgroup_%s<$R>($1, $2, $0, $3, []($R a, $R b) -> $R { return %s; })",
        scan ? "scan" : "reduce", combined->text);
    if (reduction->instruction && x->kind == KIND_U32 && operation == SpvGroupOperationReduce)
        pattern =
            arena_format(code->arena, "on_ampere_else(%s, %s)", reduction->instruction, pattern);
    return together(out, APPLY(code, x->kind, pattern, x, out->members, extent, start));
}

// The lane that each thread reads, where $2 is the instruction's last operand.
static const char *source_lane(SpvOp op) {
    switch (op) {
    case SpvOpGroupNonUniformAllEqual:
    case SpvOpGroupNonUniformBroadcastFirst:
        return "__ffs($1) - 1";
    case SpvOpGroupNonUniformShuffleXor:
        return "subgroup_lane() ^ $2";
    case SpvOpGroupNonUniformShuffleUp:
        return "subgroup_lane() - $2";
    case SpvOpGroupNonUniformShuffleDown:
        return "subgroup_lane() + $2";
    case SpvOpGroupNonUniformQuadBroadcast:
        return "(subgroup_lane() & 28) | ($2 & 3)";
    case SpvOpGroupNonUniformQuadSwap:
        return "subgroup_lane() ^ ($2 + 1)";
    default:
        return "$2";
    }
}

static Scalar *exchange(Emitter *out, const Inst *inst, Scalar *const *operands, uint32_t count) {
    if (alone(out))
        return operands[0];
    const char *pattern =
        arena_format(out->code->arena, "__shfl_sync($1, $0, %s)", source_lane(inst->op));
    return together(out, APPLY(out->code, operands[0]->kind, pattern, operands[0], out->members,
                               operands[count - 1]));
}

static Scalar *vote(Emitter *out, Kind kind, const char *pattern, Scalar *x) {
    return together(out, APPLY(out->code, kind, pattern, x, out->members));
}

static Scalar *all_equal(Emitter *out, const Inst *inst) {
    Value value = c_operand(out, inst, 1);
    Scalar *same = code_constant(out->code, KIND_BOOL, true);
    if (alone(out))
        return same;
    for (uint32_t i = 0; i < value.count; i++)
        same = APPLY(out->code, KIND_BOOL, "$0 == $1 && $2", value.parts[i],
                     exchange(out, inst, SCALARS(value.parts[i])), same);
    return vote(out, KIND_BOOL, "__all_sync($1, $0)", same);
}

static Value ballot(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    Value result = c_zeros(out, inst->type);
    Scalar *x = c_scalar(out, operand(inst, 1));
    result.parts[0] = alone(out)
                          ? code_choose(code, x, code_constant(code, KIND_U32, 1), result.parts[0])
                          : vote(out, KIND_U32, "__ballot_sync($1, $0)", x);
    return result;
}

static Scalar *read_ballot(Emitter *out, const Inst *inst) {
    Code *code = out->code;
    Value whole = c_operand(out, inst, inst->op == SpvOpGroupNonUniformBallotBitCount ? 2 : 1);
    Scalar *bits = alone(out) ? APPLY(code, KIND_U32, "$0 & 1", whole.parts[0]) : whole.parts[0];
    Scalar *lane = alone(out) ? code_constant(code, KIND_U32, 0)
                              : code_term(code, KIND_U32, false, "subgroup_lane()");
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
        return APPLY(code, KIND_BOOL, "$1 < 32 && ($0 >> ($1 & 31) & 1) != 0", bits, lane);
    }
}

Value c_subgroup(Emitter *out, const Inst *inst) {
    SpvOp op = inst->op;
    if (op_has(op, TRAIT_REDUCTION))
        return c_each_component(out, inst, 2, reduce);
    if (op_has(op, TRAIT_READS_BALLOT))
        return c_single(out, read_ballot(out, inst));
    switch (op) {
    case SpvOpGroupNonUniformElect:
        return c_single(out, alone(out) ? code_constant(out->code, KIND_BOOL, true)
                                        : APPLY(out->code, KIND_BOOL,
                                                "subgroup_lane() + 1 == __ffs($0)", out->members));
    case SpvOpGroupNonUniformAll:
    case SpvOpGroupNonUniformAny:
        return alone(out) ? c_operand(out, inst, 1)
                          : c_single(out, vote(out, KIND_BOOL,
                                               op == SpvOpGroupNonUniformAll ? "__all_sync($1, $0)"
                                                                             : "__any_sync($1, $0)",
                                               c_scalar(out, operand(inst, 1))));
    case SpvOpGroupNonUniformAllEqual:
        return c_single(out, all_equal(out, inst));
    case SpvOpGroupNonUniformBallot:
        return ballot(out, inst);
    default:
        return c_each_component(out, inst, 1, exchange);
    }
}
