// In Vulkan's memory model an access concerns only its own thread unless it says otherwise, and
// there are no coherent variables. So each access to memory that threads share is marked, and each
// barrier is told to pass on what such accesses wrote.
//
//   Store %tile %x                   Store %tile %x MakePointerAvailable|NonPrivate Workgroup
//   ControlBarrier AcqRel      =>    ControlBarrier AcqRel|MakeAvailable|MakeVisible
#include "spirv/memory_model.h"

#include "spirv/analysis/kernel_stats.h"
#include "spirv/cooperative.h"
#include "spirv/opcodes.h"

static void mark_access(Module *module, Inst *access) {
    const Inst *variable = operand(access, 0);
    SpvStorageClass storage = pointer_storage(variable);
    while (is_access_chain(variable))
        variable = operand(variable, 0);
    bool in_workgroup = storage == SpvStorageClassWorkgroup;
    if (!in_workgroup && (storage != SpvStorageClassStorageBuffer || !is_coherent(variable)))
        return;
    inst_add_literal(module, access,
                     SpvMemoryAccessNonPrivatePointerMask |
                         (access->type ? SpvMemoryAccessMakePointerVisibleMask
                                       : SpvMemoryAccessMakePointerAvailableMask));
    inst_add_operand(module, access,
                     constant_u32(module, in_workgroup ? SpvScopeWorkgroup : SpvScopeQueueFamily));
}

// The scope of a whole device is a feature of its own, and a kernel runs on only one queue.
static void narrow_scope(Module *module, Inst *inst, uint32_t position) {
    uint64_t scope = 0;
    if (constant_value(operand(inst, position), &scope) && scope == SpvScopeDevice)
        inst_set_operand(inst, position, constant_u32(module, SpvScopeQueueFamily));
}

static void widen_semantics(Module *module, Inst *inst, uint32_t position) {
    enum {
        BOTH = SpvMemorySemanticsAcquireReleaseMask,
        SEQUENTIAL = SpvMemorySemanticsSequentiallyConsistentMask
    };
    uint64_t semantics = 0;
    constant_value(operand(inst, position), &semantics);
    if (semantics & SEQUENTIAL)
        semantics ^= SEQUENTIAL | BOTH;
    if (semantics & (BOTH | SpvMemorySemanticsReleaseMask))
        semantics |= SpvMemorySemanticsMakeAvailableMask;
    if (semantics & (BOTH | SpvMemorySemanticsAcquireMask))
        semantics |= SpvMemorySemanticsMakeVisibleMask;
    inst_set_operand(inst, position, constant_u32(module, semantics));
}

static void restate(Module *module, Inst *inst) {
    if (inst->op == SpvOpLoad || inst->op == SpvOpStore || inst->op == OP_COOPERATIVE_LOAD ||
        inst->op == OP_COOPERATIVE_STORE) {
        mark_access(module, inst);
    } else if (op_is_atomic(inst->op) || inst->op == SpvOpControlBarrier ||
               inst->op == SpvOpMemoryBarrier) {
        uint32_t scope = inst->op != SpvOpMemoryBarrier;
        narrow_scope(module, inst, scope);
        widen_semantics(module, inst, scope + 1);
    }
}

void use_vulkan_memory_model(Module *module) {
    module->memory_model = SpvMemoryModelVulkan;
    module_add_capability(module, SpvCapabilityVulkanMemoryModel);
    module_add_extension(module, "SPV_KHR_vulkan_memory_model");
    EACH_CHILD (function, module->functions)
        EACH_IN_FUNCTION (inst, function)
            restate(module, inst);
    EACH_CHILD (global, module->globals) {
        for (Decoration **place = &global->decorations; *place;) {
            if ((*place)->kind == SpvDecorationCoherent || (*place)->kind == SpvDecorationVolatile)
                *place = (*place)->next;
            else
                place = &(*place)->next;
        }
    }
}
