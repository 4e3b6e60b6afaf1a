// Makes one thread do the work of several, instruction by instruction, so that their loads are in
// flight together and what they have in common is done once. Threads are in no order between
// barriers, so this is one of the ways in which they might have run.
//
// Branches first become predicates, leaving only the loops, which all the copies go round together.
// Each instruction that depends on which copy it is, or that stores, is then repeated for every
// copy. Last, each access is put under its own predicate. With two copies:
//
//   if i < n { c[i] = a[i] * s; }    =>    if i0 < n { x0 = a[i0]; }
//                                          if i1 < n { x1 = a[i1]; }
//                                          if i0 < n { c[i0] = x0 * s; }
//                                          if i1 < n { c[i1] = x1 * s; }
#include "spirv/analysis/counted_loop.h"
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"

typedef struct Guarded {
    Inst *inst; // or a loop's header
    Inst *predicate;
} Guarded;

typedef struct Coarsener {
    Module *module;
    Inst *function;
    uint32_t count; // of copies
    Cfg cfg;
    // By Block.index. A predicate counts from the start of the round, in a loop.
    Inst **reached, **entered;
    bool *escaped; // some path leaves this header's construct other than by its merge
    LIST(Guarded) accesses, loops;
    InstList entries; // a loop's view of its predicate, which holds for at least one copy
    // By Inst.id.
    Inst ***copies; // NULL for what they share
    Inst **any;     // whether a predicate holds for any copy
    uint32_t bound;
} Coarsener;

static Inst *truth(const Coarsener *coarsener, bool value) {
    return constant_bits(coarsener->module, type_bool(coarsener->module), value);
}

static void find_escapes(Coarsener *coarsener) {
    const Cfg *cfg = &coarsener->cfg;
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++) {
        const Inst *branch = block->label->last;
        for (uint32_t i = 0; block->reachable && i < MAX(branch->count, 1); i++) {
            if (is_branch(branch) && !branch_target(branch, i))
                continue;
            const Block *target = is_branch(branch) ? block_of(cfg, operand(branch, i)) : NULL;
            for (const Block *header = block->merge ? block : block->construct;
                 header && header->merge != target && !construct_holds(header, target);
                 header = header->construct)
                coarsener->escaped[header->index] = true;
        }
    }
}

static Inst *takes_edge(Builder *builder, const Inst *branch, const Inst *target) {
    return build_takes_edge(builder, branch, operand(branch, 0), target);
}

// A loop's exit stays a branch, so it adds nothing to a predicate.
static Inst *arrives_from(Coarsener *coarsener, Builder *builder, const Inst *label) {
    const Block *from = block_of(&coarsener->cfg, label);
    if (from->continuing)
        return truth(coarsener, true);
    if (is_loop_exit(from))
        return coarsener
            ->reached[(from->loop->merge->label == builder->block ? from->loop : from)->index];
    return build_binary(builder, SpvOpLogicalAnd, coarsener->reached[from->index],
                        takes_edge(builder, label->last, builder->block));
}

// Of two ways in, whether a thread came the first. The branch that parted them says so with less
// that the copies could differ in.
static Inst *came_from(Coarsener *coarsener, Builder *builder, const Inst *phi, uint32_t index) {
    const Cfg *cfg = &coarsener->cfg;
    const Block *parting = block_of(cfg, phi->parent)->dominator;
    const Inst *branch = parting->label->last;
    if (phi->count != 4 || branch->op != SpvOpBranchConditional || !parting->merge)
        return arrives_from(coarsener, builder, operand(phi, index + 1));
    const Inst *targets[2] = {NULL, NULL};
    for (uint32_t way = 0; way < 2; way++) {
        const Block *from = block_of(cfg, operand(phi, 2 * way + 1));
        for (uint32_t side = 1; side < 3; side++) {
            const Block *arm = block_of(cfg, operand(branch, side));
            if (arm->label == phi->parent ? from == parting
                                          : dominates(arm, from) && sole_predecessor(arm->label))
                targets[way] = arm->label;
        }
    }
    return targets[0] && targets[1] && targets[0] != targets[1]
               ? takes_edge(builder, branch, targets[index / 2])
               : arrives_from(coarsener, builder, operand(phi, index + 1));
}

static Inst *predicate_of(Coarsener *coarsener, Builder *builder, const Block *block) {
    const Block *header = block->dominator;
    if (!header)
        return truth(coarsener, true);
    if (block->continuing || (header->merge == block && !coarsener->escaped[header->index]))
        return coarsener->reached[header->index];
    Inst *predicate = truth(coarsener, false);
    EACH_USE (use, block->label)
        if (is_branch(use->user))
            predicate = build_binary(builder, SpvOpLogicalOr, predicate,
                                     arrives_from(coarsener, builder, use->user->parent));
    return predicate;
}

static void predicate_block(Coarsener *coarsener, const Block *block) {
    Module *module = coarsener->module;
    Inst *first = block->label->first;
    while (first->op == SpvOpPhi || first->op == SpvOpVariable)
        first = first->next;
    Builder builder = block->continuing ? builder_at_end(module, block->dominator->label)
                                        : builder_before(module, first);
    Inst *predicate = coarsener->reached[block->index] = predicate_of(coarsener, &builder, block);
    if (block->loop)
        predicate = build_binary(&builder, SpvOpLogicalAnd, coarsener->entered[block->loop->index],
                                 predicate);
    if (block->continuing) {
        coarsener->entered[block->index] = predicate;
        if (predicate->op == SpvOpConstantTrue)
            return;
        PUSH(module->arena, coarsener->loops, (Guarded){block->label, predicate});
        coarsener->entered[block->index] =
            BUILD(&builder, SpvOpCopyObject, predicate->type, predicate);
        PUSH(module->arena, coarsener->entries, coarsener->entered[block->index]);
        return;
    }
    while (block->label->first->op == SpvOpPhi) {
        Inst *phi = block->label->first;
        Inst *value = operand(phi, phi->count - 2);
        for (uint32_t i = phi->count - 2; i; i -= 2)
            value = build_select(&builder, came_from(coarsener, &builder, phi, i - 2),
                                 operand(phi, i - 2), value);
        inst_replace(phi, value);
    }
    for (Inst *inst = first; inst_effect(inst) < EFFECT_STRUCTURE; inst = inst->next)
        if (!is_access_chain(inst) && !is_speculable(inst))
            PUSH(module->arena, coarsener->accesses, (Guarded){inst, predicate});
}

static void chain_blocks(Coarsener *coarsener) {
    Module *module = coarsener->module;
    const Cfg *cfg = &coarsener->cfg;
    Inst *next = block_new(module);
    inst_move(next, coarsener->function, NULL);
    build(&(Builder){module, next}, SpvOpReturn, NULL, NULL, 0);
    for (const Block *block = cfg->blocks + cfg->count; block-- > cfg->blocks;) {
        if (!block->reachable) {
            inst_remove(block->label);
            continue;
        }
        bool stays = block->continuing || is_loop_exit(block) ||
                     (block->loop && block->label == loop_latch(cfg, block->loop));
        if (!stays)
            set_branch(module, block->label, next);
        next = block->label;
    }
}

static void replace_branches(Coarsener *coarsener) {
    Arena *arena = coarsener->module->arena;
    const Cfg *cfg = &coarsener->cfg;
    coarsener->reached = NEW_ARRAY(arena, Inst *, cfg->count);
    coarsener->entered = NEW_ARRAY(arena, Inst *, cfg->count);
    coarsener->escaped = NEW_ARRAY(arena, bool, cfg->count);
    find_escapes(coarsener);
    for (uint32_t i = 0; i < cfg->count; i++)
        if (cfg->blocks[i].reachable)
            predicate_block(coarsener, &cfg->blocks[i]);
    chain_blocks(coarsener);
}

static bool varies(const Coarsener *coarsener, const Inst *inst) {
    return inst->id < coarsener->bound && coarsener->copies[inst->id];
}

static Inst *copy_number(const Coarsener *coarsener, Inst *inst, uint32_t number) {
    return varies(coarsener, inst) ? coarsener->copies[inst->id][number] : inst;
}

static void mark_varying(Coarsener *coarsener, InstList *pending, Inst *inst) {
    if (varies(coarsener, inst) || inst_effect(inst) >= EFFECT_STRUCTURE)
        return;
    coarsener->copies[inst->id] = NEW_ARRAY(coarsener->module->arena, Inst *, coarsener->count);
    coarsener->copies[inst->id][0] = inst;
    PUSH(coarsener->module->arena, *pending, inst);
    if (is_access(inst) && access_depth(inst))
        mark_varying(coarsener, pending, operand(inst, 0));
}

static void find_varying(Coarsener *coarsener, Inst *which) {
    InstList pending = {0};
    mark_varying(coarsener, &pending, which);
    EACH_IN_FUNCTION (inst, coarsener->function)
        if (inst->op == SpvOpVariable || inst->op == OP_PRINT ||
            (is_access(inst) && inst->op != SpvOpLoad))
            mark_varying(coarsener, &pending, inst);
    while (pending.count) {
        const Inst *inst = pending.items[--pending.count];
        EACH_USE (use, inst)
            mark_varying(coarsener, &pending, use->user);
    }
}

static void make_copies(Coarsener *coarsener, Inst *which) {
    Module *module = coarsener->module;
    InstList originals = {0};
    EACH_IN_FUNCTION (inst, coarsener->function)
        if (varies(coarsener, inst))
            PUSH(module->arena, originals, inst);
    for (uint32_t i = 0; i < originals.count; i++)
        for (uint32_t number = 1; number < coarsener->count; number++)
            coarsener->copies[originals.items[i]->id][number] =
                inst_clone(module, originals.items[i]);
    for (uint32_t i = 0; i < originals.count; i++) {
        Inst *original = originals.items[i];
        Builder after = {module, original->parent, original->next};
        for (uint32_t number = 1; number < coarsener->count; number++) {
            Inst *copy = copy_number(coarsener, original, number);
            for (uint32_t j = 0; j < copy->count; j++)
                if (operand(copy, j))
                    inst_set_operand(copy, j, copy_number(coarsener, operand(copy, j), number));
            if (original == which)
                inst_set_operand(copy, 0, constant_u32(module, number));
            if (!is_access_chain(copy))
                move_to(&after, copy);
        }
    }
}

static Inst *any_copy(Coarsener *coarsener, Inst *predicate) {
    if (!varies(coarsener, predicate))
        return predicate;
    Inst **any = &coarsener->any[predicate->id];
    if (*any)
        return *any;
    Builder builder =
        builder_after(coarsener->module, copy_number(coarsener, predicate, coarsener->count - 1));
    if (predicate->op == SpvOpLogicalAnd &&
        !(varies(coarsener, operand(predicate, 0)) && varies(coarsener, operand(predicate, 1)))) {
        Inst *first = any_copy(coarsener, operand(predicate, 0));
        return *any = build_binary(&builder, SpvOpLogicalAnd, first,
                                   any_copy(coarsener, operand(predicate, 1)));
    }
    *any = predicate;
    for (uint32_t number = 1; number < coarsener->count; number++)
        *any =
            build_binary(&builder, SpvOpLogicalOr, *any, copy_number(coarsener, predicate, number));
    return *any;
}

// The copies that entered a loop agree on when to leave it, though the others may not.
static void share_exits(Coarsener *coarsener) {
    const Cfg *cfg = &coarsener->cfg;
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++) {
        Inst *branch = block->label->last;
        if (!block->reachable || !is_loop_exit(block) || !varies(coarsener, operand(branch, 0)))
            continue;
        Builder builder = builder_before(coarsener->module, branch);
        Inst *any = truth(coarsener, false);
        for (uint32_t number = 0; number < coarsener->count; number++) {
            Inst *entered = copy_number(coarsener, coarsener->entered[block->loop->index], number);
            Inst *holds = build_binary(&builder, SpvOpLogicalAnd, entered,
                                       copy_number(coarsener, operand(branch, 0), number));
            any = build_binary(&builder, SpvOpLogicalOr, any, holds);
        }
        inst_set_operand(branch, 0, any);
    }
}

static void guard_loop(Module *module, Inst *header, Inst *condition) {
    Inst *merge = operand(block_merge(header), 0);
    Builder after = builder_before(module, merge->first);
    Inst *join = build_split(&after);
    build_branch(&after, join);
    Builder before = builder_at_end(module, header->previous);
    Inst *entrance = build_split(&before);
    build_selection(&before, condition, entrance, join, join);
}

static void guard_copies(Coarsener *coarsener, Guarded guarded) {
    Inst *inst = guarded.inst;
    bool copied = varies(coarsener, inst);
    Inst *const *copies = copied ? coarsener->copies[inst->id] : &inst;
    uint32_t count = copied ? coarsener->count : 1;
    uint32_t together = varies(coarsener, guarded.predicate) ? 1 : count;
    for (uint32_t end = count; end && guarded.predicate->op != SpvOpConstantTrue; end -= together) {
        Builder builder = builder_after(coarsener->module, copies[end - 1]);
        guard_accesses(&builder, copy_number(coarsener, guarded.predicate, end - 1),
                       copies + end - together, together);
    }
}

static void add_guards(Coarsener *coarsener) {
    for (uint32_t i = 0; i < coarsener->entries.count; i++)
        coarsener->any[coarsener->entries.items[i]->id] = truth(coarsener, true);
    for (uint32_t i = 0; i < coarsener->accesses.count; i++) {
        Guarded *guarded = &coarsener->accesses.items[i];
        if (!varies(coarsener, guarded->inst))
            guarded->predicate = any_copy(coarsener, guarded->predicate);
    }
    for (uint32_t i = 0; i < coarsener->loops.count; i++) {
        Guarded loop = coarsener->loops.items[i];
        guard_loop(coarsener->module, loop.inst, any_copy(coarsener, loop.predicate));
    }
    for (uint32_t i = coarsener->accesses.count; i--;)
        guard_copies(coarsener, coarsener->accesses.items[i]);
}

void coarsen_threads(Lowering *lowering, Inst *which, uint32_t copies) {
    Module *module = lowering->module;
    Coarsener coarsener = {module, lowering->function, copies,
                           tidy_blocks(module, lowering->function)};
    replace_branches(&coarsener);
    coarsener.bound = module->bound;
    coarsener.copies = NEW_ARRAY(module->arena, Inst **, module->bound);
    coarsener.any = NEW_ARRAY(module->arena, Inst *, module->bound);
    find_varying(&coarsener, which);
    make_copies(&coarsener, which);
    share_exits(&coarsener);
    add_guards(&coarsener);
    repair_dominance(module, lowering->function);
}
