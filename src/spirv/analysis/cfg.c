#include "spirv/analysis/cfg.h"

Inst *block_merge(const Inst *label) {
    Inst *merge = label->last ? label->last->previous : NULL;
    return merge && (merge->op == SpvOpLoopMerge || merge->op == SpvOpSelectionMerge) ? merge
                                                                                      : NULL;
}

Inst *sole_predecessor(const Inst *label) {
    Inst *found = NULL;
    EACH_USE (use, label) {
        if (!is_branch(use->user))
            continue;
        if (found)
            return NULL;
        found = use->user->parent;
    }
    return found;
}

Inst *first_block(const Inst *function) {
    Inst *label = function->first;
    while (label->op != SpvOpLabel)
        label = label->next;
    return label;
}

Inst *phi_value(const Inst *phi, const Inst *predecessor) {
    for (uint32_t i = 0; i < phi->count; i += 2)
        if (operand(phi, i + 1) == predecessor)
            return operand(phi, i);
    return NULL;
}

typedef struct Visit {
    Inst *label;
    uint32_t next;
} Visit;

// What must come last is visited first: the merge, the continue block, then targets backward.
static Inst *structured_successor(const Inst *label, uint32_t index) {
    const Inst *merge = block_merge(label);
    if (index < 2)
        return merge ? branch_target(merge, index) : NULL;
    return branch_target(label->last, label->last->count + 1 - index);
}

static void set_block(Cfg *cfg, const Inst *label, Block *block) {
    *block_slot_of(cfg, label) = (BlockSlot){label, block};
}

static void order_blocks(Cfg *cfg, Arena *arena, Inst *function) {
    LIST(Visit) stack = {0};
    LIST(Inst *) finished = {0};
    Block seen;
    PUSH(arena, stack, (Visit){first_block(function)});
    set_block(cfg, stack.items[0].label, &seen);
    while (stack.count) {
        Visit *top = &stack.items[stack.count - 1];
        if (top->next == top->label->last->count + 2) {
            PUSH(arena, finished, top->label);
            stack.count--;
            continue;
        }
        Inst *next = structured_successor(top->label, top->next++);
        if (next && !block_of(cfg, next)) {
            set_block(cfg, next, &seen);
            PUSH(arena, stack, (Visit){next});
        }
    }
    cfg->count = finished.count;
    cfg->blocks = NEW_ARRAY(arena, Block, cfg->count);
    for (uint32_t i = 0; i < cfg->count; i++) {
        cfg->blocks[i] = (Block){finished.items[cfg->count - 1 - i], i};
        set_block(cfg, cfg->blocks[i].label, &cfg->blocks[i]);
    }
}

static void find_constructs(Cfg *cfg) {
    Block *open = NULL;
    for (Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++) {
        while (open && open->merge <= block)
            open = open->construct;
        block->construct = open;
        if (open) {
            bool breaks = open->continuing || open->label->last->op == SpvOpSwitch;
            block->loop = open->continuing ? open : open->loop;
            block->breakable = breaks ? open : open->breakable;
        }
        const Inst *merge = block_merge(block->label);
        if (merge) {
            block->merge = block_of(cfg, operand(merge, 0));
            if (merge->op == SpvOpLoopMerge)
                block->continuing = block_of(cfg, operand(merge, 1));
            open = block;
        }
    }
}

static Block *common_dominator(Block *a, Block *b) {
    while (a != b) {
        if (a > b)
            a = a->dominator;
        else
            b = b->dominator;
    }
    return a;
}

// Structured flow is reducible, so one pass over the forward edges settles it.
static void find_dominators(Cfg *cfg, Arena *arena) {
    Block *end = cfg->blocks + cfg->count;
    cfg->blocks[0].reachable = true;
    for (Block *block = cfg->blocks; block < end; block++) {
        const Inst *branch = block->label->last;
        cfg->reachable_count += block->reachable;
        for (uint32_t i = 0; block->reachable && i < branch->count; i++) {
            Block *next = branch_target(branch, i) ? block_of(cfg, operand(branch, i)) : NULL;
            if (next && next > block) {
                next->dominator =
                    next->reachable ? common_dominator(next->dominator, block) : block;
                next->reachable = true;
            }
        }
    }
    for (Block *block = end; block-- > cfg->blocks;) {
        block->size++;
        if (block->dominator)
            block->dominator->size += block->size;
    }
    uint32_t *taken = NEW_ARRAY(arena, uint32_t, cfg->count);
    cfg->by_dominance = NEW_ARRAY(arena, Block *, cfg->reachable_count);
    for (Block *block = cfg->blocks; block < end; block++) {
        if (block->dominator) {
            block->enter = block->dominator->enter + 1 + taken[block->dominator->index];
            taken[block->dominator->index] += block->size;
        }
        if (block->reachable)
            cfg->by_dominance[block->enter] = block;
    }
}

Cfg find_cfg(Module *module, Inst *function) {
    Cfg cfg = {0};
    EACH_CHILD (label, function)
        cfg.slot_count += 3;
    cfg.slots = NEW_ARRAY(module->arena, BlockSlot, cfg.slot_count);
    order_blocks(&cfg, module->arena, function);
    find_constructs(&cfg);
    find_dominators(&cfg, module->arena);
    return cfg;
}

static Inst *header_predecessor(const Cfg *cfg, const Block *header, bool inside) {
    EACH_USE (use, header->label)
        if (is_branch(use->user) &&
            construct_holds(header, block_of(cfg, use->user->parent)) == inside)
            return use->user->parent;
    return NULL;
}

Inst *loop_preheader(const Cfg *cfg, const Block *header) {
    return header_predecessor(cfg, header, false);
}

Inst *loop_latch(const Cfg *cfg, const Block *header) {
    return header_predecessor(cfg, header, true);
}

// The one block that branches to `target`, if it is directly in the loop.
static Block *sole_source(const Cfg *cfg, const Block *header, const Block *target) {
    Inst *label = sole_predecessor(target->label);
    Block *source = label ? block_of(cfg, label) : NULL;
    return source && source->construct == header && !source->merge ? source : NULL;
}

Block *loop_sole_exit(const Cfg *cfg, const Block *header) {
    Block *exit = sole_source(cfg, header, header->merge);
    if (!exit || exit->label->last->op != SpvOpBranchConditional ||
        !header->continuing->reachable || !sole_source(cfg, header, header->continuing))
        return NULL;
    for (const Block *block = header; block < header->merge; block++)
        if (block->reachable && !is_branch(block->label->last))
            return NULL;
    return exit;
}
