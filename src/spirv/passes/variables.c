// The passes that each go once through the global variables.
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"
#include "spirv/type_layout.h"

#include <inttypes.h>
#include <string.h>

// As much as WGSL allows one variable.
#define MAX_THREAD_MEMORY MIB(16)

// A private variable is a local of the one function that is left, and as such can be promoted.
// Those that are never written become tables again when they are.
//
//   var<private> seed = 7u;    =>    fn main() { var seed = 7u; ... }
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

// A driver may reorder and cache loads only if it knows that nothing else writes there. What the
// user declared may be false of this launch, so it is replaced by what the code and the variant
// show.
//
//   %a = Variable StorageBuffer    =>    %a = Variable StorageBuffer @Restrict @NonWritable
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

// Whether a load, store or copy has operands that say that other threads share its memory.
static bool is_shared_access(const Inst *inst) {
    enum { SHARED = SpvMemoryAccessNonPrivatePointerMask | SpvMemoryAccessVolatileMask };
    for (uint32_t i = 0; strchr(op_info(inst->op)->operands, 'm') && i < inst->count; i++)
        if (!operand(inst, i))
            return literal(inst, i) & SHARED;
    return false;
}

// A pointer that was passed to a function may be to any buffer.
static void make_coherent(Module *module, const Inst *pointer) {
    if (!pointer || pointer->type->op != SpvOpTypePointer ||
        pointer_storage(pointer) != SpvStorageClassStorageBuffer)
        return;
    while (is_access_chain(pointer))
        pointer = operand(pointer, 0);
    EACH_CHILD (variable, module->globals)
        if (is_variable_in(variable, SpvStorageClassStorageBuffer) &&
            (variable == pointer || pointer->op != SpvOpVariable) &&
            !find_decoration(variable, NO_MEMBER, SpvDecorationCoherent))
            decorate(module, variable, SpvDecorationCoherent, 0);
}

// Not every device has the Vulkan memory model. Coherent buffers give at least what its operands
// ask for, on any device, so each buffer that threads share becomes one and those operands go.
//
//   AtomicIAdd %p QueueFamily MakeAvailable    =>    AtomicIAdd %p Device None
void use_glsl_memory_model(Lowering *lowering) {
    Module *module = lowering->module;
    if (module->memory_model != SpvMemoryModelVulkan)
        return;
    module->memory_model = SpvMemoryModelGLSL450;
    EACH_CHILD (function, module->functions) {
        EACH_IN_FUNCTION (inst, function) {
            if (op_is_atomic(inst->op) || inst->op == SpvOpControlBarrier)
                drop_vulkan_terms(module, inst, 1, inst->op == SpvOpAtomicCompareExchange ? 2 : 1);
            else if (inst->op == SpvOpMemoryBarrier)
                drop_vulkan_terms(module, inst, 0, 1);
            for (uint32_t i = 0; i < 2 && is_shared_access(inst); i++)
                make_coherent(module, operand(inst, i));
        }
    }
}

// A driver may crash on too much workgroup memory, and packing multiplies it, so the variables in
// use are added up here. An array<vec3f, 10> counts 160 bytes. The code does not change.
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

// A driver that is given more than it can hold crashes, or compiles for minutes.
void limit_thread_memory(Lowering *lowering) {
    Module *module = lowering->module;
    Layouts layouts = {module->arena, module, PACKING_TIGHT};
    uint64_t total = 0, limit = lowering->target->max_thread_memory;
    limit = limit ? limit : MAX_THREAD_MEMORY;
    EACH_CHILD (variable, first_block(lowering->function))
        if (variable->op == SpvOpVariable)
            total += MIN(layout_stride_of(&layouts, type_child(variable->type, 0)), UINT32_MAX);
    lowering->lowered->thread_memory = total;
    if (total > limit)
        arena_fail(module->arena, SHOAL_ERROR_LIMIT,
                   "each thread needs %" PRIu64 " bytes for its own arrays, and the device allows "
                   "%" PRIu64 "; move the arrays into a buffer",
                   total, limit);
}
