// The first passes, which leave a module with one compute entry point that works on buffers.
#include "spirv/passes/lowering.h"
#include "spirv/passes/textures.h"
#include "spirv/passes/vertex.h"
#include "spirv/refusals.h"

static bool is_float_control(uint32_t mode) {
    return mode == SpvExecutionModeDenormPreserve || mode == SpvExecutionModeDenormFlushToZero ||
           mode == SpvExecutionModeRoundingModeRTZ;
}

// Outputs are captured with or without the first. The second says that a subgroup comes together
// again after a branch, which devices do in any case. The last two ask for Shoal's own arithmetic.
static bool is_harmless(uint32_t mode) {
    return mode == SpvExecutionModeXfb || mode == SpvExecutionModeSubgroupUniformControlFlowKHR ||
           mode == SpvExecutionModeRoundingModeRTE ||
           mode == SpvExecutionModeSignedZeroInfNanPreserve;
}

// A variant is one entry point's code, so the others go, and so does all that the module declares
// of itself. The writer works out the capabilities of what is left at the end.
//
//   entry %first, entry %second    =>    entry %first
void keep_only_entry(Lowering *lowering) {
    Module *module = lowering->module;
    EntryPoint *entry = lowering->entry;
    for (uint32_t i = 0; i < entry->modes.count; i++) {
        uint32_t mode = literal(entry->modes.items[i], 1);
        if (is_harmless(mode))
            continue;
        if (is_float_control(mode))
            arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED,
                       "the kernel sets a mode for denormals or rounding (SPV_KHR_float_controls), "
                       "which Shoal cannot promise; compile it without");
        // Any other mode would be dropped here, and with it what the kernel relies on.
        refuse_from_extension(module, "an execution mode");
    }
    entry->modes.count = 0;
    module->entries.items[0] = entry;
    module->entries.count = 1;
    module->capabilities.count = 0;
    module->extensions.count = 0;
}

void lower_vertex_kernel(Lowering *lowering) {
    vertex_to_compute(lowering->module, lowering->entry, lowering->signature, lowering->target,
                      lowering->params);
    lowering->function = lowering->entry->function;
}

static Inst *load_extent(void *state, Builder *builder, uint32_t param, uint32_t axis) {
    Lowering *lowering = state;
    Inst *extent = launch_field(lowering, &lowering->lowered->params[param].extent,
                                arena_format(builder->module->arena, "%s_extent",
                                             lowering->signature->params[param].info.name),
                                3);
    return build_extract(builder, extent, axis);
}

void lower_textures(Lowering *lowering) {
    textures_to_buffers(lowering->module, lowering->signature, lowering->target, lowering->params,
                        load_extent, lowering);
    flatten_pointers(lowering->module, lowering->function);
}
