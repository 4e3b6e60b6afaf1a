// The sizes here were tuned on an H100, on shoal-bench's products. The tuner tries their
// neighbours.
#include "spirv/passes/sharing/plan.h"

#include "spirv/analysis/kernel_stats.h"
#include "spirv/analysis/memory.h"
#include "spirv/opcodes.h"

enum {
    // An inner loop with at most this many rounds in all is staged with the loop round it.
    MAX_INNER_LINES = 64,
    MAX_STAGED = 12,
    // The results that a thread keeps in registers, and the instructions of a round in all.
    MAX_CARRIED = 64,
    MAX_ROUND_SIZE = 512,
    MAX_SKIPPED = 1,
    // Tiles do not repay their cost with no more than these columns or rows, or rounds. With no
    // more
    // than the third, they need a launch of that scale.
    FEW_LINES = 8,
    FEW_ROUNDS = 4,
    SOME_ROUNDS = 64,
    SCALE_FOR_SOME_ROUNDS = 18,
    MAX_WARPS = 16,
    ROW_LANES = 16,
    // The rounds in a chunk: where both ways are staged, and where only what all threads share is.
    DEPTH = 16,
    DEPTH_OF_LINE = 128,
    // Tiles shrink until there are 2^this, which gives each processor of a large GPU one or two.
    TILE_COUNT_BITS = 8,
    ROUNDS = DIRECTIONS,
    BOTH_WAYS = 1 << COLUMN | 1 << ROW,
};

static bool is_plain_line(const Slice *slice) {
    return is_line(&slice->grid) && !slice->jammed;
}

static bool is_plain_number(const Inst *type) {
    return op_has(type->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE) &&
           type_scalar((Inst *)type)->op != SpvOpTypeBool;
}

// Whether the value goes up by one from each column, row or round to the next.
static bool steps_by_one(const Slice *slice, const Inst *value, uint32_t way) {
    SliceFacts facts = facts_of(slice, value);
    if (!(way == ROUNDS ? facts.loops : facts.directions >> way & 1))
        return false;
    if (value->op == OP_PLACE || value->op == OP_ROUND)
        return true;
    if (value->op == SpvOpIMul || value->op == SpvOpShiftLeftLogical || value->op == SpvOpUDiv ||
        value->op == OP_CARRIED || value->op == OP_FINAL)
        return false;
    for (uint32_t i = value->op == SpvOpSelect; i < value->count; i++)
        if (operand(value, i) && steps_by_one(slice, operand(value, i), way))
            return true;
    return false;
}

static bool loads_along(const Slice *slice, const Inst *value, uint32_t way) {
    if (value->op == SpvOpLoad) {
        uint32_t depth = access_depth(value);
        return depth && steps_by_one(slice, access_index(value, depth - 1), way);
    }
    // One path to a load is enough for a guess.
    for (uint32_t i = 0; i < value->count; i++)
        if (operand(value, i) && facts_of(slice, operand(value, i)).loaded)
            return loads_along(slice, operand(value, i), way);
    return false;
}

static const SliceLoop *innermost(const Slice *slice, uint32_t loops) {
    const SliceLoop *found = NULL;
    for (uint32_t i = 0; i < slice->loop_count; i++)
        if (loops >> i & 1)
            found = &slice->loops[i];
    return found;
}

// Whether to stage this value, and not its operands.
static bool stage(Module *module, TilePlan *plan, Inst *value) {
    const Slice *slice = plan->slice;
    SliceFacts facts = facts_of(slice, value);
    // A vector is staged whole, and taken apart afterwards.
    bool picks = (value->op == SpvOpCompositeExtract || value->op == SpvOpVectorShuffle) &&
                 is_plain_number(operand(value, 0)->type) && !facts.directions;
    if (facts.carried || !facts.loaded || facts.directions == BOTH_WAYS || picks ||
        !is_plain_number(value->type))
        return false;
    Staged staged = {value, !facts.directions ? WHOLE_TILE : facts.directions >> ROW, .lines = 1};
    staged.loop = staged.inner = innermost(slice, facts.loops);
    staged.along_rounds = staged.way == WHOLE_TILE || !loads_along(slice, value, staged.way);
    // In one row, only the thread itself needs this. Staging it is worth while only to turn it.
    bool is_own = staged.way == COLUMN && is_line(&slice->grid);
    if (!staged.loop || staged.loop == slice->jammed ||
        (is_own && !(slice->jammed && staged.along_rounds)))
        return false;
    while (staged.loop->outer && staged.loop->outer != slice->jammed &&
           constant_trips(staged.loop) &&
           constant_trips(staged.loop) <= MAX_INNER_LINES / staged.lines) {
        staged.lines *= constant_trips(staged.loop);
        staged.loop = staged.loop->outer;
    }
    PUSH(module->arena, plan->staged, staged);
    return true;
}

typedef struct Survey {
    bool *seen;              // by Inst.id
    uint32_t unshared_loads; // in loops, that differ both ways
    uint32_t own_loads;      // in loops, that are not staged and differ by column
    uint32_t sliding_loads;  // such as a[x + k]
} Survey;

static void visit(Module *module, TilePlan *plan, Survey *survey, Inst *value) {
    if (value->parent != plan->slice->block || survey->seen[value->id])
        return;
    survey->seen[value->id] = true;
    if (!plan->has_windows && stage(module, plan, value))
        return;
    SliceFacts facts = facts_of(plan->slice, value);
    survey->sliding_loads += value->op == SpvOpLoad && loads_along(plan->slice, value, COLUMN) &&
                             loads_along(plan->slice, value, ROUNDS);
    survey->own_loads += value->op == SpvOpLoad && facts.loops && facts.directions >> COLUMN & 1;
    survey->unshared_loads +=
        value->op == SpvOpLoad && facts.loops && facts.directions == BOTH_WAYS;
    for (uint32_t i = 0; i < value->count; i++)
        if (operand(value, i))
            visit(module, plan, survey, operand(value, i));
}

static bool stages(const TilePlan *plan, uint32_t way) {
    for (uint32_t i = 0; i < plan->staged.count; i++)
        if (plan->staged.items[i].way == way)
            return true;
    return false;
}

// Barriers need all the threads of a tile to go round each inner loop alike.
static bool inner_loops_agree(const Slice *slice) {
    for (const SliceLoop *loop = slice->loops; loop < slice->loops + slice->loop_count; loop++)
        if (loop->outer && !constant_trips(loop) && facts_of(slice, loop->reached).directions)
            return false;
    return true;
}

// The slow instructions that the value is made from, of those that are not yet `seen`.
static uint32_t count_slow(const Slice *slice, const Inst *value, bool *seen) {
    if (value->parent != slice->block || seen[value->id] || value->op == OP_CARRIED ||
        !facts_of(slice, value).loops)
        return 0;
    seen[value->id] = true;
    uint32_t count = value->op != SpvOpLoad && !is_int32(value->type) && is_slow(value);
    for (uint32_t i = 0; i < value->count; i++)
        count += operand(value, i) ? count_slow(slice, operand(value, i), seen) : 0;
    return count;
}

// A slice takes both arms of each branch. Where the data decide, as with a cut-off on a distance,
// the user's threads may seldom take the slow one.
static bool skips_slow_work(Module *module, const Slice *slice) {
    bool *seen = NEW_ARRAY(module->arena, bool, module->bound);
    uint32_t skipped = 0;
    EACH_CHILD (inst, slice->block) {
        if (inst->op != SpvOpSelect || !facts_of(slice, operand(inst, 0)).loaded)
            continue;
        count_slow(slice, operand(inst, 0), seen);
        skipped += count_slow(slice, inst, seen);
    }
    return skipped > MAX_SKIPPED;
}

bool find_sharing(Module *module, TilePlan *plan) {
    const Slice *slice = plan->slice;
    Survey survey = {NEW_ARRAY(module->arena, bool, module->bound)};
    for (uint32_t i = 0; i < slice->results.count; i++)
        visit(module, plan, &survey, slice->results.items[i].value);
    // In one row, batch_rounds does more for a thread's own loads than staging does for the rest.
    plan->is_doubtful = skips_slow_work(module, slice) ||
                        (is_plain_line(slice) && !plan->has_windows && survey.own_loads);
    if (plan->has_windows)
        return is_line(&slice->grid) ? survey.sliding_loads
                                     : survey.unshared_loads && !slice->divides_rows;
    if (survey.unshared_loads || plan->staged.count > MAX_STAGED || !inner_loops_agree(slice))
        return false;
    if (slice->jammed)
        return stages(plan, ROW);
    return is_line(&slice->grid) ? stages(plan, WHOLE_TILE)
                                 : stages(plan, COLUMN) && stages(plan, ROW);
}

// The copies that a thread has room for.
static uint32_t most_copies(const Slice *slice) {
    uint32_t widest = is_plain_line(slice) ? 1 << COLUMN : BOTH_WAYS;
    uint32_t carried = 1, size = 1;
    EACH_CHILD (inst, slice->block) {
        SliceFacts facts = facts_of(slice, inst);
        if (!facts.loops || facts.directions != widest || is_access_chain(inst))
            continue;
        uint32_t words = type_components(inst->type) * (type_bits(inst->type) > 32 ? 2 : 1);
        // What an inner loop takes over from the one round it needs no register of its own.
        if (inst->op == OP_CARRIED)
            carried += operand(inst, 1)->op == OP_CARRIED ? 0 : words;
        else if (inst->op != OP_FINAL)
            size +=
                inst->op == SpvOpExtInst && literal(inst, 1) != GLSLstd450Fma ? 2 * words : words;
    }
    return MAX(1, MIN(MAX_CARRIED / MAX(carried - 1, 1), MAX_ROUND_SIZE / size));
}

static uint32_t power_below(uint32_t number) {
    while (number & (number - 1))
        number &= number - 1;
    return number;
}

uint32_t chosen(uint8_t choice, uint32_t guess, uint32_t most) {
    return power_below(MAX(1, MIN(choice ? choice : guess, most)));
}

uint32_t chosen_threads(const Lowering *lowering, uint32_t warps) {
    const Target *target = lowering->target;
    uint32_t most = MIN(target->max_workgroup_threads, target->max_workgroup_size[0]);
    if (lowering->variant->group_bits)
        most = MIN(most, 1U << (lowering->variant->group_bits - 1));
    return power_below(MIN(WARP * chosen(lowering->choices.tile_warps, warps, MAX_WARPS), most));
}

uint32_t tile_area(const Lowering *lowering) {
    uint32_t bits = MIN(lowering->variant->scale, 31);
    return bits > TILE_COUNT_BITS ? 1U << (bits - TILE_COUNT_BITS) : 1;
}

// Halves the copies while they reach past the grid's last column, or row.
static uint32_t within_extent(const TilePlan *plan, uint32_t way, uint32_t copies) {
    uint32_t extent = plan->extents[way];
    while (copies > 1 && extent && copies * plan->lanes[way] > extent)
        copies /= 2;
    return copies;
}

static void choose_rectangle(const Lowering *lowering, TilePlan *plan, uint32_t most) {
    const Choices *choices = &lowering->choices;
    uint32_t area = tile_area(lowering);
    uint32_t threads = chosen_threads(lowering, area >= 4096 ? 8 : area >= 2048 ? 4 : 2);
    plan->lanes[COLUMN] = MIN(threads, threads > 64 ? ROW_LANES : ROW_LANES / 2);
    plan->lanes[ROW] = threads / plan->lanes[COLUMN];
    uint32_t copies = MIN(most, MAX(area / threads, 4));
    uint32_t columns = within_extent(plan, COLUMN, copies >= 64 ? 8 : copies >= 8 ? 4 : 2);
    columns = plan->copies[COLUMN] = chosen(choices->tile_columns, columns, MIN(most, 8));
    plan->copies[ROW] =
        chosen(choices->tile_rows, within_extent(plan, ROW, MIN(copies / columns, 8)),
               MIN(MAX_COPIES, 2 * most / columns));
}

// Each pass over the jammed rounds reads the thread's own values again, so few are taken at once.
static void choose_line(const Lowering *lowering, TilePlan *plan, uint32_t most) {
    const Choices *choices = &lowering->choices;
    uint32_t area = tile_area(lowering), extent = plan->extents[ROW];
    plan->lanes[COLUMN] = chosen_threads(lowering, area >= 128 ? 4 : 2);
    plan->lanes[ROW] = 1;
    uint32_t rows = !plan->slice->jammed             ? 1
                    : extent && extent <= MAX_COPIES ? extent
                                                     : MAX_COPIES / 2;
    uint32_t columns = area >= 512 && 2 * rows <= MIN(most, MAX_COPIES) ? 2 : 1;
    columns = plan->copies[COLUMN] = chosen(choices->tile_columns, columns, MIN(most, 8));
    plan->copies[ROW] = chosen(choices->tile_rows, rows,
                               plan->slice->jammed ? MIN(MAX_COPIES, 2 * most / columns) : 1);
}

// Sets each loop's chunk and each array's shape, and returns the bytes that they take.
static uint64_t lay_out(Module *module, TilePlan *plan, uint32_t depth) {
    Staged *end = plan->staged.items + plan->staged.count;
    for (Staged *staged = plan->staged.items; staged < end; staged++)
        plan->chunks[staged->loop->index] =
            constant_trips(staged->loop) ? constant_trips(staged->loop) : depth;
    for (Staged *staged = plan->staged.items; staged < end; staged++) {
        uint32_t *chunk = &plan->chunks[staged->loop->index];
        *chunk = MIN(*chunk, MAX(depth / staged->lines, 1));
    }
    uint64_t bytes = sizeof(uint32_t) * MAX_SLICE_LOOPS;
    for (Staged *staged = plan->staged.items; staged < end; staged++) {
        Inst *type = staged->value->type;
        bool whole = staged->way == WHOLE_TILE;
        uint32_t copies = whole ? 1 : plan->copies[staged->way];
        staged->width = type->op == SpvOpTypeVector ? 1 : MIN(copies, 4);
        staged->elements = whole ? 1 : plan->lanes[staged->way] * copies / staged->width;
        // An odd pitch puts the elements of a column in different banks.
        staged->pitch = staged->elements | staged->along_rounds;
        uint64_t size = packed_size(module, &(Map){0}, type);
        size += type_components(type) == 3 ? size / 3 : 0;
        bytes += round_up(size * staged->width * staged->pitch * staged->lines *
                              plan->chunks[staged->loop->index] * plan->buffers,
                          32);
    }
    return bytes;
}

static bool fit_memory(const Lowering *lowering, TilePlan *plan, uint32_t *depth) {
    uint64_t room = ample_workgroup_memory(lowering->target);
    while ((plan->memory = lay_out(lowering->module, plan, *depth)) > room) {
        uint32_t longer =
            plan->copies[ROW] * plan->lanes[ROW] > plan->copies[COLUMN] * plan->lanes[COLUMN];
        if (plan->buffers > 1)
            plan->buffers = 1;
        else if (*depth > DEPTH / 2)
            *depth /= 2;
        else if (plan->copies[longer] > 1)
            plan->copies[longer] /= 2;
        else
            return false;
    }
    return true;
}

static void offer_neighbours(Lowering *lowering, const TilePlan *plan, uint32_t depth) {
    uint8_t columns = (uint8_t)plan->copies[COLUMN], rows = (uint8_t)plan->copies[ROW];
    uint8_t warps = (uint8_t)(plan_threads(plan) / WARP);
    if (columns > 1)
        offer_choices(lowering, (Choices){.tile_columns = columns / 2, .tile_rows = rows});
    if (columns < 8)
        offer_choices(lowering, (Choices){.tile_columns = columns * 2, .tile_rows = rows});
    if (warps > 2)
        offer_choices(
            lowering,
            (Choices){.tile_columns = columns, .tile_rows = rows, .tile_warps = warps / 2});
    if (rows > 2)
        offer_choices(lowering, (Choices){.tile_columns = columns, .tile_rows = rows / 2});
    if (!is_plain_line(plan->slice))
        offer_choices(lowering, (Choices){.tile_depth = depth == DEPTH ? DEPTH / 2 : DEPTH});
    if (warps > 2 && rows < MAX_COPIES && !is_line(&plan->slice->grid))
        offer_choices(
            lowering,
            (Choices){.tile_columns = columns, .tile_rows = rows * 2, .tile_warps = warps / 2});
}

static bool size_staged(Lowering *lowering, TilePlan *plan) {
    const Choices *choices = &lowering->choices;
    uint32_t most = power_below(most_copies(plan->slice));
    (is_line(&plan->slice->grid) ? choose_line : choose_rectangle)(lowering, plan, most);
    plan->buffers = chosen(choices->tile_buffers, 1, 2);
    // With the most copies, a shorter chunk leaves registers for a second workgroup in each core.
    uint32_t depth = is_plain_line(plan->slice)                                ? DEPTH_OF_LINE
                     : plan->copies[COLUMN] * plan->copies[ROW] >= MAX_CARRIED ? DEPTH / 2
                                                                               : DEPTH;
    depth =
        chosen(choices->tile_depth, plan->rounds ? MIN(depth, plan->rounds) : depth, DEPTH_OF_LINE);
    if (!fit_memory(lowering, plan, &depth))
        return false;
    offer_neighbours(lowering, plan, depth);
    return true;
}

static bool is_at_most(uint32_t size, uint32_t few) {
    return size && size <= few;
}

static bool is_too_small(const Lowering *lowering, const TilePlan *plan) {
    bool line = is_plain_line(plan->slice),
         small = lowering->variant->scale < SCALE_FOR_SOME_ROUNDS;
    return is_at_most(plan->extents[COLUMN], FEW_LINES) ||
           is_at_most(plan->extents[ROW], plan->slice->jammed ? 1 : FEW_LINES) ||
           is_at_most(plan->rounds, small || line ? SOME_ROUNDS : FEW_ROUNDS) ||
           (small && plan->has_windows);
}

// A user who has staged a row's values has done all that this would.
static bool is_likely_gain(const Lowering *lowering, const TilePlan *plan) {
    return !plan->is_doubtful && !is_too_small(lowering, plan) && !lowering->target->cpu_lanes &&
           !(is_plain_line(plan->slice) && lowering->lowered->whole_workgroups);
}

bool size_tiles(Lowering *lowering, TilePlan *plan) {
    const Choices *choices = &lowering->choices;
    if (!choices->tiles && !is_likely_gain(lowering, plan)) {
        // The loops over a tile would count toward llvmpipe's limit.
        if (!lowering->target->cuts_loops)
            offer_choices(lowering, (Choices){.tiles = TILES_ALWAYS});
        return false;
    }
    const Grid *grid = &plan->slice->grid;
    if (!(plan->has_windows ? size_windows(lowering, plan) : size_staged(lowering, plan)) ||
        (grid->kind == GRID_FOLDED && plan->lanes[ROW] * plan->copies[ROW] < grid->workgroup[ROW]))
        return false;
    offer_choices(lowering, (Choices){.tiles = TILES_NEVER});
    return true;
}
