// Shares the loads of a filter or a stencil, whose threads each go over a small window of an array.
// The window of the thread below is the same but for one row. So one of the device's threads takes
// several in a column, with the loops unrolled, and numbering.c finds the loads that are the same:
//
//     for j in 0..3 { sum += a[y + j, x] }    =>    p = a[y, x];  q = a[y + 1, x];  ...
//                                                   sum0 = p + q + r;  sum1 = q + r + s
//
// A window of one row is shared with the threads beside it instead.
//
// That code takes some things for granted: that the window is clear of the array's edge, so that no
// round is skipped and no index is clamped; and that a radius which comes with the launch is what
// it was when this variant was made. A thread tests those first, and if one fails it runs the
// kernel as it was written.
#include "spirv/opcodes.h"
#include "spirv/passes/sharing/evaluate.h"

enum {
    MAX_SIZE = 4000,         // of the unrolled code
    MAX_WORK = 8 * MAX_SIZE, // instructions that are numbered on the way to that
    MAX_SPAN = 1 << 12,      // of the elements that one test covers
    ROWS = 8,
    COLUMNS = 4,
    WARPS = 4,
};

static Inst *truth(Module *module, bool value) {
    return constant_bits(module, type_bool(module), value);
}

static void assume(Unrolling *unrolling, Builder *builder, Inst *condition, bool outcome) {
    uint32_t key[] = {condition->id, outcome};
    void **seen = map_slot(builder->module->arena, &unrolling->assumed, key, sizeof key);
    if (*seen)
        return;
    *seen = condition;
    if (condition->op == SpvOpLogicalNot) {
        assume(unrolling, builder, operand(condition, 0), !outcome);
    } else if (condition->op == (outcome ? SpvOpLogicalAnd : SpvOpLogicalOr)) {
        assume(unrolling, builder, operand(condition, 0), outcome);
        assume(unrolling, builder, operand(condition, 1), outcome);
    } else {
        unrolling->holds = build_binary(builder, SpvOpLogicalAnd, unrolling->holds,
                                        outcome ? condition : build_not(builder, condition));
        number_as(&unrolling->numbering, builder->module, condition,
                  truth(builder->module, outcome));
    }
}

// Whether it differs from thread to thread, and is known before any loop has loaded anything.
static bool follows_from_place(const Slice *slice, const Inst *value) {
    SliceFacts facts = facts_of(slice, value);
    return facts.directions && !facts.loaded && !facts.carried;
}

static bool is_index_clamp(const Inst *inst) {
    return inst->op == SpvOpExtInst && literal(inst, 1) == GLSLstd450UMin && inst->uses &&
           is_access_chain(inst->uses->user);
}

Inst *arm_inside_edge(const Slice *slice, const Inst *inst) {
    if (inst->op != SpvOpExtInst || !is_int32(inst->type) ||
        glsl_family(literal(inst, 1)) != GLSL_MIN_MAX || inst->count != 4 || is_index_clamp(inst) ||
        !follows_from_place(slice, inst))
        return NULL;
    bool first = facts_of(slice, operand(inst, 2)).directions;
    return first && facts_of(slice, operand(inst, 3)).directions ? NULL
                                                                 : operand(inst, first ? 2 : 3);
}

// Whether a thread that takes this arm of a choice skips some work.
static bool is_idle(const Slice *slice, const Inst *arm) {
    return arm->op == OP_CARRIED || arm->parent != slice->block;
}

// A choice between vectors repeats its condition for each component.
static Inst *scalar_condition(const Inst *select) {
    Inst *condition = operand(select, 0);
    if (condition->op != SpvOpCompositeConstruct)
        return condition;
    for (uint32_t i = 1; i < condition->count; i++)
        if (operand(condition, i) != operand(condition, 0))
            return condition;
    return operand(condition, 0);
}

// If the instruction chooses by a test for an array's edge, takes it for granted that the thread is
// inside, and gives that arm. Otherwise NULL.
static Inst *skip_edge_test(Frame *frame, const Inst *inst, uint32_t copy) {
    const Slice *slice = frame->code->plan->slice;
    if (inst->op != SpvOpSelect)
        return NULL;
    Inst *condition = scalar_condition(inst);
    bool outcome = is_idle(slice, operand(inst, 2));
    if (condition->type->op != SpvOpTypeBool || !follows_from_place(slice, condition) ||
        !facts_of(slice, condition).loops || is_idle(slice, operand(inst, 1)) == outcome)
        return NULL;
    assume(frame->unrolling, &frame->builder, matching_copy(frame, inst, copy, condition), outcome);
    return matching_copy(frame, inst, copy, operand(inst, outcome ? 1 : 2));
}

Inst *write_unrolled_copy(Frame *frame, const Inst *inst, uint32_t copy) {
    const Slice *slice = frame->code->plan->slice;
    Unrolling *unrolling = frame->unrolling;
    Builder *builder = &frame->builder;
    Inst *usual = skip_edge_test(frame, inst, copy);
    if (usual)
        return usual;
    unrolling->failed |= ++unrolling->work > MAX_WORK;
    Inst *written = build_copy(frame, inst, inst, copy);
    Inst *value = number_value(&unrolling->numbering, builder, written);
    SliceFacts facts = facts_of(slice, inst);
    if (value == written && is_index_clamp(inst) && facts.loops && !facts.loaded && !facts.carried)
        PUSH(builder->module->arena, unrolling->clamps, value);
    Inst *arm = arm_inside_edge(slice, inst);
    if (!arm || value != written)
        return value;
    arm = build_cast(builder, value->type, matching_copy(frame, inst, copy, arm));
    assume(unrolling, builder, build_binary(builder, SpvOpIEqual, value, arm), true);
    number_as(&unrolling->numbering, builder->module, value, arm);
    return arm;
}

// The rounds, which must be the same constant for each copy.
static uint32_t count_rounds(Frame *outside, const SliceLoop *loop) {
    Unrolling *unrolling = outside->unrolling;
    Inst *trips = loop->trips, *rounds = NULL;
    // A loop from y - r to y + r runs at all only if neither of those has wrapped.
    bool may_wrap =
        trips->op == SpvOpSelect && facts_of(outside->code->plan->slice, trips).directions;
    for (uint32_t i = 0; i < copy_count(outside, trips); i++) {
        if (may_wrap)
            assume(unrolling, &outside->builder,
                   matching_copy(outside, trips, i, operand(trips, 0)), true);
        Inst *own = matching_copy(outside, trips, i, may_wrap ? operand(trips, 1) : trips);
        unrolling->failed |= own->op != SpvOpConstant || (rounds && own != rounds);
        rounds = own;
    }
    return rounds && !unrolling->failed ? literal(rounds, 0) : 0;
}

void write_unrolled(Frame *outside, const SliceLoop *loop) {
    Module *module = outside->builder.module;
    Unrolling *unrolling = outside->unrolling;
    uint32_t trips = count_rounds(outside, loop), count = loop->carried.count;
    Inst ***values = NEW_ARRAY(module->arena, Inst **, count);
    for (uint32_t i = 0; i < count; i++)
        values[i] =
            evaluate_for(outside, loop->carried.items[i], operand(loop->carried.items[i], 1));
    unrolling->failed |= trips > MAX_SIZE;
    for (uint32_t round = 0; round < trips && !unrolling->failed; round++) {
        Frame frame = frame_within(outside, loop, outside->builder);
        outside->code->rounds[loop->index] = constant_u32(module, round);
        unrolling->failed |= ++unrolling->work > MAX_WORK;
        for (uint32_t i = 0; i < count; i++)
            set_copies(&frame, loop->carried.items[i], values[i]);
        for (uint32_t i = 0; i < count; i++)
            values[i] =
                evaluate_for(&frame, loop->carried.items[i], operand(loop->carried.items[i], 2));
    }
    for (uint32_t i = 0; i < count; i++)
        set_copies(outside, loop->carried.items[i], values[i]);
}

Frame begin_unrolling(const Frame *plain, Unrolling *unrolling) {
    Module *module = plain->builder.module;
    const TilePlan *plan = plain->code->plan;
    Frame frame = *plain;
    *unrolling = (Unrolling){.holds = truth(module, true)};
    frame.unrolling = unrolling;
    frame.values = (Map){0};
    frame.builder = (Builder){module, block_new(module)};
    Builder *builder = &frame.builder;
    for (uint32_t way = 0; way < DIRECTIONS; way++) {
        Inst *first = plain->at[way][0];
        frame.at[way] = NEW_ARRAY(module->arena, Inst *, frame.copies[way]);
        for (uint32_t i = 0; i < frame.copies[way]; i++)
            frame.at[way][i] = number_value(
                &unrolling->numbering, builder,
                BUILD(builder, SpvOpIAdd, first->type, first, constant_u32(module, i)));
    }
    for (const KnownValue *known = plan->known.items; known < plan->known.items + plan->known.count;
         known++) {
        Inst **value = evaluate(&frame, known->value);
        Inst *number = constant_bits(module, value[0]->type, known->number);
        assume(unrolling, builder, build_binary(builder, SpvOpIEqual, value[0], number), true);
        if (value[0]->op != SpvOpConstant)
            number_as(&unrolling->numbering, module, without_casts(value[0]), number);
        Inst **numbers = NEW(module->arena, Inst *);
        *set_copies(&frame, known->value, numbers) = number;
    }
    return frame;
}

// The clamped indices into one array that are constants apart.
typedef struct Run {
    Inst *lowest; // the clamp with the least index
    int32_t low, high;
    Inst *start; // that index, in a form that shows a driver that no sum with it wraps
} Run;

typedef struct RunMember {
    Inst *clamp;
    Run *run;
    int32_t offset;
} RunMember;

typedef LIST(RunMember) RunMembers;

static RunMembers find_runs(Unrolling *unrolling, Arena *arena) {
    RunMembers members = {0};
    Map runs = {0};
    for (uint32_t i = 0; i < unrolling->clamps.count; i++) {
        RunMember member = {unrolling->clamps.items[i]};
        uint32_t key[] = {0, without_casts(operand(member.clamp, 3))->id};
        key[0] = number_apart_from_constant(&unrolling->numbering, arena, operand(member.clamp, 2),
                                            &member.offset);
        Run **run = (Run **)map_slot(arena, &runs, key, sizeof key);
        if (!*run || (int64_t)MAX((*run)->high, member.offset) - MIN((*run)->low, member.offset) >
                         MAX_SPAN) {
            *run = NEW(arena, Run);
            **run = (Run){member.clamp, member.offset, member.offset};
        }
        member.run = *run;
        member.run->lowest = member.offset < member.run->low ? member.clamp : member.run->lowest;
        member.run->low = MIN(member.run->low, member.offset);
        member.run->high = MAX(member.run->high, member.offset);
        PUSH(arena, members, member);
    }
    return members;
}

static void assume_inside(Unrolling *unrolling, Builder *builder, Run *run) {
    Inst *first = operand(run->lowest, 2), *last = operand(run->lowest, 3);
    Inst *end = build_with(builder, SpvOpIAdd, first, (uint32_t)(run->high - run->low));
    assume(unrolling, builder, build_with(builder, SpvOpSGreaterThanEqual, first, 0), true);
    assume(unrolling, builder, build_binary(builder, SpvOpULessThanEqual, end, last), true);
    run->start = build_with(builder, SpvOpBitwiseAnd, first, INT32_MAX);
}

// Sets the `scratch` of the block's instructions that the value is made from.
static void mark_needed(Inst *block, Inst *value) {
    value->scratch = value->parent == block ? value : NULL;
    for (const Inst *inst = block->last; inst; inst = inst->previous)
        for (uint32_t i = 0; inst->scratch && i < inst->count; i++)
            if (operand(inst, i) && operand(inst, i)->parent == block)
                operand(inst, i)->scratch = operand(inst, i);
}

static bool depends_on_own_load(const Slice *slice, Inst *value) {
    bool found = false;
    mark_needed(slice->block, value);
    EACH_CHILD (inst, slice->block) {
        found |= inst->scratch && inst->op == SpvOpLoad && facts_of(slice, inst).directions;
        inst->scratch = NULL;
    }
    return found;
}

// Without this, a filter under a mask would be worked out everywhere. A thread that is left out
// only for its place, as at the edge, had better go the way of its neighbours.
static void assume_reached(Frame *frame) {
    const Slice *slice = frame->code->plan->slice;
    bool masked = false;
    for (const SliceLoop *loop = slice->loops; loop < slice->loops + slice->loop_count; loop++)
        masked |= !loop->outer && depends_on_own_load(slice, loop->reached);
    if (!masked)
        return;
    Inst *any = truth(frame->builder.module, false);
    for (const SliceLoop *loop = slice->loops; loop < slice->loops + slice->loop_count; loop++)
        for (uint32_t i = 0; !loop->outer && i < copy_count(frame, loop->reached); i++)
            any = build_binary(&frame->builder, SpvOpLogicalOr, any,
                               evaluate(frame, loop->reached)[i]);
    assume(frame->unrolling, &frame->builder, any, true);
}

Inst *write_assumptions(Frame *frame, Builder *builder) {
    Unrolling *unrolling = frame->unrolling;
    Builder *own = &frame->builder;
    assume_reached(frame);
    RunMembers members = find_runs(unrolling, own->module->arena);
    for (RunMember *member = members.items; member < members.items + members.count; member++)
        if (!member->run->start)
            assume_inside(unrolling, own, member->run);
    mark_needed(own->block, unrolling->holds);
    for (RunMember *member = members.items; member < members.items + members.count; member++) {
        Inst *start = member->run->start;
        start->scratch = start->parent == own->block ? start : NULL;
        // A load that the test itself needs is made ahead of the test.
        if (member->clamp->scratch)
            continue;
        Builder here = builder_before(own->module, member->clamp);
        inst_replace_uses(member->clamp, build_with(&here, SpvOpIAdd, start,
                                                    (uint32_t)(member->offset - member->run->low)));
    }
    EACH_CHILD (inst, own->block) {
        if (inst->scratch)
            inst_move(inst, builder->block, builder->before);
        inst->scratch = NULL;
    }
    return unrolling->holds;
}

void end_unrolling(Frame *frame, Builder *builder) {
    EACH_CHILD (inst, frame->builder.block)
        inst_move(inst, builder->block, builder->before);
}

typedef struct Cost {
    uint32_t size;
    uint32_t loads; // that differ from thread to thread
} Cost;

static Cost count_cost(Inst *block, Inst *const at[DIRECTIONS]) {
    Cost cost = {0};
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        at[way]->scratch = at[way];
    EACH_CHILD (inst, block) {
        for (uint32_t i = 0; i < inst->count; i++)
            if (operand(inst, i) && operand(inst, i)->scratch)
                inst->scratch = inst;
        cost.loads += inst->op == SpvOpLoad && inst->scratch;
        // Most sums and clamps of indices become the constant offset of a load.
        cost.size += !is_access_chain(inst) &&
                     (inst->op == SpvOpLoad || !is_int32(inst->type) || inst->op == SpvOpIMul);
    }
    return cost;
}

// Writes the unrolled code for that many copies, apart from the kernel, and counts it.
static Cost try_copies(Lowering *lowering, const TilePlan *plan, uint32_t columns, uint32_t rows) {
    Module *module = lowering->module;
    Builder builder = {module, block_new(module)};
    TileCode code = {lowering, plan};
    Inst **parts[] = {&code.origin.at[COLUMN], &code.origin.at[ROW],   &code.origin.others[0],
                      &code.origin.others[1],  &code.origin.others[2], &code.origin.plane};
    for (uint32_t i = 0; i < COUNT_OF(parts); i++)
        *parts[i] = build(&builder, OP_PLACE, type_u32(module), NULL, 0);
    Frame plain = frame_new(&code, builder);
    plain.copies[COLUMN] = columns;
    plain.copies[ROW] = rows;
    Unrolling unrolling;
    Frame frame = begin_unrolling(&plain, &unrolling);
    for (uint32_t i = 0; i < plan->slice->results.count; i++)
        evaluate(&frame, plan->slice->results.items[i].value);
    assume_reached(&frame);
    Cost cost = count_cost(frame.builder.block, code.origin.at);
    inst_remove(frame.builder.block);
    bool useless = unrolling.failed || unrolling.holds == truth(module, false);
    return useless ? (Cost){UINT32_MAX} : cost;
}

// A second copy must need at most two thirds as many loads as the first.
static bool overlaps(Cost one, Cost two) {
    return two.size <= MAX_SIZE && one.loads && 3 * two.loads <= 5 * one.loads;
}

static void offer_neighbours(Lowering *lowering, const TilePlan *plan, uint32_t way) {
    uint8_t copies = (uint8_t)plan->copies[way];
    uint8_t others[] = {MAX(copies / 2, 2), MIN(copies * 2, MAX_COPIES)};
    for (uint32_t i = 0; i < COUNT_OF(others); i++)
        if (others[i] != copies)
            offer_choices(lowering, way == ROW ? (Choices){.tile_rows = others[i]}
                                               : (Choices){.tile_columns = others[i]});
}

bool size_windows(Lowering *lowering, TilePlan *plan) {
    const Choices *choices = &lowering->choices;
    bool line = is_line(&plan->slice->grid);
    Cost one = try_copies(lowering, plan, 1, 1);
    if (one.size > MAX_SIZE)
        return false;
    Cost two = line ? (Cost){UINT32_MAX} : try_copies(lowering, plan, 1, 2);
    uint32_t way = overlaps(one, two) ? ROW : COLUMN;
    if (way == COLUMN && !overlaps(one, two = try_copies(lowering, plan, 2, 1)))
        return false;
    uint32_t threads = chosen_threads(lowering, WARPS), *copies = plan->copies;
    uint32_t usual = MIN(way == ROW ? ROWS : COLUMNS, MAX(tile_area(lowering) / threads / 2, 2));
    plan->lanes[COLUMN] = line ? threads : MIN(threads, WARP);
    plan->lanes[ROW] = threads / plan->lanes[COLUMN];
    copies[COLUMN] = chosen(choices->tile_columns, way == COLUMN ? usual : 1, MAX_COPIES);
    copies[ROW] = chosen(choices->tile_rows, way == ROW ? usual : 1, line ? 1 : MAX_COPIES);
    while (one.size + (copies[COLUMN] * copies[ROW] - 1) * (two.size - one.size) > MAX_SIZE)
        copies[copies[ROW] > copies[COLUMN]] /= 2;
    offer_neighbours(lowering, plan, way);
    return true;
}
