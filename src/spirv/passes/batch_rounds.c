// Runs several rounds of a loop as one batch, with all their loads at its start. A GPU waits about
// 600 ns for each load, so a thread that walks along a row, down a column or across the grid needs
// many in flight. Where it takes consecutive elements, they move 16 bytes at a time. The arithmetic
// keeps its order.
//
// New loops go ahead of the user's, which finishes whatever rounds they leave. A batch runs only if
// the counters show that all its rounds will, so it loads nothing that the user's loop would not.
//
//                                 for (; (row + k) % 4 != 0 && k < n; k++) sum += a[row + k];
//   for (; k < n; k++)            for (; k + 3 < n; k += 4) {
//       sum += a[row + k];   =>       i = (row + k) & ~3;  x0 = a[i];  ...  x3 = a[i + 3];
//                                     sum += x0;  ...  sum += x3; }
//                                 for (; k < n; k++) sum += a[row + k];
//
// The mask changes no index. It shows the emitter, or a driver, that the four loads are aligned.
#include "spirv/opcodes.h"
#include "spirv/passes/batch.h"

enum {
    // The registers that a batch may fill. A few long threads have nothing else to hide their waits
    // behind, whereas many short ones would be crowded out.
    WORDS_IN_FEW_THREADS = 64,
    WORDS_IN_MANY_THREADS = 16,
    WORDS_ACROSS_THE_GRID = 8,
    // After a long batch comes a loop of short ones, for what is left.
    SHORT_BATCH = 4,
    MAX_BATCH = 128,
    // Instructions, of one batch by default and of all that the pass adds.
    USUAL_BATCH_SIZE = 400,
    MAX_GROWTH = 5000,
    // A driver unrolls a loop this short by itself.
    FEW_ROUNDS = 16
};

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

static Inst *first_index(Batcher *batcher, const Run *run) {
    Inst *root = build_ahead(batcher->stepped, &batcher->builder, batcher->start, run->root, 0);
    return build_with(&batcher->builder, SpvOpIAdd, root, run->least);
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
        inst_set_operand(
            chain, last,
            build_with(builder, SpvOpIAdd, first, access->offset - run->least + round * run->step));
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

// Copies the loop's body to the cursor, without its exit and the accesses that have moved. It takes
// the phis from `state`, and leaves their next values there.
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
    Inst *exit = stepped->exit->scratch;
    set_branch(builder->module, exit, operand(exit->last, stepped->stay));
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

// Puts a loop just ahead of the user's, which then starts from where that one ends.
static void add_stage(const BatchedLoop *loop, Inst **entrance, Stage stage) {
    const SteppedLoop *stepped = &loop->stepped;
    Module *module = stepped->module;
    uint32_t count = stepped->phis.count;
    Batcher batcher = {loop,
                       stepped,
                       builder_at_end(module, *entrance),
                       stage,
                       NEW_ARRAY(module->arena, Inst *, count),
                       NEW_ARRAY(module->arena, Inst *, loop->accesses.count * stage.rounds)};
    Builder *builder = &batcher.builder;
    Inst *merge = build_split(builder), *header = block_new(module), *test = block_new(module),
         *body = block_new(module), *continuing = block_new(module);
    build_branch(builder, header);
    build_block(builder, header);
    for (uint32_t i = 0; i < count; i++) {
        Inst *phi = stepped->phis.items[i];
        uint32_t entry = entry_operand(stepped, phi);
        batcher.start[i] = BUILD(builder, SpvOpPhi, phi->type, operand(phi, entry), *entrance);
        batcher.start[i]->name = phi->name;
        inst_set_operand(phi, entry, batcher.start[i]);
    }
    build_loop_header(builder, test, continuing, merge);
    forbid_unrolling(header);
    build_block(builder, test);
    Inst *runs = build_test(&batcher);
    BUILD(builder, SpvOpBranchConditional, NULL, runs, body, merge);
    build_block(builder, body);

    Inst **state = arena_copy(module->arena, batcher.start, count * sizeof *state);
    build_moved_accesses(&batcher, SpvOpLoad);
    for (uint32_t round = 0; round < stage.rounds; round++)
        copy_round(&batcher, round, state);
    build_moved_accesses(&batcher, SpvOpStore);
    build_branch(builder, continuing);
    build_block(builder, continuing);
    build_branch(builder, header);
    for (uint32_t i = 0; i < count; i++) {
        inst_add_operand(module, batcher.start[i], state[i]);
        inst_add_operand(module, batcher.start[i], continuing);
    }
    *entrance = merge;
}

// The run that is most worth aligning, if single rounds can align it.
static const Run *leading_run(const BatchedLoop *loop) {
    const Run *leading = NULL;
    for (uint32_t i = 0; i < loop->runs.count; i++) {
        const Run *run = loop->runs.items[i];
        if (run->step == 1 && (!leading || (run->scattered && !leading->scattered)))
            leading = run;
    }
    return leading;
}

static void add_stages(const BatchedLoop *loop, uint32_t rounds) {
    Inst *entrance = loop->stepped.preheader;
    const Run *leading = leading_run(loop);
    if (leading)
        add_stage(loop, &entrance, (Stage){1, .aligning = leading});
    if (loop->runs.count > (leading != NULL))
        add_stage(loop, &entrance, (Stage){rounds, .all_aligned = true});
    add_stage(loop, &entrance, (Stage){rounds, .aligned = leading});
    if (rounds > SHORT_BATCH)
        add_stage(loop, &entrance, (Stage){SHORT_BATCH, .aligned = leading});
    forbid_unrolling(loop->stepped.header->label);
}

static bool has_scattered_run(const BatchedLoop *loop) {
    for (uint32_t i = 0; i < loop->runs.count; i++)
        if (loop->runs.items[i]->scattered)
            return true;
    return false;
}

// Whether threads share one loop out among them, each stepping past the others.
static bool is_shared_out(const SteppedLoop *stepped) {
    uint64_t closing = 0;
    return !constant_value(stepped->limits.items[0].closing, &closing) || closing >= FEW_ROUNDS;
}

// 1 to leave the loop as it is.
static uint32_t usual_rounds(const Lowering *lowering, const BatchedLoop *loop) {
    const Variant *variant = lowering->variant;
    bool few_threads =
        !variant->large && variant->dimensions == 1 && !lowering->lowered->whole_workgroups;
    uint32_t words = is_shared_out(&loop->stepped)                ? WORDS_ACROSS_THE_GRID
                     : few_threads && !loop->stepped.header->loop ? WORDS_IN_FEW_THREADS
                     : has_scattered_run(loop)                    ? WORDS_IN_MANY_THREADS
                                                                  : 0;
    uint32_t rounds = 1;
    while (2 * rounds * loop->words <= words && 2 * rounds * loop->size <= USUAL_BATCH_SIZE)
        rounds *= 2;
    return rounds;
}

static uint64_t most_rounds(Ranges *ranges, const SteppedLoop *stepped) {
    LoopLimit limit = stepped->limits.items[0];
    const Block *at = block_of(stepped->cfg, stepped->exit);
    Range small = range_as(range_at(ranges, limit.holds.small, at), limit.holds.is_signed);
    Range large = range_as(range_at(ranges, limit.holds.large, at), limit.holds.is_signed);
    uint64_t closing = 1;
    constant_value(limit.closing, &closing);
    return (uint64_t)MAX(large.high - small.low, 0) / MAX(closing, 1);
}

typedef struct Plan {
    BatchedLoop loop;
    uint32_t rounds;
} Plan;

void batch_rounds(Lowering *lowering) {
    Module *module = lowering->module;
    // The copies of a coarsened thread have their loads in flight together already.
    if (lowering->tiling.copies > 1 || !first_loop(lowering->function))
        return;
    Cfg cfg = tidy_blocks(module, lowering->function);
    Dependence dependence = find_dependence(module, &cfg);
    Ranges ranges = find_ranges(module, &cfg);
    LIST(Plan) plans = {0};
    uint32_t budget = MAX_GROWTH, longest = 0;
    for (const Block *header = cfg.blocks; header < cfg.blocks + cfg.count; header++) {
        BatchedLoop loop = {0};
        if (!header->continuing || literal(block_merge(header->label), 2) ||
            !find_stepped_loop(module, &cfg, header, &loop.stepped) ||
            !find_movable_accesses(lowering, &dependence, &loop))
            continue;
        uint64_t most = most_rounds(&ranges, &loop.stepped);
        if (most <= FEW_ROUNDS)
            continue;
        uint32_t rounds =
            lowering->choices.batch ? lowering->choices.batch : usual_rounds(lowering, &loop);
        if (rounds < WIDE_ELEMENTS && has_scattered_run(&loop) && !lowering->choices.batch)
            rounds = WIDE_ELEMENTS;
        while (rounds > 1 &&
               (rounds > MIN(most, MAX_BATCH) || (2 * rounds + SHORT_BATCH) * loop.size > budget))
            rounds /= 2;
        longest = MAX(longest, rounds);
        if (rounds == 1)
            continue;
        budget -= (2 * rounds + SHORT_BATCH) * loop.size;
        PUSH(module->arena, plans, (Plan){loop, rounds});
    }
    for (uint32_t i = 0; i < plans.count; i++) {
        const Plan *plan = &plans.items[i];
        add_stages(&plan->loop, plan->rounds);
        add_note(lowering, "a loop makes the loads of %u rounds together%s", plan->rounds,
                 plan->loop.runs.count ? ", 16 bytes at a time" : "");
    }
    if (longest && longest < MAX_BATCH)
        offer_choices(lowering, (Choices){.batch = MAX(2 * longest, SHORT_BATCH)});
    if (longest > 1)
        offer_choices(lowering, (Choices){.batch = longest > SHORT_BATCH ? longest / 2 : 1});
    if (longest)
        simplify(module, lowering->function);
}
