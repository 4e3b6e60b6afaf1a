// Removes repeated and dead work. A driver would do much of this itself, but the analyses need
// equal values to be one value, and a kernel's size decides how it is tiled.
//
// Each round visits the blocks in order of dominance. An instruction is replaced by what peephole.c
// finds, or by an equal one that dominates it (value numbering). All that no store, barrier or
// branch depends on is removed, and branches.c tidies the flow. Rounds repeat until nothing
// changes.
//
//   %a = IMul %i 3
//   %b = IMul %i 3        =>      %a = IMul %i 3
//   %c = IAdd %b 0                Store %p %a
//   Store %p %c
#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"
#include "spirv/passes/general.h"

enum { MAX_ROUNDS = 8, MAX_KEY = 24 };

typedef struct Key {
    uint32_t words[MAX_KEY];
    uint32_t count;
} Key;

static bool add_operands(Key *key, const Inst *inst) {
    if (key->count + inst->count > MAX_KEY)
        return false;
    for (uint32_t i = 0; i < inst->count; i++)
        key->words[key->count++] = operand(inst, i) ? operand(inst, i)->id : literal(inst, i);
    return true;
}

// False for an instruction that cannot stand in for its equal.
static bool key_of(const Inst *inst, Key *key) {
    bool loads = is_stable_load(inst);
    if (!loads && (inst_effect(inst) != EFFECT_NONE || inst->type->op == SpvOpTypePointer))
        return false;
    *key = (Key){{inst->op, inst->type->id, inst->decorations != NULL}, 3};
    return add_operands(key, loads && access_depth(inst) ? operand(inst, 0) : inst);
}

static bool simplify_values(Module *module, const Cfg *cfg, Map *known) {
    bool changed = false;
    bool numbers = !is_skipped(module, "number_values");
    for (uint32_t i = 0; i < cfg->reachable_count; i++) {
        const Block *block = cfg->by_dominance[i];
        EACH_CHILD (inst, block->label) {
            Inst *simpler = inst->uses ? simplify_instruction(module, inst) : NULL;
            Key key;
            if (numbers && !simpler && inst->uses && key_of(inst, &key)) {
                void **slot =
                    map_slot(module->arena, known, key.words, key.count * sizeof(uint32_t));
                Inst *equal = *slot;
                // `scratch` marks those met in this round, which come earlier.
                if (equal && equal->scratch && equal->parent &&
                    dominates(block_of(cfg, equal->parent), block))
                    simpler = equal;
                else
                    *slot = inst->scratch = inst;
            }
            if (simpler) {
                inst_replace_uses(inst, simpler);
                changed = true;
            }
        }
    }
    return changed;
}

static void remove_dead_code(Module *module, Inst *function, InstList *pending) {
    EACH_IN_FUNCTION (inst, function) {
        inst->scratch = inst_effect(inst) >= EFFECT_WRITES ? inst : NULL;
        if (inst->scratch)
            PUSH(module->arena, *pending, inst);
    }
    while (pending->count) {
        const Inst *inst = pending->items[--pending->count];
        for (uint32_t i = 0; i < inst->count; i++) {
            Inst *def = operand(inst, i);
            if (def && !def->scratch && def->parent && def->parent->op == SpvOpLabel)
                PUSH(module->arena, *pending, def->scratch = def);
        }
    }
    EACH_IN_FUNCTION (inst, function) {
        if (!inst->scratch)
            inst_remove(inst);
        inst->scratch = NULL;
    }
}

void simplify(Module *module, Inst *function) {
    Map known = {0};
    InstList pending = {0};
    Cfg cfg = tidy_blocks(module, function);
    for (int round = 0;; round++) {
        bool changed = simplify_values(module, &cfg, &known);
        remove_dead_code(module, function, &pending);
        if (round == MAX_ROUNDS)
            return;
        if (simplify_branches(module, &cfg))
            cfg = tidy_blocks(module, function);
        else if (!changed)
            return;
    }
}
