// Writes the new body of a kernel: for each tile, the slice's loops for all of its threads at once,
// and then the rest of the kernel for each of them.
#include "spirv/passes/sharing/evaluate.h"

// The rest of the kernel is unrolled over a thread's copies if that takes this many instructions.
enum { MAX_UNROLLED_REST = 3000 };

// The first column or row of the thread's copies.
static Inst *first_copy(const TileCode *code, Builder *builder, uint32_t way) {
    const TilePlan *plan = code->plan;
    return build_multiply_add(builder, code->lane[way], plan->has_windows ? plan->copies[way] : 1,
                              code->origin.at[way]);
}

static uint32_t copy_step(const TilePlan *plan, uint32_t way) {
    return plan->has_windows ? 1 : plan->lanes[way];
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
    for (uint32_t way = 0; way < (is_line(grid) ? ROW : DIRECTIONS); way++)
        place.at[way] = build_multiply_add(builder, number[way], copy_step(code->plan, way),
                                           first_copy(code, builder, way));
    Copy copy = {grid_thread(code->lowering, builder, grid, place)};
    copy.inside = is_in_dispatch(code->lowering, builder, grid, walk, &copy.thread);
    return copy;
}

// The rounds of a jammed loop are no rows of threads.
static uint32_t thread_copies(const TilePlan *plan, uint32_t way) {
    return way == ROW && plan->slice->jammed ? 1 : plan->copies[way];
}

// Raises the loop's word to 1 if one of the thread's copies comes to it; or, if threads go round it
// differently, to that copy's rounds.
static void vote_for(TileCode *code, Builder *builder, const TileWalk *walk, const SliceLoop *loop,
                     Inst *words) {
    Module *module = builder->module;
    uint32_t columns = code->plan->copies[COLUMN];
    Inst *most = build_variable(builder, type_u32(module)), *zero = constant_u32(module, 0);
    build_store(builder, most, zero);
    Counter counter =
        build_count(builder, zero, constant_u32(module, columns * thread_copies(code->plan, ROW)));
    forbid_unrolling(counter.value->parent);
    Inst *number[] = {build_with(builder, SpvOpUMod, counter.value, columns),
                      build_with(builder, SpvOpUDiv, counter.value, columns)};
    Copy copy = copy_at(code, builder, walk, number);
    TileCode there = *code;
    there.origin = copy.thread.place;
    Frame frame = frame_new(&there, *builder);
    Inst *comes =
        build_binary(builder, SpvOpLogicalAnd, copy.inside, evaluate(&frame, loop->reached)[0]);
    if (loop->trips->op == OP_TRIPS) {
        Inst *own = build_choice(builder, comes, evaluate(&frame, loop->own_trips)[0], zero);
        build_store(
            builder, most,
            build_glsl(builder, GLSLstd450UMax, own->type, INSTS(build_load(builder, most), own)));
    } else {
        Conditional found = build_if(builder, comes);
        build_store(builder, most, constant_u32(module, 1));
        build_branch(builder, counter.merge);
        *builder = (Builder){module, found.merge};
    }
    build_end_count(builder, counter, 1);
    Inst *vote = build_load(builder, most);
    Inst *word = build_access(builder, words, INSTS(constant_u32(module, loop->index)));
    BUILD(builder, SpvOpAtomicUMax, vote->type, word, constant_u32(module, SpvScopeWorkgroup), zero,
          vote);
}

// A loop that no thread of the tile comes to is given no rounds. That saves the tiles outside a
// triangle, and the count of such a loop may be anything.
static void find_needed_loops(TileCode *code, Builder *builder, const TileWalk *walk) {
    Module *module = builder->module;
    const Slice *slice = code->plan->slice;
    Inst *type = type_array(module, type_u32(module), constant_u32(module, slice->loop_count), 0);
    Inst *words = global_variable(module, SpvStorageClassWorkgroup, type, NULL);
    words->name = "needed";
    Conditional first = build_if(builder, build_with(builder, SpvOpIEqual, code->thread, 0));
    for (uint32_t i = 0; i < slice->loop_count; i++)
        build_store(builder, build_access(builder, words, INSTS(constant_u32(module, i))),
                    constant_u32(module, 0));
    build_end_if(builder, first, NULL);
    build_workgroup_barrier(builder);
    for (uint32_t i = 0; i < slice->loop_count; i++)
        if (!slice->loops[i].outer)
            vote_for(code, builder, walk, &slice->loops[i], words);
    build_workgroup_barrier(builder);
    for (uint32_t i = 0; i < slice->loop_count; i++)
        if (!slice->loops[i].outer)
            code->needed[i] =
                build_load(builder, build_access(builder, words, INSTS(constant_u32(module, i))));
    // The next tile clears the words again.
    if (walk->step)
        build_workgroup_barrier(builder);
}

// A frame for the code outside all loops, with the thread's copies.
static Frame frame_of_thread(TileCode *code, Builder *builder) {
    const TilePlan *plan = code->plan;
    Frame frame = frame_new(code, *builder);
    frame.reads_staged = true;
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        frame_spread(&frame, way, first_copy(code, builder, way), thread_copies(plan, way),
                     copy_step(plan, way));
    return frame;
}

// Leaves the copies of each result in an array of the thread's own.
static Inst **write_loops(Frame *frame) {
    Lowering *lowering = frame->code->lowering;
    Module *module = lowering->module;
    const Slice *slice = frame->code->plan->slice;
    Inst **arrays = NEW_ARRAY(module->arena, Inst *, slice->results.count);
    for (uint32_t i = 0; i < slice->results.count; i++) {
        const SliceResult *result = &slice->results.items[i];
        Inst **copies = evaluate(frame, result->value);
        uint32_t count = copy_count(frame, result->value);
        Builder top = builder_at_top(module, lowering->function);
        arrays[i] = build_variable(
            &top, type_array(module, result->original->type, constant_u32(module, count), 0));
        arrays[i]->name = result->original->name;
        for (uint32_t j = 0; j < count; j++)
            build_store(&frame->builder,
                        build_access(&frame->builder, arrays[i], INSTS(constant_u32(module, j))),
                        copies[j]);
    }
    return arrays;
}

static Inst *load_result(const TilePlan *plan, Builder *builder, const Inst *value, Inst *array,
                         Inst *const number[DIRECTIONS]) {
    Inst *index = constant_u32(builder->module, 0);
    for (uint32_t way = DIRECTIONS; way--;)
        if (facts_of(plan->slice, value).directions >> way & 1)
            index = build_multiply_add(builder, index, plan->copies[way], number[way]);
    return build_load(builder, build_access(builder, array, &index, 1));
}

// Moves the body to the cursor, as the code of that thread.
static void splice_body(Lowering *lowering, Builder *builder, const Body *body,
                        const GridThread *thread) {
    Module *module = lowering->module;
    Inst *after = build_split(builder), *last = body->function->last;
    build_branch(builder, body->function->first);
    set_branch(module, last, after);
    EACH_IN_FUNCTION (inst, body->function) {
        ThreadId id = id_of(inst);
        if (id.kind) {
            inst_replace(inst, thread->ids[id.kind][id.axis]);
        } else if (inst->op == SpvOpVariable) {
            inst_move(inst, first_block(lowering->function),
                      first_block(lowering->function)->first);
        } else if (inst->op == OP_LAUNCH_FIELD) {
            Inst *field = move_to_top(lowering, lowering->fields.items[literal(inst, 0)].value);
            if (field != inst)
                inst_replace(inst, field);
        }
    }
    EACH_CHILD (label, body->function)
        inst_move(label, lowering->function, after);
    *builder = (Builder){module, after, after->first};
}

// Runs a body for each of the thread's copies that is in the dispatch. With `arrays` of results,
// that is the rest of the kernel; with none, it is the original. With `rounds`, the rows are those
// of a jammed loop, of which so many are left.
static void write_copies(TileCode *code, Builder *builder, const TileWalk *walk,
                         const Bodies *bodies, Inst *const *arrays, Inst *rounds) {
    Module *module = builder->module;
    const TilePlan *plan = code->plan;
    const Body *body = arrays ? &bodies->rest : &bodies->original;
    uint32_t copies[] = {plan->copies[COLUMN],
                         rounds ? plan->copies[ROW] : thread_copies(plan, ROW)};
    Counter counters[DIRECTIONS];
    uint32_t size = body->size;
    for (uint32_t way = DIRECTIONS; way--;)
        counters[way] =
            build_count(builder, constant_u32(module, 0), constant_u32(module, copies[way]));
    for (uint32_t way = 0; way < DIRECTIONS; way++) {
        size *= copies[way];
        block_merge(counters[way].value->parent)->operands[2].literal =
            arrays && size <= MAX_UNROLLED_REST ? SpvLoopControlUnrollMask
                                                : SpvLoopControlDontUnrollMask;
    }
    Inst *number[] = {counters[COLUMN].value, counters[ROW].value};
    Copy copy = copy_at(code, builder, walk, number);
    if (rounds)
        copy.inside = build_binary(builder, SpvOpLogicalAnd, copy.inside,
                                   build_binary(builder, SpvOpULessThan, number[ROW], rounds));
    Conditional inside = build_if(builder, copy.inside);
    for (uint32_t i = 0; arrays && i < plan->slice->results.count; i++)
        inst_replace(
            bodies->results[i],
            load_result(plan, builder, plan->slice->results.items[i].value, arrays[i], number));
    splice_body(code->lowering, builder, body, &copy.thread);
    build_end_if(builder, inside, NULL);
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        build_end_count(builder, counters[way], 1);
}

static void write_staged(TileCode *code, Builder *builder, const TileWalk *walk,
                         const Bodies *bodies, Inst *holds) {
    Conditional usual = build_if(builder, holds);
    find_needed_loops(code, builder, walk);
    Frame frame = frame_of_thread(code, builder);
    bool by_rounds = code->plan->slice->by_rounds;
    Jam jam = by_rounds ? begin_jam(&frame, builder) : (Jam){frame};
    Inst **arrays = write_loops(&jam.together);
    *builder = jam.together.builder;
    write_copies(code, builder, walk, bodies, arrays, jam.left);
    if (by_rounds)
        end_jam(&jam, builder);
    build_end_if(builder, usual, NULL);
}

// Returns whether the thread's copies have been run.
static Inst *write_windows(TileCode *code, Builder *builder, const TileWalk *walk,
                           const Bodies *bodies, Inst *holds) {
    Frame plain = frame_of_thread(code, builder);
    Unrolling unrolling;
    Frame frame = begin_unrolling(&plain, &unrolling);
    Inst **arrays = write_loops(&frame);
    holds = build_binary(builder, SpvOpLogicalAnd, holds, write_assumptions(&frame, builder));
    Conditional usual = build_if(builder, holds);
    end_unrolling(&frame, builder);
    write_copies(code, builder, walk, bodies, arrays, NULL);
    build_end_if(builder, usual, NULL);
    return holds;
}

void write_tiles(Lowering *lowering, const TilePlan *plan, const Bodies *bodies) {
    Module *module = lowering->module;
    const Slice *slice = plan->slice;
    Builder builder = {module, block_new(module)};
    inst_move(builder.block, lowering->function, NULL);
    builder.before = build(&builder, SpvOpReturn, NULL, NULL, 0);
    TileCode code = {lowering, plan,
                     .thread = physical_id(&builder, SpvBuiltInLocalInvocationId, 0)};
    code.lane[COLUMN] = build_with(&builder, SpvOpUMod, code.thread, plan->lanes[COLUMN]);
    code.lane[ROW] = plan->lanes[ROW] > 1
                         ? build_with(&builder, SpvOpUDiv, code.thread, plan->lanes[COLUMN])
                         : constant_u32(module, 0);
    uint32_t size[] = {plan->lanes[COLUMN] * plan->copies[COLUMN],
                       plan->lanes[ROW] * thread_copies(plan, ROW)};
    Frame top = frame_new(&code, builder);
    Inst *holds = evaluate(&top, slice->holds)[0];
    // Where the kernel's own cuts will not do, a tile is just so many consecutive threads.
    Inst *cuts[] = {
        constant_u32(module, size[COLUMN]),
        constant_u32(module, is_endless(slice->grid.cuts[1]) ? 0 : size[COLUMN] * size[ROW])};
    for (uint32_t i = 0; i < COUNT_OF(cuts); i++)
        cuts[i] = build_choice(&builder, holds, evaluate(&top, slice->cuts[i])[0], cuts[i]);
    TileWalk walk = begin_tiles(lowering, &builder, &slice->grid, cuts, size);
    code.origin = walk.origin;
    if (plan->has_windows)
        holds = write_windows(&code, &builder, &walk, bodies, holds);
    else
        write_staged(&code, &builder, &walk, bodies, holds);
    if (bodies->original.function) {
        Conditional unusual = build_if(&builder, build_not(&builder, holds));
        write_copies(&code, &builder, &walk, bodies, NULL, NULL);
        build_end_if(&builder, unusual, NULL);
    }
    end_tiles(&builder, &walk);
}
