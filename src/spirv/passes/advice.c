// Tells the user what is likely to limit a kernel on a GPU, and what they could change. It gives
// each of the user's instructions a rough cost, adds those up by cause, and changes no code.
//
//   out[i] = table[keys[i]];   =>   likely limit: accesses to scattered places
//                                   hint: line 1: the index into `table` comes from memory; ...
#include "spirv/analysis/accumulators.h"
#include "spirv/analysis/counted_loop.h"
#include "spirv/analysis/kernel_stats.h"
#include "spirv/analysis/memory.h"
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"

// A cost is a number of additions of f32 that a GPU could do in the same time. These are ratios of
// the rates in vendors' guides, which differ by GPU, so only large differences mean anything.
enum {
    BYTE_COST = 10,     // from the device's memory
    LEAST_FETCH = 32,   // bytes that it delivers at once
    CACHED_COST = 4,    // of an access to a cache, workgroup memory or a thread's own array
    ATOMIC_COST = 200,  // where threads meet at a few words
    FUNCTION_COST = 12, // of an accurate division, root or elementary function
    APPROXIMATION_COST = 4,
    DIVISION_COST = 20, // of integers
    DOUBLE_FACTOR = 16, // between 2 on a server's GPU and 64 on a desktop's
    BARRIER_COST = 20,
    USUAL_ROUNDS = 64, // of a loop whose count is not a constant
    HINT_SHARE = 6,    // a cause gets a hint if it is at least one part in this many of the whole
    CROWDING_MEMORY = KIB(24),
    FEW_THREADS = 64,
};

typedef enum Cause {
    CAUSE_BANDWIDTH,
    CAUSE_ARITHMETIC,
    CAUSE_REREADS,
    CAUSE_STRIDE,
    CAUSE_GATHER,
    CAUSE_ATOMICS,
    CAUSE_FUNCTIONS,
    CAUSE_DIVISION,
    CAUSE_DOUBLES,
    CAUSE_WORKGROUP,
    CAUSE_OWN_ARRAY,
    CAUSES
} Cause;

// In a hint, the name of the array stands between `before` and `after`.
static const struct {
    const char *limit, *before, *after;
} causes[CAUSES] = {
    [CAUSE_BANDWIDTH] = {"memory bandwidth", "the most bytes are those of ",
                         "; use a narrower type, or do more with them in one kernel"},
    [CAUSE_ARITHMETIC] = {"arithmetic"},
    [CAUSE_REREADS] = {"loads from the cache", "many threads load the same elements of ",
                       "; load them as vectors, or compute several results in each thread"},
    [CAUSE_STRIDE] = {"accesses that lie far apart", "neighbouring threads are far apart in ",
                      "; lay it out, or index it, so that they take neighbouring elements"},
    [CAUSE_GATHER] = {"accesses to scattered places", "the index into ",
                      " comes from memory; order the work so that neighbouring threads get "
                      "nearby indices"},
    [CAUSE_ATOMICS] = {"atomics", "the atomics on ",
                       " cannot be combined; those that can are on 32-bit integers, of one kind, "
                       "with unused results, in a buffer that the kernel does not also read"},
    [CAUSE_FUNCTIONS] =
        {"division, roots and other functions",
         "division, roots and functions are accurate; if approximations will do, use `fast`"},
    [CAUSE_DIVISION] = {"division of integers",
                        "the divisor is a variable; make it a constant or an override"},
    [CAUSE_DOUBLES] = {"arithmetic on f64",
                       "most GPUs are 32 to 64 times slower at f64; use f32 where it is enough"},
    [CAUSE_WORKGROUP] = {"workgroup memory and barriers",
                         "do more in each thread between barriers, or use subgroup operations"},
    [CAUSE_OWN_ARRAY] = {"a thread's own array", "",
                         " is indexed by a variable, which keeps it out of registers; index it "
                         "only by the counters of short loops with constant bounds"},
};

typedef struct Cost {
    double total, most;
    uint32_t line;     // of the instruction that costs the most
    const char *array; // that it accesses
} Cost;

typedef struct Costs {
    Cost by_cause[CAUSES];
    double looped_reads;     // the part of CAUSE_REREADS that share_loads would take away
    uint32_t divergent_line; // of a loop that threads leave at different times, or 0
} Costs;

typedef struct Weigher {
    Lowering *lowering;
    Cfg cfg;
    Dependence dependence;
    Map sizes, fetched;
    const Block *block;
    double rounds; // that a thread makes of the block
} Weigher;

static void charge(const Weigher *weigher, Cause cause, const Inst *inst, double each) {
    Cost *cost = &weigher->lowering->costs->by_cause[cause];
    double amount = each * weigher->rounds;
    cost->total += amount;
    if (amount > cost->most)
        *cost = (Cost){cost->total, amount, inst->line.line,
                       is_access(inst) ? name_of(weigher->lowering, access_variable(inst)) : ""};
}

static double rounds_of(const Cfg *cfg, const Block *block) {
    double rounds = 1;
    for (const Block *loop = block->loop; loop; loop = loop->loop) {
        LoopCount count;
        bool known = find_loop_count(cfg, loop, &count) && count.first->op == SpvOpConstant &&
                     count.limit->op == SpvOpConstant;
        uint32_t span = known ? literal(count.limit, 0) - literal(count.first, 0) : 0;
        rounds *= known ? (double)(count.rises ? span : -span) / count.stride + 1 : USUAL_ROUNDS;
    }
    return rounds;
}

// Whether it is made from something that each thread loads from a place of its own.
static bool comes_from_buffer(const Weigher *weigher, const Inst *value, int depth) {
    enum { MAX_DEPTH = 6 };
    if (!(weigher->dependence.values[value->id] & DEPENDS_LOCAL) || depth == MAX_DEPTH)
        return false;
    if (is_access(value))
        return is_access_to(value, SpvStorageClassStorageBuffer);
    for (uint32_t i = 0; i < MIN(value->count, 4); i++)
        if (operand(value, i) && comes_from_buffer(weigher, operand(value, i), depth + 1))
            return true;
    return false;
}

// A stencil's loads of one array, in one loop, fetch its bytes only once between them.
static bool is_first_fetch(Weigher *weigher, const Inst *access) {
    const void *key[] = {access_variable(access), weigher->block->loop,
                         access_writes(access) ? weigher : NULL};
    void **slot = map_slot(weigher->lowering->module->arena, &weigher->fetched, key, sizeof key);
    bool first = !*slot;
    *slot = weigher;
    return first;
}

static bool is_shared_by_threads(const Weigher *weigher, const Inst *access) {
    uint8_t flags = weigher->dependence.values[operand(access, 0)->id];
    for (uint32_t axis = 0; axis < weigher->lowering->variant->dimensions; axis++)
        if (!(flags & DEPENDS_GROUP_X << axis))
            return true;
    return !(flags & DEPENDS_LOCAL);
}

static void weigh_buffer_access(Weigher *weigher, const Inst *access) {
    Lowering *lowering = weigher->lowering;
    const Inst *pointer = operand(access, 0);
    double bytes =
        (double)packed_size(lowering->module, &weigher->sizes, type_child(pointer->type, 0));
    if (op_is_atomic(access->op) && access->op != SpvOpAtomicLoad &&
        access->op != SpvOpAtomicStore) {
        bool combined = only_accumulates(access);
        charge(weigher, combined ? CAUSE_ARITHMETIC : CAUSE_ATOMICS, access,
               combined ? CACHED_COST : ATOMIC_COST);
    } else if (is_shared_by_threads(weigher, access) || !is_first_fetch(weigher, access)) {
        charge(weigher, CAUSE_REREADS, access, CACHED_COST);
        lowering->costs->looped_reads += weigher->block->loop ? CACHED_COST * weigher->rounds : 0;
    } else if (spacing_along(&weigher->dependence, access, lowering->tiling.order[0]) ==
               SPACING_FAR) {
        charge(weigher, comes_from_buffer(weigher, pointer, 0) ? CAUSE_GATHER : CAUSE_STRIDE,
               access, MAX(bytes, LEAST_FETCH) * BYTE_COST);
    } else {
        charge(weigher, CAUSE_BANDWIDTH, access, bytes * BYTE_COST);
    }
}

static void weigh_arithmetic(const Weigher *weigher, const Inst *inst) {
    double count = type_components(inst->type);
    bool divides =
        op_has(inst->op, TRAIT_DIVIDES) && inst_effect(operand(inst, 1)) != EFFECT_CONSTANT;
    bool function = inst->op == SpvOpExtInst && glsl_family(literal(inst, 1)) == GLSL_ELEMENTARY;
    if (type_scalar(inst->type)->op != SpvOpTypeFloat)
        charge(weigher, divides ? CAUSE_DIVISION : CAUSE_ARITHMETIC, inst,
               count * (divides ? DIVISION_COST : 1));
    else if (type_bits(inst->type) == 64)
        charge(weigher, CAUSE_DOUBLES, inst,
               count * DOUBLE_FACTOR * (divides || function ? FUNCTION_COST : 1));
    else if ((divides || function) && !weigher->lowering->variant->fast)
        charge(weigher, CAUSE_FUNCTIONS, inst, count * FUNCTION_COST);
    else
        charge(weigher, CAUSE_ARITHMETIC, inst,
               count * (divides || function ? APPROXIMATION_COST : 1));
}

static void weigh(Weigher *weigher, const Inst *inst) {
    if (is_access_to(inst, SpvStorageClassStorageBuffer))
        weigh_buffer_access(weigher, inst);
    else if (is_access_to(inst, SpvStorageClassWorkgroup))
        charge(weigher, CAUSE_WORKGROUP, inst, CACHED_COST);
    else if (inst->op == SpvOpControlBarrier)
        charge(weigher, CAUSE_WORKGROUP, inst, BARRIER_COST);
    else if (is_access_to(inst, SpvStorageClassFunction))
        charge(weigher, CAUSE_OWN_ARRAY, inst, 2 * CACHED_COST);
    else if (inst_effect(inst) == EFFECT_NONE && inst->op != SpvOpPhi && inst->op != SpvOpBitcast &&
             !op_has(inst->op, TRAIT_MOVES) &&
             op_has(inst->type->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE))
        weigh_arithmetic(weigher, inst);
}

// A loop that steps from a thread's id to a common limit differs by one round at most.
static bool diverges(const Weigher *weigher, const Block *header) {
    const Block *exit = loop_sole_exit(&weigher->cfg, header);
    Comparison test;
    Induction induction;
    if (!(weigher->dependence.exits[header->index] & DEPENDS_LOCAL))
        return false;
    return !exit || !comparison_of(operand(exit->label->last, 0), true, &test) ||
           test.small->op != SpvOpPhi || test.small->parent != header->label ||
           weigher->dependence.values[test.large->id] & DEPENDS_LOCAL ||
           !find_induction(&weigher->cfg, header, test.small, &induction);
}

void weigh_costs(Lowering *lowering) {
    Module *module = lowering->module;
    Weigher weigher = {lowering, find_cfg(module, lowering->function)};
    const Cfg *cfg = &weigher.cfg;
    weigher.dependence = find_dependence(module, cfg);
    Costs *costs = lowering->costs = NEW(module->arena, Costs);
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++) {
        weigher.block = block;
        weigher.rounds = rounds_of(cfg, block);
        EACH_CHILD (inst, block->label)
            weigh(&weigher, inst);
        if (block->continuing && diverges(&weigher, block))
            costs->divergent_line = block_merge(block->label)->line.line;
    }
}

static const char *place_of(Arena *arena, uint32_t line) {
    return line ? arena_format(arena, "line %u: ", line) : "";
}

static void hint_at_shape(Lowering *lowering) {
    const Lowered *lowered = lowering->lowered;
    if (lowering->costs->divergent_line)
        add_note(lowering,
                 "hint: %sthreads may leave this loop at different times, and a subgroup waits "
                 "for its last; give neighbouring threads like amounts of work",
                 place_of(lowering->module->arena, lowering->costs->divergent_line));
    if (lowering->tiling.obstacle && volume(lowered->local_size) < FEW_THREADS)
        add_note(lowering, "hint: workgroups of %u leave much of a GPU idle; use 128 or 256",
                 volume(lowered->local_size));
    if (lowering->signature->info.workgroup_memory > CROWDING_MEMORY)
        add_note(lowering, "hint: with this much workgroup memory, few workgroups run at once; "
                           "use less, or more threads in each");
}

void give_advice(Lowering *lowering) {
    if (!lowering->costs)
        return;
    Arena *arena = lowering->module->arena;
    Cost *costs = lowering->costs->by_cause;
    // In a tile, most of those loads have become uses of registers.
    if (lowering->tiling.shares_loads) {
        costs[CAUSE_REREADS].total -= lowering->costs->looped_reads;
        costs[CAUSE_WORKGROUP].total = 0;
    }
    double total = 0;
    Cause worst = 0;
    for (Cause cause = 0; cause < CAUSES; cause++) {
        total += costs[cause].total;
        worst = costs[cause].total > costs[worst].total ? cause : worst;
    }
    if (total > 0)
        add_note(lowering, "likely limit: %s", causes[worst].limit);
    for (Cause cause = 0; cause < CAUSES; cause++) {
        const Cost *cost = &costs[cause];
        // To move fewer bytes is advice of the last resort.
        bool matters =
            cause == worst || (cause != CAUSE_BANDWIDTH && cost->total * HINT_SHARE >= total);
        if (total > 0 && matters && causes[cause].before)
            add_note(lowering, "hint: %s%s%s%s", place_of(arena, cost->line), causes[cause].before,
                     causes[cause].after ? arena_format(arena, "`%s`", cost->array) : "",
                     causes[cause].after ? causes[cause].after : "");
    }
    hint_at_shape(lowering);
}
