// The tree of statements as WGSL, which has no goto and no fall-through.
//
// A jump that ends its construct needs no code. Any other is a `break`, out of a loop or of a
// switch with one case that is put round the construct. To leave several at once it sets a flag:
//
//     loop {                            loop {
//         if (a) continue;                  switch 0 { default {
//         if (b) break;         =>              if a { break; }
//         work();                               if b { leaving = true; break; }
//         continuing { i++; }                   work();
//     }                                     } }
//                                           if leaving { leaving = false; break; }
//                                           i++;
//                                       }
#include "emit/wgsl/writer.h"

#include "spirv/analysis/values.h"
#include "spirv/opcodes.h"

#include <inttypes.h>

// A statement that `break` leaves.
typedef struct Breakable {
    const Node *node;
    struct Breakable *outer;
    const char *flag;                 // for those who leave it from further in; or NULL
    LIST(struct Breakable *) crossed; // those further out that a jump from inside it leaves too
} Breakable;

// Where a list of statements stands.
typedef struct Place {
    const Node *tail; // running off the end goes to the end of this, or round again if it is a loop
    Breakable *breakable;
} Place;

static void write_list(Writer *out, Node *list, Place place);

static bool is_loop_exit(const Join *target) {
    return target->owner->kind == NODE_LOOP && target == &target->owner->end;
}

static const Node *tail_within(const Node *node, const Node *tail) {
    return node->next || node->kind == NODE_LOOP || node->kind == NODE_SWITCH ? node : tail;
}

// Marks, by giving its end a label, each construct that a jump leaves from the middle.
static void find_early_exits(Node *list, const Node *tail) {
    for (Node *node = list; node; node = node->next) {
        if (node->kind == NODE_JUMP && node->target->owner != tail)
            node->target->owner->end.label = "";
        for (int arm = 0; arm < 2; arm++)
            find_early_exits(node->arms[arm], tail_within(node, tail));
        for (uint32_t i = 0; i < node->cases.count; i++)
            find_early_exits(node->cases.items[i]->code, node);
    }
}

static void write_instruction(Writer *out, Inst *inst) {
    if (inst->op == SpvOpVariable)
        writer_declare_variable(out, inst);
    else if (is_access(inst))
        writer_add_access(out, inst);
    else if (inst->op == SpvOpControlBarrier)
        writer_add_barrier(out, inst);
    else if (op_is_subgroup(inst->op))
        writer_add_subgroup_operation(out, inst);
    else if (op_has(inst->op, TRAIT_MOVES) && inst->op != SpvOpBitcast)
        writer_add_move(out, inst);
    else if (!is_access_chain(inst) && inst->op != SpvOpMemoryBarrier &&
             inst_effect(inst) < EFFECT_STRUCTURE)
        writer_add_arithmetic(out, inst);
}

static void note_crossing(Writer *out, Breakable *inner, Breakable *target) {
    for (uint32_t i = 0; i < inner->crossed.count; i++)
        if (inner->crossed.items[i] == target)
            return;
    PUSH(out->arena, inner->crossed, target);
}

static void write_break(Writer *out, const Node *owner, Breakable *innermost) {
    Breakable *target = innermost;
    while (target && target->node != owner)
        target = target->outer;
    if (!target)
        writer_refuse(out->module, NULL, "a jump into another construct");
    if (target != innermost) {
        if (!target->flag) {
            target->flag = writer_name(out, "leaving");
            text_format(&out->prologue, "    var %s: bool;\n", target->flag);
        }
        writer_line(out, "%s = true;", target->flag);
    }
    for (Breakable *inner = innermost; inner != target; inner = inner->outer)
        note_crossing(out, inner, target);
    writer_line(out, "break;");
}

static void write_jump(Writer *out, const Join *target, Place place) {
    const Node *owner = target->owner;
    // A case falls only into the next one. The switch's start holds the name of its counter.
    if (owner->kind == NODE_SWITCH && target != &owner->end)
        writer_line(out, "%s++;", owner->start.label);
    if (owner == place.tail && !is_loop_exit(target))
        return;
    if (owner->kind == NODE_KERNEL)
        writer_line(out, "return;");
    else if (owner->kind == NODE_LOOP && !is_loop_exit(target))
        writer_line(out, "continue;");
    else
        write_break(out, owner, place.breakable);
}

static void pass_on_breaks(Writer *out, const Breakable *left) {
    for (uint32_t i = 0; i < left->crossed.count; i++) {
        const Breakable *target = left->crossed.items[i];
        if (target == left->outer)
            writer_line(out, "if %s { %s = false; break; }", target->flag, target->flag);
        else
            writer_line(out, "if %s { break; }", target->flag);
    }
}

// Writes a list whose `let`s end with it.
static void write_scope(Writer *out, Node *list, Place place) {
    uint32_t outer_end = out->scope_end;
    out->scope_end = 0;
    for (const Node *node = list; node; node = node->next) {
        bool is_block = node->kind == NODE_BLOCK;
        uint32_t last = is_block ? out->structure.blocks[node->block->id].order : node->last_order;
        out->scope_end = MAX(out->scope_end, last);
    }
    write_list(out, list, place);
    out->scope_end = outer_end;
}

// Writes one arm or case of a construct, where a `break` can leave it if need be.
static void write_part(Writer *out, const Node *node, Node *list, Place place) {
    place.tail = tail_within(node, place.tail);
    if (!node->end.label) {
        write_scope(out, list, place);
        return;
    }
    Breakable own = {node, place.breakable};
    writer_open(out, "switch 0 { default");
    write_scope(out, list, (Place){place.tail, &own});
    out->depth--;
    writer_line(out, "} }");
    pass_on_breaks(out, &own);
}

static bool is_empty_arm(const Node *node, int arm) {
    return node->arms[arm]->kind == NODE_JUMP && node->arms[arm]->target == &node->end;
}

static void write_if(Writer *out, const Node *node, Place place) {
    int first = is_empty_arm(node, 0);
    writer_open(out, "if %s%s", first != node->inverted ? "!" : "",
                writer_value(out, operand(node->block->last, 0)));
    write_part(out, node, node->arms[first], place);
    if (!is_empty_arm(node, !first)) {
        out->depth--;
        writer_open(out, "} else");
        write_part(out, node, node->arms[!first], place);
    }
    writer_close(out);
}

// A counter says which case is to run, and each case is an `if` on it.
static void write_switch(Writer *out, Node *node, Place place) {
    Inst *selector = operand(node->block->last, 0);
    const char *value = writer_value(out, selector);
    const char *counter = node->start.label = writer_name(out, "case");
    for (uint32_t i = 0; i < node->cases.count; i++)
        if (node->cases.items[i]->is_default)
            writer_line(out, "var %s = %uu;", counter, i);
    for (uint32_t i = 0; i < node->cases.count; i++)
        for (uint32_t k = 0; k < node->cases.items[i]->values.count; k++)
            writer_line(out, "if %s == %" PRIu64 "%s { %s = %uu; }", value,
                        node->cases.items[i]->values.items[k],
                        type_bits(selector->type) == 64 ? "lu" : "u", counter, i);
    for (uint32_t i = 0; i < node->cases.count; i++) {
        writer_open(out, "if %s == %uu", counter, i);
        write_part(out, node, node->cases.items[i]->code, place);
        writer_close(out);
    }
}

static void write_loop(Writer *out, const Node *node, Place place) {
    Breakable own = {node, place.breakable};
    writer_open(out, "loop");
    if (!node->end.arrivals) // WGSL refuses a loop that it can see to be endless
        writer_line(out, "if %s != 0u { return; }", writer_zero(out));
    write_scope(out, node->arms[0], (Place){node, &own});
    writer_close(out);
    pass_on_breaks(out, &own);
}

static void write_node(Writer *out, Node *node, Place place) {
    switch (node->kind) {
    case NODE_BLOCK:
        EACH_CHILD (inst, node->block)
            write_instruction(out, inst);
        break;
    case NODE_JUMP:
        write_jump(out, node->target, place);
        break;
    case NODE_IF:
        write_if(out, node, place);
        break;
    case NODE_SWITCH:
        write_switch(out, node, place);
        break;
    case NODE_LOOP:
        write_loop(out, node, place);
        break;
    case NODE_BODY:
        // Without braces, what it defines can still be seen by the rest of the loop.
        if (node->end.label)
            write_part(out, node, node->arms[0], place);
        else
            write_list(out, node->arms[0], (Place){tail_within(node, place.tail), place.breakable});
        break;
    case NODE_KERNEL:
        write_scope(out, node->arms[0], (Place){node});
        break;
    }
}

static void write_list(Writer *out, Node *list, Place place) {
    for (Node *node = list; node; node = node->next)
        write_node(out, node, place);
}

void writer_add_flow(Writer *out) {
    Node *kernel = out->structure.kernel;
    find_early_exits(kernel->arms[0], kernel);
    write_node(out, kernel, (Place){0});
}
