// The kernel's signature, and the choice of how its threads run.
#include "emit/emitter.h"

#include "spirv/analysis/dependence.h"

#include <string.h>

enum {
    HOPEFUL_PASSES = 12, // after these, every phi is taken to be varying
    MAX_FORKS = 400,
    // A CPU driver keeps the arrays of all the work-items in a group on one thread's stack.
    ROOMY_STACK = 256 << 10,
    MAX_STACK = 6 << 20
};

// The variable in each slot, or NULL, and after those the launch block's.
static Inst **find_parameters(Module *module, const Lowered *lowered) {
    Inst **variables = NEW_ARRAY(module->arena, Inst *, lowered->slot_count + 1);
    EACH_CHILD (global, module->globals) {
        if (global->op != SpvOpVariable)
            continue;
        const Decoration *binding = find_decoration(global, NO_MEMBER, SpvDecorationBinding);
        if (pointer_storage(global) == SpvStorageClassPushConstant)
            variables[lowered->slot_count] = global;
        else if (binding && binding->value < lowered->slot_count)
            variables[binding->value] = global;
    }
    return variables;
}

// C lets a compiler assume that memory read as one type was not written as another.
static bool may_pun(Emitter *out, Inst *const *variables) {
    uint32_t kinds = 0;
    for (uint32_t slot = 0; slot < out->lowered->slot_count; slot++)
        if (variables[slot] && slot != out->lowered->block_slot && slot != out->lowered->fault_slot)
            kinds |= c_shape(out, type_child(variables[slot]->type, 0))->kinds;
    return out->options->aliased && kinds & (kinds - 1);
}

static const char *buffer_name(const Inst *variable) {
    const Inst *block = type_child(variable->type, 0);
    if (variable->name && *variable->name)
        return variable->name;
    if (block->count == 1 && block->member_names && block->member_names[0])
        return block->member_names[0];
    return block->name ? block->name : "buffer";
}

static void add_buffer(Emitter *out, Text *text, Inst *variable, uint32_t slot, bool punned) {
    const EmitOptions *options = out->options;
    const char *space = c_qualifier(out, SPACE_GLOBAL);
    if (!variable) {
        text_format(text, "%sconst void *unused%u", space, slot);
        return;
    }
    Root *root =
        c_root_new(out, buffer_name(variable), SPACE_GLOBAL, type_child(variable->type, 0));
    root->explicit_layout = true;
    root->alignment = 16;
    root->is_volatile = punned;
    bool written = out->lowered->slots[slot] == SLOT_WRITABLE;
    root->read_only = !written && !options->aliased;
    out->roots[variable->id] = root;
    // What another thread writes changes behind the back of a restricted pointer.
    bool restricted = !options->aliased && !(written && out->structure.synchronizes);
    bool cuda = options->dialect == DIALECT_CUDA;
    const char *type = code_expand(out->code, written || options->aliased ? "$T" : "const $T",
                                   c_stored_type(root->unit, 1));
    text_format(text, "%s%s *%s%s", space, type,
                !restricted ? ""
                : cuda      ? "__restrict__ "
                            : "restrict ",
                root->name);
}

static Text signature(Emitter *out, Inst *const *variables) {
    const Lowered *lowered = out->lowered;
    Text text = text_new(out->code->arena);
    if (out->options->dialect == DIALECT_CUDA)
        text_format(&text, "extern \"C\" __global__ void __launch_bounds__(%u) ",
                    c_workgroup_threads(out));
    else
        text_format(&text, "kernel __attribute__((reqd_work_group_size(%u, %u, %u))) void ",
                    out->local_size[0], out->local_size[1], out->local_size[2]);
    text_add(&text, EMITTED_KERNEL "(");
    bool punned = may_pun(out, variables);
    for (uint32_t slot = 0; slot < lowered->slot_count; slot++) {
        text_add(&text, slot ? ",\n    " : "\n    ");
        add_buffer(out, &text, variables[slot], slot, punned);
    }
    if (lowered->block_size && lowered->block_slot == NOWHERE) {
        text_format(&out->tables, "typedef struct {\n    u64 words[%u];\n} Launch;\n\n",
                    (uint32_t)divide_up(lowered->block_size, 8));
        text_format(&text, "%s\n    const Launch launch", lowered->slot_count ? "," : "");
        static const Root launch = {"launch.words", SPACE_PRIVATE, KIND_U64, 1, true, true};
        if (variables[lowered->slot_count])
            out->roots[variables[lowered->slot_count]->id] = &launch;
    }
    text_add(&text, ") {\n");
    return text;
}

// Emits the whole kernel, on what is known so far of which values are varying.
static Text emit_kernel(Emitter *out, uint32_t lanes) {
    Module *module = out->module;
    Arena *arena = module->arena;
    *out->code = (Code){arena, out->options->dialect, lanes};
    out->code->scope = NEW(arena, Scope);
    memset(out->values, 0, module->bound * sizeof *out->values);
    memset(out->roots, 0, module->bound * sizeof *out->roots);
    out->tables = text_new(arena);
    out->variables = text_new(arena);
    out->private_size = 0;
    out->stale = false;
    out->cost = (Cost){.rounds = 1, .idling = 1};
    Text head = signature(out, find_parameters(module, out->lowered));
    c_flow(out);
    Text text = out->tables;
    text_format(&text, "%s%s", head.data, out->variables.data);
    code_write(out->code, &text);
    text_add(&text, "}\n");
    return text;
}

static uint32_t choose_lanes(const Emitter *out) {
    const EmitOptions *options = out->options;
    uint32_t lanes = MIN(options->cpu_lanes, 16), row = out->lowered->physical_size[0];
    if (!options->optimize || lanes < 4 || lanes & (lanes - 1))
        return 1;
    // Narrow vectors within a row beat wide ones across rows, which must gather.
    if (row % lanes && row % 8 == 0)
        return 8;
    while (lanes > 4 && lanes / 2 >= c_workgroup_threads(out))
        lanes /= 2;
    return c_workgroup_threads(out) > 2 ? lanes : 1;
}

// GLSL forbids that, but GPUs take it in their stride. PoCL would send every thread the way of the
// first, past guards that keep them inside their arrays.
static bool may_miss_barrier(Module *module, const Cfg *cfg) {
    Dependence dependence = find_dependence(module, cfg);
    for (uint32_t i = 0; i < cfg->count; i++)
        EACH_CHILD (inst, cfg->blocks[i].label)
            if (is_workgroup_barrier(inst) && dependence.control[i] & DEPENDS_LOCAL)
                return true;
    return false;
}

static Text emit_with_lanes(Emitter *out, uint32_t lanes) {
    Module *module = out->module;
    const uint32_t *size = out->lowered->physical_size;
    out->structure = find_structure(module, module->entries.items[0]->function);
    out->varying = NEW_ARRAY(module->arena, uint32_t, module->bound);
    if (out->stepping != STEP_GROUP)
        out->stepping = lanes > 1 ? STEP_LANES : STEP_ALONE;
    if (out->options->dialect == DIALECT_CUDA && out->structure.has_subgroups)
        out->stepping = STEP_WARP;
    out->flat = size[0] % lanes || out->in_turn;
    out->local_size[0] =
        out->in_turn ? 1 : divide_up(out->flat ? c_workgroup_threads(out) : size[0], lanes);
    out->local_size[1] = out->flat ? 1 : size[1];
    out->local_size[2] = out->flat ? 1 : size[2];
    for (uint32_t pass = 1;; pass++) {
        Text text = emit_kernel(out, lanes);
        if (!out->stale || lanes == 1)
            return text;
        if (pass == HOPEFUL_PASSES)
            memset(out->varying, 0xff, module->bound * sizeof *out->varying);
    }
}

static bool lanes_pay(const Emitter *out) {
    // Barriers cost single threads far more than anything that the guess counts.
    return (out->structure.has_barriers || out->cost.in_lanes <= out->cost.alone) &&
           out->cost.forks <= MAX_FORKS && out->private_size * out->code->lanes <= ROOMY_STACK;
}

static Text emit_for_cpu(Emitter *out, const Cfg *cfg) {
    if (may_miss_barrier(out->module, cfg))
        out->stepping = STEP_GROUP;
    uint32_t lanes = out->stepping == STEP_GROUP ? 1 : choose_lanes(out);
    Text kernel = emit_with_lanes(out, lanes);
    bool keep_lanes = lanes == 1 || lanes_pay(out);
    uint64_t stack = out->private_size * c_workgroup_threads(out);
    out->in_turn = stack > ROOMY_STACK && !out->structure.has_barriers;
    if (out->in_turn)
        stack = out->private_size;
    if (stack > MAX_STACK)
        arena_fail(
            out->module->arena, SHOAL_ERROR_LIMIT,
            "the threads of a workgroup need %llu bytes for their own arrays, and a CPU has %d; "
            "use smaller workgroups, or move the arrays into a buffer",
            (unsigned long long)stack, MAX_STACK);
    return keep_lanes && !out->in_turn ? kernel : emit_with_lanes(out, keep_lanes ? lanes : 1);
}

Emitted emit_c(Module *module, const Lowered *lowered, const EmitOptions *options) {
    Arena *arena = module->arena;
    Emitter out = {&(Code){arena}, module, lowered, options};
    out.values = NEW_ARRAY(arena, Value, module->bound);
    out.roots = NEW_ARRAY(arena, const Root *, module->bound);
    out.shapes = NEW_ARRAY(arena, Shape *, module->bound);
    Cfg cfg = find_cfg(module, module->entries.items[0]->function);
    Ranges ranges = find_ranges(module, &cfg);
    out.ranges = options->optimize && !options->cpu_lanes ? &ranges : NULL;
    Text kernel = options->cpu_lanes ? emit_for_cpu(&out, &cfg) : emit_with_lanes(&out, 1);

    Text text = text_new(arena);
    if (options->dialect == DIALECT_OPENCL && out.ever_exact)
        text_add(&text, "#pragma OPENCL FP_CONTRACT OFF\n");
    write_prelude(&text, kernel.data, options->dialect);
    text_format(&text, "\n%s", kernel.data);
    Emitted emitted = {{text.data, text.size}};
    memcpy(emitted.local_size, out.local_size, sizeof emitted.local_size);
    return emitted;
}
