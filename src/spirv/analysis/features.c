#include "spirv/analysis/features.h"

#include "spirv/opcodes.h"

enum {
    NARROW_16 = SHOAL_FEATURE_F16 | SHOAL_FEATURE_I16,
    WIDE = SHOAL_FEATURE_F64 | SHOAL_FEATURE_I64
};

// The features that arithmetic on a type needs. `known` has those of the types before it.
static uint32_t type_features(const Inst *type, const uint32_t *known) {
    if (type->op == SpvOpTypeInt || type->op == SpvOpTypeFloat) {
        bool real = type->op == SpvOpTypeFloat;
        switch (literal(type, 0)) {
        case 8:
            return SHOAL_FEATURE_I8;
        case 16:
            return real ? SHOAL_FEATURE_F16 : SHOAL_FEATURE_I16;
        case 64:
            return real ? SHOAL_FEATURE_F64 : SHOAL_FEATURE_I64;
        default:
            return 0;
        }
    }
    uint32_t features = 0;
    bool holds_others = type->op == SpvOpTypeVector || type->op == SpvOpTypeMatrix ||
                        (type->op >= SpvOpTypeArray && type->op <= SpvOpTypeStruct);
    for (uint32_t i = 0; holds_others && i < type->count; i++)
        features |= operand(type, i) ? known[operand(type, i)->id] : 0;
    return features;
}

static bool is_subgroup_builtin(const Inst *variable) {
    const Decoration *builtin = find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
    uint32_t which = builtin ? builtin->value : 0;
    return (which >= SpvBuiltInSubgroupSize && which <= SpvBuiltInSubgroupLocalInvocationId) ||
           (which >= SpvBuiltInSubgroupEqMask && which <= SpvBuiltInSubgroupLtMask);
}

static uint32_t variable_features(const Inst *variable, const uint32_t *types) {
    uint32_t inside = types[type_child(variable->type, 0)->id];
    switch (literal(variable->type, 0)) {
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassUniform:
    case SpvStorageClassPushConstant:
        return (inside & WIDE) | (inside & NARROW_16 ? SHOAL_FEATURE_STORAGE_16 : 0) |
               (inside & SHOAL_FEATURE_I8 ? SHOAL_FEATURE_STORAGE_8 : 0);
    default:
        return inside | (is_subgroup_builtin(variable) ? SHOAL_FEATURE_SUBGROUPS : 0);
    }
}

static uint32_t subgroup_features(const Inst *inst) {
    SpvOp op = inst->op;
    if (op >= SpvOpGroupNonUniformShuffle && op <= SpvOpGroupNonUniformShuffleDown)
        return SHOAL_FEATURE_SUBGROUP_SHUFFLE;
    if (op >= SpvOpGroupNonUniformQuadBroadcast)
        return SHOAL_FEATURE_SUBGROUP_QUADS;
    bool clustered =
        op >= SpvOpGroupNonUniformIAdd && literal(inst, 1) == SpvGroupOperationClusteredReduce;
    return clustered ? SHOAL_FEATURE_SUBGROUP_CLUSTERS : 0;
}

static uint32_t atomic_features(const Inst *inst) {
    const Inst *scalar = type_child(operand(inst, 0)->type, 0);
    bool wide = literal(scalar, 0) == 64;
    if (scalar->op == SpvOpTypeInt)
        return wide ? SHOAL_FEATURE_ATOMIC_I64 : 0;
    bool extreme = inst->op == SpvOpAtomicFMinEXT || inst->op == SpvOpAtomicFMaxEXT;
    return (wide ? SHOAL_FEATURE_ATOMIC_F64 : SHOAL_FEATURE_ATOMIC_F32) |
           (extreme ? SHOAL_FEATURE_ATOMIC_FLOAT_MIN_MAX : 0);
}

static uint32_t instruction_features(const Inst *inst, const uint32_t *types) {
    SpvOp op = inst->op;
    if (op == SpvOpVariable)
        return variable_features(inst, types);
    // Narrow data that is only moved and converted needs no arithmetic of its own.
    bool moves = op == SpvOpLoad || op == SpvOpStore || op == SpvOpCopyObject ||
                 (op >= SpvOpUConvert && op <= SpvOpFConvert);
    uint32_t counted = moves ? WIDE : UINT32_MAX;
    uint32_t features = inst->type ? types[inst->type->id] & counted : 0;
    for (uint32_t i = 0; i < inst->count; i++) {
        const Inst *value = operand(inst, i);
        if (value && value->type)
            features |= types[value->type->id] & counted;
    }
    if (op_is_subgroup(op))
        features |= SHOAL_FEATURE_SUBGROUPS | subgroup_features(inst);
    if (op_is_atomic(op))
        features |= atomic_features(inst);
    return features;
}

// Transform feedback has no storage buffers, and writes no textures.
static bool needs_compute(const Inst *global, uint8_t access) {
    if (global->op != SpvOpVariable)
        return false;
    SpvStorageClass storage = literal(global->type, 0);
    return storage == SpvStorageClassStorageBuffer ||
           (storage == SpvStorageClassUniformConstant && access & ACCESS_WRITTEN);
}

uint64_t find_features(Module *module, const EntryPoint *entry, const Accesses *accesses) {
    uint32_t *types = NEW_ARRAY(module->arena, uint32_t, module->bound);
    uint64_t features = entry->model == SpvExecutionModelVertex ? 0 : SHOAL_FEATURE_COMPUTE;
    EACH_CHILD (global, module->globals) {
        uint8_t access = access_to(accesses, global);
        if (!global->type)
            types[global->id] = type_features(global, types);
        else if (access)
            features |= instruction_features(global, types) |
                        (needs_compute(global, access) ? SHOAL_FEATURE_COMPUTE : 0);
    }
    for (uint32_t i = 0; i < accesses->functions.count; i++)
        EACH_CHILD (block, accesses->functions.items[i])
            EACH_CHILD (inst, block)
                features |= instruction_features(inst, types);
    return features;
}

bool threads_cooperate(const Module *module, const Accesses *accesses) {
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable && access_to(accesses, global) &&
            (literal(global->type, 0) == SpvStorageClassWorkgroup || is_subgroup_builtin(global)))
            return true;
    for (uint32_t i = 0; i < accesses->functions.count; i++)
        EACH_CHILD (block, accesses->functions.items[i])
            EACH_CHILD (inst, block)
                if (inst->op == SpvOpControlBarrier || op_is_subgroup(inst->op))
                    return true;
    return false;
}
