// The kernel's signature, and the choice of how its threads run.
#include "emit/emitter.h"

#include "spirv/analysis/kernel_stats.h"

#include <string.h>

enum {
    HOPEFUL_PASSES = 12, // after these, every phi is taken to be varying
    MAX_FORKS = 400,
    // A CPU driver keeps the arrays of all the work-items in a group on one thread's stack.
    ROOMY_STACK = 256 << 10,
    MAX_STACK = 6 << 20
};

Inst **c_find_parameters(const Emitter *out) {
    Module *module = out->module;
    const Lowered *lowered = out->lowered;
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
    root->slot = slot;
    root->alignment = 16;
    root->is_volatile = punned;
    bool written = out->lowered->slots[slot] == SLOT_WRITABLE;
    root->read_only = !written && !options->aliased;
    out->roots[variable->id] = root;
    // What another thread writes changes behind the back of a restricted pointer.
    bool restricted = !options->aliased &&
                      !(written && (out->structure.synchronizes || variable == out->fault_log));
    const char *type = code_expand(out->code, written || options->aliased ? "$T" : "const $T",
                                   c_stored_type(root->unit, 1));
    text_format(text, "%s%s *%s%s", space, type, restricted ? out->code->syntax->restricted : "",
                root->name);
}

void c_add_buffers(Emitter *out, Text *text) {
    Inst *const *variables = c_find_parameters(out);
    bool punned = may_pun(out, variables) && !out->code->syntax->plain_c;
    for (uint32_t slot = 0; slot < out->lowered->slot_count; slot++) {
        text_add(text, slot ? ",\n    " : "\n    ");
        add_buffer(out, text, variables[slot], slot, punned);
    }
}

static Text signature(Emitter *out) {
    Inst *const *variables = c_find_parameters(out);
    const Lowered *lowered = out->lowered;
    Text text = text_new(out->code->arena);
    if (out->options->dialect == DIALECT_CUDA)
        text_format(&text, "extern \"C\" __global__ void __launch_bounds__(%u%s) ",
                    c_workgroup_threads(out),
                    lowered->least_resident_groups
                        ? arena_format(text.arena, ", %u", lowered->least_resident_groups)
                        : "");
    else
        text_format(&text, "kernel __attribute__((reqd_work_group_size(%u, %u, %u))) void ",
                    out->local_size[0], out->local_size[1], out->local_size[2]);
    text_format(&text, "%s(", out->options->symbol ? out->options->symbol : EMITTED_KERNEL);
    c_add_buffers(out, &text);
    if (lowered->block_size && lowered->block_slot == NOWHERE) {
        text_format(&out->tables, "typedef struct {\n    u64 words[%u];\n} Launch;\n\n",
                    (uint32_t)divide_up(lowered->block_size, 8));
        text_format(&text, "%s\n    const Launch launch", lowered->slot_count ? "," : "");
        static const Root launch = {"launch.words", SPACE_PRIVATE, KIND_U64, 1, true, true};
        if (variables[lowered->slot_count])
            out->roots[variables[lowered->slot_count]->id] = &launch;
    }
    text_add(&text, ") {\n");
    if (out->options->waits_itself)
        text_add(&text, "    if (!wait_for_last_kernel()) {\n        return;\n    }\n");
    return text;
}

// Emits the whole function, on what is known so far of which values are varying.
static Text emit_once(Emitter *out, Grid grid, uint32_t serial, Text opening(Emitter *out)) {
    Module *module = out->module;
    Arena *arena = module->arena;
    Dialect dialect = out->options->dialect;
    Code *code = out->code;
    *code =
        (Code){arena,           dialect,   syntax_of(dialect), grid.lanes,
               grid.columns,    grid.rows, .frame = {"frame"}, .shared = {"scratch", SHARED_MARGIN},
               .serial = serial};
    code->keeps_half_bits = out->options->halves != HALVES_IN_F32;
    code->scope = NEW(arena, Scope);
    code->scope->code = code;
    memset(out->values, 0, module->bound * sizeof *out->values);
    memset(out->roots, 0, module->bound * sizeof *out->roots);
    out->tables = text_new(arena);
    out->variables = text_new(arena);
    out->private_size = out->stack_size = 0;
    out->transposers.count = 0;
    out->stale = false;
    out->speculation.allowed = out->speculation.wanted && out->speculation.most;
    out->speculation.count = out->speculation.settled = 0;
    out->cost = (Cost){.rounds = 1, .idling = 1};
    Text head = opening(out);
    c_flow(out);
    // Writing the body lays out the frame, whose size goes ahead of it.
    Text body = text_new(arena), text = out->tables;
    code_write(code, &body);
    text_format(&text, "%s%s", head.data, out->variables.data);
    code->frame.size = round_up(code->frame.size, 64);
    code->shared.size = round_up(code->shared.size, 64) + SHARED_MARGIN;
    if (out->turns.threads[0])
        text_format(&text, "    const u64 frame_size = %llu;\n",
                    (unsigned long long)code->frame.size);
    if (c_is_host(out))
        text_format(&text, "    u8 *const frames = scratch + %llu;\n",
                    (unsigned long long)code->shared.size);
    else if (out->turns.threads[0])
        text_format(&text, "    u8 frames[%llu] __attribute__((aligned(64)));\n",
                    (unsigned long long)MAX(code->frame.size * c_frame_count(out), 1));
    text_format(&text, "%s%s}\n", body.data, c_is_host(out) ? "    return true;\n" : "");
    return text;
}

Text c_function(Emitter *out, Grid grid, uint32_t serial, Text opening(Emitter *out)) {
    Module *module = out->module;
    out->structure = find_structure(module, module->entries.items[0]->function, out->fault_log);
    out->varying = NEW_ARRAY(module->arena, uint32_t, module->bound);
    out->per_row = NEW_ARRAY(module->arena, uint32_t, module->bound);
    out->uneven = NEW_ARRAY(module->arena, bool, module->bound);
    out->speculation.most = UINT32_MAX;
    out->stepping = grid.lanes > 1 ? STEP_LANES : STEP_ALONE;
    if (out->options->dialect == DIALECT_CUDA && out->structure.has_subgroups)
        out->stepping = STEP_WARP;
    for (uint32_t pass = 1;; pass++) {
        Text text = emit_once(out, grid, serial, opening);
        if (!out->stale || (grid.lanes == 1 && !out->turns.interleaved && !out->speculation.wanted))
            return text;
        if (pass == HOPEFUL_PASSES && grid.lanes > 1) {
            memset(out->varying, 0xff, module->bound * sizeof *out->varying);
            memset(out->uneven, true, module->bound * sizeof *out->uneven);
        }
    }
}

bool c_may_spin(const Emitter *out) {
    return find_kernel_stats(out->module, out->module->entries.items[0]->function).may_spin;
}

static uint32_t choose_lanes(const Emitter *out) {
    const EmitOptions *options = out->options;
    uint32_t lanes = MIN(options->cpu_lanes, 16), row = out->lowered->physical_size[0];
    if (out->structure.has_subgroups)
        return OPENCL_SUBGROUP_SIZE;
    // A lane that took a lock would wait at the loop's end for those that wait for it.
    if (!options->optimize || lanes < 4 || lanes & (lanes - 1) || out->turns.spinning)
        return 1;
    // Narrow vectors within a row beat wide ones across rows, which must gather.
    if (row % lanes && row % 8 == 0)
        return 8;
    while (lanes > 4 && lanes / 2 >= c_workgroup_threads(out))
        lanes /= 2;
    return c_workgroup_threads(out) > 2 ? lanes : 1;
}

// With `in_turns`, one work-item runs the whole workgroup.
static Text emit_with_lanes(Emitter *out, uint32_t lanes, bool in_turns) {
    const uint32_t *size = out->lowered->physical_size;
    out->flat = size[0] % lanes;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t threads = !out->flat ? size[axis] : axis ? 1 : c_workgroup_threads(out);
        out->turns.threads[axis] = in_turns ? threads : 0;
        out->local_size[axis] = in_turns ? 1 : axis ? threads : divide_up(threads, lanes);
    }
    return c_function(out, (Grid){lanes, 1, 1}, 0, signature);
}

static bool lanes_pay(const Emitter *out) {
    // Barriers cost single threads far more than anything that the guess counts.
    return (out->structure.has_barriers || out->cost.in_lanes <= out->cost.alone) &&
           out->cost.forks <= MAX_FORKS && out->private_size * out->code->lanes <= ROOMY_STACK;
}

// CPU drivers miscompile barriers in branches and loops, so they are given none.
static Text emit_for_cpu(Emitter *out) {
    out->turns.spinning = c_may_spin(out);
    bool in_turns = out->turns.interleaved = out->structure.has_barriers || out->turns.spinning;
    if (out->turns.spinning && out->structure.has_subgroups)
        arena_fail(out->module->arena, SHOAL_ERROR_UNSUPPORTED,
                   "OpenCL cannot run subgroup operations in a kernel whose threads may wait for "
                   "each other in a loop; use the host device");
    uint32_t lanes = choose_lanes(out);
    Text kernel = emit_with_lanes(out, lanes, in_turns);
    bool keep_lanes = lanes == 1 || out->structure.has_subgroups || lanes_pay(out);
    uint64_t stack = out->private_size * c_workgroup_threads(out);
    bool crowded = stack > ROOMY_STACK && !in_turns;
    if (crowded)
        stack = out->private_size * (keep_lanes ? lanes : 1);
    if (stack > MAX_STACK)
        arena_fail(
            out->module->arena, SHOAL_ERROR_LIMIT,
            "the threads of a workgroup need %llu bytes for their own arrays, and a CPU has %d; "
            "use smaller workgroups, or move the arrays into a buffer",
            (unsigned long long)stack, MAX_STACK);
    return keep_lanes && !crowded
               ? kernel
               : emit_with_lanes(out, keep_lanes ? lanes : 1, in_turns || crowded);
}

Emitter c_emitter_new(Module *module, const Lowered *lowered, const EmitOptions *options) {
    Arena *arena = module->arena;
    Inst *function = module->entries.items[0]->function;
    Emitter out = {NEW(arena, Code), module, lowered, options, .turns.most_groups = 1};
    *out.code = (Code){arena, options->dialect, syntax_of(options->dialect)};
    if (lowered->fault_slot != NOWHERE)
        out.fault_log = c_find_parameters(&out)[lowered->fault_slot];
    out.structure = find_structure(module, function, out.fault_log);
    out.values = NEW_ARRAY(arena, Value, module->bound);
    out.roots = NEW_ARRAY(arena, const Root *, module->bound);
    out.shapes = NEW_ARRAY(arena, Shape *, module->bound);
    if (options->optimize) {
        Cfg *cfg = NEW(arena, Cfg);
        *cfg = find_cfg(module, function);
        out.ranges = NEW(arena, Ranges);
        *out.ranges = find_ranges(module, cfg);
    }
    return out;
}

Emitted emit_c(Module *module, const Lowered *lowered, const EmitOptions *options) {
    Arena *arena = module->arena;
    if (options->halves != HALVES_IN_F32)
        c_carry_halves_as_bits(module);
    Emitter out = c_emitter_new(module, lowered, options);
    // A GPU's OpenCL claims no subgroups, so a kernel that has them is shown as a CPU would get it.
    EmitOptions for_cpu = *options;
    for_cpu.cpu_lanes = OPENCL_SUBGROUP_SIZE;
    if (options->dialect == DIALECT_OPENCL && out.structure.has_subgroups && !options->cpu_lanes)
        options = out.options = &for_cpu;
    Text kernel = options->cpu_lanes ? emit_for_cpu(&out) : emit_with_lanes(&out, 1, false);

    Text text = text_new(arena);
    if (options->dialect == DIALECT_OPENCL && out.ever_exact)
        text_add(&text, "#pragma OPENCL FP_CONTRACT OFF\n");
    write_prelude(&text, kernel.data, options->dialect);
    text_format(&text, "\n%s", kernel.data);
    Emitted emitted = {{text.data, text.size}, .shared_memory = out.dynamic_shared};
    memcpy(emitted.local_size, out.local_size, sizeof emitted.local_size);
    return emitted;
}
