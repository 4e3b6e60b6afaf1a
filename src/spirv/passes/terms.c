// Copies integer arithmetic from the code into the terms of an IndexModel, which the host can
// evaluate.
#include "spirv/passes/terms.h"

#include "spirv/analysis/range.h"
#include "spirv/analysis/read_flow.h"
#include "spirv/opcodes.h"
#include "spirv/type_layout.h"

enum { MAX_DEPTH = 40, MAX_INVARIANT_DEPTH = 6 };

static uint32_t add_term(Modeller *modeller, Term term) {
    for (uint32_t i = 1; i < modeller->terms.count; i++) {
        const Term *other = &modeller->terms.items[i];
        if (other->kind == term.kind && other->op == term.op && other->a == term.a &&
            other->b == term.b && other->c == term.c)
            return i;
    }
    if (modeller->terms.count == modeller->most_terms)
        return NO_TERM;
    PUSH(modeller->lowering->module->arena, modeller->terms, term);
    return modeller->terms.count - 1;
}

static uint32_t constant(Modeller *modeller, uint32_t value) {
    return add_term(modeller, (Term){TERM_CONSTANT, .a = value});
}

uint32_t term_operation(Modeller *modeller, SpvOp op, uint32_t a, uint32_t b) {
    return a && b ? add_term(modeller, (Term){TERM_OPERATION, op, a, b}) : NO_TERM;
}

uint32_t term_threads(Modeller *modeller, uint32_t axis) {
    return add_term(modeller, (Term){TERM_THREADS, .a = axis});
}

static uint32_t negation(Modeller *modeller, uint32_t condition) {
    return term_operation(modeller, SpvOpIEqual, condition, constant(modeller, 0));
}

static uint32_t logical(Modeller *modeller, TermKind kind, uint32_t a, uint32_t b) {
    uint32_t neutral = constant(modeller, kind == TERM_AND);
    if (a == b || b == neutral)
        return a;
    return a == neutral ? b : add_term(modeller, (Term){kind, .a = a, .b = b});
}

uint32_t term_and(Modeller *modeller, uint32_t a, uint32_t b) {
    return logical(modeller, TERM_AND, a, b);
}

static uint32_t selection(Modeller *modeller, uint32_t condition, uint32_t a, uint32_t b) {
    return condition && (a || b)
               ? add_term(modeller, (Term){TERM_SELECT, .a = condition, .b = a, .c = b})
               : NO_TERM;
}

static uint32_t field_term(Modeller *modeller, const Inst *field, uint32_t component) {
    const Lowering *lowering = modeller->lowering;
    const Lowered *lowered = lowering->lowered;
    const uint32_t *position = lowering->fields.items[literal(field, 0)].position;
    for (uint32_t axis = 0; axis < 3; axis++) {
        if (position == &lowered->group_count[axis])
            return add_term(modeller, (Term){TERM_GROUPS, .a = axis});
        if (position == &lowered->asked[axis])
            return term_threads(modeller, axis);
    }
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        if (position == &lowered->params[i].length)
            return add_term(modeller, (Term){TERM_LENGTH, .a = i});
        if (position == &lowered->params[i].extent)
            return add_term(modeller, (Term){TERM_EXTENT, .a = i, .b = component});
    }
    return NO_TERM;
}

// A loose uniform is one member of a block, and its offsets count from that member.
static uint32_t load_term(Modeller *modeller, const Inst *load, uint32_t component) {
    const Signature *signature = modeller->lowering->signature;
    for (uint32_t i = 0; is_speculable(load) && i < signature->info.param_count; i++) {
        const Param *param = &signature->params[i];
        bool loose = param->member != NO_MEMBER;
        if (param->inst != access_variable(load) ||
            (loose && (!access_depth(load) || literal(access_index(load, 0), 0) != param->member)))
            continue;
        uint32_t offset = 4 * component;
        for (uint32_t position = loose; position < access_depth(load); position++) {
            const Inst *container = access_container(load, position);
            uint32_t index = literal(access_index(load, position), 0);
            if (container->op == SpvOpTypeStruct)
                offset += decorated_value(container, index, SpvDecorationOffset);
            else if (container->op == SpvOpTypeArray)
                offset += index * decorated_value(container, NO_MEMBER, SpvDecorationArrayStride);
            else
                offset += index * 4;
        }
        return add_term(modeller, (Term){TERM_VALUE, .a = i, .b = offset});
    }
    return NO_TERM;
}

static uint32_t input_term(Modeller *modeller, const Inst *value, uint32_t component) {
    if (value->op == OP_LAUNCH_FIELD)
        return field_term(modeller, value, component);
    return value->op == SpvOpLoad && is_int32(type_scalar(value->type))
               ? load_term(modeller, value, component)
               : NO_TERM;
}

static bool is_invariant(const Modeller *modeller, const Inst *value, const Block *loop,
                         int depth) {
    if (!value->parent || !construct_holds(loop, block_of(&modeller->cfg, value->parent)))
        return true;
    if (depth == MAX_INVARIANT_DEPTH || !is_speculable(value))
        return false;
    for (uint32_t i = 0; value->op != SpvOpLoad && i < value->count; i++)
        if (operand(value, i) && !is_invariant(modeller, operand(value, i), loop, depth + 1))
            return false;
    return true;
}

static uint32_t first_value(Modeller *modeller, const Inst *phi, const Block *loop) {
    const Inst *before = loop_preheader(&modeller->cfg, loop);
    return term_at(modeller, phi_value(phi, before), block_of(&modeller->cfg, before));
}

// What is added to a loop's variable in each round, if that is always the same.
static uint32_t step_of(Modeller *modeller, const Inst *phi, const Block *loop) {
    const Inst *next = without_casts(phi_value(phi, loop_latch(&modeller->cfg, loop)));
    for (uint32_t side = 0; next->op == SpvOpIAdd && side < 2; side++)
        if (without_casts(operand(next, side)) == phi &&
            is_invariant(modeller, operand(next, !side), loop, 0))
            return term_at(modeller, operand(next, !side), loop);
    return NO_TERM;
}

static uint32_t last_round_of(Modeller *modeller, const Block *loop) {
    const Block *exit = loop_sole_exit(&modeller->cfg, loop);
    Comparison stays;
    if (!exit ||
        !comparison_of(operand(exit->label->last, 0),
                       operand(exit->label->last, 1) != loop->merge->label, &stays) ||
        stays.small->op != SpvOpPhi || stays.small->parent != loop->label ||
        !is_invariant(modeller, stays.large, loop, 0))
        return NO_TERM;
    uint32_t stop = term_at(modeller, stays.large, loop);
    if (!stays.gap)
        stop = term_operation(modeller, SpvOpIAdd, stop, constant(modeller, 1));
    Term rounds = {TERM_LAST_ROUND, .a = first_value(modeller, stays.small, loop), .c = stop};
    rounds.b = step_of(modeller, stays.small, loop);
    return rounds.a && rounds.b && rounds.c ? add_term(modeller, rounds) : NO_TERM;
}

// Whether a thread is sure to go from one block to the next.
static uint32_t edge_taken(Modeller *modeller, const Inst *label, const Inst *target) {
    const Block *from = block_of(&modeller->cfg, label);
    const Inst *branch = label->last;
    if (!from || !from->reachable)
        return constant(modeller, 0);
    uint32_t condition = branch->op == SpvOpBranch ? constant(modeller, 1) : NO_TERM;
    if (branch->op == SpvOpBranchConditional && operand(branch, 1) != operand(branch, 2)) {
        condition = term_at(modeller, operand(branch, 0), from);
        condition = operand(branch, 1) == target ? condition : negation(modeller, condition);
    }
    return term_and(modeller, term_reached(modeller, from), condition);
}

static uint32_t phi_term(Modeller *modeller, const Inst *phi, const Block *home) {
    if (home->continuing) {
        Term stepped = {TERM_STEPPED, .a = first_value(modeller, phi, home)};
        stepped.b = step_of(modeller, phi, home);
        stepped.c = last_round_of(modeller, home);
        return stepped.a ? add_term(modeller, stepped) : NO_TERM;
    }
    uint32_t term = NO_TERM;
    for (uint32_t i = 0; i < phi->count; i += 2) {
        uint32_t value =
            term_at(modeller, operand(phi, i), block_of(&modeller->cfg, operand(phi, i + 1)));
        term = selection(modeller, edge_taken(modeller, operand(phi, i + 1), home->label), value,
                         term);
    }
    return term;
}

static uint32_t extreme_term(Modeller *modeller, const Inst *inst, const Block *home) {
    uint32_t op = literal(inst, 1);
    bool is_signed = op == GLSLstd450SMin || op == GLSLstd450SMax;
    if (!is_signed && op != GLSLstd450UMin && op != GLSLstd450UMax)
        return NO_TERM;
    uint32_t a = term_at(modeller, operand(inst, 2), home);
    uint32_t b = term_at(modeller, operand(inst, 3), home);
    uint32_t less = term_operation(modeller, is_signed ? SpvOpSLessThan : SpvOpULessThan, a, b);
    bool least = op == GLSLstd450SMin || op == GLSLstd450UMin;
    return selection(modeller, less, least ? a : b, least ? b : a);
}

static uint32_t new_term(Modeller *modeller, const Inst *inst, const Block *home) {
    static const TermKind ids[] = {
        [ID_GLOBAL] = TERM_GLOBAL_ID, [ID_LOCAL] = TERM_LOCAL_ID, [ID_GROUP] = TERM_GROUP_ID};
    SpvOp op = inst->op;
    if (id_of(inst).kind)
        return add_term(modeller, (Term){ids[id_of(inst).kind], .a = id_of(inst).axis});
    if (op == SpvOpPhi)
        return phi_term(modeller, inst, home);
    if (op == SpvOpExtInst)
        return extreme_term(modeller, inst, home);
    if (op == SpvOpCompositeExtract)
        return operand(inst, 0)->type->op == SpvOpTypeVector
                   ? input_term(modeller, operand(inst, 0), literal(inst, 1))
                   : NO_TERM;
    uint32_t traits =
        TRAIT_INTEGER_MATH | TRAIT_SHIFT | TRAIT_BITWISE | TRAIT_INTEGER_COMPARISON | TRAIT_LOGICAL;
    if (!op_has(op, traits) && op != SpvOpSelect)
        return input_term(modeller, inst, 0);
    uint32_t parts[3] = {0};
    for (uint32_t i = 0; i < MIN(inst->count, COUNT_OF(parts)); i++)
        parts[i] = term_at(modeller, operand(inst, i), home);
    if (op == SpvOpSelect)
        return selection(modeller, parts[0], parts[1], parts[2]);
    if (op == SpvOpLogicalNot)
        return negation(modeller, parts[0]);
    if (op == SpvOpLogicalAnd || op == SpvOpLogicalOr)
        return logical(modeller, op == SpvOpLogicalAnd ? TERM_AND : TERM_OR, parts[0], parts[1]);
    return term_operation(modeller, op, parts[0], parts[inst->count > 1]);
}

// A term stands for a value in one round of its loop, which says nothing of it after the loop.
uint32_t term_at(Modeller *modeller, Inst *value, const Block *at) {
    value = without_casts(value);
    uint64_t bits;
    if (!is_int32(value->type) && value->type->op != SpvOpTypeBool)
        return NO_TERM;
    if (constant_value(value, &bits))
        return constant(modeller, bits);
    const Block *home = value->parent ? block_of(&modeller->cfg, value->parent) : NULL;
    const Block *loop = !home ? NULL : home->continuing ? home : home->loop;
    if (!home || (loop && !construct_holds(loop, at)) || modeller->depth == MAX_DEPTH)
        return NO_TERM;
    while (modeller->of_value.count <= value->id)
        PUSH(modeller->lowering->module->arena, modeller->of_value, 0);
    if (!modeller->of_value.items[value->id]) {
        modeller->depth++;
        uint32_t term = new_term(modeller, value, home);
        modeller->of_value.items[value->id] = 1 + term;
        modeller->depth--;
    }
    return modeller->of_value.items[value->id] - 1;
}

uint32_t term_reached(Modeller *modeller, const Block *block) {
    const Cfg *cfg = &modeller->cfg;
    const Block *header = block->dominator;
    if (modeller->of_block[block->index])
        return modeller->of_block[block->index] - 1;
    while (header && header->merge != block && header->construct != block->construct)
        header = header->construct;
    uint32_t term = constant(modeller, block == cfg->blocks);
    if (header && header->merge == block && construct_is_closed(cfg, header)) {
        term = term_reached(modeller, header);
    } else {
        EACH_USE (use, block->label)
            if (is_branch(use->user) && block_of(cfg, use->user->parent) < block)
                term = logical(modeller, TERM_OR, term,
                               edge_taken(modeller, use->user->parent, block->label));
    }
    modeller->of_block[block->index] = 1 + term;
    return term;
}

Modeller modeller_new(Lowering *lowering, uint32_t most_terms) {
    Module *module = lowering->module;
    Modeller modeller = {lowering, find_cfg(module, lowering->function), most_terms};
    modeller.of_block = NEW_ARRAY(module->arena, uint32_t, modeller.cfg.count);
    PUSH(module->arena, modeller.terms, (Term){TERM_UNKNOWN});
    return modeller;
}

IndexModel *modeller_finish(const Modeller *modeller) {
    const Lowering *lowering = modeller->lowering;
    Arena *arena = lowering->module->arena;
    IndexModel *model = NEW(arena, IndexModel);
    model->terms = modeller->terms.items;
    model->term_count = modeller->terms.count;
    model->inputs = NEW_ARRAY(arena, uint32_t, model->term_count);
    for (uint32_t i = 0; i < model->term_count; i++)
        if (model->terms[i].kind >= TERM_LENGTH && model->terms[i].kind <= TERM_GROUPS)
            model->inputs[model->input_count++] = i;
    for (uint32_t axis = 0; axis < 3; axis++)
        model->local_size[axis] = lowering->lowered->local_size[axis];
    return model;
}
