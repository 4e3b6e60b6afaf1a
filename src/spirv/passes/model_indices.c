// Copies a kernel's index arithmetic into an IndexModel, which the host can evaluate.
//
// An error before the launch is better than one after it, since nothing has been overwritten. The
// pass changes no code. From
//
//     if (id.x < arrayLength(&c)) { c[id.x] = a[2 * id.x] + x[columns[id.x]]; }
//
// it keeps "a[2 * id.x], reached if id.x < c_length, and its value is used", and likewise for
// columns. The store is proved to be inside, and the index into x is unknown.
#include "spirv/analysis/range.h"
#include "spirv/index_model.h"
#include "spirv/opcodes.h"
#include "spirv/passes/bounds.h"
#include "spirv/type_layout.h"

enum { UNKNOWN = 0, MAX_DEPTH = 40, MAX_INVARIANT_DEPTH = 6 };

typedef struct Modeller {
    Lowering *lowering;
    Cfg cfg;
    LIST(Term) terms;
    LIST(ModelAccess) accesses;
    uint32_t *of_value; // by Inst.id: 1 + its term, or 0 until it is asked for
    uint32_t *of_block; // by Block.index: likewise, for whether it is reached
    uint32_t bound, depth;
} Modeller;

static uint32_t add_term(Modeller *modeller, Term term) {
    for (uint32_t i = 1; i < modeller->terms.count; i++) {
        const Term *other = &modeller->terms.items[i];
        if (other->kind == term.kind && other->op == term.op && other->a == term.a &&
            other->b == term.b && other->c == term.c)
            return i;
    }
    if (modeller->terms.count == MAX_TERMS)
        return UNKNOWN;
    PUSH(modeller->lowering->module->arena, modeller->terms, term);
    return modeller->terms.count - 1;
}

static uint32_t constant(Modeller *modeller, uint32_t value) {
    return add_term(modeller, (Term){TERM_CONSTANT, .a = value});
}

static uint32_t operation(Modeller *modeller, SpvOp op, uint32_t a, uint32_t b) {
    return a && b ? add_term(modeller, (Term){TERM_OPERATION, op, a, b}) : UNKNOWN;
}

static uint32_t negation(Modeller *modeller, uint32_t condition) {
    return operation(modeller, SpvOpIEqual, condition, constant(modeller, 0));
}

static uint32_t logical(Modeller *modeller, TermKind kind, uint32_t a, uint32_t b) {
    uint32_t neutral = constant(modeller, kind == TERM_AND);
    if (a == b || b == neutral)
        return a;
    return a == neutral ? b : add_term(modeller, (Term){kind, .a = a, .b = b});
}

static uint32_t selection(Modeller *modeller, uint32_t condition, uint32_t a, uint32_t b) {
    return condition && (a || b)
               ? add_term(modeller, (Term){TERM_SELECT, .a = condition, .b = a, .c = b})
               : UNKNOWN;
}

static uint32_t field_term(Modeller *modeller, const Inst *field, uint32_t component) {
    const Lowering *lowering = modeller->lowering;
    const Lowered *lowered = lowering->lowered;
    const uint32_t *position = lowering->fields.items[literal(field, 0)].position;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (position == &lowered->group_count[axis])
            return add_term(modeller, (Term){TERM_GROUPS, .a = axis});
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++) {
        if (position == &lowered->params[i].length)
            return add_term(modeller, (Term){TERM_LENGTH, .a = i});
        if (position == &lowered->params[i].extent)
            return add_term(modeller, (Term){TERM_EXTENT, .a = i, .b = component});
    }
    return UNKNOWN;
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
    return UNKNOWN;
}

static uint32_t input_term(Modeller *modeller, const Inst *value, uint32_t component) {
    if (value->op == OP_LAUNCH_FIELD)
        return field_term(modeller, value, component);
    return value->op == SpvOpLoad && is_int32(type_scalar(value->type))
               ? load_term(modeller, value, component)
               : UNKNOWN;
}

static uint32_t term_at(Modeller *modeller, Inst *value, const Block *at);
static uint32_t reached(Modeller *modeller, const Block *block);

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
    return UNKNOWN;
}

static uint32_t last_round_of(Modeller *modeller, const Block *loop) {
    const Block *exit = loop_sole_exit(&modeller->cfg, loop);
    Comparison stays;
    if (!exit ||
        !comparison_of(operand(exit->label->last, 0),
                       operand(exit->label->last, 1) != loop->merge->label, &stays) ||
        stays.small->op != SpvOpPhi || stays.small->parent != loop->label ||
        !is_invariant(modeller, stays.large, loop, 0))
        return UNKNOWN;
    uint32_t stop = term_at(modeller, stays.large, loop);
    if (!stays.gap)
        stop = operation(modeller, SpvOpIAdd, stop, constant(modeller, 1));
    Term rounds = {TERM_LAST_ROUND, .a = first_value(modeller, stays.small, loop), .c = stop};
    rounds.b = step_of(modeller, stays.small, loop);
    return rounds.a && rounds.b && rounds.c ? add_term(modeller, rounds) : UNKNOWN;
}

// Whether a thread is sure to go from one block to the next.
static uint32_t edge_taken(Modeller *modeller, const Inst *label, const Inst *target) {
    const Block *from = block_of(&modeller->cfg, label);
    const Inst *branch = label->last;
    if (!from || !from->reachable)
        return constant(modeller, 0);
    uint32_t condition = branch->op == SpvOpBranch ? constant(modeller, 1) : UNKNOWN;
    if (branch->op == SpvOpBranchConditional && operand(branch, 1) != operand(branch, 2)) {
        condition = term_at(modeller, operand(branch, 0), from);
        condition = operand(branch, 1) == target ? condition : negation(modeller, condition);
    }
    return logical(modeller, TERM_AND, reached(modeller, from), condition);
}

static uint32_t phi_term(Modeller *modeller, const Inst *phi, const Block *home) {
    if (home->continuing) {
        Term stepped = {TERM_STEPPED, .a = first_value(modeller, phi, home)};
        stepped.b = step_of(modeller, phi, home);
        stepped.c = last_round_of(modeller, home);
        return stepped.a ? add_term(modeller, stepped) : UNKNOWN;
    }
    uint32_t term = UNKNOWN;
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
        return UNKNOWN;
    uint32_t a = term_at(modeller, operand(inst, 2), home);
    uint32_t b = term_at(modeller, operand(inst, 3), home);
    uint32_t less = operation(modeller, is_signed ? SpvOpSLessThan : SpvOpULessThan, a, b);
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
                   : UNKNOWN;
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
    return operation(modeller, op, parts[0], parts[inst->count > 1]);
}

// A term stands for a value in one round of its loop, which says nothing of it after the loop.
static uint32_t term_at(Modeller *modeller, Inst *value, const Block *at) {
    value = without_casts(value);
    uint64_t bits;
    if (!is_int32(value->type) && value->type->op != SpvOpTypeBool)
        return UNKNOWN;
    if (constant_value(value, &bits))
        return constant(modeller, bits);
    const Block *home = value->parent ? block_of(&modeller->cfg, value->parent) : NULL;
    const Block *loop = !home ? NULL : home->continuing ? home : home->loop;
    if (!home || (loop && !construct_holds(loop, at)) || modeller->depth == MAX_DEPTH)
        return UNKNOWN;
    if (value->id >= modeller->bound)
        return new_term(modeller, value, home);
    if (!modeller->of_value[value->id]) {
        modeller->depth++;
        modeller->of_value[value->id] = 1 + new_term(modeller, value, home);
        modeller->depth--;
    }
    return modeller->of_value[value->id] - 1;
}

// Blocks are asked about in order, so all that lead to this one have their terms.
static uint32_t reached(Modeller *modeller, const Block *block) {
    const Cfg *cfg = &modeller->cfg;
    const Block *header = block->dominator;
    if (modeller->of_block[block->index])
        return modeller->of_block[block->index] - 1;
    while (header && header->merge != block && header->construct != block->construct)
        header = header->construct;
    uint32_t term = constant(modeller, block == cfg->blocks);
    if (header && header->merge == block && construct_is_closed(cfg, header)) {
        term = reached(modeller, header);
    } else {
        EACH_USE (use, block->label)
            if (is_branch(use->user) && block_of(cfg, use->user->parent) < block)
                term = logical(modeller, TERM_OR, term,
                               edge_taken(modeller, use->user->parent, block->label));
    }
    modeller->of_block[block->index] = 1 + term;
    return term;
}

static uint32_t param_accessed(const Lowering *lowering, const Inst *inst) {
    Probe probe;
    if (probe_of(inst, &probe))
        return probe.param;
    return is_access(inst) ? param_of(lowering, access_variable(inst)) : NOWHERE;
}

typedef struct Analyses {
    Ranges ranges;
    Dependence dependence;
    ReadFlow flow;
} Analyses;

static void model_access(Modeller *modeller, Analyses *analyses, const Inst *inst) {
    Lowering *lowering = modeller->lowering;
    const Variant *variant = lowering->variant;
    const Block *block = block_of(&modeller->cfg, inst->parent);
    for (uint32_t i = 0; i < index_count(inst); i++) {
        IndexTest test = index_test(lowering, inst, i);
        if (!test.limit || modeller->accesses.count == MAX_MODEL_ACCESSES)
            continue;
        ModelAccess access = {site_of(lowering, inst, test),
                              .param = param_accessed(lowering, inst),
                              .own_axes = rounded_own_axes(lowering, &analyses->dependence, inst)};
        access.is_fault = !variant->lenient && !variant->only_model &&
                          (variant->checked || writes_at_index(inst) ||
                           flow_of(&analyses->flow, inst) & FLOW_SURE) &&
                          !proves_below(&analyses->ranges, test.index, test.limit, block);
        if (variant->only_model ? access.param == NOWHERE : !access.is_fault && !access.own_axes)
            continue;
        access.index = term_at(modeller, test.index, block);
        if (!access.index && !variant->only_model)
            continue;
        access.limit = term_at(modeller, test.limit, modeller->cfg.blocks);
        for (const Block *earlier = modeller->cfg.blocks; !variant->only_model && earlier <= block;
             earlier++)
            access.reached = reached(modeller, earlier);
        PUSH(lowering->module->arena, modeller->accesses, access);
    }
}

// Whether anything takes that component. The whole of a scalar is component 0. A built-in comes as
// a vector of all three ids, of which `id.xy` takes two.
static bool is_taken(const Inst *value, uint32_t component, int depth) {
    EACH_USE (use, value) {
        const Inst *user = use->user;
        uint32_t position = use - user->operands, place = component;
        bool follows =
            depth < MAX_INVARIANT_DEPTH && user->type && user->type->op == SpvOpTypeVector;
        bool gathers = user->op == SpvOpCompositeConstruct || user->op == SpvOpVectorShuffle;
        for (uint32_t i = 0; gathers && i < position; i++)
            place += type_components(operand(user, i)->type);
        if (follows && user->op == SpvOpVectorShuffle) {
            for (uint32_t i = 2; i < user->count; i++)
                if (literal(user, i) == place && is_taken(user, i - 2, depth + 1))
                    return true;
        } else if (follows &&
                   (gathers || (is_componentwise(user) && value->type->op == SpvOpTypeVector))) {
            if (is_taken(user, place, depth + 1))
                return true;
        } else if (user->op != SpvOpCompositeExtract || literal(user, 1) == component) {
            return true;
        }
    }
    return false;
}

static IndexModel *finish_model(const Modeller *modeller) {
    const Lowering *lowering = modeller->lowering;
    Arena *arena = lowering->module->arena;
    IndexModel *model = NEW(arena, IndexModel);
    *model = (IndexModel){modeller->terms.items, modeller->accesses.items,
                          NEW_ARRAY(arena, uint32_t, modeller->terms.count), modeller->terms.count,
                          modeller->accesses.count};
    model->overflowed = model->access_count == MAX_MODEL_ACCESSES;
    for (uint32_t i = 0; i < model->term_count; i++)
        if (model->terms[i].kind >= TERM_LENGTH && model->terms[i].kind <= TERM_GROUPS)
            model->inputs[model->input_count++] = i;
    for (uint32_t axis = 0; axis < 3; axis++) {
        model->local_size[axis] = lowering->lowered->local_size[axis];
        for (IdKind kind = ID_GLOBAL; kind < ID_KINDS; kind++)
            model->used_axes |=
                (lowering->ids[kind][axis] && is_taken(lowering->ids[kind][axis], 0, 0)) << axis;
    }
    for (uint32_t i = 0; i < lowering->signature->info.param_count; i++)
        model->has_atomics |= lowering->lowered->params[i].atomic;
    return model;
}

void model_indices(Lowering *lowering) {
    Module *module = lowering->module;
    const Variant *variant = lowering->variant;
    if (variant->lenient && !variant->rounded)
        return;
    Modeller modeller = {lowering, find_cfg(module, lowering->function),
                         .of_value = NEW_ARRAY(module->arena, uint32_t, module->bound),
                         .bound = module->bound};
    modeller.of_block = NEW_ARRAY(module->arena, uint32_t, modeller.cfg.count);
    PUSH(module->arena, modeller.terms, (Term){TERM_UNKNOWN});
    InstList indexed = {0}, reads = {0};
    EACH_IN_FUNCTION (inst, lowering->function) {
        if (!index_count(inst) || is_speculable(inst) || !block_of(&modeller.cfg, inst->parent))
            continue;
        PUSH(module->arena, indexed, inst);
        if (!writes_at_index(inst) && !variant->only_model)
            PUSH(module->arena, reads, inst);
    }
    Analyses analyses = {find_ranges(module, &modeller.cfg),
                         .flow = find_read_flow(module, &modeller.cfg, reads, false)};
    if (variant->rounded)
        analyses.dependence = find_dependence(module, &modeller.cfg);
    for (uint32_t i = 0; i < indexed.count; i++)
        model_access(&modeller, &analyses, indexed.items[i]);
    lowering->lowered->model = finish_model(&modeller);
    if (modeller.accesses.count && !variant->only_model)
        add_note(lowering, "indices that are also tried before the launch: %u",
                 modeller.accesses.count);
}
