// Vulkan's features are finer than Shoal's flags, and a driver need not notice that a kernel uses
// one that it lacks. These functions give the name of such a feature, or NULL.
#include "backend/vulkan/internal.h"

#include "spirv/opcodes.h"

#define UNLESS(link, feature) (abilities->link.feature ? NULL : #feature)

static const char *lacks_capability(const Abilities *abilities, SpvCapability capability) {
    switch (capability) {
    case SpvCapabilityUniformAndStorageBuffer16BitAccess:
        return UNLESS(storage_16, uniformAndStorageBuffer16BitAccess);
    case SpvCapabilityStoragePushConstant16:
        return UNLESS(storage_16, storagePushConstant16);
    case SpvCapabilityUniformAndStorageBuffer8BitAccess:
        return UNLESS(storage_8, uniformAndStorageBuffer8BitAccess);
    case SpvCapabilityStoragePushConstant8:
        return UNLESS(storage_8, storagePushConstant8);
    case SpvCapabilityAtomicFloat64MinMaxEXT:
        return UNLESS(atomic_float_2, shaderBufferFloat64AtomicMinMax);
    case SpvCapabilityVulkanMemoryModel:
        return UNLESS(memory_model, vulkanMemoryModel);
    case SpvCapabilityVulkanMemoryModelDeviceScope:
        return UNLESS(memory_model, vulkanMemoryModelDeviceScope);
    case SpvCapabilityDotProduct:
        return UNLESS(dot_product, shaderIntegerDotProduct);
    default:
        return NULL;
    }
}

static const char *lacks_shared_atomic(const Abilities *abilities, const Inst *atomic) {
    Inst *type = type_child(operand(atomic, 0)->type, 0);
    bool wide = type_bits(type) == 64;
    if (type->op == SpvOpTypeInt)
        return wide ? UNLESS(atomic_int64, shaderSharedInt64Atomics) : NULL;
    if (atomic->op == SpvOpAtomicFAddEXT)
        return wide ? UNLESS(atomic_float, shaderSharedFloat64AtomicAdd)
                    : UNLESS(atomic_float, shaderSharedFloat32AtomicAdd);
    if (atomic->op == SpvOpAtomicFMinEXT || atomic->op == SpvOpAtomicFMaxEXT)
        return wide ? UNLESS(atomic_float_2, shaderSharedFloat64AtomicMinMax)
                    : UNLESS(atomic_float_2, shaderSharedFloat32AtomicMinMax);
    return wide ? UNLESS(atomic_float, shaderSharedFloat64Atomics)
                : UNLESS(atomic_float, shaderSharedFloat32Atomics);
}

static const char *lacks_instruction(const Abilities *abilities, const Inst *inst) {
    if (op_is_atomic(inst->op) && pointer_storage(operand(inst, 0)) == SpvStorageClassWorkgroup)
        return lacks_shared_atomic(abilities, inst);
    if (!op_is_subgroup(inst->op))
        return NULL;
    Inst *type =
        type_scalar(inst->op == SpvOpGroupNonUniformAllEqual ? operand(inst, 1)->type : inst->type);
    bool extended = type->op == SpvOpTypeInt ? type_bits(type) != 32 : type_bits(type) == 16;
    return extended ? UNLESS(subgroup_types, shaderSubgroupExtendedTypes) : NULL;
}

static const char *lacks_layout(const Abilities *abilities, const Inst *global) {
    if (global->op != SpvOpVariable || abilities->scalar_layout.scalarBlockLayout)
        return NULL;
    SpvStorageClass storage = pointer_storage(global);
    if (storage != SpvStorageClassStorageBuffer && storage != SpvStorageClassUniform &&
        storage != SpvStorageClassPushConstant)
        return NULL;
    if (!vulkan_block_is_aligned(global, 1))
        return "scalarBlockLayout";
    if (storage == SpvStorageClassUniform && !vulkan_block_is_aligned(global, 16))
        return UNLESS(uniform_layout, uniformBufferStandardLayout);
    return NULL;
}

const char *vulkan_missing_feature(const Abilities *abilities, const Module *module) {
    const char *name = NULL;
    for (uint32_t i = 0; i < module->capabilities.count && !name; i++)
        name = lacks_capability(abilities, module->capabilities.items[i]);
    EACH_CHILD (global, module->globals)
        name = name ? name : lacks_layout(abilities, global);
    EACH_IN_FUNCTION (inst, module->entries.items[0]->function)
        name = name ? name : lacks_instruction(abilities, inst);
    return name;
}
