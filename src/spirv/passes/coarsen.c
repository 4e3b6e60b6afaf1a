// Makes one thread do the work of several, instruction by instruction, so that their loads are in
// flight together and what they have in common is done once. Threads are in no order between
// barriers, so this is one of the ways in which they might have run.
//
// Branches first become predicates, leaving only the loops, which all the copies go round together.
#include "spirv/opcodes.h"
#include "spirv/passes/lowering.h"

typedef struct Guarded {
    Inst *inst; // or a loop's header
    Inst *predicate;
} Guarded;

typedef struct Interleaver {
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
} Interleaver;

static Inst *truth(const Interleaver *interleaver, bool value) {
    return constant_bits(interleaver->module, type_bool(interleaver->module), value);
}

static void find_escapes(Interleaver *interleaver) {
    const Cfg *cfg = &interleaver->cfg;
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++) {
        const Inst *branch = block->label->last;
        for (uint32_t i = 0; block->reachable && i < MAX(branch->count, 1); i++) {
            if (is_branch(branch) && !branch_target(branch, i))
                continue;
            const Block *target = is_branch(branch) ? block_of(cfg, operand(branch, i)) : NULL;
            for (const Block *header = block->merge ? block : block->construct;
                 header && header->merge != target && !construct_holds(header, target);
                 header = header->construct)
                interleaver->escaped[header->index] = true;
        }
    }
}

static Inst *takes_edge(Interleaver *interleaver, Builder *builder, const Inst *branch,
                        const Inst *target) {
    if (branch->op == SpvOpBranch)
        return truth(interleaver, true);
    Inst *selector = operand(branch, 0);
    if (branch->op == SpvOpBranchConditional)
        return operand(branch, 1) == operand(branch, 2) ? truth(interleaver, true)
               : operand(branch, 1) == target           ? selector
                                                        : build_not(builder, selector);
    bool by_default = operand(branch, 1) == target;
    Inst *matches = truth(interleaver, false);
    for (uint32_t i = 2; i < branch->count; i += 2)
        if ((operand(branch, i + 1) == target) != by_default)
            matches = build_binary(builder, SpvOpLogicalOr, matches,
                                   build_with(builder, SpvOpIEqual, selector, literal(branch, i)));
    return by_default ? build_not(builder, matches) : matches;
}

// A loop's exit stays a branch, so it adds nothing to a predicate.
static bool is_loop_exit(const Block *block) {
    const Inst *branch = block->label->last;
    const Inst *merge = block->loop ? block->loop->merge->label : NULL;
    return branch->op == SpvOpBranchConditional &&
           (operand(branch, 1) == merge || operand(branch, 2) == merge);
}

static Inst *arrives_from(Interleaver *interleaver, Builder *builder, const Inst *label) {
    const Block *from = block_of(&interleaver->cfg, label);
    if (from->continuing)
        return truth(interleaver, true);
    if (is_loop_exit(from))
        return interleaver
            ->reached[(from->loop->merge->label == builder->block ? from->loop : from)->index];
    return build_binary(builder, SpvOpLogicalAnd, interleaver->reached[from->index],
                        takes_edge(interleaver, builder, label->last, builder->block));
}

// Of two ways in, whether a thread came the first. The branch that parted them says so with less
// that the copies could differ in.
static Inst *came_from(Interleaver *interleaver, Builder *builder, const Inst *phi,
                       uint32_t index) {
    const Cfg *cfg = &interleaver->cfg;
    const Block *parting = block_of(cfg, phi->parent)->dominator;
    const Inst *branch = parting->label->last;
    if (phi->count != 4 || branch->op != SpvOpBranchConditional || !parting->merge)
        return arrives_from(interleaver, builder, operand(phi, index + 1));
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
               ? takes_edge(interleaver, builder, branch, targets[index / 2])
               : arrives_from(interleaver, builder, operand(phi, index + 1));
}

static Inst *predicate_of(Interleaver *interleaver, Builder *builder, const Block *block) {
    const Block *header = block->dominator;
    if (!header)
        return truth(interleaver, true);
    if (block->continuing || (header->merge == block && !interleaver->escaped[header->index]))
        return interleaver->reached[header->index];
    Inst *predicate = truth(interleaver, false);
    EACH_USE (use, block->label)
        if (is_branch(use->user))
            predicate = build_binary(builder, SpvOpLogicalOr, predicate,
                                     arrives_from(interleaver, builder, use->user->parent));
    return predicate;
}

static void predicate_block(Interleaver *interleaver, const Block *block) {
    Module *module = interleaver->module;
    Inst *first = block->label->first;
    while (first->op == SpvOpPhi || first->op == SpvOpVariable)
        first = first->next;
    Builder builder = block->continuing ? builder_at_end(module, block->dominator->label)
                                        : builder_before(module, first);
    Inst *predicate = interleaver->reached[block->index] =
        predicate_of(interleaver, &builder, block);
    if (block->loop)
        predicate = build_binary(&builder, SpvOpLogicalAnd,
                                 interleaver->entered[block->loop->index], predicate);
    if (block->continuing) {
        interleaver->entered[block->index] = predicate;
        if (predicate->op == SpvOpConstantTrue)
            return;
        PUSH(module->arena, interleaver->loops, (Guarded){block->label, predicate});
        interleaver->entered[block->index] =
            BUILD(&builder, SpvOpCopyObject, predicate->type, predicate);
        PUSH(module->arena, interleaver->entries, interleaver->entered[block->index]);
        return;
    }
    while (block->label->first->op == SpvOpPhi) {
        Inst *phi = block->label->first;
        Inst *value = operand(phi, phi->count - 2);
        for (uint32_t i = phi->count - 2; i; i -= 2)
            value = build_select(&builder, came_from(interleaver, &builder, phi, i - 2),
                                 operand(phi, i - 2), value);
        inst_replace(phi, value);
    }
    for (Inst *inst = first; inst_effect(inst) < EFFECT_STRUCTURE; inst = inst->next)
        if (!is_access_chain(inst) && !is_speculable(inst))
            PUSH(module->arena, interleaver->accesses, (Guarded){inst, predicate});
}

static void chain_blocks(Interleaver *interleaver) {
    Module *module = interleaver->module;
    const Cfg *cfg = &interleaver->cfg;
    Inst *next = block_new(module);
    inst_move(next, interleaver->function, NULL);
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

static void replace_branches(Interleaver *interleaver) {
    Arena *arena = interleaver->module->arena;
    const Cfg *cfg = &interleaver->cfg;
    interleaver->reached = NEW_ARRAY(arena, Inst *, cfg->count);
    interleaver->entered = NEW_ARRAY(arena, Inst *, cfg->count);
    interleaver->escaped = NEW_ARRAY(arena, bool, cfg->count);
    find_escapes(interleaver);
    for (uint32_t i = 0; i < cfg->count; i++)
        if (cfg->blocks[i].reachable)
            predicate_block(interleaver, &cfg->blocks[i]);
    chain_blocks(interleaver);
}

static bool varies(const Interleaver *interleaver, const Inst *inst) {
    return inst->id < interleaver->bound && interleaver->copies[inst->id];
}

static Inst *copy_number(const Interleaver *interleaver, Inst *inst, uint32_t number) {
    return varies(interleaver, inst) ? interleaver->copies[inst->id][number] : inst;
}

static void mark_varying(Interleaver *interleaver, InstList *pending, Inst *inst) {
    if (varies(interleaver, inst) || inst_effect(inst) >= EFFECT_STRUCTURE)
        return;
    interleaver->copies[inst->id] =
        NEW_ARRAY(interleaver->module->arena, Inst *, interleaver->count);
    interleaver->copies[inst->id][0] = inst;
    PUSH(interleaver->module->arena, *pending, inst);
    if (is_access(inst) && access_depth(inst))
        mark_varying(interleaver, pending, operand(inst, 0));
}

static void find_varying(Interleaver *interleaver, Inst *which) {
    InstList pending = {0};
    mark_varying(interleaver, &pending, which);
    EACH_IN_FUNCTION (inst, interleaver->function)
        if (inst->op == SpvOpVariable || (is_access(inst) && inst->op != SpvOpLoad))
            mark_varying(interleaver, &pending, inst);
    while (pending.count) {
        const Inst *inst = pending.items[--pending.count];
        EACH_USE (use, inst)
            mark_varying(interleaver, &pending, use->user);
    }
}

static void make_copies(Interleaver *interleaver, Inst *which) {
    Module *module = interleaver->module;
    InstList originals = {0};
    EACH_IN_FUNCTION (inst, interleaver->function)
        if (varies(interleaver, inst))
            PUSH(module->arena, originals, inst);
    for (uint32_t i = 0; i < originals.count; i++)
        for (uint32_t number = 1; number < interleaver->count; number++)
            interleaver->copies[originals.items[i]->id][number] =
                inst_clone(module, originals.items[i]);
    for (uint32_t i = 0; i < originals.count; i++) {
        Inst *original = originals.items[i];
        Builder after = {module, original->parent, original->next};
        for (uint32_t number = 1; number < interleaver->count; number++) {
            Inst *copy = copy_number(interleaver, original, number);
            for (uint32_t j = 0; j < copy->count; j++)
                if (operand(copy, j))
                    inst_set_operand(copy, j, copy_number(interleaver, operand(copy, j), number));
            if (original == which)
                inst_set_operand(copy, 0, constant_u32(module, number));
            if (!is_access_chain(copy))
                move_to(&after, copy);
        }
    }
}

static Inst *any_copy(Interleaver *interleaver, Inst *predicate) {
    if (!varies(interleaver, predicate))
        return predicate;
    Inst **any = &interleaver->any[predicate->id];
    if (*any)
        return *any;
    Builder builder = builder_after(interleaver->module,
                                    copy_number(interleaver, predicate, interleaver->count - 1));
    if (predicate->op == SpvOpLogicalAnd && !(varies(interleaver, operand(predicate, 0)) &&
                                              varies(interleaver, operand(predicate, 1)))) {
        Inst *first = any_copy(interleaver, operand(predicate, 0));
        return *any = build_binary(&builder, SpvOpLogicalAnd, first,
                                   any_copy(interleaver, operand(predicate, 1)));
    }
    *any = predicate;
    for (uint32_t number = 1; number < interleaver->count; number++)
        *any = build_binary(&builder, SpvOpLogicalOr, *any,
                            copy_number(interleaver, predicate, number));
    return *any;
}

// The copies that entered a loop agree on when to leave it, though the others may not.
static void share_exits(Interleaver *interleaver) {
    const Cfg *cfg = &interleaver->cfg;
    for (const Block *block = cfg->blocks; block < cfg->blocks + cfg->count; block++) {
        Inst *branch = block->label->last;
        if (!block->reachable || !is_loop_exit(block) || !varies(interleaver, operand(branch, 0)))
            continue;
        Builder builder = builder_before(interleaver->module, branch);
        Inst *any = truth(interleaver, false);
        for (uint32_t number = 0; number < interleaver->count; number++) {
            Inst *entered =
                copy_number(interleaver, interleaver->entered[block->loop->index], number);
            Inst *holds = build_binary(&builder, SpvOpLogicalAnd, entered,
                                       copy_number(interleaver, operand(branch, 0), number));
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

static void guard_copies(Interleaver *interleaver, Guarded guarded) {
    Inst *inst = guarded.inst;
    bool copied = varies(interleaver, inst);
    Inst *const *copies = copied ? interleaver->copies[inst->id] : &inst;
    uint32_t count = copied ? interleaver->count : 1;
    uint32_t together = varies(interleaver, guarded.predicate) ? 1 : count;
    for (uint32_t end = count; end && guarded.predicate->op != SpvOpConstantTrue; end -= together) {
        Builder builder = builder_after(interleaver->module, copies[end - 1]);
        guard_accesses(&builder, copy_number(interleaver, guarded.predicate, end - 1),
                       copies + end - together, together);
    }
}

static void add_guards(Interleaver *interleaver) {
    for (uint32_t i = 0; i < interleaver->entries.count; i++)
        interleaver->any[interleaver->entries.items[i]->id] = truth(interleaver, true);
    for (uint32_t i = 0; i < interleaver->accesses.count; i++) {
        Guarded *guarded = &interleaver->accesses.items[i];
        if (!varies(interleaver, guarded->inst))
            guarded->predicate = any_copy(interleaver, guarded->predicate);
    }
    for (uint32_t i = 0; i < interleaver->loops.count; i++) {
        Guarded loop = interleaver->loops.items[i];
        guard_loop(interleaver->module, loop.inst, any_copy(interleaver, loop.predicate));
    }
    for (uint32_t i = interleaver->accesses.count; i--;)
        guard_copies(interleaver, interleaver->accesses.items[i]);
}

void interleave(Lowering *lowering, Inst *which, uint32_t copies) {
    Module *module = lowering->module;
    Interleaver interleaver = {module, lowering->function, copies,
                               tidy_blocks(module, lowering->function)};
    replace_branches(&interleaver);
    interleaver.bound = module->bound;
    interleaver.copies = NEW_ARRAY(module->arena, Inst **, module->bound);
    interleaver.any = NEW_ARRAY(module->arena, Inst *, module->bound);
    find_varying(&interleaver, which);
    make_copies(&interleaver, which);
    share_exits(&interleaver);
    add_guards(&interleaver);
    repair_dominance(module, lowering->function);
}
