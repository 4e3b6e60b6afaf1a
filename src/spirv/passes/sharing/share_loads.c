// Runs a kernel's loops for a tile of its threads at once, where those load the same things, as the
// threads of a matrix product do. A workgroup of the device takes a tile. It loads each shared
// value once, into workgroup memory, and each of its threads keeps the sums of many of the user's
// in registers. Each sum is still made in the user's order, so no bit changes.
//
//   if x < n && y < n {                       for each chunk of rounds {
//       for k in 0..n {                           stage a[rows, chunk] and b[chunk, columns]
//           sum += a[y, k] * b[k, x]    =>        for k in chunk { 8 x 8 sums += a[.., k] * b[k,
//           ..] }
//       }                                     }
//       c[y, x] = sum                         for each of the 8 x 8 {
//   }                                             if x < n && y < n { c[y, x] = its sum }
//                                             }
//
// The loops are taken out as a slice, which has no effects, so the tile's edge needs no guard. All
// that remains of the kernel, with its guards, stores and bounds checks, then runs once for each
// thread of the tile. The other files here are the steps:
//
//   grid.c       how threads form columns and rows
//   slice.c      the loops as expressions of those; forward.c sees through the user's own tiles
//   plan.c       what to stage, and the sizes
//   evaluate.c   the new loops; staging.c their workgroup memory
#include "spirv/analysis/kernel_stats.h"
#include "spirv/opcodes.h"
#include "spirv/passes/sharing/evaluate.h"

// The rest of the kernel is unrolled over a thread's copies if that takes this many instructions.
enum { MAX_UNROLLED_REST = 3000 };

typedef struct Sharing {
    TilePlan plan;
    InstList headers; // of the loops that it replaces
} Sharing;

static bool is_replaced(const Cfg *cfg, InstList headers, const Inst *inst) {
    for (uint32_t i = 0; i < headers.count; i++)
        if (construct_holds(block_of(cfg, headers.items[i]), block_of(cfg, inst->parent)))
            return true;
    return false;
}

static bool is_barrier(const Inst *inst) {
    return inst->op == SpvOpControlBarrier || inst->op == SpvOpMemoryBarrier;
}

static bool orders_buffers(const Inst *barrier) {
    uint64_t semantics = 0;
    return !constant_value(operand(barrier, barrier->count - 1), &semantics) ||
           semantics & (SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask);
}

// Whether the threads no longer cooperate once the loops have gone.
static bool rest_is_independent(const Lowering *lowering, const Cfg *cfg, InstList headers) {
    EACH_IN_FUNCTION (inst, lowering->function)
        if ((is_barrier(inst) && orders_buffers(inst)) ||
            (is_access_to(inst, SpvStorageClassWorkgroup) && inst->op != SpvOpStore &&
             !is_replaced(cfg, headers, inst)))
            return false;
    return true;
}

// On failure the slice has been discarded.
static bool try_plan(Lowering *lowering, const Cfg *cfg, Grid grid, bool jams, InstList headers,
                     TilePlan *plan) {
    Slice *slice = slice_loops(lowering, cfg, grid, headers);
    if (!slice)
        return false;
    const SliceLoop *jammed = NULL;
    for (uint32_t i = 0; jams && i < slice->loop_count && !jammed; i++)
        if (slice->loops[i].outer && !slice->loops[i].outer->outer)
            jammed = slice->loops[i].outer;
    *plan = (TilePlan){slice};
    if ((!jams || (jammed && slice_jam(lowering->module, slice, jammed))) &&
        find_staged(lowering->module, plan))
        return true;
    slice_discard(slice);
    return false;
}

// Takes each outermost loop that gains by itself. The copy that keeps its bounds checks is for
// threads that are about to fault, and stays.
static bool try_grid(Lowering *lowering, const Cfg *cfg, Grid grid, bool jams, Sharing *sharing) {
    *sharing = (Sharing){0};
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++) {
        Inst *header = block->label;
        if (!block->continuing || block->loop ||
            literal(block_merge(header), 2) & SpvLoopControlDontUnrollMask ||
            !try_plan(lowering, cfg, grid, jams, (InstList){&header, 1, 1}, &sharing->plan))
            continue;
        slice_discard(sharing->plan.slice);
        PUSH(lowering->module->arena, sharing->headers, header);
    }
    return sharing->headers.count && rest_is_independent(lowering, cfg, sharing->headers) &&
           try_plan(lowering, cfg, grid, jams, sharing->headers, &sharing->plan);
}

static bool find_sharing(Lowering *lowering, const Cfg *cfg, Sharing *sharing) {
    GridList grids = find_grids(lowering);
    for (const Grid *grid = grids.items; grid < grids.items + grids.count; grid++)
        if ((is_line(grid) && !is_skipped(lowering->module, "jam_rounds") &&
             try_grid(lowering, cfg, *grid, true, sharing)) ||
            try_grid(lowering, cfg, *grid, false, sharing))
            return true;
    return false;
}

// One of the user's threads that a thread of the device stands for.
typedef struct Copy {
    GridThread thread;
    Inst *inside; // whether it is part of the dispatch
} Copy;

static Copy copy_at(TileCode *code, Builder *builder, const TileWalk *walk,
                    Inst *const number[DIRECTIONS]) {
    const Grid *grid = &code->plan->slice->grid;
    Place place = walk->origin;
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        place.at[way] = build_binary(
            builder, SpvOpIAdd, build_binary(builder, SpvOpIAdd, place.at[way], code->lane[way]),
            build_with(builder, SpvOpIMul, number[way], code->plan->lanes[way]));
    Copy copy = {grid_thread(code->lowering, builder, grid, place)};
    copy.inside = is_in_dispatch(code->lowering, builder, grid, walk, &copy.thread);
    return copy;
}

// The rounds of a jammed loop are no rows of threads.
static uint32_t thread_copies(const TilePlan *plan, uint32_t way) {
    return way == ROW && plan->slice->jammed ? 1 : plan->copies[way];
}

// Sets the flag if one of the thread's copies comes to the loop.
static void vote_for(TileCode *code, Builder *builder, const TileWalk *walk, const SliceLoop *loop,
                     Inst *flags) {
    Module *module = builder->module;
    uint32_t columns = code->plan->copies[COLUMN];
    Counter counter = build_count(builder, constant_u32(module, 0),
                                  constant_u32(module, columns * thread_copies(code->plan, ROW)));
    block_merge(counter.value->parent)->operands[2].literal = SpvLoopControlDontUnrollMask;
    Inst *number[] = {build_with(builder, SpvOpUMod, counter.value, columns),
                      build_with(builder, SpvOpUDiv, counter.value, columns)};
    Copy copy = copy_at(code, builder, walk, number);
    TileCode there = *code;
    there.origin = copy.thread.place;
    Frame frame = frame_new(&there, *builder);
    Conditional comes = build_if(builder, build_binary(builder, SpvOpLogicalAnd, copy.inside,
                                                       evaluate(&frame, loop->reached)[0]));
    build_store(builder, build_access(builder, flags, INSTS(constant_u32(module, loop->index))),
                constant_u32(module, 1));
    build_branch(builder, counter.merge);
    *builder = (Builder){module, comes.merge};
    build_end_count(builder, counter, 1);
}

// A loop that no thread of the tile comes to is given no rounds. That saves the tiles outside a
// triangle, and the count of such a loop may be anything.
static void find_needed_loops(TileCode *code, Builder *builder, const TileWalk *walk) {
    Module *module = builder->module;
    const Slice *slice = code->plan->slice;
    Inst *type = type_array(module, type_u32(module), constant_u32(module, slice->loop_count), 0);
    Inst *flags = global_variable(module, SpvStorageClassWorkgroup, type, NULL);
    flags->name = "needed";
    build_store(builder, flags, constant_null(module, type));
    build_workgroup_barrier(builder);
    for (uint32_t i = 0; i < slice->loop_count; i++)
        if (!slice->loops[i].outer)
            vote_for(code, builder, walk, &slice->loops[i], flags);
    build_workgroup_barrier(builder);
    for (uint32_t i = 0; i < slice->loop_count; i++) {
        Inst *flag =
            build_load(builder, build_access(builder, flags, INSTS(constant_u32(module, i))));
        code->needed[i] = build_with(builder, SpvOpINotEqual, flag, 0);
    }
}

// Leaves the copies of each result in an array of the thread's own.
static Inst **write_loops(TileCode *code, Builder *builder) {
    Module *module = builder->module;
    const TilePlan *plan = code->plan;
    Frame frame = frame_new(code, *builder);
    frame.reads_staged = true;
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        frame_spread(&frame, way,
                     build_binary(&frame.builder, SpvOpIAdd, code->origin.at[way], code->lane[way]),
                     thread_copies(plan, way), plan->lanes[way]);
    Inst **arrays = NEW_ARRAY(module->arena, Inst *, plan->slice->results.count);
    for (uint32_t i = 0; i < plan->slice->results.count; i++) {
        const SliceResult *result = &plan->slice->results.items[i];
        Inst **copies = evaluate(&frame, result->value);
        uint32_t count = copy_count(&frame, result->value);
        arrays[i] = build_variable(&frame.builder, type_array(module, result->original->type,
                                                              constant_u32(module, count), 0));
        arrays[i]->name = result->original->name;
        for (uint32_t j = 0; j < count; j++)
            build_store(&frame.builder,
                        build_access(&frame.builder, arrays[i], INSTS(constant_u32(module, j))),
                        copies[j]);
    }
    *builder = frame.builder;
    return arrays;
}

static Inst *load_result(const TilePlan *plan, Builder *builder, const Inst *value, Inst *array,
                         Inst *const number[DIRECTIONS]) {
    Inst *index = constant_u32(builder->module, 0);
    for (uint32_t way = DIRECTIONS; way--;)
        if (facts_of(plan->slice, value).directions >> way & 1)
            index = build_multiply_add(builder, index, thread_copies(plan, way), number[way]);
    return build_load(builder, build_access(builder, array, &index, 1));
}

// What is left of the kernel: the blocks from `first` to the end, with stand-ins for the results.
typedef struct Rest {
    Inst *first;
    Inst **results;
    uint32_t size;
} Rest;

// Leaves the function's first block with its variables, ids and launch fields, and no terminator.
static Rest remove_loops(Lowering *lowering, const Cfg *cfg, const Sharing *sharing) {
    Module *module = lowering->module;
    const Slice *slice = sharing->plan.slice;
    Rest rest = {.results = NEW_ARRAY(module->arena, Inst *, slice->results.count)};
    for (uint32_t i = 0; i < slice->results.count; i++) {
        Inst *original = slice->results.items[i].original;
        Builder top = builder_at_top(module, lowering->function);
        rest.results[i] =
            BUILD(&top, SpvOpCopyObject, original->type, constant_null(module, original->type));
        inst_replace_uses(original, rest.results[i]);
    }
    for (uint32_t i = 0; i < sharing->headers.count; i++) {
        const Block *header = block_of(cfg, sharing->headers.items[i]);
        Inst *merge = header->merge->label;
        while (merge->first->op == SpvOpPhi)
            inst_replace(merge->first, operand(merge->first, 0));
        set_branch(module, loop_preheader(cfg, header), merge);
    }
    tidy_blocks(module, lowering->function);
    EACH_IN_FUNCTION (inst, lowering->function) {
        rest.size++;
        if (is_barrier(inst))
            inst_remove(inst);
        else if (is_access_to(inst, SpvStorageClassWorkgroup))
            remove_access(inst);
    }
    merge_returns(module, lowering->function);
    Builder top = builder_at_top(module, lowering->function);
    rest.first = build_split(&top);
    return rest;
}

// Runs the rest of the kernel for each of the thread's copies that is in the dispatch.
static void write_rest(TileCode *code, Builder *builder, const TileWalk *walk, const Rest *rest,
                       Inst *const *arrays) {
    Lowering *lowering = code->lowering;
    Module *module = lowering->module;
    const TilePlan *plan = code->plan;
    Inst *end = lowering->function->last;
    Counter counters[DIRECTIONS];
    uint32_t size = rest->size;
    for (uint32_t way = DIRECTIONS; way--;)
        counters[way] = build_count(builder, constant_u32(module, 0),
                                    constant_u32(module, thread_copies(plan, way)));
    for (uint32_t way = 0; way < DIRECTIONS; way++) {
        size *= thread_copies(plan, way);
        block_merge(counters[way].value->parent)->operands[2].literal =
            size <= MAX_UNROLLED_REST ? SpvLoopControlUnrollMask : SpvLoopControlDontUnrollMask;
    }
    Inst *number[] = {counters[COLUMN].value, counters[ROW].value};
    Copy copy = copy_at(code, builder, walk, number);
    Conditional inside = build_if(builder, copy.inside);
    for (uint32_t i = 0; i < plan->slice->results.count; i++)
        inst_replace(
            rest->results[i],
            load_result(plan, builder, plan->slice->results.items[i].value, arrays[i], number));
    for (uint32_t axis = 0; axis < 3; axis++)
        for (IdKind kind = ID_GLOBAL; kind < ID_KINDS; kind++)
            replace_thread_id(lowering, kind, axis, copy.thread.ids[kind][axis]);
    build_branch(builder, rest->first);
    inst_remove(end->last);
    *builder = (Builder){module, end};
    build_end_if(builder, inside, NULL);
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        build_end_count(builder, counters[way], 1);
}

static void write_tiles(Lowering *lowering, const TilePlan *plan, const Rest *rest) {
    Module *module = lowering->module;
    const Slice *slice = plan->slice;
    Builder builder = {module, first_block(lowering->function)};
    builder.before = build(&builder, SpvOpReturn, NULL, NULL, 0);
    TileCode code = {lowering, plan,
                     .thread = physical_id(&builder, SpvBuiltInLocalInvocationId, 0)};
    code.lane[COLUMN] = build_with(&builder, SpvOpUMod, code.thread, plan->lanes[COLUMN]);
    code.lane[ROW] = plan->lanes[ROW] > 1
                         ? build_with(&builder, SpvOpUDiv, code.thread, plan->lanes[COLUMN])
                         : constant_u32(module, 0);
    Frame top = frame_new(&code, builder);
    uint32_t size[] = {plan->lanes[COLUMN] * plan->copies[COLUMN],
                       plan->lanes[ROW] * thread_copies(plan, ROW)};
    TileWalk walk = begin_tiles(lowering, &builder, &slice->grid,
                                slice->divisor ? evaluate(&top, slice->divisor)[0] : NULL, size);
    code.origin = walk.origin;
    find_needed_loops(&code, &builder, &walk);
    write_rest(&code, &builder, &walk, rest, write_loops(&code, &builder));
    end_tiles(&builder, &walk);
}

static uint32_t common_multiple(uint32_t a, uint32_t b) {
    uint32_t multiple = a;
    while (multiple % b)
        multiple += a;
    return multiple;
}

static void set_sizes(Lowering *lowering, const TilePlan *plan) {
    Lowered *lowered = lowering->lowered;
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint32_t size = lowered->local_size[axis];
        lowered->packing[axis] = common_multiple(lowered->tile[axis], size) / size;
        lowered->physical_size[axis] = axis ? 1 : plan_threads(plan);
        lowering->entry->local_size[axis] =
            constant_u32(lowering->module, lowered->physical_size[axis]);
    }
    lowered->workgroup_memory = plan->memory;
    lowering->tiling = (Tiling){{0, 1, 2}, {plan_threads(plan), 1, 1}, 1, .shares_loads = true};
}

static void explain(Lowering *lowering, const TilePlan *plan) {
    const uint32_t *copies = plan->copies;
    add_note(lowering, "loads shared through workgroup memory: %u", plan->staged.count);
    add_note(lowering, "each of %u threads does the work of %u x %u%s", plan_threads(plan),
             copies[COLUMN], copies[ROW], plan->slice->jammed ? " rounds" : "");
}

// The threads of a tile run one after another, so none may wait for another or act with it.
static bool may_run_in_turn(Lowering *lowering) {
    KernelStats stats = find_kernel_stats(lowering->module, lowering->function);
    return !stats.uses_subgroups && !stats.may_spin &&
           !(lowering->lowered->whole_workgroups && lowering->variant->checked);
}

void share_loads(Lowering *lowering) {
    Module *module = lowering->module;
    if (lowering->choices.tiles == TILES_NEVER || lowering->variant->indirect ||
        !first_loop(lowering->function) || !may_run_in_turn(lowering))
        return;
    Cfg cfg = tidy_blocks(module, lowering->function);
    Sharing sharing;
    if (!find_sharing(lowering, &cfg, &sharing))
        return;
    TilePlan *plan = &sharing.plan;
    lowering->lowered->wants_scale = true;
    if (lowering->variant->scale && size_tiles(lowering, plan)) {
        Rest rest = remove_loops(lowering, &cfg, &sharing);
        declare_staged(module, plan);
        write_tiles(lowering, plan, &rest);
        explain(lowering, plan);
        set_sizes(lowering, plan);
    }
    slice_discard(plan->slice);
    promote_variables(module, lowering->function);
}
