// Zeroes the workgroup variables that have an initial value, as all of WGSL's do. Few drivers can
// do that themselves. Each thread stores its share, and a barrier follows.
//
//   var<workgroup> tile: array<f32, 128>;        tile[local_index] = 0;
//   @workgroup_size(64) ...                 =>   tile[local_index + 64] = 0;
//                                                workgroupBarrier(); ...
//
// Most kernels fill such memory before they read it, and prove_filled spares them the cost. It
// finds the barriers after which the variable may be read. Then it follows each thread of a
// workgroup from the start, with its own local id, and notes the bytes that the thread surely
// stores ahead of those barriers. If together they cover the variable, it is not zeroed.
#include "spirv/analysis/memory.h"
#include "spirv/passes/lowering.h"

enum { MAX_UNROLLED = 4, MAX_WORK = 2000000 };

// The accesses to one variable, and the barriers, in order.
typedef struct Event {
    const Inst *inst;
    bool needs_data; // a barrier after which the variable may be read before the next
} Event;

typedef LIST(Event) EventList;

typedef struct Prover {
    Lowering *lowering;
    Cfg cfg;
    Evaluator evaluator;
    EventList *events; // by Block.index
    uint32_t *visited; // likewise: the last search that got there
    uint32_t search;
    LIST(const Block *) pending;
} Prover;

static bool is_store(const Inst *inst) {
    return inst->op == SpvOpStore || inst->op == SpvOpAtomicStore;
}

static bool orders_workgroup_memory(const Inst *inst) {
    uint64_t scope = 0;
    uint64_t semantics = 0;
    return inst->op == SpvOpControlBarrier && constant_value(operand(inst, 0), &scope) &&
           constant_value(operand(inst, 2), &semantics) && scope == SpvScopeWorkgroup &&
           semantics & SpvMemorySemanticsWorkgroupMemoryMask;
}

static void start_search(Prover *prover) {
    prover->search++;
    prover->pending.count = 0;
}

// Takes only the side that the evaluator's thread would, where it can tell.
static void push_successors(Prover *prover, const Block *block) {
    const Inst *branch = block->label->last;
    uint64_t outcome = 0;
    bool decided = branch->op == SpvOpBranchConditional &&
                   evaluate_scalar(&prover->evaluator, operand(branch, 0), &outcome);
    prover->evaluator.steps++;
    for (uint32_t i = 0; i < branch->count; i++) {
        const Block *next =
            branch_target(branch, i) ? block_of(&prover->cfg, operand(branch, i)) : NULL;
        if (next && prover->visited[next->index] != prover->search &&
            (!decided || i == 2 - outcome)) {
            prover->visited[next->index] = prover->search;
            PUSH(prover->lowering->module->arena, prover->pending, next);
        }
    }
}

// Whether any thread can go from that event to a read without passing a barrier.
static bool leads_to_read(Prover *prover, const Block *block, uint32_t first) {
    start_search(prover);
    for (;; first = 0) {
        const EventList *events = &prover->events[block->index];
        while (first < events->count && is_store(events->items[first].inst))
            first++;
        if (first == events->count)
            push_successors(prover, block);
        else if (is_access(events->items[first].inst))
            return true;
        if (!prover->pending.count)
            return false;
        block = prover->pending.items[--prover->pending.count];
    }
}

// Whether the evaluator's thread stores those bytes before any barrier that needs them.
static bool stores_in_time(Prover *prover, Span wanted) {
    start_search(prover);
    PUSH(prover->lowering->module->arena, prover->pending, prover->cfg.blocks);
    while (prover->pending.count) {
        const Block *block = prover->pending.items[--prover->pending.count];
        const EventList *events = &prover->events[block->index];
        bool stored = false;
        for (uint32_t i = 0; !stored && i < events->count; i++) {
            Span span;
            if (events->items[i].needs_data)
                return false;
            stored = is_store(events->items[i].inst) &&
                     evaluate_span(&prover->evaluator, events->items[i].inst, 0, &span) &&
                     span.start == wanted.start && span.size == wanted.size;
        }
        if (!stored)
            push_successors(prover, block);
    }
    return true;
}

// False if the variable may be read before any barrier.
static bool find_events(Prover *prover, const Inst *variable) {
    const Cfg *cfg = &prover->cfg;
    for (uint32_t i = 0; i < cfg->count; i++) {
        prover->events[i].count = 0;
        EACH_CHILD (inst, cfg->blocks[i].label) {
            prover->evaluator.steps++;
            if (orders_workgroup_memory(inst) ||
                (is_access(inst) && access_variable(inst) == variable))
                PUSH(prover->lowering->module->arena, prover->events[i], (Event){inst});
        }
    }
    for (uint32_t i = 0; i < cfg->count; i++)
        for (uint32_t j = 0; j < prover->events[i].count; j++)
            prover->events[i].items[j].needs_data = !is_access(prover->events[i].items[j].inst) &&
                                                    (prover->evaluator.steps > MAX_WORK ||
                                                     leads_to_read(prover, &cfg->blocks[i], j + 1));
    return !leads_to_read(prover, cfg->blocks, 0);
}

// Follows each thread of a workgroup in turn. All of them pass the same barriers.
static bool is_filled_first(Prover *prover, const Inst *variable) {
    Module *module = prover->lowering->module;
    const uint32_t *size = prover->lowering->lowered->local_size;
    prover->evaluator.local_id = NULL;
    if (prover->evaluator.steps > MAX_WORK || !find_events(prover, variable))
        return false;
    LIST(Span) stored = {0};
    uint32_t *id = NEW_ARRAY(module->arena, uint32_t, 3);
    prover->evaluator.local_id = id;
    for (uint32_t thread = 0; thread < volume(size); thread++) {
        id[0] = thread % size[0];
        id[1] = thread / size[0] % size[1];
        id[2] = thread / size[0] / size[1];
        EACH_USE (use, variable) {
            Span span;
            if (++prover->evaluator.steps > MAX_WORK)
                return false;
            if (is_store(access_of(use)) &&
                evaluate_span(&prover->evaluator, access_of(use), 0, &span) &&
                stores_in_time(prover, span))
                PUSH(module->arena, stored, span);
        }
    }
    return spans_cover(
        stored.items, stored.count,
        packed_size(module, &prover->evaluator.sizes, type_child(variable->type, 0)));
}

// One step from a variable toward a part of it: a member, or every element of an array.
typedef struct Step {
    const struct Step *outer;
    uint32_t member, elements;
} Step;

typedef struct Zeroer {
    Builder builder;
    Inst *variable;
    Inst *thread;
    uint32_t threads;
} Zeroer;

// `number` counts through all the arrays on the way.
static void add_indices(Zeroer *zeroer, InstList *indices, const Step *step, Inst *number) {
    Builder *builder = &zeroer->builder;
    if (!step)
        return;
    Inst *index = constant_u32(builder->module, step->member);
    if (step->elements) {
        index = step->outer ? build_with(builder, SpvOpUMod, number, step->elements) : number;
        number = build_with(builder, SpvOpUDiv, number, step->elements);
    }
    add_indices(zeroer, indices, step->outer, number);
    PUSH(builder->module->arena, *indices, index);
}

static void store_zero(Zeroer *zeroer, const Step *step, Inst *number) {
    Builder *builder = &zeroer->builder;
    InstList indices = {0};
    add_indices(zeroer, &indices, step, number);
    Inst *pointer = zeroer->variable;
    if (indices.count) {
        pointer = build_access(builder, pointer, indices.items, indices.count);
        pointer->op = SpvOpInBoundsAccessChain;
    }
    build_store(builder, pointer, constant_null(builder->module, type_child(pointer->type, 0)));
}

static void zero_parts(Zeroer *zeroer, const Inst *type, const Step *step, uint32_t count) {
    Builder *builder = &zeroer->builder;
    if (type->op == SpvOpTypeArray) {
        uint32_t elements = type_child_count(type);
        zero_parts(zeroer, operand(type, 0), &(Step){step, 0, elements}, count * elements);
    } else if (type->op == SpvOpTypeStruct) {
        for (uint32_t i = 0; i < type->count; i++)
            zero_parts(zeroer, operand(type, i), &(Step){step, i}, count);
    } else if (count > MAX_UNROLLED * zeroer->threads) {
        Counter counter =
            build_count(builder, zeroer->thread, constant_u32(builder->module, count));
        store_zero(zeroer, step, counter.value);
        build_end_count(builder, counter, zeroer->threads);
    } else {
        for (uint32_t first = 0; first < count; first += zeroer->threads) {
            Inst *number = build_with(builder, SpvOpIAdd, zeroer->thread, first);
            Conditional inside = build_if(
                builder, first + zeroer->threads <= count
                             ? constant_bits(builder->module, type_bool(builder->module), true)
                             : build_with(builder, SpvOpULessThan, number, count));
            store_zero(zeroer, step, number);
            build_end_if(builder, inside, NULL);
        }
    }
}

void zero_workgroup_memory(Lowering *lowering) {
    Module *module = lowering->module;
    Prover prover = {lowering, find_cfg(module, lowering->function), {module}};
    prover.events = NEW_ARRAY(module->arena, EventList, prover.cfg.count);
    prover.visited = NEW_ARRAY(module->arena, uint32_t, prover.cfg.count);
    InstList needed = {0};
    EACH_CHILD (variable, module->globals) {
        if (!is_variable_in(variable, SpvStorageClassWorkgroup) || variable->count < 2)
            continue;
        inst_erase_operands(variable, 1, 1);
        if (lowering->variant->trusted)
            continue;
        if (variable->uses && lowering->variant->optimize && !is_skipped(module, "prove_filled") &&
            is_filled_first(&prover, variable))
            add_note(lowering, "%s: not zeroed, since it is filled before it is read",
                     name_of(lowering, variable));
        else if (variable->uses)
            PUSH(module->arena, needed, variable);
    }
    if (!needed.count)
        return;
    Zeroer zeroer = {builder_at_top(module, lowering->function),
                     .threads = volume(lowering->lowered->local_size)};
    // Loading an id moves it to the top, so the cursor needs something else to stand ahead of.
    Inst *scope = constant_u32(module, SpvScopeWorkgroup);
    zeroer.builder.before = BUILD(&zeroer.builder, SpvOpControlBarrier, NULL, scope, scope,
                                  constant_u32(module, SpvMemorySemanticsAcquireReleaseMask |
                                                           SpvMemorySemanticsWorkgroupMemoryMask));
    zeroer.thread = local_index(lowering, &zeroer.builder);
    for (uint32_t i = 0; i < needed.count; i++) {
        zeroer.variable = needed.items[i];
        zero_parts(&zeroer, type_child(zeroer.variable->type, 0), NULL, 1);
    }
    simplify(module, lowering->function);
}
