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
    for (uint32_t way = 0; way < DIRECTIONS; way++)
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

// Sets the flag if one of the thread's copies comes to the loop.
static void vote_for(TileCode *code, Builder *builder, const TileWalk *walk, const SliceLoop *loop,
                     Inst *flags) {
    Module *module = builder->module;
    uint32_t columns = code->plan->copies[COLUMN];
    Counter counter = build_count(builder, constant_u32(module, 0),
                                  constant_u32(module, columns * thread_copies(code->plan, ROW)));
    forbid_unrolling(counter.value->parent);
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
        if (slice->loops[i].outer)
            continue;
        Inst *flag =
            build_load(builder, build_access(builder, flags, INSTS(constant_u32(module, i))));
        code->needed[i] = build_with(builder, SpvOpINotEqual, flag, 0);
    }
}

static void store_results(Frame *frame, Inst *const *arrays) {
    const Slice *slice = frame->code->plan->slice;
    Builder *builder = &frame->builder;
    for (uint32_t i = 0; i < slice->results.count; i++) {
        Inst *value = slice->results.items[i].value, **copies = evaluate(frame, value);
        for (uint32_t j = 0; j < copy_count(frame, value); j++) {
            Inst *index = constant_u32(builder->module, j);
            build_store(builder, build_access(builder, arrays[i], &index, 1), copies[j]);
        }
    }
}

// Leaves the copies of each result in an array of the thread's own.
static Inst **write_loops(TileCode *code, Builder *builder) {
    Module *module = builder->module;
    const TilePlan *plan = code->plan;
    Frame frame = frame_new(code, *builder);
    frame.reads_staged = true;
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        frame_spread(&frame, way, first_copy(code, builder, way), thread_copies(plan, way),
                     copy_step(plan, way));
    Inst **arrays = NEW_ARRAY(module->arena, Inst *, plan->slice->results.count);
    for (uint32_t i = 0; i < plan->slice->results.count; i++) {
        const SliceResult *result = &plan->slice->results.items[i];
        Inst *length = constant_u32(module, copy_count(&frame, result->value));
        arrays[i] = build_variable(builder, type_array(module, result->original->type, length, 0));
        arrays[i]->name = result->original->name;
    }
    Conditional unusual = {0};
    if (plan->has_windows) {
        Unrolling unrolling;
        Frame unrolled = frame_unrolling(&frame, &unrolling);
        store_results(&unrolled, arrays);
        unusual = build_if(&frame.builder, build_not(&frame.builder, unrolling.holds));
    }
    store_results(&frame, arrays);
    if (plan->has_windows)
        build_end_if(&frame.builder, unusual, NULL);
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

void write_tiles(Lowering *lowering, const TilePlan *plan, const Rest *rest) {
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
    if (!plan->has_windows)
        find_needed_loops(&code, &builder, &walk);
    write_rest(&code, &builder, &walk, rest, write_loops(&code, &builder));
    end_tiles(&builder, &walk);
}
