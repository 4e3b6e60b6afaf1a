// Phis as variables.
//
// A block assigns the phis of all its later successors before it branches: those that it does not
// go to are assigned again before they are read. Only a loop's back edge assigns on the edge.
#include "emit/emitter.h"

#include "spirv/analysis/cfg.h"

#include <string.h>

#define EACH_PHI(phi, block) \
    for (Inst *phi = (block)->first; (phi)->op == SpvOpPhi; (phi) = (phi)->next) /* NOLINT */

// Whether lanes may wait there, with values that others must not overwrite.
static bool holds_lanes(const Emitter *out, const Join *join) {
    return out->stepping == STEP_LANES && join && join->owner->masked &&
           (join->arrivals > 1 || join->owner->kind == NODE_LOOP || join != &join->owner->end);
}

// `varying` has a bit for each scalar.
static Value variables_for(Emitter *out, const Inst *inst, uint32_t varying, bool zeroed) {
    if (c_is_large(out, inst->type))
        return (Value){.place = c_temporary(out, inst->type)};
    Value value = c_zeros(out, inst->type);
    for (uint32_t i = 0; i < value.count; i++)
        value.parts[i] =
            code_variable(out->code, value.parts[i]->kind, varying >> i & 1, zeroed ? "0" : NULL);
    for (uint32_t i = 0; i < value.count; i++)
        if (out->per_row[inst->id] >> i & 1)
            code_make_per_row(out->code, value.parts[i]);
    c_name_value(out, value, inst->name, inst->type);
    return value;
}

// In the fast form of a kernel, the flag that notes a fault is taken never to be set.
static bool stays_false(const Emitter *out, const Inst *phi) {
    return out->speculation.wanted && !out->uneven[phi->id] && phi->type->op == SpvOpTypeBool &&
           phi->name && !strcmp(phi->name, "faulted");
}

static Value phi_variables(Emitter *out, const Inst *phi) {
    Value *value = &out->values[phi->id];
    if (!value->parts && stays_false(out, phi))
        *value = c_zeros(out, phi->type);
    bool held = holds_lanes(out, out->structure.blocks[phi->parent->id].join);
    if (!value->parts && !value->place)
        *value = variables_for(out, phi, held ? UINT32_MAX : out->varying[phi->id], held);
    return *value;
}

static void assign(Emitter *out, Value variables, Value value, bool blend) {
    if (variables.place)
        c_store(out, *variables.place, value);
    if (variables.count == 1 && variables.parts[0]->constant)
        return;
    if (variables.count == 1 && variables.parts[0]->base) {
        if (value.parts[0]->base)
            code_assign(out->code, variables.parts[0]->base, value.parts[0]->base);
        return;
    }
    for (uint32_t i = 0; i < variables.count; i++)
        code_assign(out->code, variables.parts[i],
                    blend ? code_choose(out->code, out->active, value.parts[i], variables.parts[i])
                          : value.parts[i]);
}

// A loop's counter that starts affine is taken to stay so, and only its base is a variable.
static void start_affine(Emitter *out, const Inst *phi, Value first) {
    const Inst *merge = block_merge(phi->parent);
    if (first.count != 1 || !first.parts[0]->base || out->uneven[phi->id] ||
        out->values[phi->id].parts || !merge || merge->op != SpvOpLoopMerge ||
        out->structure.blocks[phi->parent->id].join)
        return;
    Scalar *base = variables_for(out, phi, 0, false).parts[0];
    base->placed = first.parts[0]->placed;
    out->values[phi->id] = c_single(out, c_affine(out, base, first.parts[0]->step));
}

static bool have_same_step(const Scalar *a, const Scalar *b) {
    return b->step && (a->step == b->step ||
                       (a->step->constant && b->step->constant && a->step->bits == b->step->bits));
}

static Value incoming(Emitter *out, const Inst *phi, const Inst *from) {
    Value value = {0};
    for (uint32_t i = 0; i < phi->count; i += 2)
        if (operand(phi, i + 1) == from)
            value = c_operand(out, phi, i);
    start_affine(out, phi, value);
    Value variables = phi_variables(out, phi);
    if (!value.parts && !value.place)
        return variables;
    for (uint32_t i = 0; value.parts && i < value.count; i++) {
        Scalar *variable = variables.parts[i], *part = value.parts[i];
        if (variable->base
                ? !have_same_step(variable, part)
                : variable->constant && !(part->constant && part->bits == variable->bits))
            out->uneven[phi->id] = out->stale = true;
        if (variable->constant)
            continue;
        if (part->varying && !variable->varying) {
            variable->varying = out->stale = true;
            out->varying[phi->id] |= 1U << i;
        }
        if (variable->base && part->base) {
            variable = variable->base;
            part = part->base;
        }
        if (code_is_per_row(part) && !code_is_per_row(variable)) {
            out->per_row[phi->id] |= 1U << i;
            out->stale = true;
        }
    }
    return value;
}

void c_declare_phis(Emitter *out, Node *construct) {
    if (!construct->end.block || !construct->end.arrivals)
        return;
    EACH_PHI(phi, construct->end.block)
    phi_variables(out, phi);
    construct->exits = NULL;
    if (!holds_lanes(out, &construct->end))
        return;
    const InstList *carried = &construct->carried;
    construct->exits = NEW_ARRAY(out->code->arena, Value, carried->count);
    for (uint32_t i = 0; i < carried->count; i++)
        construct->exits[i] = variables_for(out, carried->items[i], UINT32_MAX, true);
}

void c_take_exits(Emitter *out, const Node *construct) {
    for (uint32_t i = 0; construct->exits && i < construct->carried.count; i++)
        out->values[construct->carried.items[i]->id] = construct->exits[i];
}

void c_take_arm(Emitter *out, const Node *branch, const Node *arm) {
    const Node *last = arm;
    while (last->next)
        last = last->next;
    if (!branch->end.block || last->kind != NODE_JUMP || last->target != &branch->end ||
        c_count_jumps(arm, branch, &branch->end) != 1)
        return;
    EACH_PHI(phi, branch->end.block) {
        Inst *value = phi_value(phi, last->block);
        if (value && !c_is_large(out, phi->type))
            out->values[phi->id] = c_value(out, value);
    }
}

void c_assign_phis(Emitter *out, const Inst *block) {
    const BlockPlace *blocks = out->structure.blocks;
    const Node *inside = blocks[block->id].loop;
    Map seen = {0};
    for (uint32_t i = 0; i < block->last->count; i++) {
        const Inst *next = operand(block->last, i);
        if (!next || next->op != SpvOpLabel || (inside && inside->block == next))
            continue;
        void **slot = map_slot(out->code->arena, &seen, &next->id, sizeof next->id);
        if (*slot)
            continue;
        *slot = out;
        const Join *join = blocks[next->id].join;
        // Nothing waits yet when a branch's own header assigns.
        bool blend = holds_lanes(out, join) &&
                     (join->owner->block != block || join->owner->kind == NODE_LOOP);
        EACH_PHI(phi, next) {
            Value value = incoming(out, phi, block);
            assign(out, phi_variables(out, phi), value, blend);
        }
        const Node *loop = blend && join->owner->exits ? join->owner : NULL;
        for (uint32_t k = 0; loop && k < loop->carried.count; k++)
            assign(out, loop->exits[k], c_value(out, loop->carried.items[k]), true);
    }
}

void c_assign_back_edge(Emitter *out, const Inst *block, const Inst *header) {
    Code *code = out->code;
    LIST(Value) values = {0};
    Map assigned = {0};
    // They are assigned all at once, so one that another overwrites first is copied.
    EACH_PHI(phi, header) {
        Value variables = phi_variables(out, phi), value = incoming(out, phi, block);
        Value copy = value.place ? c_load(out, *value.place) : c_value_new(out, value.count);
        for (uint32_t i = 0; i < value.count; i++) {
            Scalar *part = copy.parts[i] = value.parts[i];
            if (part->base && part != variables.parts[i])
                copy.parts[i] = c_affine(
                    out, code_define(code, KIND_U32, false, code_use(part->base)), part->step);
            else if (map_get(&assigned, &part, sizeof part))
                copy.parts[i] = code_define(code, part->kind, part->varying, code_use(part));
            *map_slot(code->arena, &assigned, &variables.parts[i], sizeof part) = out;
        }
        PUSH(code->arena, values, copy);
    }
    uint32_t next = 0;
    EACH_PHI(phi, header)
    assign(out, phi_variables(out, phi), values.items[next++], false);
}
