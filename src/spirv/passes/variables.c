// What becomes of the global variables.
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"
#include "spirv/type_layout.h"

#include <inttypes.h>

// Those that are never written become tables again when they are promoted.
void localize_private_variables(Lowering *lowering) {
    Module *module = lowering->module;
    Builder top = builder_at_top(module, lowering->function);
    EACH_CHILD (variable, module->globals) {
        if (!is_variable_in(variable, SpvStorageClassPrivate) || !variable->uses)
            continue;
        pointer_set_storage(module, variable, SpvStorageClassFunction);
        inst_move(variable, top.block, top.block->first);
        if (variable->count > 1)
            build_store(&top, variable, operand(variable, 1));
        inst_erase_operands(variable, 1, variable->count - 1);
    }
}

void describe_buffers(Lowering *lowering) {
    static const SpvDecoration promises[] = {SpvDecorationNonWritable, SpvDecorationNonReadable,
                                             SpvDecorationRestrict, SpvDecorationAliased};
    Module *module = lowering->module;
    bool aliased = lowering->variant->aliased;
    EACH_CHILD (variable, module->globals) {
        if (!is_variable_in(variable, SpvStorageClassStorageBuffer))
            continue;
        Inst *block = type_child(variable->type, 0);
        for (size_t i = 0; i < COUNT_OF(promises); i++) {
            remove_decoration(variable, NO_MEMBER, promises[i]);
            for (uint32_t member = 0; member < block->count; member++)
                remove_decoration(block, member, promises[i]);
        }
        decorate(module, variable, aliased ? SpvDecorationAliased : SpvDecorationRestrict, 0);
        if (!aliased && !is_written(variable))
            decorate(module, variable, SpvDecorationNonWritable, 0);
    }
}

static void drop_vulkan_terms(Module *module, Inst *inst, uint32_t scope,
                              uint32_t semantics_count) {
    uint64_t value = 0;
    if (constant_value(operand(inst, scope), &value) && value == SpvScopeQueueFamily)
        inst_set_operand(inst, scope, constant_u32(module, SpvScopeDevice));
    for (uint32_t i = scope + 1; i <= scope + semantics_count; i++)
        if (constant_value(operand(inst, i), &value))
            inst_set_operand(
                inst, i, constant_u32(module, value & (SpvMemorySemanticsOutputMemoryMask - 1)));
}

// Coherent buffers give at least what the Vulkan model's operands ask for, on any device.
void use_glsl_memory_model(Lowering *lowering) {
    Module *module = lowering->module;
    if (module->memory_model != SpvMemoryModelVulkan)
        return;
    module->memory_model = SpvMemoryModelGLSL450;
    EACH_CHILD (variable, module->globals)
        if (is_variable_in(variable, SpvStorageClassStorageBuffer) && is_written(variable))
            decorate(module, variable, SpvDecorationCoherent, 0);
    EACH_IN_FUNCTION (inst, lowering->function) {
        if (op_is_atomic(inst->op) || inst->op == SpvOpControlBarrier)
            drop_vulkan_terms(module, inst, 1, inst->op == SpvOpAtomicCompareExchange ? 2 : 1);
        else if (inst->op == SpvOpMemoryBarrier)
            drop_vulkan_terms(module, inst, 0, 1);
    }
}

void measure_workgroup_memory(Lowering *lowering) {
    Module *module = lowering->module;
    Layouts layouts = {module->arena, module, PACKING_STD430};
    uint64_t total = 0;
    EACH_CHILD (variable, module->globals)
        if (is_variable_in(variable, SpvStorageClassWorkgroup) && variable->uses)
            total += MIN(layout_stride_of(&layouts, type_child(variable->type, 0)), UINT32_MAX);
    if (total > lowering->target->max_workgroup_memory)
        arena_fail(module->arena, SHOAL_ERROR_LIMIT,
                   "the kernel needs %" PRIu64 " bytes of workgroup memory, and the device has %u; "
                   "make its shared arrays smaller",
                   total, lowering->target->max_workgroup_memory);
    lowering->lowered->workgroup_memory = total;
}
