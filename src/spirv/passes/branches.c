// Simplifies control flow, within the rules of structured SPIR-V. Inlining and bounds checks leave
// many small branches, which hide conditions from the analyses. Each rewrite looks at one block,
// and has a name that SHOAL_DEBUG can skip.
//
//   settle_conditions    if c { if c { A } }            =>  if c { if true { A } }
//   fold_branches        if true { A } else { B }       =>  A
//   flatten_selections   if c { x = y - 1 }             =>  x = select(x, y - 1, c)
//   shorten_breaks       if c { break }                 =>  one branch, with no construct
//   join_blocks          b1: A; Branch b2; b2: B        =>  b1: A; B
#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"
#include "spirv/passes/general.h"

enum { MAX_SPECULATED = 8, MAX_USES_SEARCHED = 32 };

void erase_phi_inputs(const Inst *label, const Inst *predecessor) {
    for (Inst *phi = label->first; phi && phi->op == SpvOpPhi; phi = phi->next)
        for (uint32_t i = phi->count; i; i -= 2)
            if (operand(phi, i - 1) == predecessor)
                inst_erase_operands(phi, i - 2, 2);
}

// Returns whether it had to change. A loop's unreachable continue block keeps the back edge.
static bool empty_block(Module *module, const Block *block) {
    Inst *label = block->label;
    const Block *loop = block->loop && block->loop->continuing == block ? block->loop : NULL;
    if (label->first == label->last &&
        (loop ? label->last->op == SpvOpBranch && operand(label->last, 0) == loop->label
              : label->last->op == SpvOpUnreachable))
        return false;
    for (uint32_t i = 0; i < label->last->count; i++)
        if (branch_target(label->last, i))
            erase_phi_inputs(operand(label->last, i), label);
    EACH_CHILD (inst, label)
        inst_remove(inst);
    Builder builder = {module, label};
    if (loop)
        build_branch(&builder, loop->label);
    else
        build(&builder, SpvOpUnreachable, NULL, NULL, 0);
    return true;
}

// Such a loop runs once, so its variables keep their first values.
static void settle_phis(const Cfg *cfg, const Block *loop) {
    const Inst *before = loop_preheader(cfg, loop);
    while (loop->label->first->op == SpvOpPhi)
        inst_replace(loop->label->first, phi_value(loop->label->first, before));
}

Cfg tidy_blocks(Module *module, Inst *function) {
    Cfg cfg = find_cfg(module, function);
    bool emptied = false;
    for (const Block *block = cfg.blocks; block < cfg.blocks + cfg.count; block++)
        if (block->reachable && block->continuing && !block->continuing->reachable)
            settle_phis(&cfg, block);
    for (uint32_t i = cfg.count; i--;)
        if (!cfg.blocks[i].reachable)
            emptied |= empty_block(module, &cfg.blocks[i]);
    if (emptied)
        cfg = find_cfg(module, function);
    EACH_CHILD (label, function) {
        if (label->op != SpvOpLabel || block_of(&cfg, label))
            continue;
        for (uint32_t i = 0; i < label->last->count; i++)
            if (branch_target(label->last, i))
                erase_phi_inputs(operand(label->last, i), label);
        inst_remove(label);
    }
    for (uint32_t i = 0; i < cfg.count; i++)
        inst_move(cfg.blocks[i].label, function, NULL);
    return cfg;
}

// Branches on a condition itself, not its negation, and on a constant where an earlier branch has
// decided it.
static bool settle_condition(Module *module, const Cfg *cfg, const Block *block) {
    Inst *branch = block->label->last;
    Inst *condition = operand(branch, 0);
    if (condition->op == SpvOpLogicalNot) {
        Inst *if_true = operand(branch, 1);
        inst_set_operand(branch, 0, operand(condition, 0));
        inst_set_operand(branch, 1, operand(branch, 2));
        inst_set_operand(branch, 2, if_true);
        return true;
    }
    int searched = 0;
    EACH_USE (use, condition) {
        if (condition->parent == module->globals || ++searched > MAX_USES_SEARCHED)
            break;
        for (uint32_t side = 1; use->user->op == SpvOpBranchConditional && side < 3; side++) {
            const Block *taken = block_of(cfg, operand(use->user, side));
            if (dominates(taken, block) && sole_predecessor(taken->label)) {
                inst_set_operand(branch, 0, constant_bits(module, condition->type, side == 1));
                return true;
            }
        }
    }
    return false;
}

// Whether a block inside needs the construct in order to branch straight to its end.
static bool is_broken_out_of(const Inst *header, const Inst *merge) {
    EACH_USE (use, merge)
        if (is_branch(use->user) && use->user->op != SpvOpBranch && use->user->parent != header)
            return true;
    return false;
}

static bool fold_branch(Module *module, const Block *block) {
    Inst *label = block->label;
    Inst *branch = label->last;
    uint64_t outcome = 0;
    if (!constant_value(operand(branch, 0), &outcome) ||
        (block->merge && is_broken_out_of(label, block->merge->label)))
        return false;
    Inst *taken = operand(branch, outcome ? 1 : 2);
    Inst *other = operand(branch, outcome ? 2 : 1);
    if (block->loop && other == block->loop->label)
        return false;
    if (other != taken)
        erase_phi_inputs(other, label);
    set_branch(module, label, taken);
    return true;
}

static uint32_t count_edges(const Inst *label) {
    uint32_t count = 0;
    EACH_USE (use, label)
        count += is_branch(use->user);
    return count;
}

// The instructions in an arm that could run anyway; too many if one could not.
static uint32_t speculation_cost(const Inst *arm, const Inst *merge) {
    uint32_t cost = 0;
    if (arm == merge)
        return 0;
    if (!sole_predecessor(arm) || arm->last->op != SpvOpBranch || operand(arm->last, 0) != merge)
        return MAX_SPECULATED + 1;
    for (const Inst *inst = arm->first; inst != arm->last; inst = inst->next) {
        if (is_access_chain(inst))
            continue;
        bool slow = inst->op == SpvOpExtInst || op_has(inst->op, TRAIT_DIVIDES);
        if (slow || !is_speculable(inst))
            return MAX_SPECULATED + 1;
        cost += inst->op != SpvOpLoad && inst->op != SpvOpCompositeExtract;
    }
    return cost;
}

// Turns a small choice between values into OpSelect, which the analyses see through.
static bool flatten_selection(Module *module, const Block *block) {
    Inst *label = block->label;
    Inst *merge = block->merge->label;
    Inst *condition = operand(label->last, 0);
    Inst *arms[2] = {operand(label->last, 1), operand(label->last, 2)};
    if (count_edges(merge) != 2 ||
        speculation_cost(arms[0], merge) + speculation_cost(arms[1], merge) > MAX_SPECULATED)
        return false;
    for (const Inst *phi = merge->first; phi->op == SpvOpPhi; phi = phi->next)
        if (!op_has(phi->type->op, TRAIT_SCALAR_TYPE | TRAIT_VECTOR_TYPE))
            return false;
    Builder builder = builder_at_end(module, label);
    for (int side = 0; side < 2; side++) {
        while (arms[side] != merge && arms[side]->first != arms[side]->last)
            inst_move(arms[side]->first, label, builder.before);
        arms[side] = arms[side] == merge ? label : arms[side];
    }
    while (merge->first->op == SpvOpPhi) {
        Inst *phi = merge->first;
        Inst *select =
            build_select(&builder, condition, phi_value(phi, arms[0]), phi_value(phi, arms[1]));
        select->name = phi->name;
        inst_replace(phi, select);
    }
    for (int side = 0; side < 2; side++) {
        if (arms[side] != label) {
            inst_remove(arms[side]->last);
            build(&(Builder){module, arms[side]}, SpvOpUnreachable, NULL, NULL, 0);
        }
    }
    set_branch(module, label, merge);
    return true;
}

static bool only_branches_to(const Inst *label, const Inst *target) {
    return label->first->op == SpvOpBranch && operand(label->first, 0) == target &&
           sole_predecessor(label);
}

// `if (c) break;` needs no construct of its own.
static bool shorten_break(Module *module, const Block *block) {
    Inst *branch = block->label->last;
    Inst *merge = block->merge->label;
    if (!block->loop || block->construct != block->loop || !sole_predecessor(merge))
        return false;
    for (uint32_t side = 1; side < 3; side++) {
        Inst *leave = operand(branch, side);
        Inst *exit = block->loop->merge->label;
        if (leave == merge || !only_branches_to(leave, exit) ||
            (operand(branch, 3 - side) != merge &&
             !only_branches_to(operand(branch, 3 - side), merge)))
            continue;
        inst_remove(block_merge(block->label));
        inst_remove(leave->last);
        inst_replace_uses(leave, block->label);
        inst_set_operand(branch, side, exit);
        build(&(Builder){module, leave}, SpvOpUnreachable, NULL, NULL, 0);
        return true;
    }
    return false;
}

static bool is_named_by_merge(const Inst *label) {
    EACH_USE (use, label)
        if (use->user->op == SpvOpLoopMerge || use->user->op == SpvOpSelectionMerge)
            return true;
    return false;
}

static bool join_successors(Inst *label) {
    bool changed = false;
    while (label->last->op == SpvOpBranch && !block_merge(label)) {
        Inst *next = operand(label->last, 0);
        if (!sole_predecessor(next) || is_named_by_merge(next))
            break;
        inst_remove(label->last);
        EACH_CHILD (inst, next) {
            if (inst->op == SpvOpPhi)
                inst_replace(inst, operand(inst, 0));
            else
                inst_move(inst, label, NULL);
        }
        inst_replace(next, label);
        changed = true;
    }
    return changed;
}

bool simplify_branches(Module *module, const Cfg *cfg) {
    bool changed = false;
    const Block *end = cfg->blocks + cfg->count;
    bool settles = !is_skipped(module, "settle_conditions");
    bool folds = !is_skipped(module, "fold_branches");
    bool flattens = !is_skipped(module, "flatten_selections");
    bool shortens = !is_skipped(module, "shorten_breaks");
    bool joins = !is_skipped(module, "join_blocks");
    for (const Block *block = cfg->blocks; settles && block < end; block++)
        if (block->label->last->op == SpvOpBranchConditional)
            changed |= settle_condition(module, cfg, block);
    for (const Block *block = cfg->blocks; block < end; block++)
        if (block->label->last->op == SpvOpBranchConditional)
            changed |= (folds && fold_branch(module, block)) ||
                       (flattens && block->merge && flatten_selection(module, block)) ||
                       (shortens && block->merge && shorten_break(module, block));
    for (const Block *block = cfg->blocks; joins && block < end; block++)
        if (block->label->parent)
            changed |= join_successors(block->label);
    return changed;
}
