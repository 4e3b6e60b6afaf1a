// Built-in ids, subgroup operations and barriers. All subgroup operations are made of shuffles and
// ballots, in the order that code.h lays down.
#include "backend/host/interpreter/translate/translator.h"

#include "spirv/analysis/values.h"

#include <math.h>

static Register number(Translator *t, uint32_t value) {
    return constant(t, false, value);
}

static Register lane_number(Translator *t) {
    return compute_with(t, OP_AND, input(t, INPUT_LOCAL_INDEX), HOST_SUBGROUP_SIZE - 1);
}

static Register local_id(Translator *t, uint32_t axis) {
    const uint32_t *size = t->lowered->physical_size;
    if (size[axis] == 1)
        return number(t, 0);
    uint32_t before = (axis > 0 ? size[0] : 1) * (axis > 1 ? size[1] : 1);
    Register rows = compute_with(t, OP_UNSIGNED_DIVIDE, input(t, INPUT_LOCAL_INDEX), before);
    return before * size[axis] == t->code->workgroup_threads
               ? rows
               : compute_with(t, OP_UNSIGNED_REMAINDER, rows, size[axis]);
}

static Register subgroup_mask(Translator *t, SpvBuiltIn builtin) {
    // Equal, at least, greater, at most and less. The last two are the opposites of these.
    static const uint32_t shifted[] = {1, ~0U, ~1U, ~1U, ~0U};
    Register mask = compute(t, OP_SHIFT_LEFT,
                            number(t, shifted[builtin - SpvBuiltInSubgroupEqMask]), lane_number(t));
    return builtin >= SpvBuiltInSubgroupLeMask ? logical_not(t, mask) : mask;
}

static Register builtin_component(Translator *t, SpvBuiltIn builtin, uint32_t axis) {
    switch (builtin) {
    case SpvBuiltInLocalInvocationId:
        return local_id(t, axis);
    case SpvBuiltInLocalInvocationIndex:
        return input(t, INPUT_LOCAL_INDEX);
    case SpvBuiltInWorkgroupId:
        return input(t, INPUT_GROUP_X + (int)axis);
    case SpvBuiltInGlobalInvocationId: {
        Register local = local_id(t, axis);
        return compute_3(t, OP_MULTIPLY_ADD, input(t, INPUT_GROUP_X + (int)axis),
                         number(t, t->lowered->physical_size[axis]), local);
    }
    case SpvBuiltInSubgroupSize:
        return number(t, HOST_SUBGROUP_SIZE);
    case SpvBuiltInNumSubgroups:
        return number(t, divide_up(t->code->workgroup_threads, HOST_SUBGROUP_SIZE));
    case SpvBuiltInSubgroupId:
        return compute_with(t, OP_UNSIGNED_DIVIDE, input(t, INPUT_LOCAL_INDEX), HOST_SUBGROUP_SIZE);
    case SpvBuiltInSubgroupLocalInvocationId:
        return lane_number(t);
    default:
        if (builtin_family(builtin) != BUILTIN_SUBGROUP_MASK)
            fail_unsupported(t, "built-in", builtin);
        return axis ? number(t, 0) : subgroup_mask(t, builtin);
    }
}

Value translate_builtin(Translator *t, Inst *pointer) {
    Inst *variable = is_access_chain(pointer) ? operand(pointer, 0) : pointer;
    SpvBuiltIn builtin = decorated_value(variable, NO_MEMBER, SpvDecorationBuiltIn);
    Value value = new_value(t, type_components(type_child(variable->type, 0)));
    for (uint32_t i = 0; i < value.count; i++)
        value.parts[i] = builtin_component(t, builtin, i);
    if (variable == pointer || pointer->count == 1)
        return value;
    return single(t, pick(t, value, scalar_of(t, operand(pointer, 1))));
}

static Register ballot(Translator *t, Register condition) {
    return add_op(t, OP_BALLOT, new_register(t, false, true), condition, 0, 0)->result;
}

static Register shuffle(Translator *t, Register value, Register source) {
    if (!info_of(t, value)->varying)
        return value;
    source = resize(t, source, false);
    return add_op(t, OP_SHUFFLE, new_register(t, info_of(t, value)->wide, true), value, source, 0)
        ->result;
}

static Register lowest_bit(Translator *t, Register bits) {
    return extended_operation(t, GLSLstd450FindILsb, type_u32(t->module), bits, 0, 0);
}

static Register first_active_lane(Translator *t) {
    return lowest_bit(t, ballot(t, number(t, UINT32_MAX)));
}

static Register holds_in_all(Translator *t, Register condition) {
    return compute_with(t, OP_EQUAL, ballot(t, logical_not(t, condition)), 0);
}

typedef struct Reduction {
    SpvOp op; // or else:
    enum GLSLstd450 extended;
    enum { ZERO, ONE, ALL_ONES, SIGNED_MOST, SIGNED_LEAST } identity;
    double real_identity;
} Reduction;

// From OpGroupNonUniformIAdd on.
static const Reduction reductions[] = {
    {SpvOpIAdd},
    {SpvOpFAdd},
    {SpvOpIMul, .identity = ONE},
    {SpvOpFMul, .real_identity = 1},
    {.extended = GLSLstd450SMin, SIGNED_MOST},
    {.extended = GLSLstd450UMin, ALL_ONES},
    {.extended = GLSLstd450FMin, .real_identity = INFINITY},
    {.extended = GLSLstd450SMax, SIGNED_LEAST},
    {.extended = GLSLstd450UMax},
    {.extended = GLSLstd450FMax, .real_identity = -INFINITY},
    {SpvOpBitwiseAnd, .identity = ALL_ONES},
    {SpvOpBitwiseOr},
    {SpvOpBitwiseXor},
    {SpvOpLogicalAnd, .identity = ONE},
    {SpvOpLogicalOr},
    {SpvOpLogicalNotEqual},
};

static Register identity_of(Translator *t, const Reduction *reduction, Inst *type) {
    uint64_t sign = (uint64_t)1 << (type_bits(type) - 1);
    const uint64_t integers[] = {0, 1, UINT64_MAX, sign - 1, sign};
    return scalar_constant(t, type,
                           type->op == SpvOpTypeFloat
                               ? real_bits(reduction->real_identity, type_bits(type))
                               : integers[reduction->identity]);
}

static Register combine(Translator *t, const Reduction *reduction, Inst *type, Register a,
                        Register b) {
    return reduction->op ? binary_operation(t, reduction->op, type, a, b)
                         : extended_operation(t, reduction->extended, type, a, b, 0);
}

static Register reduce(Translator *t, const Inst *inst, Register value) {
    const Reduction *reduction = &reductions[inst->op - SpvOpGroupNonUniformIAdd];
    SpvGroupOperation operation = literal(inst, 1);
    Inst *type = type_scalar(inst->type);
    Register identity = identity_of(t, reduction, type), lane = lane_number(t);
    // Unlike a move, this gives the lanes that are not active a value too.
    Register active = compute(t, OP_SHIFT_RIGHT, ballot(t, number(t, UINT32_MAX)), lane);
    Register x = choose(t, compute_with(t, OP_AND, active, 1), value, identity);

    if (operation == SpvGroupOperationInclusiveScan ||
        operation == SpvGroupOperationExclusiveScan) {
        for (uint32_t distance = 1; distance < HOST_SUBGROUP_SIZE; distance *= 2) {
            Register earlier = shuffle(t, x, compute_with(t, OP_SUBTRACT, lane, distance));
            Register both = combine(t, reduction, type, earlier, x);
            x = choose(t, compute_with(t, OP_UNSIGNED_LESS, lane, distance), x, both);
        }
        if (operation == SpvGroupOperationInclusiveScan)
            return x;
        x = shuffle(t, x, compute_with(t, OP_SUBTRACT, lane, 1));
        return choose(t, lane, x, identity);
    }
    uint64_t cluster = HOST_SUBGROUP_SIZE;
    if (operation == SpvGroupOperationClusteredReduce)
        constant_value(operand(inst, 3), &cluster);
    cluster = MIN(cluster, HOST_SUBGROUP_SIZE);
    for (uint64_t distance = cluster / 2; distance; distance /= 2)
        x = combine(t, reduction, type, x, shuffle(t, x, compute_with(t, OP_ADD, lane, distance)));
    return shuffle(t, x, compute_with(t, OP_AND, lane, ~(cluster - 1)));
}

// The lane that each thread reads.
static Register source_lane(Translator *t, const Inst *inst) {
    if (inst->op == SpvOpGroupNonUniformAllEqual || inst->op == SpvOpGroupNonUniformBroadcastFirst)
        return first_active_lane(t);
    Register given = resize(t, scalar_of(t, operand(inst, 2)), false), lane = lane_number(t);
    switch (inst->op) {
    case SpvOpGroupNonUniformShuffleXor:
        return compute(t, OP_XOR, lane, given);
    case SpvOpGroupNonUniformShuffleUp:
        return compute(t, OP_SUBTRACT, lane, given);
    case SpvOpGroupNonUniformShuffleDown:
        return compute(t, OP_ADD, lane, given);
    case SpvOpGroupNonUniformQuadBroadcast:
        given = compute_with(t, OP_AND, given, 3);
        return compute(t, OP_OR, compute_with(t, OP_AND, lane, ~3U), given);
    case SpvOpGroupNonUniformQuadSwap:
        return compute(t, OP_XOR, lane, compute_with(t, OP_ADD, given, 1));
    default:
        return given;
    }
}

static Value exchange(Translator *t, const Inst *inst) {
    Value value = value_of(t, operand(inst, 1)), result = new_value(t, value.count);
    Register source = source_lane(t, inst);
    for (uint32_t i = 0; i < value.count; i++)
        result.parts[i] = shuffle(t, value.parts[i], source);
    return result;
}

static Register all_equal(Translator *t, const Inst *inst) {
    Value value = value_of(t, operand(inst, 1)), first = exchange(t, inst);
    bool is_real = type_scalar(operand(inst, 1)->type)->op == SpvOpTypeFloat;
    Register same = number(t, UINT32_MAX);
    for (uint32_t i = 0; i < value.count; i++)
        same = compute(
            t, OP_AND, same,
            compute(t, is_real ? OP_FLOAT_EQUAL : OP_EQUAL, value.parts[i], first.parts[i]));
    return holds_in_all(t, same);
}

static Register count_votes(Translator *t, const Inst *inst) {
    Register bits = scalar_of(t, operand(inst, 2));
    if (literal(inst, 1) != SpvGroupOperationReduce)
        bits = compute(t, OP_AND, bits,
                       subgroup_mask(t, literal(inst, 1) == SpvGroupOperationInclusiveScan
                                            ? SpvBuiltInSubgroupLeMask
                                            : SpvBuiltInSubgroupLtMask));
    return compute(t, OP_COUNT_BITS, bits, 0);
}

static Register has_voted(Translator *t, Register bits, Register lane) {
    Register bit = compute_with(t, OP_AND, compute(t, OP_SHIFT_RIGHT, bits, lane), 1);
    bit = compute_with(t, OP_NOT_EQUAL, bit, 0);
    return compute(t, OP_AND, bit, compute_with(t, OP_UNSIGNED_LESS, lane, HOST_SUBGROUP_SIZE));
}

// The operations that give one scalar, whatever their operand is. 0 for the others.
static Register vote(Translator *t, const Inst *inst) {
    Register x = inst->count > 1 && operand(inst, 1) ? scalar_of(t, operand(inst, 1)) : 0;
    switch (inst->op) {
    case SpvOpGroupNonUniformElect:
        x = first_active_lane(t);
        return compute(t, OP_EQUAL, x, lane_number(t));
    case SpvOpGroupNonUniformAll:
        return holds_in_all(t, x);
    case SpvOpGroupNonUniformAny:
        return compute_with(t, OP_NOT_EQUAL, ballot(t, x), 0);
    case SpvOpGroupNonUniformAllEqual:
        return all_equal(t, inst);
    case SpvOpGroupNonUniformInverseBallot:
        return has_voted(t, x, lane_number(t));
    case SpvOpGroupNonUniformBallotBitExtract:
        return has_voted(t, x, resize(t, scalar_of(t, operand(inst, 2)), false));
    case SpvOpGroupNonUniformBallotBitCount:
        return resize(t, count_votes(t, inst), is_wide(inst->type));
    case SpvOpGroupNonUniformBallotFindLSB:
        return resize(t, lowest_bit(t, x), is_wide(inst->type));
    case SpvOpGroupNonUniformBallotFindMSB:
        return resize(t, compute(t, OP_HIGHEST_BIT, x, 0), is_wide(inst->type));
    default:
        return 0;
    }
}

// Where lanes can run ahead, they must be brought together first.
static void await(Translator *t, Opcode code) {
    if (t->runs_ahead && t->lanes_may_have_parted)
        add_op(t, code, 0, 0, 0, 0);
}

Value translate_subgroup(Translator *t, Inst *inst) {
    await(t, OP_AWAIT_SUBGROUP);
    if (inst->op == SpvOpGroupNonUniformBallot) {
        Value result = new_value(t, 4);
        for (uint32_t i = 0; i < result.count; i++)
            result.parts[i] = i ? number(t, 0) : ballot(t, scalar_of(t, operand(inst, 1)));
        return result;
    }
    if (op_has(inst->op, TRAIT_REDUCTION)) {
        Value value = value_of(t, operand(inst, 2)), result = new_value(t, value.count);
        for (uint32_t i = 0; i < value.count; i++)
            result.parts[i] = reduce(t, inst, value.parts[i]);
        return result;
    }
    Register scalar = vote(t, inst);
    return scalar ? single(t, scalar) : exchange(t, inst);
}

void translate_barrier(Translator *t, Inst *inst) {
    uint64_t execution = SpvScopeWorkgroup, memory = SpvScopeDevice;
    constant_value(operand(inst, 0), &execution);
    constant_value(operand(inst, inst->count - 2), &memory);
    // One processor runs all the threads of a workgroup.
    if (reaches_other_workgroups(memory))
        add_op(t, OP_FENCE, 0, 0, 0, 0);
    if (inst->op == SpvOpControlBarrier)
        await(t, execution == SpvScopeSubgroup ? OP_AWAIT_SUBGROUP : OP_AWAIT_WORKGROUP);
    if (inst->op == SpvOpControlBarrier && t->watching)
        watch_barrier(t, inst);
}
