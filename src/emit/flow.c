// Control flow.
//
// A construct is plain C unless it is masked. In a masked one the lanes of a vector, or the threads
// of a warp, all take each way that any of them needs, and `active` says whose way it is. Those
// that jump wait at their target while the rest go on. No code runs with none active.
#include "emit/emitter.h"

#include "spirv/opcodes.h"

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

Scalar *c_any(Emitter *out, Scalar *mask) {
    Code *code = out->code;
    if (out->stepping == STEP_WARP)
        return APPLY(code, KIND_BOOL, "__any_sync(warp, $0)", mask);
    const char *all = code_join(code, code_use(mask), " | ");
    return code_term(
        code, KIND_BOOL, false,
        arena_format(code->arena, "any_%s(%s)", code_type(code, KIND_BOOL, true), all));
}

static const char *any_active(Emitter *out) {
    return c_any(out, out->active)->text;
}

// Sets a fact about a construct that was needed ahead of it.
static void learn(Emitter *out, bool *fact) {
    out->stale |= !*fact;
    *fact = true;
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
        out->parted = context.skip && !c_all_active(out);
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
    bool parted = false;
    for (Node *left = jump->parent; left != owner; left = left->parent) {
        parted |= left->masked;
        if (parted)
            learn(out, &left->leaks);
    }
    if (parted && owner->kind != NODE_KERNEL)
        learn(out, &owner->masked);
}

static void jump(Emitter *out, const Node *node, Context context) {
    Join *target = node->target;
    const Node *owner = target->owner;
    note_jump(out, node);
    if (target == &owner->start) {
        open_guard(out, context);
        out->parted = context.skip && !c_all_active(out);
        c_assign_back_edge(out, node->block, owner->block);
        close_guard(out, context);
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

// What a round does shows only once it is written, so a change means writing the kernel again.
static void rounds(Emitter *out, Node *node, Context context) {
    uint32_t polls = out->polls, epoch = out->code->epoch, guesses = out->speculation.count;
    out->speculation.allowed &= !node->commits;
    Inst *stride = c_is_host(out) ? c_find_stride(out, node) : NULL;
    Scalar *outer_stride = out->stride;
    node->strides = stride;
    out->stride = stride && (stride->op == SpvOpConstant || out->values[stride->id].parts)
                      ? c_scalar(out, stride)
                      : NULL;
    c_count_carried(out, node);
    code_open(out->code, "for (;;)");
    c_poll_stop(out, node);
    if (out->options->serial_groups && !node->holds_loop) {
        code_line(out->code, "keep_loop_scalar();");
        if (out->local_size[0] == 1)
            code_line(out->code, "if (never_true()) break;");
    }
    c_begin_round(out, node);
    statements(out, node->arms[0], context);
    code_close(out->code);
    out->stride = outer_stride;
    if (out->polls != polls && out->turns.spinning)
        learn(out, &node->spins);
    if (out->code->epoch != epoch)
        learn(out, &node->suspends);
    if (out->speculation.count != guesses && !out->speculation.allowed)
        learn(out, &node->commits);
}

static void loop(Emitter *out, Node *node, Context context) {
    Code *code = out->code;
    Cost outside = out->cost;
    out->cost.rounds *= 16;
    out->cost.idling *= node->masked ? 2 : 1;
    uint32_t hint = code->lines.count, operations = code->operations, accesses = out->accesses;
    PUSH(code->arena, code->lines, (Line){.depth = code->depth});
    context.fall = &node->start;
    context.breakable = node;
    rounds(out, node, context);
    code->lines.items[hint].text =
        c_unroll(out, node, code->operations - operations, out->accesses != accesses);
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

// `known` is what is known of `lanes` as the code is written.
static void masked_arm(Emitter *out, Node *code, Scalar *lanes, Lanes known, Context context) {
    if (code->kind == NODE_JUMP) {
        note_jump(out, code);
        wait_at(out, code->target, lanes);
        return;
    }
    out->cost.forks++;
    Join end = {0};
    context.fall = context.skip = &end;
    code_assign(out->code, out->active, lanes);
    Lanes outside = out->lanes;
    c_set_lanes(out, known);
    if (known.exact)
        code_open(out->code, "");
    else
        code_if(out->code, any_active(out));
    statements(out, code, context);
    code_close(out->code);
    c_set_lanes(out, outside);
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
        masked_arm(out, node->cases.items[i]->code, node->cases.items[i]->start.waiting, out->lanes,
                   context);
}

static void masked_construct(Emitter *out, Node *node, Scalar *condition, Context context) {
    Code *code = out->code;
    Lanes known[2];
    for (uint32_t arm = 0; arm < 2; arm++)
        known[arm] = c_lanes_where(out, condition, arm == node->inverted);
    out->lanes.exact = false;
    bool varying = out->active->varying;
    Scalar *before = code_define(code, KIND_BOOL, varying, code_use(out->active));
    node->end.waiting = node->escapes ? code_variable(code, KIND_BOOL, varying, "0") : NULL;
    if (node->kind == NODE_IF) {
        code_keep(code, condition);
        for (uint32_t arm = 0; arm < 2; arm++)
            masked_arm(out, node->arms[arm],
                       APPLY(code, KIND_BOOL, arm == node->inverted ? "$0 && $1" : "$0 && !$1",
                             before, condition),
                       known[arm], context);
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
    else if (node->escapes)
        code_line(code, "if (!%s) %s", any_active(out), skip_statement(out, context));
}

// Whether nothing leads to a body's end but its last statement.
static bool runs_straight(const Node *body) {
    const Node *last = body->arms[0];
    while (last->next)
        last = last->next;
    return body->end.arrivals == only_leads_to(last, &body->end);
}

static void plain_construct(Emitter *out, Node *node, Scalar *condition, int sole_arm,
                            Context context) {
    Context inside = context;
    inside.voting = false;
    open_guard(out, context);
    if (sole_arm >= 0) {
        inside.fall = &node->end;
        statements(out, node->arms[sole_arm], inside);
        c_take_arm(out, node, node->arms[sole_arm]);
    } else if (node->kind == NODE_IF) {
        plain_if(out, node, condition, inside);
    } else if (node->kind == NODE_SWITCH) {
        plain_switch(out, node, condition, inside);
    } else {
        loop_or_body(out, node, inside);
    }
    place_label(out, &node->end);
    close_guard(out, context);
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
    int sole_arm = c_speculate(out, node, condition);
    if (context.voting ? node->cooperative || node->escapes : sole_arm < 0 && c_differs(condition))
        learn(out, &node->masked);
    c_declare_phis(out, node);
    bool exact = out->lanes.exact;
    if (node->masked) {
        masked_construct(out, node, condition, context);
    } else {
        // Its later rounds, or its other arm, lack the lanes that leave it.
        out->lanes.exact &= !node->leaks || sole_arm >= 0;
        plain_construct(out, node, condition, sole_arm, context);
    }
    out->lanes.exact = exact && !node->leaks;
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
    bool partial = out->flat ? threads % code_span(code) : threads % code->lanes;
    Scalar *exists = partial ? APPLY(code, KIND_BOOL, "$0 < $1", c_local_index(out), count)
                             : code_constant(code, KIND_BOOL, true);
    out->active = code_define(code, KIND_BOOL, lanes, code_use_as(code, exists, lanes));
    code_make_per_row(code, out->active);
    if (code->syntax->keeps_names)
        out->active->text = "active";
    out->lanes.exact = lanes && !partial;
}

void c_flow(Emitter *out) {
    Node *kernel = out->structure.kernel;
    Context context = {.fall = &kernel->end, .voting = out->stepping == STEP_WARP};
    c_set_lanes(out, (Lanes){0, code_span(out->code)});
    if (out->turns.threads[0]) {
        c_open_turns(out);
        code_open(out->code, "");
        context.skip = &kernel->end;
    }
    if (out->stepping != STEP_ALONE)
        declare_active(out);
    statements(out, kernel->arms[0], context);
    if (out->turns.threads[0]) {
        code_close(out->code);
        place_label(out, &kernel->end);
        c_close_turns(out);
    }
}
