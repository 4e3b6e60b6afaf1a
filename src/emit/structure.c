#include "emit/structure.h"

#include "spirv/analysis/cfg.h"
#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

enum { MAX_DEPTH = 2048 };

typedef struct Finder {
    Arena *arena;
    const Inst *fault_log;
    Structure structure;
    Join **open; // by block id: the joins of the constructs that we are inside
    Node *inside, *loop;
    Case *in_case;
    uint32_t order, depth;
} Finder;

static Node *follow(Finder *finder, Inst *from, Inst *block, bool entering);

bool is_workgroup_barrier(const Inst *inst) {
    uint64_t scope = 0;
    return inst->op == SpvOpControlBarrier && constant_value(operand(inst, 0), &scope) &&
           scope != SpvScopeSubgroup;
}

static Inst *merge_instruction(const Inst *block, SpvOp op) {
    Inst *merge = block_merge(block);
    return merge && merge->op == op ? merge : NULL;
}

static Node *node_new(Finder *finder, NodeKind kind, Inst *block) {
    Node *node = NEW(finder->arena, Node);
    *node = (Node){.kind = kind, .parent = finder->inside, .block = block};
    node->end.owner = node->start.owner = node;
    return node;
}

static Node *jump_new(Finder *finder, Inst *from, Join *target) {
    Node *jump = node_new(finder, NODE_JUMP, from);
    jump->target = target;
    target->arrivals++;
    for (Node *left = finder->inside; left->parent && left != target->owner; left = left->parent)
        left->escapes = true;
    if (target->owner->kind == NODE_SWITCH && target != &target->owner->end && finder->in_case) {
        finder->in_case->falls_into = (Case *)target;
        finder->in_case->falls_into->fallen_into = true;
    }
    return jump;
}

static void open_join(Finder *finder, Join *join, Inst *block) {
    // Older modules let a branch share its merge block with a construct around it.
    if (!block || finder->open[block->id])
        return;
    join->block = block;
    finder->open[block->id] = finder->structure.blocks[block->id].join = join;
}

static void close_join(Finder *finder, const Join *join) {
    if (join->block)
        finder->open[join->block->id] = NULL;
}

static Node *enter(Finder *finder, NodeKind kind, Inst *block, Inst *end) {
    if (++finder->depth > MAX_DEPTH)
        arena_fail(finder->arena, SHOAL_ERROR_LIMIT,
                   "the kernel's branches and loops nest more than %d deep; flatten them",
                   MAX_DEPTH);
    Node *node = node_new(finder, kind, block);
    open_join(finder, &node->end, end);
    return finder->inside = node;
}

static Node *leave(Finder *finder, Node *node) {
    close_join(finder, &node->end);
    finder->inside = node->parent;
    finder->depth--;
    node->last_order = finder->order;
    if (node->parent)
        node->parent->cooperative |= node->cooperative;
    return node;
}

static Node *find_loop(Finder *finder, Inst *header, const Inst *merge) {
    Node *outer = finder->loop;
    if (outer)
        outer->holds_loop = true;
    Node *loop = finder->loop = enter(finder, NODE_LOOP, header, operand(merge, 0));
    loop->start.block = header;
    finder->open[header->id] = &loop->start;
    Node *body = loop->arms[0] = enter(finder, NODE_BODY, header, operand(merge, 1));
    body->arms[0] = follow(finder, NULL, header, true);
    leave(finder, body);
    if (body->end.arrivals)
        body->next = follow(finder, NULL, body->end.block, false);
    close_join(finder, &loop->start);
    finder->loop = outer;
    return leave(finder, loop);
}

static Node *find_if(Finder *finder, Inst *block, Inst *merge) {
    Node *node = enter(finder, NODE_IF, block, merge);
    for (uint32_t arm = 0; arm < 2; arm++)
        node->arms[arm] = follow(finder, block, operand(block->last, 1 + arm), false);
    return leave(finder, node);
}

static bool is_exit(const Finder *finder, const Inst *block) {
    const Join *join = finder->open[block->id];
    return join && join != &join->owner->start;
}

// A branch with no merge block, one side of which leaves a construct. `rest` gets the other side.
static Node *find_exit(Finder *finder, Inst *block, Inst **rest) {
    Node *node = enter(finder, NODE_IF, block, NULL);
    node->inverted = !is_exit(finder, operand(block->last, 1));
    node->arms[0] = follow(finder, block, operand(block->last, 1 + node->inverted), false);
    node->arms[1] = jump_new(finder, block, &node->end);
    *rest = operand(block->last, 2 - node->inverted);
    return leave(finder, node);
}

// One for each label of an OpSwitch.
static CaseList list_cases(Finder *finder, Node *node) {
    const Inst *inst = node->block->last;
    bool wide = type_bits(operand(inst, 0)->type) > 32;
    CaseList cases = {0};
    Map seen = {0};
    for (uint32_t i = 1; i < inst->count; i += 2 + wide) {
        Inst *label = operand(inst, i);
        void **slot = map_slot(finder->arena, &seen, &label->id, sizeof label->id);
        Case *item = *slot;
        if (!item) {
            item = *slot = NEW(finder->arena, Case);
            if (finder->open[label->id])
                item->code = jump_new(finder, node->block, finder->open[label->id]);
            item->start = (Join){label, node};
            open_join(finder, &item->start, label);
            PUSH(finder->arena, cases, item);
        }
        if (i == 1)
            item->is_default = true;
        else if (wide)
            PUSH(finder->arena, item->values,
                 literal(inst, i - 2) | (uint64_t)literal(inst, i - 1) << 32);
        else
            PUSH(finder->arena, item->values, literal(inst, i - 1));
    }
    return cases;
}

static Node *find_switch(Finder *finder, Inst *block, Inst *merge) {
    Node *node = enter(finder, NODE_SWITCH, block, merge);
    Case *outer = finder->in_case;
    CaseList cases = list_cases(finder, node);
    for (uint32_t i = 0; i < cases.count; i++) {
        Case *item = finder->in_case = cases.items[i];
        if (item->code)
            continue;
        close_join(finder, &item->start);
        item->code = follow(finder, NULL, item->start.block, false);
        open_join(finder, &item->start, item->start.block);
    }
    for (uint32_t i = 0; i < cases.count; i++) {
        Case *first = cases.items[i];
        if (finder->open[first->start.block->id] == &first->start)
            close_join(finder, &first->start);
        for (Case *item = first; item && !first->fallen_into; item = item->falls_into)
            PUSH(finder->arena, node->cases, item);
    }
    finder->in_case = outer;
    return leave(finder, node);
}

static Node *find_block(Finder *finder, Inst *block) {
    Structure *structure = &finder->structure;
    BlockPlace *place = &structure->blocks[block->id];
    if (place->order)
        arena_fail(finder->arena, SHOAL_ERROR_COMPILE,
                   "the kernel's control flow is not structured; check it with spirv-val");
    place->order = ++finder->order;
    place->loop = finder->loop;
    EACH_CHILD (inst, block) {
        bool subgroup = op_is_subgroup(inst->op), barrier = inst->op == SpvOpControlBarrier;
        structure->has_subgroups |= subgroup || (barrier && !is_workgroup_barrier(inst));
        structure->has_barriers |= is_workgroup_barrier(inst);
        structure->synchronizes |=
            barrier || inst->op == SpvOpMemoryBarrier ||
            (op_is_atomic(inst->op) && access_variable(inst) != finder->fault_log);
        finder->inside->cooperative |= subgroup || barrier;
    }
    return node_new(finder, NODE_BLOCK, block);
}

// The construct or jump that ends a block, if any. `next` gets the block that follows that.
static Node *find_ending(Finder *finder, Inst *block, Inst **next) {
    Inst *last = block->last, *merge = merge_instruction(block, SpvOpSelectionMerge);
    Inst *end = merge ? operand(merge, 0) : NULL;
    Node *node = NULL;
    *next = NULL;
    if (last->op == SpvOpBranch) {
        *next = operand(last, 0);
        return NULL;
    }
    if (last->op == SpvOpSwitch)
        node = find_switch(finder, block, end);
    else if (last->op != SpvOpBranchConditional)
        return jump_new(finder, block, &finder->structure.kernel->end);
    else if (!end && operand(last, 1) == operand(last, 2))
        *next = operand(last, 1);
    else if (!end && (is_exit(finder, operand(last, 1)) || is_exit(finder, operand(last, 2))))
        return find_exit(finder, block, next);
    else
        node = find_if(finder, block, end);
    if (node && node->end.arrivals)
        *next = end;
    return node;
}

// The statements from `block` on. With `entering`, it is the header of the loop just opened.
static Node *follow(Finder *finder, Inst *from, Inst *block, bool entering) {
    Node *first = NULL, **link = &first;
    for (; block; entering = false) {
        const Inst *merge = merge_instruction(block, SpvOpLoopMerge);
        if (!entering && finder->open[block->id]) {
            *link = jump_new(finder, from, finder->open[block->id]);
            break;
        }
        if (!entering && merge) {
            *link = find_loop(finder, block, merge);
            block = (*link)->end.arrivals ? (*link)->end.block : NULL;
        } else {
            *link = find_block(finder, block);
            link = &(*link)->next;
            from = block;
            *link = find_ending(finder, from, &block);
        }
        if (*link)
            link = &(*link)->next;
    }
    return first;
}

static Node *outer_loop(const Node *loop) {
    Node *node = loop->parent;
    while (node && node->kind != NODE_LOOP)
        node = node->parent;
    return node;
}

static void find_carried(Finder *finder, Inst *function) {
    const BlockPlace *blocks = finder->structure.blocks;
    EACH_IN_FUNCTION (inst, function) {
        uint32_t last_use = 0;
        EACH_USE (use, inst) {
            // A phi reads its operand in the block that the next operand names.
            const Inst *block = use->user->op == SpvOpPhi ? use[1].def : use->user->parent;
            last_use = MAX(last_use, blocks[block->id].order);
        }
        for (Node *loop = blocks[inst->parent->id].loop; loop && last_use > loop->last_order;
             loop = outer_loop(loop))
            PUSH(finder->arena, loop->carried, inst);
    }
}

Structure find_structure(Module *module, Inst *function, const Inst *fault_log) {
    Finder finder = {.arena = module->arena, .fault_log = fault_log};
    finder.open = NEW_ARRAY(finder.arena, Join *, module->bound);
    finder.structure.blocks = NEW_ARRAY(finder.arena, BlockPlace, module->bound);
    Node *kernel = finder.structure.kernel = enter(&finder, NODE_KERNEL, NULL, NULL);
    kernel->arms[0] = follow(&finder, NULL, function->first, false);
    leave(&finder, kernel);
    find_carried(&finder, function);
    return finder.structure;
}
