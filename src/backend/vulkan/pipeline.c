// From a lowered module to a compute pipeline. A binary is a pipeline cache of that one pipeline.
#include "backend/vulkan/internal.h"

#include "backend/subgroups.h"
#include "spirv/passes/halves.h"
#include "spirv/passes/shader_forms.h"

#include <stdlib.h>
#include <string.h>

// What is needed only while a pipeline is made.
typedef struct Compilation {
    VulkanDevice *device;
    const Program *program;
    Bytes *binary;
    VulkanPipeline *pipeline;
    VkShaderModule shader;
    VkPipelineCache cache;
} Compilation;

// If its layout is not one that a uniform may have, the check of features then says so.
static void make_block_uniform(Module *module, uint32_t slot) {
    EACH_CHILD (global, module->globals) {
        const Decoration *binding = find_decoration(global, NO_MEMBER, SpvDecorationBinding);
        if (binding && binding->value == slot) {
            pointer_set_storage(module, global, SpvStorageClassUniform);
            return;
        }
    }
}

void vulkan_translate(Arena *arena, void *state, Program *program) {
    const VulkanDevice *device = state;
    program->module->entries.items[0]->name = program->symbol;
    bool swiftshader =
        device && device->abilities.properties.properties.vendorID == VENDOR_SWIFTSHADER;
    repair_half_packing(program->module, swiftshader);
    Inst *function = program->module->entries.items[0]->function;
    if (program->variant->optimize)
        access_through_wide_views(program->module, function, UINT32_MAX);
    split_aggregate_copies(program->module, function);
    simplify_indices(program->module, function);
    simplify_odd_integers(program->module, function);
    if (device && vulkan_is_mesa(&device->abilities))
        hide_conversions(program->module, function);
    if (swiftshader)
        work_round_swiftshader(program->module, function);
    if (device && !program->variant->fast)
        vulkan_preserve_special_floats(&device->abilities, program->module);
    restore_matrices(program->module, function);
    if (program->block_is_uniform)
        make_block_uniform(program->module, program->lowered->block_slot);
    if (program->log_is_image)
        make_log_an_image(program->module, program->lowered->fault_slot,
                          program->lowered->fault_slot);
    program->code = module_write(program->module);
    memcpy(program->local_size, program->lowered->physical_size, sizeof program->local_size);
    const char *missing =
        device ? vulkan_missing_feature(&device->abilities, program->module) : NULL;
    if (missing)
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                   "%s needs Vulkan's %s, which the device lacks; choose another device",
                   program->name, missing);
}

// Without this, a driver may run narrower subgroups than the size that it reports to the kernel.
static bool needs_full_subgroups(const Abilities *abilities, const Program *program) {
    return abilities->subgroup_control.computeFullSubgroups &&
           program->local_size[0] % abilities->subgroups.subgroupSize == 0 &&
           spirv_uses_subgroups(program->code);
}

static shoal_status create_layout(VulkanDevice *device, const Program *program,
                                  VulkanPipeline *pipeline) {
    const Lowered *lowered = program->lowered;
    VkDescriptorSetLayoutBinding bindings[MAX_SLOTS];
    for (uint32_t i = 0; i < lowered->slot_count; i++) {
        bool uniform = lowered->slots[i] == SLOT_UNIFORM ||
                       (program->block_is_uniform && i == lowered->block_slot);
        pipeline->types[i] =
            uniform ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
        if (program->log_is_image && i == lowered->fault_slot)
            pipeline->types[i] = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
        bindings[i] =
            (VkDescriptorSetLayoutBinding){i, pipeline->types[i], 1, VK_SHADER_STAGE_COMPUTE_BIT};
    }
    const Abilities *abilities = &device->abilities;
    pipeline->pushes_descriptors =
        lowered->slot_count &&
        lowered->slot_count <= abilities->push_descriptors.maxPushDescriptors;
    VkDescriptorSetLayoutCreateInfo set = {
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .flags = pipeline->pushes_descriptors
                     ? VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR
                     : 0,
        .bindingCount = lowered->slot_count,
        .pBindings = bindings};
    VULKAN_CREATE(device, DescriptorSetLayout, &set, pipeline->set_layout, "lay out its buffers");

    pipeline->block_size = lowered->block_slot == NOWHERE ? lowered->block_size : 0;
    VkPushConstantRange block = {VK_SHADER_STAGE_COMPUTE_BIT, 0, pipeline->block_size};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &pipeline->set_layout,
                                         .pushConstantRangeCount = block.size != 0,
                                         .pPushConstantRanges = &block};
    VULKAN_CREATE(device, PipelineLayout, &layout, pipeline->layout, "lay out its arguments");
    return SHOAL_OK;
}

static shoal_status compile(Compilation *compilation) {
    VulkanDevice *device = compilation->device;
    const Program *program = compilation->program;
    TRY(create_layout(device, program, compilation->pipeline));

    VkShaderModuleCreateInfo shader = {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                       .codeSize = program->code.size,
                                       .pCode = program->code.data};
    VULKAN_CREATE(device, ShaderModule, &shader, compilation->shader, "load it");
    // A driver ignores data that is not its own.
    VkPipelineCacheCreateInfo cache = {.sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                                       .initialDataSize = compilation->binary->size,
                                       .pInitialData = compilation->binary->data};
    VULKAN_CREATE(device, PipelineCache, &cache, compilation->cache, "load its binary");

    VkComputePipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = compilation->shader,
                  .pName = program->symbol},
        .layout = compilation->pipeline->layout};
    if (needs_full_subgroups(&device->abilities, program))
        info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    return vulkan_check(device->vk.CreateComputePipelines(device->device, compilation->cache, 1,
                                                          &info, NULL,
                                                          &compilation->pipeline->pipeline),
                        "compile it");
}

static void compile_and_save(Arena *arena, void *state) {
    Compilation *compilation = state;
    shoal_status status = compile(compilation);
    if (status)
        arena_fail(arena, status, "%s: %s", compilation->program->name, shoal_error());

    // A cache that keeps its size held the pipeline already. Going without a binary is no failure.
    const VulkanDevice *device = compilation->device;
    size_t size;
    if (device->vk.GetPipelineCacheData(device->device, compilation->cache, &size, NULL) ||
        size == compilation->binary->size || size <= sizeof(VkPipelineCacheHeaderVersionOne))
        return;
    void *data = arena_alloc(arena, size, 1);
    if (!device->vk.GetPipelineCacheData(device->device, compilation->cache, &size, data))
        *compilation->binary = (Bytes){data, size};
}

static void destroy(const VulkanDevice *device, VulkanPipeline *pipeline) {
    device->vk.DestroyPipeline(device->device, pipeline->pipeline, NULL);
    device->vk.DestroyPipelineLayout(device->device, pipeline->layout, NULL);
    device->vk.DestroyDescriptorSetLayout(device->device, pipeline->set_layout, NULL);
    free(pipeline);
}

void *vulkan_pipeline_create(Arena *arena, void *state, const Program *program, Bytes *binary) {
    VulkanDevice *device = state;
    VulkanPipeline *pipeline =
        calloc(1, sizeof *pipeline + program->lowered->slot_count * sizeof *pipeline->types);
    if (!pipeline)
        arena_unwind(arena, FAIL_NO_MEMORY());
    Compilation compilation = {device, program, binary, pipeline};
    shoal_status status = arena_try(arena, compile_and_save, &compilation);
    device->vk.DestroyPipelineCache(device->device, compilation.cache, NULL);
    device->vk.DestroyShaderModule(device->device, compilation.shader, NULL);
    if (status) {
        destroy(device, pipeline);
        arena_unwind(arena, status);
    }
    pipeline->cold =
        device->abilities.properties.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
    return pipeline;
}

void vulkan_pipeline_destroy(void *state, void *pipeline) {
    vulkan_drain_if_failed(state);
    vulkan_warm_up_destroy(state, pipeline);
    destroy(state, pipeline);
}
