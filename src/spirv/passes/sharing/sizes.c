// Asks the core for the few numbers that decide the shape of a tile. It works them out from each
// launch's values, and gives them to a second lowering in Variant.sizes. Both lowerings ask for the
// same ones, in the same order.
#include "spirv/passes/sharing/plan.h"

#include "spirv/opcodes.h"
#include "spirv/passes/terms.h"

typedef struct Asker {
    Modeller modeller;
    const Slice *slice;
    uint32_t terms[MAX_SIZES], count;
} Asker;

// 0 until the core has answered, and if it cannot.
static uint32_t ask(Asker *asker, uint32_t term) {
    if (asker->count == MAX_SIZES || (!term && asker->count >= ROUGH_SIZES))
        return 0;
    asker->terms[asker->count] = term;
    return asker->modeller.lowering->variant->sizes[asker->count++];
}

static uint32_t value_term(Modeller *modeller, Inst *value) {
    return term_at(modeller, value, value->parent ? block_of(&modeller->cfg, value->parent) : NULL);
}

static uint32_t product_term(Modeller *modeller, Product product) {
    uint32_t term =
        value_term(modeller, constant_u32(modeller->lowering->module, product.constant));
    for (uint32_t i = 0; i < product.count; i++)
        term = term_operation(modeller, SpvOpIMul, term, value_term(modeller, product.factors[i]));
    return term;
}

static uint32_t trips_term(Modeller *modeller, const SliceLoop *loop) {
    Builder builder = builder_at_end(modeller->lowering->module, loop->count.exit);
    return value_term(modeller,
                      build_trips(&builder, &loop->count, loop->count.first, loop->count.limit));
}

static uint32_t extent_term(Modeller *modeller, const Slice *slice, uint32_t way) {
    const Grid *grid = &slice->grid;
    if (way == ROW && slice->jammed)
        return trips_term(modeller, slice->jammed);
    if (grid->kind != GRID_SPLIT)
        return grid->kind == GRID_AXES && grid->axes[way] != NO_AXIS
                   ? term_threads(modeller, grid->axes[way])
                   : NO_TERM;
    uint32_t width = product_term(modeller, grid->cuts[0]);
    uint32_t plane = is_endless(grid->cuts[1]) ? term_threads(modeller, 0)
                                               : product_term(modeller, grid->cuts[1]);
    return way == COLUMN ? width : term_operation(modeller, SpvOpUDiv, plane, width);
}

// Of all the loops round the first of the staged values.
static uint32_t rounds_term(Modeller *modeller, const TilePlan *plan) {
    uint32_t all = value_term(modeller, constant_u32(modeller->lowering->module, 1));
    for (const SliceLoop *loop = plan->staged.items[0].inner; loop; loop = loop->outer)
        all = term_operation(modeller, SpvOpIMul, all, trips_term(modeller, loop));
    return all;
}

// Asks for the values that a loop's count is made from, such as a filter's radius.
static void ask_for_inputs(Asker *asker, TilePlan *plan, Inst *value) {
    const Slice *slice = asker->slice;
    Module *module = asker->modeller.lowering->module;
    if (value->parent != slice->block || value->scratch)
        return;
    value->scratch = value;
    Inst *inside = arm_inside_edge(slice, value);
    if (inside) {
        ask_for_inputs(asker, plan, inside);
    } else if (value->op == SpvOpLoad || value->op == SpvOpCompositeExtract ||
               value->op == OP_LAUNCH_FIELD) {
        Inst *original = map_get(&slice->originals, &value->id, sizeof value->id);
        KnownValue known = {value, original && is_int32(value->type)
                                       ? ask(asker, value_term(&asker->modeller, original))
                                       : 0};
        if (known.number && !facts_of(slice, value).directions && !facts_of(slice, value).loops)
            PUSH(module->arena, plan->known, known);
    } else if (value->op != OP_CARRIED) {
        for (uint32_t i = 0; i < value->count; i++)
            if (operand(value, i))
                ask_for_inputs(asker, plan, operand(value, i));
    }
}

void ask_for_sizes(Lowering *lowering, TilePlan *plan) {
    const Slice *slice = plan->slice;
    Asker asker = {modeller_new(lowering, MAX_TERMS), slice};
    for (uint32_t way = 0; way < DIRECTIONS; way++)
        plan->extents[way] = ask(&asker, extent_term(&asker.modeller, slice, way));
    plan->rounds = ask(&asker, plan->has_windows ? NO_TERM : rounds_term(&asker.modeller, plan));
    for (uint32_t i = 0; plan->has_windows && i < slice->loop_count; i++)
        ask_for_inputs(&asker, plan, slice->loops[i].trips);
    EACH_CHILD (inst, slice->block)
        inst->scratch = NULL;
    IndexModel *model = modeller_finish(&asker.modeller);
    model->sizes = arena_copy(lowering->module->arena, asker.terms, sizeof asker.terms);
    model->size_count = asker.count;
    lowering->lowered->sizes = model;
}
