#include "spirv/passes/sharing/evaluate.h"

// A GPU's driver is asked to unroll a chunk of at most this many rounds.
enum { MAX_UNROLLED = 32 };

Frame frame_new(TileCode *code, Builder builder) {
    return (Frame){code, .builder = builder, .copies = {1, 1},
                   .at = {&code->origin.at[COLUMN], &code->origin.at[ROW]}};
}

Frame frame_within(Frame *outside, const SliceLoop *loop, Builder builder) {
    Frame frame = *outside;
    frame.outer = outside;
    frame.loop = loop;
    frame.builder = builder;
    frame.values = (Map){0};
    return frame;
}

static Inst **new_copies(const Frame *frame, uint32_t count) {
    return NEW_ARRAY(frame->builder.module->arena, Inst *, count);
}

static Inst **single(const Frame *frame, Inst *value) {
    Inst **copies = new_copies(frame, 1);
    copies[0] = value;
    return copies;
}

void frame_spread(Frame *frame, uint32_t way, Inst *first, uint32_t count, uint32_t step) {
    frame->copies[way] = count;
    frame->at[way] = new_copies(frame, count);
    for (uint32_t i = 0; i < count; i++)
        frame->at[way][i] = build_with(&frame->builder, SpvOpIAdd, first, i * step);
}

static uint32_t copies_along(const Frame *frame, const Inst *value, uint32_t way) {
    return facts_of(frame->code->plan->slice, value).directions >> way & 1 ? frame->copies[way] : 1;
}

uint32_t copy_count(const Frame *frame, const Inst *value) {
    return copies_along(frame, value, COLUMN) * copies_along(frame, value, ROW);
}

Inst *matching_copy(Frame *frame, const Inst *whole, uint32_t copy, Inst *part) {
    uint32_t columns = copies_along(frame, whole, COLUMN);
    uint32_t own_columns = copies_along(frame, part, COLUMN);
    uint32_t row = copy / columns % copies_along(frame, part, ROW);
    return evaluate(frame, part)[row * own_columns + copy % columns % own_columns];
}

Inst **evaluate_for(Frame *frame, const Inst *whole, Inst *part) {
    Inst **copies = new_copies(frame, copy_count(frame, whole));
    for (uint32_t i = 0; i < copy_count(frame, whole); i++)
        copies[i] = matching_copy(frame, whole, i, part);
    return copies;
}

Inst **set_copies(Frame *frame, const Inst *value, Inst **copies) {
    *map_slot(frame->builder.module->arena, &frame->values, (const void *)&value, sizeof(Inst *)) =
        (void *)copies;
    return copies;
}

static Inst **bound(const Frame *frame, const Inst *value) {
    return (Inst **)map_get(&frame->values, (const void *)&value, sizeof(Inst *));
}

Inst *build_copy(Frame *frame, const Inst *inst, const Inst *whole, uint32_t number) {
    Inst *copy = inst_clone(frame->builder.module, inst);
    for (uint32_t i = 0; i < inst->count; i++) {
        Inst *part = operand(inst, i);
        if (part)
            inst_set_operand(copy, i,
                             is_access_chain(part) ? build_copy(frame, part, whole, number)
                                                   : matching_copy(frame, whole, number, part));
    }
    inst_move(copy, frame->builder.block, frame->builder.before);
    return copy;
}

static Inst **evaluate_place(Frame *frame, uint32_t part) {
    Place *origin = &frame->code->origin;
    return part < DIRECTIONS    ? frame->at[part]
           : part == PART_PLANE ? &origin->plane
                                : &origin->others[part - PART_OTHERS];
}

// A loop that is being written. Each copy of what it carries is a variable, for promotion to see
// to.
typedef struct LoopCode {
    Frame *outside; // its cursor stays ahead of the loop, where invariant values go
    const SliceLoop *loop;
    Inst ***variables; // for each of the loop's carried values
    Inst *trips;
} LoopCode;

static Inst **load_carried(Frame *frame, const LoopCode *code, uint32_t position) {
    uint32_t count = copy_count(frame, code->loop->carried.items[position]);
    Inst **copies = new_copies(frame, count);
    for (uint32_t i = 0; i < count; i++)
        copies[i] = build_load(&frame->builder, code->variables[position][i]);
    return copies;
}

static void write_round(Frame *frame, const LoopCode *code) {
    const InstList *carried = &code->loop->carried;
    for (uint32_t i = 0; i < carried->count; i++)
        set_copies(frame, carried->items[i], load_carried(frame, code, i));
    for (uint32_t i = 0; i < carried->count; i++)
        for (uint32_t copy = 0; copy < copy_count(frame, carried->items[i]); copy++) {
            Inst *next =
                matching_copy(frame, carried->items[i], copy, operand(carried->items[i], 2));
            build_store(&frame->builder, code->variables[i][copy], next);
        }
}

// Writes `count` rounds from `first`. In the workgroup's arrays they are numbered from `start`.
static void write_rounds(const LoopCode *code, Builder *builder, Inst *first, Inst *start,
                         Inst *count, SpvLoopControlMask control) {
    TileCode *tile = code->outside->code;
    Counter counter = build_count(builder, constant_u32(builder->module, 0), count);
    block_merge(counter.value->parent)->operands[2].literal = control;
    tile->rounds[code->loop->index] = build_binary(builder, SpvOpIAdd, first, counter.value);
    tile->in_chunk[code->loop->index] = build_binary(builder, SpvOpIAdd, start, counter.value);
    Frame frame = frame_within(code->outside, code->loop, *builder);
    write_round(&frame, code);
    *builder = frame.builder;
    build_end_count(builder, counter, 1);
}

// Each chunk is fetched while the one before it is worked on, so that nothing waits for memory.
static void write_chunks(const LoopCode *code, Builder *builder) {
    TileCode *tile = code->outside->code;
    const SliceLoop *loop = code->loop;
    Module *module = builder->module;
    uint32_t chunk = tile->plan->chunks[loop->index], buffers = tile->plan->buffers;
    Inst *zero = constant_u32(module, 0);
    Fetched fetched = {0};
    fetch_chunk(tile, builder, loop, zero, &fetched);
    Inst *whole = build_with(builder, SpvOpUDiv, code->trips, chunk);
    Counter counter = build_count(builder, zero, whole);
    forbid_unrolling(counter.value->parent);
    Inst *first = build_with(builder, SpvOpIMul, counter.value, chunk);
    Inst *start = buffers > 1 ? build_with(builder, SpvOpUMod, first, 2 * chunk) : zero;
    store_chunk(tile, builder, loop, start, &fetched);
    build_workgroup_barrier(builder);
    fetch_chunk(tile, builder, loop, build_with(builder, SpvOpIAdd, first, chunk), &fetched);
    write_rounds(code, builder, first, start, constant_u32(module, chunk),
                 chunk <= MAX_UNROLLED ? SpvLoopControlUnrollMask : SpvLoopControlMaskNone);
    if (buffers == 1)
        build_workgroup_barrier(builder);
    build_end_count(builder, counter, 1);

    if (chunk > 1 && (!constant_trips(loop) || constant_trips(loop) % chunk)) {
        first = build_with(builder, SpvOpIMul, whole, chunk);
        start = buffers > 1 ? build_with(builder, SpvOpUMod, first, 2 * chunk) : zero;
        store_chunk(tile, builder, loop, start, &fetched);
        build_workgroup_barrier(builder);
        write_rounds(code, builder, first, start,
                     build_binary(builder, SpvOpISub, code->trips, first),
                     SpvLoopControlDontUnrollMask);
    }
    build_workgroup_barrier(builder);
}

// Whether any copy comes to the loop, or may as well be taken to.
static Inst *is_needed(Frame *outside, const SliceLoop *loop) {
    Module *module = outside->builder.module;
    if (!loop->outer)
        return build_with(&outside->builder, SpvOpINotEqual, outside->code->needed[loop->index], 0);
    Inst *any = constant_bits(module, type_bool(module), constant_trips(loop) != 0);
    for (uint32_t i = 0; !constant_trips(loop) && i < copy_count(outside, loop->reached); i++) {
        Inst *reached = evaluate(outside, loop->reached)[i];
        any = build_binary(&outside->builder, SpvOpLogicalOr, any, reached);
    }
    return any;
}

static Inst *needed_trips(Frame *outside, const SliceLoop *loop) {
    Inst *trips = evaluate(outside, loop->trips)[0], *needed = is_needed(outside, loop);
    return build_choice(&outside->builder, needed, trips, constant_u32(outside->builder.module, 0));
}

// A cursor for a loop. The frame's own stays ahead of it, where invariant values go.
static Builder make_room(Frame *outside) {
    Builder builder = {outside->builder.module, build_split(&outside->builder)};
    builder.before = builder.block->first;
    build_branch(&outside->builder, builder.block);
    outside->builder.before = outside->builder.block->last;
    return builder;
}

Jam begin_jam(Frame *outside, Builder *builder) {
    TileCode *tile = outside->code;
    const SliceLoop *loop = tile->plan->slice->jammed;
    uint32_t rows = tile->plan->copies[ROW];
    Inst *trips = needed_trips(outside, loop);
    *builder = make_room(outside);
    Inst *steps = build_binary(builder, SpvOpIAdd, build_with(builder, SpvOpUDiv, trips, rows),
                               build_glsl(builder, GLSLstd450UMin, trips->type,
                                          INSTS(build_with(builder, SpvOpUMod, trips, rows),
                                                constant_u32(builder->module, 1))));
    Jam jam = {.steps = build_count(builder, constant_u32(builder->module, 0), steps)};
    forbid_unrolling(jam.steps.value->parent);
    Inst *first = tile->origin.at[ROW] = build_with(builder, SpvOpIMul, jam.steps.value, rows);
    jam.left = build_binary(builder, SpvOpISub, trips, first);
    jam.together = frame_within(outside, loop, *builder);
    frame_spread(&jam.together, ROW, first, rows, 1);
    return jam;
}

void end_jam(Jam *jam, Builder *builder) {
    jam->together.code->origin.at[ROW] = constant_u32(builder->module, 0);
    build_end_count(builder, jam->steps, 1);
}

// The loops inside run once for a row of rounds. The rest of each round then follows in order.
static void write_jammed(const LoopCode *code, Builder *builder) {
    const Slice *slice = code->outside->code->plan->slice;
    Jam jam = begin_jam(code->outside, builder);
    Frame *together = &jam.together;
    InstList finals = {0};
    EACH_CHILD (inst, slice->block)
        if (inst->op == OP_FINAL && slice->loops[literal(inst, 0)].outer == code->loop) {
            evaluate(together, inst);
            PUSH(builder->module->arena, finals, inst);
        }
    *builder = together->builder;
    for (uint32_t row = 0; row < together->copies[ROW]; row++) {
        Conditional real = build_if(builder, build_with(builder, SpvOpUGreaterThan, jam.left, row));
        Frame one = frame_within(code->outside, code->loop, *builder);
        one.at[ROW] = &together->at[ROW][row];
        for (uint32_t i = 0; i < finals.count; i++) {
            const Inst *final = finals.items[i];
            uint32_t own_row = row % copies_along(together, final, ROW);
            set_copies(&one, final,
                       bound(together, final) +
                           (size_t)own_row * copies_along(&one, final, COLUMN));
        }
        write_round(&one, code);
        *builder = one.builder;
        build_end_if(builder, real, NULL);
    }
    end_jam(&jam, builder);
}

// Writes the loop, and binds each of its carried values, in the frame outside it, to its last.
static void write_loop(Frame *outside, const SliceLoop *loop) {
    Module *module = outside->builder.module;
    TileCode *tile = outside->code;
    Inst *zero = constant_u32(module, 0);
    LoopCode code = {outside, loop, NEW_ARRAY(module->arena, Inst **, loop->carried.count),
                     needed_trips(outside, loop)};
    for (uint32_t i = 0; i < loop->carried.count; i++) {
        Inst *carried = loop->carried.items[i];
        code.variables[i] = new_copies(outside, copy_count(outside, carried));
        for (uint32_t copy = 0; copy < copy_count(outside, carried); copy++) {
            Inst *first = matching_copy(outside, carried, copy, operand(carried, 1));
            code.variables[i][copy] = build_variable(&outside->builder, carried->type);
            code.variables[i][copy]->name = carried->name;
            build_store(&outside->builder, code.variables[i][copy], first);
        }
    }
    bool jams = loop == tile->plan->slice->jammed;
    Builder builder = jams ? outside->builder : make_room(outside);
    if (jams)
        write_jammed(&code, &builder);
    else if (tile->plan->chunks[loop->index])
        write_chunks(&code, &builder);
    else
        write_rounds(&code, &builder, zero, zero, code.trips,
                     constant_trips(loop) - 1 < MAX_UNROLLED ? SpvLoopControlUnrollMask
                                                             : SpvLoopControlMaskNone);
    outside->builder = builder;
    for (uint32_t i = 0; i < loop->carried.count; i++)
        set_copies(outside, loop->carried.items[i], load_carried(outside, &code, i));
}

static Inst **evaluate_here(Frame *frame, Inst *value) {
    TileCode *tile = frame->code;
    const TilePlan *plan = tile->plan;
    if (value->op == OP_LAUNCH_FIELD) {
        Field *field = &tile->lowering->fields.items[literal(value, 0)];
        move_to_top(tile->lowering, field->value);
        return single(frame, field->value);
    }
    if (value->op == OP_PLACE)
        return evaluate_place(frame, literal(value, 0));
    if (value->op == OP_ROUND && &plan->slice->loops[literal(value, 0)] == plan->slice->jammed)
        return frame->at[ROW];
    if (value->op == OP_ROUND)
        return single(frame, tile->rounds[literal(value, 0)]);
    if (value->op == OP_TRIPS)
        return single(frame, tile->needed[literal(value, 0)]);
    if (value->op == OP_FINAL) {
        if (!bound(frame, operand(value, 1)))
            (frame->unrolling ? write_unrolled
                              : write_loop)(frame, &plan->slice->loops[literal(value, 0)]);
        return bound(frame, operand(value, 1));
    }
    for (uint32_t i = 0; frame->reads_staged && i < plan->staged.count; i++)
        if (plan->staged.items[i].value == value)
            return read_staged(frame, &plan->staged.items[i]);
    Inst **copies = new_copies(frame, copy_count(frame, value));
    for (uint32_t i = 0; i < copy_count(frame, value); i++)
        copies[i] = frame->unrolling ? write_unrolled_copy(frame, value, i)
                                     : build_copy(frame, value, value, i);
    return copies;
}

Inst **evaluate(Frame *frame, Inst *value) {
    const Slice *slice = frame->code->plan->slice;
    while (frame->outer && !(facts_of(slice, value).loops >> frame->loop->index & 1))
        frame = frame->outer;
    Inst **copies = bound(frame, value);
    if (copies)
        return copies;
    return set_copies(frame, value,
                      value->parent == slice->block ? evaluate_here(frame, value)
                                                    : single(frame, value));
}
