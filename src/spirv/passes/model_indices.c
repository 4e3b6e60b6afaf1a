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
#include "spirv/opcodes.h"
#include "spirv/passes/bounds.h"
#include "spirv/passes/terms.h"

enum { MAX_VECTOR_DEPTH = 6 };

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

typedef LIST(ModelAccess) ModelAccesses;

static void model_access(Modeller *modeller, Analyses *analyses, const Inst *inst,
                         ModelAccesses *accesses) {
    Lowering *lowering = modeller->lowering;
    const Variant *variant = lowering->variant;
    const Block *block = block_of(&modeller->cfg, inst->parent);
    for (uint32_t i = 0; i < index_count(inst); i++) {
        IndexTest test = index_test(lowering, inst, i);
        if (!test.limit || accesses->count == MAX_MODEL_ACCESSES)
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
            access.reached = term_reached(modeller, earlier);
        PUSH(lowering->module->arena, *accesses, access);
    }
}

// Whether anything takes that component. The whole of a scalar is component 0. A built-in comes as
// a vector of all three ids, of which `id.xy` takes two.
static bool is_taken(const Inst *value, uint32_t component, int depth) {
    EACH_USE (use, value) {
        const Inst *user = use->user;
        uint32_t position = use - user->operands, place = component;
        bool follows = depth < MAX_VECTOR_DEPTH && user->type && user->type->op == SpvOpTypeVector;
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

static IndexModel *finish_model(const Modeller *modeller, ModelAccesses accesses) {
    const Lowering *lowering = modeller->lowering;
    IndexModel *model = modeller_finish(modeller);
    model->accesses = accesses.items;
    model->access_count = accesses.count;
    model->overflowed = model->access_count == MAX_MODEL_ACCESSES;
    for (uint32_t axis = 0; axis < 3; axis++) {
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
    Modeller modeller = modeller_new(lowering, MAX_TERMS);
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
    ModelAccesses accesses = {0};
    for (uint32_t i = 0; i < indexed.count; i++)
        model_access(&modeller, &analyses, indexed.items[i], &accesses);
    lowering->lowered->model = finish_model(&modeller, accesses);
    if (accesses.count && !variant->only_model)
        add_note(lowering, "indices that are also tried before the launch: %u", accesses.count);
}
