// Shares the loads of a filter or a stencil, whose threads each go over a small window of an array.
// The window of the thread below is the same but for one row. So one of the device's threads takes
// several in a column, with the loops unrolled, and numbering.c finds the loads that are the same:
//
//     for j in 0..3 { sum += a[y + j, x] }    =>    p = a[y, x];  q = a[y + 1, x];  ...
//                                                   sum0 = p + q + r;  sum1 = q + r + s
//
// That code takes two things for granted: that no test for the array's edge skips a round, and that
// a loop whose count comes with the launch has the count that it had when this variant was made. A
// thread for which they do not hold runs the loops as loops afterwards.
#include "spirv/passes/sharing/evaluate.h"
#include "spirv/passes/terms.h"

enum {
    MAX_ROUNDS = 256, // of all the loops round an instruction
    MAX_SIZE = 3000,  // of the unrolled code
    ROWS = 8,
    WARPS = 4,
};

static Inst *truth(Module *module) {
    return constant_bits(module, type_bool(module), true);
}

static void assume(Frame *frame, Inst *condition, bool outcome) {
    Builder *builder = &frame->builder;
    Unrolling *unrolling = frame->unrolling;
    if (condition->op == SpvOpLogicalNot) {
        assume(frame, operand(condition, 0), !outcome);
    } else if (condition->op == (outcome ? SpvOpLogicalAnd : SpvOpLogicalOr)) {
        assume(frame, operand(condition, 0), outcome);
        assume(frame, operand(condition, 1), outcome);
    } else {
        uint32_t key[] = {condition->id, outcome};
        void **seen = map_slot(builder->module->arena, &unrolling->assumed, key, sizeof key);
        if (!*seen)
            unrolling->holds = build_binary(builder, SpvOpLogicalAnd, unrolling->holds,
                                            outcome ? condition : build_not(builder, condition));
        *seen = condition;
    }
}

// Whether a thread that takes this arm of a choice skips some work.
static bool is_idle(const Slice *slice, const Inst *arm) {
    return arm->op == OP_CARRIED || arm->parent != slice->block;
}

Inst *skip_edge_test(Frame *frame, const Inst *inst, uint32_t copy) {
    const Slice *slice = frame->code->plan->slice;
    if (inst->op != SpvOpSelect)
        return NULL;
    Inst *condition = operand(inst, 0);
    // A choice between vectors repeats its condition for each component.
    if (condition->op == SpvOpCompositeConstruct) {
        for (uint32_t i = 1; i < condition->count; i++)
            if (operand(condition, i) != operand(condition, 0))
                return NULL;
        condition = operand(condition, 0);
    }
    SliceFacts facts = facts_of(slice, condition);
    bool outcome = is_idle(slice, operand(inst, 2));
    if (condition->type->op != SpvOpTypeBool || !facts.directions || !facts.loops || facts.loaded ||
        facts.carried || is_idle(slice, operand(inst, 1)) == outcome)
        return NULL;
    assume(frame, matching_copy(frame, inst, copy, condition), outcome);
    return matching_copy(frame, inst, copy, operand(inst, outcome ? 1 : 2));
}

void write_unrolled(Frame *outside, const SliceLoop *loop) {
    Module *module = outside->builder.module;
    uint32_t trips = outside->code->plan->trips[loop->index], count = loop->carried.count;
    assume(outside,
           build_with(&outside->builder, SpvOpIEqual, evaluate(outside, loop->trips)[0], trips),
           true);
    Inst ***values = NEW_ARRAY(module->arena, Inst **, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] =
            evaluate_for(outside, loop->carried.items[i], operand(loop->carried.items[i], 1));
    for (uint32_t round = 0; round < trips; round++) {
        Frame frame = frame_within(outside, loop, outside->builder);
        outside->code->rounds[loop->index] = constant_u32(module, round);
        for (uint32_t i = 0; i < count; i++)
            set_copies(&frame, loop->carried.items[i], values[i]);
        for (uint32_t i = 0; i < count; i++)
            values[i] =
                evaluate_for(&frame, loop->carried.items[i], operand(loop->carried.items[i], 2));
    }
    for (uint32_t i = 0; i < count; i++)
        set_copies(outside, loop->carried.items[i], values[i]);
}

Frame frame_unrolling(const Frame *plain, Unrolling *unrolling) {
    Frame frame = *plain;
    *unrolling = (Unrolling){.holds = truth(frame.builder.module)};
    frame.unrolling = unrolling;
    frame.values = (Map){0};
    frame.at[ROW] = NEW_ARRAY(frame.builder.module->arena, Inst *, frame.copies[ROW]);
    Inst *first = plain->at[ROW][0];
    for (uint32_t i = 0; i < frame.copies[ROW]; i++)
        frame.at[ROW][i] = number_value(&unrolling->numbering, &frame.builder,
                                        BUILD(&frame.builder, SpvOpIAdd, first->type, first,
                                              constant_u32(frame.builder.module, i)));
    return frame;
}

typedef struct Cost {
    uint32_t size;
    uint32_t loads; // that differ from row to row
} Cost;

// Writes the unrolled code for that many rows, apart from the kernel, and counts it.
static Cost try_rows(Lowering *lowering, const TilePlan *plan, uint32_t rows) {
    Module *module = lowering->module;
    Builder builder = {module, block_new(module)};
    TileCode code = {lowering, plan};
    Inst **parts[] = {&code.origin.at[COLUMN], &code.origin.at[ROW],   &code.origin.others[0],
                      &code.origin.others[1],  &code.origin.others[2], &code.origin.first_row};
    for (uint32_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = build(&builder, OP_PLACE, type_u32(module), NULL, 0);
    Frame plain = frame_new(&code, builder);
    frame_spread(&plain, ROW, code.origin.at[ROW], rows, 1);
    Unrolling unrolling;
    Frame frame = frame_unrolling(&plain, &unrolling);
    for (uint32_t i = 0; i < plan->slice->results.count; i++)
        evaluate(&frame, plan->slice->results.items[i].value);
    Cost cost = {0};
    code.origin.at[ROW]->scratch = code.origin.at[ROW];
    EACH_CHILD (inst, builder.block) {
        for (uint32_t i = 0; i < inst->count; i++)
            if (operand(inst, i) && operand(inst, i)->scratch)
                inst->scratch = inst;
        cost.loads += inst->op == SpvOpLoad && inst->scratch;
        cost.size += inst->op != SpvOpBitcast && !is_access_chain(inst);
    }
    inst_remove(builder.block);
    return cost;
}

// A term for the loop's count, which the host works out from a launch's values; or NO_TERM.
static uint32_t model_trips(Modeller *modeller, const SliceLoop *loop) {
    Builder builder = builder_at_end(modeller->lowering->module, loop->count.exit);
    Inst *trips = build_trips(&builder, &loop->count, loop->count.first, loop->count.limit);
    return term_at(modeller, trips, block_of(&modeller->cfg, loop->count.exit));
}

bool ask_for_trips(Lowering *lowering, const Slice *slice) {
    Modeller modeller = modeller_new(lowering, MAX_TERMS);
    uint32_t terms[MAX_COUNTED_LOOPS], count = 0;
    for (const SliceLoop *loop = slice->loops; loop < slice->loops + slice->loop_count; loop++) {
        if (constant_trips(loop))
            continue;
        if (count == MAX_COUNTED_LOOPS || !(terms[count++] = model_trips(&modeller, loop)))
            return false;
    }
    IndexModel *model = modeller_finish(&modeller);
    model->trips = arena_copy(lowering->module->arena, terms, count * sizeof *terms);
    model->trip_count = count;
    lowering->lowered->trips = count ? model : NULL;
    return true;
}

static bool find_trips(const Lowering *lowering, TilePlan *plan) {
    const Slice *slice = plan->slice;
    for (uint32_t i = 0, given = 0; i < slice->loop_count; i++) {
        uint32_t trips = constant_trips(&slice->loops[i]);
        plan->trips[i] = trips ? trips : lowering->variant->trips[given++];
        uint64_t rounds = 1;
        for (const SliceLoop *loop = &slice->loops[i]; loop; loop = loop->outer)
            rounds *= MIN(plan->trips[loop->index], MAX_ROUNDS + 1);
        if (!rounds || rounds > MAX_ROUNDS)
            return false;
    }
    return true;
}

bool size_windows(Lowering *lowering, TilePlan *plan) {
    const Choices *choices = &lowering->choices;
    if (!find_trips(lowering, plan))
        return false;
    Cost one = try_rows(lowering, plan, 1), two = try_rows(lowering, plan, 2);
    // A second row must need at most two thirds as many loads as the first.
    if (two.size > MAX_SIZE || 3 * two.loads > 5 * one.loads)
        return false;
    uint32_t threads = chosen_threads(lowering, WARPS);
    uint32_t most = 2 + (MAX_SIZE - two.size) / MAX(two.size - one.size, 1);
    uint32_t rows = MIN(ROWS, MAX(tile_area(lowering) / threads / 2, 2));
    plan->lanes[COLUMN] = MIN(threads, WARP);
    plan->lanes[ROW] = threads / plan->lanes[COLUMN];
    plan->copies[COLUMN] = 1;
    plan->copies[ROW] = rows = chosen(choices->tile_rows, rows, MIN(most, MAX_COPIES));
    if (rows > 2)
        offer_choices(lowering, (Choices){.tile_rows = rows / 2});
    if (2 * rows <= MIN(most, MAX_COPIES))
        offer_choices(lowering, (Choices){.tile_rows = rows * 2});
    return true;
}
