// The rules of structured control flow and of SSA form.
#include "spirv/verify/checks.h"

static Flaw check_block(const Inst *label) {
    REQUIRE(label->last && inst_effect(label->last) == EFFECT_TERMINATOR, label,
            "the block does not end with a terminator");
    bool is_first = label == first_block(label->parent);
    EACH_CHILD (inst, label) {
        bool leads = !inst->previous || inst->previous->op == inst->op;
        REQUIRE(inst_effect(inst) != EFFECT_TERMINATOR || !inst->next, inst,
                "a terminator is in the middle of a block");
        REQUIRE(inst_effect(inst) != EFFECT_STRUCTURE || inst == block_merge(label), inst,
                "only a merge, just ahead of the terminator, may give a block its structure");
        REQUIRE(inst_effect(inst) > EFFECT_CONSTANT, inst, "a type or constant is in a block");
        REQUIRE(inst->op != SpvOpPhi || leads, inst, "a phi is not at the top of its block");
        REQUIRE(inst->op != SpvOpVariable || (leads && is_first), inst,
                "a variable is not at the top of its function");
    }
    const Inst *merge = block_merge(label);
    REQUIRE(!merge || (branch_target(merge, 0) && is_branch(label->last) &&
                       (merge->op == SpvOpLoopMerge ? branch_target(merge, 1) != NULL
                                                    : label->last->op != SpvOpBranch)),
            merge, "the merge does not suit the branch that follows it");
    return (Flaw){0};
}

// Whether the edge is a break, a continue, a loop's back edge, or the end of a selection's arm.
static bool is_exit(const Block *from, const Block *to) {
    const Block *loop = from->continuing ? from : from->loop;
    return (from->construct && to == from->construct->merge) ||
           (from->breakable && to == from->breakable->merge) ||
           (loop && (to == loop || to == loop->merge || to == loop->continuing));
}

static Flaw check_edges(const Cfg *cfg, const Block *block) {
    const Inst *branch = block->label->last;
    const Block *inside = block->merge ? block : block->construct;
    const Block *onward = NULL;
    for (uint32_t i = 0; i < branch->count; i++) {
        if (!branch_target(branch, i))
            continue;
        const Block *to = block_of(cfg, operand(branch, i));
        REQUIRE(to > block ||
                    (to == (block->continuing ? block : block->loop) && block >= to->continuing),
                branch, "it branches backward, but not from the end of a loop to its header");
        if (is_exit(block, to) || to == block->merge)
            continue;
        REQUIRE(to->construct == inside, branch,
                "it branches into or out of the middle of a construct");
        REQUIRE(block->merge || !onward || onward == to, branch,
                "it branches two ways, but has no merge");
        onward = to;
    }
    return (Flaw){0};
}

static bool branches_to(const Inst *from, const Inst *to) {
    for (uint32_t i = 0; i < from->last->count; i++)
        if (operand(from->last, i) == to)
            return true;
    return false;
}

// A value from a block that cannot be reached is never used, so nothing is asked of it.
static Flaw check_phi(const Cfg *cfg, const Inst *phi) {
    REQUIRE(phi->count % 2 == 0, phi, "a phi has a value with no block");
    for (uint32_t i = 0; i < phi->count; i += 2) {
        const Inst *label = branch_target(phi, i + 1);
        REQUIRE(label && branches_to(label, phi->parent), phi,
                "a phi names a block that does not lead to it");
        const Block *from = block_of(cfg, label);
        const Inst *home = operand(phi, i)->parent;
        REQUIRE(!from || !from->reachable || home->op != SpvOpLabel ||
                    (block_of(cfg, home) && dominates(block_of(cfg, home), from)),
                phi, "a phi takes a value that does not dominate the block it comes from");
    }
    EACH_USE (use, phi->parent)
        REQUIRE(!is_branch(use->user) || phi_value(phi, use->user->parent), phi,
                "a phi has no value for a block that leads to it");
    return (Flaw){0};
}

// `defined` marks, by id, the instructions that have been passed.
static Flaw check_dominance(const Cfg *cfg, const Block *block, bool *defined) {
    EACH_CHILD (inst, block->label) {
        if (inst->op == SpvOpPhi)
            CHECK(check_phi(cfg, inst));
        for (uint32_t i = 0; inst->op != SpvOpPhi && i < inst->count; i++) {
            const Inst *value = operand(inst, i);
            if (!value || !value->parent || value->parent->op != SpvOpLabel)
                continue;
            REQUIRE(defined[value->id] && dominates(block_of(cfg, value->parent), block), inst,
                    "it uses a value that does not dominate it");
        }
        defined[inst->id] = true;
    }
    return (Flaw){0};
}

Flaw check_flow(Module *module, Inst *function, bool *defined) {
    REQUIRE(function->last && function->last->op == SpvOpLabel, function,
            "the function has no blocks");
    for (const Inst *label = first_block(function); label; label = label->next)
        CHECK(check_block(label));
    Cfg cfg = find_cfg(module, function);
    for (const Block *block = cfg.blocks; block < cfg.blocks + cfg.count; block++) {
        // `defined` is free to mark the merge blocks, since no label is looked up in it.
        if (block->merge) {
            REQUIRE(!defined[block->merge->label->id], block_merge(block->label),
                    "two constructs have the same merge block");
            defined[block->merge->label->id] = true;
        }
        if (!block->reachable)
            continue;
        CHECK(check_edges(&cfg, block));
        CHECK(check_dominance(&cfg, block, defined));
    }
    return (Flaw){0};
}
