#include "spirv/analysis/features.h"

#include "spirv/cooperative.h"
#include "spirv/opcodes.h"

static const struct {
    SpvCapability capability;
    uint32_t features;
} features_of[] = {
    {SpvCapabilityFloat64, SHOAL_FEATURE_F64},
    {SpvCapabilityInt64, SHOAL_FEATURE_I64},
    {SpvCapabilityFloat16, SHOAL_FEATURE_F16},
    {SpvCapabilityInt16, SHOAL_FEATURE_I16},
    {SpvCapabilityInt8, SHOAL_FEATURE_I8},
    {SpvCapabilityStorageBuffer16BitAccess, SHOAL_FEATURE_STORAGE_16},
    {SpvCapabilityUniformAndStorageBuffer16BitAccess, SHOAL_FEATURE_STORAGE_16},
    {SpvCapabilityStoragePushConstant16, SHOAL_FEATURE_STORAGE_16},
    {SpvCapabilityStorageBuffer8BitAccess, SHOAL_FEATURE_STORAGE_8},
    {SpvCapabilityUniformAndStorageBuffer8BitAccess, SHOAL_FEATURE_STORAGE_8},
    {SpvCapabilityStoragePushConstant8, SHOAL_FEATURE_STORAGE_8},
    // An attribute becomes a variable of the thread's own.
    {SpvCapabilityStorageInputOutput16, SHOAL_FEATURE_F16 | SHOAL_FEATURE_I16},
    {SpvCapabilityInt64Atomics, SHOAL_FEATURE_ATOMIC_I64},
    {SpvCapabilityAtomicFloat32AddEXT, SHOAL_FEATURE_ATOMIC_F32},
    {SpvCapabilityAtomicFloat64AddEXT, SHOAL_FEATURE_ATOMIC_F64},
    {SpvCapabilityAtomicFloat32MinMaxEXT,
     SHOAL_FEATURE_ATOMIC_F32 | SHOAL_FEATURE_ATOMIC_FLOAT_MIN_MAX},
    {SpvCapabilityAtomicFloat64MinMaxEXT,
     SHOAL_FEATURE_ATOMIC_F64 | SHOAL_FEATURE_ATOMIC_FLOAT_MIN_MAX},
    {SpvCapabilityGroupNonUniform, SHOAL_FEATURE_SUBGROUPS},
    {SpvCapabilityGroupNonUniformBallot, SHOAL_FEATURE_SUBGROUPS},
    {SpvCapabilityGroupNonUniformShuffle, SHOAL_FEATURE_SUBGROUP_SHUFFLE},
    {SpvCapabilityGroupNonUniformShuffleRelative, SHOAL_FEATURE_SUBGROUP_SHUFFLE},
    {SpvCapabilityGroupNonUniformClustered, SHOAL_FEATURE_SUBGROUP_CLUSTERS},
    {SpvCapabilityGroupNonUniformQuad, SHOAL_FEATURE_SUBGROUP_QUADS},
    // Where they are emulated, shuffles pass their elements between threads.
    {CAPABILITY_COOPERATIVE_MATRIX, SHOAL_FEATURE_SUBGROUPS | SHOAL_FEATURE_SUBGROUP_SHUFFLE},
};

// Transform feedback has no storage buffers, and writes no textures.
static bool needs_compute(const Inst *global, uint8_t access) {
    if (global->op != SpvOpVariable)
        return false;
    return pointer_storage(global) == SpvStorageClassStorageBuffer ||
           (pointer_storage(global) == SpvStorageClassUniformConstant && access & ACCESS_WRITTEN);
}

uint64_t find_features(Module *module, const EntryPoint *entry, const Accesses *accesses) {
    uint64_t features = entry->model == SpvExecutionModelVertex ? 0 : SHOAL_FEATURE_COMPUTE;
    InstList globals = globals_used_by(module, accesses->functions);
    for (uint32_t i = 0; i < globals.count; i++)
        if (needs_compute(globals.items[i], access_to(accesses, globals.items[i])))
            features |= SHOAL_FEATURE_COMPUTE;
    for (uint32_t i = 0; i < accesses->functions.count; i++)
        EACH_IN_FUNCTION (inst, accesses->functions.items[i])
            features |= inst->op == OP_PRINT ? SHOAL_FEATURE_PRINT : 0;
    // It collects the capabilities of this entry point alone.
    Module implied = {.arena = module->arena, .bound = module->bound};
    add_implied_capabilities(&implied, globals, accesses->functions);
    for (uint32_t i = 0; i < implied.capabilities.count; i++)
        for (size_t k = 0; k < COUNT_OF(features_of); k++)
            if (features_of[k].capability == implied.capabilities.items[i])
                features |= features_of[k].features;
    return features;
}

bool is_subgroup_variable(const Inst *variable) {
    const Decoration *builtin = find_decoration(variable, NO_MEMBER, SpvDecorationBuiltIn);
    uint32_t which = builtin ? builtin->value : 0;
    return builtin_family(which) == BUILTIN_SUBGROUP ||
           builtin_family(which) == BUILTIN_SUBGROUP_MASK;
}

bool threads_cooperate(const Module *module, const Accesses *accesses) {
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable && access_to(accesses, global) &&
            (pointer_storage(global) == SpvStorageClassWorkgroup || is_subgroup_variable(global)))
            return true;
    for (uint32_t i = 0; i < accesses->functions.count; i++)
        EACH_IN_FUNCTION (inst, accesses->functions.items[i])
            if (inst->op == SpvOpControlBarrier ||
                op_has(inst->op, TRAIT_SUBGROUP | TRAIT_COOPERATIVE))
                return true;
    return false;
}
