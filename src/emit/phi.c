// Phis as variables.
//
// A block assigns the phis of all its later successors before it branches: those that it does not
// go to are assigned again before they are read. Only a loop's back edge assigns on the edge.
#include "emit/emitter.h"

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
    c_name_value(out, value, inst->name, inst->type);
    return value;
}

static Value phi_variables(Emitter *out, const Inst *phi) {
    Value *value = &out->values[phi->id];
    bool held = holds_lanes(out, out->structure.blocks[phi->parent->id].join);
    if (!value->parts && !value->place)
        *value = variables_for(out, phi, held ? UINT32_MAX : out->varying[phi->id], held);
    return *value;
}

static void assign(Emitter *out, Value variables, Value value, bool blend) {
    if (variables.place)
        c_store(out, *variables.place, value);
    for (uint32_t i = 0; i < variables.count; i++)
        code_assign(out->code, variables.parts[i],
                    blend ? code_choose(out->code, out->active, value.parts[i], variables.parts[i])
                          : value.parts[i]);
}

static Value incoming(Emitter *out, const Inst *phi, const Inst *from) {
    Value variables = phi_variables(out, phi), value = variables;
    for (uint32_t i = 0; i < phi->count; i += 2)
        if (operand(phi, i + 1) == from)
            value = c_operand(out, phi, i);
    for (uint32_t i = 0; i < value.count; i++)
        if (value.parts[i]->varying && !variables.parts[i]->varying) {
            variables.parts[i]->varying = out->stale = true;
            out->varying[phi->id] |= 1U << i;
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
        EACH_PHI(phi, next)
        assign(out, phi_variables(out, phi), incoming(out, phi, block), blend);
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
            if (map_get(&assigned, &part, sizeof part))
                copy.parts[i] = code_define(code, part->kind, part->varying, code_use(part));
            *map_slot(code->arena, &assigned, &variables.parts[i], sizeof part) = out;
        }
        PUSH(code->arena, values, copy);
    }
    uint32_t next = 0;
    EACH_PHI(phi, header)
    assign(out, phi_variables(out, phi), values.items[next++], false);
}
