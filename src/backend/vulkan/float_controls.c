// Vulkan lets a driver assume that no float is NaN, infinite or -0, even in an operation that is
// precise. Mesa then takes `x - x` and `x * 0` for zero. VK_KHR_shader_float_controls forbids it.
#include "backend/vulkan/internal.h"

static bool can_preserve(const Abilities *abilities, uint32_t bits) {
    const VkPhysicalDeviceFloatControlsProperties *controls = &abilities->float_controls;
    return bits == 16   ? controls->shaderSignedZeroInfNanPreserveFloat16
           : bits == 32 ? controls->shaderSignedZeroInfNanPreserveFloat32
                        : controls->shaderSignedZeroInfNanPreserveFloat64;
}

void vulkan_preserve_special_floats(const Abilities *abilities, Module *module) {
    EntryPoint *entry = module->entries.items[0];
    EACH_CHILD (type, module->globals) {
        if (type->op != SpvOpTypeFloat || !can_preserve(abilities, type_bits(type)))
            continue;
        Inst *mode = inst_new(module, SpvOpExecutionMode, NULL);
        inst_add_operand(module, mode, entry->function);
        inst_add_literal(module, mode, SpvExecutionModeSignedZeroInfNanPreserve);
        inst_add_literal(module, mode, type_bits(type));
        PUSH(module->arena, entry->modes, mode);
        module_add_capability(module, SpvCapabilitySignedZeroInfNanPreserve);
        module_add_extension(module, "SPV_KHR_float_controls");
    }
}
