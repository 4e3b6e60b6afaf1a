// Control flow.
//
// A construct is plain C unless it is masked. In a masked one the lanes of a vector, or the threads
// of a warp, all take each way that any of them needs, and `active` says whose way it is. Those
// that jump wait at their target while the rest go on. No code runs with none active.
#include "emit/emitter.h"

#include "spirv/opcodes.h"

enum { MAX_UNROLLED_ROUNDS = 32, MAX_UNROLLED_OPERATIONS = 4096, MAX_TIGHT_LOOP = 50 };

// What surrounds a list of statements.
typedef struct Context {
    const Join *fall;      // where its end leads
    const Node *breakable; // what `break` leaves
    Join *skip;            // where to go when none is active; NULL to return
    bool voting;           // threads that are not active are here too
} Context;

static void statements(Emitter *out, Node *node, Context context);

static const char *label_of(Emitter *out, Join *join) {
    if (!join->label)
        join->label = code_label(out->code, "next");
    return join->label;
}

static void place_label(Emitter *out, Join *join) {
    if (join->label)
        code_line(out->code, "%s:;", join->label);
    join->label = NULL;
}

static void mask(Emitter *out, Node *construct) {
    out->stale |= !construct->masked;
    construct->masked = true;
}

static const char *any_active(Emitter *out) {
    const char *pattern = out->stepping == STEP_WARP ? "__any_sync(warp, $0)"
                          : out->stepping == STEP_GROUP
                              ? "workgroup_any(poll + get_global_offset(0), ++polls, $0)"
                              : "any_$T($0)";
    return APPLY(out->code, KIND_BOOL, pattern, out->active)->text;
}

static const char *skip_statement(Emitter *out, Context context) {
    return context.skip ? arena_format(out->code->arena, "goto %s;", label_of(out, context.skip))
                        : "return;";
}

static void open_guard(Emitter *out, Context context) {
    if (context.voting)
        code_if(out->code, code_use(out->active));
}

static void close_guard(Emitter *out, Context context) {
    if (context.voting)
        code_close(out->code);
}

static void run_block(Emitter *out, const Inst *block, Context context) {
    out->members = NULL;
    EACH_CHILD (inst, block)
        if (context.voting && op_is_subgroup(inst->op) && !out->members)
            out->members = code_variable(
                out->code, KIND_U32, false,
                APPLY(out->code, KIND_U32, "__ballot_sync(warp, $0)", out->active)->text);
    open_guard(out, context);
    EACH_CHILD (inst, block) {
        // Threads that have returned still count at a barrier.
        if (inst->op == SpvOpControlBarrier)
            close_guard(out, context);
        out->parted = context.skip;
        c_instruction(out, inst);
        if (inst->op == SpvOpControlBarrier)
            open_guard(out, context);
    }
    c_assign_phis(out, block);
    close_guard(out, context);
}

static void wait_at(Emitter *out, const Join *join, Scalar *lanes) {
    if (join->waiting)
        code_assign(out->code, join->waiting,
                    APPLY(out->code, KIND_BOOL, "$0 || $1", join->waiting, lanes));
}

// Lanes that leave a masked construct run ahead of others, so they must wait where they land.
static void note_jump(Emitter *out, const Node *jump) {
    Node *owner = jump->target->owner;
    for (const Node *left = jump->parent; left != owner; left = left->parent)
        if (left->masked && owner->kind != NODE_KERNEL)
            mask(out, owner);
}

static void jump(Emitter *out, const Node *node, Context context) {
    Join *target = node->target;
    const Node *owner = target->owner;
    note_jump(out, node);
    if (target == &owner->start) {
        open_guard(out, context);
        out->parted = context.skip;
        c_assign_back_edge(out, node->block, owner->block);
        close_guard(out, context);
        if (context.voting && out->stepping == STEP_GROUP)
            code_line(out->code, "if (!%s) %s", any_active(out), skip_statement(out, context));
        if (target != context.fall)
            code_line(out->code, "continue;");
    } else if (owner->masked || owner->kind == NODE_KERNEL) {
        wait_at(out, target, out->active);
        if (context.fall != (context.skip ? context.skip : target))
            code_line(out->code, "%s", skip_statement(out, context));
    } else if (target != context.fall) {
        if (target == &owner->end && owner == context.breakable)
            code_line(out->code, "break;");
        else
            code_line(out->code, "goto %s;", label_of(out, target));
    }
}

static bool only_leads_to(const Node *code, const Join *join) {
    return code->kind == NODE_JUMP && code->target == join;
}

static void plain_if(Emitter *out, Node *node, Scalar *condition, Context context) {
    Code *code = out->code;
    bool swap = only_leads_to(node->arms[0], &node->end);
    if (swap != node->inverted)
        condition = APPLY(code, KIND_BOOL, "!$0", condition);
    context.fall = &node->end;
    code_if(code, code_use(condition));
    statements(out, node->arms[swap], context);
    if (!only_leads_to(node->arms[!swap], &node->end)) {
        code_else(code);
        statements(out, node->arms[!swap], context);
    }
    code_close(code);
}

static void plain_switch(Emitter *out, Node *node, Scalar *selector, Context context) {
    Code *code = out->code;
    context.breakable = node;
    code_open(code, arena_format(code->arena, "switch (%s)", code_use(selector)));
    for (uint32_t i = 0; i < node->cases.count; i++) {
        Case *item = node->cases.items[i];
        place_label(out, &item->start);
        Text labels = text_new(code->arena);
        for (uint32_t k = 0; k < item->values.count; k++)
            text_format(&labels, "%scase %s:", k ? " " : "",
                        code_constant(code, selector->kind, item->values.items[k])->text);
        code_open(code, item->is_default ? "default:" : labels.data);
        context.fall = i + 1 < node->cases.count ? &node->cases.items[i + 1]->start : &node->end;
        statements(out, item->code, context);
        code_close(code);
    }
    code_close(code);
}

static void enclose(Emitter *out, Node *node, const char *head, Context context) {
    code_open(out->code, head);
    statements(out, node->arms[0], context);
    code_close(out->code);
}

// The fewest values that one of its counters takes.
static uint64_t most_rounds(Emitter *out, const Node *loop) {
    uint64_t rounds = UINT32_MAX;
    for (Inst *phi = loop->block->first; phi->op == SpvOpPhi; phi = phi->next) {
        const Range *range = out->ranges->loops[phi->id];
        if (range && range->high > range->low)
            rounds = MIN(rounds, (uint64_t)(range->high - range->low));
    }
    return rounds;
}

// GPU compilers for C are less willing to unroll than those for shaders.
static const char *unroll(Emitter *out, const Node *loop, uint32_t size) {
    uint32_t control = literal(loop->block->last->previous, 2);
    if (control & SpvLoopControlDontUnrollMask)
        return "#pragma unroll 1";
    if (!out->ranges)
        return NULL;
    uint64_t rounds = most_rounds(out, loop);
    bool wholly = rounds <= MAX_UNROLLED_ROUNDS && rounds * size <= MAX_UNROLLED_OPERATIONS;
    if (!wholly && (size > MAX_TIGHT_LOOP || loop->cooperative))
        return NULL;
    // So that the loops around it see its new size.
    out->code->operations += wholly ? (rounds - 1) * size : 8 * MAX_TIGHT_LOOP;
    return wholly ? "#pragma unroll" : "#pragma unroll 8";
}

static void loop(Emitter *out, Node *node, Context context) {
    Code *code = out->code;
    Cost outside = out->cost;
    out->cost.rounds *= 16;
    out->cost.idling *= node->masked ? 2 : 1;
    uint32_t hint = code->lines.count, operations = code->operations;
    PUSH(code->arena, code->lines, (Line){.depth = code->depth});
    context.fall = &node->start;
    context.breakable = node;
    enclose(out, node, "for (;;)", context);
    code->lines.items[hint].text = unroll(out, node, code->operations - operations);
    out->cost.rounds = outside.rounds;
    out->cost.idling = outside.idling;
}

static void loop_or_body(Emitter *out, Node *node, Context context) {
    context.fall = node->masked ? context.skip : &node->end;
    if (node->kind == NODE_LOOP)
        loop(out, node, context);
    else
        enclose(out, node, "", context);
}

static void masked_arm(Emitter *out, Node *code, Scalar *lanes, Context context) {
    if (code->kind == NODE_JUMP) {
        note_jump(out, code);
        wait_at(out, code->target, lanes);
        return;
    }
    out->cost.forks++;
    Join end = {0};
    context.fall = context.skip = &end;
    code_assign(out->code, out->active, lanes);
    if (out->stepping == STEP_GROUP)
        code_open(out->code, "");
    else
        code_if(out->code, any_active(out));
    statements(out, code, context);
    code_close(out->code);
    place_label(out, &end);
}

static Scalar *matches(Emitter *out, const Case *item, Scalar *selector, Scalar *others) {
    Code *code = out->code;
    for (uint32_t i = 0; i < item->values.count; i++) {
        Scalar *equal = APPLY(code, KIND_BOOL, "$0 == $1", selector,
                              code_constant(code, selector->kind, item->values.items[i]));
        others = APPLY(code, KIND_BOOL, "$0 || $1", others, equal);
    }
    return others;
}

static void masked_switch(Emitter *out, Node *node, Scalar *selector, Scalar *before,
                          Context context) {
    Code *code = out->code;
    Scalar *none = code_constant(code, KIND_BOOL, false), *rest = before;
    Case *other = NULL;
    for (uint32_t i = 0; i < node->cases.count; i++) {
        Case *item = node->cases.items[i];
        if (item->is_default) {
            other = item;
            continue;
        }
        Scalar *lanes =
            APPLY(code, KIND_BOOL, "$0 && $1", before, matches(out, item, selector, none));
        item->start.waiting = code_keep(code, lanes);
        rest = APPLY(code, KIND_BOOL, "$0 && !$1", rest, lanes);
    }
    if (other)
        other->start.waiting = code_variable(code, KIND_BOOL, before->varying, code_use(rest));
    for (uint32_t i = 0; i < node->cases.count; i++)
        masked_arm(out, node->cases.items[i]->code, node->cases.items[i]->start.waiting, context);
}

static void masked_construct(Emitter *out, Node *node, Scalar *condition, Context context) {
    Code *code = out->code;
    bool varying = out->active->varying;
    Scalar *before = code_define(code, KIND_BOOL, varying, code_use(out->active));
    node->end.waiting = node->escapes ? code_variable(code, KIND_BOOL, varying, "0") : NULL;
    if (node->kind == NODE_IF) {
        code_keep(code, condition);
        for (uint32_t arm = 0; arm < 2; arm++)
            masked_arm(out, node->arms[arm],
                       APPLY(code, KIND_BOOL, arm == node->inverted ? "$0 && $1" : "$0 && !$1",
                             before, condition),
                       context);
    } else if (node->kind == NODE_SWITCH) {
        masked_switch(out, node, code_keep(code, condition), before, context);
    } else {
        Join end = {0};
        Context inside = context;
        inside.skip = &end;
        loop_or_body(out, node, inside);
        place_label(out, &end);
    }
    c_take_exits(out, node);
    code_assign(code, out->active, node->escapes ? node->end.waiting : before);
    if (!node->end.arrivals)
        code_line(code, "%s", skip_statement(out, context));
    else if (node->escapes && out->stepping != STEP_GROUP)
        code_line(code, "if (!%s) %s", any_active(out), skip_statement(out, context));
}

// Whether nothing leads to a body's end but its last statement.
static bool runs_straight(const Node *body) {
    const Node *last = body->arms[0];
    while (last->next)
        last = last->next;
    return body->end.arrivals == only_leads_to(last, &body->end);
}

static void construct(Emitter *out, Node *node, Context context) {
    if (node->kind == NODE_BODY && runs_straight(node)) {
        context.fall = &node->end;
        statements(out, node->arms[0], context);
        return;
    }
    bool branches = node->kind == NODE_IF || node->kind == NODE_SWITCH;
    Scalar *condition = branches ? c_scalar(out, operand(node->block->last, 0))
                                 : code_constant(out->code, KIND_BOOL, true);
    if (context.voting ? node->cooperative || node->escapes : condition->varying)
        mask(out, node);
    c_declare_phis(out, node);
    if (node->masked) {
        masked_construct(out, node, condition, context);
        return;
    }
    Context inside = context;
    inside.voting = false;
    open_guard(out, context);
    if (node->kind == NODE_IF)
        plain_if(out, node, condition, inside);
    else if (node->kind == NODE_SWITCH)
        plain_switch(out, node, condition, inside);
    else
        loop_or_body(out, node, inside);
    place_label(out, &node->end);
    close_guard(out, context);
}

static void statements(Emitter *out, Node *node, Context context) {
    for (; node; node = node->next)
        if (node->kind == NODE_BLOCK)
            run_block(out, node->block, context);
        else if (node->kind == NODE_JUMP)
            jump(out, node, context);
        else
            construct(out, node, context);
}

static void declare_active(Emitter *out) {
    Code *code = out->code;
    uint32_t threads = c_workgroup_threads(out);
    Scalar *count = code_constant(code, KIND_U32, threads);
    bool lanes = out->stepping == STEP_LANES;
    if (out->stepping == STEP_WARP)
        code_line(code, "const u32 warp = %s;",
                  threads % 32 ? APPLY(code, KIND_U32, "low_bits_u32($1 - ($0 & ~31u))",
                                       c_local_index(out), count)
                                     ->text
                               : "~0u");
    if (out->stepping == STEP_GROUP)
        text_add(&out->variables, "    local u32 poll[1];\n    u32 polls = 0;\n");
    Scalar *exists = threads % code->lanes
                         ? APPLY(code, KIND_BOOL, "$0 < $1", c_local_index(out), count)
                         : code_constant(code, KIND_BOOL, true);
    out->active = code_define(code, KIND_BOOL, lanes, code_use_as(code, exists, lanes));
    out->active->text = "active";
}

void c_flow(Emitter *out) {
    Code *code = out->code;
    Node *kernel = out->structure.kernel;
    Context context = {.fall = &kernel->end, .voting = out->stepping >= STEP_WARP};
    if (out->in_turn) {
        code_open(code, arena_format(code->arena, "for (u32 turn = 0; turn < %u; turn++)",
                                     (uint32_t)divide_up(c_workgroup_threads(out), code->lanes)));
        context.skip = &kernel->end;
    }
    if (out->stepping != STEP_ALONE)
        declare_active(out);
    statements(out, kernel->arms[0], context);
    place_label(out, &kernel->end);
    if (out->in_turn)
        code_close(code);
}
