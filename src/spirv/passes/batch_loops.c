// Writes the loops that batch_rounds.c asks for.
#include "spirv/passes/batch.h"

#include <stdlib.h>

// One new loop.
typedef struct Stage {
    uint32_t rounds;
    const Run *aligning; // it runs single rounds, until this is aligned
    const Run *aligned;  // by an earlier stage
    bool all_aligned;    // it runs only if every run is
} Stage;

typedef struct Batcher {
    const BatchedLoop *loop;
    const SteppedLoop *stepped;
    Builder builder;
    Stage stage;
    Inst **start; // the loop's phis as the batch begins
    Inst **moved; // by access and then round: the value that is loaded, or is to be stored
} Batcher;

static bool is_wide(const Batcher *batcher, const Run *run) {
    return run && (batcher->stage.all_aligned || run == batcher->stage.aligned);
}

// From its root to the boundary at which a run starts. One that goes down starts from just above
// its first elements.
static int32_t start_of(const Run *run) {
    return run->least - MIN(run->step, 0);
}

static Inst *first_index(Batcher *batcher, const Run *run) {
    Inst *root = build_ahead(batcher->stepped, &batcher->builder, batcher->start, run->root, 0);
    return build_with(&batcher->builder, SpvOpIAdd, root, start_of(run));
}

static Inst *is_aligned(Batcher *batcher, const Run *run) {
    Builder *builder = &batcher->builder;
    Inst *low_bits =
        build_with(builder, SpvOpBitwiseAnd, first_index(batcher, run), WIDE_ELEMENTS - 1);
    return build_with(builder, SpvOpIEqual, low_bits, 0);
}

static Inst *build_test(Batcher *batcher) {
    const BatchedLoop *loop = batcher->loop;
    const Stage *stage = &batcher->stage;
    Builder *builder = &batcher->builder;
    Inst *test = build_will_run(batcher->stepped, builder, batcher->start, stage->rounds);
    if (stage->aligning)
        return build_binary(builder, SpvOpLogicalAnd, test,
                            build_not(builder, is_aligned(batcher, stage->aligning)));
    for (uint32_t i = 0; i < loop->written_steps.count; i++)
        test = build_binary(builder, SpvOpLogicalAnd, test,
                            build_is_modest_step(builder, loop->written_steps.items[i]));
    for (uint32_t i = 0; i < loop->runs.count; i++)
        if (is_wide(batcher, loop->runs.items[i]))
            test = build_binary(builder, SpvOpLogicalAnd, test,
                                is_aligned(batcher, loop->runs.items[i]));
    return test;
}

// A copy of the access, at the place that it has in that round.
static Inst *build_moved(Batcher *batcher, const MovableAccess *access, uint32_t round) {
    Builder *builder = &batcher->builder;
    const Run *run = access->run;
    Inst *copy = inst_clone(builder->module, access->inst);
    Inst *chain = inst_clone(builder->module, operand(copy, 0));
    uint32_t last = chain->count - 1;
    for (uint32_t i = 1; i <= last - is_wide(batcher, run); i++)
        inst_set_operand(
            chain, i,
            build_ahead(batcher->stepped, builder, batcher->start, operand(chain, i), round));
    if (is_wide(batcher, run)) {
        Inst *first =
            build_with(builder, SpvOpBitwiseAnd, first_index(batcher, run), -WIDE_ELEMENTS);
        inst_set_operand(chain, last,
                         build_with(builder, SpvOpIAdd, first,
                                    access->offset - start_of(run) + (int32_t)round * run->step));
    }
    inst_set_operand(copy, 0, chain);
    move_to(builder, copy);
    return copy;
}

// Round by round in fours, so that the first results to be needed arrive first, and the parts of a
// wide access stand together.
static void build_moved_accesses(Batcher *batcher, SpvOp op) {
    uint32_t rounds = batcher->stage.rounds;
    for (uint32_t first = 0; first < rounds; first += WIDE_ELEMENTS)
        for (uint32_t i = 0; i < batcher->loop->accesses.count; i++) {
            const MovableAccess *access = &batcher->loop->accesses.items[i];
            for (uint32_t round = first;
                 access->inst->op == op && round < MIN(first + WIDE_ELEMENTS, rounds); round++) {
                Inst *copy = build_moved(batcher, access, round);
                if (op == SpvOpLoad)
                    batcher->moved[i * rounds + round] = copy;
                else
                    inst_set_operand(copy, 1, batcher->moved[i * rounds + round]);
            }
        }
}

// A selection keeps its header, since the branches inside it may need that.
static void take_side(Module *module, Inst *label, uint32_t side) {
    Inst *branch = label->last;
    if (operand(branch, 1) != operand(branch, 2))
        erase_phi_inputs(operand(branch, 3 - side), label);
    if (!block_merge(label)) {
        set_branch(module, label, operand(branch, side));
        return;
    }
    Builder never = {module, block_new(module)};
    inst_move(never.block, label->parent, label->next);
    build(&never, SpvOpUnreachable, NULL, NULL, 0);
    inst_set_operand(branch, 0, constant_bits(module, type_bool(module), side == 1));
    inst_set_operand(branch, 3 - side, never.block);
}

// Puts a switch of one case round a copy of the body, so that its `continue` becomes a `break`.
static void allow_continue(Module *module, Inst *header, Inst *continuing) {
    Inst *body = operand(header->last, 0);
    inst_remove(header->last);
    Builder builder = {module, header};
    inst_add_literal(module, BUILD(&builder, SpvOpSelectionMerge, NULL, continuing), 0);
    BUILD(&builder, SpvOpSwitch, NULL, constant_u32(module, 0), body);
}

// Copies the loop's body to the cursor, without its exits, its guards and the accesses that have
// moved. It takes the phis from `state`, and leaves their next values there.
static void copy_round(Batcher *batcher, uint32_t round, Inst **state) {
    const SteppedLoop *stepped = batcher->stepped;
    const BatchedLoop *loop = batcher->loop;
    Builder *builder = &batcher->builder;
    Inst *header = stepped->header->label, *last = stepped->header->merge[-1].label;
    Inst **moved = batcher->moved + round;
    uint32_t rounds = batcher->stage.rounds;
    block_merge(header)->scratch = header;
    for (uint32_t i = 0; i < stepped->phis.count; i++)
        stepped->phis.items[i]->scratch = state[i];
    for (uint32_t i = 0; i < loop->accesses.count; i++) {
        Inst *inst = loop->accesses.items[i].inst;
        inst->scratch = operand(inst, 0)->scratch =
            inst->op == SpvOpLoad ? moved[i * rounds] : inst;
    }
    copy_blocks(builder->module, header, last, header->parent, header);
    build_branch(builder, header->scratch);
    for (uint32_t i = 0; i < stepped->settled.count; i++)
        take_side(builder->module, stepped->settled.items[i].label->scratch,
                  stepped->settled.items[i].side);
    if (stepped->has_continue)
        allow_continue(builder->module, header->scratch,
                       stepped->header->continuing->label->scratch);
    builder->block = stepped->latch->scratch;
    inst_remove(builder->block->last);
    for (uint32_t i = 0; i < loop->accesses.count; i++)
        if (loop->accesses.items[i].inst->op == SpvOpStore)
            moved[i * rounds] = copy_of(operand(loop->accesses.items[i].inst, 1));
    for (uint32_t i = 0; i < stepped->phis.count; i++)
        state[i] = copy_of(phi_value(stepped->phis.items[i], stepped->latch));
    forget_copies(header, last);
}

static uint32_t entry_operand(const SteppedLoop *stepped, const Inst *phi) {
    return operand(phi, 1) == stepped->latch ? 2 : 0;
}

// Runs the rounds whose loads have been made, and leaves Batcher.start as the phis after them.
static void build_rounds(Batcher *batcher) {
    uint32_t count = batcher->stepped->phis.count;
    Inst **state =
        arena_copy(batcher->builder.module->arena, batcher->start, count * sizeof *state);
    for (uint32_t round = 0; round < batcher->stage.rounds; round++)
        copy_round(batcher, round, state);
    build_moved_accesses(batcher, SpvOpStore);
    batcher->start = state;
}

static void add_incoming(Module *module, Inst *phi, Inst *value, Inst *from) {
    inst_add_operand(module, phi, value);
    inst_add_operand(module, phi, from);
}

// The rounds whose loads the last trip made, if there was one.
static void build_rounds_if(Batcher *batcher, Inst *loaded) {
    Builder *builder = &batcher->builder;
    Inst **before = batcher->start;
    Conditional skipping = build_if(builder, loaded);
    build_rounds(batcher);
    Inst *last = builder->block;
    build_end_if(builder, skipping, NULL);
    for (uint32_t i = 0; i < batcher->stepped->phis.count; i++)
        batcher->start[i] = BUILD(builder, SpvOpPhi, before[i]->type, batcher->start[i], last,
                                  before[i], skipping.header);
}

// Puts a loop just ahead of the user's, which then starts from where that one ends.
//
// A driver would move each load down to its use, to save registers. So a long batch makes its loads
// at the end of one trip of that loop, and uses them in the next.
static void add_stage(const BatchedLoop *loop, Inst **entrance, Stage stage) {
    const SteppedLoop *stepped = &loop->stepped;
    Module *module = stepped->module;
    uint32_t count = stepped->phis.count, moved_count = loop->accesses.count * stage.rounds;
    Inst **phis = NEW_ARRAY(module->arena, Inst *, count);
    Inst **carried = NEW_ARRAY(module->arena, Inst *, moved_count), *loaded = NULL;
    Batcher batcher = {loop,  stepped, builder_at_end(module, *entrance),
                       stage, phis,    NEW_ARRAY(module->arena, Inst *, moved_count)};
    Builder *builder = &batcher.builder;
    Inst *merge = build_split(builder), *header = block_new(module), *first = block_new(module),
         *body = block_new(module), *continuing = block_new(module);
    build_branch(builder, header);
    build_block(builder, header);
    for (uint32_t i = 0; i < count; i++) {
        const Inst *phi = stepped->phis.items[i];
        phis[i] = BUILD(builder, SpvOpPhi, phi->type, operand(phi, entry_operand(stepped, phi)),
                        *entrance);
        phis[i]->name = phi->name;
    }
    if (stage.rounds > SHORT_BATCH)
        loaded = BUILD(builder, SpvOpPhi, type_bool(module),
                       constant_null(module, type_bool(module)), *entrance);
    for (uint32_t i = 0; loaded && i < moved_count; i++) {
        Inst *type = loop->accesses.items[i / stage.rounds].inst->type;
        if (type)
            batcher.moved[i] = carried[i] =
                BUILD(builder, SpvOpPhi, type, constant_null(module, type), *entrance);
    }
    build_loop_header(builder, first, continuing, merge);
    forbid_unrolling(header);
    build_block(builder, first);
    if (loaded)
        build_rounds_if(&batcher, loaded);
    Inst *runs = build_test(&batcher);
    BUILD(builder, SpvOpBranchConditional, NULL, runs, body, merge);
    for (uint32_t i = 0; i < count; i++)
        inst_set_operand(stepped->phis.items[i], entry_operand(stepped, stepped->phis.items[i]),
                         batcher.start[i]);

    build_block(builder, body);
    build_moved_accesses(&batcher, SpvOpLoad);
    if (!loaded)
        build_rounds(&batcher);
    build_branch(builder, continuing);
    build_block(builder, continuing);
    build_branch(builder, header);
    for (uint32_t i = 0; i < count; i++)
        add_incoming(module, phis[i], batcher.start[i], continuing);
    if (loaded)
        add_incoming(module, loaded, constant_bits(module, loaded->type, true), continuing);
    for (uint32_t i = 0; i < moved_count; i++)
        if (carried[i])
            add_incoming(module, carried[i], batcher.moved[i], continuing);
    *entrance = merge;
}

// The run that is most worth aligning, if single rounds can align it.
static const Run *leading_run(const BatchedLoop *loop) {
    const Run *leading = NULL;
    for (uint32_t i = 0; i < loop->runs.count; i++) {
        const Run *run = loop->runs.items[i];
        if (abs(run->step) == 1 && (!leading || (run->scattered && !leading->scattered)))
            leading = run;
    }
    return leading;
}

void add_batches(const BatchedLoop *loop, uint32_t rounds) {
    Inst *entrance = loop->stepped.preheader;
    const Run *leading = leading_run(loop);
    if (leading)
        add_stage(loop, &entrance, (Stage){1, .aligning = leading});
    if (loop->runs.count > (leading != NULL))
        add_stage(loop, &entrance, (Stage){rounds, .all_aligned = true});
    add_stage(loop, &entrance, (Stage){rounds, .aligned = leading});
    if (rounds > SHORT_BATCH)
        add_stage(loop, &entrance, (Stage){SHORT_BATCH, .aligned = leading});
    // Unless a guard ends the batches early, only a few rounds are left.
    if (!loop->stepped.has_guards)
        forbid_unrolling(loop->stepped.header->label);
}
