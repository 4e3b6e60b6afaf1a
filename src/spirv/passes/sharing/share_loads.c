// Runs a kernel's loops for a tile of its threads at once, where those load the same things, as the
// threads of a matrix product do. A workgroup of the device takes a tile. It loads each shared
// value once, into workgroup memory, and each of its threads keeps the sums of many of the user's
// in registers. Each sum is still made in the user's order, so no bit changes.
//
//   if x < n && y < n {                      for each chunk of rounds {
//       for k in 0..n {                          stage a[rows, chunk] and b[chunk, columns]
//           sum += a[y, k] * b[k, x]   =>        for k in chunk { 8 x 8 sums += ... }
//       }                                    }
//       c[y, x] = sum                        for each of the 8 x 8 {
//   }                                            if x < n && y < n { c[y, x] = its sum }
//                                            }
//
// The loops are taken out as a slice, which has no effects, so the tile's edge needs no guard. All
// that remains of the kernel, with its guards, stores and bounds checks, then runs once for each
// thread of the tile. The other files here are the steps:
//
//   grid.c       how threads form columns and rows; digits.c finds those in a flat id
//   slice.c      the loops as expressions of those; forward.c sees through the user's own tiles
//   plan.c       what to stage, and the sizes; sizes.c asks the launch for its own
//   tiles.c      the new body: walk.c its tiles, evaluate.c its loops, staging.c their memory
//   rounds.c     kernels that store a result in each round of an outer loop
//   windows.c    the other way to share, for filters and stencils
#include "spirv/analysis/kernel_stats.h"
#include "spirv/opcodes.h"
#include "spirv/passes/sharing/evaluate.h"

// In the order of what they gain. The last four are for a grid of one row.
typedef enum Method {
    STAGE_BOTH_WAYS,
    SHARE_WINDOWS,
    JAM_ROUNDS,
    JAM_STORES,
    SLIDE_WINDOWS,
    STAGE_ROUNDS,
    METHODS
} Method;

static bool has_windows(Method method) {
    return method == SHARE_WINDOWS || method == SLIDE_WINDOWS;
}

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
static bool try_plan(Lowering *lowering, const Cfg *cfg, Grid grid, Method method, InstList headers,
                     TilePlan *plan) {
    Slice *slice = slice_loops(lowering, cfg, grid, headers, has_windows(method));
    if (!slice)
        return false;
    bool jams = method == JAM_ROUNDS || method == JAM_STORES;
    const SliceLoop *jammed = NULL;
    for (uint32_t i = 0; jams && i < slice->loop_count && !jammed; i++)
        if (slice->loops[i].outer && !slice->loops[i].outer->outer)
            jammed = slice->loops[i].outer;
    *plan = (TilePlan){slice, .has_windows = has_windows(method)};
    if ((!jams || (jammed && slice_jam(lowering->module, slice, jammed))) &&
        find_sharing(lowering->module, plan))
        return true;
    slice_discard(slice);
    return false;
}

// Takes each outermost loop that gains by itself. The copy that keeps its bounds checks is for
// threads that are about to fault, and stays.
static bool try_grid(Lowering *lowering, const Cfg *cfg, Grid grid, Method method,
                     Sharing *sharing) {
    *sharing = (Sharing){0};
    const Block *outer = NULL;
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++) {
        Inst *header = block->label;
        if (method == JAM_STORES && !outer && block->continuing && !block->loop &&
            has_separate_rounds(lowering, cfg, block))
            outer = block;
        if (!block->continuing || block->loop != outer || (method == JAM_STORES && !outer) ||
            literal(block_merge(header), 2) & SpvLoopControlDontUnrollMask ||
            !try_plan(lowering, cfg, grid, method, (InstList){&header, 1, 1}, &sharing->plan))
            continue;
        slice_discard(sharing->plan.slice);
        PUSH(lowering->module->arena, sharing->headers, header);
    }
    return sharing->headers.count && rest_is_independent(lowering, cfg, sharing->headers) &&
           try_plan(lowering, cfg, grid, method, sharing->headers, &sharing->plan);
}

static bool find_plan(Lowering *lowering, const Cfg *cfg, Sharing *sharing) {
    GridList grids = find_grids(lowering);
    for (Method method = 0; method < METHODS; method++) {
        // Threads that cooperate could not fall back, one by one, on the kernel as it was written.
        if ((has_windows(method) && (lowering->lowered->whole_workgroups ||
                                     is_skipped(lowering->module, "share_windows"))) ||
            (method == JAM_ROUNDS && is_skipped(lowering->module, "jam_rounds")) ||
            (method == JAM_STORES && is_skipped(lowering->module, "jam_stores")))
            continue;
        for (const Grid *grid = grids.items; grid < grids.items + grids.count; grid++)
            if (is_line(grid) == (method >= JAM_ROUNDS) &&
                try_grid(lowering, cfg, *grid, method, sharing))
                return true;
    }
    return false;
}

// Moves the blocks, or copies of them, to a function of their own.
static Body take_body(Lowering *lowering, bool copies) {
    Module *module = lowering->module;
    Inst *function = lowering->function;
    Body body = {inst_clone(module, function)};
    if (copies) {
        copy_blocks(module, function->first, function->last, body.function, NULL);
        forget_copies(function->first, function->last);
    } else {
        EACH_CHILD (label, function)
            inst_move(label, body.function, NULL);
    }
    EACH_IN_FUNCTION (inst, body.function)
        body.size++;
    merge_returns(module, body.function);
    return body;
}

static Bodies remove_loops(Lowering *lowering, const Cfg *cfg, const Sharing *sharing) {
    Module *module = lowering->module;
    const Slice *slice = sharing->plan.slice;
    Bodies bodies = {.results = NEW_ARRAY(module->arena, Inst *, slice->results.count)};
    if (sharing->plan.has_windows || slice->holds->op != SpvOpConstantTrue)
        bodies.original = take_body(lowering, true);
    for (uint32_t i = 0; i < slice->results.count; i++) {
        Inst *original = slice->results.items[i].original;
        Builder top = builder_at_top(module, lowering->function);
        bodies.results[i] =
            BUILD(&top, SpvOpCopyObject, original->type, constant_null(module, original->type));
        inst_replace_uses(original, bodies.results[i]);
    }
    if (slice->by_rounds)
        leave_after_one_round(module, cfg, slice->jammed);
    for (uint32_t i = 0; i < sharing->headers.count; i++) {
        const Block *header = block_of(cfg, sharing->headers.items[i]);
        Inst *merge = header->merge->label;
        while (merge->first->op == SpvOpPhi)
            inst_replace(merge->first, operand(merge->first, 0));
        set_branch(module, loop_preheader(cfg, header), merge);
    }
    tidy_blocks(module, lowering->function);
    EACH_IN_FUNCTION (inst, lowering->function) {
        if (is_barrier(inst))
            inst_remove(inst);
        else if (is_access_to(inst, SpvStorageClassWorkgroup))
            remove_access(inst);
    }
    bodies.rest = take_body(lowering, false);
    return bodies;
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
    if (plan->has_windows)
        add_note(lowering, "loads shared between windows that overlap");
    else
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
    if (!find_plan(lowering, &cfg, &sharing))
        return;
    TilePlan *plan = &sharing.plan;
    ask_for_sizes(lowering, plan);
    if (lowering->variant->scale && size_tiles(lowering, plan)) {
        Bodies bodies = remove_loops(lowering, &cfg, &sharing);
        declare_staged(module, plan);
        write_tiles(lowering, plan, &bodies);
        explain(lowering, plan);
        set_sizes(lowering, plan);
    }
    slice_discard(plan->slice);
    promote_variables(module, lowering->function);
}
