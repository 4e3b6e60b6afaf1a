// From a lowered module to a compute pipeline. WebGPU gives no binary to keep.
#include "backend/webgpu/internal.h"

#include "emit/wgsl/write.h"
#include "spirv/analysis/values.h"
#include "spirv/passes/shader_forms.h"

#include <stdlib.h>
#include <string.h>

// The reads of an array that overlaps a written one can go to a copy of it (see dispatch.c) if they
// all come first, as they do in `a[i] = a[i] + b[i]`.
static bool reads_before_writing(const Program *program) {
    const Inst *written = NULL;
    EACH_IN_FUNCTION (inst, program->module->entries.items[0]->function) {
        const Decoration *slot = is_access(inst) ? find_decoration(access_variable(inst), NO_MEMBER,
                                                                   SpvDecorationBinding)
                                                 : NULL;
        if (!slot || is_log_slot(program->lowered, slot->value) ||
            slot->value == program->lowered->block_slot)
            continue;
        if (written && written != access_variable(inst))
            return false;
        if (access_writes(inst))
            written = access_variable(inst);
    }
    return !program->lowered->has_loops;
}

// Without a device, the code is for any WebGPU.
static WgslOptions options_for(const WebgpuDevice *device, const Program *program) {
    bool is_wgpu = device && device->facts->is_wgpu;
    return (WgslOptions){.for_wgpu = is_wgpu,
                         .aliased = is_wgpu && program->variant->aliased,
                         .block_is_uniform = program->block_is_uniform};
}

void webgpu_translate(Arena *arena, void *state, Program *program) {
    const WebgpuDevice *device = state;
    WgslOptions options = options_for(device, program);
    if (program->variant->aliased && !options.aliased && !reads_before_writing(program))
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                   "a browser does not let %s write an array that overlaps another; give each its "
                   "own buffer, or choose another device",
                   program->name);
    // Natively its name is "SwiftShader Device", and in a browser "google swiftshader".
    if (device &&
        (strstr(device->facts->name, "SwiftShader") || strstr(device->facts->name, "swiftshader")))
        work_round_swiftshader(program->module, program->module->entries.items[0]->function);
    program->code = write_wgsl(program->module, program->lowered, &options);
    memcpy(program->local_size, program->lowered->physical_size, sizeof program->local_size);
}

void *webgpu_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary) {
    (void)binary;
    const WebgpuDevice *device = state;
    const Lowered *lowered = program->lowered;
    WgslOptions options = options_for(device, program);
    WebgpuPipeline made = {.layout.slot_count = lowered->slot_count};
    for (uint32_t slot = 0; slot < lowered->slot_count; slot++)
        made.layout.slots[slot] = written_slot_kind(lowered, &options, slot);
    if (lowered->block_slot == NOWHERE)
        made.layout.immediate_size = (uint32_t)round_up(lowered->block_size, BINDING_STEP);
    shoal_status status =
        gpu_pipeline_create(device->gpu, program->code.data, &made.layout, &made.handle);
    // The compiler's message is about code that the user has not seen, unless they asked to.
    if (status == SHOAL_ERROR_COMPILE)
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                   "WebGPU cannot compile %s, as happens when some threads may miss a barrier or "
                   "its branches nest very deeply; choose another device%s",
                   program->name,
                   debug_settings() ? arena_format(arena, "\n%s", shoal_error()) : "");
    arena_check(arena, status);
    WebgpuPipeline *pipeline = malloc(sizeof *pipeline);
    if (!pipeline) {
        gpu_pipeline_release(made.handle);
        arena_unwind(arena, FAIL_NO_MEMORY());
    }
    *pipeline = made;
    return pipeline;
}

void webgpu_pipeline_destroy(void *state, void *pipeline) {
    webgpu_forget_groups(state);
    gpu_pipeline_release(((WebgpuPipeline *)pipeline)->handle);
    free(pipeline);
}
