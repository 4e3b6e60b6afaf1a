// C for the built-in CPU device: how many vectors run in step, and the loop over workgroups.
//
// A kernel becomes up to two functions, each of which runs one block of a workgroup's threads. The
// fast one (speculate.c) has a grid of vectors in flight. The general one has a single vector, and
// takes the blocks that the fast one gives up on.
#include "emit/emitter.h"

#include "spirv/analysis/accumulators.h"
#include "spirv/opcodes.h"

#include <string.h>

// These were found by timing the benchmark's kernels on Zen 5 and Sapphire Rapids.
enum {
    // Of operations times vectors. GCC takes about a second over this many.
    MAX_OPERATIONS = 2400,
    MAX_SPECULATED = 6000,     // operations; a longer kernel is written only once
    MAX_MASKED_BRANCHES = 600, // which take a compiler far longer than plain ones
    MAX_VECTORS = 16,          // in step, where they share loads or barriers
    PLAIN_VECTORS = 4,         // in step otherwise, which hides the latency of arithmetic
    SHORT_KERNEL = 150,        // operations
    STRIDING_THREADS = 32768,  // that go through a grid-stride loop together
    GROUPS_IN_A_ROW = 128,     // whose threads are run a row at a time
    MAX_LANE_MEMORY = 1 << 20  // bytes of the threads' own arrays, in all the lanes in step
};

typedef struct HostFunction {
    Text text;
    Text empty_squares; // statements that mark its transposers as holding nothing
    uint64_t scratch_size;
} HostFunction;

static Text signature(Emitter *out) {
    Text text = text_new(out->code->arena);
    text_format(&text, "%s(",
                out->speculation.wanted ? "HELPER bool run_fast" : "static bool run_general");
    c_add_buffers(out, &text);
    text_format(&text,
                "%s\n    const Dispatch *restrict dispatch, const u64 *restrict launch, u8 "
                "*restrict scratch,"
                "\n    u32 group_x, u32 group_y, u32 group_z, u32 groups, u32 x, u32 y, u32 z) {\n"
                "    const volatile u32 *const stop = dispatch->stop;\n",
                out->lowered->slot_count ? "," : "");
    static const Root launch = {"launch", SPACE_PRIVATE, KIND_U64, 1, true, true};
    const Inst *block = c_find_parameters(out)[out->lowered->slot_count];
    if (block)
        out->roots[block->id] = &launch;
    return text;
}

// The threads of a workgroup along an axis, as the turns count them.
static uint32_t extent(const Emitter *out, uint32_t axis) {
    return !out->flat ? out->lowered->physical_size[axis] : axis ? 1 : c_workgroup_threads(out);
}

static void set_block(Emitter *out, Grid grid) {
    uint32_t one_turn[3] = {grid.lanes * grid.columns, grid.rows, 1};
    for (uint32_t axis = 0; axis < 3; axis++)
        out->turns.threads[axis] = out->turns.interleaved ? extent(out, axis) : one_turn[axis];
}

static HostFunction emit_function(Emitter *out, Grid grid, bool speculate) {
    Code *code = out->code;
    out->speculation.wanted = speculate;
    HostFunction function = {c_function(out, grid, code->serial, signature), text_new(code->arena)};
    for (uint32_t i = 0; i < out->transposers.count; i++)
        code_repeat(
            code, &function.empty_squares,
            arena_format(code->arena, "%s->key = NO_SQUARE; ", out->transposers.items[i].name));
    function.scratch_size = code->shared.size + code->frame.size * c_frame_count(out);
    return function;
}

static bool has_wide_arithmetic(const Emitter *out) {
    EACH_IN_FUNCTION (inst, out->module->entries.items[0]->function)
        if (inst->type && op_has(type_scalar(inst->type)->op, TRAIT_SCALAR_TYPE) &&
            type_bits(inst->type) == 64)
            return true;
    return false;
}

static uint32_t choose_lanes(const Emitter *out) {
    uint32_t lanes = MIN(MAX(out->options->cpu_lanes, 4), 16), row = out->lowered->physical_size[0];
    // GCC takes a vector that is wider than the processor's apart, lane by lane.
    if (lanes > 4 && has_wide_arithmetic(out))
        lanes /= 2;
    if (out->structure.has_subgroups)
        return lanes;
    // A lane that took a lock would wait at the loop's end for those that wait for it.
    if (out->turns.spinning || !out->options->optimize || c_workgroup_threads(out) <= 2)
        return 1;
    // Narrow vectors within a row beat wide ones across rows, which must gather.
    if (row % lanes && row % 8 == 0)
        return 8;
    while (lanes > 4 && lanes / 2 >= c_workgroup_threads(out))
        lanes /= 2;
    return lanes;
}

// The largest power of two that divides `count` and is at most `most`.
static uint32_t even_share(uint32_t count, uint32_t most) {
    uint32_t share = 1;
    while (2 * share <= most && count % (2 * share) == 0)
        share *= 2;
    return share;
}

// `out` has just emitted the kernel with one column, and two rows if it can have them.
static Grid choose_grid(const Emitter *out, uint32_t lanes) {
    const Cost *cost = &out->cost;
    uint32_t columns = (uint32_t)divide_up(extent(out, 0), lanes), rows = extent(out, 1);
    uint32_t registers = out->options->cpu_lanes == 8 ? 16 : 32;
    uint32_t room = MIN(MAX_OPERATIONS / MAX(out->code->operations, 1),
                        MAX_LANE_MEMORY / MAX(out->private_size * lanes, 1));
    room = MIN(room, registers * 3 / 4 / MAX(cost->carried, 1));
    if (out->structure.has_barriers && columns * rows <= MIN(room, 2 * MAX_VECTORS) &&
        columns == even_share(columns, columns))
        return (Grid){lanes, columns, rows};
    if (cost->row_shared && cost->column_shared && out->code->rows > 1) {
        room = MIN(room, MAX_VECTORS);
        columns = even_share(columns, cost->transposed ? 2 : MAX(room / 4, 1));
        return (Grid){lanes, columns, even_share(rows, room / columns)};
    }
    // Each transposer reads from as many places at once as a processor can follow.
    room = cost->transposed ? 1 : MIN(room, PLAIN_VECTORS);
    // Threads in a square leave a loop more nearly together than threads in a line.
    rows = cost->diverges ? even_share(rows, room) : 1;
    return (Grid){lanes, even_share(columns, room / rows), rows};
}

// Finds the grid by trying the kernel out, and with it how its turns run.
static Grid plan(Emitter *out) {
    uint32_t lanes = choose_lanes(out), row = out->lowered->physical_size[0];
    if (out->structure.has_subgroups) {
        uint32_t size = out->code->syntax->subgroup_size;
        out->flat = row % size;
        return (Grid){lanes, size / lanes, 1};
    }
    if (lanes == 1)
        return (Grid){1, 1, 1};
    out->flat = row % lanes;
    Grid trial = {lanes, 1, even_share(extent(out, 1), 2)};
    set_block(out, trial);
    emit_function(out, trial, true);
    const Cost *cost = &out->cost;
    if ((cost->in_lanes > cost->alone && !out->structure.has_barriers) ||
        out->private_size * lanes > MAX_LANE_MEMORY || cost->forks > MAX_MASKED_BRANCHES) {
        out->flat = false;
        return (Grid){1, 1, 1};
    }
    if (cost->strides && !out->private_size) {
        // A long kernel gains little from long runs of memory, and shares out better in small
        // parts.
        uint32_t threads =
            out->code->operations <= SHORT_KERNEL ? STRIDING_THREADS : STRIDING_THREADS / 16;
        out->turns.interleaved = true;
        if (!out->structure.has_barriers && !out->lowered->workgroup_memory)
            out->turns.most_groups = MAX(threads / c_workgroup_threads(out), 1);
    }
    return choose_grid(out, lanes);
}

static void add_call(const Emitter *out, Text *text, const char *name, const char *scratch) {
    text_format(text, "%s(", name);
    for (uint32_t slot = 0; slot < out->lowered->slot_count; slot++)
        text_format(text, "slot%u, ", slot);
    text_format(text, "dispatch, launch, %s, group_x, group_y, group_z, groups, x, y, z)", scratch);
}

// The fast function is tried less often while it keeps giving up.
static void add_calls(const Emitter *out, Text *text, const HostFunction *fast, bool has_general) {
    if (fast->text.size && has_general) {
        text_add(text, "            if ((failures < 8 || failures % 8 == 0) && ");
        add_call(out, text, "run_fast", "scratch");
        text_add(text,
                 ") {\n                failures = 0;\n                continue;\n            }\n"
                 "            failures++;\n");
    }
    text_add(text, "            ");
    add_call(out, text, has_general ? "run_general" : "run_fast",
             has_general ? "spare" : "scratch");
    text_add(text, ";\n");
}

static void add_loop(const Emitter *out, Text *text, char axis) {
    text_format(text, "        for (u32 %c = 0; %c < %u; %c += %u)\n", axis, axis,
                extent(out, axis - 'x'), axis, out->turns.threads[axis - 'x']);
}

// The loops over the blocks of some workgroups that are side by side.
static void add_loops(const Emitter *out, Text *text, bool transposes) {
    static const char groups[] =
        "        for (u32 group_x = left; group_x < left + count; group_x += groups)\n";
    // Whole rows of the launch suit memory best, unless a transposer can serve the next row too.
    bool by_rows = !transposes && !out->lowered->workgroup_memory;
    for (const char *axis = by_rows ? "zygx" : transposes ? "gzxy" : "gzyx"; *axis; axis++)
        if (*axis == 'g')
            text_add(text, groups);
        else
            add_loop(out, text, *axis);
}

static void add_main(const Emitter *out, Text *text, const HostFunction *fast,
                     const HostFunction *general) {
    text_format(text,
                "\n__attribute__((visibility(\"default\")))\n"
                "void " EMITTED_KERNEL
                "(const Dispatch *restrict dispatch, u64 first, u64 end, u8 *scratch) {\n"
                "    const u64 *launch = dispatch->block;\n"
                "    u8 *spare = scratch + %llu;\n"
                "    %s\n    { u8 *scratch = spare; %s}\n",
                (unsigned long long)fast->scratch_size, fast->empty_squares.data,
                general->empty_squares.data);
    for (uint32_t slot = 0; slot < out->lowered->slot_count; slot++)
        text_format(text, "    void *slot%u = dispatch->slots[%u];\n", slot, slot);
    bool batched = out->turns.most_groups > 1;
    text_format(text,
                "    const u32 across = dispatch->groups_x, down = dispatch->groups_y;\n"
                "    u32 left = first %% across, group_y = first / across %% down;\n"
                "    u32 group_z = first / across / down, failures = 0;\n"
                "    while (first < end && !*dispatch->stop) {\n"
                "        const u32 count = min_u64(min_u64(end - first, across - left), %u);\n"
                "        const u32 groups = %s;\n",
                batched ? out->turns.most_groups : GROUPS_IN_A_ROW, batched ? "count" : "1");
    add_loops(out, text, *fast->empty_squares.data);
    text_add(text, "        {\n");
    add_calls(out, text, fast, general->text.size);
    text_add(text, "        }\n"
                   "        first += count;\n"
                   "        if ((left += count) == across && (left = 0, ++group_y == down))\n"
                   "            group_y = 0, group_z++;\n"
                   "    }\n"
                   "}\n");
}

static void describe_slots(Emitter *out, EmittedForHost *emitted) {
    Arena *arena = out->module->arena;
    uint32_t count = out->lowered->slot_count;
    Inst *const *variables = c_find_parameters(out);
    out->accumulators = emitted->accumulators = NEW_ARRAY(arena, SpvOp, count + 1);
    emitted->scalar_sizes = NEW_ARRAY(arena, uint8_t, count + 1);
    for (uint32_t slot = 0; slot < count; slot++) {
        uint32_t kinds =
            variables[slot] ? c_shape(out, type_child(variables[slot]->type, 0))->kinds : 0;
        emitted->scalar_sizes[slot] = kinds >> KIND_U8 & 1 ? 1 : kinds >> KIND_U16 & 1 ? 2 : 4;
        if (variables[slot] && slot < 64 && out->options->optimize && !out->options->aliased)
            emitted->accumulators[slot] = find_accumulation(variables[slot]);
    }
}

EmittedForHost emit_for_host(Module *module, const Lowered *lowered, const EmitOptions *options) {
    Arena *arena = module->arena;
    if (options->optimize)
        c_move_steps_out_of_loops(module);
    Emitter out = c_emitter_new(module, lowered, options);
    EmittedForHost emitted = {0};
    describe_slots(&out, &emitted);
    out.turns.spinning = c_may_spin(&out);
    if (out.turns.spinning && out.structure.has_subgroups)
        arena_fail(arena, SHOAL_ERROR_UNSUPPORTED,
                   "its subgroups would run in step, and its threads may wait for one another");
    out.turns.interleaved = out.structure.has_barriers || out.turns.spinning;
    out.speculation.repeats_stores = c_can_repeat_stores(&out, module->entries.items[0]->function);
    Grid grid = plan(&out);
    set_block(&out, grid);

    HostFunction fast = {text_new(arena), text_new(arena)}, general = fast;
    bool speculate = options->optimize && !out.turns.spinning && !out.structure.has_subgroups &&
                     out.code->operations <= MAX_SPECULATED;
    if (speculate)
        fast = emit_function(&out, grid, true);
    if (!speculate || out.speculation.count)
        general = emit_function(&out, speculate ? (Grid){grid.lanes, 1, 1} : grid, false);
    Text code = text_new(arena), text = text_new(arena);
    text_format(&code, "%s%s", fast.text.data, general.text.data);
    add_main(&out, &code, &fast, &general);
    // Clang has no option that makes its limit on a stack frame an error.
    text_add(&text,
             "#ifdef __clang__\n#pragma clang diagnostic error \"-Wframe-larger-than\"\n#endif\n");
    write_prelude(&text, code.data, DIALECT_HOST);
    text_format(&text, "\n%s", code.data);
    emitted.text = (Bytes){text.data, text.size};
    emitted.scratch_size = fast.scratch_size + general.scratch_size;
    emitted.grain = out.turns.most_groups;
    emitted.threads = c_workgroup_threads(&out);
    return emitted;
}
