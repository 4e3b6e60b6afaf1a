// Gives a kernel the size of subgroup that it asks for, as WGSL's @subgroup_size does. Where the
// device's subgroups are wider, each is divided into several, whose lanes are consecutive. For a
// size of 8, where `first` is the device's lane with its low three bits cleared:
//
//     subgroup_invocation_id    =>    lane & 7
//     subgroupAdd(x)            =>    a sum over clusters of 8
//     subgroupShuffle(x, i)     =>    subgroupShuffle(x, first + (i & 7))
//     subgroupBallot(p)         =>    the 8 bits of it from `first`
#include "spirv/analysis/features.h"
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"
#include "spirv/passes/subgroup_lanes.h"

// WebGPU's smallest subgroup is a quad, and a part's ballot must fit in a word.
enum { LEAST_SIZE = 4, LARGEST_PART = 32 };

typedef struct Divider {
    Lowering *lowering;
    Builder builder;
    uint32_t size;
    Inst *lane, *first; // a thread's place in its part, and the part's in the device's subgroup
} Divider;

// A bit for each active thread of the part that passes `condition`.
static Inst *ballot(Divider *divider, Inst *condition) {
    Builder *builder = &divider->builder;
    Inst *u32 = type_u32(builder->module);
    Inst *words = build_ballot(builder, condition);
    Inst *word = divider->lowering->target->subgroup_size <= 32
                     ? build_extract(builder, words, 0)
                     : BUILD(builder, SpvOpVectorExtractDynamic, u32, words,
                             build_with(builder, SpvOpShiftRightLogical, divider->first, 5));
    word = build_binary(builder, SpvOpShiftRightLogical, word,
                        build_with(builder, SpvOpBitwiseAnd, divider->first, 31));
    return build_with(builder, SpvOpBitwiseAnd, word, UINT32_MAX >> (32 - divider->size));
}

static Inst *active_lanes(Divider *divider) {
    Module *module = divider->builder.module;
    return ballot(divider, constant_bits(module, type_bool(module), true));
}

static Inst *first_active_lane(Divider *divider) {
    Inst *active = active_lanes(divider);
    return build_glsl(&divider->builder, GLSLstd450FindILsb, active->type, &active, 1);
}

static Inst *from_lane(Divider *divider, Inst *value, Inst *lane) {
    Builder *builder = &divider->builder;
    lane = build_with(builder, SpvOpBitwiseAnd, lane, divider->size - 1);
    lane = build_binary(builder, SpvOpBitwiseOr, divider->first, lane);
    return build_shuffle(builder, value, lane);
}

static _Noreturn void refuse_operation(const Divider *divider, const char *what) {
    arena_fail(
        divider->builder.module->arena, SHOAL_ERROR_UNSUPPORTED,
        "the kernel asks for subgroups of %u threads, and can have %s only with the device's "
        "own, of %u; ask for that size",
        divider->size, what, divider->lowering->target->subgroup_size);
}

// There is no scan of clusters, and any lane may be inactive, so a thread visits each in turn.
static Inst *scan(Divider *divider, const Inst *inst) {
    Builder *builder = &divider->builder;
    Module *module = builder->module;
    if (inst->op > SpvOpGroupNonUniformFMul)
        refuse_operation(divider, "a scan other than a sum or a product");
    bool real = type_scalar(inst->type)->op == SpvOpTypeFloat;
    bool sums = inst->op == SpvOpGroupNonUniformIAdd || inst->op == SpvOpGroupNonUniformFAdd;
    SpvOp op = sums ? (real ? SpvOpFAdd : SpvOpIAdd) : (real ? SpvOpFMul : SpvOpIMul);
    Inst *value = operand(inst, 2), *one = constant_u32(module, 1);
    Inst *result =
        real ? constant_float(module, inst->type, !sums) : constant_bits(module, inst->type, !sums);
    Inst *earlier = build_binary(builder, SpvOpShiftLeftLogical, one, divider->lane);
    earlier = build_binary(builder, SpvOpISub, earlier, one);
    earlier = build_binary(builder, SpvOpBitwiseAnd, earlier, active_lanes(divider));
    for (uint32_t lane = 0; lane + 1 < divider->size; lane++) {
        Inst *counts = build_with(builder, SpvOpBitwiseAnd, earlier, 1U << lane);
        Inst *term = from_lane(divider, value, constant_u32(module, lane));
        Inst *with = BUILD(builder, op, inst->type, result, term);
        result =
            build_select(builder, build_with(builder, SpvOpINotEqual, counts, 0), with, result);
    }
    bool inclusive = literal(inst, 1) == SpvGroupOperationInclusiveScan;
    return inclusive ? BUILD(builder, op, inst->type, result, value) : result;
}

static Inst *reduce(Divider *divider, const Inst *inst) {
    Module *module = divider->builder.module;
    Inst *result = BUILD(&divider->builder, inst->op, inst->type, subgroup_scope(module));
    inst_add_literal(module, result, SpvGroupOperationClusteredReduce);
    inst_add_operand(module, result, operand(inst, 2));
    inst_add_operand(module, result, constant_u32(module, divider->size));
    return result;
}

static Inst *builtin_value(Divider *divider, Inst *load) {
    Builder *builder = &divider->builder;
    const uint32_t *sides = divider->lowering->lowered->local_size;
    switch (find_decoration(access_variable(load), NO_MEMBER, SpvDecorationBuiltIn)->value) {
    case SpvBuiltInSubgroupSize:
        return constant_u32(builder->module, divider->size);
    case SpvBuiltInNumSubgroups:
        return constant_u32(builder->module, sides[0] / divider->size * sides[1] * sides[2]);
    case SpvBuiltInSubgroupLocalInvocationId:
        return divider->lane;
    case SpvBuiltInSubgroupId:
        return build_with(builder, SpvOpUDiv, local_index(divider->lowering, builder),
                          divider->size);
    default:
        refuse_operation(divider, "masks of lanes");
    }
}

// NULL for an operation that means the same in a part.
static Inst *within_part(Divider *divider, Inst *inst) {
    Builder *builder = &divider->builder;
    Inst *zero = constant_u32(builder->module, 0);
    switch (inst->op) {
    case SpvOpLoad:
        return build_cast(builder, inst->type, builtin_value(divider, inst));
    case SpvOpGroupNonUniformElect:
        return build_binary(builder, SpvOpIEqual, divider->lane, first_active_lane(divider));
    case SpvOpGroupNonUniformAny:
        return build_with(builder, SpvOpINotEqual, ballot(divider, operand(inst, 1)), 0);
    case SpvOpGroupNonUniformAll:
        return build_with(builder, SpvOpIEqual,
                          ballot(divider, build_not(builder, operand(inst, 1))), 0);
    case SpvOpGroupNonUniformBallot:
        return BUILD(builder, SpvOpCompositeConstruct, inst->type,
                     ballot(divider, operand(inst, 1)), zero, zero, zero);
    case SpvOpGroupNonUniformBroadcastFirst:
        return from_lane(divider, operand(inst, 1), first_active_lane(divider));
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformShuffle:
        return from_lane(divider, operand(inst, 1), operand(inst, 2));
    default:
        if (op_has(inst->op, TRAIT_REDUCTION) && inst->count == 3)
            return (literal(inst, 1) == SpvGroupOperationReduce ? reduce : scan)(divider, inst);
        if (!op_has(inst->op, TRAIT_SHUFFLE | TRAIT_QUAD))
            refuse_operation(divider, op_has(inst->op, TRAIT_COOPERATIVE)
                                          ? "subgroup matrices"
                                          : "an operation that WGSL lacks");
        return NULL;
    }
}

static void divide_subgroups(Lowering *lowering, uint32_t size, InstList affected) {
    const Target *target = lowering->target;
    uint64_t needed = SHOAL_FEATURE_SUBGROUP_SHUFFLE | SHOAL_FEATURE_SUBGROUP_CLUSTERS;
    if (size > MIN(target->subgroup_size, LARGEST_PART) || (target->features & needed) != needed)
        arena_fail(lowering->module->arena, SHOAL_ERROR_LIMIT,
                   "the kernel asks for subgroups of %u threads, and the device's have %u; ask for "
                   "that size, or choose another device",
                   size, target->subgroup_size);
    Divider divider = {lowering, builder_at_top(lowering->module, lowering->function), size};
    Inst *lane = build_load_builtin(&divider.builder, SpvBuiltInSubgroupLocalInvocationId);
    divider.lane = build_with(&divider.builder, SpvOpBitwiseAnd, lane, size - 1);
    divider.first = build_with(&divider.builder, SpvOpBitwiseAnd, lane, ~(size - 1));
    for (uint32_t i = 0; i < affected.count; i++) {
        divider.builder = builder_before(lowering->module, affected.items[i]);
        Inst *value = within_part(&divider, affected.items[i]);
        if (value)
            inst_replace(affected.items[i], value);
    }
}

static uint32_t checked_size(const Lowering *lowering, const Inst *request) {
    Arena *arena = lowering->module->arena;
    uint64_t size = 0;
    constant_value(operand(request, 0), &size);
    if (size < LEAST_SIZE || size > INT32_MAX || size & (size - 1))
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the subgroup size is %d; make it a power of two, and at least %d", (int)size,
                   LEAST_SIZE);
    if (lowering->lowered->local_size[0] % size)
        arena_fail(arena, SHOAL_ERROR_ARGUMENT,
                   "the workgroup's size in x is %u; make it a multiple of the subgroup size, %d",
                   lowering->lowered->local_size[0], (int)size);
    return (uint32_t)size;
}

void settle_subgroup_size(Lowering *lowering) {
    uint32_t size = 0;
    InstList affected = {0};
    EACH_IN_FUNCTION (inst, lowering->function) {
        if (inst->op == OP_SUBGROUP_SIZE) {
            size = checked_size(lowering, inst);
            inst_remove(inst);
        } else if (op_has(inst->op, TRAIT_SUBGROUP | TRAIT_COOPERATIVE) ||
                   (is_access_to(inst, SpvStorageClassInput) &&
                    is_subgroup_variable(access_variable(inst)))) {
            PUSH(lowering->module->arena, affected, inst);
        }
    }
    if (size && affected.count && size != lowering->target->subgroup_size)
        divide_subgroups(lowering, size, affected);
}
