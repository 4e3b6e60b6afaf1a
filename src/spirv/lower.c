#include "spirv/passes/lowering.h"
#include "spirv/passes/textures.h"
#include "spirv/passes/vertex.h"

#include <string.h>

uint32_t param_of(const Lowering *lowering, const Inst *variable) {
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++)
        if (lowering->signature->params[i].inst == variable)
            return i;
    return NOWHERE;
}

const char *name_of(const Lowering *lowering, const Inst *variable) {
    uint32_t param = param_of(lowering, variable);
    if (param != NOWHERE)
        return lowering->signature->params[param].info.name;
    return variable->name && *variable->name ? variable->name : "a local array";
}

void add_note(Lowering *lowering, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&lowering->notes, format, arguments);
    va_end(arguments);
    text_add(&lowering->notes, "\n");
}

Inst *first_loop(const Inst *function) {
    EACH_CHILD (label, function)
        if (block_merge(label) && block_merge(label)->op == SpvOpLoopMerge)
            return label;
    return NULL;
}

Inst *load_at_top(Lowering *lowering, Inst *variable) {
    Builder top = builder_at_top(lowering->module, lowering->function);
    Inst *load = variable->uses ? variable->uses->user : build_load(&top, variable);
    load->name = variable->name;
    move_to(&top, load);
    return load;
}

static Lowered *new_result(Arena *arena, const Signature *signature) {
    Lowered *lowered = NEW(arena, Lowered);
    lowered->whole_workgroups = signature->info.whole_workgroups;
    lowered->block_slot = lowered->fault_slot = NOWHERE;
    for (int axis = 0; axis < 3; axis++)
        lowered->base_group[axis] = lowered->group_count[axis] = lowered->span[axis] = NOWHERE;
    lowered->slots = NEW_ARRAY(arena, SlotKind, signature->info.param_count + 2);
    lowered->params = NEW_ARRAY(arena, Placement, signature->info.param_count);
    for (uint32_t i = 0; i < signature->info.param_count; i++)
        lowered->params[i] =
            (Placement){NOWHERE, NOWHERE, NOWHERE, NOWHERE, NOWHERE, .overwritten_below = NOWHERE};
    return lowered;
}

// The writer works out the capabilities of what is left.
static void keep_only_entry(Module *module, EntryPoint *entry) {
    for (uint32_t i = 0; i < entry->modes.count; i++) {
        uint32_t mode = literal(entry->modes.items[i], 1);
        if (mode >= SpvExecutionModeDenormPreserve && mode <= SpvExecutionModeRoundingModeRTZ)
            arena_fail(module->arena, SHOAL_ERROR_UNSUPPORTED,
                       "the kernel sets a mode for denormals or rounding (SPV_KHR_float_controls), "
                       "which Shoal cannot promise; compile it without");
    }
    entry->modes.count = 0;
    module->entries.items[0] = entry;
    module->entries.count = 1;
    module->capabilities.count = 0;
    module->extensions.count = 0;
}

static Inst *load_extent(void *state, Builder *builder, uint32_t param, uint32_t axis) {
    Lowering *lowering = state;
    Inst *extent = launch_field(lowering, &lowering->lowered->params[param].extent,
                                arena_format(builder->module->arena, "%s_extent",
                                             lowering->signature->params[param].info.name),
                                3);
    return build_extract(builder, extent, axis);
}

static void bring_to_normal_form(Lowering *lowering) {
    Module *module = lowering->module;
    Inst *function = lowering->function;
    inline_calls(module, function);
    localize_private_variables(lowering);
    use_glsl_memory_model(lowering);
    describe_buffers(lowering);
    promote_variables(module, function);

    textures_to_buffers(module, lowering->signature, lowering->target, lowering->params,
                        load_extent, lowering);
    flatten_pointers(module, function);
    describe_buffers(lowering);
    replace_builtins(lowering);
    replace_array_lengths(lowering);
    promote_variables(module, function);
}

static void forbid_contraction(Module *module, Inst *function) {
    EACH_IN_FUNCTION (inst, function)
        if (inst->op >= SpvOpFNegate && inst->op <= SpvOpDot &&
            type_scalar(inst->type)->op == SpvOpTypeFloat)
            decorate(module, inst, SpvDecorationNoContraction, 0);
}

static void remove_texts(Inst *inst) {
    for (Decoration **place = &inst->decorations; *place;) {
        if ((*place)->text)
            *place = (*place)->next;
        else
            place = &(*place)->next;
    }
}

static void remove_unused_globals(Module *module) {
    EACH_CHILD (global, module->globals)
        if (global->op == SpvOpVariable && !global->uses)
            inst_remove(global);
    InstList live = live_globals(module);
    for (uint32_t i = 0; i < live.count; i++) {
        remove_texts(live.items[i]);
        inst_move(live.items[i], module->globals, NULL);
    }
    while (module->globals->first != live.items[0])
        inst_remove(module->globals->first);
}

static void finish(Arena *arena, Lowering *lowering) {
    Lowered *lowered = lowering->lowered;
    lengthen_breaks(lowering->module, lowering->function);
    EACH_IN_FUNCTION (inst, lowering->function) {
        remove_texts(inst);
        if (is_access_chain(inst))
            inst->op = SpvOpAccessChain;
    }
    if (lowering->variant->strict)
        forbid_contraction(lowering->module, lowering->function);
    remove_unused_globals(lowering->module);

    lowered->notes = arena_copy(arena, lowering->notes.data, lowering->notes.size);
    lowered->site_count = lowering->sites.count;
    lowered->sites = NEW_ARRAY(arena, FaultSite, lowered->site_count);
    for (uint32_t i = 0; i < lowered->site_count; i++) {
        FaultSite *site = &lowered->sites[i];
        *site = lowering->sites.items[i];
        site->array = arena_string(arena, site->array);
        site->line.file = site->line.file ? arena_string(arena, site->line.file) : NULL;
    }
}

Lowered *lower(Arena *arena, Module *module, EntryPoint *entry, const Target *target,
               const Variant *variant, const ParamVariant *params) {
    Lowering *lowering = NEW(module->arena, Lowering);
    *lowering = (Lowering){module,
                           entry,
                           NULL,
                           target,
                           variant,
                           params,
                           reflect(module->arena, module, entry),
                           .notes = text_new(module->arena)};
    Lowered *lowered = lowering->lowered = new_result(arena, lowering->signature);
    keep_only_entry(module, entry);
    specialize_constants(lowering);
    if (entry->model == SpvExecutionModelVertex)
        vertex_to_compute(module, entry, lowering->signature, target, params);
    settle_local_size(lowering);
    Inst *function = lowering->function = entry->function;

    bring_to_normal_form(lowering);
    measure_workgroup_memory(lowering);
    lowered->has_loops = first_loop(function);
    find_ownership(lowering);
    zero_workgroup_memory(lowering);
    if (variant->optimize) {
        hoist_bounds_checks(lowering);
        unroll_loops(lowering);
    }
    Tiling tiling = choose_tiling(lowering);
    check_bounds(lowering);
    shift_indices(lowering);
    simplify(module, function);
    widen(lowering, &tiling);
    if (target->cuts_loops)
        work_round_llvmpipe(lowering);
    promote_variables(module, function);
    hide_constant_overruns(lowering);
    describe_buffers(lowering);
    lay_out_arguments(lowering);
    finish(arena, lowering);
    return lowered;
}
