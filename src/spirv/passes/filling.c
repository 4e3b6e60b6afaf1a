// Finds the barriers after which a workgroup variable may be read. Then it follows each thread of a
// workgroup from the start, with its own local id, and notes the bytes that the thread surely
// stores ahead of those barriers. They must cover all that a read can reach, which leaves out the
// padding of a tile such as array<array<f32, 33>, 32>.
#include "spirv/passes/filling.h"

#include "spirv/analysis/memory.h"

enum { MAX_WORK = 2000000 };

// The accesses to one variable, and the barriers, in order.
typedef struct Event {
    const Inst *inst;
    bool needs_data; // a barrier after which the variable may be read before the next
} Event;

typedef LIST(Event) EventList;

typedef LIST(Span) SpanList;

struct Prover {
    Lowering *lowering;
    Cfg cfg;
    Ranges ranges;
    Evaluator evaluator;
    EventList *events; // by Block.index
    uint32_t *visited; // likewise: the last search that got there
    uint32_t search;
    LIST(const Block *) pending;
};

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

InstList stores_to(Module *module, const Inst *variable) {
    InstList stores = {0};
    EACH_USE (use, variable)
        if (is_store(access_of(use)))
            PUSH(module->arena, stores, access_of(use));
    return stores;
}

// Adds the bytes that the indices from `position` on may reach, in a part that begins at `start`.
// An index outside its array reads nothing.
static void add_reach(Prover *prover, const Inst *read, uint32_t position, uint64_t start,
                      SpanList *spans) {
    Module *module = prover->lowering->module;
    Map *sizes = &prover->evaluator.sizes;
    Inst *type = access_container(read, position);
    if (position == access_depth(read) || ++prover->evaluator.steps > MAX_WORK) {
        PUSH(module->arena, *spans, (Span){start, packed_size(module, sizes, type)});
        return;
    }
    const Block *block = block_of(&prover->cfg, read->parent);
    Range range = range_as(range_at(&prover->ranges, access_index(read, position), block), false);
    int64_t end = MIN(range.high + 1, type_child_count(type));
    for (uint32_t i = 0; i < end && prover->evaluator.steps++ <= MAX_WORK; i++) {
        if (i >= range.low)
            add_reach(prover, read, position + 1, start, spans);
        start += packed_size(module, sizes, type_child(type, i));
    }
}

static bool covers_reads(Prover *prover, const Inst *variable, SpanList stored) {
    Module *module = prover->lowering->module;
    stored.count = join_spans(stored.items, stored.count);
    Span whole = {0, packed_size(module, &prover->evaluator.sizes, type_child(variable->type, 0))};
    if (spans_hold(stored.items, stored.count, whole))
        return true;
    if (!prover->ranges.cfg)
        prover->ranges = find_ranges(module, &prover->cfg);
    SpanList reach = {0};
    EACH_USE (use, variable) {
        reach.count = 0;
        if (!is_store(access_of(use)))
            add_reach(prover, access_of(use), 0, 0, &reach);
        for (uint32_t i = 0; i < reach.count; i++)
            if (!spans_hold(stored.items, stored.count, reach.items[i]))
                return false;
    }
    return prover->evaluator.steps <= MAX_WORK;
}

static uint64_t total_size(SpanList spans) {
    uint64_t total = 0;
    for (uint32_t i = 0; spans.items && i < spans.count; i++)
        total += spans.items[i].size;
    return total;
}

// Follows each thread of a workgroup in turn. All of them pass the same barriers.
Filling find_filling(Prover *prover, const Inst *variable) {
    Module *module = prover->lowering->module;
    const uint32_t *size = prover->lowering->lowered->local_size;
    prover->evaluator.local_id = NULL;
    if (prover->evaluator.steps > MAX_WORK || !find_events(prover, variable))
        return FILLING_UNKNOWN;
    InstList stores = stores_to(module, variable);
    SpanList sure = {0}, possible = {0};
    bool all_known = true;
    uint32_t *id = NEW_ARRAY(module->arena, uint32_t, 3);
    prover->evaluator.local_id = id;
    for (uint32_t thread = 0; thread < volume(size); thread++) {
        id[0] = thread % size[0];
        id[1] = thread / size[0] % size[1];
        id[2] = thread / size[0] / size[1];
        uint32_t first = possible.count;
        for (uint32_t i = 0; i < stores.count; i++) {
            Span span;
            if (++prover->evaluator.steps > MAX_WORK)
                return FILLING_UNKNOWN;
            bool known = evaluate_span(&prover->evaluator, stores.items[i], 0, &span);
            all_known &= known;
            if (known)
                PUSH(module->arena, possible, span);
            if (known && stores_in_time(prover, span))
                PUSH(module->arena, sure, span);
        }
        if (possible.count > first)
            possible.count = first + join_spans(possible.items + first, possible.count - first);
    }
    if (covers_reads(prover, variable, sure))
        return FILLING_SURE;
    // The threads' places overlap if they are fewer when taken together.
    uint64_t apart = total_size(possible);
    possible.count = join_spans(possible.items, possible.count);
    return all_known && total_size(possible) == apart && covers_reads(prover, variable, possible)
               ? FILLING_GUARDED
               : FILLING_UNKNOWN;
}

Prover *prover_new(Lowering *lowering) {
    Module *module = lowering->module;
    Prover *prover = NEW(module->arena, Prover);
    *prover = (Prover){lowering, find_cfg(module, lowering->function), .evaluator = {module}};
    prover->events = NEW_ARRAY(module->arena, EventList, prover->cfg.count);
    prover->visited = NEW_ARRAY(module->arena, uint32_t, prover->cfg.count);
    return prover;
}
