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
// This file decides, batch_accesses.c finds what may move, and batch_loops.c writes the code.
#include "spirv/passes/batch.h"
#include "spirv/passes/tiling.h"
#include "spirv/passes/tiling_constants.h"

// These were timed on an H100, on row sums, products of a matrix and a vector, softmaxes and
// grid-stride loops. The tuner tries half and twice the rounds that they give.
enum {
    // The registers that a batch may fill. Threads that walk alone have nothing else to hide their
    // waits behind. Those that share a loop out are many, and within a workgroup have few rounds.
    WORDS_ALONE = 64,
    WORDS_ACROSS_THE_GRID = 16,
    WORDS_ACROSS_A_WORKGROUP = 8,
    // A whole cache line of each row. Summing 65,536 rows takes 111 µs so, and 145 with half.
    MOST_USUAL_ROUNDS = 32,
    // Running sums of the same rows take 351 µs so, and 470 with 32.
    USUAL_ROUNDS_WITH_STORES = 8,
    MAX_ROUNDS = 128,
    // Instructions, of one batch by default and of all that the pass adds.
    USUAL_BATCH_SIZE = 600,
    MAX_GROWTH = 5000,
    // A driver unrolls a loop this short by itself.
    FEW_ROUNDS = 16
};

typedef struct Plan {
    BatchedLoop loop;
    uint32_t rounds;
} Plan;

// Whether threads share one loop out among them, each stepping past the others.
static bool is_shared_out(const SteppedLoop *stepped) {
    for (uint32_t i = 0; i < stepped->limits.count; i++) {
        uint64_t closing = 0;
        if (!constant_value(stepped->limits.items[i].closing, &closing) || closing >= FEW_ROUNDS)
            return true;
    }
    return false;
}

// A launch of two dimensions nearly always fills the device, though it is not large.
static bool may_have_few_threads(const Lowering *lowering) {
    const Variant *variant = lowering->variant;
    return !variant->large && variant->dimensions == 1 && !lowering->lowered->whole_workgroups;
}

static uint32_t usual_words(const Lowering *lowering, const BatchedLoop *loop) {
    if (is_shared_out(&loop->stepped))
        return lowering->lowered->whole_workgroups ? WORDS_ACROSS_A_WORKGROUP
                                                   : WORDS_ACROSS_THE_GRID;
    bool outermost = !loop->stepped.header->loop;
    if (outermost && (loop->walks_rows || may_have_few_threads(lowering)))
        return WORDS_ALONE;
    return loop->walks_rows && loop->runs.count ? WIDE_ELEMENTS * loop->words : 0;
}

// 1 to leave the loop as it is.
static uint32_t usual_rounds(const Lowering *lowering, const BatchedLoop *loop) {
    uint32_t words = usual_words(lowering, loop), rounds = MOST_USUAL_ROUNDS;
    if (lowering->lowered->whole_workgroups && is_shared_out(&loop->stepped))
        rounds = SHORT_BATCH;
    for (uint32_t i = 0; i < loop->accesses.count; i++)
        if (loop->accesses.items[i].inst->op == SpvOpStore)
            rounds = MIN(rounds, USUAL_ROUNDS_WITH_STORES);
    while (rounds > 1 && (rounds * loop->words > words || rounds * loop->size > USUAL_BATCH_SIZE))
        rounds /= 2;
    return rounds;
}

static uint64_t most_rounds(Ranges *ranges, const SteppedLoop *stepped) {
    uint64_t most = UINT32_MAX;
    for (uint32_t i = 0; i < stepped->limits.count; i++) {
        LoopLimit limit = stepped->limits.items[i];
        Comparison holds = limit.holds;
        Range small = range_as(range_at(ranges, holds.small, limit.at), holds.is_signed);
        Range large = range_as(range_at(ranges, holds.large, limit.at), holds.is_signed);
        uint64_t closing = 1, room = MAX(large.high - small.low + 1 - holds.gap, 0);
        constant_value(limit.closing, &closing);
        most = MIN(most, divide_up(room, MAX(closing, 1)));
    }
    return most;
}

static uint32_t growth(const Plan *plan) {
    return (2 * plan->rounds + SHORT_BATCH) * plan->loop.size;
}

void batch_rounds(Lowering *lowering) {
    Module *module = lowering->module;
    // The copies of a coarsened thread have their loads in flight together already. But where each
    // has a row to itself, wide loads gain more.
    bool coarsened = lowering->tiling.copies > 1;
    if ((coarsened && (lowering->lowered->whole_workgroups || lowering->variant->dimensions > 1)) ||
        lowering->tiling.shares_loads || !first_loop(lowering->function))
        return;
    Cfg cfg = tidy_blocks(module, lowering->function);
    Dependence dependence = find_dependence(module, &cfg);
    Ranges ranges = find_ranges(module, &cfg);
    LIST(Plan) plans = {0};
    uint32_t budget = MAX_GROWTH, longest = 0;
    for (const Block *header = cfg.blocks; header < cfg.blocks + cfg.count; header++) {
        Plan plan = {0};
        if (!header->continuing || literal(block_merge(header->label), 2) ||
            !find_stepped_loop(module, &cfg, header, &plan.loop.stepped) ||
            !find_movable_accesses(lowering, &dependence, &plan.loop))
            continue;
        uint64_t most = most_rounds(&ranges, &plan.loop.stepped);
        bool widens = plan.loop.walks_rows && plan.loop.runs.count;
        if (widens ? most < 2 * SHORT_BATCH : coarsened || most <= FEW_ROUNDS)
            continue;
        plan.rounds =
            lowering->choices.batch ? lowering->choices.batch : usual_rounds(lowering, &plan.loop);
        while (plan.rounds > 1 && (plan.rounds > MIN(most, MAX_ROUNDS) || growth(&plan) > budget))
            plan.rounds /= 2;
        longest = MAX(longest, plan.rounds);
        if (plan.rounds > 1) {
            budget -= growth(&plan);
            PUSH(module->arena, plans, plan);
        }
    }
    for (uint32_t i = 0; i < plans.count; i++) {
        const Plan *plan = &plans.items[i];
        lowering->tiling.copies = 1;
        // A workgroup runs on one multiprocessor, whose cache serves one row's line at a time.
        // Split into single subgroups, a few thousand threads use all of them: 4,096 rows take 103
        // µs, not 152.
        if (plan->loop.walks_rows && may_have_few_threads(lowering))
            split_workgroups(lowering, &lowering->tiling,
                             MAX(lowering->target->subgroup_size, GPU_MIN_LANES));
        add_batches(&plan->loop, plan->rounds);
        add_note(lowering, "a loop makes the loads of %u rounds together%s", plan->rounds,
                 plan->loop.runs.count ? ", four elements at a time" : "");
    }
    if (longest && longest < MAX_ROUNDS)
        offer_choices(lowering, (Choices){.batch = MAX(2 * longest, SHORT_BATCH)});
    if (longest > 1)
        offer_choices(lowering, (Choices){.batch = longest > SHORT_BATCH ? longest / 2 : 1});
    if (longest)
        simplify(module, lowering->function);
}
