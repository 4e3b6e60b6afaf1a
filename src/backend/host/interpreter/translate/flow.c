// Blocks, the edges between them, and phis.
//
// Most instructions write all lanes, active or not, which is what makes them cheap. So a value that
// must outlive a lane's pause is moved, for that lane alone, on the edge that the lane takes: to a
// phi; or, where it leaves a loop that others go on with, to a register for use after the loop.
#include "backend/host/interpreter/translate/translator.h"

typedef struct LiveOut {
    Inst *inst;
    Value kept;
} LiveOut;

typedef struct BlockState {
    Label label;
    const Block *ended_loop; // the header of the loop that this is the merge of
    // Of a loop's header.
    Label back_edge;
    Inst *latch;
    LIST(LiveOut) live_outs;
} BlockState;

typedef struct Flow {
    Translator *t;
    BlockState *blocks;
    // By a large phi's id: where edges leave its value. It takes a copy when its block starts,
    // since the edge may also read the value that it had before.
    const Place **arriving;
} Flow;

static void find_live_outs(Flow *flow, const Block *block, Inst *inst) {
    Translator *t = flow->t;
    for (const Block *loop = block->continuing ? block : block->loop; loop; loop = loop->loop) {
        bool escapes = false;
        EACH_USE (use, inst) {
            const Block *at = block_of(&t->cfg, use->user->parent);
            bool exit_phi = use->user->op == SpvOpPhi && at == loop->merge;
            escapes |= at && !construct_holds(loop, at) && !exit_phi;
        }
        if (!escapes)
            return;
        PUSH(t->arena, flow->blocks[loop->index].live_outs, (LiveOut){inst});
    }
}

static Value phi_registers(Translator *t, Inst *phi) {
    Value *value = &t->values[phi->id];
    if (value->parts)
        return *value;
    bool varying = t->runs_ahead || t->dependence.values[phi->id] & t->varying_flags;
    *value = new_value(t, scalar_count(t, phi->type));
    for (uint32_t i = 0; i < value->count; i++)
        value->parts[i] = new_register(t, is_wide(scalar_type_at(t, phi->type, i)), varying);
    return *value;
}

static Place arrival_place(Flow *flow, Inst *phi) {
    if (!flow->arriving[phi->id])
        flow->arriving[phi->id] = value_at(flow->t, new_private(flow->t, phi->type)).place;
    return *flow->arriving[phi->id];
}

// No lane that is outside a loop needs its header's phis, so those can be written for all lanes.
static void set_phi(Translator *t, const Block *block, Register phi, Register value) {
    move_to_phi(t, phi, value);
    if (block->continuing && !t->runs_ahead)
        t->ops.items[t->ops.count - 1].code = OP_COPY;
}

static bool is_among(const Register *registers, uint32_t count, Register wanted) {
    while (count && registers[count - 1] != wanted)
        count--;
    return count;
}

static void move_to_phis(Flow *flow, Inst *from, const Block *to) {
    Translator *t = flow->t;
    LIST(Register) phis = {0}, values = {0};
    for (Inst *phi = to->label->first; phi->op == SpvOpPhi; phi = phi->next) {
        Value value = value_of(t, phi_value(phi, from));
        if (value.place) {
            store_value(t, arrival_place(flow, phi), value);
            continue;
        }
        for (uint32_t i = 0; i < value.count; i++) {
            PUSH(t->arena, phis, phi_registers(t, phi).parts[i]);
            PUSH(t->arena, values, value.parts[i]);
        }
    }
    // The moves happen as if at once, so a phi that a later one reads is saved first.
    for (uint32_t i = 0; to->continuing && i < phis.count; i++)
        if (info_of(t, values.items[i])->is_phi && is_among(phis.items, i, values.items[i]))
            values.items[i] = compute(t, OP_COPY, values.items[i], 0);
    for (uint32_t i = 0; i < phis.count; i++)
        if (phis.items[i] != values.items[i])
            set_phi(t, to, phis.items[i], values.items[i]);
}

static void keep_live_outs(Flow *flow, const Block *loop) {
    Translator *t = flow->t;
    BlockState *state = &flow->blocks[loop->index];
    bool lanes_part = t->dependence.exits[loop->index] & t->varying_flags;
    for (uint32_t i = 0; i < state->live_outs.count; i++) {
        LiveOut *live_out = &state->live_outs.items[i];
        Value value = t->values[live_out->inst->id];
        if (!live_out->kept.parts)
            live_out->kept = new_value(t, value.count);
        for (uint32_t k = 0; k < value.count; k++) {
            RegisterInfo info = *info_of(t, value.parts[k]);
            Register *kept = &live_out->kept.parts[k];
            if (!*kept)
                *kept = info.constant ? value.parts[k]
                                      : new_register(t, info.wide, info.varying || lanes_part);
            if (!info.constant)
                move_to_phi(t, *kept, value.parts[k]);
        }
    }
}

// The loop that an edge breaks out of, or NULL.
static const Block *loop_left(const Flow *flow, const Block *from, const Block *to) {
    const Block *loop = flow->blocks[to->index].ended_loop;
    return loop && construct_holds(loop, from) ? loop : NULL;
}

static bool edge_has_moves(const Flow *flow, const Block *from, const Block *to) {
    const Block *loop = loop_left(flow, from, to);
    return to > from && (to->label->first->op == SpvOpPhi ||
                         (loop && flow->blocks[loop->index].live_outs.count));
}

// Where an edge leads once its moves are done.
static Label destination(Flow *flow, const Block *from, const Block *to) {
    BlockState *state = &flow->blocks[to->index];
    if (to > from)
        return state->label;
    state->latch = from->label;
    return state->back_edge;
}

static void follow_edge(Flow *flow, const Block *from, const Block *to) {
    if (to > from)
        move_to_phis(flow, from->label, to);
    if (loop_left(flow, from, to))
        keep_live_outs(flow, loop_left(flow, from, to));
    add_jump(flow->t, OP_JUMP, destination(flow, from, to));
}

typedef struct Edge {
    const Block *to;
    Label label;
} Edge;

typedef LIST(Edge) EdgeList;

// An edge with moves gets code of its own, after the branch.
static Label edge_label(Flow *flow, EdgeList *edges, const Block *from, Inst *target) {
    const Block *to = block_of(&flow->t->cfg, target);
    if (!edge_has_moves(flow, from, to))
        return destination(flow, from, to);
    for (uint32_t i = 0; i < edges->count; i++)
        if (edges->items[i].to == to)
            return edges->items[i].label;
    Label label = new_label(flow->t);
    PUSH(flow->t->arena, *edges, (Edge){to, label});
    return label;
}

static void translate_switch(Flow *flow, EdgeList *edges, const Block *block, Inst *inst) {
    Translator *t = flow->t;
    Inst *type = operand(inst, 0)->type;
    uint32_t words = is_wide(type) ? 2 : 1;
    for (uint32_t i = 2; i < inst->count; i += words + 1) {
        uint64_t value = literal(inst, i) | (words > 1 ? (uint64_t)literal(inst, i + 1) << 32 : 0);
        Register matches =
            compute(t, OP_EQUAL, scalar_of(t, operand(inst, 0)), scalar_constant(t, type, value));
        Label next = new_label(t);
        add_branch(t, matches, edge_label(flow, edges, block, operand(inst, i + words)), next);
        place_label(t, next);
    }
    add_jump(t, OP_JUMP, edge_label(flow, edges, block, operand(inst, 1)));
}

static void translate_terminator(Flow *flow, const Block *block, Inst *inst) {
    Translator *t = flow->t;
    EdgeList edges = {0};
    if (inst->op == SpvOpBranch) {
        follow_edge(flow, block, block_of(&t->cfg, operand(inst, 0)));
    } else if (inst->op == SpvOpBranchConditional) {
        Label if_true = edge_label(flow, &edges, block, operand(inst, 1));
        Label if_false = edge_label(flow, &edges, block, operand(inst, 2));
        add_branch(t, scalar_of(t, operand(inst, 0)), if_true, if_false);
    } else if (inst->op == SpvOpSwitch) {
        translate_switch(flow, &edges, block, inst);
    } else {
        add_op(t, OP_RETURN, 0, 0, 0, 0);
    }
    for (uint32_t i = 0; i < edges.count; i++) {
        place_label(t, edges.items[i].label);
        follow_edge(flow, block, edges.items[i].to);
    }
}

// The back edge comes after all else in the loop, so that no lane waits inside while it repeats.
static void end_loop(Flow *flow, const Block *header) {
    Translator *t = flow->t;
    BlockState *state = &flow->blocks[header->index];
    if (state->latch) {
        place_label(t, state->back_edge);
        move_to_phis(flow, state->latch, header);
        PUSH(t->arena, t->loops, (LoopSpan){t->labels.items[state->label], t->ops.count});
        add_jump(t, t->spins[header->index] ? OP_REPEAT_SPINNING : OP_REPEAT, state->label);
        t->code->interpreted.has_loops = true;
    }
    for (uint32_t i = 0; i < state->live_outs.count; i++)
        if (state->live_outs.items[i].kept.count)
            t->values[state->live_outs.items[i].inst->id] = state->live_outs.items[i].kept;
}

static void translate_block(Flow *flow, const Block *block) {
    Translator *t = flow->t;
    place_label(t, flow->blocks[block->index].label);
    EACH_CHILD (inst, block->label) {
        if (inst == block->label->last)
            translate_terminator(flow, block, inst);
        else if (inst->op != SpvOpPhi)
            translate_instruction(t, inst);
        else if (is_large(t, inst->type))
            t->values[inst->id] = load_value(t, arrival_place(flow, inst));
        if (inst->type && !is_access_chain(inst))
            find_live_outs(flow, block, inst);
    }
}

void translate_blocks(Translator *t) {
    Flow flow = {t, NEW_ARRAY(t->arena, BlockState, t->cfg.count),
                 NEW_ARRAY(t->arena, const Place *, t->module->bound)};
    const Block *end = t->cfg.blocks + t->cfg.count;
    for (const Block *block = t->cfg.blocks; block < end; block++) {
        flow.blocks[block->index].label = new_label(t);
        if (block->continuing) {
            flow.blocks[block->index].back_edge = new_label(t);
            flow.blocks[block->merge->index].ended_loop = block;
        }
    }
    for (const Block *block = t->cfg.blocks; block < end; block++) {
        if (flow.blocks[block->index].ended_loop)
            end_loop(&flow, flow.blocks[block->index].ended_loop);
        if (block->reachable)
            translate_block(&flow, block);
    }
}
