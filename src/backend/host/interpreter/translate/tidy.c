// Small rewrites of the finished instructions. Each saves a pass over the lanes, or a dispatch.
#include "backend/host/interpreter/translate/translator.h"

typedef struct Tidier {
    Translator *t;
    uint32_t *uses;    // by register
    bool *removed;     // by position
    uint32_t *entries; // by position: the jumps and branches that lead there
} Tidier;

// Makes targets positions, and takes each past the jumps that it leads to, but not into a loop.
static void resolve_targets(Tidier *tidier) {
    Translator *t = tidier->t;
    Op *ops = t->ops.items;
    for (uint32_t i = 0; i < t->loops.count; i++)
        tidier->entries[t->loops.items[i].first]++;
    for (uint32_t i = t->ops.count; i--;) {
        if (!has_targets(&ops[i]))
            continue;
        for (int k = 0; k < 2; k++) {
            int32_t target = (int32_t)t->labels.items[ops[i].targets[k]];
            bool skips =
                target > (int32_t)i && ops[target].code == OP_JUMP && !tidier->entries[target];
            ops[i].targets[k] = skips ? ops[target].targets[0] : target;
        }
    }
    // Only control instructions come before a label, so nothing falls into one.
    for (uint32_t i = 0, reached = true; i < t->ops.count; i++) {
        reached |= tidier->entries[i] != 0;
        tidier->removed[i] = !reached;
        if (reached && has_targets(&ops[i])) {
            tidier->entries[ops[i].targets[0]]++;
            tidier->entries[ops[i].targets[1]] += ops[i].targets[1] != ops[i].targets[0];
        }
        reached &= !has_targets(&ops[i]) && ops[i].code != OP_RETURN;
    }
}

// No lane can be waiting at an instruction that only the one before it leads to.
static void remove_jumps_to_next(Tidier *tidier) {
    Translator *t = tidier->t;
    uint32_t next = t->ops.count;
    for (uint32_t i = t->ops.count; i--;) {
        const Op *op = &t->ops.items[i];
        if (tidier->removed[i])
            continue;
        if (op->code == OP_JUMP && op->targets[0] == (int32_t)next && tidier->entries[next] == 1) {
            tidier->removed[i] = true;
            tidier->entries[next] = 0;
        }
        next = i;
    }
}

static void count_uses(Tidier *tidier) {
    Translator *t = tidier->t;
    for (uint32_t i = 0; i < t->ops.count; i++)
        for (int k = 0; k < 3 && !tidier->removed[i]; k++)
            tidier->uses[t->ops.items[i].operands[k]]++;
}

static void remove_dead_code(Tidier *tidier) {
    Translator *t = tidier->t;
    for (uint32_t i = t->ops.count; i--;) {
        const Op *op = &t->ops.items[i];
        if (tidier->removed[i] || op->code >= FIRST_WITH_EFFECT || tidier->uses[op->result])
            continue;
        tidier->removed[i] = true;
        for (int k = 0; k < 3; k++)
            tidier->uses[op->operands[k]]--;
    }
}

// The instruction that gives the operand of the one at `position`, if that is its only use and the
// two always run together. Else NULL.
static Op *sole_source(const Tidier *tidier, uint32_t position, Register reg) {
    enum { FARTHEST = 8 };
    Translator *t = tidier->t;
    if (tidier->uses[reg] != 1 || info_of(t, reg)->is_phi)
        return NULL;
    for (uint32_t i = position; i && position - i < FARTHEST && !tidier->entries[i]; i--) {
        Op *earlier = &t->ops.items[i - 1];
        if (tidier->removed[i - 1])
            continue;
        if (earlier->result == reg)
            return earlier;
        if (earlier->code >= FIRST_CONTROL)
            break;
    }
    return NULL;
}

static bool is_mentioned(const Op *first, const Op *end, Register reg) {
    for (const Op *op = first; op < end; op++)
        if (op->result == reg || op->operands[0] == reg || op->operands[1] == reg ||
            op->operands[2] == reg)
            return true;
    return false;
}

// A load writes only the active lanes, as a move does, so it can go straight to a phi. Every bounds
// check has this form.
static void fuse_load_and_move(Tidier *tidier, uint32_t position) {
    Op *move = &tidier->t->ops.items[position];
    Op *load = sole_source(tidier, position, move->operands[0]);
    if (!load || load->code != OP_LOAD || is_mentioned(load, move, move->result))
        return;
    load->result = move->result;
    tidier->removed[position] = true;
}

static void fuse_multiply_and_add(Tidier *tidier, uint32_t position) {
    Translator *t = tidier->t;
    Op *sum = &t->ops.items[position];
    for (int k = 0; k < 2; k++) {
        Op *product = sole_source(tidier, position, sum->operands[k]);
        if (!product || product->code != OP_MULTIPLY ||
            info_of(t, product->result)->varying != info_of(t, sum->result)->varying)
            continue;
        bool factors_change = false;
        for (const Op *op = product + 1; op < sum; op++)
            factors_change |=
                op->result == product->operands[0] || op->result == product->operands[1];
        if (factors_change)
            continue;
        *sum = (Op){.code = OP_MULTIPLY_ADD,
                    .wide = sum->wide,
                    .result = sum->result,
                    .operands = {product->operands[0], product->operands[1], sum->operands[!k]}};
        tidier->removed[product - t->ops.items] = true;
        return;
    }
}

// Where lanes can run ahead, any of them may pause between two stretches of straight code. Finds
// the registers that are used in more than one stretch, which must then keep each lane's value.
static void pin_lasting_registers(Tidier *tidier) {
    Translator *t = tidier->t;
    uint32_t *stretches = NEW_ARRAY(t->arena, uint32_t, t->registers.count), stretch = 1;
    for (uint32_t i = 0; i < t->ops.count; i++) {
        const Op *op = &t->ops.items[i];
        stretch += tidier->entries[i] != 0;
        const Register mentioned[] = {op->result, op->operands[0], op->operands[1],
                                      op->operands[2]};
        for (size_t k = 0; k < COUNT_OF(mentioned) && !tidier->removed[i]; k++) {
            RegisterInfo *info = &t->registers.items[mentioned[k]];
            info->pinned |=
                info->is_phi || (stretches[mentioned[k]] && stretches[mentioned[k]] != stretch);
            stretches[mentioned[k]] = stretch;
        }
        stretch += op->code >= FIRST_CONTROL && !tidier->removed[i];
    }
}

static bool would_spoil_other_lanes(const Translator *t, const Op *op) {
    const RegisterInfo *result = info_of(t, op->result);
    return t->runs_ahead && op->code < OP_MOVE && result->pinned && result->varying;
}

static void rewrite(Tidier *tidier) {
    Translator *t = tidier->t;
    const Op *old = t->ops.items;
    uint32_t count = t->ops.count, *positions = NEW_ARRAY(t->arena, uint32_t, count);
    t->ops.items = NEW_ARRAY(t->arena, Op, count);
    t->ops.capacity = count;
    t->ops.count = 0;
    for (uint32_t i = 0; i < count; i++) {
        positions[i] = t->ops.count;
        if (tidier->removed[i])
            continue;
        PUSH(t->arena, t->ops, old[i]);
        if (would_spoil_other_lanes(t, &old[i])) {
            Register passing = new_register(t, info_of(t, old[i].result)->wide, true);
            t->ops.items[t->ops.count - 1].result = passing;
            add_op(t, OP_MOVE, old[i].result, passing, 0, 0);
        }
    }
    for (uint32_t i = 0; i < t->ops.count; i++)
        for (int k = 0; k < 2 && has_targets(&t->ops.items[i]); k++)
            t->ops.items[i].targets[k] = (int32_t)(positions[t->ops.items[i].targets[k]] - i);
    for (uint32_t i = 0; i < t->loops.count; i++) {
        LoopSpan *loop = &t->loops.items[i];
        *loop = (LoopSpan){positions[loop->first], positions[loop->last]};
    }
}

void tidy_ops(Translator *t) {
    Tidier tidier = {t, NEW_ARRAY(t->arena, uint32_t, t->registers.count),
                     NEW_ARRAY(t->arena, bool, t->ops.count),
                     NEW_ARRAY(t->arena, uint32_t, t->ops.count)};
    resolve_targets(&tidier);
    remove_jumps_to_next(&tidier);
    count_uses(&tidier);
    remove_dead_code(&tidier);
    for (uint32_t i = 0; i < t->ops.count; i++) {
        if (!tidier.removed[i] && t->ops.items[i].code == OP_MOVE)
            fuse_load_and_move(&tidier, i);
        else if (!tidier.removed[i] && t->ops.items[i].code == OP_ADD)
            fuse_multiply_and_add(&tidier, i);
    }
    if (t->runs_ahead)
        pin_lasting_registers(&tidier);
    rewrite(&tidier);
}
