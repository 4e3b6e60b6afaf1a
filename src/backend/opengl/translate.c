#include "backend/opengl/translate.h"

#include "backend/opengl/cross.h"
#include "backend/opengl/forms.h"
#include "backend/subgroups.h"
#include "os/driver.h"
#include "spirv/passes/shader_forms.h"
#include "spirv/passes/words.h"

#include <stdlib.h>
#include <string.h>

// Desktop OpenGL allows a compute shader at least so many.
enum { SURE_STORAGE_BLOCKS = 8 };

typedef struct Copy {
    const char *from;
    char *to;
} Copy;

static void copy_string(Arena *arena, void *state) {
    Copy *copy = state;
    copy->to = arena_string(arena, copy->from);
}

static const char *preamble(Arena *arena, const Dialect *dialect) {
    const char *packing = dialect->embedded ? opengl_precise_packing
                          : dialect->compute
                              ? ""
                              : "#extension GL_ARB_shading_language_packing : enable\n";
    return arena_format(arena, "%s%s", packing,
                        dialect->compute ? "" : "#define main " KERNEL_NAME);
}

// Uniform blocks and storage buffers are each numbered from 0.
static uint32_t binding_of(const Lowered *lowered, uint32_t slot) {
    uint32_t binding = 0;
    for (uint32_t i = 0; i < slot; i++)
        binding += (lowered->slots[i] == SLOT_UNIFORM) == (lowered->slots[slot] == SLOT_UNIFORM);
    return binding;
}

static char *compile(Arena *arena, const Dialect *dialect, const Program *program) {
    opengl_repair(program->module);
    if (dialect->mesa && dialect->compute)
        opengl_repair_order(program->module, program->variant->aliased);
    else if (dialect->compute)
        opengl_repair_indices(program->module);
    Inst *function = program->module->entries.items[0]->function;
    if (dialect->mesa)
        expand_extended_products(program->module, function);
    match_signs(program->module, function);
    match_signs_of_atomics(program->module, function);
    make_variables_global(program->module, function);
    opengl_hide_floats(program->module, dialect, program->variant->fast);
    if (program->log_is_image)
        make_log_an_image(program->module,
                          binding_of(program->lowered, program->lowered->fault_slot), 0);
    Bytes words = module_write(program->module);
    CrossOptions options = {dialect->version, dialect->embedded, spirv_uses_subgroups(words),
                            preamble(arena, dialect)};
    // SPIRV-Cross ends the process if it cannot allocate.
    arena_check(arena, driver_check_space(SHOAL_BACKEND_OPENGL, DRIVER_COMPILES));
    char *text;
    bool compiled = cross_compile(words.data, words.size / 4, &options, &text);
    Copy copy = {text};
    shoal_status status = text ? arena_try(arena, copy_string, &copy) : FAIL_NO_MEMORY();
    free(text);
    arena_check(arena, status);
    if (!compiled)
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                   "%s cannot be written in GLSL %u%s (%s); choose another back end", program->name,
                   dialect->version, dialect->embedded ? " es" : "", copy.to);
    return copy.to;
}

static void forget_names(Inst *parent) {
    EACH_CHILD (inst, parent) {
        inst->name = NULL;
        inst->member_names = NULL;
        forget_names(inst);
    }
}

static void adapt_buffer(const Program *program, Inst *buffer) {
    Decoration *binding = find_decoration(buffer, NO_MEMBER, SpvDecorationBinding);
    binding->value = binding_of(program->lowered, binding->value);
    remove_decoration(buffer, NO_MEMBER, SpvDecorationDescriptorSet);
    if (pointer_storage(buffer) == SpvStorageClassUniform)
        block_to_words(program->module, buffer, WORDS_IN_UNIFORM_BLOCK,
                       (uint32_t)(block_size(buffer) / 4));
    else if (!block_is_std430(buffer))
        block_to_words(program->module, buffer, WORDS_IN_BUFFER, 0);
}

InstList opengl_variables(Module *module) {
    InstList variables = {0};
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable)
            PUSH(module->arena, variables, global);
    return variables;
}

Bytes opengl_write_shaders(Arena *arena, const Dialect *dialect, const Program *program,
                           bool keep_names, Plan *plan) {
    Module *module = program->module;
    const Lowered *lowered = program->lowered;
    *plan = (Plan){.slot_count = lowered->slot_count,
                   .log_is_image = program->log_is_image,
                   .block_size = lowered->block_slot == NOWHERE ? lowered->block_size : 0};
    for (uint32_t i = 0; i < lowered->slot_count; i++)
        plan->slots[i] = (uint8_t)lowered->slots[i];
    Inst *function = module->entries.items[0]->function;
    // Mesa merges neighbouring accesses itself.
    if (program->variant->optimize && dialect->compute && !dialect->embedded && !dialect->mesa)
        access_through_wide_views(
            module, function, SURE_STORAGE_BLOCKS - MIN(lowered->slot_count, SURE_STORAGE_BLOCKS));
    simplify_control_flow(module, function);
    simplify_whole_values(module, function, dialect->mesa);
    simplify_indices(module, function);
    simplify_odd_integers(module, function);
    if (dialect->mesa)
        hide_conversions(module, function);
    if (!keep_names) {
        forget_names(module->globals);
        forget_names(module->functions);
    }

    InstList variables = opengl_variables(module);
    for (uint32_t i = 0; i < variables.count; i++) {
        Inst *variable = variables.items[i];
        if (pointer_storage(variable) == SpvStorageClassPushConstant)
            block_to_words(module, variable, WORDS_IN_UNIFORM, plan->block_size / 4)->name =
                LAUNCH_BLOCK_NAME;
        else if (dialect->compute && find_decoration(variable, NO_MEMBER, SpvDecorationBinding))
            adapt_buffer(program, variable);
    }
    if (!dialect->compute) {
        opengl_make_vertex_shader(dialect, program, plan);
        return opengl_write_passes(arena, plan, compile(arena, dialect, program));
    }
    plan->pass_count = 1;
    char *text = compile(arena, dialect, program);
    return (Bytes){text, strlen(text)};
}
